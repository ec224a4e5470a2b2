"""The usual survey: parallel lanes, back and forth, whatever the readings say."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
import shapely

from aas_ros.core.arrays import Array
from aas_ros.core.errors import InputError
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.situation import Choice, Situation, Voyage

_OFFSETS = (0.5, 0.0, 0.25, 0.75)  # of each pass's lanes, in lane spacings
REACHED = 0.3  # lane spacings from a point
ON_LANES = 0.8  # share of the time that is not spent on turns, and on the way out and home


@dataclass
class _Progress:
    """One boat's way through its lanes."""

    ahead: deque[Array] = field(default_factory=deque)
    passes: int = 0
    told: int = -1  # readings when the first point ahead was handed out


class Lawnmower(Policy):
    """East–west lanes `spacing` apart: by default what fits the boats' time, or else one region.

    Each boat of a fleet takes a band with an equal length of lanes. After its last lane it mows again, between the
    earlier ones.
    """

    needs_model = False

    def __init__(self, spacing: float | None = None) -> None:
        self.spacing = spacing
        self._boats: dict[int, _Progress] = defaultdict(_Progress)

    def choose(self, situation: Situation) -> Choice:
        """The next points along the lanes."""
        search, voyage = situation.searches[0], situation.voyage
        if search.regions.dimension != 2:
            raise InputError("the lawnmower needs regions on a map (two dimensions)")
        spacing = self.spacing = self.spacing or _fitting_spacing(situation)
        progress = self._boats[voyage.fleet[0] if voyage else 0]
        if voyage is not None:
            _skip_done(progress, situation, voyage, spacing)
        elif progress.ahead and search.count > progress.told:
            progress.ahead.popleft()
        while len(progress.ahead) < situation.count:
            _mow(progress, situation, spacing)
        points = [progress.ahead.popleft() for _ in range(situation.count - 1)] + [progress.ahead[0]]
        progress.told = search.count
        return Choice(np.array(points))


def _skip_done(progress: _Progress, situation: Situation, voyage: Voyage, spacing: float) -> None:
    """Drop the points that the boat has reached, and those that are barred or too far from home."""
    ahead = progress.ahead
    for refill in (True, False):
        while ahead:
            reached = np.linalg.norm(ahead[0] - voyage.position) < REACHED * spacing
            allowed = situation.allowed is None or situation.allowed[voyage.roadmap.nearest(ahead[0])[1]]
            if not reached and allowed and voyage.in_time(ahead[0]):
                return
            ahead.popleft()
        if refill:
            _mow(progress, situation, spacing)
    ahead.append(situation.candidates[situation.masked(voyage.travel).argmax()])


def _mow(progress: _Progress, situation: Situation, spacing: float) -> None:
    """Add one pass over the boat's band."""
    voyage = situation.voyage
    water = voyage.roadmap.router.reachable(voyage.position) if voyage else situation.searches[0].regions.water
    west, south, east, north = water.bounds
    count = max(1, round((north - south) / spacing))
    rows = south + (np.arange(count) + _OFFSETS[progress.passes % len(_OFFSETS)]) * (north - south) / count
    lines = [shapely.LineString([(west, y), (east, y)]) for y in rows]
    pieces = shapely.get_parts(shapely.line_merge(shapely.intersection(lines, water)))
    lanes = _band([_stations(piece, spacing) for piece in pieces if piece.length > 0], *voyage.fleet if voyage else ())
    here = voyage.position if voyage else np.array([west, south])
    here = np.array([here[0], south if here[1] - south <= north - here[1] else north])
    while lanes:  # always the nearest lane end next, which finishes one arm of a lake before another
        ends = np.array([lane[[0, -1]] for lane in lanes])
        which, end = np.unravel_index(np.linalg.norm(ends - here, axis=2).argmin(), ends.shape[:2])
        progress.ahead.extend(lanes.pop(which)[:: -1 if end else 1])
        here = progress.ahead[-1]
    progress.passes += 1


def _band(lanes: list[Array], boat: int = 0, boats: int = 1) -> list[Array]:
    """One boat's equal share of the lanes' points, which run from south to north. A lane may be split."""
    total, starts = sum(map(len, lanes)), np.cumsum([0, *map(len, lanes)])
    first, last = total * boat // boats, total * (boat + 1) // boats
    parts = [lane[max(first - start, 0) : max(last - start, 0)] for lane, start in zip(lanes, starts, strict=False)]
    return [part for part in parts if len(part)]


def _stations(lane: shapely.LineString, spacing: float) -> Array:
    inset = min(spacing / 4, lane.length / 2)
    along = np.linspace(inset, lane.length - inset, 1 + round((lane.length - 2 * inset) / spacing))
    return shapely.get_coordinates(shapely.line_interpolate_point(lane, along))


def _fitting_spacing(situation: Situation) -> float:
    """Solve, for one boat's area, area / spacing / speed + area / spacing² × dwell = the time there is."""
    regions, voyage = situation.searches[0].regions, situation.voyage
    if voyage is None or not np.isfinite(voyage.deadline.max()):
        return regions.resolution
    area = voyage.roadmap.router.reachable(voyage.position).area / voyage.fleet[1]
    seconds = ON_LANES * voyage.deadline.max()
    moving = area / voyage.boat.speed
    return max(
        regions.resolution / 2, (moving + np.sqrt(moving**2 + 4 * seconds * area * voyage.boat.dwell)) / (2 * seconds)
    )

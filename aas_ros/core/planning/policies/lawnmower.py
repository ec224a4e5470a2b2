"""The usual survey: parallel lanes, back and forth, whatever the readings say."""

from collections import deque

import numpy as np
import shapely
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.errors import InputError
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.situation import Choice, Situation, Voyage

_OFFSETS = (0.5, 0.0, 0.25, 0.75)  # of each pass's lanes, in lane spacings


class Lawnmower(Policy):
    """East–west lanes `spacing` apart: by default what fits a boat's time, or else one region.

    After the last lane it mows again, between the earlier ones.
    """

    needs_model = False

    def __init__(self, spacing: float | None = None) -> None:
        self.spacing = spacing
        self._ahead: deque[Array] = deque()
        self._passes = 0
        self._told = -1  # readings when the first point ahead was handed out

    def choose(self, situation: Situation) -> Choice:
        search, voyage = situation.searches[0], situation.voyage
        if search.regions.dimension != 2:
            raise InputError("the lawnmower needs regions on a map (two dimensions)")
        spacing = self.spacing = self.spacing or _fitting_spacing(situation)
        if voyage is None:
            if self._ahead and search.count > self._told:
                self._ahead.popleft()
        else:
            self._skip_done(situation, voyage, spacing)
        while len(self._ahead) < situation.count:
            self._mow(situation, spacing)
        points = [self._ahead.popleft() for _ in range(situation.count - 1)] + [self._ahead[0]]
        self._told = search.count
        return Choice(np.array(points))

    def _skip_done(self, situation: Situation, voyage: Voyage, spacing: float) -> None:
        """Drop the points that the boat has reached, and those that are barred or too far from home."""
        sites = cKDTree(situation.candidates)
        for refill in (True, False):
            while self._ahead:
                reached = np.linalg.norm(self._ahead[0] - voyage.position) < 0.3 * spacing
                if not reached and (situation.allowed is None or situation.allowed[sites.query(self._ahead[0])[1]]):
                    return
                self._ahead.popleft()
            if refill:
                self._mow(situation, spacing)
        self._ahead.append(situation.candidates[situation.masked(voyage.travel).argmax()])

    def _mow(self, situation: Situation, spacing: float) -> None:
        voyage = situation.voyage
        water = voyage.roadmap.router.reachable(voyage.position) if voyage else situation.searches[0].regions.water
        west, south, east, north = water.bounds
        count = max(1, round((north - south) / spacing))
        rows = south + (np.arange(count) + _OFFSETS[self._passes % len(_OFFSETS)]) * (north - south) / count
        lines = [shapely.LineString([(west, y), (east, y)]) for y in rows]
        pieces = shapely.get_parts(shapely.line_merge(shapely.intersection(lines, water)))
        lanes = [_stations(piece, spacing) for piece in pieces if piece.length > 0]
        here = voyage.position if voyage else np.array([west, south])
        here = np.array([here[0], south if here[1] - south <= north - here[1] else north])
        while lanes:  # always the nearest lane end next, which finishes one arm of a lake before another
            ends = np.array([lane[[0, -1]] for lane in lanes])
            which, end = np.unravel_index(np.linalg.norm(ends - here, axis=2).argmin(), ends.shape[:2])
            self._ahead.extend(lanes.pop(which)[:: -1 if end else 1])
            here = self._ahead[-1]
        self._passes += 1


def _stations(lane: shapely.LineString, spacing: float) -> Array:
    inset = min(spacing / 4, lane.length / 2)
    along = np.linspace(inset, lane.length - inset, 1 + round((lane.length - 2 * inset) / spacing))
    return shapely.get_coordinates(shapely.line_interpolate_point(lane, along))


def _fitting_spacing(situation: Situation) -> float:
    """Solve area / spacing / speed + area / spacing² × dwell = the time there is, less a share for the turns."""
    regions, voyage = situation.searches[0].regions, situation.voyage
    if voyage is None or not np.isfinite(voyage.deadline.max()):
        return regions.resolution
    area, seconds = voyage.roadmap.router.reachable(voyage.position).area, 0.8 * voyage.deadline.max()
    moving = area / voyage.boat.speed
    return max(
        regions.resolution / 2, (moving + np.sqrt(moving**2 + 4 * seconds * area * voyage.boat.dwell)) / (2 * seconds)
    )

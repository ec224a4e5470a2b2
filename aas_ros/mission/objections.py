"""The verdicts that a target's raw readings speak against."""

from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from aas_ros.core.errors import InputError
from aas_ros.core.inference.rules import SUREST, Objections, from_own_readings, from_unmoved_readings
from aas_ros.core.inference.support import OwnReadings
from aas_ros.core.search import AreaSearch
from aas_ros.core.track import LONGEST_GAP
from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.sensors.screening import Screening
from aas_ros.mission.site import Site

SMALL_SHIFT = 0.6  # regions; if the lag moves readings less than this, they always count where the boat was too
FINE = 1 / 200  # regions; in a very long survey, readings this close together are looked up as one
MANY_READINGS = 50_000
VISITED = 8  # places that tell which waters the boats were in


def sources(readings: Readings, lag: float) -> np.ndarray:
    """(n, 2): where each boat was `lag` seconds before each reading, or where that stretch of track began."""
    points = readings.points.copy()
    for stream in np.unique(readings.streams) if lag else ():
        rows = np.flatnonzero((readings.streams == stream) & np.isfinite(readings.times))
        if len(rows):
            times = np.maximum.accumulate(readings.times[rows])
            began = np.maximum.accumulate(np.where(np.diff(times, prepend=-np.inf) > LONGEST_GAP, times, -np.inf))
            points[rows] = np.transpose(
                [np.interp(np.maximum(times - lag, began), times, axis) for axis in points[rows].T]
            )
    return points


class Objector:
    """Holds each region's verdict against its own readings. It remembers which region each reading lies in."""

    def __init__(self, search: AreaSearch, site: Site) -> None:
        self._search, self._site = search, site
        self._members: dict[float, tuple[np.ndarray, np.ndarray, int]] = {}  # by lag: readings, regions, and how far

    def objections(self, readings: Readings, screening: Screening) -> Objections:
        """Given all the readings so far, of which the search has been told the believed ones."""
        search, count = self._search, len(self._search.regions)
        lag, closed = search.posterior.probe.lag, (readings.segments >= 0) & ~readings.earlier
        moved = sources(readings, lag)
        self._members = {
            each: self._extended(each, points) for each, points in {0.0: readings.points, lag: moved}.items()
        }

        believed, doubtful = screening.believed & closed, screening.doubtful & closed
        if doubtful.any() and not screening.believed[readings.segments >= 0].any():
            return Objections(*np.ones((2, count), bool))  # the search has been told them only so that the boat goes on
        own = {
            each: OwnReadings.of(regions[believed[rows]], readings.values[rows[believed[rows]]], count)
            for each, (rows, regions, _) in self._members.items()
        }
        result, entered = from_own_readings(own[lag], search.limits), ~np.isnan(own[lag].mean)
        if lag and believed.any():
            shift = np.median(np.linalg.norm(moved - readings.points, axis=1)) / search.regions.resolution
            beyond_doubt = (lag == search.sensor.probe.with_lag().lag) | (entered & (np.abs(search.model_z) > SUREST))
            result |= from_unmoved_readings(own[0.0], search.limits, beyond_doubt & (shift > SMALL_SHIFT))
        if doubtful.any():
            result |= self._from_doubts(readings.values, moved, believed, doubtful, self._members[lag][:2])
        out_of_reach = self._unreachable(readings.points[believed]) & np.isnan(own[0.0].mean)
        return result | Objections(out_of_reach, out_of_reach)

    def _from_doubts(
        self,
        values: np.ndarray,
        points: np.ndarray,
        believed: np.ndarray,
        doubtful: np.ndarray,
        members: tuple[np.ndarray, np.ndarray],
    ) -> Objections:
        """What the readings would say if the doubtful ones were true, in the regions that hold or lie nearest one."""
        search, (rows, regions), count = self._search, members, len(self._search.regions)
        counted = (believed | doubtful)[rows]
        means = OwnReadings.of(regions[counted], values[rows[counted]], count).mean
        concerned = np.bincount(regions[doubtful[rows]], minlength=count) > 0
        if (unread := np.flatnonzero(np.isnan(means))).size:
            usable = np.flatnonzero(believed | doubtful)
            nearest = usable[cKDTree(points[usable], balanced_tree=False).query(search.regions.centres[unread])[1]]
            means[unread], concerned[unread] = values[nearest], doubtful[nearest]
        past = search.past_limit(means)
        return Objections(concerned & ~past, concerned & past)

    def _extended(self, lag: float, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        rows, regions, known = self._members.get(lag, (np.empty(0, int), np.empty(0, int), 0))
        if known > len(points):
            rows, regions, known = rows[:0], regions[:0], 0
        new = points[known:]
        if len(new) <= MANY_READINGS:
            new_rows, new_regions = self._search.coverage.members(new)
        else:
            cells = (new / (FINE * self._search.regions.resolution)).round() @ [1, 2**26]
            _, first, which = np.unique(cells, return_index=True, return_inverse=True)
            cell_rows, cell_regions = self._search.coverage.members(new[first])
            held = csr_array(
                (np.ones(len(cell_rows), bool), (cell_rows, cell_regions)), (len(first), len(self._search.regions))
            )
            new_rows, new_regions = held[which].nonzero()
        return np.append(rows, known + new_rows), np.append(regions, new_regions), len(points)

    def _unreachable(self, points: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self._search.regions), bool)
        if len(points):
            with suppress(InputError):  # no water is wide enough for our boat, so the readings came some other way
                mask[self._site.unreachable(points[np.linspace(0, len(points) - 1, VISITED).astype(int)].tolist())] = (
                    True
                )
        return mask

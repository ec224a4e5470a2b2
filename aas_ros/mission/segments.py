"""From raw readings to the few observations that the model can take."""

import math
from typing import NamedTuple

import numpy as np

from aas_ros.core.inference.probe import TRAIL_SEGMENTS, Trail
from aas_ros.core.track import MOST_SEGMENTS
from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.sensors.screening import Screening

MOST_ALONG_TRACK = 1_800  # segments; past this, they are merged by place in whole blocks
MERGED_BLOCK = 300  # so that a live mission rebuilds its model only this often


class Observation(NamedTuple):
    """What a search is told."""

    trail: Trail
    value: float
    time: float  # NaN if unknown
    at_least: bool


class Segments:
    """The closed segments that hold a believed reading. `table` has one row each: x, y, value, time and at_least."""

    def __init__(self, readings: Readings, screening: Screening, length: float, lag: float) -> None:
        """Where they are too many they are merged by place, each moved back along its track by `lag` seconds."""
        self._spans, self._previous = readings.spans, readings.previous
        count, closed = len(readings.spans), readings.segments >= 0
        self._centres = _means(readings.segments[closed], count, *readings.points[closed].T)
        used = closed & screening.believed
        if not used.any():  # with nothing else to go by, doubtful readings at least show where the boat has been
            used = closed & screening.doubtful
        times = np.where(readings.earlier, np.nan, readings.times)
        means = _means(readings.segments[used], count, readings.values[used], times[used], screening.at_least[used])
        self._numbers = np.flatnonzero(np.isfinite(means[:, 0]))
        self.table = np.column_stack([self._centres, means])[self._numbers]
        untimed = np.isnan(readings.spans[:, 0]).any()
        if untimed or len(self.table) > MOST_ALONG_TRACK:
            self._merge(len(self.table) if untimed else len(self.table) // MERGED_BLOCK * MERGED_BLOCK, length, lag)

    def observation(self, row: int) -> Observation:
        """The observation for one row of `table`."""
        x, y, value, time, at_least = self.table[row].tolist()
        if self._numbers[row] < 0:
            return Observation(Trail(np.array([[x, y]]), np.zeros(1), 0.0), value, time, at_least > 0)
        chain = [self._numbers[row]]
        while len(chain) < TRAIL_SEGMENTS and self._previous[chain[0]] >= 0:
            chain.insert(0, self._previous[chain[0]])
        trail = Trail(self._centres[chain], self._spans[chain, 0], self._spans[chain[-1], 1])
        return Observation(trail, value, time, at_least > 0)

    def _merge(self, count: int, side: float, lag: float) -> None:
        table, numbers = self.table[:count].copy(), self._numbers[:count]
        if lag:
            middles = self._spans.mean(axis=1)
            table[:, :2] = behind(self._centres, middles, self._previous, numbers, middles[numbers] - lag)
        squares = _by_place(table[:, :2], side)
        merged = _means(squares, squares.max(initial=-1) + 1, *table.T)
        self.table = np.vstack([merged, self.table[count:]])
        self._numbers = np.concatenate([np.full(len(merged), -1), self._numbers[count:]])


def behind(points: np.ndarray, times: np.ndarray, previous: np.ndarray, rows: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Where the track that leads up to each of `rows` was `at` an earlier time, or where it began: (len(rows), 2)."""
    later = earlier = rows
    while (further := (times[earlier] > at) & (previous[earlier] >= 0)).any():
        later, earlier = np.where(further, earlier, later), np.where(further, previous[earlier], earlier)
    share = ((at - times[earlier]) / np.maximum(times[later] - times[earlier], 1e-9)).clip(0, 1)
    return points[earlier] + np.nan_to_num(share)[:, None] * (points[later] - points[earlier])


def _means(groups: np.ndarray, count: int, *columns: np.ndarray) -> np.ndarray:
    """(count, len(columns)); NaN for a group without members."""
    sizes = np.bincount(groups, minlength=count).astype(float)
    sizes[sizes == 0] = np.nan
    return np.column_stack([np.bincount(groups, column, count) / sizes for column in columns])


def _by_place(points: np.ndarray, side: float) -> np.ndarray:
    """Each point's square in a grid, which is coarsened until there are few enough squares."""
    while True:
        columns, rows = ((points - points.min(axis=0, initial=np.inf)) // side).astype(np.int64).T
        squares, which = np.unique(rows * (columns.max(initial=0) + 1) + columns, return_inverse=True)
        if len(squares) <= MOST_SEGMENTS:
            return which
        side *= max(1.1, math.sqrt(len(squares) / MOST_SEGMENTS))

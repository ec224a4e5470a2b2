"""Which positions to believe, and where the boat was between them. Missions and surveys share the rules."""

import math
from bisect import bisect_left
from collections import Counter
from typing import Any

import numpy as np

from aas_ros.mission.site import Point

HISTORY_SECONDS = 30.0  # how late a reading may arrive and still be placed
GLITCH_METRES, TOP_SPEED = 20.0, 25.0  # m, m/s
SUDDEN_JUMP = "a sudden jump"


def leaps(metres: Any, seconds: Any) -> Any:
    """Whether no boat could go so far in that time, for numbers or for arrays."""
    return metres > GLITCH_METRES + TOP_SPEED * seconds


def glitches(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n,): which of (n, 2) points, in time order, can be reached from neither the one before nor the one after."""
    found = np.zeros(len(points), bool)
    rows = np.flatnonzero(np.isfinite(times + points[:, 0]))
    leap = leaps(np.hypot(np.diff(points[rows, 0]), np.diff(points[rows, 1])), np.diff(times[rows]))
    if 0 < 2 * np.count_nonzero(leap) <= len(leap):  # with more, the rows are not the track of one boat
        found[rows] = np.r_[True, leap] & np.r_[leap, True]
    return found


def place(times: np.ndarray, known: np.ndarray, points: np.ndarray, max_gap: float) -> np.ndarray:
    """(n, 2): the position at (n,) times, between the (m, 2) points at the rising `known` times.

    It is NaN before the first, after the last, and between two that are more than `max_gap` seconds apart.
    """
    if not len(known):
        return np.full((len(times), 2), np.nan)
    before = np.maximum(known.searchsorted(times, "right") - 1, 0)
    after = np.minimum(known.searchsorted(times), len(known) - 1)
    gap, since = known[after] - known[before], times - known[before]
    share = np.where((since >= 0) & (since <= gap) & (gap <= max_gap), since / np.maximum(gap, 1e-9), np.nan)
    return points[before] + share[:, None] * (points[after] - points[before])


class Positions:
    """A live boat's recent good positions."""

    def __init__(self, max_gap: float) -> None:
        self.time = -math.inf
        self.point: Point | None = None
        self.rejected: Counter[str] = Counter()
        self.problem = ""  # why the newest position was rejected, if it was
        self._max_gap = max_gap
        self._suspect: tuple[float, Point] | None = None
        self._times: list[float] = []
        self._points: list[Point] = []

    def add(self, time: float, point: Point) -> None:
        """Take a position. One that the boat could not have reached is believed only once the next agrees with it."""
        if time < self.time:
            return
        suspect, self._suspect = self._suspect, None
        if self._points and leaps(math.dist(point, self._points[-1]), time - self.time):
            if suspect is None or leaps(math.dist(point, suspect[1]), time - suspect[0]):
                self._suspect = time, point
                self.reject(SUDDEN_JUMP)
                return
            self._times, self._points = [min(suspect[0], time)], [suspect[1]]
        self.time, self.point, self.problem = time, point, ""
        self._times.append(time)
        self._points.append(point)
        if time - self._times[0] > 2 * HISTORY_SECONDS:
            old = max(bisect_left(self._times, time - HISTORY_SECONDS) - 1, 0)
            del self._times[:old], self._points[:old]

    def break_track(self) -> None:
        """What comes next does not continue what came before, so no reading is placed between them."""
        self._times, self._points = [], []

    def reject(self, reason: str) -> None:
        """Count a position that is not believed."""
        self.rejected[reason] += 1
        self.problem = reason

    def at(self, times: list[float]) -> list[list[float]]:
        """x and y at each time, to the millimetre; NaN where they are unknown."""
        recent = max(bisect_left(self._times, min(times)) - 1, 0)
        known, points = np.array(self._times[recent:]), np.array(self._points[recent:])
        return place(np.array(times), known, points, self._max_gap).round(3).tolist()

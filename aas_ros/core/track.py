"""Merge a stream of readings into short track segments.

Readings a second apart are not independent. A segment closes only when the boat has moved on, so cost grows
with the distance covered, and a boat at rest never becomes certain by repetition.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from aas_ros.core.inference.averages import Footprint
from aas_ros.core.regions import Regions

MOST_SEGMENTS = 1_500  # in a survey of the expected length
MEMORY = 6.0  # response times after which a probe has forgotten all but 0.25%
LONGEST_GAP = 120.0  # seconds without a reading that end a segment


class Segment(NamedTuple):
    footprint: Footprint
    value: float
    time: float
    at_least: bool  # some of it was read at the sensor's upper limit


class _Stretch(NamedTuple):
    start: float
    end: float
    centre: tuple[float, float]


def segment_length(regions: Regions, distance: float) -> float:
    """Metres a segment, for a survey that covers `distance` metres in all."""
    return max(regions.resolution / 3, distance / MOST_SEGMENTS if math.isfinite(distance) else 0.0)


class Segmenter:
    """Turns one sensor's stream into segments of `length` metres.

    A probe with time constant τ = `response_time` reads ∫ f(x(t − s)) exp(−s/τ) / τ ds. So a segment's footprint is
    its own centre and those of the segments before it, each weighted by what the probe still holds of it.
    """

    def __init__(self, length: float, response_time: float = 0.0) -> None:
        self.length, self.response_time = length, response_time
        self._history: deque[_Stretch] = deque(maxlen=32)
        self._count = 0
        self._origin = (0.0, 0.0)
        self._first_time = self._last_time = self._time = self._x = self._y = self._value = 0.0
        self._at_least = False

    def lingering(self, seconds: float) -> tuple[float, float] | None:
        """Where the open segment began, if it has been open for longer than `seconds`."""
        return self._origin if self._count and self._last_time - self._first_time > seconds else None

    def add(self, time: float, x: float, y: float, value: float, at_least: bool = False) -> Segment | None:
        """Take one reading. Return the segment before it, if the boat has now left that behind."""
        closed = None
        if self._count:
            away = math.hypot(x - self._origin[0], y - self._origin[1])
            gap = time - self._last_time
            if away >= self.length or gap < 0 or (gap > LONGEST_GAP and away >= self.length / 2):
                closed = self._close(time if 0 <= gap <= self.response_time else self._last_time)
        if not self._count:
            self._origin, self._first_time = (x, y), time
            self._time = self._x = self._y = self._value = 0.0
            self._at_least = False
        self._count += 1
        self._last_time = time
        self._time += time - self._first_time
        self._x += x - self._origin[0]
        self._y += y - self._origin[1]
        self._value += value
        self._at_least |= at_least
        return closed

    def flush(self) -> Segment | None:
        """Close the open segment, as at the end of a stop. What follows is taken as read by a settled probe."""
        segment = self._close(self._last_time) if self._count else None
        self._history.clear()
        return segment

    def _close(self, end: float) -> Segment:
        count, self._count = self._count, 0
        centre = (self._origin[0] + self._x / count, self._origin[1] + self._y / count)
        history, horizon = self._history, self._first_time - MEMORY * self.response_time
        if history and history[-1].end > self._first_time:  # the clock went back
            history.clear()
        while history and history[0].end <= horizon:
            history.popleft()
        history.append(_Stretch(self._first_time, end, centre))
        footprint = Footprint(np.array([stretch.centre for stretch in history]), self._weights())
        return Segment(footprint, self._value / count, self._first_time + self._time / count, self._at_least)

    def _weights(self) -> np.ndarray:
        """The share of the newest segment's mean reading that comes from each stretch; the oldest takes the tail."""
        newest = self._history[-1]
        if len(self._history) == 1:
            return np.ones(1)
        duration = max(newest.end - newest.start, 1e-9) / self.response_time
        starts = np.array([stretch.start for stretch in self._history])[1:]
        from_before = -math.expm1(-duration) / duration * np.exp((starts - newest.start) / self.response_time)
        return np.diff(from_before, prepend=0.0, append=1.0)

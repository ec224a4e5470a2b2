"""Merge a stream of readings into short track segments, and say which water a slow probe's reading comes from.

Readings a second apart are not independent. A segment closes only when the boat has moved on, so cost grows
with the distance covered, and a boat at rest never becomes certain by repetition.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array
from aas_ros.core.errors import number
from aas_ros.core.inference.averages import Footprint
from aas_ros.core.inference.probe import TRAIL_SEGMENTS, Probe, Trail
from aas_ros.core.regions import Regions

MOST_SEGMENTS = 1_500  # in a survey of the expected length; the model's cost grows with the cube of this
SEGMENTS_PER_REGION = 3  # along its side
LONGEST_GAP = 120.0  # seconds without a reading that end a segment, and after which a probe has settled


class Segment(NamedTuple):
    """One observation for `AreaSearch.tell`."""

    footprint: Footprint
    value: float
    time: float
    at_least: bool  # some of it was read at the sensor's upper limit


def segment_length(regions: Regions, distance: float) -> float:
    """Metres per segment, for a survey that covers `distance` metres in all."""
    return max(regions.resolution / SEGMENTS_PER_REGION, distance / MOST_SEGMENTS if math.isfinite(distance) else 0.0)


class Span(NamedTuple):
    """When a closed segment was read."""

    start: float
    end: float
    continued: bool  # the next segment follows it without a break


class Splitter:
    """The one rule for where a stream's segments end."""

    def __init__(self, length: float) -> None:
        self.length = length
        self.origin: tuple[float, float] | None = None  # of the open segment
        self.start = self.latest = 0.0  # the times of its first and last readings

    def add(self, time: float, x: float, y: float) -> Span | None:
        """Take the time and place of a reading. Return the segment before it, if the boat has left that behind."""
        closed = None
        if self.origin:
            away, gap = math.hypot(x - self.origin[0], y - self.origin[1]), time - self.latest
            if away >= self.length or gap < 0 or (gap > LONGEST_GAP and away >= self.length / 2):
                continued = 0 <= gap <= LONGEST_GAP
                closed, self.origin = Span(self.start, time if continued else self.latest, continued), None
        if not self.origin:
            self.origin, self.start = (x, y), time
        self.latest = time
        return closed

    def pass_over(self, table: Array) -> int:
        """Take the leading (time, x, y) rows that surely close nothing, all at once. Return how many they are."""
        assert self.origin
        gaps = np.diff(table[:, 0], prepend=self.latest)
        inside = np.hypot(*(table[:, 1:3] - self.origin).T) < self.length * (1 - 1e-9)
        count = int(np.append(inside & (gaps >= 0) & (gaps <= LONGEST_GAP), False).argmin())
        self.latest = float(table[count - 1, 0]) if count else self.latest
        return count

    def cut(self) -> Span | None:
        """Close the open segment, if there is one."""
        closed, self.origin = Span(self.start, self.latest, False) if self.origin else None, None
        return closed


class Segmenter:
    """Turns one sensor's stream into segments of `length` metres, for a probe whose lag is known."""

    def __init__(self, length: float, response_time: float = 0.0, delay: float = 0.0) -> None:
        self._splitter = Splitter(number("length", length, above=0))
        self._probe = Probe(number("response_time", response_time, at_least=0), number("delay", delay, at_least=0))
        self._open: list[tuple[float, ...]] = []
        self._trail: deque[Array] = deque(maxlen=TRAIL_SEGMENTS)  # each segment's start and centre

    def add(self, time: float, x: float, y: float, value: float, at_least: bool = False) -> Segment | None:
        """Take one reading. Return the segment before it, if the boat has now left that behind."""
        reading = number("time", time), number("x", x), number("y", y), number("value", value), at_least
        closed = self._close(self._splitter.add(*reading[:3]))
        self._open.append(reading)
        return closed

    def flush(self) -> Segment | None:
        """Close the open segment, as at the end of a stop. What follows is taken as read by a settled probe."""
        return self._close(self._splitter.cut())

    def _close(self, span: Span | None) -> Segment | None:
        if span is None:
            return None
        (time, x, y, value, at_least), self._open = np.mean(self._open, axis=0).tolist(), []
        self._trail.append(np.array([span.start, x, y]))
        behind = np.array(self._trail)
        if not span.continued:
            self._trail.clear()
        return Segment(Trail(behind[:, 1:], behind[:, 0], span.end).footprint(self._probe), value, time, at_least > 0)

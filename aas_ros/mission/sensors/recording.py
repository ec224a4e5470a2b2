"""One target's raw readings, from every boat, in the order in which they were logged."""

import math
from array import array
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import with_room
from aas_ros.core.track import Span, Splitter
from aas_ros.mission.records import EARLIER

DENSE, WINDOW = 8, 512  # after this many readings in one segment, look at this many more at once


class Readings(NamedTuple):
    """A recording's usable readings, for a job on another thread: n readings in m segments."""

    times: np.ndarray  # (n,) seconds; NaN in a survey without a clock
    points: np.ndarray  # (n, 2) where the boat was
    values: np.ndarray  # (n,)
    streams: np.ndarray  # (n,) one number per boat or file; within a stream, the readings are in time order
    earlier: np.ndarray  # (n,) whether it is from an earlier survey
    segments: np.ndarray  # (n,) the segment that it lies in, numbered in the order of closing; −1 while that is open
    spans: np.ndarray  # (m, 2) when each segment began and ended
    previous: np.ndarray  # (m,) the segment that led up to it without a break, or −1

    @property
    def table(self) -> np.ndarray:
        """(n, 4): time, x, y and value."""
        return np.column_stack([self.times, self.points, self.values])


class _Stream:
    def __init__(self, number: int, segment_length: float) -> None:
        self.number, self.splitter = number, Splitter(segment_length)
        self.open = self.previous = -1  # by order of opening; by order of closing


class Recording:
    """Only ever added to. Readings that are useless whatever the water is like are kept apart, with the reason."""

    def __init__(self, segment_length: float) -> None:
        self.refused: dict[str, array] = defaultdict(lambda: array("d"))  # time, x, y and value, by reason
        self.count = self.segment_count = 0  # usable readings and closed segments, an earlier survey's aside
        self._length = segment_length
        self._streams: dict[str, _Stream] = {}
        self._size = 0
        self._rows = np.empty((0, 6))  # time, x, y, value, stream, and segment by order of opening
        self._closing_order = array("q")  # of each segment, by order of opening
        self._closed = array("d")  # start, end and previous, by order of closing

    def add(self, boat: str, time: float, x: float, y: float, value: float, refused: str = "") -> None:
        """Take one reading. Those without a time are not on a track, so each is a segment of its own."""
        if refused:
            self.refused[refused].extend((time, x, y, value))
            return
        stream = self._streams.get(boat) or self._streams.setdefault(boat, _Stream(len(self._streams), self._length))
        if span := stream.splitter.cut() if math.isnan(time) else None:
            self._close(boat, span)
        if span := stream.splitter.add(time, x, y):
            self._close(boat, span)
        if stream.open < 0:
            stream.open = len(self._closing_order)
            self._closing_order.append(-1)
        self._rows = with_room(self._rows, self._size + 1)
        self._rows[self._size] = time, x, y, value, stream.number, stream.open
        self._size, self.count = self._size + 1, self.count + (boat != EARLIER)

    def extend(self, boat: str, table: np.ndarray, refused: str = "") -> None:
        """As `add` for each (time, x, y, value) row, but quicker where a segment holds many."""
        if refused:
            self.refused[refused].frombytes(np.ascontiguousarray(table, float).tobytes())
            return
        self._rows, row, unbroken = with_room(self._rows, self._size + len(table)), 0, 0
        while row < len(table):
            opened = len(self._closing_order)
            self.add(boat, *table[row].tolist())
            row, unbroken = row + 1, unbroken + 1 if opened == len(self._closing_order) else 0
            if unbroken >= DENSE:
                stream = self._streams[boat]
                count = stream.splitter.pass_over(table[row : row + WINDOW])
                block = self._rows[self._size : self._size + count]
                block[:, :4], block[:, 4:] = table[row : row + count], (stream.number, stream.open)
                row, self._size, self.count = row + count, self._size + count, self.count + count * (boat != EARLIER)

    def cut(self, boat: str | None = None) -> bool:
        """Close a boat's open segment, or every boat's. Return whether any was open."""
        spans = [(name, stream.splitter.cut()) for name, stream in self._streams.items() if boat in (None, name)]
        for name, span in spans:
            if span:
                self._close(name, span)
        return any(span for _, span in spans)

    def lingering(self, boat: str, seconds: float) -> tuple[float, float] | None:
        """Where a boat's open segment began, if it has been open for longer than `seconds`."""
        splitter = self._streams[boat].splitter if boat in self._streams else None
        return splitter.origin if splitter and splitter.latest - splitter.start > seconds else None

    def readings(self) -> Readings:
        """All that is usable so far. Rows are never rewritten, so another thread may read the result."""
        rows, closed = self._rows[: self._size], np.array(self._closed).reshape(-1, 3)
        streams, segments = rows[:, 4].astype(np.int32), np.array(self._closing_order)[rows[:, 5].astype(int)]
        earlier = streams == (self._streams[EARLIER].number if EARLIER in self._streams else -1)
        spans, previous = closed[:, :2], closed[:, 2].astype(int)
        return Readings(rows[:, 0], rows[:, 1:3], rows[:, 3], streams, earlier, segments, spans, previous)

    def _close(self, boat: str, span: Span) -> None:
        stream, number = self._streams[boat], len(self._closed) // 3
        self._closed.extend((span.start, span.end, stream.previous))
        self._closing_order[stream.open] = number
        stream.open, stream.previous = -1, number if span.continued else -1
        self.segment_count += boat != EARLIER

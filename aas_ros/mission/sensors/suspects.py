"""Stretches of readings whose shape could be a fault of the probe, or could be the water: zeros, flat runs and jumps.

Nothing here rejects a reading; `witnesses.py` asks the passes beside them. Constants were set on the made-up waters of
test_screening.py, and checked by the `surveys` benchmark.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from aas_ros.settings import Target

BLOCK = 64  # changes that share one usual step, so that later readings leave it alone
LEAST_STEP, COARSEST_STEP = 0.005, 0.05  # shares of the limit: bounds on the step that counts as no change
SPARSE_STEPS = 3.0  # usual steps that make a jump to zero between stations
FADING = 1 / 3  # a change this share of a jump, beside it and in its direction, makes the two a slope
RETURNED = 0.25  # share of a jump within which the readings must come back
SPIKE_WIDTH = 3  # different values
NEIGHBOUR_METRES = 25.0  # readings further apart are stations, between which anything may lie
JOINED_SECONDS, EXCURSION_SECONDS = 10.0, 600.0  # the longest edge of an excursion, and the longest excursion
FLAT_READINGS, FLAT_SECONDS = 20, 15.0  # fewer equal readings can be chance, or a driver that repeats itself
FLAT_METRES = 10.0  # a boat that moved less may read one value for ever
PLATEAU_RUNS, FROZEN_RUNS = 5, 10  # times the usual run of equal readings
FROZEN_STEPS = 3.5  # smallest steps: a sensor whose readings nearby span fewer is too coarse to show that it froze
FINE_COUNTS = 500  # a value written to one part in this many does not stay the same across a lake


class Shape(IntEnum):
    ZERO = 1
    FLAT = 2
    SPIKE = 3
    EXCURSION = 4  # a jump, varying readings, and a jump back
    APART = 5  # far from every other reading


class Series(NamedTuple):
    """n readings, stream after stream, each stream in time order."""

    times: np.ndarray  # (n,)
    points: np.ndarray  # (n, 2)
    values: np.ndarray  # (n,)
    streams: np.ndarray  # (n,)

    def metres(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The distances between the readings at two arrays of indices."""
        return np.hypot(*(self.points[a] - self.points[b]).T)


class Suspects(NamedTuple):
    """k stretches of a series, in order and apart. Each array is (k,)."""

    first: np.ndarray
    last: np.ndarray
    shape: np.ndarray
    tolerance: np.ndarray  # a reading this near to its value is like it; 0 means only another suspect of that value
    presumed: np.ndarray  # believed unless contradicted, where the others are doubted until they recur


def past_limit(values: np.ndarray, target: Target) -> np.ndarray:
    """Which values lie on the side of the limit that is flagged."""
    above, below = np.inf if target.above is None else target.above, -np.inf if target.below is None else target.below
    return (values > above) | (values < below)


def limit_size(target: Target) -> float:
    return max(abs(target.above or 0.0), abs(target.below or 0.0))


class Runs:
    """A series as r runs of equal values. Edge i leads into run i, so there are r + 1 edges."""

    def __init__(self, series: Series, target: Target) -> None:
        self.series, self.target = series, target
        opens = np.r_[True, series.streams[1:] != series.streams[:-1]]
        self.first = np.flatnonzero(opens | np.r_[True, series.values[1:] != series.values[:-1]])
        self.count = np.diff(self.first, append=len(opens))
        self.last, self.value = self.first + self.count - 1, series.values[self.first]
        self.step = np.r_[np.nan, np.diff(self.value), np.nan]  # NaN at the ends of a stream
        self.step[:-1][opens[self.first]] = np.nan
        self.size = np.abs(self.step)
        long = np.flatnonzero(self.count >= FLAT_READINGS)
        self.flat = np.zeros(len(self.step), bool)  # the extra entry serves for the run before the first, too
        self.flat[long] = self.seconds(long, long) >= FLAT_SECONDS
        scale = limit_size(target) or float(np.abs(self.value[:BLOCK]).mean())
        self.resolution = float(np.fmin.reduce(self.size, initial=COARSEST_STEP * scale))
        self.usual = np.maximum(self._usual_steps(), max(LEAST_STEP * scale, self.resolution))
        self.jump = self.size > (target.spike_steps or Target.spike_steps) * self.usual

    def seconds(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """From the start of the runs `a` to the end of the runs `b`."""
        return self.series.times[self.last[b]] - self.series.times[self.first[a]]

    def joined(self, edges: np.ndarray) -> np.ndarray:
        """Whether the readings on the two sides of each edge are neighbours on a track."""
        after = self.first[edges.clip(max=len(self.first) - 1)]
        return self.series.metres(after - 1, after) <= NEIGHBOUR_METRES

    def sheer(self, edges: np.ndarray, side: int) -> np.ndarray:
        """Whether no slope leads up to each edge (side −1) or on from it (side 1), as one does behind a slow probe."""
        beyond = self.step[(edges + side).clip(0, len(self.first))]
        return self.flat[edges + min(side, 0)] | ~(beyond * np.sign(self.step[edges]) > FADING * self.size[edges])

    def around(self, runs: np.ndarray) -> np.ndarray:
        """(len(runs), 16): the runs before each, or after it where there are too few before."""
        offsets = np.arange(1, 17)
        return (runs[:, None] + np.where(runs[:, None] >= len(offsets), -offsets, offsets)) % len(self.first)

    def _usual_steps(self) -> np.ndarray:
        """(r + 1,): the median change in each edge's block or in the one before, whichever is more."""
        sizes = np.fmax(self.size, 0.0)
        long = np.flatnonzero(self.count >= PLATEAU_RUNS)
        for edge, beside in ((long, long - 1), (long + 1, long + 1)):  # in even water, a change is the exception
            even = self.flat[long] | (self.count[long] >= PLATEAU_RUNS * self.count[beside % len(self.count)])
            sizes[edge[even]] = 0.0
        whole = sizes[: len(sizes) // BLOCK * BLOCK].reshape(-1, BLOCK)
        medians = np.r_[np.partition(whole, BLOCK // 2)[:, BLOCK // 2], np.median(sizes[-BLOCK:])]
        return np.maximum(medians, np.r_[medians[0], medians[:-1]]).repeat(BLOCK)[: len(sizes)]


class _Marks:
    """The suspect, if any, that each run belongs to. A later mark replaces an earlier one."""

    def __init__(self, runs: Runs) -> None:
        self.runs, self.owner = runs, np.zeros(len(runs.step), np.int32)
        self._rows = [np.zeros((1, 3))]

    def add(
        self, first: np.ndarray, last: np.ndarray, shape: Shape, jump: np.ndarray, presumed: np.ndarray | bool = False
    ) -> None:
        numbers = sum(map(len, self._rows)) + np.arange(len(first))
        self.owner[indices(first, last)] = numbers.repeat(last - first + 1)
        self._rows.append(np.column_stack(np.broadcast_arrays(shape, np.nan_to_num(jump) / 2, presumed)))

    def suspects(self) -> Suspects:
        marked = np.flatnonzero(self.owner)
        first, last = (marked[self.owner[marked] != self.owner[marked + side]] for side in (-1, 1))
        shape, tolerance, presumed = np.vstack(self._rows)[self.owner[first]].T
        return Suspects(self.runs.first[first], self.runs.last[last], shape.astype(int), tolerance, presumed > 0)


def indices(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """All the indices from each `first` to its `last`, one range after another."""
    sizes = last - first + 1
    return np.arange(sizes.sum()) + (first - sizes.cumsum() + sizes).repeat(sizes)


def find_suspects(runs: Runs, apart: np.ndarray) -> Suspects:
    """`apart` is an (n,) mask of the readings that are suspect whatever their shape."""
    marks, target = _Marks(runs), runs.target
    jumps = np.flatnonzero(runs.jump)
    jumps = jumps[runs.joined(jumps)]
    if target.spike_steps and len(jumps):
        _mark_spikes(marks, jumps)
    if target.stuck_seconds:
        _mark_flats(marks, jumps)
    _mark_zeros(marks)
    if apart.any():
        wild = np.flatnonzero(apart[runs.first])
        marks.add(wild, wild, Shape.APART, np.abs(runs.value[wild]))
    if target.spike_steps and len(jumps):
        _mark_excursions(marks, jumps)
    return marks.suspects()


def _returns(runs: Runs, into: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Whether the readings leave by the edges `into` and come back by the edges `out`, both times at a stroke."""
    gap = np.abs(runs.value[out] - runs.value[into - 1])
    back = gap < RETURNED * np.minimum(runs.size[into], runs.size[out])
    one_stream = runs.series.streams[runs.first[into]] == runs.series.streams[runs.first[out]]
    return back & one_stream & runs.sheer(into, -1) & runs.sheer(out, 1)


def _mark_spikes(marks: _Marks, jumps: np.ndarray) -> None:
    runs, values = marks.runs, marks.runs.series.values
    opening, closing = jumps[np.isnan(runs.step[jumps - 1])], jumps[np.isnan(runs.step[jumps + 1])]
    opening, closing = opening[runs.sheer(opening, 1)], closing[runs.sheer(closing, -1)]
    found = [(opening - 1, opening - 1, opening), (closing, closing, closing - 1)]  # first, last and a neighbour
    for width in range(SPIKE_WIDTH, 0, -1):
        into = jumps[np.isin(jumps + width, jumps)]
        into = into[_returns(runs, into, into + width)]
        found.append((into, into + width - 1, into - 1))
    for first, last, beside in found:
        count = runs.last[last] - runs.first[first] + 1
        nearby = runs.first[first, None] + count[:, None] * np.arange(-10, 11)
        level = np.sort(values[np.abs(nearby) % len(values)])[:, 10]
        least = np.abs(runs.value[np.array([first, (first + last) // 2, last])] - level).min(axis=0)
        stands_out = least > np.abs(runs.value[beside] - level)  # so it is not the gap between two spikes
        keep = stands_out & ~runs.flat[first] & ~runs.flat[last]
        marks.add(first[keep], last[keep], Shape.SPIKE, np.abs(runs.value[first] - runs.value[beside])[keep])


def _mark_flats(marks: _Marks, jumps: np.ndarray) -> None:
    runs, target = marks.runs, marks.runs.target
    # Begun by a jump: the top of the range in a sharp plume, or an error code.
    sudden = jumps[runs.sheer(jumps, -1) & (runs.count[jumps] >= PLATEAU_RUNS)]
    usual = np.median(runs.count[runs.around(sudden)], axis=1)
    sudden = sudden[runs.flat[sudden] | (runs.count[sudden] >= PLATEAU_RUNS * usual)]
    calm = runs.jump[sudden - 1]  # back in the same even water, after a spike or a fault
    if calm.any():
        calm &= np.isin(runs.value[sudden], runs.value[~runs.jump[:-1]])

    # Begun smoothly: even water, the end of the range, or a probe that froze.
    long = np.flatnonzero(runs.flat)
    long = long[runs.seconds(long, long) >= target.stuck_seconds]
    first, last, middle = runs.first[long], runs.last[long], runs.first[long] + runs.count[long] // 2
    long = long[np.maximum(runs.series.metres(first, last), runs.series.metres(first, middle)) > FLAT_METRES]
    value, around = runs.value[long], runs.around(long)
    lively = np.ptp(np.sort(runs.value[around])[:, 1:-1], axis=1) > FROZEN_STEPS * runs.resolution
    frozen = lively & (runs.count[long] >= FROZEN_RUNS * np.median(runs.count[around], axis=1))
    alone = np.isnan(runs.step[long]) & np.isnan(runs.step[long + 1])
    frozen[alone] = [_counts(each) > FINE_COUNTS for each in value[alone]]
    extreme = (value == runs.value.max()) | (value == runs.value.min())
    at_end = (extreme & past_limit(value, target) & ~alone) | (value >= (target.saturation or np.inf))
    at_end &= ~(runs.jump[long + 1] & runs.sheer(long + 1, 1))
    marks.add(long, long, Shape.FLAT, np.zeros(len(long)), ~frozen | at_end)
    marks.add(sudden, sudden, Shape.FLAT, runs.size[sudden], calm)


def _counts(value: float) -> int:
    """A value in units of its last written digit: 837 for 8.37, and 42 for 4.20."""
    return int(f"{abs(value):.5e}".partition("e")[0].replace(".", "").rstrip("0") or 0)


def _mark_zeros(marks: _Marks) -> None:
    runs = marks.runs
    zeros = np.flatnonzero(runs.value == 0)
    if not runs.target.zero_is_offline:
        marks.owner[zeros] = 0
        return
    opening = np.isnan(runs.step[zeros])
    edge = zeros + opening  # the way in or, at the start of a stream, the way out
    sparse_jump = (runs.size[edge] > SPARSE_STEPS * runs.usual[edge]) & past_limit(np.zeros(1), runs.target)
    sudden = np.where(runs.joined(edge), runs.jump[edge], sparse_jump)
    sudden &= np.where(opening, runs.sheer(edge, 1), runs.sheer(edge, -1) | (marks.owner[edge - 2] > 0))
    sudden |= np.isnan(runs.step[edge])  # the probe has never read anything else
    keep = sudden | (marks.owner[zeros] > 0)
    marks.add(zeros[keep], zeros[keep], Shape.ZERO, np.where(sudden, runs.size[edge], 0.0)[keep], ~sudden[keep])


def _mark_excursions(marks: _Marks, jumps: np.ndarray) -> None:
    """As when the sonde is lifted out. A plume looks the same, so those past the limit are presumed to be real."""
    runs, times = marks.runs, marks.runs.series.times
    quick = times[runs.first[jumps]] - times[runs.first[jumps] - 1] <= JOINED_SECONDS
    free = jumps[quick & (marks.owner[jumps] == 0) & (marks.owner[jumps - 1] == 0)]
    earlier = marks.owner.copy()

    # A slow probe only starts off at a stroke, each way. That is weaker evidence, so these are all presumed real.
    onsets = free[runs.sheer(free, -1)]
    onsets = onsets[np.diff(np.sign(runs.step[onsets]), prepend=0) != 0]
    into, out = onsets[:-1], onsets[1:]
    keep = (runs.seconds(into, out) <= EXCURSION_SECONDS) & ~past_limit(runs.value[out - 1], runs.target)
    keep &= runs.series.streams[runs.first[into]] == runs.series.streams[runs.first[out]]
    into, out, steep = into[keep], out[keep], jumps[~runs.jump[jumps + 1]]
    settled = np.r_[steep, len(runs.first)][np.searchsorted(steep, out)].clip(max=len(runs.first))
    marks.add(into, settled - 1, Shape.EXCURSION, np.abs(runs.value[out - 1] - runs.value[into - 1]), True)

    into, out = free[:-1], free[1:]
    keep = (out > into + 1) & _returns(runs, into, out) & (runs.seconds(into, out) <= EXCURSION_SECONDS)
    into, out = into[keep], out[keep]
    marks.add(into, out - 1, Shape.EXCURSION, runs.size[into], past_limit(runs.value[into], runs.target))
    np.copyto(marks.owner, earlier, where=earlier > 0)

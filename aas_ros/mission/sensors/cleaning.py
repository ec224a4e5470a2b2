"""Which raw readings to believe. The node, the simulation and `aas analyse` share these rules."""

import math
from collections import deque
from itertools import pairwise
from statistics import median
from typing import Any, TypeVar

import numpy as np

from aas_ros.mission.records import Sample
from aas_ros.settings import Target

NOT_A_NUMBER = "not a number"
MISSING = "missing-value code"
OUT_OF_RANGE = "outside the valid range"
IN_AIR = "sonde in air"
OFFLINE = "probe offline (exactly 0)"
SPIKE = "lone spike"
STUCK = "stuck value"
SENSOR_TROUBLE = frozenset({NOT_A_NUMBER, MISSING, OUT_OF_RANGE, IN_AIR, OFFLINE, SPIKE, STUCK})
NO_POSITION = "no position"

MISSING_CODES = frozenset({-999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0})
LARGEST = 1e30  # loggers write the largest float for "no value"
NEIGHBOUR_METRES = 25.0  # a reading further than this from the next may be a real patch, not a spike
OPENING_READINGS, OPENING_SECONDS = 7, 8.0  # the first readings wait, to learn the usual step from each other
STUCK_READINGS = 20  # fewer equal readings than this can be chance, however long they took
STUCK_METRES = 10.0

Numbers = TypeVar("Numbers", float, np.ndarray)


def faults(target: Target, value: Numbers, x: Numbers, since_dry: Numbers) -> dict[str, Any]:
    """Whether each reason applies to one reading, or to each of an array. The first that applies is the one given.

    `x` is NaN without a position, and `since_dry` is the seconds since the sonde was last in air.
    """
    low, high = target.valid_range or (-math.inf, math.inf)
    return {
        NOT_A_NUMBER: (value != value) | (abs(value) > LARGEST),
        IN_AIR: (since_dry == 0) | (since_dry < target.settling),  # the probe remembers the air
        OUT_OF_RANGE: (value < low) | (value > high),
        NO_POSITION: x != x,
    }


class Cleaner:
    """Judges one sensor's readings, given in time order.

    A reading that jumps is held back until a different one shows whether it was a spike, a stuck value or a real
    step. So `add` may return nothing, or several samples; each comes out once, the accepted ones in order.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._low, self._high = target.valid_range or (-LARGEST, LARGEST)
        self._saturation = math.inf if target.saturation is None else target.saturation
        self._dry_until = -math.inf
        self._opening: list[Sample] | None = []
        self._held: list[Sample] = []  # equal readings that began with a jump
        self._last: Sample | None = None  # the last believed
        self._step = 0.0  # usual size of a change between readings
        self._slope = 0.0  # size of the last one
        self._changes: deque[float] = deque([0.0], maxlen=10)
        self._peak = 0.0
        self._run_first: Sample | None = None  # of the present run of equal values
        self._run_count = self._longest_run = 0
        self._stuck = False

    def add(self, sample: Sample, wet: bool = True) -> list[Sample]:
        """Return the samples now decided, with `rejected` and `at_least` filled in."""
        sample.rejected = sample.rejected or self._fault(sample, wet)
        if sample.rejected:
            return [sample]
        if self._opening is None:
            return self._judge(sample)
        self._opening.append(sample)
        if len(self._opening) < OPENING_READINGS and sample.time - self._opening[0].time < OPENING_SECONDS:
            return []
        return self._open()

    def flush(self) -> list[Sample]:
        """Decide what is still held, at the end of the stream. A jump that nothing confirms is a spike."""
        decided = self._open() if self._opening else []
        return decided + self._release(SPIKE if len(self._held) == 1 else "")

    def _fault(self, sample: Sample, wet: bool) -> str:
        """What is wrong with a reading, whatever its neighbours say."""
        value = sample.value
        if not wet:
            self._dry_until = sample.time + self._target.settling  # the probe remembers the air
        if not math.isfinite(value):
            return NOT_A_NUMBER
        if value < -998 and round(value, 2) in MISSING_CODES:
            return MISSING
        if not wet or sample.time < self._dry_until:
            return IN_AIR
        if not self._low <= value <= self._high:
            return OUT_OF_RANGE
        return "" if math.isfinite(sample.x + sample.y) else NO_POSITION

    def _open(self) -> list[Sample]:
        opening, self._opening = self._opening or [], None
        live = [sample for sample in opening if sample.value or not self._target.zero_is_offline]
        if len(live) >= 3:
            self._step = median(abs(b.value - a.value) for a, b in pairwise(live))
            self._last = sorted(live, key=lambda sample: sample.value)[len(live) // 2]
            self._changes.append(self._step)
        return [decided for sample in opening for decided in self._judge(sample)]

    def _judge(self, sample: Sample) -> list[Sample]:
        value, held = sample.value, self._held
        if value == 0 and self._target.zero_is_offline and not self._faded_to_zero():
            sample.rejected = OFFLINE
            return [sample]
        sample.at_least = value >= self._saturation
        if self._is_stuck(sample):
            held.append(sample)
            return self._release(STUCK)
        decided = []
        if held:
            if value == held[0].value and not sample.at_least and self._target.stuck_seconds:
                held.append(sample)
                return []
            decided = self._release(SPIKE if self._ends_spike(sample) else "")
        if self._last and self._jumps(self._last, sample):
            self._held.append(sample)
        else:
            self._believe(sample)
            decided.append(sample)
        return decided

    def _faded_to_zero(self) -> bool:
        if self._last is None:
            return False
        level = abs(self._last.value)
        if self._held:  # a steep fall is still being held
            return abs(self._held[0].value) <= 0.5 * level
        return level <= max(1.5 * max(self._slope, *self._changes), 0.03 * self._peak)

    def _is_stuck(self, sample: Sample) -> bool:
        first = self._run_first
        if first is None or sample.value != first.value or sample.at_least:
            if not self._stuck and not self._held:
                self._longest_run = max(self._longest_run, self._run_count)
            self._run_first, self._run_count, self._stuck = sample, 1, False
            return False
        self._run_count += 1
        # A coarse sensor repeats itself at rest and on even water, so a run must also far outlast the earlier ones.
        if self._run_count >= max(STUCK_READINGS, 5 * self._longest_run):
            suspect = bool(self._held) or math.hypot(sample.x - first.x, sample.y - first.y) > STUCK_METRES
            self._stuck |= suspect and 0 < self._target.stuck_seconds <= sample.time - first.time
        return self._stuck

    def _jumps(self, a: Sample, b: Sample) -> bool:
        steps = self._target.spike_steps
        usual = max(self._step or 0.002 * abs(a.value), self._slope / 4)  # the top of a steep plume is no spike
        return abs(b.value - a.value) > steps * usual > 0 and math.hypot(b.x - a.x, b.y - a.y) <= NEIGHBOUR_METRES

    def _ends_spike(self, after: Sample) -> bool:
        assert self._last is not None
        before, peak = self._last.value, self._held[-1]
        came_back = abs(after.value - before) < 0.5 * abs(peak.value - before)
        return came_back and math.hypot(after.x - peak.x, after.y - peak.y) <= NEIGHBOUR_METRES

    def _release(self, reason: str) -> list[Sample]:
        held, self._held = self._held, []
        for sample in held:
            if reason:
                sample.rejected, sample.at_least = reason, False
            else:
                self._believe(sample)
        if reason == SPIKE:
            self._step *= 1.1  # frequent spikes mean that the water has turned rougher
        return held

    def _believe(self, sample: Sample) -> None:
        self._slope = change = abs(sample.value - self._last.value) if self._last else 0.0
        if change:
            self._step += 0.1 * (min(change, 10 * self._step) - self._step) if self._step else change
            self._changes.append(min(change, 10 * self._step))
            self._peak = max(self._peak, abs(sample.value))
        self._last = sample

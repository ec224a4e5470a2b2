"""Which of a target's usable readings to believe, judged with all the others in view."""

from dataclasses import dataclass, field

import numpy as np

from aas_ros.mission.sensors.cleaning import EXCURSION, IMPOSSIBLE, OFFLINE, SPIKE, STUCK, impossible
from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.sensors.suspects import FLAT_METRES, Runs, Series, Shape, find_suspects, limit_size, past_limit
from aas_ros.mission.sensors.witnesses import judge
from aas_ros.mission.site import Site
from aas_ros.settings import Target

APART, APART_BELOW_ZERO, BEYOND_RANGE = 30, 3, 1000  # times the size of the limit and of every other reading
LEVEL_READINGS = 256  # the first changes of value, which set the size of an ordinary reading
MOST_CODES = 3  # more different values than this, far from the rest, are measurements
TOP_READINGS, TOP_EXCESS, TOP_STEPS = 5, 4, 2.5  # at the top of the range: this many, and this many times those below
REASONS = {
    Shape.ZERO: OFFLINE,
    Shape.FLAT: STUCK,
    Shape.SPIKE: SPIKE,
    Shape.EXCURSION: EXCURSION,
    Shape.APART: IMPOSSIBLE,
}


@dataclass(frozen=True)
class Screening:
    """Each array has one entry per reading. A reading is believed unless it is doubtful or rejected."""

    at_least: np.ndarray  # read at the top of the sensor's range
    doubtful: np.ndarray  # left out of the model, but it withholds any verdict that it would overturn
    rejected: dict[str, np.ndarray] = field(default_factory=dict)  # masks by reason; none overlaps another
    notes: tuple[str, ...] = ()  # what was assumed of the sensor, as sentences for the report
    warnings: tuple[str, ...] = ()  # signs that the readings are wrong, likewise

    @property
    def believed(self) -> np.ndarray:
        return ~np.logical_or.reduce([self.doubtful, *self.rejected.values()])


def screen(readings: Readings, target: Target, site: Site) -> Screening:
    """A function of its arguments alone, so that a live mission, its log and a table of its readings agree."""
    values, streams = readings.values, readings.streams

    def mask(rows: np.ndarray) -> np.ndarray:
        marked = np.zeros(len(values), bool)
        marked[rows] = True
        return marked

    codes, apart = _error_codes(values, target)
    rejected, doubtful, top = {IMPOSSIBLE: codes}, np.zeros(len(values), bool), np.inf
    rows = np.flatnonzero(~codes)
    series = Series(readings.times, readings.points, values, streams)
    if len(rows) < len(values) or (streams[1:] < streams[:-1]).any():
        rows = rows[np.argsort(streams[rows], kind="stable")]
        series = Series(*(column.take(rows, axis=0) for column in series))
    if len(rows):
        runs = Runs(series, target)
        suspects, kept = find_suspects(runs, apart[rows]), np.ones(len(rows), bool)
        if len(suspects.first):
            found = judge(series, suspects, target, site)
            doubtful, kept[found.rejected] = mask(rows[found.doubtful]), False
            for shape in np.unique(found.shapes):
                reason = REASONS[shape]
                rejected[reason] = mask(rows[found.rejected[found.shapes == shape]]) | rejected.get(reason, False)
        top = _top_of_range(series, kept, runs.resolution)

    rejected = {reason: marked for reason, marked in rejected.items() if marked.any()}
    usable = ~np.logical_or.reduce([codes, *rejected.values()])
    at_least = usable & (values >= (top if target.saturation is None else target.saturation))
    warnings = _warnings(values[usable], values[doubtful], top if target.saturation is None else np.inf, target)
    return Screening(at_least, doubtful, rejected, _assumptions(target), warnings)


def _error_codes(values: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """Two (n,) masks: readings that cannot be true, and readings far from all others that could yet be bad water."""
    codes, nothing = impossible(target, values), np.zeros(len(values), bool)
    if target.valid_range or codes.all():
        return codes, nothing
    possible = values[~codes] if codes.any() else values
    changed = np.flatnonzero(possible[1:] != possible[:-1])[:LEVEL_READINGS]
    varied = len(np.unique(possible[changed])) > MOST_CODES
    level = max(limit_size(target), float(np.median(np.abs(possible[changed]))) if varied else 0.0)
    if not level:
        return codes, nothing
    # Each end grows from the usual size for as long as some reading lies within reach of it.
    high = _reach(possible, max(level, target.saturation or 0.0), APART)
    low = -_reach(-possible, level, APART_BELOW_ZERO)
    apart = ((values > high * APART) | (values < low * APART_BELOW_ZERO)) & ~codes
    if not apart.any():
        return codes, nothing
    codes |= apart & (np.abs(values) > BEYOND_RANGE * high) & varied
    if target.quantity.concentration:
        codes |= apart & (values < 0) & varied
    if len(np.unique(values[apart & ~codes])) > MOST_CODES:
        return codes, nothing
    codes |= apart & (~past_limit(values, target) | (values < -APART * level))
    return codes, apart & ~codes


def _reach(values: np.ndarray, level: float, factor: float) -> float:
    """The greatest value that can be reached from `level` by steps of at most this factor."""
    above = values[values > level]
    while (further := above[above <= factor * level].max(initial=level)) > level:
        level, above = float(further), above[above > further]
    return level


def _top_of_range(series: Series, kept: np.ndarray, resolution: float) -> float:
    """The greatest reading, if the readings pile up at it as they do at the end of a sensor's range; else infinity."""
    values = np.where(kept, series.values, np.nan)
    top = np.fmax.reduce(values)
    pinned = values == top
    count = np.count_nonzero(pinned)
    if count < TOP_READINGS or top <= 0 or top - np.fmin.reduce(values) <= 4 * TOP_STEPS * resolution:
        return np.inf
    just_below = np.count_nonzero(values > top - TOP_STEPS * resolution) - count
    moved = max(np.ptp(axis[pinned]) for axis in series.points.T) > FLAT_METRES
    return float(top) if moved and count >= TOP_EXCESS * just_below else np.inf


def _assumptions(target: Target) -> tuple[str, ...]:
    quantity, notes = target.quantity, []
    if target.accuracy is None and target.offset_std:
        accuracy = f"{target.offset_std:.2g} {target.unit}".rstrip()
        notes.append(
            f"No accuracy was stated, so that of a usual sonde for {quantity.name} was assumed: "
            f"all readings may be off together by {accuracy} (one standard deviation)."
        )
    elif target.accuracy is None:
        notes.append(
            "No accuracy was stated and none is usual for this quantity, so the calibration is taken as exact."
        )
    if quantity.concentration:
        notes.append("The quantity was taken to be one that cannot be negative.")
    low, high = quantity.possible
    if not target.valid_range and np.isfinite(high):
        notes.append(f"Readings outside {low:g} to {high:g} were taken to be impossible for {quantity.name}.")
    if target.response_time is None:
        notes.append(f"At a stop, and after being in air, the probe was given {target.settling:g} s to settle.")
    return tuple(notes)


def _warnings(values: np.ndarray, doubtful: np.ndarray, top: float, target: Target) -> tuple[str, ...]:
    """`values` are the readings that were not rejected."""
    warnings = []
    if np.isfinite(top):
        warnings.append(
            f"{np.count_nonzero(values == top):,} readings are exactly {top:g}, and none is higher. That looks like "
            'the top of the sensor\'s range, so they count as "at least" that much.'
        )
    if len(values) >= TOP_READINGS and values.min() == values.max():
        warnings.append(f"Every reading is exactly {values[0]:g}. Check that the probe was working.")
    if target.quantity.concentration and np.count_nonzero(values < 0) > len(values) / 2:
        warnings.append(
            f"{np.mean(values < 0):.0%} of the readings are negative, which this quantity cannot be. "
            "Check the probe's calibration."
        )
    if len(doubtful):
        advice = " If zeros are real here, turn `zero_is_offline` off (--keep-zeros)." if not doubtful.any() else ""
        warnings.append(
            f"Readings that could be either the water or a fault of the probe: {len(doubtful):,}. No other pass "
            f"settles which, so no region has a verdict that they would overturn.{advice}"
        )
    return tuple(warnings)

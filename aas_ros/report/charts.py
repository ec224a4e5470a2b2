"""The geometry of the page's charts against time, as SVG paths. Their labels are placed by percent, as plain text."""

import math
from typing import NamedTuple

import numpy as np

from aas_ros.mission.outcome import Progress, sides
from aas_ros.report.drawing import dots, path, round_step
from aas_ros.report.findings import Findings

WIDTH, HEIGHT = 1000, 200  # SVG units; the page stretches a chart to fit
LONG_PAUSE = 1800.0  # seconds without a reading that are cut out of the time axis
MOST_PAUSES = 4
PAUSE_WIDTH = 0.04  # of the time that is shown
CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)  # minutes between ticks

Ticks = list[tuple[float, str]]  # percent from the left or from the top, and the label


class Series(NamedTuple):
    """One target's raw readings against time."""

    line: str  # the accepted readings
    doubtful: str  # dots
    rejected: dict[str, tuple[str, str]]  # by reason: the stretches of time, and dots at the values that fit
    hidden: int  # rejected readings with no time, or one far from the others
    limits: list[float]  # heights in SVG units of those within the chart
    pauses: list[tuple[float, float]]  # left and width in SVG units of each pause that was cut short
    x_ticks: Ticks
    y_ticks: Ticks
    x_label: str


class ProgressChart(NamedTuple):
    """Regions by verdict against minutes, stacked."""

    areas: dict[str, str]
    found: str  # in simulation: the flags that are right
    x_ticks: Ticks
    y_ticks: Ticks
    x_label: str = "minutes"


class _TimeAxis:
    """Runs over the given times, and cuts the longest pauses between them short."""

    def __init__(self, times: np.ndarray) -> None:
        times = np.unique(times)
        waits = np.diff(times)
        long = np.flatnonzero(waits > max(LONG_PAUSE, 20 * float(np.median(waits))))
        pauses = np.sort(long[np.argsort(-waits[long])[:MOST_PAUSES]])
        self.knots = np.sort(np.r_[times[0], times[pauses], times[pauses + 1], times[-1]])  # each stretch's two ends
        lengths = np.diff(self.knots)
        self.seconds = float(lengths[::2].sum())
        lengths[1::2] = PAUSE_WIDTH * self.seconds
        self.places = WIDTH * np.r_[0, lengths.cumsum()] / lengths.sum()

    def __call__(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.knots, self.places)

    def ticks(self, survey: Findings) -> Ticks:
        """At round times of day where the clock gives dates, and otherwise at round minutes from the start."""
        least, first = max(self.seconds / 60 / 6, 1), survey.date(self.knots[0])
        step = 60 * next((step for step in CLOCK_STEPS if step >= least), 1440 * math.ceil(least / 1440))
        origin = round(self.knots[0]) - (first.hour * 3600 + first.minute * 60 + first.second if first else 0)
        ticks, last_day = [], first and first.date()
        for start, end in self.knots.reshape(-1, 2):
            for time in np.arange(origin + math.ceil((start - origin) / step) * step, end + 1e-3, step):
                label = f"{(time - origin) / 60:,g}"
                if date := survey.date(time):
                    label, last_day = (
                        f"{date:%H:%M}" if date.date() == last_day else f"{date.day} {date:%b}",
                        date.date(),
                    )
                ticks.append((round(float(self(time)) / WIDTH * 100, 1), label))
        return ticks


def time_series(survey: Findings) -> Series | None:
    """None where the readings have no times."""
    target = survey.target
    timed = np.isfinite(target.readings[:, 0])
    (times, values), doubtful = target.readings[timed][:, [0, 3]].T, target.doubtful[timed]
    if len(times) < 2 or not (span := np.ptp(times)):
        return None
    middle = (times.min() + times.max()) / 2
    shown = {why: rows[np.abs(rows[:, 0] - middle) <= 1.5 * span] for why, rows in target.rejected_readings.items()}
    axis = _TimeAxis(np.concatenate([times, *(rows[:, 0] for rows in shown.values())]))
    limits = list(sides(target.estimate.limits).values())
    low, high = _value_range(values, limits)

    def points(when: np.ndarray, what: np.ndarray) -> np.ndarray:
        fits = (low <= what) & (what <= high)
        return np.column_stack([axis(when[fits]), HEIGHT * (high - what[fits]) / (high - low)])

    step = round_step((high - low) / 5)
    levels = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return Series(
        _envelope(points(times, values)),
        dots(2 * (points(times[doubtful], values[doubtful]) // 2)),
        {
            why: (_stretches(axis(rows[:, 0])), dots(2 * (points(rows[:, 0], rows[:, 3]) // 2)))
            for why, rows in shown.items()
        },
        sum(target.rejected.values()) - sum(map(len, shown.values())),
        [round(HEIGHT * (high - limit) / (high - low), 1) for limit in limits if low <= limit <= high],
        [(round(left, 1), round(right - left, 1)) for left, right in axis.places[1:-1].reshape(-1, 2).tolist()],
        axis.ticks(survey),
        [(round(100 * (high - level) / (high - low), 1), f"{level:,.7g}") for level in levels.tolist()],
        f"time ({survey.dates[0].tzname() or 'logger’s clock'})" if survey.dates else "minutes",
    )


def progress_chart(progress: list[Progress]) -> ProgressChart | None:
    """None for a survey that was judged only once."""
    if len(progress) < 2 or progress[-1].minutes <= 0:
        return None
    progress = progress[: -1 : 1 + len(progress) // WIDTH] + progress[-1:]
    minutes, flagged, undecided, clear = np.array([(p.minutes, p.flagged, p.undecided, p.clear) for p in progress]).T
    last, total = minutes[-1], (flagged + undecided + clear).max()

    def curve(counts: np.ndarray) -> np.ndarray:
        return np.column_stack([minutes / last * WIDTH, HEIGHT * (1 - counts / total)])

    edges = [curve(counts) for counts in (0 * flagged, flagged, flagged + undecided, flagged + undecided + clear)]
    layers = zip(("flagged", "undecided", "clear"), edges, edges[1:], strict=False)
    found = [p.score.found for p in progress if p.score]
    counts = np.arange(0, total + 0.5, round_step(max(total / 5, 1)))
    return ProgressChart(
        {verdict: path(np.vstack([upper, lower[::-1]])) + "Z" for verdict, lower, upper in layers},
        path(curve(np.array(found))) if len(found) == len(progress) else "",
        [(round(100 * tick / last, 1), f"{tick:,g}") for tick in np.arange(0, last, round_step(last / 7))],
        [(round(100 * (1 - count / total), 1), f"{count:,g}") for count in counts],
    )


def _value_range(values: np.ndarray, limits: list[float]) -> tuple[float, float]:
    """All the values, and each limit that is near enough to show without flattening them."""
    low, high = float(values.min()), float(values.max())
    reach = 2 * (high - low) or math.inf
    ends = [low, high, *(limit for limit in limits if low - reach <= limit <= high + reach)]
    margin = 0.06 * (max(ends) - min(ends)) or 1.0
    return min(ends) - margin, max(ends) + margin


def _envelope(points: np.ndarray) -> str:
    """A line through the least and the greatest value in each unit of width, broken where readings are missing."""
    points = points[np.argsort(points[:, 0], kind="stable")]
    columns, starts = np.unique(points[:, 0].round(), return_index=True)
    ends = np.column_stack([reduce.reduceat(points[:, 1], starts) for reduce in (np.minimum, np.maximum)])
    line = np.column_stack([columns.repeat(2), ends.ravel()])
    steps = np.diff(columns, prepend=columns[0] - 1)
    return "".join(path(part) + "h0" for part in np.split(line, 2 * np.flatnonzero(steps > 3 * np.median(steps))))


def _stretches(places: np.ndarray) -> str:
    """Full-height boxes over the units of width that hold any of the places."""
    columns = np.unique(places.round().astype(int))
    runs = np.split(columns, 1 + np.flatnonzero(np.diff(columns) > 2)) if len(columns) else []
    return "".join(f"M{run[0] - 1} 0H{run[-1] + 1}V{HEIGHT}H{run[0] - 1}Z" for run in runs)

"""All that a report needs, as plain data, whether it comes from a simulation, a mission log or a recorded survey."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from shapely.geometry.base import BaseGeometry

from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Mark, Tally

if TYPE_CHECKING:
    from aas_ros.core.inference.model import Model
    from aas_ros.core.inference.rules import Limits
    from aas_ros.core.regions import Regions

INTERVAL = 0.9  # the probability that a stated interval holds the truth
FIELD_POINTS = 2_500  # over the water, at which the field is estimated
MOST_ACROSS = 400  # points on one side of a surface


def sides(limits: Limits) -> dict[str, float]:
    """The limits that are set, by side, the lower first."""
    return {side: limit for side in ("below", "above") if (limit := getattr(limits, side)) is not None}


def excess(limits: Limits, values: np.ndarray) -> np.ndarray:
    """How far each value is past the nearer limit; negative where it complies."""
    return np.maximum(values - limits.high, limits.low - values)


class Extent(NamedTuple):
    """The area of water that is past the limit, in m²: the ends of its central interval, and its median."""

    low: float
    estimate: float | None  # None while there are too few readings; the interval is then all the water
    high: float


class Score(NamedTuple):
    """Flags against the truth."""

    positives: int
    found: int
    wrong: int

    @classmethod
    def of(cls, flagged: np.ndarray, positive: np.ndarray) -> Score:
        return cls(int(positive.sum()), int((flagged & positive).sum()), int((flagged & ~positive).sum()))

    @property
    def recall(self) -> float:
        """1 where there was nothing to find."""
        return self.found / self.positives if self.positives else 1.0

    @property
    def wrong_share(self) -> float:
        return self.wrong / max(self.found + self.wrong, 1)


class Progress(NamedTuple):
    """One target's verdicts at one moment."""

    minutes: float
    readings: int
    flagged: int
    clear: int
    undecided: int
    score: Score | None = None  # in simulation


class Surface(NamedTuple):
    """The estimated field on a grid. All four have one shape; the last two are NaN where there is no estimate."""

    x: np.ndarray
    y: np.ndarray
    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def blank(cls, lake: BaseGeometry) -> Surface:
        """Square pixels that cover the lake with one to spare, rows from the south, with no estimate in them."""
        west, south, east, north = lake.bounds
        step = max(math.sqrt(lake.area / FIELD_POINTS), (east - west) / MOST_ACROSS, (north - south) / MOST_ACROSS)
        x, y = np.meshgrid(
            np.arange(west - step, east + 2 * step, step), np.arange(south - step, north + 2 * step, step)
        )
        return cls(x, y, np.full(x.shape, np.nan), np.full(x.shape, np.nan))

    @property
    def step(self) -> float:
        return float(self.x[0, 1] - self.x[0, 0])


@dataclass(frozen=True)
class Estimate:
    """What the readings say of one target. Each array has one entry per region, NaN where there is no estimate."""

    limits: Limits
    confidence: float
    verdicts: np.ndarray
    probability: np.ndarray
    mean: np.ndarray
    std: np.ndarray
    low: np.ndarray  # the ends of the central interval that has the probability INTERVAL
    high: np.ndarray
    expected_wrong_flags: float
    expected_unflagged: float
    count: int  # observations that the readings were merged into
    moment: float | None  # their mean time
    fitted: Model | None
    notes: tuple[str, ...] = ()  # what was assumed or learned
    surface: Surface | None = None  # this and what follows are worked out only for a report
    extent: Extent | None = None  # in the whole lake
    extents: tuple[Extent, ...] = ()  # in each region, where the regions are named

    @property
    def flagged(self) -> np.ndarray:
        return self.verdicts == "flagged"

    @property
    def clear(self) -> np.ndarray:
        return self.verdicts == "clear"


@dataclass
class TargetOutcome:
    """One target's readings, and what they say."""

    name: str
    unit: str
    estimate: Estimate
    readings: np.ndarray  # (n, 4): time, x, y and value of each accepted raw reading
    sources: np.ndarray  # (n, 2): the water that each one comes from, once the probe's lag is allowed for
    doubtful: np.ndarray  # (n,): whether it may be a fault, which the readings around it could not settle
    rejected_readings: dict[str, np.ndarray] = field(default_factory=dict)  # by reason, with the columns of `readings`
    progress: list[Progress] = field(default_factory=list)
    truth: np.ndarray | None = None  # in simulation: each region's true mean
    tallies: list[Tally] = field(default_factory=list)  # the records behind `progress`, from a mission
    warnings: list[str] = field(default_factory=list)  # where the data look wrong, as sentences

    @property
    def rejected(self) -> dict[str, int]:
        """How many raw readings were rejected for each reason, the commonest first."""
        counts = {reason: len(rows) for reason, rows in self.rejected_readings.items()}
        return dict(sorted(counts.items(), key=lambda item: -item[1]))

    def past_limit(self, values: np.ndarray) -> np.ndarray:
        """Whether each of the values is past the limit."""
        return self.estimate.limits.past(values)

    @property
    def score(self) -> Score | None:
        return None if self.truth is None else Score.of(self.estimate.flagged, self.past_limit(self.truth))


@dataclass
class Outcome:
    """Geometry is in the local metres of `frame`."""

    frame: Frame
    lake: BaseGeometry
    regions: Regions
    targets: list[TargetOutcome]
    tracks: dict[str, np.ndarray] = field(default_factory=dict)  # (n, 2) by boat
    minutes: float = 0.0
    distance: float = 0.0  # metres, over all boats
    unreachable: list[int] = field(default_factory=list)  # indices of the regions that no boat can get to
    keep_out: BaseGeometry | None = None
    ending: str = ""  # why the mission ended; empty if it has not, or for a recorded survey
    simulated: bool = False  # if so, times count from the start; if not, they are Unix times where known
    named: bool = False  # whether the regions are the user's own, and not a grid
    marks: list[Mark] = field(default_factory=list)  # where a boat met an obstacle or shallows
    trips: int = 1  # the most that any boat made
    revisions: list[str] = field(default_factory=list)  # changes to the settings or zones during the survey, in words

    @property
    def water(self) -> BaseGeometry:
        """What was judged: the lake, or the part of it that a grid covers."""
        return self.lake if self.named else self.regions.water

    @property
    def partial(self) -> bool:
        """Whether some of the lake was not judged."""
        return self.water.area < 0.99 * self.lake.area

    @property
    def readings(self) -> int:
        """Accepted raw readings, over all targets."""
        return sum(len(target.readings) for target in self.targets)

    @property
    def score(self) -> Score | None:
        """Summed over the targets, where the truth is known."""
        scores = [score for target in self.targets if (score := target.score)]
        return Score(*map(sum, zip(*scores, strict=True))) if scores else None

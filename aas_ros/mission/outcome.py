"""All that a report needs, as plain data, whether it comes from a simulation, a mission log or a recorded survey."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from shapely.geometry.base import BaseGeometry

from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Tally

if TYPE_CHECKING:
    from aas_ros.core.inference.model import Model
    from aas_ros.core.regions import Regions

INTERVAL = 0.9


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


@dataclass(frozen=True)
class Estimate:
    """What the readings say of one target. Each array has one entry per region, NaN where there is no estimate."""

    side: str
    limit: float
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
    surface: Surface | None = None

    @property
    def flagged(self) -> np.ndarray:
        return self.verdicts == "flagged"

    @property
    def clear(self) -> np.ndarray:
        return self.verdicts == "clear"


@dataclass
class TargetOutcome:
    name: str
    unit: str
    estimate: Estimate
    readings: np.ndarray  # (n, 4): time, x, y and value of each accepted raw reading
    rejected: dict[str, int] = field(default_factory=dict)  # raw readings by reason
    progress: list[Progress] = field(default_factory=list)
    truth: np.ndarray | None = None  # in simulation: each region's true mean
    tallies: list[Tally] = field(default_factory=list)  # the records behind `progress`, from a mission
    warnings: list[str] = field(default_factory=list)  # where the data look wrong, as sentences

    def past_limit(self, means: np.ndarray) -> np.ndarray:
        return means > self.estimate.limit if self.estimate.side == "above" else means < self.estimate.limit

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

    @property
    def readings(self) -> int:
        """Accepted raw readings, over all targets."""
        return sum(len(target.readings) for target in self.targets)

    @property
    def score(self) -> Score | None:
        """Summed over the targets, where the truth is known."""
        scores = [score for target in self.targets if (score := target.score)]
        return Score(*map(sum, zip(*scores, strict=True))) if scores else None

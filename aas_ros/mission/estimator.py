"""Readings in, verdicts out. The node, `aas simulate`, `aas report` and `aas analyse` all use this."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import groupby

import numpy as np

from aas_ros.core.inference.learned.covariates import Hint
from aas_ros.core.inference.model import Model
from aas_ros.core.search import AreaSearch
from aas_ros.core.track import segment_length
from aas_ros.mission.notes import notes
from aas_ros.mission.objections import Objector, sources
from aas_ros.mission.segments import Segments
from aas_ros.mission.sensors.recording import Readings, Recording
from aas_ros.mission.sensors.screening import screen
from aas_ros.mission.site import HintMap, Site
from aas_ros.settings import Settings, Target


@dataclass(frozen=True)
class Verdicts:
    """One target's results. Each array has one entry per region."""

    mean: np.ndarray
    std: np.ndarray
    probability: np.ndarray
    verdicts: np.ndarray  # "flagged", "clear" or "undecided"
    rejected: dict[str, int]  # how many usable readings the screening rejected, by reason


class TargetEstimator:
    """Keeps one target's search in step with its readings."""

    def __init__(self, settings: Settings, target: Target, site: Site) -> None:
        self.target, self._site = target, site
        self.search = AreaSearch(
            site.regions,
            above=target.above,
            below=target.below,
            confidence=settings.confidence,
            model=Model(**asdict(target.model)),
            seed=settings.seed,
            accuracy=target.offset_std,
            drift=target.drift,
            response_time=target.response_time,
            delay=target.delay,
            lowest=target.lowest if np.isfinite(target.lowest) else None,
            lake=site.lake,
            hints=[_local_hint(hint, site) for hint in site.area.hints if hint.target == target.name],
        )
        self._objector = Objector(self.search, site)
        self.readings = Recording(site.cell).readings()
        self.screening = screen(self.readings, target, site)
        self._told = np.empty((0, 5))

    @property
    def sources(self) -> np.ndarray:
        """(n, 2): the water that each of `readings` comes from, once the probe's lag is allowed for."""
        return sources(self.readings, self.search.posterior.probe.lag)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed or learned, as sentences for the report."""
        return notes(self.search, self.target.unit)

    def update(self, readings: Readings) -> Verdicts:
        """Catch up with all the `readings` so far. The result depends on them alone, not on earlier calls."""
        try:
            self._tell(readings)
            search = self.search
            rejected = {reason: int(mask.sum()) for reason, mask in self.screening.rejected.items() if mask.any()}
            return Verdicts(search.mean.copy(), search.std, search.probability, search.verdicts, rejected)
        except BaseException:  # the model may be half updated, so the next call builds it again
            self.search.forget()
            raise

    def _tell(self, readings: Readings) -> None:
        search, probe = self.search, self.search.sensor.probe.with_lag()
        self.readings, self.screening = readings, screen(readings, self.target, self._site)
        segments = Segments(readings, self.screening, segment_length(search.regions, 0), probe.lag)
        if not np.array_equal(self._told[: search.count], segments.table[: search.count], equal_nan=True):
            search.forget()  # later readings have changed what is believed of earlier ones
        self._told = segments.table
        new = map(segments.observation, range(search.count, len(segments.table)))
        for untimed, group in groupby(new, lambda each: math.isnan(each.time)):
            trails, values, times, at_least = zip(*group, strict=True)
            search.tell(trails, values, None if untimed else times, at_least)
        search.object(self._objector.objections(readings, self.screening))


class Estimator:
    """The estimators of all of a mission's targets."""

    def __init__(self, settings: Settings, site: Site) -> None:
        self.targets = {target.name: TargetEstimator(settings, target, site) for target in settings.targets}

    @property
    def searches(self) -> list[AreaSearch]:
        return [target.search for target in self.targets.values()]

    def update(self, readings: Mapping[str, Readings]) -> dict[str, Verdicts]:
        """Take `History.snapshot()`, and give the verdicts by target."""
        return {name: target.update(readings[name]) for name, target in self.targets.items()}


def _local_hint(hint: HintMap, site: Site) -> Hint:
    longitude, latitude, values = np.transpose(hint.rows)
    return Hint(hint.name, np.column_stack(site.frame.to_local(latitude, longitude)), values)

"""The slow work of a mission. Only one job runs at a time, and all that passes in or out is a copy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aas_ros.mission.estimator import Estimator, Verdicts
from aas_ros.mission.records import Mark
from aas_ros.mission.route_planner import Request, Route, RoutePlanner
from aas_ros.mission.sensors.rechecks import recheck
from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Settings


@dataclass(frozen=True, eq=False)
class Setup:
    """What the estimator and the route planner are built from. Each revision and each survey makes another."""

    settings: Settings
    site: Site
    segment_length: float
    survey: int = 0  # counted within this process

    @property
    def question(self) -> object:
        """All that the verdicts depend on, beside the readings."""
        return self.survey, self.site, self.settings.targets, self.settings.confidence, self.settings.seed


@dataclass(frozen=True)
class Job:
    setup: Setup
    readings: dict[str, Readings] | None  # all so far, by target; None to leave the verdicts as they are
    visited: list[Point]
    marks: Sequence[Mark]
    ways: dict[str, tuple[Point, Point]]  # the position and the home of each boat whose way home is to be measured
    request: Request | None


@dataclass(frozen=True)
class Answer:
    """What a job found."""

    job: Job
    verdicts: dict[str, Verdicts] | None = None
    unreachable: list[int] = field(default_factory=list)  # indices of regions
    ways_home: dict[str, float] = field(default_factory=dict)  # metres, by boat
    route: Route | None = None
    error: Exception | None = None


class Jobs:
    """Holds the estimator and the route planner, and builds them again within a job when they are out of date."""

    def __init__(self) -> None:
        self._setup: Setup | None = None

    def prepare(self, setup: Setup) -> Estimator:
        """Build what `setup` changes, and return the estimator. Slow."""
        if setup is not self._setup:
            built, self._setup = self._setup, None
            if built is None or built.question != setup.question:
                self._estimator = Estimator(setup.settings, setup.site)
            self._planner = RoutePlanner(setup.settings, setup.site, self._estimator.searches, setup.segment_length)
            self._setup = setup
        return self._estimator

    def run(self, job: Job) -> Answer:
        """Update the verdicts, measure the ways home and plan the route that is asked for. It never raises."""
        try:
            estimator = self.prepare(job.setup)
            verdicts = None if job.readings is None else estimator.update(job.readings)
            unreachable = job.setup.site.unreachable(job.visited)
            ways = {boat: self._planner.way_home(*ends, job.marks) for boat, ends in job.ways.items()}
            route = self._route(job.request, unreachable, job.setup.site.cell) if job.request else None
        except Exception as error:  # the mission must hear of it, which it would not if the job just died
            self._setup = None
            return Answer(job, error=error)
        return Answer(job, verdicts, unreachable, ways, route)

    def _route(self, request: Request, unreachable: list[int], cell: float) -> Route:
        """A boat that searches first goes back to settle doubtful readings."""
        targets = () if request.homeward else self._estimator.targets.values()
        checks = [recheck(each.readings, each.screening, each.target, request.start, cell) for each in targets]
        request = replace(request, pending=np.vstack([request.pending, *(check.silent for check in checks)]))
        return self._planner.route(request, unreachable, next((check.way for check in checks if check.way), []))

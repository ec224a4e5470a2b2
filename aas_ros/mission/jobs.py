"""The slow work of a mission. Only one job runs at a time, and all that passes in or out is a copy."""

from dataclasses import dataclass, field

from aas_ros.mission.estimator import Estimator, Verdicts
from aas_ros.mission.route_planner import Request, Route, RoutePlanner
from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Settings


@dataclass(frozen=True)
class Answer:
    """What a job found."""

    verdicts: dict[str, Verdicts] = field(default_factory=dict)
    unreachable: list[int] = field(default_factory=list)  # indices of regions
    request: Request | None = None
    route: Route | None = None
    error: Exception | None = None


class Jobs:
    def __init__(self, settings: Settings, site: Site, segment_length: float) -> None:
        self.estimator, self._site = Estimator(settings, site), site
        self._planner = RoutePlanner(settings, site, self.estimator.searches, segment_length)

    def run(self, readings: dict[str, Readings], visited: list[Point], request: Request | None) -> Answer:
        """Update the verdicts from all the readings so far, and plan the route that is asked for, if any."""
        try:
            verdicts, unreachable = self.estimator.update(readings), self._site.unreachable(visited)
            return Answer(
                verdicts, unreachable, request, self._planner.route(request, unreachable) if request else None
            )
        except Exception as error:  # the boats must halt, which they would not if the job just died
            return Answer(request=request, error=error)

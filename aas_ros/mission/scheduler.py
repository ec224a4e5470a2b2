"""Decides when slow work is due, and hands its results to the boats."""

import math

from aas_ros.core.errors import InputError
from aas_ros.mission.boat.controller import BoatController
from aas_ros.mission.boat.track import DRIVING
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.events import Compute, Computed
from aas_ros.mission.history import History
from aas_ros.mission.jobs import Answer, Job, Jobs, Setup
from aas_ros.mission.requests import make_request
from aas_ros.mission.route_planner import REGIONS_PER_SEGMENT
from aas_ros.mission.site import Point

RETRY_SECONDS = 10.0  # between jobs, once two in a row have failed
MEASURE_METRES, MEASURE_METRES_ON_ROUTE = 3.0, 15.0  # that a boat moves before its way home is measured again


class Scheduler:
    """Each job gets all the readings so far, so one that fails loses none."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup  # may be replaced at any time
        self.error: Exception | None = None  # of the last job that failed
        self.trouble = ""  # why the boats cannot search
        self._jobs = Jobs()
        self._busy = False
        self._judged: tuple[Setup, int] | None = None  # and the number of segments, as of the last verdicts
        self._judging = setup, 0  # likewise, of the job that is out
        self._failed, self._retry_after = False, -math.inf

    def estimator(self) -> Estimator:
        """The jobs' own, so take it only while none is out. It is built, with the route planner, if that is due."""
        return self._jobs.prepare(self.setup)

    def is_done(self, history: History) -> bool:
        """Whether the verdicts are as up to date as they can be."""
        return not self._busy and (bool(self.trouble) or self._judged == (self.setup, history.segment_count))

    def next_job(self, fleet: list[BoatController], history: History, now: float) -> Compute | None:
        """The work that is due, if none is out."""
        if self._busy or (self._failed and now <= self._retry_after):
            return None
        wanting = [each for each in fleet if each.driver.wanted_since is not None and each.track.trip.home]
        ways = {each.name: ends for each in fleet if (ends := _way_to_measure(each))}
        judging = self.setup, history.segment_count
        adrift = any(each.name in ways and each.driver.legs.end is None for each in fleet)
        unjudged = judging[1] - self._judged[1] if self._judged and self._judged[0] is self.setup else math.inf
        driving = any(each.state in DRIVING for each in fleet)
        due = unjudged >= max(1, driving * len(self.setup.site.regions) // REGIONS_PER_SEGMENT)
        if not (wanting or adrift or due):
            return None
        first = min(wanting, key=lambda each: each.driver.wanted_since or 0.0, default=None)
        request = make_request(first, fleet, self.setup, history, now) if first else None
        # The way home needs no verdicts, so neither a slow nor a broken model delays it.
        needs_verdicts = not request.homeward if request else due and not (self._failed and adrift)
        readings = history.snapshot() if needs_verdicts else None
        job = Job(self.setup, readings, history.visited, history.avoided, ways, request)
        self._busy, self._judging = True, judging
        return Compute(lambda: Computed(self._jobs.run(job)))

    def take(self, answer: Answer, fleet: dict[str, BoatController], now: float) -> bool:
        """Hand out the routes and the ways home. Return whether the answer is of use."""
        job, self._busy = answer.job, False
        if job.setup is not self.setup:
            return False
        if error := answer.error:
            if self._failed:
                self.trouble = f"the search failed: {error if isinstance(error, InputError) else repr(error)}"
            self._retry_after = now + RETRY_SECONDS * self._failed
            self.error, self._failed, self._judged = error, True, None
            return False
        if answer.verdicts is not None:
            self._judged, self._failed, self.trouble = self._judging, False, ""
        for name, (position, home) in job.ways.items():
            if home == fleet[name].track.trip.home:
                fleet[name].budget.measured = position, answer.ways_home[name]
        if job.request and answer.route and fleet[job.request.boat].driver.ticket == job.request.ticket:
            fleet[job.request.boat].follow(job.request.start, answer.route)
        return True


def _way_to_measure(controller: BoatController) -> tuple[Point, Point] | None:
    """The boat's position and home, if it has moved on since its way home was measured."""
    position, home, measured = controller.position, controller.track.trip.home, controller.budget.measured
    due = MEASURE_METRES_ON_ROUTE if controller.driver.legs.end else MEASURE_METRES
    return (position, home) if position and home and (not measured or math.dist(position, measured[0]) > due) else None

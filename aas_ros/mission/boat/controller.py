"""One boat's part of the state machine: whether it may move, and what it does next."""

import math

import numpy as np

from aas_ros.mission import status
from aas_ros.mission.boat.budget import Budget
from aas_ros.mission.boat.leg_follower import LegFollower, SafeWater, Step
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.records import Change, Cut, Place, Sample
from aas_ros.mission.route_planner import BUDGET_USED, Purpose, Route
from aas_ros.mission.sensors.streams import REPEATED, BoatSensors
from aas_ros.mission.site import Point
from aas_ros.settings import BoatSettings, Settings

BETWEEN_STOPS = "between stops"
PLACE_METRES, PLACE_SECONDS = 2.0, 10.0  # spacing of the logged track
REPLAY_METRES = 3.0
RETRY_SECONDS = 5.0
MAX_FAILURES = 5  # blocked goals in a row that make a fault
LEAD_SECONDS = 2.0  # the next plan is asked for this long before it is needed, plus the time that plans take


class BoatController:
    def __init__(self, boat: BoatSettings, settings: Settings, safe_water: SafeWater, outbox: Outbox) -> None:
        self.boat, self.name = boat, boat.name
        self.sensors = BoatSensors(boat, settings.targets)
        self.legs = LegFollower(boat, safe_water)
        self.track = outbox.history.tracks[boat.name]
        self.budget = Budget(boat, self.track)
        self.state, self.reason = status.WAITING, ""
        self.not_ours = "the link has not answered yet"  # empty while the navigator obeys us
        self.fault = ""
        self.homeward = ""  # why it is going home
        self.barred: list[tuple[float, Point]] = []  # until when, and where
        self.planned_readings = np.empty((0, 2))
        self.ticket = 0  # changes whenever a plan in the making would be out of date
        self.wanted_since: float | None = None  # when it came to need a route
        self._settings, self._out = settings, outbox
        self._goal_id = 0
        self._inherited = boat.name in outbox.history.goals  # a goal from before a restart may still be live
        self._first_position: Point | None = None
        self._last_position: Point | None = None
        self._failures = 0
        self._retry_at, self._wait_reason = -math.inf, ""
        self._route_leads_home = False
        self._way_home = self._commitment = 0.0  # metres: from the route's end; and from here, by the route
        self._latency = 0.0
        self._read_from: float | None = None  # at a stop: when the probe will have settled
        self._read: set[str] = set()

    @property
    def position(self) -> Point | None:
        return self.sensors.positions.point

    def book_readings(self, final: bool = False) -> None:
        for sample in self.sensors.decided(self._out.clock.now, final):
            if not sample.rejected:
                sample.rejected = self._unwanted(sample)
            self._out.write(sample)

    def book_place(self, final: bool = False) -> None:
        if self.position is None:
            return
        time, (x, y) = self.sensors.positions.time, self.position
        if self.track.places:
            last = self.track.places[-1]
            moved, time = math.hypot(x - last.x, y - last.y), max(time, last.time)
            if not final and moved < PLACE_METRES and self.budget.used - last.used < PLACE_SECONDS:
                return
            if self.state in (status.SUSPENDED, status.PAUSED) and moved >= PLACE_METRES:
                # The operator's driving drains the battery too.
                self.budget.used += min(moved / self.boat.speed, time - last.time)
        elif self.sensors.position_trouble(self._out.clock.now):
            return
        self._out.write(Place(time, self.name, round(x, 3), round(y, 3), round(self.budget.used, 2)))

    def rest(self, state: str, reason: str) -> None:
        """Drop the route, and halt the boat if a goal of ours is live and it would obey."""
        self._drop_route()
        goal = self._out.history.goals.get(self.name)
        if goal and self.position and self._may_halt() and (not self._inherited or self._heads_for(goal)):
            self._inherited = False
            self._out.halt(self.name, self.position, self.legs.heading, reason)
        self._enter(state, reason)

    def run(self, seconds: float) -> None:
        """Move on by one tick of a running mission."""
        if self.state == status.HOME:
            return
        if self.state not in (status.WAITING, status.PAUSED, status.SUSPENDED) and self.track.places:
            self.budget.used += seconds
        if self.track.places and self.budget.reach() < self._commitment - self.boat.arrival_radius:
            self.send_home(BUDGET_USED)
        if obstacle := self._obstacle():
            self.rest(*obstacle)
        elif self._read_from is not None:
            self._sample(self._read_from)
        elif self.position:
            self._drive(self.position, seconds)
        self._last_position = self.position

    def send_home(self, reason: str) -> None:
        if not self.homeward:
            self.homeward = reason
            self._drop_route()

    def restart(self) -> None:
        self.fault, self._failures = "", 0

    def report(self, goal_id: int, result: str) -> None:
        """Take the navigator's word on a goal, unless that goal has been superseded."""
        if goal_id != self._goal_id or self.legs.goal is None or self.not_ours:
            return
        if result == "reached":
            self.legs.reached = True
        elif result == "ignored":
            self.fault = "the navigator ignores our goals"
        else:
            self._give_up("the navigator aborted it")

    def follow(self, start: Point, route: Route) -> None:
        now = self._out.clock.now
        self._latency = max(now - (now if self.wanted_since is None else self.wanted_since), 0.7 * self._latency)
        self.wanted_since, self._wait_reason, self._retry_at = None, "", now  # at most one plan a tick
        if route.purpose is Purpose.WAIT:
            self._retry_at, self._wait_reason = now + RETRY_SECONDS, route.reason
            return
        if route.purpose is Purpose.HOME:
            self.homeward, self._route_leads_home = self.homeward or route.reason, True
        self.planned_readings, self._way_home = route.readings, route.way_home
        self.legs.extend(start, route.waypoints)

    def _obstacle(self) -> tuple[str, str] | None:
        now = self._out.clock.now
        if self.fault:
            return status.FAULT, self.fault
        if self.not_ours:
            return status.SUSPENDED, self.not_ours
        if trouble := self.sensors.position_trouble(now):
            return status.HOLDING, trouble
        if not self.homeward and (troubles := self.sensors.sensor_troubles(now)):
            return status.HOLDING, "; ".join(troubles)
        return None

    def _drive(self, position: Point, seconds: float) -> None:
        goal = self.legs.goal
        step = self.legs.steer(position, seconds)
        if goal and self._last_position and step is not Step.ARRIVED:
            self.budget.drive(math.dist(self._last_position, goal) - math.dist(position, goal), seconds)
        if goal and step in (Step.NEXT_LEG, Step.ARRIVED):
            self._failures = 0
        if step is Step.NEXT_LEG and self.legs.goal:
            self._inherited = False
            self._goal_id = self._out.go(self.name, self.legs.goal, self.legs.heading, self.homeward)
        elif step is Step.BLOCKED:
            self._give_up("the boat came no nearer")
        elif step is Step.OFF_COURSE:
            self._drop_route()
        elif step is Step.ARRIVED and self._route_leads_home:
            self.legs.clear()  # no halt: the navigator drives the last few metres
            self._enter(status.HOME, self.homeward)
            return
        elif step is Step.ARRIVED and not self._settings.under_way:
            self._read_from, self._read = self._out.clock.now + self._settings.settling, set()
            self._enter(status.SAMPLING, "")
            return
        self._look_ahead(position)

    def _look_ahead(self, position: Point) -> None:
        """Ask for the next route in time to keep moving."""
        now, remaining = self._out.clock.now, self.legs.remaining(position)
        if self.legs.end:
            self._commitment = remaining + self._way_home
        lead = self.boat.arrival_radius + self.boat.speed * (LEAD_SECONDS + 1.5 * min(self._latency, 20.0))
        running_out = self._settings.under_way and not self._route_leads_home and remaining <= lead
        if (self.legs.end is None or running_out) and self.wanted_since is None and now > self._retry_at:
            self.wanted_since = now
        if self._wait_reason and self.legs.end is None and self.name in self._out.history.goals:
            self._out.halt(self.name, position, self.legs.heading, self._wait_reason)
        if self._wait_reason:
            self._enter(status.HOLDING, self._wait_reason)
        else:
            self._enter(status.RETURNING if self.homeward else status.SEARCHING, self.homeward)

    def _sample(self, read_from: float) -> None:
        long_enough = self._out.clock.now >= read_from + self._settings.sample_seconds
        if long_enough and len(self._read) == len(self.sensors.channels):
            self._commitment = self._way_home
            self._drop_route()

    def _unwanted(self, sample: Sample) -> str:
        for earlier in self._out.clock.earlier_passes(sample.time):
            was = self.track.at(earlier)
            if was and math.dist(was, (sample.x, sample.y)) <= REPLAY_METRES:
                return REPEATED  # a recording is being played again
        if self._settings.under_way:
            return ""
        if self._read_from is None or sample.time < self._read_from:
            return BETWEEN_STOPS
        self._read.add(sample.target)
        return ""

    def _give_up(self, why: str) -> None:
        """Bar the goal, and the end of the route that led through it."""
        for point in dict.fromkeys(point for point in (self.legs.goal, self.legs.end) if point):
            self.barred.append((self._out.clock.now + self._settings.bar_seconds, point))
            self._out.decide(self.name, "bar", point, why)
        self._failures += 1
        if self._failures >= MAX_FAILURES:
            self.fault = f"{self._failures} goals in a row were blocked: {why}"
        self._drop_route()

    def _drop_route(self) -> None:
        if self._read_from is not None and self._read:
            self._out.write(Cut(self._out.clock.now, self.name))
        self.legs.clear()
        self.planned_readings = self.planned_readings[:0]
        self.ticket += 1
        self.wanted_since, self._read_from, self._route_leads_home = None, None, False
        self._retry_at, self._wait_reason = -math.inf, ""

    def _may_halt(self) -> bool:
        """A halt is a goal at the last position. If that is stale, the operator may since have driven far from it."""
        was_ours = self.state in (status.SEARCHING, status.SAMPLING, status.RETURNING)
        return not self.not_ours and (was_ours or not self.sensors.position_trouble(self._out.clock.now))

    def _heads_for(self, goal: Point) -> bool:
        assert self.position
        self._first_position = self._first_position or self.position
        return math.dist(self._first_position, goal) - math.dist(self.position, goal) > self.boat.arrival_radius

    def _enter(self, state: str, reason: str) -> None:
        if (state, reason) != (self.state, self.reason):
            self.state, self.reason = state, reason
            if state != status.WAITING:
                self._out.write(Change(self._out.clock.now, self.name, state, reason))

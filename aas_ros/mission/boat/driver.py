"""Drives one boat along its routes, asks for the next in time, and deals with what blocks the way."""

import math

from aas_ros.mission.boat.hazards import NEAR_HOME_METRES, SAME_METRES, new_mark
from aas_ros.mission.boat.leg_follower import LegFollower, Step
from aas_ros.mission.clock import Clock
from aas_ros.mission.history import History
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.records import OBSTACLE
from aas_ros.mission.route_planner import Purpose, Route
from aas_ros.mission.site import Point
from aas_ros.settings import BoatSettings

STUCK = "the boat is stuck; trying again"
RETRY_SECONDS = 5.0
BOW_METRES = 2.0  # what blocks a boat is taken to lie this far ahead of its position
LEAD_SECONDS = 2.0  # the next plan is asked for this long before it is needed, plus the time that plans take
SLOWEST_PLAN_SECONDS = 20.0


class Driver:
    """Its route is not in the log: after a restart another is planned."""

    def __init__(self, boat: BoatSettings, history: History, under_way: bool, clock: Clock, outbox: Outbox) -> None:
        self.legs = LegFollower(boat)
        self.route = Route(Purpose.SEARCH)  # the last one followed
        self.ticket = 0  # changes whenever a plan in the making would be out of date
        self.wanted_since: float | None = None  # when it came to need a route
        self.waiting = ""  # why it has none
        self.stalls = 0  # in a row, on one spot
        self.goal_id = 0  # 0 until it has sent one
        self._boat, self._history, self._under_way, self._clock, self._out = boat, history, under_way, clock, outbox
        self._track = history.tracks[boat.name]
        self._retry_at, self._latency = -math.inf, 0.0
        self._stalled_at: Point = (math.inf, math.inf)

    @property
    def leads_home(self) -> bool:
        return self.route.purpose is Purpose.HOME

    def follow(self, start: Point, route: Route) -> None:
        """Take the route that was asked for, which begins at `start`."""
        now = self._clock.now
        self._latency = max(now - (now if self.wanted_since is None else self.wanted_since), 0.7 * self._latency)
        self.wanted_since, self.waiting, self._retry_at = None, "", now  # at most one plan a tick
        if route.safe_water is None:
            self._retry_at, self.waiting = now + RETRY_SECONDS, route.reason
        else:
            self.route = route
            self.legs.extend(start, route.waypoints, route.safe_water)

    def drop(self, waiting: str = "", seconds: float = -math.inf) -> None:
        """Forget the route. With a reason for `waiting` the boat is halted until it has the next, in `seconds`."""
        self.legs.clear()
        if self.route.waypoints:
            self.route = Route(Purpose.SEARCH)
        self.ticket += 1
        self.wanted_since, self.waiting, self._retry_at = None, waiting, self._clock.now + seconds

    def steer(self, position: Point, seconds: float) -> Step:
        """Move on by one tick, and send the next goal if it is due."""
        step = self.legs.steer(position, seconds)
        if self.stalls and math.dist(position, self._stalled_at) >= SAME_METRES:
            self.stalls = 0
        if step is Step.NEXT_LEG and self.legs.goal:
            homeward = self._track.trip.homeward
            self.goal_id = self._out.go(self._clock.now, self._boat.name, self.legs.goal, self.legs.heading, homeward)
        elif step is Step.OFF_COURSE:
            self.drop()
        elif step is Step.BLOCKED:
            if self.leads_home and self.legs.remaining(position) <= NEAR_HOME_METRES:
                self.halt(position, "the last metres home are blocked")
                return Step.ARRIVED
            self._stall(position)
        return step

    def look_ahead(self, position: Point) -> None:
        """Ask for the next route in time to keep moving, or halt if there is none."""
        now, boat, idle = self._clock.now, self._boat, self.legs.end is None
        if self.wanted_since is None and now > self._retry_at:
            lead = boat.arrival_radius + boat.speed * (LEAD_SECONDS + 1.5 * min(self._latency, SLOWEST_PLAN_SECONDS))
            if idle or (self._under_way and not self.leads_home and self.legs.remaining(position) <= lead):
                self.wanted_since = now
        if self.waiting and idle and self._track.goal:
            self.halt(position, self.waiting)

    def halt(self, position: Point, reason: str) -> None:
        """Tell the navigator to stay at `position`."""
        self._out.halt(self._clock.now, self._boat.name, position, self.legs.heading, reason)

    def mark(self, kind: str, place: Point) -> bool:
        """Mark a place for routes to go round. Return whether a mark was added."""
        if mark := new_mark(self._clock.now, self._boat.name, kind, place, self._history.avoided):
            self._out.write(mark)
        return mark is not None

    def _stall(self, position: Point) -> None:
        """The next route backs out of the mark. A boat that cannot even do that rests its motor between tries."""
        self.stalls, self._stalled_at = self.stalls + 1, position
        if self.stalls > 1:
            self.drop(STUCK, RETRY_SECONDS)
            return
        heading = self.legs.heading
        self.mark(
            OBSTACLE, (position[0] + BOW_METRES * math.cos(heading), position[1] + BOW_METRES * math.sin(heading))
        )
        self.drop("backing off from an obstacle")

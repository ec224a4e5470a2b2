"""One boat's part of the state machine: whether it may move, and whether it must go home."""

import math

from aas_ros.mission import events
from aas_ros.mission.boat.budget import BATTERY_LOW, Budget
from aas_ros.mission.boat.driver import Driver
from aas_ros.mission.boat.hazards import NEAR_HOME_METRES, Sounder
from aas_ros.mission.boat.leg_follower import Step
from aas_ros.mission.boat.recorder import Recorder
from aas_ros.mission.boat.track import DRIVING, is_relaunched
from aas_ros.mission.clock import Clock
from aas_ros.mission.history import History
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.records import OBSTACLE, SHALLOWS, Change, Cut, Launch, Recall
from aas_ros.mission.route_planner import Purpose, Route
from aas_ros.mission.sensors import cleaning
from aas_ros.mission.site import Point, Site
from aas_ros.mission.status import BoatStatus, State
from aas_ros.settings import BoatSettings, Settings

RECALLED = "called home by the operator"
MOST_CHARGE = 1.05  # a monitor that shows more is wrong
MAX_ABORTS = 5  # goals in a row that make a fault
FAULT_SECONDS = 20.0  # that a boat rests after a fault, before it tries for home
LOST_SECONDS = 30.0  # without a position, before the rest of a fleet may finish without a boat
NOT_OURS = (State.WAITING, State.PAUSED, State.SUSPENDED, State.HOME)  # the budget's clock stands still
BREAKS = {  # why readings do not count, by state
    State.PAUSED: cleaning.PAUSED,
    State.HOME: cleaning.AT_HOME,
    State.FINISHED: cleaning.AT_HOME,
    State.SUSPENDED: cleaning.ADRIFT,
    State.FAULT: cleaning.HALTED,
}


class BoatController:
    """What it must remember over a restart is in its `track`, which follows the records that it writes."""

    def __init__(
        self, boat: BoatSettings, settings: Settings, site: Site, history: History, clock: Clock, outbox: Outbox
    ) -> None:
        self.name, self._clock, self._out = boat.name, clock, outbox
        self._recorder = Recorder(boat, settings, site, clock, outbox)
        self._control = events.Control(-math.inf, boat.name, False, "the link has not answered yet")
        self._first_position: Point | None = None
        self.boat, self._settings, self._site = boat, settings, site
        self.join(history)

    def join(self, history: History) -> None:
        """Take up a survey where its history leaves off."""
        self.track = history.tracks[self.name]
        self.budget = Budget(self.boat, self.track)
        self.driver = Driver(self.boat, history, self._settings.under_way, self._clock, self._out)
        self.state, self.reason = (State.HOME, self.homeward) if self.track.trip.arrived else (State.WAITING, "")
        self._sounder, self._recorder.keeping = Sounder(), False
        self._fault, self._return_from, self._aborts = "", math.inf, 0

    def revise(self, boat: BoatSettings, settings: Settings, site: Site) -> None:
        """Plan again under other settings or zones. A return for a limit that may have moved is thought over."""
        must_halt = site is not self._site and self.state not in NOT_OURS
        self._drop_route("planning for the changed water" if must_halt else "")
        changed, self.budget.measured = settings != self._settings, None
        self.boat = self.budget.boat = boat
        self._settings, self._site = settings, site
        if changed and self.homeward not in ("", RECALLED) and self.state is not State.HOME:
            self._out.write(Recall(self._clock.now, self.name, ""))

    @property
    def position(self) -> Point | None:
        return self._recorder.position

    @property
    def homeward(self) -> str:
        """Why it is to go home; empty if it is not."""
        return self.track.trip.homeward

    @property
    def doubts(self) -> list[str]:
        """What the operator should know of the sensors, though it does not hold the boat."""
        return self._recorder.sensor_doubts()

    @property
    def lost(self) -> bool:
        """Whether it will not come home by itself."""
        grounded = bool(self._fault) and self._return_from == math.inf
        return grounded or self._clock.now - self._recorder.position_time > LOST_SECONDS

    def status(self) -> BoatStatus:
        recorder, position, legs = self._recorder, self.position, self.driver.legs
        troubles = [self._fault, recorder.position_trouble(), *recorder.sensor_troubles(), *self.doubts]
        return BoatStatus(
            self.name,
            self.state,
            self.reason,
            position,
            legs.goal,
            legs.path(position) if position else [],
            self.budget.minutes_left,
            self.budget.metres_left,
            [trouble for trouble in troubles if trouble],
            recorder.rejected_positions,
            recorder.heading,
            self.track.trip.home,
            self.budget.way_home(position) if position else math.nan,
            recorder.charge,
            self._sounder.depth,
            recorder.latest,
        )

    def measure(self, event: events.Measurement) -> None:
        """Take a measurement. Readings are logged at the next tick."""
        recorder = self._recorder
        if isinstance(event, events.Reading):
            recorder.hear(event)
        elif isinstance(event, events.Fix | events.Pose):
            recorder.locate(event)
            self.log_place()
        elif isinstance(event, events.Immersion):
            recorder.immerse(event)
        elif isinstance(event, events.Depth):
            self._sound(event.metres)
        else:
            recorder.charge = (
                event.charge if 0 < event.charge <= MOST_CHARGE else math.nan
            )  # drivers send 0 for unknown
            if recorder.keeping:
                recorder.log_charge(self.track, self.boat.low_battery)

    def break_track(self) -> None:
        """The clock is being set back."""
        self.log_readings()
        self._recorder.break_track()

    def keep_measurements(self, keeping: bool) -> None:
        """Begin or cease to log them. All that wait are logged before that ceases."""
        if self._recorder.keeping and not keeping:
            self._recorder.log_readings(self.track, final=True)
            self.log_place(final=True)
        self._recorder.keeping = keeping

    def log_readings(self) -> None:
        if self._recorder.keeping:
            self._recorder.log_readings(self.track)

    def log_place(self, final: bool = False) -> None:
        """Log the position if it is due or `final`."""
        if self._recorder.keeping:
            self.budget.used += self._recorder.log_place(
                self.track, self.budget.used, self.state not in NOT_OURS, final
            )

    def hand_over(self, control: events.Control) -> None:
        """Take the link's word on who has the boat."""
        self._control = control
        self._note_break()

    def fail(self, reason: str, may_return: bool) -> None:
        """Halt until the operator starts again or, if it `may_return`, until it is time to go home."""
        if not may_return or not self._fault or self._return_from < math.inf:
            self._fault, self._return_from = reason, self._clock.now + FAULT_SECONDS if may_return else math.inf

    def begins_trip(self, all_home: bool) -> bool:
        """Whether `start` would give it a fresh budget and a new home."""
        if self.track.trip.arrived and all_home:
            return True
        position = self.position
        return position is not None and is_relaunched(self.track, position, self._recorder.charge, self._site)

    def launch(self) -> None:
        """Begin another trip."""
        self._drop_route()
        self._out.write(Launch(self._clock.now, self.name))
        self.budget, self._sounder = Budget(self.boat, self.track), Sounder()
        self.state = State.WAITING

    def start(self) -> None:
        """The operator says go, which clears any fault."""
        self._fault, self._aborts = "", 0
        self.keep_measurements(True)
        self.log_place()
        self._recorder.log_charge(self.track, self.boat.low_battery)

    def send_home(self, reason: str) -> None:
        """The first reason stands, unless the operator calls it home."""
        if reason != self.homeward and (not self.homeward or reason == RECALLED) and self.state is not State.HOME:
            self._out.write(Recall(self._clock.now, self.name, reason))
            self._drop_route()

    def follow(self, start: Point, route: Route) -> None:
        """Take the route that was asked for, which begins at `start`."""
        if route.purpose in (Purpose.HOME, Purpose.TOWARD_HOME) and not self.homeward:
            self._out.write(Recall(self._clock.now, self.name, route.reason))
        self.driver.follow(start, route)

    def report(self, result: events.GoalResult) -> None:
        """Take the navigator's word on a goal, unless that goal has been superseded."""
        legs = self.driver.legs
        if result.goal_id != self.driver.goal_id or legs.goal is None or not self._control.ours:
            return
        if result.result == "reached":
            legs.reached = True
        elif result.result == "ignored":
            self.fail("the navigator ignores our goals", may_return=True)
        else:
            self._abort(legs.goal, ": ".join(filter(None, ["the navigator aborted it", result.reason])))

    def rest(self, state: State, reason: str) -> None:
        """Drop the route, and halt the boat if a goal of ours is live and it would obey."""
        self._drop_route()
        position, goal, home = self.position, self.track.goal, self.track.trip.home
        if position and goal and self._may_halt() and (self.driver.goal_id or self._heads_for(position, goal)):
            self.driver.halt(position, reason)
        back = self.homeward and position and home and math.dist(position, home) <= NEAR_HOME_METRES
        if back and state is not State.FINISHED and not self._recorder.position_trouble():
            state, reason = State.HOME, self.homeward  # as when it is driven the last of the way by hand
            self.budget.used += self._recorder.log_place(self.track, self.budget.used, driven=False, final=True)
        self._enter(state, reason)

    def run(self, seconds: float, hold: str) -> None:
        """Move on by one tick of a running mission. A reason to `hold` does not keep the boat from going home."""
        if self.state is State.HOME:
            return
        position = self.position
        if position and self.track.trip.home:
            if self.state not in NOT_OURS:
                self.budget.used += seconds
            if not self.homeward:
                self._check_budget(position)
        if hindrance := self._hindrance(hold):
            self.rest(*hindrance)
        elif self._recorder.read_from is not None:
            self._sample(self._recorder.read_from)
        elif position:
            self._drive(position, seconds)

    def _check_budget(self, position: Point) -> None:
        """A route that no longer fits is planned again. The boat turns only if no other fits."""
        legs, reach, slack = self.driver.legs, self.budget.reach(), self.boat.arrival_radius
        if self.track.trip.charge <= self.boat.low_battery:
            self.send_home(BATTERY_LOW)
        elif legs.end is None:
            if reach.metres + slack < self.budget.way_home(position):
                self.send_home(reach.limit)
        elif reach.metres + slack < legs.remaining(position) + self.driver.route.way_home:
            self._drop_route()
            self.driver.drop(seconds=0)  # ask again at the next tick, in case the answer is the same

    def _hindrance(self, hold: str) -> tuple[State, str] | None:
        if self._fault and not (self.homeward and self._clock.now >= self._return_from):
            return State.FAULT, self._fault
        if not self._control.ours:
            return State.SUSPENDED, self._control.reason or "taken over"
        if trouble := self._recorder.position_trouble():
            return State.HOLDING, trouble
        if not self.homeward and (trouble := hold or "; ".join(self._recorder.sensor_troubles())):
            return State.HOLDING, trouble
        return None

    def _drive(self, position: Point, seconds: float) -> None:
        driver, had_goal = self.driver, self.driver.legs.goal
        step = driver.steer(position, seconds)
        if had_goal and step in (Step.NEXT_LEG, Step.ARRIVED):
            self._aborts = 0
        if step is Step.ARRIVED and driver.leads_home:
            driver.drop()  # no halt: the navigator drives the last few metres
            self._enter(State.HOME, self.homeward)
        elif step is Step.ARRIVED and driver.route.purpose is not Purpose.SEARCH and not self._settings.under_way:
            driver.drop()
        elif step is Step.ARRIVED and not self._settings.under_way:
            self._recorder.read_from, self._recorder.read = self._clock.now + self._settings.settling, set()
            self.budget.measured = position, driver.route.way_home
            self._enter(State.SAMPLING, "")
        else:
            driver.look_ahead(position)
            if driver.waiting:
                self._enter(State.HOLDING, driver.waiting)
            else:
                self._enter(State.RETURNING if self.homeward else State.SEARCHING, self.homeward)

    def _sample(self, read_from: float) -> None:
        long_enough = self._clock.now >= read_from + self._settings.sample_seconds
        if long_enough and len(self._recorder.read) == len(self._settings.targets):
            self._drop_route()

    def _sound(self, depth: float) -> None:
        position, home = self.position, self.track.trip.home
        from_home = math.dist(position, home) if position and home else 0.0
        shoaling = self._sounder.sound(depth, self.boat.min_depth, from_home, bool(self.homeward))
        if shoaling and position and self.state in DRIVING and self.driver.mark(SHALLOWS, position):
            self._drop_route("backing off from shallows")
            self.driver.look_ahead(position)

    def _abort(self, goal: Point, why: str) -> None:
        """Bar the goal and the end of the route. Home cannot be barred, so the way there goes round the goal."""
        for point in dict.fromkeys([goal, self.driver.legs.end or goal]):
            self._out.decide(self._clock.now, self.name, "bar", point, why)
        if self.homeward:
            self.driver.mark(OBSTACLE, goal)
        self._aborts += 1
        if self._aborts >= MAX_ABORTS:
            self.fail(f"{MAX_ABORTS} goals in a row were blocked: {why}", may_return=True)
        self._drop_route()

    def _drop_route(self, waiting: str = "") -> None:
        if self._recorder.read_from is not None and self._recorder.read:
            self._out.write(Cut(self._clock.now, self.name))
        self._recorder.read_from = None
        self.driver.drop(waiting)

    def _may_halt(self) -> bool:
        """A halt is a goal at the last position. If that is stale, the operator may since have driven far from it."""
        was_ours = self.state in (*DRIVING, State.SAMPLING)
        return self._control.ours and (was_ours or not self._recorder.position_trouble())

    def _heads_for(self, position: Point, goal: Point) -> bool:
        """Whether the navigator still drives to a goal from before a restart."""
        self._first_position = self._first_position or position
        return math.dist(self._first_position, goal) - math.dist(position, goal) > self.boat.arrival_radius

    def _enter(self, state: State, reason: str) -> None:
        if (state, reason) != (self.state, self.reason):
            self.state, self.reason = state, reason
            self._note_break()
            if state is not State.WAITING:
                self._out.write(Change(self._clock.now, self.name, state, reason))

    def _note_break(self) -> None:
        by_hand = self._control.driven and self.state in (State.SUSPENDED, State.FAULT)
        self._recorder.set_break("" if by_hand else BREAKS.get(self.state, ""))

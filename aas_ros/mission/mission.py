"""The mission: events in, commands out. It has no clock, no I/O and no threads, and every call is quick."""

import math
from collections import Counter

import numpy as np

from aas_ros.mission import events
from aas_ros.mission.boat.controller import RECALLED, BoatController
from aas_ros.mission.clock import Clock
from aas_ros.mission.estimator import Verdicts
from aas_ros.mission.history import History
from aas_ros.mission.jobs import Answer, Setup
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.records import Change, Cut, Revision, Tally
from aas_ros.mission.scheduler import Scheduler
from aas_ros.mission.site import Site
from aas_ros.mission.status import NextStart, State, Status
from aas_ros.mission.summary import summarise
from aas_ros.mission.terms import FENCE, Terms
from aas_ros.settings import Settings

BUSIEST_FIRST = list(State)


class Mission:
    """Directs one boat or several. Given the `history` of a survey that began with `settings` and `site`, it goes on.

    Revisions and new surveys replace `terms`, `settings`, `site` and `history`.
    """

    def __init__(self, settings: Settings, site: Site, history: History | None = None) -> None:
        self._open(settings, site, history or History.new(settings, site))
        self._scheduler = Scheduler(Setup(self.settings, self.site, self.history.segment_length))
        if not any(name.startswith(FENCE) for name in self.terms.zones):  # a logged fence may be mended by now
            self._scheduler.estimator()  # refuses a mission that cannot be run
        self._clock = Clock(self.history.last_time)
        self._out = Outbox(site.frame, lambda record: self.history.add(record))
        self._boats = [
            BoatController(boat, self.settings, self.site, self.history, self._clock, self._out)
            for boat in self.settings.boats
        ]
        self._fleet = {controller.name: controller for controller in self._boats}
        self._fences: dict[str, events.Fence] = {}
        self._hold = ""

    def handle(self, event: events.Event) -> list[events.Command]:
        """Take one event, and return what is to be done, in order."""
        if isinstance(event, events.Tick):
            self._tick(event.time)
        elif isinstance(event, events.Measurement):
            self._fleet[event.boat].measure(event)
        else:
            self._react(event)
            self._advance(0.0)
        return self._out.take()

    def begin_survey(self, settings: Settings, site: Site, history: History) -> None:
        """Leave a closed survey for one that has not started, on the same lake and with the same boats and targets."""
        self._open(settings, site, history)
        self._configure(self._scheduler.setup.survey + 1)
        for controller in self._boats:
            controller.join(history)

    @property
    def finished(self) -> bool:
        """Whether the trip is over, and the verdicts are up to date."""
        return self._phase is State.FINISHED

    @property
    def error(self) -> Exception | None:
        """Of the last job that failed."""
        return self._scheduler.error

    def is_closed(self, time: float | None = None) -> bool:
        """Whether the survey takes nothing more, now or at a `time` on the driver's clock."""
        now = self._clock.now if time is None else max(self._clock.now, self._clock.convert(time))
        return self._phase is not State.RUNNING and self.history.is_closed(now, self.settings.survey_gap_hours)

    def refusal(self, action: events.Action) -> str:
        """Why the operator's `action` would do nothing; empty if it would be taken."""
        history = self.history
        if action == "start" or (action == "stop" and history.phase is not State.STOPPED):
            return ""
        if history.ending:
            return f"the mission has ended: {history.ending}"
        if not history.started or (action == "pause" and self._phase is State.WAITING):
            return "the mission has not started"
        return "the survey is too old to go on with" if action == "home" and self.is_closed() else ""

    def status(self) -> Status:
        """What the operator sees now."""
        boats, history = [controller.status() for controller in self._boats], self.history
        state, reason = self._phase, self._reason
        if state is State.RUNNING:
            state = min((boat.state for boat in boats), key=BUSIEST_FIRST.index)
            reason = self._join(
                {each.name: "; ".join(filter(None, [each.reason, *each.doubts])) for each in self._boats}
            )
        elif state is State.WAITING and (troubles := self._join({b.name: "; ".join(b.troubles) for b in boats})):
            reason += f"; {troubles}"
        budget = self.settings.max_samples
        return Status(
            state,
            reason,
            history.accepted,
            dict(sum((Counter(each.rejected) for each in self.verdicts.values()), history.refused)),
            minutes=max(controller.budget.minutes for controller in self._boats),
            minutes_left=max(boat.minutes_left for boat in boats),
            metres_left=max(boat.metres_left for boat in boats),
            samples_left=None if budget is None else max(budget - history.samples, 0),
            unreachable=self.unreachable,
            boats=boats,
            next_start=self._next_start(),
            trip=max(controller.track.trips for controller in self._boats),
            marks=history.avoided,
        )

    def outcome(self, simulated: bool = False, detailed: bool = True) -> Outcome:
        """It shares the mission's searches, so take it only while no Compute is out, as when finished."""
        return summarise(self.history, self.site, self._scheduler.estimator(), simulated, detailed)

    def _open(self, settings: Settings, site: Site, history: History) -> None:
        self.history, self.terms = history, Terms.of(settings, site.area, history.revisions)
        self.settings, self.site = self.terms.settings, self.terms.applied_to(site)
        self.verdicts: dict[str, Verdicts] = {}  # by target; a new dict after each update
        self.unreachable: list[int] = []
        self._phase = State.WAITING
        self._reason = "resumed from the log; waiting for start" if history.started else "waiting for start"

    def _configure(self, survey: int) -> None:
        self._scheduler.setup = Setup(self.settings, self.site, self.history.segment_length, survey)
        for controller, boat in zip(self._boats, self.settings.boats, strict=True):
            controller.revise(boat, self.settings, self.site)

    def _revise(self, revision: Revision | None) -> None:
        if revision:
            revision.time = self._clock.now
            self._out.write(revision)
            self.terms = self.terms.after(revision)
            self.settings, self.site = self.terms.settings, self.terms.applied_to(self.site)
            self._configure(self._scheduler.setup.survey)

    def _next_start(self) -> NextStart:
        if not self.history.started or self.is_closed():
            return NextStart.NEW_SURVEY
        return NextStart.NEW_TRIP if self._launching() else NextStart.RESUME

    def _launching(self) -> list[BoatController]:
        return [each for each in self._boats if each.begins_trip(self.history.phase is State.FINISHED)]

    def _tick(self, time: float) -> None:
        if self._clock.is_rewind(time):
            for controller in self._boats:
                controller.break_track()
        seconds = self._clock.tick(time)
        if seconds is not None:  # after a jump, let fresh data arrive before judging any as stale
            self._advance(seconds)

    def _react(self, event: events.Event) -> None:
        if self._clock.now == -math.inf and isinstance(event, events.Operator | events.Revise):
            self._clock.tick(event.time)
        if isinstance(event, events.Computed):
            self._learn(event.answer)
        elif isinstance(event, events.Operator):
            self._obey(event)
        elif isinstance(event, events.Control):
            self._fleet[event.boat].hand_over(event)
        elif isinstance(event, events.GoalResult):
            self._fleet[event.boat].report(event)
        elif isinstance(event, events.Revise):
            self._revise(event.revision)
        elif isinstance(event, events.Hold):
            self._hold = event.reason
        elif isinstance(event, events.Fence):
            self._fences[event.boat] = event
            if self._phase is State.RUNNING:
                self._revise(self.terms.with_fence(event.time, event, self.site))
        elif isinstance(event, events.Fault):
            for controller in self._boats if event.boat is None else [self._fleet[event.boat]]:
                controller.fail(event.reason, event.may_return)

    def _obey(self, event: events.Operator) -> None:
        if self.refusal(event.action):
            return
        if event.action == "stop":
            self._finish(State.STOPPED, self.history.ending or event.reason or "stopped by the operator")
        elif event.action == "pause":
            self._enter(State.PAUSED, "paused by the operator")
            for controller in self._boats:
                controller.log_place(final=True)
        elif not self.is_closed():  # which takes `begin_survey` first
            for controller in self._launching() if event.action == "start" else ():
                controller.launch()
            self._enter(State.RUNNING, RECALLED if event.action == "home" else "started by the operator")
            for fence in self._fences.values():
                self._revise(self.terms.with_fence(event.time, fence, self.site))
            for controller in self._boats:
                controller.start()
                if event.action == "home":
                    controller.send_home(RECALLED)

    def _advance(self, seconds: float) -> None:
        phase, history = self._phase, self.history
        for controller in self._boats:
            controller.log_readings()
            if phase is State.RUNNING:
                if self._out_of_samples(controller):
                    controller.send_home("all samples are taken")
                controller.run(seconds, self._hold or self._scheduler.trouble)
            elif phase in (State.WAITING, State.PAUSED) and controller.state is not State.HOME:
                controller.rest(phase, self._reason)
        if history.on_trip:
            self._end_trip()
        if compute := self._scheduler.next_job(self._boats, history, self._clock.now):
            self._out.add(compute)
        elif self._phase is State.FINISHING and self._scheduler.is_done(history):
            self._phase = State.FINISHED

    def _out_of_samples(self, controller: BoatController) -> bool:
        if self.settings.max_samples is None:
            return False
        promised = 0
        if not self.settings.under_way:  # stops that boats are on their way to count already
            if controller.driver.legs.end:
                return False
            promised = sum(other.driver.legs.end is not None and not other.homeward for other in self._boats)
        return self.history.samples + promised >= self.settings.max_samples

    def _end_trip(self) -> None:
        """Finish once every boat is home, but for any that are lost, or once they have all been left for hours."""
        home = [controller for controller in self._boats if controller.state is State.HOME]
        if home:
            away = [controller for controller in self._boats if controller.state is not State.HOME]
            if all(controller.lost for controller in away):
                reasons = list(dict.fromkeys(controller.homeward for controller in home))
                missing = [f"{controller.name} did not come home ({controller.reason})" for controller in away]
                self._finish(State.FINISHED, "; ".join(reasons + missing))
        elif self._is_abandoned():
            self._finish(State.STOPPED, f"no reading for {self.settings.survey_gap_hours:g} hours")

    def _is_abandoned(self) -> bool:
        """Whether the boats have lain idle for hours. Arming one a week later must not set it off."""
        if self._phase is State.WAITING or not self.history.is_closed(self._clock.now, self.settings.survey_gap_hours):
            return False
        return all(each.state in (State.PAUSED, State.SUSPENDED, State.FAULT) or each.lost for each in self._boats)

    def _finish(self, logged: State, reason: str) -> None:
        for controller in self._boats:
            controller.keep_measurements(False)
            if controller.state is not State.HOME:
                controller.rest(State.FINISHED, reason)
            self._out.write(Cut(self._clock.now, controller.name))
        self._out.write(Change(self._clock.now, "", logged, reason))
        self._phase, self._reason = State.FINISHING, reason

    def _enter(self, phase: State, reason: str) -> None:
        if phase is not self._phase:
            self._phase, self._reason = phase, reason
            self._out.write(Change(self._clock.now, "", phase, reason))

    def _learn(self, answer: Answer) -> None:
        if self._scheduler.take(answer, self._fleet, self._clock.now):
            self.unreachable = answer.unreachable
            if answer.verdicts is not None:
                self.verdicts = answer.verdicts
                for target, found in self.verdicts.items() if self._phase is not State.WAITING else ():
                    self._tally(target, found.verdicts)

    def _tally(self, target: str, verdicts: np.ndarray) -> None:
        flagged, clear = set(np.flatnonzero(verdicts == "flagged").tolist()), int((verdicts == "clear").sum())
        before, tallies = self.history.flagged[target], self.history.tallies[target]
        if not tallies or flagged != before or clear != tallies[-1].clear or self._phase is State.FINISHING:
            changes = sorted(flagged - before), sorted(before - flagged)
            minutes = round(max(controller.budget.used for controller in self._boats) / 60, 3)
            readings = self.history.recordings[target].count
            self._out.write(Tally(self._clock.now, target, minutes, readings, *changes, clear))

    def _join(self, reasons: dict[str, str]) -> str:
        named = len(self._fleet) > 1
        return "; ".join(f"{name}: {reason}" if named else reason for name, reason in reasons.items() if reason)

"""The mission: events in, commands out. It has no clock, no I/O and no threads, and every call is quick."""

import math
from collections import Counter

import numpy as np

from aas_ros.mission import events, status
from aas_ros.mission.boat.controller import BoatController
from aas_ros.mission.boat.leg_follower import SafeWater
from aas_ros.mission.clock import Clock
from aas_ros.mission.estimator import Verdicts
from aas_ros.mission.history import History
from aas_ros.mission.jobs import Answer, Jobs
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.records import Change, Cut, Tally
from aas_ros.mission.requests import make_request
from aas_ros.mission.site import Site
from aas_ros.mission.status import BoatStatus, Status
from aas_ros.mission.summary import summarise
from aas_ros.settings import Settings

RUNNING = "running"
FAR_METRES = 2000.0  # a position this far beyond the lake's bounds is a glitch
LOST_SECONDS = 30.0  # without a position, before the rest of a fleet may finish without a boat


class Mission:
    """Directs one boat or several. Given the `history` of an unfinished mission, it resumes that one."""

    def __init__(self, settings: Settings, site: Site, history: History | None = None) -> None:
        self.settings, self.site = settings, site
        self.history = history or History.new(settings, site)
        self.verdicts: dict[str, Verdicts] = {}  # by target; a new dict after each update
        self.unreachable: list[int] = []
        self.error: Exception | None = None  # of the last Compute that failed
        self._jobs = Jobs(settings, site, self.history.segment_length)
        self._clock = Clock(self.history.last_time)
        self._out = Outbox(site.frame, self.history, self._clock)
        safe_water = SafeWater(site)
        self._fleet = {boat.name: BoatController(boat, settings, safe_water, self._out) for boat in settings.boats}
        self._phase = status.WAITING
        self._reason = "resumed from the log; waiting for start" if self.history.started else "waiting for start"
        self._computing = False
        self._segments_seen = -1  # by the last job
        reach = FAR_METRES + settings.area.approach
        self._bounds = (np.array(site.lake.bounds) + reach * np.array([-1, -1, 1, 1])).tolist()

    def handle(self, event: events.Event) -> list[events.Command]:
        if isinstance(event, events.Reading):
            controller, recording = self._fleet[event.boat], self._recording
            controller.sensors.hear(self._clock.convert(event.time), event.target, event.value, keep=recording)
            if recording:
                controller.book_readings()
        elif isinstance(event, events.Fix | events.Pose):
            self._locate(event)
        elif isinstance(event, events.Tick):
            self._tick(event.time)
        else:
            self._react(event)
            self._advance(0.0)
        return self._out.take()

    @property
    def finished(self) -> bool:
        return self._phase == status.FINISHED

    def refusal(self, action: str) -> str:
        """Why the operator's `action` would do nothing; empty if it would be taken."""
        if self._phase in (status.FINISHING, status.FINISHED):
            return f"the mission has ended: {self._reason}"
        return "the mission has not started" if action == "pause" and self._phase == status.WAITING else ""

    def status(self) -> Status:
        boats = [self._boat_status(controller) for controller in self._fleet.values()]
        state, reason = self._phase, self._reason
        if state == RUNNING:
            state = min((boat.state for boat in boats), key=status.BUSIEST_FIRST.index)
            reason = self._join({boat.name: boat.reason for boat in boats})
        elif state == status.WAITING and (troubles := self._join({b.name: "; ".join(b.troubles) for b in boats})):
            reason += f"; {troubles}"
        budget = self.settings.max_samples
        return Status(
            state,
            reason,
            self.history.accepted,
            dict(sum((Counter(each.rejected) for each in self.verdicts.values()), self.history.refused)),
            minutes=self.minutes,
            minutes_left=max(boat.minutes_left for boat in boats),
            metres_left=max(boat.metres_left for boat in boats),
            samples_left=None if budget is None else max(budget - self.history.samples, 0),
            unreachable=self.unreachable,
            boats=boats,
        )

    @property
    def minutes(self) -> float:
        return max(controller.budget.used for controller in self._fleet.values()) / 60

    def outcome(self, simulated: bool = False, detailed: bool = True) -> Outcome:
        """It shares the mission's searches, so take it only while no Compute is out, as when finished."""
        return summarise(self.history, self.site, self._jobs.estimator, simulated, detailed)

    @property
    def _recording(self) -> bool:
        return self._phase in (RUNNING, status.PAUSED)

    def _tick(self, time: float) -> None:
        if self._clock.is_rewind(time):
            for controller in self._fleet.values():
                controller.sensors.positions.break_track()
        seconds = self._clock.tick(time)
        if seconds is not None:  # after a jump, let fresh data arrive before judging any as stale
            self._advance(seconds)

    def _locate(self, event: events.Fix | events.Pose) -> None:
        controller = self._fleet[event.boat]
        if isinstance(event, events.Pose):
            x, y = event.x, event.y
        elif event.valid and (event.latitude or event.longitude):
            x, y = self.site.frame.to_local(event.latitude, event.longitude)
        else:
            controller.sensors.positions.reject("no fix")
            return
        x0, y0, x1, y1 = self._bounds
        if not (x0 <= x <= x1 and y0 <= y <= y1):
            controller.sensors.positions.reject("far from the lake" if math.isfinite(x + y) else "not a number")
            return
        controller.sensors.positions.add(self._clock.convert(event.time), (x, y))
        if self._recording:
            controller.book_place()
            controller.book_readings()

    def _react(self, event: events.Event) -> None:
        if isinstance(event, events.Computed):
            self._learn(event.answer)
        elif isinstance(event, events.Operator):
            self._obey(event)
        elif isinstance(event, events.Control):
            self._fleet[event.boat].not_ours = "" if event.ours else event.reason or "taken over"
        elif isinstance(event, events.GoalResult):
            self._fleet[event.boat].report(event.goal_id, event.result)
        elif isinstance(event, events.Immersion):
            self._fleet[event.boat].sensors.immerse(self._clock.convert(event.time), event.wet)
        elif isinstance(event, events.Battery):
            controller = self._fleet[event.boat]
            if self._phase == RUNNING and 0 < event.charge <= controller.boat.low_battery:  # drivers send 0 for unknown
                controller.send_home("the battery is low")
        elif isinstance(event, events.Fault):
            self._fault(event.boat, event.reason)

    def _fault(self, boat: str | None, reason: str) -> None:
        for controller in self._fleet.values():
            if boat in (None, controller.name):
                controller.fault = reason

    def _obey(self, event: events.Operator) -> None:
        if self.refusal(event.action):
            return
        if self._clock.now == -math.inf:
            self._clock.tick(event.time)
        if event.action == "stop":
            self._finish(event.reason or "stopped by the operator")
        elif event.action == "pause":
            self._enter(status.PAUSED, "paused by the operator")
        else:
            self._enter(RUNNING, "started by the operator")
            for controller in self._fleet.values():
                controller.restart()
                controller.book_place()

    def _advance(self, seconds: float) -> None:
        for controller in self._fleet.values():
            if self._recording:
                controller.book_readings()
            if self._phase == RUNNING:
                if self._out_of_samples(controller):
                    controller.send_home("all samples are taken")
                controller.run(seconds)
            elif self._phase in (status.WAITING, status.PAUSED) and controller.state != status.HOME:
                controller.rest(self._phase, self._reason)
        if self._phase == RUNNING and (ending := self._ending()):
            self._finish(ending)
        self._compute()

    def _out_of_samples(self, controller: BoatController) -> bool:
        if self.settings.max_samples is None:
            return False
        promised = 0
        if not self.settings.under_way:  # stops that boats are on their way to count already
            if controller.legs.end:
                return False
            promised = sum(other.legs.end is not None and not other.homeward for other in self._fleet.values())
        return self.history.samples + promised >= self.settings.max_samples

    def _ending(self) -> str:
        """Why the mission is over: every boat is home, but for any that are lost."""
        home = [controller for controller in self._fleet.values() if controller.state == status.HOME]
        away = [controller for controller in self._fleet.values() if controller.state != status.HOME]
        if not home or not all(v.fault or self._clock.now - v.sensors.positions.time > LOST_SECONDS for v in away):
            return ""
        reasons = list(dict.fromkeys(controller.homeward for controller in home))
        return "; ".join(
            reasons + [f"{controller.name} did not come home ({controller.reason})" for controller in away]
        )

    def _finish(self, reason: str) -> None:
        for controller in self._fleet.values():
            if controller.state != status.HOME:
                controller.rest(status.FINISHED, reason)
            if self._recording:
                controller.book_readings(final=True)
                controller.book_place(final=True)
            self._out.write(Cut(self._clock.now, controller.name))
        self._enter(status.FINISHED, reason)
        self._phase = status.FINISHING

    def _enter(self, phase: str, reason: str) -> None:
        if phase != self._phase:
            self._phase, self._reason = phase, reason
            self._out.write(Change(self._clock.now, "", phase, reason))

    def _compute(self) -> None:
        if self._computing:
            return
        fleet = list(self._fleet.values())
        wanting = [
            (v.wanted_since, index) for index, v in enumerate(fleet) if v.wanted_since is not None and v.track.home
        ]
        if not wanting and self.history.segment_count == self._segments_seen:
            self._phase = status.FINISHED if self._phase == status.FINISHING else self._phase
            return
        request = None
        if wanting:
            controller = fleet[min(wanting)[1]]
            request = make_request(controller, fleet, self.settings, self.history, self._clock.now)
        readings, visited = self.history.snapshot(), self.history.visited
        self._computing, self._segments_seen = True, self.history.segment_count
        self._out.commands.append(events.Compute(lambda: events.Computed(self._jobs.run(readings, visited, request))))

    def _learn(self, answer: Answer) -> None:
        self._computing = False
        if answer.error:
            self.error = answer.error
            self._fault(None, f"the search failed: {answer.error!r}")
            return
        self.verdicts, self.unreachable = answer.verdicts, answer.unreachable
        if self._phase != status.WAITING:
            for target, verdicts in answer.verdicts.items():
                self._tally(target, verdicts.verdicts)
        if answer.request and answer.route:
            controller = self._fleet[answer.request.boat]
            if controller.ticket == answer.request.ticket:
                controller.follow(answer.request.start, answer.route)

    def _tally(self, target: str, verdicts: np.ndarray) -> None:
        flagged, clear = set(np.flatnonzero(verdicts == "flagged").tolist()), int((verdicts == "clear").sum())
        before, tallies = self.history.flagged[target], self.history.tallies[target]
        if not tallies or flagged != before or clear != tallies[-1].clear or self._phase == status.FINISHING:
            changes = sorted(flagged - before), sorted(before - flagged)
            minutes = round(self.minutes, 3)
            self._out.write(
                Tally(self._clock.now, target, minutes, self.history.recordings[target].count, *changes, clear)
            )

    def _boat_status(self, controller: BoatController) -> BoatStatus:
        now = self._clock.now
        troubles = [
            controller.fault,
            controller.sensors.position_trouble(now),
            *controller.sensors.sensor_troubles(now),
        ]
        return BoatStatus(
            controller.name,
            controller.state,
            controller.reason,
            controller.position,
            controller.legs.goal,
            controller.legs.path(controller.position) if controller.position else [],
            controller.budget.minutes_left,
            controller.budget.metres_left,
            [trouble for trouble in troubles if trouble],
            dict(controller.sensors.positions.rejected),
        )

    def _join(self, reasons: dict[str, str]) -> str:
        named = len(self._fleet) > 1
        return "; ".join(f"{name}: {reason}" if named else reason for name, reason in reasons.items() if reason)

"""The mission: events in, commands out. It has no clock, no I/O and no threads, and every call is quick."""

import math
from collections import Counter

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.mission import events, status
from aas_ros.mission.clock import Clock
from aas_ros.mission.helm import Fairway
from aas_ros.mission.ledger import Ledger
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.records import Change, Cut, Tally
from aas_ros.mission.requests import make_request
from aas_ros.mission.searches import planned_segment_length
from aas_ros.mission.site import Site
from aas_ros.mission.status import BoatStatus, Status
from aas_ros.mission.thinking import Answer, Thinker, Verdicts
from aas_ros.mission.vessel import Vessel
from aas_ros.settings import Settings

RUNNING = "running"
FAR_METRES = 2000.0  # a position this far beyond the lake's bounds is a glitch
LOST_SECONDS = 30.0  # without a position, before the rest of a fleet may finish without a boat


def new_ledger(settings: Settings, site: Site) -> Ledger:
    if not settings.targets:
        raise InputError("targets must list what to measure, such as [oxygen]")
    return Ledger(settings.targets, planned_segment_length(settings, site.regions), settings.under_way)


class Mission:
    """Directs one boat or several. Given the `ledger` of an unfinished mission, it resumes that one."""

    def __init__(self, settings: Settings, site: Site, ledger: Ledger | None = None) -> None:
        self.settings, self.site = settings, site
        self.ledger = ledger or new_ledger(settings, site)
        self.verdicts: dict[str, Verdicts] = {}  # by target; a new dict after each update
        self.unreachable: list[int] = []
        self.error: Exception | None = None  # of the last Think that failed
        self._thinker = Thinker(settings, site, self.ledger.segment_length)
        self._clock = Clock(self.ledger.last_time)
        self._out = Outbox(site.frame, self.ledger, self._clock)
        fairway = Fairway(site)
        self._fleet = {boat.name: Vessel(boat, settings, fairway, self._out) for boat in settings.boats}
        self._phase = status.WAITING
        self._reason = "resumed from the log; waiting for start" if self.ledger.started else "waiting for start"
        self._thinking = False
        self._thought_once = False
        reach = FAR_METRES + settings.area.approach
        self._bounds = (np.array(site.lake.bounds) + reach * np.array([-1, -1, 1, 1])).tolist()

    def handle(self, event: events.Event) -> list[events.Command]:
        if isinstance(event, events.Reading):
            vessel, recording = self._fleet[event.boat], self._recording
            vessel.senses.hear(self._clock.convert(event.time), event.target, event.value, keep=recording)
            if recording:
                vessel.book_readings()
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
        boats = [self._boat_status(vessel) for vessel in self._fleet.values()]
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
            self.ledger.accepted,
            dict(sum(self.ledger.rejected.values(), Counter())),
            minutes=self.minutes,
            minutes_left=max(boat.minutes_left for boat in boats),
            metres_left=max(boat.metres_left for boat in boats),
            samples_left=None if budget is None else max(budget - self.ledger.samples, 0),
            unreachable=self.unreachable,
            boats=boats,
        )

    @property
    def minutes(self) -> float:
        return max(vessel.budget.used for vessel in self._fleet.values()) / 60

    def outcome(self, simulated: bool = False) -> Outcome:
        """It shares the mission's searches, so take it only while no Think is out, as when finished."""
        return self.ledger.outcome(self.site, self._thinker.searches, simulated)

    @property
    def _recording(self) -> bool:
        return self._phase in (RUNNING, status.PAUSED)

    def _tick(self, time: float) -> None:
        if self._clock.is_rewind(time):
            for vessel in self._fleet.values():
                vessel.senses.positions.break_track()
        seconds = self._clock.tick(time)
        if seconds is not None:  # after a jump, let fresh data arrive before judging any as stale
            self._advance(seconds)

    def _locate(self, event: events.Fix | events.Pose) -> None:
        vessel = self._fleet[event.boat]
        if isinstance(event, events.Pose):
            x, y = event.x, event.y
        elif event.valid and (event.latitude or event.longitude):
            x, y = self.site.frame.to_local(event.latitude, event.longitude)
        else:
            vessel.senses.positions.reject("no fix")
            return
        x0, y0, x1, y1 = self._bounds
        if not (x0 <= x <= x1 and y0 <= y <= y1):
            vessel.senses.positions.reject("far from the lake" if math.isfinite(x + y) else "not a number")
            return
        vessel.senses.positions.add(self._clock.convert(event.time), (x, y))
        if self._recording:
            vessel.book_place()
            vessel.book_readings()

    def _react(self, event: events.Event) -> None:
        if isinstance(event, events.Thought):
            self._learn(event.answer)
        elif isinstance(event, events.Operator):
            self._obey(event)
        elif isinstance(event, events.Control):
            self._fleet[event.boat].not_ours = "" if event.ours else event.reason or "taken over"
        elif isinstance(event, events.GoalResult):
            self._fleet[event.boat].report(event.goal_id, event.result)
        elif isinstance(event, events.Immersion):
            self._fleet[event.boat].senses.immerse(self._clock.convert(event.time), event.wet)
        elif isinstance(event, events.Battery):
            vessel = self._fleet[event.boat]
            if self._phase == RUNNING and 0 < event.charge <= vessel.boat.low_battery:  # drivers send 0 for unknown
                vessel.send_home("the battery is low")
        elif isinstance(event, events.Fault):
            self._fault(event.boat, event.reason)

    def _fault(self, boat: str | None, reason: str) -> None:
        for vessel in self._fleet.values():
            if boat in (None, vessel.name):
                vessel.fault = reason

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
            for vessel in self._fleet.values():
                vessel.restart()
                vessel.book_place()

    def _advance(self, seconds: float) -> None:
        for vessel in self._fleet.values():
            if self._recording:
                vessel.book_readings()
            if self._phase == RUNNING:
                if self._out_of_samples(vessel):
                    vessel.send_home("all samples are taken")
                vessel.run(seconds)
            elif self._phase in (status.WAITING, status.PAUSED) and vessel.state != status.HOME:
                vessel.rest(self._phase, self._reason)
        if self._phase == RUNNING and (ending := self._ending()):
            self._finish(ending)
        self._think()

    def _out_of_samples(self, vessel: Vessel) -> bool:
        if self.settings.max_samples is None:
            return False
        promised = 0
        if not self.settings.under_way:  # stops that boats are on their way to count already
            if vessel.helm.end:
                return False
            promised = sum(other.helm.end is not None and not other.homeward for other in self._fleet.values())
        return self.ledger.samples + promised >= self.settings.max_samples

    def _ending(self) -> str:
        """Why the mission is over: every boat is home, but for any that are lost."""
        home = [vessel for vessel in self._fleet.values() if vessel.state == status.HOME]
        away = [vessel for vessel in self._fleet.values() if vessel.state != status.HOME]
        if not home or not all(v.fault or self._clock.now - v.senses.positions.time > LOST_SECONDS for v in away):
            return ""
        reasons = list(dict.fromkeys(vessel.homeward for vessel in home))
        return "; ".join(reasons + [f"{vessel.name} did not come home ({vessel.reason})" for vessel in away])

    def _finish(self, reason: str) -> None:
        for vessel in self._fleet.values():
            if vessel.state != status.HOME:
                vessel.rest(status.FINISHED, reason)
            if self._recording:
                vessel.book_readings(final=True)
                vessel.book_place(final=True)
            self._out.write(Cut(self._clock.now, vessel.name))
        self._enter(status.FINISHED, reason)
        self._phase = status.FINISHING

    def _enter(self, phase: str, reason: str) -> None:
        if phase != self._phase:
            self._phase, self._reason = phase, reason
            self._out.write(Change(self._clock.now, "", phase, reason))

    def _think(self) -> None:
        if self._thinking:
            return
        fleet = list(self._fleet.values())
        wanting = [
            (v.wanted_since, index) for index, v in enumerate(fleet) if v.wanted_since is not None and v.track.home
        ]
        if not wanting and not self.ledger.has_segments and self._thought_once:
            self._phase = status.FINISHED if self._phase == status.FINISHING else self._phase
            return
        request = None
        if wanting:
            vessel = fleet[min(wanting)[1]]
            request = make_request(vessel, fleet, self.settings, self.ledger, self._clock.now)
        segments, visited = self.ledger.take_segments(), self.ledger.visited
        self._thinking = self._thought_once = True
        self._out.commands.append(events.Think(lambda: events.Thought(self._thinker.think(segments, visited, request))))

    def _learn(self, answer: Answer) -> None:
        self._thinking = False
        if answer.error:
            self.error = answer.error
            self._fault(None, f"the search failed: {answer.error!r}")
            return
        self.verdicts, self.unreachable = answer.verdicts, answer.unreachable
        if self._phase != status.WAITING:
            for target, verdicts in answer.verdicts.items():
                self._tally(target, verdicts.verdicts)
        if answer.request and answer.route:
            vessel = self._fleet[answer.request.boat]
            if vessel.ticket == answer.request.ticket:
                vessel.follow(answer.request.start, answer.route)

    def _tally(self, target: str, verdicts: np.ndarray) -> None:
        flagged, clear = set(np.flatnonzero(verdicts == "flagged").tolist()), int((verdicts == "clear").sum())
        before, tallies = self.ledger.flagged[target], self.ledger.tallies[target]
        if not tallies or flagged != before or clear != tallies[-1].clear or self._phase == status.FINISHING:
            changes = sorted(flagged - before), sorted(before - flagged)
            minutes = round(self.minutes, 3)
            self._out.write(Tally(self._clock.now, target, minutes, self.ledger.count(target), *changes, clear))

    def _boat_status(self, vessel: Vessel) -> BoatStatus:
        now = self._clock.now
        troubles = [vessel.fault, vessel.senses.position_trouble(now), *vessel.senses.sensor_troubles(now)]
        return BoatStatus(
            vessel.name,
            vessel.state,
            vessel.reason,
            vessel.position,
            vessel.helm.goal,
            vessel.helm.path(vessel.position) if vessel.position else [],
            vessel.budget.minutes_left,
            vessel.budget.metres_left,
            [trouble for trouble in troubles if trouble],
            dict(vessel.senses.positions.rejected),
        )

    def _join(self, reasons: dict[str, str]) -> str:
        named = len(self._fleet) > 1
        return "; ".join(f"{name}: {reason}" if named else reason for name, reason in reasons.items() if reason)

"""Carries out a mission's commands. The node and the in-process simulation both drive the mission through this."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from aas_ros.core.errors import InputError
from aas_ros.io.log import MissionLog, open_log
from aas_ros.io.log_format import Header
from aas_ros.mission import events
from aas_ros.mission.events import Command, Computed, Event, Go, Halt
from aas_ros.mission.history import History
from aas_ros.mission.mission import Mission
from aas_ros.mission.records import Revision
from aas_ros.mission.site import Site
from aas_ros.mission.status import State, Status
from aas_ros.mission.terms import Terms
from aas_ros.runtime.loading import earlier_records, load_site
from aas_ros.settings import Settings

Send = Callable[[Go | Halt], None]
Submit = Callable[[Callable[[], Computed]], object]
Store = Callable[[Callable[[], Any], Callable[[Any], None]], None]

SYNC_SECONDS = 0.5
STALL_SECONDS = 5.0
STALLED = "the disk does not answer, so the mission log waits in memory"


def at_once(job: Callable[[], Any], then: Callable[[Any], None]) -> None:
    """The `Store` that uses no other thread."""
    then(job())


class Runner:
    """Not thread-safe. `submit` runs a job elsewhere and hands its result to `handle`; by default jobs run inline.

    `store(job, then)` likewise runs the writing of the log, and hands its result to `then`. A goal is sent, and a
    reading counted, only once it is on disk. No halt waits for that, nor a goal on the way home if the disk fails.
    """

    def __init__(
        self,
        mission: Mission,
        send: Send,
        submit: Submit | None = None,
        log: MissionLog | None = None,
        store: Store = at_once,
    ) -> None:
        self.mission, self.log = mission, log
        self._send, self._submit, self._store = send, submit, store
        self._events: deque[Event] = deque()
        self._handling = False
        self._unsent: dict[str, Go] = {}  # by boat: goals that wait for the disk
        self._on_disk = mission.history.accepted, mission.history.phase
        self._synced_at, self._syncing = time.monotonic(), False  # when the last sync began
        self._log_trouble = ""
        self._loaded = mission.terms.file, mission.site  # what the next survey begins with

    @classmethod
    def open(
        cls,
        settings: Settings,
        site: Site,
        send: Send,
        submit: Submit | None = None,
        simulated: bool = False,
        store: Store = at_once,
        now: float = -math.inf,
    ) -> "Runner":
        """Resume the survey in `log_dir`, unless it is closed at the time `now`; or begin a new one there."""
        if settings.log_dir is None:
            raise InputError("log_dir must name a folder for the mission log")
        header = _header(settings, site, simulated)
        log, history = open_log(settings.log_dir, header, earlier_records(settings, site), now)
        try:
            logged = log.header
            same = (logged.area, logged.settings.area.grid) == (site.area, settings.area.grid)
            mission = Mission(logged.settings, site if same else Site(logged.area, logged.settings), history)
        except BaseException:
            log.close()
            raise
        runner = cls(mission, send, submit, log, store)
        runner._loaded = header.settings, site
        return runner

    def handle(self, event: Event) -> None:
        """Hand an event to the mission, and carry out its commands. InputError says why a new survey cannot start."""
        if isinstance(event, events.Operator) and event.action == "start":
            self._leave_closed_survey(event.time)
        self._events.append(event)
        self._drain()

    def reloading(self, load: Callable[[], tuple[Settings, Site]]) -> Callable[[], Callable[[float], str]]:
        """Slow work for any thread: `load` the mission file and check it. Its result, given the time, applies it."""
        terms, present = self.mission.terms, self.mission.site

        def prepare() -> Callable[[float], str]:
            settings, site = load()
            resolved = _header(settings, site, False).settings
            try:
                revision = terms.reloaded(0.0, resolved, site.area, present.area, live=True)
            except InputError as error:
                raise InputError(f"the node has {error}, and only a restart can change that") from None
            if revision:
                terms.check(revision, present)
            return partial(self._apply, revision, (resolved, site))

        return prepare

    def revising(self, make: Callable[[Terms, Site], Revision]) -> Callable[[], Callable[[float], str]]:
        """As `reloading`, for a client's change."""
        terms, site = self.mission.terms, self.mission.site

        def prepare() -> Callable[[float], str]:
            terms.check(revision := make(terms, site), site)
            return partial(self._apply, revision, None)

        return prepare

    def status(self) -> Status:
        """The mission's, with only what is on disk."""
        self._sync()
        self._drain()
        readings, phase = self._on_disk
        status = replace(self.mission.status(), readings=readings)
        if self._log_trouble and self._log_trouble not in status.reason:
            return replace(status, reason=f"{status.reason}; {self._log_trouble}".lstrip("; "))
        unwritten = status.state is State.FINISHED and phase is not self.mission.history.phase
        return replace(status, state=State.FINISHING) if unwritten else status

    def close(self) -> None:
        """Leave the log so that an unfinished mission can resume."""
        if self.log:
            _write(self.log)
            self.log.close()

    def _leave_closed_survey(self, now: float) -> None:
        """Before a start or a revision: if the survey is closed, begin another."""
        mission = self.mission
        if not mission.is_closed(now):
            return
        settings, site = self._loaded
        carried = mission.terms.carried_over()
        if self.log is None:
            history = History.new(settings, site)
            history.revisions += carried
        else:
            if any(target.earlier_file for target in settings.targets):  # which may be too old by now
                site = load_site(settings, site.area.lake)
            header = _header(settings, site, self.log.header.simulated)
            try:
                history = self.log.begin_next(header, chain(earlier_records(settings, site), carried))
            except OSError as error:
                raise InputError(f"cannot write the mission log: {error.strerror}") from None
        mission.begin_survey(settings, site, history)
        self._on_disk = history.accepted, history.phase

    def _apply(self, revision: Revision | None, loaded: tuple[Settings, Site] | None, now: float) -> str:
        if revision:
            self._leave_closed_survey(now)
            self.handle(events.Revise(now, revision))
            self._sync()
        self._loaded = loaded or self._loaded
        return revision.summary if revision else "nothing has changed"

    def _drain(self) -> None:
        if self._handling:  # called back from `send`, `submit` or `store`
            return
        self._handling = True
        try:
            while self._events:
                event = self._events.popleft()
                if isinstance(event, events.Control) and not event.ours:
                    self._unsent.pop(event.boat, None)
                if commands := self.mission.handle(event):
                    self._execute(commands)
                if self.log and isinstance(event, events.Tick):
                    self._watch_disk()
        finally:
            self._handling = False

    def _execute(self, commands: list[Command]) -> None:
        jobs = []
        for command in commands:
            if isinstance(command, events.Write):
                if self.log:
                    self.log.append(command.record)
            elif isinstance(command, events.Compute):
                jobs.append(command.job)
            elif isinstance(command, Halt) or not self.log or (command.homeward and self._log_trouble):
                self._unsent.pop(command.boat, None)
                self._send(command)
            else:
                self._unsent[command.boat] = command
        if self._unsent:
            self._sync()
        for job in jobs:
            if self._submit:
                self._submit(job)
            else:
                self._events.append(job())

    def _watch_disk(self) -> None:
        waited = time.monotonic() - self._synced_at
        if self._syncing and waited >= STALL_SECONDS and not self._log_trouble:
            self._events.append(events.Hold(self.mission.history.last_time, STALLED))
            self._give_up(STALLED)
        elif waited >= SYNC_SECONDS:
            self._sync()

    def _sync(self) -> None:
        """Begin to write what waits."""
        history = self.mission.history
        if self.log is None:
            self._on_disk = history.accepted, history.phase
        elif not self._syncing:
            self._synced_at, self._syncing = time.monotonic(), True
            then = partial(self._on_synced, history, (history.accepted, history.phase), list(self._unsent.values()))
            self._store(partial(_write, self.log), then)

    def _on_synced(self, history: History, written: tuple[int, State], goals: list[Go], trouble: str) -> None:
        self._syncing = False
        if self._log_trouble is STALLED:
            self._events.append(events.Hold(history.last_time, ""))
        if trouble:
            if self._unsent or trouble != self._log_trouble:
                self._events.append(events.Fault(history.last_time, None, trouble, may_return=True))
            self._give_up(trouble)
        else:
            self._log_trouble = ""
            self._on_disk = written if history is self.mission.history else self._on_disk
            for goal in goals:
                if self._unsent.get(goal.boat) is goal:
                    self._send(self._unsent.pop(goal.boat))
            if self._unsent:
                self._sync()
        self._drain()

    def _give_up(self, trouble: str) -> None:
        """Of the goals that wait for the disk, only those that lead home are sent without it."""
        self._log_trouble, unsent, self._unsent = trouble, self._unsent, {}
        for goal in unsent.values():
            if goal.homeward:
                self._send(goal)


def _write(log: MissionLog) -> str:
    """Return why the log cannot be written, or nothing."""
    try:
        log.sync()
    except OSError as error:
        return f"cannot write the mission log: {error.strerror}"
    return ""


def _header(settings: Settings, site: Site, simulated: bool) -> Header:
    return Header.of(settings, site, History.new(settings, site).segment_length, simulated)

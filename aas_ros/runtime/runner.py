"""Carries out a mission's commands. The node and the in-process simulation both drive the mission through this."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from aas_ros.core.errors import InputError
from aas_ros.io.log import MissionLog, open_log
from aas_ros.io.log_format import Header
from aas_ros.mission.events import Command, Compute, Computed, Event, Fault, Go, Halt, Tick, Write
from aas_ros.mission.history import History
from aas_ros.mission.mission import Mission
from aas_ros.mission.site import Site
from aas_ros.mission.status import Status
from aas_ros.runtime.loading import earlier_records
from aas_ros.settings import Settings

Send = Callable[[Go | Halt], None]
Submit = Callable[[Callable[[], Computed]], object]

SYNC_SECONDS = 0.5


class Runner:
    """Not thread-safe. `submit` runs a job elsewhere and hands its result to `handle`; by default jobs run inline.

    A goal is sent, and a reading counted, only once it is on disk. A halt never waits for the disk.
    """

    def __init__(
        self, mission: Mission, send: Send, submit: Submit | None = None, log: MissionLog | None = None
    ) -> None:
        self.mission, self.log = mission, log
        self._send, self._submit = send, submit
        self._events: deque[Event] = deque()
        self._handling = False
        self._synced_at = time.monotonic()
        self._on_disk = mission.history.accepted
        self._log_trouble = ""

    @classmethod
    def open(
        cls, settings: Settings, site: Site, send: Send, submit: Submit | None = None, simulated: bool = False
    ) -> "Runner":
        """Resume the unfinished mission in `log_dir`, or begin a new one there."""
        if settings.log_dir is None:
            raise InputError("log_dir must name a folder for the mission log")
        header = Header.of(settings, site, History.new(settings, site).segment_length, simulated)
        log, history = open_log(settings.log_dir, header, earlier_records(settings, site))
        try:
            return cls(Mission(settings, site, history), send, submit, log)
        except BaseException:
            log.close()
            raise

    def handle(self, event: Event) -> None:
        self._events.append(event)
        if self._handling:  # called back from `send` or `submit`
            return
        self._handling = True
        try:
            while self._events:
                event = self._events.popleft()
                self._execute(self.mission.handle(event))
                if self.log and isinstance(event, Tick) and time.monotonic() - self._synced_at >= SYNC_SECONDS:
                    self._sync()
        finally:
            self._handling = False

    def status(self) -> Status:
        if not self._sync() and self._events:
            self.handle(self._events.pop())
        status = replace(self.mission.status(), readings=self._on_disk)
        if self._log_trouble and self._log_trouble not in status.reason:
            return replace(status, reason=f"{status.reason}; {self._log_trouble}")
        return status

    def close(self) -> None:
        """Leave the log so that an unfinished mission can resume."""
        if self.log:
            self._sync()
            self.log.close()

    def _execute(self, commands: list[Command]) -> None:
        if self.log:
            for command in commands:
                if isinstance(command, Write):
                    self.log.append(command.record)
        for command in commands:
            if isinstance(command, Write):
                continue
            if isinstance(command, Compute):
                if self._submit:
                    self._submit(command.job)
                else:
                    self._events.append(command.job())
            elif isinstance(command, Halt) or self._sync():
                self._send(command)

    def _sync(self) -> bool:
        """Write what waits. A failure becomes a fault, which halts the boats."""
        self._synced_at = time.monotonic()
        try:
            if self.log:
                self.log.sync()
        except OSError as error:
            self._log_trouble = f"cannot write the mission log: {error.strerror}"
            self._events.append(Fault(self.mission.history.last_time, None, self._log_trouble))
            return False
        self._log_trouble = ""
        self._on_disk = self.mission.history.accepted
        return True

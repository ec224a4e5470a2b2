"""What the mission needs of a navigator, and the bookkeeping that every link shares."""

from abc import ABC, abstractmethod
from typing import Literal

from aas_ros.mission.events import Control, Event, Fault, Go, GoalResult, Halt
from aas_ros.settings import BoatSettings

RETRY_SECONDS = 2.0  # wait for an answer before asking again
ATTEMPTS = 4  # the first try and three resends
LONGEST_STEP = 1.0  # seconds that one poll may add to a time-out

Result = Literal["reached", "aborted", "ignored"]


class Link(ABC):
    """One boat's navigator. No method blocks, and all are called from one thread.

    A goal replaces the last one. A goal that the navigator would not obey now is dropped, never kept for later.
    """

    gives_position = False  # whether `poll` reports fixes
    reachable = False  # whether the navigator answers, though it may not obey

    def __init__(self, boat: BoatSettings) -> None:
        self.boat = boat
        self._events: list[Event] = []
        self._control: tuple[bool, str, bool] | None = None
        self._now: float | None = None
        self._elapsed = 0.0  # the clock of time-outs: it ignores a rewind, and most of a stall of our own

    @abstractmethod
    def send(self, go: Go) -> None:
        """Drive to a goal."""

    @abstractmethod
    def halt(self, halt: Halt) -> None:
        """Drop the goal and stop the boat."""

    @abstractmethod
    def close(self) -> None:
        """Release the connection. Halt first if the boat is to stop."""

    def announce(self, text: str, warning: bool = False) -> None:  # noqa: B027
        """Show a few words on the ground station, if the link has one."""

    def show_reading(self, target: str, value: float) -> None:  # noqa: B027
        """Show a target's latest reading on the ground station, if the link has one."""

    @property
    def halt_unconfirmed(self) -> str:
        """Why the boat may still be driving to a goal of ours, or "" if it is not."""
        if not self._goal_is_live:
            return ""
        return "the navigator has not answered" if self.reachable or not self._control else self._control[1]

    def poll(self, now: float) -> list[Event]:
        """Do what is due, and return what has happened. Call it several times a second."""
        if self._now is not None:
            self._elapsed += min(max(now - self._now, 0.0), LONGEST_STEP)
        self._now = now
        self._update()
        events, self._events = self._events, []
        return events

    @abstractmethod
    def _update(self) -> None:
        """The work of one poll, which includes `_report_control`."""

    @property
    @abstractmethod
    def _goal_is_live(self) -> bool:
        """Whether the navigator may still hold a goal of ours that it has not reached."""

    @property
    def _time(self) -> float:
        return self._now or 0.0

    @property
    def _ours(self) -> bool:
        return self._control is not None and self._control[0]

    def _report_control(self, refusal: str, driven: bool = False) -> None:
        """Tell the mission, once for each change, why the navigator would not obey; "" if it would.

        `driven` says that the boat is known to be under power, whoever steers it.
        """
        control = (not refusal, refusal, driven and bool(refusal))
        if control != self._control:
            self._control = control
            self._events.append(Control(self._time, self.boat.name, *control))

    def _report_result(self, go: Go, result: Result, reason: str = "") -> None:
        self._events.append(GoalResult(self._time, self.boat.name, go.goal_id, result, reason))

    def _report_fault(self, reason: str) -> None:
        self._events.append(Fault(self._time, self.boat.name, reason))

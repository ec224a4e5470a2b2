"""The operator's commands. Each reaches the search at most once, in order, and soon after the press or never.

A page stamps a command with the server's clock, as far as it knows it: the time in its last update plus the time since
that came. The true time of the press is no earlier, so a command is never older than it seems.
"""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from aas_ros.core.errors import InputError

TRIGGERS = ("start", "pause", "home", "stop", "save_report")
ACTIONS = (*TRIGGERS, "add_zone", "remove_zone", "budget")
LIFETIME_SECONDS = 4.0  # from the press to the call of the search's service
ANSWER_SECONDS = 30.0
REPORT_SECONDS = 300.0
MAX_REMEMBERED = 1000
MAX_TEXT, LARGEST = 100, 1e12  # characters; and a number that every field of a message can hold


class Answer(NamedTuple):
    success: bool
    message: str


TOO_LATE = Answer(False, "not delivered: the link was too slow, so nothing was done")


@dataclass(frozen=True)
class Command:
    page: str  # a random name of the page that sent it
    number: float  # rises with each command of that page
    run: str  # the server's, so that a restarted one takes none that was meant for the last
    stamp: float  # seconds on the server's clock
    action: str
    name: str = ""  # of the zone to remove, or of the boat whose budget changes; empty for all boats
    minutes: float = 0.0
    corners: tuple[tuple[float, float], ...] = ()  # metres east and north of the datum

    @classmethod
    def parse(cls, values: Any) -> "Command":
        """From a request's JSON. Raises InputError for anything else than the page sends."""
        try:
            given = cls(**values)
            corners = tuple((_number(x), _number(y)) for x, y in given.corners)
            page, run, action, name = map(_text, (given.page, given.run, given.action, given.name))
            number, stamp, minutes = map(_number, (given.number, given.stamp, given.minutes))
        except (TypeError, ValueError, OverflowError):
            raise InputError("the command is malformed") from None
        if action not in ACTIONS:
            raise InputError(f"the action must be one of {', '.join(ACTIONS)}")
        if action == "add_zone" and len(corners) < 3:
            raise InputError("a zone needs at least 3 corners")
        return cls(page, number, run, stamp, action, name, minutes, corners)

    def is_late(self, now: float) -> bool:
        """Whether it must not be delivered at this time on the server's clock."""
        return abs(now - self.stamp) > LIFETIME_SECONDS


Deliver = Callable[[Command], "Future[Answer]"]


class Commands:
    """Hands commands to `deliver`, which must not wait. Use it on one event loop."""

    def __init__(self, deliver: Deliver, clock: Callable[[], float]) -> None:
        self.run = secrets.token_hex(4)
        self._deliver, self._clock = deliver, clock
        self._answers: dict[tuple[str, float], tuple[Command, asyncio.Future[Answer]]] = {}

    async def answer(self, command: Command) -> Answer:
        """The search's answer, or why it was not asked. A repeated command gets the answer of the first."""
        if command.run != self.run:
            return Answer(False, "the shore node has restarted: check the state before you try again")
        key = command.page, command.number
        if key not in self._answers:
            if refusal := self._refusal(command):
                return refusal
            self._answers[key] = command, asyncio.wrap_future(self._deliver(command))
        answer = self._answers[key][1]
        await asyncio.wait([answer], timeout=REPORT_SECONDS if command.action == "save_report" else ANSWER_SECONDS)
        return answer.result() if answer.done() else Answer(False, "the search has not answered: check the state")

    def _refusal(self, command: Command) -> Answer | None:
        now = self._clock()
        if command.is_late(now):
            return TOO_LATE
        if any(page == command.page and number > command.number for page, number in self._answers):
            return Answer(False, "not delivered: a later command arrived first")
        if len(self._answers) >= MAX_REMEMBERED:
            oldest = next(iter(self._answers))
            if not self._answers[oldest][0].is_late(now):  # if it were forgotten, a repeat would be delivered
                return Answer(False, "not delivered: too many commands at once")
            del self._answers[oldest]
        return None


def _number(value: Any) -> float:
    if isinstance(value, bool) or not abs(value) < LARGEST:
        raise ValueError(value)
    return float(value)


def _text(value: Any) -> str:
    if not (isinstance(value, str) and len(value) <= MAX_TEXT and value.isprintable()):
        raise ValueError(value)
    return value

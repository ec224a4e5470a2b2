"""Collects the commands that one event gives rise to."""

from collections.abc import Callable

from aas_ros.mission.events import Command, Go, Halt, Write
from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Decision, Record
from aas_ros.mission.site import Point


class Outbox:
    """Each record is handed to `fold` at once, and every order to a boat is also written. Nothing is read from it."""

    def __init__(self, frame: Frame, fold: Callable[[Record], None]) -> None:
        self._frame, self._fold = frame, fold
        self._commands: list[Command] = []
        self._goal_id = 0

    def add(self, command: Command) -> None:
        self._commands.append(command)

    def write(self, record: Record) -> None:
        """Fold a record in, and have it logged."""
        self._fold(record)
        self._commands.append(Write(record))

    def decide(self, time: float, boat: str, action: str, point: Point, reason: str) -> None:
        """Log a decision about a place, in local metres."""
        self.write(Decision(time, boat, action, round(point[0], 3), round(point[1], 3), reason))

    def go(self, time: float, boat: str, goal: Point, heading: float, homeward: str) -> int:
        """Send a boat to a goal, with its reason for going home if it has one. Return the goal's id."""
        self._goal_id += 1
        self.decide(time, boat, "go", goal, homeward)
        self.add(Go(boat, self._goal_id, *goal, *self._frame.to_degrees(*goal), heading, bool(homeward)))
        return self._goal_id

    def halt(self, time: float, boat: str, position: Point, heading: float, reason: str) -> None:
        """Tell a boat to stay where it is."""
        self.decide(time, boat, "halt", position, reason)
        self.add(Halt(boat, *position, *self._frame.to_degrees(*position), heading))

    def take(self) -> list[Command]:
        """The commands since the last call."""
        commands, self._commands = self._commands, []
        return commands

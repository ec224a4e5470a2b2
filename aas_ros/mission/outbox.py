"""Collects the commands that one event gives rise to."""

from aas_ros.mission.clock import Clock
from aas_ros.mission.events import Command, Go, Halt, Write
from aas_ros.mission.geo import Frame
from aas_ros.mission.history import History
from aas_ros.mission.records import Decision, Record
from aas_ros.mission.site import Point


class Outbox:
    """Whatever is written also goes into the history, and every order to a boat is written."""

    def __init__(self, frame: Frame, history: History, clock: Clock) -> None:
        self.history, self.clock = history, clock
        self.commands: list[Command] = []
        self._frame = frame
        self._goal_id = 0

    def write(self, record: Record) -> None:
        self.history.add(record)
        self.commands.append(Write(record))

    def decide(self, boat: str, action: str, point: Point, reason: str = "") -> None:
        self.write(Decision(self.clock.now, boat, action, round(point[0], 3), round(point[1], 3), reason))

    def go(self, boat: str, goal: Point, heading: float, reason: str) -> int:
        """Return the goal's id."""
        self._goal_id += 1
        self.decide(boat, "go", goal, reason)
        self.commands.append(Go(boat, self._goal_id, *goal, *self._frame.to_degrees(*goal), heading))
        return self._goal_id

    def halt(self, boat: str, position: Point, heading: float, reason: str) -> None:
        self.decide(boat, "halt", position, reason)
        self.commands.append(Halt(boat, *position, *self._frame.to_degrees(*position), heading))

    def take(self) -> list[Command]:
        commands, self.commands = self.commands, []
        return commands

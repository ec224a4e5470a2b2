"""What the operator sees."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from aas_ros.mission.records import Mark
from aas_ros.mission.site import Point


class _Word(str, Enum):
    """A member prints as its value, and equals it."""

    def __str__(self) -> str:
        return str(self.value)


class State(_Word):
    """Of a boat or of the mission. A running mission shows the state of its boat that comes first here."""

    SEARCHING = "searching"
    SAMPLING = "sampling"  # at a stop
    RETURNING = "returning"
    SUSPENDED = "suspended"  # the navigator is not ours; goes on when it is handed back
    HOLDING = "holding"  # halted by stale or unusable data; goes on by itself
    FAULT = "fault"  # halted until the operator starts again, or it is time to go home and it can
    HOME = "home"  # one boat of a fleet is done
    PAUSED = "paused"
    WAITING = "waiting"  # for the operator to start
    FINISHING = "finishing"  # the last verdicts are being worked out
    FINISHED = "finished"  # the trip is over
    RUNNING = "running"  # only in the log, for the mission
    STOPPED = "stopped"  # only in the log: the survey is closed


class NextStart(_Word):
    """What `start` will do."""

    NEW_SURVEY = "begin a new survey"
    NEW_TRIP = "go on with this survey, on a new trip"
    RESUME = "go on with this trip"


class LatestReading(NamedTuple):
    value: float  # raw
    age: float  # seconds


@dataclass(frozen=True)
class BoatStatus:
    name: str
    state: State
    reason: str
    position: Point | None
    goal: Point | None
    route: list[Point]  # from the position to the end of the plan
    minutes_left: float
    metres_left: float  # inf without a budget in metres
    troubles: list[str]  # silent or unusable inputs, also before the start; a halt that is not confirmed
    rejected_positions: dict[str, int]  # by reason
    heading: float = math.nan  # course over the ground, in radians anticlockwise from east
    home: Point | None = None
    metres_home: float = math.nan  # by water
    battery: float = math.nan  # 0 to 1
    depth: float = math.nan  # metres
    readings: dict[str, LatestReading] = field(default_factory=dict)  # by target


@dataclass(frozen=True)
class Status:
    state: State
    reason: str
    readings: int  # accepted, raw
    rejected: dict[str, int]  # raw readings by reason
    minutes: float  # of this trip's budget, used
    minutes_left: float  # for the boat with the most; the reserve is included
    metres_left: float
    samples_left: int | None
    unreachable: list[int]  # indices of regions
    boats: list[BoatStatus]
    next_start: NextStart = NextStart.NEW_SURVEY
    trip: int = 0  # counted from 1 within the survey
    marks: list[Mark] = field(default_factory=list)  # those that routes now go round

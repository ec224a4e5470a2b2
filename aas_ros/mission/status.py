"""What the operator sees."""

from dataclasses import dataclass

from aas_ros.mission.site import Point

WAITING = "waiting"  # for the operator to start
SEARCHING = "searching"
SAMPLING = "sampling"  # at a stop
RETURNING = "returning"
HOLDING = "holding"  # halted by stale or unusable data; goes on by itself
SUSPENDED = "suspended"  # the navigator is not ours; goes on when it is handed back
FAULT = "fault"  # halted until the operator starts again
PAUSED = "paused"
HOME = "home"  # one boat of a fleet is done
FINISHING = "finishing"  # the last verdicts are being worked out
FINISHED = "finished"

BUSIEST_FIRST = (SEARCHING, SAMPLING, RETURNING, SUSPENDED, HOLDING, FAULT, HOME, PAUSED, WAITING)


@dataclass(frozen=True)
class BoatStatus:
    name: str
    state: str
    reason: str
    position: Point | None
    goal: Point | None
    route: list[Point]  # from the position to the end of the plan
    minutes_left: float
    metres_left: float  # inf without a budget in metres
    troubles: list[str]  # silent or unusable inputs, also before the start
    rejected_positions: dict[str, int]  # by reason


@dataclass(frozen=True)
class Status:
    state: str
    reason: str
    readings: int  # accepted, raw
    rejected: dict[str, int]  # raw readings by reason
    minutes: float  # of the budget, used
    minutes_left: float  # for the boat with the most; the reserve is included
    metres_left: float
    samples_left: int | None
    unreachable: list[int]  # indices of regions
    boats: list[BoatStatus]

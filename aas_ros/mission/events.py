"""What goes into the mission (events) and what comes out (commands).

`time` is in seconds on the driver's one clock (ROS time in the node), for a measurement the moment it was taken.
`boat` and `target` are names from the settings. `x` and `y` are metres east and north of the datum.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

    from aas_ros.mission.jobs import Answer
    from aas_ros.mission.records import Record, Revision

Action = Literal["start", "pause", "stop", "home"]


@dataclass(frozen=True, slots=True)
class Fix:
    """A GPS position. The mission itself rejects NaN, 0°/0° and fixes far from the lake."""

    time: float
    boat: str
    latitude: float
    longitude: float
    valid: bool = True  # False when the receiver has no fix, whatever the coordinates say


@dataclass(frozen=True, slots=True)
class Pose:
    time: float
    boat: str
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Reading:
    """A raw sensor value, however bad."""

    time: float
    boat: str
    target: str
    value: float


@dataclass(frozen=True, slots=True)
class Immersion:
    time: float
    boat: str
    wet: bool


@dataclass(frozen=True, slots=True)
class Battery:
    time: float
    boat: str
    charge: float  # 0 to 1; NaN if unknown


@dataclass(frozen=True, slots=True)
class Depth:
    time: float
    boat: str
    metres: float  # of water under the sounder; NaN or 0 without an echo


@dataclass(frozen=True, slots=True)
class Fence:
    """The fence that the autopilot enforces, in longitude and latitude. It replaces the boat's last one."""

    time: float
    boat: str
    inside: "tuple[BaseGeometry, ...]" = ()  # the boat must stay inside all of these,
    outside: "tuple[BaseGeometry, ...]" = ()  # outside all of these,
    margin: float = 0.0  # and this many metres from their edges


@dataclass(frozen=True, slots=True)
class Control:
    """Would the navigator obey us now? Every link says so at first and at each change: until then it would not."""

    time: float
    boat: str
    ours: bool
    reason: str = ""  # why not, such as "disarmed" or "mode is MANUAL"
    driven: bool = False  # though not ours, it is known to be armed and driven, as by hand; so its readings count


@dataclass(frozen=True, slots=True)
class GoalResult:
    """`reached` is optional, as the mission also watches the position. `ignored` comes after the link's resends."""

    time: float
    boat: str
    goal_id: int
    result: Literal["reached", "aborted", "ignored"]
    reason: str = ""  # the navigator's own


@dataclass(frozen=True, slots=True)
class Operator:
    time: float
    action: Action
    reason: str = ""  # of a stop, where it is not the operator's own


@dataclass(frozen=True, slots=True)
class Tick:
    """The clock. Only ticks move the mission's time and its boats on, so send several a second."""

    time: float


@dataclass(frozen=True, slots=True)
class Fault:
    """Halts one boat, or all of them, until the operator starts again."""

    time: float
    boat: str | None
    reason: str
    may_return: bool = False  # the boat can still be steered, so it goes home when its budget says so


@dataclass(frozen=True, slots=True)
class Hold:
    """Holds every boat that is not going home, until one with no reason comes."""

    time: float
    reason: str


@dataclass(frozen=True, slots=True)
class Revise:
    time: float
    revision: "Revision"


@dataclass(frozen=True, slots=True)
class Computed:
    """What a `Compute` job returns."""

    answer: "Answer"


Measurement = Fix | Pose | Reading | Immersion | Battery | Depth
Event = Measurement | Fence | Control | GoalResult | Operator | Tick | Fault | Hold | Revise | Computed


@dataclass(frozen=True, slots=True)
class Go:
    """Drive straight to this point. It replaces the boat's last goal."""

    boat: str
    goal_id: int
    x: float
    y: float
    latitude: float
    longitude: float
    heading: float  # of the leg, in radians anticlockwise from east
    homeward: bool = False


@dataclass(frozen=True, slots=True)
class Halt:
    """Drop the goal and stay here: at the last good position, which is a few seconds old if the fix is lost."""

    boat: str
    x: float
    y: float
    latitude: float
    longitude: float
    heading: float = 0.0  # of the last leg


@dataclass(frozen=True, slots=True)
class Write:
    record: "Record"


@dataclass(frozen=True, slots=True)
class Compute:
    """Slow work. Run `job` on any thread and hand its result back. Only one is out at a time."""

    job: Callable[[], Computed]


Command = Go | Halt | Write | Compute

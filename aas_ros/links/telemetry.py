"""The latest of each thing that an autopilot has said, whichever way it came."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pyproj import Geod

T = TypeVar("T")
SILENCE = 4.0  # seconds after which a message no longer describes the present
MOTION_SECONDS = 1.0  # speed and course are measured over about this long
EARTH = Geod(ellps="WGS84")


def stopping_distance(speed: float) -> float:
    """Metres, from m/s: a second to react, then Rover's default deceleration of 1 m/s²."""
    return speed + speed**2 / 2


class GlobalPosition(NamedTuple):
    latitude: float
    longitude: float

    @property
    def known(self) -> bool:
        """An autopilot reports 0°/0° until its first fix."""
        return abs(self.latitude) <= 90 and abs(self.longitude) <= 180 and any(self)

    def metres_to(self, other: "GlobalPosition") -> float:
        """The distance over the ellipsoid."""
        return EARTH.inv(self.longitude, self.latitude, other.longitude, other.latitude)[2]


class Heartbeat(NamedTuple):
    armed: bool
    mode: str


class Gps(NamedTuple):
    place: GlobalPosition
    has_fix: bool


@dataclass
class Latest(Generic[T]):
    """One kind of message. `value` lapses to None when no newer one comes."""

    value: T | None = None
    new: bool = False  # it came since the last poll
    age: float = math.inf

    def put(self, value: T) -> None:
        """Take a message that has just come."""
        self.value, self.new, self.age = value, True, 0.0

    def grow_older(self, seconds: float) -> None:
        """Let the time between two polls pass."""
        if not self.new:
            self.age += seconds
        if self.age > SILENCE:
            self.value = None


class Telemetry:
    """A link puts messages in as they come, and calls `advance` before reading them and `mark_read` after."""

    def __init__(self) -> None:
        self.heartbeat: Latest[Heartbeat] = Latest()
        self.estimate: Latest[GlobalPosition] = Latest()  # the fused position, by which the autopilot steers
        self.gps: Latest[Gps] = Latest()
        self.echo: Latest[GlobalPosition] = Latest()  # the target in force, or else the loiter point
        self.charge: Latest[float] = Latest()  # 0 to 1; negative if unknown
        self.depth: Latest[float] = Latest()  # metres, from a sounder that is wired to the autopilot
        self.uptime: Latest[float] = Latest()  # seconds on the autopilot's own clock
        self._all = [latest for latest in vars(self).values() if isinstance(latest, Latest)]
        self._elapsed = 0.0
        self._track: deque[tuple[float, GlobalPosition]] = deque(maxlen=100)

    def advance(self, elapsed: float) -> None:
        """Move the clock on, once the messages of a poll are in."""
        for latest in self._all:
            latest.grow_older(elapsed - self._elapsed)
        self._elapsed = elapsed
        if self.estimate.new and self.position:
            self._track.append((elapsed, self.position))
            while len(self._track) > 2 and elapsed - self._track[1][0] >= MOTION_SECONDS:
                self._track.popleft()

    def mark_read(self) -> None:
        """End the poll: no message is new any more."""
        for latest in self._all:
            latest.new = False

    @property
    def position(self) -> GlobalPosition | None:
        """Where the autopilot believes it is, rightly or not."""
        place = self.estimate.value
        return place if place and place.known else None

    def stopping_point(self, furthest: float) -> GlobalPosition | None:
        """Where the boat would come to rest, at most `furthest` metres ahead. Sent back, it would turn a circle."""
        if self.position is None or not self._track or self._track[0][0] == self._track[-1][0]:
            return self.position
        (then, before), (now, here) = self._track[0], self._track[-1]
        course, _, metres = EARTH.inv(before.longitude, before.latitude, here.longitude, here.latitude)
        ahead = min(stopping_distance(metres / (now - then)), furthest)
        longitude, latitude, _ = EARTH.fwd(here.longitude, here.latitude, course, ahead)
        return GlobalPosition(latitude, longitude)

    def gps_agrees(self, tolerance: float) -> bool:
        """Whether the receiver is within `tolerance` metres of the estimate, which moves on without it."""
        gps, position = self.gps.value, self.position
        return bool(gps and gps.has_fix and position and position.metres_to(gps.place) <= tolerance)

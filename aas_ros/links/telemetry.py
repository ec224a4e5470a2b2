"""The latest of each thing that an autopilot has said, whichever way it came."""

import math
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pyproj import Geod

T = TypeVar("T")
SILENCE = 4.0  # seconds after which a message no longer describes the present
_EARTH = Geod(ellps="WGS84")


class Place(NamedTuple):
    latitude: float
    longitude: float

    @property
    def known(self) -> bool:
        """An autopilot reports 0°/0° until its first fix."""
        return abs(self.latitude) <= 90 and abs(self.longitude) <= 180 and any(self)

    def metres_to(self, other: "Place") -> float:
        return _EARTH.inv(self.longitude, self.latitude, other.longitude, other.latitude)[2]


class Heartbeat(NamedTuple):
    armed: bool
    mode: str


class Gps(NamedTuple):
    place: Place
    has_fix: bool


@dataclass
class Latest(Generic[T]):
    """One kind of message. `value` lapses to None when no newer one comes."""

    value: T | None = None
    new: bool = False  # it came since the last poll
    age: float = math.inf

    def put(self, value: T) -> None:
        self.value, self.new, self.age = value, True, 0.0

    def grow_older(self, seconds: float) -> None:
        if not self.new:
            self.age += seconds
        if self.age > SILENCE:
            self.value = None


class Telemetry:
    def __init__(self) -> None:
        self.heartbeat: Latest[Heartbeat] = Latest()
        self.estimate: Latest[Place] = Latest()  # the fused position, by which the autopilot steers
        self.gps: Latest[Gps] = Latest()
        self.echo: Latest[Place] = Latest()  # the target in force, or else the loiter point
        self.charge: Latest[float] = Latest()

    def grow_older(self, seconds: float) -> None:
        for latest in vars(self).values():
            latest.grow_older(seconds)

    def mark_read(self) -> None:
        for latest in vars(self).values():
            latest.new = False

    @property
    def position(self) -> Place | None:
        """Where the autopilot believes it is, rightly or not."""
        place = self.estimate.value
        return place if place and place.known else None

    def gps_agrees(self, tolerance: float) -> bool:
        """Whether the receiver backs the estimate, which moves on without it and is slow to jump back."""
        gps, position = self.gps.value, self.position
        return bool(gps and gps.has_fix and position and position.metres_to(gps.place) <= tolerance)

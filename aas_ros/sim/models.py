"""A boat and a sensor, for the in-process run and the simulation nodes alike."""

import math

import numpy as np

from aas_ros.settings import Target
from aas_ros.sim.fields import Field

LONGEST_STEP = 0.5  # seconds


class SimBoat:
    """Steers straight at its goal, as ArduPilot does. It turns at a limited rate, and slows in sharp turns."""

    def __init__(self, x: float, y: float, cruise_speed: float, turn_rate: float, heading: float = 0.0) -> None:
        self.x, self.y, self.heading = x, y, heading  # radians anticlockwise from east
        self.speed = 0.0
        self.goal: tuple[float, float] | None = None
        self.cruise_speed, self._turn_rate = cruise_speed, math.radians(turn_rate)

    def go(self, x: float, y: float) -> None:
        self.goal = (x, y)

    def step(self, seconds: float) -> None:
        steps = math.ceil(seconds / LONGEST_STEP)
        for _ in range(steps):
            self._move(seconds / steps)

    def _move(self, seconds: float) -> None:
        self.speed = 0.0
        if self.goal is None:
            return
        east, north = self.goal[0] - self.x, self.goal[1] - self.y
        distance = math.hypot(east, north)
        if distance < 0.01:
            self.goal = None
            return
        error = math.remainder(math.atan2(north, east) - self.heading, math.tau)
        turn = max(-self._turn_rate * seconds, min(self._turn_rate * seconds, error))
        self.heading = math.remainder(self.heading + turn, math.tau)
        self.speed = min(self.cruise_speed, distance / seconds) * max(math.cos(error - turn), 0.0) ** 2
        self.x += self.speed * seconds * math.cos(self.heading)
        self.y += self.speed * seconds * math.sin(self.heading)


class SimSensor:
    """A probe with a first-order lag, noise and the target's saturation. It starts settled."""

    def __init__(self, field: Field, target: Target, noise_std: float, rng: np.random.Generator) -> None:
        self._field, self._target, self._noise_std, self._rng = field, target, noise_std, rng
        self._offset, self._drift = target.accuracy * rng.standard_normal(), target.drift * rng.standard_normal()
        self._time: float | None = None
        self._water = self._probe = 0.0

    def read(self, time: float, x: float, y: float) -> float:
        """`time` is in seconds from the start of the simulation."""
        water, lag = self._field(x, y, time), self._target.response_time
        if self._time is None or not lag:
            self._probe = water
        else:
            self._probe += ((water + self._water) / 2 - self._probe) * -math.expm1(-abs(time - self._time) / lag)
        self._time, self._water = time, water
        value = self._probe + self._offset + self._drift * time / 3600 + self._noise_std * self._rng.standard_normal()
        return value if self._target.saturation is None else min(value, self._target.saturation)

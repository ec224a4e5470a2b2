"""A simulated probe, for the in-process run and the simulation nodes alike."""

import math

import numpy as np

from aas_ros.settings import Target
from aas_ros.sim.fields import Field


class SimSensor:
    """A probe with a first-order lag, noise and the target's saturation. It starts settled."""

    def __init__(self, field: Field, target: Target, noise_std: float, rng: np.random.Generator) -> None:
        self._field, self._target, self._noise_std, self._rng = field, target, noise_std, rng
        self._offset, self._drift = (
            (target.accuracy or 0.0) * rng.standard_normal(),
            target.drift * rng.standard_normal(),
        )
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

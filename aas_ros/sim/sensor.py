"""A simulated probe, for the in-process run and the simulation nodes alike."""

import math
from collections import deque

import numpy as np

from aas_ros.settings import SimSettings, Target
from aas_ros.sim.fields import Field


class SimSensor:
    """A probe with a delay, a first-order lag, noise and the target's saturation. It starts settled."""

    def __init__(self, field: Field, target: Target, sim: SimSettings, rng: np.random.Generator) -> None:
        self._field, self._rng, self._noise_std = field, rng, sim.noise * field.spread
        self._response_time = target.response_time if sim.response_time is None else sim.response_time
        self._delay = (target.delay if sim.delay is None else sim.delay) or 0.0
        self._top = math.inf if target.saturation is None else target.saturation
        self._offset = (target.accuracy or 0.0) * rng.standard_normal()
        self._drift = target.drift * rng.standard_normal()
        self._hose: deque[tuple[float, float]] = deque()  # when each parcel of water came in, and its value
        self._time: float | None = None
        self._water = self._probe = 0.0

    def read(self, time: float, x: float, y: float) -> float:
        """The reading at a place. `time` is in seconds from the start of the simulation."""
        self._hose.append((time, self._field(x, y, time)))
        while len(self._hose) > 1 and not time - self._delay < self._hose[1][0] <= time:
            self._hose.popleft()
        water = self._hose[0][1]
        if self._time is None or not self._response_time:
            self._probe = water
        else:
            share = -math.expm1(-abs(time - self._time) / self._response_time)
            self._probe += ((water + self._water) / 2 - self._probe) * share
        self._time, self._water = time, water
        error = self._offset + self._drift * time / 3600 + self._noise_std * self._rng.standard_normal()
        return min(self._probe + error, self._top)

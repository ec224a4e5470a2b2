"""Which water a reading comes from, when the probe is slow or is fed through a hose."""

from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Footprint

TRAIL_SEGMENTS = 32  # of track that a reading can remember
FORGOTTEN = 0.0025  # a smaller share of a reading is given to the stretch after it


class Probe(NamedTuple):
    """It reads ∫ f(x(t − delay − s)) exp(−s/τ) / τ ds, where τ is the response time. Both are in seconds."""

    response_time: float = 0.0
    delay: float = 0.0

    @property
    def lag(self) -> float:
        """The mean age of the water in a reading."""
        return self.response_time + self.delay

    def shares(self, starts: Array, durations: Array) -> Array:
        """The share of each of n segments' mean reading that comes from each of the k stretches that lead up to it.

        `starts` is (n, k): when each stretch began, in seconds after the segment did, which is the last stretch.
        The oldest takes the tail. With u = −start − delay and v = u + duration, the share from before a start is

            [min(v, 0) − min(u, 0) + τ (exp(−max(u, 0)/τ) − exp(−max(v, 0)/τ))] / duration.
        """
        tau, duration = max(self.response_time, 1e-9), np.maximum(durations, 1e-3)[:, None]
        u = -starts[:, 1:] - self.delay
        v = u + duration
        faded = np.exp(-np.minimum(u.clip(0) / tau, 50)) - np.exp(-np.minimum(v.clip(0) / tau, 50))
        before = (np.minimum(v, 0) - np.minimum(u, 0) + tau * faded) / duration
        before = np.where(before < FORGOTTEN, 0.0, np.where(before > 1 - 1e-9, 1.0, before))
        return np.diff(before, prepend=0.0, append=1.0, axis=1).clip(0)


class Trail(NamedTuple):
    """A segment of track, last, and those that led up to it without a break."""

    points: Array  # (k, d) their centres
    starts: Array  # (k,) when each began
    end: float

    def footprint(self, probe: Probe) -> Footprint:
        """The water that the segment's mean reading comes from."""
        shares = probe.shares(self.starts[None] - self.starts[-1], np.array([self.end - self.starts[-1]]))[0]
        return Footprint(self.points[shares > 0], shares[shares > 0])

"""What readings are worth to a region.

Each reward is a function of two numbers a region: z = Φ⁻¹(probability that it passes the limit), and ρ², the
share of its variance that the readings would remove (ν²/β² in the paper). Each rises with ρ².
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtr

from aas_ros.core.arrays import Array

FLAGGED = -40.0  # the z that leaves a region out: flagging it again gains nothing


class Reward(Protocol):
    def __call__(self, z: Array, explained: Array) -> Array: ...


@dataclass(frozen=True)
class NewFlags:
    """Equation 29, divided through by β: Φ((z − z_θ √(1 − ρ²)) / ρ)."""

    threshold: float  # z_θ = Φ⁻¹(confidence)

    def __call__(self, z: Array, explained: Array) -> Array:
        return ndtr((z - self.threshold * np.sqrt(1 - explained)) / np.sqrt(explained + 1e-30))


@dataclass(frozen=True)
class Progress:
    """The expected rise of a softened flag, S((z − z_θ) / softness), and of a softened clear.

    The hard step pays in full for nudging a region just over the line, and nothing for bringing it close.
    """

    threshold: float
    softness: float
    clear_weight: float = 0.0

    def __call__(self, z: Array, explained: Array) -> Array:
        left = 1 - explained
        line, spread = self.threshold * np.sqrt(left), np.sqrt(explained + self.softness**2 * left)
        gain = _step((z - line) / spread) - _step((z - self.threshold) / self.softness)
        if self.clear_weight:
            clears = _step((-z - line) / spread) - _step((-z - self.threshold) / self.softness)
            gain += self.clear_weight * (z > -self.threshold) * clears
        return gain


@dataclass(frozen=True)
class Knowledge:
    """Variance removed, most of all near the limit. It never underflows, so it serves when all else does."""

    def __call__(self, z: Array, explained: Array) -> Array:
        return explained / (1 + z**2)


def _step(x: Array) -> Array:
    """Φ to within 2e-4, and several times quicker."""
    return 0.5 + 0.5 * np.tanh(x * (0.7978846 + 0.0356774 * x * x))

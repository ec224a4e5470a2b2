"""What readings are worth to a region.

Each reward is a function of two numbers per region: z = Φ⁻¹(probability that it passes the limit), and ρ², the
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
        return _normal_cdf((z - self.threshold * np.sqrt(1 - explained)) / np.sqrt(explained + 1e-30))


@dataclass(frozen=True)
class SoftFlags:
    """The expected rise of a softened flag, S((z − z_θ) / softness), and of a softened clear.

    The hard step pays in full for nudging a region just over the line, and nothing for bringing it close.
    With S = Φ and s the softness, it is Φ((z − z_θ √(1 − ρ²)) / √(ρ² + s² (1 − ρ²))) − Φ((z − z_θ) / s).
    """

    threshold: float
    softness: float
    clear_weight: float = 0.0

    def __call__(self, z: Array, explained: Array) -> Array:
        left = 1 - explained
        line, spread = self.threshold * np.sqrt(left), np.sqrt(explained + self.softness**2 * left)
        gain = _normal_cdf((z - line) / spread) - _normal_cdf((z - self.threshold) / self.softness)
        if self.clear_weight:
            clears = _normal_cdf((-z - line) / spread) - _normal_cdf((-z - self.threshold) / self.softness)
            gain += self.clear_weight * (z > -self.threshold) * clears
        return gain


@dataclass(frozen=True)
class Knowledge:
    """Variance removed, most of all near the limit. It never underflows, so it serves when all else does."""

    def __call__(self, z: Array, explained: Array) -> Array:
        return explained / (1 + z**2)


def _normal_cdf(x: Array) -> Array:
    """Φ. Single precision, in which candidates are scored, gets a quicker form: within 0.6% down to Φ(−5)."""
    if x.dtype != np.float32:
        return ndtr(x)
    x = np.maximum(np.minimum(x, 8), -9)
    square = x * x
    minus_logit = x * (-1.5932766 - square * (0.07543197 + square * (-9.397101e-4 + square * 7.704759e-6)))
    return 1 / (1 + np.exp(minus_logit))

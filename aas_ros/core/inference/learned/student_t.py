"""A weighted set of Student-t beliefs, each about a warped version of the same quantities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr, stdtr

from aas_ros.core.arrays import Array


@dataclass
class StudentMixture:
    """M weighted Student-t beliefs about the warped field at n places or regions."""

    weights: Array  # (M,)
    location: Array  # (M, n)
    variance: Array  # (M, n) squared scale
    centre: Array  # (M, 1) of the warp
    width: Array  # (M, 1)
    height: Array  # (M, n) or (M, 1): the width, raised by the field's variation within a region
    freedom: float

    def tail(self, level: Array, error: Array) -> tuple[Array, Array]:
        """The probabilities below and above a standardised `level`, each accurate when small."""
        offset = (level - self.centre) / self.height
        slope = self.width / self.height / np.sqrt(1 + offset**2)
        t = (self.location - self.width * np.arcsinh(offset)) / np.sqrt(self.variance + (slope * error) ** 2)
        lesser = stdtr(self.freedom, -np.abs(t)) if np.isfinite(self.freedom) else ndtr(-np.abs(t))
        return self.weights @ np.where(t > 0, lesser, 1 - lesser), self.weights @ np.where(t > 0, 1 - lesser, lesser)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """Each member's mean and variance once unwarped, by Gauss–Hermite: both (M, n)."""
        nodes, mass = hermegauss(4)
        std = np.sqrt(self.variance / (1 - 2 / self.freedom))
        warped = (self.location + nodes[:, None, None] * std) / self.width
        values = self.centre + self.height * np.sinh(warped.clip(-20, 20))
        mean = np.average(values, 0, mass)
        return mean, np.average((values - mean) ** 2, 0, mass)

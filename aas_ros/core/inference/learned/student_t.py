"""A weighted set of Student-t distributions, each of a warped version of the same quantities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr, stdtr

from aas_ros.core.arrays import Array

MUCH_FREEDOM = 30
_NODES, _MASS = hermegauss(4)


@dataclass
class StudentMixture:
    """M members, about the standardised field u at n places or regions.

    A member's g is Student-t, and u = centre + height · sinh(g / width). Beyond `bounds` the sinh goes on as a
    straight line, since no reading speaks for an exponential out there.
    """

    weights: Array  # (M,)
    location: Array  # (M, n)
    variance: Array  # (M, n) squared scale
    centre: Array  # (M, 1) of the warp
    width: Array  # (M, 1)
    height: Array  # (M, n) or (M, 1): the width, raised by the field's variation within a region
    freedom: float
    bounds: tuple[float, float]

    def tail(self, level: Array, error: Array) -> tuple[Array, Array]:
        """The (n,) probabilities below and above a standardised `level`, each accurate when small."""
        within = np.clip(level, *self.bounds)
        offset = (within - self.centre) / self.height
        slope = self.width / self.height / np.sqrt(1 + offset**2)
        warped = self.width * np.arcsinh(offset) + slope * (level - within)
        t = (self.location - warped) / np.sqrt(self.variance + (slope * error) ** 2)
        lesser = _student_tail(np.abs(t), self.freedom)
        return self.weights @ np.where(t > 0, lesser, 1 - lesser), self.weights @ np.where(t > 0, 1 - lesser, lesser)

    def unwarp(self, warped: Array) -> Array:
        """From (..., M, n) values of g to those of u."""
        low, high = (np.arcsinh((bound - self.centre) / self.height) for bound in self.bounds)
        scaled = warped / self.width
        sinh = np.sinh(within := np.clip(scaled, low, high))
        return self.centre + self.height * (sinh + np.sqrt(1 + sinh**2) * (scaled - within))

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """Each member's mean and variance of u, by Gauss–Hermite: both (M, n)."""
        std = np.sqrt(self.variance / (1 - 2 / self.freedom))
        values = self.unwarp(self.location + _NODES[:, None, None] * std)
        mean = np.average(values, 0, _MASS)
        return mean, np.average((values - mean) ** 2, 0, _MASS)

    def take(self, members: Array) -> "StudentMixture":
        """Some of the members, in a new order."""
        parts = (self.weights, self.location, self.variance, self.centre, self.width, self.height)
        weights, location, variance, centre, width, height = (part[members] for part in parts)
        return StudentMixture(weights, location, variance, centre, width, height, self.freedom, self.bounds)

    def heavy_tails(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Random factors √(ν / χ²), which turn normal draws into Student-t ones."""
        return (
            np.sqrt(self.freedom / rng.chisquare(self.freedom, shape)) if np.isfinite(self.freedom) else np.ones(shape)
        )


def _student_tail(t: Array, freedom: float) -> Array:
    """P(T > t). With much freedom ν, Wallace's Φ(−(8ν + 1)/(8ν + 3) √(ν log(1 + t²/ν))) is within 10⁻⁴, and quicker."""
    if freedom < MUCH_FREEDOM:
        return stdtr(freedom, -t)
    if np.isfinite(freedom):
        t = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))
    return ndtr(-t)

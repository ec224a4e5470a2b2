"""Weighted averages of the field. A region, a point reading and a lagged reading along a track are each one.

Whatever is not a closed form is a weighted set of nodes. Its covariances are then exact for that set, so the
approximation can never give a negative variance.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import erf, ndtr

from aas_ros.core.arrays import Array
from aas_ros.core.inference.kernels import Kernel

BLOCK = 100_000  # kernel values computed at once: they stay in cache


class Footprint(NamedTuple):
    """Where one reading comes from: the average of the field at (k, d) `points` with (k,) `weights`."""

    points: Array
    weights: Array


@dataclass(eq=False)
class Nodes:
    """n averages of the field at m shared points."""

    points: Array  # (m, d)
    weights: csr_array | None = None  # (n, m); None: each point on its own
    lifted: Array | None = None  # the points with their folds, once a kernel has needed them
    _variances: dict[Kernel, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.points) if self.weights is None else self.weights.shape[0]

    def average(self, at_points: Array) -> Array:
        """Turn (m, ...) values at the points into (n, ...) averages."""
        return at_points if self.weights is None else self.weights @ at_points

    @cached_property
    def centres(self) -> Array:
        return self.average(self.points)

    def take(self, rows: Array | slice) -> "Nodes":
        """Return some of the averages, with only the points they use."""
        used, weights = rows, None
        if self.weights is not None:
            chosen = self.weights[rows]
            used, columns = np.unique(chosen.indices, return_inverse=True)
            weights = csr_array((chosen.data, columns, chosen.indptr), shape=(chosen.shape[0], len(used)))
        return Nodes(self.points[used], weights, None if self.lifted is None else self.lifted[used])

    def coordinates(self, kernel: Kernel) -> Array:
        """The points as the kernel takes them."""
        if kernel.water is None:
            return self.points
        if self.lifted is None:
            self.lifted = kernel.water.lift(self.points)
        return self.lifted

    def covariance(self, kernel: Kernel, other: "Nodes") -> Array:
        """Prior covariance with other averages, (n, n_other): equation 11."""
        ours, theirs = self.coordinates(kernel), other.coordinates(kernel)
        if self.weights is None:
            return other.average(kernel.between(theirs, ours)).T
        step, ours, theirs = max(16, BLOCK // max(1, len(ours))), kernel.scaled(ours), kernel.scaled(theirs)
        blocks = [theirs[start : start + step] for start in range(0, len(theirs) or 1, step)]
        return other.average(np.vstack([self.average(kernel.between_scaled(ours, block)).T for block in blocks])).T

    def variance(self, kernel: Kernel) -> Array:
        """Prior variance of each average, (n,): equation 13."""
        if self.weights is None:
            return np.ones(len(self))
        if kernel not in self._variances:
            self._variances[kernel] = self._double_sums(kernel, self.weights)
        return self._variances[kernel]

    def _double_sums(self, kernel: Kernel, weights: csr_array) -> Array:
        result, sizes = np.empty(len(self)), np.diff(weights.indptr)
        scaled = kernel.scaled(self.coordinates(kernel))
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * size**2 // BLOCK)):
                entries = weights.indptr[rows, None] + np.arange(size)
                points, mass = scaled[weights.indices[entries]], weights.data[entries]
                correlation = kernel.among_scaled(points)
                result[rows] = (mass[:, None] @ correlation @ mass[:, :, None]).ravel()
        return result


class Boxes:
    """Uniform averages over boxes, in closed form under a squared-exponential kernel along the axes."""

    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high = low, high  # (n, d) corners
        self._axes = []  # on a grid, many boxes share each interval
        for ends in (low + 1j * high).T:
            intervals, which = np.unique(ends, return_inverse=True)
            self._axes.append((np.stack([intervals.real, intervals.imag])[:, :, None], which))

    def __len__(self) -> int:
        return len(self.low)

    def take(self, rows: Array | slice) -> "Boxes":
        return Boxes(self.low[rows], self.high[rows])

    def covariance(self, kernel: Kernel, other: Nodes) -> Array:
        """Equation 11: the product over axes of √(2π) ℓ [Φ((high − x)/ℓ) − Φ((low − x)/ℓ)] / (high − low)."""
        result: Array = np.ones(())
        for (ends, which), length, x in zip(self._axes, kernel.lengths, other.points.T, strict=True):
            below = ndtr(((ends - x) / length).clip(-8))
            result = result * ((below[1] - below[0]) * (2.5066282746310002 * length / (ends[1] - ends[0])))[which]
        return other.average(result.T).T

    def variance(self, kernel: Kernel) -> Array:
        """Equation 13: the product over axes of [√(2π) w erf(w/√2) + 2 exp(−w²/2) − 2] / w², w = width / ℓ."""
        width = (self.high - self.low) / kernel.lengths
        inner = np.sqrt(2 * np.pi) * width * erf(width / np.sqrt(2)) + 2 * np.expm1(-(width**2) / 2)
        return (inner / width**2).prod(1)


Averages = Nodes | Boxes

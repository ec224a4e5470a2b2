"""Correlation between two points of the field."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from aas_ros.core.arrays import Array
from aas_ros.core.inference.water import WaterMap

# Each takes squared distances in length scales, and may overwrite them.


def _matern12(squared: Array) -> Array:
    """exp(−r)"""
    return _decay(np.sqrt(squared, out=squared))


def _matern32(squared: Array) -> Array:
    """(1 + s) exp(−s), with s = √3 r"""
    squared *= 3
    s = np.sqrt(squared, out=squared)
    polynomial = 1 + s
    polynomial *= _decay(s)
    return polynomial


def _matern52(squared: Array) -> Array:
    """(1 + s + s²/3) exp(−s), with s = √5 r"""
    s = np.sqrt(5 * squared)
    squared *= 5 / 3
    squared += s
    squared += 1
    squared *= _decay(s)
    return squared


def _squared_exponential(squared: Array) -> Array:
    """exp(−r²/2), equation 31"""
    squared *= 0.5
    return _decay(squared)


def _cauchy(squared: Array) -> Array:
    """1 / √(1 + 3r²): smooth close by, with variation at every longer scale"""
    squared *= 3
    squared += 1
    return np.reciprocal(np.sqrt(squared, out=squared), out=squared)


def _decay(exponent: Array) -> Array:
    """exp(−exponent) in place, stopping at 1e-26: subnormal numbers would slow every later product."""
    np.minimum(exponent, 60, out=exponent)
    return np.exp(np.negative(exponent, out=exponent), out=exponent)


FAMILIES: dict[str, Callable[[Array], Array]] = {
    "matern12": _matern12,
    "matern32": _matern32,
    "matern52": _matern52,
    "se": _squared_exponential,
    "cauchy": _cauchy,
}


@dataclass(frozen=True)
class Kernel:
    """A kernel with variance 1."""

    family: str
    lengths: tuple[float, ...]  # one length scale per axis
    angle: float = 0.0  # of the first axis, degrees anticlockwise from east
    water: WaterMap | None = None  # if given, distance is by water: points then come with their folds

    @cached_property
    def _to_length_scales(self) -> Array:
        rotation = np.eye(len(self.lengths))
        if self.angle:
            cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
            rotation[:2, :2] = [[cos, -sin], [sin, cos]]
        return rotation / self.lengths

    def scaled(self, offsets: Array) -> Array:
        """Express (..., d) points or offsets in length scales. Any folds follow the d coordinates."""
        dimension = len(self.lengths)
        scaled = offsets[..., :dimension] @ self._to_length_scales
        if offsets.shape[-1] == dimension:
            return scaled
        return np.concatenate([scaled, offsets[..., dimension:] / np.prod(self.lengths) ** (1 / dimension)], axis=-1)

    def between(self, a: Array, b: Array) -> Array:
        """Correlation of (n, d) points with (m, d) points: (n, m)."""
        if len(b) < len(a):  # cdist is quickest with the long side second
            return self.between(b, a).T
        return self.between_scaled(self.scaled(a), self.scaled(b))

    def between_scaled(self, a: Array, b: Array) -> Array:
        """The same, for points that are in length scales already."""
        return FAMILIES[self.family](cdist(a, b, "sqeuclidean"))

    def among_scaled(self, groups: Array) -> Array:
        """Correlation within each of (n, k, d) groups of points in length scales: (n, k, k)."""
        groups = groups - groups[:, :1]
        squares = np.einsum("nkd,nkd->nk", groups, groups)
        return FAMILIES[self.family](
            (squares[:, :, None] + squares[:, None] - 2 * groups @ groups.swapaxes(1, 2)).clip(0)
        )

    def at_most(self, gaps: Array) -> Array:
        """An upper bound on the correlation across offsets no smaller than the (..., d) `gaps` on each axis."""
        scaled = gaps / (max(self.lengths) if self.angle else np.array(self.lengths))
        return FAMILIES[self.family](np.einsum("...d,...d->...", scaled, scaled))

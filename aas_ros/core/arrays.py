"""Small array helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from aas_ros.core.errors import InputError

Array = NDArray[Any]


def finite(name: str, values: Any) -> Array:
    """Return a float copy of `values`, all of them finite."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} must not hold masked values")
    try:
        if np.asarray(values).dtype.kind in "cmM":
            raise TypeError
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must hold only numbers, in rows of equal length") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds {array[~np.isfinite(array)].flat[0]}")
    return array


def unmasked(values: Any) -> tuple[Any, Array]:
    """Return `values` with zeros where it is masked, and the mask, which is one False if it has none."""
    if not isinstance(values, np.ma.MaskedArray):
        return values, np.zeros((), bool)
    mask = np.ma.getmaskarray(values)
    return np.where(mask, np.zeros((), values.dtype), values.data), mask


def as_points(name: str, points: Any, dimension: int) -> Array:
    """Return one point or many as an (n, dimension) array."""
    array = finite(name, points)
    if array.size and (array.ndim not in (1, 2) or array.shape[-1] != dimension):
        raise InputError(f"{name} must have {dimension} coordinates per point, not shape {array.shape}")
    return array.reshape(-1, dimension)


def lattice(*axes: Array) -> Array:
    """Return every combination of the axes' values as rows, the first axis changing fastest."""
    return np.stack(np.meshgrid(*axes[::-1], indexing="ij")[::-1], -1).reshape(-1, len(axes))


def with_room(buffer: Array, rows: int, square: bool = False) -> Array:
    """Return `buffer`, or a zero-padded copy, with at least `rows` rows (and columns, if square)."""
    if rows <= len(buffer):
        return buffer
    size = rows + max(64, rows // 4)
    larger = np.zeros((size, size if square else buffer.shape[1]))
    larger[: len(buffer), : buffer.shape[1]] = buffer
    return larger


def first_best(scores: Array) -> int:
    """Return the first index within round-off of the maximum, so that ties do not hang on units or origin."""
    best = scores.max()
    return int((scores >= best - 1e-5 * abs(best)).argmax())


def largest(scores: Array, count: int) -> Array:
    """Return the indices of the `count` largest scores, largest first; single precision settles near-ties."""
    return np.argsort(-scores.astype(np.float32), kind="stable")[:count]


def spread_out(points: Array, count: int, taken: Array | None = None, first: int = 0) -> list[int]:
    """Return `count` indices, each point the farthest from those before it and from `taken` (else from `first`)."""
    chosen: list[int] = []
    if taken is None or not len(taken):
        chosen, taken = [first], points[[first]]
    distances = cKDTree(taken).query(points)[0]
    while len(chosen) < count:
        chosen.append(first_best(distances))
        np.minimum(distances, cdist(points[chosen[-1:]], points)[0], out=distances)
    return chosen

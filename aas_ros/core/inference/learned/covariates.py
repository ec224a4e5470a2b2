"""Named things that are known everywhere and may go with the field: the shore, coves, and earlier maps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array, as_points, finite
from aas_ros.core.errors import InputError

SHORE_WIDTH = 0.4  # regions, within which nearness to the shore falls to 1/e; set by the `lakes` benchmark
ENCLOSURE_WIDTH = 0.6  # regions: the standard deviation of the window in which land is counted
MOST_PIXELS_ACROSS = 600
HINT_PIXELS = 4  # that are blended at a point
HINT_REACH = 3.0  # of its own spacings, beyond which a hint says nothing


class Hint(NamedTuple):
    """An earlier map: (n, d) points in metres, and (n,) values in any unit."""

    name: str
    points: Any
    values: Any


class Covariate(NamedTuple):
    """The field's mean has a term β · at(x), where β is 0 or else normal."""

    name: str
    at: Callable[[Array], Array]  # from (n, d) points to (n,) values
    spread: float  # the standard deviation of β, in those of the field
    is_hint: bool = False


def covariates(
    lake: shapely.Geometry | None, resolution: float, hints: Sequence[Hint], dimension: int
) -> list[Covariate]:
    """Those of a `lake`, if its shore is known, and one per hint."""
    found = [Covariate(hint.name, _hint(hint, dimension, resolution), 1.0, is_hint=True) for hint in hints]
    if lake is not None:
        found.append(Covariate("shore", _shore(lake, SHORE_WIDTH * resolution), 2.0))
        found.append(Covariate("enclosure", _enclosure(lake, ENCLOSURE_WIDTH * resolution), 3.0))
    return found


def _shore(lake: shapely.Geometry, width: float) -> Callable[[Array], Array]:
    """exp(−distance from the shore / width)"""
    seamless = lake.buffer(width * 1e-4, join_style="mitre")
    tree = cKDTree(shapely.get_coordinates(seamless.boundary.segmentize(max(width / 8, seamless.length / 1e5))))
    return lambda points: np.exp(-tree.query(points, distance_upper_bound=10 * width)[0] / width)


def _enclosure(lake: shapely.Geometry, width: float) -> Callable[[Array], Array]:
    """The share of land in a Gaussian window: 0 in open water, a half on a straight shore, and more in a cove."""
    low, high = np.reshape(lake.bounds, (2, 2))
    pixel = max(width / 4, (high - low).max() / MOST_PIXELS_ACROSS)
    x, y = (np.arange(start + pixel / 2, end + pixel, pixel) for start, end in zip(low, high, strict=True))
    shapely.prepare(lake)
    land = ~shapely.intersects_xy(lake, x[:, None], y)
    share = ndimage.gaussian_filter(land.astype(float), width / pixel, mode="constant", cval=1.0)
    return lambda points: ndimage.map_coordinates(share, ((points - low) / pixel - 0.5).T, order=1, mode="nearest")


def _hint(hint: Hint, dimension: int, resolution: float) -> Callable[[Array], Array]:
    """Its values, standardised and with their tails drawn in, blended by inverse distance. It fades to 0 in gaps."""
    points, values = as_points(f"hint {hint.name}", hint.points, dimension), finite(f"hint {hint.name}", hint.values)
    if values.shape != (len(points),) or not len(points):
        raise InputError(f"hint {hint.name} needs one or more points, and one value for each")
    values = values - np.median(values)
    values = np.arcsinh(values / (2 * np.abs(values).mean() or 1.0))
    values = (values - values.mean()) / (values.std() or 1.0)
    tree, count = cKDTree(points), min(HINT_PIXELS, len(points))
    spacing = float(np.median(tree.query(points, 2)[0][:, 1])) if len(points) > 1 else resolution
    reach = max(HINT_REACH * spacing, resolution)

    def at(places: Array) -> Array:
        gaps, near = tree.query(places, list(range(1, count + 1)))
        weights = 1 / (gaps**2 + (0.25 * spacing) ** 2 + 1e-12)
        return (weights * values[near]).sum(1) / weights.sum(1) / (1 + (gaps[:, 0] / reach) ** 4)

    return at

"""The area of water that is past the limit, from joint draws of the field.

In one draw f, the area is A · mean_i [f(x_i) is past the limit], over points x_i spread evenly on water of area A. The
errors at nearby points go together, so the spread of that area cannot be had from each point's own probability.
"""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.inference.rules import UNSEEN_CHANCE
from aas_ros.core.search import AreaSearch
from aas_ros.mission.outcome import INTERVAL, Extent

DRAWS = 400  # the ends of the interval then scatter by about 3% of its width
LAKE_POINTS, REGION_POINTS = 1_200, (25, 400)  # the fewest and the most in a region
POINTS_IN_ALL_REGIONS = 4_000  # shared out among them
MOST_REGIONS = 400  # with an area of their own
GOLDEN = (math.sqrt(5) - 1) / 2


def lake_extent(search: AreaSearch, lake: BaseGeometry) -> Extent:
    """The area past the limit in the whole lake."""
    return _extents(search, [lake], LAKE_POINTS)[0]


def region_extents(search: AreaSearch) -> tuple[Extent, ...]:
    """The area past the limit in each region; nothing where there are more than MOST_REGIONS."""
    shapes = list(search.regions.shapes)
    if len(shapes) > MOST_REGIONS:
        return ()
    count = int(np.clip(POINTS_IN_ALL_REGIONS // len(shapes), *REGION_POINTS))
    together = LAKE_POINTS // count
    batches = (shapes[first : first + together] for first in range(0, len(shapes), together))
    return tuple(extent for batch in batches for extent in _extents(search, batch, count))


def _extents(search: AreaSearch, shapes: list[BaseGeometry], count: int) -> list[Extent]:
    if search.in_pilot or not search.count:
        return [Extent(0.0, None, shape.area) for shape in shapes]
    groups = [_even_points(shape, count) for shape in shapes]
    points, cuts = np.vstack(groups), np.cumsum([len(group) for group in groups])[:-1]
    past, read = (
        np.split(search.past_limit(search.draws(points, DRAWS, 0)), cuts, axis=1),
        np.split(search.near(points), cuts),
    )
    return [_extent(*each) for each in zip(past, read, shapely.area(shapes).tolist(), strict=True)]


def _extent(past: np.ndarray, read: np.ndarray, area: float) -> Extent:
    """From (draws, n) booleans, and the (n,) mask of the points that are near a reading.

    Nothing is known of the others, so the interval runs from none of them being past the limit to all.
    Counting points has an error of its own. The edge of a patch of k points passes about 4√k of them, and each of
    those is off by a uniform share of its pixel, with variance 1/12. That error is added to each draw.
    """
    counts, points = past[:, read].sum(axis=1), past.shape[1]
    variance = 4 * np.sqrt(np.minimum(counts, read.sum() - counts)) / 12
    blurred = counts + np.sqrt(variance) * np.random.default_rng(0).standard_normal(len(counts))
    seen = np.quantile(blurred, [(1 - INTERVAL) / 2, 0.5, (1 + INTERVAL) / 2]).clip(0, read.sum())
    unseen = np.array([0, np.maximum(past[:, ~read].mean(axis=0), UNSEEN_CHANCE).sum(), (~read).sum()])
    return Extent(*(area * (seen + unseen) / points).tolist())


def _even_points(shape: BaseGeometry, count: int) -> np.ndarray:
    """About (count, 2). Each row and column is shifted against the last, so that no straight edge lines up."""
    step = math.sqrt(shape.area / count)
    west, south, east, north = shape.bounds
    step = max(step, math.sqrt((east - west) * (north - south) / (1_000 * count)))  # bounds the work on a thin shape
    column, row = np.meshgrid(np.arange(-1, (east - west) / step + 1), np.arange(-1, (north - south) / step + 1))
    x = west + step * (column + (0.5 + row * GOLDEN) % 1)
    y = south + step * (row + (0.5 + column * GOLDEN) % 1)
    shapely.prepare(shape)
    inside = shapely.contains_xy(shape, x, y)
    return (
        np.column_stack([x[inside], y[inside]]) if inside.any() else shapely.get_coordinates(shape.point_on_surface())
    )

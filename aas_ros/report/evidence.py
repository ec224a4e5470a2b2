"""What the raw readings show without any model: each region's own, and the water that none came from."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree
from shapely.geometry.base import BaseGeometry

NUDGE = 1e-6  # metres; puts a reading on the edge between two regions into just one
STEPS_ACROSS = 150  # the largest gap is sought on a grid with about this number squared of points on the water


class ReadingsInRegion(NamedTuple):
    """The accepted readings in one region. The figures are None where it has none."""

    readings: int = 0
    read_mean: float | None = None
    read_min: float | None = None
    read_max: float | None = None


class Gap(NamedTuple):
    """The largest circle of open water that holds no reading, in metres."""

    x: float
    y: float
    diameter: float
    farthest: float  # from any of the water to its nearest reading, in a straight line


def own_readings(shapes: np.ndarray, points: np.ndarray, values: np.ndarray) -> list[ReadingsInRegion]:
    """For each of the shapes, from (n, 2) points and their (n,) values."""
    order = np.argsort(points[:, 0])
    x, y, values = points[order, 0] + NUDGE, points[order, 1] + NUDGE, values[order]
    shapely.prepare(shapes)
    results = []
    for shape, (west, south, east, north) in zip(shapes, shapely.bounds(shapes), strict=True):
        first, last = np.searchsorted(x, [west, east])
        near = first + np.flatnonzero((south <= y[first:last]) & (y[first:last] <= north))
        own = values[near[shapely.contains_xy(shape, x[near], y[near])]]
        if len(own):
            least, greatest = float(own.min()), float(own.max())
            results.append(
                ReadingsInRegion(len(own), min(max(float(f"{own.mean():.9g}"), least), greatest), least, greatest)
            )
        else:
            results.append(ReadingsInRegion())
    return results


def largest_gap(lake: BaseGeometry, points: np.ndarray) -> Gap | None:
    """Between (n, 2) points and the shore. None without points."""
    if not len(points):
        return None
    west, south, east, north = lake.bounds
    step = np.sqrt(max(lake.area, lake.envelope.area / 20)) / STEPS_ACROSS
    x, y = np.meshgrid(np.arange(west, east, step), np.arange(south, north, step))
    shapely.prepare(lake)
    wet, shore = shapely.contains_xy(lake, x, y), shapely.get_coordinates(lake.segmentize(step))
    water = np.vstack([np.column_stack([x[wet], y[wet]]), shore])
    pixels = np.round(points / (step / 2))
    apart = points[np.unique(pixels[:, 0] * 1e7 + pixels[:, 1], return_index=True)[1]]
    to_reading = cKDTree(apart).query(water)[0]
    radius = np.minimum(to_reading, cKDTree(shore).query(water)[0])
    centre = water[radius.argmax()]
    return Gap(float(centre[0]), float(centre[1]), 2 * float(radius.max()), float(to_reading.max()))

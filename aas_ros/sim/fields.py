"""The true water of a simulation: a random field, or a measured one."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import cKDTree
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.core.regions import Regions

NEAREST = 8  # readings that say when a place was found
SHAPES_AT_ONCE = 200
WAVES = 1024
PIXELS_PER_LENGTH_SCALE = 12
MAX_SIDE, MAX_PIXELS = 600, 4_000_000  # of a random field, and of a measured one
SKEW = 0.7  # standard deviation of the logarithm
DRIFT_RADIANS_AN_HOUR = 0.25  # after an hour the field still has a correlation of 0.97 with its start


@dataclass(frozen=True)
class Field:
    """Values on a square grid, indexed [x, y], and linear between its points.

    A drifting field is level + (values − level) cos(ωt) + later sin(ωt), which keeps its spread.
    """

    origin: tuple[float, float]  # of values[0, 0]
    pixel: float
    values: np.ndarray
    spread: float  # standard deviation over the water
    level: float = 0.0
    later: np.ndarray | None = None

    def __call__(self, x: Any, y: Any, time: float = 0.0) -> Any:
        """The value at a point, or at arrays of them. `time` is in seconds from the start."""
        u, v = (x - self.origin[0]) / self.pixel, (y - self.origin[1]) / self.pixel
        now = _interpolate(self.values, u, v)
        return now if self.later is None else self.blend(now, _interpolate(self.later, u, v), time)

    def blend(self, first: Any, later: Any, time: Any) -> Any:
        angle = DRIFT_RADIANS_AN_HOUR * time / 3600
        return self.level + (first - self.level) * np.cos(angle) + later * np.sin(angle)


class RegionMeans:
    """A field's true mean in each region, from a lattice of points finer than its pixels."""

    def __init__(self, field: Field, shapes: np.ndarray) -> None:
        self._field = field
        blocks = np.array_split(shapes, 1 + len(shapes) // SHAPES_AT_ONCE)
        self._means = np.hstack([self._of(block) for block in blocks])

    def _of(self, shapes: np.ndarray) -> np.ndarray:
        field, (owners, points) = self._field, _points_in(shapes, self._field.pixel)
        u, v = ((points - field.origin) / field.pixel).T
        grids = (grid for grid in (field.values, field.later) if grid is not None)
        return np.array([np.bincount(owners, _interpolate(grid, u, v)) for grid in grids]) / np.bincount(owners)

    def __call__(self, time: float | np.ndarray) -> np.ndarray:
        """(regions,), at one time or at a time for each."""
        return self._means[0] if self._field.later is None else self._field.blend(self._means[0], self._means[1], time)


def times_found(readings: np.ndarray, regions: Regions) -> np.ndarray:
    """(regions,): when the (n, 3) times and places were nearest to each, averaged over the region."""
    nodes = regions.nodes(np.full(2, regions.resolution / 2))
    nearest = cKDTree(readings[:, 1:3]).query(nodes.points, list(range(1, min(NEAREST, len(readings)) + 1)))[1]
    return nodes.average(readings[nearest, 0].mean(1))


def random_field(
    lake: BaseGeometry,
    kind: str,
    length_scale: float,
    spread: float,
    anchor: tuple[float, float],
    rng: np.random.Generator,
) -> Field:
    """A draw from a Gaussian process, shifted so that the quantile `anchor[0]` of the water has the value `anchor[1]`.

    Smooth and drifting fields have a squared-exponential kernel, rough ones Matérn 1/2, and skewed ones are the
    exponential of a Matérn 3/2 field.
    """
    x0, y0, x1, y1 = lake.bounds
    pixel = max(length_scale / PIXELS_PER_LENGTH_SCALE, max(x1 - x0, y1 - y0) / MAX_SIDE)
    xs, ys = np.arange(x0, x1 + pixel, pixel), np.arange(y0, y1 + pixel, pixel)
    smoothness = {"rough": 0.5, "skewed": 1.5}.get(kind)
    values = gaussian_process(xs / length_scale, ys / length_scale, smoothness, rng)
    if kind == "skewed":
        values = np.exp(SKEW * values) / math.sqrt(math.exp(SKEW**2) * math.expm1(SKEW**2))
    shapely.prepare(lake)
    wet = shapely.intersects_xy(lake, xs[:, None], ys)
    level = anchor[1] - spread * float(np.quantile(values[wet] if wet.any() else values, anchor[0]))
    later = spread * gaussian_process(xs / length_scale, ys / length_scale, None, rng) if kind == "drifting" else None
    return Field((x0, y0), pixel, level + spread * values, spread, level, later)


def measured_field(path: Path, centred: bool) -> tuple[Field, BaseGeometry]:
    """Read `x,y,value` at the centres of square pixels. Return the field and the water that the pixels cover.

    If `centred`, the middle of the pixels becomes the origin, so UTM-sized coordinates do no harm.
    """
    from aas_ros.io.tables.table import read_table

    table = read_table(path)
    columns = ("x", "y", "value") if table.has_header else (0, 1, 2)
    if len(table.names) < 3:
        raise InputError(f"{path} must have the columns x, y and value")
    rows = np.column_stack([table.numbers(column) for column in columns])
    rows = rows[np.isfinite(rows).all(axis=1)]
    points, values = rows[:, :2], rows[:, 2]
    pixel, indices = _grid_of(points, path)
    origin = -indices.max(axis=0) * pixel / 2 if centred else points.min(axis=0)
    grid = np.full(indices.max(axis=0) + 1, np.nan)
    grid[tuple(indices.T)] = values
    nearest = ndimage.distance_transform_edt(np.isnan(grid), return_distances=False, return_indices=True)
    squares = shapely.box(*indices.T, *(indices + 1).T)
    water = shapely.transform(shapely.union_all(squares).simplify(0), lambda p: origin + (p - 0.5) * pixel)
    return Field((origin[0], origin[1]), pixel, grid[tuple(nearest)], float(values.std())), water


def _grid_of(points: np.ndarray, path: Path) -> tuple[float, np.ndarray]:
    """The pixel size, and each point's whole number of pixels from the south-west."""
    steps = np.concatenate([np.diff(np.unique(axis)) for axis in points.T])
    if len(points) < 4 or not all(np.ptp(points, axis=0)):
        raise InputError(f"{path} must hold a field in two dimensions, with at least four values")
    pixel = float(steps[steps < 1.5 * steps.min()].mean())  # coordinates may have been rounded
    places = (points - points.min(axis=0)) / pixel
    if np.abs(places - places.round()).max() > 0.2 or (places.max(axis=0) + 1).prod() > MAX_PIXELS:
        raise InputError(f"{path}: x and y must be metres on a square grid of at most {MAX_PIXELS:,} pixels")
    indices = places.round().astype(int)
    if len(np.unique(indices, axis=0)) < len(indices):
        raise InputError(f"{path} gives a pixel twice: a field has one value at each x and y")
    return pixel, indices


def gaussian_process(xs: np.ndarray, ys: np.ndarray, smoothness: float | None, rng: np.random.Generator) -> np.ndarray:
    """Unit variance and length scale, as a sum of random waves. A Matérn kernel's spectrum is Student's t."""
    frequencies = rng.standard_normal((2, WAVES))
    if smoothness:
        frequencies /= np.sqrt(rng.chisquare(2 * smoothness, WAVES) / (2 * smoothness))
    amplitudes = rng.standard_normal(WAVES) + 1j * rng.standard_normal(WAVES)
    east, north = np.exp(1j * np.outer(xs, frequencies[0])), np.exp(1j * np.outer(frequencies[1], ys))
    return ((east * amplitudes) @ north).real / math.sqrt(WAVES)


def _interpolate(grid: np.ndarray, u: Any, v: Any) -> Any:
    values = ndimage.map_coordinates(grid, np.reshape([u, v], (2, -1)), order=1, mode="nearest", prefilter=False)
    return values.reshape(np.shape(u)) if np.ndim(u) else float(values[0])


def _points_in(shapes: np.ndarray, pixel: float) -> tuple[np.ndarray, np.ndarray]:
    """A lattice in each shape, or at least one point: the (n,) index of each point's shape, and the (n, 2) points."""
    low, high = np.hsplit(shapely.bounds(shapes), 2)
    counts = np.ceil(2 * (high - low) / pixel).clip(6, 100).astype(int)
    owners = np.arange(len(shapes)).repeat(counts.prod(1))
    steps = np.column_stack(np.divmod(np.arange(len(owners)) - np.searchsorted(owners, owners), counts[owners, 1]))
    points = low[owners] + (steps + 0.5) * ((high - low) / counts)[owners]
    shapely.prepare(shapes)
    inside = shapely.intersects_xy(shapes[owners], *points.T)
    thin = np.setdiff1d(np.arange(len(shapes)), owners[inside])
    spare = shapely.get_coordinates(shapely.point_on_surface(shapes[thin]))
    return np.append(owners[inside], thin), np.vstack([points[inside], spare])

"""Polygons as the triangles, lines and pixels that RViz draws. Imports no ROS."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.geometry.polygon import orient

from aas_ros.core.regions import Regions

PIXELS = (300, 1000)  # fewest and most along the longer side of a grid


def simplified(regions: Regions) -> np.ndarray:
    """The regions without detail too small to see."""
    return shapely.simplify(regions.shapes, np.sqrt(shapely.area(regions.shapes)) / 100)


def rings(shape: BaseGeometry) -> list[np.ndarray]:
    """Closed rings as (n, 2): outer ones anticlockwise, holes clockwise."""
    if shape.geom_type != "Polygon":
        return [ring for part in getattr(shape, "geoms", ()) for ring in rings(part)]
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(orient(shape))]


def edges(outline: list[np.ndarray]) -> np.ndarray:
    """Both ends of every edge of the rings, (2n, 2)."""
    return np.concatenate([np.empty((0, 2)), *(np.repeat(ring, 2, axis=0)[1:-1] for ring in outline)])


def triangles(shape: BaseGeometry) -> np.ndarray:
    """Anticlockwise triangles that tile the shape, (3n, 2)."""
    pieces = [shape] if shape.convex_hull.area <= shape.area * (1 + 1e-9) else _trapezoids(shape)
    fans = [
        ring[[0, corner, corner + 1]]
        for piece in pieces
        for ring in rings(piece.convex_hull)
        for corner in range(1, len(ring) - 2)
    ]
    return np.concatenate([np.empty((0, 2)), *fans])


def _trapezoids(shape: BaseGeometry) -> np.ndarray:
    """Cutting level with every vertex leaves only convex pieces."""
    levels = np.unique(shapely.get_coordinates(shape)[:, 1])
    x0, _, x1, _ = shape.bounds
    return shapely.get_parts(shapely.intersection(shape, shapely.box(x0, levels[:-1], x1, levels[1:])))


class Raster:
    """Pixels over the regions, in rows from the south and each row from the west."""

    def __init__(self, regions: Regions) -> None:
        bounds = shapely.total_bounds(regions.shapes)
        side = max(bounds[2:] - bounds[:2])
        self.resolution = float(side / np.clip(4 * side / regions.size, *PIXELS))
        self.x0, self.y0, x1, y1 = bounds + self.resolution * np.array([-1, -1, 1, 1])  # RViz smears the outer pixels
        xs, ys = (np.arange(low, high, self.resolution) for low, high in ((self.x0, x1), (self.y0, y1)))
        self.width, self.height = len(xs), len(ys)
        self.x, self.y = np.meshgrid(xs + self.resolution / 2, ys + self.resolution / 2)
        self.region = np.full(self.x.shape, -1)  # of each pixel; -1 off the water
        for index in np.argsort(-shapely.area(regions.shapes)):  # where regions overlap, the smallest shows
            self._paint(index, regions.shapes[index])

    def _paint(self, index: int, shape: BaseGeometry) -> None:
        west, south, east, north = (np.array(shape.bounds) - [self.x0, self.y0] * 2) / self.resolution
        window = np.s_[int(south) : int(north) + 1, int(west) : int(east) + 1]
        self.region[window][shapely.intersects_xy(shape, self.x[window], self.y[window])] = index

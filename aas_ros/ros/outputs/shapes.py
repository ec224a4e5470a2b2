"""Polygons as the triangles, lines and pixels that RViz draws. Imports no ROS."""

from collections.abc import Iterable

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.geometry.polygon import orient

from aas_ros.core.regions import Regions

PIXELS = (300, 1000)  # fewest and most along the longer side of a grid
BOX_CORNERS = [0, 1, 2, 1, 2, 3, 0, 1, 2, 3, 0, 3]  # two anticlockwise triangles, from west, south, east and north


def rings(shape: BaseGeometry) -> list[np.ndarray]:
    """Closed rings as (n, 2): outer ones anticlockwise, holes clockwise."""
    if shape.geom_type != "Polygon":
        return [ring for part in getattr(shape, "geoms", ()) for ring in rings(part)]
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(orient(shape))]


def edges(areas: Iterable[BaseGeometry]) -> np.ndarray:
    """Both ends of every edge of the polygons, (2n, 2)."""
    closed = (ring for area in areas if not area.is_empty for ring in rings(area))
    return np.concatenate([np.empty((0, 2)), *(np.repeat(ring, 2, axis=0)[1:-1] for ring in closed)])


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


class Tiles:
    """The regions' `shapes` in few triangles and lines, without what is finer than `detail` metres."""

    def __init__(self, shapes: np.ndarray, detail: float) -> None:
        self._detail, self._shapes = detail, shapely.simplify(shapes, detail)
        self._bounds = shapely.bounds(self._shapes).round(6)
        self._is_box = shapely.area(self._shapes) >= shapely.area(shapely.envelope(self._shapes)) * (1 - 1e-9)
        self._others = {index: triangles(self._shapes[index]) for index in np.flatnonzero(~self._is_box)}

    def triangles(self, chosen: np.ndarray) -> np.ndarray:
        """Anticlockwise triangles (3n, 2) that cover the regions of a mask. Boxes side by side share two."""
        boxes = _joined(self._bounds[chosen & self._is_box])[:, BOX_CORNERS].reshape(-1, 2)
        return np.concatenate([boxes, *(corners for index, corners in self._others.items() if chosen[index])])

    def borders(self, lake: BaseGeometry) -> np.ndarray:
        """Both ends (2n, 2) of each edge of a region that is not shore. Edges in one row or column are joined."""
        ends = edges(self._shapes).round(6).reshape(-1, 2, 2)
        inland = lake.simplify(self._detail).buffer(-3 * self._detail, 1)
        ends = ends[shapely.intersects_xy(inland, *ends.mean(axis=1).T)]
        level, upright = ends[:, 0, 1] == ends[:, 1, 1], ends[:, 0, 0] == ends[:, 1, 0]
        spans, swapped = np.sort(ends, axis=1).reshape(-1, 4), [1, 0, 3, 2]
        rows, columns = _joined(spans[level]), _joined(spans[upright][:, swapped])[:, swapped]
        return np.concatenate([each.reshape(-1, 2) for each in (rows, columns, ends[~level & ~upright])])


def _joined(boxes: np.ndarray) -> np.ndarray:
    """Boxes (n, 4) of west, south, east and north, each once, and with those that continue a row made into one."""
    if not len(boxes):
        return boxes
    south, north, west, east = np.unique(boxes[:, [1, 3, 0, 2]], axis=0).T
    ends_row = (south[1:] != south[:-1]) | (north[1:] != north[:-1]) | (west[1:] != east[:-1])
    first, last = np.r_[True, ends_row], np.r_[ends_row, True]
    return np.column_stack([west[first], south[first], east[last], north[last]])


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

"""Shortest routes that stay on the water."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import shapely
from scipy.sparse import csr_matrix  # unlike csr_array, it narrows indices to int32, as SciPy 1.11 needs
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import Delaunay, cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.errors import InputError
from aas_ros.core.regions import check_polygon, polygonal

ROUND_OFF = 1e-7  # metres by which a leg along the water's edge may pass it
MOST_CORNERS = 2_500  # for which every pair is tried as a leg
REMEMBERED_POINTS = 256  # home and the stops of a trip are asked about again and again
NEAR_CORNERS = 120  # that each corner is tried with, where there are more


def navigable(lake: shapely.Geometry, margin: float, keep_out: shapely.Geometry | None = None) -> shapely.Geometry:
    """Return the water at least `margin` from the shore and from `keep_out`, with few vertices."""
    water = lake if keep_out is None else lake.difference(keep_out)
    if margin > 0:
        slack = margin / 6  # what simplifying may give back; 1.04 covers the chords that stand for arcs
        water = water.buffer(-(1.04 * margin + slack), quad_segs=4).simplify(slack)
    water = polygonal(shapely.make_valid(water))
    if water.is_empty:
        raise InputError(f"no water is left {margin:g} m from the shore and keep-out zones; reduce the shore margin")
    return water


class Router:
    """Routes on `water`. They bend only at its corners, so a visibility graph of those gives the shortest.

    Past MOST_CORNERS the graph holds only legs between near corners, and a route may be a little longer.
    `lake` is the wider water, shore margin included, through which a boat outside `water` is led back in.
    """

    def __init__(self, water: shapely.Geometry, lake: shapely.Geometry | None = None) -> None:
        check_polygon("the navigable water", water)
        self.water, self.lake = water, lake
        self._parts = shapely.get_parts(water)
        self._padded = water.buffer(ROUND_OFF, join_style="mitre").union(water)
        shapely.prepare(self._padded)
        self.corners, self._to_before, self._to_after = _reflex_corners(self._parts)
        self.is_convex = len(self._parts) == 1 and not len(self.corners)
        self._seen_from = lru_cache(REMEMBERED_POINTS)(self._look_from)

    def contains(self, points: Array) -> Array:
        """Whether a point, or each of (n, 2) points, is on the water."""
        return shapely.intersects_xy(self._padded, *np.transpose(points))

    def covers(self, a: Any, b: Any) -> Any:
        """Whether the straight legs from `a` to `b` (points, or arrays of them) stay on the water."""
        ends = np.stack(np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float)), -2)
        return shapely.contains_properly(self._padded, shapely.linestrings(ends))

    def nearest(self, point: Any) -> Array:
        """The point of the water nearest to `point`."""
        return np.array(point, float) if self.contains(point) else _nearest(self.water, point)

    def reachable(self, start: Any) -> shapely.Polygon:
        """The connected water that a boat at `start` is in, or is led into."""
        way_in = self.way_in(start)
        return self._parts[self._part(start if way_in is None or not len(way_in) else way_in[-1])]

    def route(self, a: Any, b: Any) -> Array | None:
        """The (k, 2) waypoints after `a` on the shortest way to `b`, or None if there is none."""
        way_in, way_out = self.way_in(a), self.way_in(b)
        if way_in is None or way_out is None:
            return None
        head, tail = np.vstack([a, way_in]), np.vstack([b, way_out])[::-1]
        bends = self._bends(head[-1], tail[0])
        if bends is None:
            return None
        points = np.vstack([head, bends, tail])
        moves = np.linalg.norm(np.diff(points, axis=0), axis=1) > ROUND_OFF
        moves[-1] |= not moves.any()
        return points[1:][moves]

    def length(self, a: Any, b: Any) -> float:
        """Metres along `route`; infinite if there is none."""
        route = self.route(a, b)
        return np.inf if route is None else path_length(np.vstack([a, route]))

    def way_in(self, point: Any) -> Array | None:
        """Waypoints that lead from `point` onto the water: none if it is there, and None if land is in the way."""
        if self.contains(point):
            return np.empty((0, 2))
        here, entry = shapely.Point(point), _nearest(self.water, point)
        if self.lake is None:
            return entry[None]
        if not self.lake.covers(here):  # at a dock, or beyond the outline: by the nearest of the lake first
            inside = _nearest(self.lake, point)
            inside += (inside - point) * 0.01 / max(np.linalg.norm(inside - point), ROUND_OFF)
            if not self.lake.covers(shapely.Point(inside)):
                return entry[None]
            rest = self.way_in(inside)
            return None if rest is None else np.vstack([inside, rest])
        if self.lake.covers(shapely.LineString([point, entry])):
            return entry[None]
        return self._way_round(here, self.lake)

    def _way_round(self, here: shapely.Point, lake: shapely.Geometry) -> Array | None:
        """Out of a cove too narrow to hold navigable water, keeping as far from land as the cove allows."""
        start, clearance = np.array(here.coords[0]), lake.boundary.distance(here)
        for reach in here.distance(self.water) * np.array([4, 16, 64]):
            local = polygonal(lake.intersection(here.buffer(reach, cap_style="square")))
            for margin in clearance * np.array([0.9, 0.4, 0.1]):
                for cove in shapely.get_parts(local.buffer(-margin, quad_segs=2)):
                    if cove.covers(here) and cove.intersects(self.water):
                        return Router(cove).route(start, _nearest(cove.intersection(self.water), start))
        return None

    def corners_seen(self, point: Array) -> tuple[Array, Array]:
        """The indices of the corners round which a shortest route from `point` can first bend, and how far each is."""
        return self._seen_from(*point.tolist())

    def _look_from(self, x: float, y: float) -> tuple[Array, Array]:
        point = np.array([x, y])
        offsets = self.corners - point
        tangent = np.flatnonzero(self._grazes(np.arange(len(offsets)), offsets))
        distances = np.linalg.norm(offsets[tangent], axis=1)
        order = np.argsort(distances)
        for tried in (order[:NEAR_CORNERS], order)[len(self.corners) <= MOST_CORNERS :]:
            seen = tried[self.covers(point, self.corners[tangent[tried]]) | (distances[tried] < ROUND_OFF)]
            if len(seen):
                break
        return tangent[seen], distances[seen]

    @cached_property
    def corner_legs(self) -> Array:
        """(k, 2) pairs of corners between which a shortest route can run."""
        count = len(self.corners)
        every = np.arange(count)
        if count <= MOST_CORNERS:
            return self._legs_between(every, np.broadcast_to(every, (count, count)))
        near = self._legs_between(every, cKDTree(self.corners).query(self.corners, NEAR_CORNERS)[1], one_way=False)
        # A triangulation's edges cross open water, and the corners that are still cut off are tried with all others.
        triangles = Delaunay(self.corners, qhull_options="QJ").simplices
        edges = np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
        legs = np.vstack([near, edges[self.covers(*self.corners[edges.T])]])
        groups = connected_components(csr_matrix((np.ones(len(legs)), tuple(legs.T)), shape=(count, count)))[1]
        apart = np.flatnonzero(groups != np.bincount(groups).argmax())
        return np.vstack([legs, self._legs_between(apart, np.broadcast_to(every, (len(apart), count)), one_way=False)])

    def _legs_between(self, firsts: Array, others: Array, one_way: bool = True) -> Array:
        """(k, 2) legs on the water that graze both ends, from each of n corners `firsts` to its (n, m) `others`."""
        legs = [np.empty((0, 2), int)]
        for block in np.array_split(np.arange(len(firsts)), 1 + others.size // 50_000):
            a, b = firsts[block, None], others[block]
            rows, columns = np.nonzero(a < b if one_way else a != b)
            a, b = a[rows, 0], b[rows, columns]
            offsets = self.corners.take(b, 0) - self.corners.take(a, 0)
            kept = np.flatnonzero(self._grazes(a, offsets))
            pairs = np.column_stack([a[kept], b[kept]])[self._grazes(b[kept], offsets[kept])]
            legs.append(pairs[self.covers(*self.corners[pairs.T])])
        return np.vstack(legs)

    @cached_property
    def _graph(self) -> "Graph":
        return Graph(self.corners, self.corner_legs)

    def _bends(self, a: Array, b: Array) -> Array | None:
        if len(self._parts) > 1 and self._part(a) != self._part(b):
            return None
        if self.is_convex or np.linalg.norm(a - b) < ROUND_OFF or self.covers(a, b):
            return np.empty((0, 2))
        distances, previous = self._graph.shortest(*self.corners_seen(a))
        last, remaining = self.corners_seen(b)
        totals = distances[last] + remaining
        if not np.isfinite(totals).any():
            return None
        chain = [last[totals.argmin()]]
        while previous[chain[-1]] < len(self.corners):
            chain.append(previous[chain[-1]])
        return self._taut(np.vstack([a, self.corners[chain[::-1]], b]))

    def _taut(self, path: Array) -> Array:
        """The bends of a (k, 2) path, less those that a straight leg on the water passes by."""
        kept = [0]
        while len(self.corners) > MOST_CORNERS and kept[-1] < len(path) - 1:
            kept.append(kept[-1] + 1 + np.flatnonzero(self.covers(path[kept[-1]], path[kept[-1] + 1 :])).max(initial=0))
        return (path[kept] if len(kept) > 1 else path)[1:-1]

    def _part(self, point: Any) -> int:
        return int(shapely.distance(self._parts, shapely.Point(point)).argmin())

    def _grazes(self, corners: Any, directions: Array) -> Array:
        """Whether lines through the corners leave the land there on one side."""
        before, after = self._to_before.take(corners, 0), self._to_after.take(corners, 0)
        squared = np.einsum("kd,kd->k", directions, directions)
        return _cross(directions, before) * _cross(directions, after) >= -1e-9 * squared


class Graph:
    """Points joined by straight legs, searched from a start that is not one of them."""

    def __init__(self, points: Array, legs: Array) -> None:
        codes = np.unique(np.vstack([legs, legs[:, ::-1]]) @ [len(points), 1])
        a, b = np.divmod(codes, max(len(points), 1))
        lengths = np.linalg.norm(points[a] - points[b], axis=1) + ROUND_OFF  # a zero would read as no leg
        self._legs = csr_matrix((lengths, (a, b)), shape=(len(points), len(points)))

    def from_each(self, starts: Array) -> Array:
        """(starts, points) distances from some of the points to all of them."""
        return dijkstra(self._legs, indices=starts)

    def shortest(self, entries: Array, entry_lengths: Array) -> tuple[Array, Array]:
        """Each point's distance and predecessor, from a start that has legs to the `entries`."""
        legs, start = self._legs, self._legs.shape[0]
        rows = (
            np.append(legs.data, entry_lengths + ROUND_OFF),
            np.append(legs.indices, entries).astype(np.int32),
            np.append(legs.indptr, legs.nnz + len(entries)).astype(np.int32),
        )
        graph = csr_matrix(rows, shape=(start + 1, start + 1))
        distances, previous = dijkstra(graph, indices=start, return_predecessors=True)
        return distances[:-1], previous[:-1]


def path_length(points: Array) -> float:
    """The length of the line through (k, d) points."""
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _nearest(shape: shapely.Geometry, point: Any) -> Array:
    return np.array(shapely.shortest_line(shape, shapely.Point(point)).coords[0])


def _cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _reflex_corners(polygons: Array) -> tuple[Array, Array, Array]:
    """The vertices at which land juts into the water, with unit vectors along the shore on either side."""
    found = []
    for ring in shapely.get_rings(shapely.normalize(shapely.remove_repeated_points(polygons))):
        vertices = shapely.get_coordinates(ring)[:-1]  # normalised rings have the water on their right
        before, after = (np.roll(vertices, shift, axis=0) - vertices for shift in (1, -1))
        before, after = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (before, after))
        found.append(np.stack([vertices, before, after])[:, _cross(before, after) < -1e-12])
    corners, to_before, to_after = np.concatenate(found, axis=1)
    return corners, to_before, to_after

"""Distance by water. Two places that land parts are as far apart as the way round it."""

from functools import cached_property, lru_cache

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from aas_ros.core.arrays import Array, lattice, spread_out

NODES_PER_REGION = 3  # along its side
MOST_NODES = 4_000  # in open water, and again along the shore; a larger lake gets a coarser graph
LINKS = 12  # per node
GRAPH_ERROR = 1.08  # by which a way along the links can exceed a straight line
# Distances count up to a horizon, in regions or as a share of the lake's length, so that the folds are spent on parting
# near places. These were set on the waters of the `missions` benchmark.
HORIZON, HORIZON_SHARE = 16.0, 0.25
LANDMARKS = 120
MOST_FOLDS = 8
LEAST_FOLD = 0.2  # regions; a coordinate that varies by less than this over the lake is dropped
BLENDED = 6  # nodes from which a point takes its coordinates


@lru_cache(maxsize=4)
def _shared_map(outline: bytes, resolution: float) -> "WaterMap":
    return WaterMap(shapely.from_wkb(outline), resolution)


def water_map(lake: shapely.Geometry, resolution: float) -> "WaterMap | None":
    """The map of a lake whose regions have the side `resolution`, or None if no land ever lies between two places."""
    return None if lake.area >= lake.convex_hull.area * (1 - 1e-5) else _shared_map(lake.wkb, resolution)


class WaterMap:
    """A graph of points on the water, and from it a few coordinates beyond x and y, called folds.

    With g the distance by water and d the straight one, the folds e are the classical scaling of g² − d², so that
    d² + |e − e′|² is about g². Any kernel of that distance is a valid one, and it fades across land.
    """

    def __init__(self, lake: shapely.Geometry, resolution: float) -> None:
        self._resolution = resolution
        self._step = step = max(resolution / NODES_PER_REGION, (lake.area / MOST_NODES) ** 0.5)
        self._lake = _mended(lake, 1e-4 * step)
        shapely.prepare(self._lake)
        inner = np.vstack([_lattice_on(part, step) for part in _groups(self._lake, step)])
        bank = self._lake.buffer(-step / 50, join_style="mitre").simplify(step / 100).boundary
        bank_step = max(step, (bank.length if bank else 0) / MOST_NODES)
        shore = shapely.get_coordinates(shapely.segmentize(bank, bank_step))
        shore = shore[np.sort(np.unique((shore / (step / 40)).round() @ [1, 1j], return_index=True)[1])]
        self.points = np.vstack([inner, _thinned(shore, bank_step / 3, self._lake)])
        self._tree = cKDTree(self.points)

    def nodes_of(self, points: Array) -> tuple[Array, Array]:
        """For (n, 2) points: the nearest node on the same side of any land, and the distance to it. Both are (n,)."""
        gaps, near = self._tree.query(points, list(range(1, min(BLENDED, len(self.points)) + 1)))
        choice = np.zeros(len(points), int)
        unsure = np.flatnonzero(self._clearance[near[:, 0]] < 2 * gaps[:, 0])
        hidden = unsure[~self._sees(points[unsure], self.points[near[unsure, 0]])]
        choice[hidden] = self._sees(points[hidden, None], self.points[near[hidden]]).argmax(1)
        return near[np.arange(len(points)), choice], gaps[np.arange(len(points)), choice]

    def at_least(self, points: Array) -> Array:
        """(nodes,): a close lower bound on the metres by water to the nearest of the points; infinite without a way."""
        sources = np.unique(self.nodes_of(points)[0])
        return dijkstra(self._graph, indices=sources, min_only=True) / GRAPH_ERROR - self._step / 2

    def lift(self, points: Array) -> Array:
        """(n, 2) points with their folds: (n, 2 + k)."""
        if not self.folds.shape[1] or not len(points):
            return np.hstack([points, np.zeros((len(points), self.folds.shape[1]))])
        gaps, near = self._tree.query(points, list(range(1, min(BLENDED, len(self.points)) + 1)))
        own, folds = self.folds[self.nodes_of(points)[0]], self.folds[near]
        alike = np.linalg.norm(folds - own[:, None], axis=2) < 3 * self._step  # the others lie beyond land
        weights = alike * np.exp(-np.minimum((gaps**2 - gaps[:, :1] ** 2) / (0.5 * self._step**2), 50))
        return np.hstack([points, np.einsum("nk,nke->ne", weights / weights.sum(1, keepdims=True), folds)])

    @cached_property
    def folds(self) -> Array:
        """(nodes, k): −½ Λ^(−½) Vᵀ (r − r̄), where r is a node's g² − d² to each landmark, and V Λ Vᵀ their own."""
        marks = spread_out(self.points, min(LANDMARKS, len(self.points)))
        straight = cdist(self.points[marks], self.points)
        by_water = dijkstra(self._graph, indices=marks) / GRAPH_ERROR - self._step
        horizon = max(HORIZON * self._resolution, HORIZON_SHARE * straight.max())
        excess = np.clip(by_water, straight, np.inf).clip(max=horizon) ** 2 - straight.clip(max=horizon) ** 2
        excess -= excess[:, marks].mean(1, keepdims=True)
        excess -= excess.mean(0)
        values, vectors = np.linalg.eigh(-0.5 * excess[:, marks])
        kept = np.flatnonzero(values > len(marks) * (LEAST_FOLD * self._resolution) ** 2)[-MOST_FOLDS:]
        return -0.5 * excess.T @ (vectors[:, kept] / np.sqrt(values[kept]))

    @cached_property
    def _clearance(self) -> Array:
        """A lower bound on each node's distance from land."""
        gap = max(self._step / 2, self._lake.length / (10 * MOST_NODES))
        shore = shapely.get_coordinates(shapely.segmentize(self._lake.boundary, gap))
        return cKDTree(shore).query(self.points)[0] - gap / 2

    @cached_property
    def _graph(self) -> csr_matrix:
        """A csr_matrix narrows its indices to int32, which csgraph needs in SciPy 1.11."""
        count = len(self.points)
        near = self._tree.query(self.points, list(range(1, min(LINKS + 1, count) + 1)))[1]
        pairs = np.sort(np.column_stack([np.arange(count).repeat(near.shape[1]), near.ravel()]), axis=1)
        a, b = np.divmod(np.unique(pairs @ [count, 1]), count)
        lengths = np.linalg.norm(self.points[a] - self.points[b], axis=1) + 1e-9
        wet = self._clearance[a].clip(0) + self._clearance[b].clip(0) > lengths
        wet[~wet] = self._sees(self.points[a[~wet]], self.points[b[~wet]])
        ends = np.array([np.append(a[wet], b[wet]), np.append(b[wet], a[wet])], np.int32)
        return csr_matrix((np.tile(lengths[wet], 2), tuple(ends)), shape=(count, count))

    def _sees(self, a: Array, b: Array) -> Array:
        """Whether the straight lines between points touch no shore."""
        ends = np.stack(np.broadcast_arrays(a, b), -2)
        return (
            ~shapely.intersects(self._shore, shapely.linestrings(ends)) if ends.size else np.zeros(b.shape[:-1], bool)
        )

    @cached_property
    def _shore(self) -> shapely.Geometry:
        shore = self._lake.boundary
        shapely.prepare(shore)
        return shore


def _mended(lake: shapely.Geometry, hair: float) -> shapely.Geometry:
    """The lake without the seams of a union of regions. Waters that touch at a corner join only if nothing else does.

    In an outline made of pixels, such a corner is a thin spit if there is a way round it, and else a narrow channel.
    """
    parted = lake.buffer(hair, join_style="mitre").buffer(-2 * hair, join_style="mitre")
    grown = shapely.buffer(shapely.get_parts(parted), 4 * hair, join_style="mitre")
    a, b = shapely.STRtree(grown).query(grown, "intersects")
    return shapely.union_all([parted, *shapely.intersection(grown[a[a < b]], grown[b[a < b]])])


def _groups(lake: shapely.Geometry, step: float) -> Array:
    """The whole lake, or each part of it where a lattice over the whole would be nearly all land."""
    return shapely.get_parts(lake) if lake.envelope.area > 100 * MOST_NODES * step**2 else np.array([lake])


def _lattice_on(water: shapely.Geometry, step: float) -> Array:
    low, high = np.reshape(water.bounds, (2, 2))
    step = max(step, ((high - low).prod() / (250 * MOST_NODES)) ** 0.5)
    points = lattice(*(np.arange(start + step / 2, end, step) for start, end in zip(low, high, strict=True)))
    inside = points[shapely.intersects_xy(water, *points.T)]
    return inside if len(inside) else shapely.get_coordinates(water.point_on_surface())


def _thinned(shore: Array, gap: float, lake: shapely.Geometry) -> Array:
    """Drop the points along a shore that lie within `gap` of the last one kept, and could be seen from it."""
    if len(shore) < 3:
        return shore
    along = np.append(0, np.linalg.norm(np.diff(shore, axis=0), axis=1).cumsum()) // gap
    first = np.searchsorted(along, along)
    kept = first == np.arange(len(shore))
    kept[~kept] = ~shapely.covers(lake, shapely.linestrings(np.stack([shore[first], shore], 1)[~kept]))
    return shore[kept]

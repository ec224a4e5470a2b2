"""The parts of a lake that each get a verdict."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from aas_ros.core.arrays import Array, as_points, finite, lattice
from aas_ros.core.errors import InputError, number
from aas_ros.core.inference import cubature
from aas_ros.core.inference.averages import Averages, Boxes, Nodes
from aas_ros.core.inference.kernels import Kernel

MAX_REGIONS = 20_000
SLIVER = 0.01  # of a cell: a smaller piece joins its neighbour
SMALL_PIECE = 0.3  # likewise for `water_grid`: one pass through a smaller piece gives about one reading
ROUND_OFF_SHARE = 1e-4  # of either: a lone piece this small is dropped
MAX_GRID_CELLS = 1_000_000  # in the area's bounding box, land included


class Regions:
    """Regions in local metres. Make them with `grid`, `water_grid`, `boxes`, `polygons`, `gaussians` or `weighted`."""

    def __init__(
        self,
        bounds: Array,
        shapes: Array | None = None,
        names: Iterable[str] | None = None,
        density: Callable[[Array], Nodes] | None = None,
    ) -> None:
        _check_count(len(bounds))
        self.low, self.high = np.hsplit(bounds, 2)  # (n, d) corners
        self.dimension: int = self.low.shape[1]
        self.names = [str(name) for name in (range(1, len(bounds) + 1) if names is None else names)]
        if len(self.names) != len(bounds):
            raise InputError(f"there are {len(bounds)} regions but {len(self.names)} names")
        self._shapes, self._density = shapes, density
        box_volumes = (self.high - self.low).prod(1)
        self.volumes = box_volumes if shapes is None else shapely.area(shapes)
        self._fill_their_boxes = np.allclose(self.volumes, box_volumes, rtol=1e-9, atol=0)

    @classmethod
    def grid(cls, area: Any, cell: float = 50) -> "Regions":
        """Square cells clipped to `area` (x0, y0, x1, y1, or a polygon), row by row from the south-west."""
        area, cell, cells = _clipped_cells(area, cell)
        return cls._of_cells(area, cell, _without_slivers(cells, SLIVER * min(cell**2, area.area)))

    @classmethod
    def water_grid(cls, area: Any, cell: float = 50) -> "Regions":
        """As `grid`, but a cell that land divides is parted, and a small piece joins a neighbour by water."""
        area, cell, cells = _clipped_cells(area, cell)
        return cls._of_cells(area, cell, _joined(shapely.get_parts(cells), SMALL_PIECE * min(cell**2, area.area)))

    @classmethod
    def _of_cells(cls, area: shapely.Geometry, cell: float, shapes: Array) -> "Regions":
        regions = cls(shapely.bounds(shapes), shapes)
        regions.water, regions.size = area, min(cell, float(np.sqrt(area.area)))
        return regions

    @classmethod
    def boxes(cls, boxes: Any, names: Iterable[str] | None = None) -> "Regions":
        """Rows of (x0, y0, x1, y1); in d dimensions, d lower bounds and then d upper ones. They may overlap."""
        bounds = np.atleast_2d(finite("boxes", boxes))
        _check_count(len(bounds) if bounds.size else 0)
        if bounds.ndim != 2 or bounds.shape[1] % 2:
            raise InputError(f"boxes must be rows of (x0, y0, x1, y1), not shape {bounds.shape}")
        empty = np.flatnonzero(np.greater_equal(*np.hsplit(bounds, 2)).any(1))
        if len(empty):
            raise InputError(f"box {bounds[empty[0]].tolist()} is empty: each upper bound must pass its lower one")
        return cls(bounds, names=names)

    @classmethod
    def polygons(cls, polygons: Iterable[Any], names: Iterable[str] | None = None) -> "Regions":
        """Shapely Polygons or MultiPolygons, holes allowed."""
        given = [polygons] if isinstance(polygons, shapely.Geometry) else list(polygons)
        _check_count(len(given))
        for index, shape in enumerate(given):
            check_polygon(f"region {index + 1}", shape)
        shapes = np.array(given, dtype=object)
        return cls(shapely.bounds(shapes), shapes, names)

    @classmethod
    def gaussians(cls, means: Any, covariances: Any, names: Iterable[str] | None = None) -> "Regions":
        """Normal densities with (n, d) means and (n, d, d) covariances. Each extends two standard deviations."""
        centres, spreads = np.atleast_2d(finite("means", means)), finite("covariances", covariances)
        if spreads.shape != (*centres.shape, centres.shape[1]):
            raise InputError(f"covariances must be one d × d matrix per mean, not shape {spreads.shape}")
        if not np.allclose(spreads, spreads.swapaxes(1, 2)) or (np.linalg.eigvalsh(spreads) <= 0).any():
            raise InputError("covariances must be symmetric and positive definite")
        reach = 2 * np.sqrt(np.einsum("ndd->nd", spreads))
        bounds = np.hstack([centres - reach, centres + reach])
        return cls(bounds, None, names, lambda spacing: cubature.gaussian(centres, spreads, spacing))

    @classmethod
    def weighted(cls, points: Sequence[Any], weights: Sequence[Any] | None = None) -> "Regions":
        """One (k, d) array of points per region, each with (k,) weights (equal when omitted)."""
        _check_count(len(points))
        dimension = np.atleast_2d(finite("points", points[0])).shape[1]
        groups = [as_points("points", group, dimension) for group in points]
        masses = [np.ones(len(g)) for g in groups] if weights is None else [finite("weights", w) for w in weights]
        if [(len(g),) for g in groups] != [m.shape for m in masses] or any(m.sum() <= 0 or m.min() < 0 for m in masses):
            raise InputError("each region needs points, and for each a weight that is not negative (not all zero)")
        owners = np.arange(len(groups)).repeat([len(group) for group in groups])
        nodes = cubature.weighted(np.vstack(groups), np.concatenate(masses), owners, len(groups))
        pad = (np.ptp(nodes.points, axis=0).max() or 1.0) / 50  # so that a lone point has some water round it
        bounds = np.array([[*(group.min(0) - pad), *(group.max(0) + pad)] for group in groups])
        return cls(bounds, density=lambda spacing: nodes)

    def __len__(self) -> int:
        return len(self.low)

    @cached_property
    def shapes(self) -> Array:
        """Each region's outline, seen from above."""
        if self.dimension < 2:
            raise InputError("regions in one dimension have no outline")
        return shapely.box(*self.low.T[:2], *self.high.T[:2]) if self._shapes is None else self._shapes

    @cached_property
    def centres(self) -> Array:
        """(n, d) centroids."""
        if self._shapes is None:
            return (self.low + self.high) / 2
        return shapely.get_coordinates(shapely.centroid(self._shapes))

    @cached_property
    def water(self) -> shapely.Geometry:
        """The union of the regions."""
        return shapely.union_all(self.shapes)

    @cached_property
    def size(self) -> float:
        """A typical region's side: half of the water lies in regions at least this large."""
        volumes = np.sort(self.volumes)
        return float(volumes[np.searchsorted(volumes.cumsum(), volumes.sum() * 0.499)] ** (1 / self.dimension))

    @cached_property
    def resolution(self) -> float:
        """The scale at which the field is modelled: a region's side, or less where regions are few."""
        return min(self.size, float((self.volumes.sum() / 64) ** (1 / self.dimension)))

    @cached_property
    def proportions(self) -> Array:
        """A typical region's extent on each axis, relative to its size; a map's two axes count alike."""
        if self.dimension == 2:
            return np.ones(2)
        extents = np.median(self.high - self.low, axis=0)
        return extents / extents.prod() ** (1 / self.dimension)

    @cached_property
    def diameter(self) -> float:
        """The diagonal of the box round all regions."""
        return float(np.linalg.norm((self.high.max(0) - self.low.min(0)) / self.proportions))

    def nodes(self, spacing: Array) -> Nodes:
        """Cubature that resolves `spacing` on each axis."""
        if self._density:
            return self._density(spacing)
        return cubature.uniform(self.low, self.high, spacing, None if self._fill_their_boxes else self._shapes)

    def measures(self, kernel: Kernel) -> Averages:
        """The regions as averages under one kernel: in closed form where there is one."""
        smooth = kernel.family == "se"
        if smooth and self._fill_their_boxes and not (kernel.angle or self._density):
            return Boxes(self.low, self.high)
        lengths = min(kernel.lengths) if kernel.angle else np.array(kernel.lengths)
        return self.nodes(np.minimum(lengths, self.resolution * self.proportions) / (3 if smooth else 4))


def check_polygon(name: str, shape: Any) -> None:
    """Refuse all but a valid Polygon or MultiPolygon that is not empty; `name` says which one."""
    if not isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
        raise InputError(f"{name} must be a Polygon or MultiPolygon, not {type(shape).__name__}")
    if shape.is_empty:
        raise InputError(f"{name} is empty")
    if not shape.is_valid:
        raise InputError(f"{name} crosses itself or encloses nothing: {shapely.is_valid_reason(shape)}")


def polygonal(shape: shapely.Geometry) -> shapely.Geometry:
    """Drop the stray lines and points that clipping leaves."""
    if isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
        return shape
    return shapely.MultiPolygon([part for part in shapely.get_parts(shape) if isinstance(part, shapely.Polygon)])


def _clipped_cells(area: Any, cell: float) -> tuple[shapely.Geometry, float, Array]:
    """The checked area and cell size, and the water of each square that holds some."""
    cell = number("cell", cell, above=0)
    if not isinstance(area, shapely.Geometry):
        area = Regions.boxes([area]).shapes[0]
    check_polygon("the area", area)
    low, high = np.reshape(area.bounds, (2, 2))
    counts = np.ceil((high - low) / cell - 1e-6).clip(1)
    smallest = _smallest_cell(area)
    too_many = f"{cell:g} m cells give more than {MAX_REGIONS:,} regions; use a cell of {smallest:g} m or more"
    if area.area / cell**2 > MAX_REGIONS or counts.prod() > MAX_GRID_CELLS:
        raise InputError(too_many)
    places = lattice(*map(np.arange, counts.astype(int)))
    cells = shapely.box(*(low + places * cell).T, *(low + (places + 1) * cell).T)
    shapely.prepare(area)
    cells = cells[shapely.intersects(area, cells)]
    cut = ~shapely.covers(area, cells)
    if len(cells) > MAX_REGIONS and cell < smallest:
        raise InputError(too_many)
    cells[cut] = [polygonal(piece) for piece in shapely.intersection(cells[cut], area)]
    return area, cell, cells[shapely.area(cells) > 0]


def _joined(pieces: Array, least_area: float) -> Array:
    """Join pieces, smallest first, to the neighbour with the longest shared edge, until none is under `least_area`.

    A pond that has no neighbour stays, however small, unless it is mere round-off.
    """
    areas, owners = shapely.area(pieces), np.arange(len(pieces))
    small = np.flatnonzero(areas < least_area)
    first, second = shapely.STRtree(pieces).query(pieces[small])
    first = small[first]
    edges = shapely.length(shapely.intersection(pieces[first], pieces[second]))
    queue = sorted(zip(areas[small].tolist(), small.tolist(), strict=True))
    while queue:
        area, piece = heapq.heappop(queue)
        outward = (owners[first] == piece) & (owners[second] != piece) & (edges > 0)
        if area == areas[piece] and outward.any():
            host = int(np.bincount(owners[second[outward]], edges[outward]).argmax())
            owners[owners == piece], pieces[host] = host, pieces[host].union(pieces[piece])
            areas[host], areas[piece] = areas[host] + area, 0.0
            if areas[host] < least_area:
                heapq.heappush(queue, (areas[host], host))
    return pieces[areas > ROUND_OFF_SHARE * least_area]


def _without_slivers(cells: Array, least_area: float) -> Array:
    """Join each sliver to the cell with which it shares the longest edge. One with no such neighbour stays."""
    kept, tree = shapely.area(cells) >= least_area, shapely.STRtree(cells)
    large = kept.copy()
    for sliver in np.flatnonzero(~large):
        beside = [index for index in sorted(tree.query(cells[sliver])) if large[index]]
        shared = shapely.length(shapely.intersection(cells[sliver], cells[beside]))
        if shared.any():
            host = beside[shared.argmax()]
            cells[host] = cells[host].union(cells[sliver])
        else:
            kept[sliver] = cells[sliver].area > ROUND_OFF_SHARE * least_area
    return cells[kept]


def _check_count(count: int) -> None:
    if not 0 < count <= MAX_REGIONS:
        raise InputError(f"a search takes 1 to {MAX_REGIONS:,} regions, not {count:,}")


def _smallest_cell(area: shapely.Geometry) -> float:
    """A round cell size that fits the limits: area / cell² inner cells, and at most length / cell more at the shore."""
    cell = (area.length + np.sqrt(area.length**2 + 4 * MAX_REGIONS * area.area)) / (2 * MAX_REGIONS)
    cell = max(cell, np.sqrt(area.envelope.area / MAX_GRID_CELLS) * 1.05)
    digit = 10 ** np.floor(np.log10(cell) - 1)
    return float(np.ceil(cell / digit) * digit)

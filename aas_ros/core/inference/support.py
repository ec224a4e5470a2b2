"""How well the readings support a verdict on each region, whatever the model says."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.inference.water import WaterMap
from aas_ros.core.regions import Regions

USUAL_REGIONS = 100  # in a survey's extent; with a finer grid, nearness is measured in regions of this size


class OwnReadings(NamedTuple):
    """Each array has one entry per region, which is NaN if no reading lies in it."""

    mean: Array
    least: Array
    most: Array

    @classmethod
    def of(cls, regions: Array, values: Array, count: int) -> "OwnReadings":
        """From k pairs of a region's index and a value in it, among `count` regions."""
        sizes = np.bincount(regions, minlength=count)
        least, most = np.full((2, count), np.nan)
        order, starts = np.argsort(regions, kind="stable"), (sizes.cumsum() - sizes)[sizes > 0]
        if len(values):
            least[sizes > 0], most[sizes > 0] = (
                end.reduceat(values[order], starts) for end in (np.minimum, np.maximum)
            )
        return cls(np.bincount(regions, values, count) / np.where(sizes, sizes, np.nan), least, most)


class Coverage:
    """Where points lie among the regions, and how far the regions are from them by water."""

    def __init__(self, regions: Regions, water: WaterMap | None) -> None:
        self._regions, self._water = regions, water
        self.nodes = regions.nodes(regions.resolution * regions.proportions)
        self._tree = shapely.STRtree(regions.shapes) if regions.dimension == 2 else None
        self._on_graph = water.nodes_of(self.nodes.points) if water else None

    def members(self, points: Array) -> tuple[Array, Array]:
        """Every pair of a point's index and that of a region which holds it."""
        if self._tree is not None:
            return tuple(self._tree.query(shapely.points(points), "intersects"))
        regions = self._regions
        return np.nonzero(((regions.low <= points[:, None]) & (points[:, None] <= regions.high)).all(2))  # type: ignore[return-value]

    def gaps(self, readings: Array, places: Array | None = None, to: Array | None = None) -> Array:
        """The distance by water to the nearest of the (n, d) `readings`: from each place, or over each region.

        It is in regions' sides, or in those of a hundredth of the surveyed water if that is larger. Given a mask,
        the distance is `to` those readings alone.
        """
        regions, points = self._regions, self.nodes.points if places is None else places
        surveyed = min(regions.volumes.sum(), np.ptp(readings, axis=0).prod())
        readings = readings if to is None else readings[to]
        metres = cKDTree(readings / regions.proportions, compact_nodes=False).query(points / regions.proportions)[0]
        if self._water and self._on_graph:
            nodes, offsets = self._on_graph if places is None else self._water.nodes_of(places)
            metres = np.maximum(metres, self._water.at_least(readings)[nodes] - offsets)
        unit = max(regions.resolution, (surveyed / USUAL_REGIONS) ** (1 / regions.dimension))
        return (self.nodes.average(metres.clip(0, 1e12)) if places is None else metres) / unit

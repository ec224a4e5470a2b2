"""Nearness to the shore, where real lakes often differ from their open water."""

import numpy as np
import shapely
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.regions import Regions


class Shore:
    """Maps points to 1 at the edge of the regions, falling to 0 within about a region's width."""

    def __init__(self, regions: Regions) -> None:
        self.width = regions.resolution * 0.4
        self._tree = None
        if regions.dimension == 2:
            seamless = regions.water.buffer(self.width * 1e-4, join_style="mitre")
            self._tree = cKDTree(shapely.get_coordinates(seamless.boundary.segmentize(self.width / 8)))

    def __call__(self, points: Array) -> Array:
        return np.zeros(len(points)) if self._tree is None else np.exp(-self._tree.query(points)[0] / self.width)

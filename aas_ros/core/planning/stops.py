"""The places among which a whole trip is planned: one per region, or per group of regions where they are many."""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array, spread_out
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.planning.roadmap import FEW_SITES, Roadmap
from aas_ros.core.regions import Regions

MOST_STOPS = FEW_SITES
POINTS_PER_STOP = 5  # candidates that stand for a stop's water


class Stops:
    """K stops for the R regions with the indices `rows`. The sites of `roadmap` are the candidates."""

    def __init__(self, regions: Regions, rows: Array, roadmap: Roadmap) -> None:
        self.rows, centres, volumes = rows, regions.centres[rows], regions.volumes[rows]
        groups = np.arange(len(rows))
        if len(rows) > MOST_STOPS:
            groups = cKDTree(centres[spread_out(centres, MOST_STOPS)]).query(centres)[1]
            groups = np.unique(groups, return_inverse=True)[1]
        self.members = csr_array((np.ones(len(rows)), (groups, np.arange(len(rows)))))  # (K, R)
        self._shares = volumes / (self.members @ volumes)[groups]
        count = self.members.shape[0]
        self.gap = max(regions.resolution, float(np.sqrt(volumes.sum() / count)))  # metres from a stop to the next
        self.points = np.column_stack([self.average(axis) for axis in centres.T])  # (K, 2)

        candidates, samples = roadmap.sites, []
        inside, sites = shapely.STRtree(shapely.points(candidates)).query(regions.shapes[rows], "intersects")
        for stop, nearest in enumerate(roadmap.nearest(self.points)[1]):
            own = np.unique(sites[groups[inside] == stop])
            points, middle = candidates[own if len(own) else [nearest]], self.points[stop]
            distances = np.linalg.norm(points - middle, axis=1)
            central = int(distances.argmin())
            if distances[central] > roadmap.spacing or not roadmap.router.covers(points[central], middle):
                self.points[stop] = points[central]
            samples.append(points[spread_out(points, min(len(points), POINTS_PER_STOP), first=central)])
        sizes = np.array([len(each) for each in samples])
        weights = csr_array(((1 / sizes).repeat(sizes), np.arange(sizes.sum()), np.r_[0, sizes.cumsum()]))
        self.water = Nodes(np.vstack(samples), weights)  # each stop's mean, as far as a boat can read it
        self.roadmap = Roadmap(roadmap.router, self.points)
        self.metres = self.roadmap.between()  # (K, K) by water

    def average(self, values: Array) -> Array:
        """Turn (R,) values of the regions into (K,) means by area."""
        return self.members @ (self._shares * values)

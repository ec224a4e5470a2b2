"""The places among which a search chooses, when the user names none."""

import numpy as np
import shapely

from aas_ros.core.arrays import Array, lattice
from aas_ros.core.regions import Regions
from aas_ros.core.routes import Router

USUAL_MOST = 10_000  # unless that would leave regions without one
FEWEST = 150
BESIDE = 2.0  # regions, within which water that belongs to none still has candidates
MAX_CANDIDATES = 1_000_000


def default_candidates(regions: Regions, spacing: float, router: Router | None) -> Array:
    """(n, d): a lattice of about `spacing` on the water, and the nearest water to each region that it misses."""
    low, high = regions.low.min(0), regions.high.max(0)
    volume = regions.water.area if router else min((high - low).prod(), (regions.high - regions.low).prod(1).sum())
    finest, coarsest = (volume / np.array([max(USUAL_MOST, len(regions)), FEWEST])) ** (1 / regions.dimension)
    sparse = ((high - low).prod() / MAX_CANDIDATES) ** (1 / regions.dimension)  # far-flung regions
    steps = max(min(spacing, coarsest), finest, sparse) * regions.proportions
    counts = np.ceil((high - low) / steps - 1e-6).clip(1).astype(int)
    points = low + (lattice(*map(np.arange, counts)) + 0.5) * (high - low) / counts
    if router is None:
        return _within_boxes(points, regions)

    points = points[router.contains(points)]
    point, region = shapely.STRtree(regions.shapes).query(shapely.points(points), "intersects")
    missed = np.delete(regions.shapes, region)
    extra = np.reshape([router.nearest(shape.point_on_surface().coords[0]) for shape in missed], (-1, 2))
    useful = points[np.unique(point)]
    if len(useful) < len(points):  # open water between regions helps a boat under way, and informs their edges
        beside = shapely.STRtree(regions.shapes).query(shapely.points(points), "dwithin", BESIDE * regions.resolution)[
            0
        ]
        useful = points[np.unique(beside)]
    return np.vstack([useful, np.unique(extra, axis=0)])


def _within_boxes(points: Array, regions: Regions) -> Array:
    kept, missed = np.zeros(len(points), bool), []
    for low, high, centre in zip(regions.low, regions.high, regions.centres, strict=True):
        inside = ((low <= points) & (points <= high)).all(1)
        kept |= inside
        missed += [] if inside.any() else [centre]
    return np.vstack([points[kept], *missed])

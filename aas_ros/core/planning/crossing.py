"""Choose where to cross a trip's next stop: through its middle, across a corner, or beside an earlier pass."""

from collections.abc import Sequence

import numpy as np
import shapely

from aas_ros.core.arrays import Array, first_best, largest
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.planning.situation import Voyage
from aas_ros.core.planning.worth import Worth

# Lengths are in gaps between stops. The `missions` benchmark set the first.
RADIUS = 0.4  # of the outer ring of choices round a stop
LEAST_MOVE = 0.25
LONGEST_SIDE = 2.0  # of the track that is valued before and after the stop
NEAR = 3.0  # other readings count within this distance
POINTS_PER_SIDE, NEAR_REGIONS = 4, 30

_TURNS = np.exp(2j * np.pi * np.arange(8) / 8)
_RINGS = np.r_[0, _TURNS / 2, _TURNS * np.exp(1j * np.pi / 8)].view(float).reshape(-1, 2)


def best_crossing(
    worths: Sequence[Worth], voyage: Voyage, ahead: Array, pending: Array, gap: float, price: float, spare: float
) -> Array | None:
    """The point near `ahead[0]` whose track has the most worth, less `price` per metre; None if none is a move.

    `ahead` (k, 2) holds the trip's stops and then home. The later stops and the (m, 2) `pending` readings count as
    read. The way through the point is at most `spare` metres longer than that through the stop itself.
    """
    router, stop = voyage.roadmap.router, ahead[0]
    there, onward = router.route(voyage.position, stop), router.route(stop, ahead[1])
    if there is None or onward is None:
        return None
    ends = np.array([np.vstack([voyage.position, there])[-2], onward[0]]) - stop
    ends = stop + ends / np.maximum(np.linalg.norm(ends, axis=1, keepdims=True) / (LONGEST_SIDE * gap), 1)
    options = stop + RADIUS * gap * _RINGS
    sides = np.linalg.norm(options[:, None] - ends, axis=2)  # (n, 2) metres before and after
    usable = router.covers(options[:, None], ends).all(1) & ~shapely.intersects_xy(voyage.avoid, *options.T)
    usable[0] = True
    usable &= np.linalg.norm(options - voyage.position, axis=1) > max(LEAST_MOVE * gap, voyage.boat.shortest_leg)
    usable &= sides.sum(1) <= sides[0].sum() + spare
    if not usable.any():
        return None
    options, sides = options[usable], sides[usable]

    shares = (np.arange(POINTS_PER_SIDE)[:, None] + 0.5) / POINTS_PER_SIDE
    tracks = options[:, None, None] + shares * (ends - options[:, None])[:, :, None]
    readings = (sides / POINTS_PER_SIDE / voyage.boat.reading_metres).repeat(POINTS_PER_SIDE, axis=1)
    others = np.vstack([pending, ahead[1:-1]])
    others = others[np.linalg.norm(others - stop, axis=1) < NEAR * gap]
    totals = sum(_track_worths(worth, tracks.reshape(len(options), -1, 2), readings, others) for worth in worths)
    return options[first_best(totals - price * sides.sum(1))]


def _track_worths(worth: Worth, tracks: Array, readings: Array, others: Array) -> Array:
    """(n,) worths of (n, p, 2) `tracks`, whose points stand for (n, p) `readings`, each read with the (m, 2) `others`.

    ρ² = cᵀ (K + noise)⁻¹ c / variance, where c is the points' covariance with a region and K their own.
    """
    process, (count, size) = worth.process, readings.shape
    rows = largest(-np.linalg.norm(worth.search.regions.centres - tracks.mean((0, 1)), axis=1), NEAR_REGIONS)
    sites = Nodes(np.vstack([tracks.reshape(-1, 2), others]))
    whitened = process.whiten(sites)
    shared = np.tile(np.arange(count * size, len(sites)), (count, 1))
    index = np.hstack([np.arange(count * size).reshape(count, size), shared])
    noise = process.nugget / np.hstack([readings.clip(1e-3), np.ones(shared.shape)])
    among = process.site_covariance(sites, whitened, joint=True)[index[:, :, None], index[:, None]]
    links = process.region_covariance(sites, whitened, rows).T[index]
    removed = (np.linalg.solve(among + noise[:, :, None] * np.eye(index.shape[1]), links) * links).sum(1)
    return worth(rows, (removed / worth.search.unit_variance[rows]).clip(0, 1)).sum(1)

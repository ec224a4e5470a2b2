"""The joint reward of several readings (the paper's footnote 3), grown one reading at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import ndtr

from aas_ros.core.arrays import Array, largest
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import whitening
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning.rewards import Reward

SCOUTING = 0.25  # worth of learning all about an unseen region, per chance that it passes; set by the `boat` benchmark
MOST_EXPLAINED, NEGLIGIBLE = 0.95, 1e-3  # for ranking regions: ρ² of a reading inside one, and a share of the best
MOST_REGIONS = 200  # those with the most to gain from the pool


class Objective(NamedTuple):
    """What one search wants of the next readings."""

    search: Assessment
    reward: Reward
    z: Array


class Beam:
    """W sequences of readings from a pool of P sites, each with the posterior covariance that it leaves.

    `gains` prices the b next sites open to each sequence, and `keep` extends the sequences by some of them.
    Readings that are `pending` count as taken. `foresight` adds two things that a boat gains beyond the sequence:
    a likely region, once flagged, saves a trip back; and a first look at new water shows where to go next.
    """

    def __init__(self, goals: Sequence[Objective], pool: Array, pending: Array, foresight: bool = False) -> None:
        self._parts = [_Part(goal, pool, pending, foresight) for goal in goals]

    def gains(self, sites: Array, readings: Array | float = 1.0) -> Array:
        """The reward of each sequence if extended by its (W, b) `sites`, each worth a number of `readings`."""
        return np.sum([part.gains(sites, readings) for part in self._parts], axis=0)

    def keep(self, parents: Array, branches: Array) -> None:
        """Go on with the sequences `parents`, each extended by one of the `branches` that `gains` last offered it."""
        for part in self._parts:
            part.keep(parents, branches)


class _Part:
    """One search's part of a beam. With lᵢ the rows of a sequence's Cholesky factor, a reading at s has

    v = K(s, s) − Σ lᵢ(s)² + noise,   l(·) = (K(s, ·) − Σ lᵢ(s) lᵢ(·)) / √v,   and a region's ρ² rises by l(region)².
    """

    def __init__(self, goal: Objective, pool: Array, pending: Array, foresight: bool) -> None:
        process, rows, size = goal.search.posterior.process, _relevant_regions(goal, pool), len(pool)
        sites = Nodes(np.vstack([pool, pending]))
        whitened = process.whiten(sites)
        among = process.site_covariance(sites, whitened, joint=True)
        with_regions = process.region_covariance(sites, whitened, rows).T / np.sqrt(goal.search.unit_variance[rows])
        explained = np.zeros((1, len(rows)))
        if len(pending):
            whiten = whitening(among[size:, size:] + process.nugget * np.eye(len(pending)))
            on_sites, on_regions = whiten @ among[size:, :size], whiten @ with_regions[size:]
            among = among[:size, :size] - on_sites.T @ on_sites
            with_regions = with_regions[:size] - on_sites.T @ on_regions
            explained += (on_regions**2).sum(0)
        self.reward, self.z, self.nugget = goal.reward, goal.z[rows].astype(np.float32), process.nugget
        self.among, self.with_regions = among.astype(np.float32), with_regions.astype(np.float32)
        self.explained = explained.clip(0, 1).astype(np.float32)  # (W, R)
        chance = ndtr(self.z) * foresight
        self.weights = 1 + chance
        self.scouting = (
            SCOUTING * chance * self.weights * (process.variance / process.prior_variance)[rows].astype(np.float32)
        )
        self.baseline = self._worth(self.explained)[0]
        self.on_sites = np.empty((1, 0, size), np.float32)  # (W, depth, P) rows of each sequence's Cholesky factor
        self.on_regions = np.empty((1, 0, len(rows)), np.float32)  # (W, depth, R)

    def gains(self, sites: Array, readings: Array | float) -> Array:
        links = self.on_sites[np.arange(len(sites))[:, None], :, sites]  # (W, b, depth)
        variance = (self.among[sites, sites] - np.einsum("wbd,wbd->wb", links, links)).clip(0) + self.nugget / readings
        precision = (variance**-0.5).astype(np.float32)[:, :, None]
        on_regions = (self.with_regions[sites] - links @ self.on_regions) * precision
        explained = np.minimum(self.explained[:, None] + on_regions**2, 1)
        self._offered: tuple[Array, ...] = sites, links, precision, on_regions, explained
        return self._worth(explained) - self.baseline

    def keep(self, parents: Array, branches: Array) -> None:
        sites, links, precision, on_regions, self.explained = (each[parents, branches] for each in self._offered)
        earlier = self.on_sites[parents]
        on_sites = (self.among[sites, None] - links[:, None] @ earlier) * precision[:, None]
        self.on_sites = np.concatenate([earlier, on_sites], axis=1)
        self.on_regions = np.concatenate([self.on_regions[parents], on_regions[:, None]], axis=1)

    def _worth(self, explained: Array) -> Array:
        return self.reward(self.z, explained) @ self.weights + explained @ self.scouting


def _relevant_regions(goal: Objective, pool: Array) -> Array:
    """The indices of the regions that readings in the (P, d) `pool` could help most."""
    regions, kernel = goal.search.regions, goal.search.posterior.process.kernel
    nearest = pool[cKDTree(pool).query(regions.centres)[1]]
    reach = kernel.at_most(np.maximum(regions.low - nearest, nearest - regions.high).clip(0))
    outside = np.linalg.norm(regions.centres - nearest, axis=1) / regions.size
    worth = goal.reward(goal.z, MOST_EXPLAINED * reach**2) / (1 + outside**2)
    rows = largest(worth, MOST_REGIONS)
    return np.sort(rows[: max(1, np.count_nonzero(worth[rows] > NEGLIGIBLE * worth.max()))])

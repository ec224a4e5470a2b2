"""Score every candidate at a cost that hardly grows with the lake.

Candidates are split into tiles. Each keeps its covariance with the regions within reach, and updates it only when
a reading can have moved it. One cut-off per region then discards nearly all pairs before the reward is computed.
Verdicts never pass through here, so they stay exact.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import sgemm

from aas_ros.core.arrays import Array, largest, with_room
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import GaussianProcess
from aas_ros.core.planning.rewards import Reward
from aas_ros.core.regions import Regions

TILE = 2_500  # candidates
MOST_PAIRS = 1.6e8  # of a candidate and a region's node; past this, a tile keeps only its nearest regions
FEWEST_REGIONS = 600  # but at least these, where memory allows
OUT_OF_REACH = 1e-7  # prior correlation of a region with a tile
UNMOVED = 1e-4  # change that a tile may ignore: in z, or in covariance at unit scale
NEGLIGIBLE = 3e-3  # a pair's reward, as a share of the best score

_CUT_OFFS = np.array([0, 0.002, 0.008, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1], np.float32)
_TRIED = _CUT_OFFS[1:, None] ** 2  # a region's cut-off is the last ρ at which its reward is still negligible


class _Scored(NamedTuple):
    z: Array
    negligible: float
    counted: Array  # which of the tile's regions had a pair above their cut-off


class Scorer:
    """Follows one process, and sums a reward over the regions for each candidate."""

    def __init__(self, process: GaussianProcess, regions: Regions, candidates: Array) -> None:
        self.process = process
        nodes = len(process.regions.points) / len(regions) if isinstance(process.regions, Nodes) else 1
        affordable = MOST_PAIRS / len(candidates)
        most = int(min(affordable, max(affordable / nodes, FEWEST_REGIONS)))
        size = TILE if most >= len(regions) else min(TILE, max(64, most / 4 * len(candidates) / len(regions)))
        groups = _split(candidates, np.arange(len(candidates)), size)
        self._low, self._high = (np.array([end(candidates[g], 0) for g in groups]) for end in (np.min, np.max))
        self._regions, self._candidates, self._groups, self._most = regions, candidates, groups, most
        self._tiles: dict[int, _Tile] = {}  # each is built when one of its candidates is first allowed
        self._nearness = np.empty((0, len(groups)))  # a bound on each reading's prior correlation with each tile
        self._scores: dict[Reward, Array] = {}

    def scores(self, reward: Reward, z: Array, variance: Array, allowed: Array | None = None) -> Array:
        """(candidates,) rewards, from the (regions,) `z` and `variance`. Only those `allowed` are up to date.

        Pairs that are negligible beside the best allowed candidate are left out.
        """
        self._catch_up()
        tiles = [self._tile(n) for n, group in enumerate(self._groups) if allowed is None or allowed[group].any()]
        scores = self._scores.setdefault(reward, np.zeros(len(self._candidates)))
        z, std = z.astype(np.float32), np.sqrt(variance).astype(np.float32)
        among = slice(None) if allowed is None else allowed
        expected = scores[among].max() or 0.1
        while True:
            negligible = max(0.4 * NEGLIGIBLE * expected, 1e-15)
            for tile in tiles:
                tile.score(reward, z, std, negligible, scores)
            best = scores[among].max()
            if negligible <= max(NEGLIGIBLE * best, 1e-15):
                return scores
            expected = max(best, 1e-3 * expected)

    def _catch_up(self) -> None:
        process, new = self.process, slice(len(self._nearness), None)
        if new.start == process.count:
            return
        readings = process.readings.take(new)
        points = readings.points[:, None]
        gaps = np.maximum(np.maximum(self._low - points, points - self._high), 0)
        self._nearness = np.concatenate([self._nearness, readings.average(process.kernel.at_most(gaps))])
        influence = (np.abs(process.inverse_root[new]) @ self._nearness).max(0)
        for index, tile in self._tiles.items():
            if influence[index] > UNMOVED:
                tile.condition(process, new, self._nearness[:, index])

    def _tile(self, index: int) -> "_Tile":
        if index not in self._tiles:
            process, regions, group = self.process, self._regions, self._groups[index]
            gaps = np.maximum(regions.low - self._high[index], self._low[index] - regions.high).clip(0)
            reach = process.kernel.at_most(gaps)
            rows = np.sort(largest(reach, min(self._most, int((reach > OUT_OF_REACH).sum()) or 1)))
            self._tiles[index] = _Tile(process, Nodes(self._candidates[group]), group, rows)
            if process.count:
                self._tiles[index].condition(process, slice(None), self._nearness[:, index])
        return self._tiles[index]


class _Tile:
    def __init__(self, process: GaussianProcess, sites: Nodes, indices: Array, rows: Array) -> None:
        self.sites, self.indices, self.rows = sites, indices, rows
        prior = process.regions.take(rows).covariance(process.kernel, sites)
        self.covariance = np.ascontiguousarray(prior, np.float32)  # (regions, candidates)
        self.variance = sites.variance(process.kernel) + process.nugget  # of a reading at each candidate
        self.precision = 1 / np.sqrt(self.variance, dtype=np.float32)
        self.peak = (self.covariance * self.precision).max(1)  # a bound on each region's ν
        self.near = np.empty(0, int)  # the readings within reach
        self.near_prior = np.empty((0, len(sites)))  # and their prior covariance with the candidates
        self.seen = 0
        self.scored: dict[Reward, _Scored] = {}

    def condition(self, process: GaussianProcess, new: slice, nearness: Array) -> None:
        """Take in the `new` readings. With a = L⁻¹ κ(X, sites) and b = L⁻¹ω, their rows only:

        variance ← variance − Σ a², and covariance ← covariance − bᵀ a.
        """
        arrived = self.seen + np.flatnonzero(nearness[self.seen :] > 1e-9)
        known, self.near, self.seen = len(self.near), np.concatenate([self.near, arrived]), len(nearness)
        self.near_prior = with_room(self.near_prior, len(self.near))
        if len(arrived):
            self.near_prior[known : len(self.near)] = process.readings.take(arrived).covariance(
                process.kernel, self.sites
            )

        at_sites = process.inverse_root[new][:, self.near] @ self.near_prior[: len(self.near)]
        self.variance = np.maximum(self.variance - np.einsum("kc,kc->c", at_sites, at_sites), process.nugget)
        at_sites, at_regions = at_sites.astype(np.float32), process.loadings[new][:, self.rows].astype(np.float32)
        sgemm(-1.0, at_sites.T, at_regions, 1.0, self.covariance.T, overwrite_c=True)

        precision = 1 / np.sqrt(self.variance, dtype=np.float32)
        self.peak *= (precision / self.precision).max()
        self.peak += np.abs(at_sites * precision).max(1) @ np.abs(at_regions)
        self.peak, self.precision = np.minimum(self.peak, 1e3), precision
        self.scored.clear()

    def score(self, reward: Reward, z: Array, std: Array, negligible: float, out: Array) -> None:
        """Write Σ reward(z, ν² / std²) over the regions into `out`, where ν = covariance / √variance."""
        z, last = z[self.rows], self.scored.get(reward)
        if last is not None and last.negligible > 2.5 * negligible:
            last = None
        if last is not None and not (moved := np.abs(z - last.z) > UNMOVED).any():
            return
        std = std[self.rows]
        matters = (reward(z, _TRIED) > negligible).T
        cut_off = _CUT_OFFS[matters.argmax(1)] * std
        counted = matters[:, -1] & (self.peak > cut_off)
        if last is not None and not (moved & (counted | last.counted)).any():
            return

        rows = np.flatnonzero(counted)
        nu = self.covariance.take(rows, 0)
        nu *= self.precision
        np.abs(nu, out=nu)
        self.peak[rows] = nu.max(1)
        pairs = (nu > cut_off[rows, None]).ravel().nonzero()[0]
        row = pairs // len(self.indices)
        explained = np.minimum(nu.take(pairs) / std[rows].take(row), 1) ** 2
        gains = reward(z[rows].take(row), explained)
        out[self.indices] = np.bincount(pairs - row * len(self.indices), gains, len(self.indices))
        self.scored[reward] = _Scored(z, negligible, counted & (self.peak > cut_off))


def _split(points: Array, indices: Array, size: float) -> list[Array]:
    """Halve along the longest axis until each group has at most `size` points."""
    if len(indices) <= size:
        return [indices]
    chosen = points[indices]
    ordered = indices[np.argsort(chosen[:, np.ptp(chosen, axis=0).argmax()], kind="stable")]
    return [group for half in np.array_split(ordered, 2) for group in _split(points, half, size)]

"""Choose the kernels, probes, changes in time and noise levels to average over.

The hypotheses lie on a grid. Sweeps along its axes give a proposal, a sample of that is weighed by its evidence, and
a smaller sample is kept. Nothing is random and nothing is carried over from an earlier fit, so the result is a
function of the readings alone.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.spatial import cKDTree
from scipy.special import softmax

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.learned.change import Change
from aas_ros.core.inference.learned.evidence import TrendsAndWarps
from aas_ros.core.inference.learned.priors import (
    CHANGE,
    FAMILY,
    LAG,
    LENGTH,
    RESPONSE,
    SHAPE,
    Grid,
    Index,
    log_nugget_prior,
)
from aas_ros.core.inference.probe import Probe

FIRST_FIT = 6  # readings
MOST_WEIGHED = 240  # readings that the sweeps look at; the kept hypotheses are then weighed on all of them
PATCHES = 20  # into which those are gathered
PROPOSALS = 32
TEMPERING = 0.8  # widens the proposal, since the axes are not independent
MIDDLING = (1, 3, 0, 0, 2, 0)  # the grid point that the sweeps start from
MOST_ROUNDS = 3
LAG_STRIDE = 4
MANY = 60  # readings, from which only the noise levels next to the best one are tried
NEGLIGIBLE = 1e-3  # a weight, as a share of the largest


class Hypothesis(NamedTuple):
    kernel: Kernel
    probe: Probe
    change: Change
    nugget: float
    log_prior: float  # divided by the chance that the sampling kept it


class Data(NamedTuple):
    """n readings."""

    through: Callable[[Probe], tuple[Nodes, Array]]  # their footprints and their (n, c) columns, given the probe
    values: Array
    times: Array


def last_fit(count: int) -> int:
    """The number of readings at the latest fit; 0 before the first. Fits come at fixed, ever sparser counts."""
    latest, following = 0, FIRST_FIT
    while following <= count:
        latest, following = following, following + max(2, following // (6 if following < 100 else 4))
    return latest


def thin(weights: Array, count: int, negligible: float = NEGLIGIBLE) -> tuple[Array, Array]:
    """Sample at most `count` indices systematically. Return them with the chance that each had."""
    weights = np.where(weights > negligible * weights.max(), weights, 0)
    if np.count_nonzero(weights) <= count:
        return np.flatnonzero(weights), np.ones(np.count_nonzero(weights))
    ranked = np.sort(weights)[::-1]
    share = (ranked[::-1].cumsum()[::-1][:count] / (count - np.arange(count))).min()  # heavier ones are certain
    chance = np.minimum(weights / share, 1)
    kept = np.unique(np.searchsorted(chance.cumsum(), np.arange(count) + 0.5))
    return kept, chance[kept]


def learn(grid: Grid, variants: TrendsAndWarps, data: Data, count: int) -> list[Hypothesis]:
    """Return about `count` hypotheses that together stand for the posterior over the grid."""
    evidence, shape = _Evidence(grid, variants, data), grid.log_prior.shape
    start = tuple(min(at, size - 1) for at, size in zip(MIDDLING, shape, strict=True))
    evidence.sweep_probe(start)
    rounds = MOST_ROUNDS if len(data.values) >= MANY else 1
    slopes = evidence.ascend(rounds)
    if (lagging := evidence.best())[LAG]:  # a slow probe can pass for smooth water, so an instant one gets its own turn
        evidence.sweep((*start[:LAG], 0, 0, 0), FAMILY, LENGTH)
        evidence.ascend(rounds, lag=0)
        slopes = slopes if evidence.best() == lagging else evidence.ascend(1)

    proposal = softmax(TEMPERING * slopes + grid.log_prior)
    proposal[evidence.best()] = max(proposal.max(), 2 / PROPOSALS)  # so that it is drawn
    likely = np.flatnonzero(proposal > NEGLIGIBLE**2 * proposal.max())
    drawn, chance = thin(proposal.flat[likely], PROPOSALS, NEGLIGIBLE**2)
    indices = [tuple(map(int, np.unravel_index(flat, shape))) for flat in likely[drawn]]
    log_prior = grid.log_prior.flat[likely[drawn]] - np.log(chance)
    kept, chance = thin(softmax([evidence(index) for index in indices] + log_prior[:, None]).ravel(), count)
    rows, nuggets = kept // len(grid.nuggets), grid.nuggets[kept % len(grid.nuggets)]
    log_priors = log_prior[rows] + log_nugget_prior(nuggets) - np.log(chance)
    hypotheses = [
        Hypothesis(*grid.at(indices[row]), nugget, prior)
        for row, nugget, prior in zip(rows, nuggets.tolist(), log_priors.tolist(), strict=True)
    ]
    if all(indices[row][LAG] for row in rows):  # the next pass may yet show that there is no lag
        instant = evidence.best(lag=0)
        nugget = grid.nuggets[evidence(instant).argmax()]
        prior = grid.log_prior[instant] + log_nugget_prior(nugget)
        hypotheses.append(Hypothesis(*grid.at(instant), float(nugget), float(prior)))
    return hypotheses


class _Evidence:
    """The log evidence at points of the grid, each worked out once."""

    def __init__(self, grid: Grid, variants: TrendsAndWarps, data: Data) -> None:
        self._grid, self._variants = grid, variants
        rows = _patches(data.through(Probe())[0].centres[: len(data.values)])
        self._values, times = data.values[rows], data.times[rows]
        self._through = cache(lambda probe: (data.through(probe)[0].take(rows), data.through(probe)[1][rows]))
        self._in_time = cache(lambda change: change.covariance(times, times) if change.variance else 0.0)
        self._at = cache(self._work_out)
        self._scores: dict[Index, float] = {}
        self._nugget: int | None = None  # the best one at the last point

    def __call__(self, index: Index) -> Array:
        """One value per nugget, times its prior, and summed over the trends and warps."""
        return self._at(*self._grid.at(index))

    def sweep(self, through: Index, *axes: int) -> Array:
        """The log evidence on the given axes through one grid point, relative to it; shaped to broadcast."""
        result = np.empty([size if axis in axes else 1 for axis, size in enumerate(self._grid.log_prior.shape)])
        for offset in np.ndindex(result.shape):
            index = tuple(offset[axis] if axis in axes else at for axis, at in enumerate(through))
            result[offset] = self._scores[index] = np.logaddexp.reduce(self(index))
        return result - self._scores[through]

    def ascend(self, rounds: int, lag: int | None = None) -> Array:
        """Sweep each axis in turn through the best point, with the `lag` held if one is given, until that stays put.

        Return the sum of the last sweeps, which stands in for the log evidence over the whole grid.
        """
        for _ in range(rounds):
            total = self.sweep(self.best(lag), FAMILY, LENGTH)
            swept_at = self.best(lag)
            total = total + (self.sweep_probe(swept_at) if lag is None else 0.0)
            total = total + sum(self.sweep(self.best(lag), axis) for axis in (CHANGE, SHAPE))
            if self.best(lag) == swept_at:
                break
        return total

    def sweep_probe(self, through: Index) -> Array:
        """As `sweep`, on the axes LAG and RESPONSE. The best lag shifts with the response's share, so it follows that
        ridge. Between the lags that it tries, it interpolates.
        """
        lags, shares = self._grid.log_prior.shape[LAG : RESPONSE + 1]
        coarse = [through[LAG], *range(0, lags, LAG_STRIDE)]
        scores, peak = self._climb(through, through[RESPONSE], coarse, LAG_STRIDE // 2)
        result = np.tile(np.interp(np.arange(lags), *np.transpose(sorted(scores.items())))[:, None], shares)
        for way in (range(through[RESPONSE] + 1, shares), range(through[RESPONSE] - 1, -1, -1)) if peak else ():
            near = peak
            for share in way:
                found, moved = self._climb(through, share, [near], 1)
                tried, values = np.transpose(sorted(found.items()))
                shifted = np.interp(np.arange(lags) + peak - moved, np.arange(lags), result[:, through[RESPONSE]])
                result[:, share] = shifted + found[moved] - scores[peak]
                result[tried.astype(int), share], result[0, share], near = values, scores[0], moved
        return result.reshape([1] * LAG + [lags, shares, 1]) - self._scores[through]

    def _climb(self, through: Index, share: int, lags: list[int], stride: int) -> tuple[dict[int, float], int]:
        """The log evidence at the `lags` and on the way up from the best of them, and the most probable lag."""
        prior = self._grid.log_prior[(*through[:LAG], slice(None), share, through[CHANGE])]
        scores: dict[int, float] = {}
        while True:
            for lag in lags:
                index = (*through[:LAG], lag, share, through[CHANGE])
                scores[lag] = self._scores[index] = np.logaddexp.reduce(self(index))
            best = max(scores, key=lambda lag: scores[lag] + prior[lag])
            lags = [lag for lag in (best - stride, best + stride) if 0 <= lag < len(prior) and lag not in scores]
            if not lags and stride == 1:
                return scores, best
            stride = max(stride // 2, 1)

    def best(self, lag: int | None = None) -> Index:
        """The most probable point so far, or the most probable with one `lag`."""
        return max(
            (index for index in self._scores if lag in (None, index[LAG])),
            key=lambda index: self._scores[index] + self._grid.log_prior[index],
        )

    def _work_out(self, kernel: Kernel, probe: Probe, change: Change) -> Array:
        """With many readings the evidence has one sharp peak among the nuggets, so climb to it."""
        nodes, columns = self._through(probe)
        gram, count = nodes.covariance(kernel, nodes) + self._in_time(change), len(self._grid.nuggets)
        result, around = np.full(count, -np.inf), self._nugget if len(nodes) >= MANY else None
        tried = np.zeros(count, bool)
        while (wanted := ~tried & (True if around is None else np.abs(np.arange(count) - around) <= 1)).any():
            result[wanted] = self._weigh(gram, columns, self._grid.nuggets[wanted])
            tried, around = tried | wanted, int(result.argmax())
        self._nugget = around
        return result

    def _weigh(self, gram: Array, columns: Array, nuggets: Array) -> Array:
        products, half_log_dets = [], []
        for nugget in nuggets:
            noisy = np.array(gram, order="F")
            np.einsum("ii->i", noisy)[:] += nugget
            root = dpotrf(noisy, lower=True, clean=False, overwrite_a=True)[0]
            whitened = dtrtrs(root, columns, lower=True)[0]
            products.append(whitened.T @ whitened)
            half_log_dets.append(np.log(root.diagonal()).sum())
        log_weight = self._variants.fit(np.array(products), np.array(half_log_dets), nuggets, self._values).log_weight
        return np.logaddexp.reduce(log_weight.reshape(len(nuggets), -1), axis=1) + log_nugget_prior(nuggets)


def _patches(centres: Array) -> Array:
    """The rows to weigh: patches from all through the survey, which show the long range, the short, and the lag."""
    if len(centres) <= MOST_WEIGHED:
        return np.arange(len(centres))
    seeds = np.linspace(0, len(centres) - 1, PATCHES).astype(int)
    nearest_first = cKDTree(centres).query(centres[seeds], MOST_WEIGHED)[1].T.ravel()
    return np.sort(nearest_first[np.sort(np.unique(nearest_first, return_index=True)[1])[:MOST_WEIGHED]])

"""The rules that the paper compares itself with, and their relatives. They look at points, not regions."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.situation import Choice, Situation


class Random(Policy):
    needs_model = False

    def choose(self, situation: Situation) -> Choice:
        allowed = situation.candidates if situation.allowed is None else situation.candidates[situation.allowed]
        return Choice(situation.rng.choice(allowed, situation.count, replace=situation.count > len(allowed)))


class Uncertainty(Policy):
    """The largest posterior variance."""

    def score(self, search: Assessment, candidates: Array) -> Array:
        return search.predict(candidates)[1]


class UpperConfidenceBound(Policy):
    """The largest μ + β^½ σ, on the side of the limit."""

    def __init__(self, width: float = 3.0) -> None:
        self.width = width

    def score(self, search: Assessment, candidates: Array) -> Array:
        mean, std = search.predict(candidates)
        return search.sign * (mean - search.limit) + self.width * std


class ExpectedImprovement(Policy):
    """E max(f − best, 0) = σ (u Φ(u) + φ(u)), with u = (μ − best) / σ and best the most extreme reading so far."""

    def score(self, search: Assessment, candidates: Array) -> Array:
        mean, std = search.predict(candidates)
        best = (search.sign * (search.readings.values if search.count else mean)).max()
        u = (search.sign * mean - best) / np.maximum(std, 1e-150)
        return std * (u * ndtr(u) + np.exp(-0.5 * u.clip(-30, 30) ** 2) / np.sqrt(2 * np.pi))


class LevelSet(Policy):
    """Level-set estimation (section 5.2): the most ambiguous point not yet classed as above or below the limit.

    Each point's interval μ ± β^½ σ is intersected with all its earlier ones. `tolerance` is ε, as a share of the
    field's standard deviation.
    """

    def __init__(self, width: float = 3.0, tolerance: float = 0.1) -> None:
        self.width, self.tolerance = width, tolerance
        self._intervals: dict[Assessment, tuple[Array, Array]] = {}

    def score(self, search: Assessment, candidates: Array) -> Array:
        mean, std = search.predict(candidates)
        low, high = mean - self.width * std, mean + self.width * std
        if search in self._intervals:
            low, high = np.maximum(low, self._intervals[search][0]), np.minimum(high, self._intervals[search][1])
        self._intervals[search] = low, high
        ambiguity = np.minimum(high - search.limit, search.limit - low)
        unclassed = ambiguity > self.tolerance * ((search.fitted and search.fitted.std) or 1.0)
        return np.where(unclassed, ambiguity, -np.inf) if unclassed.any() else std


class SigmaOptimal(Policy):
    """Σ-optimality (section 4.2): the largest (Σⱼ κ(xⱼ, x | D))² / var(y), summed over all candidates xⱼ."""

    def __init__(self) -> None:
        self._prior_sums: dict[Kernel, Array] = {}

    def score(self, search: Assessment, candidates: Array) -> Array:
        process, sites = search.posterior.process, Nodes(candidates)
        if process.kernel not in self._prior_sums:
            total = Nodes(sites.points, csr_array(np.ones((1, len(sites)))))
            self._prior_sums[process.kernel] = total.covariance(process.kernel, sites)[0]
        whitened = process.whiten(sites)
        sums = self._prior_sums[process.kernel] - whitened.sum(1) @ whitened
        return sums**2 / (process.site_covariance(sites, whitened, joint=False) + process.nugget)

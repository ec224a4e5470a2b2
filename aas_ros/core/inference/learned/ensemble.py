"""The processes of one fit, kept up to date and weighed against each other."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import GaussianProcess
from aas_ros.core.inference.learned.change import Change, visits
from aas_ros.core.inference.learned.evidence import TrendsAndWarps
from aas_ros.core.inference.learned.hyperparameters import Data, Hypothesis, thin
from aas_ros.core.inference.learned.roughness import local_scale
from aas_ros.core.inference.learned.student_t import StudentMixture
from aas_ros.core.inference.probe import Probe

MOST_MEMBERS, FEWEST_MEMBERS = 40, 6  # triples of a process, a trend and a warp
MEMBER_BUDGET = 50_000  # members × regions
SURE = 0.9  # the probability at which a lag or a change is reported as found
# Errors of place that no hypothesis holds (GPS, merging into segments, the grid of lags), as a share of the field's
# standard deviation within a region. Set on smooth, made-up fields; the `reliability` benchmark checks them.
MISPLACED, MISPLACED_LAGGING = 0.05, 0.12
MOST_LOG_SKEW = 2.0  # caps the correction for the variation within a region


class View(NamedTuple):
    """What the members say of n places or regions."""

    mixture: StudentMixture
    explained: Array  # (n,) the share of the prior variance that readings near each have removed
    correlation: Callable[[int], Array]  # (n, n) of one member's warped field


class Ensemble:
    """P processes, one per hypothesis, and M members: each is a process with one trend and one warp."""

    def __init__(
        self,
        hypotheses: Sequence[Hypothesis],
        variants: TrendsAndWarps,
        regions: Nodes,
        resolution: float,
        data: Data,
        earlier: "Ensemble | None",
    ) -> None:
        """It takes over those of the `earlier` ensemble's processes that it needs again."""
        self.hypotheses, self.variants, self.fit_count = hypotheses, variants, len(data.values)
        self._regions, self._resolution, self._count = regions, resolution, 0
        pairs = zip(earlier.hypotheses, earlier.processes, strict=True) if earlier else ()
        kept = {each._replace(log_prior=0.0): process for each, process in pairs}
        self.processes: list[GaussianProcess] = []
        for each in hypotheses:
            process = kept.pop(each._replace(log_prior=0.0), None) or GaussianProcess(
                each.kernel, each.nugget, regions, 0
            )
            process.replace_columns(data.through(each.probe)[1][: process.count])
            self.processes.append(process)
        self.update(data)

    def update(self, data: Data) -> None:
        """Condition on those of all the readings that are new, and weigh the members again."""
        if self._count == len(data.values):
            return
        self._count, times = len(data.values), data.times
        fresh = cache(lambda probe, start: data.through(probe)[0].take(slice(start, None)))
        for each, process in zip(self.hypotheses, self.processes, strict=True):
            (nodes, columns), start = data.through(each.probe), process.count
            in_time = each.change.covariance(times, times[start:]) if each.change.variance else 0.0
            process.update(nodes, fresh(each.probe, start), columns[start:], in_time)
        self._data, self._in_time = data, cache(lambda change: change.covariance(times, times))
        self.fit = self.variants.fit(
            np.array([process.whitened.T @ process.whitened for process in self.processes]),
            np.array([-np.log(process.inverse_root.diagonal()).sum() for process in self.processes]),
            np.array([process.nugget for process in self.processes]),
            data.values,
        )
        weights = softmax(self.fit.log_weight + np.array([each.log_prior for each in self.hypotheses])[:, None, None])
        kept, chance = thin(
            weights.ravel(), int(np.clip(MEMBER_BUDGET / len(self._regions), FEWEST_MEMBERS, MOST_MEMBERS))
        )
        self._members = np.unravel_index(kept, weights.shape)  # each one's process, trend and warp
        self._weights = weights.flat[kept] / chance / (weights.flat[kept] / chance).sum()
        self.process_weights = weights.sum((1, 2))

    def most_typical(self) -> int:
        """The process whose view of what is left to learn is nearest to the mixture's."""
        left = np.array([process.variance / process.prior_variance for process in self.processes])
        views = np.log(left / np.sqrt(left.mean(1, keepdims=True)))  # where it is left counts more than how much
        return int(((views - self.process_weights @ views) ** 2).sum(1).argmin())

    def probe(self, stated: Probe) -> Probe:
        """The mean probe, if it surely lags more than the `stated` one; or else that."""
        probes = np.array([each.probe for each in self.hypotheses])
        sure = self.process_weights @ (probes.sum(1) > stated.lag) > SURE
        return Probe(*(self.process_weights @ probes).round().tolist()) if sure else stated

    @property
    def shows_change(self) -> bool:
        """Whether the water surely changed during the survey."""
        return bool(self._weights[self._changing()].sum() > SURE)

    @property
    def lag_doubt(self) -> float:
        """The seconds that the probe's lag is under, with the probability SURE."""
        lags = np.array([each.probe.lag for each in self.hypotheses])
        order = np.argsort(lags)
        return float(lags[order][np.searchsorted(self.process_weights[order].cumsum(), SURE)])

    def moments(self, mixture: StudentMixture) -> tuple[Array, Array]:
        """The (n,) mean and variance in the readings' unit: Σ w μ, and Σ w (σ² + (μ − mean)²)."""
        means, variances = mixture.moments
        mean = mixture.weights @ means
        variance = mixture.weights @ (variances + (means - mean) ** 2)
        return self.variants.centre + self.variants.spread * mean, self.variants.spread**2 * variance

    def view(self, sites: Nodes, basis: Array) -> View:
        """The members at n points or at the regions, whose basis is (n, B).

        With w = L⁻¹k the whitened covariance of a site with the readings, H their basis and g their warped values,
        r = h − wᵀL⁻¹H is the basis left unexplained. A member has the location wᵀL⁻¹g + rᵀβ and the squared scale
        σ² (k₀ − wᵀw + rᵀA⁻¹r). A region's arithmetic mean exceeds its unwarped average, because
        E sinh(g + e) = sinh(g) exp(v/2) when e has the variance v, which is the field's within the region.
        """
        (which, trend, warp), size, variants = self._members, self.variants.basis_size, self.variants
        used, which = np.unique(which, return_inverse=True)
        kernel = self.processes[0].kernel
        shares = cache(
            lambda: sites.average(visits(self._reading_places(), sites.coordinates(kernel), self._resolution))
        )
        parts = [self._as_found(index, sites, shares) for index in used]
        means, variances, explained = (np.array([part[k] for part in parts]) for k in range(3))

        unexplained = basis - means[which, :, :size]
        coefficients = self.fit.coefficients[used[which], trend, :, warp]
        scale, covariance = self.fit.variance[self._members][:, None], self.fit.covariance[used[which], trend]
        location = means[which, :, size + warp] + (unexplained @ coefficients[:, :, None])[:, :, 0]
        from_basis = np.einsum("mnb,mnb->mn", unexplained @ covariance, unexplained)
        variance = scale * np.maximum(variances[which] + from_basis, 1e-14)
        if self.variants.model.std is None:
            whitened = np.array([self.processes[index].whitened for index in used])[which]
            residuals = (
                whitened[np.arange(len(which)), :, size + warp]
                - (whitened[:, :, :size] @ coefficients[:, :, None])[:, :, 0]
            )
            places = sites.average(sites.coordinates(kernel))
            variance *= local_scale(self._reading_places(), (residuals / np.sqrt(scale)).T, places, self._resolution)
        if len(changing := self._changing()):  # a place that was found in several states is in doubt by as much
            course = self._courses(changing)
            variance[changing] += ((shares() @ course**2) - (shares() @ course) ** 2).T.clip(0)

        within = np.array([1 - sites.variance(self.processes[index].kernel) for index in used])[which]
        lagging = np.array([[self.hypotheses[index].probe.lag > 0] for index in self._members[0]])
        variance += scale * within * np.where(lagging, MISPLACED_LAGGING, MISPLACED) ** 2
        centre, width = variants.warp_centres[warp, None], variants.warp_widths[warp, None]
        height = width * np.exp(np.minimum(scale * within / width**2, MOST_LOG_SKEW) / 2)
        low, high = variants.standardise(np.array([self._data.values.min(), self._data.values.max()]))
        freedom, bounds = variants.freedom(len(self._data.values)), (2 * low - high, 2 * high - low)
        mixture = StudentMixture(self._weights, location, variance, centre, width, height, freedom, bounds)

        def correlation(member: int) -> Array:
            total = parts[which[member]][3]() + unexplained[member] @ covariance[member] @ unexplained[member].T
            std = np.sqrt(np.maximum(total.diagonal(), 1e-300))
            return total / std / std[:, None]

        return View(mixture, self._weights @ explained[which], correlation)

    def _reading_places(self) -> Array:
        """(readings, d + folds): where the boat was."""
        nodes = self._data.through(Probe())[0]
        return nodes.average(nodes.coordinates(self.processes[0].kernel))

    def _as_found(
        self, index: int, sites: Nodes, shares: Callable[[], csr_array]
    ) -> tuple[Array, Array, Array, Callable[[], Array]]:
        """One process's (n, c) means, (n,) variances, (n,) shares explained, and a way to its (n, n) covariance.

        With a the sites' `shares` of the readings' times and T the covariance of the change among those, the change
        adds T aᵀ to a site's covariance with the readings, and a T aᵀ to its own.
        """
        process, change = self.processes[index], self.hypotheses[index].change
        if sites is self._regions:
            whitened, means, variance = process.loadings, process.means, process.variance
        else:
            whitened = process.whiten(sites)
            means, variance = whitened.T @ process.whitened, process.site_covariance(sites, whitened, False)
        prior = sites.variance(process.kernel)
        explained = 1 - variance / prior
        if change.variance:
            linked = shares() @ self._in_time(change)
            whitened = whitened + process.inverse_root @ linked.T
            own = np.ravel(shares().multiply(linked).sum(1))
            means, variance = whitened.T @ process.whitened, prior + own - np.einsum("kn,kn->n", whitened, whitened)

        def joint() -> Array:
            return process.site_covariance(sites, whitened, True) + (shares() @ linked.T if change.variance else 0.0)

        return means, variance, explained, cache(joint)

    def _changing(self) -> Array:
        """The members in which the water changes."""
        return np.flatnonzero([self.hypotheses[index].change != Change() for index in self._members[0]])

    def _courses(self, members: Array) -> Array:
        """(readings, members): the mean of the change at each reading, T V⁻¹ (g − Hβ)."""
        size, courses = self.variants.basis_size, []

        @cache
        def of_columns(index: int) -> Array:
            process = self.processes[index]
            return self._in_time(self.hypotheses[index].change) @ (process.inverse_root.T @ process.whitened)

        for index, trend, warp in np.transpose(self._members)[members].tolist():
            columns = of_columns(index)
            courses.append(columns[:, size + warp] - columns[:, :size] @ self.fit.coefficients[index, trend, :, warp])
        return np.transpose(courses)

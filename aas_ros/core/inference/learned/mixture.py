"""What the readings say of each region's mean, averaged over the models that could have made them."""

import numpy as np
from scipy.special import ndtri, softmax

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import GaussianProcess
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.learned.covariates import Shore
from aas_ros.core.inference.learned.evidence import BASIS, TrendsAndWarps
from aas_ros.core.inference.learned.hyperparameters import Grid, last_fit, learn, thin
from aas_ros.core.inference.learned.student_t import StudentMixture
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.observations import Observations
from aas_ros.core.inference.posterior import Posterior
from aas_ros.core.regions import Regions

MOST_PROCESSES, FEWEST_PROCESSES = 16, 3
PROCESS_BUDGET = 2e6  # over all processes, readings × (readings + regions): fewer as the evidence sharpens
MOST_MEMBERS = 40  # pairs of a process and a variant


class MixturePosterior(Posterior):
    """Hypotheses are drawn afresh at fixed reading counts; between those, each reading reweighs them exactly."""

    def __init__(self, model: Model, regions: Regions, limit: float) -> None:
        self._model, self._limit, self._grid, self._shore = model, limit, Grid(model, regions), Shore(regions)
        self._volumes = regions.volumes
        self._has_shore = regions.dimension == 2 and model.length_scale is None
        spacing = regions.resolution * regions.proportions
        if model.length_scale is not None:
            spacing = np.clip(min(model.lengths(regions.dimension)), spacing / 3, spacing)
        self._regions = regions.nodes(spacing / 2)
        self._region_shore = self._regions.average(self._shore(self._regions.points))
        self._reading_shore, self._fit_count, self._hour = np.empty(0), 0, 0.0
        self._processes: list[GaussianProcess] = []
        self._mixture: StudentMixture | None = None
        pilot = Kernel("matern32", tuple((regions.diameter * 0.1 * regions.proportions).tolist()))
        self.process = GaussianProcess(pilot, 0.01, self._regions, 2)  # spreads the first readings out

    def update(self, readings: Observations) -> None:
        fresh = self._shore(readings.nodes.points[len(self._reading_shore) :])
        self._reading_shore = np.concatenate([self._reading_shore, fresh])
        nodes, hours, values = readings.nodes, readings.hours(), readings.values
        fit_count = last_fit(len(readings))
        if not fit_count:
            new = slice(self.process.count, None)
            self.process.update(nodes, nodes.take(new), np.column_stack([np.ones(len(hours)), hours])[new])
            return
        if fit_count != self._fit_count:
            self._variants = TrendsAndWarps(
                self._model, values[:fit_count], hours[:fit_count], self._limit, self._has_shore
            )
        columns = self._variants.columns(values, hours, nodes.average(self._reading_shore))
        if fit_count != self._fit_count:
            self._refit(nodes.take(slice(fit_count)), columns[:fit_count], values[:fit_count])
        new = slice(self.process.count, None)
        if new.start < len(readings):
            new_nodes = nodes.take(new)
            for process in self._processes:
                process.update(nodes, new_nodes, columns[new])
        self._hour = float(hours.mean())
        self._weigh(values)
        self._summarise()

    @property
    def moments(self) -> tuple[Array, Array]:
        return self._moments(self._mixture, len(self._regions))

    def excess(self, level: float | Array, error: float | Array) -> Array:
        if self._mixture is None:
            return np.zeros(len(self._regions))
        below, above = self._mixture.tail(self._variants.standardise(level), np.asarray(error) / self._variants.spread)
        return np.sign(below - above) * ndtri(np.minimum(below, above).clip(1e-300))

    def quantile(self, share: float, error: float | Array) -> Array:
        """By secant steps on Φ⁻¹ of the tail, which is nearly straight, kept within a bracket."""
        if self._mixture is None:
            return np.full(len(self._regions), np.copysign(np.inf, share - 0.5))
        mean, variance = self.moments
        reach = np.sqrt((variance + error**2) / min(share, 1 - share)) * 1.5  # beyond Chebyshev's bound
        ends = np.stack([mean - reach, mean + reach])
        misses = np.stack([self.excess(end, error) for end in ends]) + ndtri(share)
        for step in range(60):
            fraction = 0.5 if step % 3 == 0 else misses[0] / np.maximum(misses[0] - misses[1], 1e-300)
            guess = ends[0] + np.clip(fraction, 0, 1) * (ends[1] - ends[0])
            miss = self.excess(guess, error) + ndtri(share)
            if np.abs(miss).max() < 1e-5:
                break
            side = np.stack([miss > 0, miss <= 0])
            ends, misses = np.where(side, guess, ends), np.where(side, miss, misses)
        return guess

    def explained(self) -> Array:
        if self._mixture is None:
            return np.zeros(len(self._regions))
        return 1 - self._process_weights @ [process.variance / process.prior_variance for process in self._processes]

    def predict(self, points: Array, joint: bool) -> tuple[Array, Array]:
        if self._mixture is None:
            mean, variance = self._moments(None, len(points))
            return mean, np.diag(variance) if joint else variance
        sites = Nodes(points)
        whitened = [process.whiten(sites) for process in self._processes]
        pairs = list(zip(self._processes, whitened, strict=True))
        means = np.array([w.T @ process.whitened for process, w in pairs])
        variances = np.array([process.site_covariance(sites, w, False) for process, w in pairs])
        members, unexplained = self._members(means, variances, self._shore(points), 0.0)
        mean, variance = self._moments(members, len(points))
        if not joint:
            return mean, variance
        # Each member keeps its warped field's correlations, and the members' disagreement is added.
        apart = members.moments[0] - members.weights @ members.moments[0]
        total = (apart.T * members.weights) @ apart
        for member, (which, trend, _) in enumerate(zip(*self._chosen, strict=True)):
            covariance = self._processes[which].site_covariance(sites, whitened[which], True)
            covariance += unexplained[member] @ self._fit.covariance[which, trend] @ unexplained[member].T
            stretch = np.sqrt(members.moments[1][member] / np.maximum(covariance.diagonal(), 1e-300))
            total += members.weights[member] * stretch[:, None] * covariance * stretch
        return mean, total * self._variants.spread**2

    def _refit(self, nodes: Nodes, columns: Array, values: Array) -> None:
        affordable = PROCESS_BUDGET / (len(nodes) * (len(nodes) + len(self._regions)))
        count = int(np.clip(affordable, FEWEST_PROCESSES, MOST_PROCESSES))
        hypotheses = learn(self._grid, self._variants, nodes, columns, values, count)
        self._processes = [GaussianProcess(h.kernel, h.nugget, self._regions, columns.shape[1]) for h in hypotheses]
        for process in self._processes:
            process.update(nodes, nodes, columns)
        self._log_priors, self._fit_count = np.array([h.log_prior for h in hypotheses]), len(nodes)
        self._weigh(values)
        self.process = self._most_typical()

    def _most_typical(self) -> GaussianProcess:
        """The process whose view of what is left to learn is nearest to the mixture's."""
        left = np.array([process.variance / process.prior_variance for process in self._processes])
        views = np.log(left / np.sqrt(left.mean(1, keepdims=True)))  # where it is left counts more than how much
        return self._processes[((views - self._process_weights @ views) ** 2).sum(1).argmin()]

    def _weigh(self, values: Array) -> None:
        self._fit = self._variants.fit(
            np.array([process.whitened.T @ process.whitened for process in self._processes]),
            np.array([-np.log(process.inverse_root.diagonal()).sum() for process in self._processes]),
            np.array([process.nugget for process in self._processes]),
            values,
        )
        weights = softmax(self._fit.log_weight + self._log_priors[:, None, None])
        kept, chance = thin(weights.ravel(), MOST_MEMBERS)
        self._chosen = np.unravel_index(kept, weights.shape)  # each member's process, trend and warp
        self._weights = weights.flat[kept] / chance / (weights.flat[kept] / chance).sum()
        self._process_weights = weights.sum((1, 2))

    def _summarise(self) -> None:
        means = np.array([process.means for process in self._processes])
        variances = np.array([process.variance for process in self._processes])
        within = [1 - process.prior_variance for process in self._processes]
        self._mixture = self._members(means, variances, self._region_shore, np.array(within)[self._chosen[0]])[0]

    def _members(
        self, means: Array, variances: Array, shore: Array, within: Array | float
    ) -> tuple[StudentMixture, Array]:
        """Add the mean and trends to each process's (P, n, columns) `means` and (P, n) `variances`.

        A region's arithmetic mean exceeds its unwarped average: E sinh(g + e) = sinh(g) exp(v/2) when e has
        variance v, here the field's variance `within` the region. Also returns the basis left unexplained.
        """
        which, trend, warp = self._chosen
        basis = np.column_stack([np.ones(len(shore)), np.full(len(shore), self._hour), shore])
        unexplained = basis - means[which, :, :BASIS]
        coefficients, scale = self._fit.coefficients[which, trend, :, warp], self._fit.variance[self._chosen][:, None]
        location = means[which, :, BASIS + warp] + (unexplained @ coefficients[:, :, None])[:, :, 0]
        from_basis = np.einsum("mnb,mnb->mn", unexplained @ self._fit.covariance[which, trend], unexplained)
        centre, width = self._variants.warp_centres[warp, None], self._variants.warp_widths[warp, None]
        height = width * np.exp(np.minimum(scale * within / width**2, 2) / 2)
        freedom = np.inf if self._variants.scale_is_known else self._variants.freedom(self.process.count)
        variance = scale * np.maximum(variances[which] + from_basis, 1e-14)
        return StudentMixture(self._weights, location, variance, centre, width, height, freedom), unexplained

    def _moments(self, members: StudentMixture | None, count: int) -> tuple[Array, Array]:
        if members is None:
            return np.full(count, np.nan), np.full(count, np.inf)
        means, variances = members.moments
        mean = members.weights @ means
        variance = members.weights @ (variances + (means - mean) ** 2)
        return self._variants.centre + self._variants.spread * mean, self._variants.spread**2 * variance

    @property
    def fitted(self) -> Model | None:
        """The nearest plain model to the most probable process: no warp and no trend."""
        if self._mixture is None:
            return None
        which = int(self._process_weights.argmax())
        process, spread = self._processes[which], self._variants.spread
        kernel, std = process.kernel, float(spread * np.sqrt(self._fit.variance[which, 0, 0]))
        on_a_map = len(kernel.lengths) == 2
        return Model(
            kernel.family,
            length_scale=kernel.lengths[0] if on_a_map else kernel.lengths,
            std=std,
            noise_std=std * process.nugget**0.5,
            mean=float(np.average(self.moments[0], weights=self._volumes))
            if self._model.mean is None
            else self._model.mean,
            aspect=kernel.lengths[0] / kernel.lengths[1] if on_a_map else None,
            angle=kernel.angle if on_a_map else None,
        )

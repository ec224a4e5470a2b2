"""What the readings say of each region's mean, averaged over the models that could have made them."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtri

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import GaussianProcess
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.learned.covariates import Covariate
from aas_ros.core.inference.learned.ensemble import Ensemble, View
from aas_ros.core.inference.learned.evidence import TrendsAndWarps
from aas_ros.core.inference.learned.hyperparameters import Data, last_fit, learn
from aas_ros.core.inference.learned.priors import Grid, StatedProbe
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.observations import Observations
from aas_ros.core.inference.posterior import Posterior, correlated_noise
from aas_ros.core.inference.probe import Probe
from aas_ros.core.inference.water import WaterMap
from aas_ros.core.regions import Regions

MOST_PROCESSES, FEWEST_PROCESSES = 16, 2
PROCESS_BUDGET = 2e6  # over all processes, readings × (readings + regions): fewer as the evidence sharpens
SET_UP_READINGS = 20  # a new process costs as much as this many readings
PILOT_LENGTH, PILOT_NUGGET = 0.1, 0.01  # of the kernel that spreads the first readings; in diameters of the lake
MANY_REGIONS = 1_000  # from here on, a region has four cubature nodes and not sixteen
DRAWN_MEMBERS = 6  # each costs a factorisation


class MixturePosterior(Posterior):
    """Hypotheses are drawn afresh at fixed reading counts; between those, each reading reweighs them exactly."""

    def __init__(
        self,
        model: Model,
        regions: Regions,
        limit: float,
        probe: StatedProbe,
        water: WaterMap | None,
        covariates: Sequence[Covariate],
    ) -> None:
        self._model, self._regions, self._limit, self._stated_probe = model, regions, limit, probe
        self._water, self._covariates = water, covariates
        spacing = regions.resolution * regions.proportions
        if model.length_scale is not None:
            spacing = np.clip(min(model.lengths(regions.dimension)), spacing / 3, spacing)
        self._averages = regions.nodes(spacing / (2 if len(regions) < MANY_REGIONS else 1))
        self._region_basis = self._averages.average(self._basis(self._averages.points))
        self._point_basis = self._basis(regions.low[:0])  # at the points that the readings share
        self.ensemble: Ensemble | None = None
        self.probe = self._planned_probe = probe.with_lag()
        pilot = Kernel("matern32", tuple((regions.diameter * PILOT_LENGTH * regions.proportions).tolist()), 0.0, water)
        self.process = GaussianProcess(pilot, PILOT_NUGGET, self._averages, 0)

    def update(self, readings: Observations) -> None:
        points, count = readings.nodes.points, last_fit(len(readings))
        self._point_basis = np.vstack([self._point_basis, self._basis(points[len(self._point_basis) :])])
        for outdated in ("_view", "_moments"):
            self.__dict__.pop(outdated, None)
        if count and (self.ensemble is None or self.ensemble.fit_count != count):
            self._refit(readings, count)
        if self.ensemble:
            self.ensemble.update(self._data(readings, self.ensemble.variants, len(readings)))
            self.probe = self.ensemble.probe(self._stated_probe.with_lag())
        if self.process.count < len(readings):  # it is not one of the ensemble's
            nodes = readings.through(self._planned_probe, self._water)
            new = nodes.take(slice(self.process.count, None))
            self.process.update(nodes, new, np.empty((len(new), 0)))

    @property
    def moments(self) -> tuple[Array, Array]:
        if self.ensemble is None:
            return np.full(len(self._regions), np.nan), np.full(len(self._regions), np.inf)
        return self._moments

    def excess(self, level: float | Array, error: float | Array) -> Array:
        if self.ensemble is None:
            return np.zeros(len(self._regions))
        variants = self.ensemble.variants
        below, above = self._view.mixture.tail(variants.standardise(level), np.asarray(error) / variants.spread)
        return np.sign(below - above) * ndtri(np.minimum(below, above).clip(1e-300))

    def quantile(self, share: float, error: float | Array) -> Array:
        """By secant steps on Φ⁻¹ of the tail, which is nearly straight, kept within a bracket."""
        if self.ensemble is None:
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
        return self._view.explained if self.ensemble else np.zeros(len(self._regions))

    def predict(self, points: Array, joint: bool) -> tuple[Array, Array]:
        if self.ensemble is None:
            unknown = np.full(len(points), np.inf)
            return np.full(len(points), np.nan), np.diag(unknown) if joint else unknown
        view = self.ensemble.view(Nodes(points), self._basis(points))
        mixture = view.mixture
        mean, variance = self.ensemble.moments(mixture)
        if not joint:
            return mean, variance
        # Each member keeps its warped field's correlations, and the members' disagreement is added.
        apart = mixture.moments[0] - mixture.weights @ mixture.moments[0]
        total = (apart.T * mixture.weights) @ apart
        for member, weight in enumerate(mixture.weights):
            std = np.sqrt(mixture.moments[1][member])
            total += weight * std[:, None] * view.correlation(member) * std
        return mean, total * self.ensemble.variants.spread**2

    def draws(self, points: Array | None, count: int, rng: np.random.Generator) -> Array:
        if self.ensemble is None:
            return np.full((count, len(self._regions if points is None else points)), np.nan)
        view = self._view if points is None else self.ensemble.view(Nodes(points), self._basis(points))
        groups = count if points is None else min(count, DRAWN_MEMBERS)
        members = np.searchsorted(view.mixture.weights.cumsum(), (np.arange(count) % groups + 0.5) / groups)
        mixture = view.mixture.take(members)
        noise = rng.standard_normal(mixture.location.shape)
        for member in np.unique(members) if points is not None else ():
            noise[members == member] = correlated_noise(view.correlation(member), (members == member).sum(), rng)
        values = mixture.unwarp(
            mixture.location + np.sqrt(mixture.variance) * noise * mixture.heavy_tails((count, 1), rng)
        )
        return self.ensemble.variants.centre + self.ensemble.variants.spread * rng.permutation(values)

    @property
    def fitted(self) -> Model | None:
        """The nearest plain model to the most probable process: no warp and no trend."""
        if (ensemble := self.ensemble) is None:
            return None
        which, model = int(ensemble.process_weights.argmax()), self._model
        kernel, nugget = ensemble.processes[which].kernel, ensemble.processes[which].nugget
        std = float(ensemble.variants.spread * np.sqrt(ensemble.fit.variance[which, 0, 0]))
        on_a_map = len(kernel.lengths) == 2
        return Model(
            kernel.family,
            length_scale=kernel.lengths[0] if on_a_map else kernel.lengths,
            std=std,
            noise_std=std * nugget**0.5 if model.noise_std is None else model.noise_std,
            mean=float(np.average(self.moments[0], weights=self._regions.volumes))
            if model.mean is None
            else model.mean,
            aspect=kernel.lengths[0] / kernel.lengths[1] if on_a_map else None,
            angle=kernel.angle if on_a_map else None,
        )

    @cached_property
    def _view(self) -> View:
        assert self.ensemble
        return self.ensemble.view(self._averages, self._region_basis)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        assert self.ensemble
        return self.ensemble.moments(self._view.mixture)

    def _basis(self, points: Array) -> Array:
        """(n, B): a constant, and each covariate."""
        return np.column_stack([np.ones(len(points)), *(covariate.at(points) for covariate in self._covariates)])

    def _data(self, readings: Observations, variants: TrendsAndWarps, count: int) -> Data:
        """The first `count` readings."""
        warped = variants.warped(readings.values[:count])

        def through(probe: Probe) -> tuple[Nodes, Array]:
            nodes, basis = readings.through(probe, self._water), readings.average(self._point_basis, probe)
            return nodes if count == len(nodes) else nodes.take(slice(count)), np.hstack([basis[:count], warped])

        return Data(cache(through), readings.values[:count], readings.times[:count])

    def _refit(self, readings: Observations, count: int) -> None:
        times = readings.times[:count][~np.isnan(readings.times[:count])]
        timed = len(times) > 1 and bool(np.ptp(times))
        grid = Grid(self._model, self._regions, self._water, self._stated_probe, readings.has_trails(count), timed)
        variants = TrendsAndWarps(self._model, readings.values[:count], self._limit, self._covariates)
        data = self._data(readings, variants, count)
        affordable = PROCESS_BUDGET / max(count, SET_UP_READINGS) / (count + len(self._regions))
        hypotheses = learn(grid, variants, data, int(np.clip(affordable, FEWEST_PROCESSES, MOST_PROCESSES)))
        self.ensemble = ensemble = Ensemble(
            hypotheses, variants, self._averages, self._regions.resolution, data, self.ensemble
        )
        typical = ensemble.most_typical()
        self.process, self._planned_probe = ensemble.processes[typical], hypotheses[typical].probe
        if hypotheses[typical].change.variance:  # a new reading tells of the water as it will then be found
            self.process = GaussianProcess(self.process.kernel, self.process.nugget, self._averages, 0)

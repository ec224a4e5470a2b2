"""What the readings say of each region's mean, under a model that is fully given."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg.lapack import dpstrf
from scipy.special import ndtri

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import GaussianProcess
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.observations import Observations
from aas_ros.core.inference.probe import Probe
from aas_ros.core.inference.water import WaterMap
from aas_ros.core.regions import Regions


class Posterior(ABC):
    """A function of the readings alone. `error` below is the std of what a sensor adds to all readings alike."""

    process: GaussianProcess  # the one that planning uses
    probe: Probe  # as stated, or the most probable one

    @property
    @abstractmethod
    def moments(self) -> tuple[Array, Array]:
        """The mean and the variance of each region's mean."""

    @property
    @abstractmethod
    def fitted(self) -> Model | None:
        """The most probable plain model, if there is one yet."""

    @abstractmethod
    def update(self, readings: Observations) -> None:
        """Catch up with the readings."""

    @abstractmethod
    def excess(self, level: float | Array, error: float | Array) -> Array:
        """Φ⁻¹ of the probability that each region's mean is above `level`."""

    @abstractmethod
    def quantile(self, share: float, error: float | Array) -> Array:
        """The value that each region's mean is below with probability `share`."""

    @abstractmethod
    def predict(self, points: Array, joint: bool) -> tuple[Array, Array]:
        """The field's mean at the points, and its variance or joint covariance."""

    @abstractmethod
    def draws(self, points: Array | None, count: int, rng: np.random.Generator) -> Array:
        """(count, n): joint draws of the field at n points or, without points, separate draws of each region's mean."""

    def explained(self) -> Array:
        """The share of each region's prior variance that readings near it have removed."""
        return 1 - self.process.variance / self.process.prior_variance


class FixedPosterior(Posterior):
    """The paper's Gaussian posterior, equations 8 to 14."""

    def __init__(self, model: Model, regions: Regions, probe: Probe, water: WaterMap | None) -> None:
        assert model.kernel and model.std and model.noise_std is not None and model.mean is not None
        kernel = Kernel(model.kernel, model.lengths(regions.dimension), model.angle or 0.0, water)
        averages = (
            regions.nodes(np.full(2, min(*kernel.lengths, regions.resolution) / 3))
            if water
            else regions.measures(kernel)
        )
        self.process = GaussianProcess(kernel, (model.noise_std / model.std) ** 2, averages, 1)
        self.probe = probe
        self._model, self._prior_mean, self._scale = model, model.mean, model.std**2

    @property
    def moments(self) -> tuple[Array, Array]:
        return self._prior_mean + self.process.means[:, 0], self._scale * self.process.variance

    @property
    def fitted(self) -> Model:
        return self._model

    def update(self, readings: Observations) -> None:
        new = slice(self.process.count, None)
        nodes = readings.through(self.probe, self.process.kernel.water)
        self.process.update(nodes, nodes.take(new), readings.values[new, None] - self._prior_mean)

    def excess(self, level: float | Array, error: float | Array) -> Array:
        mean, variance = self.moments
        return (mean - level) / np.sqrt(variance + error**2)

    def quantile(self, share: float, error: float | Array) -> Array:
        mean, variance = self.moments
        return mean + ndtri(share) * np.sqrt(variance + error**2)

    def predict(self, points: Array, joint: bool) -> tuple[Array, Array]:
        sites = Nodes(points)
        whitened = self.process.whiten(sites)
        mean = self._prior_mean + self.process.whitened[:, 0] @ whitened
        return mean, self._scale * self.process.site_covariance(sites, whitened, joint)

    def draws(self, points: Array | None, count: int, rng: np.random.Generator) -> Array:
        if points is None:
            mean, variance = self.moments
            return mean + np.sqrt(variance) * rng.standard_normal((count, len(mean)))
        mean, covariance = self.predict(points, joint=True)
        return mean + correlated_noise(covariance, count, rng)


def correlated_noise(covariance: Array, count: int, rng: np.random.Generator) -> Array:
    """(count, n) normal draws with mean 0 and an (n, n) covariance, which may be singular."""
    root, order, rank, _ = dpstrf(covariance, lower=True, tol=1e-9 * covariance.diagonal().max(initial=0))
    return (rng.standard_normal((count, rank)) @ np.tril(root)[:, :rank].T)[:, np.argsort(order)]

"""Verdicts on one quantity: which regions pass its limit, and how surely."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import ndtr, ndtri

from aas_ros.core.arrays import Array, as_points
from aas_ros.core.errors import InputError, number
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import whitening
from aas_ros.core.inference.learned.mixture import MixturePosterior
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.observations import Observations
from aas_ros.core.inference.posterior import FixedPosterior, Posterior
from aas_ros.core.planning.rewards import NewFlags
from aas_ros.core.regions import Regions

INFORMED = 0.01  # share of a region's prior variance that readings must remove before it gets a verdict
PILOT_PLACES = 6  # distinct places that a learned model needs before any verdict
UNSEEN_CHANCE = 0.1  # the least chance of passing the limit that is counted for a region nobody has been near
MAX_JOINT = 10_000
BLOCK = 4_000  # points predicted at once


class State(NamedTuple):
    """One entry a region."""

    z: Array  # Φ⁻¹(probability)
    flagged: Array
    clear: Array
    informed: Array  # whether the readings can carry a verdict


class Assessment:
    """The readings of one quantity, and all that follows from them. Work is put off until a result is read."""

    def __init__(
        self,
        regions: Regions,
        above: float | None,
        below: float | None,
        confidence: float,
        model: Model,
        accuracy: float,
        drift: float,
    ) -> None:
        if not isinstance(regions, Regions):
            raise InputError(f"regions must come from Regions.grid, .boxes or .polygons, not {type(regions).__name__}")
        if (above is None) == (below is None):
            raise InputError("give one limit: either above or below")
        self.side, self.sign = ("above", 1) if below is None else ("below", -1)
        self.limit = number(self.side, above if below is None else below)
        self.confidence = number("confidence", confidence)
        if not 0.5 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0.5 and 1, not {self.confidence:g}")
        self.threshold = float(ndtri(self.confidence))
        self.regions, self.model = regions, model
        self.accuracy, self.drift = number("accuracy", accuracy, at_least=0), number("drift", drift, at_least=0)
        self.forget()

    def forget(self) -> None:
        """Drop every reading."""
        self.readings = Observations(self.regions.dimension)
        self._posterior: Posterior | None = FixedPosterior(self.model, self.regions) if self.model.is_fixed else None
        self._state: State | None = None

    def tell(self, where: Any, value: Any, time: Any = None, at_least: Any = False) -> None:
        """Add one reading or many, each at a point or a `Footprint`, with its `time` in seconds.

        Readings count as independent. `at_least` marks those at the sensor's upper limit.
        """
        self.readings.add(where, value, time, at_least)
        self._state = None

    @property
    def count(self) -> int:
        return len(self.readings)

    @property
    def posterior(self) -> Posterior:
        if self._posterior is None:
            self._posterior = MixturePosterior(self.model, self.regions, self.limit)
        if self._posterior.process.count < self.count:
            self._posterior.update(self.readings)
        return self._posterior

    @property
    def state(self) -> State:
        if self._state is None:
            self._state = self._judge()
        return self._state

    @property
    def mean(self) -> Array:
        return self.posterior.moments[0]

    @property
    def std(self) -> Array:
        return np.sqrt(self.posterior.moments[1] + self._sensor_error() ** 2)

    @property
    def probability(self) -> Array:
        """That each region's mean passes the limit: equation 14."""
        return ndtr(self.state.z)

    @property
    def flagged(self) -> Array:
        return self.state.flagged.copy()

    @property
    def clear(self) -> Array:
        return self.state.clear.copy()

    @property
    def verdicts(self) -> Array:
        return np.select([self.state.flagged, self.state.clear], ["flagged", "clear"], "undecided")

    @property
    def expected_wrong_flags(self) -> float:
        return float(ndtr(-self.state.z[self.state.flagged]).sum())

    @property
    def expected_unflagged(self) -> float:
        """How many regions pass the limit but have no flag yet."""
        return float(self.unflagged_chance.sum())

    @property
    def unflagged_chance(self) -> Array:
        """(regions,): each one's part of `expected_unflagged`."""
        chance = self.probability
        if not self.model.is_fixed:
            chance = np.where(self.state.informed, chance, np.maximum(chance, UNSEEN_CHANCE))
        return chance * ~self.state.flagged

    @property
    def moment(self) -> float | None:
        """The time that the verdicts refer to: the mean time of the readings."""
        times = self.readings.times[~np.isnan(self.readings.times)]
        return float(times.mean()) if len(times) else None

    @property
    def fitted(self) -> Model | None:
        """The most probable plain model; None until there are enough readings."""
        return self.posterior.fitted

    @property
    def in_pilot(self) -> bool:
        """Whether a model has still to be learned from readings in enough places."""
        if self.model.is_fixed:
            return False
        left, places = self.readings.nodes.centres / self.regions.proportions, 0
        while len(left) and places < PILOT_PLACES:
            left, places = left[np.linalg.norm(left - left[0], axis=1) > 0.7 * self.regions.resolution], places + 1
        return places < (PILOT_PLACES if self.count < 5 * PILOT_PLACES else PILOT_PLACES - 2)

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """The central interval that holds each region's mean with probability `level`."""
        if not 0 < number("level", level) < 1:
            raise InputError(f"level must lie between 0 and 1, not {level:g}")
        error = self._sensor_error()
        return self.posterior.quantile((1 - level) / 2, error), self.posterior.quantile((1 + level) / 2, error)

    def predict(self, points: Any, joint: bool = False) -> tuple[Array, Array]:
        """The field's mean at the points, and its standard deviation or, if `joint`, its covariance."""
        points = as_points("points", points, self.regions.dimension)
        if joint:
            return self.posterior.predict(_few(points), joint=True)
        blocks = [self.posterior.predict(block, joint=False) for block in _blocks(points, BLOCK)]
        return np.concatenate([mean for mean, _ in blocks]), np.sqrt(np.concatenate([var for _, var in blocks]))

    def expected_reward(self, points: Any, joint: bool = False) -> Array:
        """Equation 29 summed over the unflagged regions: for a reading at each point or, if `joint`, at them all."""
        points = as_points("points", points, self.regions.dimension)
        process, unflagged = self.posterior.process, ~self.state.flagged
        reward, totals = NewFlags(self.threshold), []
        for block in [_few(points)] if joint else _blocks(points, BLOCK * 250 // len(self.regions) + 1):
            sites = Nodes(block)
            whitened = process.whiten(sites)
            with_regions = process.region_covariance(sites, whitened)[unflagged]
            among = process.site_covariance(sites, whitened, joint)
            if joint:
                whiten = whitening(among + process.nugget * np.eye(len(block)))
                nu_squared = ((with_regions @ whiten.T) ** 2).sum(1, keepdims=True)
            else:
                nu_squared = with_regions**2 / (among + process.nugget)
            explained = np.minimum(nu_squared / self.unit_variance[unflagged, None], 1)
            totals.append(reward(self.state.z[unflagged, None], explained).sum(0))
        return totals[0][0] if joint else np.concatenate(totals)

    @property
    def unit_variance(self) -> Array:
        """Each region's variance on the planning process's scale, with the sensor error that no reading removes."""
        posterior = self.posterior
        if not (self.accuracy or self.drift):
            return posterior.process.variance
        return posterior.process.variance * (1 + self._sensor_error() ** 2 / posterior.moments[1])

    def _sensor_error(self) -> float | Array:
        """The std of the offset in each region's readings: the stated accuracy, and drift since the first reading."""
        if not (self.drift and self.count):
            return self.accuracy
        weight, hours = self.posterior.process.means[:, :2].T
        typical = self.readings.hours().mean()
        age = np.maximum(np.abs(hours + (1 - weight) * typical), abs(typical))
        return np.hypot(self.accuracy, self.drift * age)

    def _judge(self) -> State:
        posterior = self.posterior
        z = self.sign * posterior.excess(self.limit, self._sensor_error())
        informed = posterior.explained() > INFORMED
        if not self.model.is_fixed:  # a learned model has no hint of a patch in water that nobody has been near
            informed &= not self.in_pilot and self._near_readings()
        flagged, clear = informed & (z > self.threshold), informed & (z < -self.threshold)
        if self.readings.at_least.any():  # the truth there is higher than was read, by an unknown amount
            low_verdicts = clear if self.sign > 0 else flagged
            low_verdicts &= self._gaps(self.readings.nodes.centres[self.readings.at_least]) > 0
        return State(z, flagged, clear, informed)

    def _near_readings(self) -> Array:
        return self._gaps(self.readings.nodes.centres) < max(1.5 * self.regions.resolution, self.regions.diameter / 10)

    def _gaps(self, points: Array) -> Array:
        """From the ball round each region to the nearest of the points; negative if one is inside."""
        regions = self.regions
        low, high = regions.low / regions.proportions, regions.high / regions.proportions
        return cKDTree(points / regions.proportions).query((low + high) / 2)[0] - np.linalg.norm(high - low, axis=1) / 2


def _few(points: Array) -> Array:
    if len(points) > MAX_JOINT:
        raise InputError(f"a joint result takes at most {MAX_JOINT:,} points, not {len(points):,}")
    return points


def _blocks(points: Array, size: int) -> list[Array]:
    return np.array_split(points, 1 + len(points) // size)

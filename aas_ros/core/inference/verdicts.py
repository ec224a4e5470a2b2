"""Verdicts on one quantity: which regions pass its limit, and how surely."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree
from scipy.special import ndtr, ndtri

from aas_ros.core.arrays import Array, as_points
from aas_ros.core.errors import InputError, number, whole_number
from aas_ros.core.inference import rules
from aas_ros.core.inference.learned.covariates import Hint, covariates
from aas_ros.core.inference.learned.hope import hint_correlations, hope
from aas_ros.core.inference.learned.mixture import MixturePosterior
from aas_ros.core.inference.learned.priors import StatedProbe
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.observations import Observations
from aas_ros.core.inference.posterior import FixedPosterior, Posterior
from aas_ros.core.inference.rules import Limits, Objections
from aas_ros.core.inference.support import Coverage, OwnReadings
from aas_ros.core.inference.water import WaterMap, water_map
from aas_ros.core.regions import Regions

PILOT_PLACES = 6  # distinct places that a learned model needs before any verdict
PILOT_APART = 0.7  # regions between two such places
MAX_JOINT, MAX_DRAWS = 10_000, 100_000
BLOCK = 1_000  # points predicted at once


class Sensor(NamedTuple):
    """What is known of the instrument."""

    probe: StatedProbe
    accuracy: float  # the standard deviation of an offset shared by all readings
    drift: float  # and of its change in an hour
    lowest: float  # the least value that the quantity can have


class State(NamedTuple):
    """Each array has one entry per region."""

    z: Array  # Φ⁻¹(probability)
    flagged: Array
    clear: Array
    informed: Array  # whether the readings are near enough for an estimate
    hope: Array  # the z to plan with: far from the readings it goes by hints and coves


class Assessment:
    """The readings of one quantity, and all that follows from them. Work is put off until a result is read.

    A model that is fully given, on no stated lake, is the paper's and is taken at its word. Otherwise distance is by
    water, and `rules` withholds the verdicts that the readings do not bear out.
    """

    def __init__(
        self,
        regions: Regions,
        limits: Limits,
        confidence: float,
        model: Model,
        sensor: Sensor,
        lake: shapely.Geometry | None,
        hints: Sequence[Hint],
    ) -> None:
        self.limits, self.above, self.below = limits, limits.above, limits.below
        self.side, self.sign, self.limit = (
            ("below", -1, limits.low) if self.above is None else ("above", 1, limits.high)
        )
        self.confidence = number("confidence", confidence)
        if not 0.5 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0.5 and 1, not {self.confidence:g}")
        self.threshold = float(ndtri(self.confidence))
        self.regions, self.model, self.sensor, self.lake = regions, model, sensor, lake
        self._is_paper = model.is_fixed and lake is None
        self.covariates = covariates(None if model.is_fixed else lake, regions.resolution, hints, regions.dimension)
        self.forget()

    def forget(self) -> None:
        """Drop every reading."""
        self.readings = Observations(self.regions.dimension)
        self._posterior: Posterior | None = None
        self._state: State | None = None
        self._objections: Objections | None = None
        self.__dict__.pop("_excesses", None)
        if self.model.is_fixed:
            self._posterior = FixedPosterior(self.model, self.regions, self.sensor.probe.with_lag(), self._folded_water)

    def tell(self, where: Any, value: Any, time: Any = None, at_least: Any = False) -> None:
        """Add one reading or many, each at a point or a `Footprint`, with its `time` in seconds or as a date.

        Readings count as independent, and masked ones are left out. `at_least` marks those at the sensor's upper limit.
        """
        self.readings.add(where, value, time, at_least)
        self._state = None
        self.__dict__.pop("_excesses", None)

    def object(self, objections: Objections) -> None:
        """Say which verdicts the raw readings speak against, where what was told are only their means."""
        if self._objections is None or not np.array_equal(self._objections, objections):
            self._objections, self._state = objections, None

    @property
    def count(self) -> int:
        return len(self.readings)

    @property
    def posterior(self) -> Posterior:
        if self._posterior is None:
            known = self.sensor.probe, self._folded_water, self.covariates
            self._posterior = MixturePosterior(self.model, self.regions, self.limit, *known)
        if self._posterior.process.count < self.count:
            self._posterior.update(self.readings)
        return self._posterior

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.regions, self._water)

    @property
    def state(self) -> State:
        if self._state is None:
            self._state = self._judge()
        return self._state

    @property
    def model_z(self) -> Array:
        """(regions,): Φ⁻¹ of the model's own probability, before any rule."""
        return _either(*self._excesses)

    @property
    def mean(self) -> Array:
        """(regions,), NaN where there is no estimate."""
        return self._where_known(self._believable(self.posterior.moments[0]), np.nan)

    @property
    def std(self) -> Array:
        """(regions,), infinite where there is no estimate."""
        return self._where_known(np.sqrt(self.posterior.moments[1] + self._sensor_error() ** 2), np.inf)

    @property
    def probability(self) -> Array:
        """(regions,): that each one's mean passes the limit, by equation 14."""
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
        return self.probability * ~self.state.flagged

    @property
    def moment(self) -> float | None:
        """The mean time of the readings. Each region's verdict is about the time at which it was read."""
        times = self.readings.times[~np.isnan(self.readings.times)]
        return float(times.mean()) if len(times) else None

    @property
    def fitted(self) -> Model | None:
        """The most probable plain model; None until there are enough readings."""
        return self.posterior.fitted

    @property
    def hint_correlations(self) -> dict[str, float]:
        """How well each hint, by name, has matched the regions that were read; NaN until there are enough."""
        names = [each.name for each in self.covariates if each.is_hint]
        return dict(zip(names, hint_correlations(self._hints, self._read_means(self._gaps()))[0].tolist(), strict=True))

    @property
    def in_pilot(self) -> bool:
        """Whether a model has still to be learned from readings in enough places."""
        if self.model.is_fixed:
            return False
        left, places = self.readings.nodes.centres / self.regions.proportions, 0
        while len(left) and places < PILOT_PLACES:
            left, places = (
                left[np.linalg.norm(left - left[0], axis=1) > PILOT_APART * self.regions.resolution],
                places + 1,
            )
        return places < (PILOT_PLACES if self.count < 5 * PILOT_PLACES else PILOT_PLACES - 2)

    def past_limit(self, values: Any) -> Array:
        """Which of the values are past the limit."""
        return self.limits.past(np.asarray(values))

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """The (regions,) ends of the central interval that holds each mean with probability `level`.

        It is stretched to the estimate where a long tail would leave that outside.
        """
        if not 0 < number("level", level) < 1:
            raise InputError(f"level must lie between 0 and 1, not {level:g}")
        error, mean = self._sensor_error(), self.mean
        low, high = (np.maximum(self.posterior.quantile((1 + way * level) / 2, error), self._floor) for way in (-1, 1))
        return self._where_known(np.fmin(low, mean), -np.inf), self._where_known(np.fmax(high, mean), np.inf)

    def near(self, points: Any) -> Array:
        """(n,): whether a reading lies near enough to each point, by water, for `predict` to be worth showing."""
        points = as_points("points", points, self.regions.dimension)
        if self._is_paper or not self.count:
            return np.full(len(points), self._is_paper)
        return self.coverage.gaps(self.sources, points) <= rules.ESTIMATE_REACH

    def predict(self, points: Any, joint: bool = False) -> tuple[Array, Array]:
        """The field's (n,) mean at the points, and its (n,) standard deviation or, if `joint`, (n, n) covariance."""
        points = as_points("points", points, self.regions.dimension)
        blocks = [
            self.posterior.predict(block, joint) for block in ([few(points)] if joint else in_blocks(points, BLOCK))
        ]
        mean, spread = (np.concatenate(part) for part in zip(*blocks, strict=True))
        return self._believable(mean), spread if joint else np.sqrt(spread)

    def draws(self, points: Any, count: int, seed: int = 0) -> Array:
        """(count, n): joint draws of the field at the points, each with its own offset of the sensor."""
        return self._draws(few(as_points("points", points, self.regions.dimension)), count, seed)

    def region_draws(self, count: int, seed: int = 0) -> Array:
        """(count, regions): draws of each region's mean, NaN where there is no estimate. They are not joint."""
        return self._where_known(self._draws(None, count, seed), np.nan)

    @property
    def unit_variance(self) -> Array:
        """Each region's variance on the planning process's scale, with the sensor error that no reading removes."""
        posterior = self.posterior
        if not (self.sensor.accuracy or self.sensor.drift):
            return posterior.process.variance
        return posterior.process.variance * (1 + self._sensor_error() ** 2 / posterior.moments[1])

    @cached_property
    def _water(self) -> WaterMap | None:
        return None if self.lake is None else water_map(self.lake, self.regions.resolution)

    @property
    def _folded_water(self) -> WaterMap | None:
        """The map that kernels need, which is none where land makes little difference."""
        return self._water if self._water and self._water.folds.shape[1] else None

    @cached_property
    def _region_covariates(self) -> list[Array]:
        nodes = self.coverage.nodes
        return [nodes.average(each.at(nodes.points)) for each in self.covariates]

    @property
    def _hints(self) -> Array:
        """(hints, regions)"""
        pairs = zip(self.covariates, self._region_covariates, strict=True)
        return np.reshape([values for each, values in pairs if each.is_hint], (-1, len(self.regions)))

    @property
    def _enclosure(self) -> Array:
        pairs = zip(self.covariates, self._region_covariates, strict=True)
        return next(
            (v for each, v in pairs if each.name == "enclosure" and not each.is_hint), np.zeros(len(self.regions))
        )

    @property
    def sources(self) -> Array:
        """(readings, d): the middle of the water that each reading comes from."""
        return self.readings.through(self.posterior.probe, self._folded_water).centres

    @property
    def _floor(self) -> float:
        """The least estimate. A sensor that reads below what is possible is taken at its word."""
        return float(self.readings.values.min(initial=self.sensor.lowest))

    def _gaps(self) -> Array:
        return self.coverage.gaps(self.sources) if self.count else np.full(len(self.regions), np.inf)

    def _read_means(self, gaps: Array) -> Array:
        """The means of the regions that were read, and NaN for the others."""
        return np.where(gaps < rules.COVE_REACH, self.posterior.moments[0], np.nan)

    def _believable(self, means: Array) -> Array:
        """A learned model's estimate lies no further beyond the readings than their range, and none is impossible."""
        if self.model.is_fixed or not self.count:
            return np.maximum(means, self._floor)
        values = self.readings.values
        return np.clip(means, max(values.min() - np.ptp(values), self._floor), values.max() + np.ptp(values))

    def _where_known(self, values: Array, otherwise: float) -> Array:
        return values if self._is_paper else np.where(self.state.informed, values, otherwise)

    def _draws(self, points: Array | None, count: int, seed: int) -> Array:
        count, rng = whole_number("count", count, 1, MAX_DRAWS), np.random.default_rng(whole_number("seed", seed, 0))
        offsets = np.mean(self._sensor_error()) * rng.standard_normal((count, 1))
        return np.maximum(self.posterior.draws(points, count, rng) + offsets, self._floor)

    def _sensor_error(self) -> float | Array:
        """The std of the offset in each region's readings: the accuracy, and the drift until the region was read."""
        if not (self.sensor.drift and self.count):
            return self.sensor.accuracy
        hours = np.abs(self.readings.hours())
        age = np.maximum(hours[cKDTree(self.readings.nodes.centres).query(self.regions.centres)[1]], hours.mean())
        return np.hypot(self.sensor.accuracy, self.sensor.drift * age)

    @cached_property
    def _excesses(self) -> tuple[Array | None, Array | None]:
        """Φ⁻¹ of the probabilities of lying over `above`, and under `below`."""
        posterior, error = self.posterior, self._sensor_error()
        over = None if self.above is None else posterior.excess(self.above, error)
        return over, None if self.below is None else -posterior.excess(self.below, error)

    def _judge(self) -> State:
        z, over = self.model_z, self._excesses[0]
        informed = self.posterior.explained() > rules.INFORMED
        objections = Objections(~informed, ~informed)
        if self.readings.at_least.any():  # the truth there is higher than was read, by an unknown amount
            topped = self._regions_at(self.readings.nodes.centres[self.readings.at_least])
            objections |= Objections(topped & (z > 0 if over is None else over < 0), topped & (over is not None))
        if self._is_paper:
            flagged, clear = (z > self.threshold) & ~objections.to_flag, (z < -self.threshold) & ~objections.to_clear
            return State(z, flagged, clear, informed, z)

        gaps = self._gaps()
        objections |= self._objections or self._own_objections()
        if self.model.is_fixed:  # a stated length scale may reach further than a learned one is trusted to
            reach = max(rules.CLEAR_REACH, min(self.model.lengths(2)) / self.regions.resolution)
            objections |= Objections(np.zeros(len(z), bool), gaps > reach)
        else:
            if (past := self.past_limit(self.readings.values)).any():
                objections |= rules.from_edges(gaps, self.coverage.gaps(self.sources, to=past))
            objections |= rules.from_all_readings(self.readings.values, self.limits, len(z))
            z = rules.temper(z, self._enclosure, gaps)
            informed = (gaps <= rules.ESTIMATE_REACH) & (self.fitted is not None)
            objections |= rules.from_distance(np.full(len(z), np.inf) if self.in_pilot else gaps, self._enclosure)
        unruled, z = z, rules.withhold(z, self.threshold, objections)
        flagged, clear = np.minimum(z, rules.SUREST) > self.threshold, np.maximum(z, -rules.SUREST) < -self.threshold
        planned = z
        if self.covariates:
            guides = self._hints, self._enclosure, self._read_means(gaps)
            hoped = hope(unruled, gaps, *guides, self.limits, objections.to_clear)
            planned = np.where(flagged, z, np.minimum(hoped, self.threshold))
        return State(z.clip(-rules.SUREST, rules.SUREST), flagged, clear, informed, planned)

    def _own_objections(self) -> Objections:
        readings, regions = self.coverage.members(self.sources)
        own = OwnReadings.of(regions, self.readings.values[readings], len(self.regions))
        return rules.from_own_readings(own, self.limits)

    def _regions_at(self, points: Array) -> Array:
        """Which regions have one of the points within the ball round them."""
        low, high, scale = self.regions.low, self.regions.high, self.regions.proportions
        distances = cKDTree(points / scale).query((low + high) / 2 / scale)[0]
        return distances <= np.linalg.norm((high - low) / scale, axis=1) / 2


def _either(over: Array | None, under: Array | None) -> Array:
    """Φ⁻¹(Φ(over) + Φ(under)), accurate in both tails."""
    if over is None or under is None:
        return np.asarray(under if over is None else over)
    greater, lesser = np.maximum(over, under), np.minimum(over, under)
    within, outside = ndtr(-greater) - ndtr(lesser), ndtr(greater) + ndtr(lesser)
    return np.where(within == 0, greater, np.sign(outside - within) * -ndtri(np.minimum(within, outside).clip(1e-300)))


def few(points: Array) -> Array:
    """The points, if they are few enough for a joint result."""
    if len(points) > MAX_JOINT:
        raise InputError(f"a joint result takes at most {MAX_JOINT:,} points, not {len(points):,}")
    return points


def in_blocks(points: Array, size: int) -> list[Array]:
    """The points in parts of at most `size`."""
    return np.array_split(points, 1 + len(points) // size)

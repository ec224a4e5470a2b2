"""The hypotheses that a model leaves open, as a grid with a prior. The `lakes` benchmark set the kernels' priors."""

from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array
from aas_ros.core.inference.gaussian_process import MIN_NUGGET
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.learned.change import CHANGES, Change
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.probe import Probe
from aas_ros.core.inference.water import WaterMap
from aas_ros.core.regions import Regions

FAMILY_PRIOR = {"matern12": 0.15, "matern32": 0.25, "matern52": 0.15, "se": 0.1, "cauchy": 0.35}
ASPECT_PRIOR = {1.0: 0.6, 2.0: 0.25, 4.0: 0.15}
SHORTEST, LONGEST = 0.6, 1.2  # length scales, in regions and in diameters of the lake
LENGTH_RATIO = 1.6  # between neighbours on the grid
# A log-normal prior, as a share of the lake's diameter. Set on the waters of the `missions` benchmark.
USUAL_LENGTH, LENGTH_SPREAD = 0.4, 0.9
NUGGETS = (1e-4, 1e-3, 4e-3, 0.016, 0.06, 0.25, 1.0)  # noise variance over field variance
USUAL_MOST_NUGGET = 0.1

# Seconds of lag that the user did not state. Sondes answer in 2 to 40 s, and a pump can add as much again.
LAGS = tuple(map(float, (*range(0, 42, 2), *range(42, 60, 3), *range(60, 91, 5))))
INSTANT_CHANCE, USUAL_LAG = 0.5, 30.0  # the rest of the prior falls off exponentially
RESPONSE_SHARES = {
    1.0: 0.55,
    0.75: 0.1,
    0.55: 0.1,
    0.35: 0.1,
    0.2: 0.1,
    0.05: 0.05,
}  # of such a lag; the remainder is pure delay

FAMILY, LENGTH, SHAPE, LAG, RESPONSE, CHANGE = range(6)  # the grid's axes
Index = tuple[int, ...]


class StatedProbe(NamedTuple):
    """Seconds; None is learned."""

    response_time: float | None = None
    delay: float | None = None

    def with_lag(self, lag: float = 0.0, response_share: float = 1.0) -> Probe:
        """The probe whose unstated parts add up to `lag`."""
        share = response_share if self == (None, None) else float(self.response_time is None)
        return Probe((self.response_time or 0.0) + share * lag, (self.delay or 0.0) + (1 - share) * lag)


class Grid:
    """`on_a_track` says whether a lag would move any reading, and `timed` whether their times differ."""

    def __init__(
        self, model: Model, regions: Regions, water: WaterMap | None, probe: StatedProbe, on_a_track: bool, timed: bool
    ) -> None:
        axes: tuple[dict, ...] = (
            FAMILY_PRIOR if model.kernel is None else {model.kernel: 1.0},
            _lengths(regions) if model.length_scale is None else {1.0: 1.0},  # else the shapes hold it
            _shapes(model, regions),
            _lags() if on_a_track and None in probe else {0.0: 1.0},
            RESPONSE_SHARES if on_a_track and probe == (None, None) else {1.0: 1.0},
            CHANGES if timed else {Change(): 1.0},
        )
        self._values, self._water, self._probe = [list(axis) for axis in axes], water, probe
        self.log_prior = np.log(np.einsum("i,j,k,l,m,n->ijklmn", *(list(axis.values()) for axis in axes)))
        self.nuggets = _nuggets(model)

    def at(self, index: Index) -> tuple[Kernel, Probe, Change]:
        """The hypothesis at one point of the grid, apart from its noise."""
        family, length, (stretch, angle), lag, share, change = (v[i] for v, i in zip(self._values, index, strict=True))
        kernel = Kernel(family, tuple(length * each for each in stretch), angle, self._water)
        return kernel, self._probe.with_lag(lag, share), change


def log_nugget_prior(nuggets: Array) -> Array:
    """Flat in the logarithm, and falling where noise would drown the field."""
    return -np.log1p(nuggets / USUAL_MOST_NUGGET)


def _lags() -> dict[float, float]:
    lags = np.array(LAGS)
    weights = np.gradient(lags)[1:] * np.exp(-lags[1:] / USUAL_LAG)
    return dict(zip(LAGS, [INSTANT_CHANCE, *((1 - INSTANT_CHANCE) * weights / weights.sum())], strict=True))


def _lengths(regions: Regions) -> dict[float, float]:
    """Length scale → prior weight, from a little over half a region to the whole lake."""
    shortest = SHORTEST * regions.resolution
    count = 1 + int(max(0, np.log(LONGEST * regions.diameter / shortest) / np.log(LENGTH_RATIO)))
    lengths = shortest * LENGTH_RATIO ** np.arange(count)
    deviation = np.log(lengths / (USUAL_LENGTH * regions.diameter)) / LENGTH_SPREAD
    return dict(zip(lengths.tolist(), np.exp(-0.5 * deviation**2) + 0.01, strict=True))


def _shapes(model: Model, regions: Regions) -> dict[tuple[tuple[float, ...], float], float]:
    """(each axis's share of the length scale, angle) → prior probability."""
    if model.length_scale is not None:
        lengths = model.lengths(regions.dimension)
        return {(lengths, angle): 1.0 for angle in _angles(model, model.aspect or 1.0, regions)}
    shapes: dict[tuple[tuple[float, ...], float], float] = {}
    for aspect, prior in (ASPECT_PRIOR if model.aspect is None else {model.aspect: 1.0}).items():
        if regions.dimension == 2:
            options = [((aspect**0.5, aspect**-0.5), angle) for angle in _angles(model, aspect, regions)]
        else:  # the last axis, usually depth, may be longer or shorter than the regions suggest
            last = np.eye(regions.dimension)[-1]
            options = [(tuple((regions.proportions * aspect ** (way * last)).tolist()), 0.0) for way in (1, -1)]
        shapes.update(dict.fromkeys(options, prior / len(set(options))))
    return shapes


def _angles(model: Model, aspect: float, regions: Regions) -> list[float]:
    if model.angle is not None:
        return [model.angle]
    if aspect == 1 or regions.dimension != 2:
        return [0.0]
    return np.arange(0.0, 180, 45 if aspect <= 2 else 30).tolist()


def _nuggets(model: Model) -> Array:
    if model.noise_std is None:
        return np.array(NUGGETS)
    if model.std is not None or not model.noise_std:
        return np.array([max(MIN_NUGGET, (model.noise_std / (model.std or 1)) ** 2)])
    return np.geomspace(1e-7, 4, 18)  # with the noise known, these are what span the field's variance

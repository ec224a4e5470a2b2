"""Choose the kernels and noise levels to average over.

The hypotheses lie on a grid of family × length scale × shape × shore gain × noise. Sweeps along the grid's axes
give a proposal, a sample of it is weighed by its evidence, and a smaller sample of that is kept. Nothing is random
and nothing is carried over from an earlier fit, so the result is a function of the readings alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.spatial import cKDTree
from scipy.special import softmax

from aas_ros.core.arrays import Array
from aas_ros.core.evidence import Variants
from aas_ros.core.kernels import Kernel
from aas_ros.core.measures import Nodes
from aas_ros.core.model import Model
from aas_ros.core.process import MIN_NUGGET
from aas_ros.core.regions import Regions
from aas_ros.core._tune import P

FIRST_FIT = P("first", 8)  # readings
MOST_WEIGHED = 240  # readings that the sweeps look at; the kept hypotheses are then weighed on all of them
PROPOSALS = 32

FAMILY_PRIOR = dict(zip(("matern12", "matern32", "matern52", "se"), P("families", (0.35, 0.35, 0.2, 0.1))))
SHORE_GAIN_PRIOR = dict(P("gains", ((0.0, 0.5), (1.5, 0.3), (4.0, 0.2))))
ASPECT_PRIOR = dict(P("aspects", ((1.0, 0.6), (2.0, 0.25), (4.0, 0.15))))
NUGGETS = (1e-4, 1e-3, 4e-3, 0.016, 0.06, 0.25, 1.0)  # noise variance over field variance


class Hypothesis(NamedTuple):
    kernel: Kernel
    nugget: float
    log_prior: float  # raised by the share of its like that it stands for


def last_fit(count: int) -> int:
    """The number of readings at the latest fit; 0 before the first. Fits come at fixed, ever sparser counts."""
    latest, following = 0, FIRST_FIT
    while following <= count:
        latest, following = following, following + max(2, following // (6 if following < 100 else 4))
    return latest


def log_nugget_prior(nuggets: Array) -> Array:
    """Flat in the logarithm, and falling where noise would drown the field."""
    return -np.log1p(nuggets / P("nug", 0.02))


def thin(weights: Array, count: int) -> tuple[Array, Array]:
    """Sample at most `count` indices systematically. Return them with the chance that each had."""
    weights = np.where(weights > 1e-3 * weights.max(), weights, 0)
    if np.count_nonzero(weights) <= count:
        return np.flatnonzero(weights), np.ones(np.count_nonzero(weights))
    ranked = np.sort(weights)[::-1]
    share = (ranked[::-1].cumsum()[::-1][:count] / (count - np.arange(count))).min()  # heavier ones are certain
    chance = np.minimum(weights / share, 1)
    kept = np.unique(np.searchsorted(chance.cumsum(), np.arange(count) + 0.5))
    return kept, chance[kept]


class Grid:
    """The kernels and noise levels that a model leaves open, with their prior."""

    def __init__(self, model: Model, regions: Regions) -> None:
        families = FAMILY_PRIOR if model.kernel is None else {model.kernel: 1.0}
        shapes = _shapes(model, regions)
        if model.length_scale is None:
            shortest = regions.resolution * P("shortest", 0.6)
            lengths = shortest * 1.6 ** np.arange(1 + int(np.log(P("longest", 1.2) * regions.diameter / shortest) / np.log(1.6)))
        else:
            lengths = np.ones(1)  # the shapes then hold it
        open_gain = model.std is None and model.length_scale is None and regions.dimension == 2
        gains = SHORE_GAIN_PRIOR if open_gain else {0.0: 1.0}
        self._axes: tuple[list, ...] = (list(families), lengths.tolist(), list(shapes), list(gains))
        priors = np.ix_(list(families.values()), np.exp(-0.5 * (np.log(lengths / (P('lmid', 0.25) * regions.diameter)) / P('lsd', 0.9)) ** 2) + 1e-9, list(shapes.values()), list(gains.values()))
        self.log_prior = np.log(priors[0] * priors[1] * priors[2] * priors[3])
        self.nuggets = _nuggets(model)
        self.log_nugget_prior = log_nugget_prior(self.nuggets)

    def kernel(self, index: tuple[int, ...]) -> Kernel:
        family, length, (stretch, angle), gain = (axis[i] for axis, i in zip(self._axes, index, strict=True))
        return Kernel(family, tuple(length * each for each in stretch), angle, gain)


def learn(grid: Grid, variants: Variants, readings: Nodes, columns: Array, values: Array, count: int) -> list[Hypothesis]:
    """Return at most `count` hypotheses that together stand for the posterior over the grid."""
    if len(readings) > MOST_WEIGHED:
        rows = _clusters(readings.centres)
        readings, columns, values = readings.take(rows), columns[rows], values[rows]
    known: dict[tuple[int, ...], Array] = {}

    def evidence(index: tuple[int, ...]) -> Array:
        if index not in known:
            known[index] = _log_evidence(grid.kernel(index), grid.nuggets, variants, readings, columns, values) + grid.log_nugget_prior
        return known[index]

    def sweep(through: tuple[int, ...], *axes: int) -> Array:
        """Log evidence on the given axes through one grid point, relative to it; shaped to broadcast."""
        result = np.empty([size if axis in axes else 1 for axis, size in enumerate(grid.log_prior.shape)])
        for offset in np.ndindex(result.shape):
            index = tuple(offset[axis] if axis in axes else at for axis, at in enumerate(through))
            result[offset] = np.logaddexp.reduce(evidence(index))
        return result - np.logaddexp.reduce(evidence(through))

    def best() -> tuple[int, ...]:
        return max(known, key=lambda index: np.logaddexp.reduce(known[index]) + grid.log_prior[index])

    proposal = sweep((0, 0, 0, 0), 0, 1)
    gains = sweep(best(), 3)
    shapes = sweep(best(), 2)
    if any(best()[2:]):  # another shape or gain moves the best length scale
        proposal = sweep(best(), 0, 1)
    drawn, chance = thin(softmax(0.8 * (proposal + gains + shapes) + grid.log_prior).ravel(), PROPOSALS)

    indices = [tuple(map(int, np.unravel_index(flat, grid.log_prior.shape))) for flat in drawn]
    log_prior = (grid.log_prior.flat[drawn] - np.log(chance)).repeat(len(grid.nuggets))
    kept, chance = thin(softmax(np.concatenate([evidence(index) for index in indices]) + log_prior), count)
    return [
        Hypothesis(grid.kernel(indices[which]), float(grid.nuggets[nugget]), float(prior))
        for which, nugget, prior in zip(*np.divmod(kept, len(grid.nuggets)), log_prior[kept] - np.log(chance) + grid.log_nugget_prior[kept % len(grid.nuggets)], strict=True)
    ]


def _log_evidence(kernel: Kernel, nuggets: Array, variants: Variants, readings: Nodes, columns: Array, values: Array) -> Array:
    """One value a nugget, summed over the variants."""
    gram = readings.covariance(kernel, readings)
    diagonal = gram.diagonal().copy()
    products, half_log_dets = [], []
    for nugget in nuggets:
        np.fill_diagonal(gram, diagonal + nugget)
        root = dpotrf(gram, lower=True, clean=False)[0]
        whitened = dtrtrs(root, columns, lower=True)[0]
        products.append(whitened.T @ whitened)
        half_log_dets.append(np.log(root.diagonal()).sum())
    log_weight = variants.fit(np.array(products), np.array(half_log_dets), nuggets, values).log_weight
    return np.logaddexp.reduce(log_weight.reshape(len(nuggets), -1), axis=1)


def _clusters(centres: Array) -> Array:
    """Readings from all through the survey, each with its nearest: they show both the long and the short range."""
    seeds = np.linspace(0, len(centres) - 1, MOST_WEIGHED // 3).astype(int)
    return np.unique(cKDTree(centres).query(centres[seeds], 3)[1])


def _shapes(model: Model, regions: Regions) -> dict[tuple[tuple[float, ...], float], float]:
    """(each axis's share of the length scale, angle) → prior probability."""
    if model.length_scale is not None:
        lengths = model.lengths(regions.dimension)
        return {(lengths, angle): 1.0 for angle in _angles(model, model.aspect or 1.0, regions)}
    shapes = {}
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
    return np.geomspace(1e-7, 4, 26)  # with the noise known, these are what span the field's variance

"""Choose the kernels and noise levels to average over.

The hypotheses lie on a grid of family × length scale × shape × noise. Sweeps along the grid's axes
give a proposal, a sample of it is weighed by its evidence, and a smaller sample of that is kept. Nothing is random
and nothing is carried over from an earlier fit, so the result is a function of the readings alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.spatial import cKDTree
from scipy.special import softmax

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import MIN_NUGGET
from aas_ros.core.inference.kernels import Kernel
from aas_ros.core.inference.learned.evidence import TrendsAndWarps
from aas_ros.core.inference.model import Model
from aas_ros.core.regions import Regions

FIRST_FIT = 6  # readings
MOST_WEIGHED = 240  # readings that the sweeps look at; the kept hypotheses are then weighed on all of them
PROPOSALS = 32

FAMILY_PRIOR = {"matern12": 0.15, "matern32": 0.25, "matern52": 0.15, "se": 0.1, "cauchy": 0.35}
ASPECT_PRIOR = {1.0: 0.6, 2.0: 0.25, 4.0: 0.15}
LENGTH_RATIO = 1.6  # between neighbours on the grid
USUAL_LENGTH, LENGTH_SPREAD = 0.2, 0.9  # a log-normal prior, as a share of the lake's diameter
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
    return -np.log1p(nuggets / 0.1)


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
        lengths = _lengths(regions) if model.length_scale is None else {1.0: 1.0}  # else the shapes hold it
        self._axes: tuple[list, ...] = (list(families), list(lengths), list(shapes))
        self.log_prior = np.log(np.einsum("i,j,k->ijk", *(list(axis.values()) for axis in (families, lengths, shapes))))
        self.nuggets = _nuggets(model)

    def kernel(self, index: tuple[int, ...]) -> Kernel:
        family, length, (stretch, angle) = (axis[i] for axis, i in zip(self._axes, index, strict=True))
        return Kernel(family, tuple(length * each for each in stretch), angle)


def learn(
    grid: Grid, variants: TrendsAndWarps, readings: Nodes, columns: Array, values: Array, count: int
) -> list[Hypothesis]:
    """Return at most `count` hypotheses that together stand for the posterior over the grid."""
    if len(readings) > MOST_WEIGHED:
        rows = _clusters(readings.centres)
        readings, columns, values = readings.take(rows), columns[rows], values[rows]
    known: dict[tuple[int, ...], Array] = {}

    def evidence(index: tuple[int, ...]) -> Array:
        if index not in known:
            known[index] = _log_evidence(grid.kernel(index), grid.nuggets, variants, readings, columns, values)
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

    proposal = sweep((0, 0, 0), 0, 1)
    shapes = sweep(best(), 2)
    if best()[2]:  # another shape moves the best length scale
        proposal = sweep(best(), 0, 1)
    drawn, chance = thin(softmax(0.8 * (proposal + shapes) + grid.log_prior).ravel(), PROPOSALS)  # tempered: wider

    indices = [tuple(map(int, np.unravel_index(flat, grid.log_prior.shape))) for flat in drawn]
    log_prior = grid.log_prior.flat[drawn] - np.log(chance)
    kept, chance = thin(softmax([evidence(index) for index in indices] + log_prior[:, None]).ravel(), count)
    kernels, nuggets = kept // len(grid.nuggets), grid.nuggets[kept % len(grid.nuggets)]
    log_priors = log_prior[kernels] + log_nugget_prior(nuggets) - np.log(chance)
    return [
        Hypothesis(grid.kernel(indices[kernel]), nugget, prior)
        for kernel, nugget, prior in zip(kernels, nuggets.tolist(), log_priors.tolist(), strict=True)
    ]


def _log_evidence(
    kernel: Kernel, nuggets: Array, variants: TrendsAndWarps, readings: Nodes, columns: Array, values: Array
) -> Array:
    """One value a nugget, times its prior, and summed over the variants."""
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
    return np.logaddexp.reduce(log_weight.reshape(len(nuggets), -1), axis=1) + log_nugget_prior(nuggets)


def _clusters(centres: Array) -> Array:
    """Readings from all through the survey, each with its nearest: they show both the long and the short range."""
    seeds = np.linspace(0, len(centres) - 1, MOST_WEIGHED // 3).astype(int)
    return np.unique(cKDTree(centres).query(centres[seeds], 3)[1])


def _lengths(regions: Regions) -> dict[float, float]:
    """Length scale → prior weight, from a little over half a region to the whole lake."""
    shortest = 0.6 * regions.resolution
    count = 1 + int(max(0, np.log(1.2 * regions.diameter / shortest) / np.log(LENGTH_RATIO)))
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
    return np.geomspace(1e-7, 4, 26)  # with the noise known, these are what span the field's variance

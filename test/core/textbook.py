"""Gaussian process formulas as printed, by dense linear algebra: the independent method for the core's tests."""

import numpy as np
import shapely
from scipy.spatial.distance import cdist
from scipy.special import gamma, kv

from aas_ros import AreaSearch, Model, Regions

SMOOTHNESS = {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5}
PAPER = Model("se", length_scale=1, std=1, noise_std=0.1, mean=0)


def correlation(family, a, b, length=1.0):
    r = cdist(a / np.asarray(length), b / np.asarray(length))
    if family == "se":
        return np.exp(-(r**2) / 2)
    if family == "cauchy":
        return (1 + 3 * r**2) ** -0.5
    nu = SMOOTHNESS[family]
    s = np.sqrt(2 * nu) * np.maximum(r, 1e-12)
    return 2 ** (1 - nu) / gamma(nu) * s**nu * kv(nu, s)


def square_lattice(side, count):
    axis = np.linspace(0, side, count)
    return np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)


def pixels(shape, count=40):
    """The midpoint rule on a polygon."""
    x0, y0, x1, y1 = shape.bounds
    points = (x0, y0) + (square_lattice(count - 1, count) + 0.5) / count * (x1 - x0, y1 - y0)
    return points[shapely.contains_xy(shape, *points.T)]


def condition(covariance, observed, values, noise_variance):
    """Mean and covariance of the variables that come before the last `observed`, given those."""
    gram = covariance[-observed:, -observed:] + noise_variance * np.eye(observed)
    gain = np.linalg.solve(gram, covariance[-observed:, :-observed]).T
    return gain @ values, covariance[:-observed, :-observed] - gain @ covariance[-observed:, :-observed]


def waves(seed, length=1.0):
    """A smooth function with unit variance."""
    rng = np.random.default_rng(seed)
    frequencies, phases = rng.standard_normal((2, 80)) / length, rng.uniform(0, 2 * np.pi, 80)
    return lambda points: np.cos(np.asarray(points) @ frequencies + phases).sum(-1) / np.sqrt(40)


def paper_search(side=6, **options):
    defaults = {"above": 1, "confidence": 0.8, "model": PAPER, "candidates": square_lattice(side, 4 * side)}
    return AreaSearch(Regions.grid((0, 0, side, side), 1), **{**defaults, **options})


def survey(search, field, count, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        point = search.ask()
        search.tell(point, field(point) + noise * rng.standard_normal())
    return search

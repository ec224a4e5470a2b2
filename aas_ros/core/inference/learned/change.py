"""Change in time, and the water as the boat found it.

A reading is f(x) + g(t) + noise, where g is a change that the whole lake shares. One pass cannot tell f from g, so
neither is judged alone. A place's value is f there, plus the mean of g over the times of the readings nearest to it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.inference.kernels import FAMILIES

NEAREST = 4  # readings whose times a place takes
NEARNESS = 0.25  # regions; a reading this much further off than the nearest counts for 1/e as much


class Change(NamedTuple):
    """g is a Matérn 3/2 process."""

    variance: float = 0.0  # as a share of f's
    seconds: float = 1.0  # its time scale

    def covariance(self, times: Array, others: Array) -> Array:
        """(n, m) between two sets of times; 0 where one of them is unknown."""
        apart = np.nan_to_num(((times[:, None] - others) / self.seconds) ** 2, nan=1e6)
        return self.variance * FAMILIES["matern32"](apart)


# The prior probabilities. Most surveys show no change. They are a judgement, which the `reliability` benchmark checks.
CHANGES = {Change(): 0.85, Change(0.02, 300.0): 0.03, Change(0.15, 900.0): 0.05, Change(1.5, 3000.0): 0.07}


def visits(readings: Array, places: Array, resolution: float) -> csr_array:
    """(places, readings): the share that each reading's time has in the time at which a place was found."""
    gaps, near = cKDTree(readings).query(places, list(range(1, min(NEAREST, len(readings)) + 1)))
    weights = np.exp(-(((gaps - gaps[:, :1]) / (NEARNESS * resolution)) ** 2))
    weights /= weights.sum(1, keepdims=True)
    starts = np.arange(len(places) + 1) * near.shape[1]
    return csr_array((weights.ravel(), near.ravel(), starts), shape=(len(places), len(readings)))

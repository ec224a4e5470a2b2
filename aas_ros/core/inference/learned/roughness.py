"""Real lakes are rough in places and smooth in others, though each kernel is the same everywhere.

So a place's variance is scaled by how badly the readings near it were predicted from those before them.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array

# Set on the waters of the `missions` benchmark.
NEAREST = 24  # readings
WIDTH = 1.0  # regions: the standard deviation of the window
PRIOR_READINGS = 4.0  # the whole lake's roughness counts as much as this many readings at the place itself
LEAST = 0.5


def local_scale(readings: Array, errors: Array, places: Array, resolution: float) -> Array:
    """(M, places): (k + Σ wᵢ eᵢ²) / (k + Σ wᵢ), from the (readings, M) standardised prediction `errors` e."""
    gaps, near = cKDTree(readings, compact_nodes=False).query(places, list(range(1, min(NEAREST, len(readings)) + 1)))
    weights = np.exp(-0.5 * np.minimum(gaps / (WIDTH * resolution), 10) ** 2)
    starts = np.arange(len(places) + 1) * near.shape[1]
    window = csr_array((weights.ravel(), near.ravel(), starts), shape=(len(places), len(readings)))
    return np.maximum((PRIOR_READINGS + (window @ errors**2).T) / (PRIOR_READINGS + weights.sum(1)), LEAST)

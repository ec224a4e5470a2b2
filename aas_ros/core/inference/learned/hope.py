"""Where hints point, in water that the readings do not yet speak for. It guides the boat and never gives a verdict."""

import numpy as np
from scipy.special import ndtr, ndtri

from aas_ros.core.arrays import Array
from aas_ros.core.inference.rules import Limits

# These were set by the `missions` benchmark with hints.
EXPECTED_CORRELATION = 0.7  # of a hint with the field, before any reading
PRIOR_REGIONS = 8.0  # that expectation counts as much as this many regions read
USUAL_SHARE = 0.2  # of the water that is past the limit
UNSEEN_FROM, UNSEEN_BY = 0.7, 2.2  # regions from the readings, between which the hints take over from the model
MOST_CORRELATION = 0.9
FEWEST_READ = 4


def hint_correlations(hints: Array, means: Array) -> tuple[Array, int]:
    """Each of the (h, regions) hints' correlation with the `means` that are not NaN, and how many those are."""
    read = ~np.isnan(means)
    if read.sum() < FEWEST_READ:
        return np.full(len(hints), np.nan), 0
    ours, theirs = means[read] - means[read].mean(), hints[:, read] - hints[:, read].mean(1, keepdims=True)
    scale = np.linalg.norm(ours) * np.linalg.norm(theirs, axis=1)
    return theirs @ ours / np.maximum(scale, 1e-300), int(read.sum())


def hope(z: Array, gaps: Array, hints: Array, means: Array, limits: Limits) -> Array:
    """The model's z, blended with the hints' own chance where the `gaps` to the readings are large.

    A hint with the normal score s and the correlation ρ gives the chance Φ((ρ s − q) / √(1 − ρ²)), where q is the
    score of the usual share. ρ moves from its expected value to the one seen in the regions whose `means` were read.
    """
    seen, count = hint_correlations(hints, means)
    correlations = (PRIOR_REGIONS * EXPECTED_CORRELATION + count * np.nan_to_num(seen)) / (PRIOR_REGIONS + count)
    correlation = min(np.abs(correlations).max(), MOST_CORRELATION)
    blend = correlations * np.abs(correlations) @ hints
    ranks = sum(np.searchsorted(np.sort(blend), blend, side) for side in ("left", "right"))  # type: ignore[call-overload]
    scores = ndtri(ranks / (2 * len(z)))
    sides = [sign for sign, limit in ((1, limits.above), (-1, limits.below)) if limit is not None]
    line = -ndtri(USUAL_SHARE / len(sides))
    chance = sum(ndtr((sign * correlation * scores - line) / np.sqrt(1 - correlation**2)) for sign in sides)
    unseen = np.clip((gaps - UNSEEN_FROM) / (UNSEEN_BY - UNSEEN_FROM), 0, 1)
    return np.where(unseen > 0, ndtri(((1 - unseen) * ndtr(z) + unseen * chance).clip(1e-9, 1 - 1e-9)), z)

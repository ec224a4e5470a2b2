"""Where coves and hints point, in water that the readings do not yet speak for. It only guides the boat."""

import numpy as np
from scipy.special import ndtr, ndtri

from aas_ros.core.arrays import Array
from aas_ros.core.inference.rules import Limits

# These were set on the waters of the `missions` benchmark.
HINT_CORRELATION = 0.7  # with the field, before any reading
COVE_CORRELATION = 0.3  # of enclosure with passing the limit, likewise
PRIOR_REGIONS = 8.0  # that expectation counts as much as this many regions read
USUAL_SHARE = 0.2  # of the water that is past the limit
UNSEEN_FROM, UNSEEN_BY = 0.7, 4.0  # regions from the readings, between which the hints take over from the model
MOST_SAY = 0.7  # that they have there, beside the model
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


def hope(z: Array, gaps: Array, hints: Array, enclosure: Array, means: Array, limits: Limits) -> Array:
    """The model's z, blended with the chance that the (h, regions) hints and the enclosure give where `gaps` are large.

    A guide with the normal score s and the correlation ρ gives the chance Φ((ρ s − q) / √(1 − ρ²)), where q is the
    score of the usual share. ρ moves from its expected value to the one seen in the regions whose `means` were read.
    """
    sides = [sign for sign, limit in ((1, limits.above), (-1, limits.below)) if limit is not None]
    guides = np.array([_normal_scores(guide) for guide in (*hints, enclosure)])
    expected = np.append(np.full(len(hints), HINT_CORRELATION), sides[0] * COVE_CORRELATION)
    seen, count = hint_correlations(guides, means)
    correlations = (PRIOR_REGIONS * expected + count * np.nan_to_num(seen)) / (PRIOR_REGIONS + count)
    correlation = min(np.abs(correlations).max(), MOST_CORRELATION)
    scores, line = _normal_scores(correlations * np.abs(correlations) @ guides), -ndtri(USUAL_SHARE / len(sides))
    chance = sum(ndtr((sign * correlation * scores - line) / np.sqrt(1 - correlation**2)) for sign in sides)
    say = MOST_SAY * np.clip((gaps - UNSEEN_FROM) / (UNSEEN_BY - UNSEEN_FROM), 0, 1)
    return np.where(say > 0, ndtri(((1 - say) * ndtr(z) + say * chance).clip(1e-9, 1 - 1e-9)), z)


def _normal_scores(values: Array) -> Array:
    """Φ⁻¹ of each value's rank. Values that differ only by round-off share theirs."""
    values = values.round(4)
    ordered = np.sort(values)
    return ndtri(
        (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(values))
    )

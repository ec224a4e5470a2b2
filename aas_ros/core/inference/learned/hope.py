"""The chance that a region passes the limit, where the readings do not yet speak for it. It only guides the boat."""

import numpy as np
from scipy.special import ndtr, ndtri

from aas_ros.core.arrays import Array
from aas_ros.core.inference.rules import Limits

# Fitted to which regions turned out to pass the limit in missions on measured water; see docs/planning.md.
HALF_SAY = 2.8  # regions from the readings, at which the model has half the say
OPEN_WATER, PER_ENCLOSURE = -0.94, 0.9  # z of unseen water, and what the share of land round it adds
HINT_CORRELATION = 0.75  # with the field, before any reading
PRIOR_REGIONS = 8.0  # that expectation counts as much as this many regions read all across the hint's range
MOST_CORRELATION = 0.93
FEWEST_READ = 4
# The least z of water that cannot be cleared yet, so that the boat has a look. A hint would otherwise keep it away for
# good. Trial missions on those waters set these.
LEAST_HOPE, LEAST_HINTED_HOPE = -1.6, -1.2


def hint_correlations(hints: Array, means: Array) -> tuple[Array, int]:
    """Each of the (h, regions) hints' correlation with the `means` that are not NaN, and how many those are."""
    read = ~np.isnan(means)
    if read.sum() < FEWEST_READ:
        return np.full(len(hints), np.nan), 0
    ours, theirs = means[read] - means[read].mean(), hints[:, read] - hints[:, read].mean(1, keepdims=True)
    scale = np.linalg.norm(ours) * np.linalg.norm(theirs, axis=1)
    return theirs @ ours / np.maximum(scale, 1e-300), int(read.sum())


def hope(
    z: Array, gaps: Array, hints: Array, enclosure: Array, means: Array, limits: Limits, uncleared: Array | bool = False
) -> Array:
    """w z + (1 − w) z₀, where w = 1 / (1 + (gap / HALF_SAY)³): far from the readings, the model knows nothing.

    There, the (h, regions) hints, with the normal score s and the correlation ρ, give z₀ = (ρ s + q) / √(1 − ρ²).
    q is the usual z of water so enclosed. ρ moves from its expected value to the one in the `means` that were read.
    The regions that must stay `uncleared` for now keep a least hope.
    """
    sides = [sign for sign, limit in ((1, limits.above), (-1, limits.below)) if limit is not None]
    usual = ndtri(ndtr(OPEN_WATER + PER_ENCLOSURE * enclosure) / len(sides))
    correlation, scores = _guide(hints, means)
    chance = sum(ndtr((sign * correlation * scores + usual) / np.sqrt(1 - correlation**2)) for sign in sides)
    say = 1 / (1 + (np.minimum(gaps, 1e6) / HALF_SAY) ** 3)
    least = np.where(uncleared, LEAST_HINTED_HOPE if len(hints) else LEAST_HOPE, -np.inf)
    return np.maximum(say * z + (1 - say) * ndtri(np.clip(chance, 1e-9, 1 - 1e-9)), least)


def _guide(hints: Array, means: Array) -> tuple[float, Array]:
    """The best correlation of a hint with the field, and the (regions,) normal scores of all the hints together."""
    if not len(hints):
        return 0.0, np.zeros(len(means))
    scores = np.array([_normal_scores(hint) for hint in hints])
    seen, count = hint_correlations(scores, means)
    weights = count * scores[:, ~np.isnan(means)].var(1) if count else np.zeros(len(hints))
    correlations = (PRIOR_REGIONS * HINT_CORRELATION + weights * np.nan_to_num(seen)) / (PRIOR_REGIONS + weights)
    return min(np.abs(correlations).max(), MOST_CORRELATION), _normal_scores(
        correlations * np.abs(correlations) @ scores
    )


def _normal_scores(values: Array) -> Array:
    """Φ⁻¹ of each value's rank. Values that differ only by round-off share theirs."""
    values = values.round(4)
    ordered = np.sort(values)
    return ndtri(
        (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(values))
    )

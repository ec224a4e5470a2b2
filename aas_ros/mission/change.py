"""How each region's mean changed between two surveys of the same regions."""

from typing import NamedTuple

import numpy as np

from aas_ros.core.search import AreaSearch
from aas_ros.mission.outcome import INTERVAL, excess

DRAWS = 2_000  # a probability of 0.95 is then good to 0.005


class Change(NamedTuple):
    """After less before. Each array has one entry per region, NaN where either survey has no estimate."""

    mean: np.ndarray
    low: np.ndarray  # the ends of the central interval that has the probability INTERVAL
    high: np.ndarray
    probability: np.ndarray  # that the mean moved in the likelier direction
    trends: np.ndarray  # "worse", "better", "changed", "no clear change" or "unknown"


def needed_probability(confidence: float) -> float:
    """A region can be said to have changed in either direction, so each direction gets half of the doubt."""
    return (1 + confidence) / 2


def change_between(before: AreaSearch, after: AreaSearch) -> Change:
    """Judge by the later search's limits and confidence. The two surveys' errors count as independent.

    Worse means further past the limit, or nearer to it. Across a range a mean can change and be neither.
    """
    limits, needed = after.limits, needed_probability(after.confidence)
    first, second = before.region_draws(DRAWS, 1), after.region_draws(DRAWS, 2)
    known = np.isfinite(second - first).all(axis=0) & (not before.in_pilot and not after.in_pilot)
    first, second = np.where(known, first, 0.0), np.where(known, second, 0.0)

    low, high = np.quantile(second - first, [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2], axis=0)
    probability = np.maximum((second > first).mean(axis=0), (second < first).mean(axis=0))
    worse = (excess(limits, second) > excess(limits, first)).mean(axis=0)
    trends = np.select(
        [~known, probability <= needed, worse > needed, 1 - worse > needed],
        ["unknown", "no clear change", "worse", "better"],
        "changed",
    )
    figures = np.where(known, [np.clip(after.mean - before.mean, low, high), low, high, probability], np.nan)
    return Change._make([*figures, trends])

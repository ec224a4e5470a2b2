"""How each region's mean changed between two surveys of the same regions."""

from typing import NamedTuple

import numpy as np

from aas_ros.core.search import AreaSearch
from aas_ros.mission.outcome import excess

DRAWS = 2_000  # a probability of 0.975 is then good to 0.004


class Change(NamedTuple):
    """After less before. Each array has one entry per region, NaN where either survey has no estimate."""

    mean: np.ndarray
    low: np.ndarray  # the ends of the central interval that has the probability `level`
    high: np.ndarray
    probability: np.ndarray  # that the mean moved in the likelier direction
    trends: np.ndarray  # "worse", "better", "changed", "no clear change" or "unknown"
    level: float


def change_between(before: AreaSearch, after: AreaSearch) -> Change:
    """Judge by the later search's limits and confidence. The two surveys' errors count as independent.

    A region has changed if its interval leaves out zero. At a confidence of 0.9 that is the 95% interval: with the 90%
    one, even a faultless model would find change in a tenth of a lake that had none.

    Worse means further past the limit, or nearer to it. Across a range a mean can change and be neither.
    """
    limits, level = after.limits, (1 + after.confidence) / 2
    ends = [(1 - level) / 2, (1 + level) / 2]
    first, second = before.region_draws(DRAWS, 1), after.region_draws(DRAWS, 2)
    known = np.isfinite(second - first).all(axis=0) & (not before.in_pilot and not after.in_pilot)
    first, second = np.where(known, first, 0.0), np.where(known, second, 0.0)

    low, high = np.quantile(second - first, ends, axis=0)
    probability = np.maximum((second > first).mean(axis=0), (second < first).mean(axis=0))
    least_harm, most_harm = np.quantile(excess(limits, second) - excess(limits, first), ends, axis=0)
    trends = np.select(
        [~known, (low <= 0) & (high >= 0), least_harm > 0, most_harm < 0],
        ["unknown", "no clear change", "worse", "better"],
        "changed",
    )
    figures = np.where(known, [np.clip(after.mean - before.mean, low, high), low, high, probability], np.nan)
    return Change._make([*figures, trends, level])

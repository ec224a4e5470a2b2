"""The base of every rule for choosing readings."""

import numpy as np

from aas_ros.core.arrays import Array, first_best
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning.situation import Choice, Situation


class Policy:
    """Subclass this and give `score`. To weigh travel or choose points jointly, override `choose` instead."""

    needs_model = True  # if so, a space-filling pilot runs until one is learned

    def score(self, search: Assessment, candidates: Array) -> Array:
        """One number per candidate; the highest is read next."""
        raise NotImplementedError(f"{type(self).__name__} must define score or choose")

    def choose(self, situation: Situation) -> Choice:
        """The best candidates by score, keeping half a region away from each other and from pending readings."""
        candidates, searches = situation.candidates, situation.searches
        each = [_unit_range(np.asarray(self.score(search, candidates), float)) for search in searches]
        scores = situation.masked(np.sum(each, axis=0))
        taken, chosen = list(situation.pending), []
        for _ in range(situation.count):
            left = scores.copy()
            for point in taken:
                left[np.linalg.norm(candidates - point, axis=1) < searches[0].regions.resolution / 2] = -np.inf
            chosen.append(first_best(left if np.isfinite(left).any() else scores))
            taken.append(candidates[chosen[-1]])
        return Choice(candidates[chosen])


def _unit_range(scores: Array) -> Array:
    """Targets have different units, so each one's scores count from 0 to 1; NaN and −∞ count as −1."""
    usable = scores[np.isfinite(scores)]
    low, span = (usable.min(), np.ptp(usable) or 1.0) if len(usable) else (0.0, 1.0)
    return np.nan_to_num((scores - low) / span, nan=-1.0, posinf=2.0, neginf=-1.0)

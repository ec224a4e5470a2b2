"""The rules that aim at the regions' verdicts: the paper's, and ours."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from aas_ros.core.arrays import Array, first_best
from aas_ros.core.inference.verdicts import UNSEEN_CHANCE, Assessment
from aas_ros.core.planning import beam_search
from aas_ros.core.planning.joint_reward import Objective
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.rewards import FLAGGED, Knowledge, NewFlags, SoftFlags
from aas_ros.core.planning.situation import Choice, Situation
from aas_ros.core.planning.tile_scores import Scorer

SOFTNESS = 0.7  # of the flag's step, in standard deviations
AIM_PAST = 0.3  # the flag's line, likewise: a flag that only just stands may drop again
FLAGS_STOPPED = 0.003  # expected flags from the best reading, below which clears start to count
CLEAR_WEIGHT = 0.2
UNDERFLOW = 1e-9


class ActiveAreaSearch(Policy):
    """Algorithm 1: the largest sum of equation 29 over the unflagged regions, whatever the travel."""

    needs_model = False

    def __init__(self) -> None:
        self._scorers: dict[Assessment, Scorer] = {}

    def choose(self, situation: Situation) -> Choice:
        if all(search.in_pilot for search in situation.searches):
            goals = [Objective(search, Knowledge(), np.zeros(len(search.regions))) for search in situation.searches]
            scores = self._scores(goals, situation)
            if situation.voyage is None:  # vary the pilot by seed, among nearly equal choices
                scores = scores * situation.rng.uniform(0.8, 1, len(scores))
            return self.pursue(goals, scores, situation)
        for goals, enough in self.objectives(situation):
            scores = self._scores(goals, situation)
            if situation.masked(scores).max() > enough:
                break
        return self.pursue(goals, scores, situation)

    def objectives(self, situation: Situation) -> Iterator[tuple[list[Objective], float]]:
        """What to aim for, best first, each with the least score that makes it worth pursuing."""
        yield [Objective(s, NewFlags(s.threshold), _prospects(s)) for s in situation.searches], UNDERFLOW
        yield [Objective(s, Knowledge(), s.state.z) for s in situation.searches], 0.0

    def pursue(self, goals: list[Objective], scores: Array, situation: Situation) -> Choice:
        if situation.count > 1 or len(situation.pending):
            return beam_search.batch(goals, scores, situation)
        best = first_best(situation.masked(scores))
        return Choice(situation.candidates[best : best + 1], float(scores[best]))

    def _scores(self, goals: list[Objective], situation: Situation) -> Array:
        each = []
        for search, reward, z in goals:
            posterior = search.posterior
            if search not in self._scorers or self._scorers[search].process is not posterior.process:
                self._scorers.pop(search, None)  # free its memory before building the next
                self._scorers[search] = Scorer(posterior.process, search.regions, situation.candidates)
            each.append(self._scorers[search].scores(reward, z, search.unit_variance, situation.allowed))
        return sum(each[1:], each[0])


class Auto(ActiveAreaSearch):
    """Progress towards flags, and then towards clears; with a boat, per second and several readings ahead."""

    def objectives(self, situation: Situation) -> Iterator[tuple[list[Objective], float]]:
        hopes = [(search, _prospects_with_unseen(search)) for search in situation.searches]
        yield [Objective(s, SoftFlags(s.threshold + AIM_PAST, SOFTNESS), z) for s, z in hopes], FLAGS_STOPPED
        yield [Objective(s, SoftFlags(s.threshold + AIM_PAST, SOFTNESS, CLEAR_WEIGHT), z) for s, z in hopes], 1e-4
        yield [Objective(s, Knowledge(), s.state.z) for s in situation.searches], 0.0

    def pursue(self, goals: list[Objective], scores: Array, situation: Situation) -> Choice:
        if situation.voyage is None:
            return super().pursue(goals, scores, situation)
        tour = beam_search.under_way if situation.voyage.boat.under_way else beam_search.stops
        return tour(goals, scores, situation, situation.voyage)


def _prospects(search: Assessment) -> Array:
    """Each region's z, leaving out the flagged. One that lacks only readings for its flag stands at the line."""
    return np.where(search.state.flagged, FLAGGED, np.minimum(search.state.z, search.threshold))


def _prospects_with_unseen(search: Assessment) -> Array:
    """As `_prospects`, but a learned model cannot rule out a plume in water that it has not seen."""
    z = _prospects(search)
    if search.model.is_fixed:
        return z
    return np.where(search.state.informed, z, np.maximum(z, max(ndtri(UNSEEN_CHANCE), -0.99 * search.threshold)))

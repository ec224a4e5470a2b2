"""The rules that aim at the regions' verdicts: the paper's, and ours."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from aas_ros.core.arrays import Array, first_best
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning import beam_search
from aas_ros.core.planning.joint_reward import Objective
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.rewards import FLAGGED, Knowledge, NewFlags, SoftFlags
from aas_ros.core.planning.roadmap import Roadmap
from aas_ros.core.planning.situation import Choice, Situation
from aas_ros.core.planning.tile_scores import Scorer
from aas_ros.core.planning.trip import TripPlanner
from aas_ros.core.planning.worth import Worth

# The `paper`, `lakes` and `boat` benchmarks set these.
SOFTNESS = 0.7  # of the flag's step, in standard deviations
AIM_PAST = 0.3  # the flag's line, likewise: a flag that only just stands may drop again
FLAGS_STOPPED = 0.003  # expected flags from the best reading, below which clears start to count
CLEAR_WEIGHT = 0.2
PAST_A_READING = 1.03  # under way, a leg of the beam ends this far past the next reading
LEAST_LEG_SPACINGS = 0.6  # and at least this far towards the next candidate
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
        yield [Objective(s, NewFlags(s.threshold), _unflagged(s, s.state.z)) for s in situation.searches], UNDERFLOW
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

    def __init__(self) -> None:
        super().__init__()
        self._trips: dict[int, TripPlanner] = defaultdict(TripPlanner)  # by boat

    def choose(self, situation: Situation) -> Choice:
        voyage = situation.voyage
        if voyage is None or not voyage.boat.under_way:
            return super().choose(situation)
        if voyage.home is not None and np.isfinite(voyage.metres):
            worths = trip_worths(situation.searches, voyage.roadmap)
            if trip := self._trips[voyage.fleet[0]].choose(worths, situation, voyage):
                return trip
        leg = max(PAST_A_READING * voyage.boat.reading_metres, LEAST_LEG_SPACINGS * voyage.roadmap.spacing)
        return super().choose(situation)._replace(leg=leg)

    def objectives(self, situation: Situation) -> Iterator[tuple[list[Objective], float]]:
        hopes = [(search, _unflagged(search, search.state.hope)) for search in situation.searches]
        yield [Objective(s, SoftFlags(s.threshold + AIM_PAST, SOFTNESS), z) for s, z in hopes], FLAGS_STOPPED
        yield [Objective(s, SoftFlags(s.threshold + AIM_PAST, SOFTNESS, CLEAR_WEIGHT), z) for s, z in hopes], 1e-4
        yield [Objective(s, Knowledge(), s.state.z) for s in situation.searches], 0.0

    def pursue(self, goals: list[Objective], scores: Array, situation: Situation) -> Choice:
        if situation.voyage is None:
            return super().pursue(goals, scores, situation)
        tour = beam_search.under_way if situation.voyage.boat.under_way else beam_search.stops
        return tour(goals, scores, situation, situation.voyage)


def trip_worths(searches: Sequence[Assessment], roadmap: Roadmap) -> list[Worth]:
    """What each search's regions are worth on a whole trip."""
    return [Worth(search, search.state.hope, roadmap) for search in searches]


def _unflagged(search: Assessment, z: Array) -> Array:
    """Each region's `z`, leaving out the flagged. One that lacks only readings for its flag stands at the line."""
    return np.where(search.state.flagged, FLAGGED, np.minimum(z, search.threshold))

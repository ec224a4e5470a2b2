"""Choose several readings at once: a batch where travel is free, and a boat's next stops or stretch of track.

A boat's sequence is worth the sum of what each reading adds to the joint reward, divided by the square of the time
until it is taken. That is reward per second, with a preference for finishing a patch before leaving it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array, first_best, largest
from aas_ros.core.planning.joint_reward import Beam, Objective
from aas_ros.core.planning.situation import Choice, Situation, Voyage

# The `boat` benchmark set these. Gaps between the sites of a pool are in regions, and steps are between candidates.
STOPS_AHEAD, STOP_POOL, STOP_GAP = 3, 60, 0.45
LEAST_DWELL = 0.1  # regions of travel; without it the present spot would be infinitely good
STEPS_AHEAD, NEAR_POOL, FIRST_STEPS = 6, 160, 10
FAR_PEAKS, FAR_GAP_STEPS = 5, 4
LONGEST_READING_STEPS = 1.5  # a longer move is worth no more readings at its end
PATIENCE = 2  # dwells or steps, added to every time so that the very nearest readings are not worth everything
BEAM_WIDTH = 8
BATCH_POOL, BATCH_POOL_PER_POINT, BATCH_GAP = 200, 4, 0.2
RANKED_PER_PEAK = 60  # best candidates among which the peaks are sought


class _Moves(NamedTuple):
    """The b sites open to each of W sequences: all (W, b)."""

    sites: Array
    seconds: Array  # until the reading is taken
    readings: Array | float = 1.0  # how many readings the move is worth


def batch(goals: Sequence[Objective], scores: Array, situation: Situation) -> Choice:
    """Greedily, the points with the largest joint reward. `scores` (candidates,) are those of single readings."""
    count, candidates = situation.count, situation.candidates
    size, gap = BATCH_POOL + BATCH_POOL_PER_POINT * count, BATCH_GAP * goals[0].search.regions.resolution
    pool = _peaks(situation.masked(scores), candidates, size, gap)
    beam, everywhere = Beam(goals, candidates[pool], situation.pending), np.arange(len(pool))[None]
    chosen: list[int] = []
    for _ in range(count):
        gains = beam.gains(everywhere)[0]
        if len(chosen) < len(pool):
            gains[chosen] = -np.inf
        chosen.append(first_best(gains))
        beam.keep(np.zeros(1, int), np.array(chosen[-1:]))
    return Choice(candidates[pool[chosen]], float(gains.max()))


def stops(goals: Sequence[Objective], scores: Array, situation: Situation, voyage: Voyage) -> Choice:
    """The first of the best few stops."""
    boat, candidates = voyage.boat, situation.candidates
    resolution = goals[0].search.regions.resolution
    dwell = max(boat.dwell, LEAST_DWELL * resolution / boat.speed)
    rates = situation.masked(scores / (voyage.travel + PATIENCE * dwell))
    pool = _peaks(rates, candidates, STOP_POOL, STOP_GAP * resolution)

    def moves_from(travel: Array) -> _Moves:
        return _Moves(np.broadcast_to(np.arange(len(pool)), travel.shape), travel + dwell)

    def onward(sites: Array) -> _Moves:
        return moves_from(np.array([voyage.roadmap.distances(at)[pool] for at in candidates[pool[sites]]]) / boat.speed)

    beam = Beam(goals, candidates[pool], situation.pending, foresight=True)
    first = moves_from(voyage.travel[None, pool])
    path, reward = _best_path(beam, first, onward, voyage.deadline[pool], STOPS_AHEAD, PATIENCE * dwell)
    return Choice(candidates[pool[path[:1]]], reward, candidates[pool[path]])


def under_way(goals: Sequence[Objective], scores: Array, situation: Situation, voyage: Voyage) -> Choice:
    """The first step of the best track from neighbour to neighbour, which may begin with a trip to a far peak."""
    boat, candidates, roadmap = voyage.boat, situation.candidates, voyage.roadmap
    step = roadmap.spacing / boat.speed
    closeness = situation.masked(-voyage.travel)
    near = largest(closeness, NEAR_POOL)
    rates = situation.masked(scores / (voyage.travel + STEPS_AHEAD * step))
    far = _peaks(rates, candidates, FAR_PEAKS, FAR_GAP_STEPS * roadmap.spacing)
    around = roadmap.neighbours[far]
    pool = np.unique(np.concatenate([near, far, around.ravel(), roadmap.neighbours[around[around >= 0]].ravel()]))
    pool = pool[(pool >= 0) & np.isfinite(closeness[pool])]

    in_pool = np.full(len(candidates) + 1, -1)  # the extra entry maps "no neighbour" to itself
    in_pool[pool] = np.arange(len(pool))
    following = in_pool[roadmap.neighbours[pool]]
    seconds = np.linalg.norm(candidates[pool[following]] - candidates[pool, None], axis=2) / boat.speed
    seconds[following < 0] = np.inf

    def moves(sites: Array, taken: Array) -> _Moves:
        taken = np.maximum(taken, 1e-3 * step)
        return _Moves(sites, taken, np.minimum(taken, LONGEST_READING_STEPS * step) / (boat.reading_interval or step))

    away = (in_pool[:-1] >= 0) & (voyage.travel > 0.5 * step)
    starts = np.union1d(near[away[near]][:FIRST_STEPS], far[away[far]]) if away[near].any() else near[:1]
    first = moves(in_pool[starts][None], voyage.travel[starts][None])
    beam = Beam(goals, candidates[pool], situation.pending, foresight=True)
    path, reward = _best_path(
        beam, first, lambda at: moves(following[at], seconds[at]), voyage.deadline[pool], STEPS_AHEAD, PATIENCE * step
    )
    return Choice(candidates[pool[path[:1]]], reward, candidates[pool[path]])


def _best_path(
    beam: Beam, first: _Moves, onward: Callable[[Array], _Moves], deadline: Array, depth: int, patience: float
) -> tuple[Array, float]:
    """The best sequence's sites and joint reward. At each depth, only the best way to each site survives.

    A sequence is worth Σ (rewardₖ − rewardₖ₋₁) / (1 + arrivalₖ / patience)².
    """
    moves, paths = first, np.empty((1, 0), int)
    elapsed = worth = reward = np.zeros(1)
    for level in range(depth):
        arrival = elapsed[:, None] + moves.seconds
        in_time = np.isfinite(arrival) & ((arrival <= deadline[moves.sites]) | (level == 0))
        if not in_time.any():
            break
        rewards = beam.gains(moves.sites, moves.readings)
        worths = worth[:, None] + (rewards - reward[:, None]) / (1 + arrival / patience) ** 2
        order = largest(np.where(in_time, worths, -np.inf).ravel(), int(in_time.sum()))
        order = order[np.sort(np.unique(moves.sites.ravel()[order], return_index=True)[1])[:BEAM_WIDTH]]
        kept = np.unravel_index(order, arrival.shape)
        paths = np.column_stack([paths[kept[0]], moves.sites[kept]])
        elapsed, worth, reward = arrival[kept], worths[kept], rewards[kept]
        if level + 1 < depth:
            beam.keep(*kept)
            moves = onward(paths[:, -1])
    return paths[0], float(reward[0])


def _peaks(scores: Array, points: Array, count: int, gap: float) -> Array:
    """The `count` best finite scores, taking one at most from each cell of side `gap`."""
    order = largest(scores, RANKED_PER_PEAK * count)
    order = order[np.isfinite(scores[order])]
    cells = np.floor((points[order] - points[order[0]]) / gap + 0.4999) @ 1e5 ** np.arange(points.shape[1])
    return order[np.sort(np.unique(cells, return_index=True)[1])[:count]]

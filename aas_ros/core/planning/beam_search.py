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

STOPS_AHEAD, STOP_POOL = 3, 60
STEPS_AHEAD, NEAR_POOL, FAR_PEAKS = 6, 160, 5
BEAM_WIDTH = 8


class _Moves(NamedTuple):
    """The b sites open to each of W sequences: all (W, b)."""

    sites: Array
    seconds: Array  # until the reading is taken
    readings: Array | float = 1.0  # how many readings the move is worth


def batch(goals: Sequence[Objective], scores: Array, situation: Situation) -> Choice:
    """Greedily, the points with the largest joint reward."""
    count, candidates = situation.count, situation.candidates
    pool = _peaks(situation.masked(scores), candidates, 200 + 4 * count, 0.2 * goals[0].search.regions.resolution)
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
    dwell = max(boat.dwell, 0.1 * resolution / boat.speed)  # or the present spot would be infinitely good
    promise = situation.masked(scores / (voyage.travel + 2 * dwell))
    pool = _peaks(promise, candidates, STOP_POOL, 0.45 * resolution)

    def moves_from(travel: Array) -> _Moves:
        return _Moves(np.broadcast_to(np.arange(len(pool)), travel.shape), travel + dwell)

    def onward(sites: Array) -> _Moves:
        return moves_from(np.array([voyage.roadmap.distances(at)[pool] for at in candidates[pool[sites]]]) / boat.speed)

    beam = Beam(goals, candidates[pool], situation.pending, foresight=True)
    first = moves_from(voyage.travel[None, pool])
    path, reward = _best_path(beam, first, onward, voyage.deadline[pool], STOPS_AHEAD, patience=2 * dwell)
    return Choice(candidates[pool[path[:1]]], reward, candidates[pool[path]])


def under_way(goals: Sequence[Objective], scores: Array, situation: Situation, voyage: Voyage) -> Choice:
    """The first step of the best track from neighbour to neighbour, which may begin with a trip to a far peak."""
    boat, candidates, roadmap = voyage.boat, situation.candidates, voyage.roadmap
    step = roadmap.spacing / boat.speed
    closeness = situation.masked(-voyage.travel)
    near = largest(closeness, NEAR_POOL)
    promise = situation.masked(scores / (voyage.travel + STEPS_AHEAD * step))
    far = _peaks(promise, candidates, FAR_PEAKS, 4 * roadmap.spacing)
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
        return _Moves(sites, taken, np.minimum(taken, 1.5 * step) / (boat.reading_interval or step))

    away = (in_pool[:-1] >= 0) & (voyage.travel > 0.5 * step)
    starts = np.union1d(near[away[near]][:10], far[away[far]]) if away[near].any() else near[:1]
    first = moves(in_pool[starts][None], voyage.travel[starts][None])
    beam = Beam(goals, candidates[pool], situation.pending, foresight=True)
    path, reward = _best_path(
        beam, first, lambda at: moves(following[at], seconds[at]), voyage.deadline[pool], STEPS_AHEAD, 2 * step
    )
    return Choice(candidates[pool[path[:1]]], reward, candidates[pool[path]])


def _best_path(
    beam: Beam, first: _Moves, onward: Callable[[Array], _Moves], deadline: Array, depth: int, patience: float
) -> tuple[Array, float]:
    """The best sequence's sites and joint reward. At each depth, only the best way to each site survives.

    `patience` is added to every time, so that the very nearest readings are not worth everything.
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
    order = largest(scores, 60 * count)
    order = order[np.isfinite(scores[order])]
    cells = np.floor((points[order] - points[order[0]]) / gap + 0.4999) @ 1e5 ** np.arange(points.shape[1])
    return order[np.sort(np.unique(cells, return_index=True)[1])[:count]]

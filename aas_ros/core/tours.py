"""Choose a boat's next readings by their joint reward per second, with a beam search."""

from collections.abc import Callable, Sequence

import numpy as np

from aas_ros.core.arrays import Array, first_best, largest
from aas_ros.core.lookahead import Beam, Goal
from aas_ros.core.situation import Choice, Situation, Voyage
from aas_ros.core._tune import P

STOPS_AHEAD, STOP_POOL, STOP_BEAM = P("stops", 3), P("stop_pool", 70), P("stop_beam", 8)
STEPS_AHEAD, NEAR_POOL, STEP_BEAM = P("steps", 10), P("near_pool", 260), P("step_beam", 24)
STEPS_A_LEG = P("leg", 2)
FAR_PEAKS = P("far", 6)

Moves = Callable[[Array], tuple[Array, Array]]  # (W,) sites → the (W, b) next sites and the seconds to each


def batch(goals: Sequence[Goal], scores: Array, situation: Situation) -> Choice:
    """Travel is free: greedily, the points with the largest joint reward."""
    count, candidates = situation.count, situation.candidates
    pool = _peaks(situation.masked(scores), candidates, 200 + 10 * count, 0.2 * goals[0].belief.regions.resolution)
    beam, everywhere = Beam(goals, candidates[pool], situation.pending), np.arange(len(pool))[None]
    chosen: list[int] = []
    for _ in range(count):
        gains = beam.gains(everywhere)[0]
        if len(chosen) < len(pool):
            gains[chosen] = -np.inf
        chosen.append(first_best(gains))
        beam.keep(np.zeros(1, int), np.array(chosen[-1:]))
    return Choice(candidates[pool[chosen]], float(gains.max()))


def free(goals: Sequence[Goal], scores: Array, situation: Situation) -> Choice:
    candidates = situation.candidates
    pool = _peaks(situation.masked(scores), candidates, 120, 0.2 * goals[0].belief.regions.resolution)
    everywhere = np.arange(len(pool))

    def moves(sites: Array) -> tuple[Array, Array]:
        return np.broadcast_to(everywhere, (len(sites), len(pool))), np.ones((len(sites), len(pool)))

    beam = Beam(goals, candidates[pool], situation.pending)
    path, reward = _best_path(beam, (everywhere, np.ones(len(pool))), moves, np.full(len(pool), np.inf), P("ahead", 0), 12, 1.0, None)
    return Choice(candidates[pool[path[[scores[pool[path]].argmax()]]]], reward)


def stops(goals: Sequence[Goal], scores: Array, situation: Situation, voyage: Voyage) -> Choice:
    """The first of the few stops that together gain most per second."""
    boat, candidates = voyage.boat, situation.candidates
    resolution = goals[0].belief.regions.resolution
    dwell = max(boat.dwell, 0.05 * resolution / boat.speed)  # or the present spot would be infinitely good
    promise = situation.masked(scores / (voyage.travel + P("promise", 2) * dwell))
    pool = _peaks(promise, candidates, STOP_POOL, P("stop_gap", 0.4) * resolution)
    everywhere = np.arange(len(pool))

    def moves(sites: Array) -> tuple[Array, Array]:
        metres = np.array([voyage.roadmap.distances(candidates[pool[site]])[pool] for site in sites])
        return np.broadcast_to(everywhere, metres.shape), metres / boat.speed + dwell

    beam = Beam(goals, candidates[pool], situation.pending)
    first = everywhere, voyage.travel[pool] + dwell
    path, reward = _best_path(beam, first, moves, voyage.deadline[pool], STOPS_AHEAD, STOP_BEAM, 2 * dwell, None)
    return Choice(candidates[pool[path[:1]]], reward, candidates[pool[path]])


def under_way(goals: Sequence[Goal], scores: Array, situation: Situation, voyage: Voyage) -> Choice:
    """The start of the track, from neighbour to neighbour, whose readings gain most per second."""
    boat, candidates, neighbours = voyage.boat, situation.candidates, voyage.roadmap.neighbours
    step = voyage.roadmap.spacing / boat.speed
    closeness = situation.masked(-voyage.travel)
    near = largest(closeness, NEAR_POOL)
    near = near[np.isfinite(closeness[near])]
    promise = situation.masked(scores / (voyage.travel + STEPS_AHEAD * step))
    far = _peaks(promise, candidates, FAR_PEAKS, 4 * voyage.roadmap.spacing)  # worth a trip with no plan for the way
    around = np.concatenate([far, neighbours[far].ravel(), neighbours[neighbours[far][:, 4:]].ravel()])
    pool = np.union1d(near, around[(around >= 0) & np.isfinite(closeness[around])])
    in_pool = np.full(len(candidates) + 1, -1)
    in_pool[pool] = np.arange(len(pool))
    following = in_pool[neighbours[pool]]
    seconds = np.linalg.norm(candidates[pool[following]] - candidates[pool, None], axis=2) / boat.speed
    seconds[following < 0] = np.inf

    onward = near[voyage.travel[near] > 0.5 * step]
    starts = np.union1d(onward[:10], far[voyage.travel[far] > 0.5 * step]) if len(onward) else near[-1:]
    first = in_pool[starts], np.maximum(voyage.travel[starts], 1e-3 * step)
    beam = Beam(goals, candidates[pool], situation.pending)
    worth = lambda taken: np.minimum(taken, 1.5 * step) / (boat.reading_interval or step)  # noqa: E731
    moves: Moves = lambda sites: (following[sites], seconds[sites])  # noqa: E731
    path, reward = _best_path(beam, first, moves, voyage.deadline[pool], STEPS_AHEAD, STEP_BEAM, step, worth)
    track = candidates[pool[path]]
    leg = min(STEPS_A_LEG, len(path)) - 1
    if np.linalg.norm(track[leg] - voyage.position) < np.linalg.norm(track[0] - voyage.position):  # it turns back
        leg = 0
    return Choice(track[[leg]], reward, track)


def _best_path(
    beam: Beam,
    first: tuple[Array, Array],
    moves: Moves,
    deadline: Array,
    depth: int,
    width: int,
    usual_step: float,
    readings: Callable[[Array], Array] | None,
) -> tuple[Array, float]:
    """The sites of the best sequence, and its reward. At each depth only the best way to each site survives."""
    sites, seconds = first[0][None], first[1][None]
    paths, elapsed = np.empty((1, 0), int), np.zeros(1)
    value, total = np.zeros(1), np.zeros(1)
    T = P('disc', 1e6) * depth * usual_step
    best_rate, best = -np.inf, (first[0][:1], 0.0)
    for level in range(1, depth + 1):
        arrival = elapsed[:, None] + seconds
        in_time = np.isfinite(arrival) & ((arrival <= deadline[sites]) | (level == 1))
        if not in_time.any():
            break
        gains = beam.gains(sites, 1.0 if readings is None else readings(seconds))
        raw = gains
        gains = value[:, None] + (raw - total[:, None]) * np.exp(-arrival / T)
        promise = np.where(in_time, gains / (T * -np.expm1(-(arrival + (depth - level) * usual_step) / T)) * (depth * usual_step / np.minimum(arrival + (depth - level) * usual_step, 1e9)) ** P('tpow', 0), -np.inf).ravel()
        order = largest(promise, np.count_nonzero(in_time))
        order = order[np.sort(np.unique(sites.ravel()[order], return_index=True)[1])[:width]]
        parents, branches = np.unravel_index(order, sites.shape)
        paths, elapsed = np.column_stack([paths[parents], sites[parents, branches]]), arrival[parents, branches]
        value, total = gains[parents, branches], raw[parents, branches]
        rate = promise[order[0]]
        if rate > best_rate:
            best_rate, best = rate, (paths[0], float(gains[parents[0], branches[0]]))
        if level < depth:
            beam.keep(parents, branches)
            sites, seconds = moves(paths[:, -1])
    return best


def _peaks(scores: Array, points: Array, count: int, gap: float) -> Array:
    """The `count` best finite scores, taking one at most from each cell of side `gap`."""
    order = largest(scores, 60 * count)
    order = order[np.isfinite(scores[order])]
    cells = np.floor((points[order] - points[order[0]]) / gap + 0.4999) @ 1e5 ** np.arange(points.shape[1])
    return order[np.sort(np.unique(cells, return_index=True)[1])[:count]]

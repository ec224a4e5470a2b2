"""The paper's experiments: its figures 2, 3 and 4."""

import time

import numpy as np

from aas_ros.benchmarks import paper_plots
from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.benchmarks.waters import PAPER_NOISE, paper_field, paper_model
from aas_ros.core.arrays import Array, lattice
from aas_ros.core.regions import Regions
from aas_ros.core.search import AreaSearch
from aas_ros.sim.fields import Field, RegionMeans

STRATEGIES = {
    "aas": "Active area search",
    "lse": "Level-set estimation",
    "ei": "Expected improvement",
    "uncertainty": "Uncertainty sampling",
    "random": "Random",
}
BUDGETS = (10, 20, 30, 40, 60, 80)
POOL = lattice(*[np.linspace(0, 10, 50)] * 2)


def run(options: Options) -> list[Figure]:
    """The paper's figures. It saves three plots."""
    start, rng = time.perf_counter(), np.random.default_rng(options.seed)
    single, single_field = _one_region(rng)
    paper_plots.one_region(single, single_field, options.out / "paper_figure_2.png")

    field = _typical_field(rng)
    shown = {STRATEGIES[name]: _sample(_search(name), field, 25, rng) for name in STRATEGIES if name != "ei"}
    paper_plots.strategies(shown, field, options.out / "paper_figure_3.png")

    curves = np.array(in_parallel(_recall_curves, [(seed,) for seed in options.seeds(100)], "Paper"))
    curves = curves[np.isfinite(curves).all((1, 2))]
    recall, error = curves.mean(0), curves.std(0) / np.sqrt(max(len(curves) - 1, 1))
    paper_plots.recall(list(STRATEGIES.values()), recall, error, len(curves), options.out / "paper_figure_4.png")

    prior = _search("aas")
    return [
        Figure("section 5.1: √Z", float(AreaSearch(single.regions, above=1, model=single.model).std[0])),
        Figure("section 5.2: √Z", float(prior.std[0])),
        Figure("section 5.2: regions positive a priori", 100 * float(prior.probability[0]), "%"),
        *(
            Figure(f"{label}: recall after {budget}", float(curve[budget]))
            for label, curve in zip(STRATEGIES.values(), recall, strict=True)
            for budget in BUDGETS
        ),
        Figure("largest standard error", float(error.max())),
        Figure("time for all of this", time.perf_counter() - start, "s"),
    ]


def _search(policy: str, seed: int = 0) -> AreaSearch:
    regions = Regions.grid((0, 0, 10, 10), 1)
    return AreaSearch(regions, above=1, confidence=0.8, model=paper_model(), candidates=POOL, policy=policy, seed=seed)


def _sample(search: AreaSearch, field: Field, count: int, rng: np.random.Generator) -> AreaSearch:
    for _ in range(count):
        point = search.ask()
        search.tell(point, field(*point) + PAPER_NOISE * rng.standard_normal())
    return search


def _typical_field(rng: np.random.Generator) -> Field:
    """One with about the expected 14 positive regions."""
    shapes = _search("aas").regions.shapes
    while not 12 <= (RegionMeans(field := paper_field(10, 1, rng), shapes)(0) > 1).sum() <= 16:
        pass
    return field


def _one_region(rng: np.random.Generator) -> tuple[AreaSearch, Field]:
    """Section 5.1: draw fields until one's mean is a little past the limit, and sample until it is flagged."""
    regions, pool = Regions.boxes([(0, 0, 1, 1)]), lattice(*[np.linspace(0, 1, 33)] * 2)
    while not 1.02 < RegionMeans(field := paper_field(1, 0.33, rng, 1.21), regions.shapes)(0)[0] < 1.15:
        pass
    search = AreaSearch(regions, above=1, confidence=0.8, model=paper_model(0.33, 1.21), candidates=pool, policy="aas")
    while not search.flagged[0] and search.count < 40:
        _sample(search, field, 1, rng)
    return search, field


def _recall_curves(seed: int) -> Array:
    """(strategies, samples + 1) by the first author's protocol.

    Each point of the pool has one noisy value. A region is positive if all 2,500 flag it, and flags never drop.
    """
    rng = np.random.default_rng([seed, 3])
    values = paper_field(10, 1, rng)(*POOL.T) + PAPER_NOISE * rng.standard_normal(len(POOL))
    oracle = _search("aas")
    oracle.tell(POOL, values)
    positive, curves = oracle.flagged, np.zeros((len(STRATEGIES), BUDGETS[-1] + 1))
    for curve, policy in zip(curves, STRATEGIES, strict=True):
        search, found = _search(policy, seed), np.zeros_like(positive)
        for count in range(1, len(curve)):
            point = search.ask()
            search.tell(point, values[(point == POOL).all(1)])
            found |= search.flagged & positive
            curve[count] = found.sum() / positive.sum() if positive.any() else np.nan
    return curves

"""Recall and wrong verdicts on measured lakes, with no model given and free travel."""

import numpy as np

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.benchmarks.waters import Counts, MeasuredLake, measured_lakes
from aas_ros.core.regions import Regions
from aas_ros.core.search import AreaSearch
from aas_ros.sim.fields import RegionMeans

BUDGETS = (20, 40, 80)
NOISE = 0.05  # of the field's spread


def run(options: Options) -> list[Figure]:
    """Recall and wrong verdicts at each number of samples."""
    lakes, seeds = measured_lakes(options), options.seeds(8)
    lakes = dict(list(lakes.items())[: 1 if options.quick else None])
    results = in_parallel(_survey, [(lake, seed) for lake in lakes.values() for seed in seeds], "Lakes")
    figures = []
    for index, budget in enumerate(BUDGETS):
        counts = Counts.pooled([result[index] for result in results])
        figures += [
            Figure(f"{budget} samples: recall", counts.recall),
            Figure(f"{budget} samples: wrong flags", counts.wrong_flag_percent, "%"),
            Figure(f"{budget} samples: wrong clears", counts.wrong_clear_percent, "%"),
        ]
    ends = [
        Counts.pooled([result[-1] for result in results[start : start + len(seeds)]])
        for start in range(0, len(results), len(seeds))
    ]
    return [
        *figures,
        Figure(f"{BUDGETS[-1]} samples, worst lake: recall", min(counts.recall for counts in ends)),
        Figure(f"{BUDGETS[-1]} samples, worst lake: wrong flags", max(c.wrong_flag_percent for c in ends), "%"),
    ]


def _survey(lake: MeasuredLake, seed: int) -> list[Counts]:
    regions, rng = Regions.grid(lake.water, lake.cell), np.random.default_rng(seed)
    search = AreaSearch(regions, above=lake.limit.get("above"), below=lake.limit.get("below"), seed=seed)
    truth, counts = RegionMeans(lake.field, regions.shapes)(0), []
    while search.count < BUDGETS[-1]:
        point = search.ask()
        search.tell(point, lake.field(*point) + NOISE * lake.field.spread * rng.standard_normal())
        if search.count in BUDGETS:
            counts.append(Counts.of(search, truth))
    return counts

"""Time of a decision (ask, tell and the verdicts) as the lake grows, and of the other work of the library."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np

from aas_ros.benchmarks.common import Figure, Options, in_fresh_process, peak_megabytes
from aas_ros.benchmarks.waters import PAPER_NOISE, paper_field, paper_model
from aas_ros.core.arrays import lattice
from aas_ros.core.regions import Regions
from aas_ros.core.search import AreaSearch
from aas_ros.sim.lakes import random_lake

GIVEN = ((10, 80), (30, 300), (100, 300))  # regions per side, and readings
LEARNED = ((10, 100), (50, 2000))


def run(options: Options) -> list[Figure]:
    """Seconds and memory of decisions, designs and set-up."""
    figures = []
    for learned, sizes in ((False, GIVEN), (True, LEARNED)):
        for side, readings in [(10, 8)] if options.quick else sizes:
            figures += (_decisions if options.quick else partial(in_fresh_process, _decisions))(
                side, readings, learned, options.seed
            )

    pool = lattice(*[np.linspace(0, 10, 8 if options.quick else 50)] * 2)
    search = AreaSearch(Regions.grid((0, 0, 10, 10), 1), above=1, model=paper_model(), candidates=pool)
    for criterion in ("mi", "a", "d", "e"):
        figures.append(
            Figure(f"50 stations from {len(pool):,} by {criterion}", _seconds(search.design, 50, criterion), "s")
        )
    lake = random_lake(options.seed, radius=1000)
    for count in (100,) if options.quick else (100, 10_000):
        seconds = _seconds(lambda cell: AreaSearch(Regions.grid(lake, cell), above=1).ask(), (lake.area / count) ** 0.5)
        figures.append(Figure(f"irregular lake of about {count:,} regions, up to the first goal", seconds, "s"))
    command = [sys.executable, "-m", "aas_ros.cli", "--help"]
    seconds = min(_seconds(subprocess.check_output, command) for _ in range(1 if options.quick else 5))
    return [*figures, Figure("aas --help", seconds, "s")]


def _decisions(side: int, readings: int, learned: bool, seed: int) -> list[Figure]:
    """With the model given: the paper's rule on 25 candidates per region. Learned: every default."""
    rng, regions = np.random.default_rng(seed), Regions.grid((0, 0, side, side), 1)
    field = paper_field(side, 1, rng)
    if learned:
        search = AreaSearch(regions, above=1, seed=seed)
    else:
        pool = lattice(*[np.linspace(0, side, 5 * side)] * 2)
        search = AreaSearch(regions, above=1, confidence=0.8, model=paper_model(), candidates=pool, policy="aas")
    point, seconds = search.ask(), []
    for _ in range(readings):
        value = field(*point) + PAPER_NOISE * rng.standard_normal()
        start = perf_counter()
        search.tell(point, value)
        point, _ = search.ask(), search.flagged
        seconds.append(perf_counter() - start)
    label = f"{'learned' if learned else 'given'} model, {side**2:,} regions, {readings:,} readings"
    return [
        Figure(f"{label}: mean", 1000 * float(np.mean(seconds)), "ms"),
        Figure(f"{label}: slowest", 1000 * max(seconds), "ms"),
        Figure(f"{label}: peak memory", peak_megabytes(), "MB"),
    ]


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start

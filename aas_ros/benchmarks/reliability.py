"""Do the learned model's probabilities and intervals hold, on smooth, rough, skewed and drifting fields?"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.figure import Figure as Plot

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.benchmarks.waters import Counts
from aas_ros.core.arrays import Array
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.regions import Regions
from aas_ros.core.search import AreaSearch
from aas_ros.settings import parse
from aas_ros.settings.sim import FIELD_KINDS
from aas_ros.sim.fields import Field, RegionMeans, random_field
from aas_ros.sim.run import simulate

LAKE, CELL, LENGTH_SCALE = shapely.box(0, 0, 500, 500), 50, 80
SAMPLES, SECONDS_A_SAMPLE, NOISE = 60, 120, 0.1
MINUTES_UNDER_WAY = 45
BINS = np.array([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.0001])


class Trial(NamedTuple):
    counts: Counts
    probability: Array
    positive: Array
    covered: Array  # whether each region's 90% interval holds its true mean


def run(options: Options) -> list[Figure]:
    figures, everything = [], {}
    for mode, method in {"points": _points, "under way": _under_way}.items():
        for kind in FIELD_KINDS:
            cases = [(method, kind, seed, False) for seed in options.seeds(100)]
            surveys = everything[mode, kind] = in_parallel(_survey, cases, f"{mode}, {kind}")
            figures += _figures(f"{mode}, {kind}", surveys)
        figures += _figures(f"{mode}, all", [one for kind in FIELD_KINDS for one in everything[mode, kind]])
        cases = [(method, FIELD_KINDS[seed % len(FIELD_KINDS)], seed, True) for seed in options.seeds(100)]
        flags = [survey.counts.flags for survey in in_parallel(_survey, cases, f"{mode}, nothing to find")]
        figures.append(Figure(f"{mode}, nothing near the limit: flags a survey", float(np.mean(flags))))
    _plot(everything, options.out / "reliability.png")
    return figures


def _survey(method: Callable[[Field, int], Assessment], kind: str, seed: int, harmless: bool) -> Trial:
    """The limit is 0. A sixth of the water passes it or, if `harmless`, the highest point is 1 below it."""
    anchor = (1.0, -1.0) if harmless else (5 / 6, 0.0)
    field = random_field(LAKE, kind, LENGTH_SCALE, 1.0, anchor, np.random.default_rng([seed, 1]))
    search = method(field, seed)
    truth = RegionMeans(field, search.regions.shapes)(search.moment or 0.0)
    low, high = search.interval(0.9)
    return Trial(Counts.of(search, truth), search.probability, truth > 0, (low <= truth) & (truth <= high))


def _points(field: Field, seed: int) -> Assessment:
    search, rng = AreaSearch(Regions.grid(LAKE, CELL), above=0, seed=seed), np.random.default_rng(seed)
    for time in range(0, SAMPLES * SECONDS_A_SAMPLE, SECONDS_A_SAMPLE):
        x, y = search.ask()
        search.tell((x, y), field(x, y, time) + NOISE * rng.standard_normal(), time=time)
    return search


def _under_way(field: Field, seed: int) -> Assessment:
    """A whole mission with the default settings, and a slow probe."""
    mission = {
        "targets": ["value"],
        "value": {"above": 0, "response_time": 25},
        "area": {"cell": CELL},
        "boat": {"endurance_minutes": MINUTES_UNDER_WAY},
    }
    return simulate(parse(mission), seed, LAKE, {"value": field}).targets[0].estimate  # type: ignore[return-value]


def _figures(label: str, surveys: list[Trial]) -> list[Figure]:
    counts = Counts.pooled([survey.counts for survey in surveys])
    return [
        Figure(f"{label}: recall", counts.recall),
        Figure(f"{label}: wrong flags", counts.wrong_flag_percent, "%"),
        Figure(f"{label}: wrong clears", counts.wrong_clear_percent, "%"),
        Figure(f"{label}: 90% intervals cover", 100 * np.concatenate([s.covered for s in surveys]).mean(), "%"),
    ]


def _plot(everything: dict[tuple[str, str], list[Trial]], path: Path) -> None:
    plot = Plot((9, 4.4), dpi=100, layout="constrained")
    panels = dict(zip(dict.fromkeys(mode for mode, _ in everything), plot.subplots(1, 2, sharey=True), strict=True))
    for (mode, kind), surveys in everything.items():
        stated, positive = (
            np.concatenate(each) for each in zip(*((s.probability, s.positive) for s in surveys), strict=True)
        )
        bins = np.digitize(stated, BINS)
        points = [(stated[bins == one].mean(), positive[bins == one].mean()) for one in np.unique(bins)]
        panels[mode].plot(*zip(*points, strict=True), marker="os^D"[FIELD_KINDS.index(kind)], label=kind)
    for mode, axes in panels.items():
        axes.plot([0, 1], [0, 1], "k:", linewidth=1)
        axes.set(title=f"Reading {mode}", xlabel="Stated probability of passing the limit", aspect=1)
    plot.axes[0].set_ylabel("Share of those regions that did pass")
    plot.axes[0].legend(frameon=False)
    plot.savefig(path)

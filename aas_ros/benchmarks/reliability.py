"""Do the learned model's probabilities and intervals hold, on awkward water and with a probe that nobody described?"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib.figure import Figure as Plot
from scipy import ndimage

from aas_ros.benchmarks import areas
from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.benchmarks.waters import Counts
from aas_ros.core.arrays import Array
from aas_ros.core.regions import Regions
from aas_ros.core.search import AreaSearch
from aas_ros.mission.outcome import INTERVAL, Estimate
from aas_ros.mission.summary import estimate_of
from aas_ros.settings import parse
from aas_ros.settings.sim import FIELD_KINDS
from aas_ros.sim.fields import Field, RegionMeans, random_field, times_found
from aas_ros.sim.lakes import branching_lake
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World

LAKE, CELL, LENGTH_SCALE = shapely.box(0, 0, 500, 500), 50, 80
SAMPLES, SECONDS_PER_SAMPLE, NOISE = 60, 120, 0.1
MINUTES_UNDER_WAY = 45
RISE = 5.0  # of the lake that changes, in standard deviations; a drift turns this into about one over a mission
BINS = np.array([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1.0001])
STATED = {"value.response_time": 25}
AWKWARD: dict[str, dict[str, Any]] = {  # missions on each kind of field in turn, with nothing stated of the probe
    "unstated lag of 25 s": {"sim.response_time": 25},
    "unstated delay of 25 s": {"sim.response_time": 5, "sim.delay": 25},
    "changing water": {},
    "branching lake": {},
}


class Case(NamedTuple):
    mode: str  # "points", "under way" or one of AWKWARD
    kind: str
    seed: int
    quick: bool
    harmless: bool = False


class Trial(NamedTuple):
    counts: Counts
    probability: Array
    positive: Array
    covered: Array  # for each region with an estimate, whether its 90% interval holds its true mean


def run(options: Options) -> list[Figure]:
    """Recall, wrong verdicts and coverage for each kind of water. It saves a plot."""
    figures, everything = [], {}

    def trials(mode: str, kinds: tuple[str, ...], runs: int, harmless: bool = False) -> list[Trial]:
        cases = [Case(mode, kinds[seed % len(kinds)], seed, options.quick, harmless) for seed in options.seeds(runs)]
        return in_parallel(_trial, [(case,) for case in cases], mode)

    for mode in ("points", "under way"):
        for kind in FIELD_KINDS[: 1 if options.quick else None]:
            everything[mode, kind] = trials(mode, (kind,), 20)
            figures += _figures(f"{mode}, {kind}", everything[mode, kind])
        figures += _figures(f"{mode}, all", [one for key, some in everything.items() if key[0] == mode for one in some])
        flags = [trial.counts.flags for trial in trials(mode, FIELD_KINDS, 8, harmless=True)]
        figures.append(Figure(f"{mode}, nothing near the limit: flags per survey", float(np.mean(flags))))
    for mode in list(AWKWARD)[-1 if options.quick else 0 :]:
        figures += _figures(mode, trials(mode, FIELD_KINDS, 24))
    _plot(everything, options.out / "reliability.png")
    return figures if options.quick else figures + areas.figures(options)


def _trial(case: Case) -> Trial:
    """The limit is 0. The truth of a region is its mean at the times when the boat read nearest to each part of it."""
    lake = branching_lake() if case.mode == "branching lake" else LAKE
    field = _field(case, lake)
    estimate, regions, readings = (_points if case.mode == "points" else _mission)(case, lake, field)
    truth = RegionMeans(field, regions.shapes)(times_found(readings, regions))
    covered = ((estimate.low <= truth) & (truth <= estimate.high))[np.isfinite(estimate.mean)]
    return Trial(
        Counts.from_masks(truth > 0, estimate.flagged, estimate.clear), estimate.probability, truth > 0, covered
    )


def _field(case: Case, lake: shapely.Polygon) -> Field:
    """A sixth of the water passes the limit or, if harmless, the highest point is 1 below it."""
    anchor = (1.0, -1.0) if case.harmless else (5 / 6, 0.0)
    field = random_field(lake, case.kind, LENGTH_SCALE, 1.0, anchor, np.random.default_rng([case.seed, 1]))
    values, later = field.values, field.later
    if case.mode == "changing water":  # the whole lake rises, on top of any drift
        values, later = values - 0.5, RISE + (np.zeros_like(values) if later is None else later)
    if case.mode == "branching lake":  # each arm departs from the others as it leaves the basin
        x, y = np.indices(values.shape) * field.pixel
        levels = np.random.default_rng([case.seed, 2]).standard_normal(4)[((y + 10) // 120).astype(int).clip(0, 3)]
        values = values + ndimage.gaussian_filter1d(levels * (x > 200), 50 / field.pixel, axis=0)
    return Field(field.origin, field.pixel, values, field.spread, field.level, later)


def _points(case: Case, lake: shapely.Polygon, field: Field) -> tuple[Estimate, Regions, Array]:
    search, rng = AreaSearch(Regions.grid(lake, CELL), above=0, seed=case.seed), np.random.default_rng(case.seed)
    for time in range(0, SECONDS_PER_SAMPLE * (8 if case.quick else SAMPLES), SECONDS_PER_SAMPLE):
        x, y = search.ask()
        search.tell((x, y), field(x, y, time) + NOISE * rng.standard_normal(), time=time)
    return estimate_of(search, None), search.regions, np.column_stack([search.readings.times, search.sources])


def _mission(case: Case, lake: shapely.Polygon, field: Field) -> tuple[Estimate, Regions, Array]:
    """A whole mission with the default settings."""
    minutes = 1 if case.quick else MINUTES_UNDER_WAY
    mission = {"targets": ["value"], "value.above": 0, "area.cell": CELL, "boat.endurance_minutes": minutes}
    settings = parse(mission | AWKWARD.get(case.mode, STATED) | {"seed": case.seed, "sim.seed": case.seed})
    outcome = Simulation(World(settings, lake, {"value": field})).run(detailed=False)
    return outcome.targets[0].estimate, outcome.regions, outcome.targets[0].readings


def _figures(label: str, trials: list[Trial]) -> list[Figure]:
    counts, covered = Counts.pooled([trial.counts for trial in trials]), np.concatenate([t.covered for t in trials])
    return [
        Figure(f"{label}: recall", counts.recall),
        Figure(f"{label}: wrong flags", counts.wrong_flag_percent, "%"),
        Figure(f"{label}: positive regions called clear", 100 * counts.wrong_clears / max(counts.positives, 1), "%"),
        Figure(f"{label}: {INTERVAL:.0%} intervals cover", 100 * covered.sum() / max(len(covered), 1), "%"),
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

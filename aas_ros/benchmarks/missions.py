"""Positive water found by whole missions on measured water, against a survey that is fixed beforehand.

Each water is scaled to 100 cells of 100 m. A budget of 1 is the shortest round trip through every region. The fixed
survey spreads its budget evenly, and the same model judges both. All shares are of area.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from scipy.cluster.vq import kmeans

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.core.arrays import Array, lattice
from aas_ros.core.errors import InputError
from aas_ros.core.planning.roadmap import Roadmap
from aas_ros.core.regions import Regions
from aas_ros.core.routes import Router, navigable, path_length
from aas_ros.core.search import AreaSearch
from aas_ros.core.track import Segmenter, segment_length
from aas_ros.mission.geo import Frame
from aas_ros.settings import parse
from aas_ros.sim.fields import Field, RegionMeans, measured_field, random_field
from aas_ros.sim.lakes import DATUM, random_lake
from aas_ros.sim.run import simulate
from aas_ros.survey.stations import shortest_round

CELL, CELLS = 100.0, 100
BUDGETS, HINT_BUDGET = (0.25, 0.4, 0.6, 0.9, 1.3), 0.4
POSITIVE_SHARES = (0.1, 0.2, 0.3)
READING_METRES, NOISE, ALLOWANCE = 5.0, 0.1, 2.0  # noise as a share of the field's spread; metres from the shore
WANTED = 0.8  # recall


class Case(NamedTuple):
    """One water, seen from one shore, with one limit."""

    lake: shapely.Polygon
    field: Field
    side: str  # "above" or "below"
    seed: int
    hint: Path | None = None


def run(options: Options) -> list[Figure]:
    """Recall and wrong verdicts at each budget, and the gain from a hint."""
    budgets = BUDGETS[1:3] if options.quick else BUDGETS
    cases = [_made_up(options.seed)] if options.quick else _measured(options)
    results = in_parallel(_compare, [(case, budgets) for case in cases], "Missions")
    figures, needed = [], {}
    for name in ("fixed survey", "mission"):
        positive, found, wrong, missed, cleared = np.mean([result[name] for result in results], axis=0).T
        needed[name] = _budget_for(found / positive, budgets)
        figures += [
            *(Figure(f"{name}: recall at a budget of {b}", r) for b, r in zip(budgets, found / positive, strict=True)),
            Figure(f"{name}: budget for {WANTED:.0%} recall", needed[name]),
            Figure(f"{name}: wrong flags, at worst", 100 * (wrong / (found + wrong).clip(1e-9)).max(), "%"),
            Figure(f"{name}: positive water called clear, at worst", 100 * (missed / positive).max(), "%"),
            Figure(f"{name}: other water cleared at {budgets[-2]}", 100 * (cleared / (1 - positive))[-2], "%"),
        ]
    figures.append(Figure(f"sooner to {WANTED:.0%} recall", needed["fixed survey"] / needed["mission"], "times"))
    if pairs := [(r["mission"][budgets.index(HINT_BUDGET)], r["hinted"][0]) for r in results if "hinted" in r]:
        without, hinted = np.mean(pairs, axis=0)
        figures.append(Figure(f"recall gained by a hint at {HINT_BUDGET}", (hinted[1] - without[1]) / hinted[0]))
    return figures


def _measured(options: Options) -> list[Case]:
    """The waters in `waters/fields.json`, which maps each file's name to its `side` and, if it has one, its `hint`."""
    if options.data is None or not (index := options.data / "waters" / "fields.json").is_file():
        raise InputError("this needs measured water: give --data, a folder that holds waters/fields.json")
    cases = []
    for number, (name, about) in enumerate(json.loads(index.read_text(encoding="utf-8")).items()):
        field, water = measured_field(index.parent / name, centred=False)
        lake = max(shapely.get_parts(water), key=lambda part: part.area)
        scale, centre = CELL * np.sqrt(CELLS / lake.area), np.array(lake.centroid.coords[0])
        for seed in (number + each for each in options.seeds(2)):
            turned = scale * np.linalg.matrix_power([[0, 1], [-1, 0]], seed % 4)  # so that another shore is the south
            ends = (
                field.origin + field.pixel * np.array([(0, 0), np.subtract(field.values.shape, 1)]) - centre
            ) @ turned
            moved = Field(tuple(ends.min(0)), field.pixel * scale, np.rot90(field.values, seed % 4), field.spread)
            hint = options.out / f"hint_{number}_{seed}.csv" if "hint" in about else None
            if hint:
                _write_hint(index.parent / about["hint"], hint, centre, turned)
            outline = shapely.transform(lake, lambda points: (points - centre) @ turned)  # noqa: B023
            cases.append(Case(outline, moved, about["side"], seed, hint))
    return cases


def _write_hint(source: Path, path: Path, centre: Array, turned: Array) -> None:
    field, water = measured_field(source, centred=False)
    points = field.origin + field.pixel * lattice(*map(np.arange, field.values.shape))
    points = points[shapely.intersects_xy(water, *points.T)]
    rows = np.column_stack([*Frame(*DATUM).to_degrees(*((points - centre) @ turned).T), field(*points.T)])
    np.savetxt(path, rows, "%.8f", ",", header="latitude,longitude,value", comments="")


def _made_up(seed: int) -> Case:
    lake = random_lake(seed, radius=2 * CELL, islands=0)
    return Case(lake, random_field(lake, "smooth", CELL, 1.0, (0.5, 0.0), np.random.default_rng(seed)), "above", seed)


def _compare(case: Case, budgets: tuple[float, ...]) -> dict[str, Array]:
    """By survey, (budgets, 5) shares of the lake: positive, rightly and wrongly flagged, wrongly and rightly clear."""
    regions, sign = Regions.water_grid(case.lake, CELL), 1 if case.side == "above" else -1
    means, shares = RegionMeans(case.field, regions.shapes)(0), regions.volumes / regions.volumes.sum()
    order = np.argsort(-sign * means)
    last = np.searchsorted(shares[order].cumsum(), POSITIVE_SHARES[case.seed % len(POSITIVE_SHARES)])
    limit = float(means[order[last : last + 2]].mean())
    router = Router(max(shapely.get_parts(navigable(case.lake, ALLOWANCE)), key=lambda part: part.area))
    unit = path_length(_round_trip(router, regions.centres))

    def score(judged: Regions, verdicts: Array) -> Array:
        positive = sign * (RegionMeans(case.field, judged.shapes)(0) - limit) > 0
        flagged, clear = verdicts == "flagged", verdicts == "clear"
        kinds = positive, flagged & positive, flagged & ~positive, clear & positive, clear & ~positive
        return np.array(kinds) @ judged.volumes / judged.volumes.sum()

    results = {
        "fixed survey": [score(regions, _fixed_survey(case, regions, router, limit, b * unit)) for b in budgets],
        "mission": [score(*_mission(case, limit, b * unit, None)) for b in budgets],
    }
    if case.hint:
        results["hinted"] = [score(*_mission(case, limit, HINT_BUDGET * unit, case.hint))]
    return {name: np.array(rows) for name, rows in results.items()}


def _mission(case: Case, limit: float, metres: float, hint: Path | None) -> tuple[Regions, Array]:
    mission = {
        "targets": ["value"],
        "value": {case.side: limit, "hints": [str(hint)] if hint else []},
        "area": {"cell": CELL, "shore_margin": 0},
        "boat": {"endurance_minutes": metres / 60, "reserve": 0, "corner_allowance": ALLOWANCE},
        "sim": {"rate": 1 / READING_METRES, "noise": NOISE},
    }
    outcome = simulate(parse(mission), case.seed, case.lake, {"value": case.field})
    return outcome.regions, outcome.targets[0].estimate.verdicts


def _fixed_survey(case: Case, regions: Regions, router: Router, limit: float, metres: float) -> Array:
    """The verdicts from a round trip through as many evenly spread places as fit, found by bisection."""
    pool, rng = regions.nodes(np.full(2, CELL / 3)).points, np.random.default_rng(case.seed)
    track, low, high = _round_trip(router, pool[:0]), 0, len(pool) // 3
    while high - low > 1:
        count = min((low + high) // 2, 2 * low + 8)
        trial = _round_trip(router, kmeans(pool, rng.choice(pool, count, replace=False))[0])
        track, low, high = (trial, count, high) if path_length(trial) <= metres else (track, low, count)

    search = AreaSearch(regions, **{case.side: limit}, lake=case.lake)  # type: ignore[arg-type]
    segmenter, along = Segmenter(segment_length(regions, 0)), np.arange(0, path_length(track), READING_METRES)
    for time, (x, y) in zip(along, shapely.get_coordinates(shapely.LineString(track).interpolate(along)), strict=True):
        if segment := segmenter.add(time, x, y, case.field(x, y) + NOISE * case.field.spread * rng.standard_normal()):
            search.tell(*segment)
    return search.verdicts


def _round_trip(router: Router, places: Array) -> Array:
    """A short track from the water's southern end, past the (k, 2) places, and back."""
    shore = shapely.get_coordinates(router.water)
    places = np.array([shore[np.lexsort(shore.T)[0]], *map(router.nearest, places)])
    places = places[[*shortest_round(Roadmap(router, places).between()), 0]]
    return np.vstack([places[0], *(legs for legs in map(router.route, places, places[1:]) if legs is not None)])


def _budget_for(recalls: Array, budgets: tuple[float, ...]) -> float:
    """By interpolation; past the largest budget, along the last step's slope."""
    recalls, steps = np.maximum.accumulate(np.append(0, recalls)), np.append(0, budgets)
    slope = max(recalls[-1] - recalls[-2], 1e-3) / (steps[-1] - steps[-2])
    return float(np.interp(WANTED, recalls, steps) + max(WANTED - recalls[-1], 0) / slope)

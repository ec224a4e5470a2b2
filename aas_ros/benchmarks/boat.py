"""Boat time to find 80% of the positive regions, in whole simulated missions, against what is used today."""

from dataclasses import asdict
from typing import Any

import numpy as np
import shapely

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.benchmarks.waters import MeasuredLake, measured_lakes, paper_field, paper_model
from aas_ros.report.compare import write_comparison
from aas_ros.settings import parse, update
from aas_ros.sim.run import Average, Curve, rehearse

SIDE, CELL = 1000, 100
STOPS = {"sampling": "stop", "settle_seconds": 30, "sample_seconds": 30}
MOWER_MINUTES = (170, 190, 210)  # budgets that give 8, 9 and 10 lanes on the square
SQUARE: dict[str, dict[str, Any]] = {
    "paper's rule": {"policy": "aas", **STOPS, "boat.endurance_minutes": 360},
    "stopping": {**STOPS, "boat.endurance_minutes": 230},
    "under way": {"boat.endurance_minutes": 140},
    "under way, 25 s probe": {"value.response_time": 25, "boat.endurance_minutes": 140},
    **{f"lawnmower {m}": {"policy": "lawnmower", "boat.endurance_minutes": m} for m in MOWER_MINUTES},
}
MOWER_SPACINGS = (1.0, 0.7)  # on a measured lake, in cells
MOWING_MINUTES = 100  # for lanes one cell apart: this sets the speed on a measured lake, so that all count alike


def run(options: Options) -> list[Figure]:
    """Minutes to 80% recall for each kind of survey."""
    seeds, brief = options.seeds(24), {"boat.endurance_minutes": 5} if options.quick else {}
    averages = {
        name: Average.of(in_parallel(_on_square, [(changes | brief, seed) for seed in seeds], name))
        for name, changes in SQUARE.items()
    }
    averages = _with_best_mower(averages)
    write_comparison(averages, len(seeds), options.out)
    minutes = {name: average.minutes_to(0.8) for name, average in averages.items()}
    figures = [
        *_figures("square", averages),
        Figure("stopping, against the paper's rule", minutes["paper's rule"] / minutes["stopping"], "times"),
        Figure("under way, against the paper's rule", minutes["paper's rule"] / minutes["under way"], "times"),
        Figure("under way, against the best lawnmower", minutes["lawnmower"] / minutes["under way"], "times"),
        Figure("a 25 s probe is slower by", 100 * (minutes["under way, 25 s probe"] / minutes["under way"] - 1), "%"),
    ]
    if options.data:
        cases = [(lake, seed) for lake in measured_lakes(options).values() for seed in seeds[::24]]
        averages = {
            name: Average.of(in_parallel(_on_lake, [(spacing, *case) for case in cases], f"Lakes, {name}"))
            for name, spacing in {"under way": None, **{f"lawnmower {s}": s for s in MOWER_SPACINGS}}.items()
        }
        figures += _figures("measured lakes", _with_best_mower(averages))
    return figures


def _on_square(changes: dict[str, Any], seed: int) -> Curve:
    """The paper's field and model at 100 m a cell. Six raw readings make a stop or a segment, with noise 0.1 in all."""
    model = {name: value for name, value in asdict(paper_model(CELL)).items() if value is not None}
    mission = {
        "targets": ["value"],
        "value": {"above": 1, "model": model},
        "confidence": 0.8,
        "end_when_unflagged": 0,
        "area": {"cell": CELL, "shore_margin": 0},
        "boat": {"reserve": 0},
        "sim": {"rate": 0.2, "noise": 0.25},
    }
    field = paper_field(SIDE, CELL, np.random.default_rng([seed, 2]))
    return rehearse(update(parse(mission), changes), seed, shapely.box(0, 0, SIDE, SIDE), {"value": field})


def _on_lake(lane_spacing: float | None, lake: MeasuredLake, seed: int) -> Curve:
    """The learned model at confidence 0.9. A lawnmower's budget is what sets its lanes `lane_spacing` cells apart."""
    mission = {
        "targets": ["value"],
        "value": lake.limit,
        "policy": "lawnmower" if lane_spacing else "auto",
        "end_when_unflagged": 0,
        "area": {"cell": lake.cell, "shore_margin": 0},
        "boat": {
            "speed": lake.water.area / lake.cell / (60 * MOWING_MINUTES),
            "endurance_minutes": MOWING_MINUTES / (lane_spacing or 0.7) / 0.8,
            "reserve": 0,
            "arrival_radius": lake.cell / 25,
        },
        "sim": {"rate": 0.2},
    }
    return rehearse(parse(mission), seed, lake.water, {"value": lake.field})


def _with_best_mower(averages: dict[str, Average]) -> dict[str, Average]:
    mowers = [average for name, average in averages.items() if name.startswith("lawnmower")]
    others = {name: average for name, average in averages.items() if not name.startswith("lawnmower")}
    return {**others, "lawnmower": min(mowers, key=lambda mower: (mower.minutes_to(0.8), -mower.recall[-1]))}


def _figures(label: str, averages: dict[str, Average]) -> list[Figure]:
    figures = []
    for name, average in averages.items():
        minutes = average.minutes_to(0.8)
        then = int(min(minutes, len(average.recall) - 1))
        figures += [
            Figure(f"{label}, {name}: time to 80% recall", minutes, "min"),
            Figure(f"{label}, {name}: wrong flags by then", 100 * float(average.wrong_share[then]), "%"),
            Figure(f"{label}, {name}: recall at the end", float(average.recall[-1])),
        ]
    return figures

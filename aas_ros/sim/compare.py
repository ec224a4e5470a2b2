"""Rehearse a mission over many seeds, beside the usual ways of surveying."""

from collections.abc import Iterator

from joblib import Parallel, delayed

from aas_ros.settings import Settings, update
from aas_ros.sim.run import Curve, rehearse

PAPER_STOP_SECONDS = 60.0


def strategies(settings: Settings) -> dict[str, Settings]:
    """The mission itself, a lawnmower that fits its budget, and the paper's rule with one-minute stops."""
    whole_budget = {"end_when_unflagged": 0}
    reading = max(PAPER_STOP_SECONDS - settings.settling, settings.sample_seconds)
    paper = {"policy": "aas", "sampling": "stop", "sample_seconds": reading}
    if settings.under_way:
        paper["max_samples"] = None  # a budget in track segments says nothing about stops
    return {
        "This mission": settings,
        "Lawnmower": update(settings, {"policy": "lawnmower", **whole_budget}),
        "The paper's rule": update(settings, {**paper, **whole_budget}),
    }


def rehearse_all(contenders: dict[str, Settings], seeds: range) -> Iterator[tuple[str, Curve]]:
    """Run each on the same fields, on every core."""
    cases = [(name, seed) for seed in seeds for name in contenders]
    jobs = (delayed(rehearse)(contenders[name], seed) for name, seed in cases)
    yield from zip((name for name, _ in cases), Parallel(n_jobs=-1, return_as="generator")(jobs), strict=True)

"""Short days with random interruptions: does the mission keep its promises?"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.sim.field_day import KINDS, Day, FieldDay

DAYS = 2000


def run(options: Options) -> list[Figure]:
    """One day per seed. A promise that is broken gets a figure of its own, which names the first such seeds."""
    seeds = options.seeds(DAYS)
    days = in_parallel(_play, [(seed, options.out) for seed in seeds], "Field days")
    tally = sum((day.tally for day in days), Counter[str]())
    broken: dict[str, list[int]] = {}
    for seed, day in zip(seeds, days, strict=True):
        for promise in day.broken:
            broken.setdefault(promise, []).append(seed)
    return [
        Figure("days", len(days)),
        Figure("trips", tally["trips"]),
        Figure("interruptions", sum(tally[kind] for kind in KINDS)),
        Figure("days with a broken promise", sum(bool(day.broken) for day in days)),
        *(Figure(f"broken, as with seeds {each[:5]}: {promise}", len(each)) for promise, each in broken.items()),
        Figure("trips past the budget, since the boat was freed too late", tally["late"]),
        Figure("trips with a flat battery, since the boat was forced off its way", tally["flat"]),
    ]


def _play(seed: int, out: Path) -> Day:
    with TemporaryDirectory(dir=out) as folder:
        return FieldDay(seed, Path(folder)).play()

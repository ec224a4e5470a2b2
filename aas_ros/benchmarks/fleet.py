"""Minutes to 80% recall on a 1 km square of water: three boats against one."""

import shapely

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.settings import parse, with_boats
from aas_ros.sim.run import Average, rehearse

LAKE = shapely.box(0, 0, 1000, 1000)
MINUTES = {1: 200, 3: 90}  # by the number of boats


def run(options: Options) -> list[Figure]:
    """Minutes to 80% recall for each size of fleet."""
    figures = []
    for boats, minutes in MINUTES.items():
        mission = {
            "targets": ["turbidity"],
            "turbidity": {"above": 10, "accuracy": 0},
            "end_when_unflagged": 0,
            "area": {"cell": 100},
            "boat": {"endurance_minutes": 4 if options.quick else minutes},
            "sim": {"length_scale": 100, "positive_share": 0.16},
        }
        settings = with_boats(parse(mission), boats)
        average = Average.of(in_parallel(rehearse, [(settings, seed, LAKE) for seed in options.seeds(10)], "Fleet"))
        label = "one boat" if boats == 1 else f"{boats} boats"
        figures += [
            Figure(f"{label}: time to 80% recall", average.minutes_to(0.8), "min"),
            Figure(f"{label}: wrong flags at the end", 100 * float(average.wrong_share[-1]), "%"),
        ]
    return [*figures, Figure("speed-up of 3 boats", figures[0].value / figures[2].value, "times")]

"""What RViz's topics send in four hours on a 1 km lake, of 100 regions and of 2,500 (--runs sets the minutes)."""

import shapely

from aas_ros.benchmarks.common import Figure, Options, in_fresh_process
from aas_ros.ros.launching.installation import require_ros
from aas_ros.settings import parse
from aas_ros.sim.world import World

MINUTES = 240
CELLS = (100, 20)  # metres


def run(options: Options) -> list[Figure]:
    """The traffic of the topics that RViz draws."""
    require_ros()
    minutes, cells = options.runs or MINUTES, CELLS[:1] if options.quick else CELLS
    return [figure for cell in cells for figure in in_fresh_process(_measure, cell, minutes, options.seed)]


def _measure(cell: float, minutes: int, seed: int) -> list[Figure]:
    from aas_ros.ros.sim.traffic import watch_traffic

    values = {"targets": ["oxygen"], "oxygen.below": 5, "area.cell": cell, "sim.length_scale": 100, "sim.seed": seed}
    still_searching = {"end_when_unflagged": 0, "boat.endurance_minutes": minutes + 60}
    world = World(parse(values | still_searching), shapely.box(0, 0, 1000, 1000))
    traffic, name = watch_traffic(world, minutes), f"{len(world.site.regions):,} regions:"
    return [
        Figure(f"{name} ~/markers, mean", traffic.rates["markers"].mean() / 1000, "kbit/s"),
        Figure(f"{name} ~/markers, busiest minute", traffic.rates["markers"].max() / 1000, "kbit/s"),
        Figure(f"{name} longest wait for the whole picture", traffic.longest_wait, "s"),
        Figure(f"{name} ~/probability, mean", traffic.rates["probability"].mean() / 1000, "kbit/s"),
    ]

"""Four hours at 10 readings per second with its log, and a mission on the 6 km Lac de Vassivière."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from tqdm import tqdm

from aas_ros.benchmarks.common import Figure, Options, in_fresh_process, peak_megabytes
from aas_ros.mission.events import Computed, Tick
from aas_ros.runtime.runner import Runner, Send
from aas_ros.settings import parse
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World

MINUTES, QUICK_MINUTES = 240, 2
MISSION = {
    "targets": ["oxygen"],
    "oxygen": {"below": 5, "response_time": 25},
    "end_when_unflagged": 0,
    "boat": {"endurance_minutes": MINUTES + 60},  # so that it is still searching when it is cut off
}


def run(options: Options) -> list[Figure]:
    """The real lake needs `options.data`."""
    figures = in_fresh_process(_four_hours, options)
    return figures + (_vassiviere(options.data / "areas" / "vassiviere.geojson", options) if options.data else [])


class _Timed:
    """A logged simulation that times each decision: telling the new segments, the verdicts and the plan."""

    def __init__(self, world: World, log_dir: Path) -> None:
        self.seconds: list[float] = []
        settings = replace(world.settings, log_dir=log_dir)

        def make_runner(send: Send) -> Runner:
            return Runner.open(settings, world.site, send, self._compute, simulated=True)

        self.simulation = Simulation(world, make_runner)
        self.runner = self.simulation.runner

    def _compute(self, job: Callable[[], Computed]) -> None:
        start = time.perf_counter()
        computed = job()
        self.seconds.append(time.perf_counter() - start)
        if computed.answer.error:
            raise computed.answer.error
        self.runner.handle(computed)

    def start(self) -> None:
        """Up to the first goal."""
        self.simulation.start()
        while not self.runner.mission.history.tracks["boat"].goal:
            self.simulation.step()
        self.seconds.clear()

    def run(self, label: str, options: Options) -> None:
        for minute in tqdm(
            range(1, (QUICK_MINUTES if options.quick else MINUTES) + 1), label, leave=False, disable=None
        ):
            while self.simulation.time < 60 * minute:
                self.simulation.step()
        self.runner.close()


def _four_hours(options: Options) -> list[Figure]:
    settings = parse({**MISSION, "area": {"cell": 100}, "sim": {"rate": 10, "length_scale": 100, "seed": options.seed}})
    world = World(settings, shapely.box(0, 0, 1000, 1000))
    with TemporaryDirectory(dir=options.out) as folder:
        timed = _Timed(world, Path(folder))
        timed.start()
        timed.run("Four hours", options)
        peak = peak_megabytes()
        start = time.perf_counter()
        resumed = _Timed(world, Path(folder)).runner
        resumed.handle(Tick(0.0))
        resuming = time.perf_counter() - start
        resumed.close()
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
    return [
        Figure("four hours: readings", resumed.mission.history.accepted),
        Figure("four hours: mean decision", float(np.mean(timed.seconds)), "s"),
        Figure("four hours: slowest decision", max(timed.seconds), "s"),
        Figure("four hours: peak memory", peak, "MB"),
        Figure("four hours: size of the log", size / 1e6, "MB"),
        Figure("four hours: resuming, up to the verdicts", resuming, "s"),
    ]


def _vassiviere(outline: Path, options: Options) -> list[Figure]:
    start = time.perf_counter()
    world = World(parse({**MISSION, "area": {"file": outline, "cell": 200}, "sim": {"seed": options.seed}}))
    with TemporaryDirectory(dir=options.out) as folder:
        timed = _Timed(world, Path(folder))
        timed.start()
        set_up = time.perf_counter() - start
        timed.run("Vassivière", options)
    track = shapely.LineString(timed.runner.mission.history.track("boat"))
    return [
        Figure("Vassivière: regions", len(world.site.regions)),
        Figure("Vassivière: set-up, up to the first goal", set_up, "s"),
        Figure("Vassivière: slowest decision", max(timed.seconds), "s"),
        Figure("Vassivière: track", track.length, "m"),
        Figure("Vassivière: track on land", track.difference(world.site.lake).length, "m"),
        Figure("Vassivière: nearest to land", track.distance(world.site.lake.boundary), "m"),
    ]

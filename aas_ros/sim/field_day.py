"""A short day on a small lake with random interruptions, and the promises that the mission must keep on it."""

import math
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.core.routes import Router
from aas_ros.io.log import replay
from aas_ros.mission import events
from aas_ros.mission.boat.hazards import NEAR_HOME_METRES
from aas_ros.mission.site import Point
from aas_ros.runtime.runner import Runner, Send
from aas_ros.settings import parse, update
from aas_ros.sim.hazards import HinderedBoat
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World

KINDS = ["pause", "takeover", "restart", "silent sensor", "lost fix", "obstacle", "shallows", "weed", "low battery"]
KINDS += ["reload", "zone", "recall"]
LAKES = 20
PACK_METRES = (200, 2000)  # that a battery lasts
MISSION = {
    "targets": ["oxygen"],
    "oxygen": {"below": 5, "response_time": 0, "delay": 0},
    "oxygen.model": {"kernel": "se", "length_scale": 150, "std": 1, "noise_std": 0.1, "mean": 6},
    "area": {"cell": 100, "shore_margin": 3},
    "boat": {"endurance_minutes": 4, "stall_seconds": 10},
    "sim": {"rate": 0.5, "length_scale": 60},
    "end_when_unflagged": 0,
}
SHOAL_METRES = 6.0  # from where a boat grounds to where its sounder shows shallows
AIR = 11.111  # what the sonde reads when it is lifted out
# A boat that is freed too late may take this many times its shortest way home, and this long more per hazard and mark.
DETOUR, DETOUR_SECONDS = 1.5, 30.0
PATIENCE_SECONDS = 1500


class Day(NamedTuple):
    broken: list[str]  # promises; empty on a good day
    tally: Counter[str]  # each of KINDS; "trips", and those that ended "late" or "flat" since the boat was hindered


@lru_cache(maxsize=LAKES)
def _world(number: int) -> World:
    rng = np.random.default_rng(number)
    width, height = rng.uniform(130, 190, 2)
    island = shapely.Point(rng.uniform(0.4, 0.6, 2) * (width, height)).buffer(rng.uniform(5, 18), quad_segs=2)
    sampling = {"sampling": "stop", "sample_seconds": 4} if number % 5 == 4 else {}
    sampling["policy"] = "random" if number % 2 else "auto"  # random goals lie far off and behind the island
    return World(
        parse({**MISSION, **sampling, "sim.seed": number}), shapely.box(0, 0, width, height).difference(island)
    )


class FieldDay(Simulation):
    """The operator does what the status asks for, and nothing more. The log goes in the empty `folder`."""

    def __init__(self, seed: int, folder: Path) -> None:
        world, self._rng = _world(seed % LAKES), np.random.default_rng([1, seed])
        self._settings = replace(update(world.settings, {"seed": seed}), log_dir=folder)
        self.world = world
        super().__init__(world, self._open)
        self._boat = self.boats["boat"] = HinderedBoat(self.boats["boat"])
        self._broken: dict[str, None] = {}
        self._tally: Counter[str] = Counter()
        self._control = events.Control(0, "boat", True)
        self._deaf: tuple[type, ...] = ()  # the kinds of event that do not reach the mission
        self._lifted, self._asked, self._fixed_at = False, False, 0.0
        self._zones: list[shapely.Polygon] = []
        self._heard: set[float] = set()  # the times of the readings that must be in the log as usable
        self._diverted = False
        self._used = self._due = 0.0  # seconds of this trip: driven, and allowed since the boat was last hindered

    def play(self) -> Day:
        """One trip or, on one day in four, two."""
        self.runner.handle(self._control)
        for _ in range(1 + (self._rng.random() < 0.25)):
            self._trip()
        self.runner.close()
        self._check_log()
        return Day(list(self._broken), self._tally)

    def _trip(self) -> None:
        self._boat.charge, self._boat.drain = 1.0, 1 / self._rng.choice(PACK_METRES)
        self._boat.booms, self._deaf, self._used, self._due, self._diverted = [], (), 0.0, 0.0, False
        self._wait(2)
        home, began = self._position, self.time
        self._operate("start")
        for kind in self._rng.choice(KINDS, self._rng.integers(1, 5)):
            self._wait(self._rng.uniform(3, 80))
            if not self.runner.mission.finished:
                self._tally[str(kind)] += 1
                getattr(self, "_" + kind.replace(" ", "_"))()
        while not self.runner.mission.finished and self.time < began + PATIENCE_SECONDS:
            self.step()
        self._asked = False
        budget = 60 * self.runner.mission.settings.boats[0].endurance_minutes
        last = self.runner.mission.history.tracks["boat"].places[-1]  # the operator may have driven off since
        back = self.runner.mission.finished and math.dist((last.x, last.y), home) <= NEAR_HOME_METRES
        self._keep("it comes home", back)
        self._keep("it is home within its budget, or as soon as it is free", self._used <= max(budget, self._due))
        self._keep("its battery lasts, unless it is forced off its way", self._boat.charge > 0 or self._diverted)
        self._tally.update({"trips": 1, "late": self._used > budget, "flat": int(self._boat.charge <= 0)})

    def step(self) -> None:
        before, boat = self._position, self._boat
        super().step()
        self._deliver(events.Battery(self.time, "boat", round(boat.charge, 2)))
        if boat.shoals:
            self._deliver(events.Depth(self.time, "boat", boat.depth))
        if self._asked and self._control.ours and not self.runner.mission.finished:
            self._used += self._step
        if boat.blocked or (boat.shoals and boat.depth < self._settings.boats[0].min_depth):
            self._hindered(diverted=True)
        if before != self._position:
            self._keep("no metre is on land", shapely.intersects_xy(self.world.site.lake, *self._position))
            self._keep("no metre is in a zone", not any(shapely.contains_xy(z, *self._position) for z in self._zones))
        self._keep("no job fails", self.runner.mission.error is None)

    def _deliver(self, event: events.Event) -> None:
        if isinstance(event, self._deaf):
            return
        if isinstance(event, events.Pose):
            self._fixed_at = event.time
        elif isinstance(event, events.Reading):
            if self._lifted:
                event = replace(event, value=AIR)
            elif self._settings.under_way and not self._deaf and self._asked and self._control.ours:
                self._heard |= {event.time} if self.runner.mission.history.tracks["boat"].trip.driving else set()
        self.runner.handle(event)

    def _steer(self, command: events.Go | events.Halt) -> None:
        if isinstance(command, events.Go):
            placed = self.time - self._fixed_at <= self._settings.boats[0].position_timeout
            self._keep("nothing moves unasked", self._asked and self._control.ours and placed)
        if self._control.ours:
            super()._steer(command)

    def _pause(self) -> None:
        self._operate("pause")
        self._wait(2)
        self._lifted = True
        self._wait(self._rng.uniform(5, 40))
        self._lifted = False
        self._resume()

    def _takeover(self) -> None:
        driven = self._rng.random() < 0.6
        self._hand_over(events.Control(self.time, "boat", False, "taken over", driven))
        self._boat.goal, self._lifted = None, not driven
        goal = self._position + self._rng.uniform(-30, 30, 2)
        if driven and self.runner.mission.site.water.covers(shapely.LineString([self._position, goal])):
            self._boat.go(*goal)
        self._wait(self._rng.uniform(5, 40))
        self._boat.goal, self._lifted = None, False
        self._hand_over(events.Control(self.time, "boat", True))
        self._hindered(diverted=driven)

    def _restart(self) -> None:
        """The power fails, so what is not on disk is lost. The navigator drives on to its goal."""
        counted, deaf = self.runner.status().readings, self._deaf
        assert self.runner.log
        self.runner.log.close()
        self._asked, self._deaf = False, (object,)
        self._wait(self._rng.uniform(0, 20))
        self.runner, self._deaf = self._open(self._steer), deaf
        self._keep("no counted reading is lost", self.runner.mission.history.accepted == counted)
        self.runner.handle(self._control)
        self._wait(self._rng.uniform(2, 8))
        self._resume()

    def _silent_sensor(self) -> None:
        self._deaf = (events.Reading,)
        if self._rng.random() < 0.5:
            self._wait(self._rng.uniform(5, 60))
            self._deaf = ()

    def _lost_fix(self) -> None:
        deaf, self._deaf = self._deaf, (*self._deaf, events.Pose)
        self._wait(self._rng.uniform(3, 30))
        self._deaf = deaf
        self._hindered()

    def _obstacle(self) -> None:
        """A boom of 5 to 40 m, across the boat's way."""
        (x, y), across = self._ahead(self._rng.uniform(3, 12)), self._boat.heading + self._rng.uniform(1.0, 2.1)
        east, north = self._rng.uniform(2.5, 20) * np.array([math.cos(across), math.sin(across)])
        self._place(self._boat.booms, shapely.LineString([(x - east, y - north), (x + east, y + north)]))

    def _shallows(self) -> None:
        """A shoal ahead, but not where the boat has already been."""
        shoal = shapely.Point(self._ahead(20)).buffer(self._rng.uniform(2, 8), quad_segs=2)
        if not shoal.buffer(SHOAL_METRES).intersects(shapely.MultiPoint(self.runner.mission.history.track("boat"))):
            self._place(self._boat.shoals, shoal)

    def _weed(self) -> None:
        self._boat.in_weed = True
        self._wait(self._rng.uniform(10, 100))
        self._boat.in_weed = False

    def _low_battery(self) -> None:
        self._boat.drain, self._boat.charge = 1 / 4000, min(self._boat.charge, 0.24)

    def _reload(self) -> None:
        changes = {"boat.endurance_minutes": self._rng.choice([2, 5]), "oxygen.below": self._rng.choice([4.5, 5.5])}
        self._settings = update(self._settings, changes)
        self.runner.reloading(lambda: (self._settings, self.world.site))()(self.time)
        self._hindered()

    def _zone(self) -> None:
        zone, name = shapely.Point(self._ahead(22)).buffer(10, quad_segs=1), f"swimmers {len(self._zones)}"
        corners = list(zone.exterior.coords)
        if self._place(self._zones, zone):
            self.runner.revising(lambda terms, site: terms.from_client(site, name, corners, "", 0))()(self.time)
            self._hindered(diverted=True)

    def _recall(self) -> None:
        self._operate("home")

    def _place(self, among: list, shape: shapely.Geometry) -> bool:
        """Add a hazard, unless it leaves no ample way round or lies at the ramp."""
        site, home = self.world.site, self.runner.mission.history.tracks["boat"].trip.home
        taken = shapely.union_all([shape, *self._zones, *self._boat.booms, *self._boat.shoals]).buffer(12, quad_segs=2)
        fits = site.water.difference(taken).geom_type == "Polygon" and not taken.covers(shapely.Point(home))
        if fits := fits and shape.intersects(site.lake):
            among.append(shape)
        return fits

    def _hindered(self, diverted: bool = False) -> None:
        home = self.runner.mission.history.tracks["boat"].trip.home
        way_home = _router(self.world).length(self._position, home) / self._boat.cruise_speed
        detours = 1 + len(self._zones) + len(self.runner.mission.history.avoided)
        self._due = self._used + DETOUR * way_home + DETOUR_SECONDS * detours
        self._diverted |= diverted

    def _check_log(self) -> None:
        assert self._settings.log_dir
        history, live = replay(self._settings.log_dir)[1], self.runner.mission.history
        readings = history.readings("oxygen")
        self._keep("the log has every counted reading", np.array_equal(readings, live.readings("oxygen")))
        self._keep("every reading under way is logged", self._heard <= set(readings[:, 0]))
        self._keep("no reading in air counts", AIR not in readings[:, 3])

    def _open(self, send: Send) -> Runner:
        return Runner.open(self._settings, self.world.site, send, simulated=True)

    def _operate(self, action: events.Action) -> None:
        self._asked = action != "pause"
        self.runner.handle(events.Operator(self.time, action))

    def _resume(self) -> None:
        if not self.runner.mission.history.ending:
            self._operate("start")
            self._hindered()

    def _hand_over(self, control: events.Control) -> None:
        self._control = control
        self.runner.handle(control)

    def _wait(self, seconds: float) -> None:
        for _ in range(math.ceil(seconds / self._step)):
            self.step()

    def _keep(self, promise: str, kept: object) -> None:
        if not kept:
            self._broken[promise] = None

    @property
    def _position(self) -> Point:
        return self._boat.x, self._boat.y

    def _ahead(self, metres: float) -> Point:
        return self._boat.x + metres * math.cos(self._boat.heading), self._boat.y + metres * math.sin(
            self._boat.heading
        )


@lru_cache(maxsize=LAKES)
def _router(world: World) -> Router:
    return Router(world.site.water, world.site.lake)

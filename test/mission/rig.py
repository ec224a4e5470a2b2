"""A small simulated mission whose inputs a test can drop, change or add to."""

import copy
import math
from dataclasses import replace

import shapely

from aas_ros.mission.events import Battery, Control, Fix, Go, Halt, Operator, Pose, Reading, Write
from aas_ros.mission.mission import Mission
from aas_ros.runtime.loading import load_site
from aas_ros.runtime.runner import Runner
from aas_ros.settings import parse, update
from aas_ros.sim.hazards import HinderedBoat
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World

POND = shapely.Polygon([(0, 0), (240, 0), (240, 100), (160, 160), (0, 160)], [shapely.box(90, 50, 130, 90).exterior])
MODEL = {"kernel": "se", "length_scale": 40, "std": 1, "noise_std": 0.1, "mean": 6}  # fixed, so that tests are quick
BASE = {
    "targets": ["oxygen"],
    "oxygen": {"below": 5, "model": MODEL},
    "area": {"cell": 40},
    "boat": {"endurance_minutes": 15},
    "sim": {"length_scale": 40},
    "end_when_unflagged": 0,
}


def settings(changes=None):
    return update(parse(BASE), changes or {})


class Rig(Simulation):
    """`tamper` maps each event of the simulation to the events that the mission gets.

    With `compute_seconds`, a Compute's result comes back that much simulated time later.
    """

    def __init__(self, changes=None, lake=POND, log_dir=None, compute_seconds=None, world=None, **opening):
        world = world or World(settings(changes), lake)
        self.tamper = lambda event: [event]
        self.obeys, self.may_fail = True, False
        self.sent, self.records, self._jobs = [], [], []
        submit = None if compute_seconds is None else lambda job: self._jobs.append((self.time + compute_seconds, job))

        def make_runner(steer):
            def send(command):
                self.sent.append(command)
                if self.obeys:
                    steer(command)

            if log_dir:
                return Runner.open(replace(world.settings, log_dir=log_dir), world.site, send, submit, **opening)
            return Runner(Mission(world.settings, world.site), send, submit)

        super().__init__(world, make_runner)
        self.boats = {name: HinderedBoat(boat) for name, boat in self.boats.items()}
        self.mission, self.site = self.runner.mission, world.site
        self.boat = next(iter(self.boats.values()))
        self.feed, decide = self.runner.handle, self.mission.handle
        self.runner.handle = lambda event: [self.feed(each) for each in self.tamper(event)]
        self.mission.handle = lambda event: self._note(decide(event))

    def _note(self, commands):
        self.records += [command.record for command in commands if isinstance(command, Write)]
        return commands

    def step(self):
        super().step()
        if self._jobs and self._jobs[0][0] <= self.time:
            self.feed(self._jobs.pop()[1]())
        assert self.may_fail or self.mission.error is None

    def wait(self, seconds):
        end = self.time + seconds
        while self.time < end:
            self.step()
        return self.status

    def started(self, seconds=20):
        self.start()
        self.wait(seconds)
        return self

    def until(self, holds, limit=3000):
        end = self.time + limit
        while not holds():
            assert self.time < end, self.status
            self.step()

    def finish(self):
        self.until(lambda: self.mission.finished)
        return self.world.judge(self.mission.outcome())

    def operator(self, action):
        self.feed(Operator(self.time, action))

    def restarted(self, changes=None, after=0, **opening):
        """Another node on this one's log, with the boat where it is, ready to be started."""
        folder = self.runner.log.path.parent
        self.runner.close()
        world = copy.copy(self.world)
        world.settings = update(world.settings, changes or {})
        rig = Rig(world=world, log_dir=folder, **opening)
        rig.time = self.time + after
        vars(rig.boat).update(vars(self.boat), goal=None)
        rig.feed(Control(rig.time, "boat", True))
        return rig

    def report_battery(self, metres):
        """From now on the battery is reported, in whole percent. A full one lasts so many metres."""
        self.boat.drain, tamper = 1 / metres, self.tamper
        self.tamper = lambda e: [Battery(e.time, "boat", round(self.boat.charge, 2))] * isinstance(e, Pose) + tamper(e)

    def revise(self, zone="", corners=(), minutes=0):
        return self.runner.revising(lambda terms, site: terms.from_client(site, zone, corners, "", minutes))()(
            self.time
        )

    def reload(self, changes):
        wanted = update(self.world.settings, changes)
        return self.runner.reloading(lambda: (wanted, load_site(wanted, self.site.area.lake)))()(self.time)

    def drop(self, kind, **fields):
        def matches(event):
            return isinstance(event, kind) and all(getattr(event, name) == value for name, value in fields.items())

        self.tamper = lambda event: [] if matches(event) else [event]

    def restore(self):
        self.tamper = lambda event: [event]

    def reading(self, value):
        """Make the sensor read `value`."""
        self.tamper = lambda event: [replace(event, value=value) if isinstance(event, Reading) else event]

    def as_fix(self, event, valid=True):
        if not isinstance(event, Pose):
            return event
        return Fix(event.time, event.boat, *self.site.frame.to_degrees(event.x, event.y), valid)

    def place(self, x, y):
        self.boat.x, self.boat.y, self.boat.goal = x, y, None

    def of(self, kind):
        return [record for record in self.records if isinstance(record, kind)]

    @property
    def status(self):
        return self.runner.status()

    @property
    def position(self):
        return self.boat.x, self.boat.y

    @property
    def home(self):
        return self.status.boats[0].home

    @property
    def is_home(self):
        return self.mission.finished and math.dist(self.position, self.home) < 4.5

    @property
    def goals(self):
        return [command for command in self.sent if isinstance(command, Go)]

    @property
    def halted(self):
        """The last order was a halt, and the boat has obeyed it."""
        last = self.sent[-1]
        return isinstance(last, Halt) and math.dist(self.position, (last.x, last.y)) < 0.5


def metres_on_land(track, lake):
    return shapely.LineString(track).difference(lake).length

"""A whole mission in one process, as fast as it computes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from shapely.geometry.base import BaseGeometry

from aas_ros.mission.events import Control, Event, Go, Halt, Operator, Pose, Reading, Tick
from aas_ros.mission.mission import Mission
from aas_ros.mission.outcome import Outcome, Score
from aas_ros.mission.status import State
from aas_ros.runtime.runner import Runner, Send
from aas_ros.settings import Settings, update
from aas_ros.sim.fields import Field
from aas_ros.sim.world import World

STEP_METRES, LONGEST_STEP = 1.0, 1.0  # of travel, and in seconds, between ticks


class Simulation:
    """Steps the boats, the sensors and the mission together. Decisions take no simulated time.

    `make_runner` is given the function that steers the boats; by default the mission has no log.
    """

    def __init__(self, world: World, make_runner: Callable[[Send], Runner] | None = None) -> None:
        self.world, self.time = world, 0.0
        settings = world.settings
        self.boats = {boat.name: world.boat(boat.name) for boat in settings.boats}
        self.runner = make_runner(self._steer) if make_runner else Runner(Mission(settings, world.site), self._steer)
        self._sensors = {name: [(t.name, world.sensor(name, t.name)) for t in settings.targets] for name in self.boats}
        self._step = min(LONGEST_STEP, STEP_METRES / max(boat.speed for boat in settings.boats))

    def start(self) -> None:
        """Hand the boats to the mission, let it hear them, and start it."""
        for name in self.boats:
            self.runner.handle(Control(self.time, name, True))
        self.step()
        self.runner.handle(Operator(self.time, "start"))

    def step(self) -> None:
        """Take the readings of the next moment, and tick at its end."""
        end, rate = self.time + self._step, self.world.settings.sim.rate
        for number in range(math.floor(self.time * rate + 1e-6) + 1, math.floor(end * rate + 1e-6) + 1):
            due = number / rate
            self._move_to(due)
            for name, boat in self.boats.items():
                for target, sensor in self._sensors[name]:
                    self._deliver(Reading(due, name, target, sensor.read(due, boat.x, boat.y)))
        self._move_to(end)
        for name, boat in self.boats.items():
            self._deliver(Pose(end, name, boat.x, boat.y))
        self._deliver(Tick(end))

    def run(self, on_minute: Callable[[], object] = lambda: None, detailed: bool = True) -> Outcome:
        """One whole trip, judged against the truth. Only a report needs the outcome `detailed`."""
        mission = self.runner.mission
        patience = 2 * 60 * max(boat.endurance_minutes for boat in self.world.settings.boats) + 600
        self.start()
        while not mission.finished:
            minute = self.time // 60
            self.step()
            if mission.error:
                raise mission.error
            if self.time // 60 > minute:
                on_minute()
                now = mission.status()
                if self.time > patience or now.state is State.FAULT:
                    self.runner.handle(
                        Operator(self.time, "stop", f"the simulation is stuck: {now.state}, {now.reason}")
                    )
        return self.world.judge(mission.outcome(detailed=detailed))

    def _deliver(self, event: Event) -> None:
        self.runner.handle(event)

    def _move_to(self, time: float) -> None:
        for boat in self.boats.values():
            boat.step(time - self.time)
        self.time = time

    def _steer(self, command: Go | Halt) -> None:
        self.boats[command.boat].go(command.x, command.y)


class Curve(NamedTuple):
    """A simulated mission's flags at each whole minute from 0, summed over its targets. It ends after the mission."""

    positives: np.ndarray
    found: np.ndarray
    wrong: np.ndarray

    @classmethod
    def of(cls, outcome: Outcome) -> "Curve":
        minutes = np.arange(math.ceil(outcome.minutes) + 1)
        total = np.zeros((len(minutes), 3), int)
        for target in outcome.targets:
            final = target.score
            assert final
            scores = [Score(final.positives, 0, 0), *(moment.score for moment in target.progress)]
            latest = np.searchsorted([moment.minutes for moment in target.progress], minutes, side="right")
            total += np.array(scores)[latest]
        return cls(*total.T)


def simulate(
    settings: Settings,
    seed: int | None = None,
    lake: BaseGeometry | None = None,
    fields: Mapping[str, Field] | None = None,
) -> Outcome:
    """Run a mission. `seed` replaces the seeds of the field, the noise and the policy; see `World` for the rest."""
    return Simulation(World(_seeded(settings, seed), lake, fields)).run()


def rehearse(
    settings: Settings,
    seed: int | None = None,
    lake: BaseGeometry | None = None,
    fields: Mapping[str, Field] | None = None,
) -> Curve:
    """As `simulate`, with a result that is small enough to pass between processes."""
    return Curve.of(Simulation(World(_seeded(settings, seed), lake, fields)).run(detailed=False))


def _seeded(settings: Settings, seed: int | None) -> Settings:
    return settings if seed is None else update(settings, {"seed": seed, "sim.seed": seed})


class Average(NamedTuple):
    """Many runs, minute by minute. A run that has ended keeps its last flags."""

    recall: np.ndarray  # mean over the runs that had something to find
    recall_error: np.ndarray  # its standard error
    wrong_share: np.ndarray  # of all the runs' flags

    @classmethod
    def of(cls, curves: Sequence[Curve]) -> "Average":
        length = max(len(curve.found) for curve in curves)
        positives, found, wrong = (_padded(column, length) for column in zip(*curves, strict=True))
        telling = positives[:, -1] > 0
        recall = found[telling] / positives[telling].clip(1) if telling.any() else np.ones((1, length))
        wrong_share = wrong.sum(axis=0) / (found + wrong).sum(axis=0).clip(1)
        return cls(recall.mean(axis=0), recall.std(axis=0) / math.sqrt(max(len(recall) - 1, 1)), wrong_share)

    def minutes_to(self, recall: float) -> float:
        """The first minute at which the mean recall is reached; inf if it never is."""
        reached = np.flatnonzero(self.recall >= recall)
        return float(reached[0]) if len(reached) else math.inf


def _padded(rows: Iterable[np.ndarray], length: int) -> np.ndarray:
    return np.array([np.pad(row, (0, length - len(row)), mode="edge") for row in rows])

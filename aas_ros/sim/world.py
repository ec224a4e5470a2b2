"""All that a simulation makes up, as a function of the settings: each process can build its own copy."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.mission.geo import Frame
from aas_ros.mission.outcome import Outcome, Score, TargetOutcome
from aas_ros.mission.site import Point
from aas_ros.runtime.loading import load_site
from aas_ros.settings import Settings, Target, update
from aas_ros.sim import lakes
from aas_ros.sim.boat import SimBoat
from aas_ros.sim.fields import Field, RegionMeans, measured_field, random_field, times_found
from aas_ros.sim.sensor import SimSensor

DEMO_TARGET = {"targets": ["oxygen"], "oxygen.below": 5.0, "oxygen.unit": "mg/L", "oxygen.accuracy": 0.0}
DEMO_AREA = {"area.cell": 40.0, "boat.endurance_minutes": 40.0}
SIMULATED_TOPICS = {
    "link": "goal_pose",
    "connection": None,
}
SIMULATED_TOPICS |= dict.fromkeys(("battery_topic", "immersion_topic", "depth_topic"))


def for_simulation(settings: Settings) -> Settings:
    """Replace the link and the log, so that a real mission file cannot reach the real boat, and fill in the demo."""
    if not settings.targets:
        if settings.sim.field_file:
            raise InputError("a measured field needs a limit: give --above or --below, or targets in the mission file")
        blank = (
            settings.area == Settings().area
            and settings.boats[0].endurance_minutes == Settings().boats[0].endurance_minutes
        )
        settings = update(settings, DEMO_TARGET | (DEMO_AREA if blank else {}))
    changes = {f"boat.{name}": value for name, value in SIMULATED_TOPICS.items()}
    changes |= {f"{target.name}.earlier_file": None for target in settings.targets}  # it measured other water
    return update(settings, {**changes, "log_dir": None})


class World:
    """`lake` (in local metres) stands in for an area file, and `fields` (by target) for the random ones."""

    def __init__(
        self, settings: Settings, lake: BaseGeometry | None = None, fields: Mapping[str, Field] | None = None
    ) -> None:
        settings = for_simulation(settings)
        self.fields = dict(fields or {})
        if settings.sim.field_file:
            field, pixels = measured_field(settings.sim.field_file, centred=not settings.area.file and lake is None)
            self.fields[settings.targets[0].name], lake = field, pixels if lake is None else lake
        if not settings.area.file:
            settings = update(settings, {"area.datum": settings.area.datum or lakes.DATUM})
            lake = Frame(*settings.area.datum or lakes.DATUM).unproject(lakes.demo_lake() if lake is None else lake)
        self.settings, self.site = settings, load_site(settings, lake)
        if settings.sim.field_file and not self.site.lake.intersects(pixels):
            raise InputError(f"{settings.sim.field_file} lies outside the area: x and y are metres from area.datum")
        for index, target in enumerate(settings.targets):
            if target.name not in self.fields:
                self.fields[target.name] = self._random_field(target, self._rng(0, index))
        self._means: dict[str, RegionMeans] = {}

    def boat(self, name: str) -> SimBoat:
        """A new boat at its start."""
        index = [boat.name for boat in self.settings.boats].index(name)
        return SimBoat(*self._start(index), self.settings.boats[index].speed, self.settings.sim.turn_rate, math.pi / 2)

    def sensor(self, boat: str, target: str) -> SimSensor:
        boat_index = [each.name for each in self.settings.boats].index(boat)
        index = [each.name for each in self.settings.targets].index(target)
        return SimSensor(
            self.fields[target], self.settings.targets[index], self.settings.sim, self._rng(1 + boat_index, index)
        )

    def truth(self, target: str, time: float | np.ndarray = 0.0) -> np.ndarray:
        """Each region's true mean."""
        if target not in self._means:
            self._means[target] = RegionMeans(self.fields[target], self.site.regions.shapes)
        return self._means[target](time)

    def judge(self, outcome: Outcome) -> Outcome:
        """Add the truth to an outcome, and score its flags at each moment."""
        return replace(outcome, simulated=True, targets=[self._judge(target, outcome) for target in outcome.targets])

    def _judge(self, target: TargetOutcome, outcome: Outcome) -> TargetOutcome:
        flagged, progress = np.zeros(len(outcome.regions), bool), []
        for tally, moment in zip(target.tallies, target.progress, strict=True):
            flagged[tally.raised], flagged[tally.dropped] = True, False
            positive = target.past_limit(self.truth(target.name, 60 * moment.minutes))
            progress.append(moment._replace(score=Score.of(flagged, positive)))
        drifts = self.fields[target.name].later is not None and len(target.readings)
        found = times_found(target.readings, outcome.regions) if drifts else 0.0
        return replace(target, progress=progress, truth=self.truth(target.name, found))

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.sim.seed, *stream])

    def _random_field(self, target: Target, rng: np.random.Generator) -> Field:
        sim, lake = self.settings.sim, self.site.lake
        quantile = sim.positive_share if target.above is None else 1 - sim.positive_share
        length_scale = sim.length_scale or math.sqrt(lake.area) / 6
        spread = sim.std or abs(target.limit) / 5 or 1.0
        field = random_field(lake, sim.field_kind, length_scale, spread, (quantile, target.limit), rng)
        return replace(field, values=np.maximum(field.values, target.lowest)) if target.limit > target.lowest else field

    def _start(self, index: int) -> Point:
        """Side by side along the southern shore of the largest stretch of water."""
        shore = max(shapely.get_parts(self.site.water), key=lambda part: part.area).exterior
        south = shapely.Point(min(shore.coords, key=lambda vertex: vertex[::-1]))
        spot = shore.interpolate((shore.project(south) + index * self.settings.separation) % shore.length)
        return spot.x, spot.y

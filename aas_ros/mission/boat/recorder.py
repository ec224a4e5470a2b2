"""One boat's measurements on their way into the log, with whether each reading counts."""

import math
from collections import deque

import numpy as np
import shapely

from aas_ros.mission import events
from aas_ros.mission.boat.track import Track
from aas_ros.mission.clock import Clock
from aas_ros.mission.outbox import Outbox
from aas_ros.mission.records import Charge, Place, Sample
from aas_ros.mission.sensors.cleaning import BETWEEN_STOPS, ON_LAND, REPEATED, SETTLING
from aas_ros.mission.sensors.streams import BoatSensors
from aas_ros.mission.site import Point, Site
from aas_ros.mission.status import LatestReading
from aas_ros.settings import BoatSettings, Settings

FAR_METRES = 2000.0  # a position this far beyond the lake's bounds is a glitch
PLACE_METRES, PLACE_SECONDS = 2.0, 10.0  # spacing of the logged track
CHARGE_STEP = 0.0095  # the charge is logged at each percent
REPLAY_METRES = 3.0
SETTLED_SHARE = 0.1  # a probe that reads this near to what it read before a break does not remember air


class Recorder:
    """`keeping` says whether measurements are logged. Otherwise they only show that the sensors are alive."""

    def __init__(self, boat: BoatSettings, settings: Settings, site: Site, clock: Clock, outbox: Outbox) -> None:
        self.keeping = False
        self.heading = self.charge = math.nan
        self.read_from: float | None = None  # at a stop: when the probe will have settled
        self.read: set[str] = set()  # the targets read at this stop
        self._boat, self._under_way, self._clock, self._out = boat, settings.under_way, clock, outbox
        self._frame, self._lake = site.frame, shapely.from_wkb(site.lake.wkb)
        shapely.prepare(self._lake)  # a copy, since a prepared shape cannot be shared with the jobs' thread
        reach = FAR_METRES + settings.area.approach
        self._bounds = (np.array(site.lake.bounds) + reach * np.array([-1, -1, 1, 1])).tolist()
        self._targets = {target.name: target for target in settings.targets}
        self._sensors = BoatSensors(boat, settings.targets)
        self._heading_from: Point | None = None
        self._latest: dict[str, tuple[float, float]] = {}  # time and value, by target
        self._breaks: deque[tuple[float, str]] = deque([(-math.inf, "")], maxlen=50)  # since when, and why
        self._last_counted: dict[str, float] = {}  # value, by target
        self._unsettled: dict[str, float] = {}  # since when, by target

    @property
    def position(self) -> Point | None:
        return self._sensors.positions.point

    @property
    def position_time(self) -> float:
        return self._sensors.positions.time

    @property
    def rejected_positions(self) -> dict[str, int]:
        return dict(self._sensors.positions.rejected)

    @property
    def latest(self) -> dict[str, LatestReading]:
        now = self._clock.now
        return {name: LatestReading(value, max(now - time, 0.0)) for name, (time, value) in self._latest.items()}

    def position_trouble(self) -> str:
        """Why there is no fresh position, or nothing."""
        return self._sensors.position_trouble(self._clock.now)

    def sensor_troubles(self) -> list[str]:
        """The sensors that are silent or unusable, in words."""
        return self._sensors.sensor_troubles(self._clock.now)

    def sensor_doubts(self) -> list[str]:
        """The sensors that may be faulty, though the water could explain what they read."""
        return self._sensors.sensor_doubts()

    def hear(self, reading: events.Reading) -> None:
        """Take a raw reading, which waits for the next position."""
        time = self._clock.convert(reading.time)
        self._latest[reading.target] = time, reading.value
        self._sensors.hear(time, reading.target, reading.value, keep=self.keeping)

    def immerse(self, event: events.Immersion) -> None:
        self._sensors.immerse(self._clock.convert(event.time), event.wet)

    def locate(self, event: events.Fix | events.Pose) -> None:
        """Take a position, or count it as rejected."""
        positions = self._sensors.positions
        if isinstance(event, events.Pose):
            x, y = event.x, event.y
        elif event.valid and (event.latitude or event.longitude):
            x, y = self._frame.to_local(event.latitude, event.longitude)
        else:
            positions.reject("no fix")
            return
        x0, y0, x1, y1 = self._bounds
        if not (x0 <= x <= x1 and y0 <= y <= y1):
            positions.reject("far from the lake" if math.isfinite(x + y) else "not a number")
            return
        positions.add(self._clock.convert(event.time), (x, y))
        here, before = positions.point, self._heading_from
        if here and (before is None or math.dist(before, here) >= PLACE_METRES):
            self.heading = math.atan2(here[1] - before[1], here[0] - before[0]) if before else math.nan
            self._heading_from = here

    def break_track(self) -> None:
        """The clock was set back, so no reading is placed between the last position and the next."""
        self._sensors.positions.break_track()

    def set_break(self, reason: str) -> None:
        """From now on readings do not count, for this reason. With none, they do."""
        if reason != self._breaks[-1][1]:
            self._breaks.append((self._clock.now, reason))
            self._unsettled = dict.fromkeys(self._last_counted, self._clock.now)

    def log_readings(self, track: Track, final: bool = False) -> None:
        """Write the readings that can be placed by now; if `final`, all that wait."""
        for sample in self._sensors.decided(self._clock.now, final):
            sample.rejected = sample.rejected or self._not_working(sample) or self._unwanted(sample, track)
            self._out.write(sample)

    def log_place(self, track: Track, used: float, driven: bool, final: bool = False) -> float:
        """Write the position if it is due, with the `used` seconds of budget.

        Return the seconds to add to those: a boat that is not `driven` by us uses its budget only while it moves.
        """
        positions, extra = self._sensors.positions, 0.0
        if positions.point is None:
            return extra
        time, (x, y) = positions.time, positions.point
        if track.places:
            time = max(time, track.places[-1].time)
        if track.trip.home:
            last = track.places[-1]
            moved = math.hypot(x - last.x, y - last.y)
            if not final and moved < PLACE_METRES and used - last.used < PLACE_SECONDS:
                return extra
            if not driven and moved >= PLACE_METRES:
                extra = min(moved / self._boat.speed, time - last.time)
        elif self.position_trouble():
            return extra
        self._out.write(Place(time, self._boat.name, round(x, 3), round(y, 3), round(used + extra, 2)))
        return extra

    def log_charge(self, track: Track, low: float) -> None:
        """Write the charge if it has changed by a step, or fallen to `low`."""
        charge, shown = round(self.charge, 4), track.trip.shown
        if charge > 0 and (not abs(charge - shown) < CHARGE_STEP or charge <= low < shown):
            self._out.write(Charge(self._clock.now, self._boat.name, charge))

    def _not_working(self, sample: Sample) -> str:
        """Why the reading may be of air. A probe remembers air, unless it reads what it did before the break."""
        for since, reason in reversed(self._breaks):
            if since < sample.time:
                if reason:
                    return reason
                break
        name = sample.target
        if not shapely.intersects_xy(self._lake, sample.x, sample.y):
            self._unsettled = dict.fromkeys(self._last_counted, sample.time)
            return ON_LAND
        if sample.time > self._unsettled.get(name, math.inf):
            target, before = self._targets[name], self._last_counted[name]
            changed = abs(sample.value - before) > max(SETTLED_SHARE * abs(before), 2 * target.offset_std)
            if changed and sample.time < self._unsettled[name] + target.settling:
                return SETTLING
            del self._unsettled[name]
        self._last_counted[name] = sample.value
        return ""

    def _unwanted(self, sample: Sample, track: Track) -> str:
        for earlier in self._clock.earlier_passes(sample.time):
            was = track.at(earlier)
            if was and math.dist(was, (sample.x, sample.y)) <= REPLAY_METRES:
                return REPEATED  # a recording is being played again
        if self._under_way:
            return ""
        if self.read_from is None or sample.time < self.read_from:
            return BETWEEN_STOPS
        self.read.add(sample.target)
        return ""

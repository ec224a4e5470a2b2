"""One boat's raw streams: places each reading where the boat was, cleans it, and notices silence."""

import math
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable

from aas_ros.mission.records import Sample
from aas_ros.mission.sensors.cleaning import NO_POSITION, SENSOR_TROUBLE, Cleaner
from aas_ros.mission.site import Point
from aas_ros.settings import BoatSettings, Target

REPEATED = "time already covered"
HISTORY_SECONDS = 30.0  # how late a reading may arrive and still be placed
GLITCH_METRES, TOP_SPEED = 20.0, 25.0  # m, m/s


class Positions:
    """The recent good positions."""

    def __init__(self, max_gap: float) -> None:
        self.time = -math.inf
        self.point: Point | None = None
        self.rejected: Counter[str] = Counter()
        self.problem = ""  # why the newest position was rejected, if it was
        self._max_gap = max_gap
        self._suspect: Point | None = None
        self._times: list[float] = []
        self._points: list[Point] = []

    def add(self, time: float, point: Point) -> None:
        if time < self.time:
            return
        if self._is_glitch(time, point):
            self.reject("a sudden jump")
            return
        self.time, self.point, self.problem = time, point, ""
        self._times.append(time)
        self._points.append(point)
        if time - self._times[0] > 2 * HISTORY_SECONDS:
            old = max(bisect_left(self._times, time - HISTORY_SECONDS) - 1, 0)
            del self._times[:old], self._points[:old]

    def _is_glitch(self, time: float, point: Point) -> bool:
        """A jump that no boat could make is believed only once the next position agrees with it."""
        allowed, suspect = GLITCH_METRES + TOP_SPEED * (time - self.time), self._suspect
        self._suspect = None
        if not self._points or math.dist(point, self._points[-1]) <= allowed:
            return False
        if suspect and math.dist(point, suspect) <= allowed:
            self.break_track()
            return False
        self._suspect = point
        return True

    def break_track(self) -> None:
        """What comes next does not continue what came before, so no reading is placed between them."""
        self._times, self._points = [], []

    def reject(self, reason: str) -> None:
        self.rejected[reason] += 1
        self.problem = reason

    def at(self, time: float) -> Point | None:
        """Interpolate between two positions close in time; never extrapolate."""
        index = bisect_left(self._times, time)
        if index < len(self._times) and self._times[index] == time:
            return self._points[index]
        if not 0 < index < len(self._times) or self._times[index] - self._times[index - 1] > self._max_gap:
            return None
        share = (time - self._times[index - 1]) / (self._times[index] - self._times[index - 1])
        (x0, y0), (x1, y1) = self._points[index - 1 : index + 1]
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


class Channel:
    """One target's sensor on one boat."""

    def __init__(self, target: Target, topic: str) -> None:
        self.target, self.topic = target, topic
        self.cleaner = Cleaner(target)
        self.waiting: deque[tuple[Sample, bool]] = deque()  # for the next position, with whether the sonde was wet
        self.time, self.value = -math.inf, math.nan  # of the newest reading
        self.bad_since, self.bad_reason = math.inf, ""

    def note(self, sample: Sample) -> None:
        if sample.rejected in SENSOR_TROUBLE or sample.rejected == NO_POSITION:
            self.bad_since, self.bad_reason = min(self.bad_since, sample.time), sample.rejected
        elif not sample.rejected:
            self.bad_since = math.inf

    def trouble(self, now: float) -> str:
        if now - self.time > self.target.timeout:
            return f"no reading on {self.topic}"
        if now - self.bad_since > self.target.timeout:
            return f"no usable reading on {self.topic}: {self.bad_reason}"
        return ""


class BoatSensors:
    def __init__(self, boat: BoatSettings, targets: Iterable[Target]) -> None:
        self.positions = Positions(boat.position_timeout)
        self.channels = {target.name: Channel(target, boat.topic(target.topic)) for target in targets}
        self._boat = boat
        self._wet = boat.immersion_topic is None
        self._wet_time = -math.inf
        self._wet_timeout = max(channel.target.timeout for channel in self.channels.values())

    def immerse(self, time: float, wet: bool) -> None:
        self._wet, self._wet_time = wet, time

    def hear(self, time: float, target: str, value: float, keep: bool) -> None:
        """Take a reading. Unless `keep`, it only shows that the sensor is alive."""
        channel = self.channels[target]
        repeated = time < channel.time or (time == channel.time and value == channel.value)
        channel.time, channel.value = max(time, channel.time), value
        if keep:
            sample = Sample(time, self._boat.name, target, math.nan, math.nan, value, REPEATED if repeated else "")
            channel.waiting.append((sample, self._wet))

    def decided(self, now: float, final: bool = False) -> list[Sample]:
        """The readings that can now be placed, or never will be, as cleaning lets them go."""
        ready = math.inf if final else max(self.positions.time, now - self._boat.position_timeout)
        samples = []
        for channel in self.channels.values():
            while channel.waiting and channel.waiting[0][0].time <= ready:
                sample, wet = channel.waiting.popleft()
                if point := self.positions.at(sample.time):
                    sample.x, sample.y = round(point[0], 3), round(point[1], 3)
                samples += channel.cleaner.add(sample, wet)
            if final:
                samples += channel.cleaner.flush()
        for sample in samples:
            self.channels[sample.target].note(sample)
        return samples

    def position_trouble(self, now: float) -> str:
        if now - self.positions.time <= self._boat.position_timeout:
            return ""
        boat, problem = self._boat, self.positions.problem
        own = boat.position_topic is None and boat.link in ("mavros", "mavlink")
        source = f"from the {boat.link} link" if own else f"on {boat.topic(boat.position_topic or 'odom')}"
        return f"no usable position {source}: {problem}" if problem else f"no position {source}"

    def sensor_troubles(self, now: float) -> list[str]:
        troubles = [trouble for channel in self.channels.values() if (trouble := channel.trouble(now))]
        if self._boat.immersion_topic and now - self._wet_time > self._wet_timeout:
            troubles.insert(0, f"no reading on {self._boat.topic(self._boat.immersion_topic)}")
        return troubles

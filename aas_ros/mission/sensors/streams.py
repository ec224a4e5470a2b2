"""One boat's raw streams: places each reading where the boat was, refuses the useless, and notices silence."""

import math
from collections import deque
from collections.abc import Iterable

from aas_ros.mission.records import Sample
from aas_ros.mission.sensors.cleaning import IMPOSSIBLE, REPEATED, fault, impossible
from aas_ros.mission.sensors.positions import Positions
from aas_ros.settings import BoatSettings, Target

STREAM_REPEATS = 5  # a wet switch that has repeated itself this often is not latched, so its silence is a fault


class Channel:
    """One target's sensor on one boat."""

    def __init__(self, target: Target, topic: str) -> None:
        self.target, self.topic = target, topic
        self.waiting: deque[tuple[Sample, float]] = deque()  # for the next position, with the seconds since in air
        self.time, self.value = -math.inf, math.nan  # of the newest reading
        self.changed = self.dry = -math.inf  # when the value last changed, and when one was last read in air
        self._bad_since, self._bad_reason = math.inf, ""

    def release(self, until: float, positions: Positions) -> list[Sample]:
        """The waiting readings up to a time, each with its place and with the final reason against it, if any."""
        ready = []
        while self.waiting and self.waiting[0][0].time <= until:
            ready.append(self.waiting.popleft())
        if not ready:
            return []
        for (sample, since_dry), (x, y) in zip(ready, positions.at([each.time for each, _ in ready]), strict=True):
            sample.x, sample.y = x, y
            if sample.rejected:
                continue
            sample.rejected = fault(self.target, sample.value, x, since_dry)
            reason = sample.rejected or (IMPOSSIBLE if impossible(self.target, sample.value) else "")
            self._bad_since, self._bad_reason = min(self._bad_since, sample.time) if reason else math.inf, reason
        return [sample for sample, _ in ready]

    def trouble(self, now: float) -> str:
        """Why going on would gain nothing, if so."""
        if now - self.time > self.target.timeout:
            return f"no reading on {self.topic}"
        if now - self._bad_since > self.target.timeout:
            return f"no usable reading on {self.topic}: {self._bad_reason}"
        return ""

    def doubt(self) -> str:
        """A sign of a dead probe that the water could also give, if there is one."""
        target = self.target
        patience = target.timeout if self.value == 0 and target.zero_is_offline else target.stuck_seconds
        if 0 < patience < self.time - self.changed:
            return f"{self.topic} keeps reading exactly {self.value:g}: the probe may be offline or stuck"
        return ""


class BoatSensors:
    """A boat's positions, its wet switch and each target's channel."""

    def __init__(self, boat: BoatSettings, targets: Iterable[Target]) -> None:
        self.positions = Positions(boat.position_timeout)
        self.channels = {target.name: Channel(target, boat.topic(target.topic)) for target in targets}
        self._boat = boat
        self._wet = None if boat.immersion_topic else True  # None until the switch has been heard
        self._wet_time, self._wet_repeats = -math.inf, 0
        self._wet_timeout = max(channel.target.timeout for channel in self.channels.values())

    def immerse(self, time: float, wet: bool) -> None:
        """Take the wet switch's state. It holds until the next, since a latched switch speaks only when it changes."""
        self._wet_repeats += wet == self._wet and time - self._wet_time <= self._wet_timeout
        self._wet, self._wet_time = wet, time

    def hear(self, time: float, target: str, value: float, keep: bool) -> None:
        """Take a reading. Unless `keep`, it only shows that the sensor is alive."""
        channel = self.channels[target]
        repeated = time < channel.time or (time == channel.time and value == channel.value)
        if value != channel.value:
            channel.changed = max(time, channel.time)
        channel.time, channel.value = max(time, channel.time), value
        if self._wet is False:
            channel.dry = channel.time
        if keep:
            sample = Sample(time, self._boat.name, target, math.nan, math.nan, value, REPEATED if repeated else "")
            channel.waiting.append((sample, time - channel.dry if self._wet else 0.0))

    def decided(self, now: float, final: bool = False) -> list[Sample]:
        """The readings that can now be placed, or never will be. With `final`, all that are left."""
        until = math.inf if final else max(self.positions.time, now - self._boat.position_timeout)
        return [sample for channel in self.channels.values() for sample in channel.release(until, self.positions)]

    def position_trouble(self, now: float) -> str:
        """Why the boat's position is unknown, if it is."""
        if now - self.positions.time <= self._boat.position_timeout:
            return ""
        boat, problem = self._boat, self.positions.problem
        own = boat.position_topic is None and boat.link in ("mavros", "mavlink")
        source = f"from the {boat.link} link" if own else f"on {boat.topic(boat.position_topic or 'odom')}"
        return f"no usable position {source}: {problem}" if problem else f"no position {source}"

    def sensor_troubles(self, now: float) -> list[str]:
        """Reasons to hold the boat: moving would not mend them."""
        troubles = [trouble for channel in self.channels.values() if (trouble := channel.trouble(now))]
        fell_silent = self._wet_repeats >= STREAM_REPEATS and now - self._wet_time > self._wet_timeout
        if self._boat.immersion_topic and (self._wet is None or fell_silent):
            troubles.insert(0, f"no reading on {self._boat.topic(self._boat.immersion_topic)}")
        return troubles

    def sensor_doubts(self) -> list[str]:
        """Warnings for the operator. The boat goes on, since only other water can tell a dead probe from dead water."""
        return [doubt for channel in self.channels.values() if (doubt := channel.doubt())]

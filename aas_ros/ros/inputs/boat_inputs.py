"""Turn the topics of one boat into the mission's events."""

import math
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState, NavSatFix, NavSatStatus, Range

from aas_ros.core.errors import InputError
from aas_ros.io.message_fields import FieldPath
from aas_ros.mission.events import Battery, Depth, Event, Fix, Immersion, Pose, Reading
from aas_ros.ros.inputs.frames import MapFrame
from aas_ros.ros.inputs.subscriptions import TopicSource, to_seconds
from aas_ros.ros.launching.running import BaseNode
from aas_ros.settings import BoatSettings, Settings, Target

LINKS_WITH_POSITION = ("mavros", "mavlink")
NEAREST_ECHO = 0.01  # metres; a depth of 0 stands for no echo
SLOW_TIMEOUT = 30.0  # seconds of silence after which a battery, depth or immersion topic is reported


def position_topic(boat: BoatSettings) -> str | None:
    """None where the link supplies the position."""
    topic = boat.position_topic or (None if boat.link in LINKS_WITH_POSITION else "odom")
    return topic and boat.topic(topic)


class Inputs:
    """The position, sensor, immersion, battery and depth topics of every boat."""

    def __init__(self, node: BaseNode, settings: Settings, handle: Callable[[Event], None]) -> None:
        self.sources: list[TopicSource] = []
        self._node, self._settings, self._handle = node, settings, handle
        self._map = MapFrame(node, settings.map_frame)
        self._last_stamps: dict[str, float] = {}
        for boat in settings.boats:
            self._add_boat(boat)
        node.every(0.25, self._connect)

    def _connect(self) -> None:
        for source in self.sources:
            source.connect()

    def _add_boat(self, boat: BoatSettings) -> None:
        def add(topic: str, role: str, timeout: float, convert: Callable[[Any, float], Event]) -> None:
            def receive(message: Any, time: float) -> None:
                self._handle(convert(message, time))

            holds_state = role in ("immersion", "battery")
            self.sources.append(TopicSource(self._node, topic, boat.name, role, timeout, receive, holds_state))

        if topic := position_topic(boat):
            add(topic, "position", boat.position_timeout, lambda message, time: self._position(boat, message, time))
        for target in self._settings.targets:
            add(boat.topic(target.topic), f"{target.name} sensor", target.timeout, _reader(boat, target))
        if boat.immersion_topic:
            add(boat.topic(boat.immersion_topic), "immersion", SLOW_TIMEOUT, _immersion(boat, self._settings))
        if boat.battery_topic:
            add(boat.topic(boat.battery_topic), "battery", SLOW_TIMEOUT, lambda *dated: _battery(boat, *dated))
        if boat.depth_topic:
            add(boat.topic(boat.depth_topic), "depth", SLOW_TIMEOUT, _depth(boat))

    def _position(self, boat: BoatSettings, message: Any, time: float) -> Event:
        if not isinstance(message, NavSatFix | Odometry):
            raise InputError(f"its type is {type(message).__name__}, not NavSatFix or Odometry")
        stamp, last = to_seconds(message.header.stamp), self._last_stamps.get(boat.name)
        self._last_stamps[boat.name] = stamp
        if stamp == last and stamp not in (0, time):  # a driver that repeats its last fix for ever
            raise InputError("its stamp has stopped")
        if isinstance(message, NavSatFix):
            valid = message.status.status >= NavSatStatus.STATUS_FIX
            return Fix(time, boat.name, message.latitude, message.longitude, valid)
        x, y = self._map.locate(message, boat.position_timeout)
        if self._settings.area.datum is None:
            raise InputError("odometry needs area.datum, the latitude and longitude of its map frame's origin")
        return Pose(time, boat.name, x, y)


def _reader(boat: BoatSettings, target: Target) -> Callable[[Any, float], Event]:
    field = FieldPath(target.field, target.code, target.code_field)
    return lambda message, time: Reading(time, boat.name, target.name, field.read(message))


def _immersion(boat: BoatSettings, settings: Settings) -> Callable[[Any, float], Event]:
    """An entry picked by code uses the `code_field` of the target on the same topic."""
    same_topic = (target for target in settings.targets if target.topic == boat.immersion_topic)
    field = FieldPath(boat.immersion_field, boat.immersion_code, next(same_topic, Target("")).code_field)
    return lambda message, time: Immersion(time, boat.name, field.read(message) > boat.immersion_above)


def _depth(boat: BoatSettings) -> Callable[[Any, float], Event]:
    field = FieldPath(boat.depth_field or "data", None, "")

    def convert(message: Any, time: float) -> Event:
        if boat.depth_field or not isinstance(message, Range):
            return Depth(time, boat.name, field.read(message))
        too_near = message.range == -math.inf  # REP 117
        return Depth(time, boat.name, max(message.min_range, NEAREST_ECHO) if too_near else message.range)

    return convert


def _battery(boat: BoatSettings, message: Any, time: float) -> Event:
    if not isinstance(message, BatteryState):
        raise InputError(f"its type is {type(message).__name__}, not BatteryState")
    share = message.percentage  # from 0 to 1, though some drivers send percent, and a negative number for unknown
    return Battery(time, boat.name, math.nan if share < 0 else share / 100 if share > 1.05 else share)

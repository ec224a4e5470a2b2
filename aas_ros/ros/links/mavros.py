"""ArduPilot Rover through MAVROS. It also gives position and battery."""

import math
from collections.abc import Callable
from typing import Any

from geographic_msgs.msg import GeoPoseStamped
from mavros_msgs.msg import (
    DebugValue,
    GlobalPositionTarget,
    HomePosition,
    State,
    StatusText,
    TimesyncStatus,
    WaypointList,
)
from mavros_msgs.srv import MessageInterval, VehicleInfoGet, WaypointPull
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, NavSatFix, NavSatStatus

from aas_ros.links.autopilot import BATTERY_STATUS, is_rover
from aas_ros.links.base import RETRY_SECONDS
from aas_ros.links.configuration import FenceItem
from aas_ros.links.ground_station import Text
from aas_ros.links.guided import GuidedLink
from aas_ros.links.telemetry import GlobalPosition, Gps, Heartbeat
from aas_ros.ros.launching.running import LATCHED
from aas_ros.settings import BoatSettings

# MAVROS's first state after it starts gives the mode only by number.
NUMBERED_MODES = {"CMODE(4)": "HOLD", "CMODE(15)": "GUIDED", "CMODE(16)": "INITIALISING"}
PARAMETER_SECONDS = 60.0  # MAVROS begins to fetch the parameters 10 s after it connects, and there are over a thousand


class Service:
    """A client that never blocks. A call replaces an unanswered one with the same `key`, so none pile up."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.client, self._kind = node.create_client(kind, name), kind
        self._pending: dict[object, Any] = {}

    def call(self, take: Callable[[Any], None] | None = None, key: object = None, **fields: Any) -> None:
        """Send a request with these fields, and hand its response to `take`."""
        if (earlier := self._pending.get(key)) is not None and not earlier.done():
            self.client.remove_pending_request(earlier)
        self._pending[key] = self.client.call_async(self._kind.Request(**fields))
        if take:
            self._pending[key].add_done_callback(lambda future: take(future.result()))


class MavrosLink(GuidedLink):
    """Uses the plugins that docs/deployment.md lists."""

    battery_message = BATTERY_STATUS

    def __init__(self, node: Node, boat: BoatSettings, listen_only: bool = False) -> None:
        super().__init__(boat, listen_only)
        self._node = node
        prefix = boat.topic(boat.mavros_namespace).rstrip("/")
        self._targets = node.create_publisher(GeoPoseStamped, f"{prefix}/setpoint_position/global", 10)
        self._texts = node.create_publisher(StatusText, f"{prefix}/statustext/send", 10)
        self._values = node.create_publisher(DebugValue, f"{prefix}/debug_value/send", 10)
        self._intervals = Service(node, MessageInterval, f"{prefix}/set_message_interval")
        self._vehicle_info = Service(node, VehicleInfoGet, f"{prefix}/vehicle_info_get")
        self._parameters = Service(node, GetParameters, f"{prefix}/param/get_parameters")
        self._fence_pull = Service(node, WaypointPull, f"{prefix}/geofence/pull")
        self._is_rover: bool | None = None
        self._vehicle_requested_at = -math.inf
        telemetry = self.telemetry
        # Best-effort, as most of these are. Volatile, or MAVROS would replay its last ten states as news.
        self._subscriptions = [
            node.create_subscription(kind, f"{prefix}/{topic}", callback, qos_profile_sensor_data)
            for kind, topic, callback in (
                (State, "state", self._take_state),
                (NavSatFix, "global_position/global", lambda fix: telemetry.estimate.put(_place(fix))),
                (NavSatFix, "global_position/raw/fix", self._take_gps),
                (GlobalPositionTarget, "setpoint_raw/target_global", lambda to: telemetry.echo.put(_place(to))),
                (BatteryState, "battery", self._take_battery),
                (TimesyncStatus, "timesync_status", lambda sync: telemetry.uptime.put(sync.remote_timestamp_ns / 1e9)),
                (WaypointList, "geofence/fences", self._take_fence),
            )
        ]
        home = node.create_subscription(HomePosition, f"{prefix}/home_position/home", self._take_home, LATCHED)
        self._subscriptions.append(home)
        self.address = self._subscriptions[0].topic_name

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        for service in (self._intervals, self._vehicle_info, self._parameters, self._fence_pull):
            self._node.destroy_client(service.client)
        for publisher in (self._targets, self._texts, self._values):
            self._node.destroy_publisher(publisher)

    @property
    def fence_seconds(self) -> float:
        has_plugins = self._parameters.client.service_is_ready() and self._fence_pull.client.service_is_ready()
        return PARAMETER_SECONDS if has_plugins else super().fence_seconds

    def _take_state(self, state: State) -> None:
        if state.connected:  # `state.guided` is no use: it is also true in AUTO and RTL
            self.telemetry.heartbeat.put(Heartbeat(state.armed, NUMBERED_MODES.get(state.mode, state.mode)))
        else:
            self.telemetry.heartbeat.value = None

    def _take_gps(self, fix: NavSatFix) -> None:
        self.telemetry.gps.put(Gps(_place(fix), fix.status.status >= NavSatStatus.STATUS_FIX))

    def _take_battery(self, battery: BatteryState) -> None:
        if battery.location in ("", "id0"):  # all batteries share the topic
            self.telemetry.charge.put(battery.percentage)

    def _take_fence(self, fence: WaypointList) -> None:
        self.configuration.fence_items = [
            FenceItem(item.command, item.param1, GlobalPosition(item.x_lat, item.y_long)) for item in fence.waypoints
        ]

    def _take_home(self, home: HomePosition) -> None:
        self.configuration.home = _place(home.geo)

    def _take_vehicle(self, response: Any) -> None:
        for vehicle in response.vehicles:
            self._is_rover = is_rover(vehicle.autopilot, vehicle.type)

    def _receive(self) -> str:
        if self.telemetry.heartbeat.value is None:
            self._is_rover, self._vehicle_requested_at = None, -math.inf
            return ""
        if not self._targets.get_subscription_count():
            return f"no MAVROS listens on {self._targets.topic_name}"
        if self._is_rover is None:
            due = self._elapsed - self._vehicle_requested_at >= RETRY_SECONDS
            if due and self._vehicle_info.client.service_is_ready():  # an earlier call would be lost
                self._vehicle_requested_at = self._elapsed
                self._vehicle_info.call(self._take_vehicle)
            return f"no answer from {self._vehicle_info.client.srv_name}"
        return "" if self._is_rover else f"the vehicle on {self.address} is not ArduPilot Rover"

    def _transmit(self, target: GlobalPosition) -> None:
        message = GeoPoseStamped()  # Rover ignores the altitude, and the heading of a position target
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.pose.position.latitude, message.pose.position.longitude = map(float, target)
        self._targets.publish(message)

    def _request(self, message_id: int, rate: float) -> None:
        self._intervals.call(key=message_id, message_id=message_id, message_rate=float(rate))

    def _request_parameters(self, names: list[str]) -> None:
        def take(response: Any) -> None:
            for name, value in zip(names, response.values, strict=False):
                if value.type != ParameterType.PARAMETER_NOT_SET:
                    whole = value.type == ParameterType.PARAMETER_INTEGER
                    self.configuration.parameters[name] = value.integer_value if whole else value.double_value

        self._parameters.call(take, names=names)

    def _request_fence(self) -> None:
        self._fence_pull.call()  # the items come on their topic

    def _send_text(self, text: Text) -> None:
        self._texts.publish(StatusText(severity=text.severity, text=text.words))

    def _send_reading(self, name: str, value: float) -> None:
        message = DebugValue(type=DebugValue.TYPE_NAMED_VALUE_FLOAT, name=name, value_float=float(value))
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._values.publish(message)


def _place(message: Any) -> GlobalPosition:
    return GlobalPosition(message.latitude, message.longitude)

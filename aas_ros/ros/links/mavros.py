"""ArduPilot Rover through MAVROS. It also gives position and battery."""

from typing import Any

from geographic_msgs.msg import GeoPoseStamped
from mavros_msgs.msg import GlobalPositionTarget, State
from mavros_msgs.srv import MessageInterval
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, NavSatFix, NavSatStatus

from aas_ros.links.guided import BATTERY_STATUS, GuidedLink
from aas_ros.links.telemetry import GlobalPosition, Gps, Heartbeat
from aas_ros.settings import BoatSettings


class MavrosLink(GuidedLink):
    battery_message = BATTERY_STATUS

    def __init__(self, node: Node, boat: BoatSettings, listen_only: bool = False) -> None:
        super().__init__(boat, listen_only)
        self._node = node
        prefix = boat.topic(boat.mavros_namespace).rstrip("/")
        self._targets = node.create_publisher(GeoPoseStamped, f"{prefix}/setpoint_position/global", 10)
        self._intervals = node.create_client(MessageInterval, f"{prefix}/set_message_interval")
        self._requests: dict[int, Any] = {}
        self._connected = False
        # Best-effort, as most of these are. Volatile, or MAVROS would replay its last ten states as news.
        self._subscriptions = [
            node.create_subscription(kind, f"{prefix}/{topic}", callback, qos_profile_sensor_data)
            for kind, topic, callback in (
                (State, "state", self._take_state),
                (NavSatFix, "global_position/global", lambda fix: self.telemetry.estimate.put(_place(fix))),
                (NavSatFix, "global_position/raw/fix", self._take_gps),
                (GlobalPositionTarget, "setpoint_raw/target_global", lambda to: self.telemetry.echo.put(_place(to))),
                (BatteryState, "battery", self._take_battery),
            )
        ]

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._node.destroy_client(self._intervals)
        self._node.destroy_publisher(self._targets)

    def _take_state(self, state: State) -> None:
        self._connected = state.connected
        if state.connected:  # `state.guided` is no use: it is also true in AUTO and RTL
            self.telemetry.heartbeat.put(Heartbeat(state.armed, state.mode))

    def _take_gps(self, fix: NavSatFix) -> None:
        self.telemetry.gps.put(Gps(_place(fix), fix.status.status >= NavSatStatus.STATUS_FIX))

    def _take_battery(self, battery: BatteryState) -> None:
        if battery.location in ("", "id0"):  # all batteries share the topic
            self.telemetry.charge.put(battery.percentage)

    def _receive(self) -> str:
        if not (self._connected and self.telemetry.heartbeat.value):
            return f"no heartbeat from the autopilot on {self._subscriptions[0].topic_name}"
        if not self._targets.get_subscription_count():
            return f"no MAVROS listens on {self._targets.topic_name}"
        return ""

    def _transmit(self, target: GlobalPosition) -> None:
        message = GeoPoseStamped()  # Rover ignores the altitude, and the heading of a position target
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.pose.position.latitude, message.pose.position.longitude = map(float, target)
        self._targets.publish(message)

    def _request(self, message_id: int, rate: float) -> None:
        if earlier := self._requests.pop(message_id, None):
            self._intervals.remove_pending_request(earlier)
        request = MessageInterval.Request(message_id=message_id, message_rate=float(rate))
        self._requests[message_id] = self._intervals.call_async(request)


def _place(message: Any) -> GlobalPosition:
    return GlobalPosition(message.latitude, message.longitude)

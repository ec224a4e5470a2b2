"""ArduPilot Rover over MAVLink, with nothing in between. It also gives position, battery and depth."""

import math
from typing import Any

from pymavlink.dialects.v20 import common as mavlink
from pymavlink.mavutil import mode_mapping_rover

from aas_ros.links.autopilot import is_rover
from aas_ros.links.configuration import FenceItem
from aas_ros.links.ground_station import Text
from aas_ros.links.guided import GuidedLink
from aas_ros.links.port import Port
from aas_ros.links.telemetry import GlobalPosition, Gps, Heartbeat
from aas_ros.settings import BoatSettings

POSITION_ONLY = 3580  # the type mask that ignores all but latitude and longitude
AUTOPILOT = mavlink.MAV_COMP_ID_AUTOPILOT1
FENCE = mavlink.MAV_MISSION_TYPE_FENCE
ITEMS_AT_ONCE = 8  # of the fence; their answers fit the autopilot's smallest serial buffer


class MavlinkLink(GuidedLink):
    """Speaks as the vehicle's onboard computer. Posing as a ground station would mask the link-loss failsafe."""

    optional_messages = (mavlink.MAVLINK_MSG_ID_DISTANCE_SENSOR,)

    def __init__(self, boat: BoatSettings, listen_only: bool = False) -> None:
        super().__init__(boat, listen_only)
        self._port = Port(boat.connection, boat.baud)
        self.address = self._port.address
        self._system = boat.system_id
        self._mav = mavlink.MAVLink(self._port, self._system or 1, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._mav.robust_parsing = True
        self._wrong_vehicle = ""
        self._download: list[FenceItem | None] = []  # the fence, while it is being read
        self._items_due: set[int] = set()
        self._greeted_at = -math.inf

    def close(self) -> None:
        self._port.close()

    def _receive(self) -> str:
        for message in self._mav.parse_buffer(self._port.read(self._elapsed)) or ():
            if message.get_srcComponent() == AUTOPILOT:
                self._take(message)
        if self._elapsed - self._greeted_at >= 1:  # routers, and the far end of udpout, answer only those they hear
            self._greeted_at = self._elapsed
            self._mav.heartbeat_send(
                mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE
            )
        return self._port.trouble or self._wrong_vehicle

    def _take(self, message: Any) -> None:
        kind, telemetry = message.get_type(), self.telemetry
        if kind == "HEARTBEAT" and message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
            self._take_heartbeat(message)
        elif message.get_srcSystem() != self._system:
            return
        elif kind == "GLOBAL_POSITION_INT":
            telemetry.uptime.put(message.time_boot_ms / 1000)
            telemetry.estimate.put(_place(message.lat, message.lon))
        elif kind == "GPS_RAW_INT":
            telemetry.gps.put(Gps(_place(message.lat, message.lon), message.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX))
        elif kind == "POSITION_TARGET_GLOBAL_INT":
            telemetry.echo.put(_place(message.lat_int, message.lon_int))
        elif kind == "SYS_STATUS":
            telemetry.charge.put(message.battery_remaining / 100)
        elif kind == "DISTANCE_SENSOR" and message.orientation == mavlink.MAV_SENSOR_ROTATION_PITCH_270:
            telemetry.depth.put(message.current_distance / 100)
        elif kind == "PARAM_VALUE":
            self.configuration.parameters[message.param_id] = message.param_value
        elif kind == "HOME_POSITION":
            self.configuration.home = _place(message.latitude, message.longitude)
        elif kind in ("MISSION_COUNT", "MISSION_ITEM_INT") and message.mission_type == FENCE:
            self._take_fence(message)

    def _take_heartbeat(self, message: Any) -> None:
        system = message.get_srcSystem()
        if self._system is None:
            self._system = self._mav.srcSystem = system
        if system != self._system:
            if self.boat.system_id is None:
                first, second = sorted((system, self._system))
                self._wrong_vehicle = f"vehicles {first} and {second} share {self.address}: set boat.system_id"
        elif not is_rover(message.autopilot, message.type):
            self._wrong_vehicle = f"vehicle {system} on {self.address} is not ArduPilot Rover"
        else:
            mode = mode_mapping_rover.get(message.custom_mode, str(message.custom_mode))
            self.telemetry.heartbeat.put(Heartbeat(bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED), mode))

    def _take_fence(self, message: Any) -> None:
        """Fetch the items a few at a time. A count that comes again, after a loss, resumes the download."""
        if message.target_component != self._mav.srcComponent:
            return
        if message.get_type() == "MISSION_COUNT":
            self._items_due.clear()
            if message.count != len(self._download):
                self._download = [None] * message.count
        elif message.seq in self._items_due:
            self._items_due.remove(message.seq)
            self._download[message.seq] = FenceItem(message.command, message.param1, _place(message.x, message.y))
        else:
            return
        missing = [index for index, item in enumerate(self._download) if item is None]
        if not missing:
            self.configuration.fence_items, self._download = [item for item in self._download if item], []
            self._mav.mission_ack_send(self._mav.srcSystem, AUTOPILOT, mavlink.MAV_MISSION_ACCEPTED, FENCE)
        elif not self._items_due:
            self._items_due.update(missing[:ITEMS_AT_ONCE])
            for index in missing[:ITEMS_AT_ONCE]:
                self._mav.mission_request_int_send(self._mav.srcSystem, AUTOPILOT, index, FENCE)

    def _transmit(self, target: GlobalPosition) -> None:
        frame = mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT
        latitude, longitude = round(target.latitude * 1e7), round(target.longitude * 1e7)
        ignored = [0.0] * 9  # altitude, velocity, acceleration, yaw and its rate
        self._mav.set_position_target_global_int_send(
            0, self._mav.srcSystem, AUTOPILOT, frame, POSITION_ONLY, latitude, longitude, *ignored
        )

    def _request(self, message_id: int, rate: float) -> None:
        self._command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, message_id, 1e6 / rate)

    def _request_parameters(self, names: list[str]) -> None:
        for name in names:
            self._mav.param_request_read_send(self._mav.srcSystem, AUTOPILOT, name.encode(), -1)

    def _request_fence(self) -> None:
        self._command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_HOME_POSITION)
        self._mav.mission_request_list_send(self._mav.srcSystem, AUTOPILOT, FENCE)

    def _send_text(self, text: Text) -> None:
        self._mav.statustext_send(text.severity, text.words.encode())

    def _send_reading(self, name: str, value: float) -> None:
        self._mav.named_value_float_send(round(1000 * (self.telemetry.uptime.value or 0)), name.encode(), value)

    def _command(self, command: int, first: float, second: float = 0.0) -> None:
        self._mav.command_long_send(self._mav.srcSystem, AUTOPILOT, command, 0, first, second, 0, 0, 0, 0, 0)


def _place(latitude: int, longitude: int) -> GlobalPosition:
    return GlobalPosition(latitude / 1e7, longitude / 1e7)

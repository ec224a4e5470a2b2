"""ArduPilot Rover over MAVLink, with nothing in between. It also gives position and battery."""

import math
from typing import Any

from pymavlink.dialects.v20 import common as mavlink
from pymavlink.mavutil import mode_mapping_rover

from aas_ros.links.guided import GuidedLink
from aas_ros.links.port import Port
from aas_ros.links.telemetry import GlobalPosition, Gps, Heartbeat
from aas_ros.settings import BoatSettings

POSITION_ONLY = 3580  # the type mask that ignores all but latitude and longitude
ROVERS = (mavlink.MAV_TYPE_SURFACE_BOAT, mavlink.MAV_TYPE_GROUND_ROVER)
AUTOPILOT = mavlink.MAV_COMP_ID_AUTOPILOT1
RESTART_MS = 3000  # a step back in the autopilot's clock that is more than a late packet


class MavlinkLink(GuidedLink):
    """Speaks as the vehicle's onboard computer. Posing as a ground station would mask the link-loss failsafe."""

    def __init__(self, boat: BoatSettings, listen_only: bool = False) -> None:
        super().__init__(boat, listen_only)
        self._port = Port(boat.connection, boat.baud)
        self._system = boat.system_id
        self._mav = mavlink.MAVLink(self._port, self._system or 1, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._mav.robust_parsing = True
        self._wrong_vehicle = ""
        self._boot_ms = 0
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
        silent = "" if self.telemetry.heartbeat.value else f"no heartbeat from the autopilot on {self._port.address}"
        return self._port.trouble or self._wrong_vehicle or silent

    def _take(self, message: Any) -> None:
        kind, telemetry = message.get_type(), self.telemetry
        if kind == "HEARTBEAT" and message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
            self._take_heartbeat(message)
        elif message.get_srcSystem() != self._system:
            return
        elif kind == "GLOBAL_POSITION_INT":
            if message.time_boot_ms < self._boot_ms - RESTART_MS:
                self._note_restart()
            self._boot_ms = message.time_boot_ms
            telemetry.estimate.put(_place(message.lat, message.lon))
        elif kind == "GPS_RAW_INT":
            telemetry.gps.put(Gps(_place(message.lat, message.lon), message.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX))
        elif kind == "POSITION_TARGET_GLOBAL_INT":
            telemetry.echo.put(_place(message.lat_int, message.lon_int))
        elif kind == "SYS_STATUS":
            telemetry.charge.put(message.battery_remaining / 100)

    def _take_heartbeat(self, message: Any) -> None:
        system = message.get_srcSystem()
        if self._system is None:
            self._system = self._mav.srcSystem = system
        if system != self._system:
            if self.boat.system_id is None:
                first, second = sorted((system, self._system))
                self._wrong_vehicle = f"vehicles {first} and {second} share {self._port.address}: set boat.system_id"
        elif message.autopilot != mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA or message.type not in ROVERS:
            self._wrong_vehicle = f"vehicle {system} on {self._port.address} is not ArduPilot Rover"
        else:
            mode = mode_mapping_rover.get(message.custom_mode, str(message.custom_mode))
            self.telemetry.heartbeat.put(Heartbeat(bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED), mode))

    def _transmit(self, target: GlobalPosition) -> None:
        frame = mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT
        latitude, longitude = round(target.latitude * 1e7), round(target.longitude * 1e7)
        ignored = [0.0] * 9  # altitude, velocity, acceleration, yaw and its rate
        self._mav.set_position_target_global_int_send(
            0, self._mav.srcSystem, AUTOPILOT, frame, POSITION_ONLY, latitude, longitude, *ignored
        )

    def _request(self, message_id: int, rate: float) -> None:
        command = mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
        self._mav.command_long_send(self._mav.srcSystem, AUTOPILOT, command, 0, message_id, 1e6 / rate, 0, 0, 0, 0, 0)


def _place(latitude: int, longitude: int) -> GlobalPosition:
    return GlobalPosition(latitude / 1e7, longitude / 1e7)

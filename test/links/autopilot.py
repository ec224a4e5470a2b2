"""A stand-in for ArduPilot Rover 4.6 on a boat, with the habits that matter to us, and its MAVLink port on loopback."""

import contextlib
import math
import socket

from pymavlink.dialects.v20 import common as mavlink

from aas_ros.mission.geo import Frame

FRAME = Frame(46.25, -89.5)
MODES = {"MANUAL": 0, "HOLD": 4, "AUTO": 10, "RTL": 11, "GUIDED": 15, "INITIALISING": 16}
POSITION, GPS, ECHO, DEPTH = 33, 24, 87, 132
DEFAULTS = {  # Rover 4.6's
    **{"FENCE_ENABLE": 0, "FENCE_TYPE": 6, "FENCE_RADIUS": 300.0, "FENCE_MARGIN": 2.0, "FENCE_ACTION": 1},
    **{"AVOID_ENABLE": 3, "OA_TYPE": 0, "GUID_OPTIONS": 0, "SRTL_POINTS": 300},
    **{"FRAME_CLASS": 1, "WP_SPEED": 2.0, "CRUISE_SPEED": 2.0, "WP_RADIUS": 2.0},
    **{"FS_ACTION": 2, "FS_THR_ENABLE": 1, "FS_GCS_ENABLE": 0, "FS_EKF_ACTION": 1, "FS_CRASH_CHECK": 0},
    **{"BATT_MONITOR": 0, "BATT_CAPACITY": 3300, "BATT_LOW_VOLT": 0.0, "BATT_LOW_MAH": 0.0},
    **{"BATT_FS_LOW_ACT": 0, "BATT_FS_CRT_ACT": 0},
}
RECOMMENDED = DEFAULTS | {
    **{"FRAME_CLASS": 2, "FENCE_ENABLE": 1, "FENCE_TYPE": 4, "FENCE_ACTION": 3, "SRTL_POINTS": 500, "FS_ACTION": 0},
    **{"BATT_MONITOR": 4, "BATT_LOW_VOLT": 10.5, "BATT_FS_LOW_ACT": 3},
}


def polygon(corners, inside=True):
    """A fence's items: (command, size, latitude, longitude)."""
    return [(5001 if inside else 5002, len(corners), *FRAME.to_degrees(*corner)) for corner in corners]


def circle(centre, radius, inside=True):
    return [(5003 if inside else 5004, radius, *FRAME.to_degrees(*centre))]


class Hull:
    """A boat that drives straight at its goal."""

    def __init__(self, speed=2.0, position=(0.0, 0.0)):
        self.speed, self.position = speed, position
        self.goal = None
        self.goals = []  # every one that it was sent, obeyed or not
        self.track = [position]

    def drive(self, goal, seconds):
        """Return whether it has arrived."""
        distance = math.dist(self.position, goal)
        share = min(self.speed * seconds / distance, 1.0) if distance else 1.0
        self.position = tuple(a + share * (b - a) for a, b in zip(self.position, goal, strict=True))
        self.track.append(self.position)
        return share == 1.0


class Rover(Hull):
    def __init__(self, speed=2.0, position=(0.0, 0.0)):
        super().__init__(speed, position)
        self.armed, self.mode = True, "GUIDED"
        self.loiter = position
        self.has_fix, self.had_fix = True, True
        self.estimate_error = 0.0  # metres east; it grows while there is no fix
        self.charge = 80  # percent, or -1 if unknown
        self.drops = 0  # targets still to be dropped without a word
        self.silent = False
        self.uptime = 100.0
        self.intervals = {}  # by message id; every stream rate is zero at first
        self.kind = mavlink.MAV_TYPE_SURFACE_BOAT
        self.parameters, self.fence, self.home = dict(DEFAULTS), [], position
        self.depth = None  # metres, if it has a sounder
        self.texts, self.values = [], []  # passed on to the ground station
        self._due = {}

    def set_mode(self, mode):
        self.mode, self.goal, self.loiter = mode, None, self.position

    def reboot(self):
        self.set_mode("INITIALISING")
        self.armed, self.uptime, self.intervals, self._due = False, 0.0, {}, {}

    def take_target(self, latitude, longitude):
        """Disarmed, it keeps the target for later."""
        self.goals.append(FRAME.to_local(latitude, longitude))
        if self.drops:
            self.drops -= 1
        elif self.mode == "GUIDED":
            self.goal = self.goals[-1]

    def step(self, seconds):
        """Move, and return the ids of the messages that are due."""
        self.uptime += seconds
        self.estimate_error += 0.0 if self.has_fix else seconds
        if self.armed and self.mode == "GUIDED":
            arrived = self.drive(self.goal or self.loiter, seconds)
            if self.goal and arrived:
                self.goal, self.loiter = None, (self.position[0] + 1.0, self.position[1])
        intervals = {mavlink.MAVLINK_MSG_ID_HEARTBEAT: 1.0, **self.intervals}
        due = [key for key in intervals if self.uptime >= self._due.get(key, 0.0)]
        self._due.update({key: self.uptime + intervals[key] - 1e-6 for key in due})
        return [] if self.silent else [key for key in due if key != ECHO or self.mode == "GUIDED"]

    @property
    def estimate(self):
        return (
            FRAME.to_degrees(self.position[0] + self.estimate_error, self.position[1]) if self.had_fix else (0.0, 0.0)
        )

    @property
    def gps(self):
        return FRAME.to_degrees(*self.position) if self.had_fix else (0.0, 0.0)

    @property
    def echo(self):
        return FRAME.to_degrees(*(self.goal or self.loiter))


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Udp:
    """Sends to `peer`, or else to whoever spoke last."""

    def __init__(self, peer=None):
        self.peer = peer
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)

    def read(self):
        data = b""
        with contextlib.suppress(BlockingIOError):
            while True:
                packet, self.peer = self.socket.recvfrom(4096)
                data += packet
        return data

    def write(self, data):
        if self.peer:
            self.socket.sendto(data, self.peer)

    def close(self):
        self.socket.close()


class Autopilot:
    """A Rover that speaks MAVLink over `wire`, on which a ground station's heartbeat is heard too."""

    def __init__(self, rover, wire, system=7):
        self.rover, self.wire, self.system = rover, wire, system
        self.received = []
        self.loses = lambda message: False
        self._mav = mavlink.MAVLink(wire, system, 1)
        self._station = mavlink.MAVLink(wire, 255, 190)

    def step(self, seconds):
        self.listen()
        for message_id in self.rover.step(seconds):
            self._send(message_id)

    def listen(self):
        for message in self._mav.parse_buffer(self.wire.read()) or ():
            self.received.append(message)
            for_us = getattr(message, "target_system", self.system) == self.system
            if for_us and not self.rover.silent and not self.loses(message):
                self._take(message)

    def _take(self, message):
        rover, mav, kind = self.rover, self._mav, message.get_type()
        sender = message.get_srcSystem(), message.get_srcComponent()
        if kind == "COMMAND_LONG" and message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            rover.intervals[int(message.param1)] = message.param2 / 1e6
        elif kind == "COMMAND_LONG" and (message.command, message.param1) == (mavlink.MAV_CMD_REQUEST_MESSAGE, 242):
            mav.home_position_send(*_integers(FRAME.to_degrees(*rover.home)), 0, 0, 0, 0, [0] * 4, 0, 0, 0)
        elif kind == "SET_POSITION_TARGET_GLOBAL_INT":
            assert (message.type_mask, message.coordinate_frame) == (3580, 6)
            rover.take_target(message.lat_int / 1e7, message.lon_int / 1e7)
        elif kind == "PARAM_REQUEST_READ" and message.param_id in rover.parameters:
            mav.param_value_send(message.param_id.encode(), rover.parameters[message.param_id], 9, 1000, 65535)
        elif kind == "MISSION_REQUEST_LIST":
            mav.mission_count_send(*sender, len(rover.fence), message.mission_type)
        elif kind == "MISSION_REQUEST_INT":
            command, size, *place = rover.fence[message.seq]
            item = [message.seq, 0, command, 0, 0, size, 0, 0, 0, *_integers(place), 0]
            mav.mission_item_int_send(*sender, *item, message.mission_type)
        elif kind == "STATUSTEXT":
            rover.texts.append((message.severity, message.text))
        elif kind == "NAMED_VALUE_FLOAT":
            rover.values.append((message.name, message.value))

    def _send(self, message_id):
        rover, mav, boot_ms = self.rover, self._mav, int(self.rover.uptime * 1000)
        if message_id == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
            flags = 1 + 128 * rover.armed + 8 * (rover.mode in ("GUIDED", "AUTO", "RTL"))
            mav.heartbeat_send(rover.kind, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, flags, MODES[rover.mode], 4)
            self._station.heartbeat_send(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)
        elif message_id == POSITION:
            mav.global_position_int_send(boot_ms, *_integers(rover.estimate), *[0] * 6)
        elif message_id == GPS:
            mav.gps_raw_int_send(boot_ms * 1000, 3 if rover.has_fix else 1, *_integers(rover.gps), *[0] * 6)
        elif message_id == ECHO:
            mav.position_target_global_int_send(boot_ms, 0, 65016, *_integers(rover.echo), *[0] * 9)
        elif message_id == mavlink.MAVLINK_MSG_ID_SYS_STATUS:
            mav.sys_status_send(0, 0, 0, 0, 16000, 100, rover.charge, *[0] * 6)
        elif message_id == DEPTH and rover.depth is not None:
            mav.distance_sensor_send(boot_ms, 20, 5000, 30, 0, 1, mavlink.MAV_SENSOR_ROTATION_NONE, 0)  # looks ahead
            mav.distance_sensor_send(boot_ms, 20, 5000, round(rover.depth * 100), 0, 0, 25, 0)


def _integers(place):
    return [round(degrees * 1e7) for degrees in place]

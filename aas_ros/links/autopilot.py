"""What the links to ArduPilot Rover do besides steering: measurements, the fence, and the ground station."""

import math
from abc import abstractmethod
from dataclasses import replace

from aas_ros.links.base import RETRY_SECONDS, Link
from aas_ros.links.configuration import FENCE_PARAMETERS, Configuration
from aas_ros.links.ground_station import GroundStation, Text
from aas_ros.links.telemetry import SILENCE, Latest, Telemetry
from aas_ros.mission.events import Battery, Depth, Fence, Fix
from aas_ros.settings import BoatSettings

# MAVLink message ids
SYS_STATUS, GPS_RAW_INT, GLOBAL_POSITION_INT, POSITION_TARGET_GLOBAL_INT, BATTERY_STATUS = 1, 24, 33, 87, 147
ARDUPILOT, GROUND_ROVER, SURFACE_BOAT = 3, 10, 11  # MAV_AUTOPILOT and MAV_TYPE
LOITER = 5.0  # metres within which a boat that holds its place stays
FENCE_SECONDS = 10.0


def is_rover(autopilot: int, vehicle_type: int) -> bool:
    """Whether a heartbeat's two fields name ArduPilot Rover. Its modes mean something else on other vehicles."""
    return autopilot == ARDUPILOT and vehicle_type in (GROUND_ROVER, SURFACE_BOAT)


class AutopilotLink(Link):
    """A subclass fills `telemetry` and `configuration`, and carries our requests and texts."""

    address: str  # where the autopilot should be heard
    battery_message = SYS_STATUS
    optional_messages: tuple[
        int, ...
    ] = ()  # most boats never send these, so they are asked for along with the position

    def __init__(self, boat: BoatSettings) -> None:
        super().__init__(boat)
        self.gives_position = boat.position_topic is None
        self.telemetry = Telemetry()
        self.configuration = Configuration()
        self.wanted_parameters: tuple[str, ...] = FENCE_PARAMETERS
        self._station = GroundStation()
        self._requested_at: dict[int, float] = {}
        self.fence: Fence | None = None  # as the mission last heard it
        self._fence_is_current = False
        self._awaits_fence = True  # and takes no goal until then
        self._heard_since = math.inf
        self._configuration_requested_at = -math.inf

    @abstractmethod
    def _receive(self) -> str:
        """Bring `telemetry` and `configuration` up to date. Return what is wrong with the connection, or ""."""

    @abstractmethod
    def _steer(self, trouble: str) -> None:
        """Report who is in control, and see the goal through. `trouble` says why the autopilot is not heard."""

    @abstractmethod
    def _request(self, message_id: int, rate: float) -> None:
        """Ask for a message so many times a second."""

    @abstractmethod
    def _request_parameters(self, names: list[str]) -> None:
        """Ask for the values of these parameters."""

    @abstractmethod
    def _request_fence(self) -> None:
        """Ask for the fence's items, and for the autopilot's home."""

    @abstractmethod
    def _send_text(self, text: Text) -> None:
        """Send a STATUSTEXT."""

    @abstractmethod
    def _send_reading(self, name: str, value: float) -> None:
        """Send a NAMED_VALUE_FLOAT."""

    def announce(self, text: str, warning: bool = False) -> None:
        if warning or self.reachable:  # other news would be stale by the time that it got through
            self._station.add_text(text, warning)

    def show_reading(self, target: str, value: float) -> None:
        self._station.add_reading(target, value)

    @property
    def still_reading(self) -> bool:
        """Whether the fence or some of `wanted_parameters` have not come, and still may."""
        done = self._fence_is_current and self.configuration.parameters.keys() >= set(self.wanted_parameters)
        return self.reachable and not done and self._elapsed - self._heard_since < self.fence_seconds

    @property
    def fence_seconds(self) -> float:
        """How long the parameters and the fence may take to come. The first goal waits for them."""
        return FENCE_SECONDS

    def _update(self) -> None:
        trouble = self._receive()
        self.telemetry.advance(self._elapsed)
        if not (trouble or self.telemetry.heartbeat.value):
            trouble = f"no heartbeat from the autopilot on {self.address}"
        self.reachable = not trouble
        self._heard_since = math.inf if trouble else min(self._heard_since, self._elapsed)
        self._report_measurements()
        if trouble:
            self._requested_at.clear()  # the autopilot forgets requests when it restarts
            self.telemetry.echo.value = self.telemetry.uptime.value = None
        else:
            self._request_silent_messages()
            self._read_configuration()
            for text in self._station.due_texts(self._elapsed):
                self._send_text(text)
            for name, value in self._station.due_readings(self._elapsed).items():
                self._send_reading(name, value)
        control = self._control
        self._steer(trouble)
        if self._control != control:  # arming moves the autopilot's home, and a fence is often set just before
            self._reread_configuration()
        self.telemetry.mark_read()

    def _report_measurements(self) -> None:
        estimate, charge, depth = self.telemetry.estimate, self.telemetry.charge, self.telemetry.depth
        heard_gps = math.isfinite(self.telemetry.gps.age)  # until then, a fix is neither good nor bad
        if self.gives_position and heard_gps and estimate.new and estimate.value:
            valid = self.telemetry.gps_agrees(LOITER + 2 * self.boat.speed)
            self._events.append(Fix(self._time, self.boat.name, *estimate.value, valid=valid))
        if self.boat.battery_topic is None and charge.new and charge.value is not None:
            self._events.append(Battery(self._time, self.boat.name, charge.value if charge.value >= 0 else math.nan))
        if self.boat.depth_topic is None and depth.new and depth.value is not None:
            self._events.append(Depth(self._time, self.boat.name, depth.value))

    def _request_silent_messages(self) -> None:
        """Ask for each message once, since stream rates may be zero, and again while it does not come."""
        telemetry, heartbeat = self.telemetry, self.telemetry.heartbeat.value
        wanted: list[tuple[int, float, Latest | None]] = [  # the id, the rate, and what should then be filled
            (GLOBAL_POSITION_INT, 5, telemetry.estimate),
            (GPS_RAW_INT, 5, telemetry.gps),
            (POSITION_TARGET_GLOBAL_INT, 4, telemetry.echo if heartbeat and heartbeat.mode == "GUIDED" else None),
            (self.battery_message, 1, telemetry.charge),
            *((message_id, 2, telemetry.estimate) for message_id in self.optional_messages),
        ]
        for message_id, rate, latest in wanted:
            asked = self._requested_at.get(message_id)
            if asked is None or (latest and latest.value is None and self._elapsed - asked >= SILENCE):
                self._requested_at[message_id] = self._elapsed
                self._request(message_id, rate)

    def _reread_configuration(self) -> None:
        if self._fence_is_current:
            self._fence_is_current, self._configuration_requested_at = False, -math.inf
            self.configuration.fence_items = None
            for name in FENCE_PARAMETERS:
                self.configuration.parameters.pop(name, None)

    def _read_configuration(self) -> None:
        """Ask for what is still unread, and pass on the fence once it is whole, if it has changed."""
        if not self._fence_is_current and (fence := self.configuration.fence(self._time, self.boat.name)):
            if self.fence is None or replace(self.fence, time=fence.time) != fence:
                self._events.append(fence)
            self.fence, self._fence_is_current, self._awaits_fence = fence, True, False
        ready = self.telemetry.heartbeat.value == (True, "GUIDED")  # until then it may have no home for its circle
        if self._awaits_fence and ready and self._elapsed - self._heard_since >= self.fence_seconds:
            self._awaits_fence = False
            self.announce("Fence not read: routes may cross it", warning=True)
        if self._elapsed - self._configuration_requested_at >= RETRY_SECONDS:
            self._configuration_requested_at = self._elapsed
            if unread := [name for name in self.wanted_parameters if name not in self.configuration.parameters]:
                self._request_parameters(unread)
            if not self._fence_is_current and (self.configuration.fence_items is None or not unread):
                self._request_fence()

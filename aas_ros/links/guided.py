"""Steering ArduPilot Rover in GUIDED mode, over MAVLink or MAVROS. It never arms and never changes mode.

Rover acknowledges no target and drops them in other modes, so only its echo shows what it will do. A target is sent
once, because repeats make a boat that has arrived wander. Rover keeps a target while disarmed and sets off when armed.
"""

import math
from abc import abstractmethod
from collections import deque
from dataclasses import dataclass

from aas_ros.links.base import ATTEMPTS, RETRY_SECONDS, Link
from aas_ros.links.telemetry import SILENCE, GlobalPosition, Latest, Telemetry, stopping_distance
from aas_ros.mission.events import Battery, Fix, Go, Halt
from aas_ros.settings import BoatSettings

# MAVLink message ids
SYS_STATUS, GPS_RAW_INT, GLOBAL_POSITION_INT, POSITION_TARGET_GLOBAL_INT, BATTERY_STATUS = 1, 24, 33, 87, 147
SAME = 0.05  # metres: targets travel as whole multiples of 1e-7 degrees
LOITER = 5.0  # metres within which a boat that holds its place stays
LEAD = 3.0  # metres by which a halt may lie ahead of the boat


@dataclass
class Order:
    """A target that the autopilot should be holding."""

    place: GlobalPosition
    go: Go | None  # None for a halt
    echo_before: GlobalPosition | None
    attempts: int = 0
    sent_at: float = -math.inf
    echoed: bool = False


class GuidedLink(Link):
    """A subclass fills `telemetry`, and carries targets and requests for messages."""

    battery_message = SYS_STATUS

    def __init__(self, boat: BoatSettings, listen_only: bool = False) -> None:
        super().__init__(boat)
        self.gives_position = boat.position_topic is None
        self.telemetry = Telemetry()
        self._listen_only = listen_only
        self._order: Order | None = None
        self._sent: deque[GlobalPosition] = deque(maxlen=8)
        self._echo: GlobalPosition | None = None
        self._leftover = True  # the autopilot may hold a goal that nobody wants, at first one of an earlier run
        self._steering = False  # we have sent a goal since the boat was last handed to us
        self._on_mission = False  # we have sent a goal, and no halt since
        self._overruled = False  # another station has sent a target since
        self._halt_failed = False
        self._requested_at: dict[int, float] = {}

    @abstractmethod
    def _receive(self) -> str:
        """Bring `telemetry` up to date. Return what is wrong with the connection, or ""."""

    @abstractmethod
    def _transmit(self, target: GlobalPosition) -> None:
        """Send a position target."""

    @abstractmethod
    def _request(self, message_id: int, rate: float) -> None:
        """Ask for a message so many times a second."""

    def send(self, go: Go) -> None:
        if self._ours:
            self._steering = self._on_mission = True
            self._give(GlobalPosition(go.latitude, go.longitude), go)

    def halt(self, halt: Halt) -> None:
        self._on_mission = False
        if self._ours:
            self._give(GlobalPosition(halt.latitude, halt.longitude), None)

    def _update(self) -> None:
        trouble = self._receive()
        self.telemetry.advance(self._elapsed)
        self._report_measurements()
        self._follow_mode()
        self._watch_for_other_stations()
        self._report_control(trouble or self._obstacle())
        if not self._ours and self._order and self._order.go:
            self._order, self._leftover = None, True
        if not trouble and (heartbeat := self.telemetry.heartbeat.value):
            self._request_silent_messages(heartbeat.mode)
            if heartbeat.mode == "GUIDED" and not self._overruled:
                self._cancel_unwanted_target(heartbeat.armed)
                self._follow_order()
        self.telemetry.mark_read()

    def _report_measurements(self) -> None:
        estimate, charge = self.telemetry.estimate, self.telemetry.charge
        heard_gps = math.isfinite(self.telemetry.gps.age)  # until then, a fix is neither good nor bad
        if self.gives_position and heard_gps and estimate.new and estimate.value:
            valid = self.telemetry.gps_agrees(LOITER + 2 * self.boat.speed)
            self._events.append(Fix(self._time, self.boat.name, *estimate.value, valid=valid))
        if self.boat.battery_topic is None and charge.new and charge.value is not None:
            self._events.append(Battery(self._time, self.boat.name, charge.value if charge.value >= 0 else math.nan))

    def _obstacle(self) -> str:
        heartbeat = self.telemetry.heartbeat.value
        if heartbeat is None:
            return "no heartbeat from the autopilot"
        if heartbeat.mode != "GUIDED":
            return f"mode is {heartbeat.mode}, not GUIDED"
        if not heartbeat.armed:
            return "disarmed"
        if self._overruled:
            return "another station sent the boat a target; switch to HOLD and back to GUIDED to hand it back"
        return ""

    def _follow_mode(self) -> None:
        heartbeat = self.telemetry.heartbeat.value
        if heartbeat is None:
            self._requested_at.clear()  # the autopilot forgets requests when it restarts
            return
        if heartbeat.mode == "INITIALISING":
            self._note_restart()
        if heartbeat.mode != "GUIDED":  # which discards the target
            self._order, self._leftover = None, False
            self._echo = self.telemetry.echo.value = None
        if heartbeat.mode != "GUIDED" or not heartbeat.armed:
            self._steering = self._overruled = False

    def _note_restart(self) -> None:
        if self._on_mission:
            self._on_mission = False
            self._report_fault("the autopilot restarted")

    def _watch_for_other_stations(self) -> None:
        """A ground station's "go here" is a takeover with no change of mode. A new loiter point is close by."""
        echo, position = self.telemetry.echo.value, self.telemetry.position
        if echo is None or echo == self._echo:
            return
        earlier, self._echo = self._echo, echo
        if not (self._steering and earlier and position) or any(echo.metres_to(place) <= SAME for place in self._sent):
            return
        if echo.metres_to(position) > LOITER + stopping_distance(self.boat.speed):
            self._overruled, self._order = True, None

    def _cancel_unwanted_target(self, armed: bool) -> None:
        """Replace it by the present position: the only target that is ever sent to a disarmed boat.

        A disarmed boat drifts or is carried, so there even a loiter point becomes a goal to set off for.
        """
        echo, position = self.telemetry.echo.value, self.telemetry.position
        if self._order or position is None:
            return
        interrupted = self._leftover and bool(self._sent)
        if interrupted or (echo and (self._leftover or not armed) and echo.metres_to(position) > LOITER):
            self._give(position, None)
        elif echo:
            self._leftover = False

    def _give(self, place: GlobalPosition, go: Go | None) -> None:
        if not self._listen_only:
            self._order, self._leftover = Order(place, go, self.telemetry.echo.value), False
            self._attempt(self._order)

    def _attempt(self, order: Order) -> None:
        if order.go is None:  # by the autopilot's own estimate, which it steers by even with no GPS
            order.place = self.telemetry.stopping_point(LEAD if self._ours else 0.0) or order.place
        order.attempts, order.sent_at, order.echoed = order.attempts + 1, self._elapsed, False
        self._sent.append(order.place)
        self._transmit(order.place)

    def _follow_order(self) -> None:
        order, echo = self._order, self.telemetry.echo.value
        if order is None:
            return
        miss = echo.metres_to(order.place) if echo else math.inf
        if order.go is None and miss <= LOITER:
            self._order, self._halt_failed = None, False
        elif miss <= SAME:
            order.echoed = True
        elif order.go and miss <= max(LOITER, self.boat.arrival_radius) and (order.echoed or echo != order.echo_before):
            self._order = None  # it has arrived, and shows its loiter point
            self._report_result(order.go, "reached")
        elif self._elapsed - order.sent_at >= RETRY_SECONDS:
            if order.attempts < ATTEMPTS:
                self._attempt(order)
            else:
                self._give_up(order)

    def _give_up(self, order: Order) -> None:
        self._order = None
        if order.go:
            self._report_result(order.go, "ignored")
        elif not self._halt_failed:
            self._halt_failed = True
            self._report_fault("the autopilot did not confirm the halt: switch to HOLD")

    def _request_silent_messages(self, mode: str) -> None:
        """Ask for each message once, since stream rates may be zero, and again while it does not come."""
        telemetry = self.telemetry
        wanted: list[tuple[int, float, Latest, bool]] = [
            (GLOBAL_POSITION_INT, 5, telemetry.estimate, True),
            (GPS_RAW_INT, 5, telemetry.gps, True),
            (POSITION_TARGET_GLOBAL_INT, 4, telemetry.echo, mode == "GUIDED"),
            (self.battery_message, 1, telemetry.charge, True),
        ]
        for message_id, rate, latest, expected in wanted:
            asked = self._requested_at.get(message_id)
            if asked is None or (expected and latest.value is None and self._elapsed - asked >= SILENCE):
                self._requested_at[message_id] = self._elapsed
                self._request(message_id, rate)

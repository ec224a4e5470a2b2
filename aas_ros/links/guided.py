"""Steering ArduPilot Rover in GUIDED mode, over MAVLink or MAVROS. It never arms and never changes mode.

Rover acknowledges no target and drops them in other modes, so only its echo shows what it will do. A target is sent
once, because repeats make a boat that has arrived wander. Rover keeps a target while disarmed and sets off when armed.
"""

import math
from abc import abstractmethod
from collections import deque
from dataclasses import dataclass

from aas_ros.links.autopilot import LOITER, AutopilotLink
from aas_ros.links.base import ATTEMPTS, RETRY_SECONDS
from aas_ros.links.restarts import RestartWatch
from aas_ros.links.telemetry import GlobalPosition, Heartbeat, stopping_distance
from aas_ros.mission.events import Go, Halt
from aas_ros.settings import BoatSettings

SAME = 0.05  # metres: targets travel as whole multiples of 1e-7 degrees
LEAD = 3.0  # metres by which a halt may lie ahead of the boat
UNPOWERED = ("HOLD", "INITIALISING")  # modes in which the motors are off


@dataclass
class Order:
    """A target that the autopilot should be holding."""

    place: GlobalPosition
    go: Go | None  # None for a halt
    echo_before: GlobalPosition | None
    attempts: int = 0
    sent_at: float = -math.inf
    echoed: bool = False


class GuidedLink(AutopilotLink):
    """A link that is `listen_only` sends no target."""

    def __init__(self, boat: BoatSettings, listen_only: bool = False) -> None:
        super().__init__(boat)
        self._listen_only = listen_only
        self._restarts = RestartWatch()
        self._order: Order | None = None
        self._sent: deque[GlobalPosition] = deque(maxlen=8)
        self._echo: GlobalPosition | None = None  # the last one that was examined
        self._leftover = True  # the autopilot may hold a goal that nobody wants, at first one of an earlier run
        self._steering = False  # we have sent a goal since the boat was last handed to us
        self._overruled = False  # another station has sent a target since
        self._in_use = False  # we have sent a goal since the autopilot started
        self._halt_failed = False

    @abstractmethod
    def _transmit(self, target: GlobalPosition) -> None:
        """Send a position target."""

    def send(self, go: Go) -> None:
        if self._ours:
            if not (self._order and self._order.go):
                self._reread_configuration()
            self._steering = self._in_use = True
            self._halt_failed = False
            self._give(GlobalPosition(go.latitude, go.longitude), go)

    def halt(self, halt: Halt) -> None:
        if self._ours:
            self._give(GlobalPosition(halt.latitude, halt.longitude), None)

    @property
    def _goal_is_live(self) -> bool:
        return self._order is not None or self._halt_failed or (self._leftover and bool(self._sent))

    def _steer(self, trouble: str) -> None:
        heartbeat = None if trouble else self.telemetry.heartbeat.value
        self._watch_for_restart(heartbeat)
        if self._restarts.checking and heartbeat:
            heartbeat, trouble = None, "checking whether the autopilot restarted"
        if heartbeat:
            self._follow_mode(heartbeat)
            self._watch_for_other_stations()
            self._report_control(self._refusal(heartbeat), heartbeat.armed and heartbeat.mode not in UNPOWERED)
        else:
            self._report_control(trouble)
        if not self._ours and self._order and self._order.go:
            self._order, self._leftover = None, True
        if not self.reachable and self._order:
            self._report_failed_halt()
        if heartbeat and heartbeat.mode == "GUIDED" and not self._overruled:
            self._cancel_unwanted_target(heartbeat.armed)
            self._follow_order()

    def _refusal(self, heartbeat: Heartbeat) -> str:
        if heartbeat.mode != "GUIDED":
            return f"mode is {heartbeat.mode}, not GUIDED"
        if not heartbeat.armed:
            return "disarmed"
        if self._overruled:
            return "another station sent the boat a target; switch to HOLD and back to GUIDED to hand it back"
        return "reading the autopilot's fence" if self._awaits_fence else ""

    def _follow_mode(self, heartbeat: Heartbeat) -> None:
        if heartbeat.mode != "GUIDED":  # which discards the target
            self._order, self._leftover, self._halt_failed = None, False, False
            self._echo = self.telemetry.echo.value = None
        if heartbeat.mode != "GUIDED" or not heartbeat.armed:
            self._steering = self._overruled = False

    def _watch_for_restart(self, heartbeat: Heartbeat | None) -> None:
        """Also: a target that changed during a silence, with no restart, was another station's."""
        echo, was_checking = self.telemetry.echo.value, self._restarts.checking
        earlier = [self._echo, self._sent[-1] if self._sent and self._steering else None]
        kept = heartbeat == (True, "GUIDED") and any(echo and at and echo.metres_to(at) <= LOITER for at in earlier)
        if fault := self._restarts.update(self.telemetry, heartbeat is not None, kept, self._elapsed):
            if self._in_use:
                self._report_fault(fault)
            self._in_use = False
        elif was_checking and not self._restarts.checking and self._steering and echo and not kept:
            self._overrule()

    def _overrule(self) -> None:
        self._overruled, self._order, self._leftover, self._halt_failed = True, None, False, False

    def _watch_for_other_stations(self) -> None:
        """A ground station's "go here" is a takeover with no change of mode. A new loiter point is close by."""
        echo, position = self.telemetry.echo.value, self.telemetry.position
        if echo is None or echo == self._echo:
            return
        earlier, self._echo = self._echo, echo
        if not (self._steering and earlier and position) or any(echo.metres_to(place) <= SAME for place in self._sent):
            return
        if echo.metres_to(position) > LOITER + stopping_distance(self.boat.speed):
            self._overrule()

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
        else:
            self._report_failed_halt()

    def _report_failed_halt(self) -> None:
        if not self._halt_failed:
            self._halt_failed = True
            self._report_fault("the autopilot did not confirm the halt: switch to HOLD")

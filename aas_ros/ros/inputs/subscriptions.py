"""Listen to a topic whatever its type and QoS, and date its messages."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from aas_ros.core.errors import InputError
from aas_ros.ros.launching.running import BaseNode

QUEUE = 2000  # messages: twenty seconds at 100 Hz
EARLIEST, LATEST = -5.0, 1.5  # a stamp further than this from the moment of receipt, in seconds, is another clock's
AGREEMENT = 0.5  # seconds within which such a clock counts as ours again
UNPUBLISHED, SILENT = "nothing publishes it", "it is advertised but silent"


def to_seconds(stamp: Time) -> float:
    """A message's stamp as seconds."""
    return (stamp.sec * 10**9 + stamp.nanosec) / 1e9


def to_stamp(seconds: float) -> Time:
    """Seconds as a message's stamp."""
    whole, rest = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=rest)


class TopicSource:
    """One topic. `receive(message, time)` may raise `InputError` to say why a message is of no use.

    A topic that `holds_state`, such as a switch's, may be latched. Its last message stands while it has a publisher.
    """

    def __init__(
        self,
        node: BaseNode,
        topic: str,
        boat: str,
        role: str,
        timeout: float,
        receive: Callable[[Any, float], None],
        holds_state: bool = False,
    ) -> None:
        self.topic, self.boat, self.role = node.resolve_topic_name(topic), boat, role
        self.messages = 0
        self.problem = UNPUBLISHED  # empty while messages are of use
        self.clock_note = ""  # why the time of receipt stands in for the stamp
        self._node, self._name, self._timeout, self._receive = node, topic, timeout, receive
        self._subscription: Subscription | None = None
        self._kind: tuple[str, bool, bool] | None = None  # type, reliable, latched
        self._holds_state = holds_state
        self._latched: Any = None  # the last message
        self._heard = 0.0
        self.foreign_clock = False

    def trouble(self) -> str:
        """Why the topic is of no use now, or nothing."""
        silence = self._node.now() - self._heard
        return self.problem or (f"silent for {silence:.0f} s" if silence > self._timeout else "")

    def connect(self) -> None:
        """Follow the graph: subscribe with the publishers' type, reliably and latched if they all offer that."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        types = sorted({publisher.topic_type for publisher in publishers})
        if len(types) != 1:
            self.problem = f"it has several types: {', '.join(types)}" if types else UNPUBLISHED
            self._latched = None
            return
        reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers)
        latched = all(each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in publishers)
        if self._kind != (kind := (types[0], reliable, latched and self._holds_state)):
            self._kind, self._latched = kind, None
            self._subscribe(*kind)
        elif self._latched is not None:
            self._on_message(self._latched)
        elif self.problem == UNPUBLISHED:
            self.problem = SILENT

    def _subscribe(self, type_name: str, reliable: bool, latched: bool) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        package, _, name = type_name.rpartition("/")
        try:
            message_type = getattr(import_module(package.replace("/", ".")), name)
        except (ImportError, AttributeError):
            self.problem = f"its type {type_name} is not installed: source the driver's workspace"
            return
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        callback: Any = (
            self._on_dated_message if hasattr(Subscription, "CallbackType") else self._on_message
        )  # from Iron on
        self._subscription = self._node.create_subscription(
            message_type, self._name, callback, QoSProfile(depth=QUEUE, reliability=reliability, durability=durability)
        )
        self.problem = SILENT

    def _on_dated_message(self, message: Any, info: dict) -> None:
        """Allow for the time that the message spent in the queue."""
        arrival = info.get("received_timestamp")
        queued = time.time() - arrival / 1e9 if arrival and not self._node.on_sim_time else 0.0
        self._on_message(message, max(queued, 0.0))

    def _on_message(self, message: Any, queued: float = 0.0) -> None:
        if self._kind and self._kind[2]:
            self._latched = message
        self._heard = self._node.now() - queued
        if self._heard <= 0:  # simulated time has not begun
            return
        self.messages += 1
        try:
            self._receive(message, self._heard if self._latched is not None else self._date(message, self._heard))
        except InputError as error:
            self.problem = str(error)
        else:
            self.problem = ""

    def _date(self, message: Any, receipt: float) -> float:
        stamp = getattr(getattr(message, "header", message), "stamp", None)
        if not isinstance(stamp, Time):
            self.clock_note = "no stamp: using receipt time"
            return receipt
        stamped = to_seconds(stamp)
        if stamped == 0:
            self.clock_note = "zero stamp: using receipt time"
            return receipt
        offset = stamped - receipt
        self.foreign_clock = abs(offset) > AGREEMENT if self.foreign_clock else not EARLIEST <= offset <= LATEST
        if self.foreign_clock:
            self.clock_note = f"stamp from another clock ({offset:+.0f} s): using receipt time"
            return receipt
        self.clock_note = ""
        return stamped

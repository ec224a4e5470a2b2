"""The life of a node: start, declare parameters, spin, and clean up."""

import faulthandler
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from aas_ros.core.errors import InputError
from aas_ros.ros.launching.arguments import Arguments
from aas_ros.ros.launching.interrupt import Interrupt
from aas_ros.settings import Settings, parameters

SHUTDOWN_SECONDS = 8.0  # `ros2 launch` would kill the node after 15
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class BaseNode(Node):
    """What every node of this package shares. `options` go to rclpy."""

    def __init__(self, name: str, use_sim_time: bool = False, **options: Any) -> None:
        super().__init__(name, parameter_overrides=[Parameter("use_sim_time", value=use_sim_time)], **options)
        self.on_sim_time = use_sim_time

    def now(self) -> float:
        """ROS time, in seconds."""
        return self.get_clock().now().nanoseconds / 1e9

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer on the computer's steady clock, which runs whatever ROS time does."""
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def declare(self, settings: Settings) -> None:
        """Show the settings in force as read-only parameters."""
        for name, parameter, value in parameters(settings):
            descriptor = ParameterDescriptor(
                description=f"{parameter.help} ({parameter.unit})" if parameter.unit else parameter.help,
                additional_constraints=parameter.allowed,
                read_only=True,
                dynamic_typing=value is None,
            )
            self.declare_parameter(name, value, descriptor)

    def close(self) -> None:
        """Runs last, while messages can still be sent."""


class TargetPublisher:
    """Latched topics `~/<target>/<name>`, and `~/<name>` for the first target."""

    def __init__(self, node: Node, message_type: type, name: str, settings: Settings) -> None:
        self._publishers = {
            target.name: [node.create_publisher(message_type, f"~/{target.name}/{name}", LATCHED)]
            for target in settings.targets
        }
        self._publishers[settings.targets[0].name].append(node.create_publisher(message_type, f"~/{name}", LATCHED))

    def publish(self, target: str, message: object) -> None:
        """Send a message, or its serialised bytes, on the target's topics."""
        for publisher in self._publishers[target]:
            publisher.publish(message)


@contextmanager
def ros_context(ros_arguments: list[str]) -> Iterator[None]:
    """rclpy, with signals left to us, and bad names reported as bad input."""
    try:
        rclpy.init(args=["aas_ros", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"bad ROS arguments: {str(error).splitlines()[0]}") from None
    try:
        yield
    except NameValidationException as error:
        raise InputError(re.sub(r"\s+", " ", str(error)).strip(" ^")) from None
    finally:
        rclpy.try_shutdown()


def spin_until(node: BaseNode, done: Callable[[], bool], closed: Callable[[], object] = lambda: None) -> None:
    """Serve the node until `done()`, then close it. `closed` is called when only ROS is left to shut down."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not done():
            executor.spin_once(timeout_sec=0.1)
    finally:
        node.close()
        closed()
        executor.shutdown()
        node.destroy_node()


def run(make_node: Callable[[Arguments], BaseNode], arguments: Arguments, interrupt: Interrupt) -> None:
    """Make a node and serve it, until an interrupt or the end of the parent that `--parent` names."""
    sys.setswitchinterval(0.001)  # a callback waits this long for the search's thread, at each of its steps
    with ros_context(arguments.ros):
        node = make_node(arguments)
        spin_until(node, lambda: interrupt.requested or arguments.parent not in (None, os.getppid()), _limit_shutdown)


def _limit_shutdown() -> None:
    """DDS can hang while it takes leave of peers that are leaving too. Then say where, and end the process."""
    sys.stdout.flush()
    faulthandler.dump_traceback_later(SHUTDOWN_SECONDS, exit=True)

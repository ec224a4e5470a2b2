"""How the simulated nodes are wired, and what keeps them away from a real boat.

They move in lockstep on a clock of their own, so a slow computer slows the simulation and changes nothing else:

    sim_sensor_node  --CLOCK-->  each sim_boat_node  --odom-->  sim_sensor_node  --readings-->  area_search_node
    area_search_node  --HANDLED-->  sim_sensor_node, once it has acted on that time and has no job running
"""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from aas_ros.core.errors import InputError
from aas_ros.mission.events import Go, Halt
from aas_ros.ros.inputs.boat_inputs import position_topic
from aas_ros.ros.inputs.subscriptions import to_stamp
from aas_ros.ros.launching.running import BaseNode
from aas_ros.settings import BoatSettings, Settings, update
from aas_ros.sim.world import World

CLOCK = "sim/clock"
HANDLED = "sim/handled"
VIEWERS = ("_ros2cli", "rviz", "rqt", "rosbag2", "foxglove", "rosbridge", "plotjuggler")  # how their node names begin
DISPLAYS = ("~/markers", "~/probability", "~/regions", "~/path")
SETTLE_SECONDS = 1.5  # that the graph must give the same answer: a new node's endpoints appear one by one
DISCOVERY_SECONDS = 7.0  # a node found this soon was there before us; Fast DDS announces every three seconds


class Endpoint(Protocol):
    """A publisher or subscription in the ROS graph. rclpy's class for it is not in the same module in every release."""

    node_name: str
    node_namespace: str


def simulated_world(settings: Settings) -> World:
    """The world, with every topic of a real boat and its sonde replaced by the simulation's own."""
    world = World(settings)
    frame, fleet = world.site.frame, len(settings.boats) > 1
    changes: dict[str, object] = {"area.datum": (frame.latitude, frame.longitude)}
    changes |= {"boat.goal_topic": "goal_pose", "boat.position_topic": "odom"}
    for boat in settings.boats:
        changes[boat.name] = {"namespace": boat.name if fleet else ""}
    for target in world.settings.targets:
        changes[target.name] = {"topic": f"sim/{target.name}", "field": "value", "code": None}
    world.settings = update(world.settings, changes)
    return world


def time_step(settings: Settings) -> float:
    """Seconds a tick: at most one reading, well inside every time-out, and too short to skip over a goal."""
    timeouts = [target.timeout for target in settings.targets] + [boat.position_timeout for boat in settings.boats]
    passes = [boat.arrival_radius / boat.speed for boat in settings.boats]
    return min(1.0, 1 / settings.sim.rate, min(timeouts) / 4, min(passes) / 4)


def boat_node_name(boat: BoatSettings) -> str:
    """The name of the node that plays this boat."""
    return f"sim_{boat.name}"


class Guard:
    """Looks in the ROS graph for a real boat, or another simulation."""

    def __init__(self, node: Node, real: Settings, simulated: Settings) -> None:
        self._node = node
        self._boats = simulated.boats
        self._real_positions = {topic for boat in real.boats if (topic := position_topic(boat))}

    def objection(self) -> str:
        """Why the simulation must not go on, or nothing."""
        own = {boat.topic("odom"): boat for boat in self._boats}
        for topic in sorted({*own, *self._real_positions}):
            resolved = self._node.resolve_topic_name(topic)
            others = self._others(self._node.get_publishers_info_by_topic(resolved), own.get(topic))
            if others:
                return f"{_name(others[0])} already publishes {resolved}"
        return self.navigator()

    def navigator(self) -> str:
        """Any listener for goals counts as a navigator, unless it is a known viewer or also watches the maps."""
        for boat in self._boats:
            topic = self._node.resolve_topic_name(boat.topic(boat.goal_topic))
            for listener in self._others(self._node.get_subscriptions_info_by_topic(topic), boat):
                if not listener.node_name.startswith(VIEWERS) and _name(listener) not in self._watchers():
                    return f"{_name(listener)} listens for goals on {topic} and may drive a real boat"
        return ""

    def _others(self, endpoints: Sequence[Endpoint], boat: BoatSettings | None) -> list[Endpoint]:
        """All but one endpoint of the simulated boat."""
        name = boat and (self._node.get_namespace(), boat_node_name(boat))
        ours = next((each for each in endpoints if (each.node_namespace, each.node_name) == name), None)
        return [each for each in endpoints if each is not ours]

    def _watchers(self) -> set[str]:
        topics = map(self._node.resolve_topic_name, DISPLAYS)
        return {_name(each) for topic in topics for each in self._node.get_subscriptions_info_by_topic(topic)}


class Lockstep:
    """The search node's side of a simulation: lets the clock run, and holds it and every goal near a real boat."""

    def __init__(self, node: BaseNode, guard: Guard, send: Callable[[Go | Halt], None]) -> None:
        self.objection = ""
        self._node, self._guard, self._send = node, guard, send
        self._publisher = node.create_publisher(Clock, HANDLED, 10)
        self._withheld: dict[str, Go | Halt] = {}
        self._begun = False
        self._born = self._since = time.monotonic()  # when the graph last changed its answer
        node.every(0.2, self._look)

    def send(self, command: Go | Halt) -> None:
        """Pass a command on, or keep it for as long as a real boat might hear it."""
        self._withheld[command.boat] = command
        self._note(self.objection or self._guard.navigator())

    def allow_next_tick(self, handled: float) -> None:
        """Tell the clock that the search has acted on this simulated time, unless a real boat is near."""
        if self._begun and not self.objection:
            self._publisher.publish(Clock(clock=to_stamp(handled)))

    def _look(self) -> None:
        objection = self._guard.objection()
        self._note(objection)
        if time.monotonic() - self._since > SETTLE_SECONDS:
            if objection and self._since - self._born < DISCOVERY_SECONDS:
                raise InputError(f"not simulating, since {objection}. For a real mission, launch with sim:=false")
            self._begun = True

    def _note(self, objection: str) -> None:
        if objection != self.objection:
            self.objection, self._since = objection, time.monotonic()
        while self._withheld and not self.objection:
            self._send(self._withheld.popitem()[1])


def _name(endpoint: Endpoint) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"

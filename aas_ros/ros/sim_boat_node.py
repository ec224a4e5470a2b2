"""A simulated boat: follows `goal_pose`, and publishes `odom` at each tick of the simulation's clock."""

import math

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from aas_ros.core.errors import InputError
from aas_ros.ros.inputs.subscriptions import to_seconds
from aas_ros.ros.launching.arguments import Arguments
from aas_ros.ros.launching.running import BaseNode
from aas_ros.ros.sim.wiring import CLOCK, boat_node_name, simulated_world, time_step


class SimBoatNode(BaseNode):
    def __init__(self, arguments: Arguments) -> None:
        world = simulated_world(arguments.settings)
        boats = {boat.name: boat for boat in world.settings.boats}
        boat = boats.get(arguments.boat or next(iter(boats)))
        if boat is None:
            raise InputError(f"the mission has no boat {arguments.boat}, only {', '.join(boats)}")
        super().__init__(boat_node_name(boat))
        self.declare(world.settings)
        self._boat = world.boat(boat.name)
        self._step = time_step(world.settings)
        self._time: float | None = None
        self._odometry = Odometry(child_frame_id=boat.topic("base_link"))
        self._odometry.header.frame_id = world.settings.map_frame
        self._publisher = self.create_publisher(Odometry, boat.topic("odom"), 100)
        self.create_subscription(PoseStamped, boat.topic(boat.goal_topic), self._on_goal, 10)
        self.create_subscription(Clock, CLOCK, self._on_clock, 100)

    def _on_goal(self, goal: PoseStamped) -> None:
        if math.isfinite(goal.pose.position.x + goal.pose.position.y):
            self._boat.go(goal.pose.position.x, goal.pose.position.y)

    def _on_clock(self, message: Clock) -> None:
        time, boat, odometry = to_seconds(message.clock), self._boat, self._odometry
        for _ in range(round((time - (self._time or time)) / self._step)):
            boat.step(self._step)
        self._time = time
        odometry.header.stamp = message.clock
        pose = odometry.pose.pose
        pose.position.x, pose.position.y = float(boat.x), float(boat.y)
        pose.orientation.z, pose.orientation.w = math.sin(boat.heading / 2), math.cos(boat.heading / 2)
        odometry.twist.twist.linear.x = float(boat.speed)
        self._publisher.publish(odometry)


NODE = SimBoatNode

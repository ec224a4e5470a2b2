"""Goals as `PoseStamped` on a topic, for any navigator that drives to the last one it heard."""

import math

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from aas_ros.links.base import Link
from aas_ros.mission.events import Go, Halt
from aas_ros.ros.links.peers import Peers
from aas_ros.settings import BoatSettings


def pose_of(goal: Go | Halt, frame: str, node: Node) -> PoseStamped:
    """The goal as a message in `frame`, stamped by the node's clock and facing along the leg."""
    message = PoseStamped()
    message.header.frame_id, message.header.stamp = frame, node.get_clock().now().to_msg()
    message.pose.position.x, message.pose.position.y = float(goal.x), float(goal.y)
    message.pose.orientation.z, message.pose.orientation.w = math.sin(goal.heading / 2), math.cos(goal.heading / 2)
    return message


class GoalPoseLink(Link):
    """Nothing comes back on this link: the mission tells arrival, and a blocked goal, from the position."""

    def __init__(self, node: Node, boat: BoatSettings, frame: str) -> None:
        super().__init__(boat)
        self._node, self._frame = node, frame
        # Volatile, so that a navigator which starts later is not handed an old goal.
        self._publisher = node.create_publisher(PoseStamped, boat.topic(boat.goal_topic), 10)
        self._listeners = Peers()
        self._on_mission = False  # we have sent a goal, and the navigator has heard no halt since

    def send(self, go: Go) -> None:
        if self._ours:
            self._on_mission = True
            self._publisher.publish(pose_of(go, self._frame, self._node))

    def halt(self, halt: Halt) -> None:
        self._on_mission &= not self._ours
        self._publisher.publish(pose_of(halt, self._frame, self._node))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    @property
    def _goal_is_live(self) -> bool:
        return self._on_mission

    def _update(self) -> None:
        topic = self._publisher.topic_name
        if self._listeners.restarted(self._node.get_subscriptions_info_by_topic(topic)) and self._on_mission:
            self._on_mission = False
            self._report_fault(f"the navigator on {topic} restarted")
        self.reachable = self._listeners.present and self._publisher.get_subscription_count() > 0
        self._report_control("" if self.reachable else f"no navigator listens on {topic}")

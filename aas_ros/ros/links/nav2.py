"""Goals for Nav2's `NavigateToPose` action.

Outcomes are read from the action's status topic, which lists every client's goals at once. A goal of ours that ends
aborted because the operator sent another is then seen as the takeover that it is.
"""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from unique_identifier_msgs.msg import UUID

from aas_ros.links.base import ATTEMPTS, RETRY_SECONDS, Link, Result
from aas_ros.mission.events import Go, Halt
from aas_ros.ros.links.goal_pose import pose_of
from aas_ros.ros.links.peers import Peers
from aas_ros.settings import BoatSettings

MARK = b"aas_"  # our goal ids open with it, so a later run knows them from the operator's
ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
MAP_TOLERANCE = 5.0  # metres between Nav2's position and ours, for a boat at rest
RESULT_SECONDS = 1.0  # wait this long for the reason of an abort
GOAL_OUTSIDE_MAP = 204
# The error codes of Nav2's FollowPath and ComputePathToPose, which NavigateToPose passes on since Iron.
ERRORS = {
    102: "its controller lacks a transform",
    103: "the path is invalid",
    104: "its controller found no way to move",
    105: "the boat made no progress",
    106: "its controller found no way to move",
    107: "its controller timed out",
    202: "its planner lacks a transform",
    203: "the boat is outside its global costmap",
    205: "the boat is on an obstacle",
    206: "the goal is on an obstacle",
    207: "its planner timed out",
    208: "there is no path",
}
USUAL_REACH = 25.0  # metres from the boat to the edge of the rolling costmap in Nav2's GPS tutorial


@dataclass
class Nav2Goal:
    """A goal that Nav2 should be following."""

    go: Go
    uuid: bytes = b""  # of the last attempt
    attempts: int = 0
    sent_at: float = -math.inf
    answer: Any = None  # the future of the last attempt's goal handle
    result: Any = None  # the future of its result, asked for once it has aborted
    aborted_at: float = math.inf


class Nav2Link(Link):
    """`frame` is Nav2's global frame, and `locate` gives the boat's position in it as we reckon it."""

    def __init__(
        self,
        node: Node,
        boat: BoatSettings,
        frame: str,
        locate: Callable[[], tuple[float, float] | None],
        listen_only: bool = False,
    ) -> None:
        super().__init__(boat)
        self._node, self._frame, self._locate, self._listen_only = node, frame, locate, listen_only
        action = boat.topic(boat.nav2_action)
        self._client = ActionClient(node, NavigateToPose, action)
        self._canceller = node.create_client(CancelGoal, f"{action}/_action/cancel_goal")
        self._subscription = node.create_subscription(
            GoalStatusArray, f"{action}/_action/status", self._take_statuses, qos_profile_action_status_default
        )
        self._action = self._subscription.topic_name.removesuffix("/_action/status")
        self._servers = Peers()
        self._statuses: dict[bytes, int] = {}
        self._statuses_are_new = False
        self._order: Nav2Goal | None = None
        self._last_sent: Nav2Goal | None = None
        self._on_mission = False
        self._cancels = 0  # rounds of cancelling that have not yet had their effect
        self._cancelled_at = -math.inf
        self._pose: Any = None  # where Nav2 last said the boat is

    def send(self, go: Go) -> None:
        if self._ours and not self._listen_only:
            self._order, self._on_mission = Nav2Goal(go), True
            self._follow_order(self._order)

    def halt(self, halt: Halt) -> None:
        """Cancel, on which Nav2 stops the motors. Unlike a goal, this needs no position."""
        order, self._order, self._on_mission = self._order, None, False
        self._cancel(self._active(ours=True) | ({order.uuid} if order and order.uuid else set()))

    def close(self) -> None:
        self._client.destroy()
        self._node.destroy_client(self._canceller)
        self._node.destroy_subscription(self._subscription)

    @property
    def _goal_is_live(self) -> bool:
        last = self._last_sent
        unanswered = last and last.uuid not in self._statuses and self._elapsed - last.sent_at < RETRY_SECONDS
        return bool(unanswered or self._active(ours=True))

    def _take_statuses(self, message: GoalStatusArray) -> None:
        self._statuses = {bytes(goal.goal_info.goal_id.uuid): goal.status for goal in message.status_list}
        self._statuses_are_new = True

    def _take_feedback(self, message: Any) -> None:
        self._pose = message.feedback.current_pose

    def _active(self, ours: bool) -> set[bytes]:
        return {uuid for uuid, status in self._statuses.items() if status in ACTIVE and uuid.startswith(MARK) == ours}

    def _update(self) -> None:
        self._watch_server()
        self.reachable = self._servers.present and self._client.server_is_ready()
        self._report_control(self._refusal(), driven=self.reachable)
        if not self._ours:
            self._order = None
        self._compare_maps()
        if not self._active(ours=True):
            self._cancels = 0
        elif self._order is None or self._cancels:
            self._cancel_leftovers()
        if self._order:
            self._follow_order(self._order)

    def _watch_server(self) -> None:
        if self._servers.restarted(self._node.get_publishers_info_by_topic(self._subscription.topic_name)):
            if not self._statuses_are_new:
                self._statuses = {}  # a new server says nothing until its first goal
            if self._on_mission:
                self._fail(f"Nav2 restarted ({self._action})")
        self._statuses_are_new = False

    def _refusal(self) -> str:
        if not self.reachable:
            return f"no Nav2 action server at {self._action}"
        return "Nav2 is following someone else's goal" if self._active(ours=False) else ""

    def _compare_maps(self) -> None:
        """With a wrong datum every goal would be displaced, perhaps onto land."""
        pose, self._pose = self._pose, None
        if self._order and pose and pose.header.frame_id == self._frame and (position := self._locate()):
            gap = math.dist(position, (pose.pose.position.x, pose.pose.position.y))
            if gap > MAP_TOLERANCE + self.boat.speed * self.boat.position_timeout:
                self._fail(f"Nav2 places the boat {gap:.0f} m from where we do: area.datum must be its map's origin")

    def _follow_order(self, order: Nav2Goal) -> None:
        status = self._statuses.get(order.uuid)
        if status == GoalStatus.STATUS_SUCCEEDED:
            self._finish(order, "reached")
        elif status == GoalStatus.STATUS_ABORTED:
            self._explain_abort(order)
        elif status == GoalStatus.STATUS_CANCELED:
            self._fail("someone else cancelled the goal in Nav2")
        # Nav2 ends a goal that arrives while it is cancelling another, so wait for that.
        elif status is None and not self._cancels and self._elapsed - order.sent_at >= RETRY_SECONDS:
            if order.attempts < ATTEMPTS:
                self._attempt(order)
            else:
                self._finish(order, "ignored")

    def _attempt(self, order: Nav2Goal) -> None:
        order.uuid, order.attempts, order.sent_at = MARK + os.urandom(12), order.attempts + 1, self._elapsed
        goal = NavigateToPose.Goal(pose=pose_of(order.go, self._frame, self._node))
        order.answer = self._client.send_goal_async(goal, self._take_feedback, UUID(uuid=list(order.uuid)))
        self._last_sent = order

    def _explain_abort(self, order: Nav2Goal) -> None:
        """Fetch Nav2's reason. A goal beyond its costmap is a fault of the settings, and no obstacle."""
        order.aborted_at = min(order.aborted_at, self._elapsed)
        if order.result is None and order.answer.done():
            order.result = order.answer.result().get_result_async()
        answered = order.result is not None and order.result.done()
        if not answered and self._elapsed - order.aborted_at < RESULT_SECONDS:
            return
        result = order.result.result().result if answered else None
        code, words = getattr(result, "error_code", 0), getattr(result, "error_msg", "")  # Humble has neither
        position = self._locate()
        distance = math.dist(position, (order.go.x, order.go.y)) if position else 0.0
        advice = "lower boat.max_leg, or widen Nav2's global costmap"
        if code == GOAL_OUTSIDE_MAP:
            self._fail(f"a goal {distance:.0f} m away is outside Nav2's costmap: {advice}")
        elif not (code or words) and distance > USUAL_REACH:
            self._finish(order, "aborted", f"at {distance:.0f} m the goal may be outside its costmap: {advice}")
        else:
            self._finish(order, "aborted", ERRORS.get(code) or words or (f"error {code}" if code else ""))

    def _finish(self, order: Nav2Goal, result: Result, reason: str = "") -> None:
        self._order = None
        self._report_result(order.go, result, reason)

    def _fail(self, reason: str) -> None:
        self._order, self._on_mission = None, False
        self._report_fault(reason)

    def _cancel_leftovers(self) -> None:
        """Goals of an earlier run, and those that a halt missed."""
        if not self._cancels or self._elapsed - self._cancelled_at >= RETRY_SECONDS:
            if self._cancels == ATTEMPTS:
                self._fail("Nav2 did not cancel the goal: stop the boat by hand")
            self._cancel(self._active(ours=True))

    def _cancel(self, uuids: set[bytes]) -> None:
        if uuids and not self._listen_only:
            self._cancels, self._cancelled_at = self._cancels + 1, self._elapsed
            for uuid in uuids:
                request = CancelGoal.Request()
                request.goal_info.goal_id = UUID(uuid=list(uuid))
                self._canceller.remove_pending_request(self._canceller.call_async(request))  # the status will tell

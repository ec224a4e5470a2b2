"""The far end of each link. Each has a `hull`, the `settings` that reach it, `step(seconds)` and `close()`."""

import pytest

from test.links.autopilot import ECHO, FRAME, GPS, POSITION, Autopilot, Hull, Rover, Udp, free_port


class Mavlink(Autopilot):
    def __init__(self, ros=None, **hull):
        port = free_port()
        self.hull = Rover(**hull)
        self.settings = {"link": "mavlink", "connection": f"udpin:127.0.0.1:{port}"}
        super().__init__(self.hull, Udp(("127.0.0.1", port)))

    def close(self):
        self.wire.close()


class OnRos:
    def __init__(self, ros, name):
        self._ros, self.node = ros, ros.add_node(name)

    def close(self):
        self._ros.executor.remove_node(self.node)
        self.node.destroy_node()


class GoalPose(OnRos):
    def __init__(self, ros, **hull):
        from geometry_msgs.msg import PoseStamped

        super().__init__(ros, "navigator")
        self.hull, self.settings, self.messages = Hull(**hull), {"link": "goal_pose"}, []
        self.node.create_subscription(PoseStamped, "goal_pose", self._take, 10)

    def _take(self, message):
        self.messages.append(message)
        self.hull.goal = (message.pose.position.x, message.pose.position.y)
        self.hull.goals.append(self.hull.goal)

    def step(self, seconds):
        if self.hull.goal:
            self.hull.drive(self.hull.goal, seconds)


class Mavros(OnRos):
    """MAVROS's topics, with its QoS, in front of a Rover."""

    def __init__(self, ros, **hull):
        self._messages = pytest.importorskip("mavros_msgs.msg", reason="mavros_msgs is not installed")
        from geographic_msgs.msg import GeoPoseStamped
        from mavros_msgs.srv import MessageInterval
        from rclpy.qos import qos_profile_sensor_data as sensor_data
        from sensor_msgs.msg import BatteryState, NavSatFix

        from test.ros.harness import LATCHED

        super().__init__(ros, "mavros")
        self.hull, self.settings = Rover(**hull), {"link": "mavros"}
        self._publishers = {
            key: self.node.create_publisher(kind, f"mavros/{topic}", qos)
            for key, kind, topic, qos in (
                (0, self._messages.State, "state", LATCHED),
                (POSITION, NavSatFix, "global_position/global", sensor_data),
                (GPS, NavSatFix, "global_position/raw/fix", sensor_data),
                (ECHO, self._messages.GlobalPositionTarget, "setpoint_raw/target_global", sensor_data),
                (147, BatteryState, "battery", sensor_data),
            )
        }
        self.node.create_subscription(GeoPoseStamped, "mavros/setpoint_position/global", self._take, sensor_data)
        self.node.create_service(MessageInterval, "mavros/set_message_interval", self._set_interval)

    def _take(self, message):
        place = message.pose.position
        if not self.hull.silent:  # MAVROS truncates
            self.hull.take_target(int(place.latitude * 1e7) / 1e7, int(place.longitude * 1e7) / 1e7)

    def _set_interval(self, request, response):
        self.hull.intervals[request.message_id] = 1 / request.message_rate
        response.success = True
        return response

    def step(self, seconds):
        rover = self.hull
        for key in rover.step(seconds):
            message = self._publishers[key].msg_type()
            if key == 0:
                message.connected, message.armed, message.mode = True, rover.armed, rover.mode
            elif key == 147:
                message.percentage, message.location = rover.charge / 100, "id0"
            else:
                message.latitude, message.longitude = {POSITION: rover.estimate, GPS: rover.gps, ECHO: rover.echo}[key]
            if key in (POSITION, GPS):
                message.status.status = 0 if rover.has_fix else -1
            self._publishers[key].publish(message)


class Nav2(OnRos):
    """An action server that, like Nav2's, aborts a goal when the next one comes."""

    def __init__(self, ros, **hull):
        actions = pytest.importorskip("nav2_msgs.action", reason="nav2_msgs is not installed")
        from rclpy.action import ActionServer, CancelResponse, GoalResponse

        super().__init__(ros, "bt_navigator")
        self.action = actions.NavigateToPose
        self.hull, self.settings = Hull(**hull), {"link": "nav2"}
        self.active = self.cancellable = True
        self.map_offset = 0.0  # metres east of the true position at which its map puts the boat
        self.handle, self.requests = None, 0

        def judge(_):
            self.requests += 1
            return GoalResponse.ACCEPT if self.active else GoalResponse.REJECT

        self._server = ActionServer(
            self.node,
            self.action,
            "navigate_to_pose",
            self._execute,
            goal_callback=judge,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT if self.cancellable else CancelResponse.REJECT,
        )
        self._ends = {}

    def _accept(self, handle):
        from rclpy.task import Future

        self._ends[bytes(handle.goal_id.uuid)] = Future(executor=self._ros.executor)
        handle.execute()
        if self.handle:
            self.end("abort")
        assert handle.request.pose.header.frame_id == "map"
        self.handle, point = handle, handle.request.pose.pose.position
        self.hull.goal = (point.x, point.y)
        self.hull.goals.append(self.hull.goal)

    async def _execute(self, handle):
        return await self._ends[bytes(handle.goal_id.uuid)]

    def end(self, how):
        getattr(self.handle, how)()
        self._ends[bytes(self.handle.goal_id.uuid)].set_result(self.action.Result())
        self.handle = self.hull.goal = None

    def step(self, seconds):
        if self.handle is None:
            return
        if self.handle.is_cancel_requested:
            self.end("canceled")
        elif self.hull.drive(self.hull.goal, seconds):
            self.end("succeed")
        else:
            feedback = self.action.Feedback()
            pose, (x, y) = feedback.current_pose, self.hull.position
            pose.header.frame_id, pose.pose.position.x, pose.pose.position.y = "map", x + self.map_offset, y
            self.handle.publish_feedback(feedback)

    def close(self):
        self._server.destroy()
        super().close()


NAVIGATORS = {"goal_pose": GoalPose, "nav2": Nav2, "mavros": Mavros, "mavlink": Mavlink}
DATUM = [FRAME.latitude, FRAME.longitude]

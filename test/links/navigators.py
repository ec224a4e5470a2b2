"""The far end of each link. Each has a `hull`, the `settings` that reach it, `step(seconds)` and `close()`."""

import math

import pytest

from test.links.autopilot import ECHO, FRAME, GPS, MODES, POSITION, Autopilot, Hull, Rover, Udp, free_port

HEARTBEAT, BATTERY = 0, 147


class Mavlink(Autopilot):
    def __init__(self, ros=None, namespace="", **hull):
        port = free_port()
        self.hull = Rover(**hull)
        self.settings = {"link": "mavlink", "connection": f"udpin:127.0.0.1:{port}"}
        super().__init__(self.hull, Udp(("127.0.0.1", port)))

    def close(self):
        self.wire.close()


class OnRos:
    def __init__(self, ros, name, namespace=""):
        self._ros, self.node = ros, ros.add_node(name, namespace=namespace)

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
    """MAVROS's topics and services, with its QoS, in front of a Rover: a new one, or `rover`."""

    def __init__(self, ros, rover=None, namespace="", **hull):
        self._messages = msg = pytest.importorskip("mavros_msgs.msg", reason="mavros_msgs is not installed")
        from geographic_msgs.msg import GeoPoseStamped
        from mavros_msgs import srv
        from rcl_interfaces.srv import GetParameters
        from rclpy.qos import qos_profile_sensor_data as sensor_data
        from sensor_msgs.msg import BatteryState, NavSatFix

        from test.ros.harness import LATCHED

        super().__init__(ros, "mavros", namespace)
        self.hull, self.settings = rover or Rover(**hull), {"link": "mavros"}
        self.timesync = True  # as in apm.launch; the plugin's own default is off
        self._knows_vehicle = False
        self._publishers = {
            key: self.node.create_publisher(kind, f"mavros/{topic}", qos)
            for key, kind, topic, qos in (
                (HEARTBEAT, msg.State, "state", LATCHED),
                (POSITION, NavSatFix, "global_position/global", sensor_data),
                (GPS, NavSatFix, "global_position/raw/fix", sensor_data),
                (ECHO, msg.GlobalPositionTarget, "setpoint_raw/target_global", sensor_data),
                (BATTERY, BatteryState, "battery", sensor_data),
                ("clock", msg.TimesyncStatus, "timesync_status", sensor_data),
                ("fence", msg.WaypointList, "geofence/fences", LATCHED),
                ("home", msg.HomePosition, "home_position/home", LATCHED),
            )
        }
        for kind, topic, callback in (
            (GeoPoseStamped, "setpoint_position/global", self._take),
            (msg.StatusText, "statustext/send", lambda text: self.hull.texts.append((text.severity, text.text))),
            (msg.DebugValue, "debug_value/send", self._take_value),
        ):
            self.node.create_subscription(kind, f"mavros/{topic}", callback, sensor_data)
        for kind, name, callback in (
            (srv.MessageInterval, "set_message_interval", self._set_interval),
            (srv.VehicleInfoGet, "vehicle_info_get", self._get_vehicle),
            (GetParameters, "param/get_parameters", self._get_parameters),
            (srv.WaypointPull, "geofence/pull", self._pull_fence),
        ):
            self.node.create_service(kind, f"mavros/{name}", callback)

    def _take(self, message):
        place = message.pose.position
        if not self.hull.silent:  # MAVROS truncates
            self.hull.take_target(int(place.latitude * 1e7) / 1e7, int(place.longitude * 1e7) / 1e7)

    def _take_value(self, message):
        assert message.type == 3
        self.hull.values.append((message.name, message.value_float))

    def _set_interval(self, request, response):
        self.hull.intervals[request.message_id] = 1 / request.message_rate
        return response

    def _get_vehicle(self, _, response):
        response.vehicles = [self._messages.VehicleInfo(autopilot=3, type=self.hull.kind)]
        return response

    def _get_parameters(self, request, response):
        from rclpy.parameter import Parameter

        response.values = [
            Parameter(name, value=self.hull.parameters.get(name)).get_parameter_value() for name in request.names
        ]
        return response

    def _pull_fence(self, _, response):
        items = [
            self._messages.Waypoint(command=command, param1=float(size), x_lat=latitude, y_long=longitude)
            for command, size, latitude, longitude in self.hull.fence
        ]
        home = self._messages.HomePosition()
        home.geo.latitude, home.geo.longitude = FRAME.to_degrees(*self.hull.home)
        self._publishers["home"].publish(home)
        self._publishers["fence"].publish(self._messages.WaypointList(waypoints=items))
        return response

    def step(self, seconds):
        rover = self.hull
        for key in rover.step(seconds):
            message = self._publishers[key].msg_type()
            if key == HEARTBEAT:
                message.connected, message.armed = True, rover.armed
                message.mode = rover.mode if self._knows_vehicle else f"CMODE({MODES[rover.mode]})"
                self._knows_vehicle |= self._publishers[key].get_subscription_count() > 0
            elif key == BATTERY:
                message.percentage, message.location = rover.charge / 100, "id0"
            else:
                message.latitude, message.longitude = {POSITION: rover.estimate, GPS: rover.gps, ECHO: rover.echo}[key]
            if key in (POSITION, GPS):
                message.status.status = 0 if rover.has_fix else -1
            self._publishers[key].publish(message)
        if self.timesync and not rover.silent:
            self._publishers["clock"].publish(
                self._messages.TimesyncStatus(remote_timestamp_ns=int(rover.uptime * 1e9))
            )


class Absent:
    """In place of a navigator that has gone. An autopilot drives on behind it."""

    def __init__(self, hull):
        self.hull = hull

    def step(self, seconds):
        if isinstance(self.hull, Rover):
            self.hull.step(seconds)

    def close(self):
        pass


class Nav2(OnRos):
    """An action server that, like Nav2's, aborts a goal when the next one comes."""

    def __init__(self, ros, namespace="", **hull):
        actions = pytest.importorskip("nav2_msgs.action", reason="nav2_msgs is not installed")
        from rclpy.action import ActionServer, CancelResponse, GoalResponse

        super().__init__(ros, "bt_navigator", namespace)
        self.action = actions.NavigateToPose
        self.hull, self.settings = Hull(**hull), {"link": "nav2"}
        self.active = self.cancellable = True
        self.map_offset = 0.0  # metres east of the true position at which its map puts the boat
        self.reach = math.inf  # metres to the edge of its rolling costmap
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

    def end(self, how, **result):
        getattr(self.handle, how)()
        self._ends[bytes(self.handle.goal_id.uuid)].set_result(self.action.Result(**result))
        self.handle = self.hull.goal = None

    def step(self, seconds):
        if self.handle is None:
            return
        if self.handle.is_cancel_requested:
            self.end("canceled")
        elif max(abs(a - b) for a, b in zip(self.hull.goal, self.hull.position, strict=True)) > self.reach:
            self.end("abort", **({"error_code": 204} if hasattr(self.action.Result(), "error_code") else {}))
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

"""A stand-in for a real boat, for the stream benchmark and tests: only GPS and a bare sensor, on the real clock."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import shapely
import yaml
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Float32

from aas_ros.sim.world import World

WIRING = {"boat.position_topic": "/gps/fix", "oxygen.topic": "/sonde/do", "area.file": "lake.geojson", "log_dir": "log"}


def write_mission(folder: Path, world: World, values: Mapping[str, Any]) -> Path:
    """A real mission's file for the stand-in boat, with the world's lake beside it."""
    (folder / "lake.geojson").write_text(json.dumps(shapely.geometry.mapping(world.site.area.lake)))
    wired = {"area.datum": [world.site.frame.latitude, world.site.frame.longitude], **WIRING, **values}
    path = folder / "mission.yaml"
    path.write_text(yaml.safe_dump({"/**": {"ros__parameters": wired}}))
    return path


class StandInBoat:
    """Follows `goal_pose`. Both its streams are best-effort, and the sensor's has no stamp."""

    def __init__(self, node: Node, world: World, position_rate: float, sensor_rate: float) -> None:
        self.boat = world.boat("boat")
        self.goals: list[tuple[float, float]] = []
        self.readings = 0
        self.sensor_on = self.has_fix = True
        self._node, self._frame, self._sensor = node, world.site.frame, world.sensor("boat", "oxygen")
        self._moved = self._born = self._now()
        self.gps = node.create_publisher(NavSatFix, "/gps/fix", qos_profile_sensor_data)
        self.sonde = node.create_publisher(Float32, "/sonde/do", qos_profile_sensor_data)
        node.create_subscription(PoseStamped, "goal_pose", self._on_goal, 10)
        node.create_timer(1 / position_rate, self._publish_fix)
        node.create_timer(1 / sensor_rate, self._publish_reading)

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _move(self) -> None:
        now = self._now()
        self.boat.step(now - self._moved)
        self._moved = now

    def _on_goal(self, goal: PoseStamped) -> None:
        self._move()
        self.goals.append((goal.pose.position.x, goal.pose.position.y))
        self.boat.go(*self.goals[-1])

    def _publish_fix(self) -> None:
        self._move()
        latitude, longitude = self._frame.to_degrees(self.boat.x, self.boat.y)
        fix = NavSatFix(latitude=latitude, longitude=longitude)
        fix.header.stamp = self._node.get_clock().now().to_msg()
        fix.status.status = NavSatStatus.STATUS_FIX if self.has_fix else NavSatStatus.STATUS_NO_FIX
        self.gps.publish(fix)

    def _publish_reading(self) -> None:
        if self.sensor_on:
            self._move()
            self.readings += 1
            value = self._sensor.read(self._moved - self._born, self.boat.x, self.boat.y)
            self.sonde.publish(Float32(data=float(value)))

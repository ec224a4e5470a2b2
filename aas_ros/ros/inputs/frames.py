"""Bring odometry into the map frame."""

from importlib.util import find_spec
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.time import Time

from aas_ros.core.errors import InputError
from aas_ros.ros.inputs.subscriptions import to_seconds
from aas_ros.ros.launching.running import BaseNode


class MapFrame:
    """Listens to TF only once some odometry needs it."""

    def __init__(self, node: BaseNode, name: str) -> None:
        self._node, self._name = node, name
        self._listener: Any = None

    def locate(self, odometry: Odometry, max_age: float) -> tuple[float, float]:
        point, frame = odometry.pose.pose.position, odometry.header.frame_id.lstrip("/")
        if frame == self._name:
            return point.x, point.y
        transform = self._transform(frame, max_age)
        q, shift = transform.rotation, transform.translation
        east = (1 - 2 * (q.y**2 + q.z**2), 2 * (q.x * q.y - q.z * q.w), 2 * (q.x * q.z + q.y * q.w))
        north = (2 * (q.x * q.y + q.z * q.w), 1 - 2 * (q.x**2 + q.z**2), 2 * (q.y * q.z - q.x * q.w))
        x, y = (row[0] * point.x + row[1] * point.y + row[2] * point.z for row in (east, north))
        return x + shift.x, y + shift.y

    def _transform(self, frame: str, max_age: float) -> Any:
        mismatch = f"odometry is in frame '{frame}', not '{self._name}'"
        if self._listener is None and not find_spec("tf2_ros"):
            raise InputError(f"{mismatch}, and tf2_ros is not installed")
        import tf2_ros

        self._listener = self._listener or tf2_ros.TransformListener(tf2_ros.Buffer(), self._node)
        try:
            latest = self._listener.buffer.lookup_transform(self._name, frame, Time())
        except tf2_ros.TransformException:
            raise InputError(f"{mismatch}, and TF has no transform between them") from None
        stamp = to_seconds(latest.header.stamp)  # zero if static
        if stamp and self._node.now() - stamp > max_age:
            raise InputError(f"{mismatch}, and the transform between them is out of date")
        return latest.transform

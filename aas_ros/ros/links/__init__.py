"""The links that speak ROS, and the choice among all four."""

from collections.abc import Callable

from rclpy.node import Node

from aas_ros.core.errors import InputError
from aas_ros.links.base import Link
from aas_ros.settings import BoatSettings, Settings

Locate = Callable[[], tuple[float, float] | None]
INSTALL = {
    "pymavlink": "pip install pymavlink",
    "nav2_msgs": "apt install ros-$ROS_DISTRO-nav2-msgs",
    "mavros_msgs": "apt install ros-$ROS_DISTRO-mavros-msgs",
    "geographic_msgs": "apt install ros-$ROS_DISTRO-geographic-msgs",
}


def open_link(
    node: Node, settings: Settings, boat: BoatSettings, locate: Locate = lambda: None, listen_only: bool = False
) -> Link:
    """The link that `boat.link` names. Call it from the thread that spins `node`.

    `locate` gives the boat's position in our map, against which Nav2's is checked. A link that is `listen_only`
    does not even cancel a goal left by an earlier run.
    """
    try:
        if boat.link == "mavlink":
            from aas_ros.links.mavlink import MavlinkLink

            return MavlinkLink(boat, listen_only)
        if boat.link == "mavros":
            from aas_ros.ros.links.mavros import MavrosLink

            return MavrosLink(node, boat, listen_only)
        if boat.link == "nav2":
            if settings.area.datum is None:
                raise InputError("link nav2 needs area.datum: the latitude and longitude of the origin of Nav2's map")
            from aas_ros.ros.links.nav2 import Nav2Link

            return Nav2Link(node, boat, settings.map_frame, locate, listen_only)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in INSTALL:
            raise
        raise InputError(f"link {boat.link} needs {package}, which is not installed: {INSTALL[package]}") from None
    from aas_ros.ros.links.goal_pose import GoalPoseLink

    return GoalPoseLink(node, boat, settings.map_frame)

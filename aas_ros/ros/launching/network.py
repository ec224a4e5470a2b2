"""Keep a simulation's topics off the network. Imports no ROS."""

import os


def stay_on_this_computer() -> None:
    """Restrict discovery to loopback, for this process and those that it starts. Call it before rclpy starts."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":  # knows only this variable, which later releases warn of
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for other_computers in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(other_computers, None)

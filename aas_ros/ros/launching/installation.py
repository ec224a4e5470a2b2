"""Say what is missing where the nodes cannot run. Imports no ROS."""

import platform
import sys
from importlib.util import find_spec

from aas_ros.core.errors import InputError


def require_ros() -> None:
    """Raise `InputError`, with the remedy, unless rclpy and this package's messages can be imported."""
    if not find_spec("rclpy"):
        if (sys.platform, platform.machine()) == ("linux", "x86_64"):
            remedy = 'source your ROS 2 installation, or install this package with its extra: pip install ".[ros]"'
        else:
            remedy = "its wheels exist only for Linux on x86-64, so install ROS 2 and build this package with colcon"
        raise InputError(f"ROS 2 (rclpy) is missing: {remedy}. `aas simulate` needs no ROS")
    if not find_spec("aas_ros.msg"):
        raise InputError(
            "the aas_ros messages were not built: build with colcon, or install a C++ compiler, make and "
            "Python's headers and then this package again. `aas simulate` needs no ROS"
        )

"""Search a simulated lake and watch it in RViz, or with sim:=false, a real one."""

from pathlib import Path

from ament_index_python import get_package_share_path, get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.logging import launch_config
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from aas_ros.core.errors import InputError
from aas_ros.core.libraries import require_libraries
from aas_ros.ros.launching.network import stay_on_this_computer
from launch import Action, LaunchContext, LaunchDescription

ARGUMENTS = {
    "params_file": ("", "The mission file. Without one, a simulation searches the demo lake"),
    "sim": ("true", "Simulate the boats and sensors. false: drive the real boat"),
    "rviz": ("true", "Open RViz"),
    "namespace": ("", "Namespace of every node"),
    "boats": ("", "Number of boats, each a copy of the mission's first. By default, those of the mission file"),
}


def start_nodes(context: LaunchContext) -> list[Action]:
    """The nodes that the launch arguments ask for. A bad mission file raises before any has started."""
    require_libraries()
    from aas_ros.ros.launching.description import describe_nodes

    given = context.launch_configurations
    mission = Path(given["params_file"]) if given["params_file"] else None
    boats, namespace = given["boats"], given["namespace"] or None
    if boats and not boats.isdecimal():
        raise InputError(f"boats must be a whole number, not {boats!r}")
    simulated, watched = (IfCondition(LaunchConfiguration(name)).evaluate(context) for name in ("sim", "rviz"))
    if simulated:
        stay_on_this_computer()
    nodes: list[Action] = [
        Node(
            package="aas_ros",
            executable=node.executable,
            namespace=namespace,
            arguments=node.arguments,
            output="screen",
            on_exit=Shutdown() if node.essential else None,
        )
        for node in describe_nodes(mission, simulated, int(boats) if boats else None)
    ]
    return [*nodes, viewer(mission, simulated, namespace)] if watched else nodes


def viewer(mission: Path | None, simulated: bool, namespace: str | None) -> Action:
    """RViz, with its view fitted to the mission's lake."""
    if "rviz2" not in get_packages_with_prefixes():
        return LogInfo(msg="rviz2 is not installed: going on without it")
    from aas_ros.ros.launching.viewer import fitted_config  # reads the lake, which takes a second

    config = Path(launch_config.log_dir, "search.rviz")
    config.write_text(fitted_config(get_package_share_path("aas_ros") / "config" / config.name, mission, simulated))
    return Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=["-d", str(config)])


def generate_launch_description() -> LaunchDescription:
    """What `ros2 launch` calls."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start_nodes)])

"""Search a simulated lake and watch it in RViz, or with sim:=false, a real one."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from aas_ros.core.errors import InputError
from aas_ros.ros.description import describe_nodes
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "params_file": ("", "The mission file. Without one, a simulation searches the demo lake"),
    "sim": ("true", "Simulate the boats and sensors. false: drive the real boat"),
    "rviz": ("true", "Open RViz"),
    "namespace": ("", "Namespace of every node"),
    "boats": ("", "Number of boats, each a copy of the mission's first. By default, those of the mission file"),
}


def start_nodes(context: LaunchContext) -> list[Node]:
    mission, namespace, boats = (context.launch_configurations[name] for name in ("params_file", "namespace", "boats"))
    if boats and not boats.isdecimal():
        raise InputError(f"boats must be a whole number, not {boats!r}")
    simulated = IfCondition(LaunchConfiguration("sim")).evaluate(context)
    nodes = [
        Node(
            package="aas_ros",
            executable=node.executable,
            namespace=namespace,
            arguments=node.arguments,
            output="screen",
            on_exit=Shutdown() if node.essential else None,
        )
        for node in describe_nodes(Path(mission) if mission else None, simulated, int(boats) if boats else None)
    ]
    viewer = Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(get_package_share_path("aas_ros") / "config" / "search.rviz")],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    return [viewer, *nodes]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start_nodes)])

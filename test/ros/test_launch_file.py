"""What the launch file asks for. PyPI has no `launch`, so here records stand in for its actions.

test_ros2_launch.py runs the file under the real one, where that is installed.
"""

import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml

from aas_ros import InputError
from aas_ros.ros.launching.arguments import read_arguments

ROOT = Path(__file__).parents[2]


def record(kind):
    return lambda *arguments, **options: SimpleNamespace(kind=kind, first=arguments and arguments[0], **options)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """A function from launch arguments to the actions that they start."""
    actions = {name: record(name) for name in ("DeclareLaunchArgument", "LogInfo", "OpaqueFunction", "Shutdown")}
    packages = {"aas_ros"}
    modules = {
        "ament_index_python": {
            "get_package_share_path": lambda _: ROOT,
            "get_packages_with_prefixes": lambda: packages,
        },
        "launch": {"Action": object, "LaunchContext": object, "LaunchDescription": list},
        "launch.actions": actions,
        "launch.conditions": {
            "IfCondition": lambda name: SimpleNamespace(evaluate=lambda at: at.launch_configurations[name] == "true")
        },
        "launch.logging": {"launch_config": SimpleNamespace(log_dir=tmp_path)},
        "launch.substitutions": {"LaunchConfiguration": str},
        "launch_ros.actions": {"Node": record("Node")},
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))

    def start(with_rviz=True, **given):
        packages.update(["rviz2"] * with_rviz)
        *declared, opaque = runpy.run_path(ROOT / "launch" / "search.launch.py")["generate_launch_description"]()
        values = {argument.first: argument.default_value for argument in declared}
        assert given.keys() <= values.keys()
        return opaque.function(SimpleNamespace(launch_configurations=values | given))

    with mock.patch.dict(os.environ, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET", ROS_LOCALHOST_ONLY="0"):
        yield start


def ours(actions):
    return [action for action in actions if getattr(action, "package", "") == "aas_ros"]


def test_a_simulated_fleet_gets_a_node_per_boat_and_a_fitted_rviz_in_its_namespace(launch):
    actions = launch(boats="3", namespace="north")
    given = [(node.executable, read_arguments(node.executable, node.arguments)) for node in ours(actions)]
    assert [arguments.boat for name, arguments in given if name == "sim_boat_node"] == ["boat1", "boat2", "boat3"]
    assert dict(given)["area_search_node"].simulated and len(dict(given)["sim_sensor_node"].settings.boats) == 3
    assert [node.executable for node in ours(actions) if node.on_exit] == ["area_search_node", "sim_sensor_node"]
    assert {action.namespace for action in actions} == {"north"}
    assert actions[-1].package == "rviz2"
    assert "Visualization Manager" in yaml.safe_load(Path(actions[-1].arguments[1]).read_text())


@pytest.mark.parametrize(("release", "only_localhost"), [("humble", "1"), ("jazzy", "0")])
def test_a_simulation_stays_on_this_computer(launch, release, only_localhost):
    os.environ.update(ROS_DISTRO=release, ROS_STATIC_PEERS="localhost")
    launch(rviz="false")
    assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST" and "ROS_STATIC_PEERS" not in os.environ
    assert os.environ["ROS_LOCALHOST_ONLY"] == only_localhost


def test_a_real_mission_starts_no_simulation_keeps_its_network_and_goes_on_without_rviz(launch, tmp_path):
    mission = tmp_path / "mission.yaml"
    mission.write_text("/**: {ros__parameters: {confidence: 0.8}}")
    actions = launch(with_rviz=False, sim="false", params_file=str(mission))
    search = ours(actions)[0]
    arguments = read_arguments(search.executable, search.arguments)
    assert not arguments.simulated and arguments.settings.confidence == 0.8
    assert [node.executable for node in ours(actions)] == ["area_search_node", "shore_node"]
    assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "SUBNET"
    assert "rviz2 is not installed" in actions[-1].msg


def test_a_number_of_boats_that_is_none_is_refused(launch):
    with pytest.raises(InputError, match="boats must be a whole number, not 'two'"):
        launch(boats="two")

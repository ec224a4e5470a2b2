"""A node's parameters, and what it says where it cannot run."""

import subprocess
import sys
from pathlib import Path

import pytest

from aas_ros.core.errors import InputError
from aas_ros.io.mission_file import read_mission
from aas_ros.ros.launching.arguments import read_arguments
from aas_ros.ros.launching.description import describe_nodes

MISSION = """/**:
  ros__parameters:
    area: {file: lake.geojson, cell: 50, datum: [45, 9.5]}
    targets: [oxygen]
    oxygen: {below: 5}
"""


@pytest.fixture
def mission(tmp_path):
    (tmp_path / "mission.yaml").write_text(MISSION)
    return tmp_path / "mission.yaml"


def test_a_node_reads_a_mission_file_as_the_commands_do(mission):
    arguments = read_arguments("node", ["--ros-args", "--params-file", str(mission), "-r", "__ns:=/north"])
    assert arguments.settings == read_mission(mission)
    assert arguments.settings.area.file == mission.parent / "lake.geojson"
    assert arguments.ros == ["--ros-args", "-r", "__ns:=/north"]


def test_later_files_and_overrides_win_and_keep_their_own_folders(mission, tmp_path):
    (tmp_path / "other").mkdir()
    other = tmp_path / "other" / "more.yaml"
    other.write_text("area_search_node: {ros__parameters: {area.cell: 20, log_dir: logs, use_sim_time: true}}")
    argv = f"--ros-args --params-file {mission} --params-file {other} -p confidence:=0.8 -p area.keep_out:=zones.kml"
    arguments = read_arguments("node", argv.split())
    settings = arguments.settings
    assert (settings.area.cell, settings.confidence, arguments.use_sim_time) == (20, 0.8, True)
    assert settings.area.file == tmp_path / "lake.geojson"
    assert settings.log_dir == other.parent / "logs"
    assert settings.area.keep_out == Path.cwd() / "zones.kml"


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        ("--ros-args -p confidence:=0.4", "confidence must be"),
        ("--ros-args -p confidense:=0.9", "unknown parameter confidense"),
        ("--ros-args -p targets:=[]", "targets must be"),
        ("--ros-args -p confidence", "NAME:=VALUE"),
        ("--ros-args -p use_sim_time:=3", "use_sim_time must be"),
        ("--ros-args --params-file absent.yaml", "absent.yaml"),
        ("mission.yaml", "--params-file"),
        ("--boats 0", "boats must be"),
    ],
)
def test_bad_arguments_are_named(argv, words):
    with pytest.raises(InputError, match=words):
        read_arguments("node", argv.split())


def test_a_bad_parameter_ends_the_process_with_one_line(ros):
    node = ros.start_node("area_search_node", "--ros-args", "-p", "area.cel:=50")
    assert ros.wait_for_exit(node) == 1
    assert node.output == "area_search_node: unknown parameter area.cel: did you mean area.cell?\n"


def test_a_real_mission_starts_no_simulated_node(mission):
    node, _ = describe_nodes(mission, simulated=False)
    assert node.executable == "area_search_node" and "--simulated" not in node.arguments


@pytest.mark.parametrize("program", ["aas_ros.ros area_search_node", "aas_ros.cli demo --out unused"])
def test_without_ros_one_line_says_what_is_missing(program, tmp_path):
    module, *arguments = program.split()
    script = f"import runpy, sys; sys.modules['rclpy'] = None; runpy.run_module({module!r}, run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 1
    assert "ROS 2 (rclpy) is missing" in result.stderr and result.stderr.count("\n") == 1

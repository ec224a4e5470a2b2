"""The launch file under the real `ros2 launch`, where that and a colcon build of this package are sourced."""

import os
import shutil
from pathlib import Path

import pytest

from test.ros.harness import LATCHED  # isort: split

from aas_ros.msg import SearchStatus

PREFIXES = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
SOURCED = shutil.which("ros2") and any(Path(prefix, "share", "aas_ros").is_dir() for prefix in PREFIXES)
pytestmark = pytest.mark.skipif(not SOURCED, reason="needs the ros2 command and a sourced build of this package")
LAUNCH = ("ros2", "launch", "aas_ros", "search.launch.py", "rviz:=false")


def test_a_fleet_searches_in_a_namespace_and_ends_cleanly_on_ctrl_c(ros):
    ros.environment["TMPDIR"] = str(ros.folder)
    statuses = ros.watch(SearchStatus, "/north/area_search_node/status", LATCHED)
    launch = ros.start(*LAUNCH, "boats:=3", "namespace:=north")
    ros.wait_for(lambda: statuses and statuses[-1].readings > 100, "readings")
    assert launch.stop() == 0
    assert launch.output.count("process has finished cleanly") == 6


def test_a_bad_mission_file_starts_nothing(ros):
    (ros.folder / "bad.yaml").write_text("/**: {ros__parameters: {confidence: 2}}")
    launch = ros.start(*LAUNCH, "params_file:=bad.yaml")
    assert ros.wait_for_exit(launch) == 1
    assert "confidence must be" in launch.output and "process started" not in launch.output

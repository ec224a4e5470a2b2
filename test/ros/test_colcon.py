"""The package as a ROS 2 workspace builds it."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from test.ros.harness import LATCHED  # isort: split

from aas_ros.msg import SearchStatus

import aas_ros
from aas_ros.ros.launching.description import describe_nodes

ROOT = Path(__file__).parents[2]


def build(folder):
    """Build into `folder`/install, on the sourced ROS 2 or else on this environment's wheels."""
    unneeded = shutil.ignore_patterns(".*", "__pycache__", "docs", "test", "results", "build", "install", "log")
    shutil.copytree(ROOT, folder / "src" / "aas_ros", ignore=unneeded)  # CMake refuses a .venv within the source
    ros = os.environ.get("AMENT_PREFIX_PATH", sys.prefix)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-m", "colcon", "build", "--cmake-args", f"-DPython3_EXECUTABLE={sys.executable}"],
        env={**os.environ, "AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros, "PATH": path},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def sources(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.suffix != ".pyc"}


@pytest.mark.timeout(600)
@pytest.mark.skipif(not find_spec("colcon_ros"), reason="colcon is not installed")
def test_colcon_installs_every_file_and_the_installed_nodes_search(ros):
    build(ros.folder)
    prefix = ros.folder / "install" / "aas_ros"
    (installed,) = prefix.glob("**/*-packages/aas_ros")
    assert sources(ROOT / "aas_ros").items() <= sources(installed).items()
    for folder in ("launch", "config"):
        assert sources(ROOT / folder) == sources(prefix / "share" / "aas_ros" / folder)

    def start_sourced(*command):
        return ros.start("sh", "-c", '. install/setup.sh && exec "$@"', "sh", *command)

    ros.environment["TMPDIR"] = str(ros.folder)
    statuses = ros.watch(SearchStatus, "/area_search_node/status", LATCHED)
    version = start_sourced("aas", "--version")
    for node in describe_nodes(None, simulated=True):
        start_sourced(prefix / "lib" / "aas_ros" / node.executable, *node.arguments)
    ros.wait_for(lambda: statuses and statuses[-1].readings, "the search to begin")
    assert ros.wait_for_exit(version) == 0 and aas_ros.__version__ in version.output

"""Adds the ROS messages and node scripts to a pip install, where they can be built. colcon uses CMakeLists.txt."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Command, Distribution, setup

SOURCE = Path(__file__).resolve().parent
SITE_PACKAGES = f"lib/python{sysconfig.get_python_version()}/site-packages"  # where the ROS wheels look


def obstacle() -> str | None:
    """Why the messages cannot be built here, if they cannot."""
    if not find_spec("ros_wheels_bootstrapper"):
        return "there are no ROS wheels for this platform"
    if not all(shutil.which(tool) for tool in (os.environ.get("CXX", "c++").split()[0], "make")):
        return "there is no C++ compiler, or no make"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "Python's headers are not installed"
    return None


def build_messages(prefix: Path) -> None:
    """Run the CMake build against the ROS wheels of the build environment, and install it under `prefix`."""
    import ament_package

    ros = str(Path(ament_package.__file__).parents[4])
    environment = {**os.environ, "AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros}
    options = {
        "BUILT_BY_PIP": "ON",
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": prefix,
        "Python3_EXECUTABLE": sys.executable,
        "PYTHON_INSTALL_DIR": SITE_PACKAGES,
    }
    with TemporaryDirectory() as build:
        configure = ["-S", str(SOURCE), "-B", build, *(f"-D{name}={value}" for name, value in options.items())]
        install = ["--build", build, "--target", "install", "--parallel", str(os.cpu_count() or 1)]
        for arguments in (configure, install):
            subprocess.run(["cmake", *arguments], env=environment, check=True)


class InstallMessages(Distribution().get_command_class("install_data")):
    """Installs the messages as data, which an editable install does too."""

    def run(self: Command) -> None:
        super().run()
        if obstacle():
            self.warn(f"installing without the ROS nodes: {obstacle()}")
            return
        with TemporaryDirectory() as prefix:
            build_messages(Path(prefix))
            Path(prefix, SITE_PACKAGES, "aas_ros", "__init__.py").unlink()  # rosidl's empty one would hide ours
            unwanted = shutil.ignore_patterns("__pycache__", "*.egg-info")
            shutil.copytree(prefix, self.install_dir, ignore=unwanted, dirs_exist_ok=True)


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return obstacle() is None

    def has_data(self) -> bool:
        """The name under which an editable install asks whether there are data files."""
        return True


setup(distclass=PlatformDistribution, cmdclass={"install_data": InstallMessages})

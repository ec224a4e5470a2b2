import os
import sys
from pathlib import Path

import pytest

from test.links.rig import Rig
from test.ros.conftest import ros as ros_domain  # noqa: F401

# `make test` builds the stand-ins of test/messages here. They come last on the path, so upstream's packages win.
STAND_INS = [str(folder) for folder in Path(sys.prefix).glob("stand_ins/lib/python*/site-packages")]
sys.path += STAND_INS


@pytest.fixture
def ros(ros_domain):  # noqa: F811
    """A ROS domain whose processes find the same message packages as the test."""
    paths = [os.environ.get("PYTHONPATH", ""), *STAND_INS]
    ros_domain.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return ros_domain


@pytest.fixture
def rig(request, kind):
    """The link that the test's `kind` names, not yet open, and its navigator."""
    rig = Rig(kind, None if kind == "mavlink" else request.getfixturevalue("ros"))
    yield rig
    rig.close()

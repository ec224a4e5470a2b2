import pytest

from test.links.rig import Rig
from test.ros.conftest import ros  # noqa: F401


@pytest.fixture
def rig(request, kind):
    """The link that the test's `kind` names, not yet open, and its navigator."""
    rig = Rig(kind, None if kind == "mavlink" else request.getfixturevalue("ros"))
    yield rig
    rig.close()

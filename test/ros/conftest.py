import pytest


@pytest.fixture
def ros(tmp_path):
    """A ROS domain of this test's own. Its processes are stopped afterwards."""
    from test.ros.harness import Ros

    domain = Ros(tmp_path)
    yield domain
    domain.close()

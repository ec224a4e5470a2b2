from contextlib import ExitStack, closing

import pytest

from aas_ros.benchmarks.shore_rig import Rig, open_browser
from aas_ros.core.errors import InputError
from test.ros.conftest import ros  # noqa: F401
from test.shore.messages import picture


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="session")
def chromium(downloads):
    with ExitStack() as stack:
        try:
            driver = stack.enter_context(open_browser(downloads))
        except InputError as error:
            pytest.skip(str(error))
        yield driver


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.get("about:blank")
    chromium.get_log("browser")


@pytest.fixture
def rig():
    with closing(Rig(picture())) as served:
        yield served

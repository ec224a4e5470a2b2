import json
import math
import os
from importlib.util import find_spec
from unittest import mock

import pytest

from aas_ros import InputError
from aas_ros.benchmarks import names
from aas_ros.benchmarks.common import Options, run_all

NEED_ROS = ("markers", "stream")


@pytest.mark.parametrize("name", names())
def test_a_quick_run_prints_and_saves_its_figures(name, tmp_path, request):
    if name in NEED_ROS and not find_spec("rclpy"):
        pytest.skip("ROS 2 is not installed")
    said = []

    def run(data):
        with mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):  # starting workers takes longer than a quick run
            run_all([name], Options(tmp_path, runs=1, data=data, quick=True), said.append, skip_refusals=False)

    try:
        run(None)
    except InputError as refusal:
        assert "give --data" in str(refusal)
        run(request.getfixturevalue("shared_data"))
    figures = json.loads((tmp_path / f"{name}.json").read_text())
    assert figures and not all(math.isnan(figure["value"]) for figure in figures)
    assert all(figure["name"] in "".join(said) for figure in figures)

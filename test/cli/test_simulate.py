import csv
import json
import os
import subprocess
import sys

import pytest
import shapely
from click.testing import CliRunner
from joblib import parallel_backend

from aas_ros import Regions
from aas_ros.cli.main import BLAS_THREADS, main
from aas_ros.mission.geo import Frame
from test.mission.rig import POND

MISSION = """
/**:
  ros__parameters:
    area: {file: lake.geojson, cell: 50, shore_margin: 10}
    targets: [oxygen]
    oxygen: {topic: /sonde/do, field: data, unit: mg/L, below: 5, response_time: 25}
    boat: {link: mavlink, connection: /dev/ttyACM0, position_topic: /gps/fix, endurance_minutes: 120}
    log_dir: logs
"""


def aas(*arguments):
    return CliRunner().invoke(main, ["simulate", *map(str, arguments)], catch_exceptions=False)


def test_a_real_mission_file_is_rehearsed_on_its_own_lake(tmp_path):
    lake = Frame(-41, 173).unproject(POND)
    (tmp_path / "lake.geojson").write_text(shapely.to_geojson(lake))
    (tmp_path / "mission.yaml").write_text(MISSION)
    result = aas(tmp_path / "mission.yaml", "--minutes", 8, "--cell", 90, "--boats", 2, "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["flagged"] + summary["clear"] + summary["undecided"] == len(Regions.water_grid(POND, 90))
    assert 0 < summary["minutes"] < 8
    assert {"recall", "wrong_share", "distance_m", "readings"} <= set(summary)
    tracks = shapely.from_geojson((tmp_path / "out/track.geojson").read_text())
    assert len(tracks.geoms) == 2
    assert lake.contains(tracks)
    assert not (tmp_path / "logs").exists()


def test_an_earlier_result_is_kept_unless_told_otherwise(tmp_path):
    (tmp_path / "summary.json").write_text("precious")
    result = aas("--minutes", 1, "--out", tmp_path)
    assert (result.exit_code, (tmp_path / "summary.json").read_text()) == (1, "precious")
    assert "--overwrite" in result.output
    assert aas("--minutes", 1, "--out", tmp_path, "--overwrite").exit_code == 0
    assert json.loads((tmp_path / "summary.json").read_text())["readings"] > 0


def test_compare(tmp_path):
    with parallel_backend("sequential"):
        result = aas("--compare", "--runs", 2, "--minutes", 12, "--out", tmp_path)
    assert result.exit_code == 0, result.output
    summary = json.loads((tmp_path / "compare.json").read_text())
    assert list(summary["strategies"]) == ["This mission", "Lawnmower", "The paper's rule"]
    with (tmp_path / "compare.csv").open() as file:
        last = [row for row in csv.DictReader(file) if row["strategy"] == "This mission"][-1]
    assert float(last["recall"]) == summary["strategies"]["This mission"]["recall"]
    assert (tmp_path / "compare.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--minutes", -5], "endurance_minutes must be at least"),
        (["--cell", 0.2], "use a cell of"),
        (["--policy", "zigzag"], "zigzag"),
        (["--above", 1, "--below", 2], "below must be less than"),
        (["--field", __file__], "needs a limit"),
        (["--runs", 3], "--runs needs --compare"),
        (["--boats", 0], "boats must be from 1"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, message):
    result = aas(*arguments, "--out", tmp_path)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert message in result.output


@pytest.mark.parametrize(("given", "expected"), [({}, "1"), ({"OMP_NUM_THREADS": "4"}, "None")])
def test_blas_gets_one_thread_before_numpy_loads_unless_the_user_chose(given, expected):
    code = (
        "import os, sys; from aas_ros.cli.main import main;"
        "main(['simulate', '--help'], standalone_mode=False);"
        "print(os.environ.get('OPENBLAS_NUM_THREADS'), 'numpy' in sys.modules)"
    )
    environment = {name: value for name, value in os.environ.items() if name not in BLAS_THREADS} | given
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == f"{expected} False"

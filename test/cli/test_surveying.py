"""Several files, filters and sites, and that a table is judged as a mission is."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml

from aas_ros.benchmarks import surveys
from aas_ros.benchmarks.common import Options
from aas_ros.core.errors import InputError
from aas_ros.io.log import read_outcome
from aas_ros.io.surveys import Survey
from aas_ros.io.tracks import Timestamps
from aas_ros.mission.events import Reading
from aas_ros.mission.records import Sample
from aas_ros.runtime.surveying import judge_surveys
from aas_ros.settings import parse
from aas_ros.survey.analysis import Selection
from test.io.samples import FRAME, LAKE, aas, regions, summary, survey, write, write_geojson
from test.mission.rig import BASE, MODEL, POND, Rig


def recorded(rows=slice(None), name="a.csv", **changes):
    seconds, latitude, longitude, values = (column[rows] for column in survey())
    clock, wet = Timestamps(seconds, True), np.ones(len(values), bool)
    return replace(Survey(Path(name), "oxygen", "mg/L", values, clock, latitude, longitude, wet), **changes)


def judged(files, area=None, **more):
    settings = parse({"targets": ["oxygen"], "oxygen": {"below": 6, "model": MODEL}, "area": area or {}})
    return judge_surveys(settings, {"oxygen": files}, **more)


def test_the_same_readings_give_the_same_verdicts_live_from_the_log_and_as_a_table(tmp_path):
    def faulty(event):
        if not isinstance(event, Reading):
            return [event]
        second = round(event.time)
        value = 0.0 if 300 < second < 340 else {100: 40.0, 200: -9999.0, 500: np.nan}.get(second, event.value)
        return [replace(event, value=value)]

    area = {"file": str(write_geojson(tmp_path / "lake.geojson", ("Pond", POND))), "cell": 40}
    rig = Rig({"area.file": area["file"]}, log_dir=tmp_path / "log")
    rig.tamper = faulty
    (live,) = rig.started().finish().targets
    rig.runner.close()
    (logged,) = read_outcome(tmp_path / "log").targets

    with (tmp_path / "table.csv").open("w", newline="") as file:
        rows = [(1.7e9 + s.time, *rig.site.frame.to_degrees(s.x, s.y), s.value) for s in rig.of(Sample)]
        csv.writer(file).writerows([("time", "latitude", "longitude", "oxygen"), *np.array(rows).tolist()])
    mission = write(tmp_path / "m.yaml", [yaml.dump({"/**": {"ros__parameters": BASE | {"area": area}}})])
    aas("analyse", tmp_path / "table.csv", "--mission", mission, "--out", tmp_path / "out")
    table = regions(tmp_path / "out")

    assert {"flagged", "clear"} <= set(live.estimate.verdicts) and len(live.rejected) >= 3
    assert list(live.estimate.verdicts) == list(logged.estimate.verdicts) == [row["verdict"] for row in table]
    assert live.rejected == logged.rejected == summary(tmp_path / "out")["targets"]["oxygen"]["rejected"]
    np.testing.assert_allclose(logged.estimate.mean, live.estimate.mean, atol=1e-6)
    np.testing.assert_allclose(np.array([row["mean"] for row in table], float), live.estimate.mean, atol=1e-4)


def test_files_that_overlap_count_each_reading_once():
    whole = judged([recorded()])
    parts = judged([recorded(slice(400)), recorded(slice(300, None), "b.csv")], site=whole.site)
    (one,), (two,) = whole.outcome.targets, parts.outcome.targets
    assert two.rejected == {"also in another file": 100} and len(two.readings) == len(one.readings)
    np.testing.assert_allclose(two.estimate.mean, one.estimate.mean, atol=0.05)
    assert parts.outcome.minutes == whole.outcome.minutes
    assert parts.outcome.distance == pytest.approx(whole.outcome.distance, abs=3)


def test_each_target_is_judged_on_its_own_surveys():
    targets = {"oxygen": {"below": 6, "model": MODEL}, "ph": {"above": 9, "model": MODEL}, "unread": {"above": 1}}
    files = {"oxygen": [recorded()], "ph": [recorded(value=7 + survey()[3] / 10)]}
    outcome = judge_surveys(parse({"targets": list(targets), **targets}), files).outcome
    assert [(each.name, each.estimate.flagged.any()) for each in outcome.targets] == [("oxygen", True), ("ph", False)]
    assert outcome.distance == pytest.approx(1240, abs=10)


def test_a_time_window_and_a_depth_band_refuse_the_rest_with_their_reasons():
    diving = recorded(depth=np.where(np.arange(621) % 100 < 20, 6.0, 0.5))
    assert "The depth varies from 0.5 to 6.0 m" in judged([diving]).outcome.targets[0].warnings[-1]
    (target,) = judged([diving], selection=Selection((200, np.inf), (0, 1))).outcome.targets
    assert target.rejected == {"outside the time window": 100, "outside the depth band": 120}
    assert not target.warnings


@pytest.mark.parametrize(
    ("selection", "changes", "cause"),
    [
        ({"window": (9, 1)}, {}, "must start before it ends"),
        ({"window": (1e6, 2e6)}, {}, "no usable reading: 621 outside the time window"),
        ({"window": (1, 9)}, {"clock": None}, "has no times"),
        ({"depth": (0, 1)}, {}, "no column of depths"),
        ({}, {"value": np.full(621, -999.0)}, "no usable reading: 621 impossible value"),
    ],
)
def test_a_survey_that_leaves_nothing_says_why(selection, changes, cause):
    with pytest.raises(InputError, match=cause):
        judged([recorded(**changes)], selection=Selection(**selection))


def test_a_survey_of_one_cove_gets_regions_of_its_own(tmp_path):
    outline = write_geojson(tmp_path / "lake.geojson", ("Lake", shapely.box(0, 0, 3000, 5000)))
    result = judged([recorded()], {"file": str(outline)})
    water = FRAME.project(result.site.frame.unproject(result.site.regions.water))
    assert 50 < len(result.site.regions) < 200 and water.symmetric_difference(LAKE).area < 0.2 * LAKE.area
    assert result.site.lake.area == pytest.approx(15e6, rel=0.01)
    assert result.outcome.targets[0].estimate.flagged.any() and "only that part is judged" in result.notes[-1]


def test_the_benchmark_of_real_surveys_runs(shared_data, tmp_path):
    _, verdicts, _, contradicted, used = surveys.run(Options(tmp_path, data=shared_data, quick=True))
    assert verdicts.value > 10 and contradicted.value == 0 and used.value > 0.99

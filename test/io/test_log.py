import json
import math
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

from aas_ros.core.errors import InputError
from aas_ros.io.log import read_outcome, read_records
from aas_ros.mission.events import Go
from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Sample
from aas_ros.runtime.runner import Runner
from aas_ros.settings import update, with_boats
from aas_ros.sim.lakes import DATUM
from aas_ros.sim.world import World
from test.mission.rig import POND, Rig, settings

VERSION_1 = Path(__file__).parent / "mission-version-1.jsonl"
SHORT = {"boat.endurance_minutes": 5}


def finished(log_dir, changes=SHORT):
    rig = Rig(changes, log_dir=log_dir).started()
    outcome = rig.finish()
    rig.runner.close()
    return rig, outcome


@pytest.mark.parametrize("sampling", ["under_way", "stop"])
def test_the_log_alone_gives_the_outcome_of_a_fleet(tmp_path, sampling):
    bays = {"type": "FeatureCollection", "features": []}
    for name, box in {"West": shapely.box(0, 0, 80, 160), "=1+1 é": shapely.box(140, 0, 240, 100)}.items():
        geometry = shapely.geometry.mapping(Frame(*DATUM).unproject(box))
        bays["features"].append({"type": "Feature", "properties": {"name": name}, "geometry": geometry})
    (tmp_path / "bays.geojson").write_text(json.dumps(bays))
    changes = {**SHORT, "sampling": sampling, "oxygen.response_time": 5, "area.regions": tmp_path / "bays.geojson"}
    rig = Rig(world=World(with_boats(settings(changes), 2), POND), log_dir=tmp_path).started()
    live = rig.finish()
    rig.runner.close()
    (tmp_path / "bays.geojson").unlink()

    logged = read_outcome(tmp_path)
    assert list(read_records(tmp_path)[1]) == rig.records
    assert logged.regions.names == ["West", "=1+1 é"]
    assert (logged.minutes, logged.distance, logged.ending) == (live.minutes, live.distance, live.ending)
    np.testing.assert_allclose(logged.targets[0].estimate.mean, live.targets[0].estimate.mean, atol=1e-9)


def test_every_line_is_strict_json_in_degrees(tmp_path):
    rig = Rig(log_dir=tmp_path).started(10)
    rig.reading(math.nan)
    rig.wait(1)
    head, *lines = (
        json.loads(line, parse_constant=pytest.fail) for line in rig.runner.log.path.read_text().splitlines()
    )
    assert (head["version"], head["settings"]["oxygen.below"], head["lake"]["type"]) == (2, 5, "Polygon")
    assert {line["type"] for line in lines} >= {"reading", "position", "decision", "state"}
    last = [line for line in lines if line["type"] == "reading"][-1]
    assert (last["value"], last["rejected"]) == ("nan", "not a number")
    assert (last["latitude"], last["longitude"]) == pytest.approx(DATUM, abs=0.01)


def test_readings_and_goals_are_on_disk_before_they_count(tmp_path, monkeypatch):
    rig, synced = Rig(log_dir=tmp_path), [b""]
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(rig.runner.log.path.read_bytes()))
    rig.start()
    for _ in range(150):
        rig.step()
        assert synced[-1].count(b'"action":"go"') == sum(isinstance(command, Go) for command in rig.sent)
        assert rig.status.readings == synced[-1].count(b'"type":"reading"')
    assert len(rig.goals) > 1


def test_a_log_cut_at_any_byte_still_opens(tmp_path):
    whole = VERSION_1.read_bytes()
    for size in range(len(whole) // 2, len(whole) // 2 + 160, 7):
        (tmp_path / "cut.jsonl").write_bytes(whole[:size])
        complete = whole[: size + 1].rpartition(b"\n")[0].count(b'"type":"reading"')
        assert sum(isinstance(record, Sample) for record in read_records(tmp_path / "cut.jsonl")[1]) == complete


def test_resuming_keeps_home_and_the_budget(tmp_path):
    old = Rig(SHORT, log_dir=tmp_path).started(120)
    old.runner.close()
    rig = Rig({**SHORT, "oxygen.timeout": 30}, log_dir=tmp_path)  # wiring may change
    rig.time = 5000
    rig.place(*old.position)
    assert rig.wait(1).minutes_left == pytest.approx(3, abs=0.1)
    outcome = rig.started().finish()
    assert outcome.minutes < 4.7
    assert math.dist(outcome.tracks["boat"][-1], old.mission.history.tracks["boat"].trip.home) < 4.5


def test_a_survey_of_other_regions_never_overwrites_or_mixes_with_a_finished_one(tmp_path):
    first, _ = finished(tmp_path)
    before = first.runner.log.path.read_bytes()
    second = Rig({"area.cell": 50}, log_dir=tmp_path)
    assert (second.runner.log.path.name, second.status.readings) == ("mission-0002.jsonl", 0)
    assert first.runner.log.path.read_bytes() == before


def test_settings_can_be_corrected_before_the_first_start(tmp_path):
    Rig({"oxygen.below": 50}, log_dir=tmp_path).runner.close()
    Rig(log_dir=tmp_path).runner.close()
    assert read_records(tmp_path / "mission-0001.jsonl")[0].settings.targets[0].below == 5
    assert len(list(tmp_path.glob("*.jsonl"))) == 1


def test_two_nodes_cannot_share_a_log(tmp_path):
    first = Rig(log_dir=tmp_path)
    with pytest.raises(InputError, match="another node is using the log"):
        Rig(log_dir=tmp_path)
    first.runner.close()
    assert Rig(log_dir=tmp_path).status.state == "waiting"


def test_a_simulation_cannot_resume_a_real_mission(tmp_path):
    real = Rig(log_dir=tmp_path).started()
    real.runner.close()
    with pytest.raises(InputError, match="unfinished mission with real readings"):
        Runner.open(replace(real.world.settings, log_dir=tmp_path), real.site, print, simulated=True)


@pytest.mark.parametrize("source", ["log", "table"])
def test_an_earlier_survey_starts_a_new_mission(tmp_path, source):
    old, outcome = finished(tmp_path / "old", {})
    earlier = old.runner.log.path
    if source == "table":
        time, x, y, value = outcome.targets[0].readings.T
        earlier, rows = tmp_path / "old.csv", np.transpose([time + 1.7e9, *outcome.frame.to_degrees(x, y), value])
        np.savetxt(earlier, rows, "%.7f", ",", header="time,latitude,longitude,oxygen", comments="")
    old.world.settings = update(old.world.settings, {"oxygen.earlier_file": earlier})
    rig = Rig(world=old.world, log_dir=tmp_path / "new")
    assert rig.wait(1).readings == 0
    np.testing.assert_allclose(rig.mission.verdicts["oxygen"].mean, outcome.targets[0].estimate.mean, atol=0.05)
    rig.started(60).runner.close()
    earlier.unlink()
    search = read_outcome(tmp_path / "new").targets[0].estimate
    assert search.count > outcome.targets[0].estimate.count
    assert 0 < search.moment < 70


def test_what_is_not_a_log_is_refused_in_one_line(tmp_path):
    with pytest.raises(InputError, match="holds no mission log"):
        read_outcome(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        read_outcome(tmp_path / "absent.jsonl")
    for text in ("", "lat,lon\n1,2\n", "[1]\n", '{"type": "Polygon"}\n'):
        (tmp_path / "other").write_text(text)
        with pytest.raises(InputError, match="is not a mission log"):
            read_outcome(tmp_path / "other")
    (tmp_path / "other").write_text(VERSION_1.read_text().replace('"version":1', '"version":3'))
    with pytest.raises(InputError, match="version 3 log: update aas_ros"):
        read_outcome(tmp_path / "other")
    with pytest.raises(InputError, match="cannot write a mission log in"):
        Rig(log_dir=tmp_path / "other" / "logs")

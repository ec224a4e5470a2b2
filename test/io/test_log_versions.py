"""Old logs, and damaged ones."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

from aas_ros.core.errors import InputError
from aas_ros.io.log import read_outcome, read_records, replay
from aas_ros.mission.events import Battery
from aas_ros.mission.records import Sample
from aas_ros.mission.site import HintMap, Site
from aas_ros.sim.world import World
from test.mission.rig import POND, Rig, settings

VERSION_1 = Path(__file__).parent / "mission-version-1.jsonl"  # never regenerated: every release must read it
ODD_VALUES = [None, True, "", "x", "nan", -1, 0, 1e308, -1e11, 10**400, [], [[]], {}, {"a": 1}, "boat", "finished"]


def version_1_with(path, *lines):
    path.write_text(VERSION_1.read_text() + "".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_version_1_log_opens_whole():
    header, records = read_records(VERSION_1)
    (target,) = header.settings.targets
    assert (target.response_time, target.accuracy, header.settings.area.grid) == (None, None, "squares")
    assert [record.rejected for record in records if isinstance(record, Sample)].count("") == 36
    (oxygen,) = read_outcome(VERSION_1).targets
    assert (len(oxygen.readings), sum(oxygen.rejected.values())) == (35, 2)
    assert np.flatnonzero(oxygen.estimate.flagged).tolist() == [0]


def test_readings_that_version_1_rejected_for_their_shape_are_judged_again(tmp_path):
    def reading(time, rejected, latitude=45.0003):
        place = {"latitude": latitude, "longitude": latitude and -92.999}
        return {"type": "reading", "time": time, "boat": "boat", "target": "oxygen", "value": 0, **place, **rejected}

    path = version_1_with(
        tmp_path / "old.jsonl",
        reading(150, {"rejected": "stuck value"}),  # while paused
        {"type": "state", "time": 151, "boat": "boat", "state": "returning", "reason": "the battery is low"},
        reading(153, {"rejected": "probe offline (exactly 0)"}),
        reading(152, {"at_least": True}),
        reading(154, {"rejected": "missing-value code"}, latitude=None),
        {"type": "state", "time": 155, "boat": "", "state": "finished", "reason": "the battery is low"},
    )
    samples = [(each.time, each.rejected) for each in read_records(path)[1] if isinstance(each, Sample)]
    assert samples[-4:] == [(150, "stuck value"), (152, ""), (153, ""), (154, "no position")]
    history = replay(path)[1]
    assert history.tracks["boat"].trip.homeward == history.ending == "the battery is low"
    assert history.is_closed(156, 4)


def test_an_unfinished_version_1_log_resumes_with_todays_defaults(tmp_path):
    log = Path(shutil.copy(VERSION_1, tmp_path / "mission-0001.jsonl"))
    world = World(settings({"oxygen.unit": "mg/L", "area.datum": [45, -93]}), POND)
    rig = Rig(world=world, log_dir=tmp_path, simulated=True)
    rig.time = 200
    rig.place(72, 36)
    assert rig.wait(1).readings == 36
    assert rig.mission.settings.area.grid == "squares"
    assert rig.home == pytest.approx((10.9, 10.9), abs=0.1)
    rig.started(30).operator("home")
    rig.until(lambda: rig.mission.finished)
    rig.wait(5)
    assert rig.is_home
    again = rig.restarted(simulated=True)
    assert again.started(10).status.trip == 2
    assert log.read_bytes().startswith(VERSION_1.read_bytes())
    assert replay(log)[1].accepted == again.status.readings > 100


def test_a_resumed_mission_keeps_the_logged_hints(tmp_path):
    world = World(settings(), POND)
    hint = HintMap(
        "oxygen", "map.tif", tuple((-93 + i * 2e-4, 45 + j * 2e-4, i * j) for i in range(15) for j in range(7))
    )
    world.site = Site(replace(world.site.area, hints=[hint]), world.settings)
    Rig(world=world, log_dir=tmp_path).started(5).runner.close()
    assert Rig(log_dir=tmp_path).mission.site.area.hints == replay(tmp_path)[0].area.hints == [hint]


def spoil(rng, value):
    """Replace or remove one leaf or branch."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.15:
        del value[key]
    else:
        value[key] = spoil(rng, value[key])
    return value


def fuzz(folder, seeds):
    rig = Rig({"boat.stall_seconds": 3, "area.cell": 120}, log_dir=folder).started(8)
    rig.revise("swimmers", shapely.box(150, 20, 170, 40).exterior.coords, minutes=5)
    rig.reload({"confidence": 0.8})
    rig.feed(Battery(rig.time, "boat", 0.9))
    rig.boat.in_weed = True
    rig.wait(5)
    rig.operator("home")
    rig.boat.in_weed = False
    rig.finish()
    rig.started(3).runner.close()
    log = rig.runner.log.path
    originals = [list(map(json.loads, path.read_text().splitlines())) for path in (log, VERSION_1)]
    refused = 0
    for seed in seeds:
        rng = random.Random(seed)
        lines = json.loads(json.dumps(originals[seed % 4 == 0]))
        for kind in rng.sample(sorted({line.get("type", "") for line in lines}), 2):
            index = rng.choice(
                [i for i, line in enumerate(lines) if isinstance(line, dict) and line.get("type", "") == kind] or [1]
            )
            lines[index] = spoil(rng, lines[index])
        lines.insert(rng.randrange(1, len(lines)), lines.pop(rng.randrange(1, len(lines))))
        log.write_text("".join(json.dumps(line) + "\n" for line in lines))
        try:
            read_outcome(log)
        except InputError as error:
            assert "\n" not in str(error), seed
            refused += 1
    return refused


def test_a_hand_edited_log_gives_one_line_or_skips_one(tmp_path):
    assert 0 < fuzz(tmp_path, range(20)) < 10


def test_deep_or_binary_lines_are_skipped_with_one_warning(tmp_path, caplog):
    (tmp_path / "log.jsonl").write_bytes(VERSION_1.read_bytes() + b"[" * 100_000 + b"\n\xff\xfe\0\n3\n")
    assert replay(tmp_path / "log.jsonl")[1].accepted == 36
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "3 lines from 112 on are incomplete or damaged; skipped"
    ]

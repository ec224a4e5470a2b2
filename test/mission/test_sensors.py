"""A probe's faults during a mission, and the rules that live streams share with recorded surveys."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from aas_ros.io.log import read_outcome
from aas_ros.mission.events import Immersion, Reading
from aas_ros.mission.sensors import cleaning
from aas_ros.mission.sensors.positions import Positions, glitches, place
from aas_ros.mission.sensors.streams import BoatSensors
from aas_ros.settings import Target, update
from aas_ros.sim.fields import Field
from aas_ros.sim.world import World
from test.mission.rig import POND, Rig, settings

EAST = np.arange(0, 241, 5.0)[:, None] + np.zeros(33)


@pytest.mark.parametrize(
    ("value", "valid_range", "reason"),
    [
        (math.nan, None, cleaning.NOT_A_NUMBER),
        (math.inf, None, cleaning.NOT_A_NUMBER),
        (-9999, None, cleaning.IMPOSSIBLE),
        (30, [0, 20], cleaning.OUT_OF_RANGE),
    ],
)
def test_a_useless_reading_is_logged_and_left_out_and_more_of_them_hold_the_boat(tmp_path, value, valid_range, reason):
    rig = Rig({"oxygen.valid_range": valid_range}, log_dir=tmp_path).started()
    rig.reading(value)
    assert rig.wait(15).reason == f"no usable reading on sensors/oxygen: {reason}"
    rig.restore()
    assert rig.wait(10).state == "searching"
    rig.runner.close()
    (oxygen,) = read_outcome(tmp_path).targets
    assert oxygen.rejected == {reason: 15} and len(oxygen.readings) == 30


def test_readings_in_air_and_while_the_probe_recovers_are_left_out():
    world = World(settings({"oxygen.response_time": 2}), POND)
    world.settings = update(world.settings, {"boat.immersion_topic": "depth"})
    rig, wet = Rig(world=world), True
    rig.tamper = lambda e: [Immersion(e.time, "boat", wet), e] if isinstance(e, Reading) else [e]
    rig.started()
    wet = False
    status = rig.wait(20)
    assert (status.state, status.reason) == ("holding", "no usable reading on sensors/oxygen: sonde in air")
    wet = True
    status = rig.wait(20)
    assert (status.state, status.rejected) == ("searching", {cleaning.IN_AIR: 20 + 5})
    rig.restore()
    assert rig.wait(15).reason == "no reading on depth"


def fed(sensors, values):
    samples = []
    for time, value in enumerate(values):
        sensors.positions.add(time, (time, 0))
        sensors.hear(time, "oxygen", value, keep=True)
        samples += sensors.decided(time)
    return samples


def test_a_latched_wet_switch_goes_on_counting():
    chosen = settings({"boat.immersion_topic": "wet"})
    sensors = BoatSensors(chosen.boats[0], chosen.targets)
    assert sensors.sensor_troubles(0)[0] == "no reading on wet"
    sensors.immerse(-500, True)
    assert {sample.rejected for sample in fed(sensors, 8 + np.arange(300) % 3)} == {""}
    assert sensors.sensor_troubles(300) == []


@pytest.mark.parametrize(("value", "seconds"), [(0, 15), (7.31, 130)])
def test_a_value_that_never_changes_is_a_doubt_and_no_trouble(value, seconds):
    chosen = settings()
    for count, doubted in ((seconds - 10, False), (seconds, True)):
        sensors = BoatSensors(chosen.boats[0], chosen.targets)
        assert {sample.rejected for sample in fed(sensors, [8] + [value] * count)} == {""}
        assert sensors.sensor_troubles(count) == []
        assert [f"exactly {value}" in doubt for doubt in sensors.sensor_doubts()] == [True] * doubted


def test_an_offline_probe_flags_nothing_and_does_not_stop_the_boat():
    rig = Rig({"sim.positive_share": 0.001, "boat.endurance_minutes": 8}).started(60)
    rig.reading(0.0)
    assert rig.wait(200).state == "searching"
    rig.restore()
    assert not rig.finish().targets[0].estimate.flagged.any()


def test_anoxia_behind_a_sharp_edge_is_found():
    anoxic_east = Field((0, 0), 5, 8 - EAST / 20, 0.2)
    time_to_go_back = {"boat.endurance_minutes": 25}
    rig = Rig(
        world=World(
            settings({"oxygen.below": 2, "oxygen.model.std": 3} | time_to_go_back), POND, {"oxygen": anoxic_east}
        )
    )
    rig.tamper = lambda e: [replace(e, value=e.value * (rig.boat.x < 120)) if isinstance(e, Reading) else e]
    rig.place(20, 20)
    outcome = rig.started().finish()
    assert not outcome.targets[0].rejected
    (oxygen,), east = outcome.targets, outcome.regions.low[:, 0] > 119
    read = np.array([shapely.contains_xy(shape, *oxygen.readings[:, 1:3].T).sum() for shape in outcome.regions.shapes])
    assert not oxygen.doubtful.any() and not oxygen.estimate.clear[east].any()
    assert (east & (read > 20)).sum() >= 3 and oxygen.estimate.flagged[east & (read > 20)].mean() >= 0.75


@pytest.mark.parametrize("stated", [9, None])
def test_a_plume_at_the_top_of_the_range_is_found(stated):
    plume = Field((0, 0), 5, 6 + 6 / (1 + np.exp((150 - EAST) / 15)), 1.0)
    changes = {"oxygen.below": None, "oxygen.above": 7.5, "oxygen.saturation": stated}
    rig = Rig(world=World(settings(changes), POND, {"oxygen": plume}))
    rig.tamper = lambda e: [replace(e, value=min(e.value, 9)) if isinstance(e, Reading) else e]
    outcome = rig.started().finish()
    assert (outcome.targets[0].readings[:, 3] == 9).sum() > 30
    assert not outcome.targets[0].rejected and outcome.score.recall > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_live_positions_and_a_table_lose_the_same_fixes_and_place_readings_alike(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.choice([0.5, 1, 9], 200, p=[0.5, 0.45, 0.05]))
    points = rng.normal(0, 1, (200, 2)).cumsum(axis=0)
    wild = np.isin(np.arange(200), 5 * rng.choice(np.arange(1, 39), 8))
    points[wild] += 900
    np.testing.assert_array_equal(glitches(times, points), wild)
    live, asked, placed = Positions(3.0), times[:-1] + 0.2, []
    for row, (time, point) in enumerate(zip(times, points.tolist(), strict=True)):
        live.add(time, tuple(point))
        if row and not wild[row]:
            placed += live.at(asked[len(placed) : row].tolist())
    assert live.rejected.total() == wild.sum()
    table = place(asked, times[~wild], points[~wild], 3.0)
    np.testing.assert_allclose(placed, table, atol=1e-3)
    known = np.isfinite(table[:, 0])
    assert 0.8 < known.mean() < 1
    np.testing.assert_allclose(table[known, 0], np.interp(asked[known], times[~wild], points[~wild, 0]))


@pytest.mark.parametrize(
    ("name", "unit", "limit", "accuracy", "lowest"),
    [
        ("oxygen", "", 5, 0.1, 0),
        ("ODO", "% sat", 60, 1, 0),
        ("ODO_percent_tau", "", 60, 1, 0),
        ("dissolvedOxygen", "µmol/L", 200, 2, 0),
        ("pH", "", 9, 0.1, -math.inf),
        ("pH mV", "", 9, 0, -math.inf),
        ("Temp", "°F", 70, 0.18, -math.inf),
        ("value", "FNU", 50, 1, 0),
        ("SpCond", "µS/cm", 500, 5, 0),
        ("value", "µg/L", 25, 0, 0),
        ("phosphate", "", 1, 0, 0),
        ("dock", "", 5, 0, -math.inf),
        ("oxygen deficit", "mg/L", 5, 0, -math.inf),
    ],
)
def test_a_quantity_is_recognised_by_its_name_and_unit(name, unit, limit, accuracy, lowest):
    for target in (Target(name, above=limit, unit=unit), Target("x", above=limit, unit=unit, column=name)):
        assert (target.offset_std, target.lowest) == (pytest.approx(accuracy), lowest)
        assert target.settling > 0
    stated = Target(name, above=limit, unit=unit, accuracy=0, response_time=0)
    assert stated.offset_std == stated.settling == 0

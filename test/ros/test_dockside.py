"""The findings of `aas check`."""

import math
import re
from pathlib import Path

import pytest
import shapely

from aas_ros.mission.events import Fence
from aas_ros.mission.status import BoatStatus
from aas_ros.ros.check import autopilot
from aas_ros.ros.check import findings as dockside
from aas_ros.settings import BoatSettings, Settings, Target
from aas_ros.sim.world import World
from test.links.autopilot import DEFAULTS, RECOMMENDED


@pytest.mark.parametrize(
    ("name", "unit", "value", "ok", "words"),
    [
        ("oxygen", "mg/L", 8.0, True, "reads 8"),
        ("oxygen", "mg/L", 0.3, True, "reads 0.3"),
        ("dissolved_oxygen", "mg/L", 94.0, False, "check the unit"),
        ("oxygen", "% sat", 8.0, False, "check the unit"),
        ("oxygen", "mg/L", 0.0, False, "offline"),
        ("oxygen", "mg/L", math.nan, False, "not a number"),
        ("temperature", "°C", 290.0, False, "check the unit"),
        ("chlorophyll", "µg/L", 12.0, True, "reads 12"),
        ("chlorophyll", "µg/L", 4000.0, False, "times the limit"),
    ],
)
def test_readings_are_held_against_their_unit(name, unit, value, ok, words):
    finding = dockside.check_readings(Target(name, below=5, unit=unit), [value] * 8)
    assert finding.ok == ok and words in finding.text


@pytest.mark.parametrize(
    ("position", "ok", "words"),
    [(None, False, "no fix"), ((50, 50), True, "inside"), ((130, 50), False, "30.0 m"), ((900, 50), False, "800 m")],
)
def test_where_the_boat_is(position, ok, words):
    site = World(Settings(), shapely.box(0, 0, 100, 100)).site
    *_, finding = dockside.check_position(BoatStatus("boat", "", "", position, None, [], 0, 0, [], {}), site, 200)
    assert finding.ok == ok and words in finding.text


@pytest.mark.parametrize(("charge", "ok"), [(0.9, True), (0.1, False), (math.nan, False)])
def test_battery(charge, ok):
    assert dockside.check_battery(BoatSettings(), charge).ok == ok


def named(values, **boat):
    """The first word of each problem."""
    findings = autopilot.check_parameters(values, BoatSettings(**{"speed": 2.0, **boat}))
    return {text.split()[0] for ok, text in findings if not ok}


def test_the_guides_settings_pass():
    guide = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    table = {name: float(value) for name, value in re.findall(r"^\| `([A-Z_]+)` \| [^|]+ \| (\d+)\b", guide, re.M)}
    assert len(table) > 10
    assert {name: RECOMMENDED[name] for name in table} == table
    assert named(RECOMMENDED) == set()


def test_a_stock_boat_is_told_each_parameter_to_change():
    stock = DEFAULTS | {"FS_ACTION": 1, "FS_EKF_ACTION": 0, "BATT_MONITOR": 8}
    fence, battery = {"FENCE_ENABLE", "FENCE_ACTION"}, {"BATT_LOW_VOLT", "BATT_FS_LOW_ACT"}
    assert named(stock, speed=1.0) == {"FRAME_CLASS", "WP_SPEED", "FS_ACTION", "FS_EKF_ACTION"} | fence | battery


@pytest.mark.parametrize(
    "change",
    [
        *("FS_ACTION=2", "FENCE_ACTION=2", "FENCE_ACTION=4", "FENCE_ACTION=0", "FENCE_TYPE=2", "AVOID_ENABLE=2"),
        *("OA_TYPE=2", "GUID_OPTIONS=64", "SRTL_POINTS=0", "FS_CRASH_CHECK=1", "FS_EKF_ACTION=2", "WP_RADIUS=8"),
        *("BATT_MONITOR=0", "BATT_LOW_MAH=2000", "BATT_FS_LOW_ACT=1", "BATT_FS_CRT_ACT=5", "WP_SPEED=0"),
    ],
)
def test_one_unsafe_parameter_is_named_alone(change):
    name, value = change.split("=")
    assert named(RECOMMENDED | {"CRUISE_SPEED": 5, name: float(value)}) == {name}


def test_what_cannot_happen_is_no_problem():
    assert named(RECOMMENDED | {"FS_ACTION": 2, "FS_THR_ENABLE": 0, "WP_SPEED": 0, "CRUISE_SPEED": 2.1}) == set()
    assert named(RECOMMENDED | {"BATT_MONITOR": 0, "BATT_FS_LOW_ACT": 0}, battery_topic="battery") == set()


def test_parameters_that_did_not_come_are_one_problem():
    (finding,) = autopilot.check_parameters({}, BoatSettings(link="mavros"))
    assert not finding.ok and "param plugin" in finding.text


ISLAND, INSET = shapely.box(90, 90, 120, 120), shapely.box(3, 3, 197, 197)


@pytest.mark.parametrize(
    ("inside", "outside", "words"),
    [
        ([INSET], [ISLAND], []),
        ([INSET.union(shapely.box(-10, 15, 10, 25))], [ISLAND], []),
        ([], [ISLAND], ["no fence encloses"]),
        ([INSET], [], ["784 m² outside the outline"]),
        ([INSET.buffer(20)], [ISLAND], ["outside the outline"]),
        ([INSET, shapely.box(0, 0, 200, 60)], [], ["out of reach"]),
        ([shapely.box(900, 0, 1000, 100)], [], ["boat is outside", "outside the outline", "out of reach"]),
    ],
    ids=["right", "with the ramp", "none", "island left in", "too wide", "too narrow", "another lake"],
)
def test_the_fence_is_held_against_the_mission(inside, outside, words):
    site = World(Settings(), shapely.box(0, 0, 200, 200).difference(ISLAND)).site
    fence = Fence(0, "boat", *(tuple(map(site.frame.unproject, shapes)) for shapes in (inside, outside)), 2.0)
    problems = [text for ok, text in autopilot.check_fence(fence, site, (10, 20)) if not ok]
    assert len(problems) == len(words)
    assert all(word in problem for word, problem in zip(words, problems, strict=True))

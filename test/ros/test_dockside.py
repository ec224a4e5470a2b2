"""The findings of `aas check`."""

import math

import pytest
import shapely

from aas_ros.mission.status import BoatStatus
from aas_ros.ros.check import findings as dockside
from aas_ros.settings import BoatSettings, Settings, Target
from aas_ros.sim.world import World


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
    finding = dockside.check_readings(Target(name, below=5, unit=unit), [(time, value) for time in range(8)])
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

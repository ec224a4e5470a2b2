import math

import numpy as np
import pytest
import shapely
from scipy.stats import skew

from aas_ros.core.errors import InputError
from aas_ros.settings import SimSettings, Target
from aas_ros.sim.boat import SimBoat
from aas_ros.sim.fields import Field, RegionMeans, measured_field, random_field
from aas_ros.sim.sensor import SimSensor

SQUARE = shapely.box(0, 0, 1000, 1000)


def draw(kind, seed=0):
    return random_field(SQUARE, kind, 48.0, 2.0, (0.8, 10.0), np.random.default_rng(seed))


@pytest.mark.parametrize(("kind", "correlation"), [("smooth", math.exp(-0.5)), ("rough", math.exp(-1))])
def test_a_random_field_has_its_kernel(kind, correlation):
    grids = np.array([draw(kind, seed).values for seed in range(6)])
    variogram = np.mean((grids[:, 12:] - grids[:, :-12]) ** 2) / 2  # 12 pixels are one length scale
    assert variogram == pytest.approx(4 * (1 - correlation), rel=0.12)
    assert np.mean(grids > 10) == pytest.approx(0.2, abs=0.01)


def test_a_skewed_field_is_skewed_and_a_drifting_one_drifts():
    assert skew(draw("skewed").values.ravel()) > 1.5
    field, x = draw("drifting"), np.linspace(0, 1000, 200)
    assert 0.2 < np.std(field(x, x, 3600) - field(x, x, 0)) < 1


def test_region_means_agree_with_monte_carlo():
    field, shape = draw("drifting"), shapely.Point(300, 400).buffer(60).difference(shapely.box(0, 0, 300, 400))
    x, y = np.random.default_rng(0).uniform((240, 340), (360, 460), (100_000, 2)).T
    inside = shapely.contains_xy(shape, x, y)
    assert RegionMeans(field, [shape])(7200) == pytest.approx([field(x, y, 7200)[inside].mean()], abs=0.02)


def test_a_measured_field_gives_its_values_and_its_lake(tmp_path):
    rows = [f"{x},{y},{x + 10 * y}" for x in (102, 106, 110) for y in (2, 6, 10) if (x, y) != (110, 10)]
    (tmp_path / "field.csv").write_text("\n".join(["x,y,value", *rows]))
    field, lake = measured_field(tmp_path / "field.csv", centred=False)
    assert (field(102, 6), field(104, 4)) == (162, 144)
    assert lake.equals(shapely.box(100, 0, 112, 12).difference(shapely.box(108, 8, 112, 12)))
    field, lake = measured_field(tmp_path / "field.csv", centred=True)
    assert (field(0, 0), lake.bounds) == (166, (-6, -6, 6, 6))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,value\n0,0,1\n3,1,1\n7.3,2.4,1\n9,9.7,2\n", "square grid"),
        ("x,y,value\n0,0,1\n1,0,1\n2,0,1\n3,0,1\n", "two dimensions"),
        ("x,y,value\n0,0,1\n1,0,1\n0,1,1\n1,1,1\n1,1,2\n", "twice"),
        ("x,y,depth\n0,0,1\n1,1,1\n", "no column 'value'"),
    ],
)
def test_a_field_that_is_not_a_grid_is_refused(tmp_path, text, message):
    (tmp_path / "field.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        measured_field(tmp_path / "field.csv", centred=True)


def test_the_sensor_lags_by_its_time_constant():
    ramp = Field((0, 0), 1000, np.array([[0.0, 0], [1000, 1000]]), 1.0)
    sensor = SimSensor(
        ramp, Target("oxygen", below=5, response_time=25), SimSettings(noise=0), np.random.default_rng(0)
    )
    assert [sensor.read(time, time, 0) for time in range(301)][-1] == pytest.approx(300 - 25, abs=0.01)


def test_the_boat_keeps_its_limits_and_stops_at_its_goal():
    boat = SimBoat(0, 0, cruise_speed=2, turn_rate=20)
    boat.go(-30, 1)
    for _ in range(400):
        x, y, heading = boat.x, boat.y, boat.heading
        boat.step(0.1)
        assert math.hypot(boat.x - x, boat.y - y) <= 0.2 + 1e-9
        assert abs(math.remainder(boat.heading - heading, math.tau)) <= math.radians(2) + 1e-9
    assert (boat.x, boat.y, boat.speed) == pytest.approx((-30, 1, 0), abs=0.02)

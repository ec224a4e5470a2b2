import json
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from pymavlink import mavwp

from aas_ros.io.areas.outlines import read_area
from aas_ros.mission.geo import Frame
from aas_ros.survey.stations import shortest_round
from test.io.samples import FRAME, LAKE, aas, refusal, write, write_geojson, write_survey

HORSESHOE = shapely.box(0, 0, 300, 300).difference(shapely.box(100, 80, 200, 300))


def route(folder, frame=FRAME):
    """The legs' ends in metres, and the seconds held at each, as pymavlink loads them."""
    loader = mavwp.MAVWPLoader()
    loader.load(str(folder / "route.waypoints"))
    points = [loader.wp(index) for index in range(1, loader.count())]
    return np.array([frame.to_local(p.x, p.y) for p in points]), np.array([p.param1 for p in points])


def start(x, y):
    return "{},{}".format(*FRAME.to_degrees(x, y))


@pytest.mark.parametrize("design", [[], ["--design"], ["--design", "A"], ["--design", "d"]])
def test_a_pilot_goes_round_land_and_keep_out_zones_and_home(tmp_path, design):
    zone = shapely.box(130, 30, 170, 80)
    area, barred = write_geojson(tmp_path / "a.json", ("", HORSESHOE)), write_geojson(tmp_path / "b.json", ("", zone))
    options = ["--count", 8, "--cell", 60, "--start", start(50, 305), "--keep-out", barred, *design]
    aas("plan", "--area", area, *options, "--out", tmp_path / "out")
    points, holds = route(tmp_path / "out")
    water, line = HORSESHOE.difference(zone), shapely.LineString(points)
    assert water.covers(line) and water.boundary.distance(line) >= 5
    assert holds[holds > 0].tolist() == [60] * 8
    assert (points[holds > 0, 0] > 200).any() and (points[holds > 0, 0] < 100).any()
    assert np.array_equal(points[0], points[-1]) and np.linalg.norm(points[0] - (50, 305)) < 20


def test_the_three_files_hold_the_same_route(tmp_path):
    area = write_geojson(tmp_path / "a.json", ("", HORSESHOE))
    printed = aas("plan", "--area", area, "--count", 5, "--cell", 60, "--hold", 20, "--out", tmp_path / "out")
    points, holds = route(tmp_path / "out")
    items = json.loads((tmp_path / "out" / "route.plan").read_text())["mission"]["items"]
    np.testing.assert_allclose([FRAME.to_local(*item["params"][4:6]) for item in items], points, atol=0.02)
    assert [(item["command"], item["params"][0]) for item in items] == [(16, hold) for hold in holds]
    gpx = ElementTree.parse(tmp_path / "out" / "route.gpx")
    for tag, wanted in (("rtept", points), ("wpt", points[holds > 0])):
        found = [
            FRAME.to_local(float(node.get("lat")), float(node.get("lon"))) for node in gpx.findall(f".//{{*}}{tag}")
        ]
        np.testing.assert_allclose(found, wanted, atol=0.02)
    assert printed.count("Stop ") == 5


def test_the_next_stops_go_where_the_survey_left_a_question(tmp_path):
    lines = write_survey(tmp_path / "a.csv").read_text().splitlines()
    write(tmp_path / "a.csv", lines[:520])  # without the northern lane, where oxygen is lowest
    area = write_geojson(tmp_path / "a.json", ("", LAKE))
    question = ["--value", "oxygen", "--below", 6, "--area", area, "--cell", 20, "--count", 2]
    aas("plan", tmp_path / "a.csv", *question, "--out", tmp_path / "out")
    points, holds = route(tmp_path / "out")
    assert (points[holds > 0] > (100, 60)).all()
    assert np.linalg.norm(points[0] - (5, 8)) < 10


@pytest.mark.parametrize(("options", "stops"), [([], 0), (["--count", 3], 3), (["--hold", 100], 3)])
def test_a_round_fits_the_minutes_with_the_reserve_left(tmp_path, options, stops):
    area = write_geojson(tmp_path / "a.json", ("", HORSESHOE))
    when = ["--minutes", 12, "--start", start(20, 280)]
    aas("plan", "--area", area, "--cell", 60, *when, *options, "--out", tmp_path / "out")
    points, holds = route(tmp_path / "out")
    line = shapely.LineString(points)
    assert HORSESHOE.buffer(-5).covers(line) and np.array_equal(points[0], points[-1])
    assert np.count_nonzero(holds) == stops and 0.6 * 720 < line.length + holds.sum() <= 0.9 * 720 + 0.5


def test_by_default_the_stops_fit_a_battery_and_a_count_that_does_not_is_noted(tmp_path):
    area = ["--area", write_geojson(tmp_path / "a.json", ("", shapely.box(0, 0, 4000, 3000))), "--cell", 500]
    aas("plan", *area, "--out", tmp_path / "out")
    points, holds = route(tmp_path / "out")
    assert holds.sum() == 600 and shapely.LineString(points).length + 600 <= 0.9 * 7200 + 0.5
    assert "one battery allows 108 min" in aas("plan", *area, "--count", 10, "--out", tmp_path / "long")


@pytest.mark.parametrize("limit", [6, -20], ids=["in doubt", "all clear"])
def test_a_route_under_way_goes_where_the_survey_did_not(tmp_path, limit):
    write(tmp_path / "a.csv", write_survey(tmp_path / "a.csv").read_text().splitlines()[: 410 if limit > 0 else 520])
    question = ["--value", "oxygen", "--below", limit, "--area", write_geojson(tmp_path / "a.json", ("", LAKE))]
    aas("plan", tmp_path / "a.csv", *question, "--cell", 20, "--minutes", 8, "--out", tmp_path / "out")
    assert shapely.LineString(route(tmp_path / "out")[0]).intersection(shapely.box(0, 80, 999, 999)).length > 40


def test_stops_stay_in_the_pond_of_the_start(tmp_path):
    small = shapely.box(400, 0, 480, 80)
    area = write_geojson(tmp_path / "a.json", ("", HORSESHOE.union(small)))
    aas("plan", "--area", area, "--count", 3, "--start", start(440, 40), "--out", tmp_path / "out")
    assert small.covers(shapely.LineString(route(tmp_path / "out")[0]))


def test_mistakes_get_one_line(tmp_path):
    area, out = ["--area", write_geojson(tmp_path / "a.json", ("", LAKE))], ["--out", tmp_path / "out"]
    survey = [write_survey(tmp_path / "a.csv"), "--value", "oxygen"]
    assert "--area" in refusal("plan", *survey, "--below", 6, *out)
    assert "--above X or --below X" in refusal("plan", *survey, *area, *out)
    assert "--start must be" in refusal("plan", *area, "--start", "the dock", *out)
    assert "m from the water" in refusal("plan", *area, "--start", "-89.5,46.25", *out)
    assert "drop --minutes" in refusal("plan", *area, "--design", "--minutes", 30, *out)
    assert "--minutes" in refusal("plan", *area, "--minutes", "nan", *out)
    assert "raise --minutes" in refusal("plan", *area, "--minutes", 1, "--hold", 600, *out)
    assert "shore_margin" in refusal("plan", *area, "--shore-margin", 100, *out)


def test_the_travel_order_is_near_the_shortest():
    for seed in range(10):
        points = np.random.default_rng(seed).random((7, 2))
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        tours = np.array([shortest_round(distances), *((0, *rest) for rest in permutations(range(1, 7)))])
        lengths = distances[tours, np.roll(tours, 1, axis=1)].sum(axis=1)
        assert tours[0, 0] == 0 and sorted(tours[0]) == list(range(7))
        assert lengths[0] <= 1.1 * lengths.min()


@pytest.mark.parametrize("name", ["vassiviere.geojson", "qgroundcontrol_fence.plan"])
def test_routes_on_the_public_outlines(shared_data, tmp_path, name):
    lake = read_area(shared_data / "areas" / name)
    frame = Frame.around(lake)
    aas("plan", "--area", shared_data / "areas" / name, "--count", 12, "--out", tmp_path)
    assert frame.project(lake).buffer(-5).covers(shapely.LineString(route(tmp_path, frame)[0]))

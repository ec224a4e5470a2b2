"""The picture as plain data."""

import json
import math
import re

import numpy as np
import pytest
import shapely

from aas_ros.mission.status import State
from aas_ros.shore.picture import Picture
from test.shore.messages import CELLS, LAKE, boat, picture, regions, site, status


def parts_of(shown):
    return {name: value for name, value in shown.parts.since(0)[1].items() if value is not None}


def in_metres(path, frame):
    units = np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2)
    return (units - frame["origin"]) * [1, -1] / frame["scale"]


def test_only_what_has_changed_is_sent_and_unknown_numbers_are_valid_json():
    shown = picture()
    version, whole = shown.parts.since(0)
    json.dumps(whole, allow_nan=False)
    assert [whole["boat/boat"][name] for name in ("battery", "time", "home")] == ["–", "1 h 05", "–"]
    shown.show_site(site())
    shown.show_regions(regions())
    shown.show_status(status())
    assert shown.parts.since(version) == (version, {})
    shown.show_status(status(boats=[boat(place=())]))
    assert list(shown.parts.since(version)[1]) == ["boat/boat"]


def test_messages_may_come_in_any_order():
    shown = Picture(lambda: 100.0)
    shown.show_status(status())
    shown.show_regions(regions())
    shown.show_site(site())
    shown.show_status(status())
    assert parts_of(shown) == parts_of(picture())


def test_a_region_is_described_with_either_kind_of_limit_or_without_an_estimate():
    shown, message = picture(), regions()
    assert shown.describe_region("oxygen", 5) == [
        "Region 6: flagged",
        "Mean 4.12 mg/L, standard error 0.25",
        "Probability below 5 mg/L: > 99%",
    ]
    assert shown.describe_region("pH", 0) == ["Region 1: undecided", "Too few readings near it for an estimate"]
    assert shown.describe_region("pH", -1) == shown.describe_region("pH", 6) == shown.describe_region("salt", 0) == []
    message.regions[6].mean, message.regions[6].std = 7.0, 0.0
    shown.show_regions(message)
    assert shown.describe_region("pH", 0)[2] == "Probability outside 6.5 to 9: 50%"


def test_an_island_stays_dry_and_a_bay_lies_over_its_basin():
    shown = picture()
    shown.show_site(site(LAKE - shapely.box(100, 50, 150, 100)))
    shown.show_regions(regions(["bay", "basin"], [CELLS[0], LAKE]))
    parts = parts_of(shown)
    rings = [shapely.Polygon(in_metres(ring, parts["map"])) for ring in parts["map"]["lake"].split("Z")[:-1]]
    assert [ring.area for ring in rings] == pytest.approx([60_000, 2500], rel=0.01)
    assert parts["regions"]["order"] == [1, 0]


def test_the_pieces_of_a_track_follow_the_boat_but_not_between_trips():
    shown = picture()
    driven = 50 + np.cumsum(np.random.default_rng(0).normal(0, 2, (300, 2)), axis=0)
    for place in driven:
        shown.show_status(status(boats=[boat(place=place)]))
    shown.show_status(status(boats=[boat(place=(290, 190))], trip=2))
    parts = parts_of(shown)
    lines = [in_metres(path, parts["map"]) for name, path in parts.items() if name.startswith("track/")]
    drawn = shapely.line_merge(shapely.MultiLineString(lines))
    assert len(lines) > 2 and drawn.geom_type == "LineString"
    assert drawn.hausdorff_distance(shapely.LineString([(50, 50), *driven])) < 2.5
    shown.forget_tracks()
    assert not any(name.startswith("track/") for name in parts_of(shown))


def test_an_old_reading_is_a_dash_and_a_gap_in_the_trace():
    shown = picture()
    for value, age in ((0.0, 1.0), (math.nan, 0.0), (7.0, 30.0)):
        shown.clock.now += 2
        shown.show_status(status(boats=[boat(value=value, age=age)]))
    parts = parts_of(shown)
    assert parts["trace/boat/oxygen"] == [6.25, 0.0, None, None] and parts["boat/boat"]["readings"] == {"oxygen": "–"}


@pytest.mark.parametrize("state", [state for state in State if state not in (State.RUNNING, State.STOPPED)])
def test_every_state_has_words(state):
    shown = picture()
    shown.show_status(status(state.value, "the battery is low"))
    head = parts_of(shown)["status"]
    assert head["title"] and head["reason"].startswith("The battery is low.")


def test_what_a_fleet_is_missing_is_listed_once():
    shown = picture()
    fleet = [boat("red", state="waiting", troubles=["no position", "no oxygen"]), boat("blue", state="waiting")]
    shown.show_status(status("waiting", "waiting for start; red: no position; no oxygen; /do: it is silent", fleet))
    head = parts_of(shown)["status"]
    assert (head["title"], head["missing"]) == ("Not ready yet", ["red: no position", "red: no oxygen"])
    assert head["reason"] == "Waiting for start; /do: it is silent."

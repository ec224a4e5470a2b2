"""The real node, as a process, steers each navigator round an island and home. Time is real, so the boat is fast."""

import json
import math
import time

import pytest
import shapely

from test.links.autopilot import FRAME
from test.links.navigators import DATUM, NAVIGATORS

LAKE = shapely.box(-120, -90, 150, 90).difference(shapely.box(-10, -25, 20, 15))
HOME = (-70.0, -10.0)
SPEED, MARGIN = 20.0, 10.0
NODE = "/area_search_node"


def oxygen(x, y):
    """Low in the west, high in the east, with a ripple."""
    return 6.0 + x / 25 + 0.05 * math.sin(y + x)


def write_mission(folder, boat):
    (folder / "lake.geojson").write_text(shapely.to_geojson(FRAME.unproject(LAKE)))
    model = {"kernel": "se", "length_scale": 120, "std": 3, "noise_std": 0.2, "mean": 6}
    parameters = {
        "area": {"file": "lake.geojson", "cell": 45, "shore_margin": MARGIN, "datum": DATUM},
        "targets": ["oxygen"],
        "oxygen": {"topic": "/sonde/do", "below": 5, "model": model},
        "end_when_unflagged": 0,
        "boat": {"speed": SPEED, "endurance_minutes": 0.4, "arrival_radius": 8, "corner_allowance": 10, **boat},
        "log_dir": "log",
    }
    path = folder / "mission.yaml"
    path.write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
    return path


def run_boat(ros, navigator, gps):
    """Step the navigator and publish its sonde, and its GPS if the link gives no position, while the test spins."""
    from sensor_msgs.msg import NavSatFix, NavSatStatus
    from std_msgs.msg import Float32

    from test.ros.harness import BEST_EFFORT

    sonde = ros.node.create_publisher(Float32, "/sonde/do", BEST_EFFORT)
    fixes = ros.node.create_publisher(NavSatFix, "/gps/fix", BEST_EFFORT)
    last = time.monotonic()

    def step():
        nonlocal last
        before, last = last, time.monotonic()
        navigator.step(min(last - before, 0.2))
        sonde.publish(Float32(data=oxygen(*navigator.hull.position)))
        if gps:
            latitude, longitude = FRAME.to_degrees(*navigator.hull.position)
            fixes.publish(NavSatFix(status=NavSatStatus(status=0), latitude=latitude, longitude=longitude))

    ros.node.create_timer(0.05, step)


@pytest.mark.parametrize("kind", ["mavlink", "mavros", "nav2"])
def test_a_whole_mission_with_a_pause_and_a_takeover(ros, tmp_path, request, kind):
    messages = pytest.importorskip("aas_ros.msg", reason="the package's messages are not built")
    from test.ros.harness import LATCHED

    navigator = NAVIGATORS[kind](ros, speed=SPEED, position=HOME)
    request.addfinalizer(navigator.close)
    hull, gps = navigator.hull, {"position_topic": "/gps/fix"} if kind == "nav2" else {}
    run_boat(ros, navigator, gps)
    statuses = ros.watch(messages.SearchStatus, f"{NODE}/status", LATCHED)
    regions = ros.watch(messages.RegionArray, f"{NODE}/regions", LATCHED)
    mission = write_mission(tmp_path, navigator.settings | gps)
    node = ros.start_node("area_search_node", "--ros-args", "--params-file", mission)

    def wait_for_state(*states):
        statuses.clear()
        ros.wait_for(lambda: statuses and statuses[-1].state in states, f"the state {states}")

    def let_statuses_pass(count):
        wanted = len(statuses) + count
        ros.wait_for(lambda: len(statuses) >= wanted, "more statuses")

    def assert_rests():
        let_statuses_pass(2)  # a halt may still be on its way
        ros.wait_for(lambda: hull.goal is None, "the boat to stop")
        place, goals = hull.position, len(hull.goals)
        let_statuses_pass(6)
        assert hull.position == pytest.approx(place, abs=1.1)
        assert len(hull.goals) == goals

    ros.wait_for(lambda: statuses and statuses[-1].reason == "waiting for start", "every input to be heard")
    assert (hull.goals, hull.position) == ([], HOME)

    assert ros.call(f"{NODE}/start").success
    ros.wait_for(lambda: math.dist(hull.position, HOME) > 20, "the boat to set off")
    assert ros.call(f"{NODE}/pause").success
    wait_for_state("paused")
    assert_rests()
    assert ros.call(f"{NODE}/start").success
    ros.wait_for(lambda: hull.goal, "the next goal")

    if kind != "nav2":
        hull.set_mode("MANUAL")
        wait_for_state("suspended")
        assert "MANUAL" in statuses[-1].reason
        assert_rests()
        hull.set_mode("GUIDED")
        ros.wait_for(lambda: hull.goal, "a goal after the hand-back")

    wait_for_state("finished", "fault")
    assert statuses[-1].state == "finished", statuses[-1].reason
    assert math.dist(hull.position, HOME) <= 8.5
    track = shapely.LineString(hull.track)
    assert LAKE.contains(track)
    assert track.distance(LAKE.boundary) >= MARGIN
    assert statuses[-1].readings > 50

    ros.wait_for(lambda: regions and any(r.verdict == "flagged" for r in regions[-1].regions), "a flag")
    for region in regions[-1].regions:
        centre = shapely.Polygon([(point.x, point.y) for point in region.outline[0].points]).centroid
        past_the_limit = 5 - oxygen(centre.x, centre.y)
        if abs(past_the_limit) > 0.5:
            assert region.verdict != ("clear" if past_the_limit > 0 else "flagged")
    assert node.stop() == 0

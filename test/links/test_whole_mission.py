"""The real node and `aas check`, as processes, with a boat on each link. Time is real, so the boats are fast."""

import json
import math
import time

import pytest
import shapely

from test.links.autopilot import FRAME, RECOMMENDED, polygon
from test.links.navigators import DATUM, NAVIGATORS, Absent

ISLAND = shapely.box(-10, -25, 20, 15)
LAKE = shapely.box(-120, -90, 150, 90).difference(ISLAND)
HOMES = {"mavlink": (-70.0, -10.0), "mavros": (-50.0, 45.0), "nav2": (60.0, -5.0)}
SPEED, MARGIN = 20.0, 10.0
NODE = "/area_search_node"


def oxygen(x, y):
    """Low in the west, high in the east, with a ripple."""
    return 6.0 + x / 25 + 0.05 * math.sin(y + x)


class Fleet:
    """Stand-in boats, each named after its link, that move and read while the test spins."""

    def __init__(self, ros, kinds, minutes):
        self.ros = ros
        self.navigators = {
            kind: NAVIGATORS[kind](ros, namespace=kind, speed=SPEED, position=HOMES[kind]) for kind in kinds
        }
        self.hulls = {kind: navigator.hull for kind, navigator in self.navigators.items()}
        self.mission = self._write_mission(minutes)
        for kind in kinds:
            self._run(kind)

    def _write_mission(self, minutes):
        (self.ros.folder / "lake.geojson").write_text(shapely.to_geojson(FRAME.unproject(LAKE)))
        model = {"kernel": "se", "length_scale": 120, "std": 3, "noise_std": 0.2, "mean": 6}
        parameters = {
            "area": {"file": "lake.geojson", "cell": 45, "shore_margin": MARGIN, "datum": DATUM},
            "targets": ["oxygen"],
            "oxygen": {"topic": "sonde", "below": 5, "response_time": 0, "model": model},
            "end_when_unflagged": 0,
            "boats": list(self.navigators),
            "boat": {"speed": SPEED, "endurance_minutes": minutes, "arrival_radius": 5, "corner_allowance": 10},
            "log_dir": "log",
        }
        for kind, navigator in self.navigators.items():
            gps = {"position_topic": "gps"} if kind == "nav2" else {}
            parameters[kind] = {"namespace": kind, **navigator.settings, **gps}
        path = self.ros.folder / "mission.yaml"
        path.write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
        return path

    def _run(self, kind):
        from sensor_msgs.msg import NavSatFix, NavSatStatus
        from std_msgs.msg import Float32

        from test.ros.harness import BEST_EFFORT

        sonde = self.ros.node.create_publisher(Float32, f"/{kind}/sonde", BEST_EFFORT)
        fixes = self.ros.node.create_publisher(NavSatFix, f"/{kind}/gps", BEST_EFFORT)
        last, hull = time.monotonic(), self.hulls[kind]

        def step():
            nonlocal last
            before, last = last, time.monotonic()
            self.navigators[kind].step(min(last - before, 0.2))
            sonde.publish(Float32(data=oxygen(*hull.position)))
            if kind == "nav2":
                latitude, longitude = FRAME.to_degrees(*hull.position)
                fixes.publish(NavSatFix(status=NavSatStatus(status=0), latitude=latitude, longitude=longitude))

        self.ros.node.create_timer(0.05, step)

    def start_search(self):
        """Start the node, wait until it hears every boat, and set them off."""
        messages = pytest.importorskip("aas_ros.msg", reason="the package's messages are not built")
        from test.ros.harness import LATCHED

        self.statuses = self.ros.watch(messages.SearchStatus, f"{NODE}/status", LATCHED)
        self.regions = self.ros.watch(messages.RegionArray, f"{NODE}/regions", LATCHED)
        node = self.ros.start_node("area_search_node", "--ros-args", "--params-file", self.mission)
        self.wait(lambda: self.statuses and self.statuses[-1].reason == "waiting for start", "every input to be heard")
        assert all((hull.goals, hull.position) == ([], HOMES[kind]) for kind, hull in self.hulls.items())
        assert self.ros.call(f"{NODE}/start").success
        self.wait(lambda: all(hull.goals for hull in self.hulls.values()), "the boats to set off")
        return node

    def wait(self, condition, what):
        self.ros.wait_for(condition, what)

    def assert_rest(self, *kinds):
        hulls = [self.hulls[kind] for kind in kinds]
        self._let_statuses_pass(2)  # a halt may still be on its way
        self.wait(lambda: all(hull.goal is None for hull in hulls), "the boats to stop")
        before = [(pytest.approx(hull.position, abs=1.1), len(hull.goals)) for hull in hulls]
        self._let_statuses_pass(3)
        assert [(hull.position, len(hull.goals)) for hull in hulls] == before

    def _let_statuses_pass(self, count):
        wanted = len(self.statuses) + count
        self.wait(lambda: len(self.statuses) >= wanted, "more statuses")

    def lose(self, kind):
        self.navigators[kind].close()
        self.navigators[kind] = Absent(self.hulls[kind])


@pytest.fixture
def fleet(ros):
    fleets = []
    yield lambda *kinds, minutes=5: fleets.append(Fleet(ros, kinds, minutes)) or fleets[0]
    for navigator in fleets[0].navigators.values() if fleets else ():
        navigator.close()


def test_a_whole_mission_with_a_pause_and_a_takeover(ros, fleet):
    boats = fleet("mavlink", "mavros", "nav2", minutes=0.2)
    hulls, autopilots = boats.hulls, ["mavlink", "mavros"]
    boats.navigators["nav2"].reach = 25  # as in Nav2's GPS tutorial
    node = boats.start_search()
    statuses = boats.statuses

    assert ros.call(f"{NODE}/pause").success
    boats.wait(lambda: statuses[-1].state == "paused", "the pause")
    boats.assert_rest(*hulls)
    assert ros.call(f"{NODE}/start").success
    boats.wait(lambda: all(hulls[kind].goal for kind in autopilots), "the next goals")

    for kind in autopilots:
        hulls[kind].set_mode("MANUAL")
    boats.wait(lambda: all(any("MANUAL" in text for _, text in hulls[kind].texts) for kind in autopilots), "the news")
    boats.assert_rest(*autopilots)
    for kind in autopilots:
        hulls[kind].set_mode("GUIDED")
    boats.wait(lambda: all(hulls[kind].goal for kind in autopilots), "goals after the hand-back")

    boats.wait(lambda: statuses[-1].state in ("finished", "fault"), "the end")
    assert statuses[-1].state == "finished", statuses[-1].reason
    for kind, hull in hulls.items():
        assert math.dist(hull.position, HOMES[kind]) <= 5.5
        track = shapely.LineString(hull.track)
        assert LAKE.contains(track) and track.distance(LAKE.boundary) >= MARGIN and track.length > 40
    assert statuses[-1].readings > 50
    assert all({name for name, _ in hulls[kind].values} == {"oxygen"} for kind in autopilots)

    boats.wait(lambda: boats.regions and any(r.verdict == "flagged" for r in boats.regions[-1].regions), "a flag")
    for region in boats.regions[-1].regions:
        centre = shapely.Polygon([(point.x, point.y) for point in region.outline[0].points]).centroid
        past_the_limit = 5 - oxygen(centre.x, centre.y)
        if abs(past_the_limit) > 0.5:
            assert region.verdict != ("clear" if past_the_limit > 0 else "flagged")
    assert node.stop() == 0


def test_without_mavros_neither_a_pause_nor_ctrl_c_claims_to_halt_the_boat(ros, fleet):
    boats = fleet("mavros")
    boats.hulls["mavros"].speed = 1.0  # so that it is still on its leg
    node = boats.start_search()
    boats.lose("mavros")
    boats.wait(lambda: boats.statuses[-1].state == "suspended", "the node to miss MAVROS")
    answer = ros.call(f"{NODE}/pause")
    assert not answer.success and "not confirmed" in answer.message
    assert node.stop() == 0
    assert "could not halt" in node.output


def test_check_passes_a_safe_boat_in_manual_and_names_what_to_change_on_another(ros, fleet):
    boats = fleet("mavlink", "mavros")
    for hull in boats.hulls.values():
        hull.mode, hull.parameters = "MANUAL", RECOMMENDED | {"WP_SPEED": SPEED}
        hull.fence = polygon(LAKE.buffer(-3).envelope.exterior.coords[:4]) + polygon(ISLAND.exterior.coords[:4], False)
    boats.hulls["mavros"].parameters["FS_ACTION"] = 2
    del boats.hulls["mavros"].fence[4:]
    check = ros.start_aas("check", boats.mission, "--seconds", 1)
    late = boats.navigators["mavros"]
    boats.navigators["mavros"], since = Absent(late.hull), time.monotonic()  # as if ROS were slow to find it
    boats.wait(lambda: "Listening" in check.output and time.monotonic() > since + 5, "the stated second to pass")
    boats.navigators["mavros"] = late
    assert ros.wait_for_exit(check) == 1
    problems = [line for line in check.output.splitlines() if line.startswith("PROBLEM")]
    assert len(problems) == 2, check.output
    assert "mavros: FS_ACTION is 2" in problems[0] and "mavros: the fence takes in" in problems[1]
    assert "mavlink: the autopilot's parameters are safe" in check.output
    assert not any(hull.goals for hull in boats.hulls.values())

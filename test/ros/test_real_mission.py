"""The search node's process against a stand-in for a real boat."""

import json
import math
import signal
from pathlib import Path

import pytest

from test.ros.harness import LATCHED  # isort: split

from aas_ros.msg import RegionArray, SearchStatus, Site
from aas_ros.srv import Revise
from geometry_msgs.msg import Point32, Polygon
from nav_msgs.msg import OccupancyGrid
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, NavSatFix, NavSatStatus
from std_msgs.msg import Float32
from visualization_msgs.msg import MarkerArray

from aas_ros.io.log import read_outcome
from aas_ros.ros.inputs.subscriptions import to_stamp
from test.ros.scene import POND, Scene, outline_of, value_at


class SimulatedClock:
    """Simulated time that the test can pause and rewind."""

    def __init__(self, ros):
        self.time, self.running = 1000.0, True
        self._publisher = ros.node.create_publisher(Clock, "/clock", 10)
        ros.node.create_timer(0.01, self._tick)

    def _tick(self):
        self.time += 0.01 * self.running
        self._publisher.publish(Clock(clock=to_stamp(self.time)))


def test_a_whole_mission_on_gps_and_an_unstamped_best_effort_sensor(ros):
    scene = Scene(ros, boat__endurance_minutes=0.3)
    grids = ros.watch(OccupancyGrid, "/area_search_node/probability", LATCHED)
    regions = ros.watch(RegionArray, "/area_search_node/regions", LATCHED)
    boat = scene.start_boat()
    home = boat.boat.x, boat.boat.y
    search = scene.start_search()
    scene.wait_until_ready()
    assert not boat.goals
    assert scene.call("start").success
    last = scene.wait("finished")

    assert math.dist(home, (boat.boat.x, boat.boat.y)) < 15
    assert last.readings > 50 and last.metres > 100
    outcome = read_outcome(last.log_file)
    _, x, y, value = outcome.targets[0].readings.T
    assert len(value) == last.readings
    assert sorted(abs(value - scene.world.fields["oxygen"](x, y, 0)))[len(value) // 2] < 0.2  # placed where read

    # The pond is an L and its low water lies west: a swap or a flip would show.
    grid = ros.wait_for(lambda: grids and grids[-1], "the grid")
    assert value_at(grid, 100, 60) == -1
    assert value_at(grid, -70, -40) > 50 > value_at(grid, 50, -40) >= 0
    assert value_at(grid, -70, 80) >= 0 and value_at(grid, 140, -50) >= 0
    assert sum(outline_of(region).intersection(POND).area for region in regions[-1].regions) == pytest.approx(
        POND.area, rel=1e-3
    )

    assert not scene.call("home").success
    ros.wait_for(lambda: "report: " in search.output, "the final report")
    summary = json.loads((ros.folder / "log" / "mission-0001-report-1" / "summary.json").read_text())
    assert summary["readings"] == last.readings
    assert search.stop() == 0
    assert "Traceback" not in search.output


def test_the_node_starts_first_and_rides_out_silence_bad_fixes_and_a_low_battery(ros):
    scene = Scene(ros, oxygen__timeout=2, boat__position_timeout=2, boat__battery_topic="/battery")
    scene.start_search()
    scene.wait("waiting", "/sonde/do: nothing publishes it")
    boat = scene.start_boat()
    boat.sensor_on = boat.has_fix = False
    scene.wait("waiting", "/sonde/do: it is advertised but silent")
    scene.wait("waiting", "no usable position on /gps/fix: no fix")
    for latitude, longitude in ((0.0, 0.0), (math.nan, 1.0), (10.0, 10.0)):
        boat.gps.publish(NavSatFix(latitude=latitude, longitude=longitude, status=NavSatStatus(status=0)))
    scene.wait_for_diagnostic("positions rejected: not a number")
    scene.wait_for_diagnostic("positions rejected: far from the lake")
    boat.sensor_on = boat.has_fix = True
    assert scene.call("start").success
    scene.wait("searching", readings=10)
    scene.wait_for_diagnostic("/sonde/do: no stamp: using receipt time")

    boat.sonde.publish(Float32(data=math.nan))
    boat.sensor_on = False
    assert scene.wait("holding", "/sonde/do").rejected >= 1
    scene.wait_for_diagnostic("/sonde/do: silent for")
    ros.wait_for(lambda: boat.boat.goal is None, "the boat to stop")
    boat.sensor_on = True
    scene.wait("searching")

    battery = ros.node.create_publisher(BatteryState, "/battery", 1)
    ros.node.create_timer(0.1, lambda: battery.publish(BatteryState(percentage=0.1)))
    scene.wait(reason="the battery is low")


def test_a_killed_node_resumes_only_when_told_and_ctrl_c_halts_the_boat(ros):
    scene = Scene(ros, boat__speed=5)
    boat = scene.start_boat()
    first = scene.start_search()
    scene.wait_until_ready()
    scene.call("start")
    rival = scene.start_search()
    assert ros.wait_for_exit(rival) == 1
    assert "another node is using the log" in rival.output and rival.output.count("\n") == 1
    scene.wait("searching", readings=20)
    counted = scene.statuses[-1].readings
    first.kill()
    boat.boat.goal = None

    second = scene.start_search()
    resumed = scene.wait("waiting", "resumed")
    boat.goals.clear()
    scene.wait_until_ready()
    assert resumed.readings >= counted
    assert not boat.goals
    report = scene.call("save_report")
    assert report.success and Path(report.message).is_file()

    scene.call("start")
    scene.wait("searching", readings=resumed.readings + 10)
    ros.wait_for(lambda: boat.boat.goal and math.dist(boat.boat.goal, (boat.boat.x, boat.boat.y)) > 30, "a far goal")
    leg = boat.boat.goal
    second.popen.send_signal(signal.SIGINT)
    second.popen.send_signal(signal.SIGINT)  # as under launch
    assert ros.wait_for_exit(second) == 0
    ros.wait_for(lambda: boat.boat.goal is None, "the boat to stop")
    assert math.dist(leg, (boat.boat.x, boat.boat.y)) > 5
    assert "Traceback" not in second.output


def test_a_survey_over_two_batteries_with_a_reload_a_clients_zone_and_a_recall(ros):
    scene = Scene(ros, boat__battery_topic="/battery", boat__speed=10)
    sites = ros.watch(Site, "/area_search_node/site", LATCHED)
    battery = ros.node.create_publisher(BatteryState, "/battery", LATCHED)
    battery.publish(BatteryState(percentage=0.9))  # once, before the node starts
    boat = scene.start_boat()
    home = boat.boat.x, boat.boat.y
    first = scene.start_search()
    scene.wait_until_ready()
    assert scene.statuses[-1].next_start == SearchStatus.NEW_SURVEY
    scene.call("start")
    (shown,) = scene.wait("searching", readings=40).boats
    assert (shown.battery, shown.readings[0].target) == (pytest.approx(0.9), "oxygen")
    assert shown.metres_home == pytest.approx(math.dist(home, (shown.position.x, shown.position.y)), abs=15)

    text = scene.mission.read_text()
    scene.mission.write_text(text.replace("oxygen.below: 5", "oxygen.below: five"))
    answer = scene.call("reload")
    assert not answer.success and "oxygen.below must be a number" in answer.message
    scene.mission.write_text(text.replace("oxygen.below: 5", "oxygen.below: 4"))
    assert scene.call("reload").message == "oxygen.below = 4.0"
    corners = [Point32(x=x, y=y) for x, y in ((100.0, -60.0), (150.0, -60.0), (150.0, 20.0))]
    client = ros.node.create_client(Revise, "/area_search_node/revise")
    ros.wait_for(client.service_is_ready, "~/revise")
    call = client.call_async(Revise.Request(zone="swimmers", outline=Polygon(points=corners), endurance_minutes=30.0))
    assert ros.wait_for(call.result, "the answer").success
    ros.wait_for(lambda: sites[-1].keep_out and sites[-1].targets[0].below == 4, "the revised site")
    pictures = ros.watch(MarkerArray, "/area_search_node/markers", LATCHED)
    wanted = {"oxygen below 4 mg/L", "keep out"}
    ros.wait_for(lambda: wanted <= {m.text for each in pictures for m in each.markers}, "the revised picture")

    battery.publish(BatteryState(percentage=0.2))
    one = scene.wait("finished", "the battery is low")
    assert one.next_start == SearchStatus.NEW_TRIP
    assert first.stop() == 0
    battery.publish(BatteryState(percentage=1.0))
    sites.clear()
    second = scene.start_search()
    scene.wait("waiting", "resumed")
    scene.wait_until_ready()
    assert [(zone.name, zone.removable) for zone in sites[-1].keep_out] == [("swimmers", True)]
    scene.call("start")
    two = scene.wait("searching", readings=one.readings + 40)
    assert (two.trip, two.log_file) == (2, one.log_file)
    assert two.minutes + two.minutes_left == pytest.approx(30) and two.metres < one.metres + 100
    assert scene.call("home").success
    last = scene.wait("finished", "called home by the operator")
    assert math.dist(home, (boat.boat.x, boat.boat.y)) < 25
    assert read_outcome(ros.folder / "log").readings == pytest.approx(last.readings, abs=5)  # but for spikes

    assert scene.call("stop").success
    scene.call("start")
    assert scene.wait("searching").log_file.endswith("mission-0002.jsonl")
    assert second.stop() == 0
    assert "Traceback" not in first.output + second.output


def test_simulated_time_can_pause_and_rewind(ros):
    scene = Scene(ros, boat__speed=5, oxygen__timeout=2, boat__position_timeout=2, use_sim_time=True)
    clock = SimulatedClock(ros)
    boat = scene.start_boat(ros.add_node("navigator", parameter_overrides=[Parameter("use_sim_time", value=True)]))
    scene.start_search()
    scene.wait_until_ready()
    scene.call("start")
    scene.wait("searching", readings=10)

    clock.running = False
    scene.statuses.clear()
    ros.wait_for(lambda: len(scene.statuses) > 12, "a pause longer than the time-outs")
    assert {status.state for status in scene.statuses} == {"searching"}
    assert scene.statuses[-1].minutes == scene.statuses[-4].minutes

    clock.time, clock.running = clock.time - 500, True
    before = scene.statuses[-1]
    after = scene.wait("searching", readings=before.readings + 20)
    assert before.minutes < after.minutes < before.minutes + 1
    assert after.readings + after.rejected <= boat.readings


def test_check_says_what_is_wrong_and_sends_nothing(ros):
    scene = Scene(ros, oxygen__unit="% saturation", boat__battery_topic="/battery")
    boat = scene.start_boat()
    check = ros.start_aas("check", scene.mission)
    assert ros.wait_for_exit(check) == 1
    problems = [line for line in check.output.splitlines() if line.startswith("PROBLEM")]
    assert len(problems) == 2, check.output
    assert "/battery: nothing publishes it" in problems[0]
    assert "check the unit" in problems[1]
    assert "there is a fix" in check.output and "inside the area" in check.output
    assert not boat.goals and not (ros.folder / "log").exists()

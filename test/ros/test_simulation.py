"""The simulated nodes as real processes."""

import json
from collections import Counter

import numpy as np
import pytest
import yaml

from test.ros.harness import LATCHED  # isort: split

from aas_ros.msg import RegionArray, SearchStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import NavSatFix
from visualization_msgs.msg import MarkerArray

from aas_ros.io.log import read_records
from aas_ros.mission.records import Sample
from aas_ros.ros.launching.description import describe_nodes
from aas_ros.ros.sim.wiring import DISCOVERY_SECONDS
from test.ros.scene import Scene, outline_of, value_at


def flat_out(ros, **values):
    """A mission file that runs as fast as the computer allows."""
    path = ros.folder / "fast.yaml"
    path.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"sim": {"speed_up": 1000}, **values}}}))
    return path


def start(ros, mission, boats=None, *ros_arguments):
    ros.environment["TMPDIR"] = str(ros.folder)
    nodes = [node for node in describe_nodes(mission, True, boats) if node.executable != "shore_node"]
    return [ros.start_node(node.executable, "--no-report", *node.arguments, *ros_arguments) for node in nodes]


def test_the_demo_watched_from_another_process(ros):
    goals = ros.watch(PoseStamped, "/goal_pose")
    kinds = {"probability": OccupancyGrid, "markers": MarkerArray, "regions": RegionArray, "path": Path}
    seen = {name: ros.watch(kind, f"/area_search_node/{name}", LATCHED) for name, kind in kinds.items()}
    truth = ros.watch(OccupancyGrid, "/sim_sensor_node/truth", LATCHED)
    demo = ros.start_aas("demo", flat_out(ros), "--out", "out")
    assert ros.wait_for_exit(demo, 170) == 0, demo.output

    summary = json.loads((ros.folder / "out" / "summary.json").read_text())
    assert summary["recall"] >= 0.6 and summary["wrong_share"] <= 0.25
    assert "map.png" in demo.output and (ros.folder / "out" / "map.png").stat().st_size > 10_000
    assert len(goals) > 10 and {goal.header.frame_id for goal in goals} == {"map"}
    assert any(path.poses for path in seen["path"])

    regions, grid = seen["regions"][-1].regions, seen["probability"][-1]
    assert Counter(region.verdict for region in regions)["flagged"] == summary["flagged"]
    whole = [(region, outline_of(region).centroid) for region in regions if outline_of(region).area > 1599]
    assert len(whole) > 10
    assert all(value_at(grid, at.x, at.y) == round(100 * region.probability) for region, at in whole)
    means, true = zip(*((region.mean, value_at(truth[-1], at.x, at.y)) for region, at in whole), strict=True)
    assert np.corrcoef(means, true)[0, 1] > 0.9
    drawn = {marker.ns for marker in seen["markers"][-1].markers if marker.points}
    assert drawn >= {"flagged", "clear", "readings", "legend", "boat/track", "boat/hull"}

    times = sorted(each.time for each in read_records(ros.folder / "out" / "mission.jsonl")[1] if type(each) is Sample)
    assert len(times) > 1000 and set(np.diff(times)) == {1.0}  # flat out, and not one reading lost


def test_the_nodes_end_when_the_demo_is_killed(ros):
    ros.environment["TMPDIR"] = str(ros.folder)
    statuses = ros.watch(SearchStatus, "/area_search_node/status", LATCHED)
    demo = ros.start_aas("demo", "--out", "out")
    ros.wait_for(lambda: statuses and statuses[-1].readings, "the search to begin")
    demo.popen.kill()
    topics = ("/area_search_node/status", "/odom", "/sim/clock")
    ros.wait_for(lambda: not any(map(ros.node.count_publishers, topics)), "the nodes to end")


def test_a_fleet_in_a_namespace_finishes_with_one_of_three_boats_killed(ros):
    targets = {"targets": ["oxygen", "turbidity"], "oxygen": {"below": 5}, "turbidity": {"above": 20}}
    mission = flat_out(ros, **targets, boat={"endurance_minutes": 6}, area={"cell": 60})
    statuses = ros.watch(SearchStatus, "/north/area_search_node/status", LATCHED)
    topics = (f"/north/area_search_node/{name}/probability" for name in targets["targets"])
    grids = [ros.watch(OccupancyGrid, topic, LATCHED) for topic in topics]
    processes = start(ros, mission, 3, "--ros-args", "-r", "__ns:=/north")
    ros.wait_for(lambda: statuses and statuses[-1].readings, "the search to begin")
    processes[3].kill()

    last = ros.wait_for(lambda: statuses[-1].state == "finished" and statuses[-1], "the end")
    assert "boat2 did not come home" in last.reason
    records = read_records(ros.folder / last.log_file)[1]
    counts = Counter(each.boat for each in records if type(each) is Sample)
    assert min(counts["boat1"], counts["boat3"]) > max(counts["boat2"], 400)
    assert grids[0][-1].data != grids[1][-1].data

    client = ros.node.create_client(GetParameters, "/north/area_search_node/get_parameters")
    ros.wait_for(client.service_is_ready, "the parameters")
    answer = client.call_async(GetParameters.Request(names=["turbidity.above", "boat3.namespace"]))
    ros.wait_for(answer.done, "their values")
    assert [answer.result().values[0].double_value, answer.result().values[1].string_value] == [20, "boat3"]


@pytest.mark.parametrize("sign", ["listens for goals on /goal_pose", "already publishes /gps/fix"])
def test_a_simulation_refuses_to_start_beside_a_real_boat(ros, sign):
    scene, real = Scene(ros), ros.add_node("real_boat")
    goals = []
    if "goal_pose" in sign:
        real.create_subscription(PoseStamped, "/goal_pose", goals.append, 10)
    else:
        real.create_publisher(NavSatFix, "/gps/fix", 10)
    search, *_ = start(ros, scene.mission)
    assert ros.wait_for_exit(search) == 1
    assert f"/real_boat {sign}" in search.output and "sim:=false" in search.output
    assert not goals and not (ros.folder / "log").exists()


def test_a_navigator_that_appears_later_gets_no_goal(ros):
    scene = Scene(ros, sim__speed_up=10)
    start(ros, scene.mission)
    scene.wait("searching", readings=10 * DISCOVERY_SECONDS)
    real, goals = ros.add_node("real_boat"), []
    subscription = real.create_subscription(PoseStamped, "/goal_pose", goals.append, 10)
    scene.wait("holding", "/real_boat listens for goals")
    assert scene.call("pause").success  # which would send a halt
    held = scene.wait("holding")
    assert not goals and not (ros.folder / "log").exists()
    real.destroy_subscription(subscription)
    scene.call("start")
    scene.wait("searching", readings=held.readings + 10)

"""What is particular to goal_pose, Nav2 and MAVROS, and the choice of link."""

import math
import sys

import pytest

from aas_ros.core.errors import InputError
from aas_ros.links.base import ATTEMPTS
from aas_ros.mission.events import Control, Fault, GoalResult
from aas_ros.settings import AreaSettings, BoatSettings, Settings

goal_pose = pytest.mark.parametrize("kind", ["goal_pose"])
nav2 = pytest.mark.parametrize("kind", ["nav2"])
mavros = pytest.mark.parametrize("kind", ["mavros"])
clock = pytest.mark.parametrize("timesync", [True, False], ids=["with the clock", "without"])


def open_link(ros, link, datum=(46.0, 6.0)):
    from aas_ros.ros.links import open_link

    return open_link(ros.node, Settings(area=AreaSettings(datum=datum)), BoatSettings(link=link))


@pytest.mark.parametrize(("link", "package"), [("nav2", "nav2_msgs"), ("mavros", "geographic_msgs")])
def test_a_missing_message_package_gives_one_line(ros, monkeypatch, link, package):
    for name in [name for name in sys.modules if name.startswith((package, f"aas_ros.ros.links.{link}"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=rf"^link {link} needs {package}, which is not installed: apt install \S+$"):
        open_link(ros, link)


def test_nav2_needs_a_datum(ros):
    with pytest.raises(InputError, match=r"area\.datum"):
        open_link(ros, "nav2", datum=None)


@goal_pose
def test_a_goal_pose_is_in_the_map_and_faces_along_the_leg(rig):
    rig.ready().under_way()
    (message,) = rig.navigator.messages
    assert message.header.frame_id == "map"
    assert 2 * math.atan2(message.pose.orientation.z, message.pose.orientation.w) == pytest.approx(0.5)


@goal_pose
def test_a_boat_of_a_fleet_has_its_own_topic(rig):
    rig.open(namespace="port").step()
    assert rig.reason == "no navigator listens on /port/goal_pose"


@goal_pose
def test_an_onlooker_is_not_a_restarted_navigator(rig):
    from geometry_msgs.msg import PoseStamped

    rig.ready().under_way()
    seen = rig.ros.watch(PoseStamped, "goal_pose")
    rig.until(lambda: rig.ros.node.count_subscribers("goal_pose") == 2)
    rig.run(2)
    assert (seen, rig.faults) == ([], [])


@pytest.mark.parametrize("kind", ["goal_pose", "nav2"])
@pytest.mark.parametrize("halted", [False, True])
def test_a_navigator_that_restarts_with_a_goal_outstanding_is_a_fault_and_gets_no_old_goal(rig, halted):
    rig.ready().under_way()
    if halted:
        rig.halt()
        rig.run(1)
    rig.restart_navigator()
    rig.until(lambda: rig.ours and (halted or rig.faults))
    assert rig.stays(within=0.01)
    assert ["restarted" in fault for fault in rig.faults] == ([] if halted else [True])
    rig.under_way()


@nav2
def test_an_aborted_goal_is_reported_by_its_id(rig):
    goal_id = rig.ready().under_way()
    rig.navigator.end("abort")
    rig.run(5)
    assert rig.results == [(goal_id, "aborted")]


@nav2
@pytest.mark.parametrize(
    ("result", "distance", "words"),
    [
        ({"error_code": 206}, 100, "the goal is on an obstacle"),
        ({"error_code": 9001, "error_msg": "no such tree"}, 100, "no such tree"),
        ({}, 100, "may be outside its costmap: lower boat.max_leg"),
        ({}, 30, ""),
    ],
)
def test_an_abort_carries_nav2s_reason(rig, result, distance, words):
    if not all(hasattr(rig.navigator.action.Result(), field) for field in result):
        pytest.skip("this release of Nav2 gives no reason")
    rig.ready().under_way(0, distance)
    rig.navigator.end("abort", **result)
    rig.run(2)
    (event,) = rig.all(GoalResult)
    assert words in event.reason and bool(words) == bool(event.reason)


@nav2
def test_a_goal_beyond_the_costmap_says_what_to_change(rig):
    rig.ready().navigator.reach = 25
    rig.go(0, 100)
    rig.run(2)
    (words,) = rig.faults + [event.reason for event in rig.all(GoalResult)]
    assert "100 m" in words and "lower boat.max_leg, or widen Nav2's global costmap" in words


@nav2
def test_an_inactive_nav2_ignores_goals(rig):
    rig.ready().navigator.active = False
    goal_id = rig.go(0, 500)
    rig.run(15)
    assert rig.navigator.requests == ATTEMPTS
    assert rig.results == [(goal_id, "ignored")]


@nav2
def test_the_operators_goal_is_a_takeover_until_it_ends(rig):
    from rclpy.action import ActionClient

    rig.ready().under_way()
    operator = ActionClient(rig.ros.add_node("rviz"), rig.navigator.action, "navigate_to_pose")
    rig.until(operator.server_is_ready)
    goal = rig.navigator.action.Goal()
    goal.pose.header.frame_id, goal.pose.pose.position.x = "map", -30.0
    operator.send_goal_async(goal)
    rig.until(lambda: not rig.ours)
    rig.halt()
    rig.until(lambda: rig.ours)
    operator.destroy()
    assert rig.hull.position == pytest.approx((-30, 0))
    assert (rig.results, rig.faults) == ([], [])


@nav2
def test_a_goal_cancelled_by_the_operator_is_a_fault(rig):
    from action_msgs.srv import CancelGoal

    rig.ready().under_way()
    client = rig.ros.node.create_client(CancelGoal, "navigate_to_pose/_action/cancel_goal")
    rig.until(client.service_is_ready)
    client.call_async(CancelGoal.Request())
    assert rig.stays()
    assert rig.faults == ["someone else cancelled the goal in Nav2"]


@nav2
def test_a_halt_that_nav2_refuses_is_a_fault(rig):
    rig.ready().under_way()
    rig.navigator.cancellable = False
    rig.halt()
    rig.run(20)
    assert rig.faults == ["Nav2 did not cancel the goal: stop the boat by hand"]


@nav2
@pytest.mark.parametrize("listen_only", [False, True])
def test_a_goal_left_by_an_earlier_run_is_cancelled(rig, listen_only):
    rig.ready().under_way(0, 100_000)
    rig.open(listen_only).until(lambda: rig.ours and (listen_only or rig.hull.goal is None))
    assert rig.stays() != listen_only
    assert not rig.faults


@nav2
def test_a_datum_that_is_not_the_origin_of_nav2s_map_stops_the_boat(rig):
    rig.ready().navigator.map_offset = 80.0
    rig.go(0, 500)
    assert rig.stays()
    assert rig.faults == ["Nav2 places the boat 80 m from where we do: area.datum must be its map's origin"]


@mavros
@clock
def test_a_go_here_stays_a_takeover_when_mavros_restarts(rig, timesync):
    rig.ready().under_way()
    rig.hull.goal = (-600.0, 0.0)
    rig.until(lambda: not rig.ours)
    rig.events.clear()
    rig.restart_mavros(timesync)
    assert not any(control.ours for control in rig.all(Control))
    assert "another station" in rig.reason
    assert (rig.hull.goal, rig.faults) == ((-600, 0), [])


@mavros
@clock
def test_the_search_goes_on_when_only_mavros_restarts(rig, timesync):
    rig.ready().under_way()
    rig.restart_mavros(timesync)
    assert (rig.ours, rig.faults) == (True, [])
    rig.under_way(500, 0)


@mavros
@clock
@pytest.mark.parametrize(("armed", "mode"), [(False, "MANUAL"), (True, "MANUAL"), (True, "GUIDED")])
def test_an_autopilot_that_restarts_while_mavros_is_away_is_a_fault(rig, timesync, armed, mode):
    def reboot():
        rig.hull.reboot()
        rig.hull.set_mode(mode)
        rig.hull.armed = armed

    rig.ready().under_way()
    rig.events.clear()
    rig.restart_mavros(timesync, reboot)
    (fault,) = rig.all(Fault)
    assert ("the autopilot restarted" if timesync else "may have restarted") in fault.reason
    assert not any(isinstance(event, Control) and event.ours for event in rig.events[: rig.events.index(fault)])

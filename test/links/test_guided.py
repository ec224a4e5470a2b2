"""ArduPilot's habits, over MAVLink and MAVROS alike."""

import math

import pytest

from aas_ros.links.base import ATTEMPTS
from aas_ros.mission.events import Battery, Control, Fix, Halt
from test.links.autopilot import FRAME, GPS, POSITION

pytestmark = pytest.mark.parametrize("kind", ["mavlink", "mavros"])


def test_a_dropped_target_is_sent_again(rig):
    rig.ready().hull.drops = 2
    rig.under_way()
    rig.run(10)
    assert len(rig.hull.goals) == 3
    assert not rig.results


@pytest.mark.parametrize("distance", [100, 3], ids=["far", "beside the loiter point"])
def test_a_target_that_is_always_dropped_is_ignored_and_never_reached(rig, distance):
    rig.ready().hull.drops = 100
    goal_id = rig.go(distance, 0)
    rig.run(30)
    assert len(rig.hull.goals) == ATTEMPTS
    assert rig.results == [(goal_id, "ignored")]


def test_a_dropped_halt_is_sent_again_for_where_the_boat_is_then(rig):
    rig.ready().under_way()
    rig.hull.drops = 2
    rig.halt()
    rig.run(4.4)
    assert rig.stays()
    assert not rig.faults


def test_a_halt_that_is_never_taken_is_a_fault(rig):
    rig.ready().under_way()
    rig.hull.drops = 100
    rig.halt()
    rig.run(30)
    assert rig.faults == ["the autopilot did not confirm the halt: switch to HOLD"]


def test_a_halt_lies_just_ahead_of_the_boat_however_old_the_missions_position(rig):
    rig.ready().under_way(0, 500)
    _, y = rig.hull.position
    rig.link.halt(Halt("boat", 0, 0, *FRAME.to_degrees(0, 0)))
    rig.step()
    assert rig.hull.goals[-1] == pytest.approx((0, y + 3), abs=0.5)


def test_nothing_is_sent_to_a_disarmed_boat(rig):
    rig.hull.armed = False
    rig.open().until(lambda: rig.reason == "disarmed")
    rig.go(0, 500)
    rig.halt()
    rig.run(10)
    rig.hull.armed = True
    assert rig.stays(within=0.01)
    assert rig.hull.goals == []
    assert rig.ours


@pytest.mark.parametrize("drops", [0, 6])
def test_a_leg_that_a_disarm_interrupts_is_cancelled(rig, drops):
    rig.ready().under_way()
    rig.hull.armed, rig.hull.drops = False, drops
    rig.run(20)
    assert rig.reason == "disarmed"
    rig.hull.armed = True
    assert rig.stays(within=1.1)


def test_a_goal_sent_just_after_an_unseen_disarm_is_cancelled(rig):
    rig.ready().hull.armed = False
    rig.go(0, 500)
    rig.run(3)
    rig.hull.armed = True
    assert rig.stays(within=1.1)


def test_a_boat_carried_off_while_disarmed_does_not_set_off_back(rig):
    rig.ready().under_way()
    rig.hull.armed = False
    rig.run(3)
    rig.hull.position = (80.0, 0.0)
    rig.run(2)
    rig.hull.armed = True
    assert rig.stays(within=1.1)


@pytest.mark.parametrize("armed", [True, False])
def test_a_target_left_by_an_earlier_run_is_cancelled(rig, armed):
    rig.hull.goal, rig.hull.armed = (0.0, 5000.0), armed
    rig.open().until(lambda: rig.hull.goals)
    rig.hull.armed = True
    assert rig.stays()


def test_a_listener_leaves_an_old_target_alone(rig):
    rig.hull.goal = (0.0, 5000.0)
    rig.open(listen_only=True).until(lambda: rig.ours)
    assert not rig.stays()
    assert rig.hull.goals == []


@pytest.mark.parametrize("mode", ["MANUAL", "HOLD", "AUTO", "RTL"])
def test_nothing_is_sent_during_a_takeover_or_on_hand_back(rig, mode):
    rig.ready().under_way()
    rig.hull.set_mode(mode)
    rig.run(1.2)
    assert rig.reason == f"mode is {mode}, not GUIDED"
    rig.halt()
    rig.go(9, 9)
    rig.hull.position = (200.0, 0.0)
    rig.run(20)
    rig.hull.set_mode("GUIDED")
    assert rig.stays(within=0.01)
    assert (len(rig.hull.goals), rig.results, rig.faults) == (1, [], [])
    rig.under_way()


def test_leaving_guided_between_two_heartbeats_is_seen_in_the_echo(rig):
    rig.ready().under_way()
    rig.hull.set_mode("HOLD")
    rig.hull.set_mode("GUIDED")
    rig.run(2)
    assert rig.hull.goal == pytest.approx((0, 500), abs=0.05)
    assert not rig.results


def test_a_ground_stations_go_here_is_a_takeover(rig):
    rig.ready().under_way()
    rig.hull.goal = (-60.0, 0.0)
    rig.run(60)
    assert "another station" in rig.reason
    assert rig.hull.position == pytest.approx((-60, 0), abs=1.1)
    rig.hull.set_mode("HOLD")
    rig.run(2)
    rig.hull.set_mode("GUIDED")
    rig.run(2)
    rig.under_way()


def test_a_ground_station_may_move_the_boat_before_the_start(rig):
    rig.ready().hull.goal = (-60.0, 0.0)
    rig.run(10)
    assert rig.ours
    assert rig.hull.goals == []


def test_a_leg_does_not_outlive_a_silent_link(rig):
    rig.ready().under_way()
    rig.hull.silent = True
    rig.run(6)
    assert rig.reason.startswith("no heartbeat")
    rig.hull.silent = False
    rig.until(lambda: rig.ours)
    assert rig.stays()


def test_a_reboot_in_a_leg_is_a_fault_and_the_messages_are_asked_for_again(rig):
    rig.ready().under_way()
    rig.hull.reboot()
    rig.run(2)
    rig.hull.set_mode("MANUAL")
    rig.run(10)
    assert rig.faults == ["the autopilot restarted"]
    assert rig.all(Fix)[-1].time > rig.now - 1


def test_a_reboot_is_a_fault_even_while_the_boat_is_halted(rig):
    rig.ready().under_way()
    rig.halt()
    rig.run(2)
    rig.hull.reboot()
    rig.run(5)
    assert rig.faults == ["the autopilot restarted"]


def test_a_reboot_in_a_silence_longer_than_the_old_uptime_is_a_fault_before_any_hand_back(rig):
    rig.hull.uptime = 0.0
    rig.ready().under_way()
    rig.hull.reboot()
    rig.hull.silent = True
    rig.run(40)
    rig.hull.set_mode("GUIDED")
    rig.hull.silent, rig.hull.armed = False, True
    rig.until(lambda: rig.ours)
    assert rig.faults == ["the autopilot restarted"]


def test_a_go_here_that_is_given_and_reached_in_a_silence_is_a_takeover(rig):
    rig.ready().under_way()
    rig.hull.silent, rig.hull.goal = True, (-20.0, 0.0)
    rig.run(20)
    rig.hull.silent = False
    rig.run(10)
    assert "another station" in rig.reason
    assert (len(rig.hull.goals), rig.faults) == (1, [])


def test_a_halt_that_is_lost_with_the_link_is_a_fault_and_is_made_when_it_returns(rig):
    rig.ready().under_way()
    rig.hull.silent = True
    rig.halt()
    rig.run(5)
    assert rig.faults == ["the autopilot did not confirm the halt: switch to HOLD"]
    rig.hull.silent = False
    rig.until(lambda: not rig.link.halt_unconfirmed)
    assert rig.stays()


@pytest.mark.parametrize("vehicle", [2, 12], ids=["copter", "sub"])
def test_another_kind_of_vehicle_is_not_steered(rig, vehicle):
    rig.hull.kind, rig.hull.goal = vehicle, (0.0, 5000.0)
    rig.open().until(lambda: "not ArduPilot Rover" in rig.reason)
    rig.go(0, 500)
    rig.run(10)
    assert not any(control.ours or control.driven for control in rig.all(Control))
    assert rig.hull.goals == []


def test_only_an_armed_boat_in_a_powered_mode_counts_as_driven(rig):
    rig.ready()
    for armed, mode, driven in [(True, "MANUAL", True), (False, "MANUAL", False), (True, "HOLD", False)]:
        rig.hull.armed = armed
        rig.hull.set_mode(mode)
        rig.run(1.2)
        assert rig.all(Control)[-1].driven == driven


def test_fixes_are_where_the_boat_is(rig):
    rig.ready().under_way(300, 400)
    fix = rig.all(Fix)[-1]
    assert fix.valid
    assert FRAME.to_local(fix.latitude, fix.longitude) == pytest.approx(rig.hull.position, abs=0.5)


def test_a_position_that_comes_before_the_receivers_first_report_is_not_counted_as_bad(rig):
    rig.hull.intervals[POSITION] = 0.2
    assert {fix.valid for fix in rig.ready().all(Fix)} == {True}


def test_no_fix_is_valid_before_the_receiver_has_one(rig):
    rig.hull.has_fix = rig.hull.had_fix = False
    rig.ready()
    assert {(fix.latitude, fix.valid) for fix in rig.all(Fix)} == {(0.0, False)}


def test_the_estimate_is_not_trusted_from_losing_gps_until_it_has_jumped_back(rig):
    rig.ready().hull.has_fix = False
    rig.events.clear()
    rig.run(30)
    rig.hull.has_fix = True
    rig.run(2)
    assert len({fix.longitude for fix in rig.all(Fix)}) > 100
    assert not any(fix.valid for fix in rig.all(Fix))
    rig.hull.estimate_error = 0.0
    rig.run(1)
    assert rig.all(Fix)[-1].valid


def test_the_estimate_is_not_trusted_once_the_receiver_goes_unreported(rig):
    rig.ready().hull.intervals[GPS] = 1000
    rig.run(5)
    assert not all(fix.valid for fix in rig.all(Fix)[-10:])


def test_the_battery_is_a_share_or_unknown(rig):
    assert rig.ready().all(Battery)[-1].charge == pytest.approx(0.8)
    rig.hull.charge = -1
    rig.run(2)
    assert math.isnan(rig.all(Battery)[-1].charge)


def test_topics_named_in_the_mission_file_replace_the_links_own_data(rig):
    rig.open(position_topic="gps", battery_topic="battery").until(lambda: rig.ours)
    rig.under_way()
    assert rig.all(Fix | Battery) == []

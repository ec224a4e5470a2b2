import math
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
import shapely

from aas_ros.core.errors import InputError
from aas_ros.mission.events import Battery, Control, Fault, GoalResult, Pose, Reading
from aas_ros.mission.geo import Frame
from aas_ros.mission.mission import Mission
from aas_ros.mission.records import Change, Cut, Sample
from aas_ros.mission.sensors.cleaning import BETWEEN_STOPS
from aas_ros.settings import with_boats
from aas_ros.sim.fields import Field
from aas_ros.sim.lakes import DATUM
from aas_ros.sim.world import World
from test.mission.rig import MODEL, POND, Rig, settings


def fleet(count, changes=None):
    return Rig(world=World(with_boats(settings(changes), count), POND))


def ends_at_home(outcome):
    return all(math.dist(track[0], track[-1]) <= 4.5 for track in outcome.tracks.values())


def test_nothing_moves_or_counts_before_the_start():
    rig = Rig()
    rig.feed(Control(0, "boat", True))
    status = rig.wait(60)
    assert (status.state, status.readings, status.minutes_left) == ("waiting", 0, 15)
    assert (rig.sent, rig.records) == ([], [])
    assert rig.mission.refusal("pause") == "the mission has not started"


def test_pause_halts_once_and_costs_no_budget():
    rig = Rig().started()
    rig.operator("pause")
    sent, minutes = len(rig.sent), rig.status.minutes
    status = rig.wait(120)
    assert (status.state, len(rig.sent)) == ("paused", sent)
    assert status.minutes == pytest.approx(minutes, abs=0.05)
    assert rig.halted
    rig.operator("start")
    assert rig.wait(5).state == "searching"


def test_stop_halts_and_closes_the_survey():
    rig = Rig().started()
    rig.operator("stop")
    status = rig.wait(20)
    assert (status.state, status.reason) == ("finished", "stopped by the operator")
    assert rig.halted
    assert "has ended" in rig.mission.refusal("home")
    assert rig.mission.outcome().targets[0].estimate.count > 0  # the open segment is not lost
    assert rig.started(5).status.readings <= 6


def test_a_plan_made_before_a_pause_is_not_sent_after_it():
    rig = Rig(compute_seconds=5)
    rig.start()
    rig.wait(7)
    rig.operator("pause")
    rig.wait(30)
    assert not rig.sent


def test_fault_holds_until_the_operator_starts_again():
    rig = Rig().started()
    rig.feed(Fault(rig.time, None, "leak"))
    status = rig.wait(60)
    assert (status.state, status.reason) == ("fault", "leak")
    assert rig.halted
    rig.operator("start")
    assert rig.wait(2).state == "searching"


def test_low_battery_sends_it_home_even_with_a_dead_sensor():
    rig = Rig().started(100)
    for unalarming in (0.8, math.nan, 0.0, -0.01, math.inf):
        rig.feed(Battery(rig.time, "boat", unalarming))
    assert rig.wait(1).state == "searching"
    rig.feed(Battery(rig.time, "boat", 0.2))
    rig.drop(Reading)
    assert rig.wait(12).state == "returning"
    outcome = rig.finish()
    assert outcome.ending == "the battery is low"
    assert outcome.minutes < 4
    assert ends_at_home(outcome)


def test_a_boat_held_by_its_sensor_goes_home_in_time():
    rig = Rig({"boat.endurance_minutes": 8}).started(100)
    rig.drop(Reading)
    outcome = rig.finish()
    assert outcome.minutes < 8 * 0.9 + 0.3
    assert ends_at_home(outcome)


@pytest.mark.parametrize("sampling", ["under_way", "stop"])
def test_budget_in_minutes_keeps_its_reserve(sampling):
    outcome = Rig({"boat.reserve": 0.2, "sampling": sampling}).started().finish()
    assert 10.5 < outcome.minutes < 12.3
    assert ends_at_home(outcome)


def test_budget_in_metres():
    outcome = Rig({"boat.endurance_metres": 400}).started().finish()
    assert 300 < outcome.distance <= 365
    assert ends_at_home(outcome)


def test_a_boat_slower_than_stated_is_still_home_in_time():
    rig = Rig()
    rig.boat.cruise_speed = 0.5
    assert rig.started().finish().minutes < 15


@pytest.mark.parametrize("boats", [1, 3])
def test_budget_in_stops(boats):
    rig = fleet(boats, {"sampling": "stop", "max_samples": 5}).started()
    outcome = rig.finish()
    assert outcome.targets[0].estimate.count == 5
    assert (outcome.ending, rig.status.samples_left) == ("all samples are taken", 0)
    assert ends_at_home(outcome)


def test_it_ends_early_only_when_little_is_left_to_find():
    far_from_the_limit = {"oxygen": Field((0, 0), 300, np.full((2, 2), 8.0), 0.5)}
    world = World(settings({"end_when_unflagged": 0.5, "boat.endurance_minutes": 60}), POND, far_from_the_limit)
    outcome = Rig(world=world).started().finish()
    assert outcome.ending == "little is left to find"
    assert 3 < outcome.minutes < 20
    assert outcome.targets[0].estimate.expected_unflagged < 0.5
    assert ends_at_home(outcome)


def test_readings_are_placed_by_their_own_time():
    rig = Rig()
    rig.tamper = lambda e: [replace(e, x=20 + e.time, y=20 + e.time / 2) if isinstance(e, Pose) else e]
    rig.start()
    late = rig.tamper
    rig.tamper = lambda e: [replace(e, time=e.time - 0.75)] if isinstance(e, Reading) else late(e)
    rig.wait(20)
    time, x, y, _ = rig.mission.history.readings("oxygen").T
    np.testing.assert_allclose(time % 1, 0.25)
    np.testing.assert_allclose([x, y], [20 + time, 20 + time / 2], atol=1e-3)


@pytest.mark.parametrize("compute_seconds", [None, 4])
def test_the_boat_keeps_moving_under_way(compute_seconds):
    rig = Rig(compute_seconds=compute_seconds).started(100)
    waiting = 0
    for _ in range(500):
        rig.step()
        waiting += rig.boat.goal is None
    assert waiting <= (10 if compute_seconds else 2)


def test_legs_are_short_and_on_the_planned_water():
    rig = Rig({"boat.max_leg": 25}).started()
    rig.finish()
    legs = [shapely.LineString([(a.x, a.y), (b.x, b.y)]) for a, b in pairwise(rig.goals)]
    assert max(leg.length for leg in legs) <= 25 + 4
    assert shapely.covers(rig.site.water.buffer(1e-3), legs).all()


def test_stop_and_sample_reads_only_a_settled_probe():
    rig = Rig({"sampling": "stop", "oxygen.response_time": 10, "sim.noise": 0.01}).started()
    outcome = rig.finish()
    arrivals = [change.time for change in rig.of(Change) if change.state == "sampling"]
    accepted = [sample for sample in rig.of(Sample) if not sample.rejected]
    assert len(arrivals) >= 5
    assert all(30 <= sample.time - max(t for t in arrivals if t <= sample.time) <= 41 for sample in accepted)
    assert outcome.targets[0].estimate.count == len(rig.of(Cut)) - 1
    assert outcome.targets[0].rejected[BETWEEN_STOPS] > len(accepted)
    field = rig.world.fields["oxygen"]
    assert max(abs(sample.value - field(sample.x, sample.y)) for sample in accepted) < 0.1


def test_a_navigator_that_stops_short_of_each_goal_still_gets_round():
    rig = Rig().started(1)
    while not rig.mission.finished:
        if rig.boat.goal and math.dist(rig.position, rig.boat.goal) < 5.5:
            rig.boat.goal = None
            rig.feed(GoalResult(rig.time, "boat", rig.goals[-1].goal_id, "reached"))
        rig.step()
        assert rig.status.state != "fault"
    assert rig.mission.outcome().distance > 500


def test_keep_out_zone_is_avoided_and_cut_off_regions_are_reported(tmp_path):
    fence = shapely.box(170, -10, 180, 170)
    (tmp_path / "fence.geojson").write_text(shapely.to_geojson(Frame(*DATUM).unproject(fence)))
    rig = Rig({"area.keep_out": tmp_path / "fence.geojson"}).started()
    outcome = rig.finish()
    assert shapely.LineString(outcome.tracks["boat"]).distance(fence) >= 5
    assert outcome.unreachable == rig.status.unreachable
    assert set(np.flatnonzero(outcome.regions.centres[:, 0] > 200)) <= set(outcome.unreachable)
    assert outcome.regions.centres[outcome.unreachable, 0].min() > 160


def test_several_targets_have_their_own_verdicts():
    changes = {"targets": ["oxygen", "turbidity"], "turbidity": {"above": 6.8, "model": MODEL}, "sim.std": 1}
    rig = Rig({**changes, "boat.endurance_minutes": 25}).started()
    oxygen, turbidity = rig.finish().targets
    assert min(oxygen.score.found, turbidity.score.found) >= 1
    assert (oxygen.estimate.flagged != turbidity.estimate.flagged).any()
    np.testing.assert_array_equal(rig.mission.verdicts["turbidity"].verdicts, turbidity.estimate.verdicts)


def test_a_fleet_keeps_its_goals_apart():
    rig = fleet(3, {"boat.endurance_minutes": 8, "separation": 30}).started(5)
    gaps = []
    for _ in range(300):
        ends = [boat.route[-1] for boat in rig.wait(1).boats if boat.state == "searching" and boat.goal]
        gaps += [math.dist(a, b) for a, b in combinations(ends, 2)]
    assert len(gaps) > 600
    assert min(gaps) > 29.5
    assert ends_at_home(rig.finish())


def test_one_lost_boat_does_not_hold_up_the_rest():
    rig = fleet(3, {"boat.endurance_minutes": 6}).started(60)
    rig.tamper = lambda event: [] if getattr(event, "boat", None) == "boat2" else [event]
    status = rig.wait(20)
    assert (status.state, status.reason) == ("searching", "boat2: no position on boat2/odom")
    outcome = rig.finish()
    assert "boat2 did not come home" in outcome.ending
    assert len(outcome.tracks["boat1"]) > 2 * len(outcome.tracks["boat2"])


def test_impossible_missions_are_refused_in_one_line():
    site = World(settings(), POND).site
    with pytest.raises(InputError, match="targets must list"):
        Mission(replace(settings(), targets=()), site)
    with pytest.raises(InputError, match="zigzag"):
        Mission(settings({"policy": "zigzag"}), site)
    with pytest.raises(InputError, match=r"no water lies 105\.5 m from shore: lower area\.shore_margin"):
        Rig({"area.shore_margin": 100})


def test_a_lone_gps_glitch_moves_neither_the_track_nor_the_goal():
    rig, undisturbed = Rig().started(10), Rig().started(10)
    undisturbed.wait(5)
    rig.tamper = lambda e: [replace(e, x=e.x + 400) if isinstance(e, Pose) and e.time == 13 else e]
    assert rig.wait(5).boats[0].rejected_positions == {"a sudden jump": 1}
    assert rig.mission.history.tracks["boat"].distance < 16
    assert (rig.goals, rig.status.rejected) == (undisturbed.goals, {})


def test_a_boat_started_in_a_small_basin_waits_to_be_driven_out():
    basin = shapely.union_all([POND, shapely.box(-30, 76, 0, 84), shapely.box(-57, 66.5, -30, 93.5)])
    rig = Rig({"boat.endurance_minutes": 6}, basin)
    rig.place(-43.5, 80)
    status = rig.started(30).status
    assert (status.state, status.reason) == (
        "holding",
        "no goal can be reached from here: drive the boat to open water",
    )
    assert len(status.unreachable) > 20
    rig.place(30, 80)
    assert rig.wait(30).state == "searching"
    outcome = rig.finish()
    assert len(outcome.unreachable) < 3
    assert math.dist(outcome.tracks["boat"][-1], (10, 80)) < 7


def test_a_boat_handed_back_without_a_position_is_not_sent_to_its_last_one():
    rig = Rig().started(10)
    rig.feed(Control(rig.time, "boat", False, "mode is MANUAL"))
    sent = len(rig.sent)
    rig.drop(Pose)
    rig.wait(120)
    rig.feed(Control(rig.time, "boat", True))
    assert (rig.wait(10).state, len(rig.sent)) == ("holding", sent)


def test_a_route_that_no_longer_fits_is_planned_again_before_the_boat_gives_up():
    rig = Rig({"policy": "random", "boat.endurance_minutes": 6, "seed": 1})
    rig.boat.cruise_speed = 0.6
    outcome = rig.started().finish()
    assert 4.5 < outcome.minutes < 6
    assert ends_at_home(outcome)

"""Surveys, trips and restarts: what `start` does, and what the log brings back."""

import math

import numpy as np
import pytest

from aas_ros.core.errors import InputError
from aas_ros.io.log import read_outcome, replay
from aas_ros.mission.events import Battery, Control, Fault, Pose, Reading, Tick
from aas_ros.mission.history import History
from aas_ros.mission.mission import Mission
from aas_ros.mission.records import Place
from aas_ros.mission.status import NextStart
from aas_ros.runtime.runner import Runner
from test.mission.rig import Rig

SHORT = {"boat.endurance_minutes": 3}
WEEK = 7 * 86400


@pytest.mark.parametrize("knows_the_time", [False, True])
def test_switched_off_without_stop_and_launched_a_week_later_from_another_ramp(tmp_path, knows_the_time):
    old = Rig(SHORT, log_dir=tmp_path).started(60)
    counted = old.status.readings
    rig = old.restarted(after=WEEK, **{"now": WEEK} if knows_the_time else {})
    before = old.runner.log.path.read_bytes()
    rig.place(220, 20)
    assert rig.wait(2).next_start is NextStart.NEW_SURVEY
    assert rig.mission.refusal("home")
    rig.operator("start")
    assert rig.wait(5).readings == 5
    assert (rig.home, rig.runner.log.path.name) == ((220, 20), "mission-0002.jsonl")
    rig.finish()
    assert rig.is_home
    assert old.runner.log.path.read_bytes() == before
    assert read_outcome(old.runner.log.path).readings == counted


def test_a_computer_without_a_clock_at_least_finds_its_new_ramp(tmp_path):
    rig = Rig(SHORT, log_dir=tmp_path).started(60).restarted()
    rig.place(238, 20)
    assert rig.wait(2).next_start is NextStart.NEW_TRIP
    assert rig.started(5).home == (238, 20)


def test_a_boat_left_disarmed_for_hours_does_not_set_off_when_armed():
    rig = Rig({"survey_gap_hours": 0.05}).started()
    rig.feed(Control(rig.time, "boat", False, "disarmed"))
    goals = len(rig.goals)
    rig.wait(200)
    rig.feed(Control(rig.time, "boat", True))
    status = rig.wait(5)
    assert (status.state, status.next_start, len(rig.goals)) == ("finished", NextStart.NEW_SURVEY, goals)


@pytest.mark.parametrize("restart", [False, True])
def test_the_battery_runs_low_is_swapped_and_the_boat_goes_out_again(tmp_path, restart):
    rig = Rig(log_dir=tmp_path)
    rig.report_battery(200)
    assert rig.started().finish().ending == "the battery is low"
    first = rig.status
    rig.boat.charge = 0.99
    rig.feed(Fault(rig.time, "boat", "the autopilot restarted"))
    if restart:
        rig = rig.restarted(after=600)
        rig.report_battery(200)
    assert rig.wait(2).next_start is NextStart.NEW_TRIP
    rig.operator("start")
    status = rig.wait(30)
    assert (status.state, status.trip, status.minutes_left) == ("searching", 2, pytest.approx(14.5, abs=0.05))
    rig.finish()
    assert rig.is_home
    assert rig.status.readings == read_outcome(tmp_path).readings > 1.7 * first.readings
    assert len(list(tmp_path.glob("*.jsonl"))) == 1


@pytest.mark.parametrize(("ramp", "called_home"), [(None, True), (None, False), ((238, 20), True)])
def test_the_boat_is_brought_in_by_hand_for_a_new_battery(ramp, called_home):
    rig = Rig().started(100)
    rig.feed(Battery(rig.time, "boat", 0.2 if called_home else 0.4))
    rig.wait(2)
    rig.feed(Control(rig.time, "boat", False, "disarmed"))
    rig.place(*ramp or rig.home)
    rig.wait(5)
    rig.feed(Fault(rig.time, "boat", "the autopilot restarted"))
    rig.feed(Battery(rig.time, "boat", 0.99))
    rig.feed(Control(rig.time, "boat", True))
    assert rig.wait(5).next_start is NextStart.NEW_TRIP
    launch = rig.position
    rig.operator("start")
    status = rig.wait(30)
    assert (status.state, status.trip, rig.home) == ("searching", 2, pytest.approx(launch, abs=0.01))
    assert status.readings > 100


def test_an_autopilot_that_restarts_on_the_water_moves_neither_home_nor_the_battery():
    rig = Rig().started(100)
    home = rig.home
    rig.feed(Battery(rig.time, "boat", 0.3))
    rig.feed(Fault(rig.time, "boat", "the autopilot restarted"))
    rig.feed(Battery(rig.time, "boat", 1.0))
    assert rig.wait(2).next_start is NextStart.RESUME
    rig.operator("start")
    assert (rig.wait(2).state, rig.home) == ("searching", home)
    rig.feed(Battery(rig.time, "boat", 0.94))
    assert rig.wait(1).reason == "the battery is low"


def test_start_after_stop_begins_a_new_survey_and_leaves_the_log_whole(tmp_path):
    rig = Rig(log_dir=tmp_path).started(60)
    rig.operator("stop")
    first, counted = rig.runner.log.path, rig.wait(3).readings
    before = first.read_bytes()
    assert rig.status.next_start is NextStart.NEW_SURVEY
    rig.reload({"oxygen.below": 4})
    rig.operator("start")
    status = rig.wait(10)
    assert (status.state, status.trip, status.readings) == ("searching", 1, 10)
    assert first.read_bytes() == before
    assert (read_outcome(first).readings, read_outcome(tmp_path).readings) == (counted, 10)
    assert [replay(path)[0].settings.targets[0].below for path in (first, tmp_path)] == [5, 4]


def test_each_trip_has_its_own_samples():
    rig = Rig({"sampling": "stop", "max_samples": 2, "settle_seconds": 0}).started()
    rig.finish()
    rig.operator("start")
    assert rig.finish().targets[0].estimate.count == 4


def test_the_node_restarts_far_out_with_a_silent_sonde(tmp_path):
    old = Rig({"boat.endurance_minutes": 9}, log_dir=tmp_path).started(5)
    old.operator("pause")
    old.place(150, 110)  # behind the island
    old.wait(30)
    rig = old.restarted()
    rig.drop(Reading)
    assert rig.wait(2).boats[0].metres_home > math.dist(rig.position, rig.home) + 5
    rig.operator("start")
    assert rig.wait(60).state == "holding"
    assert 7.5 < rig.finish().minutes < 8.3
    assert rig.is_home


def test_a_restart_at_any_step_gives_the_same_way_home_budget_and_reason_for_returning():
    rig = Rig({"boat.endurance_minutes": 12, "boat.endurance_metres": 900})
    rig.boat.cruise_speed = 0.7
    rig.report_battery(520)
    rig.start()
    reasons = set()
    while not rig.mission.finished:
        rig.wait(23)
        rig.until(lambda: rig.of(Place)[-1].time == rig.time or rig.mission.finished)
        history = History.new(rig.world.settings, rig.site)
        for record in rig.records:
            history.add(record)
        resumed = Runner(Mission(rig.world.settings, rig.site, history), pytest.fail)
        resumed.handle(Pose(rig.time, "boat", *rig.position))
        resumed.handle(Tick(rig.time))
        (live,), (logged,) = rig.mission._boats, resumed.mission._boats
        assert (logged.homeward, logged.track.trip.home) == (live.homeward, live.track.trip.home)
        if not rig.mission.finished:
            assert logged.budget.pace == live.budget.pace < 1
            assert logged.budget.reach() == (
                pytest.approx(live.budget.reach().metres, abs=1.1),
                live.budget.reach().limit,
            )
            a, b = logged.status(), live.status()
            assert (a.minutes_left, a.metres_left) == pytest.approx((b.minutes_left, b.metres_left), abs=0.02)
            assert a.metres_home == pytest.approx(b.metres_home, abs=5)
        np.testing.assert_array_equal(
            resumed.mission.verdicts["oxygen"].verdicts, rig.mission.verdicts["oxygen"].verdicts
        )
        reasons.add(logged.homeward)
    assert reasons == {"", "the battery is low"}


def test_a_return_for_a_low_battery_outlasts_a_restart(tmp_path):
    old = Rig(log_dir=tmp_path).started(100)
    old.feed(Battery(old.time, "boat", 0.2))
    old.wait(3)
    rig = old.restarted()
    assert rig.started(2).status.reason == "the battery is low"
    assert rig.finish().minutes < 4


def test_the_node_starts_at_boot_and_nobody_starts_a_mission(tmp_path):
    Rig(log_dir=tmp_path).runner.close()
    with pytest.raises(InputError, match="holds no survey: no mission was started"):
        read_outcome(tmp_path)
    rig = Rig(log_dir=tmp_path).started(30)
    rig.operator("stop")
    idle = rig.restarted()
    idle.operator("stop")
    assert idle.restarted().runner.log.path.name == "mission-0003.jsonl"
    assert read_outcome(tmp_path).readings == 30

"""What interrupts a trip: breaks, hazards, the battery, the operator's changes, failed jobs and a slow disk."""

import errno
import math
import os

import numpy as np
import pytest
import shapely

from aas_ros.core.errors import InputError
from aas_ros.io.log import read_outcome, replay
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.events import Control, Depth, Fence, GoalResult, Halt, Pose, Reading
from aas_ros.mission.notices import Notices
from aas_ros.mission.records import Mark, Sample
from aas_ros.mission.sensors.cleaning import ON_LAND, SETTLING
from aas_ros.runtime import runner
from test.mission.rig import POND, Rig

OPEN = shapely.box(0, 0, 240, 160)
SWIMMERS = [(60, 0), (80, 0), (80, 110), (60, 110)]


def track_of(rig):
    return shapely.LineString(rig.mission.history.track("boat"))


def far_out(changes=None, lake=OPEN, place=(200, 80), home=(20, 80), **options):
    """A boat that has been driven far from its home by hand, and is paused."""
    rig = Rig(changes, lake, **options)
    rig.place(*home)
    rig.started(1).operator("pause")
    rig.place(*place)
    rig.wait(3)
    return rig


def sound(rig):
    rig.tamper = lambda e: [e, Depth(e.time, "boat", rig.boat.depth)] if isinstance(e, Pose) else [e]


@pytest.mark.parametrize(("how", "reason"), [("pause", "mission paused"), ("disarm", "boat disarmed or adrift")])
def test_the_boat_is_paused_or_disarmed_and_lifted_out(tmp_path, how, reason):
    rig = Rig({"oxygen.response_time": 5}, log_dir=tmp_path).started(100)
    before = rig.mission.verdicts["oxygen"].mean
    rig.operator("pause") if how == "pause" else rig.feed(Control(rig.time, "boat", False, "disarmed"))
    rig.place(*rig.position)
    rig.reading(9.0)
    rig.wait(300)
    np.testing.assert_array_equal(rig.mission.verdicts["oxygen"].mean, before)
    rig.feed(Control(rig.time, "boat", True))
    rig.operator("start")
    rig.wait(1)  # the probe remembers the air
    rig.restore()
    assert rig.wait(10).readings == 110
    assert read_outcome(tmp_path).targets[0].rejected == {reason: 300, SETTLING: 1}


def test_a_reading_on_land_does_not_count_even_if_the_boat_is_armed():
    rig = Rig().started(10)
    rig.feed(Control(rig.time, "boat", False, "mode is MANUAL", driven=True))
    rig.place(-3, 20)
    assert rig.wait(20).rejected == {ON_LAND: 20}


@pytest.mark.parametrize("from_second", [100, 760])  # outward, and on the way home
def test_weed_holds_the_boat_for_four_minutes(from_second):
    rig = Rig({"boat.endurance_minutes": 20, "boat.reserve": 0.3}).started(from_second)
    rig.boat.in_weed = True
    reasons = {rig.wait(1).reason for _ in range(240)}
    assert "the boat is stuck; trying again" in reasons
    rig.boat.in_weed = False
    assert rig.finish().minutes < 20
    assert rig.is_home
    assert len(rig.of(Mark)) == 1


def test_weed_in_a_narrow_channel_does_not_close_the_way_home():
    lake = OPEN.difference(shapely.box(100, 0, 140, 65)).difference(shapely.box(100, 95, 140, 160))
    rig = far_out(lake=lake)
    rig.operator("home")
    rig.until(lambda: rig.position[0] < 125)
    rig.boat.in_weed = True
    rig.wait(100)
    rig.boat.in_weed = False
    rig.finish()
    assert rig.is_home


@pytest.mark.parametrize(("south", "north"), [(78, 82), (65, 100), (30, 120), (0, 115)])
def test_a_boom_lies_across_the_way_home(south, north):
    rig = far_out({"boat.endurance_minutes": 30})
    rig.boat.booms = [shapely.LineString([(115, south), (125, north)])]
    rig.operator("home")
    assert rig.finish().minutes < 18
    assert rig.is_home
    assert 1 <= len(rig.status.marks) <= 7
    assert all(rig.boat.booms[0].distance(shapely.Point(mark.x, mark.y)) < 3 for mark in rig.status.marks)


def test_a_boom_lies_across_the_way_out_and_is_forgotten_on_the_next_trip():
    rig = Rig({"boat.endurance_minutes": 20}, OPEN)
    rig.place(20, 20)
    rig.boat.booms = [shapely.LineString([(25, 55), (55, 25)])]
    outcome = rig.started().finish()
    assert rig.is_home
    assert rig.status.marks and outcome.distance > 600
    rig.operator("start")
    assert not rig.status.marks and rig.mission.history.marks


def test_the_sounder_shows_shallows_that_the_outline_lacks(tmp_path):
    rig = far_out(log_dir=tmp_path)
    rig.boat.shoals = [shapely.Point(120, 80).buffer(15)]
    sound(rig)
    rig.operator("home")
    rig.until(lambda: rig.status.marks)
    assert isinstance(rig.sent[-1], Halt) or rig.goals[-1].x > rig.position[0]
    rig = rig.restarted()
    sound(rig)
    rig.started(1).finish()
    assert rig.is_home
    assert {mark.kind for mark in rig.status.marks} == {"shallows"}
    assert shapely.LineString(rig.mission.history.track("boat")[3:]).distance(rig.boat.shoals[0]) > 2


def test_a_shallow_beach_a_fish_and_a_lost_echo_mark_nothing():
    rig = Rig({"boat.endurance_minutes": 5}, OPEN)
    rig.place(12, 80)

    def depth(time):
        return 0.4 if (rig.position[0] < 35 and rig.mission.history.tracks["boat"].trip.homeward) or time < 20 else 3

    echoes = {50: 0.1, 60: 0.0, 61: 0.0, 62: math.nan, 63: math.nan}
    rig.tamper = lambda e: [e] + [Depth(e.time, "boat", echoes.get(e.time, depth(e.time)))] * isinstance(e, Pose)
    rig.started().finish()
    assert rig.is_home and not rig.status.marks


@pytest.mark.parametrize("uphill", [1, 1.6])
def test_a_small_pack_far_from_home(uphill):
    """It goes out for as long as it is let, and uses more per metre toward the west, where home is."""
    rig = Rig({"area.cell": 100, "boat.endurance_minutes": 60}, shapely.box(0, 0, 1500, 100))
    rig.place(15, 50)
    rig.report_battery(900)
    rig.start()
    while not rig.mission.finished:
        rig.boat.drain = (uphill if math.cos(rig.boat.heading) < 0 else 1) / 900
        rig.step()
    assert rig.is_home
    assert track_of(rig).bounds[2] > 150
    assert (0.1 if uphill == 1 else 0) <= rig.boat.charge < 0.3


@pytest.mark.parametrize("first", ["searching", "pause", "restart"])
def test_the_operator_wants_the_boat_back_now(tmp_path, first):
    rig = far_out(lake=POND, place=(160, 70), home=(20, 70), log_dir=tmp_path)
    if first == "searching":
        rig.started(5)
    elif first == "restart":
        rig = rig.restarted()
        rig.wait(1)
    rig.operator("home")
    assert rig.wait(2).state == "returning"
    points = [rig.wait(1).boats[0].position for _ in range(200)]
    assert rig.is_home and rig.status.reason == "called home by the operator"
    assert POND.buffer(-5).contains(shapely.LineString(points))


def test_a_navigator_that_ignores_goals_for_a_while_does_not_strand_the_boat():
    rig = Rig({"boat.endurance_minutes": 6}).started(100)
    rig.feed(GoalResult(rig.time, "boat", rig.goals[-1].goal_id, "ignored"))
    assert rig.wait(30).state == "fault"
    assert rig.finish().minutes < 6
    assert rig.is_home


def test_swimmers_appear_and_the_budget_and_the_limit_change(tmp_path):
    rig = far_out(log_dir=tmp_path).started(30)
    zone = shapely.Polygon(SWIMMERS)
    (tmp_path / "zone.geojson").write_text(shapely.to_geojson(rig.site.frame.unproject(zone)))
    changes = {"area.keep_out": tmp_path / "zone.geojson", "boat.endurance_minutes": 9, "oxygen.below": 9}
    summary = rig.reload(changes | {"confidence": 0.8})
    assert "oxygen.below = 9.0" in summary and "keep-out zones" in summary
    assert rig.reload(changes | {"confidence": 0.8}) == "nothing has changed"
    since = len(rig.mission.history.track("boat"))
    assert rig.finish().minutes < 9
    assert rig.is_home
    assert shapely.LineString(rig.mission.history.track("boat")[since:]).distance(zone) >= 5
    (tmp_path / "zone.geojson").unlink()
    logged = read_outcome(tmp_path)
    assert logged.keep_out.equals(zone)
    assert logged.targets[0].estimate.flagged.sum() >= 3 and not logged.targets[0].estimate.clear.any()
    np.testing.assert_array_equal(logged.targets[0].estimate.verdicts, rig.mission.verdicts["oxygen"].verdicts)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"boat.endurance_minutes": -1}, "must be at least"),
        ({"area.keep_out": "absent.kml"}, "absent.kml"),
        ({"area.shore_margin": 100}, "no water lies"),
        ({"area.cell": 50, "confidence": 0.8}, "area.cell = 40.0, not 50.0, and only a restart"),
        ({"oxygen.topic": "other"}, "only a restart"),
    ],
)
def test_a_bad_mission_file_changes_nothing(changes, message):
    rig = Rig().started(3)
    terms, records = rig.mission.terms, len(rig.records)
    with pytest.raises(InputError, match=message):
        rig.reload(changes)
    assert (rig.mission.terms, len(rig.records)) == (terms, records)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "name a keep-out zone or a time budget"),
        ({"corners": SWIMMERS}, "needs a name"),
        ({"zone": "a"}, "there is no zone"),
        ({"zone": "mission file"}, "not a client's"),
        ({"zone": "a", "corners": SWIMMERS[:2]}, "3 to 1,000 corners"),
        ({"zone": "a", "corners": [(0, 0), (50, 50), (50, 0), (0, 50)]}, "cross itself"),
        ({"zone": "a", "corners": [(0, 0), (50, math.nan), (50, 0)]}, "metres from the datum"),
        ({"zone": "a", "corners": [(900, 0), (950, 50), (950, 0)]}, "outside the lake"),
        ({"zone": "a", "corners": [(-9, -9), (900, -9), (-9, 900)]}, "no water lies"),
        ({"minutes": math.nan}, "must be a number"),
    ],
)
def test_a_bad_request_of_a_client_is_refused(request_, message):
    with pytest.raises(InputError, match=message):
        Rig().revise(**request_)


def test_a_clients_changes_outlast_restarts_reloads_and_surveys_until_the_file_changes_them(tmp_path):
    def terms(rig):
        return set(rig.mission.terms.zones), rig.mission.settings.boats[0].endurance_minutes

    rig = Rig(log_dir=tmp_path)
    rig.revise("swimmers", SWIMMERS, minutes=7)
    rig = rig.restarted().started(5)
    rig.reload({"confidence": 0.8})
    rig = rig.restarted({"oxygen.below": 4})
    assert terms(rig) == ({"swimmers"}, 7)
    rig.wait(1)
    assert "oxygen.below = 4.0" in replay(tmp_path)[1].revisions[-1].summary
    rig.operator("stop")
    assert terms(rig.started(2)) == ({"swimmers"}, 7)
    rig.reload({"boat.endurance_minutes": 11})
    rig.revise("swimmers")
    assert terms(rig) == (set(), 11)
    assert rig.mission.site.keep_out is None


def test_a_longer_budget_turns_a_returning_boat_round_unless_it_was_called_home():
    rig = Rig({"boat.endurance_minutes": 4}).started()
    rig.until(lambda: rig.status.state == "returning")
    rig.revise(minutes=10)
    assert rig.wait(3).state == "searching"
    rig.operator("home")
    rig.revise(minutes=20)
    assert rig.wait(3).state == "returning"


@pytest.mark.parametrize("sampling", ["under_way", "stop"])
def test_a_zone_that_closes_the_way_home_holds_the_boat_at_its_edge(sampling):
    rig = far_out({"sampling": sampling})
    rig.revise("regatta", [(100, -9), (120, -9), (120, 170), (100, 170)])
    rig.operator("home")
    status = rig.wait(120)
    assert (status.state, status.reason) == ("holding", "a keep-out zone or the fence closes the way home")
    assert 125 < rig.position[0] < 150
    rig.revise("regatta")
    rig.finish()
    assert rig.is_home


def test_a_boat_inside_a_new_zone_leaves_it():
    rig = far_out()
    rig.revise("swimmers", [(180, 60), (220, 60), (220, 100), (180, 100)])
    assert rig.started(45).status.state == "searching"
    assert rig.mission.site.keep_out.distance(shapely.Point(rig.position)) >= 5


@pytest.mark.parametrize("late", [False, True])
def test_routes_keep_inside_the_autopilots_fence(late):
    rig = Rig({"boat.endurance_minutes": 10}, OPEN)
    inside, outside = shapely.box(-20, -20, 130, 120), shapely.Point(70, 70).buffer(15)
    fence = Fence(0, "boat", (rig.site.frame.unproject(inside),), (rig.site.frame.unproject(outside),), margin=8)
    rig.place(20, 20)
    if late:
        rig.started(2)
    rig.feed(fence)
    outcome = rig.started().finish()
    assert inside.difference(outside).buffer(-8).contains(track_of(rig))
    assert outcome.unreachable and outcome.distance > 400
    rig.operator("start")
    assert len(rig.mission.history.revisions) == 1


@pytest.mark.parametrize("failures", [1, 6])
def test_a_job_of_the_search_fails(tmp_path, monkeypatch, failures):
    rig, left, update = Rig(log_dir=tmp_path).started(60), [failures], Estimator.update

    def flaky(estimator, readings):
        verdicts = update(estimator, readings)
        left[0] -= 1
        return verdicts if left[0] < 0 else 1 / 0

    rig.may_fail = True
    monkeypatch.setattr(Estimator, "update", flaky)
    reasons = {rig.wait(1).reason for _ in range(100)}
    assert any("the search failed: ZeroDivisionError" in reason for reason in reasons) == (failures > 1)
    assert rig.status.state == "searching"
    rig.operator("stop")
    assert rig.status.readings == 160
    np.testing.assert_allclose(rig.mission.verdicts["oxygen"].mean, read_outcome(tmp_path).targets[0].estimate.mean)


def test_a_search_that_stays_broken_does_not_strand_the_boat(monkeypatch):
    rig = Rig({"boat.endurance_minutes": 6}).started(100)
    rig.may_fail = True
    monkeypatch.setattr(Estimator, "update", lambda *_: 1 / 0)
    assert rig.wait(30).state == "holding"
    assert rig.halted
    rig.until(lambda: rig.mission.finished)
    assert rig.is_home and rig.status.minutes < 6


class SlowDisk:
    """A `Store` that holds its jobs back while it is stalled."""

    stalled, waiting = False, None

    def __call__(self, job, then):
        self.waiting = lambda: then(job())
        if not self.stalled:
            self.waiting()


def test_the_sd_card_stalls(tmp_path, monkeypatch):
    disk = SlowDisk()
    rig = Rig(log_dir=tmp_path, store=disk).started(100)
    counted, disk.stalled = rig.status.readings, True
    rig.wait(2)
    rig.operator("pause")
    assert isinstance(rig.sent[-1], Halt)
    rig.operator("start")
    assert rig.wait(2).readings == counted and isinstance(rig.sent[-1], Halt)  # a goal waits for the disk

    monkeypatch.setattr(runner, "STALL_SECONDS", 0)
    status = rig.wait(60)
    assert (status.state, status.reason, status.marks) == ("holding", runner.STALLED, [])
    rig.operator("home")
    rig.until(lambda: rig.mission.finished)
    assert rig.is_home
    disk.stalled = False
    disk.waiting()
    assert rig.status.readings == read_outcome(tmp_path).readings == sum(not s.rejected for s in rig.of(Sample))


def test_a_full_disk_does_not_strand_the_boat(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    rig = Rig({"boat.endurance_minutes": 6}, log_dir=tmp_path).started(100)
    monkeypatch.setattr(os, "fsync", full)
    assert [rig.wait(1) for _ in range(30)][-1].state == "fault"
    assert rig.finish().minutes < 6
    assert rig.is_home


def test_the_status_has_the_battery_the_latest_readings_and_the_way_home():
    rig = far_out(lake=POND, place=(160, 70), home=(20, 70))
    rig.reading(4.25)
    rig.boat.charge = 0.6
    rig.report_battery(1000)
    (boat,) = rig.wait(1).boats
    assert (boat.battery, boat.readings, boat.heading) == (0.6, {"oxygen": (4.25, 0)}, 0)
    assert 150 < boat.metres_home < 165  # round the island, which 140 m would cross


def test_a_ground_station_hears_each_change_once():
    rig, notices, heard = Rig({"boat.endurance_minutes": 8}), Notices(), []
    rig.start()
    while not heard or not heard[-1].text.startswith("finished"):
        rig.drop(Reading) if 300 < rig.time < 320 else rig.restore()
        heard += notices.news(rig.wait(1), rig.mission.history.flagged)
    states = [(notice.text, notice.warning) for notice in heard if "flag" not in notice.text]
    assert states == [
        ("searching", False),
        ("holding: no reading on sensors/oxygen", True),
        ("searching", False),
        ("returning: the budget is used up", False),
        ("finished: the budget is used up", False),
    ]
    assert any(notice.text.startswith("oxygen: 1 new flag, ") for notice in heard)


def test_a_boat_that_is_boxed_in_ahead_and_astern_leaves_sideways():
    rig = far_out({"boat.stall_seconds": 10})
    rig.operator("home")
    rig.wait(40)
    x, y = rig.position
    rig.boat.booms = [shapely.LineString([(x + east, y - 8), (x + east, y + 8)]) for east in (-2.5, 1.5)]
    assert rig.finish().minutes < 8
    assert rig.is_home


def test_the_fence_of_another_lake_holds_the_boat_until_it_is_mended(tmp_path):
    rig = Rig(log_dir=tmp_path)
    rig.may_fail = True
    rig.feed(Fence(0, "boat", (rig.site.frame.unproject(shapely.box(900, 0, 1200, 200)),)))
    assert "the autopilot's fence" in rig.started(5).status.reason
    assert not rig.goals
    rig = rig.restarted()
    rig.may_fail = True
    rig.feed(Fence(rig.time, "boat"))
    assert rig.started(25).status.state == "searching"


def test_a_fence_within_the_shore_margin_closes_no_channel():
    lake = shapely.box(-40, -80, 200, 80).difference(shapely.box(50, -30, 80, 30))
    rig = Rig({"area.shore_margin": 10, "boat.speed": 2}, lake)
    water = rig.site.water
    rig.feed(Fence(0, "boat", (rig.site.frame.unproject(lake.buffer(-8, join_style="mitre")),), margin=2))
    assert rig.started(5).status.unreachable == []
    assert rig.mission.site.water.area > 0.98 * water.area

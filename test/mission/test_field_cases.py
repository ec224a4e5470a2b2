"""What goes wrong on the water, as far as the state machine and its log decide it. One test a case."""

import errno
import math
import os
from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import affinity

from aas_ros.core.errors import InputError
from aas_ros.io.log import read_outcome
from aas_ros.mission.events import Control, Fix, GoalResult, Halt, Pose, Reading, Tick
from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Decision, Sample
from aas_ros.mission.sensors import cleaning
from aas_ros.settings import parse
from aas_ros.sim.fields import Field
from aas_ros.sim.run import simulate
from aas_ros.sim.world import World
from test.mission.rig import BASE, MODEL, POND, Rig, metres_on_land, settings

SHORT = {"boat.endurance_minutes": 4}


def test_one_sonde_channel_stops():
    rig = Rig({"targets": ["oxygen", "turbidity"], "turbidity": {"above": 6, "model": MODEL}}).started()
    rig.drop(Reading, target="turbidity")
    status = rig.wait(20)
    assert (status.state, status.reason) == ("holding", "no reading on sensors/turbidity")
    assert rig.halted
    rig.restore()
    assert rig.wait(5).state == "searching"
    assert rig.boat.goal


def test_topic_is_advertised_but_silent():
    rig = Rig()
    rig.drop(Reading)
    assert "sensors/oxygen" in rig.wait(3).reason  # even before the start
    assert rig.started().status.state == "holding"
    assert not rig.sent


def test_node_starts_before_everything_else():
    rig = Rig()
    rig.operator("start")
    rig.tamper = lambda event: [event] if isinstance(event, Tick) else []
    status = rig.wait(300)
    assert (status.state, status.minutes_left, rig.sent) == ("suspended", 15, [])
    rig.restore()
    rig.feed(Control(rig.time, "boat", True))
    assert rig.wait(15).state == "searching"


def test_node_starts_long_after_everything_else():
    rig = Rig()
    rig.tamper = lambda event: [replace(event, time=event.time + 1.8e9)]
    status = rig.started(30).status
    assert status.state == "searching"
    assert status.readings == 30
    assert status.minutes == pytest.approx(0.5)


def test_local_origin_moves_and_readings_keep_their_latitude_and_longitude(tmp_path):
    """Positions come as fixes, so an autopilot's origin plays no part; nor does our own datum."""
    places = []
    for datum in (None, [45.01, -93.02]):
        outline = tmp_path / "lake.geojson"
        outline.write_text(shapely.to_geojson(Frame(45, -93).unproject(POND)))
        rig = Rig({"area.file": outline, "area.datum": datum}, log_dir=tmp_path / str(datum))
        rig.tamper = lambda e: [Fix(e.time, "boat", 45.0002, -92.9995 + 1e-5 * e.time) if isinstance(e, Pose) else e]
        rig.started(15).runner.close()
        outcome = read_outcome(tmp_path / str(datum))
        places.append(outcome.frame.to_degrees(*outcome.targets[0].readings[:, 1:3].T))
    np.testing.assert_allclose(places[0], places[1], rtol=0, atol=2e-8)
    np.testing.assert_allclose(places[0][0], 45.0002, rtol=0, atol=2e-8)


def test_bad_fixes_come_first():
    rig = Rig()
    for fix in [(45, -93, False), (0, 0), (math.nan, -93), (48, 2), (95, 200)]:
        rig.feed(Fix(0, "boat", *fix))
    boat = rig.status.boats[0]
    assert boat.position is None
    assert boat.rejected_positions == {"no fix": 2, "not a number": 2, "far from the lake": 1}
    home = rig.position
    rig.started()
    assert rig.mission.history.tracks["boat"].trip.home == pytest.approx(home, abs=1e-3)
    assert (rig.site.frame.latitude, rig.site.frame.longitude) == (45, -93)


def test_there_is_only_navsatfix():
    rig = Rig(SHORT)
    rig.tamper = lambda event: [rig.as_fix(event)]
    outcome = rig.started().finish()
    assert outcome.distance > 150
    assert outcome.targets[0].rejected == {}
    assert all(
        rig.site.frame.to_local(g.latitude, g.longitude) == pytest.approx((g.x, g.y), abs=1e-3) for g in rig.goals
    )


def test_east_and_north_are_not_swapped():
    xs, ys = np.meshgrid(np.arange(0, 241, 5.0), np.arange(0, 161, 5.0), indexing="ij")
    low_in_the_south_east = 7 - 4 * np.exp(-((xs - 200) ** 2 + (ys - 30) ** 2) / (2 * 40**2))
    outcome = simulate(settings(), 0, POND, {"oxygen": Field((0, 0), 5, low_in_the_south_east, 1.0)})
    flagged = outcome.regions.centres[outcome.targets[0].estimate.flagged]
    latitude, longitude = outcome.frame.to_degrees(*flagged.mean(axis=0))
    assert (latitude - 45) * 111_132 == pytest.approx(30, abs=15)
    assert (longitude + 93) * 78_847 == pytest.approx(200, abs=15)


def test_coordinates_are_utm_sized(tmp_path):
    tracks = []
    for east, north in [(0, 0), (512_000, 4_987_000)]:
        rows = [
            (x + east, y + north, 6 + math.sin(x / 30) * math.cos(y / 20))
            for x in range(0, 160, 8)
            for y in range(0, 120, 8)
        ]
        np.savetxt(tmp_path / "field.csv", rows, delimiter=",", header="x,y,value", comments="", fmt="%.4f")
        tracks.append(simulate(settings({**SHORT, "sim.field_file": tmp_path / "field.csv"})).tracks["boat"])
    np.testing.assert_array_equal(*tracks)
    assert np.abs(tracks[1]).max() < 100


def test_autopilot_drops_a_target_without_a_word():
    rig = Rig({"sampling": "stop"})
    rig.obeys = False
    rig.started(5)
    rig.feed(GoalResult(rig.time, "boat", rig.goals[-1].goal_id, "ignored"))
    status = rig.wait(100)
    assert (status.state, status.reason, status.readings) == ("fault", "the navigator ignores our goals", 0)
    assert isinstance(rig.sent[-1], Halt)
    rig.obeys = True
    rig.operator("start")
    rig.until(lambda: rig.status.readings)


def test_boat_is_disarmed():
    rig = Rig()
    rig.tamper = lambda event: [Control(event.time, "boat", False, "disarmed") if isinstance(event, Control) else event]
    status = rig.started(60).status
    assert (status.state, status.reason, rig.sent) == ("suspended", "disarmed", [])


def test_boat_is_disarmed_mid_leg_and_armed_while_paused():
    rig = Rig().started(5)
    rig.feed(Control(rig.time, "boat", False, "disarmed"))
    sent = len(rig.sent)
    rig.operator("pause")
    rig.wait(3)
    assert len(rig.sent) == sent
    rig.feed(Control(rig.time, "boat", True))
    rig.wait(10)
    assert len(rig.sent) == sent + 1
    assert rig.halted


def test_gps_is_lost_while_the_estimate_keeps_moving():
    rig = Rig().started()
    lost = rig.time
    rig.tamper = lambda event: [rig.as_fix(event, valid=False)]
    status = rig.wait(40)
    assert (status.state, status.reason) == ("holding", "no usable position on odom: no fix")
    assert rig.halted
    rig.restore()
    assert rig.wait(10).state == "searching"
    meanwhile = [sample for sample in rig.of(Sample) if lost < sample.time <= lost + 40]
    assert [sample.rejected for sample in meanwhile] == [cleaning.NO_POSITION] * 40


def test_goal_is_aborted():
    rig = Rig({"bar_seconds": 200}).started(2)
    blocked = rig.status.boats[0].route[-1]
    count = len(rig.goals)
    rig.feed(GoalResult(rig.time, "boat", rig.goals[-1].goal_id, "aborted"))
    ends = [rig.wait(1).boats[0].route[-1] for _ in range(190)]
    assert rig.status.state == "searching"
    assert len(rig.goals) > count + 1
    assert min(math.dist(end, blocked) for end in ends) > 10


def test_every_goal_is_aborted():
    rig = Rig({"boat.endurance_minutes": 6}).started(60)
    while rig.wait(1).state != "fault":
        rig.feed(GoalResult(rig.time, "boat", rig.goals[-1].goal_id, "aborted", "no valid path"))
    assert rig.status.reason == "5 goals in a row were blocked: the navigator aborted it: no valid path"
    assert rig.wait(60).state == "fault"
    assert rig.halted
    assert rig.finish().minutes < 6  # home, when the budget says so


def test_superseded_goal_is_reported_as_aborted():
    rig = Rig().started(1)
    rig.until(lambda: len(rig.goals) == 2)
    rig.feed(GoalResult(rig.time, "boat", rig.goals[0].goal_id, "aborted"))
    assert {decision.action for decision in rig.of(Decision)} == {"go"}
    assert len(rig.goals) == 2


def test_operator_takes_over_and_hands_back():
    rig = Rig().started(5)
    rig.feed(Control(rig.time, "boat", False, "mode is MANUAL", driven=True))
    sent, minutes = len(rig.sent), rig.status.minutes
    rig.place(110, 110)  # behind the island
    status = rig.wait(600)
    assert (status.state, status.reason, len(rig.sent)) == ("suspended", "mode is MANUAL", sent)
    assert status.minutes < minutes + 0.1
    assert status.readings > 600
    rig.feed(Control(rig.time, "boat", True))
    assert len(rig.sent) == sent + 1
    assert rig.site.water.buffer(1e-3).covers(shapely.LineString([(110, 110), (rig.sent[-1].x, rig.sent[-1].y)]))
    assert "bar" not in {decision.action for decision in rig.of(Decision)}


def test_boat_drifts_off_the_sampling_point():
    rig = Rig({"sampling": "stop", "settle_seconds": 8}).started(1)
    rig.until(lambda: rig.status.state == "sampling")
    goal = rig.goals[-1]
    rig.place(goal.x, goal.y + 9)
    rig.until(lambda: rig.status.state == "searching")
    readings = rig.mission.history.readings("oxygen")
    assert len(readings) >= 9
    np.testing.assert_allclose(readings[:, 1:3] - (goal.x, goal.y + 9), 0, atol=1e-3)


def test_boat_is_blown_behind_the_island():
    rig = Rig()
    rig.place(20, 20)
    goal = rig.started(2).goals[-1]
    away = np.subtract((110, 70), (goal.x, goal.y))
    rig.place(*(np.array((110, 70)) + 45 * away / np.linalg.norm(away)))
    start = rig.position
    rig.wait(2)
    assert rig.goals[-1] != goal
    assert metres_on_land([start, (rig.goals[-1].x, rig.goals[-1].y)], POND) == 0


def test_boat_starts_outside_the_area():
    rig = Rig(SHORT)
    rig.place(-40, 80)
    track = rig.started().finish().tracks["boat"]
    assert metres_on_land(track, POND) == pytest.approx(40, abs=1)  # only the way in


def test_boat_starts_in_a_narrow_cove_behind_a_spit():
    lake = shapely.box(0, 0, 200, 120).difference(shapely.box(0, 12, 80, 14))
    rig = Rig({"boat.endurance_minutes": 6}, lake)
    rig.place(30, 7)
    track = rig.started().finish().tracks["boat"]
    assert track[:, 1].max() > 20
    assert metres_on_land(track, lake) == 0


def test_boat_starts_too_far_outside_the_area():
    rig = Rig()
    rig.place(-500, 80)
    status = rig.started().status
    assert (status.state, rig.sent) == ("holding", [])
    assert "drive the boat closer" in status.reason


@pytest.mark.parametrize("still_driving", [False, True])
def test_node_restarts_with_an_old_goal_outstanding(tmp_path, still_driving):
    old = Rig(log_dir=tmp_path).started(2)
    old.runner.close()
    rig = Rig(log_dir=tmp_path)
    rig.time = 100
    rig.place(*old.position)
    rig.boat.goal = old.boat.goal if still_driving else None
    rig.feed(Control(rig.time, "boat", True))
    status = rig.wait(30)
    assert (status.state, rig.goals) == ("waiting", [])
    assert rig.halted if still_driving else not rig.sent
    assert math.dist(rig.position, old.position) < 6
    rig.operator("start")
    assert rig.goals


def test_sim_false_is_forgotten_with_the_real_mission_file(tmp_path):
    real = settings({**SHORT, "log_dir": tmp_path, "boat": {"link": "mavlink", "connection": "/dev/ttyACM0"}})
    world = World(real, POND)
    assert (world.settings.log_dir, world.settings.boats[0].link) == (None, "goal_pose")
    assert world.settings.boats[0].connection is None
    assert simulate(real, lake=POND).readings > 100
    assert not any(tmp_path.iterdir())


def test_power_is_cut_in_the_middle_of_a_write(tmp_path):
    old = Rig(log_dir=tmp_path).started(200)
    counted = old.status.readings
    old.runner.close()
    with old.runner.log.path.open("ab") as file:
        file.write(b'{"type":"reading","time":201.0,"bo\0\0\0\0')
    rig = Rig(log_dir=tmp_path)
    rig.time = 300
    assert rig.wait(1).readings == counted
    np.testing.assert_allclose(rig.mission.verdicts["oxygen"].mean, old.mission.verdicts["oxygen"].mean, atol=1e-9)
    assert rig.started().status.readings == read_outcome(tmp_path).readings == counted + 20


def test_disk_fills(tmp_path, monkeypatch):
    rig = Rig(log_dir=tmp_path).started()
    counted, before = rig.status.readings, rig.runner.log.path.read_bytes()
    write = os.write

    def full(descriptor, data):
        write(descriptor, data[:17])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        rig.wait(1)
        rig.operator("start")  # which must not set it off again
        rig.wait(1)
        status = rig.wait(10)
    assert (status.state, status.reason) == ("fault", "cannot write the mission log: No space left on device")
    assert status.readings == counted
    assert rig.halted
    assert rig.runner.log.path.read_bytes() == before
    rig.operator("start")
    assert rig.wait(5).state == "searching"
    assert rig.status.readings == read_outcome(tmp_path).readings > counted
    assert rig.status.readings + sum(rig.status.rejected.values()) == counted + 17


def test_log_settings_no_longer_match_the_mission_file(tmp_path):
    old = Rig(log_dir=tmp_path).started()
    old.runner.close()
    before = old.runner.log.path.read_bytes()
    with pytest.raises(InputError, match=r"unfinished mission with area\.cell = 40\.0, not 50\.0"):
        Rig({"area.cell": 50}, log_dir=tmp_path)
    with pytest.raises(InputError, match="unfinished mission with another area"):
        Rig(lake=affinity.scale(POND, 1.1), log_dir=tmp_path)
    assert old.runner.log.path.read_bytes() == before


def test_sim_time_pauses():
    rig = Rig().started()
    before = rig.status
    for _ in range(1000):
        rig.feed(Tick(rig.time))
        rig.feed(Reading(rig.time, "boat", "oxygen", rig.of(Sample)[-1].value))
    after = rig.wait(1)
    assert (after.state, after.readings) == ("searching", before.readings + 1)
    assert after.minutes == pytest.approx(before.minutes + 1 / 60)


@pytest.mark.parametrize("back_to", [30, 85])
def test_sim_time_rewinds_and_a_recording_plays_again(back_to):
    rig, recording = Rig({"sim.rate": 5}), []
    rig.tamper = lambda event: recording.append(event) or [event]
    before = rig.started(100).status
    rig.feed(Tick(back_to))
    for event in recording:
        if isinstance(event, Pose | Reading | Tick) and back_to < event.time <= 95:
            rig.feed(event)
            assert rig.status.state == "searching"
    assert rig.status.readings == before.readings
    assert rig.status.rejected == {cleaning.REPEATED: 5 * (95 - back_to) - 4, cleaning.NO_POSITION: 4}


@pytest.mark.parametrize("shift", [-80, -1e6, 1e6])
def test_clock_is_set_while_the_boat_goes_on(shift):
    rig = Rig().started(100)
    before = rig.status
    rig.tamper = lambda event: [replace(event, time=event.time + shift)]
    assert {rig.wait(1).state for _ in range(30)} == {"searching"}
    assert rig.status.readings >= before.readings + 28
    assert rig.status.minutes == pytest.approx(before.minutes + 0.5, abs=0.05)


def test_yaml_has_whole_numbers_zeros_an_empty_list_or_a_misspelt_key():
    loaded = parse({**BASE, "area": {"cell": 5, "datum": [0, 0]}})
    assert (repr(loaded.area.cell), repr(loaded.area.datum)) == ("5.0", "(0.0, 0.0)")
    with pytest.raises(InputError, match=r"^targets must be a list of one or more names, not empty$"):
        parse({"targets": []})
    with pytest.raises(InputError, match=r"^unknown parameter boat\.sped: did you mean boat\.speed\?$"):
        parse({**BASE, "boat": {"sped": 1}})


def test_same_spot_is_read_again_and_again_with_no_noise():
    rig = Rig({"sim.noise": 0, "oxygen.model.noise_std": 1e-9, "sampling": "stop"}).started(300)
    rig.operator("pause")
    rig.wait(300)
    rig.operator("start")
    outcome = rig.finish()
    assert cleaning.STUCK not in outcome.targets[0].rejected
    assert outcome.targets[0].estimate.count >= 5
    assert (outcome.targets[0].estimate.std >= 0).all()

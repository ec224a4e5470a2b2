"""Which readings are believed, on a 500 m square surveyed in lanes 50 m apart. Each case runs on a few seeds."""

import numpy as np
import pytest
import shapely
from scipy.signal import lfilter

from aas_ros.mission.geo import Frame
from aas_ros.mission.sensors.cleaning import EXCURSION, IMPOSSIBLE, OFFLINE, SPIKE, STUCK
from aas_ros.mission.sensors.rechecks import recheck
from aas_ros.mission.sensors.recording import Recording
from aas_ros.mission.sensors.screening import screen
from aas_ros.mission.site import Area, Site
from aas_ros.settings import Target, parse

SQUARE = shapely.box(0, 0, 500, 500)
LOW, HIGH = {"below": 5}, {"above": 25}


def site_of(lake):
    settings = parse({"targets": ["a"], "a": LOW, "area": {"cell": 50, "datum": [45, -93]}})
    return Site(Area(Frame(45, -93).unproject(lake)), settings)


def lanes(step=2.0):
    corners = [(x, y) for n, y in enumerate(range(25, 500, 50)) for x in (10, 490)[:: -1 if n % 2 else 1]]
    line = shapely.LineString(corners)
    return shapely.get_coordinates(shapely.line_interpolate_point(line, np.arange(0, line.length, step)))


SITE, TRACK = site_of(SQUARE), lanes()
X, Y = TRACK.T


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def water(rng, level=8.0, noise=0.03, points=TRACK):
    x, y = points.T
    return np.round(level + 0.3 * np.sin(x / 90) * np.cos(y / 70) + rng.normal(0, noise, len(x)), 2)


def readings_of(values, points, seconds=2.0, streams=None):
    count = len(values)
    return (
        Recording(1)
        .readings()
        ._replace(
            times=seconds * np.arange(count),
            points=points[:count],
            values=np.asarray(values, float),
            earlier=np.zeros(count, bool),
            streams=np.zeros(count, int) if streams is None else streams,
        )
    )


def screened(values, points=TRACK, seconds=2.0, site=SITE, name="value", streams=None, **target):
    return screen(readings_of(values, points, seconds, streams), Target(name, **target), site)


def assert_left_out(found, mask, reason=None):
    """Those readings, and no others, are not believed. With a reason, they are rejected for it."""
    np.testing.assert_array_equal(~found.believed, mask)
    if reason:
        np.testing.assert_array_equal(found.rejected[reason], mask)


def assert_doubted(found, mask):
    assert_left_out(found, mask)
    assert not found.rejected and "either the water or a fault" in found.warnings[-1]


def stretch(y, west, east):
    return (y == Y) & (west < X) & (east > X)


def lagged(values, readings):
    kept = np.exp(-1 / readings)
    return np.round(values[0] + lfilter([1 - kept], [1, -kept], values - values[0]), 2)


def test_zeros_behind_a_sharp_edge_on_every_lane_are_water(rng):
    west = rng.uniform(30, 250)
    assert screened(water(rng) * ((west > X) | (west + 200 < X)), **LOW).believed.all()


@pytest.mark.parametrize("radius", [20, 35, 45, 60, 90, 150])
def test_a_round_dead_zone_is_never_rejected(rng, radius):
    for centre in rng.uniform(0, 500, (12, 2)):
        dead = np.hypot(*(TRACK - centre).T) < radius
        found = screened(water(rng) * ~dead, **LOW)
        assert OFFLINE not in found.rejected or dead.sum() < 8, centre  # grazed, and so like a moment's dropout
        assert (~found.believed[~dead]).sum() <= 3


def test_a_dead_zone_is_doubted_on_one_lane_and_believed_on_two(rng):
    dead = np.hypot(X - 200, Y - 225) < 40
    assert_doubted(screened(water(rng) * ~dead, **LOW), dead)
    assert screened(water(rng) * (np.hypot(X - 200, Y - 245) > 50), **LOW).believed.all()


@pytest.mark.parametrize("recovers", [True, False])
def test_a_boat_is_sent_back_to_where_zeros_began_and_that_settles_them(rng, recovers):
    x = np.r_[np.arange(10, 280, 2.0), np.arange(280, 158, -2)]
    points, target = np.column_stack([x, np.full(len(x), 225)]), Target("value", **LOW)
    dead = x > 200 if recovers else np.maximum.accumulate(x > 200)
    values = water(rng, points=points) * ~dead

    def way(count):
        readings = readings_of(values[:count], points)
        return recheck(readings, screen(readings, target, SITE), target, tuple(points[count - 1]), 50).way

    assert way(90) == way(110) == way(len(x)) == [] and way(135) == [(202, 225), (164, 225)]
    assert_left_out(screened(values, points, **LOW), dead & (not recovers), None if recovers else OFFLINE)


def test_going_back_settles_a_doubt_either_way(rng):
    points = np.vstack([TRACK, np.column_stack([np.full(200, 203), np.arange(475, 75, -2)])])
    dead = np.hypot(points[:, 0] - 200, points[:, 1] - 225) < 40
    assert screened(water(rng, points=points) * ~dead, points, **LOW).believed.all()
    dead[len(TRACK) :] = False
    assert_left_out(screened(water(rng, points=points) * ~dead, points, **LOW), dead, OFFLINE)


@pytest.mark.parametrize("span", [(100, 280), (0, 500)])
def test_zeros_that_the_lanes_on_both_sides_contradict_are_an_offline_probe(rng, span):
    offline = stretch(225, *span)
    assert_left_out(screened(water(rng) * ~offline, **LOW), offline, OFFLINE)


def test_one_outage_never_confirms_itself(rng):
    for first, count in zip([0, *rng.integers(0, 2400, 15)], rng.integers(1, 900, 16), strict=True):
        offline = (np.arange(len(X)) >= first) & (np.arange(len(X)) < first + count)
        assert_left_out(screened(water(rng) * ~offline, **LOW), offline)


@pytest.mark.parametrize(("count", "readings"), [(100, 1), (300, 1), (12, 30)])
def test_a_probe_that_keeps_dropping_out_is_not_believed(rng, count, readings):
    offline = np.zeros(len(X), bool)
    offline[(rng.choice(len(X) - readings, count)[:, None] + np.arange(readings)).ravel()] = True
    believed = screened(water(rng) * ~offline, **LOW).believed
    assert not believed[offline].any() and believed[~offline].mean() > 0.99


def test_zeros_from_start_to_end_are_doubted_unless_they_are_to_be_kept():
    found = screened(np.zeros(len(X)), **HIGH)
    assert found.doubtful.all() and "--keep-zeros" in found.warnings[-1]
    assert screened(np.zeros(len(X)), **HIGH, zero_is_offline=False).believed.all()


def test_zeros_that_the_water_fades_into_are_believed_at_once(rng):
    assert screened(np.round(np.clip(np.abs(X - 250) / 10 - 12, 0, 8), 2)[:240], **LOW).believed.all()
    plume = np.clip(60 * np.exp(-((X - 300) ** 2 + (Y - 200) ** 2) / 8100) - 3, 0, None)
    assert screened(plume.round(2), **HIGH).believed.all()
    assert screened(np.clip(rng.normal(0, 0.3, len(X)), 0, None).round(2), **HIGH).believed.all()


def test_a_slow_probe_loses_no_reading_at_a_sharp_edge(rng):
    for readings in (1, 3, 10):
        assert screened(lagged(water(rng) * (np.abs(X - 250) > 120), readings), **LOW).believed.all()
        assert screened(lagged(water(rng, 3) + 300 * stretch(225, 249, 252), readings), **HIGH).believed.all()


@pytest.mark.parametrize("readings", [10, 20, 30])
def test_a_pump_that_shifts_a_dead_zone_both_ways_does_not_get_it_rejected(rng, readings):
    values = np.roll(water(rng) * (np.abs(X - 250) > 70), readings)
    assert not screened(values, **LOW).rejected
    assert screened(values, **LOW, delay=2 * readings).believed.all()


def test_a_pass_across_land_is_no_witness(rng):
    dikes = SQUARE - shapely.box(30, 195, 470, 205) - shapely.box(30, 245, 470, 255)
    dead = stretch(225, 100, 400)
    assert_doubted(screened(water(rng) * ~dead, site=site_of(dikes), **LOW), dead)


@pytest.mark.parametrize("top", [100, 4000])
def test_readings_that_pile_up_at_an_unstated_top_count_as_at_least(rng, top):
    sharp = water(rng, 3, 0.1) + 9000 * (np.abs(X - 200) < 50)
    smooth = water(rng, 3, 0.1) + 3 * top * np.exp(-((X - 200) ** 2 + (Y - 240) ** 2) / 80**2)
    for values in (sharp, smooth):
        found = screened(np.minimum(values, top), **HIGH)
        assert found.believed.all() and f"are exactly {top}" in found.warnings[0]
        np.testing.assert_array_equal(found.at_least, values >= top)


def test_a_stated_top_applies_and_a_smooth_peak_has_none(rng):
    values = water(rng)
    np.testing.assert_array_equal(screened(values, **LOW, saturation=8.1).at_least, values >= 8.1)
    assert not screened(np.round(9 - ((X - 250) / 150) ** 2, 1), **LOW).at_least.any()


@pytest.mark.parametrize(("step", "slant"), [(2, 0), (2, 0.7), (20, 0)])
def test_a_spike_that_recurs_lane_after_lane_is_a_streak(rng, step, slant):
    points = lanes(step)
    streak = np.abs(points[:, 0] - 250.3 - slant * (points[:, 1] - 250)) <= step / 2
    assert streak.sum() == 10
    assert screened(water(rng, 3, 0.1, points) + 300 * streak, points, step, **HIGH).believed.all()


@pytest.mark.parametrize("count", [1, 12, 40, 130])
@pytest.mark.parametrize("noise", [0.1, None])
def test_bubbles_are_never_believed_and_mostly_rejected(rng, count, noise):
    bubbles = np.isin(np.arange(len(X)), rng.choice(len(X), count))
    values = (water(rng, 3, noise) if noise else 1.0) + bubbles * rng.uniform(200, 900, len(X))
    found = screened(values, **HIGH)
    assert not found.believed[bubbles].any() and found.believed.sum() >= len(X) - 1.1 * count
    assert found.doubtful.sum() <= 8 and (count == 1 or SPIKE in found.rejected)


def test_a_high_reading_that_could_be_a_patch_is_not_rejected(rng):
    assert_doubted(screened(water(rng, 3)[:200] + 80 * (np.arange(200) == 90), **HIGH), np.arange(200) == 90)
    for step, believed in ((20, False), (40, True)):  # a patch between readings this far apart would matter
        points = lanes(step)
        found = screened(water(rng, 3, points=points) + 80 * (np.arange(len(points)) == 60), points, step, **HIGH)
        assert not found.rejected and found.believed[60] == believed


def test_a_spike_on_a_boat_at_rest_is_rejected(rng):
    spike = np.arange(60) == 30
    assert_left_out(screened(water(rng)[:60] + 9 * spike, np.full((60, 2), 99.0), **LOW), spike, SPIKE)
    assert screened(np.full(600, 8.13), np.full((600, 2), 99.0), **LOW).believed.all()


def test_a_probe_frozen_at_a_healthy_value_hides_no_bad_water(rng):
    values = water(rng) - 6 * np.exp(-(((X - 250) / 60) ** 2))
    for y, reason in ((225, STUCK), (25, None)):
        frozen, held = stretch(y, 100, 400), values.copy()
        held[frozen] = values[frozen][0]
        found = screened(held, **LOW)
        assert not found.believed[frozen].any() and (~found.believed).sum() <= frozen.sum() + 3
        assert list(found.rejected) == [reason] * bool(reason)


def test_zeros_in_clear_water_are_doubted_only_where_they_cross_a_plume():
    plume = np.clip(90 * np.exp(-(((X - 250) / 40) ** 2)) - 3, 0, None).round(2)
    found = screened(plume * (Y != 225), **HIGH)
    assert found.doubtful[stretch(225, 230, 270)].all() and not found.doubtful[~stretch(225, 180, 320)].any()


def test_a_coarse_sensor_in_even_water_is_believed(rng):
    for level, noise in ((4.2, 0.003), (4.24, 0.003), (8.24, 0.01), (8.2, 0.025)):
        values = np.round(level + 0.03 * np.sin(X / 90) * np.cos(Y / 70) + rng.normal(0, noise, len(X)), 1)
        found = screened(values, **LOW)
        assert found.believed.all() and not found.at_least.any()


def test_a_fine_value_that_never_changes_is_doubted():
    assert screened(np.full(len(X), 8.37), **LOW).doubtful.all()
    found = screened(np.full(len(X), 0.03), **LOW)
    assert found.believed.all() and "Every reading is exactly 0.03" in found.warnings[0]


def test_minutes_in_air_do_not_make_bad_water_look_good(rng):
    lifted = stretch(225, 100, 300)
    assert_left_out(screened(water(rng, 3) + 6 * lifted, **LOW), lifted, EXCURSION)
    points, lifted = np.insert(TRACK, 600, TRACK[600] + rng.normal(0, 0.5, (60, 2)), axis=0), np.arange(len(X) + 60)
    lifted = (lifted >= 600) & (lifted < 660)
    assert_left_out(screened(water(rng, 3, points=points) + 6 * lifted, points, **LOW), lifted, EXCURSION)


@pytest.mark.parametrize("readings", [2, 8])
def test_a_slow_probe_in_air_is_doubted_where_it_reads_healthy_in_bad_water(rng, readings):
    values = lagged(water(rng, 3, 0) + 6 * stretch(225, 100, 300), readings) + rng.normal(0, 0.03, len(X))
    found = screened(values, **LOW)
    assert found.doubtful[values > 5].mean() > 0.9 and not found.rejected and found.believed[Y != 225].all()


def test_a_sharp_plume_with_varying_readings_is_water(rng):
    for plume in (stretch(225, 200, 260), np.abs(X - 200) < 40, X > 300):
        assert screened(water(rng, 3) + 60 * plume, **HIGH).believed.all()


@pytest.mark.parametrize("code", [-99, -888.88, -9999, 9999, 65535, 1e20])
@pytest.mark.parametrize("limit", [LOW, HIGH])
def test_error_codes_are_found_without_a_list(rng, code, limit):
    for coded in (np.arange(len(X)) >= len(X) - 20, rng.random(len(X)) < 0.03, np.arange(len(X)) < 1500):
        found = screened(np.where(coded, code, water(rng)), **limit)
        assert_left_out(found, coded, None if (code, limit) == (9999, HIGH) or code == -99 else IMPOSSIBLE)


def test_what_is_impossible_depends_on_the_quantity(rng):
    odd = np.abs(X - 200) < 50
    values = np.where(odd, 99.99, water(rng))
    assert screened(values, **HIGH).believed.all()
    assert_left_out(screened(values, name="pH", above=9), odd, IMPOSSIBLE)
    assert screened(values, name="pH", above=9, valid_range=(0, 100)).believed.all()


def test_stations_far_apart_keep_their_extremes(rng):
    points = rng.uniform(5, 495, (60, 2))
    counts = np.round(rng.lognormal(2, 2, 60)) * (rng.random(60) < 0.7)
    assert screened(counts, points, 600, above=235).believed.mean() > 0.95
    values = water(rng, noise=0.3, points=points) * (np.arange(60) != 20)
    assert_doubted(screened(values, points, 600, **LOW), values == 0)


def test_a_second_boat_is_a_witness(rng):
    values, order = water(rng) * ~stretch(225, 100, 280), np.arange(2 * (len(X) // 2)).reshape(2, -1).T.ravel()
    found = screened(values[order], TRACK[order], 1.0, streams=np.arange(len(order)) % 2, **LOW)
    assert_left_out(found, values[order] == 0, OFFLINE)


def test_each_rule_can_be_turned_off(rng):
    assert screened(water(rng) + 80 * stretch(225, 99, 102), **LOW, spike_steps=0).believed.all()
    assert screened(np.where(stretch(225, 50, 450), 8.05, water(rng)), **LOW, stuck_seconds=0).believed.all()
    assert screened(water(rng) * ~stretch(225, 100, 280), **LOW, zero_is_offline=False).believed.all()


@pytest.mark.parametrize("seed", range(12))
def test_ordinary_water_is_believed_at_every_moment(seed):
    rng = np.random.default_rng(seed)
    waves = sum(np.sin(TRACK @ rng.normal(0, 1 / 40, 2) + rng.uniform(0, 7)) for _ in range(6))
    values = np.round(8 + rng.choice([0.1, 1]) * waves + rng.normal(0, rng.choice([0.01, 0.1, 0.5]), len(X)), 2)
    for count in (0, 1, 2, 3, 10, *rng.integers(20, len(X), 12)):
        found = screened(values[:count], **LOW)
        assert found.believed[:-1].all() and not found.at_least.any()


@pytest.mark.parametrize("seed", range(40))
def test_any_readings_get_one_judgement_each_whatever_their_unit(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 2, 3, 5, 30, 800])
    levels = rng.choice([0, 0, 8, 8.5, 100, -999, 3], count).repeat(rng.choice([1, 1, 2, 40, 100], count))[:count]
    values = levels + rng.normal(0, 0.05, count) * (levels == 8)
    points = 250 + rng.normal(0, rng.choice([0, 1, 9]), (count, 2)).cumsum(axis=0)
    more = {
        "seconds": rng.choice([1, 30, np.nan]),
        "streams": np.sort(rng.integers(0, 2, count)),
        "delay": seed % 2 * 9,
    }
    found, scaled = screened(values, points, **more, **LOW), screened(values * 1024, points, **more, below=5 * 1024)
    assert (np.sum([found.believed, found.doubtful, *found.rejected.values()], axis=0) == 1).all()
    np.testing.assert_array_equal(found.believed, scaled.believed)


def test_what_was_assumed_is_said(rng):
    found = screened(water(rng, -1), name="ODO", unit="mg/L", **LOW)
    assert "oxygen in mg/L was assumed: all readings may be off together by 0.1 mg/L" in found.notes[0]
    assert "100% of the readings are negative" in found.warnings[0]
    assert "taken as exact" in screened(water(rng), **LOW).notes[0]
    assert screened(water(rng), **LOW, accuracy=0, response_time=4).notes == ()

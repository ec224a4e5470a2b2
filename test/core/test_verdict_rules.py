"""What a verdict means: the water as found, evidence by water, the readings' consent, and sane numbers."""

from datetime import datetime, timezone

import numpy as np
import pytest
import shapely
from scipy.signal import lfilter
from scipy.special import ndtr

from aas_ros import AreaSearch, Hint, InputError, Model, Regions
from aas_ros.core.inference.learned.hope import hope
from aas_ros.core.inference.probe import Probe, Trail
from aas_ros.core.inference.rules import Limits, temper
from aas_ros.core.inference.water import WaterMap
from aas_ros.core.routes import Router
from aas_ros.mission.estimator import TargetEstimator
from aas_ros.mission.extent import lake_extent
from aas_ros.mission.geo import Frame
from aas_ros.mission.sensors.recording import Recording
from aas_ros.mission.site import Area, Site
from aas_ros.settings import parse
from aas_ros.sim.lakes import branching_lake, random_lake
from test.core.textbook import correlation, pixels, waves

POND, GRID = shapely.box(0, 0, 300, 300), Regions.grid((0, 0, 300, 300), 50)


def along(corners, step=1.5):
    line = shapely.LineString(corners)
    return shapely.get_coordinates(shapely.line_interpolate_point(line, np.arange(0, line.length, step)))


def lanes(rows=range(25, 300, 50), west=10, east=290):
    return [(x, y) for number, y in enumerate(rows) for x in (west, east)[:: -1 if number % 2 else 1]]


def judge(points, values, lake=POND, **target):
    """One reading a second, through the estimator of a mission."""
    settings = parse({"targets": ["value"], "value": target, "area.cell": 50, "area.datum": [46, -89]})
    site = Site(Area(Frame(46, -89).unproject(lake)), settings)
    recording, estimator = Recording(50 / 3), TargetEstimator(settings, settings.targets[0], site)
    for time, ((x, y), value) in enumerate(zip(points, values, strict=True)):
        recording.add("boat", float(time), x, y, value)
    recording.cut()
    estimator.update(recording.readings())
    return estimator


def noise(points, std=0.03):
    return np.random.default_rng(0).normal(0, std, len(points))


def means_of(field, search):
    return np.array([field(pixels(shape, 8)).mean() for shape in search.regions.shapes])


@pytest.mark.parametrize("probe", [Probe(0, 0), Probe(20, 0), Probe(0, 23), Probe(6, 31)])
def test_a_probes_shares_equal_monte_carlo(probe):
    rng, starts = np.random.default_rng(0), np.array([-200.0, -70, -41, -30, -12, 0])
    sources = rng.uniform(0, 15, 200_000) - probe.delay - rng.exponential(probe.response_time, 200_000)
    expected = np.bincount(np.searchsorted(starts[1:], sources, "right"), minlength=6) / len(sources)
    assert probe.shares(starts[None], np.array([15.0]))[0] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("response_time", "delay"), [(0, 0), (24, 0), (4, 27)])
def test_an_unstated_lag_is_learned_and_reported(response_time, delay):
    points, field = along(lanes()), waves(3, 70)
    late = np.pad(field(points), (delay, 0), "edge")[: len(points)]
    kept = np.exp(-1 / response_time) if response_time else 0.0
    estimator = judge(points, late[0] + lfilter([1 - kept], [1, -kept], late - late[0]) + noise(points), above=0.3)
    search, truth = estimator.search, means_of(field, estimator.search)
    assert search.posterior.probe.lag == pytest.approx(response_time + delay, abs=4)
    assert search.mean == pytest.approx(truth, abs=0.2)
    assert not (search.flagged & (truth < 0.3)).any() and not (search.clear & (truth > 0.3)).any()
    assert ("trail the boat" in estimator.notes[0]) == bool(response_time)


def test_a_lake_that_changes_is_judged_as_the_boat_found_it_and_crossings_add_doubt():
    field = waves(5, 90)
    points = along([*lanes(), (25, 290), (25, 10)])
    rise = 3 * np.arange(len(points)) / len(points)
    estimator = judge(points, field(points) + rise + noise(points), above=1.5)
    search, inside = estimator.search, [shapely.intersects_xy(shape, *points.T) for shape in GRID.shapes]
    as_found = means_of(field, search) + [rise[rows].mean() for rows in inside]
    once, twice = GRID.centres[:, 0] > 100, (GRID.centres[:, 0] < 50) & (GRID.centres[:, 1] < 150)
    assert search.mean[once] == pytest.approx(as_found[once], abs=0.15)
    assert search.std[twice].min() > 4 * np.median(search.std[once])
    assert "The water changed" in estimator.notes[1]


def test_the_water_as_found_equals_a_dense_process():
    rng = np.random.default_rng(1)
    points, times = rng.uniform(0, 6, (40, 2)), np.linspace(0, 6000, 40)
    values = waves(1, 2)(points) + times / 2000 + 0.05 * rng.standard_normal(40)
    search = AreaSearch(Regions.boxes([(0, 0, 1, 1), (5, 5, 6, 6)]), above=0, model=Model("se", 2, 1, 0.05))
    search.tell(points, values, times)
    (change,) = {each.change for each in search.posterior.ensemble.hypotheses}
    in_time = change.variance * correlation("matern32", times[:, None], times[:, None], change.seconds)
    total = correlation("se", points, points, 2) + in_time + 1e6
    lonely = np.argsort(np.sort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1])[-3:]  # found at one time only
    gain = np.linalg.solve(total + 0.05**2 * np.eye(40), total[:, lonely])
    mean, std = search.predict(points[lonely])
    assert mean == pytest.approx(gain.T @ values, abs=2e-3)
    assert std**2 == pytest.approx(total.diagonal()[lonely] - (gain * total[:, lonely]).sum(0), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_distance_by_water_follows_the_shortest_routes(seed):
    lake, rng = (branching_lake(), random_lake(1), random_lake(2))[seed], np.random.default_rng(seed)
    water, router = WaterMap(lake, 30), Router(lake)
    points = rng.uniform(*np.reshape(lake.bounds, (2, 2)), (60, 2))
    points = points[router.contains(points)]
    exact = np.array([router.length(points[0], point) for point in points])
    nodes, offsets = water.nodes_of(points)
    bound = water.at_least(points[:1])[nodes] - offsets
    assert (bound <= exact + 5).all() and (bound >= 0.85 * exact - 25).all()


def test_two_arms_can_differ_and_one_that_was_not_entered_gets_no_estimate():
    lake = branching_lake()
    points = along([*lanes((25, 75), 10, 590), *lanes((145, 195), 10, 590)])
    values = np.where(points[:, 1] > 110, 8 - 5 * np.clip((points[:, 0] - 50) / 200, 0, 1), 8) + noise(points)
    search = judge(points, values, lake, below=5).search
    x, y = search.regions.centres.T
    assert search.clear[y < 100].all() and search.mean[y < 100] == pytest.approx(8, abs=0.2)
    assert search.flagged[(x > 300) & (y > 120) & (y < 190)].all()
    unseen = (x > 300) & (y > 250)
    assert set(search.verdicts[unseen]) == {"undecided"} and np.isnan(search.mean[unseen]).all()
    assert list(search.near([(500, 190), (500, 250)])) == [True, False]


@pytest.mark.parametrize("channel", [0, 3])
@pytest.mark.parametrize("model", [{}, {"kernel": "se", "length_scale": 200, "std": 1, "noise_std": 0.1, "mean": 8}])
def test_a_basin_that_no_boat_can_reach_stays_undecided(channel, model):
    lake = shapely.union_all(
        [POND, shapely.box(305, 100, 400, 200), shapely.box(299, 150, 306, 150 + channel).buffer(0)]
    )
    points = along(lanes())
    search = judge(points, 8 + noise(points), lake, below=5, model=model).search
    basin = shapely.bounds(search.regions.shapes)[:, 0] >= 299.9
    assert basin.sum() >= 2 and set(search.verdicts[basin]) == {"undecided"} and search.clear[~basin].mean() > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_on_any_water_verdicts_have_the_readings_consent_and_the_numbers_are_sane(seed):
    rng, lake = np.random.default_rng(seed), random_lake(seed)
    router, stops = Router(lake), rng.uniform(-90, 90, (4, 2))
    corners = [router.nearest(stops[0])]
    for stop in stops[1:]:
        corners += list(router.route(corners[-1], router.nearest(stop)))
    points = along(corners, 1.0)
    smooth = waves(seed, rng.uniform(15, 80))(points) + rng.normal() * np.linspace(0, 2, len(points))
    values = [np.exp(2 * smooth), 3 + 40 * (smooth > 0.3), np.abs(smooth), 9 + smooth][seed % 4] + noise(points) ** 2
    side, limit = ("above", "below")[seed // 4], float(np.quantile(values, 0.6)) + 0.01
    estimator = judge(points, values, lake, unit="ug/L", **{side: limit})
    search, believed = estimator.search, estimator.screening.believed
    (low, high), known = search.interval(), np.isfinite(search.mean)

    for shape, verdict in zip(search.regions.shapes, search.verdicts, strict=True):
        own = search.past_limit(values[believed & shapely.intersects_xy(shape, *estimator.sources.T)])
        assert not (own.size and {"flagged": not own.any(), "clear": own.all()}.get(verdict))
    for centre in search.regions.centres[search.verdicts != "undecided"]:
        assert min(router.length(router.nearest(centre), point) for point in points[::25]) < 150
    assert known.any() and not (search.flagged | search.clear)[~known].any()
    assert (low[known] >= 0).all() and (low <= search.mean)[known].all() and (search.mean <= high)[known].all()
    assert search.mean[known].max() < 3 * values.max()
    assert (np.abs(search.probability - 0.5) < 0.4996).all()
    assert list(search.flagged) == list(search.probability > 0.9) and list(search.clear) == list(
        search.probability < 0.1
    )


def test_a_range_flags_what_lies_outside_on_either_side():
    points = along(lanes())
    search = judge(points, 5 + points[:, 0] / 50 + noise(points), above=9, below=6).search
    assert list(search.verdicts[:6]) == ["flagged", "clear", "clear", "clear", "flagged", "flagged"]
    with pytest.raises(InputError, match="must be less than"):
        AreaSearch(GRID, above=6, below=9)


@pytest.mark.parametrize("stated", [{"noise_std": 0.05}, {"length_scale": 80}])
def test_stating_part_of_the_model_keeps_the_warps_the_heavy_tails_and_the_shore(stated):
    points = np.random.default_rng(0).uniform(0, 300, (80, 2))
    from_shore = np.minimum(points, 300 - points).min(1)
    search = AreaSearch(GRID, above=5, model=Model(**stated))
    search.tell(points, np.exp(0.7 * waves(2, 80)(points) + 1.5 * np.exp(-from_shore / 15)))
    low, high = search.interval(0.98)
    assert (high - low)[search.mean.argmax()] > 3 * (high - low)[search.mean.argmin()]
    assert np.isfinite(search.posterior.ensemble.variants.freedom(80))
    shore, inside = (search.predict([(x, y) for y in range(40, 270, 20)])[0].mean() for x in (1, 40))
    assert shore > 1.5 * inside


def test_joint_draws_have_the_predicted_moments():
    points, query = np.random.default_rng(0).uniform(0, 300, (40, 2)), [(100, 100), (110, 100), (250, 30)]
    for model in (None, Model("matern32", 80, 1, 0.05, 0)):
        search = AreaSearch(GRID, above=0, model=model)
        search.tell(points, waves(1, 60)(points))
        (mean, covariance), draws = search.predict(query, joint=True), search.draws(query, 4000)
        scale = np.sqrt(covariance.diagonal())
        assert (np.abs(draws.mean(0) - mean) < 0.3 * scale).all() and draws.std(0) == pytest.approx(scale, rel=0.3)
        assert np.corrcoef(draws.T)[0, 1] == pytest.approx(covariance[0, 1] / scale[0] / scale[1], abs=0.1)
        assert search.region_draws(4000).std(0) == pytest.approx(search.std, rel=0.15)


def test_a_hint_guides_but_gives_no_verdict_and_fades_when_it_misleads():
    regions, field = Regions.grid((0, 0, 600, 400), 50), waves(4, 70)
    pixel_centres = np.mgrid[10:600:20, 10:400:20].reshape(2, -1).T
    points = np.random.default_rng(0).uniform(0, (250, 400), (60, 2))
    far, truth, agreement = regions.centres[:, 0] > 420, field(regions.centres), {}
    excess = np.maximum(truth[far], 0)  # unpromising water is all alike: the boat keeps a little hope for it
    for name, values in (("good", 1000 + 30 * field(pixel_centres)), ("other", waves(9, 70)(pixel_centres))):
        search = AreaSearch(regions, above=0.5, hints=[Hint(name, pixel_centres, values)])
        assert set(search.verdicts) == {"undecided"} and np.ptp(search.state.hope) > 1
        search.tell(points, field(points))
        assert set(search.verdicts[far]) == {"undecided"}
        agreement[name] = search.hint_correlations[name], np.corrcoef(search.state.hope[far], excess)[0, 1]
    assert min(agreement["good"]) > 0.8 and abs(agreement["other"][0]) < 0.6


def test_the_verdicts_do_not_depend_on_how_the_readings_arrived():
    points = along(lanes(), 15)
    values, times = waves(2, 60)(points), 10.0 * np.arange(len(points))
    trails = [Trail(points[: n + 1], times[: n + 1], times[n] + 10) for n in range(len(points))]
    at_once, in_turn = AreaSearch(GRID, above=0), AreaSearch(GRID, above=0)
    at_once.tell(trails[:45], values[:45], times[:45])
    for trail, value, time in zip(trails[:45], values, times, strict=False):
        in_turn.tell(trail, value, time)
        assert len(in_turn.verdicts) == 36
    assert in_turn.probability == pytest.approx(at_once.probability, abs=1e-6)


def test_dates_are_seconds_and_masked_readings_are_left_out():
    search, start = AreaSearch(GRID, above=0), datetime(2026, 7, 14, 9, tzinfo=timezone.utc)
    for unit in ("ns", "m"):
        search.tell([(1, 1), (2, 2)], [1, 2], np.array(["2026-07-14T09:00", "2026-07-14T09:01"], f"datetime64[{unit}]"))
    search.tell((3, 3), 3, start)
    search.tell([(4, 4), (5, 5)], np.ma.masked_equal([-9999, 5], -9999), start.timestamp())
    search.tell(np.ma.masked_invalid([(np.nan, 6)]), 6)
    assert list(search.readings.values) == [1, 2, 1, 2, 3, 5]
    assert list(search.readings.times - start.timestamp()) == [0, 60, 0, 60, 0, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: AreaSearch(GRID, above=0, model="se"),
        lambda: AreaSearch(GRID, above=0, boat=1),
        lambda: AreaSearch(GRID, above=0, water=[0, 0, 1, 1]),
        lambda: AreaSearch(GRID, above=0, seed=-1),
        lambda: AreaSearch(GRID, above=0, seed="a"),
        lambda: AreaSearch(GRID, above=0, delay=-1),
        lambda: AreaSearch(GRID, above=0, hints="map.tif"),
        lambda: AreaSearch(GRID, above=0, hints=[Hint("a", [(0, 0)], [1, 2])]),
        lambda: AreaSearch(GRID, above=10**400),
        lambda: AreaSearch(GRID, above=0).tell((0, 0), 1j),
        lambda: AreaSearch(GRID, above=0).tell((0, 0), 1, time="noon"),
        lambda: AreaSearch(GRID, above=0).tell((0, 0), 1, time=np.datetime64("NaT")),
        lambda: AreaSearch(GRID, above=0).tell([(0, 0), (1,)], [1, 2]),
        lambda: AreaSearch(GRID, above=0).tell((0, 0), 1, at_least="yes"),
        lambda: AreaSearch(GRID, above=0).predict(np.ma.masked_equal([(0, 1)], 0)),
        lambda: AreaSearch(GRID, above=0).ask(count=True),
        lambda: AreaSearch(GRID, above=0).draws([(0, 0)], 0),
        lambda: AreaSearch(GRID, above=0).design(3, ["a"]),
        lambda: Model(kernel=["se"]),
        lambda: Model(length_scale=[]),
    ],
)
def test_every_bad_argument_is_an_input_error(call):
    with pytest.raises(InputError):
        call()


def test_numbers_given_as_text_are_numbers():
    search = AreaSearch(GRID, above="1", model=Model("se", "50", "1", "0.1", "0"))
    search.tell((25, 25), 3)
    assert search.flagged[0]


def test_unread_water_between_a_dead_zone_and_good_water_is_not_clear():
    points = along(lanes((25, 75, 125, 275)))
    search = judge(points, np.where(points[:, 1] < 200, 0.2, 8) + noise(points), below=2).search
    x, y = search.regions.centres.T
    assert not search.clear[(x > 100) & (x < 200) & (y < 200)].any() and search.clear[y > 250].all()


def test_water_far_from_every_reading_widens_the_area_past_the_limit():
    lake, points = shapely.box(0, 0, 300, 900), along(lanes())
    extent = lake_extent(judge(points, 8 + noise(points), lake, below=5).search, lake)
    assert extent.low == 0 and 0.04 < extent.estimate / lake.area < 0.1 and 0.5 < extent.high / lake.area < 0.65


def test_a_spit_of_pixels_that_touch_only_at_their_corners_still_parts_the_water():
    spit = shapely.union_all([shapely.box(x, x, x + 20, x + 20) for x in range(20, 300, 20)])
    water = WaterMap(shapely.box(0, -20, 300, 300).difference(spit), 100)
    across = water.at_least(np.array([(280.0, 220.0)]))[water.nodes_of(np.array([(220.0, 280.0)]))[0]]
    assert 500 < across[0] < 700  # round the spit's end, which is 690 m


def test_an_arm_of_pixels_that_hangs_on_by_a_corner_is_still_part_of_the_lake():
    water = WaterMap(shapely.box(0, 0, 200, 200).union(shapely.box(200, 200, 300, 300)), 100)
    into = water.at_least(np.array([(150.0, 150.0)]))[water.nodes_of(np.array([(250.0, 250.0)]))[0]]
    assert 90 < into[0] < 150  # straight through the corner is 141 m


def test_far_from_the_readings_the_boat_hopes_for_the_usual_share_and_more_in_a_cove():
    gaps, enclosure, none = np.array([0.3, 20, 20, 20]), np.array([0, 0, 0, 0.7]), np.full(4, np.nan)
    chances = ndtr(hope(np.array([-4, -4, 2, -4.0]), gaps, np.empty((0, 4)), enclosure, none, Limits(5, None)))
    assert chances[0] < 1e-4 and chances[1:3] == pytest.approx(0.17, abs=0.01) and 0.3 < chances[3] < 0.45


def test_a_flag_needs_more_evidence_the_further_it_lies_from_the_readings():
    chances = ndtr(temper(np.full(3, 1.5), np.zeros(3), np.array([0.3, 1.5, np.inf])))
    assert chances[0] == ndtr(1.5) and 0.9 > chances[1] > chances[2] > 0.5

"""The figures of a report against brute force."""

import numpy as np
import pytest
import shapely
from scipy.stats import norm

from aas_ros import AreaSearch, Model, Regions
from aas_ros.mission.change import change_between
from aas_ros.mission.extent import lake_extent, region_extents
from aas_ros.report.evidence import largest_gap, own_readings
from aas_ros.report.tables import _side_by_side
from test.io.samples import LAKE

GRID = Regions.grid(LAKE, 40)
DENSE = np.mgrid[2:200:14, 2:120:14].reshape(2, -1).T.astype(float)


def searched(values, points=DENSE, regions=GRID, noise=0.01, **limits):
    search = AreaSearch(regions, model=Model("se", 80, 3, noise, 7), **limits)
    search.tell(points, values)
    return search


def test_own_readings_are_those_inside_and_one_on_an_edge_counts_once():
    rng = np.random.default_rng(0)
    points, values = rng.uniform(-10, (210, 130), (2000, 2)), rng.normal(size=2000)
    for shape, own in zip(GRID.shapes, own_readings(GRID.shapes, points, values), strict=True):
        inside = values[[shape.contains(shapely.Point(point)) for point in points]]
        assert own == pytest.approx((len(inside), inside.mean(), inside.min(), inside.max()))
    on_edges = own_readings(GRID.shapes, np.array([[40.0, 10], [40, 40], [10, 80]]), np.ones(3))
    assert sum(own.readings for own in on_edges) == 3 and (0, None, None, None) in on_edges


def test_the_largest_gap_is_between_the_widest_lanes():
    lanes = np.array([(x, y) for x in np.arange(0, 400.0) for y in (10, 40, 120, 150, 190)])
    gap = largest_gap(shapely.box(0, 0, 400, 200), lanes)
    assert (gap.y, gap.diameter, gap.farthest) == pytest.approx((80, 80, 40), abs=2)


@pytest.mark.parametrize(
    ("limits", "stretches"),
    [
        ({"below": 6.1}, [(0, 55)]),
        ({"above": 8.3}, [(165, 200)]),
        ({"below": 6.1, "above": 8.3}, [(0, 55), (165, 200)]),
    ],
)
def test_the_area_past_the_limit_of_a_well_known_slope(limits, stretches):
    past = shapely.union_all([shapely.box(west, 0, east, 120) for west, east in stretches]) & LAKE
    bays = Regions.polygons([shapely.box(0, 0, 90, 60), shapely.Point(170, 90).buffer(20), shapely.box(70, 70, 90, 90)])
    search = searched(5 + DENSE[:, 0] / 50, regions=bays, **limits)
    for shape, extent in zip([LAKE, *bays.shapes], [lake_extent(search, LAKE), *region_extents(search)], strict=True):
        assert extent == pytest.approx([(shape & past).area] * 3, abs=0.035 * shape.area)
        assert extent.low <= extent.estimate <= extent.high


def test_an_offset_shared_by_all_readings_widens_the_area_as_it_must():
    search = searched(5 + DENSE[:, 0] / 50, below=7, accuracy=0.4)
    edges = 100 + 50 * 0.4 * norm.ppf([0.05, 0.5, 0.95])
    truth = [(shapely.box(0, 0, edge, 120) & LAKE).area for edge in edges]
    assert lake_extent(search, LAKE) == pytest.approx(truth, abs=0.03 * LAKE.area)


def test_a_change_has_the_interval_of_two_independent_errors():
    before, after = (searched(np.full(len(DENSE), level), noise=0.5, below=5, accuracy=0.2) for level in (7.0, 6.0))
    change, half = change_between(before, after), norm.ppf(0.975) * np.hypot(before.std, after.std)
    np.testing.assert_allclose(change.mean, after.mean - before.mean)
    np.testing.assert_allclose([change.low, change.high], [change.mean - half, change.mean + half], atol=0.07)


@pytest.mark.parametrize(
    ("first", "second", "limits", "trend"),
    [
        (7, 6, {"below": 5}, "worse"),
        (7, 6, {"above": 5}, "better"),
        (7, 7, {"above": 5}, "no clear change"),
        (8, 9.5, {"below": 6.5, "above": 9}, "worse"),
        (6, 7.5, {"below": 6.5, "above": 9}, "better"),
        (6, 9.5, {"below": 6.5, "above": 9}, "changed"),
    ],
)
def test_better_and_worse_follow_the_limit(first, second, limits, trend):
    surveys = (searched(np.full(len(DENSE), level), accuracy=0.1, **limits) for level in (first, second))
    assert set(change_between(*surveys).trends) == {trend}


def test_with_one_limit_a_region_is_better_or_worse_just_when_its_interval_leaves_out_zero():
    fine = Regions.grid(LAKE, 6)
    surveys = (searched(7 + tilt * (DENSE[:, 0] - 100), regions=fine, below=5, accuracy=0.1) for tilt in (0, 0.004))
    change = change_between(*surveys)
    wanted = np.select([change.high < 0, change.low > 0], ["worse", "better"], "no clear change")
    assert len(set(wanted)) == 3 and (change.trends == wanted).all()


@pytest.mark.parametrize("seed", range(5))
def test_joining_targets_loses_and_invents_no_reading(seed):
    rng = np.random.default_rng(seed)
    tables = [np.column_stack([rng.integers(0, 3, (40, 3)), rng.normal(size=40)]) for _ in range(3)]
    for table in tables:
        table[:, 0] = np.nan if seed == 0 else table[:, 0]
    joined = np.nan_to_num(_side_by_side(tables))
    for column, table in enumerate(tables, 3):
        own = joined[joined[:, column] != 0][:, [0, 1, 2, column]]
        assert sorted(own.tolist()) == sorted(np.nan_to_num(table).tolist())
    assert len(_side_by_side([tables[0]] * 2)) == 40

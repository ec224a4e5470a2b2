import re

import numpy as np
import pytest
import shapely

from aas_ros import AreaSearch, Boat, Footprint, InputError, Model, Regions
from aas_ros.core.regions import MAX_REGIONS
from aas_ros.sim.lakes import random_lake
from test.core.textbook import paper_search

BOW_TIE = shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])


def test_grid_runs_row_by_row_from_the_south_west_and_is_clipped():
    regions = Regions.grid((10, 20, 35, 40), cell=10)
    assert regions.centres.tolist() == [[15, 25], [25, 25], [32.5, 25], [15, 35], [25, 35], [32.5, 35]]


@pytest.mark.parametrize("seed", range(5))
def test_grid_covers_a_lake_exactly_and_cubature_keeps_each_centroid(seed):
    lake = random_lake(seed)
    regions = Regions.grid(lake, 35)
    assert shapely.area(regions.shapes).sum() == pytest.approx(lake.area)
    assert shapely.union_all(regions.shapes).symmetric_difference(lake).area < 1e-3
    assert regions.nodes(np.array([15.0, 15.0])).centres == pytest.approx(regions.centres, abs=1e-5)


def test_slivers_join_their_neighbours():
    regions = Regions.grid((0, 0, 240.003, 160), cell=80)
    assert len(regions) == 6 and regions.volumes.sum() == pytest.approx(240.003 * 160)


@pytest.mark.parametrize("seed", range(5))
def test_a_water_grid_covers_a_lake_with_whole_pieces_of_a_fair_size(seed):
    lake = random_lake(seed, islands=6)
    regions = Regions.water_grid(lake, 35)
    assert regions.volumes.sum() == pytest.approx(lake.area)
    assert shapely.union_all(regions.shapes).symmetric_difference(lake).area < 1e-3
    assert (shapely.get_num_geometries(regions.shapes) == 1).all()
    assert regions.volumes.min() >= 0.3 * 35**2 and regions.volumes.max() < 2.2 * 35**2


def test_a_water_grid_joins_no_water_across_land():
    spit, pond = shapely.box(40, 100, 50, 200), shapely.box(120, 0, 125, 5)
    lake = shapely.box(0, 0, 100, 200).difference(spit).union(pond)
    assert Regions.grid(lake, 100).volumes.tolist() == [10_000, 25, 9_000]
    assert sorted(Regions.water_grid(lake, 100).volumes) == [25, 4_000, 5_000, 10_000]
    creek = shapely.box(0, 0, 1000, 10)  # no piece of it is large enough alone
    assert Regions.water_grid(creek, 100).volumes.min() >= 3_000


def test_too_fine_a_grid_is_refused_with_a_cell_that_fits():
    lake = random_lake(0, radius=3000)
    with pytest.raises(InputError, match="use a cell of") as refusal:
        Regions.grid(lake, 0.5)
    cell = float(re.search(r"cell of ([\d.]+) m", str(refusal.value))[1])
    assert 0.7 * MAX_REGIONS < len(Regions.grid(lake, cell)) <= MAX_REGIONS


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Regions.grid(BOW_TIE), "crosses itself"),
        (lambda: Regions.grid(shapely.Polygon()), "empty"),
        (lambda: Regions.grid((0, 0, 0, 5)), "empty"),
        (lambda: Regions.grid((0, 0, 5, 5), cell=0), "cell"),
        (lambda: Regions.boxes([]), "regions"),
        (lambda: Regions.boxes([(0, 0, 1)]), "rows of"),
        (lambda: Regions.polygons([shapely.Point(0, 0)]), "region 1"),
        (lambda: Regions.gaussians([(0, 0)], [[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: Regions.weighted([[(0, 0)]], [[-1]]), "weight"),
        (lambda: Model("rbf"), "kernel"),
        (lambda: Model(length_scale=-1), "length_scale"),
        (lambda: Boat(speed=0), "speed"),
        (lambda: Boat(dwell=5, reading_interval=5), "either"),
        (lambda: paper_search(confidence=0.5), "confidence"),
        (lambda: paper_search(confidence=1), "confidence"),
        (lambda: paper_search(below=2), "must be less than"),
        (lambda: paper_search(above=np.nan), "above"),
        (lambda: paper_search(policy="best"), "policy"),
        (lambda: paper_search(candidates=[]), "candidates"),
        (lambda: paper_search().ask(count=0), "count"),
        (lambda: paper_search().design(3, "z"), "design"),
        (lambda: paper_search(boat=Boat()).ask(), "position"),
        (lambda: AreaSearch([(0, 0, 1, 1)], above=1), "Regions"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(call, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        call()
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "reading",
    [
        ((1, 1), np.nan),
        ([(1, 1), (2, 2)], [1.0, np.inf]),
        ((1, np.nan), 1.0),
        ([(1, 1), (2, 2)], [1.0]),
        ((1, 1, 1), 1.0),
        ((1, 1), "high"),
        ((1, 1), 1.0, np.nan),
        (Footprint(np.ones((2, 2)), np.array([1.0, -1.0])), 1.0),
        (np.ones((7000, 2)), np.ones(7000)),
    ],
)
def test_a_rejected_reading_leaves_the_search_as_it_was(reading):
    search, untouched = paper_search(), paper_search()
    with pytest.raises(InputError):
        search.tell(*reading)
    for each in (search, untouched):
        each.tell((3, 3), 2.0)
    assert search.count == 1 and search.mean == pytest.approx(untouched.mean)

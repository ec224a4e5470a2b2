import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from aas_ros import AreaSearch, Boat, Model, Regions
from aas_ros.core.planning.roadmap import Roadmap
from aas_ros.core.routes import Router, navigable
from aas_ros.sim.lakes import random_lake
from test.core.textbook import pixels, waves

BOATS = {"stopping": Boat(1, dwell=30), "under way": Boat(1, reading_interval=15)}


@pytest.mark.parametrize("seed", range(6))
def test_routes_keep_the_margin_and_are_as_short_as_on_the_full_visibility_graph(seed):
    lake = random_lake(seed, islands=4)
    water = navigable(lake, 6)
    router, ends = Router(water), np.random.default_rng(seed).permutation(pixels(water))[:8]
    points = np.vstack([ends, np.unique(shapely.get_coordinates(water), axis=0)])
    legs = shapely.linestrings(np.stack(np.broadcast_arrays(points[:, None], points), 2))
    padded = water.buffer(1e-6)
    shapely.prepare(padded)
    shortest = shortest_path(cdist(points, points) * shapely.covers(padded, legs), indices=0)
    for end, expected in zip(ends[1:], shortest[1:], strict=False):
        assert router.length(ends[0], end) == pytest.approx(expected)
        if np.isfinite(expected):
            assert shapely.LineString([ends[0], *router.route(ends[0], end)]).distance(lake.boundary) >= 6


@pytest.mark.parametrize("seed", range(3))
def test_with_too_many_corners_to_pair_routes_stay_on_the_water_and_nearly_shortest(seed, monkeypatch):
    water = navigable(random_lake(seed, islands=25), 3)
    ends, exact = np.random.default_rng(seed).permutation(pixels(water))[:40].reshape(-1, 2, 2), Router(water)
    shortest = np.array([exact.length(a, b) for a, b in ends])
    monkeypatch.setattr("aas_ros.core.routes.MOST_CORNERS", 20)
    monkeypatch.setattr("aas_ros.core.routes.NEAR_CORNERS", 20)
    router = Router(water)
    for (a, b), expected in zip(ends[np.isfinite(shortest)], shortest[np.isfinite(shortest)], strict=True):
        line = shapely.LineString([a, *router.route(a, b)])
        assert water.buffer(1e-6).covers(line) and line.length <= 1.15 * expected


def test_the_roadmap_never_underestimates_and_is_close():
    water = navigable(random_lake(3), 5)
    router, sites = Router(water), pixels(water, 25)
    priced = Roadmap(router, sites).distances(sites[0])
    exact = np.array([router.length(sites[0], site) for site in sites])
    assert (priced >= exact - 1e-5).all() and (priced <= 1.06 * exact + 1e-5).all()


def test_a_boat_in_a_narrow_cove_is_led_out_along_it_not_over_the_spit():
    lake = shapely.union_all(
        [shapely.box(0, 0, 200, 100), shapely.box(0, 103, 200, 109), shapely.box(194, 90, 200, 109)]
    )
    route = Router(navigable(lake, 10), lake).route((20, 106), (20, 50))
    assert lake.contains(shapely.LineString([(20, 106), *route])) and route[-1] == pytest.approx((20, 50))


@pytest.mark.parametrize("policy", ["auto", "aas", "lawnmower", "random"])
@pytest.mark.parametrize("boat", BOATS.values(), ids=BOATS)
@pytest.mark.parametrize("seed", range(2))
def test_no_leg_from_ask_crosses_land(seed, boat, policy):
    lake, field = random_lake(seed), waves(seed, 50)
    search = AreaSearch(Regions.grid(lake, 40), above=0.8, boat=boat, policy=policy, seed=seed)
    track = [pixels(lake)[0]]
    for _ in range(25):
        track.append(search.ask(track[-1]))
        search.tell(track[-1], field(track[-1]))
    line = shapely.LineString(track)
    assert lake.buffer(1e-6).covers(line) and line.length > 25 * 10


def test_under_way_a_leg_ends_just_past_the_next_reading():
    search = AreaSearch(Regions.grid((0, 0, 1000, 1000), 100), above=1, boat=Boat(2, reading_interval=15))
    first = search.ask((500, 500))
    assert np.linalg.norm(first - 500) < 32 and 30 < np.linalg.norm(search.ask((-100, 500)) - (-100, 500)) < 32


def test_a_separate_pond_is_never_a_goal():
    regions = Regions.boxes([(0, 0, 100, 100), (100, 0, 200, 100), (210, 0, 310, 100)])
    search, position = AreaSearch(regions, above=0, model=Model("se", 60, 1, 0.1, 0), boat=Boat(1, 10)), (190, 50)
    for _ in range(15):
        position = search.ask(position)
        search.tell(position, -1.0)
        assert position[0] <= 200


@pytest.mark.parametrize("boat", BOATS.values(), ids=BOATS)
def test_a_plan_leaves_time_to_get_home_and_heeds_other_boats(boat):
    search = AreaSearch(Regions.grid((0, 0, 1000, 1000), 100), above=1, model=Model("se", 100, 1, 0.1, 0), boat=boat)
    planner, here, home = search.planner, np.array([500.0, 500.0]), np.array([0.0, 500.0])
    goal = planner.plan(here, home=home, seconds=580).waypoints[-1]
    assert np.linalg.norm(goal - here) + boat.dwell + np.linalg.norm(goal - home) <= 580
    assert planner.plan(here, home=home, seconds=499) is None

    first = planner.plan(here)
    second = planner.plan(here, pending=first.readings)
    assert np.linalg.norm(second.readings.mean(0) - first.readings.mean(0)) > 100
    disc = shapely.Point(first.waypoints[-1]).buffer(120)
    assert not disc.intersects(shapely.Point(planner.plan(here, avoid=disc).waypoints[-1]))


def test_planning_in_time_finds_more_than_the_papers_rule():
    found = {"auto": 0, "aas": 0}
    for seed in range(6):
        for policy in found:
            regions, model = Regions.grid((0, 0, 1000, 1000), 100), Model("se", 100, 1, 0.1, 0)
            search = AreaSearch(regions, above=1, confidence=0.8, model=model, boat=Boat(1, 60), policy=policy)
            field, position, seconds = waves(seed, 100), np.zeros(2), 0
            while (seconds := seconds + 60 + np.linalg.norm((goal := search.ask(position)) - position)) < 7200:
                search.tell(position := goal, field(goal))
            found[policy] += search.flagged.sum()
    assert found["auto"] > 1.1 * found["aas"]

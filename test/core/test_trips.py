from itertools import permutations

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

from aas_ros import AreaSearch, Boat, InputError, Model, Regions
from aas_ros.core.planning.orienteering import LEVELS, Budget, Prizes, Tour
from aas_ros.core.planning.planner import Plan
from aas_ros.core.routes import path_length
from aas_ros.sim.lakes import random_lake
from test.core.textbook import pixels, waves

BOAT = Boat(1, reading_interval=33, shortest_leg=12)
MODEL = Model("matern32", 150, 1, 0.05, 0)


def drive(search, field, home, metres):
    """The track of a boat that follows the planner, reads on the way, and then goes home."""
    planner, track = search.planner, [np.array(home, float)]
    while plan := planner.plan(track[-1], home=home, seconds=metres - path_length(np.array(track))):
        for end in plan.waypoints:
            count = int(np.ceil(np.linalg.norm(end - track[-1]) / 45))
            for point in np.linspace(track[-1], end, count + 1)[1:]:
                search.tell(point, field(point))
            track.append(end)
        assert len(track) < 300
    return np.vstack([track, planner.router.route(track[-1], home)])


def small_problem(seed, count=7):
    rng = np.random.default_rng(seed)
    points = rng.random((count + 2, 2))
    metres, weights = cdist(points, points), rng.random(count)
    covariance, noise = np.exp(-metres[:count, :count] / 0.3), np.full(count, 0.1)

    def worth(stops):
        stops = list(stops)
        links = covariance[stops]
        removed = (links * np.linalg.solve(links[:, stops] + np.diag(noise[stops]), links)).sum(0)
        return weights @ removed**2

    table = weights[:, None] * np.linspace(0, 1, LEVELS + 1) ** 2
    return metres, Prizes(covariance, noise, np.ones(count), np.ones(count), table), worth


def test_adding_and_undoing_visits_agrees_with_conditioning_afresh():
    _, prizes, worth = small_problem(0)
    for stop, sign in [(1, 1), (4, 1), (4, 1), (2, 1), (1, -1)]:
        prizes = prizes.after(stop, sign)
    now = worth([4, 4, 2])
    assert prizes.total() == pytest.approx(now, abs=0.005)
    assert prizes.gains(np.arange(7), 1) == pytest.approx([worth([4, 4, 2, k]) - now for k in range(7)], abs=0.005)
    assert prizes.gains(np.array([4, 2]), -1) == pytest.approx([worth([4, 2]) - now, worth([4, 4]) - now], abs=0.005)


@pytest.mark.parametrize("seed", range(6))
def test_a_tour_fits_its_budget_and_is_nearly_the_best_of_all(seed):
    metres, prizes, worth = small_problem(seed, 6)
    budget = metres[6, 7] + 0.9
    tour = Tour(metres, [prizes], Budget(budget), 0.2, 1).through([]).improved(40, np.random.default_rng(0))
    paths = [(6, *stops, 7) for count in range(1, 7) for stops in permutations(range(6), count)]
    best = max(worth(path[1:-1]) for path in paths if metres[path[:-1], path[1:]].sum() <= budget)
    assert tour.length <= budget and worth(tour.stops) >= 0.97 * best


def test_unplanned_metres_are_worth_what_later_finds_would_use_of_them():
    budget, needed = Budget(1000, need=300, rate=0.01), np.random.default_rng(0).exponential(300, 100_000)
    assert budget.worth(600) == pytest.approx(0.01 * np.minimum(needed, 400).mean(), rel=0.01)
    assert budget.price(600) == pytest.approx(budget.worth(599.5) - budget.worth(600.5), rel=1e-3)
    assert Budget(1000, need=-1e-12, rate=0.01).price(600) == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_trip_keeps_to_the_water_and_uses_its_budget(seed):
    lake = random_lake(seed, radius=450, islands=3)
    search = AreaSearch(Regions.water_grid(lake, 100), above=0.8, model=MODEL, boat=BOAT)
    track = drive(search, waves(seed, 120), pixels(lake)[0], 1800)
    assert lake.buffer(1e-6).covers(shapely.LineString(track)) and 1700 < path_length(track) <= 1800 + 1e-6


def test_doubtful_water_near_home_does_not_keep_the_boat_from_a_far_arm():
    lake = shapely.box(0, 0, 300, 300).union(shapely.box(0, 100, 1500, 200))
    search = AreaSearch(Regions.water_grid(lake, 100), above=0.3, model=MODEL, boat=BOAT)
    drive(search, lambda point: 2.0 if point[0] > 1100 else 0.3 if point[0] < 300 else -1.0, (10, 10), 3600)
    assert search.flagged[search.regions.centres[:, 0] > 1200].all()


def test_the_way_home_reads_new_water():
    search = AreaSearch(Regions.grid((0, 0, 400, 1200), 100), above=0.5, model=MODEL, boat=BOAT)
    track = shapely.LineString(drive(search, lambda point: 0.0, (200, 10), 2400))
    assert track.buffer(30).area > 0.85 * 60 * track.length


def test_the_larger_of_two_regions_is_worth_more():
    small, large = shapely.box(-450, -25, -400, 25), shapely.box(350, -75, 500, 75)
    water = shapely.box(-500, -100, 500, 100)
    for regions in ([small, large], [large, small]):
        search = AreaSearch(Regions.polygons(regions), above=0, model=MODEL, boat=BOAT, water=water)
        assert (search.planner.round_trip((0, 0), 1000)[:, 0] > 0).tolist() == [True]


def test_with_more_regions_than_stops_a_trip_still_spans_what_it_can_reach():
    search = AreaSearch(Regions.grid((0, 0, 2000, 2000), 40), above=1, model=MODEL, boat=BOAT)
    trip = search.planner.plan((0, 0), home=(0, 0), seconds=3000).readings
    assert 2000 < path_length(np.vstack([(0, 0), trip, (0, 0)])) <= 3000 and np.ptp(trip, axis=0).min() > 400


def test_the_boats_of_a_fleet_plan_round_each_other():
    planner = AreaSearch(Regions.grid((0, 0, 1000, 1000), 100), above=1, model=MODEL, boat=BOAT).planner
    first = planner.decide((500, 10), home=(500, 10), seconds=2000, fleet=(0, 2))
    second = planner.decide((500, 10), first.readings, home=(500, 10), seconds=2000, fleet=(1, 2))
    alone = planner.decide((500, 10), home=(500, 10), seconds=2000, fleet=(0, 2))
    shared = [(cdist(plan.readings, first.readings).min(1) < 50).mean() for plan in (second, alone)]
    assert shared[0] < 0.5 * shared[1]
    disc = shapely.Point(first.waypoints[-1]).buffer(120)
    barred = planner.decide((500, 10), avoid=disc, home=(500, 10), seconds=2000, fleet=(0, 2))
    assert isinstance(barred, Plan) and not disc.intersects(shapely.Point(barred.waypoints[-1]))


def test_a_fleets_lawnmower_splits_its_lanes():
    regions = Regions.grid((0, 0, 800, 900), 100)
    planner = AreaSearch(regions, above=1, boat=BOAT, policy="lawnmower").planner
    tracks = [[np.array([20.0 * boat, 5])] for boat in range(3)]
    for _ in range(27):  # a third of 9 lanes with 9 points each
        for boat, track in enumerate(tracks):
            track.append(planner.decide(track[-1], fleet=(boat, 3)).waypoints[-1])
    assert [{y // 100 for _, y in track[1:]} for track in tracks] == [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}]


def test_a_lawnmowers_goal_always_leaves_time_to_get_home():
    regions, here, home = Regions.grid((0, 0, 800, 900), 100), np.array([400.0, 450]), np.array([10.0, 10])
    for seconds in range(620, 900, 15):
        planner = AreaSearch(regions, above=1, boat=BOAT, policy="lawnmower").planner
        goal = planner.plan(here, home=home, seconds=seconds).waypoints[-1]
        assert path_length(np.array([here, goal, home])) <= seconds


def test_a_round_trip_needs_a_boat_under_way():
    with pytest.raises(InputError, match="under way"):
        AreaSearch(Regions.grid((0, 0, 600, 600), 100), above=1, boat=Boat(1, 60)).planner.round_trip((0, 0), 600)

import math

import numpy as np
import pytest
import shapely

from aas_ros.mission.outcome import Score
from aas_ros.settings import Settings, parse
from aas_ros.sim.lakes import random_lake
from aas_ros.sim.run import Average, Curve, Simulation, simulate
from aas_ros.sim.world import World
from test.mission.rig import POND, settings


def test_the_default_mission_finds_most_and_flags_few_wrongly():
    scores = [simulate(Settings(), seed).score for seed in range(3)]
    assert scores[0].recall >= 0.6  # the demo's own seed
    pooled = Score(*np.sum(scores, axis=0))
    assert pooled.recall >= 0.6
    assert pooled.wrong_share <= 0.25


@pytest.mark.parametrize("seed", range(16))
def test_no_metre_of_track_is_on_land(seed):
    rng, lake = np.random.default_rng(seed), random_lake(seed, islands=2 + seed % 5)
    speed, margin = rng.choice([0.7, 1.5, 3]), rng.choice([0, 2, 8])
    changes = {
        "area.shore_margin": margin,
        "boat": {"speed": speed, "endurance_minutes": 20 / speed},
        "policy": "random" if seed % 2 else "auto",  # random goals make many trips round the islands
        "sampling": "stop" if seed % 4 == 1 else "under_way",
        "sim.seed": seed,
    }
    simulation = Simulation(World(settings(changes), lake))
    boat, points = simulation.boats["boat"], []
    simulation.start()
    while not simulation.runner.mission.finished:
        points.append((boat.x, boat.y))
        simulation.step()
        assert simulation.runner.mission.error is None
        assert simulation.time < 60 * 20 / speed
    track = shapely.LineString(points)
    assert track.length > 400
    assert lake.contains(track)
    assert track.distance(lake.boundary) >= margin
    assert math.dist(points[0], points[-1]) < 5


def test_a_seed_decides_the_whole_run():
    short = settings({"boat.endurance_minutes": 4})
    first, again, other = (simulate(short, seed, POND).targets[0].readings for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert first[0, 3] != other[0, 3]


@pytest.mark.parametrize("rate", [0.2, 10])
def test_no_reading_is_dropped_at_any_rate(rate):
    outcome = simulate(settings({"boat.endurance_minutes": 3, "sim.rate": rate}), 0, POND)
    assert outcome.targets[0].rejected == {}
    assert outcome.readings == pytest.approx(60 * outcome.minutes * rate, abs=1)


def test_the_curve_ends_at_the_final_score():
    outcome = simulate(settings(), 0, POND)
    curve = Curve.of(outcome)
    assert Score(*np.transpose(curve)[-1]) == outcome.score
    assert curve.found[0] == 0 < curve.found[-1]


def test_the_average_keeps_a_finished_run_and_skips_one_with_nothing_to_find():
    rows = [([2, 2], [0, 2], [0, 1]), ([4, 4, 4], [0, 1, 3], [0, 0, 0]), ([0], [0], [0])]
    average = Average.of([Curve(*np.array(row)) for row in rows])
    np.testing.assert_allclose([average.recall, average.wrong_share], [[0, 0.625, 0.875], [0, 1 / 4, 1 / 6]])
    assert (average.minutes_to(0.8), average.minutes_to(0.9)) == (2, math.inf)


def test_a_measured_lake(shared_data):
    path = shared_data / "lakes" / "peter_2018_159_oxygen.csv"
    limit = np.quantile(np.loadtxt(path, delimiter=",", skiprows=1)[:, 2], 0.8)
    mission = {"targets": ["oxygen"], "oxygen.above": limit, "area.cell": 16, "boat.endurance_minutes": 25}
    mission["oxygen.accuracy"] = 0  # a usual sonde's exceeds this lake's spread
    mission["area.shore_margin"] = 0  # the usual one keeps the boat out of half the positive regions
    score = simulate(parse({**mission, "sim.field_file": path})).score
    assert score.positives >= 8
    assert score.recall >= 0.75
    assert score.wrong_share <= 0.25


@pytest.mark.parametrize("seed", range(3))
def test_a_boat_never_dithers_without_closing_a_segment(seed):
    """Cells little larger than the arrival radius make legs so short that the boat could stay within one segment."""
    mission = {
        "targets": ["algae"],
        "algae": {"above": 10},
        "end_when_unflagged": 0,
        "area": {"cell": 12, "shore_margin": 0},
        "boat": {"endurance_minutes": 15},
        "sim": {"field_kind": "rough"},
    }
    simulation = Simulation(World(parse(mission | {"seed": seed, "sim.seed": seed}), shapely.box(0, 0, 100, 100)))
    simulation.run(detailed=False)
    spans = simulation.runner.mission.history.snapshot()[mission["targets"][0]].spans
    assert np.diff(spans.mean(axis=1)).max() < 25 and len(spans) > 120

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy import integrate, stats

from aas_ros import AreaSearch, Footprint, Model, Regions
from test.core.textbook import PAPER, condition, correlation, paper_search, pixels, square_lattice, waves

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())
HOLED = shapely.Polygon(
    [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], [shapely.box(0.25, 0.25, 0.75, 0.75).exterior]
)


@pytest.mark.parametrize("case", REFERENCE.values(), ids=REFERENCE)
def test_equals_the_output_of_the_first_authors_code(case):
    search = AreaSearch(Regions.boxes(case["boxes"]), model=Model("se", mean=0, **case["model"]), **case["target"])
    search.tell(case["points"], case["values"])
    for name in ("mean", "std", "probability"):
        assert getattr(search, name) == pytest.approx(case[name], abs=1e-8)
    assert search.expected_reward(case["queries"]) == pytest.approx(case["expected_reward"], abs=1e-8)


def test_prior_variances_are_the_papers():
    single = AreaSearch(Regions.boxes([(0, 0, 1, 1)]), above=1, model=Model("se", 0.33, 1.21, 0.1, 0))
    assert single.std == pytest.approx(0.737, abs=2e-3)
    assert paper_search().std == pytest.approx(0.924, abs=1e-3)


def test_closed_form_on_a_box_equals_numerical_integration():
    search = AreaSearch(Regions.boxes([(1, 2, 4, 3)]), above=0, model=Model("se", (2.0, 0.7), 1, 0, 0))
    search.tell((0.5, 2.2), 1.0)
    kernel = lambda y, x: np.exp(-0.5 * (((x - 0.5) / 2) ** 2 + ((y - 2.2) / 0.7) ** 2))  # noqa: E731
    assert search.mean == pytest.approx(integrate.dblquad(kernel, 1, 4, 2, 3)[0] / 3, abs=1e-7)


@pytest.mark.parametrize("family", ["matern12", "matern32", "matern52", "se", "cauchy"])
def test_polygon_with_a_hole_equals_a_fine_midpoint_rule(family):
    rng = np.random.default_rng(0)
    points, values, inside = rng.uniform(-0.5, 2.5, (12, 2)), rng.normal(3, 2, 12), pixels(HOLED, 32)
    search = AreaSearch(Regions.polygons([HOLED]), above=0, model=Model(family, 0.8, 2, 0.3, 3))
    search.tell(points, values)
    everything = np.vstack([inside, points])
    mean, covariance = condition(4 * correlation(family, everything, everything, 0.8), 12, values - 3, 0.09)
    assert search.mean == pytest.approx(3 + mean.mean(), abs=2e-3)
    assert search.std == pytest.approx(np.sqrt(covariance.mean()), rel=5e-3)


def test_rotated_kernel_and_joint_prediction_equal_the_textbook():
    rng = np.random.default_rng(1)
    points, values = rng.uniform(0, 6, (15, 2)), rng.standard_normal(10)
    search = paper_search(model=Model("matern32", 3, 1, 0.2, 0, aspect=4, angle=30))
    search.tell(points[5:], values)
    along, across = points @ [np.sqrt(3) / 2, 0.5], points @ [-0.5, np.sqrt(3) / 2]
    turned = np.column_stack([along / 3, across / 0.75])
    mean, covariance = condition(correlation("matern32", turned, turned), 10, values, 0.04)
    assert search.predict(points[:5], joint=True)[1] == pytest.approx(covariance, abs=1e-8)
    assert np.array(search.predict(points[:5])) == pytest.approx(np.array([mean, covariance.diagonal() ** 0.5]))


def test_footprints_and_points_mix_and_equal_the_textbook():
    rng = np.random.default_rng(2)
    nodes, values = rng.uniform(0, 6, (8, 2)), rng.standard_normal(4)
    averages = np.zeros((5, 8))  # the first is a query
    averages[0, 0] = averages[1, 1] = averages[4, 7] = 1
    averages[2, 2:5], averages[3, 3:7] = [0.2, 0.3, 0.5], 0.25
    search = paper_search()
    search.tell(nodes[1], values[0])
    search.tell([Footprint(nodes[2:5], np.array([2, 3, 5])), Footprint(nodes[3:7], np.ones(4))], values[1:3])
    search.tell(nodes[7], values[3])
    mean, covariance = condition(averages @ correlation("se", nodes, nodes) @ averages.T, 4, values, 0.01)
    assert np.ravel(search.predict(nodes[0])) == pytest.approx([mean[0], covariance[0, 0] ** 0.5])


def test_boxes_in_three_dimensions_equal_weighted_points():
    nodes, weights = np.polynomial.legendre.leggauss(8)
    cube = np.stack(np.meshgrid(nodes, nodes, nodes), -1).reshape(-1, 3) * (10, 10, 1)
    mass = np.einsum("i,j,k->ijk", weights, weights, weights).ravel()
    rng = np.random.default_rng(3)
    points, values = rng.uniform(-1, 1, (9, 3)) * (10, 10, 1), rng.standard_normal(9)
    results = []
    for regions in (Regions.boxes([(-10, -10, -1, 10, 10, 1)]), Regions.weighted([cube], [mass])):
        search = AreaSearch(regions, above=0, model=Model("se", (12, 12, 0.9), 1, 0.1, 0))
        search.tell(points, values)
        results.append([search.mean[0], search.std[0]])
        assert search.ask().shape == (3,)
    assert results[0] == pytest.approx(results[1], abs=1e-5)


def test_gaussian_density_equals_its_closed_form():
    spread, point = np.array([[0.5, 0.2], [0.2, 0.3]]), np.array([0.4, -0.9])
    search = AreaSearch(Regions.gaussians([(0, 0)], [spread]), above=0, model=Model("se", 1, 1, 0, 0))
    assert search.std**2 == pytest.approx(np.linalg.det(np.eye(2) + 2 * spread) ** -0.5, abs=1e-6)
    search.tell(point, 1.0)
    assert search.mean == pytest.approx(2 * np.pi * stats.multivariate_normal([0, 0], np.eye(2) + spread).pdf(point))


@pytest.mark.parametrize("model", [PAPER, None], ids=["given", "learned"])
def test_the_posterior_depends_on_the_readings_alone(model):
    points = np.random.default_rng(4).uniform(0, 6, (45, 2))
    values, times = waves(4)(points), np.arange(45) * 60.0
    stepwise, at_once = paper_search(model=model), paper_search(model=model)
    for reading in zip(points, values, times, strict=True):
        stepwise.tell(*reading)
        stepwise.ask()
    at_once.tell(points, values, times)
    assert stepwise.probability == pytest.approx(at_once.probability, abs=1e-7)
    assert list(stepwise.verdicts) == list(at_once.verdicts)


@pytest.mark.parametrize(
    "model", [Model("se", 1, 1, 0, 0), Model(noise_std=1e-12), None], ids=["given", "quiet", "learned"]
)
def test_repeated_noise_free_readings_leave_variances_positive(model):
    search, points = paper_search(model=model), square_lattice(6, 4)
    for point in np.vstack([points, points[[5] * 60], points[5] + 1e-9 * points]):
        search.tell(point, waves(5)(point))
        assert np.isfinite(search.ask()).all()
    assert (search.std > 0).all() and np.isfinite([search.mean, search.std]).all()
    assert search.predict(points[5])[0] == pytest.approx(waves(5)(points[5]), abs=1e-3)


def test_below_mirrors_above():
    points = np.random.default_rng(6).uniform(0, 6, (20, 2))
    above, below = paper_search(above=0.3), paper_search(above=None, below=-0.3)
    above.tell(points, waves(6)(points))
    below.tell(points, -waves(6)(points))
    assert above.flagged.any() and list(above.verdicts) == list(below.verdicts)
    assert above.ask() == pytest.approx(below.ask())


def test_the_prior_alone_gives_no_verdict_and_a_flag_can_drop():
    search = paper_search(side=12, above=-3)
    assert (search.probability > 0.99).all() and set(search.verdicts) == {"undecided"}
    search.tell((0.5, 0.5), 0.0)
    assert search.verdicts[0] == "flagged" and search.verdicts[-1] == "undecided"
    search.tell([(0.5, 0.5)] * 9, [-6.0] * 9)
    assert search.verdicts[0] == "clear"


def test_a_saturated_reading_can_flag_but_never_clear():
    for limit, verdict in ((0.5, "flagged"), (5, "undecided")):
        search = paper_search(above=limit)
        search.tell((0.5, 0.5), 2.0, at_least=True)
        assert search.verdicts[0] == verdict


def test_sensor_accuracy_and_drift_widen_intervals_instead_of_making_flags():
    points = square_lattice(6, 13)
    searches = [paper_search(**error) for error in ({}, {"accuracy": 0.5}, {"drift": 0.5})]
    for search in searches:
        search.tell(points, np.full(len(points), 1.2), time=np.linspace(0, 7200, len(points)))
    exact, offset, drifting = searches
    assert exact.flagged.all() and not offset.flagged.any()
    assert offset.std == pytest.approx(np.hypot(exact.std, 0.5))
    assert not drifting.flagged.any() and drifting.std[-1] > 1.5 * drifting.std[0]
    assert drifting.moment == pytest.approx(3600)

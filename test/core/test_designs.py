from itertools import combinations

import numpy as np
import pytest

from aas_ros.core.planning import designs
from test.core.textbook import PAPER, correlation, paper_search, survey, waves

NOISE = 0.05


def pool(seed, size):
    points = np.random.default_rng(seed).uniform(0, 4, (size, 2))
    return correlation("matern32", points, points, 1.5)


def value(criterion, covariance, chosen):
    """Each criterion from its definition, as an improvement on choosing nothing."""
    chosen, rest = list(chosen), [index for index in range(len(covariance)) if index not in chosen]
    readings = covariance + NOISE * np.eye(len(covariance))
    log_det = lambda rows: np.linalg.slogdet(readings[np.ix_(rows, rows)])[1]  # noqa: E731
    left = covariance - covariance[:, chosen] @ np.linalg.solve(readings[np.ix_(chosen, chosen)], covariance[chosen])
    if criterion == "a":
        return np.trace(covariance - left)
    if criterion == "e":
        return np.linalg.eigvalsh(covariance)[-1] - np.linalg.eigvalsh(left)[-1]
    if criterion == "d":
        entropy_left = np.linalg.slogdet(left[np.ix_(rest, rest)] + NOISE * np.eye(len(rest)))[1]
        return (log_det(rest + chosen) - entropy_left - len(chosen) * np.log(NOISE)) / 2
    return (log_det(chosen) + log_det(rest) - log_det(rest + chosen)) / 2


@pytest.mark.parametrize("name", designs.CRITERIA)
def test_gains_equal_the_definition(name):
    covariance, chosen = pool(0, 14), [2, 9, 5]
    criterion = designs.CRITERIA[name](covariance, NOISE)
    for option in (0, 7, 13):
        expected = value(name, covariance, [*chosen, option]) - value(name, covariance, chosen)
        assert criterion.gains(chosen, np.array([option]))[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", designs.CRITERIA)
def test_greedy_comes_near_the_optimum_and_exchange_never_loses(name, seed):
    covariance = pool(seed, 12)
    criterion = designs.CRITERIA[name](covariance, NOISE)
    chosen = designs.greedy(criterion, 3, lazy=False)
    best = max(value(name, covariance, subset) for subset in combinations(range(12), 3))
    greedy, exchanged = value(name, covariance, chosen), value(name, covariance, designs.exchange(criterion, chosen))
    assert greedy >= (1 - 1 / np.e) * best  # a theorem for D; for MI only while its gains stay positive
    assert exchanged >= max(greedy - 1e-9, 0.9 * best)


@pytest.mark.parametrize("name", ["d", "mi"])
def test_lazy_equals_plain_greedy_with_fewer_evaluations(name):
    criterion, evaluations = designs.CRITERIA[name](pool(5, 400), NOISE), []
    gains = criterion.gains
    criterion.gains = lambda chosen, options: evaluations.append(len(options)) or gains(chosen, options)
    lazy = designs.greedy(criterion, 25, lazy=True)
    lazy_work = sum(evaluations)
    assert designs.greedy(criterion, 25, lazy=False) == lazy
    assert lazy_work < 0.6 * (sum(evaluations) - lazy_work)


@pytest.mark.parametrize(("model", "readings"), [(PAPER, 0), (None, 0), (None, 12)], ids=["given", "pilot", "learned"])
@pytest.mark.parametrize("name", designs.CRITERIA)
def test_a_search_places_distinct_stations_all_over(name, model, readings):
    stations = survey(paper_search(4, model=model), waves(0), readings).design(8, name)
    assert len(np.unique(stations, axis=0)) == 8
    assert np.ptp(stations, axis=0).min() > 2

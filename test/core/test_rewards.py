import numpy as np
import pytest
from scipy import stats

from aas_ros import AreaSearch, Model, Planner, Policy, Regions
from aas_ros.core.planning import tile_scores as scoring
from aas_ros.core.planning.joint_reward import Beam, Objective
from aas_ros.core.planning.policies.registry import POLICIES
from aas_ros.core.planning.rewards import FLAGGED, NewFlags, SoftFlags
from test.core.textbook import PAPER, condition, correlation, paper_search, pixels, square_lattice, survey, waves


@pytest.mark.parametrize("count", [1, 3], ids=["single", "batch"])
def test_expected_reward_equals_monte_carlo(count):
    rng, search = np.random.default_rng(0), paper_search(3, above=0.4)
    old, new = rng.uniform(0, 3, (4, 2)), rng.uniform(0, 3, (count, 2))
    values = rng.normal(0.4, 0.5, 4)
    search.tell(old, values)

    nodes = np.vstack([*(pixels(shape, 10) for shape in search.regions.shapes), new, old])
    averages = np.zeros((9 + count + 4, len(nodes)))
    averages[:9, :900], averages[9:, 900:] = np.kron(np.eye(9), np.full(100, 0.01)), np.eye(count + 4)
    mean, covariance = condition(averages @ correlation("se", nodes, nodes) @ averages.T, 4, values, 0.01)
    surprises = rng.multivariate_normal(np.zeros(count), covariance[9:, 9:] + 0.01 * np.eye(count), 100_000)
    shifts, left = condition(covariance, count, surprises.T, 0.01)
    flags = stats.norm.sf(0.4, mean[:9, None] + shifts, np.sqrt(left.diagonal())[:, None]) > 0.8
    assert search.expected_reward(new, joint=True) == pytest.approx(flags[~search.flagged].sum(0).mean(), abs=0.015)
    if count == 1:
        assert search.expected_reward(new) == pytest.approx([search.expected_reward(new, joint=True)])


def test_progress_equals_monte_carlo():
    reward, z, explained = SoftFlags(threshold=1.3, softness=0.7, clear_weight=0.2), 0.4, 0.6
    later = (z + np.sqrt(explained) * np.random.default_rng(1).standard_normal(400_000)) / np.sqrt(1 - explained)
    worth = lambda z: stats.norm.cdf((z - 1.3) / 0.7) + 0.2 * stats.norm.cdf((-z - 1.3) / 0.7)  # noqa: E731
    assert reward(np.array(z), np.array(explained)) == pytest.approx(worth(later).mean() - worth(z), abs=2e-3)


def test_the_beam_adds_up_to_the_joint_reward_after_pending_readings():
    search = survey(paper_search(), waves(2), 6)
    pool, pending = np.random.default_rng(2).uniform(0, 6, (20, 2)), np.array([(1.0, 1.0), (4.0, 2.0)])
    goal = Objective(search, NewFlags(search.threshold), np.where(search.flagged, FLAGGED, search.state.z))
    beam, everywhere = Beam([goal], pool, pending), np.arange(20)[None]
    for site in (3, 11, 7):
        gain = beam.gains(everywhere)[0, site]
        beam.keep(np.array([0]), np.array([site]))
    both = search.expected_reward(np.vstack([pending, pool[[3, 11, 7]]]), joint=True)
    assert gain == pytest.approx(both - search.expected_reward(pending, joint=True), rel=5e-3)


def test_a_batch_beats_the_best_points_taken_one_by_one():
    search = survey(paper_search(policy="aas"), waves(3), 8)
    batch, singles = search.ask(count=5), search.candidates[np.argsort(-search.expected_reward(search.candidates))[:5]]
    assert batch.shape == (5, 2)
    assert search.expected_reward(batch, joint=True) > 1.3 * search.expected_reward(singles, joint=True)


@pytest.mark.parametrize("limit", [1, 60], ids=["usual", "every reward underflows"])
def test_with_one_region_the_choice_removes_the_most_variance(limit):
    """Section 3.3."""
    pool, model = square_lattice(1, 9), Model("se", 0.33, 1.21, 0.1, 0)
    make = lambda: AreaSearch(Regions.boxes([(0, 0, 1, 1)]), above=limit, model=model, candidates=pool, policy="aas")  # noqa: E731
    search, taken = make(), np.random.default_rng(4).uniform(0, 1, (3, 2))
    search.tell(taken, [0.9, 1.1, 0.2])
    left = []
    for point in pool:
        trial = make()
        trial.tell(np.vstack([taken, point]), np.zeros(4))
        left.append(trial.std[0])
    assert search.ask() == pytest.approx(pool[np.argmin(left)])


def test_one_region_of_all_the_candidates_chooses_as_sigma_optimality():
    """Section 4.2."""
    pool = np.random.default_rng(5).uniform(0, 4, (60, 2))
    pair = [
        AreaSearch(Regions.weighted([pool]), above=2, model=PAPER, candidates=pool, policy=p) for p in ("aas", "sigma")
    ]
    for _ in range(10):
        point = pair[0].ask()
        assert pair[1].ask() == pytest.approx(point)
        for search in pair:
            search.tell(point, 0.0)


@pytest.mark.parametrize("family", ["se", "matern32"])
def test_local_scores_stay_within_one_percent_of_the_exact(family, monkeypatch):
    monkeypatch.setattr(scoring, "TILE", 150)
    candidates = square_lattice(16, 40)
    search = paper_search(16, model=Model(family, 1, 1, 0.1, 0), candidates=candidates, policy="aas")
    scorer = scoring.Scorer(search.posterior.process, search.regions, candidates)
    for step in range(12):
        survey(search, waves(6), 5, seed=step)
        exact = search.expected_reward(candidates)
        z = np.where(search.flagged, FLAGGED, search.state.z)
        assert scorer.scores(NewFlags(search.threshold), z, search.unit_variance) == pytest.approx(
            exact, abs=0.01 * exact.max()
        )
        assert search.expected_reward(search.ask()) >= 0.99 * exact.max()


@pytest.mark.parametrize("policy", ["auto", "aas"])
@pytest.mark.parametrize("limit", [-50, 50], ids=["all flagged", "all hopeless"])
def test_ask_keeps_exploring_when_nothing_is_to_gain(policy, limit):
    search = survey(paper_search(above=limit, policy=policy), waves(7), 30)
    assert len(np.unique(search.readings.nodes.points, axis=0)) == 30
    assert search.std.max() < 0.6


def test_once_flags_stop_coming_the_rest_goes_to_undecided_regions():
    field = waves(8)
    auto, paper = (survey(paper_search(policy=policy, confidence=0.95), field, 70) for policy in ("auto", "aas"))
    assert (auto.verdicts == "undecided").sum() <= min(2, (paper.verdicts == "undecided").sum())


@pytest.mark.parametrize("model", [PAPER, None], ids=["given", "learned"])
@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_finds_a_plume_and_gives_batches(policy, model):
    plume = lambda point: 3 * np.exp(-((point - (1.5, 2.5)) ** 2).sum() / 2)  # noqa: E731
    search = survey(paper_search(4, policy=policy, model=model), plume, 50 if policy == "lawnmower" else 24)
    assert search.verdicts[9] == "flagged" and not search.flagged[3]
    assert len(np.unique(search.ask(count=3), axis=0)) == 3


def test_point_policies_follow_their_definitions():
    points = np.random.default_rng(9).uniform(0, 6, (25, 2))
    values, picks = waves(9)(points), {}
    for policy in ("uncertainty", "ucb", "ei", "lse"):
        search = paper_search(policy=policy)
        search.tell(points, values)
        picks[policy] = search.ask()
    mean, std = search.predict(search.candidates)
    draws = mean[:, None] + std[:, None] * stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    scores = {
        "uncertainty": std,
        "ucb": mean + 3 * std,
        "ei": (draws - values.max()).clip(0).mean(1),
        "lse": 3 * std - np.abs(mean - 1),
    }
    for policy, score in scores.items():
        assert picks[policy] == pytest.approx(search.candidates[score.argmax()]), policy


def test_a_users_policy_is_one_small_class():
    class Highest(Policy):
        def score(self, search, candidates):
            return search.predict(candidates)[0]

    search = paper_search(policy=Highest(), candidates=square_lattice(6, 7))
    search.tell([(2, 4), (5, 1)], [2.0, -1.0])
    assert search.ask() == pytest.approx((2, 4))


def test_the_best_score_wins_when_most_candidates_are_ruled_out():
    class NorthEast(Policy):
        def score(self, search, candidates):
            return np.where(candidates.min(1) > 4, candidates.sum(1), -np.inf)

    assert paper_search(policy=NorthEast()).ask() == pytest.approx((6, 6))


def test_two_targets_share_each_stop():
    regions = Regions.grid((0, 0, 7, 7), 1)
    oxygen, turbidity = AreaSearch(regions, below=5), AreaSearch(regions, above=40)
    planner, rng = Planner([oxygen, turbidity]), np.random.default_rng(10)
    bump = lambda point, centre: np.exp(-((point - centre) ** 2).sum() / 4) + 0.02 * rng.standard_normal()  # noqa: E731
    for _ in range(35):
        point = planner.plan().waypoints[0]
        oxygen.tell(point, 8 - 6 * bump(point, 1.5))
        turbidity.tell(point, 10 + 60 * bump(point, 5.5))
    assert oxygen.verdicts[[8, 40]].tolist() == ["flagged", "clear"]
    assert turbidity.verdicts[[8, 40]].tolist() == ["clear", "flagged"]


def test_single_precision_rewards_keep_their_relative_accuracy():
    z, explained = np.linspace(-4, 0.8, 200), np.full(200, 0.8)
    quick = NewFlags(0.84)(z.astype(np.float32), explained.astype(np.float32))
    assert quick == pytest.approx(NewFlags(0.84)(z, explained), rel=6e-3)

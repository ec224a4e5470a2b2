import numpy as np
import pytest
from scipy import stats

from aas_ros import AreaSearch, Model, Regions
from aas_ros.core.inference.learned.evidence import TrendsAndWarps
from aas_ros.core.inference.learned.hyperparameters import last_fit, thin
from aas_ros.core.inference.learned.priors import NUGGETS, log_nugget_prior
from aas_ros.core.inference.learned.student_t import _student_tail
from test.core.textbook import correlation, paper_search, pixels, square_lattice, survey, waves


def true_means(search, field):
    return np.array([field(pixels(shape, 8)).mean() for shape in search.regions.shapes])


def test_the_means_student_t_equals_brute_force_over_mean_and_variance():
    rng = np.random.default_rng(0)
    points, values = rng.uniform(0, 6, (10, 2)), rng.normal(5, 2, 10)
    variants = TrendsAndWarps(Model("se", 1.5), values, 0.0, [])
    gram = correlation("se", points, points, 1.5) + 0.05 * np.eye(10)
    columns = np.column_stack([np.ones(10), variants.warped(values)])
    half_log_det = np.linalg.slogdet(gram)[1] / 2
    fit = variants.fit((columns.T @ np.linalg.solve(gram, columns))[None], np.array([half_log_det]), None, values)

    u = variants.standardise(values)
    means, stds = np.linspace(-39.99, 39.99, 4000)[:, None], np.geomspace(0.1, 100, 400)  # flat in μ and in log σ
    misfit = np.einsum("mi,ij,mj->m", u - means, np.linalg.inv(gram), u - means)[:, None]
    weight = np.exp(-misfit / (2 * stds**2)) / stds**10
    for level in (-1.0, 0.3, 2.0):
        scale = np.sqrt(fit.variance[0, 0, 0] * fit.covariance[0, 0, 0, 0])
        ours = stats.t.cdf(level, 9, fit.coefficients[0, 0, 0, 0], scale)
        assert ours == pytest.approx(weight[means[:, 0] < level].sum() / weight.sum(), abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_student_t_predictive_and_model_average_equal_brute_force(seed, monkeypatch):
    """A known mean leaves the variance and the noise open. Weigh Gaussian posteriors on a grid of both."""
    monkeypatch.setattr("aas_ros.core.inference.learned.roughness.PRIOR_READINGS", 1e9)  # the same roughness all over
    rng, region = np.random.default_rng(seed), np.array([(2.2, 2.9), (3.4, 3.1), (5.0, 0.5)])
    points = rng.uniform(0, 6, (14, 2))
    values = 2 * waves(seed, 1.5)(points) + 0.3 * rng.standard_normal(14)
    search = AreaSearch(Regions.weighted([region]), above=0.4, model=Model("matern32", 1.5, mean=0))
    search.tell(points, values)

    prior, link = (
        correlation("matern32", region, region, 1.5).mean(),
        correlation("matern32", points, region, 1.5).mean(1),
    )
    weights, chances = [], []
    for nugget in NUGGETS:
        gram = correlation("matern32", points, points, 1.5) + nugget * np.eye(14)
        gain = np.linalg.solve(gram, link)
        for std in np.geomspace(0.2, 30, 120):
            evidence = stats.multivariate_normal(np.zeros(14), std**2 * gram).pdf(values)
            weights.append(evidence * np.exp(log_nugget_prior(nugget)))
            chances.append(stats.norm.sf(0.4, gain @ values, std * np.sqrt(prior - gain @ link)))
    assert stats.norm.cdf(search.posterior.excess(0.4, 0.0)[0]) == pytest.approx(
        np.average(chances, weights=weights), abs=1e-3
    )


def test_a_learned_mean_is_the_limit_of_a_broad_prior():
    rng = np.random.default_rng(1)
    points, values, query = rng.uniform(0, 6, (12, 2)), rng.normal(50, 1, 12), np.array([(9.0, 9.0), (3, 3)])
    search = AreaSearch(Regions.boxes([(0, 0, 1, 1), (5, 5, 6, 6)]), above=1, model=Model("se", 1, 1, 0.1))  # no shore
    search.tell(points, values)
    gram, link = correlation("se", points, points) + 1e7 + 0.01 * np.eye(12), correlation("se", points, query) + 1e7
    gain = np.linalg.solve(gram, link)
    mean, covariance = search.predict(query, joint=True)
    assert mean == pytest.approx(gain.T @ values, abs=1e-3)
    assert covariance == pytest.approx(correlation("se", query, query) + 1e7 - gain.T @ link, abs=1e-3)


def test_units_offset_and_origin_change_nothing():
    field, rng, shift = waves(2, 1.5), np.random.default_rng(2), np.array([612_000.0, 5_120_000.0])
    plain = AreaSearch(Regions.grid((0, 0, 8, 6), 1), above=0.5)
    other = AreaSearch(Regions.grid((*shift, *(shift + np.array([400, 300]))), 50), above=1000 + 0.5e-3)
    for _ in range(30):
        point = plain.ask()
        assert other.ask() == pytest.approx(shift + 50 * point, abs=1e-3)
        value = field(point) + 0.05 * rng.standard_normal()
        plain.tell(point, value)
        other.tell(shift + 50 * point, 1000 + 1e-3 * value)
    assert plain.flagged.any() and other.probability == pytest.approx(plain.probability, abs=1e-4)


def test_verdicts_hold_on_smooth_and_skewed_fields():
    right = wrong = positives = missed = clears = covered = 0
    for seed in range(8):
        smooth = waves(seed, 1.5)
        field = (lambda p, f=smooth: np.exp(f(p))) if seed % 2 else smooth
        truth = true_means(paper_search(8), field)
        limit = np.quantile(truth, 0.8)
        search = survey(AreaSearch(Regions.grid((0, 0, 8, 8), 1), above=limit, seed=seed), field, 45, seed, 0.05)
        positive, (low, high) = truth > limit, search.interval(0.9)
        right, wrong = right + (search.flagged & positive).sum(), wrong + (search.flagged & ~positive).sum()
        positives, clears = positives + positive.sum(), clears + search.clear.sum()
        missed, covered = missed + (search.clear & positive).sum(), covered + ((low < truth) & (truth < high)).mean()
    assert right > 0.7 * positives and wrong < 0.1 * right and missed < 0.05 * clears
    assert covered / 8 > 0.8


def test_intervals_agree_with_probabilities():
    search = survey(paper_search(model=None), lambda p: np.exp(waves(3)(p)), 25)
    low, high = search.interval(0.8)
    assert stats.norm.cdf(search.posterior.excess(low, 0.0)) == pytest.approx(0.9, abs=1e-3)
    assert stats.norm.cdf(search.posterior.excess(high, 0.0)) == pytest.approx(0.1, abs=1e-3)


def test_it_learns_direction_and_noise():
    rng = np.random.default_rng(4)
    points = rng.uniform(0, 10, (300, 2))
    stretched = np.column_stack([points @ [0.5, np.sqrt(3) / 2] / 4, points @ [-np.sqrt(3) / 2, 0.5]])
    search = paper_search(10, model=None)
    search.tell(points, 7 + waves(4)(stretched) + 0.1 * rng.standard_normal(300))
    fitted = search.fitted
    assert fitted.is_fixed and fitted.angle == 60 and fitted.aspect == pytest.approx(4)
    assert 0.05 < fitted.noise_std < 0.2


@pytest.mark.parametrize(("level", "verdict"), [(3.0, "flagged"), (0.0, "clear"), (1.0, "undecided")])
def test_flat_water(level, verdict):
    search = survey(paper_search(model=None), lambda point: level, 30, noise=0)
    assert set(search.verdicts) == {verdict}
    assert search.mean == pytest.approx(level)


def test_no_verdict_before_the_pilot_from_one_spot_or_far_from_all_readings():
    search = survey(paper_search(10, model=None), lambda point: 9.0, 5)
    assert search.in_pilot and set(search.verdicts) == {"undecided"}

    moored = paper_search(10, model=None)
    moored.tell([(5, 5)] * 100, np.random.default_rng(0).normal(9, 0.1, 100))
    assert set(moored.verdicts) == {"undecided"}

    one_lane = paper_search(10, model=None)
    one_lane.tell(square_lattice(10, 30)[:30], np.full(30, -9.0))
    assert set(one_lane.verdicts[:10]) == {"clear"} and set(one_lane.verdicts[40:]) == {"undecided"}
    assert one_lane.expected_unflagged > 5


def test_it_learns_in_three_dimensions():
    layers = [(x, y, z, x + 50, y + 50, z + 1) for z in range(3) for y in (0, 50, 100) for x in (0, 50, 100)]
    search = survey(AreaSearch(Regions.boxes(layers), below=6), lambda point: 9 - 1.5 * point[2], 40)
    assert list(search.verdicts) == ["clear"] * 18 + ["flagged"] * 9


def test_thinning_keeps_the_total_weight_and_fits_come_ever_more_rarely():
    weights = np.random.default_rng(6).gamma(0.5, size=200)
    kept, chance = thin(weights, 20)
    assert len(kept) == 20 and weights.argmax() in kept
    assert (weights[kept] / chance).sum() == pytest.approx(weights.sum(), rel=0.01)
    assert last_fit(3) == 0 and len({last_fit(count) for count in range(2000)}) < 40


@pytest.mark.parametrize("freedom", [5, 30, 400, np.inf])
def test_the_quick_student_tail_equals_scipys(freedom):
    t = np.linspace(0, 6, 61)
    assert _student_tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), abs=1e-4)

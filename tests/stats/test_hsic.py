import numpy as np
import pytest
from causallearn.utils.KCI.KCI import KCI_UInd
from scipy import stats
from scipy.spatial.distance import cdist

from recausal.stats.hsic import (
    compute_gram_moments,
    compute_kernel_features,
    compute_log_gamma_tail,
    compute_pairwise_hsic,
    run_gamma_test,
    run_low_rank_hsic_test,
    run_multivariate_hsic_test,
    scale_by_median_distance,
)

DISTRIBUTIONS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "ties": lambda rng, shape: rng.poisson(1.5, shape).astype(float),
    "one outlier": lambda rng, shape: rng.normal(size=shape) + 50 * (np.arange(shape[0]) == 7)[:, None],
}


def compute_reference_hsic(x, y):
    """Return the statistic and the log p-value by their definitions, from dense Gram matrices."""
    n = len(x)
    centring_matrix = np.eye(n) - 1 / n
    gram_matrices = [np.exp(-cdist(points, points, "sqeuclidean")) for points in (x, y)]
    centred_matrices = [centring_matrix @ matrix @ centring_matrix for matrix in gram_matrices]
    statistic = np.trace(centred_matrices[0] @ gram_matrices[1]) / n**2
    mean = np.prod([1 - (matrix.sum() - n) / (n * (n - 1)) for matrix in gram_matrices]) / n
    variance_factor = 2 * (n - 4) * (n - 5) / (n * (n - 1) * (n - 2) * (n - 3))
    variance = variance_factor * np.prod([(matrix**2).mean() for matrix in centred_matrices])
    return statistic, stats.gamma.logsf(statistic, mean**2 / variance, scale=variance / mean)


def run_scalar_test(x, y):
    return run_low_rank_hsic_test(compute_kernel_features(x), compute_kernel_features(y))


@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_low_rank_and_multivariate_tests_match_the_definition(distribution, slope):
    points = DISTRIBUTIONS[distribution](np.random.default_rng(0), (333, 4))
    x = points[:, :3]
    y = points[:, 3:] + slope * points[:, :1]
    scaled_x = scale_by_median_distance(x)
    scaled_y = scale_by_median_distance(y)

    scalar_result = run_scalar_test(x[:, 0], y[:, 0])
    multivariate_result = run_multivariate_hsic_test(scaled_x, scaled_y)

    expected_scalar_result = compute_reference_hsic(x[:, :1] / x[:, 0].std(), y / y.std())
    np.testing.assert_allclose(scalar_result, expected_scalar_result, rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(multivariate_result, compute_reference_hsic(scaled_x, scaled_y), rtol=2e-3, atol=1e-7)


def test_pairwise_hsic_of_rotated_features_matches_individual_tests():
    row_count = 300
    rank = 6
    x, y, z = np.random.default_rng(0).random((3, row_count))
    features = np.array([compute_kernel_features(values)[:rank] for values in (x, y + x / 3, z)])
    rotated_features = stats.ortho_group.rvs(rank, random_state=0) @ features

    (statistics,) = compute_pairwise_hsic(rotated_features[:1], rotated_features[1:])

    x_moments = compute_gram_moments(rotated_features[0])
    assert len(statistics) == 2
    for index, statistic in enumerate(statistics, 1):
        result = run_gamma_test(statistic, row_count, x_moments, compute_gram_moments(rotated_features[index]))
        np.testing.assert_allclose(result, run_low_rank_hsic_test(features[0], features[index]))


def test_p_value_matches_causal_learn():
    x, y = np.random.default_rng(1).normal(size=(2, 600, 1))
    y += 0.25 * x
    reference_test = KCI_UInd(est_width="manual", kwidthx=0.5**0.5, kwidthy=0.5**0.5)

    expected_p_value, _ = reference_test.compute_pvalue(x, y)

    assert 0.001 < expected_p_value < 0.5
    assert run_scalar_test(x[:, 0], y[:, 0]).p_value == pytest.approx(expected_p_value, rel=0.06)


@pytest.mark.parametrize("distribution", ["uniform", "ties", "heavy tails"])
def test_rejection_rate_under_independence_matches_significance_level(distribution):
    significance_level = 0.05
    rng = np.random.default_rng(2)
    p_values = []
    for _ in range(600):
        x = DISTRIBUTIONS[distribution](rng, (300, 3))
        y = rng.uniform(size=(300, 1))
        scalar_result = run_scalar_test(x[:, 0], y[:, 0])
        multivariate_result = run_multivariate_hsic_test(scale_by_median_distance(x), scale_by_median_distance(y))
        p_values.append([scalar_result.p_value, multivariate_result.p_value])

    rejection_rates = np.mean(np.array(p_values) < significance_level, axis=0)
    np.testing.assert_allclose(rejection_rates, significance_level, atol=0.027)


def test_log_gamma_tail_is_accurate_where_the_probability_underflows():
    assert compute_log_gamma_tail(shape=2, x=5000) == pytest.approx(np.log(5001) - 5000)
    assert compute_log_gamma_tail(shape=3, x=900) == pytest.approx(np.log(1 + 900 + 900**2 / 2) - 900)


def test_constant_variable_has_p_value_one():
    assert run_scalar_test(np.ones(50), np.arange(50)).p_value == 1

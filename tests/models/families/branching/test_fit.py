import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from tests.models.families.branching.helpers import fit_node

pytestmark = pytest.mark.xdist_group("branching")


def compute_parent_penalty(row_count):
    """Return BIC's penalty, plus the log of the number of columns."""
    return np.log(row_count) / 2 + np.log(2)


@pytest.mark.parametrize("mean_count", [3, 100])
def test_fit_reaches_maximum_found_by_scipy(mean_count):
    row_count = 1000
    rng = np.random.default_rng(0)
    x = rng.poisson(mean_count * rng.uniform(0.5, 1.5, row_count))
    y = rng.binomial(x, 0.6) + rng.poisson(mean_count / 5, row_count)
    survivor_counts = np.arange(x.max() + 1)[:, None]

    def compute_negative_log_likelihood(theta):
        alpha, relative_noise_mean = theta
        noise_probabilities = stats.poisson.pmf(y - survivor_counts, mean_count * relative_noise_mean)
        joint_probabilities = stats.binom.pmf(survivor_counts, x, alpha) * noise_probabilities
        return -np.log(joint_probabilities.sum(axis=0)).sum()

    node = fit_node(y, x)

    reference = optimize.minimize(compute_negative_log_likelihood, [0.6, 0.2], method="Nelder-Mead")
    assert node.evidence == pytest.approx(-reference.fun - compute_parent_penalty(row_count), abs=0.05)
    assert node.alpha[0] == pytest.approx(reference.x[0], abs=0.003)


def test_node_without_noise_has_binomial_likelihood():
    row_count = 3000
    rng = np.random.default_rng(0)
    x = rng.negative_binomial(6, 0.65, row_count)
    y = rng.binomial(x, rng.beta(4, 0.3, row_count))

    node = fit_node(y, x)

    expected_log_likelihood = stats.binom.logpmf(y, x, y.sum() / x.sum()).sum()
    assert node.converged
    assert node.evidence + compute_parent_penalty(row_count) == pytest.approx(expected_log_likelihood, abs=0.5)


@pytest.mark.parametrize("has_parent", [False, True])
def test_bernoulli_noise_reaches_true_likelihood(has_parent):
    row_count = 5000
    rng = np.random.default_rng(0)
    parent_counts = rng.binomial(1, 0.4, row_count) * has_parent
    y = rng.binomial(parent_counts, 0.3) + rng.binomial(1, 0.35, row_count)
    x = parent_counts if has_parent else rng.poisson(1, row_count)

    node = fit_node(y, x, has_parent)

    true_probabilities = sum(
        stats.binom.pmf(y - noise, parent_counts, 0.3) * stats.binom.pmf(noise, 1, 0.35) for noise in (0, 1)
    )
    log_likelihood = node.logpdf(pd.DataFrame({"x": x, "y": y})).sum()
    assert node.converged
    assert log_likelihood == pytest.approx(np.log(true_probabilities).sum(), abs=3)

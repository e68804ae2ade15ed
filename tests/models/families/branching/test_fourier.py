import numpy as np
import pytest
from scipy import stats

from recausal.models.families.branching.fourier import PROBABILITY_FLOOR, compute_count_probabilities


def compute_reference_probabilities(counts, alpha, noise_pmf):
    probabilities = []
    for child_count, *parent_counts in counts:
        pmf = noise_pmf
        for parent_count, probability in zip(parent_counts, alpha):
            pmf = np.convolve(pmf, stats.binom.pmf(np.arange(parent_count + 1), parent_count, probability))
        probabilities.append(pmf[child_count])
    return np.array(probabilities)


@pytest.mark.parametrize("alpha", [[], [0.5], [0.2, 1.0, 0.7]])
@pytest.mark.parametrize("mean_count", [0.3, 8, 1500])
def test_probabilities_and_derivatives_match_direct_convolution(mean_count, alpha):
    row_count = 25
    rng = np.random.default_rng(0)
    alpha = np.array(alpha, float)
    parent_counts = rng.poisson(mean_count * rng.exponential(size=(row_count, len(alpha))))
    noise_distribution = stats.nbinom(2, 2 / (2 + mean_count))
    child_counts = rng.binomial(parent_counts, alpha).sum(axis=1) + noise_distribution.rvs(row_count, random_state=rng)
    child_counts[0] += 40  # an outlier
    counts = np.column_stack([child_counts, parent_counts]).astype(np.int32)
    noise_pmf = noise_distribution.pmf(np.arange(child_counts.max() + 1))
    noise_derivative = noise_pmf**2  # The result is linear in this row, so any values serve.

    probabilities, derivatives = compute_count_probabilities(counts, alpha, np.array([noise_pmf, noise_derivative]))

    expected_probabilities = compute_reference_probabilities(counts, alpha, noise_pmf) + PROBABILITY_FLOOR
    np.testing.assert_allclose(probabilities, expected_probabilities, rtol=1e-8, atol=1e-13)
    expected_noise_derivatives = compute_reference_probabilities(counts, alpha, noise_derivative)
    np.testing.assert_allclose(derivatives[:, -1], expected_noise_derivatives, atol=1e-12)
    if len(alpha):
        step_size = 1e-7
        step = step_size * np.eye(len(alpha))[0]
        forward_probabilities = compute_reference_probabilities(counts, alpha + step, noise_pmf)
        backward_probabilities = compute_reference_probabilities(counts, alpha - step, noise_pmf)
        expected_alpha_derivatives = (forward_probabilities - backward_probabilities) / (2 * step_size)
        np.testing.assert_allclose(derivatives[:, 0], expected_alpha_derivatives, rtol=1e-4, atol=1e-7)

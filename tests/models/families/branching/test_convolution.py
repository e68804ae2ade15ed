import numba
import numpy as np
import pytest

from recausal.models.families.branching.convolution import evaluate_small_counts
from recausal.models.families.branching.fourier import compute_count_probabilities
from recausal.models.families.branching.noise import OVERDISPERSED, compute_noise_log_pmf

pytestmark = pytest.mark.xdist_group("branching")


@numba.njit
def run_direct_convolution(counts, alpha, noise_table):
    log_probabilities = np.empty(counts.shape[1], np.float32)
    row_scores = np.empty((len(alpha) + 2, counts.shape[1]), np.float32)
    row_count = evaluate_small_counts(counts, alpha, noise_table, log_probabilities, row_scores)
    return log_probabilities[:row_count], row_scores[:, :row_count]


@pytest.mark.parametrize(
    ("mean_count", "alpha", "is_every_row_small"),
    [(2, [], True), (0.5, [0.5], True), (3, [0.2, 0.9, 1e-6, 0.6], True), (25, [0.3, 0.4], False), (9, [0.97], False)],
)
def test_small_counts_match_fourier_sum_and_large_counts_are_skipped(mean_count, alpha, is_every_row_small):
    row_count = 640
    rng = np.random.default_rng(0)
    alpha = np.array(alpha, float)
    parent_counts = rng.poisson(mean_count * rng.exponential(size=(row_count, len(alpha))))
    child_counts = rng.binomial(parent_counts, alpha).sum(axis=1) + rng.poisson(mean_count, row_count)
    counts = np.column_stack([child_counts, parent_counts]).astype(np.int32)
    counts = counts[np.argsort(counts[:, 0])]
    log_pmf, *log_pmf_derivatives = compute_noise_log_pmf(OVERDISPERSED, np.log(mean_count), 0.3, counts[-1, 0] + 1)
    noise_table = np.exp(log_pmf) * np.array([np.ones_like(log_pmf), *log_pmf_derivatives])

    log_probabilities, row_scores = run_direct_convolution(
        np.ascontiguousarray(counts.T, np.float32), alpha, noise_table
    )

    convolved_row_count = len(log_probabilities)
    if is_every_row_small:
        assert convolved_row_count == row_count
    else:
        assert 300 < convolved_row_count < row_count
    probabilities, derivatives = compute_count_probabilities(counts[:convolved_row_count], alpha, noise_table)
    np.testing.assert_allclose(log_probabilities, np.log(probabilities), atol=1e-5)
    np.testing.assert_allclose(row_scores, derivatives.T / probabilities, rtol=1e-4, atol=1e-4)

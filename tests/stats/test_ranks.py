import numpy as np
from scipy import stats

from recausal.data.column import Column
from recausal.stats.ranks import compute_level_midranks, compute_scaled_midranks, compute_standardised_ranks

TIED_VALUES = np.random.default_rng(0).poisson(3, 200).astype(float)


def test_midranks_of_tied_values_match_scipy():
    expected = stats.rankdata(TIED_VALUES) - 0.5
    _, level_indices, level_counts = np.unique(TIED_VALUES, return_inverse=True, return_counts=True)

    np.testing.assert_allclose(compute_level_midranks(level_counts)[level_indices], expected)
    np.testing.assert_allclose(compute_scaled_midranks(TIED_VALUES), expected / len(TIED_VALUES))


def test_standardised_ranks_match_scipy_and_keep_missing_values():
    values = TIED_VALUES.copy()
    values[::7] = np.nan

    ranks = compute_standardised_ranks(Column.from_values("x", "count", values))

    expected = stats.zscore(stats.rankdata(values, nan_policy="omit"), nan_policy="omit")
    np.testing.assert_allclose(ranks, expected, atol=1e-12)

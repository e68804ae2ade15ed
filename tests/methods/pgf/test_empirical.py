import numpy as np
import pytest

from recausal.methods.pgf.empirical import EmpiricalPGF
from recausal.stats.frequency_table import FrequencyTable
from tests.models.families.branching.helpers import sample_example_counts


def test_derivatives_and_effective_sample_size_match_direct_sums():
    z = 0.3
    counts = sample_example_counts()[:2000]
    unique_rows, weights = FrequencyTable.from_rows(counts)
    frequencies = weights[:, None] / len(counts)

    derivatives, effective_fractions = EmpiricalPGF(unique_rows).compute_derivatives(
        np.array([[2, 0]]), z, frequencies, max_order=2
    )

    row_weights = z ** (counts[:, 1] + counts[:, 3])
    expected_derivative = np.mean(row_weights * counts[:, 2] * (counts[:, 2] - 1) * counts[:, 0])
    assert derivatives[0, 0, 2, 1] == pytest.approx(expected_derivative)
    assert effective_fractions[0] * len(counts) == pytest.approx(row_weights.sum() ** 2 / (row_weights**2).sum())

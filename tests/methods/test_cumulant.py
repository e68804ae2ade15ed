import numpy as np
import pytest

from recausal.methods.cumulant import compute_path_cumulants
from recausal.models.families.branching.theory import compute_path_cumulant
from recausal.stats.frequency_table import FrequencyTable
from tests.methods.case_studies import fit_case_study
from tests.models.families.branching.helpers import EXAMPLE_MODEL, sample_example_counts


def test_triangle_is_oriented_towards_its_sink():
    assert "x1>x3" in fit_case_study("cumulant", [[1, 2], [1, 3], [2, 3]])


@pytest.mark.parametrize(("cause", "effect"), [(1, 2), (2, 1), (1, 0)])
def test_sample_path_cumulants_match_closed_form(cause, effect):
    unique_rows, weights = FrequencyTable.from_rows(sample_example_counts())
    frequencies = weights[:, None] / weights.sum()

    lambdas = compute_path_cumulants(unique_rows[:, cause], unique_rows[:, effect], frequencies, max_order=3)

    expected = [compute_path_cumulant(EXAMPLE_MODEL, cause, effect, order) for order in (1, 2, 3)]
    np.testing.assert_allclose(lambdas[1:, 0], expected, atol=0.04)

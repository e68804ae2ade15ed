import numpy as np
import pytest

from recausal.datasets.generators.mixed import generate_mixed_problem


@pytest.mark.parametrize(("at_random", "expected_complete_column_count"), [(False, 0), (True, 1)])
def test_missing_values_have_requested_fraction_and_leave_other_values_unchanged(
    at_random, expected_complete_column_count
):
    missing_fraction = 0.2
    complete_data = generate_mixed_problem(np.random.default_rng(0)).data.astype(object)

    data = generate_mixed_problem(np.random.default_rng(0), gaps=missing_fraction, gaps_depend=at_random).data

    assert data.isna().mean(axis=None) == pytest.approx(missing_fraction, abs=0.01)
    assert data.notna().all().sum() == expected_complete_column_count
    assert data.astype(object).fillna(complete_data).eq(complete_data).all(axis=None)

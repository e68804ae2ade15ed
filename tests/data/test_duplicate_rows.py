import numpy as np
import pandas as pd
import pytest

from recausal.data.duplicate_rows import find_first_occurrence_indices
from recausal.datasets.generators.branching import generate_branching_problem


def generate_tables_with_random_ties():
    rng = np.random.default_rng(0)
    latent_factor = rng.normal(size=(3000, 1))
    bits = rng.integers(2, size=(2000, 5))
    yield generate_branching_problem(rng, 10, 5000).data
    yield pd.DataFrame(latent_factor + rng.normal(0, 0.3, (3000, 25)) > 0)
    yield pd.DataFrame(np.round(latent_factor + rng.normal(0, 0.05, (3000, 2)), 2))
    yield pd.DataFrame(bits).assign(parity=bits.sum(axis=1) % 2)
    yield pd.DataFrame(rng.exponential(size=(500, 2)) * (rng.random((500, 1)) < 0.6))


@pytest.mark.parametrize("table", list(generate_tables_with_random_ties()))
def test_randomly_equal_rows_are_not_duplicates(table):
    assert table.duplicated().sum() > 100
    np.testing.assert_array_equal(find_first_occurrence_indices(table), np.arange(len(table)))


def test_discrete_table_repeated_three_times_keeps_original_row_frequencies():
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(300, 3)))
    repeated_table = pd.concat([table] * 3)

    retained_mask = find_first_occurrence_indices(repeated_table) == np.arange(len(repeated_table))

    assert repeated_table[retained_mask].value_counts().sort_index().equals(table.value_counts().sort_index())


def test_frequent_row_is_retained_in_table_with_duplicates():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)))
    table.iloc[:100] = 0

    first_occurrence_indices = find_first_occurrence_indices(pd.concat([table, table[250:]]))

    assert len(set(first_occurrence_indices)) == 300

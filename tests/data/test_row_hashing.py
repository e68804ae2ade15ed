import numpy as np

from recausal.data.row_hashing import combine_hashes, hash_rows

COLUMNS = list(np.random.default_rng(0).integers(-1, 6, size=(3, 2000), dtype=np.int32))


def test_hashes_are_equal_exactly_for_equal_rows():
    rows = np.column_stack(COLUMNS)

    hashes = hash_rows(COLUMNS)

    np.testing.assert_array_equal(hashes[:, None] == hashes, (rows[:, None] == rows).all(axis=2))


def test_hashes_depend_on_seed_and_column_order():
    first_column, second_column, _ = COLUMNS
    hashes = hash_rows([first_column, second_column])

    assert (hash_rows([first_column, second_column], seed=1) != hashes).all()
    np.testing.assert_array_equal(hash_rows([second_column, first_column]) == hashes, first_column == second_column)


def test_combining_one_more_column_gives_hash_of_all_columns():
    np.testing.assert_array_equal(combine_hashes(hash_rows(COLUMNS[:2]), COLUMNS[2]), hash_rows(COLUMNS))

import numpy as np
import pytest

from recausal.data.column import Column
from recausal.data.dataset import Dataset


def build_column(name, values):
    return Column.from_values(name, "measurement", np.array(values, float))


@pytest.fixture
def dataset():
    columns = [build_column("a", [1, 2, 3, 4]), build_column("b", [5, np.nan, 5, 6])]
    return Dataset.from_columns(columns, group_indices=np.array([0, 0, 1, 2]))


def test_selected_rows_keep_masks_source_indices_and_groups_aligned(dataset):
    subset = dataset.select_rows(np.array([3, 1, 0])).select_rows(np.array([True, True, False]))

    assert subset.row_count == 2
    assert subset.columns[0].values.tolist() == [4, 2]
    assert subset.columns[0].levels.tolist() == [1, 2, 3, 4]
    assert subset.observed_masks[1].tolist() == [True, False]
    assert subset.source_row_indices.tolist() == [3, 1]
    assert subset.group_indices.tolist() == [2, 0]


def test_selected_and_appended_columns_keep_their_observed_masks(dataset):
    extended_dataset = dataset.select_columns([1, 0]).append_columns([build_column("c", [np.nan, np.nan, 1, 2])])

    assert extended_dataset.names == ["b", "a", "c"]
    assert [mask.sum() for mask in extended_dataset.observed_masks] == [3, 4, 2]
    assert dataset.select_columns([0]).is_complete


def test_imputed_values_stay_marked_as_unobserved(dataset):
    imputed_dataset = dataset.replace_columns([dataset.columns[0], build_column("b", [5, 6, 5, 6])])

    assert imputed_dataset.columns[1].values.tolist() == [5, 6, 5, 6]
    assert imputed_dataset.observed_masks[1].tolist() == [True, False, True, True]
    assert not imputed_dataset.is_complete


def test_column_with_one_observed_level_within_mask_is_constant(dataset):
    assert dataset.find_non_constant_columns([1, 0], np.array([True, True, True, False])) == [0]
    assert dataset.find_non_constant_columns([1, 0], np.ones(4, bool)) == [1, 0]


@pytest.mark.parametrize(("expected_levels", "expected_kind"), [([1, 4], "binary"), ([1, 3, 4], "measurement")])
def test_extracted_subset_drops_unused_levels_and_is_binary_with_two(dataset, expected_levels, expected_kind):
    row_mask = np.isin(dataset.columns[0].values, expected_levels)

    (column,) = dataset.extract_subset([0], row_mask).columns

    assert column.levels.tolist() == expected_levels
    assert column.kind == expected_kind

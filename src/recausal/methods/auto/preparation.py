"""The size limits of `auto`, and the rows that its search excludes."""

import numpy as np
import pandas as pd

from recausal.data.column_validation import format_first_location
from recausal.data.dataset import Dataset
from recausal.data.duplicate_rows import find_first_occurrence_indices
from recausal.data.outliers import find_outlier_rows
from recausal.data.table import validate_size_limits
from recausal.methods.likelihood.post_nonlinear import PostNonlinearLikelihood
from recausal.runtime.errors import InputError

MAX_TOTAL_LEVEL_COUNT = 3000  # over all categorical columns. The Gram matrix is quadratic in it.
MIN_RETAINED_LEVEL_COUNT = 3


def validate_dataset_size(dataset: Dataset) -> None:
    """Raise an InputError if the bases of `dataset` would take too much memory."""
    limits = PostNonlinearLikelihood.needs
    if all(column.kind != "measurement" for column in dataset.columns):
        limits = limits._replace(most_rows=dataset.row_count)
    validate_size_limits(dataset.row_count, sum(not column.is_discrete for column in dataset.columns), limits)
    level_count = sum(len(column.levels) for column in dataset.columns if column.kind == "category")
    if level_count > MAX_TOTAL_LEVEL_COUNT:
        raise InputError(
            f"The categorical columns have {level_count:,} labels in all, and the limit is {MAX_TOTAL_LEVEL_COUNT:,}. "
            "Merge rare labels, or choose fewer columns."
        )


def _exclude_rows(dataset: Dataset, excluded_mask: np.ndarray) -> Dataset | None:
    """Return the other rows, or None if no row is excluded or a column would lose nearly all its levels."""
    if not excluded_mask.any():
        return None
    subset = dataset.select_rows(~excluded_mask)
    columns = [column.remove_unused_levels() for column in subset.columns]
    for column, full_column in zip(columns, dataset.columns):
        if len(column.levels) < min(len(full_column.levels), MIN_RETAINED_LEVEL_COUNT):
            return None
    return subset.replace_columns(columns)


def exclude_duplicates_and_outliers(dataset: Dataset, frame: pd.DataFrame) -> tuple[Dataset, list[str]]:
    """Return `dataset`, which encodes `frame`, without duplicate rows and outlier rows, and a note on each of those."""
    notes = []
    duplicate_mask = find_first_occurrence_indices(frame, dataset.group_indices) != dataset.source_row_indices
    if subset := _exclude_rows(dataset, duplicate_mask):
        notes.append(
            f"Duplicate rows were counted once, first {format_first_location(frame.iloc[:, 0], duplicate_mask)}."
        )
        dataset = subset
    outlier_mask = np.zeros(dataset.row_count, bool)
    outlier_mask[find_outlier_rows(dataset.columns)] = True
    if subset := _exclude_rows(dataset, outlier_mask):
        location = format_first_location(frame.iloc[dataset.source_row_indices, 0], outlier_mask)
        notes.append(f"Outlier rows were excluded, first {location}.")
        dataset = subset
    return dataset, notes

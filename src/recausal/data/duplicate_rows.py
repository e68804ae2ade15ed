"""Detection of rows that were entered more than once, as opposed to rows that are equal at random."""

import numpy as np
import pandas as pd

from recausal.data.row_hashing import hash_rows

MIN_UNIQUE_ROW_COUNT = 20  # With fewer unique rows, any number of repeats can be random.
# The count of repeated rows must reach MIN_EXCESS_DUPLICATE_COUNT + MIN_DUPLICATE_RATIO * its random expectation.
MIN_EXCESS_DUPLICATE_COUNT = 5
MIN_DUPLICATE_RATIO = 3.0
# A row that exceeds the median repeat count by this factor, such as one of all zeros, is a point mass and is kept.
FREQUENT_ROW_FACTOR = 10


def _hash_level_indices(level_indices: np.ndarray, column_index: int) -> np.ndarray:
    """Return one column's term of the row hashes. Terms are summed, so that one can be replaced cheaply."""
    return hash_rows([level_indices.astype(np.int32)], seed=column_index << 32)


def _estimate_random_duplicate_count(columns: list[np.ndarray], row_hashes: np.ndarray, total_row_count: int) -> float:
    """Return an approximate upper bound on the number of unique rows that repeat at random.

    `columns` holds the level indices of the unique rows, and `row_hashes` their hashes. Whatever the dependence
    between columns, random pairs of rows differ by one level in one column about as often as they are equal.
    """
    neighbour_pair_count = 0.0
    independent_tie_count = total_row_count**2 / 2
    hash_index = pd.Index(row_hashes)
    for column_index, level_indices in enumerate(columns):
        level_counts = np.bincount(level_indices + 1)
        other_column_hashes = row_hashes - _hash_level_indices(level_indices, column_index)
        neighbour_hashes = other_column_hashes + _hash_level_indices(level_indices + 1, column_index)
        tied_fraction = np.mean(level_counts[level_indices + 1] > 1)  # Without ties, random repeats are implausible.
        neighbour_pair_count += tied_fraction * np.sum(hash_index.get_indexer(neighbour_hashes) >= 0)
        independent_tie_count *= float(level_counts @ (level_counts - 1)) / len(row_hashes) ** 2
    return float(neighbour_pair_count + independent_tie_count)


def find_first_occurrence_indices(frame: pd.DataFrame, group_indices: np.ndarray | None = None) -> np.ndarray:
    """Return, for each row of `frame`, the index of the earlier row that it duplicates, or else its own index.

    Rows with different `group_indices` are never duplicates.
    """
    row_indices = np.arange(len(frame))
    if any(column.is_unique for _, column in frame.items()):
        return row_indices
    columns = [column.factorize(sort=True)[0].astype(np.int32) for _, column in frame.items()]
    if group_indices is not None:
        columns.append(group_indices)
    row_hashes = sum(_hash_level_indices(column, column_index) for column_index, column in enumerate(columns))
    unique_indices, unique_hashes = pd.factorize(row_hashes)
    frequencies = np.bincount(unique_indices)
    repeat_counts = frequencies[frequencies > 1]
    if len(frequencies) < MIN_UNIQUE_ROW_COUNT or len(repeat_counts) < MIN_EXCESS_DUPLICATE_COUNT:
        return row_indices

    row_order = np.argsort(unique_indices, kind="stable")
    source_indices = row_indices.copy()
    table_repeat_count = np.gcd.reduce(frequencies)
    if table_repeat_count > 1:  # The whole table was entered this many times.
        source_indices[row_order] = np.repeat(row_order[::table_repeat_count], table_repeat_count)
    first_indices = row_order[frequencies.cumsum() - frequencies]
    unique_row_columns = [column[first_indices] for column in columns]
    random_duplicate_count = _estimate_random_duplicate_count(unique_row_columns, unique_hashes, len(frame))
    if len(repeat_counts) < MIN_EXCESS_DUPLICATE_COUNT + MIN_DUPLICATE_RATIO * random_duplicate_count:
        return source_indices
    frequent_row_mask = frequencies[unique_indices] > FREQUENT_ROW_FACTOR * np.median(repeat_counts)
    return np.where(frequent_row_mask, source_indices, first_indices[unique_indices])

"""Detection of outlier rows, any one of which could create, mask or reverse an edge."""

from collections.abc import Sequence

import numpy as np

from recausal.data.column import Column

MAX_OUTLIER_FRACTION = 0.02
MIN_TAIL_ROW_COUNT = 2  # This many rows can be outliers, however small the table.
INNER_TAIL_SIZE_FACTOR = 5  # The tail's scale is estimated from this multiple of the maximum outlier count.
OUTLIER_THRESHOLD_ODDS = 100  # Odds against any row exceeding the threshold, if the tail is exponential.


def _compute_max_outlier_count(row_count: int) -> int:
    return max(MIN_TAIL_ROW_COUNT, int(MAX_OUTLIER_FRACTION * row_count))


def _compute_threshold_excess(values: np.ndarray, sorted_sample: np.ndarray) -> np.ndarray:
    """Return `values` minus the upper outlier threshold of `sorted_sample`, in units of its exponential tail scale."""
    outer_count = _compute_max_outlier_count(len(sorted_sample))
    inner_count = min(INNER_TAIL_SIZE_FACTOR * outer_count, len(sorted_sample) // 2)
    outer_quantile = sorted_sample[-1 - outer_count]
    # Ties could give a scale of zero, so the inner quantile is at most the next lower value.
    next_lower_value = sorted_sample[max(np.searchsorted(sorted_sample, outer_quantile) - 1, 0)]
    inner_quantile = min(sorted_sample[-1 - inner_count], next_lower_value)
    tail_scale = (outer_quantile - inner_quantile) / np.log(inner_count / outer_count)
    if tail_scale > 0:
        return (values - outer_quantile) / tail_scale - np.log(OUTLIER_THRESHOLD_ODDS * outer_count)
    return np.full(len(values), -np.inf)


def find_outlier_rows(columns: Sequence[Column]) -> np.ndarray:
    """Return the indices of the rows with an outlier in any numeric one of `columns`, the most extreme first."""
    row_count = len(columns[0].level_indices)
    row_excess = np.zeros(row_count)
    for column in columns:
        if column.labels or len(column.levels) <= 2 * MIN_TAIL_ROW_COUNT + 1:
            continue
        levels = column.levels / np.abs(column.levels).max()  # Differences of huge values could overflow.
        sorted_sample = np.repeat(levels, column.level_counts)
        upper_excess = _compute_threshold_excess(levels, sorted_sample)
        lower_excess = _compute_threshold_excess(-levels, -sorted_sample[::-1])
        level_excess = np.append(np.maximum(upper_excess, lower_excess), 0.0)  # The last entry is for missing values.
        row_excess = np.maximum(row_excess, level_excess[column.level_indices])
    outlier_indices = np.flatnonzero(row_excess > 0)
    outlier_order = np.argsort(-row_excess[outlier_indices], kind="stable")
    return outlier_indices[outlier_order][: _compute_max_outlier_count(row_count)]

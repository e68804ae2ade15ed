"""Detection of autocorrelated rows, as in a time series, that does not flag a table which is merely sorted.

Sorting makes each column a trend in the row index plus independent noise. The trend is smooth except where a sort key
changes. Second differences remove it, and then have the same mean square (roughness) at every lag. Those of a time
series do not. A run is a block of consecutive rows in which the sort keys are constant.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from recausal.data.column import Column
from recausal.stats.ranks import compute_standardised_ranks

AUTOCORRELATION_Z_THRESHOLD = 3.3  # at lag 1
ONE_COLUMN_ROUGHNESS_Z_THRESHOLD = 5.0
TWO_COLUMN_ROUGHNESS_Z_THRESHOLD = 3.0
TRUNCATION_Z_THRESHOLD = 2.0  # An autocorrelation function is truncated at the first lag below this.
MIN_ROUGHNESS_FRACTION = 1e-3  # of the column's variance
MAX_KEY_ROUGHNESS_RATIO = 10  # The roughness of a function of a sort key, relative to that of the key.
MIN_KEY_CHANGE_COUNT = 10  # Within very short runs, a column with fewer changes can be sorted by coincidence.
MIN_LONG_LAG = 4
ROWS_PER_LAG = 200
MIN_MEAN_RUN_LENGTH = 12  # in rows
MIN_WINDOW_COUNT = 15


def is_autocorrelated(standardised_values: np.ndarray) -> bool:
    """Return whether the lag-1 autocorrelation is significant. NaN marks a missing value."""
    products = standardised_values[1:] * standardised_values[:-1]
    return bool(abs(np.nansum(products)) > AUTOCORRELATION_Z_THRESHOLD * np.sqrt(np.isfinite(products).sum()))


def compute_autocorrelations(series: np.ndarray) -> np.ndarray:
    """Return the autocorrelations from lag 1 to just before the first insignificant lag.

    `series` has mean 0, and NaN for a missing value.
    """
    observed_mask = np.isfinite(series)
    fft_length = fft.next_fast_len(2 * len(series), real=True)
    power_spectrum = np.abs(fft.rfft(np.nan_to_num(series), fft_length)) ** 2
    covariances = fft.irfft(power_spectrum)[: len(series)]
    correlations = covariances[1:] / (covariances[0] * observed_mask.mean() + np.finfo(float).tiny)
    threshold = TRUNCATION_Z_THRESHOLD / np.sqrt(observed_mask.sum())
    return correlations[: np.argmax(np.abs(correlations) < threshold)]


def _is_sort_key(column: Column, boundary_mask: np.ndarray) -> bool:
    """Return whether each run is sorted by `column`. Labels may have any order, and missing values be at either end.

    `boundary_mask[i]` is true if a run ends at row i.
    """
    run_indices = np.append(0, boundary_mask.cumsum())
    change_indices = np.flatnonzero((np.diff(column.level_indices) != 0) & ~boundary_mask)
    if len(change_indices) < (MIN_KEY_CHANGE_COUNT if boundary_mask.mean() > 1 / 2 else 1):
        return False
    if column.labels:
        run_level_ids = run_indices * (len(column.levels) + 1) + column.level_indices
        return len(np.unique(run_level_ids)) == len(change_indices) + run_indices[-1] + 1
    differences = np.diff(column.values)[change_indices]
    return not ((differences > 0).any() and (differences < 0).any())


def _detect_sort_keys(columns: Sequence[Column]) -> tuple[list[Column], np.ndarray]:
    """Return the table's sort keys, and each row's run index under the leading keys that give long runs."""
    sort_keys = list[Column]()
    boundary_mask = np.zeros(len(columns[0].level_indices) - 1, bool)
    long_run_boundary_mask = boundary_mask
    while candidates := [column for column in columns if _is_sort_key(column, boundary_mask)]:
        sort_keys.append(min(candidates, key=lambda column: len(column.levels)))
        boundary_mask = boundary_mask | (np.diff(sort_keys[-1].level_indices) != 0)
        if boundary_mask.mean() <= 1 / MIN_MEAN_RUN_LENGTH:
            long_run_boundary_mask = boundary_mask
    return sort_keys, np.append(0, long_run_boundary_mask.cumsum())


def _compute_squared_second_differences(column: Column, run_indices: np.ndarray) -> np.ndarray:
    """Return the squared second differences of the ranks within runs, in units of the variance of the ranks.

    The shape is (2, window_count), for lag 1 and a long lag.
    """
    row_count = len(run_indices)
    mean_run_length = row_count // (run_indices[-1] + 1)
    long_lag = max(MIN_LONG_LAG, min(row_count // ROWS_PER_LAG, mean_run_length // 4))
    ranks = compute_standardised_ranks(column)
    centres = long_lag + np.flatnonzero(run_indices[: -2 * long_lag] == run_indices[2 * long_lag :])
    differences = [ranks[centres - lag] - 2 * ranks[centres] + ranks[centres + lag] for lag in (1, long_lag)]
    squares = np.array(differences) ** 2 / 6
    return squares[:, np.isfinite(squares).all(axis=0)]


def _compute_roughness_z_score(squared_differences: np.ndarray, min_difference: float) -> float:
    """Return the z-score of the difference in roughness between the two lags, or 0 below `min_difference`."""
    short_lag_squares, long_lag_squares = squared_differences
    window_count = len(short_lag_squares)
    if window_count < MIN_WINDOW_COUNT:
        return 0.0
    difference = abs(long_lag_squares.mean() - short_lag_squares.mean())
    if difference < min_difference:
        return 0.0
    # Each mean is the variance, minus 4/3 of one autocovariance, plus 1/3 of another. The noise variance may drift.
    local_products = short_lag_squares[MIN_LONG_LAG:] * short_lag_squares[:-MIN_LONG_LAG]
    squared_variance = max(np.mean(local_products), short_lag_squares.mean() ** 2, 1e-12)
    return difference / np.sqrt(2 * (16 + 1) / 9 * squared_variance / window_count)


def find_autocorrelated_columns(columns: Sequence[Column]) -> list[int]:
    """Return the indices of the autocorrelated `columns`, whose rows must be in the table's original order."""
    candidate_indices = [
        index for index, column in enumerate(columns) if is_autocorrelated(compute_standardised_ranks(column))
    ]
    if len(candidate_indices) < 2:  # An edge's score is biased only if both its endpoints are autocorrelated.
        return []
    sort_keys, run_indices = _detect_sort_keys(columns)
    key_squares = [_compute_squared_second_differences(key, run_indices)[1] for key in sort_keys]
    max_key_roughness = max((squares.mean() for squares in key_squares if len(squares)), default=0.0)
    min_difference = MIN_ROUGHNESS_FRACTION + MAX_KEY_ROUGHNESS_RATIO * max_key_roughness
    z_scores = sorted(
        _compute_roughness_z_score(_compute_squared_second_differences(columns[index], run_indices), min_difference)
        for index in candidate_indices
    )
    is_significant = z_scores[-2] > TWO_COLUMN_ROUGHNESS_Z_THRESHOLD or z_scores[-1] > ONE_COLUMN_ROUGHNESS_Z_THRESHOLD
    return candidate_indices if is_significant else []

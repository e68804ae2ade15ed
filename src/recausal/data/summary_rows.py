"""Detection of totals, means and covariance matrices, which must not be analysed as observations."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from recausal.runtime.errors import InputError

SUMMARY_LABEL_PATTERN = (
    r"\s*((grand |sub-?)?totals?|sum|mean|average|avg|median|std|s\.?d\.?|st(andard|d)?\.? ?dev\w*)[.:]?\s*"
)
NUMBER_FIELD_PATTERN = re.compile(r"(?<![^\s,;|])[-+]?[\d.]+(?:[eE][-+]?\d+)?(?![^\s,;|])")
BOUNDARY_ROW_COUNT = 5  # Rows at each end of the table that are compared with the totals and means.
MIN_DATA_ROW_COUNT = 8
MAX_SUBTOTAL_SCAN_ROW_COUNT = 5000
MAX_RANDOM_MATCH_PROBABILITY = 1e-6  # A row that matches with a higher probability may be an observation.
OUT_OF_RANGE_MATCH_PROBABILITY = 1e-4  # Assumed for a match far outside the range of the column's other values.
MAX_DECIMAL_COUNT = 6
COVARIANCE_MATRIX_MESSAGE = (
    "The table looks like a covariance or correlation matrix. Edge directions cannot be estimated from one, so "
    "provide a table with one row per observation."
)


class SummaryCandidate(NamedTuple):
    """The hypothesis that the row at `row_index` holds a summary of other rows."""

    row_index: int
    expected_values: np.ndarray  # Of shape (column_count,).
    description: str  # For the error message.
    is_subtotal: bool = False  # A subtotal can be anywhere in the table, and so also in the reference sample.


def _build_summary_row_error(index: pd.Index, row_index: int, description: str) -> InputError:
    unit = "Line" if index.name == "line" else "Row"
    return InputError(f"{unit} {index[row_index]} holds {description}. Delete it, and any other summary rows.")


def validate_no_summary_labels(row_labels: pd.Series) -> None:
    """Raise an InputError if any of `row_labels` names a summary statistic, such as "Total"."""
    matches = row_labels.astype("string[pyarrow]").str.fullmatch(SUMMARY_LABEL_PATTERN, case=False)
    summary_mask = matches.fillna(False).to_numpy(bool)
    if summary_mask.any():
        row_index = int(summary_mask.argmax())
        description = f"the totals or another summary: {str(row_labels.iloc[row_index])!r}"
        raise _build_summary_row_error(row_labels.index, row_index, description)


def _compute_rounding_tolerances(row: np.ndarray) -> np.ndarray:
    """Return half a unit of the last decimal of each value in `row`."""
    steps = 10.0 ** -np.arange(MAX_DECIMAL_COUNT + 1)
    multiple_mask = np.abs(row - np.round(row / steps[:, None]) * steps[:, None]) < 1e-9
    step_indices = np.where(multiple_mask.any(axis=0), multiple_mask.argmax(axis=0), -1)
    return steps[step_indices] / 2


def _is_summary_match(
    row: np.ndarray, expected_values: np.ndarray, rounding_tolerances: np.ndarray, sample: np.ndarray
) -> bool:
    """Return whether most of `row` equals `expected_values` up to rounding, and a random match is improbable.

    That probability is estimated from the reference rows in `sample`, of shape (row_count, column_count).
    """
    tolerances = np.maximum(rounding_tolerances, 1e-3 * np.abs(expected_values))
    match_mask = np.abs(row - expected_values) <= tolerances
    if 2 * match_mask.sum() <= np.isfinite(row).sum():
        return False
    sample = sample[:, match_mask]
    expected_values = expected_values[match_mask]
    tolerances = tolerances[match_mask]
    sample_match_mask = np.abs(sample - expected_values) <= tolerances
    if sample_match_mask.all(axis=1).any():
        return False
    lower_quantiles, upper_quantiles = pd.DataFrame(sample).quantile([0.02, 0.98]).to_numpy()
    ranges = upper_quantiles - lower_quantiles
    midpoints = (lower_quantiles + upper_quantiles) / 2
    in_range_probabilities = np.maximum(sample_match_mask.mean(axis=0), 4 * tolerances / (ranges + 4 * tolerances))
    distant_mask = np.abs(expected_values - midpoints) > 2 * ranges + 4 * tolerances
    out_of_range_mask = distant_mask & ~sample_match_mask.any(axis=0)
    match_probabilities = np.where(out_of_range_mask, OUT_OF_RANGE_MATCH_PROBABILITY, in_range_probabilities)
    return match_probabilities.prod() < MAX_RANDOM_MATCH_PROBABILITY


def _generate_summary_candidates(values: np.ndarray) -> Iterator[SummaryCandidate]:
    """Yield each boundary row of `values` with the totals and means of the inner rows, and then possible subtotals."""
    row_count, column_count = values.shape
    zero_filled_values = np.nan_to_num(values)
    column_sums = zero_filled_values.sum(axis=0)
    observed_counts = np.isfinite(values).sum(axis=0)
    for top_count, bottom_count in product(range(BOUNDARY_ROW_COUNT + 1), repeat=2):
        boundary_indices = [*range(top_count), *range(row_count - bottom_count, row_count)]
        if row_count - len(boundary_indices) < MIN_DATA_ROW_COUNT:
            continue
        totals = column_sums - zero_filled_values[boundary_indices].sum(axis=0)
        inner_counts = observed_counts - np.isfinite(values[boundary_indices]).sum(axis=0)
        means = totals / np.maximum(inner_counts, 1)
        for row_index in boundary_indices:
            yield SummaryCandidate(row_index, totals, "the totals of the columns")
            yield SummaryCandidate(row_index, means, "the means of the columns")

    cumulative_sums = zero_filled_values[: min(MAX_SUBTOTAL_SCAN_ROW_COUNT, row_count - 1)].cumsum(axis=0)
    next_rows = values[1 : len(cumulative_sums) + 1]
    match_mask = np.isclose(next_rows, cumulative_sums, rtol=0.01) & (cumulative_sums != 0)
    for last_index in np.flatnonzero(2 * match_mask.sum(axis=1) > column_count).tolist():
        if last_index >= 2:
            subtotals = cumulative_sums[last_index]
            yield SummaryCandidate(last_index + 1, subtotals, "the totals of the rows above it", is_subtotal=True)


def validate_not_triangular_matrix(text: str) -> None:
    """Raise an InputError if `text` is one triangle of a matrix. Its line lengths would defeat delimiter detection."""
    number_counts = [len(NUMBER_FIELD_PATTERN.findall(line)) for line in text.splitlines() if line.strip()]
    matrix_size = max(number_counts, default=0)
    if matrix_size <= 2 or len(number_counts) > matrix_size + BOUNDARY_ROW_COUNT:
        return
    if sorted(number_counts[-matrix_size:]) == list(range(1, matrix_size + 1)):
        raise InputError(COVARIANCE_MATRIX_MESSAGE)


def _is_covariance_matrix(values: np.ndarray) -> bool:
    """Return whether `values` is symmetric with a positive diagonal. One triangle may be missing."""
    if not (len(values) == values.shape[1] > 1 and (values.diagonal() > 0).all()):
        return False
    completed_values = np.where(np.isnan(values), values.T, values)
    return np.allclose(completed_values, completed_values.T, rtol=1e-3, atol=0)


def validate_no_summary_statistics(frame: pd.DataFrame) -> None:
    """Raise an InputError if `frame` is a covariance matrix, or has a row of totals, subtotals or means."""
    values = frame.select_dtypes("number", exclude=["timedelta", "complex"]).to_numpy(float, na_value=np.nan)
    if _is_covariance_matrix(values):
        raise InputError(COVARIANCE_MATRIX_MESSAGE)
    if len(values) <= MIN_DATA_ROW_COUNT or not values.size:
        return
    if len(values) > 3 * BOUNDARY_ROW_COUNT:
        inner_sample = values[BOUNDARY_ROW_COUNT : -BOUNDARY_ROW_COUNT : len(values) // 1000 + 1]
    else:
        inner_sample = values[1:-1]
    get_tolerances = cache(lambda row_index: _compute_rounding_tolerances(values[row_index]))
    with np.errstate(all="ignore"):
        for candidate in _generate_summary_candidates(values):
            row = values[candidate.row_index]
            sample = inner_sample[(inner_sample != row).any(axis=1)] if candidate.is_subtotal else inner_sample
            tolerances = get_tolerances(candidate.row_index)
            if len(sample) and _is_summary_match(row, candidate.expected_values, tolerances, sample):
                raise _build_summary_row_error(frame.index, candidate.row_index, candidate.description)

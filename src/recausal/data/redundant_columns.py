"""Detection of columns that are deterministic functions of others, and so have no conditional density.

Each detector yields a column's name and an error message, and compares a column only with those to its left.
"""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

MIN_COMMON_ROW_COUNT = 15  # On fewer rows, two columns can agree at random.
MIN_ROWS_PER_COLUMN = 2  # With fewer, a linear combination of the other columns fits any column closely.
MAX_SAMPLE_ROW_COUNT = 2000
MAX_DIGIT_COUNT = 9
MAX_ROUNDING_VARIANCE_FRACTION = 0.003  # Of a column's variance. Coarser rounding could mask real noise.
ROUNDING_TOLERANCE_FACTOR = 1.5  # Maximum ratio of the residual variance to the variance due to rounding.


def _find_exact_linear_combinations(frame: pd.DataFrame) -> Iterator[tuple[Hashable, str]]:
    """Yield each column of the complete `frame` that is an affine function of others, unless all are binary."""
    values = frame.to_numpy()
    # One huge row would make any two columns look proportional. Centring on a row and then scaling rows prevents
    # that, and preserves every exact relation.
    central_row_index = (frame.iloc[:100].rank(pct=True) - 0.5).abs().max(axis=1).argmin()
    values = values - values[central_row_index]
    sampled_deviations = np.abs(values[:: len(values) // 500 + 1])
    values /= [
        np.median(deviations[deviations > 0]) if deviations.any() else 1.0 for deviations in sampled_deviations.T
    ]
    values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1)
    values /= np.linalg.norm(values, axis=0) + 1e-300
    gram = values.T @ values
    basis_indices = [0]
    for column_index in range(1, len(gram)):
        cross_products = gram[basis_indices, column_index]
        coefficients = np.linalg.lstsq(gram[np.ix_(basis_indices, basis_indices)], cross_products)[0]
        if gram[column_index, column_index] - coefficients @ cross_products > 1e-10:
            basis_indices.append(column_index)
            continue
        name = frame.columns[column_index]
        term_names = [
            frame.columns[i] for i, coefficient in zip(basis_indices, coefficients) if abs(coefficient) > 1e-5
        ]
        if term_names and frame[[*term_names, name]].nunique().max() > 2:
            relation = "a copy or exact multiple" if len(term_names) == 1 else "an exact weighted sum"
            yield name, f"is {relation} of {' and '.join(map(repr, term_names))}. Exclude it"


def _infer_rounding_steps(values: np.ndarray) -> np.ndarray:
    """Return the rounding step of each of `values`, assuming a fixed number of decimals or of significant digits."""

    def find_coarsest_steps(max_steps: np.ndarray) -> np.ndarray:
        for steps in np.multiply.outer(10.0 ** -np.arange(MAX_DIGIT_COUNT), max_steps):
            if np.abs(values / steps - np.round(values / steps)).max() < 1e-3:
                return steps
        return 0 * max_steps

    min_absolute_value = np.abs(values[values != 0]).min()
    magnitudes = 10 ** np.floor(np.log10(np.maximum(np.abs(values), min_absolute_value)))
    fixed_decimal_steps = find_coarsest_steps(np.full(len(values), magnitudes.max()))
    significant_digit_steps = find_coarsest_steps(magnitudes)
    return np.maximum(fixed_decimal_steps, significant_digit_steps)


def _find_rounded_linear_combinations(frame: pd.DataFrame) -> Iterator[tuple[Hashable, str]]:
    """Yield each column of the complete `frame` that is an affine function of others, up to rounding errors."""
    frame = frame.iloc[:: len(frame) // MAX_SAMPLE_ROW_COUNT + 1]
    frame = frame.loc[:, frame.nunique() > 2]
    values = frame.to_numpy()
    row_count = len(frame)
    scales = np.abs(values).max(axis=0)  # Squares of unscaled values could overflow or underflow.
    centred_values = values / scales - np.mean(values / scales, axis=0)
    r_factor = np.asarray(np.linalg.qr(centred_values, mode="r"))
    unexplained_variances = r_factor.diagonal() ** 2 / row_count
    max_variances = ROUNDING_TOLERANCE_FACTOR * MAX_ROUNDING_VARIANCE_FRACTION * centred_values.var(axis=0)
    for column_index in np.flatnonzero(unexplained_variances < max_variances):
        slopes = np.linalg.lstsq(r_factor[:column_index, :column_index], r_factor[:column_index, column_index])[0]
        coefficients = np.append(slopes, -1)
        residuals = centred_values[:, : column_index + 1] @ coefficients
        term_stds = np.abs(coefficients) * centred_values.std(axis=0)[: column_index + 1]
        term_indices = np.flatnonzero(term_stds > residuals.std())
        rounding_variance = 0.0
        for i in term_indices:
            # An integer column counts as exact, unless its unscaled coefficient is 1 or -1, as in a plain total.
            has_unit_coefficient = np.isclose(abs(coefficients[i]) * scales[column_index], scales[i], rtol=0.02, atol=0)
            if (values[:, i] % 1).any() or has_unit_coefficient:
                scaled_steps = coefficients[i] * _infer_rounding_steps(values[:, i]) / scales[i]
                rounding_variance += np.mean(scaled_steps**2) / 12  # The variance of a uniform error.
        residual_variance = residuals @ residuals / (row_count - column_index - 1)
        min_rounding_variance = residual_variance / ROUNDING_TOLERANCE_FACTOR
        max_rounding_variance = MAX_ROUNDING_VARIANCE_FRACTION * centred_values[:, column_index].var()
        if len(term_indices) > 1 and min_rounding_variance <= rounding_variance <= max_rounding_variance:
            term_names = " and ".join(map(repr, frame.columns[term_indices[:-1]]))
            relation = "a multiple" if len(term_indices) == 2 else "a weighted sum"
            yield frame.columns[column_index], f"is {relation} of {term_names}, up to rounding. Exclude it"


def _find_monotonic_transforms(frame: pd.DataFrame) -> Iterator[tuple[Hashable, str]]:
    """Yield each column of `frame` whose rank correlation with another is 1 or -1, as that of a logarithm is."""
    names_by_rank_key: dict[bytes, list[Hashable]] = {}
    for name, sample_ranks in frame.iloc[:300].rank().items():
        rank_key = np.abs(sample_ranks.to_numpy() - sample_ranks.mean()).tobytes()  # Invariant under reversal.
        candidate_names = names_by_rank_key.setdefault(rank_key, [])
        for candidate_name in candidate_names:
            pair = frame[[candidate_name, name]].dropna()
            non_modal_row_count = len(pair) - pair[name].value_counts().max()
            if non_modal_row_count < MIN_COMMON_ROW_COUNT:
                continue
            if abs(pair[candidate_name].rank().corr(pair[name].rank())) > 1 - 1e-14:
                yield name, f"is an exact monotonic function of {candidate_name!r}. Exclude it"
                break
        candidate_names.append(name)


def _find_relabelled_columns(frame: pd.DataFrame, categorical_names: pd.Index) -> Iterator[tuple[Hashable, str]]:
    """Yield each column of `frame` that partitions the rows as another does, if either is in `categorical_names`."""
    name_by_partition: dict[bytes, Hashable] = {}
    for name, column in frame.items():
        level_indices = column.factorize()[0]
        first_name = name_by_partition.setdefault(level_indices.tobytes(), name)
        non_modal_row_count = len(level_indices) - np.bincount(level_indices + 1).max()
        is_categorical = name in categorical_names or first_name in categorical_names
        if first_name != name and is_categorical and non_modal_row_count >= MIN_COMMON_ROW_COUNT:
            yield name, f"is a relabelling of {first_name!r}. Exclude it"


def find_redundant_columns(frame: pd.DataFrame) -> dict[Hashable, str]:
    """Return an error message for each redundant column of `frame`, whose columns are floats or categoricals."""
    numeric_frame = frame.select_dtypes(float)
    categorical_names = frame.columns.difference(numeric_frame.columns, sort=False)
    error_messages = dict(_find_relabelled_columns(frame, categorical_names)) if len(categorical_names) else {}
    complete_frame = numeric_frame.dropna()
    column_count = numeric_frame.shape[1]
    if column_count < 2 or len(complete_frame) <= max(MIN_ROWS_PER_COLUMN * column_count, MIN_COMMON_ROW_COUNT):
        error_messages.update(_find_monotonic_transforms(numeric_frame))
        return error_messages
    error_messages.update(_find_monotonic_transforms(complete_frame))
    error_messages.update(_find_exact_linear_combinations(complete_frame))
    remaining_frame = complete_frame.drop(columns=list(error_messages), errors="ignore")
    error_messages.update(_find_rounded_linear_combinations(remaining_frame))
    return error_messages

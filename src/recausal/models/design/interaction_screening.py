"""Score tests that estimate the log-likelihood gain of a pairwise interaction without fitting it.

All gains are in nats. Residuals and row scores have shape (chunks, chunk size).
"""

import numpy as np

from recausal.models.design.aggregated_table import AggregatedTable
from recausal.models.design.basis_cache import BasisCache, get_basis_size, get_linear_term_index
from recausal.models.design.score_tests import BASIS_FUNCTION_PENALTY, compute_mean_square
from recausal.runtime.jit import jit_internal
from recausal.runtime.simd import allocate_aligned_zeros
from recausal.stats.weighted_products import add_weighted_products

# The smoothest products, as indices into the bases of the two columns.
SCREENED_BASIS_PAIRS = ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0))
# An interaction is fitted from this estimated gain on, which is rare under the null hypothesis.
MIN_INTERACTION_GAIN = 5.0
# Limits on the non-parents that are screened because the residual variance depends on them.
MIN_CANDIDATE_Z_SCORE = 3.0
MAX_CANDIDATE_COUNT = 4
# All pairs are screened among at most this many discrete columns.
MAX_DISCRETE_COLUMN_COUNT = 50


@jit_internal
def _compute_interaction_z_score(
    basis_cache: BasisCache, values: np.ndarray, first_basis_index: int, second_basis_index: int
) -> float:
    """Return the z-score of the sum of `values` times two basis functions, with the Huber-White variance."""
    total = 0.0
    sum_of_squares = 0.0
    for chunk_index in range(len(values)):
        chunk = basis_cache.chunks[chunk_index]
        chunk_total = np.float32(0)
        chunk_sum_of_squares = np.float32(0)
        for i in range(values.shape[1]):
            term = values[chunk_index, i] * chunk[first_basis_index, i] * chunk[second_basis_index, i]
            chunk_total += term
            chunk_sum_of_squares += term * term
        total += float(chunk_total)
        sum_of_squares += float(chunk_sum_of_squares)
    return total / np.sqrt(sum_of_squares + 1e-30)


@jit_internal
def _estimate_interaction_gain(
    basis_cache: BasisCache, residuals: np.ndarray, first_column: int, second_column: int
) -> float:
    """Return the estimated gain of one interaction. It is biased low, since the additive terms absorb part of it."""
    gain = 0.0
    for i, j in SCREENED_BASIS_PAIRS:
        first_basis_size = get_basis_size(basis_cache, first_column, i + 1)
        second_basis_size = get_basis_size(basis_cache, second_column, j + 1)
        if i < first_basis_size and j < second_basis_size:
            first_basis_index = get_linear_term_index(basis_cache, first_column) + i
            second_basis_index = get_linear_term_index(basis_cache, second_column) + j
            z_score = _compute_interaction_z_score(basis_cache, residuals, first_basis_index, second_basis_index)
            gain += max(z_score * z_score / 2 - BASIS_FUNCTION_PENALTY, 0.0)
    return gain


@jit_internal
def estimate_pairwise_interaction_gains(
    basis_cache: BasisCache, residuals: np.ndarray, parents: np.ndarray, candidate_mask: np.ndarray
) -> np.ndarray:
    """Return the estimated gain of each pair of `parents`, below the diagonal and where `candidate_mask` is set."""
    gains = np.zeros(candidate_mask.shape)
    for i in range(len(parents)):
        for j in range(i):
            if candidate_mask[i, j]:
                gains[i, j] = _estimate_interaction_gain(basis_cache, residuals, parents[i], parents[j])
    return gains


@jit_internal
def _append_interaction_gain(
    interaction_gains: np.ndarray, pair_count: int, first_column: int, second_column: int, gain: float
) -> int:
    """Write a row of `LocalFit.interaction_gains` after the first `pair_count`, and return the new count."""
    interaction_gains[pair_count, 0] = first_column
    interaction_gains[pair_count, 1] = second_column
    interaction_gains[pair_count, 2] = gain
    return pair_count + 1


@jit_internal
def _find_interaction_candidates(basis_cache: BasisCache, residuals: np.ndarray, non_parents: np.ndarray) -> np.ndarray:
    """Return the `non_parents` whose square is most positively correlated with the squared residuals.

    A parent that acts only through an interaction has no effect on the mean residual, but has one on the variance.
    """
    centred_squares = residuals.copy()
    variance = np.float32(compute_mean_square(basis_cache, residuals))
    for chunk_index in range(len(centred_squares)):
        for i in range(centred_squares.shape[1]):
            centred_squares[chunk_index, i] = residuals[chunk_index, i] ** 2 - variance
    z_scores = np.empty(len(non_parents))
    for index, column_index in enumerate(non_parents):
        basis_index = get_linear_term_index(basis_cache, column_index)
        z_scores[index] = _compute_interaction_z_score(basis_cache, centred_squares, basis_index, basis_index)
    candidates = np.empty(MAX_CANDIDATE_COUNT, np.int64)
    candidate_count = 0
    while candidate_count < min(MAX_CANDIDATE_COUNT, len(z_scores)) and z_scores.max() > MIN_CANDIDATE_Z_SCORE:
        best_index = z_scores.argmax()
        candidates[candidate_count] = non_parents[best_index]
        candidate_count += 1
        z_scores[best_index] = 0.0
    return candidates[:candidate_count]


@jit_internal
def screen_continuous_response_interactions(
    basis_cache: BasisCache, parents: np.ndarray, non_parents: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """Return `LocalFit.interaction_gains` for a continuous response.

    Each non-parent on which the variance of `residuals` depends is paired with the parents and with the other ones.
    """
    candidates = _find_interaction_candidates(basis_cache, residuals, non_parents)
    partners = np.concatenate((parents, candidates))
    interaction_gains = np.empty((len(candidates) * len(partners), 3))
    pair_count = 0
    for index, candidate in enumerate(candidates):
        for partner in partners[: len(parents) + index]:
            gain = _estimate_interaction_gain(basis_cache, residuals, candidate, partner)
            pair_count = _append_interaction_gain(interaction_gains, pair_count, candidate, partner, gain)
    return interaction_gains[:pair_count]


@jit_internal
def _compute_product_scores(
    table: AggregatedTable, column_indices: np.ndarray, row_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the score of each product of two columns' first basis functions, and its Huber-White variance.

    Both are lower triangular. `row_scores` include the frequency weights of `table`.
    """
    basis_cache = table.basis_cache
    column_count = len(column_indices)
    chunk_size = basis_cache.chunks.shape[2]
    scores = np.zeros((column_count, column_count))
    variances = np.zeros((column_count, column_count))
    basis_values = allocate_aligned_zeros(column_count, chunk_size)
    squared_values = allocate_aligned_zeros(column_count, chunk_size)
    squared_row_scores = allocate_aligned_zeros(1, chunk_size)[0]
    for chunk_index, chunk in enumerate(basis_cache.chunks):
        weights = table.weights[chunk_index * chunk_size : (chunk_index + 1) * chunk_size]
        for i in range(len(weights)):
            squared_row_scores[i] = row_scores[chunk_index, i] ** 2 / weights[i]
        for k in range(column_count):
            values = chunk[get_linear_term_index(basis_cache, column_indices[k])]
            for i in range(chunk_size):
                value = values[i]
                basis_values[k, i] = value
                squared_values[k, i] = value * value
        add_weighted_products(basis_values, row_scores[chunk_index], basis_values, scores, 0, True)
        add_weighted_products(squared_values, squared_row_scores, squared_values, variances, 0, True)
    return scores, variances


@jit_internal
def screen_discrete_response_interactions(
    table: AggregatedTable, parents: np.ndarray, non_parents: np.ndarray, row_scores: np.ndarray
) -> np.ndarray:
    """Return `LocalFit.interaction_gains` for a discrete response, from pairs of discrete columns with a non-parent.

    All pairs are tested, because two columns can determine the response while each is marginally independent of it.
    """
    column_indices = np.empty(MAX_DISCRETE_COLUMN_COUNT, np.int64)
    column_count = 0
    for column_index in np.concatenate((parents, non_parents)):
        if table.discrete_mask[column_index] and column_count < MAX_DISCRETE_COLUMN_COUNT:
            column_indices[column_count] = column_index
            column_count += 1
    scores, variances = _compute_product_scores(table, column_indices[:column_count], row_scores)
    interaction_gains = np.empty((column_count * column_count, 3))
    pair_count = 0
    for i in range(column_count):
        for j in range(i):
            gain = scores[i, j] ** 2 / (variances[i, j] + 1e-30) / 2
            # The parents come first, so this excludes exactly the pairs of two parents.
            if gain > MIN_INTERACTION_GAIN and column_indices[i] not in parents:
                pair_count = _append_interaction_gain(
                    interaction_gains, pair_count, column_indices[i], column_indices[j], gain
                )
    return interaction_gains[:pair_count]

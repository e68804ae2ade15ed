"""Estimates, from one fit, of the change in log marginal likelihood when a parent is added or removed.

The search fits only the parent sets that pass this screening. Gains and losses are in nats. `inverse_cholesky` is the
lower triangular R for which R'R is the posterior covariance, and `row_scores` are the derivatives of each row's
log-likelihood by the predictor, with shape (chunks, chunk size).
"""

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache, get_basis_size, get_linear_term_index
from recausal.models.design.design_matrix import DesignMatrix, build_design_prior, count_additive_coefficients
from recausal.runtime.jit import jit_internal
from recausal.stats.cholesky import factorise_cholesky, solve_lower_triangular
from recausal.stats.gaussian_prior import FLAT_PRIOR_BLOCK, GaussianPrior, compute_posterior_inverse_cholesky
from recausal.stats.weighted_products import compute_inner_product, compute_weighted_sums

MAX_SCREENED_BASIS_SIZE = 10  # per candidate. An effect that needs higher-frequency functions is very rare.
BASIS_FUNCTION_PENALTY = 1.0  # per function, as in AIC


@jit_internal
def find_non_parents(basis_cache: BasisCache, node: int, parents: np.ndarray) -> np.ndarray:
    """Return the indices of all columns other than `node` and its `parents`."""
    non_parents = np.empty(basis_cache.column_count, np.int64)
    non_parent_count = 0
    for column_index in range(basis_cache.column_count):
        if column_index != node and column_index not in parents:
            non_parents[non_parent_count] = column_index
            non_parent_count += 1
    return non_parents[:non_parent_count]


@jit_internal
def compute_scores_from_rows(basis_cache: BasisCache, row_scores: np.ndarray) -> np.ndarray:
    """Return the score for adding each screened basis function to the predictor, by basis index."""
    scores = np.zeros(basis_cache.column_offsets[-1])
    for chunk_index in range(len(basis_cache.chunks)):
        for column_index in range(basis_cache.column_count):
            basis_offset = get_linear_term_index(basis_cache, column_index)
            basis_size = get_basis_size(basis_cache, column_index, MAX_SCREENED_BASIS_SIZE)
            basis_values = basis_cache.chunks[chunk_index, basis_offset : basis_offset + basis_size]
            for k, chunk_score in enumerate(compute_weighted_sums(basis_values, row_scores[chunk_index])):
                scores[basis_offset + k] += chunk_score
    return scores


@jit_internal
def compute_scores_from_gram(basis_cache: BasisCache, design: DesignMatrix, theta: np.ndarray) -> np.ndarray:
    """Return the score of each basis function under Gaussian noise, without a pass over the rows.

    `design` must be additive, and its product with the coefficients `theta` must be the residual.
    """
    scores = np.zeros(basis_cache.column_offsets[-1])
    for k in range(len(design.first_basis_indices)):
        cached_products = basis_cache.gram_matrix[design.first_basis_indices[k]]
        for basis_index in range(len(scores)):
            scores[basis_index] -= theta[k] * cached_products[basis_index]
    return scores


@jit_internal
def _compute_score_test_gain(score: np.ndarray, information: np.ndarray) -> float:
    """Return the largest penalised gain over the leading subsets of a basis. Both arguments are overwritten."""
    if not factorise_cholesky(information):
        return 0.0
    solve_lower_triangular(information, score)
    gain = score[0] ** 2 / 2
    max_gain = gain
    for k in range(1, len(score)):
        gain += score[k] ** 2 / 2 - BASIS_FUNCTION_PENALTY
        max_gain = max(max_gain, gain)
    return max_gain


@jit_internal
def estimate_addition_gains(
    basis_cache: BasisCache,
    design: DesignMatrix,
    inverse_cholesky: np.ndarray,
    row_information: float,
    scores: np.ndarray,
    candidates: np.ndarray,
) -> np.ndarray:
    """Return the gain from adding each of the `candidates`, by Rao's score test with `scores` by basis index.

    Every row has the information `row_information`. A candidate's information is adjusted for the additive terms
    of `design`.
    """
    additive_count = count_additive_coefficients(design)
    offsets = np.zeros(len(candidates) + 1, np.int64)
    for index, candidate in enumerate(candidates):
        offsets[index + 1] = offsets[index] + get_basis_size(basis_cache, candidate, MAX_SCREENED_BASIS_SIZE)
    cross_information = np.zeros((offsets[-1], len(inverse_cholesky)))
    for index, candidate in enumerate(candidates):
        basis_offset = get_linear_term_index(basis_cache, candidate)
        for i in range(additive_count):
            cached_products = basis_cache.gram_matrix[design.first_basis_indices[i], basis_offset:]
            for k in range(offsets[index + 1] - offsets[index]):
                cross_information[offsets[index] + k, i] = row_information * cached_products[k]
    whitened = np.dot(cross_information, inverse_cholesky.T)

    gains = np.empty(len(candidates))
    for index, candidate in enumerate(candidates):
        basis_offset = get_linear_term_index(basis_cache, candidate)
        start = offsets[index]
        basis_size = offsets[index + 1] - start
        information = np.empty((basis_size, basis_size))
        for k in range(basis_size):
            for j in range(k + 1):
                explained_information = 0.0
                for i in range(additive_count):
                    explained_information += whitened[start + k, i] * whitened[start + j, i]
                inner_product = basis_cache.gram_matrix[basis_offset + k, basis_offset + j]
                information[k, j] = row_information * inner_product - explained_information
            # A unit prior precision keeps the matrix positive definite if a basis function is all zero.
            information[k, k] = information[k, k] * (1 + 1e-6) + 1
        gains[index] = _compute_score_test_gain(scores[basis_offset : basis_offset + basis_size].copy(), information)
    return gains


@jit_internal
def estimate_gains_from_row_scores(
    basis_cache: BasisCache,
    design: DesignMatrix,
    mean_row_information: float,
    row_scores: np.ndarray,
    candidates: np.ndarray,
) -> np.ndarray:
    """Return the gain from adding each of the `candidates`, approximating each row's information by the mean."""
    information = np.empty(design.gram_matrix.shape)
    for k in range(len(information)):
        for j in range(k + 1):
            information[k, j] = mean_row_information * design.gram_matrix[k, j]
    inverse_cholesky = compute_posterior_inverse_cholesky(build_design_prior(design, 0), information)
    scores = compute_scores_from_rows(basis_cache, row_scores)
    return estimate_addition_gains(basis_cache, design, inverse_cholesky, mean_row_information, scores, candidates)


@jit_internal
def estimate_removal_loss(
    prior: GaussianPrior, theta: np.ndarray, inverse_cholesky: np.ndarray, parameter_indices: np.ndarray
) -> float:
    """Return the loss from fixing `theta` at 0 at the ascending `parameter_indices`, by the Savage-Dickey ratio.

    The ratio is the prior density at 0 over the posterior density. A parameter with a flat prior contributes only its
    Wald statistic, consistently with the log marginal likelihood.
    """
    parameter_count = len(parameter_indices)
    covariance = np.zeros((parameter_count, parameter_count))
    buffer = np.empty(parameter_count)
    for i in range(parameter_indices[0], len(inverse_cholesky)):
        for k in range(parameter_count):
            buffer[k] = inverse_cholesky[i, parameter_indices[k]]
        for k in range(parameter_count):
            for j in range(k + 1):
                covariance[k, j] += buffer[k] * buffer[j]
    # From here on, `covariance` holds its Cholesky factor.
    if not factorise_cholesky(covariance):
        return np.inf
    z_scores = buffer
    for k in range(parameter_count):
        z_scores[k] = theta[parameter_indices[k]]
    solve_lower_triangular(covariance, z_scores)
    loss = 0.0
    for k in range(parameter_count):
        loss += z_scores[k] ** 2 / 2
        if prior.block_indices[parameter_indices[k]] != FLAT_PRIOR_BLOCK:
            loss += np.log(prior.precision[parameter_indices[k]] * covariance[k, k] ** 2) / 2
    return loss


@jit_internal
def compute_block_penalties(
    prior: GaussianPrior, theta: np.ndarray, inverse_cholesky: np.ndarray, start: int, end: int, block_penalty: float
) -> float:
    """Return the total penalty of the prior blocks in `theta[start:end]`.

    Each `block_penalty` is capped at the loss from removing the block, so that an unused term scores as if absent.
    """
    total_penalty = 0.0
    block_start = start
    for k in range(start + 1, end + 1):
        if k == end or prior.block_indices[k] != prior.block_indices[block_start]:
            removal_loss = estimate_removal_loss(prior, theta, inverse_cholesky, np.arange(block_start, k))
            total_penalty += min(block_penalty, removal_loss)
            block_start = k
    return total_penalty


@jit_internal
def find_coefficient_indices(basis_cache: BasisCache, design: DesignMatrix, column_index: int) -> np.ndarray:
    """Return the indices of the regressors that contain a column. A joint term is excluded, as it would remain."""
    coefficient_indices = np.empty(len(design.first_basis_indices), np.int64)
    coefficient_count = 0
    for k in range(len(coefficient_indices)):
        first_column = basis_cache.column_indices[design.first_basis_indices[k]]
        second_column = basis_cache.column_indices[max(design.second_basis_indices[k], INTERCEPT_INDEX)]
        if first_column == column_index or second_column == column_index:
            coefficient_indices[coefficient_count] = k
            coefficient_count += 1
    return coefficient_indices[:coefficient_count]


@jit_internal
def _expand_coefficient_indices(coefficient_indices: np.ndarray, stride: int) -> np.ndarray:
    """Return the parameter indices of the given regressors, each of which has `stride` consecutive parameters."""
    if stride == 1:
        return coefficient_indices
    parameter_indices = np.empty(len(coefficient_indices) * stride, np.int64)
    for k in range(len(parameter_indices)):
        parameter_indices[k] = coefficient_indices[k // stride] * stride + k % stride
    return parameter_indices


@jit_internal
def estimate_toggle_gains(
    basis_cache: BasisCache,
    design: DesignMatrix,
    prior: GaussianPrior,
    theta: np.ndarray,
    inverse_cholesky: np.ndarray,
    parents: np.ndarray,
    non_parents: np.ndarray,
    addition_gains: np.ndarray,
    stride: int,
) -> np.ndarray:
    """Return `LocalFit.toggle_gains`: `addition_gains` at `non_parents`, and minus the removal loss at `parents`.

    The entry of the node itself is -inf. Each regressor of `design` has `stride` consecutive parameters in `theta`.
    """
    toggle_gains = np.full(basis_cache.column_count, -np.inf)
    for index, non_parent in enumerate(non_parents):
        toggle_gains[non_parent] = addition_gains[index]
    for parent in parents:
        parameter_indices = _expand_coefficient_indices(find_coefficient_indices(basis_cache, design, parent), stride)
        toggle_gains[parent] = -estimate_removal_loss(prior, theta, inverse_cholesky, parameter_indices)
    return toggle_gains


@jit_internal
def compute_mean_square(basis_cache: BasisCache, values: np.ndarray) -> float:
    """Return the mean square over the table's rows of zero-padded `values`, of shape (chunks, chunk size)."""
    sum_of_squares = 0.0
    for chunk in values:
        sum_of_squares += compute_inner_product(chunk, chunk)
    return sum_of_squares / basis_cache.row_count

"""Design matrices with additive terms, pairwise interactions, a joint term and log-scale terms.

A design matrix stores only indices into a `BasisCache`, so a fit copies nothing that grows with the row count.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache, get_basis_size, get_linear_term_index
from recausal.runtime.jit import jit_internal
from recausal.runtime.simd import allocate_aligned_zeros
from recausal.stats.gaussian_prior import FLAT_PRIOR_BLOCK, VAGUE_PRECISION, GaussianPrior, create_flat_prior
from recausal.stats.weighted_products import add_weighted_products

# An interaction is the tensor product of at most this many of the smoothest basis functions of each column.
MAX_INTERACTION_BASIS_SIZE = 4


class DesignMatrix(NamedTuple):
    """Regressor k is the product of the basis functions `first_basis_indices[k]` and `second_basis_indices[k]`.

    The order is: the intercept, the additive terms, the interactions or a joint term, and the log-scale terms.
    """

    first_basis_indices: np.ndarray
    second_basis_indices: np.ndarray  # negative for a function of the joint term
    block_indices: np.ndarray  # as in `GaussianPrior`: one value per penalised term
    precision: np.ndarray  # of each coefficient's prior
    gram_matrix: np.ndarray  # Only the lower triangle is set.
    scale_coefficient_count: int


@jit_internal
def count_location_coefficients(design: DesignMatrix) -> int:
    """Return the number of coefficients before the log-scale terms."""
    return len(design.first_basis_indices) - design.scale_coefficient_count


@jit_internal
def count_additive_coefficients(design: DesignMatrix) -> int:
    """Return the number of coefficients of the intercept and the additive location terms."""
    coefficient_count = count_location_coefficients(design)
    while design.second_basis_indices[coefficient_count - 1] != INTERCEPT_INDEX:
        coefficient_count -= 1
    return coefficient_count


@jit_internal
def fill_design_chunk(basis_cache: BasisCache, chunk_index: int, design: DesignMatrix, out: np.ndarray) -> None:
    """Write the regressors' values in one chunk to `out`, of shape (coefficients, chunk size)."""
    chunk = basis_cache.chunks[chunk_index]
    joint_chunks = basis_cache.joint_chunks
    for k in range(len(design.first_basis_indices)):
        first_index = design.first_basis_indices[k]
        second_index = design.second_basis_indices[k]
        if second_index < 0:
            for i in range(out.shape[1]):
                out[k, i] = joint_chunks[chunk_index, -1 - second_index, i]
        else:
            for i in range(out.shape[1]):
                out[k, i] = chunk[first_index, i] * chunk[second_index, i]


@jit_internal
def _allocate_design(coefficient_count: int, precision: float, scale_coefficient_count: int) -> DesignMatrix:
    """Return a design of constant regressors with flat priors, whose Gram matrix is uninitialised."""
    return DesignMatrix(
        np.full(coefficient_count, INTERCEPT_INDEX),
        np.full(coefficient_count, INTERCEPT_INDEX),
        np.full(coefficient_count, FLAT_PRIOR_BLOCK),
        np.full(coefficient_count, precision),
        np.empty((coefficient_count, coefficient_count)),
        scale_coefficient_count,
    )


@jit_internal
def _copy_design_entries(source: DesignMatrix, source_indices: np.ndarray, target: DesignMatrix) -> None:
    """Copy the regressors of `source` at the ascending `source_indices` to the start of `target`."""
    for k, source_index in enumerate(source_indices):
        target.first_basis_indices[k] = source.first_basis_indices[source_index]
        target.second_basis_indices[k] = source.second_basis_indices[source_index]
        target.block_indices[k] = source.block_indices[source_index]
        target.precision[k] = source.precision[source_index]
        for j in range(k + 1):
            target.gram_matrix[k, j] = source.gram_matrix[source_index, source_indices[j]]


@jit_internal
def select_design_entries(design: DesignMatrix, coefficient_indices: np.ndarray) -> DesignMatrix:
    """Return the regressors at `coefficient_indices`, which must be ascending and exclude the log-scale terms."""
    subset = _allocate_design(len(coefficient_indices), 0.0, 0)
    _copy_design_entries(design, coefficient_indices, subset)
    return subset


@jit_internal
def _copy_cached_gram_entries(basis_cache: BasisCache, design: DesignMatrix, start: int) -> None:
    """Fill the Gram matrix from row `start` on from the cache. Only entries between additive terms are valid."""
    for k in range(start, len(design.first_basis_indices)):
        cached_products = basis_cache.gram_matrix[design.first_basis_indices[k]]
        for j in range(k + 1):
            design.gram_matrix[k, j] = cached_products[design.first_basis_indices[j]]


@jit_internal
def _compute_gram_entries(basis_cache: BasisCache, design: DesignMatrix, start: int) -> None:
    """Fill the Gram matrix from row `start` on by a pass over the table, for regressors of any type."""
    design.gram_matrix[start:].fill(0)
    regressors = allocate_aligned_zeros(len(design.first_basis_indices), basis_cache.chunks.shape[2])
    for chunk_index in range(len(basis_cache.chunks)):
        fill_design_chunk(basis_cache, chunk_index, design, regressors)
        unit_weights = basis_cache.chunks[chunk_index, INTERCEPT_INDEX]
        add_weighted_products(regressors[start:], unit_weights, regressors, design.gram_matrix, start, True)


@jit_internal
def build_additive_design(
    basis_cache: BasisCache, basis_offsets: np.ndarray, basis_sizes: np.ndarray, precision: float
) -> DesignMatrix:
    """Return an intercept and, for each t, a term of `basis_sizes[t]` functions from the index `basis_offsets[t]`.

    The intercept and the linear functions have flat priors. All others have the initial prior `precision`.
    """
    design = _allocate_design(1 + basis_sizes.sum(), VAGUE_PRECISION, 0)
    coefficient_index = 1
    for term_index, basis_offset in enumerate(basis_offsets):
        column_index = basis_cache.column_indices[basis_offset]
        for k in range(basis_sizes[term_index]):
            design.first_basis_indices[coefficient_index] = basis_offset + k
            if k > 0 or (column_index >= 0 and not basis_cache.linear_term_mask[column_index]):
                design.block_indices[coefficient_index] = term_index
                design.precision[coefficient_index] = precision
            coefficient_index += 1
    _copy_cached_gram_entries(basis_cache, design, 0)
    return design


@jit_internal
def add_interaction(
    basis_cache: BasisCache, design: DesignMatrix, first_column: int, second_column: int, precision: float
) -> DesignMatrix:
    """Return `design` extended by the tensor-product interaction of two columns, with the prior `precision`."""
    start = len(design.first_basis_indices)
    # `get_basis_size` does not cap the basis of a categorical column.
    first_size = min(get_basis_size(basis_cache, first_column, MAX_INTERACTION_BASIS_SIZE), MAX_INTERACTION_BASIS_SIZE)
    second_size = min(
        get_basis_size(basis_cache, second_column, MAX_INTERACTION_BASIS_SIZE), MAX_INTERACTION_BASIS_SIZE
    )
    extended = _allocate_design(start + first_size * second_size, precision, 0)
    _copy_design_entries(design, np.arange(start), extended)
    for k in range(first_size * second_size):
        extended.first_basis_indices[start + k] = get_linear_term_index(basis_cache, first_column) + k // second_size
        extended.second_basis_indices[start + k] = get_linear_term_index(basis_cache, second_column) + k % second_size
        extended.block_indices[start + k] = (first_column + 1) * (basis_cache.column_count + 1) + second_column
    _compute_gram_entries(basis_cache, extended, start)
    return extended


@jit_internal
def add_joint_term(
    basis_cache: BasisCache, design: DesignMatrix, precision: float, is_scale_term: bool
) -> DesignMatrix:
    """Return `design` extended by the functions in `basis_cache.joint_chunks`, as a location or log-scale term."""
    start = len(design.first_basis_indices)
    basis_size = basis_cache.joint_chunks.shape[1]
    extended = _allocate_design(start + basis_size, precision, basis_size if is_scale_term else 0)
    _copy_design_entries(design, np.arange(start), extended)
    for k in range(basis_size):
        extended.second_basis_indices[start + k] = -1 - k
        extended.block_indices[start + k] = basis_cache.column_count + 1
    _compute_gram_entries(basis_cache, extended, start)
    return extended


@jit_internal
def add_scale_term(
    basis_cache: BasisCache, design: DesignMatrix, column_index: int, basis_size: int, precision: float
) -> DesignMatrix:
    """Return `design` extended by a log-scale term in the first `basis_size` functions of a column."""
    start = len(design.first_basis_indices)
    extended = _allocate_design(start + basis_size, precision, design.scale_coefficient_count + basis_size)
    _copy_design_entries(design, np.arange(start), extended)
    for k in range(basis_size):
        extended.first_basis_indices[start + k] = get_linear_term_index(basis_cache, column_index) + k
        extended.block_indices[start + k] = (basis_cache.column_count + 1) ** 2 + column_index
    _copy_cached_gram_entries(basis_cache, extended, start)
    return extended


@jit_internal
def build_design_prior(design: DesignMatrix, extra_parameter_count: int) -> GaussianPrior:
    """Return the prior of the coefficients of `design`, followed by `extra_parameter_count` flat priors."""
    prior = create_flat_prior(len(design.first_basis_indices) + extra_parameter_count)
    for k in range(len(design.first_basis_indices)):
        prior.block_indices[k] = design.block_indices[k]
        prior.precision[k] = design.precision[k]
    return prior


@jit_internal
def compute_linear_predictor(
    basis_cache: BasisCache, first_basis_indices: np.ndarray, second_basis_indices: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Return the sum of the regressors times `coefficients`, with shape (chunks, chunk size)."""
    predictor = allocate_aligned_zeros(len(basis_cache.chunks), basis_cache.chunks.shape[2])
    joint_chunks = basis_cache.joint_chunks
    for chunk_index in range(len(predictor)):
        chunk = basis_cache.chunks[chunk_index]
        out = predictor[chunk_index]
        for k in range(len(first_basis_indices)):
            first_index = first_basis_indices[k]
            second_index = second_basis_indices[k]
            coefficient = np.float32(coefficients[k])
            if second_index < 0:
                for i in range(len(out)):
                    out[i] += coefficient * joint_chunks[chunk_index, -1 - second_index, i]
            else:
                for i in range(len(out)):
                    out[i] += coefficient * chunk[first_index, i] * chunk[second_index, i]
    return predictor


@jit_internal
def replace_design_precisions(design: DesignMatrix, precisions: np.ndarray) -> DesignMatrix:
    """Return `design` with the leading entries of `precisions` as its prior precisions."""
    return DesignMatrix(
        design.first_basis_indices,
        design.second_basis_indices,
        design.block_indices,
        precisions[: len(design.first_basis_indices)],
        design.gram_matrix,
        design.scale_coefficient_count,
    )

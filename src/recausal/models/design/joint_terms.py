"""Joint terms, which depend on all parents at once, and the linear-index basis.

The linear index is a weighted sum of the parents' linear terms, scaled to [0, 1] over the table. Its basis models the
log scale where noise multiplies a sum of parents. The other joint basis is in `rbf_terms`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache, get_linear_term_index
from recausal.models.design.design_matrix import compute_linear_predictor
from recausal.runtime.jit import jit_entry, jit_internal
from recausal.runtime.simd import (
    SIMD_WIDTH,
    allocate_aligned_zeros,
    broadcast_scalar,
    load_block,
    log,
    maximum,
    minimum,
    pad_to_blocks,
    store_block,
)

# The basis functions are the log distances of the index from points at these offsets beyond each end of [0, 1].
# There are several, because the index at which proportional noise would vanish is unknown.
LINEAR_INDEX_OFFSETS = (0.005, 0.05, 0.5)
LINEAR_INDEX_BASIS_SIZE = 2 * len(LINEAR_INDEX_OFFSETS)


@jit_internal
def get_linear_term_indices(basis_cache: BasisCache, parents: np.ndarray) -> np.ndarray:
    """Return the basis index of each parent's linear term."""
    basis_indices = parents.copy()
    for index, parent in enumerate(parents):
        basis_indices[index] = get_linear_term_index(basis_cache, parent)
    return basis_indices


@jit_internal
def compute_linear_index(basis_cache: BasisCache, parents: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the linear index with shape (chunks, chunk size). `weights` has the intercept and one slope per parent."""
    basis_indices = np.concatenate((np.full(1, INTERCEPT_INDEX), get_linear_term_indices(basis_cache, parents)))
    return compute_linear_predictor(basis_cache, basis_indices, np.full(len(basis_indices), INTERCEPT_INDEX), weights)


@jit_internal
def compute_linear_index_weights(basis_cache: BasisCache, parents: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Return the intercept and the multiple of `slopes` that give the linear index the range [0, 1]."""
    weights = np.concatenate((np.zeros(1), slopes))
    unscaled_index = compute_linear_index(basis_cache, parents, weights)
    min_value = unscaled_index.min()
    max_value = unscaled_index.max()
    weights[0] = -min_value
    for k in range(len(weights)):
        weights[k] /= max_value - min_value + 1e-30
    return weights


@jit_entry
def fill_linear_index_basis(
    basis_values: np.ndarray, linear_term_indices: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Write the linear-index basis to `out`. Each function is 0 at the mean index, and constant outside [0, 1].

    `basis_values` has shape (basis functions, padded rows), with the intercept and the parents' linear terms.
    """
    for block in range(basis_values.shape[1] // SIMD_WIDTH):
        linear_index = broadcast_scalar(weights[0])
        row_mask = load_block(basis_values[INTERCEPT_INDEX], block)
        for k, basis_index in enumerate(linear_term_indices):
            linear_index += weights[1 + k] * load_block(basis_values[basis_index], block)
        linear_index = minimum(maximum(linear_index, 0.0), 1.0)
        for k, offset in enumerate(LINEAR_INDEX_OFFSETS):
            # The linear terms are centred, so weights[0] is the mean index.
            lower_distance = (linear_index + offset) * (1 / (weights[0] + offset))
            store_block(out[2 * k], block, row_mask * log(lower_distance))
            upper_distance = (1 + offset - linear_index) * (1 / (1 + offset - weights[0]))
            store_block(out[2 * k + 1], block, row_mask * log(upper_distance))


@jit_internal
def allocate_joint_chunks(basis_cache: BasisCache, basis_size: int) -> BasisCache:
    """Return `basis_cache` with new, zeroed `joint_chunks` for `basis_size` functions."""
    chunk_count, _, chunk_size = basis_cache.chunks.shape
    buffer = allocate_aligned_zeros(chunk_count * basis_size, chunk_size)
    return BasisCache(
        basis_cache.chunks,
        buffer.reshape(chunk_count, basis_size, chunk_size),
        basis_cache.gram_matrix,
        basis_cache.column_offsets,
        basis_cache.column_indices,
        basis_cache.linear_term_mask,
        basis_cache.column_count,
        basis_cache.row_count,
    )


@jit_internal
def add_linear_index_basis(basis_cache: BasisCache, parents: np.ndarray, weights: np.ndarray) -> BasisCache:
    """Return `basis_cache` with the linear-index basis of `parents` as its joint term."""
    joint_cache = allocate_joint_chunks(basis_cache, LINEAR_INDEX_BASIS_SIZE)
    linear_term_indices = get_linear_term_indices(basis_cache, parents)
    for chunk_index in range(len(joint_cache.chunks)):
        chunk = joint_cache.chunks[chunk_index]
        fill_linear_index_basis(chunk, linear_term_indices, weights, joint_cache.joint_chunks[chunk_index])
    return joint_cache


class JointTerm(NamedTuple):
    """A fitted joint term, which can be evaluated at new values of the parents."""

    name: str
    fill_basis: Callable[..., None]  # `fill_rbf_basis` or `fill_linear_index_basis`
    basis_parameters: np.ndarray  # the RBF centres, or the weights of the linear index
    coefficients: np.ndarray

    def __call__(self, linear_terms: Sequence[np.ndarray]) -> np.ndarray:
        """Return the term's value in each row, given the values of each parent's linear term."""
        row_count = len(linear_terms[0])
        basis_values = pad_to_blocks(np.array([np.ones(row_count), *linear_terms]))
        joint_values = np.empty((len(self.coefficients), basis_values.shape[1]), np.float32)
        self.fill_basis(basis_values, np.arange(1, len(basis_values)), self.basis_parameters, joint_values)
        return (self.coefficients @ joint_values)[:row_count]

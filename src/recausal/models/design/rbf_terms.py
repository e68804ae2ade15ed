"""A joint term of Gaussian radial basis functions (RBFs), for dependence that pairwise interactions cannot model.

Each function is exp(-|x - c|^2 / bandwidth), where x holds the parents' linear terms and the centre c is one of the
table's first rows. With a ridge penalty, they approximate a Gaussian process.
"""

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache, get_linear_term_index
from recausal.models.design.joint_terms import allocate_joint_chunks, get_linear_term_indices
from recausal.runtime.jit import jit_entry, jit_internal
from recausal.runtime.simd import SIMD_WIDTH, broadcast_scalar, exp, load_block, maximum, store_block

MAX_RBF_COUNT = 128
MIN_ROWS_PER_RBF = 6
RBF_BANDWIDTH_PER_PARENT = 0.5  # Squared distances grow with the number of parents.
MIN_RBF_EXPONENT = -15.0  # keeps products of RBFs above the subnormal range, where arithmetic is slow


@jit_entry
def select_rbf_centres(basis_cache: BasisCache, parents: np.ndarray) -> np.ndarray:
    """Return the centres, with shape (RBFs, parents). They are a random sample, since the rows are shuffled."""
    rbf_count = min(MAX_RBF_COUNT, basis_cache.row_count // MIN_ROWS_PER_RBF)
    centres = np.empty((rbf_count, len(parents)))
    for k, parent in enumerate(parents):
        for rbf_index in range(rbf_count):
            centres[rbf_index, k] = basis_cache.chunks[0, get_linear_term_index(basis_cache, parent), rbf_index]
    return centres


@jit_entry
def fill_rbf_basis(
    basis_values: np.ndarray, linear_term_indices: np.ndarray, centres: np.ndarray, out: np.ndarray
) -> None:
    """Write the RBFs at `centres` to `out`, of shape (RBFs, padded rows).

    `basis_values` has shape (basis functions, padded rows), with the intercept and the parents' linear terms.
    """
    for rbf_index in range(len(centres)):
        for block in range(basis_values.shape[1] // SIMD_WIDTH):
            squared_distance = broadcast_scalar(0.0)
            for k, basis_index in enumerate(linear_term_indices):
                difference = load_block(basis_values[basis_index], block) - centres[rbf_index, k]
                squared_distance += difference * difference
            bandwidth = RBF_BANDWIDTH_PER_PARENT * len(linear_term_indices)
            exponent = maximum(squared_distance * (-1 / bandwidth), MIN_RBF_EXPONENT)
            store_block(out[rbf_index], block, exp(exponent) * load_block(basis_values[INTERCEPT_INDEX], block))


@jit_internal
def add_rbf_basis(basis_cache: BasisCache, parents: np.ndarray) -> BasisCache:
    """Return `basis_cache` with the RBF basis of `parents` as its joint term."""
    centres = select_rbf_centres(basis_cache, parents)
    joint_cache = allocate_joint_chunks(basis_cache, len(centres))
    linear_term_indices = get_linear_term_indices(basis_cache, parents)
    for chunk_index in range(len(joint_cache.chunks)):
        chunk = joint_cache.chunks[chunk_index]
        fill_rbf_basis(chunk, linear_term_indices, centres, joint_cache.joint_chunks[chunk_index])
    return joint_cache

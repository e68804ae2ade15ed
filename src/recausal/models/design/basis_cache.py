"""Every basis function of a table evaluated at every row, stored in chunks of rows, with their Gram matrix."""

from typing import NamedTuple

import numpy as np
import psutil

from recausal.runtime.jit import jit_entry, jit_internal
from recausal.runtime.simd import SIMD_WIDTH
from recausal.runtime.thread_pool import ParallelMap

# Table rows per chunk, so that one chunk of a design matrix fits in the L2 cache.
MAX_CHUNK_SIZE = 512
# Rows of the Gram matrix per parallel task.
GRAM_BAND_SIZE = 96
# Basis index of the constant 1. Like every basis function, it is 0 in the padding after the last table row.
INTERCEPT_INDEX = 0


class BasisCache(NamedTuple):
    """Basis values in float32. Function k of covariate j has the basis index `column_offsets[j] + k`.

    The basis indices from `column_offsets[-1]` on are reserved for the families.
    """

    chunks: np.ndarray  # shape (chunks, basis functions, chunk size)
    joint_chunks: np.ndarray  # the same layout for one fit's joint term, whose function k has the basis index -1 - k
    gram_matrix: np.ndarray  # of the basis functions that a design matrix can contain
    column_offsets: np.ndarray  # shape (columns + 1,)
    column_indices: np.ndarray  # the column of each basis function in `gram_matrix`, or -1
    linear_term_mask: np.ndarray  # False for a categorical column, whose functions are not ordered by smoothness
    column_count: int
    row_count: int  # of the table, without padding


@jit_entry
def store_basis_values(
    chunks: np.ndarray, basis_offset: int, level_values: np.ndarray, level_indices: np.ndarray
) -> None:
    """Write a column's basis functions into `chunks`, starting at the basis index `basis_offset`.

    `level_values` has shape (levels, basis functions), and `level_indices` gives the level of each table row.
    """
    for row_index in range(len(level_indices)):
        chunk_index, row_offset = divmod(row_index, chunks.shape[2])
        for k in range(level_values.shape[1]):
            chunks[chunk_index, basis_offset + k, row_offset] = level_values[level_indices[row_index], k]


def allocate_chunks(row_count: int, basis_size: int) -> np.ndarray:
    """Return aligned zeros of shape (chunks, `basis_size`, chunk size) that hold `row_count` table rows.

    The chunk size is the multiple of `SIMD_WIDTH` that minimises the padding.
    """
    chunk_count = -(-row_count // MAX_CHUNK_SIZE)
    chunk_size = -(-row_count // (chunk_count * SIMD_WIDTH)) * SIMD_WIDTH
    value_count = chunk_count * basis_size * chunk_size
    # With overcommit, the allocation would succeed and the operating system would kill the process later.
    if value_count * np.float32().itemsize > psutil.virtual_memory().available:
        raise MemoryError
    buffer = np.zeros(value_count + SIMD_WIDTH, np.float32)
    start = -buffer.ctypes.data % SIMD_WIDTH // buffer.itemsize
    return buffer[start : start + value_count].reshape(chunk_count, basis_size, chunk_size)


def compute_gram_matrix(chunks: np.ndarray, basis_size: int, parallel_map: ParallelMap) -> np.ndarray:
    """Return the Gram matrix of the first `basis_size` basis functions.

    It is summed in float64, because parents can determine a response to six significant digits.
    """
    gram_matrix = np.zeros((basis_size, basis_size))

    def fill_band(start: int) -> None:
        end = min(start + GRAM_BAND_SIZE, basis_size)
        for chunk in chunks:
            basis_values = chunk[:end].astype(float)
            gram_matrix[start:end, :end] += basis_values[start:] @ basis_values.T
        gram_matrix[:start, start:end] = gram_matrix[start:end, :start].T

    list(parallel_map(fill_band, reversed(range(0, basis_size, GRAM_BAND_SIZE))))
    return gram_matrix


@jit_internal
def get_linear_term_index(basis_cache: BasisCache, column_index: int) -> int:
    """Return the basis index of a column's first function, which is linear unless the column is categorical."""
    return basis_cache.column_offsets[column_index]


@jit_internal
def get_basis_size(basis_cache: BasisCache, column_index: int, max_basis_size: int) -> int:
    """Return a column's number of basis functions, capped at `max_basis_size` unless the column is categorical."""
    basis_size = basis_cache.column_offsets[column_index + 1] - basis_cache.column_offsets[column_index]
    return min(basis_size, max_basis_size) if basis_cache.linear_term_mask[column_index] else basis_size

"""64-bit hashes of the rows of integer columns. The canonical order, and so every fit, depends on their values."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from recausal.runtime.jit import jit_entry, jit_inline


@jit_inline
def advance_hash(state: np.uint64, value: np.uint64) -> np.uint64:
    """Return a multiplicative hash. Only its high bits are well mixed, which suffices to index a hash table."""
    return (state + value) * np.uint64(0x5851F42D4C957F2D)


@jit_inline
def _mix_bits(value: np.uint64) -> np.uint64:
    """Return a hash of `value`. Odd multipliers carry low bits upwards, and the shift carries high bits back."""
    product = (value + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return advance_hash(np.uint64(0), product ^ (product >> np.uint64(29)))


@jit_entry
def combine_hashes(row_hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the hash of each row after one more integer column. All arrays have shape (row_count,)."""
    combined_hashes = np.empty(len(row_hashes), np.uint64)
    for row_index in range(len(row_hashes)):
        combined_hashes[row_index] = _mix_bits(row_hashes[row_index] ^ _mix_bits(np.uint64(values[row_index])))
    return combined_hashes


def hash_rows(columns: Sequence[np.ndarray], seed: int = 0) -> np.ndarray:
    """Return one hash per row of the integer `columns`, each of shape (row_count,)."""
    return reduce(combine_hashes, columns, np.full(len(columns[0]), seed, np.uint64))

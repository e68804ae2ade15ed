"""Unique rows with frequency weights. Count tables have many duplicate rows, so methods fit this smaller form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recausal.data.row_hashing import advance_hash
from recausal.runtime.jit import jit_entry


class UniqueRows(NamedTuple):
    """The unique rows of a table, and the mapping between them and the original rows."""

    rows: np.ndarray  # (unique_count, column_count)
    weights: np.ndarray  # summed over the occurrences of each unique row
    first_occurrence_indices: np.ndarray  # (unique_count,), into the original rows
    inverse_indices: np.ndarray  # (row_count,), into the unique rows


@jit_entry
def find_unique_rows(rows: np.ndarray, weights: np.ndarray, column_indices: np.ndarray) -> UniqueRows:
    """Return the unique rows of the integer matrix `rows[:, column_indices]`, by hashing with linear probing.

    They are in order of first occurrence, which does not depend on the order of `column_indices`.
    """
    hash_bit_count = int(np.log2(len(rows))) + 2
    slots = np.full(1 << hash_bit_count, -1, np.int32)
    unique_rows = np.empty((len(rows), len(column_indices)), rows.dtype)
    weight_sums = np.zeros(len(rows))
    first_occurrence_indices = np.empty(len(rows), np.int64)
    inverse_indices = np.empty(len(rows), np.int64)
    unique_count = 0
    for row_index in range(len(rows)):
        row_hash = np.uint64(0)
        for j, column_index in enumerate(column_indices):
            unique_rows[unique_count, j] = rows[row_index, column_index]
            row_hash = advance_hash(row_hash, np.uint64(rows[row_index, column_index]))
        slot = np.int64(row_hash >> np.uint64(64 - hash_bit_count))
        while slots[slot] >= 0:
            differing_bits = 0
            for j in range(len(column_indices)):
                differing_bits |= unique_rows[slots[slot], j] ^ unique_rows[unique_count, j]
            if not differing_bits:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = unique_count
            first_occurrence_indices[unique_count] = row_index
            unique_count += 1
        weight_sums[slots[slot]] += weights[row_index]
        inverse_indices[row_index] = slots[slot]
    return UniqueRows(
        unique_rows[:unique_count].copy(),
        weight_sums[:unique_count].copy(),
        first_occurrence_indices[:unique_count],
        inverse_indices,
    )


@jit_entry
def aggregate_duplicate_rows(
    rows: np.ndarray, weights: np.ndarray, column_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the unique rows of `rows[:, column_indices]` and their summed `weights`."""
    unique_rows = find_unique_rows(rows, weights, column_indices)
    return unique_rows.rows, unique_rows.weights


class FrequencyTable(NamedTuple):
    """Unique integer rows and their frequency weights."""

    rows: np.ndarray  # (unique_count, column_count), int32
    weights: np.ndarray  # (unique_count,)

    @classmethod
    def from_rows(cls, values: np.ndarray) -> FrequencyTable:
        """Return the frequency table of the integer matrix `values`."""
        unaggregated_table = cls(np.ascontiguousarray(values, np.int32), np.ones(len(values)))
        return unaggregated_table.compute_marginal(range(values.shape[1]))

    def compute_marginal(self, column_indices: Sequence[int]) -> FrequencyTable:
        """Return the frequency table of the columns `column_indices`, in that order."""
        return FrequencyTable(*aggregate_duplicate_rows(self.rows, self.weights, np.array(column_indices)))

    @property
    def sample_size(self) -> int:
        return int(self.weights.sum())

    def draw_bootstrap_frequencies(
        self, resample_count: int, size_fraction: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the rows' relative frequencies, of shape (unique_count, resample_count + 1).

        Column 0 is the sample. Each other column is a resample of `size_fraction` times the sample size.
        """
        resample_size = int(size_fraction * self.sample_size)
        frequencies = np.empty((len(self.rows), resample_count + 1))
        frequencies[:, 0] = self.weights / self.sample_size
        for resample_index in range(1, resample_count + 1):
            frequencies[:, resample_index] = rng.multinomial(resample_size, frequencies[:, 0]) / resample_size
        return frequencies

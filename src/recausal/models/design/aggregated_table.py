"""The unique rows of a table with frequency weights, so that fits on discrete columns evaluate each row once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recausal.data.column import Column
from recausal.models.design.basis_cache import BasisCache, allocate_chunks
from recausal.stats.frequency_table import find_unique_rows

# Rows are aggregated only if the fraction of unique rows is below this.
MAX_UNIQUE_ROW_FRACTION = 0.5


class AggregatedTable(NamedTuple):
    """Rows with frequency weights. The Gram matrix and `row_count` of `basis_cache` are those of the full table."""

    basis_cache: BasisCache  # Its chunks hold only these rows.
    level_indices: np.ndarray  # shape (rows, columns)
    weights: np.ndarray  # shape (rows,)
    discrete_mask: np.ndarray  # shape (columns,)


def _select_cached_rows(basis_cache: BasisCache, row_indices: np.ndarray) -> BasisCache:
    """Return `basis_cache` with chunks that hold only the covariates' basis values at `row_indices`."""
    chunks = allocate_chunks(len(row_indices), basis_cache.column_offsets[-1])
    _, basis_size, chunk_size = chunks.shape
    source_chunk_indices, source_offsets = np.divmod(row_indices, basis_cache.chunks.shape[2])
    for chunk_index, chunk in enumerate(chunks):
        row_slice = slice(chunk_index * chunk_size, (chunk_index + 1) * chunk_size)
        basis_values = basis_cache.chunks[source_chunk_indices[row_slice], :basis_size, source_offsets[row_slice]]
        chunk[:, : len(basis_values)] = basis_values.T
    return basis_cache._replace(chunks=chunks)


def build_aggregated_table(columns: Sequence[Column], basis_cache: BasisCache) -> AggregatedTable:
    """Return the unique rows of `columns`, or all rows with unit weights if there are too few duplicates."""
    level_indices = np.column_stack([column.level_indices for column in columns])
    discrete_mask = np.array([column.is_discrete for column in columns])
    unit_weights = np.ones(basis_cache.row_count)
    unique_row_limit = MAX_UNIQUE_ROW_FRACTION * basis_cache.row_count
    if max(len(column.levels) for column in columns) < unique_row_limit:
        unique_rows = find_unique_rows(level_indices, unit_weights, np.arange(len(columns)))
        if len(unique_rows.rows) < unique_row_limit:
            aggregated_cache = _select_cached_rows(basis_cache, unique_rows.first_occurrence_indices)
            return AggregatedTable(aggregated_cache, unique_rows.rows, unique_rows.weights, discrete_mask)
    return AggregatedTable(basis_cache, level_indices, unit_weights, discrete_mask)

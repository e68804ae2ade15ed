"""An order of a table's rows and columns that depends only on its contents."""

from collections.abc import Sequence

import numpy as np

from recausal.data.column import Column
from recausal.data.row_hashing import combine_hashes, hash_rows


def compute_canonical_order(columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """Return a permutation of the rows and one of the columns, computed from the level indices alone.

    Shuffling a table, renaming its columns or changing their units leaves the permuted indices unchanged. So neither
    a rounding error nor a tie in the search can depend on those.
    """
    level_indices = [column.level_indices for column in columns]
    unordered_row_hashes = sum(hash_rows([indices]) for indices in level_indices)  # A sum ignores the column order.
    column_hashes = [combine_hashes(unordered_row_hashes, indices).sum() for indices in level_indices]
    column_order = np.argsort(column_hashes, kind="stable")
    row_hashes = hash_rows([level_indices[column_index] for column_index in column_order])
    return np.argsort(row_hashes), column_order

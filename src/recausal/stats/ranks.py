"""Midranks: tied values share the mean of their ranks."""

import numpy as np

from recausal.data.column import Column


def compute_level_midranks(level_counts: np.ndarray) -> np.ndarray:
    """Return each level's midrank minus 1/2, which lies in (0, row_count), given the row count of each level."""
    return level_counts.cumsum() - level_counts / 2


def compute_scaled_midranks(values: np.ndarray) -> np.ndarray:
    """Return the midranks of `values`, of shape (row_count,), scaled to (0, 1)."""
    _, level_indices, level_counts = np.unique(values, return_inverse=True, return_counts=True)
    return compute_level_midranks(level_counts)[level_indices] / len(values)


def compute_standardised_ranks(column: Column) -> np.ndarray:
    """Return the column's midranks with mean 0 and variance 1, and NaN for a missing value."""
    level_counts = column.level_counts
    centred_midranks = compute_level_midranks(level_counts) - level_counts.sum() / 2
    std = np.sqrt(np.average(centred_midranks**2, weights=level_counts))
    return np.append(centred_midranks / std, np.nan)[column.level_indices]

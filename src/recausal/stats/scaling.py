"""Standardisation of columns that is safe for extreme magnitudes."""

import numpy as np


def standardise_columns(values: np.ndarray) -> np.ndarray:
    """Return `values` with mean 0 and standard deviation 1 in each column."""
    deviations = values - values.mean(axis=0)
    deviations /= np.abs(deviations).max(axis=0)  # Squares of values near 1e200 or 1e-200 would overflow or underflow.
    return deviations / deviations.std(axis=0)

"""An edge penalty for the dependence that measurement error leaves after conditioning.

If b is measured with error, then in a -> b -> c the columns a and c stay dependent given b, and a second measurement of
b improves the prediction of c. Neither is an edge. So an edge between two continuous columns must explain more than a
small fraction of their marginal dependence.
"""

import numpy as np

from recausal.data.dataset import Dataset
from recausal.models.design.basis_cache import BasisCache
from recausal.models.penalties import Penalties

CORRELATION_BASIS_SIZE = 4  # basis functions per column
MAX_SQUARED_CORRELATION = 0.999


def compute_squared_correlations(basis_cache: BasisCache) -> np.ndarray:
    """Return the squared correlations of the columns' first basis functions, with 0 for one that a column lacks.

    The shape is (column_count, CORRELATION_BASIS_SIZE, column_count, CORRELATION_BASIS_SIZE).
    """
    basis_indices = basis_cache.column_offsets[:-1, None] + np.arange(CORRELATION_BASIS_SIZE)
    present_mask = basis_indices < basis_cache.column_offsets[1:, None]
    basis_indices = np.where(present_mask, basis_indices, 0).ravel()
    inverse_norms = present_mask.ravel() / (basis_cache.gram_matrix.diagonal()[basis_indices] + 1e-9)
    squared_products = basis_cache.gram_matrix[np.ix_(basis_indices, basis_indices)] ** 2
    return (squared_products * np.outer(inverse_norms, inverse_norms)).reshape(present_mask.shape * 2)


def compute_measurement_error_penalties(
    dataset: Dataset, squared_correlations: np.ndarray, penalties: Penalties
) -> np.ndarray:
    """Return the penalty of each edge, in nats. The matrix is symmetric, so it does not influence a direction."""
    r_squared = squared_correlations[:, 0].sum(axis=2)  # of one column's linear term on the other's basis
    r_squared = np.minimum(np.maximum(r_squared, r_squared.T), MAX_SQUARED_CORRELATION)
    continuous_mask = np.array([column.kind == "measurement" for column in dataset.columns])
    pair_penalties = penalties.measurement_error_fraction * -dataset.row_count / 2 * np.log1p(-r_squared)
    return pair_penalties * np.outer(continuous_mask, continuous_mask)

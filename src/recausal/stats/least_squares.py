"""Linear least-squares regression of one column on others, from second moments that are computed once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_entry
from recausal.stats.cholesky import compute_inverse_diagonal, factorise_cholesky, invert_cholesky
from recausal.stats.frequency_table import FrequencyTable


class SampleMoments:
    """The means and the covariance matrix of a frequency table."""

    def __init__(self, table: FrequencyTable) -> None:
        self.sample_size = table.sample_size
        self.means = table.weights @ table.rows / self.sample_size
        deviations = (table.rows - self.means) * np.sqrt(table.weights / self.sample_size)[:, None]
        self.covariance = deviations.T @ deviations

    def fit_regression(self, node: int, parents: Sequence[int]) -> tuple[np.ndarray, float]:
        """Return the slopes and the intercept of `node` on `parents`: the branching model's alpha and mu."""
        parents = list(parents)
        slopes = np.linalg.solve(self.covariance[parents][:, parents], self.covariance[parents, node])
        return slopes, self.means[node] - slopes @ self.means[parents]


class LeastSquaresFit(NamedTuple):
    """A linear regression, with the log-likelihood gain from toggling each column."""

    slopes: np.ndarray
    log_likelihood: float  # under Gaussian noise, up to a constant
    toggle_gains: np.ndarray  # -inf for the node, and for a non-parent whose slope would not be positive


@jit_entry
def fit_least_squares(covariance: np.ndarray, row_count: int, node: int, parents: np.ndarray) -> LeastSquaresFit:
    """Return the regression of `node` on `parents`, given the `covariance` matrix of all columns.

    With R'R the inverse of the parents' covariance, W = R cov(parents, all) gives every partial covariance.
    """
    column_count = len(covariance)
    factor = np.empty((len(parents), len(parents)))
    parent_covariances = np.empty((len(parents), column_count))
    for j, parent in enumerate(parents):
        for column in range(column_count):
            parent_covariances[j, column] = covariance[parent, column]
        for k, other_parent in enumerate(parents):
            factor[j, k] = covariance[parent, other_parent]
    factorise_cholesky(factor)
    invert_cholesky(factor)
    whitened_covariances = np.dot(factor, parent_covariances)
    whitened_node_covariances = whitened_covariances[:, node].copy()
    explained_covariances = np.dot(whitened_node_covariances, whitened_covariances)
    slopes = np.dot(whitened_node_covariances, factor)
    residual_variance = covariance[node, node] - explained_covariances[node]

    gains = np.full(column_count, -np.inf)
    for column in range(column_count):
        partial_covariance = covariance[node, column] - explained_covariances[column]
        partial_variance = covariance[column, column]
        for j in range(len(parents)):
            partial_variance -= whitened_covariances[j, column] ** 2
        if column != node and partial_covariance > 0:
            gains[column] = -row_count / 2 * np.log1p(-(partial_covariance**2) / partial_variance / residual_variance)
    for j, parent_precision in enumerate(compute_inverse_diagonal(factor)):
        gains[parents[j]] = -row_count / 2 * np.log1p(slopes[j] ** 2 / parent_precision / residual_variance)
    return LeastSquaresFit(slopes, -row_count / 2 * np.log(residual_variance), gains)


class LeastSquaresModel:
    """RESIT's linear regression. The columns of `values` must be centred, since there is no intercept."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self.gram_matrix = values.T @ values

    def compute_residuals(self, effect: int, causes: list[int]) -> np.ndarray:
        """Return the residuals of the regression of column `effect` on the columns `causes`."""
        slopes = np.linalg.solve(self.gram_matrix[np.ix_(causes, causes)], self.gram_matrix[causes, effect])
        return self.values[:, effect] - self.values[:, causes] @ slopes

"""The mean of an outcome under interventions on a cause, with its influence function.

The fitted model gives a plug-in estimate, which is biased because the model omits weak edges and shrinks its splines.
Both the outcome and the model's predictions are therefore regressed, without a penalty, on the cause and the
covariates, and the difference corrects the estimate (as in Chernozhukov et al. 2018). The error is then a weighted sum
of the residuals, which gives its variance. In a linear model, this is least squares with robust standard errors.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from recausal.data.column import Column
from recausal.models.design.level_basis import build_basis

CONFIDENCE_LEVEL = 0.95
MAX_COVARIATE_BASIS_SIZE = 6
MIN_ROWS_PER_BASIS_FUNCTION = 20
CAUSE_BASIS_SIZES = 1, 2, 3, 5, 8, 12
BASIS_FUNCTION_PENALTY = 2.5  # in nats
CORRECTION_BASIS_SIZE = 5  # The model's predictions have no influence on this many of the cause's basis functions.
COLLINEARITY_TOLERANCE = 1e-9
MIN_LEVERAGE_COMPLEMENT = 0.05

# Maps (cause_value, row_count) to the outcome's mean in the first `row_count` rows. None keeps the cause as observed.
type OutcomePredictor = Callable[[float | None, int], np.ndarray]


class IntervalEstimate(NamedTuple):
    """A point estimate and its confidence limits."""

    estimate: float
    low: float
    high: float

    @property
    def is_significant(self) -> bool:
        return self.low > 0 or self.high < 0


class ResponseCurve(NamedTuple):
    """The outcome's mean at each value of the cause, and the influence of each independent row or cluster on it."""

    means: np.ndarray  # shape (value_count,)
    influences: np.ndarray  # shape (unit_count, value_count)

    def estimate_contrast(self, weights: Sequence[float] | np.ndarray) -> IntervalEstimate:
        """Return `means @ weights` with a t interval, which has few degrees of freedom if a few rows dominate."""
        estimate = self.means @ weights
        influences = self.influences @ weights
        standard_error = linalg.norm(influences, check_finite=False)
        degrees_of_freedom = 1
        if standard_error:
            fourth_moment = np.sum(np.square(np.square(influences / standard_error)))
            degrees_of_freedom = min(3 / fourth_moment, len(influences) - 1)
        half_width = standard_error * special.stdtrit(degrees_of_freedom, (1 + CONFIDENCE_LEVEL) / 2)
        return IntervalEstimate(float(estimate), float(estimate - half_width), float(estimate + half_width))

    def estimate_difference(self, first_index: int = 0, second_index: int = -1) -> IntervalEstimate:
        """Return `means[second_index] - means[first_index]` with its confidence interval."""
        identity = np.eye(len(self.means))
        return self.estimate_contrast(identity[second_index] - identity[first_index])


class RegressorBasis:
    """The basis functions of a column, ordered from the smoothest."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.basis = build_basis(column)
        self.is_nominal = not self.basis.has_linear_term

    @cached_property
    def _level_matrix(self) -> np.ndarray:
        return self.basis(self.column.levels)[:, : None if self.is_nominal else CAUSE_BASIS_SIZES[-1]]

    def evaluate_rows(self, row_indices: np.ndarray, max_basis_size: int) -> np.ndarray:
        """Return a matrix of shape (row_count, basis_size). A nominal column ignores `max_basis_size`."""
        level_matrix = self._level_matrix if self.is_nominal else self._level_matrix[:, :max_basis_size]
        return level_matrix[self.column.level_indices[row_indices]]


def _orthonormalise_columns(design: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the column space of `design`."""
    design = design / (np.linalg.norm(design, axis=0) + np.finfo(float).tiny)
    eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design)
    nonzero_mask = eigenvalues > COLLINEARITY_TOLERANCE
    return design @ (eigenvectors[:, nonzero_mask] / np.sqrt(eigenvalues[nonzero_mask]))


def _select_basis_size(basis_matrix: np.ndarray, outcome: np.ndarray) -> int:
    """Return 1 if the linear term has the lowest penalised loss, and otherwise the size after the best one."""
    unit_outcome = outcome / (linalg.norm(outcome) or 1)
    residual_fractions = 1 - np.cumsum((np.linalg.qr(basis_matrix)[0].T @ unit_outcome) ** 2)
    basis_sizes = np.minimum(CAUSE_BASIS_SIZES, len(residual_fractions))
    log_residual_fractions = np.log(np.maximum(residual_fractions[basis_sizes - 1], COLLINEARITY_TOLERANCE))
    losses = len(outcome) / 2 * log_residual_fractions + BASIS_FUNCTION_PENALTY * basis_sizes
    best_index = int(losses.argmin())
    selected_index = min(best_index + 1, len(basis_sizes) - 1) if best_index else 0
    return int(basis_sizes[selected_index])


class AdjustmentRegression:
    """An additive regression on a cause and covariates, in the rows `row_indices`.

    With `cluster_indices`, which has one entry for each of those rows, its intervals are cluster-robust.
    """

    def __init__(
        self,
        cause_basis: RegressorBasis,
        covariate_bases: Sequence[RegressorBasis],
        row_indices: np.ndarray,
        cluster_indices: np.ndarray | None,
    ) -> None:
        self.cause_basis = cause_basis
        self.cluster_indices = cluster_indices
        row_count = len(row_indices)
        supported_size = row_count / MIN_ROWS_PER_BASIS_FUNCTION / max(len(covariate_bases), 1)
        covariate_basis_size = int(np.clip(supported_size, 1, MAX_COVARIATE_BASIS_SIZE))
        covariate_blocks = (basis.evaluate_rows(row_indices, covariate_basis_size) for basis in covariate_bases)
        self.covariate_matrix = _orthonormalise_columns(np.column_stack([np.ones(row_count), *covariate_blocks]))
        cause_matrix = cause_basis.evaluate_rows(row_indices, max(row_count // MIN_ROWS_PER_BASIS_FUNCTION, 1))
        self.basis_means = cause_matrix.mean(axis=0)
        self.basis_norms = np.linalg.norm(cause_matrix, axis=0)
        self.residualised_basis = self._residualise_values(cause_matrix)

    def _residualise_values(self, values: np.ndarray) -> np.ndarray:
        return values - self.covariate_matrix @ (self.covariate_matrix.T @ values)

    def _compute_coefficient_weights(self, basis_size: int) -> np.ndarray:
        """Return the weight of each row in the cause's first coefficients, of shape (row_count, basis_size)."""
        design = self.residualised_basis[:, :basis_size]
        ridge = COLLINEARITY_TOLERANCE * self.basis_norms[:basis_size] ** 2 + np.finfo(float).tiny
        return np.linalg.solve(design.T @ design + np.diag(ridge), design.T).T

    def _compute_mean_weights(self, coefficient_weights: np.ndarray, cause_values: np.ndarray) -> np.ndarray:
        """Return the weight of each row in the mean at each of `cause_values`, of shape (row_count, value_count)."""
        row_count, basis_size = coefficient_weights.shape
        centred_basis = self.cause_basis.basis(cause_values)[:, : len(self.basis_means)] - self.basis_means
        return 1 / row_count + coefficient_weights @ centred_basis[:, :basis_size].T

    def _compute_leverage_adjusted_residuals(self, response: np.ndarray, coefficient_weights: np.ndarray) -> np.ndarray:
        """Return the residuals of `response`, scaled for leverage as in HC3 or, with clusters, in HC2."""
        design = self.residualised_basis[:, : coefficient_weights.shape[1]]
        leverages = np.sum(self.covariate_matrix**2, axis=1) + np.sum(design * coefficient_weights, axis=1)
        residuals = self._residualise_values(response) - design @ (coefficient_weights.T @ response)
        exponent = 1 if self.cluster_indices is None else 0.5
        return residuals / np.maximum(1 - leverages, MIN_LEVERAGE_COMPLEMENT) ** exponent

    def estimate_response_curve(
        self, outcome: np.ndarray, cause_values: np.ndarray, predictor: OutcomePredictor | None, averaged_row_count: int
    ) -> ResponseCurve:
        """Return the mean of `outcome` with the cause set to each of `cause_values`.

        The plug-in estimate averages `predictor` over the first `averaged_row_count` rows. Without a `predictor`, the
        estimate is the regression's alone.
        """
        row_count = len(outcome)
        max_basis_size = len(self.basis_norms)
        if self.cause_basis.is_nominal:
            basis_size = max_basis_size
        else:
            basis_size = _select_basis_size(self.residualised_basis, self._residualise_values(outcome))
        coefficient_weights = self._compute_coefficient_weights(basis_size)
        mean_weights = self._compute_mean_weights(coefficient_weights, cause_values)
        fitted_means = predictor(None, row_count) if predictor else np.zeros(row_count)
        residuals = self._compute_leverage_adjusted_residuals(outcome - fitted_means, coefficient_weights)
        means = outcome @ mean_weights
        influences = mean_weights * residuals[:, None]
        if predictor:
            averaged_row_count = min(averaged_row_count, row_count)
            predictions = np.column_stack([predictor(value, averaged_row_count) for value in cause_values])
            plug_in_means = predictions.mean(axis=0)
            correction_size = max(basis_size, min(max_basis_size, CORRECTION_BASIS_SIZE))
            correction_weights = self._compute_coefficient_weights(correction_size)
            means += plug_in_means - fitted_means @ self._compute_mean_weights(correction_weights, cause_values)
            influences[:averaged_row_count] += (predictions - plug_in_means) / averaged_row_count
        return ResponseCurve(means, self._sum_cluster_influences(influences))

    def _sum_cluster_influences(self, row_influences: np.ndarray) -> np.ndarray:
        """Return the influence of each cluster, with a small-sample correction, or of each row if there are none."""
        if self.cluster_indices is None:
            return row_influences
        cluster_indices = np.unique(self.cluster_indices, return_inverse=True)[1]
        cluster_sums = np.column_stack([np.bincount(cluster_indices, influences) for influences in row_influences.T])
        cluster_count = len(cluster_sums)
        return cluster_sums * np.sqrt(cluster_count / max(cluster_count - 1, 1))

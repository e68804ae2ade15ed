"""RESIT's additive regression model, built once per standardised table and fitted to any choice of columns."""

import numpy as np
from scipy import linalg

from recausal.stats import splines

DEGREES_OF_FREEDOM_TOLERANCE = 0.01  # Smoothing stops when no spline's degrees of freedom change by this much.
MAX_SMOOTHING_UPDATE_COUNT = 50
SMOOTHING_BOUNDS = (1e-6, 1e9)  # from an unpenalised spline to a linear function


def build_penalised_basis(x: np.ndarray, basis_size: int) -> np.ndarray:
    """Return a centred P-spline basis, of shape (len(x), basis_size - 1): the linear term, then the spline terms."""
    unit_x = (x - x.min()) / np.ptp(x)
    basis = np.column_stack([x, splines.build_spline_terms(basis_size)(unit_x)])
    return basis - basis.mean(axis=0)


class AdditiveModel:
    """A penalised spline per cause. Smoothness maximises the restricted likelihood (Fellner-Schall updates)."""

    def __init__(self, values: np.ndarray, basis_size: int = 10) -> None:
        self.values = values
        self.term_count = basis_size - 1
        self.basis = np.vstack([build_penalised_basis(column, basis_size).T for column in values.T])
        self.gram_matrix = self.basis @ self.basis.T
        self.cross_products = self.basis @ values

    def compute_residuals(self, effect: int, causes: list[int]) -> np.ndarray:
        """Return the residuals of the regression of column `effect` on the columns `causes`."""
        row_count = len(self.values)
        basis_indices = (np.array(causes)[:, None] * self.term_count + np.arange(self.term_count)).ravel()
        gram_matrix = self.gram_matrix[np.ix_(basis_indices, basis_indices)]
        cross_products = self.cross_products[basis_indices, effect]
        spline_mask = np.arange(self.term_count) > 0
        smoothing = np.ones(len(causes))
        previous_degrees_of_freedom = np.zeros(len(causes))
        for _ in range(MAX_SMOOTHING_UPDATE_COUNT):
            penalties = np.outer(smoothing, spline_mask).ravel()
            cholesky_factor = np.linalg.cholesky(gram_matrix + np.diag(penalties))
            inverse_cholesky = linalg.lapack.dtrtri(cholesky_factor, lower=True)[0]
            coefficients = inverse_cholesky.T @ (inverse_cholesky @ cross_products)
            variances = (inverse_cholesky**2).sum(axis=0)  # in units of the noise variance
            degrees_of_freedom = (1 - penalties * variances).reshape(-1, self.term_count) @ spline_mask
            if np.abs(degrees_of_freedom - previous_degrees_of_freedom).max() < DEGREES_OF_FREEDOM_TOLERANCE:
                break
            noise_variance = (row_count - coefficients @ cross_products) / max(row_count - len(causes) - 1, 1)
            spline_coefficients = coefficients.reshape(-1, self.term_count)[:, 1:]
            spline_variances = variances.reshape(-1, self.term_count)[:, 1:]
            precisions = list(map(splines.compute_mackay_update, spline_coefficients, spline_variances, smoothing))
            smoothing = np.clip(noise_variance * np.array(precisions), *SMOOTHING_BOUNDS)
            previous_degrees_of_freedom = degrees_of_freedom
        return self.values[:, effect] - coefficients @ self.basis[basis_indices]

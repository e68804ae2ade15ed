"""P-splines (Eilers and Marx 1996) as ridge regression, and the estimation of their smoothness.

A block of spline terms has coefficients b ~ N(0, I / precision). The precision maximises the marginal likelihood, as in
restricted maximum likelihood for an additive model.
"""

from functools import cache
from math import factorial

import numpy as np
from scipy.interpolate import BSpline

from recausal.runtime.jit import jit_entry, jit_internal

MAX_PRECISION_RATIO = 100.0  # to the largest information on a coefficient. Such a precision shrinks the block to zero.
PRECISION_GRID_RATIO = 6.0  # The marginal likelihood is flat enough for MacKay's update to refine so coarse a grid.
MACKAY_UPDATE_COUNT = 3


@cache
def build_spline_terms(basis_size: int) -> BSpline:
    """Return the spline terms on [0, 1] whose squared coefficients sum to the roughness penalty.

    `basis_size` cubic B-splines give `basis_size - 2` terms: the unpenalised constant and linear terms are excluded.
    """
    knots = np.arange(-3, basis_size + 1) / (basis_size - 3)
    second_differences = np.diff(np.eye(basis_size), 2, axis=0)
    return BSpline(knots, np.linalg.pinv(second_differences), 3)


@cache
def compute_piecewise_coefficients(basis_size: int) -> np.ndarray:
    """Return the spline terms as one cubic polynomial per knot interval, in a local coordinate from 0 to 1.

    The shape is (basis_size - 3, 4, basis_size - 2), indexed by interval, power and term.
    """
    spline_terms = build_spline_terms(basis_size)
    interval_count = basis_size - 3
    interval_starts = spline_terms.t[3:basis_size]
    taylor_coefficients = [
        spline_terms(interval_starts, power) / (factorial(power) * interval_count**power) for power in range(4)
    ]
    return np.stack(taylor_coefficients, axis=1)


@jit_entry
def compute_mackay_update(coefficients: np.ndarray, variances: np.ndarray, precision: float) -> float:
    """Return the MacKay (or Fellner-Schall) update: effective degrees of freedom / sum of squared coefficients.

    `coefficients` and `variances` describe the posterior under the current `precision`.
    """
    degrees_of_freedom = 0.0
    roughness = 0.0
    for k in range(len(coefficients)):
        degrees_of_freedom += 1 - precision * variances[k]
        roughness += coefficients[k] ** 2
    return degrees_of_freedom / (roughness + 1e-300)


@jit_internal
def _compute_log_bayes_factor(scores: np.ndarray, informations: np.ndarray, precision: float) -> float:
    """Return the log Bayes factor of independent coefficients against zero coefficients.

    With score u, information i and precision p, it is the sum of u^2 / 2(i + p) - log(1 + i / p) / 2.
    """
    quadratic_form = 0.0
    determinant_ratio = 1.0
    for k in range(len(scores)):
        quadratic_form += scores[k] ** 2 / (informations[k] + precision)
        determinant_ratio *= 1 + informations[k] / precision
    return (quadratic_form - np.log(determinant_ratio)) / 2


@jit_internal
def optimise_precision(
    coefficients: np.ndarray, variances: np.ndarray, precision: float, min_precision: float
) -> tuple[float, float]:
    """Return the optimal precision if `coefficients` were uncorrelated, and its gain in log marginal likelihood.

    This needs no refit, and the true optimum is its fixed point for any correlations.
    """
    term_count = len(coefficients)
    scores = np.empty(term_count)
    informations = np.empty(term_count)
    for k in range(term_count):
        scores[k] = coefficients[k] / variances[k]
        informations[k] = max(1 / variances[k] - precision, 0.0)

    max_precision = max(MAX_PRECISION_RATIO * informations.max(), min_precision)
    initial_log_factor = _compute_log_bayes_factor(scores, informations, precision)
    best_log_factor = initial_log_factor
    best_precision = precision
    trial_precision = min_precision
    while trial_precision < max_precision:
        log_factor = _compute_log_bayes_factor(scores, informations, trial_precision)
        if log_factor > best_log_factor:
            best_precision = trial_precision
            best_log_factor = log_factor
        trial_precision *= PRECISION_GRID_RATIO

    posterior_means = np.empty(term_count)
    posterior_variances = np.empty(term_count)
    for _ in range(MACKAY_UPDATE_COUNT):
        for k in range(term_count):
            posterior_variances[k] = 1 / (informations[k] + best_precision)
            posterior_means[k] = scores[k] * posterior_variances[k]
        updated_precision = compute_mackay_update(posterior_means, posterior_variances, best_precision)
        best_precision = min(max(updated_precision, min_precision), max_precision)
    return best_precision, _compute_log_bayes_factor(scores, informations, best_precision) - initial_log_factor

"""The fit with Gaussian noise. It reads only the Gram matrix, so its cost does not depend on the row count.

For a given transform h, the predictor f is a ridge regression. With G the Gram matrix, P the prior precisions of the
coefficients of f, and c the coefficients of h, the profile log-likelihood is

    -c' M c / 2 + sum of log h'(y),     M = G_hh - G_hf (G_ff + P)^-1 G_fh,

which is concave. This fit gives the surrogate score that guides the search, and the initial values of every full fit.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache, get_basis_size, get_linear_term_index
from recausal.models.design.design_matrix import (
    DesignMatrix,
    build_additive_design,
    build_design_prior,
    replace_design_precisions,
    select_design_entries,
)
from recausal.models.families.post_nonlinear.likelihood import (
    TRANSFORM_OFFSET,
    compute_log_slope_derivatives,
    sum_log_slopes,
)
from recausal.models.families.post_nonlinear.response import LogSlopeTerm, ResponseData
from recausal.runtime.jit import jit_internal, jit_methods
from recausal.stats.gaussian_prior import (
    FLAT_PRIOR_BLOCK,
    VAGUE_PRECISION,
    compute_log_occam_factor,
    compute_posterior_inverse_cholesky,
    estimate_precisions,
)
from recausal.stats.newton import Derivatives, NewtonResult, maximise_posterior
from recausal.stats.weighted_products import compute_inner_product

INITIAL_PRECISION = 0.3  # low enough to reveal any nonlinearity that a few thousand rows can detect
GAUSSIAN_FIT_TOLERANCE = 0.2  # in nats; sufficient for initial values and a surrogate score
MIN_INFORMATION_TO_PRECISION_RATIO = 0.03  # A spline term with a lower ratio is pruned.
# The smoothest spline terms are never pruned: non-Gaussian noise can reveal curvature that the Gaussian fit misses.
MIN_SPLINE_TERM_COUNT = 2


@jit_internal
def _compute_quadratic_form(matrix: np.ndarray, vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * compute_inner_product(matrix[i], vector)
    return total


class TransformEvaluation(NamedTuple):
    """The profile log-likelihood at the coefficients `theta` of h."""

    theta: np.ndarray
    log_likelihood: float


@jit_methods
class TransformLikelihood(NamedTuple):
    """The profile likelihood of the coefficients of h, as a `DifferentiableLikelihood`."""

    residual_gram_matrix: np.ndarray  # M
    log_slope_term: LogSlopeTerm

    def evaluate(self, theta: np.ndarray) -> TransformEvaluation:
        """Return the profile log-likelihood at `theta`. It is -inf unless h increases."""
        log_jacobian = sum_log_slopes(self.log_slope_term, theta)
        return TransformEvaluation(theta, log_jacobian - _compute_quadratic_form(self.residual_gram_matrix, theta) / 2)

    def compute_derivatives(self, evaluation: TransformEvaluation) -> Derivatives:
        """Return the score and the information at `evaluation`. The observed information serves as the expected."""
        score, information = compute_log_slope_derivatives(self.log_slope_term, evaluation.theta)
        for i in range(len(score)):
            for j in range(len(score)):
                score[i] -= self.residual_gram_matrix[i, j] * evaluation.theta[j]
                information[i, j] += self.residual_gram_matrix[i, j]
        return Derivatives(score, information, information)


class GaussianFit(NamedTuple):
    """A fit with Gaussian noise. The `predictor_` fields describe the ridge regression of h on the basis of f."""

    design: DesignMatrix  # with the precisions estimated from this fit
    theta: np.ndarray
    log_marginal_likelihood: float  # approximated at those precisions, up to a constant of the response
    predictor_design: DesignMatrix  # the design without h, with the precisions that this fit used
    predictor_theta: np.ndarray
    predictor_inverse_cholesky: np.ndarray  # R, where R'R is the covariance of the coefficients of f given h


@jit_internal
def _select_gram_entries(design: DesignMatrix, row_indices: np.ndarray, column_indices: np.ndarray) -> np.ndarray:
    """Return a submatrix of the Gram matrix of `design`, of which only the lower triangle is stored."""
    entries = np.empty((len(row_indices), len(column_indices)))
    for i, row_index in enumerate(row_indices):
        for j, column_index in enumerate(column_indices):
            entries[i, j] = design.gram_matrix[max(row_index, column_index), min(row_index, column_index)]
    return entries


@jit_internal
def _fit_transform_coefficients(
    basis_cache: BasisCache,
    response: ResponseData,
    transform_design: DesignMatrix,
    residual_gram_matrix: np.ndarray,
    initial_coefficients: np.ndarray,
) -> NewtonResult:
    """Fit the coefficients of h, starting from `initial_coefficients` rescaled to give residuals of variance 1."""
    theta = initial_coefficients[: len(residual_gram_matrix)].copy()
    scale = np.sqrt(basis_cache.row_count / _compute_quadratic_form(residual_gram_matrix, theta))
    for k in range(len(theta)):
        theta[k] *= scale
    likelihood = TransformLikelihood(residual_gram_matrix, response.grouped_jacobian)
    prior = build_design_prior(transform_design, 0)
    return maximise_posterior(likelihood, prior, likelihood.evaluate(theta), GAUSSIAN_FIT_TOLERANCE, False)


@jit_internal
def fit_gaussian_model(
    basis_cache: BasisCache,
    response: ResponseData,
    design: DesignMatrix,
    transform_size: int,
    initial_coefficients: np.ndarray,
) -> GaussianFit:
    """Fit `design` with Gaussian noise.

    h has `transform_size` coefficients, which start proportional to the first entries of `initial_coefficients`.
    """
    transform_end = TRANSFORM_OFFSET + transform_size
    h_indices = np.arange(TRANSFORM_OFFSET, transform_end)
    f_indices = np.concatenate((np.arange(TRANSFORM_OFFSET), np.arange(transform_end, len(design.first_basis_indices))))
    f_design = select_design_entries(design, f_indices)
    f_prior = build_design_prior(f_design, 0)
    f_inverse_cholesky = compute_posterior_inverse_cholesky(f_prior, f_design.gram_matrix)

    whitened_cross_products = np.dot(f_inverse_cholesky, _select_gram_entries(design, f_indices, h_indices))
    residual_gram_matrix = _select_gram_entries(design, h_indices, h_indices)
    explained_gram_matrix = np.dot(whitened_cross_products.T, whitened_cross_products)
    for i in range(transform_size):
        for j in range(transform_size):
            residual_gram_matrix[i, j] -= explained_gram_matrix[i, j]
    residual_gram_matrix[0, 0] += response.variance_floor
    h_design = select_design_entries(design, h_indices)
    h_fit = _fit_transform_coefficients(basis_cache, response, h_design, residual_gram_matrix, initial_coefficients)

    # The ridge regression of h on the basis of f, negated so that the design terms sum to the residual.
    f_theta = np.dot(np.dot(whitened_cross_products, h_fit.point.theta), f_inverse_cholesky)
    for i in range(len(f_theta)):
        f_theta[i] = -f_theta[i]
    f_precisions, smoothing_gain = estimate_precisions(f_prior, f_theta, f_inverse_cholesky)
    log_occam_factor = compute_log_occam_factor(f_prior, f_design.gram_matrix, f_inverse_cholesky)
    log_marginal_likelihood = h_fit.log_marginal_likelihood + log_occam_factor + smoothing_gain

    theta = np.concatenate((f_theta[:TRANSFORM_OFFSET], h_fit.point.theta, f_theta[TRANSFORM_OFFSET:]))
    precisions = np.concatenate(
        (f_precisions[:TRANSFORM_OFFSET], h_fit.prior.precision, f_precisions[TRANSFORM_OFFSET:])
    )
    fitted_design = replace_design_precisions(design, precisions)
    return GaussianFit(fitted_design, theta, log_marginal_likelihood, f_design, f_theta, f_inverse_cholesky)


@jit_internal
def prune_spline_terms(basis_cache: BasisCache, design: DesignMatrix, transform_size: int) -> DesignMatrix:
    """Return `design` without the additive spline terms of f whose information is negligible beside their precision."""
    kept_indices = np.empty(len(design.first_basis_indices), np.int64)
    kept_count = 0
    for i in range(len(kept_indices)):
        if i >= TRANSFORM_OFFSET + transform_size and design.second_basis_indices[i] == INTERCEPT_INDEX:
            basis_index = design.first_basis_indices[i]
            spline_number = basis_index - get_linear_term_index(basis_cache, basis_cache.column_indices[basis_index])
            is_informative = design.gram_matrix[i, i] > MIN_INFORMATION_TO_PRECISION_RATIO * design.precision[i]
            if spline_number > MIN_SPLINE_TERM_COUNT and not is_informative:
                continue
        kept_indices[kept_count] = i
        kept_count += 1
    return select_design_entries(design, kept_indices[:kept_count])


@jit_internal
def fit_additive_gaussian_model(
    basis_cache: BasisCache, response: ResponseData, parents: np.ndarray, max_basis_size: int
) -> GaussianFit:
    """Fit h and an additive f, with at most `max_basis_size` basis functions per variable, without reading the rows.

    The spline terms are weakly penalised, so that the estimated precisions show which of them each parent needs.
    """
    transform_size = min(response.basis_size, max_basis_size)
    basis_offsets = np.full(1 + len(parents), response.basis_offset)
    basis_sizes = np.full(1 + len(parents), transform_size)
    for i, parent in enumerate(parents):
        basis_offsets[1 + i] = get_linear_term_index(basis_cache, parent)
        basis_sizes[1 + i] = get_basis_size(basis_cache, parent, max_basis_size)
    linear_transform = np.zeros(transform_size)
    linear_transform[0] = 1.0
    design = build_additive_design(basis_cache, basis_offsets, basis_sizes, INITIAL_PRECISION)
    # The first term of h is unpenalised, even if it is a basis function of a categorical column.
    design.block_indices[TRANSFORM_OFFSET] = FLAT_PRIOR_BLOCK
    design.precision[TRANSFORM_OFFSET] = VAGUE_PRECISION
    return fit_gaussian_model(basis_cache, response, design, transform_size, linear_transform)


@jit_internal
def refit_pruned_model(basis_cache: BasisCache, response: ResponseData, fit: GaussianFit) -> GaussianFit:
    """Repeat `fit` with its estimated precisions and without its negligible spline terms."""
    transform_size = len(fit.design.first_basis_indices) - len(fit.predictor_design.first_basis_indices)
    design = prune_spline_terms(basis_cache, fit.design, transform_size)
    return fit_gaussian_model(basis_cache, response, design, transform_size, fit.theta[TRANSFORM_OFFSET:])

"""One node's log-likelihood, and its derivatives by the chain rule through each row's residual and Jacobian.

The parameter vector `theta` holds the design coefficients and then the noise shape. The design consists of the
intercept, the basis of the transform h and the basis of the predictor f. The residual is the sum of these terms, so the
coefficients of f are stored negated. Any scale terms come last in the design; `log_scale` describes how they apply.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.design.basis_cache import INTERCEPT_INDEX, BasisCache
from recausal.models.design.design_matrix import (
    DesignMatrix,
    compute_linear_predictor,
    count_location_coefficients,
    fill_design_chunk,
)
from recausal.models.design.score_tests import compute_mean_square
from recausal.models.families.post_nonlinear import censoring, log_scale, noise, row_likelihood
from recausal.models.families.post_nonlinear.response import LogSlopeTerm, ResponseData
from recausal.runtime.jit import jit_internal, jit_methods
from recausal.runtime.simd import allocate_aligned_zeros
from recausal.stats.newton import Derivatives
from recausal.stats.weighted_products import add_weighted_products

TRANSFORM_OFFSET = 1  # the index in `theta` of the linear term of h


@jit_internal
def _compute_slope(term: LogSlopeTerm, point_index: int, transform_coefficients: np.ndarray) -> float:
    slope = 0.0
    for k in range(len(transform_coefficients)):
        slope += term.basis_slopes[point_index, k] * transform_coefficients[k]
    return slope


@jit_internal
def sum_log_slopes(term: LogSlopeTerm, transform_coefficients: np.ndarray) -> float:
    """Return the value of `term`, or -inf unless the slope of h is positive at each of its points."""
    total = 0.0
    for i in range(len(term.weights)):
        slope = _compute_slope(term, i, transform_coefficients)
        if not slope > 0:
            return -np.inf
        total += term.weights[i] * np.log(slope)
    return total


@jit_internal
def compute_log_slope_derivatives(
    term: LogSlopeTerm, transform_coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the score and the information of `term` with respect to `transform_coefficients`."""
    transform_size = len(transform_coefficients)
    score = np.zeros(transform_size)
    scaled_slopes = np.empty((len(term.weights), transform_size))
    for i in range(len(term.weights)):
        sqrt_weight = np.sqrt(term.weights[i])
        factor = sqrt_weight / _compute_slope(term, i, transform_coefficients)
        for k in range(transform_size):
            scaled_slopes[i, k] = factor * term.basis_slopes[i, k]
            score[k] += sqrt_weight * scaled_slopes[i, k]
    return score, np.dot(scaled_slopes.T, scaled_slopes)


class PostNonlinearEvaluation(NamedTuple):
    """The log-likelihood at `theta`, with the intermediate values that its derivatives reuse."""

    theta: np.ndarray
    log_likelihood: float
    residuals: np.ndarray  # (chunk_count, chunk_size), as are the next two
    jacobians: np.ndarray
    scales: np.ndarray  # already applied to the residuals and Jacobians; unused if the design has no scale terms
    noise_density: noise.NoiseDensity
    density_table: censoring.InterpolationTable


class DerivativeSums(NamedTuple):
    """Sums over the rows of `RowDerivatives` times the design values (for e) or the basis Jacobians of h (for w)."""

    residual_derivatives: np.ndarray
    jacobian_derivatives: np.ndarray
    residual_information: np.ndarray
    cross_information: np.ndarray
    jacobian_information: np.ndarray
    expected_jacobian_information: np.ndarray
    shape_sums: row_likelihood.ShapeSums
    scale_sums: log_scale.LogScaleSums
    row_scores: np.ndarray  # not summed: each row's score with respect to its residual
    scale_scores: np.ndarray  # not summed: each row's score with respect to its log scale


@jit_methods
class PostNonlinearNodeLikelihood(NamedTuple):
    """The likelihood of one response under one design, as a `DifferentiableLikelihood`."""

    basis_cache: BasisCache
    response: ResponseData
    design: DesignMatrix

    def evaluate(self, theta: np.ndarray) -> PostNonlinearEvaluation:
        """Return the log-likelihood at `theta`, including the monotonicity barrier. It is -inf unless h increases."""
        basis_cache = self.basis_cache
        response = self.response
        first_indices = self.design.first_basis_indices
        second_indices = self.design.second_basis_indices
        location_size = count_location_coefficients(self.design)
        transform_coefficients = theta[TRANSFORM_OFFSET : TRANSFORM_OFFSET + response.basis_size]

        residuals = compute_linear_predictor(
            basis_cache, first_indices[:location_size], second_indices[:location_size], theta
        )
        jacobian_indices = np.arange(response.jacobian_offset, response.jacobian_offset + response.basis_size)
        jacobians = compute_linear_predictor(
            basis_cache, jacobian_indices, np.full(response.basis_size, INTERCEPT_INDEX), transform_coefficients
        )
        scales = jacobians  # a placeholder of the same numba type
        if self.design.scale_coefficient_count:
            scales = compute_linear_predictor(
                basis_cache, first_indices[location_size:], second_indices[location_size:], theta[location_size:]
            )
            log_scale.apply_scales(scales, residuals, jacobians)
        noise_density = noise.build_noise_density(theta[len(first_indices) :])
        density_table = censoring.build_density_table(noise_density)

        evaluation = PostNonlinearEvaluation(theta, 0.0, residuals, jacobians, scales, noise_density, density_table)
        barrier = sum_log_slopes(response.monotonicity_barrier, transform_coefficients)
        log_likelihood = response.log_likelihood_offset + barrier
        for chunk_index in range(len(residuals)):
            if log_likelihood == -np.inf:
                break
            chunk = _get_residual_chunk(self, evaluation, chunk_index)
            log_likelihood += row_likelihood.compute_uncensored_log_likelihood(chunk, noise_density)
            if response.censored_row_count:
                log_likelihood += row_likelihood.compute_censored_log_likelihood(chunk, density_table)
        return PostNonlinearEvaluation(
            theta, log_likelihood, residuals, jacobians, scales, noise_density, density_table
        )

    def compute_derivatives(self, evaluation: PostNonlinearEvaluation) -> Derivatives:
        """Return the score, and the lower triangles of the observed and the expected information, at `evaluation`."""
        moments = noise.compute_noise_moments(evaluation.noise_density)
        sums = sum_row_derivatives(self, evaluation, moments, True)
        design = self.design
        design_size = len(design.first_basis_indices)
        location_size = count_location_coefficients(design)
        transform_size = self.response.basis_size
        parameter_count = len(evaluation.theta)
        gram_matrix = sums.scale_sums.scaled_gram_matrix if design.scale_coefficient_count else design.gram_matrix
        score = np.empty(parameter_count)
        observed = np.zeros((parameter_count, parameter_count))
        expected = np.zeros((parameter_count, parameter_count))

        # The location coefficients, through the residual.
        for i in range(location_size):
            score[i] = sums.residual_derivatives[0, i]
            for j in range(i + 1):
                observed[i, j] = sums.residual_information[i, j]
                expected[i, j] = moments.location_information * gram_matrix[i, j]

        # The noise shape.
        for k in range(len(evaluation.noise_density.shape)):
            i = design_size + k
            score[i] = sums.shape_sums.score[k]
            for j in range(location_size):
                observed[i, j] = sums.residual_derivatives[1 + k, j]
            for j in range(transform_size):
                observed[i, TRANSFORM_OFFSET + j] += sums.jacobian_derivatives[1 + k, j]
            for j in range(k + 1):
                observed[i, design_size + j] = sums.shape_sums.information[k, j]
                expected[i, design_size + j] = self.basis_cache.row_count * moments.shape_information[k, j]

        # The coefficients of h, through the Jacobian and the barrier.
        barrier_score, barrier_information = compute_log_slope_derivatives(
            self.response.monotonicity_barrier, evaluation.theta[TRANSFORM_OFFSET : TRANSFORM_OFFSET + transform_size]
        )
        for k in range(transform_size):
            i = TRANSFORM_OFFSET + k
            score[i] += sums.jacobian_derivatives[0, k] + barrier_score[k]
            for j in range(k + 1):
                observed[i, TRANSFORM_OFFSET + j] += sums.jacobian_information[k, j] + barrier_information[k, j]
                expected[i, TRANSFORM_OFFSET + j] += (
                    sums.expected_jacobian_information[k, j] + barrier_information[k, j]
                )
            for j in range(location_size):
                observed[max(i, j), min(i, j)] += sums.cross_information[k, j] * (2 if i == j else 1)

        derivatives = Derivatives(score, observed, expected)
        if design.scale_coefficient_count:
            information_per_row = compute_mean_square(self.basis_cache, sums.scale_scores)
            log_scale.fill_scale_derivatives(
                design, sums.scale_sums, TRANSFORM_OFFSET, information_per_row, derivatives
            )
        return derivatives


@jit_internal
def _get_residual_chunk(
    likelihood: PostNonlinearNodeLikelihood, evaluation: PostNonlinearEvaluation, chunk_index: int
) -> row_likelihood.ResidualChunk:
    basis_chunk = likelihood.basis_cache.chunks[chunk_index]
    return row_likelihood.ResidualChunk(
        evaluation.residuals[chunk_index],
        evaluation.jacobians[chunk_index],
        basis_chunk[likelihood.response.uncensored_mask_index],
        basis_chunk[likelihood.response.censored_mask_index],
    )


@jit_internal
def _allocate_derivative_sums(
    likelihood: PostNonlinearNodeLikelihood, evaluation: PostNonlinearEvaluation
) -> DerivativeSums:
    """Return zeroed sums. Without censoring, the observed and the expected Jacobian information share one array."""
    location_size = count_location_coefficients(likelihood.design)
    transform_size = likelihood.response.basis_size
    shape_size = len(evaluation.noise_density.shape)
    jacobian_information = np.zeros((transform_size, transform_size))
    return DerivativeSums(
        np.zeros((1 + shape_size, location_size)),
        np.zeros((1 + shape_size, transform_size)),
        np.zeros((location_size, location_size)),
        np.zeros((transform_size, location_size)),
        jacobian_information,
        np.zeros((transform_size, transform_size)) if likelihood.response.censored_row_count else jacobian_information,
        row_likelihood.allocate_shape_sums(shape_size),
        log_scale.allocate_scale_sums(likelihood.design, shape_size, transform_size),
        np.empty(evaluation.residuals.shape, np.float32),
        np.empty(evaluation.residuals.shape, np.float32),
    )


@jit_internal
def sum_row_derivatives(
    likelihood: PostNonlinearNodeLikelihood,
    evaluation: PostNonlinearEvaluation,
    moments: noise.NoiseMoments,
    include_design_sums: bool,
) -> DerivativeSums:
    """Return the derivative sums at `evaluation`.

    If `include_design_sums` is false, only `shape_sums`, `row_scores` and `scale_scores` are computed.
    """
    basis_cache = likelihood.basis_cache
    response = likelihood.response
    design = likelihood.design
    shape = evaluation.noise_density.shape
    density_table = evaluation.density_table
    location_size = count_location_coefficients(design)
    chunk_size = basis_cache.chunks.shape[2]
    sums = _allocate_derivative_sums(likelihood, evaluation)
    workspace = noise.allocate_noise_derivatives(len(shape), chunk_size)
    derivatives = row_likelihood.allocate_row_derivatives(len(shape), chunk_size)
    design_values = allocate_aligned_zeros(len(design.first_basis_indices), chunk_size)
    gradient_table = density_table  # a placeholder of the same numba type
    if response.censored_row_count:
        gradient_table = censoring.build_shape_gradient_table(density_table, moments.centred_shape_gradient)

    for chunk_index in range(len(basis_cache.chunks)):
        chunk = _get_residual_chunk(likelihood, evaluation, chunk_index)
        row_likelihood.fill_uncensored_derivatives(chunk, shape, workspace, derivatives, sums.shape_sums)
        if response.censored_row_count:
            row_likelihood.fill_censored_derivatives(chunk, density_table, gradient_table, derivatives, sums.shape_sums)
        basis_chunk = basis_cache.chunks[chunk_index]
        row_mask = basis_chunk[INTERCEPT_INDEX]
        jacobians = basis_chunk[response.jacobian_offset : response.jacobian_offset + response.basis_size]
        log_scale.fill_scale_scores(chunk, derivatives, sums.scale_scores[chunk_index])
        if include_design_sums:
            fill_design_chunk(basis_cache, chunk_index, design, design_values)
        if design.scale_coefficient_count:
            scales = evaluation.scales[chunk_index]
            if include_design_sums:
                log_scale.accumulate_scale_sums(
                    chunk, derivatives, scales, row_mask, design_values, jacobians, sums.scale_sums
                )
            log_scale.unscale_derivatives(derivatives, scales)
        for i in range(chunk_size):
            sums.row_scores[chunk_index, i] = derivatives.residual_derivatives[0, i]
        if not include_design_sums:
            continue

        terms = design_values[:location_size]
        add_weighted_products(derivatives.residual_derivatives, row_mask, terms, sums.residual_derivatives, 0, False)
        add_weighted_products(terms, derivatives.residual_information, terms, sums.residual_information, 0, True)
        add_weighted_products(
            jacobians, derivatives.jacobian_information, jacobians, sums.jacobian_information, 0, True
        )
        jacobian_derivatives = derivatives.jacobian_derivatives
        if response.censored_row_count:
            add_weighted_products(jacobians, derivatives.cross_information, terms, sums.cross_information, 0, False)
            add_weighted_products(
                jacobians,
                derivatives.expected_jacobian_information,
                jacobians,
                sums.expected_jacobian_information,
                0,
                True,
            )
        else:
            jacobian_derivatives = jacobian_derivatives[:1]  # The information between w and the shape is 0.
        add_weighted_products(jacobian_derivatives, row_mask, jacobians, sums.jacobian_derivatives, 0, False)

    uncensored_row_count = basis_cache.row_count - response.censored_row_count
    row_likelihood.finalise_shape_sums(
        sums.shape_sums, moments, density_table, uncensored_row_count, response.censored_row_count
    )
    return sums


@jit_internal
def append_zero_correction(evaluation: PostNonlinearEvaluation) -> PostNonlinearEvaluation:
    """Return `evaluation` with noise correction coefficients of 0 appended, which leave the density unchanged."""
    theta = np.concatenate((evaluation.theta, np.zeros(noise.CORRECTION_RBF_COUNT)))
    noise_density = noise.NoiseDensity(
        theta[-noise.BASE_SHAPE_SIZE - noise.CORRECTION_RBF_COUNT :],
        evaluation.noise_density.log_normaliser,
        evaluation.noise_density.quadrature_masses,
    )
    return PostNonlinearEvaluation(
        theta,
        evaluation.log_likelihood,
        evaluation.residuals,
        evaluation.jacobians,
        evaluation.scales,
        noise_density,
        evaluation.density_table,
    )

"""Each row's log-likelihood and its derivatives, given two predictors and the noise shape.

The predictors are the residual e = h(y) - f(x) and the Jacobian w. With noise density p and CDF F,

    an uncensored row has          log p(e) + log w,                    where w = h'(y);
    an interval-censored row has   log(F(e + w / 2) - F(e - w / 2)),    where w is the interval's width under h.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.families.post_nonlinear import censoring, noise
from recausal.models.families.post_nonlinear.censoring import (
    InterpolationTable,
    interpolate_integral,
    interpolate_slope,
    interpolate_value,
    locate_on_grid,
)
from recausal.runtime.jit import jit_internal
from recausal.runtime.simd import (
    SIMD_WIDTH,
    allocate_aligned_zeros,
    broadcast_scalar,
    load_block,
    log,
    reduce_max,
    reduce_sum,
    select_if_positive,
    store_block,
)
from recausal.stats.weighted_products import add_weighted_products, compute_weighted_sums

INTERVAL_PROBABILITY_FLOOR = 1e-7  # added to each interval's probability, so that one outlier cannot dominate a fit


class ResidualChunk(NamedTuple):
    """The predictors and the 0/1 masks of one chunk of rows. Both masks are 0 in the padding."""

    residuals: np.ndarray
    jacobians: np.ndarray
    uncensored_mask: np.ndarray
    censored_mask: np.ndarray


class RowDerivatives(NamedTuple):
    """Scores and information with respect to e, w and the shape. The last axis indexes the rows of a chunk."""

    residual_derivatives: np.ndarray  # the score of e, then the information between e and each shape parameter
    jacobian_derivatives: np.ndarray  # the same for w
    residual_information: np.ndarray
    cross_information: np.ndarray  # between e and w
    jacobian_information: np.ndarray
    expected_jacobian_information: np.ndarray


class ShapeSums(NamedTuple):
    """The score and information of the shape, summed over the rows. `finalise_shape_sums` completes them."""

    score: np.ndarray
    information: np.ndarray
    # The derivatives of the censored log-likelihood with respect to the density, and to the CDF, at each grid point.
    point_weights: np.ndarray
    prefix_weights: np.ndarray


@jit_internal
def allocate_row_derivatives(shape_size: int, chunk_size: int) -> RowDerivatives:
    """Return zeroed, aligned float32 arrays for one chunk of rows."""
    information = allocate_aligned_zeros(4, chunk_size)
    return RowDerivatives(
        allocate_aligned_zeros(1 + shape_size, chunk_size),
        allocate_aligned_zeros(1 + shape_size, chunk_size),
        information[0],
        information[1],
        information[2],
        information[3],
    )


@jit_internal
def allocate_shape_sums(shape_size: int) -> ShapeSums:
    """Return zeroed sums for `shape_size` shape parameters."""
    return ShapeSums(
        np.zeros(shape_size),
        np.zeros((shape_size, shape_size)),
        np.zeros(noise.QUADRATURE_POINT_COUNT),
        np.zeros(noise.QUADRATURE_POINT_COUNT),
    )


@jit_internal
def compute_uncensored_log_likelihood(chunk: ResidualChunk, noise_density: noise.NoiseDensity) -> float:
    """Return the log-likelihood of the uncensored rows, or -inf if w <= 0 in any row, censored or not."""
    negative_log_densities = np.empty(len(chunk.residuals), np.float32)
    noise.fill_negative_log_densities(chunk.residuals, noise_density.shape, negative_log_densities)
    partial_sums = broadcast_scalar(0.0)
    uncensored_counts = broadcast_scalar(0.0)
    non_increasing_counts = broadcast_scalar(0.0)
    for block in range(len(negative_log_densities) // SIMD_WIDTH):
        mask = load_block(chunk.uncensored_mask, block)
        jacobian = load_block(chunk.jacobians, block)
        non_increasing_counts += select_if_positive(jacobian, 0.0, mask + load_block(chunk.censored_mask, block))
        log_jacobian = log(select_if_positive(jacobian, jacobian, 1.0))
        partial_sums += mask * (log_jacobian - load_block(negative_log_densities, block))
        uncensored_counts += mask
    if reduce_max(non_increasing_counts) > 0:
        return -np.inf
    return reduce_sum(partial_sums) - reduce_sum(uncensored_counts) * noise_density.log_normaliser


@jit_internal
def _compute_interval_bounds(chunk: ResidualChunk) -> np.ndarray:
    """Return the lower bounds, their grid coordinates, the upper bounds and theirs, with shape (4, chunk_size)."""
    bounds = np.empty((4, len(chunk.residuals)), np.float32)
    censoring.fill_interval_bounds(chunk.residuals, chunk.jacobians, -0.5, bounds[0], bounds[1])
    censoring.fill_interval_bounds(chunk.residuals, chunk.jacobians, 0.5, bounds[2], bounds[3])
    return bounds


@jit_internal
def compute_censored_log_likelihood(chunk: ResidualChunk, density_table: InterpolationTable) -> float:
    """Return the log-likelihood of the interval-censored rows."""
    bounds = _compute_interval_bounds(chunk)
    censored_mask = chunk.censored_mask
    log_likelihood = 0.0
    for i in range(len(censored_mask)):
        if censored_mask[i]:
            lower = locate_on_grid(bounds[0, i], bounds[1, i])
            upper = locate_on_grid(bounds[2, i], bounds[3, i])
            probability = interpolate_integral(density_table, 0, upper) - interpolate_integral(density_table, 0, lower)
            log_likelihood += np.log(probability + INTERVAL_PROBABILITY_FLOOR)
    return log_likelihood


@jit_internal
def fill_uncensored_derivatives(
    chunk: ResidualChunk, shape: np.ndarray, workspace: noise.NoiseDerivatives, out: RowDerivatives, sums: ShapeSums
) -> None:
    """Write the derivatives of the uncensored rows to `out`, and add their shape terms to `sums`.

    The other rows get zeros, except in `out.expected_jacobian_information`.
    """
    noise.fill_noise_derivatives(chunk.residuals, shape, workspace)
    for block in range(len(chunk.uncensored_mask) // SIMD_WIDTH):
        mask = load_block(chunk.uncensored_mask, block)
        jacobian = load_block(chunk.jacobians, block)
        inverse_jacobian = 1 / select_if_positive(jacobian, jacobian, 1.0)
        store_block(out.residual_derivatives[0], block, 0 - mask * load_block(workspace.residual_gradient, block))
        store_block(out.jacobian_derivatives[0], block, mask * inverse_jacobian)
        store_block(out.residual_information, block, mask * load_block(workspace.residual_hessian, block))
        store_block(out.jacobian_information, block, mask * inverse_jacobian * inverse_jacobian)
        store_block(out.expected_jacobian_information, block, inverse_jacobian * inverse_jacobian)
        for k in range(len(sums.score)):
            residual_shape_hessian = load_block(workspace.residual_shape_hessian[k], block)
            store_block(out.residual_derivatives[1 + k], block, mask * residual_shape_hessian)
    shape_gradient = compute_weighted_sums(workspace.shape_gradient, chunk.uncensored_mask)
    shape_hessian = compute_weighted_sums(workspace.shape_hessian, chunk.uncensored_mask)
    for k in range(len(sums.score)):
        sums.score[k] -= shape_gradient[k]
    _add_base_shape_hessian(sums.information, shape_hessian, 1.0)


@jit_internal
def _add_base_shape_hessian(information: np.ndarray, packed_hessian: np.ndarray, factor: float) -> None:
    """Add `factor` times the three entries of `packed_hessian` to the leading 2 × 2 lower triangle of `information`."""
    information[0, 0] += factor * packed_hessian[0]
    information[1, 0] += factor * packed_hessian[1]
    information[1, 1] += factor * packed_hessian[2]


@jit_internal
def fill_censored_derivatives(
    chunk: ResidualChunk,
    density_table: InterpolationTable,
    shape_gradient_table: InterpolationTable,
    out: RowDerivatives,
    sums: ShapeSums,
) -> None:
    """Write the derivatives of the interval-censored rows to `out`, and add their shape terms to `sums`.

    For an interval of probability P, a score is P' / P, and an information is the product of two scores minus P'' / P.
    """
    bounds = _compute_interval_bounds(chunk)
    censored_mask = chunk.censored_mask
    shape_scores = allocate_aligned_zeros(len(sums.score), len(censored_mask))
    out.cross_information.fill(0)
    out.jacobian_derivatives[1:].fill(0)
    for i in range(len(censored_mask)):
        if not censored_mask[i]:
            continue
        lower = locate_on_grid(bounds[0, i], bounds[1, i])
        upper = locate_on_grid(bounds[2, i], bounds[3, i])
        probability = interpolate_integral(density_table, 0, upper) - interpolate_integral(density_table, 0, lower)
        inverse_probability = 1 / (probability + INTERVAL_PROBABILITY_FLOOR)
        lower_density = interpolate_value(density_table, 0, lower) * inverse_probability
        upper_density = interpolate_value(density_table, 0, upper) * inverse_probability
        lower_slope = interpolate_slope(density_table, 0, lower) * inverse_probability
        upper_slope = interpolate_slope(density_table, 0, upper) * inverse_probability
        residual_score = upper_density - lower_density
        jacobian_score = (upper_density + lower_density) / 2
        out.residual_derivatives[0, i] = residual_score
        out.jacobian_derivatives[0, i] = jacobian_score
        out.residual_information[i] = residual_score * residual_score - (upper_slope - lower_slope)
        out.cross_information[i] = residual_score * jacobian_score - (upper_slope + lower_slope) / 2
        out.jacobian_information[i] = jacobian_score * jacobian_score - (upper_slope - lower_slope) / 4
        for k in range(len(sums.score)):
            upper_integral = interpolate_integral(shape_gradient_table, k, upper)
            lower_integral = interpolate_integral(shape_gradient_table, k, lower)
            shape_score = (upper_integral - lower_integral) * inverse_probability
            lower_gradient = interpolate_value(shape_gradient_table, k, lower) * inverse_probability
            upper_gradient = interpolate_value(shape_gradient_table, k, upper) * inverse_probability
            shape_scores[k, i] = shape_score
            out.residual_derivatives[1 + k, i] = shape_score * residual_score - (upper_gradient - lower_gradient)
            out.jacobian_derivatives[1 + k, i] = shape_score * jacobian_score - (upper_gradient + lower_gradient) / 2
        for position, weight in ((lower, -inverse_probability), (upper, inverse_probability)):
            sums.prefix_weights[position.grid_index] += weight
            sums.point_weights[position.grid_index] += weight * position.left_weight
            sums.point_weights[position.grid_index + 1] += weight * position.right_weight
    add_weighted_products(shape_scores, censored_mask, shape_scores, sums.information, 0, True)
    shape_score_sums = compute_weighted_sums(shape_scores, censored_mask)
    for k in range(len(sums.score)):
        sums.score[k] += shape_score_sums[k]


@jit_internal
def finalise_shape_sums(
    sums: ShapeSums,
    moments: noise.NoiseMoments,
    density_table: InterpolationTable,
    uncensored_row_count: int,
    censored_row_count: int,
) -> None:
    """Add to `sums` the normaliser's terms and the censored rows' second derivatives, which reduce to one grid sum."""
    normaliser_weight = float(uncensored_row_count)
    if censored_row_count:
        weights = censoring.compute_grid_weights(density_table, sums.point_weights, sums.prefix_weights)
        negated_weights = weights.copy()
        for i in range(len(weights)):
            negated_weights[i] = -weights[i]
            normaliser_weight += weights[i]
        centred_gradient = moments.centred_shape_gradient
        add_weighted_products(centred_gradient, negated_weights, centred_gradient, sums.information, 0, True)
        _add_base_shape_hessian(sums.information, compute_weighted_sums(moments.shape_hessian, weights), 1.0)
    _add_base_shape_hessian(sums.information, moments.mean_shape_hessian, -normaliser_weight)
    for k in range(len(sums.score)):
        sums.score[k] += uncensored_row_count * moments.mean_shape_gradient[k]
        for j in range(k + 1):
            sums.information[k, j] += normaliser_weight * moments.shape_information[k, j]

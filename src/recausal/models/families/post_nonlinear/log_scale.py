"""Heteroscedastic noise: the residual and the Jacobian are both multiplied by a scale exp(z) that depends on parents.

The noise is therefore proportional to exp(-z). z saturates in the sum s of the scale terms:

    z = s / sqrt(1 + (s / MAX_LOG_SCALE)^2).

With e and w the scaled residual and Jacobian, and l a row's log-likelihood, dl/dz = e dl/de + w dl/dw. The other
derivatives follow by the chain rule from `RowDerivatives`, so they hold for censored and uncensored rows alike.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.design.design_matrix import DesignMatrix, count_location_coefficients
from recausal.models.families.post_nonlinear.row_likelihood import ResidualChunk, RowDerivatives
from recausal.runtime.jit import jit_internal
from recausal.runtime.simd import SIMD_WIDTH, allocate_aligned_zeros, exp, load_block, log, maximum, sqrt, store_block
from recausal.stats.newton import Derivatives
from recausal.stats.weighted_products import add_weighted_products

# Without a bound on |z|, the noise variance could tend to 0 at an isolated row that f interpolates.
MAX_LOG_SCALE = 4.0


class LogScaleSums(NamedTuple):
    """The scores and information of the scale coefficients, summed over the rows."""

    scale_derivatives: np.ndarray  # the score, then the information with each shape parameter
    scale_residual_information: np.ndarray  # with the location coefficients, through e
    scale_jacobian_information: np.ndarray  # with the coefficients of h, through w
    scale_information: np.ndarray
    scaled_gram_matrix: np.ndarray  # of the location terms, each multiplied by the scale


@jit_internal
def allocate_scale_sums(design: DesignMatrix, shape_size: int, transform_size: int) -> LogScaleSums:
    """Return zeroed sums, which are empty if `design` has no scale terms."""
    scale_size = design.scale_coefficient_count
    location_size = count_location_coefficients(design) if scale_size else 0
    return LogScaleSums(
        np.zeros((1 + shape_size, scale_size)),
        np.zeros((scale_size, location_size)),
        np.zeros((scale_size, transform_size)),
        np.zeros((scale_size, scale_size)),
        np.zeros((location_size, location_size)),
    )


def saturate_log_scale(s: np.ndarray) -> np.ndarray:
    """Return z for the sum `s` of the scale terms."""
    return s / np.sqrt(1 + (s / MAX_LOG_SCALE) ** 2)


@jit_internal
def apply_scales(scales: np.ndarray, residuals: np.ndarray, jacobians: np.ndarray) -> None:
    """Replace s in `scales` by exp(z), and multiply `residuals` and `jacobians` by it in place."""
    for block in range(scales.size // SIMD_WIDTH):
        s = load_block(scales, block)
        scale = exp(s / sqrt(1 + s * s * (1 / MAX_LOG_SCALE**2)))
        store_block(scales, block, scale)
        store_block(residuals, block, scale * load_block(residuals, block))
        store_block(jacobians, block, scale * load_block(jacobians, block))


@jit_internal
def fill_scale_scores(chunk: ResidualChunk, derivatives: RowDerivatives, out: np.ndarray) -> None:
    """Write each row's dl/dz to `out`."""
    for i in range(len(out)):
        residual_term = chunk.residuals[i] * derivatives.residual_derivatives[0, i]
        out[i] = residual_term + chunk.jacobians[i] * derivatives.jacobian_derivatives[0, i]


@jit_internal
def accumulate_scale_sums(
    chunk: ResidualChunk,
    derivatives: RowDerivatives,
    scales: np.ndarray,
    row_mask: np.ndarray,
    design_values: np.ndarray,
    basis_jacobians: np.ndarray,
    sums: LogScaleSums,
) -> None:
    """Add the rows of `chunk` to `sums`.

    `design_values` has shape (design_size, chunk_size), and `basis_jacobians` (transform_size, chunk_size).
    `row_mask` is 0 in the padding and 1 elsewhere.
    """
    e = chunk.residuals
    w = chunk.jacobians
    derivatives_e = derivatives.residual_derivatives
    derivatives_w = derivatives.jacobian_derivatives
    information_ee = derivatives.residual_information
    information_ew = derivatives.cross_information
    information_ww = derivatives.jacobian_information
    derivatives_s = allocate_aligned_zeros(len(derivatives_e), len(e))
    workspace = allocate_aligned_zeros(6, len(e))
    information_se = workspace[0]
    information_sw = workspace[1]
    information_ss = workspace[2]
    squared_scales = workspace[3]
    dz_ds = workspace[4]
    d2z_ds2 = workspace[5]
    for block in range(len(e) // SIMD_WIDTH):
        z = log(load_block(scales, block))
        squared_ratio = maximum(1 - z * z * (1 / MAX_LOG_SCALE**2), 0.0)  # (z / s)^2
        store_block(dz_ds, block, squared_ratio * sqrt(squared_ratio))
        store_block(d2z_ds2, block, z * squared_ratio * squared_ratio * (-3 / MAX_LOG_SCALE**2))
    for k in range(len(derivatives_s)):
        for i in range(len(e)):
            derivatives_s[k, i] = dz_ds[i] * (e[i] * derivatives_e[k, i] + w[i] * derivatives_w[k, i])
    for i in range(len(e)):
        information_ze = e[i] * information_ee[i] + w[i] * information_ew[i] - derivatives_e[0, i]
        information_zw = e[i] * information_ew[i] + w[i] * information_ww[i] - derivatives_w[0, i]
        dscale_ds = dz_ds[i] * scales[i]
        information_se[i] = dscale_ds * information_ze
        information_sw[i] = dscale_ds * information_zw
        score_z = e[i] * derivatives_e[0, i] + w[i] * derivatives_w[0, i]
        information_ss[i] = dz_ds[i] * dz_ds[i] * (e[i] * information_ze + w[i] * information_zw) - d2z_ds2[i] * score_z
        squared_scales[i] = scales[i] * scales[i]

    location_size = len(sums.scaled_gram_matrix)
    location_values = design_values[:location_size]
    scale_values = design_values[location_size:]
    add_weighted_products(derivatives_s, row_mask, scale_values, sums.scale_derivatives, 0, False)
    add_weighted_products(scale_values, information_se, location_values, sums.scale_residual_information, 0, False)
    add_weighted_products(scale_values, information_sw, basis_jacobians, sums.scale_jacobian_information, 0, False)
    add_weighted_products(scale_values, information_ss, scale_values, sums.scale_information, 0, True)
    add_weighted_products(location_values, squared_scales, location_values, sums.scaled_gram_matrix, 0, True)


@jit_internal
def unscale_derivatives(derivatives: RowDerivatives, scales: np.ndarray) -> None:
    """Convert `derivatives` in place to derivatives with respect to the unscaled residual and Jacobian."""
    for k in range(len(derivatives.residual_derivatives)):
        for i in range(len(scales)):
            derivatives.residual_derivatives[k, i] *= scales[i]
            derivatives.jacobian_derivatives[k, i] *= scales[i]
    for information in (
        derivatives.residual_information,
        derivatives.cross_information,
        derivatives.jacobian_information,
        derivatives.expected_jacobian_information,
    ):
        for i in range(len(scales)):
            information[i] *= scales[i] * scales[i]


@jit_internal
def fill_scale_derivatives(
    design: DesignMatrix, sums: LogScaleSums, transform_offset: int, information_per_row: float, out: Derivatives
) -> None:
    """Write the entries of the scale coefficients to `out`. The coefficients of h start at `transform_offset`."""
    location_size = count_location_coefficients(design)
    design_size = len(design.first_basis_indices)
    for k in range(design.scale_coefficient_count):
        i = location_size + k
        out.gradient[i] = sums.scale_derivatives[0, k]
        for j in range(location_size):
            out.observed_information[i, j] = sums.scale_residual_information[k, j]
        for j in range(sums.scale_jacobian_information.shape[1]):
            out.observed_information[i, transform_offset + j] += sums.scale_jacobian_information[k, j]
        for j in range(k + 1):
            gram_entry = design.gram_matrix[i, location_size + j]
            out.observed_information[i, location_size + j] = sums.scale_information[k, j]
            out.expected_information[i, location_size + j] = information_per_row * gram_entry
        for j in range(len(sums.scale_derivatives) - 1):
            out.observed_information[design_size + j, i] = sums.scale_derivatives[1 + j, k]

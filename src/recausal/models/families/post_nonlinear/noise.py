"""The noise density exp(-E(e)) / Z at a residual e, where E is the unnormalised negative log density

    E(e) = t (u^2 + PEAK_SMOOTHING)^(1 / 2t) + sum_k c_k rbf_k(e),     u = e / 2q if e < 0, else e / 2(1 - q).

The tail weight t ranges from nearly uniform (1/32) through Gaussian (1/2) and Laplace (1) to heavier tails (2). The
mass q to the left of the mode sets the skewness, up to a nearly one-sided density such as the exponential. The optional
correction, a sum of Gaussian radial basis functions (RBFs), represents what t and q cannot, such as a second mode.
A `shape` array holds t and q, followed by the coefficients c_k if there is a correction.
"""

from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_entry, jit_inline, jit_internal
from recausal.runtime.simd import (
    SIMD_WIDTH,
    Float32x64,
    allocate_aligned_zeros,
    broadcast_scalar,
    exp,
    load_block,
    log,
    maximum,
    minimum,
    select_if_positive,
    store_block,
)
from recausal.stats.weighted_products import add_weighted_products, compute_weighted_sums

PEAK_SMOOTHING = 0.04  # keeps the derivatives of E finite at the mode, as Newton's method requires

# The RBF centres cover two standard deviations on each side of the mode.
CORRECTION_RBF_COUNT = 13
CORRECTION_RBF_SPACING = 0.35
CORRECTION_RBF_SCALE = 0.21
CORRECTION_RBF_AMPLITUDE = 2 / 3

BASE_SHAPE_SIZE = 2  # t and q
GAUSSIAN_SHAPE = np.array([0.5, 0.5])
# Outside these bounds on t and q, fits can converge very slowly.
MIN_SHAPE = np.array([1 / 32, 0.04])
MAX_SHAPE = np.array([2.0, 0.96])

# These limits avoid float32 overflow and slow arithmetic on subnormal numbers.
MAX_POWER_EXPONENT = 30.0
MIN_CORRECTION_EXPONENT = -20.0
MIN_QUADRATURE_MASS = 1e-15

# The quadrature points are evenly spaced in asinh(e / QUADRATURE_SCALE): dense near the mode, sparse in the tails.
QUADRATURE_SCALE = 0.3
QUADRATURE_ASINH_LIMIT = 7.5
QUADRATURE_POINT_COUNT = 512
QUADRATURE_STEP = 2 * QUADRATURE_ASINH_LIMIT / (QUADRATURE_POINT_COUNT - 1)
_ASINH_GRID = np.linspace(-QUADRATURE_ASINH_LIMIT, QUADRATURE_ASINH_LIMIT, QUADRATURE_POINT_COUNT)
QUADRATURE_POINTS = (QUADRATURE_SCALE * np.sinh(_ASINH_GRID)).astype(np.float32)
QUADRATURE_WEIGHTS = QUADRATURE_SCALE * np.cosh(_ASINH_GRID) * QUADRATURE_STEP


class NoiseDerivatives(NamedTuple):
    """Derivatives of E with respect to the residual and the shape. The last axis indexes the points."""

    residual_gradient: np.ndarray
    residual_hessian: np.ndarray
    shape_gradient: np.ndarray
    residual_shape_hessian: np.ndarray
    shape_hessian: np.ndarray  # the entries (t, t), (q, t) and (q, q); E is linear in the other shape parameters


class NoiseDensity(NamedTuple):
    """A shape with its normalisation."""

    shape: np.ndarray
    log_normaliser: float  # log Z
    quadrature_masses: np.ndarray  # the probability of each quadrature point


class NoiseMoments(NamedTuple):
    """Moments of the derivatives of E under the noise density."""

    centred_shape_gradient: np.ndarray  # at each quadrature point; equals the negative score of the shape
    shape_hessian: np.ndarray  # at each quadrature point
    mean_shape_gradient: np.ndarray
    mean_shape_hessian: np.ndarray
    shape_information: np.ndarray  # the covariance of the shape gradient
    location_information: float  # the mean square of the residual gradient


@jit_inline
def _evaluate_power_term(e: Float32x64, t: float, q: float) -> tuple[Float32x64, Float32x64, Float32x64, Float32x64]:
    """Return du/de, u, the power (u^2 + PEAK_SMOOTHING)^(1 / 2t) and the logarithm of that power."""
    du_de = select_if_positive(e, 0.5 / (1 - q), 0.5 / q)
    u = e * du_de
    log_power = minimum(log(u * u + PEAK_SMOOTHING) * (0.5 / t), MAX_POWER_EXPONENT)
    return du_de, u, exp(log_power), log_power


@jit_inline
def _evaluate_correction_rbf(e: Float32x64, k: int) -> tuple[Float32x64, Float32x64]:
    """Return the standardised distance of `e` from the centre of RBF `k`, and the value of that RBF."""
    centre = (k - (CORRECTION_RBF_COUNT - 1) / 2) * CORRECTION_RBF_SPACING
    distance = e * (1 / CORRECTION_RBF_SCALE) - centre / CORRECTION_RBF_SCALE
    return distance, CORRECTION_RBF_AMPLITUDE * exp(maximum(-0.5 * distance * distance, MIN_CORRECTION_EXPONENT))


@jit_entry
def fill_negative_log_densities(points: np.ndarray, shape: np.ndarray, out: np.ndarray) -> None:
    """Write E(`points`) to `out`. Both are float32 arrays whose length is a multiple of `SIMD_WIDTH`."""
    for block in range(len(points) // SIMD_WIDTH):
        e = load_block(points, block)
        _, _, power, _ = _evaluate_power_term(e, shape[0], shape[1])
        negative_log_density = shape[0] * power
        for k in range(len(shape) - BASE_SHAPE_SIZE):
            _, rbf = _evaluate_correction_rbf(e, k)
            negative_log_density += shape[BASE_SHAPE_SIZE + k] * rbf
        store_block(out, block, negative_log_density)


@jit_internal
def allocate_noise_derivatives(shape_size: int, point_count: int) -> NoiseDerivatives:
    """Return zeroed float32 arrays that share one aligned buffer."""
    buffer = allocate_aligned_zeros(2 * shape_size + 5, point_count)
    return NoiseDerivatives(buffer[0], buffer[1], buffer[5 : 5 + shape_size], buffer[5 + shape_size :], buffer[2:5])


@jit_inline
def _fill_block_derivatives(e: Float32x64, shape: np.ndarray, block: int, out: NoiseDerivatives) -> None:
    """Write the derivatives of E at `e` to SIMD block `block` of `out`."""
    t = shape[0]
    q = shape[1]
    du_de, u, power, log_power = _evaluate_power_term(e, t, q)
    inverse_base = 1 / (u * u + PEAK_SMOOTHING)
    # Partial derivatives of the power term, t * power, as a function of u and t.
    gradient_u = power * u * inverse_base
    hessian_uu = power * inverse_base * (1 + (1 / t - 2) * u * u * inverse_base)
    hessian_ut = gradient_u * log_power * (-1 / t)
    dlog_u_dq = select_if_positive(e, 1 / (1 - q), -1 / q)
    du_dq = u * dlog_u_dq

    store_block(out.shape_gradient[0], block, power * (1 - log_power))
    store_block(out.shape_gradient[1], block, gradient_u * du_dq)
    store_block(out.residual_shape_hessian[0], block, hessian_ut * du_de)
    store_block(out.residual_shape_hessian[1], block, (hessian_uu * u + gradient_u) * dlog_u_dq * du_de)
    store_block(out.shape_hessian[0], block, power * log_power * log_power * (1 / t))
    store_block(out.shape_hessian[1], block, hessian_ut * du_dq)
    store_block(out.shape_hessian[2], block, (hessian_uu * u + 2 * gradient_u) * du_dq * dlog_u_dq)

    correction_gradient = broadcast_scalar(0.0)
    correction_hessian = broadcast_scalar(0.0)
    for k in range(len(shape) - BASE_SHAPE_SIZE):
        distance, rbf = _evaluate_correction_rbf(e, k)
        rbf_slope = distance * rbf * (-1 / CORRECTION_RBF_SCALE)
        store_block(out.shape_gradient[BASE_SHAPE_SIZE + k], block, rbf)
        store_block(out.residual_shape_hessian[BASE_SHAPE_SIZE + k], block, rbf_slope)
        coefficient = shape[BASE_SHAPE_SIZE + k]
        correction_gradient += coefficient * rbf_slope
        correction_hessian += (coefficient / CORRECTION_RBF_SCALE**2) * (distance * distance - 1) * rbf
    store_block(out.residual_gradient, block, gradient_u * du_de + correction_gradient)
    store_block(out.residual_hessian, block, hessian_uu * du_de * du_de + correction_hessian)


@jit_internal
def fill_noise_derivatives(points: np.ndarray, shape: np.ndarray, out: NoiseDerivatives) -> None:
    """Write the derivatives of E at `points` to `out`."""
    for block in range(len(points) // SIMD_WIDTH):
        _fill_block_derivatives(load_block(points, block), shape, block, out)


@jit_entry
def build_noise_density(shape: np.ndarray) -> NoiseDensity:
    """Return the density with this `shape`, normalised by quadrature."""
    negative_log_densities = np.empty(QUADRATURE_POINT_COUNT, np.float32)
    masses = np.empty(QUADRATURE_POINT_COUNT)
    fill_negative_log_densities(QUADRATURE_POINTS.copy(), shape, negative_log_densities)
    log_shift = np.inf  # Subtracting the minimum of E keeps the exponentials finite.
    for i in range(QUADRATURE_POINT_COUNT):
        log_shift = min(log_shift, negative_log_densities[i])
    total_mass = 0.0
    for i in range(QUADRATURE_POINT_COUNT):
        masses[i] = QUADRATURE_WEIGHTS[i] * np.exp(max(log_shift - negative_log_densities[i], -100.0))
        total_mass += masses[i]
    for i in range(QUADRATURE_POINT_COUNT):
        masses[i] /= total_mass
    return NoiseDensity(shape, np.log(total_mass) - log_shift, masses)


@jit_internal
def compute_noise_moments(density: NoiseDensity) -> NoiseMoments:
    """Return the moments of the derivatives of E under `density`, by quadrature."""
    shape_size = len(density.shape)
    derivatives = allocate_noise_derivatives(shape_size, QUADRATURE_POINT_COUNT)
    masses = np.empty(QUADRATURE_POINT_COUNT, np.float32)
    fill_noise_derivatives(QUADRATURE_POINTS.copy(), density.shape, derivatives)
    location_information = 0.0
    for i in range(QUADRATURE_POINT_COUNT):
        masses[i] = density.quadrature_masses[i] if density.quadrature_masses[i] > MIN_QUADRATURE_MASS else 0.0
        location_information += masses[i] * np.float64(derivatives.residual_gradient[i]) ** 2
    mean_gradient = compute_weighted_sums(derivatives.shape_gradient, masses)
    centred_gradient = derivatives.shape_gradient
    for k in range(shape_size):
        for i in range(QUADRATURE_POINT_COUNT):
            centred_gradient[k, i] -= np.float32(mean_gradient[k])
    covariance = np.zeros((shape_size, shape_size))
    add_weighted_products(centred_gradient, masses, centred_gradient, covariance, 0, True)
    mean_hessian = compute_weighted_sums(derivatives.shape_hessian, masses)
    return NoiseMoments(
        centred_gradient, derivatives.shape_hessian, mean_gradient, mean_hessian, covariance, location_information
    )

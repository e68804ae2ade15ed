"""The basis of a continuous column: a linear term and penalised spline terms, defined on the whole real line."""

from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_entry
from recausal.stats import splines

# The basis stops growing at this row count, so that the fit time is linear in the rows.
BASIS_GROWTH_ROW_LIMIT = 2000
# A basis is built from at most this many quantiles of its column.
MAX_QUANTILE_COUNT = 2000
# The sample size and the grid size in the search for an asinh transform.
ASINH_QUANTILE_COUNT = 200
ASINH_SCALE_COUNT = 16

# Thresholds on the gain in Gaussian log-likelihood per row from the asinh transform.
# Above this, the spline terms are built on the transformed scale.
MIN_GAIN_TO_TRANSFORM_SPLINES = 0.05
# Above this, so is the linear term, whose slope a few high-leverage rows would otherwise determine.
MIN_GAIN_TO_TRANSFORM_LINEAR_TERM = 0.6
# Above this, the untransformed value is also dropped from the penalised terms.
MIN_GAIN_TO_DROP_RAW_TERM = 2.0

# A spline term with a smaller variance is rounding error, as in a nearly constant column.
MIN_SPLINE_VARIANCE = 1e-9
# The knots lie within this many interdecile ranges of the median.
KNOT_RANGE_FACTOR = 2.0


def select_quantiles(sorted_values: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` evenly spaced order statistics, including the minimum and the maximum."""
    if len(sorted_values) <= max_count:
        return sorted_values
    return sorted_values[np.arange(max_count) * (len(sorted_values) - 1) // (max_count - 1)]


def compute_basis_size(row_count: int) -> int:
    """Return the number of basis functions. Like the estimable detail, it grows as the fourth root of `row_count`."""
    return round(8 * (min(row_count, BASIS_GROWTH_ROW_LIMIT) / 100) ** 0.25) + 1


class AsinhTransform(NamedTuple):
    """asinh((y - centre) / scale), which is linear near the centre and logarithmic far from it (Johnson's S_U)."""

    centre: float
    scale: float
    log_likelihood_gain: float  # per row, under a Gaussian model

    @classmethod
    def from_sorted_values(cls, sorted_values: np.ndarray) -> AsinhTransform:
        """Return the transform with the highest Gaussian likelihood, centred at the minimum, median or maximum."""
        sample = select_quantiles(sorted_values, ASINH_QUANTILE_COUNT)
        centres = sample[[0, len(sample) // 2, -1]]
        deviations = sample - centres[:, None]
        distances = np.abs(deviations)
        min_distances = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
        max_distances = distances.max(axis=1, keepdims=True)
        scales = min_distances * (max_distances / min_distances) ** np.linspace(0, 1, ASINH_SCALE_COUNT + 1)[1:]
        ratios = deviations[:, None] / scales[:, :, None]  # shape (centres, scales, sample)
        inverse_slopes = np.sqrt(1 + ratios**2)
        transformed = np.copysign(np.log(np.abs(ratios) + inverse_slopes), ratios)
        log_jacobians = -np.log(inverse_slopes).mean(axis=2) - np.log(scales)
        gains = np.log(sample.std() / transformed.std(axis=2)) + log_jacobians
        centre_index, scale_index = np.unravel_index(gains.argmax(), gains.shape)
        return cls(centres[centre_index], scales[centre_index, scale_index], gains.max())


class SplineCoefficients(NamedTuple):
    """Functions a + b y + c z + s(z), for y = value / max_magnitude, its asinh transform z and a cubic spline s."""

    max_magnitude: float
    asinh_centre: float
    asinh_scale: float  # 0 for z = y
    first_knot: float  # on the scale of z
    last_knot: float
    linear_coefficients: np.ndarray  # a, b and c, with shape (3, functions)
    cubic_coefficients: np.ndarray  # shape (knot intervals, 4 powers, functions)


@jit_entry
def _evaluate_splines(coefficients: SplineCoefficients, values: np.ndarray, differentiate: bool) -> np.ndarray:
    """Return the functions, or their derivatives if `differentiate`, with shape (values, functions)."""
    max_magnitude, centre, scale, first_knot, last_knot, linear_coefficients, cubic_coefficients = coefficients
    out = np.empty((len(values), linear_coefficients.shape[1]))
    interval_count = len(cubic_coefficients)
    knot_density = interval_count / (last_knot - first_knot)
    for i in range(len(values)):
        y = values[i] / max_magnitude
        z = np.arcsinh((y - centre) / scale) if scale else y
        position = (z - first_knot) * knot_density
        clipped_position = min(max(position, 0.0), interval_count)
        interval_index = min(int(clipped_position), interval_count - 1)
        # x is the position within the interval, in [0, 1]. Beyond the knots, each power of x follows its tangent.
        x = clipped_position - interval_index
        excess = position - clipped_position
        if differentiate:
            z_slope = 1 / np.hypot(y - centre, scale) / max_magnitude if scale else 1 / max_magnitude
            linear_terms = (0.0, 1 / max_magnitude, z_slope)
            powers = (0.0, knot_density * z_slope, 2 * x * knot_density * z_slope, 3 * x * x * knot_density * z_slope)
        else:
            linear_terms = (1.0, y, z)
            powers = (1.0, position - interval_index, x * (x + 2 * excess), x * x * (x + 3 * excess))
        for k in range(linear_coefficients.shape[1]):
            total = 0.0
            for term_index in range(3):
                total += linear_terms[term_index] * linear_coefficients[term_index, k]
            for degree in range(4):
                total += powers[degree] * cubic_coefficients[interval_index, degree, k]
            out[i, k] = total
    return out


class SplineBasis:
    """A standardised linear term, followed by spline terms that are orthogonal over the sample, smoothest first.

    The spline terms are scaled so that a ridge penalty on their coefficients is a cubic spline's roughness penalty.
    They are extrapolated linearly beyond the knots.
    """

    has_linear_term = True

    def __init__(self, sorted_values: np.ndarray) -> None:
        quantiles = select_quantiles(sorted_values, MAX_QUANTILE_COUNT)
        features, transform_gain = _build_raw_features(quantiles, compute_basis_size(len(sorted_values)))
        include_secondary_term = MIN_GAIN_TO_TRANSFORM_SPLINES <= transform_gain < MIN_GAIN_TO_DROP_RAW_TERM
        feature_values = _evaluate_splines(features, quantiles, False)
        orthogonalisation_matrix = _compute_orthogonalisation_matrix(feature_values, include_secondary_term)
        self.coefficients = features._replace(
            linear_coefficients=features.linear_coefficients @ orthogonalisation_matrix.T,
            cubic_coefficients=features.cubic_coefficients @ orthogonalisation_matrix.T,
        )
        self.basis_size = len(orthogonalisation_matrix)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the basis at `values`, with shape (values, `basis_size`)."""
        return _evaluate_splines(self.coefficients, np.array(values, float), False)

    def compute_slopes(self, values: np.ndarray) -> np.ndarray:
        """Return the derivatives of the basis at `values`, with shape (values, `basis_size`)."""
        return _evaluate_splines(self.coefficients, np.array(values, float), True)


def _build_raw_features(sorted_values: np.ndarray, basis_size: int) -> tuple[SplineCoefficients, float]:
    """Return the features before orthogonalisation, and the log-likelihood gain per row of the asinh transform.

    The features are the intercept, the linear term, a secondary linear term and the P-spline terms. One of the two
    linear terms is on the raw scale, and the other on the transformed scale.
    """
    # Without this scaling, squares of values near 1e200 or 1e-200 would overflow or underflow.
    max_magnitude = max(-sorted_values[0], sorted_values[-1])
    y = sorted_values / max_magnitude
    centre, scale, transform_gain = AsinhTransform.from_sorted_values(y)
    scale *= transform_gain >= MIN_GAIN_TO_TRANSFORM_SPLINES
    z = np.arcsinh((y - centre) / scale) if scale else y

    median = z[len(z) // 2]
    interdecile_range = z[-1 - len(z) // 10] - z[len(z) // 10]
    max_knot_distance = KNOT_RANGE_FACTOR * interdecile_range or np.inf
    first_knot = max(z[0], median - max_knot_distance)
    last_knot = min(z[-1], median + max_knot_distance)

    piecewise_coefficients = splines.compute_piecewise_coefficients(basis_size)
    interval_count, _, spline_term_count = piecewise_coefficients.shape
    cubic_coefficients = np.zeros((interval_count, 4, 3 + spline_term_count))
    cubic_coefficients[:, :, 3:] = piecewise_coefficients

    raw_index, transformed_index = (2, 1) if transform_gain > MIN_GAIN_TO_TRANSFORM_LINEAR_TERM else (1, 2)
    linear_coefficients = np.zeros((3, 3 + spline_term_count))
    linear_coefficients[0, 0] = 1
    linear_coefficients[[0, 1], raw_index] = np.array([-y.mean(), 1]) / y.std()
    linear_coefficients[[0, 2], transformed_index] = np.array([-z.mean(), 1]) / z.std()

    features = SplineCoefficients(
        max_magnitude, centre, scale, first_knot, last_knot, linear_coefficients, cubic_coefficients
    )
    return features, transform_gain


def _compute_orthogonalisation_matrix(feature_values: np.ndarray, include_secondary_term: bool) -> np.ndarray:
    """Return the matrix that maps the raw features to the basis, given `feature_values` of shape (sample, features)."""
    gram_matrix = feature_values.T @ feature_values / len(feature_values)
    unit_vectors = np.eye(len(gram_matrix))
    intercept, linear_term = unit_vectors[:2]
    # Gram-Schmidt, given that the intercept and the linear term are orthonormal.
    residual_terms = (
        unit_vectors[2:] - np.outer(gram_matrix[2:, 0], intercept) - np.outer(gram_matrix[2:, 1], linear_term)
    )
    secondary_term = residual_terms[0]
    spline_terms = residual_terms[1:]
    max_variance = np.linalg.eigvalsh(spline_terms @ gram_matrix @ spline_terms.T)[-1]
    scaled_spline_terms = spline_terms / np.sqrt(max(max_variance, MIN_SPLINE_VARIANCE))
    penalised_terms = np.vstack([scaled_spline_terms, secondary_term * include_secondary_term])
    _, eigenvectors = np.linalg.eigh(penalised_terms @ gram_matrix @ penalised_terms.T)
    principal_axes = eigenvectors[:, ::-1]
    return np.vstack([linear_term, principal_axes.T @ penalised_terms])

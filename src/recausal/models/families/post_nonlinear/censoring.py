"""The noise CDF and its derivatives, for interval-censored values.

The density is interpolated linearly between the quadrature points. Its integral and its derivatives are then exactly
consistent with one another, which Newton's method requires.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.families.post_nonlinear.noise import (
    MIN_QUADRATURE_MASS,
    QUADRATURE_ASINH_LIMIT,
    QUADRATURE_POINT_COUNT,
    QUADRATURE_POINTS,
    QUADRATURE_SCALE,
    QUADRATURE_STEP,
    QUADRATURE_WEIGHTS,
    NoiseDensity,
)
from recausal.runtime.jit import jit_entry, jit_inline, jit_internal
from recausal.runtime.simd import SIMD_WIDTH, load_block, log, maximum, minimum, select_if_positive, sqrt, store_block

MAX_ABSOLUTE_BOUND = float(QUADRATURE_POINTS[-1]) * 0.999  # Interval bounds are clipped to just inside the grid.
_QUADRATURE_SPACINGS = np.diff(QUADRATURE_POINTS.astype(float))
# Half the distance between the two neighbours of each quadrature point.
_TRAPEZOID_WEIGHTS = QUADRATURE_WEIGHTS * np.sinh(QUADRATURE_STEP) / QUADRATURE_STEP


class InterpolationTable(NamedTuple):
    """Piecewise linear functions on the quadrature grid. Both arrays have shape (point_count, function_count)."""

    values: np.ndarray
    integrals: np.ndarray  # from the first quadrature point


class GridPosition(NamedTuple):
    """A position between the quadrature points `grid_index` and `grid_index + 1`."""

    grid_index: int
    fraction: float  # the distance from the left point, divided by `spacing`
    spacing: float
    # The integral from the left point to the position is left_weight * left value + right_weight * right value.
    left_weight: float
    right_weight: float


@jit_internal
def _build_interpolation_table(values: np.ndarray) -> InterpolationTable:
    """Return `values` with their cumulative trapezoidal integrals."""
    integrals = np.zeros(values.shape)
    for i in range(QUADRATURE_POINT_COUNT - 1):
        for k in range(values.shape[1]):
            integrals[i + 1, k] = integrals[i, k] + _QUADRATURE_SPACINGS[i] * (values[i, k] + values[i + 1, k]) / 2
    return InterpolationTable(values, integrals)


@jit_entry
def build_density_table(noise_density: NoiseDensity) -> InterpolationTable:
    """Return a table whose only function is the noise density, so that its integral is the CDF."""
    densities = np.empty((QUADRATURE_POINT_COUNT, 1))
    for i in range(QUADRATURE_POINT_COUNT):
        densities[i, 0] = noise_density.quadrature_masses[i] / _TRAPEZOID_WEIGHTS[i]
    return _build_interpolation_table(densities)


@jit_internal
def build_shape_gradient_table(
    density_table: InterpolationTable, centred_shape_gradient: np.ndarray
) -> InterpolationTable:
    """Return a table of the density's derivatives with respect to each shape parameter."""
    derivatives = np.empty((QUADRATURE_POINT_COUNT, len(centred_shape_gradient)))
    for i in range(QUADRATURE_POINT_COUNT):
        for k in range(len(centred_shape_gradient)):
            derivatives[i, k] = -density_table.values[i, 0] * centred_shape_gradient[k, i]
    return _build_interpolation_table(derivatives)


@jit_internal
def fill_interval_bounds(
    residuals: np.ndarray, widths: np.ndarray, width_factor: float, bounds: np.ndarray, grid_coordinates: np.ndarray
) -> None:
    """Write `residuals + width_factor * widths` to `bounds`, and their fractional indices to `grid_coordinates`."""
    for block in range(len(residuals) // SIMD_WIDTH):
        bound = load_block(residuals, block) + width_factor * load_block(widths, block)
        bound = minimum(maximum(bound, -MAX_ABSOLUTE_BOUND), MAX_ABSOLUTE_BOUND)
        magnitude = maximum(bound, 0 - bound) * (1 / QUADRATURE_SCALE)
        absolute_asinh = log(magnitude + sqrt(magnitude * magnitude + 1))
        asinh = select_if_positive(bound, absolute_asinh, 0 - absolute_asinh)
        store_block(bounds, block, bound)
        store_block(grid_coordinates, block, (asinh + QUADRATURE_ASINH_LIMIT) * (1 / QUADRATURE_STEP))


@jit_inline
def locate_on_grid(point: float, grid_coordinate: float) -> GridPosition:
    """Return the interpolation weights of `point`, given its fractional index from `fill_interval_bounds`."""
    grid_index = int(grid_coordinate)
    spacing = _QUADRATURE_SPACINGS[grid_index]
    distance = np.float64(point) - QUADRATURE_POINTS[grid_index]
    fraction = distance / spacing
    return GridPosition(grid_index, fraction, spacing, distance * (1 - fraction / 2), distance * fraction / 2)


@jit_inline
def interpolate_integral(table: InterpolationTable, k: int, position: GridPosition) -> float:
    """Return the integral of function `k` up to `position`."""
    left_value = table.values[position.grid_index, k]
    right_value = table.values[position.grid_index + 1, k]
    left_integral = table.integrals[position.grid_index, k]
    return left_integral + position.left_weight * left_value + position.right_weight * right_value


@jit_inline
def interpolate_value(table: InterpolationTable, k: int, position: GridPosition) -> float:
    """Return the value of function `k` at `position`."""
    left_value = table.values[position.grid_index, k]
    right_value = table.values[position.grid_index + 1, k]
    return (1 - position.fraction) * left_value + position.fraction * right_value


@jit_inline
def interpolate_slope(table: InterpolationTable, k: int, position: GridPosition) -> float:
    """Return the slope of function `k` at `position`."""
    return (table.values[position.grid_index + 1, k] - table.values[position.grid_index, k]) / position.spacing


@jit_entry
def compute_noise_cdf(density_table: InterpolationTable, points: np.ndarray) -> np.ndarray:
    """Return the noise CDF at `points`, a float32 array whose length is a multiple of `SIMD_WIDTH`."""
    clipped_points = points.copy()
    grid_coordinates = points.copy()
    probabilities = np.empty(len(points))
    fill_interval_bounds(points, points, 0.0, clipped_points, grid_coordinates)
    for i in range(len(points)):
        position = locate_on_grid(clipped_points[i], grid_coordinates[i])
        probabilities[i] = interpolate_integral(density_table, 0, position)
    return probabilities


@jit_internal
def compute_grid_weights(
    density_table: InterpolationTable, point_weights: np.ndarray, prefix_weights: np.ndarray
) -> np.ndarray:
    """Return each quadrature point's contribution to a weighted sum of integrals of the density.

    `point_weights[i]` multiplies the density at point i, and `prefix_weights[i]` its integral up to point i.
    """
    weights = np.empty(QUADRATURE_POINT_COUNT, np.float32)
    suffix_sum = 0.0
    for i in range(QUADRATURE_POINT_COUNT - 1, -1, -1):
        coefficient = point_weights[i]
        if i < QUADRATURE_POINT_COUNT - 1:
            coefficient += suffix_sum * _QUADRATURE_SPACINGS[i] / 2
        suffix_sum += prefix_weights[i]
        if i > 0:
            coefficient += suffix_sum * _QUADRATURE_SPACINGS[i - 1] / 2
        density = density_table.values[i, 0]
        weights[i] = coefficient * density if density > MIN_QUADRATURE_MASS else 0.0
    return weights

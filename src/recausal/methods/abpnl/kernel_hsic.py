"""Exact HSIC of a batch of 64 rows, and its gradient.

A symmetric matrix with a constant diagonal is stored by its wrapped diagonals: row s - 1 holds the entries
(i, i + s mod 64) for s = 1..32. That halves the work and keeps every row a full SIMD vector. Row 31 contains each of
its pairs twice, so it has half the weight. A ring buffer holds a vector twice, so that any rotation is one load.
"""

import numpy as np

from recausal.methods.abpnl.architecture import VARIANCE_FLOOR
from recausal.runtime.jit import jit_inline_strict_fp
from recausal.runtime.simd import (
    SIMD_WIDTH,
    SQRT_LOG2_E,
    Float32x64,
    broadcast_scalar,
    exp2,
    fma,
    load_block,
    load_vector,
    reduce_dot,
    reduce_sum,
    rotate_vector,
    store_block,
)

DIAGONAL_COUNT = SIMD_WIDTH // 2


@jit_inline_strict_fp
def store_ring_buffer(ring_buffer: np.ndarray, values: Float32x64) -> None:
    store_block(ring_buffer, 0, values)
    store_block(ring_buffer, 1, values)


@jit_inline_strict_fp
def standardise_batch(values: Float32x64, ring_buffer: np.ndarray) -> float:
    """Store the standardised `values`, scaled for `exp2`, in `ring_buffer`, and return the total scale factor."""
    deviations = values - reduce_sum(values) / SIMD_WIDTH
    scale_factor = SQRT_LOG2_E / np.sqrt(reduce_dot(deviations, deviations) / SIMD_WIDTH + VARIANCE_FLOOR)
    store_ring_buffer(ring_buffer, deviations * scale_factor)
    return scale_factor


@jit_inline_strict_fp
def compute_gram_diagonals(ring_buffer: np.ndarray, gram: np.ndarray) -> None:
    """Store in `gram` the wrapped diagonals of the Gram matrix of the batch in `ring_buffer`."""
    standardised_values = load_block(ring_buffer, 0)
    for row in range(DIAGONAL_COUNT):
        differences = standardised_values - load_vector(ring_buffer, row + 1)
        store_block(gram, row, exp2(-0.0 - differences * differences))


@jit_inline_strict_fp
def centre_gram_diagonals(gram: np.ndarray, ring_buffer: np.ndarray) -> float:
    """Replace K in `gram` by HKH with its last row halved, and return the trace of HKH. `ring_buffer` is scratch."""
    row_sums = broadcast_scalar(1.0)
    column_sums = broadcast_scalar(0.0)
    for row in range(DIAGONAL_COUNT - 1, -1, -1):
        entries = load_block(gram, row) * (0.5 if row == DIAGONAL_COUNT - 1 else 1.0)
        row_sums += entries
        column_sums = rotate_vector(column_sums + entries)  # Entry (i, i + s) is rotated s times in total.
    means = (row_sums + column_sums) * (1 / SIMD_WIDTH)
    grand_mean = reduce_sum(means) / SIMD_WIDTH
    store_ring_buffer(ring_buffer, means - 0.5 * grand_mean)
    for row in range(DIAGONAL_COUNT):
        store_block(gram, row, load_block(gram, row) - load_block(ring_buffer, 0) - load_vector(ring_buffer, row + 1))
    store_block(gram, DIAGONAL_COUNT - 1, 0.5 * load_block(gram, DIAGONAL_COUNT - 1))
    return SIMD_WIDTH * (1 - grand_mean)


@jit_inline_strict_fp
def compute_batch_hsic(centred_gram: np.ndarray, trace: float, gram: np.ndarray) -> float:
    """Return trace(KHLH) / m^2 (equation 4), given HKH as `centred_gram` with its `trace`, and L as `gram`."""
    # Two accumulators halve the dependency chain.
    even_sums = broadcast_scalar(0.0)
    odd_sums = broadcast_scalar(0.0)
    for row in range(0, DIAGONAL_COUNT, 2):
        even_sums = fma(load_block(centred_gram, row), load_block(gram, row), even_sums)
        odd_sums = fma(load_block(centred_gram, row + 1), load_block(gram, row + 1), odd_sums)
    return (trace + 2 * reduce_sum(even_sums + odd_sums)) / SIMD_WIDTH**2


@jit_inline_strict_fp
def compute_hsic_gradient(
    centred_gram: np.ndarray, gram: np.ndarray, ring_buffer: np.ndarray, scale_factor: float
) -> Float32x64:
    """Return the gradient of HSIC with respect to the values that were standardised into `ring_buffer`."""
    standardised_values = load_block(ring_buffer, 0)
    row_sums = broadcast_scalar(0.0)
    column_sums = broadcast_scalar(0.0)
    for row in range(DIAGONAL_COUNT - 1, -1, -1):
        weights = load_block(centred_gram, row) * load_block(gram, row)
        differences = load_vector(ring_buffer, row + 1) - standardised_values
        row_sums = fma(weights, differences, row_sums)
        column_sums = rotate_vector(fma(weights, differences, column_sums))
    gradient = row_sums - column_sums
    # Standardisation cancels rescaling, so that direction is projected out. For shifts, the gradient already sums to 0.
    gradient -= standardised_values * (reduce_dot(gradient, standardised_values) / (SIMD_WIDTH * SQRT_LOG2_E**2))
    return gradient * (4 * np.log(2) * scale_factor / SIMD_WIDTH**2)

"""Weighted inner products of float32 rows, which dominate the cost of a Newton step.

BLAS has no weighted symmetric product. Its general product does twice the arithmetic, and first copies both operands.
"""

import numpy as np

from recausal.runtime.jit import jit_inline, jit_internal

# A tile's 12 accumulators and its operands just fill 16 vector registers.
TILE_ROW_COUNT = 4
TILE_COLUMN_COUNT = 3
MAX_FLOAT32_TERM_COUNT = 512  # Partial sums of this many terms are accumulated in float64.


@jit_inline
def _multiply_elementwise(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(a)):
        out[i] = a[i] * b[i]


@jit_inline
def _compute_tile_products(
    left: np.ndarray, right: np.ndarray, right_offset: int, start: int, end: int, out: np.ndarray
) -> None:
    """Set `out[i, j]` to the inner product of `left[i]` and `right[right_offset + j, start:end]`, for a 4 x 3 tile.

    Row indices beyond `right` are clipped. The loops over the tile are unrolled to keep the sums in registers.
    """
    a = left[0]
    b = left[1]
    c = left[2]
    d = left[3]
    x = right[right_offset, start:end]
    y = right[min(right_offset + 1, len(right) - 1), start:end]
    z = right[min(right_offset + 2, len(right) - 1), start:end]
    ax = ay = az = bx = by = bz = cx = cy = cz = dx = dy = dz = np.float32(0)
    for i in range(len(x)):
        ax += a[i] * x[i]
        ay += a[i] * y[i]
        az += a[i] * z[i]
        bx += b[i] * x[i]
        by += b[i] * y[i]
        bz += b[i] * z[i]
        cx += c[i] * x[i]
        cy += c[i] * y[i]
        cz += c[i] * z[i]
        dx += d[i] * x[i]
        dy += d[i] * y[i]
        dz += d[i] * z[i]
    out[0, 0] = ax
    out[0, 1] = ay
    out[0, 2] = az
    out[1, 0] = bx
    out[1, 1] = by
    out[1, 2] = bz
    out[2, 0] = cx
    out[2, 1] = cy
    out[2, 2] = cz
    out[3, 0] = dx
    out[3, 1] = dy
    out[3, 2] = dz


@jit_internal
def add_weighted_products(
    left: np.ndarray, weights: np.ndarray, right: np.ndarray, out: np.ndarray, row_offset: int, symmetric: bool
) -> None:
    """Add `sum(left[i] * weights * right[j])` to `out[row_offset + i, j]`.

    If `symmetric`, only the entries with j <= row_offset + i are valid afterwards.
    """
    weighted_rows = np.empty((TILE_ROW_COUNT, MAX_FLOAT32_TERM_COUNT), np.float32)
    tile = np.empty((TILE_ROW_COUNT, TILE_COLUMN_COUNT), np.float32)
    for start in range(0, len(weights), MAX_FLOAT32_TERM_COUNT):
        end = min(start + MAX_FLOAT32_TERM_COUNT, len(weights))
        for left_offset in range(0, len(left), TILE_ROW_COUNT):
            for i in range(TILE_ROW_COUNT):
                left_index = min(left_offset + i, len(left) - 1)
                _multiply_elementwise(left[left_index, start:end], weights[start:end], weighted_rows[i])
            column_count = min(row_offset + left_offset + TILE_ROW_COUNT, len(right)) if symmetric else len(right)
            for right_offset in range(0, column_count, TILE_COLUMN_COUNT):
                _compute_tile_products(weighted_rows, right, right_offset, start, end, tile)
                for i in range(min(TILE_ROW_COUNT, len(left) - left_offset)):
                    for j in range(min(TILE_COLUMN_COUNT, column_count - right_offset)):
                        out[row_offset + left_offset + i, right_offset + j] += tile[i, j]


@jit_inline
def compute_inner_product(a: np.ndarray, b: np.ndarray) -> float:
    """Return the inner product of `a` and `b`, accumulated in their floating-point type."""
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit_internal
def compute_weighted_sums(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `matrix @ weights` in float64."""
    sums = np.zeros(len(matrix))
    for i in range(len(matrix)):
        for start in range(0, len(weights), MAX_FLOAT32_TERM_COUNT):
            end = start + MAX_FLOAT32_TERM_COUNT
            sums[i] += compute_inner_product(matrix[i, start:end], weights[start:end])
    return sums

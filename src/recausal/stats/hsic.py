"""The HSIC independence test with the gamma approximation (Gretton et al. 2008), and the kernel exp(-|a - b|^2).

K and L are the Gram matrices of the two variables, H is the centring matrix, and n is the row count.
"""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.spatial.distance import pdist

from recausal.runtime.jit import jit_entry, jit_entry_strict_fp, jit_inline_strict_fp
from recausal.runtime.simd import (
    SIMD_WIDTH,
    SQRT_LOG2_E,
    allocate_aligned_zeros,
    broadcast_scalar,
    dot,
    exp2,
    fma,
    load_block,
    pad_to_blocks,
    reduce_sum,
    store_block,
)

MAX_BANDWIDTH_ROW_COUNT = 256
FEATURE_TOLERANCE = 1e-7
PADDING_COORDINATE = 1e12  # The kernel between a padding point and any data point is negligible.


class GramMoments(NamedTuple):
    """The moments of one variable's centred Gram matrix HKH that determine the null distribution."""

    trace: float
    squared_norm: float


class HsicResult(NamedTuple):
    """The HSIC statistic and its p-value, stored as a logarithm to avoid underflow."""

    statistic: float
    log_p_value: float

    @property
    def p_value(self) -> float:
        return float(np.exp(self.log_p_value))


def compute_log_gamma_tail(shape: float, x: float) -> float:
    """Return log P(Gamma(shape) > x), even where the probability underflows."""
    tail_probability = special.gammaincc(shape, x)
    if tail_probability > 1e-280:
        return float(np.log(tail_probability))
    continued_fraction = x + 1 - shape - (1 - shape) / (x + 3 - shape - 2 * (2 - shape) / (x + 5 - shape))
    return float(shape * np.log(x) - x - special.gammaln(shape) - np.log(continued_fraction))


def run_gamma_test(statistic: float, n: int, x_moments: GramMoments, y_moments: GramMoments) -> HsicResult:
    """Test `statistic` against a gamma distribution with HSIC's null mean and variance (Theorems 3 and 4)."""
    mean = x_moments.trace * y_moments.trace / (n * (n - 1) ** 2)
    variance_factor = 2 * (n - 4) * (n - 5) / (n * (n - 1) * (n - 2) * (n - 3))
    variance = variance_factor * x_moments.squared_norm * y_moments.squared_norm / n**4
    if min(x_moments.trace, y_moments.trace) < 1e-5 * n:  # A constant is independent of every variable.
        return HsicResult(0.0, 0.0)
    return HsicResult(statistic, compute_log_gamma_tail(mean**2 / variance, max(statistic, 0.0) * mean / variance))


@jit_entry
def _compute_incomplete_cholesky(values: np.ndarray) -> np.ndarray:
    """Return F, of shape (rank, n), with F'F = K to within `FEATURE_TOLERANCE` in every entry, by pivoted Cholesky."""
    factor = np.empty((32, len(values)))
    residual_variances = np.ones(len(values))
    rank = 0
    pivot = 0
    while residual_variances[pivot] > FEATURE_TOLERANCE:
        if rank == len(factor):
            factor = np.concatenate((factor, factor))
        new_row = factor[rank]
        normaliser = 1 / np.sqrt(residual_variances[pivot])
        for i in range(len(values)):
            new_row[i] = normaliser * np.exp(-((values[i] - values[pivot]) ** 2))
        for previous_row in factor[:rank]:
            projection = normaliser * previous_row[pivot]
            for i in range(len(values)):
                new_row[i] -= projection * previous_row[i]
        for i in range(len(values)):
            residual_variances[i] -= new_row[i] ** 2
        rank += 1
        pivot = int(np.argmax(residual_variances))
    return factor[:rank]


def compute_kernel_features(values: np.ndarray) -> np.ndarray:
    """Return F, of shape (rank, n), with F'F = HKH for the standardised `values`, in time linear in n.

    The rows of F are orthogonal, and in order of decreasing norm.
    """
    values = np.asarray(values, float)
    factor = _compute_incomplete_cholesky((values - values.mean()) / (values.std() or 1.0))
    factor -= factor.mean(axis=1, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(factor @ factor.T)
    principal_axes = eigenvectors[:, eigenvalues > FEATURE_TOLERANCE * len(values)][:, ::-1]
    return principal_axes.T @ factor


def _compute_orthogonal_gram_moments(features: np.ndarray) -> GramMoments:
    eigenvalues = np.einsum("ri,ri->r", features, features, dtype=float)
    return GramMoments(eigenvalues.sum(), eigenvalues @ eigenvalues)


def run_low_rank_hsic_test(x_features: np.ndarray, y_features: np.ndarray) -> HsicResult:
    """Test the independence of two scalar variables, given their features from `compute_kernel_features`."""
    n = x_features.shape[1]
    statistic = float(np.sum((x_features @ y_features.T) ** 2)) / n**2
    x_moments = _compute_orthogonal_gram_moments(x_features)
    y_moments = _compute_orthogonal_gram_moments(y_features)
    return run_gamma_test(statistic, n, x_moments, y_moments)


def compute_gram_moments(features: np.ndarray) -> GramMoments:
    """Return the moments of HKH from centred `features`, of shape (rank, n), which need not be orthogonal."""
    gram_matrix = (features @ features.T).astype(float)
    return GramMoments(float(gram_matrix.trace()), float(np.sum(gram_matrix**2)))


def compute_pairwise_hsic(x_features: np.ndarray, y_features: np.ndarray) -> np.ndarray:
    """Return HSIC, of shape (x_count, y_count), from two stacks of centred features of shape (count, rank, n)."""
    x_count, rank, n = x_features.shape
    cross_products = (x_features.reshape(-1, n) @ y_features.reshape(-1, n).T).astype(float)
    return (cross_products**2).reshape(x_count, rank, len(y_features), -1).sum(axis=(1, 3)) / n**2


@jit_inline_strict_fp
def _fill_gram_tile(points: np.ndarray, n: int, row_block: int, column_block: int, tile: np.ndarray) -> None:
    """Write one 64 x 64 block of the Gram matrix 2^(-distance^2) to `tile`. Rows from index `n` on are 0."""
    for tile_row in range(SIMD_WIDTH):
        row_index = row_block * SIMD_WIDTH + tile_row
        exponent = broadcast_scalar(0.0)
        for axis in range(len(points)):
            difference = load_block(points[axis], column_block) - points[axis, row_index]
            exponent = fma(-0.0 - difference, difference, exponent)
        store_block(tile, tile_row, exp2(exponent) if row_index < n else broadcast_scalar(0.0))


@jit_inline_strict_fp
def _add_row_sums(
    tile: np.ndarray, row_block: int, column_block: int, row_sums: np.ndarray, scratch: np.ndarray
) -> None:
    """Add `tile`, and its transpose if it is off the diagonal, to the Gram matrix's `row_sums`."""
    column_sums = broadcast_scalar(0.0)
    for tile_row in range(SIMD_WIDTH):
        column_sums += load_block(tile, tile_row)
        if row_block != column_block:
            row_sums[row_block * SIMD_WIDTH + tile_row] += reduce_sum(load_block(tile, tile_row))
    store_block(scratch, 0, column_sums)
    for tile_column in range(SIMD_WIDTH):
        row_sums[column_block * SIMD_WIDTH + tile_column] += scratch[tile_column]


@jit_entry_strict_fp
def _compute_gram_sums(x: np.ndarray, y: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row sums of K and L, and the upper triangle of their 2 x 2 matrix of Frobenius inner products.

    `x` and `y` have shape (dimension, padded_count). Only one tile of each Gram matrix is in memory at a time.
    """
    row_sums = np.zeros((2, x.shape[1]))
    inner_products = np.zeros((2, 2))
    tiles = allocate_aligned_zeros(2, SIMD_WIDTH * SIMD_WIDTH)
    scratch = allocate_aligned_zeros(1, SIMD_WIDTH)[0]
    block_count = x.shape[1] // SIMD_WIDTH
    for row_block in range(block_count):
        for column_block in range(row_block, block_count):
            _fill_gram_tile(x, n, row_block, column_block, tiles[0])
            _fill_gram_tile(y, n, row_block, column_block, tiles[1])
            for i in range(2):
                _add_row_sums(tiles[i], row_block, column_block, row_sums[i], scratch)
                for j in range(i, 2):
                    inner_products[i, j] += (1 if row_block == column_block else 2) * dot(tiles[i], tiles[j])
    return row_sums, inner_products


def scale_by_median_distance(points: np.ndarray) -> np.ndarray:
    """Return `points`, of shape (n, dimension), centred and divided by their median distance.

    This sets the kernel's sigma^2 to half the median squared distance.
    """
    stride = -(-len(points) // MAX_BANDWIDTH_ROW_COUNT)
    squared_distances = pdist(points[::stride], "sqeuclidean")
    squared_distances = np.sort(squared_distances[squared_distances > 0])  # several times as fast as np.median
    pair_count = len(squared_distances)
    middle_values = squared_distances[(pair_count - 1) // 2 : pair_count // 2 + 1]
    return (points - points.mean(axis=0)) / np.sqrt(middle_values.mean() if pair_count else 1.0)


def run_multivariate_hsic_test(x: np.ndarray, y: np.ndarray) -> HsicResult:
    """Test the independence of `x` and `y`, each of shape (n, dimension).

    Memory is linear in n. Time is quadratic, since K does not have low rank.
    """
    n = len(y)
    padded_x = pad_to_blocks(x.T * SQRT_LOG2_E, PADDING_COORDINATE)
    padded_y = pad_to_blocks(y.T * SQRT_LOG2_E, PADDING_COORDINATE)
    row_sums, inner_products = _compute_gram_sums(padded_x, padded_y, n)
    totals = row_sums.sum(axis=1)
    centred_products = inner_products - 2 * row_sums @ row_sums.T / n + np.outer(totals, totals) / n**2
    x_moments, y_moments = map(GramMoments, n - totals / n, centred_products.diagonal())
    return run_gamma_test(centred_products[0, 1] / n**2, n, x_moments, y_moments)

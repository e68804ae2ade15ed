"""RESIT's Gaussian process. Its features amplify rounding errors, so `strict_fp` kernels compute them, not BLAS."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from recausal.runtime.jit import jit_entry_strict_fp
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
    store_block,
)

NOISE_RATIOS = np.geomspace(1e-3, 1e4, 50)  # noise variance / process variance
RESIDUAL_VARIANCE_TOLERANCE = 1e-4  # The fraction of the variance at an inducing row that the features may omit.
LENGTH_SCALE_BOUNDS = (0.05, 20)
LOG_LENGTH_SCALE_TOLERANCE = 0.3
LOG_LENGTH_SCALE_STEP = 1 / 64  # Rounding to this grid keeps one fit's rounding errors from changing the next trial.


@jit_entry_strict_fp
def _compute_inducing_features(
    points: np.ndarray, row_mask: np.ndarray, inducing_indices: np.ndarray, scale: float
) -> np.ndarray:
    """Return F, of shape (rank, padded_count), with F'F close to 2^(-scale distance^2), by pivoted Cholesky.

    `points` has shape (dimension, padded_count), and `row_mask` is 0 in the padding. Pivots are inducing rows.
    """
    block_count = len(row_mask) // SIMD_WIDTH
    features = allocate_aligned_zeros(len(inducing_indices), len(row_mask))
    residual_variances = np.ones(len(inducing_indices))
    rank = 0
    while residual_variances.max() > RESIDUAL_VARIANCE_TOLERANCE:
        max_index = np.argmax(residual_variances)
        pivot = inducing_indices[max_index]
        normaliser = 1 / np.sqrt(residual_variances[max_index])
        for block_index in range(block_count):
            squared_distance = broadcast_scalar(0.0)
            for axis in range(len(points)):
                difference = load_block(points, axis * block_count + block_index) - points[axis, pivot]
                squared_distance = fma(difference, difference, squared_distance)
            residual = exp2(-scale * squared_distance) * load_block(row_mask, block_index)
            for k in range(rank):
                residual = fma(-features[k, pivot], load_block(features, k * block_count + block_index), residual)
            store_block(features[rank], block_index, normaliser * residual)
        for i, row_index in enumerate(inducing_indices):
            residual_variances[i] -= features[rank, row_index] ** 2
        residual_variances[max_index] = 0.0
        rank += 1
    return features[:rank]


@jit_entry_strict_fp
def _compute_gram_matrix(response: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return the Gram matrix of `response`, at index 0, and the rows of `features`."""
    gram_matrix = np.empty((len(features) + 1, len(features) + 1))
    gram_matrix[0, 0] = dot(response, response)
    for i in range(len(features)):
        gram_matrix[i + 1, 0] = gram_matrix[0, i + 1] = dot(features[i], response)
        for j in range(i + 1):
            gram_matrix[i + 1, j + 1] = gram_matrix[j + 1, i + 1] = dot(features[i], features[j])
    return gram_matrix


@jit_entry_strict_fp
def _compute_deviances(diagonal: np.ndarray, off_diagonal: np.ndarray, row_count: int) -> np.ndarray:
    """Return the deviance at each of `NOISE_RATIOS`, from the tridiagonal form of the Gram matrix.

    Elimination runs from the last feature to index 0, whose pivot is the response's penalised residual sum of squares.
    """
    deviances = np.empty(len(NOISE_RATIOS))
    for ratio_index, noise_ratio in enumerate(NOISE_RATIOS):
        explained_sum = 0.0
        log_determinant = 0.0
        for k in range(len(off_diagonal), 0, -1):
            pivot = noise_ratio + max(diagonal[k] - explained_sum, 0.0)
            explained_sum = off_diagonal[k - 1] ** 2 / pivot
            log_determinant += np.log(pivot / noise_ratio)
        deviances[ratio_index] = row_count * np.log(max(diagonal[0] - explained_sum, 1e-9)) + log_determinant
    return deviances


class GaussianProcessFit(NamedTuple):
    """The fit at one length scale, with the best noise ratio."""

    deviance: float  # twice the negative log marginal likelihood
    noise_ratio: float
    features: np.ndarray
    gram_matrix: np.ndarray


class GaussianProcess:
    """An RBF kernel, projected onto inducing rows. Its length scale and the noise maximise the marginal likelihood."""

    def __init__(self, values: np.ndarray, inducing_count: int = 100) -> None:
        self.values = values
        self.row_mask = pad_to_blocks(np.ones(len(values)))
        self.inducing_indices = np.unique(np.linspace(0, len(values) - 1, inducing_count).astype(int))

    def compute_residuals(self, effect: int, causes: list[int]) -> np.ndarray:
        """Return the residuals of the regression of column `effect` on the columns `causes`."""
        points = pad_to_blocks(self.values.T[causes])
        response = pad_to_blocks(self.values[:, effect])
        fits = []

        def compute_deviance(log_length_scale: float) -> float:
            length_scale = np.exp(round(log_length_scale / LOG_LENGTH_SCALE_STEP) * LOG_LENGTH_SCALE_STEP)
            fits.append(self.fit_noise_ratio(points, length_scale, response))
            return fits[-1].deviance

        options = {"xatol": LOG_LENGTH_SCALE_TOLERANCE}
        optimize.minimize_scalar(compute_deviance, bounds=np.log(LENGTH_SCALE_BOUNDS), options=options)
        _, noise_ratio, features, gram_matrix = min(fits, key=lambda fit: fit.deviance)
        coefficients = np.linalg.solve(gram_matrix[1:, 1:] + noise_ratio * np.eye(len(features)), gram_matrix[0, 1:])
        return self.values[:, effect] - (coefficients @ features)[: len(self.values)]

    def fit_noise_ratio(self, points: np.ndarray, length_scale: float, response: np.ndarray) -> GaussianProcessFit:
        """Return the best fit of `response` on `points`, both padded to blocks, over `NOISE_RATIOS`."""
        scale = SQRT_LOG2_E**2 / (2 * len(points) * length_scale**2)
        features = _compute_inducing_features(points, self.row_mask, self.inducing_indices, scale)
        gram_matrix = _compute_gram_matrix(response, features)
        _, diagonal, off_diagonal, *_ = linalg.lapack.dsytrd(gram_matrix, lower=True)
        deviances = _compute_deviances(diagonal, off_diagonal, len(self.values))
        return GaussianProcessFit(deviances.min(), NOISE_RATIOS[deviances.argmin()], features, gram_matrix)

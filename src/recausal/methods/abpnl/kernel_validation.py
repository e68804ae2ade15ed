"""Selection of a trial's best epoch, with the validation HSIC computed in linear time.

HSIC is the sum of squared covariances between the cause's features and the noise's. The noise changes every epoch,
so its features are the Fourier series of the kernel, on a period that grows to cover any outlier. The sum has no
negative term, so an epoch is abandoned as soon as a partial sum exceeds the best loss so far.
"""

from typing import NamedTuple

import numpy as np

from recausal.methods.abpnl.architecture import VARIANCE_FLOOR
from recausal.methods.abpnl.kernel_networks import (
    ACTIVATION_ROW_COUNT,
    F_NETWORK_INDEX,
    G_NETWORK_INDEX,
    H_NETWORK_INDEX,
    load_output,
    run_forward_passes,
)
from recausal.runtime.jit import jit_entry_strict_fp, jit_inline_strict_fp
from recausal.runtime.simd import (
    SIMD_WIDTH,
    allocate_aligned_zeros,
    broadcast_scalar,
    cos_sin,
    fma,
    load_block,
    maximum,
    reduce_dot,
    reduce_max,
    reduce_sum,
    store_block,
)

KERNEL_CUTOFF_DISTANCE = 3.5  # exp(-3.5^2) = 5e-6
MAX_FREQUENCY = 7.0  # The kernel's spectrum, exp(-w^2 / 4), is also 5e-6 at this frequency.
LEADING_FEATURE_COUNT = 5  # A cause's leading features account for nearly all of HSIC, so they are summed first.


class PaddedValidationSet(NamedTuple):
    """The validation rows, padded with zeros to whole blocks."""

    columns: np.ndarray
    row_mask: np.ndarray  # 1 for a row, 0 for padding
    row_count: int
    features: np.ndarray  # centred; variable i has features[feature_offsets[i] : feature_offsets[i + 1]]
    feature_offsets: np.ndarray


@jit_inline_strict_fp
def predict_noise(
    weights: np.ndarray,
    effect: int,
    causes: np.ndarray,
    validation_set: PaddedValidationSet,
    activations: np.ndarray,
    cause_values: np.ndarray,
    noise: np.ndarray,
) -> float:
    """Fill `noise` and return the reconstruction loss. `activations` and `cause_values` are scratch."""
    squared_error_sum = 0.0
    for block in range(len(noise) // SIMD_WIDTH):
        for index in range(len(causes)):
            store_block(cause_values, index, load_block(validation_set.columns[causes[index]], block))
        effect_values = validation_set.columns[effect, block * SIMD_WIDTH :]
        run_forward_passes(weights, cause_values, effect_values, activations)
        store_block(noise, block, load_output(activations, H_NETWORK_INDEX) - load_output(activations, F_NETWORK_INDEX))
        errors = load_output(activations, G_NETWORK_INDEX) - load_block(effect_values, 0)
        masked_errors = errors * load_block(validation_set.row_mask, block)
        squared_error_sum += reduce_dot(masked_errors, masked_errors)
    return squared_error_sum / validation_set.row_count


@jit_inline_strict_fp
def compute_fundamental_harmonic(noise: np.ndarray, validation_set: PaddedValidationSet, out: np.ndarray) -> float:
    """Centre `noise`, store the cosine and sine of its fundamental harmonic in `out`, and return that frequency."""
    row_mask = validation_set.row_mask
    block_count = len(noise) // SIMD_WIDTH
    mean = 0.0
    for block in range(block_count):
        mean += reduce_dot(load_block(noise, block), load_block(row_mask, block)) / validation_set.row_count
    variance = VARIANCE_FLOOR
    maxima = broadcast_scalar(0.0)
    negated_minima = broadcast_scalar(0.0)
    for block in range(block_count):
        deviations = (load_block(noise, block) - mean) * load_block(row_mask, block)
        store_block(noise, block, deviations)
        variance += reduce_dot(deviations, deviations) / validation_set.row_count
        maxima = maximum(maxima, deviations)
        negated_minima = maximum(negated_minima, 0.0 - deviations)
    std = np.sqrt(variance)
    max_noise = reduce_max(maxima)
    min_noise = -reduce_max(negated_minima)
    frequency = 2 * np.pi / ((max_noise - min_noise) / std + KERNEL_CUTOFF_DISTANCE)
    for block in range(block_count):
        cosine, sine = cos_sin((load_block(noise, block) - (max_noise + min_noise) / 2) * (frequency / std))
        store_block(out[0], block, cosine)
        store_block(out[1], block, sine)
    return frequency


@jit_inline_strict_fp
def compute_next_harmonic(fundamental: np.ndarray, previous: np.ndarray, out: np.ndarray) -> None:
    """Store in `out` the harmonic after `previous`, by the angle addition formulas. `out` may be `previous`."""
    for block in range(out.shape[1] // SIMD_WIDTH):
        cosine = load_block(previous[0], block)
        sine = load_block(previous[1], block)
        fundamental_cosine = load_block(fundamental[0], block)
        fundamental_sine = load_block(fundamental[1], block)
        store_block(out[0], block, fma(cosine, fundamental_cosine, -0.0 - sine * fundamental_sine))
        store_block(out[1], block, fma(sine, fundamental_cosine, cosine * fundamental_sine))


@jit_inline_strict_fp
def compute_squared_covariance(feature: np.ndarray, harmonic: np.ndarray) -> float:
    """Return the sum of the squared inner products of `feature` with the cosine and the sine of `harmonic`."""
    cosine_sums = broadcast_scalar(0.0)
    sine_sums = broadcast_scalar(0.0)
    for block in range(len(feature) // SIMD_WIDTH):
        values = load_block(feature, block)
        cosine_sums = fma(values, load_block(harmonic[0], block), cosine_sums)
        sine_sums = fma(values, load_block(harmonic[1], block), sine_sums)
    return reduce_sum(cosine_sums) ** 2 + reduce_sum(sine_sums) ** 2


@jit_inline_strict_fp
def compute_bounded_hsic(
    limit: float, features: np.ndarray, row_count: int, harmonics: np.ndarray, frequency: float
) -> float:
    """Return HSIC, or a partial sum that exceeds `limit`. `harmonics` holds the fundamental and a scratch harmonic."""
    hsic = 0.0
    for feature_subset in (features[:LEADING_FEATURE_COUNT], features[LEADING_FEATURE_COUNT:]):
        harmonic = harmonics[0]
        for order in range(1, int(MAX_FREQUENCY / frequency) + 1):
            weight = frequency / np.sqrt(np.pi) * np.exp(-((order * frequency) ** 2) / 4) / row_count**2
            for index in range(len(feature_subset)):
                hsic += weight * compute_squared_covariance(feature_subset[index], harmonic)
            if hsic > limit:
                return hsic
            compute_next_harmonic(harmonics[0], harmonic, harmonics[1])
            harmonic = harmonics[1]
    return hsic


@jit_inline_strict_fp
def compute_bounded_independence_loss(
    limit: float, cause_order: np.ndarray, validation_set: PaddedValidationSet, harmonics: np.ndarray, frequency: float
) -> float:
    """Return the independence loss (equation 8), or a lower bound on it that exceeds `limit`.

    The most dependent cause moves to the front of `cause_order`, so that the next call can stop earlier.
    """
    offsets = validation_set.feature_offsets
    max_hsic = 0.0
    for index in range(len(cause_order)):
        cause = cause_order[index]
        features = validation_set.features[offsets[cause] : offsets[cause + 1]]
        hsic = compute_bounded_hsic(limit, features, validation_set.row_count, harmonics, frequency)
        if hsic > max_hsic:
            max_hsic = hsic
            cause_order[index] = cause_order[0]
            cause_order[0] = cause
        if max_hsic > limit:
            break
    return max_hsic


@jit_entry_strict_fp
def select_best_epoch(
    weight_history: np.ndarray, effect: int, causes: np.ndarray, validation_set: PaddedValidationSet, balance: float
) -> tuple[int, float, float, np.ndarray]:
    """Return the epoch of lowest validation loss, with its independence loss, reconstruction loss and centred noise."""
    padded_row_count = len(validation_set.row_mask)
    activation_rows = allocate_aligned_zeros(3 * ACTIVATION_ROW_COUNT, SIMD_WIDTH)
    activations = activation_rows.reshape(3, ACTIVATION_ROW_COUNT, SIMD_WIDTH)
    cause_values = allocate_aligned_zeros(len(causes), SIMD_WIDTH)
    noise = allocate_aligned_zeros(1, padded_row_count)[0]
    best_noise = allocate_aligned_zeros(1, padded_row_count)[0]
    harmonics = allocate_aligned_zeros(4, padded_row_count).reshape(2, 2, padded_row_count)
    cause_order = causes.copy()
    best_epoch = 0
    best_loss = np.inf
    best_independence_loss = np.inf
    best_reconstruction_loss = np.inf
    for epoch in range(len(weight_history) - 1, -1, -1):  # Late epochs have low losses, which tighten the limit early.
        reconstruction_loss = predict_noise(
            weight_history[epoch], effect, causes, validation_set, activations, cause_values, noise
        )
        limit = (best_loss - balance * reconstruction_loss) / (1 - balance)
        if not limit > 0:
            continue
        frequency = compute_fundamental_harmonic(noise, validation_set, harmonics[0])
        if not frequency > 0:  # The trial has diverged.
            continue
        independence_loss = compute_bounded_independence_loss(limit, cause_order, validation_set, harmonics, frequency)
        if independence_loss <= limit:
            best_epoch = epoch
            best_loss = (1 - balance) * independence_loss + balance * reconstruction_loss
            best_independence_loss = independence_loss
            best_reconstruction_loss = reconstruction_loss
            noise, best_noise = best_noise, noise
    return best_epoch, best_independence_loss, best_reconstruction_loss, best_noise[: validation_set.row_count]

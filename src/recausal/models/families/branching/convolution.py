"""The probability of a small count given its parents, by direct convolution, for 64 rows at a time.

One event of each parent j is handled separately, by the operator T_j. With S the number of the other events that
survive thinning, and N the noise,

    W[d] = P(S + N = y - d),     P(y) = (T_1 ... T_k W)[0],     (T_j W)[d] = (1 - alpha_j) W[d] + alpha_j W[d + 1].

The derivative with respect to alpha_j is x_j times the same product with T_j replaced by W[d + 1] - W[d]. So one
convolution per parent gives all derivatives. Only positive numbers are summed, so single precision is sufficient.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.families.branching.fourier import PROBABILITY_FLOOR
from recausal.runtime.jit import jit_inline, jit_internal
from recausal.runtime.simd import (
    SIMD_WIDTH,
    Float32x64,
    allocate_aligned_zeros,
    broadcast_scalar,
    load_block,
    log,
    maximum,
    reduce_max,
    select_if_positive,
    store_block,
)

MAX_CONVOLVED_COUNT_VALUE = 80  # The cost is quadratic in the count. Above this, the Fourier sum is faster.
MIN_LOG_PROBABILITY = -80.0  # The binomial recurrence starts from P(no survivor), which must not underflow.
BINOMIAL_TAIL_CUTOFF = PROBABILITY_FLOOR / 100
MIN_INTERMEDIATE_PROBABILITY = 1e-18  # With this floor, no product of two probabilities is a slow subnormal number.


class ConvolutionWorkspace(NamedTuple):
    """Buffers for one block, with a SIMD vector per count value."""

    survivor_pmf: np.ndarray  # P(S = s)
    binomial_pmf: np.ndarray
    noise_pmf: np.ndarray  # P(N = y - s)
    windows: np.ndarray  # per parent: W after the operators T of the later parents
    thinning_polynomial: np.ndarray  # the coefficients of the product of the earlier parents' operators T


@jit_inline
def _fill_binomial_pmf(event_counts: Float32x64, alpha: float, max_count: int, out: np.ndarray) -> int:
    """Fill `out` from P(no survivor) in its row 0, and return the largest count whose mass is not negligible."""
    probability = load_block(out, 0)
    max_mean = alpha * reduce_max(event_counts)
    odds = alpha / (1 - alpha)
    store_block(out, 0, maximum(probability, MIN_INTERMEDIATE_PROBABILITY))
    for count in range(max_count):
        probability = probability * maximum(event_counts - count, 0.0) * (odds / (count + 1))
        if count >= max_mean and reduce_max(probability) < BINOMIAL_TAIL_CUTOFF:
            return count
        store_block(out, count + 1, maximum(probability, MIN_INTERMEDIATE_PROBABILITY))
    return max_count


@jit_inline
def _convolve_pmfs(pmf: np.ndarray, degree: int, other_pmf: np.ndarray, other_degree: int, max_count: int) -> None:
    """Convolve `pmf` with `other_pmf` in place, up to `max_count`. A degree is the largest count that has mass."""
    for total in range(min(degree + other_degree, max_count), -1, -1):
        probability = broadcast_scalar(MIN_INTERMEDIATE_PROBABILITY)
        for count in range(max(0, total - degree), min(total, other_degree) + 1):
            probability += load_block(other_pmf, count) * load_block(pmf, total - count)
        store_block(pmf, total, probability)


@jit_inline
def _convolve_bernoulli(pmf: np.ndarray, max_count: int, probability: Float32x64) -> None:
    """Convolve `pmf` with Bernoulli(`probability`) in place, up to `max_count`."""
    for count in range(max_count, 0, -1):
        mass = load_block(pmf, count)
        store_block(pmf, count, mass + probability * (load_block(pmf, count - 1) - mass))
    store_block(pmf, 0, (1 - probability) * load_block(pmf, 0))


@jit_inline
def _fill_noise_pmf(noise_pmf: np.ndarray, y: Float32x64, min_count: int, max_count: int, out: np.ndarray) -> None:
    """Store noise_pmf[y - s] in row s of `out`, or 0 where s > y. Every y is in [min_count, max_count]."""
    for survivor_count in range(max_count + 1):
        probability = broadcast_scalar(0.0)
        for count in range(max(min_count, survivor_count), max_count + 1):
            probability = select_if_positive(y - (count - 0.5), noise_pmf[count - survivor_count], probability)
        store_block(out, survivor_count, probability)


@jit_inline
def _compute_shifted_inner_product(left: np.ndarray, right: np.ndarray, shift: int, max_index: int) -> Float32x64:
    """Return the sum of left[i] * right[i + shift] over i + shift <= `max_index`."""
    total = broadcast_scalar(0.0)
    for i in range(max_index + 1 - shift):
        total += load_block(left, i) * load_block(right, i + shift)
    return total


@jit_inline
def _evaluate_block(
    counts: np.ndarray,
    block: int,
    alpha: np.ndarray,
    no_survivor_probabilities: np.ndarray,
    noise_table: np.ndarray,
    workspace: ConvolutionWorkspace,
    row_scores: np.ndarray,
) -> Float32x64:
    """Return the probabilities of the rows of `block`, and store the derivatives of their logs in `row_scores`."""
    parent_count = len(alpha)
    first_row = block * SIMD_WIDTH
    y = load_block(counts[0], block)
    min_count = int(counts[0, first_row])
    max_count = int(counts[0, first_row + SIMD_WIDTH - 1])
    survivor_pmf, binomial_pmf, noise_pmf, windows, polynomial = workspace

    survivor_pmf[: max_count + 1].fill(0)
    store_block(survivor_pmf, 0, broadcast_scalar(1.0))
    degree = 0
    for j in range(parent_count):
        for index in range(SIMD_WIDTH):
            binomial_pmf[0, index] = no_survivor_probabilities[j, np.uint32(counts[1 + j, first_row + index])]
        other_event_counts = maximum(load_block(counts[1 + j], block) - 1, 0.0)
        binomial_degree = _fill_binomial_pmf(other_event_counts, alpha[j], max_count, binomial_pmf)
        _convolve_pmfs(survivor_pmf, degree, binomial_pmf, binomial_degree, max_count)
        degree += binomial_degree

    _fill_noise_pmf(noise_table[0], y, min_count, max_count, noise_pmf)
    for shift in range(parent_count + 1):
        shifted_probability = _compute_shifted_inner_product(survivor_pmf, noise_pmf, shift, max_count)
        store_block(windows[parent_count], shift, shifted_probability)
    for j in range(parent_count - 1, -1, -1):
        survival_probability = select_if_positive(load_block(counts[1 + j], block), alpha[j], 0.0)
        for shift in range(j + 1):
            failure_term = (1 - survival_probability) * load_block(windows[j + 1], shift)
            survival_term = survival_probability * load_block(windows[j + 1], shift + 1)
            store_block(windows[j], shift, failure_term + survival_term)
    probability = load_block(windows[0], 0) + PROBABILITY_FLOOR
    inverse_probability = 1 / probability

    store_block(polynomial, 0, broadcast_scalar(1.0))
    for j in range(parent_count):
        event_counts = load_block(counts[1 + j], block)
        probability_given_survival = _compute_shifted_inner_product(polynomial, windows[j + 1], 1, j + 1)
        probability_given_failure = _compute_shifted_inner_product(polynomial, windows[j + 1], 0, j)
        difference = probability_given_survival - probability_given_failure
        store_block(row_scores[j], block, event_counts * difference * inverse_probability)
        survival_probability = select_if_positive(event_counts, alpha[j], 0.0)
        store_block(polynomial, j + 1, broadcast_scalar(0.0))
        _convolve_bernoulli(polynomial, j + 1, survival_probability)
        _convolve_bernoulli(survivor_pmf, max_count, survival_probability)
    for parameter in range(1, len(noise_table)):
        _fill_noise_pmf(noise_table[parameter], y, min_count, max_count, noise_pmf)
        derivative = _compute_shifted_inner_product(survivor_pmf, noise_pmf, 0, max_count)
        store_block(row_scores[parent_count + parameter - 1], block, derivative * inverse_probability)
    return probability


@jit_internal
def evaluate_small_counts(
    counts: np.ndarray,
    alpha: np.ndarray,
    noise_table: np.ndarray,
    log_probabilities: np.ndarray,
    row_scores: np.ndarray,
) -> int:
    """Fill `log_probabilities` and `row_scores` for the leading blocks of small counts, and return their row count.

    `counts` has the rows y, in ascending order, and x_1 to x_k, in single precision and padded to whole blocks.
    `noise_table` has the noise's mass function in row 0, and its derivatives in the other rows.
    """
    parent_count = len(alpha)
    block_count = 0
    max_event_count = 0.0
    while (
        block_count * SIMD_WIDTH < counts.shape[1]
        and counts[0, (block_count + 1) * SIMD_WIDTH - 1] <= MAX_CONVOLVED_COUNT_VALUE
    ):
        is_representable = True
        for j in range(parent_count):
            block_max = reduce_max(load_block(counts[1 + j], block_count))
            is_representable &= block_max * np.log1p(-alpha[j]) > MIN_LOG_PROBABILITY
            max_event_count = max(max_event_count, block_max)
        if not is_representable:
            break
        block_count += 1

    # Entry [j, x] is (1 - alpha_j)^max(x - 1, 0), since one event is handled separately.
    no_survivor_probabilities = np.empty((parent_count, int(max_event_count) + 1), np.float32)
    for j in range(parent_count):
        power = 1.0
        no_survivor_probabilities[j, 0] = power
        for event_count in range(1, no_survivor_probabilities.shape[1]):
            no_survivor_probabilities[j, event_count] = power
            power *= 1 - alpha[j]
    support_size = min(noise_table.shape[1], MAX_CONVOLVED_COUNT_VALUE + 1)
    window_size = parent_count + 1
    windows = allocate_aligned_zeros(window_size**2, SIMD_WIDTH).reshape(window_size, window_size, SIMD_WIDTH)
    workspace = ConvolutionWorkspace(
        allocate_aligned_zeros(support_size, SIMD_WIDTH),
        allocate_aligned_zeros(support_size, SIMD_WIDTH),
        allocate_aligned_zeros(support_size, SIMD_WIDTH),
        windows,
        allocate_aligned_zeros(window_size, SIMD_WIDTH),
    )
    for block in range(block_count):
        probabilities = _evaluate_block(
            counts, block, alpha, no_survivor_probabilities, noise_table, workspace, row_scores
        )
        store_block(log_probabilities, block, log(probabilities))
    return block_count * SIMD_WIDTH

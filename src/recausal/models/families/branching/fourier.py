"""The exact probability of a count given its parents: a convolution of binomials and one noise distribution.

The thinned parents sum to S, which lies in a short window. There P(y) = sum over s of P(S = s) P(noise = y - s) is, by
Parseval's theorem, a sum over a few frequencies of S's generating function, which is a product of tabulated factors.
So a row costs about the same whether its counts are 3 or 3,000.
"""

from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_entry, jit_inline, jit_internal

# Added to every probability. It exceeds the rounding error, and bounds the negative log-likelihood of an outlier.
PROBABILITY_FLOOR = 1e-12
SPECTRUM_CUTOFF = 17  # A frequency is negligible if variance * sin^2(t / 2) exceeds this: exp(-2 * 17) = 2e-15.


class PackedSpectra(NamedTuple):
    """Complex spectra of varying length, concatenated. That of count x starts at `row_offsets[x]`."""

    components: np.ndarray  # shape (2, total_length): real and imaginary parts
    row_offsets: np.ndarray


@jit_inline
def _count_required_frequencies(variance: float, period: int) -> int:
    """Return the number of frequencies at which the bound |E exp(itS)| <= exp(-2 variance sin^2(t / 2)) matters."""
    if variance <= SPECTRUM_CUTOFF:
        return period // 2 + 1
    return min(period // 2, int(period / np.pi * np.arcsin(np.sqrt(SPECTRUM_CUTOFF / variance)))) + 1


@jit_internal
def _compute_thinning_spectra(
    counts: np.ndarray, alpha: float, roots: np.ndarray, max_frequency_count: int
) -> PackedSpectra:
    """Return (1 - alpha + alpha z)^x for z in the `roots` of unity, for each x that occurs in `counts`."""
    period = len(roots)
    offsets = np.full(counts.max() + 1, -1)
    total_length = 0
    for x in counts:
        if offsets[x] < 0:
            offsets[x] = total_length
            total_length += min(max_frequency_count, _count_required_frequencies(x * alpha * (1 - alpha), period))
    components = np.empty((2, total_length))
    base = 1 - alpha + alpha * roots[:max_frequency_count]
    power = np.ones(max_frequency_count, np.complex128)
    for x in range(len(offsets)):
        for k in range(min(max_frequency_count, _count_required_frequencies(x * alpha * (1 - alpha), period))):
            if offsets[x] >= 0:
                value = power[k]
                components[0, offsets[x] + k] = value.real
                components[1, offsets[x] + k] = value.imag
            power[k] *= base[k]
    return PackedSpectra(components, offsets)


@jit_internal
def _build_fourier_matrix(roots: np.ndarray, frequency_count: int) -> np.ndarray:
    """Return the real and imaginary parts of the DFT matrix at [part, k, t], weighted for a one-sided spectrum."""
    period = len(roots)
    matrix = np.empty((2, frequency_count, period))
    for k in range(frequency_count):
        weight = (2 if k else 1) / period
        root_index = 0  # -k t modulo the period
        for t in range(period):
            root = roots[root_index]
            matrix[0, k, t] = weight * root.real
            matrix[1, k, t] = weight * root.imag
            root_index += (period if root_index < k else 0) - k
    return matrix


@jit_internal
def _fill_noise_spectra(noise_table: np.ndarray, max_count: int, fourier_matrix: np.ndarray, out: np.ndarray) -> None:
    """Store in `out` the transform of each row of `noise_table`, over the window that descends from `max_count`."""
    window = np.empty(fourier_matrix.shape[2])
    for row in range(len(noise_table)):
        for t in range(len(window)):
            window[t] = noise_table[row, max_count - t] if 0 <= max_count - t < noise_table.shape[1] else 0.0
        for part in range(2):
            for k in range(fourier_matrix.shape[1]):
                coefficient = 0.0
                for t in range(len(window)):
                    coefficient += window[t] * fourier_matrix[part, k, t]
                out[row, part, k] = coefficient


@jit_inline
def _multiply_spectra(spectrum: np.ndarray, factors: np.ndarray, offset: int, frequency_count: int) -> None:
    """Multiply `spectrum` in place by the spectrum that starts at `offset` in `factors`."""
    factor_real = factors[0, offset:]
    factor_imaginary = factors[1, offset:]
    for k in range(frequency_count):
        real = spectrum[0, k] * factor_real[k] - spectrum[1, k] * factor_imaginary[k]
        imaginary = spectrum[0, k] * factor_imaginary[k] + spectrum[1, k] * factor_real[k]
        spectrum[0, k] = real
        spectrum[1, k] = imaginary


@jit_inline
def _compute_real_inner_product(left: np.ndarray, right: np.ndarray, frequency_count: int) -> float:
    """Return the real part of the sum of left[k] * right[k], for two spectra."""
    total = 0.0
    for k in range(frequency_count):
        total += left[0, k] * right[0, k] - left[1, k] * right[1, k]
    return total


@jit_internal
def _compute_windows(counts: np.ndarray, alpha: np.ndarray) -> tuple[int, int, np.ndarray, np.ndarray]:
    """Return the period, the spacing of the noise windows, and each row's window index and variance of S."""
    lower_bounds = np.empty(len(counts), np.int64)
    variances = np.empty(len(counts))
    max_width = 0.0
    for row in range(len(counts)):
        mean = 0.0
        variance = 0.0
        event_count = 0.0
        for j in range(len(alpha)):
            x = counts[row, j + 1]
            mean += alpha[j] * x
            variance += alpha[j] * (1 - alpha[j]) * x
            event_count += x
        half_width = 7.5 * np.sqrt(variance) + 9
        lower_bounds[row] = max(0.0, mean - half_width)
        variances[row] = variance
        max_width = max(max_width, min(event_count, mean + half_width) - lower_bounds[row])
    spacing = int(max_width) // 64 * 8 + 1
    window_indices = lower_bounds  # Reuses the buffer.
    for row in range(len(counts)):
        window_indices[row] = max(0, counts[row, 0] - lower_bounds[row] + spacing - 1) // spacing
    period = (int(max_width) + spacing) | 1  # An odd period excludes z = -1, where a thinning factor can be zero.
    return period, spacing, window_indices, variances


@jit_entry
def compute_count_probabilities(
    counts: np.ndarray, alpha: np.ndarray, noise_table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return P(y | x) for each row (y, x_1, x_2, ...) of `counts`, and its derivatives at [row, parameter].

    `noise_table[0]` is the noise's mass function from 0 to the largest y, and the other rows are its derivatives.
    The parameters are each alpha, followed by those of the noise.
    """
    parent_count = len(alpha)
    period, spacing, window_indices, variances = _compute_windows(counts, alpha)
    roots = np.exp(2j * np.pi / period * np.arange(period))
    max_frequency_count = _count_required_frequencies(variances.min(), period)
    thinning_spectra = [
        _compute_thinning_spectra(counts[:, j + 1], alpha[j], roots, max_frequency_count) for j in range(parent_count)
    ]
    log_derivatives = np.empty((parent_count, 2, max_frequency_count))  # d/d alpha of log(1 - alpha + alpha z)
    for j in range(parent_count):
        for k in range(max_frequency_count):
            log_derivative = (roots[k] - 1) / (1 - alpha[j] + alpha[j] * roots[k])
            log_derivatives[j, 0, k] = log_derivative.real
            log_derivatives[j, 1, k] = log_derivative.imag
    window_count = window_indices.max() + 1
    noise_spectra = np.empty((window_count, len(noise_table), 2, max_frequency_count))
    is_window_cached = np.zeros(window_count, np.bool_)
    probabilities = np.empty(len(counts))
    derivatives = np.zeros((len(counts), parent_count + len(noise_table) - 1))
    spectrum = np.empty((2, max_frequency_count))
    fourier_matrix = _build_fourier_matrix(roots, max_frequency_count)
    for row in range(len(counts)):
        window_index = window_indices[row]
        frequency_count = _count_required_frequencies(variances[row], period)
        if not is_window_cached[window_index]:
            _fill_noise_spectra(noise_table, window_index * spacing, fourier_matrix, noise_spectra[window_index])
            is_window_cached[window_index] = True
        shift = (window_index * spacing - counts[row, 0]) % period
        root_index = 0  # k * shift modulo the period
        for k in range(frequency_count):
            root = roots[root_index]
            spectrum[0, k] = root.real
            spectrum[1, k] = root.imag
            root_index += shift - (period if root_index + shift >= period else 0)
        for j in range(parent_count):
            x = counts[row, j + 1]
            if x:
                _multiply_spectra(
                    spectrum, thinning_spectra[j].components, thinning_spectra[j].row_offsets[x], frequency_count
                )
        for parameter in range(1, len(noise_table)):
            derivatives[row, parent_count + parameter - 1] = _compute_real_inner_product(
                spectrum, noise_spectra[window_index, parameter], frequency_count
            )
        probability = _compute_real_inner_product(spectrum, noise_spectra[window_index, 0], frequency_count)
        probabilities[row] = max(probability, 0.0) + PROBABILITY_FLOOR
        _multiply_spectra(spectrum, noise_spectra[window_index, 0], 0, frequency_count)
        for j in range(parent_count):
            x = counts[row, j + 1]
            if x:
                derivatives[row, j] = x * _compute_real_inner_product(spectrum, log_derivatives[j], frequency_count)
    return probabilities, derivatives

"""The noise distributions of a branching node. Each has a log mean and a dispersion, and is Poisson at dispersion 0."""

import math

import numpy as np

from recausal.runtime.jit import jit_entry, jit_internal

POISSON = 0
OVERDISPERSED = 1
UNDERDISPERSED = 2
NOISE_TYPE_NAMES = ("Poisson", "negative binomial", "Conway-Maxwell-Poisson")
MAX_DISPERSION_BY_NOISE_TYPE = (0.0, 14.0, 3.5)
LOG_MEAN_BOUNDS = (-20.0, 13.0)
RATE_TOLERANCE = 1e-10
MAX_RATE_ITERATION_COUNT = 100


@jit_internal
def _compute_negative_binomial_log_pmf(log_mean: float, log_dispersion_index: float, support_size: int) -> np.ndarray:
    """Return the table of `compute_noise_log_pmf` for variance = mean * dispersion index.

    The recurrence on the ratios of successive masses also holds in the Poisson limit, where the index is 1.
    """
    mean = np.exp(log_mean)
    excess = np.expm1(log_dispersion_index)
    table = np.empty((3, support_size))
    zero_mass_factor = np.log1p(excess) / excess if excess > 1e-6 else 1 - excess / 2
    log_zero_mass = -mean * zero_mass_factor
    table[0, 0] = log_zero_mass
    table[1, 0] = log_zero_mass
    table[2, 0] = mean * (zero_mass_factor * (1 + excess) - 1) / excess if excess > 1e-6 else mean / 2
    for k in range(support_size - 1):
        rate = mean + excess * k
        table[0, k + 1] = table[0, k] + np.log(rate / ((1 + excess) * (k + 1)))
        table[1, k + 1] = table[1, k] + mean / rate
        table[2, k + 1] = table[2, k] + k * (1 + excess) / rate - 1
    return table


@jit_internal
def _compute_tilted_moments(
    log_denominators: np.ndarray, min_count: int, log_rate: float, mean: float
) -> tuple[float, float, float, float, float]:
    """Return the log normaliser, E d, var d, E b and cov(d, b), for masses proportional to exp(log_rate * d - b).

    Here d = count - `mean`, and b is `log_denominators`, whose first entry is that of `min_count`.
    """
    max_log_mass = -np.inf
    for k in range(len(log_denominators)):
        max_log_mass = max(max_log_mass, log_rate * (min_count + k - mean) - log_denominators[k])
    total_mass = 0.0
    deviation_sum = 0.0
    squared_deviation_sum = 0.0
    log_denominator_sum = 0.0
    product_sum = 0.0
    for k in range(len(log_denominators)):
        deviation = min_count + k - mean
        mass = np.exp(log_rate * deviation - log_denominators[k] - max_log_mass)
        total_mass += mass
        deviation_sum += mass * deviation
        squared_deviation_sum += mass * deviation * deviation
        log_denominator_sum += mass * log_denominators[k]
        product_sum += mass * deviation * log_denominators[k]
    mean_deviation = deviation_sum / total_mass
    mean_log_denominator = log_denominator_sum / total_mass
    variance = squared_deviation_sum / total_mass - mean_deviation**2
    covariance = product_sum / total_mass - mean_deviation * mean_log_denominator
    log_normaliser = max_log_mass + np.log(total_mass)
    return log_normaliser, mean_deviation, max(variance, 1e-300), mean_log_denominator, covariance


@jit_internal
def _compute_conway_maxwell_log_pmf(log_mean: float, log_power: float, support_size: int) -> np.ndarray:
    """Return the table of `compute_noise_log_pmf` for masses proportional to rate^k / k!^power.

    A power above 1 gives underdispersion. The rate is solved from the mean, which makes the parameters orthogonal.
    """
    mean = np.exp(log_mean)
    power = np.exp(log_power)
    half_width = 10 * np.sqrt(mean) + 30  # The mass further from the mean is negligible.
    start = int(max(mean - half_width, 0))
    stop = int(mean + half_width)
    log_denominators = np.empty(max(support_size, stop))
    for k in range(len(log_denominators)):
        log_denominators[k] = power * (math.lgamma(k + 1) - math.lgamma(mean + 1))

    # Newton's method for the log rate, with bisection where it leaves the bracket.
    lower_bound = log_mean - 1
    upper_bound = power * np.log(mean + 1) + 1
    log_rate = power * np.log(mean + (1 - 1 / power) / 2) if mean > 1 else log_mean
    for _ in range(MAX_RATE_ITERATION_COUNT):
        log_normaliser, mean_deviation, variance, mean_log_denominator, covariance = _compute_tilted_moments(
            log_denominators[start:stop], start, log_rate, mean
        )
        if abs(mean_deviation) < RATE_TOLERANCE * np.sqrt(variance):
            break
        if mean_deviation > 0:
            upper_bound = log_rate
        else:
            lower_bound = log_rate
        newton_iterate = log_rate - mean_deviation / variance
        log_rate = newton_iterate if lower_bound < newton_iterate < upper_bound else (lower_bound + upper_bound) / 2

    table = np.empty((3, support_size))
    for k in range(support_size):
        table[0, k] = log_rate * (k - mean) - log_denominators[k] - log_normaliser
        table[1, k] = mean * (k - mean) / variance
        table[2, k] = mean_log_denominator - log_denominators[k] + covariance * (k - mean) / variance
    return table


@jit_entry
def compute_noise_log_pmf(noise_type: int, log_mean: float, dispersion: float, support_size: int) -> np.ndarray:
    """Return the log mass of each count from 0, and its derivatives with respect to `log_mean` and `dispersion`.

    The result has shape (3, support_size).
    """
    if noise_type == UNDERDISPERSED:
        return _compute_conway_maxwell_log_pmf(log_mean, dispersion, support_size)
    return _compute_negative_binomial_log_pmf(log_mean, dispersion, support_size)

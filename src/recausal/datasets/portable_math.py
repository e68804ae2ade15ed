"""Elementary functions whose results are bit-identical on every processor, for the generators.

NumPy's transcendental functions and BLAS select their instructions by processor, so their last digit varies. A single
addition, multiplication or division does not.
"""

import math

import numpy as np

# log(2) = LOG_2_HIGH + LOG_2_LOW. LOG_2_HIGH has so few significant bits that its integer multiples are exact.
LOG_2_HIGH = 0.693359375
LOG_2_LOW = -2.1219444005469057e-4
EXP_TAYLOR_COEFFICIENTS = [1 / math.factorial(power) for power in range(13, -1, -1)]


def exp(x: np.ndarray) -> np.ndarray:
    """Return exp(x) as 2^k exp(r), where x = k log(2) + r and exp(r) is a Taylor polynomial."""
    exponent = np.rint(x / (LOG_2_HIGH + LOG_2_LOW))
    remainder = x - exponent * LOG_2_HIGH - exponent * LOG_2_LOW
    return np.ldexp(np.polyval(EXP_TAYLOR_COEFFICIENTS, remainder), exponent.astype(int))


def expit(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + exp(-x))


def tanh(x: np.ndarray) -> np.ndarray:
    return 2 * expit(2 * x) - 1


def compute_weighted_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the sum of `values` times `weights` over the last axis, without BLAS."""
    return (values * weights).sum(axis=-1)

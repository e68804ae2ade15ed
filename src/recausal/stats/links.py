"""The probability F(high) - F(low) of an interval under a cumulative link, with the derivatives of its logarithm."""

import math
from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_inline

UNBOUNDED_CUTPOINT = 1e6  # A finite substitute for infinity: F is 0 or 1 there.
UNDERFLOW_EXPONENT = 300.0  # For x above this, exp(-x) is taken as 0 and not evaluated.


class IntervalProbability(NamedTuple):
    """A probability, with the gradient and negative Hessian of its logarithm in the bounds `low` and `high`."""

    probability: float
    gradient_low: float
    gradient_high: float
    information_low_low: float
    information_low_high: float
    information_high_high: float


@jit_inline
def _build_interval_probability(
    probability: float, density_low: float, density_high: float, decay_rate_low: float, decay_rate_high: float
) -> IntervalProbability:
    """Return the derivatives, given the density and its decay rate, -d log density / dz, at both bounds."""
    gradient_low = -density_low / probability
    gradient_high = density_high / probability
    return IntervalProbability(
        probability,
        gradient_low,
        gradient_high,
        gradient_low * (gradient_low + decay_rate_low),
        gradient_low * gradient_high,
        gradient_high * (gradient_high + decay_rate_high),
    )


@jit_inline
def _compute_normal_density(z: float) -> float:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi) if z * z / 2 < UNDERFLOW_EXPONENT else 0.0


@jit_inline
def compute_normal_interval(low: float, high: float) -> IntervalProbability:
    """Return the standard normal probability of (`low`, `high`), with its derivatives."""
    left, right = (-high, -low) if low + high > 0 else (low, high)  # Reflection to the left tail avoids cancellation.
    probability = (math.erfc(-right / math.sqrt(2)) - math.erfc(-left / math.sqrt(2))) / 2
    density_low = _compute_normal_density(low)
    density_high = _compute_normal_density(high)
    return _build_interval_probability(probability, density_low, density_high, low, high)


@jit_inline
def _compute_logistic_tails(z: float) -> tuple[float, float]:
    """Return F(z) and 1 - F(z) for the logistic distribution, without cancellation."""
    odds = np.exp(-abs(z)) if abs(z) < UNDERFLOW_EXPONENT else 0.0
    larger_tail = 1 / (1 + odds)
    smaller_tail = odds / (1 + odds)
    return (larger_tail, smaller_tail) if z > 0 else (smaller_tail, larger_tail)


@jit_inline
def compute_logistic_interval(low: float, high: float) -> IntervalProbability:
    """Return the standard logistic probability of (`low`, `high`), with its derivatives."""
    cdf_low, survival_low = _compute_logistic_tails(low)
    cdf_high, survival_high = _compute_logistic_tails(high)
    probability = survival_low - survival_high if low + high > 0 else cdf_high - cdf_low
    return _build_interval_probability(
        probability, cdf_low * survival_low, cdf_high * survival_high, cdf_low - survival_low, cdf_high - survival_high
    )

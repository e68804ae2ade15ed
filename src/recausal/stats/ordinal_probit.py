"""Ordinal probit regression on factors, by Newton's method. Its log-likelihood is concave."""

from typing import NamedTuple

import numpy as np
from scipy import special

from recausal.runtime.jit import jit_entry, jit_inline, jit_methods
from recausal.stats.frequency_table import FrequencyTable
from recausal.stats.gaussian_prior import create_flat_prior
from recausal.stats.links import UNBOUNDED_CUTPOINT, compute_normal_interval
from recausal.stats.newton import Derivatives, maximise_posterior

CONVERGENCE_TOLERANCE = 1e-3


class OrdinalProbitEvaluation(NamedTuple):
    """The log-likelihood and its derivatives at `theta`."""

    theta: np.ndarray
    log_likelihood: float
    derivatives: Derivatives


@jit_inline
def _accumulate_row_derivatives(
    row: np.ndarray, weight: float, factor_offsets: np.ndarray, theta: np.ndarray, derivatives: Derivatives
) -> float:
    """Add the weighted gradient and information of `row` to `derivatives`, and return its log probability."""
    y = row[0]
    gradient = derivatives.gradient
    information = derivatives.observed_information
    predictor = 0.0
    for j in range(len(factor_offsets)):
        predictor += theta[factor_offsets[j] + row[j + 1]]
    interval = compute_normal_interval(theta[y] - predictor, theta[y + 1] - predictor)
    if not interval.probability > 0:
        return -np.inf
    information_low_low = weight * interval.information_low_low
    information_low_high = weight * interval.information_low_high
    information_high_high = weight * interval.information_high_high
    gradient[y] += weight * interval.gradient_low
    gradient[y + 1] += weight * interval.gradient_high
    information[y, y] += information_low_low
    information[y + 1, y] += information_low_high
    information[y + 1, y + 1] += information_high_high
    predictor_information = information_low_low + 2 * information_low_high + information_high_high
    for j in range(len(factor_offsets)):
        effect_index = factor_offsets[j] + row[j + 1]
        gradient[effect_index] -= weight * (interval.gradient_low + interval.gradient_high)
        information[effect_index, y] -= information_low_low + information_low_high
        information[effect_index, y + 1] -= information_high_high + information_low_high
        for k in range(j + 1):
            information[effect_index, factor_offsets[k] + row[k + 1]] += predictor_information
    return np.log(interval.probability)


@jit_methods
class OrdinalProbitLikelihood(NamedTuple):
    """P(y <= k) = Phi(cutpoint[k + 1] - the sum of the factors' effects).

    `theta` holds the cutpoints, with an unbounded one at each end, and then each factor's effects from its offset on.
    """

    rows: np.ndarray
    weights: np.ndarray
    factor_offsets: np.ndarray

    def evaluate(self, theta: np.ndarray) -> OrdinalProbitEvaluation:
        information = np.zeros((len(theta), len(theta)))
        derivatives = Derivatives(np.zeros(len(theta)), information, information)
        log_likelihood = 0.0
        for row_index, weight in enumerate(self.weights):
            row = self.rows[row_index]
            log_likelihood += weight * _accumulate_row_derivatives(row, weight, self.factor_offsets, theta, derivatives)
        return OrdinalProbitEvaluation(theta, log_likelihood, derivatives)

    def compute_derivatives(self, point: OrdinalProbitEvaluation) -> Derivatives:
        return point.derivatives


@jit_entry
def _maximise_likelihood(
    likelihood: OrdinalProbitLikelihood, theta: np.ndarray, free_mask: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the maximum log-likelihood and its parameters, starting at `theta` and varying only `free_mask`."""
    prior = create_flat_prior(len(theta))  # It matters only under perfect separation, where an effect would diverge.
    for k in range(len(theta)):
        if not free_mask[k]:
            prior.mean[k] = prior.lower_bound[k] = prior.upper_bound[k] = theta[k]
    optimum = maximise_posterior(likelihood, prior, likelihood.evaluate(theta), CONVERGENCE_TOLERANCE, False)
    return optimum.point.log_likelihood, optimum.point.theta


def fit_ordinal_probit(table: FrequencyTable) -> tuple[float, np.ndarray]:
    """Return the maximum log-likelihood and its parameters, for a `table` of level indices (y, x1, x2, ...).

    The parameters are the cutpoints, and then each factor's effects relative to its first level.
    """
    level_counts = table.rows.max(axis=0) + 1
    factor_offsets = np.cumsum(level_counts, dtype=np.int64)[:-1] + 1
    cumulative_proportions = np.bincount(table.rows[:, 0], table.weights).cumsum()[:-1] / table.sample_size
    theta = np.zeros(level_counts.sum() + 1)
    theta[: level_counts[0] + 1] = [-UNBOUNDED_CUTPOINT, *special.ndtri(cumulative_proportions), UNBOUNDED_CUTPOINT]
    free_mask = np.ones(len(theta), bool)
    free_mask[[0, level_counts[0], *factor_offsets]] = False
    log_likelihood, theta = _maximise_likelihood(OrdinalProbitLikelihood(*table, factor_offsets), theta, free_mask)
    return log_likelihood, theta[free_mask]

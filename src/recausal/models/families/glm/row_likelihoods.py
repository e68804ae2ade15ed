"""Each row's log probability, and its derivatives by the family's predictors.

| Family            | Predictors                                        | P(y)                                        |
| ----------------- | ------------------------------------------------- | ------------------------------------------- |
| logit, probit     | f, and the upper and lower cutpoints of class y   | F(upper - f) - F(lower - f)                 |
| multinomial       | f_k for each class k                              | exp(f_y) / sum of exp(f_k)                  |
| negative binomial | f, and the logarithm of the dispersion a          | with mean m = exp(f) and variance m + a m^2 |

The information of the pair of predictors (p, q), with q <= p, has the index p (p + 1) / 2 + q.
"""

from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_internal
from recausal.stats.links import UNBOUNDED_CUTPOINT, compute_logistic_interval, compute_normal_interval

LOGIT = 0
PROBIT = 1
MULTINOMIAL = 2
NEGATIVE_BINOMIAL = 3

MAX_LOG_MEAN = 30.0  # prevents overflow at an extreme trial point of the line search


class GlmChunk(NamedTuple):
    """One chunk of observations. The derivatives are multiplied by the weights, which are 0 in the padding."""

    outcomes: np.ndarray  # class indices or counts
    weights: np.ndarray
    predictors: np.ndarray  # shape (predictors, chunk size)
    scores: np.ndarray  # output, with shape (predictors, chunk size)
    informations: np.ndarray  # output, with shape (pairs of predictors, chunk size)


@jit_internal
def evaluate_cumulative_link(chunk: GlmChunk, class_count: int, is_probit: bool) -> float:
    """Fill the derivatives of `chunk` and return its log-likelihood, or -inf if an outcome has no probability."""
    outcomes, weights, predictors, scores, informations = chunk
    log_likelihood = 0.0
    for i in range(len(outcomes)):
        location = np.float64(predictors[0, i])
        weight = np.float64(weights[i])
        upper = predictors[1, i] - location if outcomes[i] < class_count - 1 else UNBOUNDED_CUTPOINT
        lower = predictors[2, i] - location if outcomes[i] > 0 else -UNBOUNDED_CUTPOINT
        interval = compute_normal_interval(lower, upper) if is_probit else compute_logistic_interval(lower, upper)
        if not interval.probability > 0:
            return -np.inf
        log_likelihood += weight * np.log(interval.probability)
        scores[0, i] = -weight * (interval.gradient_low + interval.gradient_high)
        scores[1, i] = weight * interval.gradient_high
        scores[2, i] = weight * interval.gradient_low
        informations[0, i] = weight * (
            interval.information_low_low + 2 * interval.information_low_high + interval.information_high_high
        )
        informations[1, i] = -weight * (interval.information_high_high + interval.information_low_high)
        informations[2, i] = weight * interval.information_high_high
        informations[3, i] = -weight * (interval.information_low_low + interval.information_low_high)
        informations[4, i] = weight * interval.information_low_high
        informations[5, i] = weight * interval.information_low_low
    return log_likelihood


@jit_internal
def evaluate_multinomial(chunk: GlmChunk) -> float:
    """Fill the derivatives of `chunk` and return its log-likelihood."""
    outcomes, weights, predictors, scores, informations = chunk
    log_likelihood = 0.0
    probabilities = np.empty(predictors.shape, np.float32)
    for i in range(len(outcomes)):
        observed_predictor = np.float64(predictors[outcomes[i], i])
        total_odds = 0.0
        for k in range(len(predictors)):
            odds = np.exp(min(max(predictors[k, i] - observed_predictor, -MAX_LOG_MEAN), 2 * MAX_LOG_MEAN))
            probabilities[k, i] = odds
            total_odds += odds
        log_likelihood -= weights[i] * np.log(total_odds)
        for k in range(len(predictors)):
            probabilities[k, i] /= total_odds
            scores[k, i] = weights[i] * ((k == outcomes[i]) - probabilities[k, i])
    for p in range(len(predictors)):
        for q in range(p + 1):
            kronecker_delta = np.float32(p == q)
            information = informations[p * (p + 1) // 2 + q]
            for i in range(len(outcomes)):
                information[i] = weights[i] * probabilities[p, i] * (kronecker_delta - probabilities[q, i])
    return log_likelihood


@jit_internal
def evaluate_negative_binomial(chunk: GlmChunk) -> float:
    """Fill the derivatives of `chunk` and return its log-likelihood without the term -log y!, for the counts y.

    The information of the log dispersion is estimated by its squared score, which cannot be negative.
    """
    outcomes, weights, predictors, scores, informations = chunk
    log_likelihood = 0.0
    dispersion = np.exp(np.float64(predictors[1, 0]))
    # Row y holds the sum of log(1 + dispersion * k) over k < y, and its derivative by the log dispersion.
    partial_sums = np.zeros((outcomes.max() + 1, 2))
    for k in range(len(partial_sums) - 1):
        partial_sums[k + 1, 0] = partial_sums[k, 0] + np.log1p(dispersion * k)
        partial_sums[k + 1, 1] = partial_sums[k, 1] + dispersion * k / (1 + dispersion * k)
    for i in range(len(outcomes)):
        y = outcomes[i]
        weight = np.float64(weights[i])
        log_mean = min(np.float64(predictors[0, i]), MAX_LOG_MEAN)
        mean = np.exp(log_mean)
        # The variance is (1 + dispersion * mean) times that of a Poisson distribution.
        log_variance_ratio = np.log1p(dispersion * mean)
        scaled_mean = mean / (1 + dispersion * mean)
        log_likelihood += weight * (partial_sums[y, 0] + y * log_mean - (y + 1 / dispersion) * log_variance_ratio)
        dispersion_score = partial_sums[y, 1] + log_variance_ratio / dispersion - (1 + dispersion * y) * scaled_mean
        scores[0, i] = weight * (y - (1 + dispersion * y) * scaled_mean)
        scores[1, i] = weight * dispersion_score
        informations[0, i] = weight * (1 + dispersion * y) * scaled_mean / (1 + dispersion * mean)
        informations[1, i] = 0.0
        informations[2, i] = weight * dispersion_score * dispersion_score
    return log_likelihood

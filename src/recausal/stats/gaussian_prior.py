"""Independent Gaussian priors on a model's parameters `theta`, and the terms of the Laplace approximation."""

from typing import NamedTuple

import numpy as np

from recausal.runtime.jit import jit_internal
from recausal.stats.cholesky import compute_inverse_diagonal, factorise_cholesky, invert_cholesky
from recausal.stats.splines import optimise_precision

# The values of `block_indices` for parameters whose precision is not estimated.
FLAT_PRIOR_BLOCK = -2  # The prior is improper, and the caller applies a penalty for the parameter.
FIXED_PRECISION_BLOCK = -1

VAGUE_PRECISION = 1e-6  # It only keeps unidentified parameters finite.
MIN_RELATIVE_JITTER = 1e-7  # The relative error of float32 sums, which can make a nearly singular matrix indefinite.
JITTER_GROWTH_FACTOR = 30


class GaussianPrior(NamedTuple):
    """Arrays with one entry per parameter. Consecutive equal `block_indices` >= 0 share an estimated precision."""

    mean: np.ndarray
    precision: np.ndarray
    block_indices: np.ndarray
    min_precision: np.ndarray  # the lower bound of an estimated precision
    lower_bound: np.ndarray
    upper_bound: np.ndarray
    max_step: np.ndarray  # the largest absolute change in one Newton step


@jit_internal
def create_flat_prior(parameter_count: int) -> GaussianPrior:
    """Return an unbounded flat prior, whose arrays the caller may modify."""
    return GaussianPrior(
        np.full(parameter_count, 0.0),
        np.full(parameter_count, VAGUE_PRECISION),
        np.full(parameter_count, FLAT_PRIOR_BLOCK),
        np.full(parameter_count, VAGUE_PRECISION),
        np.full(parameter_count, -np.inf),
        np.full(parameter_count, np.inf),
        np.full(parameter_count, np.inf),
    )


@jit_internal
def compute_prior_penalty(prior: GaussianPrior, theta: np.ndarray) -> float:
    """Return the negative log density of `prior` at `theta`, without its normalising constant."""
    total = 0.0
    for k in range(len(theta)):
        total += prior.precision[k] * (theta[k] - prior.mean[k]) ** 2
    return total / 2


@jit_internal
def compute_posterior_inverse_cholesky(prior: GaussianPrior, information: np.ndarray) -> np.ndarray:
    """Return the lower triangular R for which R'R is the posterior covariance, or NaN if the factorisation fails."""
    parameter_count = len(prior.precision)
    factor = np.empty((parameter_count, parameter_count))
    jitter = MIN_RELATIVE_JITTER
    while jitter < 1:
        for i in range(parameter_count):
            for j in range(i):
                factor[i, j] = information[i, j]
            factor[i, i] = information[i, i] * (1 + jitter) + prior.precision[i]
        if factorise_cholesky(factor):
            invert_cholesky(factor)
            return factor
        jitter *= JITTER_GROWTH_FACTOR
    factor.fill(np.nan)
    return factor


@jit_internal
def compute_log_occam_factor(prior: GaussianPrior, information: np.ndarray, inverse_cholesky: np.ndarray) -> float:
    """Return log sqrt(det prior precision / det posterior precision), over the parameters whose prior is not flat."""
    log_factor = 0.0
    flat_indices = np.empty(len(inverse_cholesky), np.int64)
    flat_count = 0
    for k in range(len(inverse_cholesky)):
        log_factor += np.log(inverse_cholesky[k, k])
        if prior.block_indices[k] == FLAT_PRIOR_BLOCK:
            flat_indices[flat_count] = k
            flat_count += 1
        else:
            log_factor += np.log(prior.precision[k]) / 2
    flat_information = np.empty((flat_count, flat_count))
    for i in range(flat_count):
        for j in range(i + 1):
            flat_information[i, j] = information[flat_indices[i], flat_indices[j]]
    flat_inverse_cholesky = compute_posterior_inverse_cholesky(create_flat_prior(flat_count), flat_information)
    for k in range(flat_count):
        log_factor -= np.log(flat_inverse_cholesky[k, k])
    return log_factor


@jit_internal
def estimate_precisions(
    prior: GaussianPrior, theta: np.ndarray, inverse_cholesky: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return updated prior precisions, and their approximate gain in log marginal likelihood.

    `theta` and `inverse_cholesky` describe the posterior under `prior`.
    """
    variances = compute_inverse_diagonal(inverse_cholesky)
    precisions = prior.precision.copy()
    total_gain = 0.0
    start = 0
    while start < len(theta):
        end = start + 1
        while end < len(theta) and prior.block_indices[end] == prior.block_indices[start]:
            end += 1
        if prior.block_indices[start] >= 0:
            block_precision, gain = optimise_precision(
                theta[start:end], variances[start:end], precisions[start], prior.min_precision[start]
            )
            precisions[start:end].fill(block_precision)
            total_gain += gain
        start = end
    return precisions, total_gain


@jit_internal
def replace_precisions(prior: GaussianPrior, precisions: np.ndarray) -> GaussianPrior:
    """Return `prior._replace(precision=precisions)`, a method that numba does not support."""
    return GaussianPrior(
        prior.mean,
        precisions,
        prior.block_indices,
        prior.min_precision,
        prior.lower_bound,
        prior.upper_bound,
        prior.max_step,
    )

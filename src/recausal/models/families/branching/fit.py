"""Maximum likelihood estimation for one node of a branching model."""

from typing import NamedTuple

import numpy as np

from recausal.models.families.branching.likelihood import (
    BranchingNodeLikelihood,
    BranchingObservations,
    build_observations,
)
from recausal.models.families.branching.noise import (
    LOG_MEAN_BOUNDS,
    MAX_DISPERSION_BY_NOISE_TYPE,
    OVERDISPERSED,
    POISSON,
    UNDERDISPERSED,
)
from recausal.runtime.jit import jit_entry, jit_internal
from recausal.stats.cholesky import compute_inverse_diagonal
from recausal.stats.gaussian_prior import GaussianPrior, create_flat_prior
from recausal.stats.newton import NewtonResult, apply_step, maximise_posterior
from recausal.stats.weighted_products import compute_weighted_sums

FIT_TOLERANCE = 0.2
ALPHA_BOUNDS = (1e-6, 1.0)
INITIAL_ALPHA_BOUNDS = (1e-3, 0.98)  # An initial value on a bound could give some rows probability 0.
MIN_NOISE_MEAN_FRACTION = 0.02  # The initial noise mean is at least this fraction of the node's mean.
MAX_INITIAL_DISPERSION = 1.5  # If the noise mean is near 0, the score test suggests an extreme dispersion.
MAX_NOISE_PARAMETER_STEP = 1.0  # The noise parameters are logarithms, so the quadratic approximation is only local.
MIN_OVERDISPERSION_Z_SCORE = 3.0  # Above this z-score of the residual variance, the overdispersed fit runs first.


class BranchingFit(NamedTuple):
    """The maximum likelihood estimate for one node."""

    noise_type: int
    theta: np.ndarray  # each parent's alpha, then the noise's log mean and dispersion
    log_likelihood: float
    converged: bool
    inverse_cholesky: np.ndarray  # R, where R'R is the covariance matrix of `theta`
    variances: np.ndarray


class BranchingInitialEstimate(NamedTuple):
    """The method-of-moments estimate for one node."""

    alpha: np.ndarray
    noise_log_mean: float
    dispersion_index: float  # the noise's variance divided by its mean
    dispersion_standard_error: float


@jit_internal
def _compute_initial_estimate(observations: BranchingObservations, slopes: np.ndarray) -> BranchingInitialEstimate:
    """Return the method-of-moments estimate, given the least-squares `slopes`."""
    _, counts, weights, weight_sum = observations
    means = compute_weighted_sums(counts, weights)
    for column in range(len(means)):
        means[column] /= weight_sum
    alpha = np.empty(len(slopes))
    thinning_mean = 1e-300
    for j in range(len(alpha)):
        alpha[j] = min(max(slopes[j], INITIAL_ALPHA_BOUNDS[0]), INITIAL_ALPHA_BOUNDS[1])
        thinning_mean += alpha[j] * means[1 + j]
    shrinkage = min(1.0, (1 - MIN_NOISE_MEAN_FRACTION) * means[0] / thinning_mean)
    noise_mean = means[0] - shrinkage * thinning_mean

    residuals = counts[0].copy()
    thinning_variance = 0.0
    for j in range(len(alpha)):
        alpha[j] *= shrinkage
        thinning_variance += alpha[j] * (1 - alpha[j]) * means[1 + j]
        for row in range(len(residuals)):
            residuals[row] -= np.float32(alpha[j]) * counts[1 + j, row]
    residual_variance = 0.0
    for row in range(len(residuals)):
        residual_variance += weights[row] * (residuals[row] - noise_mean) ** 2 / weight_sum
    poisson_variance = noise_mean + thinning_variance
    variance_standard_error = np.sqrt((2 * poisson_variance**2 + poisson_variance) / weight_sum)
    dispersion_index = (residual_variance - thinning_variance) / noise_mean
    return BranchingInitialEstimate(alpha, np.log(noise_mean), dispersion_index, variance_standard_error / noise_mean)


@jit_internal
def _build_bounded_prior(parent_count: int, noise_type: int) -> GaussianPrior:
    """Return a flat prior with the bounds and the step limits of the parameters."""
    prior = create_flat_prior(parent_count + 2)
    for j in range(parent_count):
        prior.lower_bound[j], prior.upper_bound[j] = ALPHA_BOUNDS
    prior.lower_bound[-2], prior.upper_bound[-2] = LOG_MEAN_BOUNDS
    prior.lower_bound[-1] = 0.0
    prior.upper_bound[-1] = MAX_DISPERSION_BY_NOISE_TYPE[noise_type]
    prior.max_step[parent_count:].fill(MAX_NOISE_PARAMETER_STEP)
    return prior


@jit_internal
def _maximise_likelihood(
    likelihood: BranchingNodeLikelihood, alpha: np.ndarray, log_mean: float, dispersion: float
) -> NewtonResult:
    """Run Newton's method from the initial values `alpha`, `log_mean` and `dispersion`."""
    prior = _build_bounded_prior(len(alpha), likelihood.noise_type)
    theta = np.concatenate((alpha, np.empty(2)))
    theta[-2] = log_mean
    theta[-1] = dispersion
    clipped_theta = apply_step(theta, np.zeros(len(theta)), 0.0, prior)
    return maximise_posterior(likelihood, prior, likelihood.evaluate(clipped_theta), FIT_TOLERANCE, True)


@jit_internal
def _run_dispersion_score_test(poisson_optimum: NewtonResult) -> tuple[float, float]:
    """Return the dispersion's Newton step and the predicted log-likelihood gain, by Rao's score test."""
    z_score = np.dot(poisson_optimum.inverse_cholesky, poisson_optimum.gradient)[-1]
    return z_score * poisson_optimum.inverse_cholesky[-1, -1], z_score * z_score / 2


@jit_internal
def _build_fit(noise_type: int, optimum: NewtonResult) -> BranchingFit:
    """Return the fit at `optimum`, after its final Newton step if it has converged."""
    theta = apply_step(optimum.point.theta, optimum.final_step, 1.0 if optimum.converged else 0.0, optimum.prior)
    inverse_cholesky = optimum.inverse_cholesky.copy()
    if noise_type == POISSON:  # The dispersion is fixed, and it contributes to the covariance only by R's last row.
        inverse_cholesky[-1].fill(0)
    variances = compute_inverse_diagonal(inverse_cholesky)
    return BranchingFit(noise_type, theta, optimum.log_likelihood, optimum.converged, inverse_cholesky, variances)


@jit_entry
def fit_branching_node(
    table: np.ndarray, weights: np.ndarray, column_indices: np.ndarray, slopes: np.ndarray, dispersion_penalty: float
) -> BranchingFit:
    """Fit column `column_indices[0]` of `table` given the other `column_indices`, from the least-squares `slopes`.

    The noise is Poisson unless a dispersion parameter raises the log-likelihood by more than `dispersion_penalty`.
    """
    observations = build_observations(table, weights, column_indices)
    alpha, log_mean, dispersion_index, dispersion_standard_error = _compute_initial_estimate(observations, slopes)
    poisson_likelihood = BranchingNodeLikelihood(observations, POISSON)
    if dispersion_index > 1 + MIN_OVERDISPERSION_Z_SCORE * dispersion_standard_error:
        noise_type = OVERDISPERSED
        dispersed_optimum = _maximise_likelihood(
            BranchingNodeLikelihood(observations, noise_type), alpha, log_mean, np.log(dispersion_index)
        )
        wald_gain = (dispersed_optimum.point.theta[-1] / dispersed_optimum.inverse_cholesky[-1, -1]) ** 2 / 2
        if wald_gain > dispersion_penalty:
            return _build_fit(noise_type, dispersed_optimum)
        poisson_optimum = _maximise_likelihood(poisson_likelihood, alpha, log_mean, 0.0)
    else:
        poisson_optimum = _maximise_likelihood(poisson_likelihood, alpha, log_mean, 0.0)
        dispersion_step, predicted_gain = _run_dispersion_score_test(poisson_optimum)
        if predicted_gain < dispersion_penalty / 2:
            return _build_fit(POISSON, poisson_optimum)
        noise_type = OVERDISPERSED if dispersion_step > 0 else UNDERDISPERSED
        theta = poisson_optimum.point.theta
        initial_dispersion = min(abs(dispersion_step), MAX_INITIAL_DISPERSION)
        dispersed_optimum = _maximise_likelihood(
            BranchingNodeLikelihood(observations, noise_type), theta[:-2], theta[-2], initial_dispersion
        )
    if dispersed_optimum.log_likelihood - dispersion_penalty > poisson_optimum.log_likelihood:
        return _build_fit(noise_type, dispersed_optimum)
    return _build_fit(POISSON, poisson_optimum)

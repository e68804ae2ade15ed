"""The penalised Newton solver that all likelihood models share.

With log-likelihood l, gradient g, information H, and a Gaussian prior of mean m and diagonal precision P, a step solves

    (H + P) step = g - P (theta - m)

within the bounds. Its predicted gain is half the Newton decrement, step' (H + P) step / 2. Near the mode, the estimated
precisions are updated to maximise the log marginal likelihood, in the Laplace approximation

    l(theta) - (theta - m)' P (theta - m) / 2 + log det P / 2 - log det (H + P) / 2.

Matrices are symmetric, and only their lower triangles are read.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from recausal.runtime.jit import jit_internal
from recausal.stats.cholesky import factorise_cholesky, solve_cholesky
from recausal.stats.gaussian_prior import (
    GaussianPrior,
    compute_log_occam_factor,
    compute_posterior_inverse_cholesky,
    compute_prior_penalty,
    estimate_precisions,
    replace_precisions,
)
from recausal.stats.weighted_products import compute_inner_product

MAX_STEP_COUNT = 100  # Most fits take fewer than 10.
MAX_SMOOTHING_UPDATE_COUNT = 8  # Precisions usually converge in 3. Further updates only alternate between equal optima.
# While the predicted gain exceeds this multiple of the tolerance, theta is too inaccurate to estimate precisions from.
SMOOTHING_TOLERANCE_FACTOR = 100.0
# The weights of the expected information in a mixture with the observed one, tried until it is positive definite.
DAMPING_FACTORS = (1e-3, 0.03, 0.15, 0.5, 1.0)
MAX_BACKTRACK_COUNT = 12  # enough to shorten a step to about 1e-6 of its length
MIN_BACKTRACK_FACTOR = 0.3  # Near a barrier, quadratic interpolation would give far too short a step.


class Derivatives(NamedTuple):
    """The derivatives of a log-likelihood with respect to `theta`."""

    gradient: np.ndarray
    observed_information: np.ndarray  # the negative Hessian
    expected_information: np.ndarray  # positive definite; used in the log marginal likelihood


class LikelihoodEvaluation(Protocol):
    """A NamedTuple with these fields, and any intermediate values that `compute_derivatives` reuses."""

    theta: np.ndarray
    log_likelihood: float  # -inf if `theta` is infeasible


class DifferentiableLikelihood[Evaluation: LikelihoodEvaluation](Protocol):
    """A NamedTuple decorated with `jit_methods`."""

    def evaluate(self, theta: np.ndarray, /) -> Evaluation:
        """Return the log-likelihood at `theta`."""

    def compute_derivatives(self, point: Evaluation, /) -> Derivatives:
        """Return the derivatives at `point`, a result of `evaluate`."""


class NewtonResult(NamedTuple):
    """The posterior mode and its Laplace approximation."""

    point: Any  # the model's `LikelihoodEvaluation`
    prior: GaussianPrior  # with the estimated precisions
    inverse_cholesky: np.ndarray  # R, where R'R is the posterior covariance
    gradient: np.ndarray
    final_step: np.ndarray  # computed but not applied
    log_likelihood: float  # On convergence, this and the next field include the predicted gain of `final_step`.
    log_marginal_likelihood: float
    converged: bool


@jit_internal
def _multiply_symmetric_matrix(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    product = np.zeros(len(vector))
    for i in range(len(vector)):
        total = matrix[i, i] * vector[i]
        for j in range(i):
            total += matrix[i, j] * vector[j]
        for j in range(i):
            product[j] += matrix[i, j] * vector[i]
        product[i] += total
    return product


@jit_internal
def apply_step(theta: np.ndarray, step: np.ndarray, step_size: float, prior: GaussianPrior) -> np.ndarray:
    """Return `theta + step_size * step`, clipped to the bounds of `prior`."""
    new_theta = np.empty(len(theta))
    for k in range(len(theta)):
        new_theta[k] = min(max(theta[k] + step_size * step[k], prior.lower_bound[k]), prior.upper_bound[k])
    return new_theta


@jit_internal
def _solve_free_parameters(curvature: np.ndarray, gradient: np.ndarray, active_mask: np.ndarray) -> bool:
    """Overwrite `gradient` with the Newton direction in the parameters outside the active set `active_mask`.

    Return False if `curvature` is not positive definite in those parameters.
    """
    factor = curvature.copy()
    for k in range(len(gradient)):
        if active_mask[k]:
            for j in range(len(gradient)):
                factor[k, j] = factor[j, k] = 0.0
            factor[k, k] = 1.0
            gradient[k] = 0.0
    if not factorise_cholesky(factor):
        return False
    solve_cholesky(factor, gradient)
    return True


@jit_internal
def _find_blocking_bound(
    theta: np.ndarray, step: np.ndarray, direction: np.ndarray, prior: GaussianPrior
) -> tuple[float, int]:
    """Return the largest multiple <= 1 of `direction` that can be added to `step`, and the blocking parameter or -1."""
    step_size = 1.0
    blocking_index = -1
    for k in range(len(theta)):
        max_change = min(prior.upper_bound[k] - theta[k], prior.max_step[k])
        min_change = max(prior.lower_bound[k] - theta[k], -prior.max_step[k])
        distance_to_bound = (max_change if direction[k] > 0 else min_change) - step[k]
        if direction[k] != 0 and distance_to_bound / direction[k] < step_size:
            step_size = distance_to_bound / direction[k]
            blocking_index = k
    return step_size, blocking_index


@jit_internal
def _compute_bounded_step(
    curvature: np.ndarray, gradient: np.ndarray, theta: np.ndarray, prior: GaussianPrior
) -> tuple[np.ndarray, float]:
    """Return an active-set step on the quadratic model, and its gain, which is NaN if the model is not concave."""
    parameter_count = len(theta)
    step = np.zeros(parameter_count)
    active_mask = np.empty(parameter_count, np.bool_)
    direction = gradient.copy()
    for k in range(parameter_count):
        active_mask[k] = theta[k] >= prior.upper_bound[k] if gradient[k] > 0 else theta[k] <= prior.lower_bound[k]
    while _solve_free_parameters(curvature, direction, active_mask):
        step_size, blocking_index = _find_blocking_bound(theta, step, direction, prior)
        for k in range(parameter_count):
            step[k] += step_size * direction[k]
        hessian_product = _multiply_symmetric_matrix(curvature, step)
        if blocking_index < 0:
            return step, compute_inner_product(step, gradient) - compute_inner_product(step, hessian_product) / 2
        active_mask[blocking_index] = True
        for k in range(parameter_count):
            direction[k] = gradient[k] - hessian_product[k]
    return step, np.nan


@jit_internal
def _compute_newton_step(derivatives: Derivatives, theta: np.ndarray, prior: GaussianPrior) -> tuple[np.ndarray, float]:
    """Return the damped Newton step on the log posterior, and its predicted gain."""
    parameter_count = len(theta)
    gradient = np.empty(parameter_count)
    curvature = np.zeros((parameter_count, parameter_count))
    for k in range(parameter_count):
        gradient[k] = derivatives.gradient[k] - prior.precision[k] * (theta[k] - prior.mean[k])
    observed_information = derivatives.observed_information
    expected_information = derivatives.expected_information
    for damping in DAMPING_FACTORS:
        for i in range(parameter_count):
            for j in range(i + 1):
                curvature[i, j] = (1 - damping) * observed_information[i, j] + damping * expected_information[i, j]
            curvature[i, i] += prior.precision[i]
        step, gain = _compute_bounded_step(curvature, gradient, theta, prior)
        if not np.isnan(gain):
            break
    return step, gain


@jit_internal
def _update_precisions(
    prior: GaussianPrior, theta: np.ndarray, step: np.ndarray, inverse_cholesky: np.ndarray, tolerance: float
) -> tuple[GaussianPrior, bool]:
    """Return `prior` with precisions estimated at `theta + step`, and True, if they gain more than `tolerance`."""
    precisions, gain = estimate_precisions(prior, apply_step(theta, step, 1.0, prior), inverse_cholesky)
    if gain > tolerance:
        return replace_precisions(prior, precisions), True
    return prior, False


@jit_internal
def _is_final_iteration(gain: float, tolerance: float, step_count: int) -> bool:
    """Return whether the solver has converged, reached `MAX_STEP_COUNT`, or found no valid step."""
    return gain < tolerance or step_count == MAX_STEP_COUNT or not np.isfinite(gain)


@jit_internal
def _run_line_search[Evaluation: LikelihoodEvaluation](
    likelihood: DifferentiableLikelihood[Evaluation],
    prior: GaussianPrior,
    point: Evaluation,
    step: np.ndarray,
    predicted_gain: float,
) -> tuple[Evaluation, bool]:
    """Backtrack along `step` by quadratic interpolation. Return the first better point, and whether one exists."""
    log_posterior = point.log_likelihood - compute_prior_penalty(prior, point.theta)
    step_size = 1.0
    for _ in range(MAX_BACKTRACK_COUNT):
        trial_point = likelihood.evaluate(apply_step(point.theta, step, step_size, prior))
        actual_gain = trial_point.log_likelihood - compute_prior_penalty(prior, trial_point.theta) - log_posterior
        if actual_gain > 0:
            return trial_point, True
        linear_gain = 2 * predicted_gain * step_size
        backtrack_factor = linear_gain / (linear_gain - actual_gain) / 2
        step_size *= backtrack_factor if backtrack_factor > MIN_BACKTRACK_FACTOR else MIN_BACKTRACK_FACTOR
    return point, False


@jit_internal
def _apply_bfgs_update(
    derivatives: Derivatives, old_derivatives: Derivatives, theta: np.ndarray, old_theta: np.ndarray
) -> Derivatives:
    """Return `derivatives` with the BFGS update of the old observed information, if both curvatures are positive."""
    step = theta.copy()
    gradient_change = old_derivatives.gradient.copy()
    information = old_derivatives.observed_information.copy()
    for k in range(len(step)):
        step[k] -= old_theta[k]
        gradient_change[k] -= derivatives.gradient[k]
    predicted_change = _multiply_symmetric_matrix(information, step)
    actual_curvature = compute_inner_product(step, gradient_change)
    predicted_curvature = compute_inner_product(step, predicted_change)
    if actual_curvature <= 0 or predicted_curvature <= 0:
        return derivatives
    for i in range(len(step)):
        for j in range(i + 1):
            information[i, j] += gradient_change[i] * gradient_change[j] / actual_curvature
            information[i, j] -= predicted_change[i] * predicted_change[j] / predicted_curvature
    return Derivatives(derivatives.gradient, information, derivatives.expected_information)


@jit_internal
def _compute_log_marginal_likelihood(
    log_likelihood: float,
    theta: np.ndarray,
    prior: GaussianPrior,
    information: np.ndarray,
    inverse_cholesky: np.ndarray,
) -> float:
    """Return the Laplace approximation at the mode `theta`."""
    log_posterior = log_likelihood - compute_prior_penalty(prior, theta)
    return log_posterior + compute_log_occam_factor(prior, information, inverse_cholesky)


@jit_internal
def maximise_posterior[Evaluation: LikelihoodEvaluation](
    likelihood: DifferentiableLikelihood[Evaluation],
    prior: GaussianPrior,
    point: Evaluation,
    tolerance: float,
    use_bfgs: bool,
) -> NewtonResult:
    """Iterate from `point` until neither a step nor a precision update is predicted to gain `tolerance`, in nats.

    `use_bfgs` is for a likelihood whose `observed_information` only approximates its negative Hessian.
    """
    derivatives = likelihood.compute_derivatives(point)
    step_count = 0
    smoothing_update_count = 0
    while True:
        step, gain = _compute_newton_step(derivatives, point.theta, prior)
        if gain < SMOOTHING_TOLERANCE_FACTOR * tolerance:
            inverse_cholesky = compute_posterior_inverse_cholesky(prior, derivatives.expected_information)
            new_prior, is_updated = _update_precisions(prior, point.theta, step, inverse_cholesky, tolerance)
            if is_updated and smoothing_update_count < MAX_SMOOTHING_UPDATE_COUNT:
                prior = new_prior
                smoothing_update_count += 1
                step, gain = _compute_newton_step(derivatives, point.theta, prior)
                if gain < tolerance:
                    continue  # The precisions may need another update at the same point.
        if _is_final_iteration(gain, tolerance, step_count):
            break
        new_point, is_improved = _run_line_search(likelihood, prior, point, step, gain)
        if not is_improved:
            break
        new_derivatives = likelihood.compute_derivatives(new_point)
        if use_bfgs:
            derivatives = _apply_bfgs_update(new_derivatives, derivatives, new_point.theta, point.theta)
        else:
            derivatives = new_derivatives
        point = new_point
        step_count += 1

    is_within_tolerance = gain < tolerance
    if not is_within_tolerance:
        inverse_cholesky = compute_posterior_inverse_cholesky(prior, derivatives.expected_information)
        gain = 0.0
    log_likelihood = point.log_likelihood + gain
    log_marginal_likelihood = _compute_log_marginal_likelihood(
        log_likelihood, point.theta, prior, derivatives.expected_information, inverse_cholesky
    )
    converged = is_within_tolerance and np.isfinite(log_marginal_likelihood)
    return NewtonResult(
        point, prior, inverse_cholesky, derivatives.gradient, step, log_likelihood, log_marginal_likelihood, converged
    )

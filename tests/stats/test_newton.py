"""The solver on least squares, where every result has a closed form or a reference implementation."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from scipy import optimize, stats

from recausal.runtime.jit import jit_methods
from recausal.stats.gaussian_prior import FIXED_PRECISION_BLOCK, FLAT_PRIOR_BLOCK, VAGUE_PRECISION, GaussianPrior
from recausal.stats.newton import MAX_STEP_COUNT, Derivatives, maximise_posterior

pytestmark = pytest.mark.xdist_group("newton")

ROW_COUNT = 60
PARAMETER_COUNT = 6
TOLERANCE = 1e-9
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROW_COUNT, PARAMETER_COUNT)) + RNG.normal(size=(ROW_COUNT, 1))
Y = X @ [0.5, -0.4, 0.3, 0.05, -0.02, 0.6] + RNG.normal(size=ROW_COUNT)
LEAST_SQUARES_SOLUTION = np.linalg.lstsq(X, Y)[0]


class LeastSquaresEvaluation(NamedTuple):
    theta: np.ndarray
    log_likelihood: float


@jit_methods
class LeastSquaresLikelihood(NamedTuple):
    """Gaussian noise of variance 1. The observed information is deliberately multiplied by `information_scale`."""

    x: np.ndarray
    y: np.ndarray
    information_scale: float

    def evaluate(self, theta):
        residuals = self.y - np.dot(self.x, theta)
        return LeastSquaresEvaluation(theta, -(np.dot(residuals, residuals) + len(self.y) * np.log(2 * np.pi)) / 2)

    def compute_derivatives(self, point):
        information = np.dot(self.x.T, self.x)
        gradient = np.dot(self.x.T, self.y - np.dot(self.x, point.theta))
        return Derivatives(gradient, self.information_scale * information, information)


@numba.njit
def run_solver(likelihood, prior, use_bfgs):
    return maximise_posterior(likelihood, prior, likelihood.evaluate(np.zeros(PARAMETER_COUNT)), TOLERANCE, use_bfgs)


def fit_model(
    precision=VAGUE_PRECISION,
    block_index=FLAT_PRIOR_BLOCK,
    lower_bound=-np.inf,
    upper_bound=np.inf,
    max_step=np.inf,
    information_scale=1.0,
    use_bfgs=False,
):
    prior = GaussianPrior(
        mean=np.zeros(PARAMETER_COUNT),
        precision=np.full(PARAMETER_COUNT, precision),
        block_indices=np.full(PARAMETER_COUNT, block_index),
        min_precision=np.full(PARAMETER_COUNT, VAGUE_PRECISION),
        lower_bound=np.full(PARAMETER_COUNT, lower_bound),
        upper_bound=np.full(PARAMETER_COUNT, upper_bound),
        max_step=np.full(PARAMETER_COUNT, max_step),
    )
    return run_solver(LeastSquaresLikelihood(X, Y, information_scale), prior, use_bfgs)


def compute_exact_log_marginal_likelihood(precision):
    return stats.multivariate_normal(cov=np.eye(ROW_COUNT) + X @ X.T / precision).logpdf(Y)


def test_fixed_precision_gives_ridge_solution_and_exact_marginal_likelihood():
    precision = 3.0

    result = fit_model(precision=precision, block_index=FIXED_PRECISION_BLOCK)

    expected_theta = np.linalg.solve(X.T @ X + precision * np.eye(PARAMETER_COUNT), X.T @ Y)
    assert result.converged
    assert result.log_marginal_likelihood == pytest.approx(compute_exact_log_marginal_likelihood(precision), abs=1e-5)
    np.testing.assert_allclose(result.point.theta, expected_theta, atol=1e-5)


def test_flat_prior_adds_no_penalty_to_the_log_likelihood():
    result = fit_model()

    expected = stats.norm.logpdf(Y - X @ result.point.theta).sum()
    assert result.log_marginal_likelihood == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("initial_precision", [0.01, 3000.0])
def test_estimated_precision_maximises_the_marginal_likelihood(initial_precision):
    result = fit_model(precision=initial_precision, block_index=0)

    reference = optimize.minimize_scalar(
        lambda log_precision: -compute_exact_log_marginal_likelihood(np.exp(log_precision)), bracket=(0, 3)
    )
    assert result.log_marginal_likelihood == pytest.approx(-reference.fun, abs=1e-4)
    np.testing.assert_allclose(result.prior.precision, np.exp(reference.x), rtol=0.01)


def test_bounded_solution_matches_scipy():
    lower_bound = -0.1
    upper_bound = 0.35

    result = fit_model(lower_bound=lower_bound, upper_bound=upper_bound)

    reference = optimize.lsq_linear(X, Y, (lower_bound, upper_bound), method="bvls")
    assert set(reference.active_mask) == {-1, 0, 1}
    np.testing.assert_allclose(result.point.theta, reference.x, atol=1e-5)


@pytest.mark.parametrize("information_scale", [-2.0, 0.01])
def test_solver_converges_with_indefinite_or_underestimated_information(information_scale):
    result = fit_model(information_scale=information_scale)

    assert result.converged
    np.testing.assert_allclose(result.point.theta, LEAST_SQUARES_SOLUTION, atol=1e-4)


def test_each_step_is_limited_to_max_step():
    max_step = 1e-3

    result = fit_model(max_step=max_step)

    assert not result.converged
    assert np.abs(result.point.theta).max() == pytest.approx(MAX_STEP_COUNT * max_step)


def test_overestimated_information_converges_only_with_bfgs():
    assert not fit_model(information_scale=100.0).converged

    result = fit_model(information_scale=100.0, use_bfgs=True)

    assert result.converged
    np.testing.assert_allclose(result.point.theta, LEAST_SQUARES_SOLUTION, atol=1e-3)

"""The log-likelihoods of the regressions and their derivatives, against statsmodels."""

import numba
import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from recausal.models.design.design_matrix import build_additive_design
from recausal.models.families.glm.likelihood import (
    GlmLikelihood,
    GlmResponse,
    build_observations,
    build_parameter_layout,
)
from recausal.models.families.glm.row_likelihoods import LOGIT, MULTINOMIAL, NEGATIVE_BINOMIAL, PROBIT
from tests.models.mixed_tables import build_context

pytestmark = pytest.mark.xdist_group("families")

ROW_COUNT = 700
PARENT_VALUES = np.random.default_rng(1).normal(size=(2, ROW_COUNT))
# Every second row has weight 2, and so is repeated in the table that statsmodels gets.
WEIGHTS = 1.0 + np.arange(ROW_COUNT) % 2
REPEATED_ROW_INDICES = np.repeat(np.arange(ROW_COUNT), WEIGHTS.astype(int))
REFERENCE_DESIGN = stats.zscore(PARENT_VALUES, axis=1).T[REPEATED_ROW_INDICES]


@numba.njit
def _evaluate_linear_terms(basis_cache, response, level_indices, weights, theta):
    design = build_additive_design(basis_cache, basis_cache.column_offsets[:2].copy(), np.ones(2, np.int64), 1.0)
    row_indices = np.arange(len(level_indices))
    observations = build_observations(basis_cache, design, response, row_indices, level_indices, weights)
    evaluation = GlmLikelihood(response, build_parameter_layout(response, 3), observations).evaluate(theta)
    return evaluation.log_likelihood, evaluation.derivatives.gradient, evaluation.derivatives.observed_information


def evaluate_likelihood(family_id, y, theta):
    """Return the weighted log-likelihood, gradient and information of `y` given the linear terms of two parents."""
    basis_cache = build_context(a=PARENT_VALUES[0], b=PARENT_VALUES[1]).post_nonlinear_model.table.basis_cache
    response = GlmResponse(family_id, int(y.max()) + 1, np.arange(y.max() + 1))
    return _evaluate_linear_terms(basis_cache, response, y, WEIGHTS, np.array(theta, float))


@pytest.mark.parametrize(("family_id", "link"), [(LOGIT, "logit"), (PROBIT, "probit")])
def test_cumulative_link_likelihood_and_derivatives_match_statsmodels(family_id, link):
    theta = np.array([0, 0.7, -0.4, -1.0, 0.2, 1.5])
    y = np.random.default_rng(0).integers(4, size=ROW_COUNT)
    reference = OrderedModel(y[REPEATED_ROW_INDICES], REFERENCE_DESIGN, distr=link)

    def compute_reference_likelihood(parameters):
        thresholds = reference.transform_reverse_threshold_params([*parameters[2:], np.inf])
        return reference.loglike(np.append(parameters[:2], thresholds))

    log_likelihood, gradient, information = evaluate_likelihood(family_id, y, theta)

    expected_gradient = sm.tools.numdiff.approx_fprime(theta[1:], compute_reference_likelihood, centered=True)
    expected_hessian = sm.tools.numdiff.approx_hess(theta[1:], compute_reference_likelihood)
    assert log_likelihood == pytest.approx(compute_reference_likelihood(theta[1:]), abs=0.01)
    np.testing.assert_allclose(gradient[1:], expected_gradient, atol=0.02)
    np.testing.assert_allclose(information[1:, 1:], -expected_hessian, atol=0.05)


def test_multinomial_likelihood_and_derivatives_match_statsmodels():
    theta = np.column_stack([np.zeros(3), np.random.default_rng(2).normal(size=(3, 3))]).ravel()
    y = np.random.default_rng(0).integers(4, size=ROW_COUNT)
    reference = sm.MNLogit(y[REPEATED_ROW_INDICES], sm.add_constant(REFERENCE_DESIGN))
    free_indices = np.arange(12).reshape(3, 4)[:, 1:].ravel("F")

    log_likelihood, gradient, information = evaluate_likelihood(MULTINOMIAL, y, theta)

    expected_hessian = reference.hessian(theta[free_indices])
    assert log_likelihood == pytest.approx(reference.loglike(theta[free_indices]), abs=0.01)
    np.testing.assert_allclose(gradient[free_indices], reference.score(theta[free_indices]), atol=0.01)
    np.testing.assert_allclose(information[np.ix_(free_indices, free_indices)], -expected_hessian, atol=0.01)


@pytest.mark.parametrize("dispersion", [1e-3, 0.7])
def test_negative_binomial_likelihood_and_derivatives_match_statsmodels(dispersion):
    coefficients = [1.2, 0.3, -0.2]
    y = np.random.default_rng(0).poisson(4, ROW_COUNT)
    reference = sm.NegativeBinomialP(y[REPEATED_ROW_INDICES], sm.add_constant(REFERENCE_DESIGN))
    parameters = np.array([*coefficients, dispersion])

    log_likelihood, gradient, information = evaluate_likelihood(
        NEGATIVE_BINOMIAL, y, [*coefficients, np.log(dispersion)]
    )

    log_factorial_sum = WEIGHTS @ special.gammaln(y + 1)
    log_dispersion_scores = dispersion * reference.score_obs(parameters)[:, 3]
    assert log_likelihood - log_factorial_sum == pytest.approx(reference.loglike(parameters), abs=0.01)
    np.testing.assert_allclose(gradient, reference.score(parameters) * [1, 1, 1, dispersion], atol=0.01)
    np.testing.assert_allclose(information[:3, :3], -reference.hessian(parameters)[:3, :3], atol=0.02)
    assert information[3, 3] == pytest.approx(np.sum(log_dispersion_scores**2), rel=1e-3)

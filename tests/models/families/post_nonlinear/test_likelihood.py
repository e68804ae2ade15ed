"""The derivatives of one node's log-likelihood."""

import numba
import numpy as np
import pytest

from recausal.models.design.design_matrix import (
    MAX_INTERACTION_BASIS_SIZE,
    add_interaction,
    add_scale_term,
    build_additive_design,
)
from recausal.models.families.post_nonlinear.likelihood import TRANSFORM_OFFSET, PostNonlinearNodeLikelihood
from tests.models.families.post_nonlinear.helpers import CORRECTION_COEFFICIENTS, build_model

pytestmark = pytest.mark.xdist_group("post-nonlinear")


@numba.njit
def evaluate_likelihood(basis_cache, response, scale_basis_size, theta):
    """Return the log-likelihood, score and observed information for parents 1 and 2 and their interaction."""
    basis_offsets = np.array([response.basis_offset, basis_cache.column_offsets[1], basis_cache.column_offsets[2]])
    design = build_additive_design(basis_cache, basis_offsets, np.full(3, response.basis_size), 1.0)
    design = add_interaction(basis_cache, design, 1, 2, 1.0)
    if scale_basis_size:
        design = add_scale_term(basis_cache, design, 1, scale_basis_size, 1.0)
    likelihood = PostNonlinearNodeLikelihood(basis_cache, response, design)
    evaluation = likelihood.evaluate(theta)
    derivatives = likelihood.compute_derivatives(evaluation)
    return evaluation.log_likelihood, derivatives.gradient, derivatives.observed_information


@pytest.mark.parametrize(
    "censor", [np.positive, np.round, lambda y: np.maximum(y, 0)], ids=["uncensored", "censored", "partly-censored"]
)
@pytest.mark.parametrize("scale_coefficients", [[], [0.2, -0.1, 0.1, 0.2]], ids=["homoscedastic", "heteroscedastic"])
def test_derivatives_match_finite_differences(censor, scale_coefficients):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 700))
    table = build_model({"y": censor(a + noise), "a": a, "b": b}).table
    response = table.responses[0]
    location_coefficients = rng.normal(0, 0.03, 1 + 3 * response.basis_size + MAX_INTERACTION_BASIS_SIZE**2)
    base_shape = [0.4, 0.35]
    theta = np.concatenate([location_coefficients, scale_coefficients, base_shape, CORRECTION_COEFFICIENTS / 2])
    theta[TRANSFORM_OFFSET] = 0.9
    arguments = (table.basis_cache, response, len(scale_coefficients))

    _, score, observed_information = evaluate_likelihood(*arguments, theta)

    step_size = 1e-3
    expected_score = np.empty_like(score)
    expected_hessian = np.empty_like(observed_information)
    for i, step in enumerate(step_size * np.eye(len(theta))):
        forward_value, forward_score, _ = evaluate_likelihood(*arguments, theta + step)
        backward_value, backward_score, _ = evaluate_likelihood(*arguments, theta - step)
        expected_score[i] = (forward_value - backward_value) / (2 * step_size)
        expected_hessian[i] = (forward_score - backward_score) / (2 * step_size)
    np.testing.assert_allclose(score, expected_score, rtol=0.005, atol=0.2, equal_nan=False)
    scales = np.sqrt(np.abs(observed_information.diagonal()) + 10)
    relative_errors = (observed_information + expected_hessian) / np.outer(scales, scales)
    np.testing.assert_allclose(np.tril(relative_errors), 0, atol=0.05)

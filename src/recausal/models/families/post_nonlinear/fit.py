"""Fit the model h(y) = f(parents) + noise of one node y, as a pure function of the node, its parents and the rows."""

from typing import NamedTuple

import numpy as np

from recausal.models.design import score_tests
from recausal.models.design.basis_cache import BasisCache
from recausal.models.design.design_matrix import (
    DesignMatrix,
    build_design_prior,
    count_location_coefficients,
    select_design_entries,
)
from recausal.models.design.interaction_screening import screen_continuous_response_interactions
from recausal.models.design.local_fit import LocalFit
from recausal.models.families.post_nonlinear import fit_stages
from recausal.models.families.post_nonlinear.fit_stages import PostNonlinearSettings, PostNonlinearStage
from recausal.models.families.post_nonlinear.gaussian_fit import fit_additive_gaussian_model, refit_pruned_model
from recausal.models.families.post_nonlinear.interactions import select_interactions
from recausal.models.families.post_nonlinear.likelihood import TRANSFORM_OFFSET, PostNonlinearNodeLikelihood
from recausal.models.families.post_nonlinear.proportional_noise import select_proportional_noise_model
from recausal.models.families.post_nonlinear.response import ResponseData
from recausal.runtime.jit import jit_entry, jit_internal

# Basis functions per variable in the surrogate score.
MAX_SURROGATE_BASIS_SIZE = 10
# The score test overestimates the gain of a log-scale term by about this many nats.
SCALE_GAIN_BIAS = 2.0
# With an RBF term, the tests underestimate a column's contribution by this much, as they cover only additive terms.
RBF_GAIN_BIAS = 5.0


class PostNonlinearFit(NamedTuple):
    """The selected model of a node. `theta` has the coefficients of `design`, then the noise shape parameters."""

    local_fit: LocalFit
    design: DesignMatrix
    theta: np.ndarray
    transform_basis_size: int  # the number of basis functions of h
    linear_index_weights: np.ndarray  # used only if the log scale has a linear-index term


@jit_entry
def fit_surrogate_model(basis_cache: BasisCache, response: ResponseData, node: int, parents: np.ndarray) -> LocalFit:
    """Fit the surrogate model of `node`, which has Gaussian noise, smaller bases and no interactions."""
    additive_fit = fit_additive_gaussian_model(basis_cache, response, parents, MAX_SURROGATE_BASIS_SIZE)
    fit = refit_pruned_model(basis_cache, response, additive_fit)
    non_parents = score_tests.find_non_parents(basis_cache, node, parents)
    scores = score_tests.compute_scores_from_gram(basis_cache, fit.design, fit.theta)
    addition_gains = score_tests.estimate_addition_gains(
        basis_cache, fit.predictor_design, fit.predictor_inverse_cholesky, 1.0, scores, non_parents
    )
    toggle_gains = score_tests.estimate_toggle_gains(
        basis_cache,
        fit.predictor_design,
        build_design_prior(fit.predictor_design, 0),
        fit.predictor_theta,
        fit.predictor_inverse_cholesky,
        parents,
        non_parents,
        addition_gains,
        stride=1,
    )
    return LocalFit(fit.log_marginal_likelihood, True, toggle_gains, np.empty((0, 3)))


@jit_internal
def _estimate_non_parent_gains(
    stage: PostNonlinearStage, non_parents: np.ndarray, settings: PostNonlinearSettings
) -> np.ndarray:
    """Return the estimated gain from adding each of the `non_parents` to f and, if allowed, to the log scale."""
    basis_cache, response, design = stage.likelihood
    row_scores = stage.derivative_sums.row_scores
    if design.scale_coefficient_count:
        # The information varies between rows. The tests use its mean, and only the intercept and the terms of f.
        term_indices = np.arange(TRANSFORM_OFFSET + response.basis_size, count_location_coefficients(design))
        predictor_design = select_design_entries(design, np.concatenate((np.arange(TRANSFORM_OFFSET), term_indices)))
        mean_row_information = score_tests.compute_mean_square(basis_cache, row_scores)
        gains = score_tests.estimate_gains_from_row_scores(
            basis_cache, predictor_design, mean_row_information, row_scores, non_parents
        )
    else:
        scores = score_tests.compute_scores_from_rows(basis_cache, row_scores)
        row_information = stage.noise_moments.location_information
        gains = score_tests.estimate_addition_gains(
            basis_cache, design, stage.optimum.inverse_cholesky, row_information, scores, non_parents
        )
    if settings.use_extensions:
        for index, scale_gain in enumerate(fit_stages.estimate_scale_gains(stage, non_parents)):
            gains[index] += max(scale_gain - settings.scale_term_penalty - SCALE_GAIN_BIAS, 0.0)
    return gains


@jit_internal
def _build_local_fit(
    stage: PostNonlinearStage, converged: bool, node: int, parents: np.ndarray, settings: PostNonlinearSettings
) -> LocalFit:
    """Return the log marginal likelihood of `stage`, with the estimated gains from changing the `parents`."""
    basis_cache, _, design = stage.likelihood
    point = stage.optimum.point
    non_parents = score_tests.find_non_parents(basis_cache, node, parents)
    toggle_gains = score_tests.estimate_toggle_gains(
        basis_cache,
        design,
        build_design_prior(design, 0),
        point.theta,
        stage.optimum.inverse_cholesky,
        parents,
        non_parents,
        _estimate_non_parent_gains(stage, non_parents, settings),
        stride=1,
    )
    has_rbf_term = design.second_basis_indices[count_location_coefficients(design) - 1] < 0
    if has_rbf_term:
        for column_index in range(basis_cache.column_count):
            toggle_gains[column_index] += -RBF_GAIN_BIAS if column_index in parents else RBF_GAIN_BIAS
    interaction_gains = screen_continuous_response_interactions(basis_cache, parents, non_parents, point.residuals)
    return LocalFit(stage.log_marginal_likelihood, converged, toggle_gains, interaction_gains)


@jit_entry
def fit_post_nonlinear_node(
    basis_cache: BasisCache, response: ResponseData, node: int, parents: np.ndarray, settings: PostNonlinearSettings
) -> PostNonlinearFit:
    """Fit `node` in stages: Gaussian noise, the noise shape, and then the log scale and the noise correction.

    The last two are fitted only if their score tests pass. The correction comes last, because it would otherwise absorb
    structure that the other components model with a smaller penalty, and leave the fit in a local optimum.
    """
    additive_fit = fit_additive_gaussian_model(basis_cache, response, parents, response.basis_size)
    selected_cache, selected_fit = select_interactions(
        basis_cache, response, parents, additive_fit, settings.interaction_penalty, settings.use_rbf_term
    )
    gaussian_fit = refit_pruned_model(selected_cache, response, selected_fit)
    likelihood = PostNonlinearNodeLikelihood(selected_cache, response, gaussian_fit.design)
    stage = fit_stages.fit_noise_shape(likelihood, gaussian_fit, settings)

    linear_index_weights = np.zeros(0)
    if len(parents) and settings.use_extensions:
        stage = fit_stages.fit_scale_terms(stage, parents, settings)
        stage, linear_index_weights = select_proportional_noise_model(
            basis_cache, response, parents, stage, gaussian_fit.log_marginal_likelihood, settings
        )
    converged = stage.optimum.converged

    correction_precision, correction_gain = fit_stages.run_correction_score_test(stage)
    if correction_gain > settings.noise_correction_penalty:
        corrected_stage = fit_stages.fit_noise_correction(stage, correction_precision, settings)
        converged &= corrected_stage.optimum.converged
        if corrected_stage.log_marginal_likelihood > stage.log_marginal_likelihood:
            stage = corrected_stage

    return PostNonlinearFit(
        _build_local_fit(stage, converged, node, parents, settings),
        stage.likelihood.design,
        stage.optimum.point.theta,
        stage.likelihood.response.basis_size,
        linear_index_weights,
    )

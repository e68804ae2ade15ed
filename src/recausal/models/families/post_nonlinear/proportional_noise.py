"""An alternative model with a linear h, and a noise scale that depends on a linear index of the parents.

Noise that multiplies a sum of parents has this form. The stages in `fit_stages` do not reach it: they first fit a
nonlinear h that stabilises the variance, and then need interactions to compensate for that h.
"""

import numpy as np

from recausal.models.design.basis_cache import BasisCache
from recausal.models.design.design_matrix import add_joint_term, compute_linear_predictor
from recausal.models.design.joint_terms import (
    add_linear_index_basis,
    compute_linear_index,
    compute_linear_index_weights,
)
from recausal.models.design.score_tests import find_coefficient_indices
from recausal.models.families.post_nonlinear.fit_stages import (
    INITIAL_SCALE_PRECISION,
    PostNonlinearSettings,
    PostNonlinearStage,
    fit_noise_shape,
)
from recausal.models.families.post_nonlinear.gaussian_fit import (
    GaussianFit,
    fit_additive_gaussian_model,
    refit_pruned_model,
)
from recausal.models.families.post_nonlinear.likelihood import PostNonlinearNodeLikelihood
from recausal.models.families.post_nonlinear.response import ResponseData, restrict_to_linear_transform
from recausal.runtime.jit import jit_internal

BIN_COUNT = 12  # Bins of the linear index are narrowest at its ends, where the noise scale changes fastest.
VARIANCE_PSEUDOCOUNT = 5.0  # rows with the pooled variance, divided equally among the bins
MIN_GAIN_PER_ROW = 0.03  # in nats, from one variance per bin; the other stages handle weaker heteroscedasticity
BINNING_LOSS_PER_ROW = 0.05  # in nats, of binned variances relative to a smooth scale function


@jit_internal
def _estimate_binned_variance_gain(basis_cache: BasisCache, fit: GaussianFit, linear_index: np.ndarray) -> float:
    """Return the Gaussian log-likelihood gain of one residual variance per bin of `linear_index`, in [0, 1]."""
    residuals = compute_linear_predictor(
        basis_cache, fit.design.first_basis_indices, fit.design.second_basis_indices, fit.theta
    ).ravel()
    index_values = linear_index.ravel()
    row_counts = np.zeros(BIN_COUNT)
    sums_of_squares = np.zeros(BIN_COUNT)
    for i in range(basis_cache.row_count):
        distance_to_end = min(index_values[i], 1 - index_values[i])
        bin_offset = min(int(np.sqrt(2 * max(distance_to_end, 0.0)) * (BIN_COUNT // 2)), BIN_COUNT // 2 - 1)
        bin_index = bin_offset if index_values[i] < 0.5 else BIN_COUNT - 1 - bin_offset
        row_counts[bin_index] += 1
        sums_of_squares[bin_index] += residuals[i] ** 2
    pooled_variance = sums_of_squares.sum() / basis_cache.row_count
    gain = 0.0
    for bin_index in range(BIN_COUNT):
        smoothed_sum = sums_of_squares[bin_index] + VARIANCE_PSEUDOCOUNT * pooled_variance / BIN_COUNT
        bin_variance = smoothed_sum / (row_counts[bin_index] + VARIANCE_PSEUDOCOUNT / BIN_COUNT)
        gain += row_counts[bin_index] * np.log(pooled_variance / bin_variance) / 2
    return gain


@jit_internal
def select_proportional_noise_model(
    basis_cache: BasisCache,
    response: ResponseData,
    parents: np.ndarray,
    stage: PostNonlinearStage,
    gaussian_log_marginal_likelihood: float,
    settings: PostNonlinearSettings,
) -> tuple[PostNonlinearStage, np.ndarray]:
    """Return the better of `stage` and the proportional-noise model, and the weights of the linear index.

    `gaussian_log_marginal_likelihood` is that of the Gaussian fit from which `stage` started. The proportional-noise
    model is fitted only if its binned approximation comes close to that value.
    """
    linear_response = restrict_to_linear_transform(response)
    additive_fit = fit_additive_gaussian_model(basis_cache, linear_response, parents, response.basis_size)
    slopes = np.empty(len(parents))
    for i, parent in enumerate(parents):
        slopes[i] = additive_fit.theta[find_coefficient_indices(basis_cache, additive_fit.design, parent)[0]]
    weights = compute_linear_index_weights(basis_cache, parents, slopes)
    linear_index = compute_linear_index(basis_cache, parents, weights)
    gain = _estimate_binned_variance_gain(basis_cache, additive_fit, linear_index)
    min_gain = max(MIN_GAIN_PER_ROW * basis_cache.row_count, BIN_COUNT)
    min_log_marginal_likelihood = gaussian_log_marginal_likelihood - BINNING_LOSS_PER_ROW * basis_cache.row_count
    if gain < min_gain or additive_fit.log_marginal_likelihood + gain < min_log_marginal_likelihood:
        return stage, weights

    extended_cache = add_linear_index_basis(basis_cache, parents, weights)
    pruned_fit = refit_pruned_model(basis_cache, linear_response, additive_fit)
    design = add_joint_term(extended_cache, pruned_fit.design, INITIAL_SCALE_PRECISION, True)
    likelihood = PostNonlinearNodeLikelihood(extended_cache, linear_response, design)
    alternative = fit_noise_shape(likelihood, pruned_fit, settings)
    if alternative.optimum.converged and alternative.log_marginal_likelihood > stage.log_marginal_likelihood:
        return alternative, weights
    return stage, weights

"""The stages of a full fit: the noise shape, the scale terms and the noise correction.

Each stage starts from the previous one. The last two run only if a score test predicts a sufficient gain.
The shape parameters t and q are defined in `noise`.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.design import score_tests
from recausal.models.design.basis_cache import BasisCache, get_basis_size
from recausal.models.design.design_matrix import (
    DesignMatrix,
    add_scale_term,
    build_design_prior,
    count_additive_coefficients,
    count_location_coefficients,
    replace_design_precisions,
    select_design_entries,
)
from recausal.models.families.post_nonlinear import noise
from recausal.models.families.post_nonlinear.gaussian_fit import GaussianFit
from recausal.models.families.post_nonlinear.likelihood import (
    TRANSFORM_OFFSET,
    DerivativeSums,
    PostNonlinearEvaluation,
    PostNonlinearNodeLikelihood,
    append_zero_correction,
    sum_row_derivatives,
)
from recausal.runtime.jit import jit_internal
from recausal.stats.cholesky import compute_inverse_diagonal
from recausal.stats.gaussian_prior import (
    FIXED_PRECISION_BLOCK,
    GaussianPrior,
    compute_posterior_inverse_cholesky,
    estimate_precisions,
)
from recausal.stats.newton import NewtonResult, maximise_posterior

# The prior precisions of t and q. With nearly uniform noise, a weaker prior lets q overfit one end of the support.
BASE_SHAPE_PRECISIONS = (4.0, 64.0)
NULL_CORRECTION_PRECISION = 1e9  # of the noise correction, under the null hypothesis of its score test
MIN_CORRECTION_PRECISION = 0.1  # A lower precision allows a spike narrower than the quadrature spacing.

MAX_SCALE_BASIS_SIZE = 8
MAX_SCALE_ROUND_COUNT = 2
INITIAL_SCALE_PRECISION = 10.0
MIN_SCALE_PRECISION = 0.02  # A lower precision lets the noise variance collapse at a single row.
MIN_RELATIVE_SCALE_GAIN = 0.2  # A parent below this fraction of the largest gain is deferred to the next round.

# The lower bound on the shape increases linearly with the effective number of parameters of f per row.
EFFECTIVE_PARAMETERS_PER_ROW_THRESHOLD = 0.02
SHAPE_BOUND_SLOPE = 5.0
MAX_SHAPE_LOWER_BOUND = 0.4

# The Gaussian fit makes h increase only on average in each row group. Its spline coefficients are shrunk until h
# increases at every row.
SPLINE_SHRINKAGE_FACTOR = 0.7
MAX_SHRINKAGE_STEP_COUNT = 50


class PostNonlinearSettings(NamedTuple):
    """The options of a full fit. The penalties and the tolerance are in nats."""

    interaction_penalty: float
    scale_term_penalty: float  # per term
    noise_correction_penalty: float
    tolerance: float
    use_extensions: bool  # whether to allow heteroscedastic noise, and to adapt the lower bound on the shape
    use_rbf_term: bool  # whether f may have an RBF term in all parents


class PostNonlinearStage(NamedTuple):
    """A fit, with the inputs of the score tests for the next stage."""

    likelihood: PostNonlinearNodeLikelihood  # with the estimated precisions
    optimum: NewtonResult
    log_marginal_likelihood: float  # minus all penalties except those of the parents
    min_shape: float  # a lower bound on t, q and 1 - q
    noise_moments: noise.NoiseMoments  # always includes the correction coefficients
    derivative_sums: DerivativeSums


@jit_internal
def _compute_min_shape(basis_cache: BasisCache, fit: GaussianFit) -> float:
    """Return a lower bound on t, q and 1 - q.

    Without it, a very flexible f could overfit by concentrating the residuals at a sharp boundary of the noise density.
    """
    effective_parameter_count = 0.0
    for i, variance in enumerate(compute_inverse_diagonal(fit.predictor_inverse_cholesky)):
        effective_parameter_count += 1 - fit.predictor_design.precision[i] * variance
    excess_per_row = effective_parameter_count / basis_cache.row_count - EFFECTIVE_PARAMETERS_PER_ROW_THRESHOLD
    return min(SHAPE_BOUND_SLOPE * excess_per_row, MAX_SHAPE_LOWER_BOUND)


@jit_internal
def _build_prior(
    design: DesignMatrix, correction_size: int, correction_precision: float, min_shape: float
) -> GaussianPrior:
    """Return the prior of the design coefficients and the shape, centred on linear functions and Gaussian noise."""
    prior = build_design_prior(design, noise.BASE_SHAPE_SIZE + correction_size)
    design_size = len(design.first_basis_indices)
    prior.min_precision[count_location_coefficients(design) : design_size].fill(MIN_SCALE_PRECISION)
    for k in range(noise.BASE_SHAPE_SIZE):
        i = design_size + k
        prior.mean[i] = noise.GAUSSIAN_SHAPE[k]
        prior.precision[i] = BASE_SHAPE_PRECISIONS[k]
        prior.lower_bound[i] = max(noise.MIN_SHAPE[k], min_shape)
        prior.upper_bound[i] = noise.MAX_SHAPE[k]
        prior.block_indices[i] = FIXED_PRECISION_BLOCK
    q_index = design_size + 1
    prior.upper_bound[q_index] = min(prior.upper_bound[q_index], 1 - min_shape)
    for i in range(design_size + noise.BASE_SHAPE_SIZE, len(prior.block_indices)):
        prior.block_indices[i] = 0
        prior.precision[i] = correction_precision
        prior.min_precision[i] = MIN_CORRECTION_PRECISION
    return prior


@jit_internal
def _fit_stage(
    likelihood: PostNonlinearNodeLikelihood,
    prior: GaussianPrior,
    initial_evaluation: PostNonlinearEvaluation,
    min_shape: float,
    settings: PostNonlinearSettings,
) -> PostNonlinearStage:
    """Maximise the posterior from `initial_evaluation`, and subtract the penalties of the optional terms."""
    optimum = maximise_posterior(likelihood, prior, initial_evaluation, settings.tolerance, False)
    design = replace_design_precisions(likelihood.design, optimum.prior.precision)
    evaluation = optimum.point
    additive_size = count_additive_coefficients(design)
    location_size = count_location_coefficients(design)
    design_size = len(design.first_basis_indices)
    theta = evaluation.theta
    penalty = score_tests.compute_block_penalties(
        optimum.prior, theta, optimum.inverse_cholesky, additive_size, location_size, settings.interaction_penalty
    )
    penalty += score_tests.compute_block_penalties(
        optimum.prior, theta, optimum.inverse_cholesky, location_size, design_size, settings.scale_term_penalty
    )
    if len(evaluation.noise_density.shape) > noise.BASE_SHAPE_SIZE:
        penalty += settings.noise_correction_penalty
    else:
        evaluation = append_zero_correction(evaluation)  # for the score test of the correction
    fitted_likelihood = PostNonlinearNodeLikelihood(likelihood.basis_cache, likelihood.response, design)
    moments = noise.compute_noise_moments(evaluation.noise_density)
    sums = sum_row_derivatives(fitted_likelihood, evaluation, moments, False)
    return PostNonlinearStage(
        fitted_likelihood, optimum, optimum.log_marginal_likelihood - penalty, min_shape, moments, sums
    )


@jit_internal
def fit_noise_shape(
    likelihood: PostNonlinearNodeLikelihood, gaussian_fit: GaussianFit, settings: PostNonlinearSettings
) -> PostNonlinearStage:
    """Fit t and q jointly with the coefficients, starting from `gaussian_fit`.

    The design of `likelihood` must be that of `gaussian_fit`, optionally followed by scale terms.
    """
    design = likelihood.design
    theta = np.concatenate((gaussian_fit.theta, np.zeros(design.scale_coefficient_count), noise.GAUSSIAN_SHAPE))
    evaluation = likelihood.evaluate(theta)
    for _ in range(MAX_SHRINKAGE_STEP_COUNT):
        if evaluation.log_likelihood > -np.inf:
            break
        theta[TRANSFORM_OFFSET] = max(theta[TRANSFORM_OFFSET], abs(theta[TRANSFORM_OFFSET + 1]))
        for k in range(TRANSFORM_OFFSET + 1, TRANSFORM_OFFSET + likelihood.response.basis_size):
            theta[k] *= SPLINE_SHRINKAGE_FACTOR
        evaluation = likelihood.evaluate(theta)
    min_shape = _compute_min_shape(likelihood.basis_cache, gaussian_fit) if settings.use_extensions else 0.0
    return _fit_stage(likelihood, _build_prior(design, 0, 0.0, min_shape), evaluation, min_shape, settings)


@jit_internal
def estimate_scale_gains(stage: PostNonlinearStage, candidates: np.ndarray) -> np.ndarray:
    """Return the score-test gain, in nats, of a scale term in each of the columns `candidates`."""
    basis_cache = stage.likelihood.basis_cache
    intercept_design = select_design_entries(stage.likelihood.design, np.arange(1))
    scale_scores = stage.derivative_sums.scale_scores
    information_per_row = score_tests.compute_mean_square(basis_cache, scale_scores)
    return score_tests.estimate_gains_from_row_scores(
        basis_cache, intercept_design, information_per_row, scale_scores, candidates
    )


@jit_internal
def fit_scale_terms(
    stage: PostNonlinearStage, parents: np.ndarray, settings: PostNonlinearSettings
) -> PostNonlinearStage:
    """Return `stage` with a scale term for each parent that passes a score test, if the terms improve the fit.

    One parent can mask another, so the remaining parents are tested again after the refit.
    """
    basis_cache = stage.likelihood.basis_cache
    candidate_mask = np.full(len(parents), True)
    has_rbf_term = basis_cache.joint_chunks.shape[1] > 0
    round_count = 1 if has_rbf_term else MAX_SCALE_ROUND_COUNT  # An RBF term makes each refit expensive.
    for _ in range(round_count):
        design = stage.likelihood.design
        previous_size = len(design.first_basis_indices)
        gains = estimate_scale_gains(stage, parents)
        for i, parent in enumerate(parents):
            min_gain = max(settings.scale_term_penalty, MIN_RELATIVE_SCALE_GAIN * gains.max())
            if candidate_mask[i] and gains[i] > min_gain:
                basis_size = get_basis_size(basis_cache, parent, MAX_SCALE_BASIS_SIZE)
                design = add_scale_term(basis_cache, design, parent, basis_size, INITIAL_SCALE_PRECISION)
                candidate_mask[i] = False
        added_count = len(design.first_basis_indices) - previous_size
        if added_count == 0:
            break
        likelihood = PostNonlinearNodeLikelihood(basis_cache, stage.likelihood.response, design)
        theta = stage.optimum.point.theta
        initial_theta = np.concatenate((theta[:previous_size], np.zeros(added_count), theta[previous_size:]))
        prior = _build_prior(design, 0, 0.0, stage.min_shape)
        next_stage = _fit_stage(likelihood, prior, likelihood.evaluate(initial_theta), stage.min_shape, settings)
        if not next_stage.log_marginal_likelihood > stage.log_marginal_likelihood:
            break
        stage = next_stage
    return stage


@jit_internal
def run_correction_score_test(stage: PostNonlinearStage) -> tuple[float, float]:
    """Return the estimated precision and gain, in nats, of a noise correction for a `stage` that has none."""
    empty_design = select_design_entries(stage.likelihood.design, np.arange(0))
    prior = _build_prior(empty_design, noise.CORRECTION_RBF_COUNT, NULL_CORRECTION_PRECISION, 0.0)
    information = stage.noise_moments.shape_information.copy()
    for i in range(len(information)):
        for j in range(i + 1):
            information[i, j] *= stage.likelihood.basis_cache.row_count
    inverse_cholesky = compute_posterior_inverse_cholesky(prior, information)
    newton_step = np.dot(np.dot(inverse_cholesky, stage.derivative_sums.shape_sums.score), inverse_cholesky)
    precisions, gain = estimate_precisions(prior, newton_step, inverse_cholesky)
    return precisions[-1], gain


@jit_internal
def fit_noise_correction(
    stage: PostNonlinearStage, precision: float, settings: PostNonlinearSettings
) -> PostNonlinearStage:
    """Refit `stage` with a noise correction whose initial prior precision is `precision`.

    t and q are held fixed: they are nearly collinear with the correction, so a joint fit may not converge.
    """
    design = stage.likelihood.design
    design_size = len(design.first_basis_indices)
    initial_evaluation = append_zero_correction(stage.optimum.point)
    prior = _build_prior(design, noise.CORRECTION_RBF_COUNT, precision, 0.0)
    for i in range(design_size, design_size + noise.BASE_SHAPE_SIZE):
        prior.lower_bound[i] = initial_evaluation.theta[i]
        prior.upper_bound[i] = initial_evaluation.theta[i]
    return _fit_stage(stage.likelihood, prior, initial_evaluation, stage.min_shape, settings)

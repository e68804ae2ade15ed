"""Fit the generalised linear model of one node, as a pure function of the node, its parents and the rows."""

from typing import NamedTuple, Self

import numpy as np

from recausal.models.design import score_tests
from recausal.models.design.aggregated_table import AggregatedTable
from recausal.models.design.basis_cache import get_basis_size, get_linear_term_index
from recausal.models.design.design_matrix import (
    DesignMatrix,
    add_interaction,
    build_additive_design,
    count_additive_coefficients,
)
from recausal.models.design.interaction_screening import (
    estimate_pairwise_interaction_gains,
    screen_discrete_response_interactions,
)
from recausal.models.design.interaction_selection import create_candidate_mask, select_pairwise_interactions
from recausal.models.design.local_fit import LocalFit
from recausal.models.families.glm.likelihood import (
    GlmLikelihood,
    GlmResponse,
    build_observations,
    build_parameter_layout,
)
from recausal.models.families.glm.row_likelihoods import LOGIT, MULTINOMIAL, NEGATIVE_BINOMIAL, PROBIT
from recausal.models.penalties import Penalties
from recausal.runtime.jit import jit_entry, jit_internal, jit_methods
from recausal.runtime.simd import allocate_aligned_zeros
from recausal.stats.frequency_table import UniqueRows, find_unique_rows
from recausal.stats.gaussian_prior import (
    FIXED_PRECISION_BLOCK,
    FLAT_PRIOR_BLOCK,
    GaussianPrior,
    create_flat_prior,
    replace_precisions,
)
from recausal.stats.newton import NewtonResult, maximise_posterior

# Basis functions per parent. This is enough for the whole basis of a discrete parent.
MAX_BASIS_SIZE = 11
# The multinomial has separate limits, because its cost is quadratic in the number of classes.
MAX_MULTINOMIAL_SPLINE_BASIS_SIZE = 5
MAX_MULTINOMIAL_LEVEL_BASIS_SIZE = 11

INITIAL_PRECISION = 1.0
# These two prior precisions keep the coefficients finite under complete separation.
LINEAR_TERM_PRECISION = 0.01
MIN_PRECISION = 1e-3
# This prior precision fixes a non-identifiable parameter at 0.
REDUNDANT_PARAMETER_PRECISION = 1e12

# The approximate ratio of probit coefficients to logit coefficients.
PROBIT_TO_LOGIT_RATIO = 0.59
# The probit is fitted unless its initial log-likelihood is more than this many tolerances below the logit's optimum.
MAX_PROBIT_DEFICIT_IN_TOLERANCES = 30.0

# The lower bound on dispersion * mean * sqrt(row_count), at which no test could reject a Poisson model.
MIN_SCALED_DISPERSION = 0.3
MAX_LOG_DISPERSION = 8.0
MAX_LOG_DISPERSION_STEP = 1.5

# The approximate loss of log marginal likelihood from a parent's coefficient for one more class.
PENALTY_PER_CLASS = 1.0


class GlmFit(NamedTuple):
    """The selected model of a node, with its parameters `theta` as in `GlmParameterLayout`."""

    local_fit: LocalFit
    family_id: int
    design: DesignMatrix
    theta: np.ndarray


class GlmProblem(NamedTuple):
    """The inputs that all stages of one node's fit share."""

    table: AggregatedTable
    node: int
    parents: np.ndarray
    unique_rows: UniqueRows  # of the node and its parents
    response: GlmResponse
    marginal_parameters: np.ndarray  # of the model without parents
    penalties: Penalties


@jit_methods
class GlmStage(NamedTuple):
    """The fit of one design and one link function. It implements `ExtensibleFit`."""

    problem: GlmProblem
    likelihood: GlmLikelihood
    design: DesignMatrix
    optimum: NewtonResult
    row_scores: np.ndarray  # times the row weights, with shape (stride, chunks, chunk size)
    log_marginal_likelihood: float  # minus all penalties except those of the parents

    def estimate_interaction_gains(self, candidate_mask: np.ndarray) -> np.ndarray:
        """Return the estimated gains of the pairs in `candidate_mask`, for the class with the largest gain."""
        basis_cache = self.problem.table.basis_cache
        best_gains = np.zeros(candidate_mask.shape)
        for class_scores in self.row_scores:
            gains = estimate_pairwise_interaction_gains(basis_cache, class_scores, self.problem.parents, candidate_mask)
            if gains.max() > best_gains.max():
                best_gains = gains
        return best_gains

    def fit_interaction(self, column_pair: tuple[int, int]) -> Self:
        """Return the stage with the interaction of `column_pair` added, starting from this stage's optimum."""
        first_column, second_column = column_pair
        basis_cache = self.problem.table.basis_cache
        design = add_interaction(basis_cache, self.design, first_column, second_column, INITIAL_PRECISION)
        return _fit_stage(self.problem, design, self.optimum.point.theta)


@jit_internal
def _group_identical_rows(table: AggregatedTable, node: int, parents: np.ndarray) -> UniqueRows:
    """Return the unique rows of `node` and `parents` if all parents are discrete, and all rows otherwise."""
    for parent in parents:
        if not table.discrete_mask[parent]:
            row_indices = np.arange(len(table.level_indices))
            return UniqueRows(table.level_indices, table.weights, row_indices, row_indices)
    return find_unique_rows(table.level_indices, table.weights, np.concatenate((np.full(1, node), parents)))


@jit_internal
def _build_initial_design(table: AggregatedTable, parents: np.ndarray, family_id: int) -> DesignMatrix:
    """Return the additive design of `parents`."""
    basis_offsets = np.empty(len(parents), np.int64)
    basis_sizes = np.empty(len(parents), np.int64)
    for index, parent in enumerate(parents):
        basis_offsets[index] = get_linear_term_index(table.basis_cache, parent)
        basis_sizes[index] = get_basis_size(table.basis_cache, parent, MAX_BASIS_SIZE)
        if family_id == MULTINOMIAL:
            is_discrete = table.discrete_mask[parent]
            max_basis_size = MAX_MULTINOMIAL_LEVEL_BASIS_SIZE if is_discrete else MAX_MULTINOMIAL_SPLINE_BASIS_SIZE
            basis_sizes[index] = min(basis_sizes[index], max_basis_size)
    return build_additive_design(table.basis_cache, basis_offsets, basis_sizes, INITIAL_PRECISION)


@jit_internal
def _build_prior(problem: GlmProblem, design: DesignMatrix) -> GaussianPrior:
    """Return the prior of all parameters.

    In the multinomial, the classes' coefficients of a linear term share a learned precision, because the parent
    penalty covers only one coefficient.
    """
    family_id = problem.response.family_id
    layout = build_parameter_layout(problem.response, len(design.first_basis_indices))
    prior = create_flat_prior(layout.parameter_count)
    coefficient_count = len(design.first_basis_indices) * layout.stride
    for k in range(layout.stride, coefficient_count):
        regressor_index = k // layout.stride
        prior.precision[k] = design.precision[regressor_index]
        prior.min_precision[k] = MIN_PRECISION
        # Even block indices come from the design, and odd ones belong to the multinomial's linear terms.
        if design.block_indices[regressor_index] != FLAT_PRIOR_BLOCK:
            prior.block_indices[k] = 2 * design.block_indices[regressor_index]
        elif family_id == MULTINOMIAL:
            prior.block_indices[k] = 2 * regressor_index + 1
            prior.precision[k] = INITIAL_PRECISION
        else:
            prior.precision[k] = LINEAR_TERM_PRECISION
    if family_id == NEGATIVE_BINOMIAL:
        dispersion_index = coefficient_count
        row_count = problem.table.basis_cache.row_count
        log_mean = problem.marginal_parameters[0]
        prior.lower_bound[dispersion_index] = np.log(MIN_SCALED_DISPERSION / np.sqrt(row_count)) - log_mean
        prior.upper_bound[dispersion_index] = MAX_LOG_DISPERSION
        prior.max_step[dispersion_index] = MAX_LOG_DISPERSION_STEP
    else:
        # The cutpoints, or the other classes' intercepts, make the first intercept redundant.
        prior.block_indices[0] = FIXED_PRECISION_BLOCK
        prior.precision[0] = REDUNDANT_PARAMETER_PRECISION
    return prior


@jit_internal
def _compute_row_scores(
    table: AggregatedTable, unique_rows: UniqueRows, observation_scores: np.ndarray, stride: int
) -> np.ndarray:
    """Return `GlmStage.row_scores`, by dividing each of the `observation_scores` among its rows of `table`."""
    chunk_count, _, chunk_size = table.basis_cache.chunks.shape
    row_scores = allocate_aligned_zeros(stride, chunk_count * chunk_size)
    for row_index, observation_index in enumerate(unique_rows.inverse_indices):
        chunk_index, offset = divmod(observation_index, observation_scores.shape[2])
        weight_fraction = table.weights[row_index] / unique_rows.weights[observation_index]
        for k in range(stride):
            row_scores[k, row_index] = observation_scores[chunk_index, k, offset] * weight_fraction
    return row_scores.reshape(stride, chunk_count, chunk_size)


@jit_internal
def _build_stage(
    problem: GlmProblem, likelihood: GlmLikelihood, design: DesignMatrix, optimum: NewtonResult
) -> GlmStage:
    """Return the stage at `optimum`, with the penalties of the interactions and the dispersion deducted."""
    stride = likelihood.layout.stride
    penalty = score_tests.compute_block_penalties(
        optimum.prior,
        optimum.point.theta,
        optimum.inverse_cholesky,
        count_additive_coefficients(design) * stride,
        len(design.first_basis_indices) * stride,
        problem.penalties.per_interaction,
    )
    if likelihood.response.family_id == NEGATIVE_BINOMIAL:
        # The Wald statistic of the dispersion is the reciprocal of the variance of its logarithm.
        wald_statistic = 1 / optimum.inverse_cholesky[-1, -1] ** 2
        penalty += min(problem.penalties.per_parameter, wald_statistic / 2)
    row_scores = _compute_row_scores(problem.table, problem.unique_rows, optimum.point.observation_scores, stride)
    return GlmStage(problem, likelihood, design, optimum, row_scores, optimum.log_marginal_likelihood - penalty)


@jit_internal
def _fit_stage(problem: GlmProblem, design: DesignMatrix, initial_theta: np.ndarray) -> GlmStage:
    """Fit `design`. `initial_theta` has the coefficients of its leading regressors, then the family's parameters."""
    layout = build_parameter_layout(problem.response, len(design.first_basis_indices))
    observations = build_observations(
        problem.table.basis_cache,
        design,
        problem.response,
        problem.unique_rows.first_occurrence_indices,
        problem.table.level_indices[:, problem.node],
        problem.unique_rows.weights,
    )
    likelihood = GlmLikelihood(problem.response, layout, observations)
    prior = _build_prior(problem, design)
    family_parameter_count = layout.parameter_count - len(design.first_basis_indices) * layout.stride
    split_index = len(initial_theta) - family_parameter_count
    new_coefficients = np.zeros(layout.parameter_count - len(initial_theta))
    theta = np.concatenate((initial_theta[:split_index], new_coefficients, initial_theta[split_index:]))
    theta[-1] = max(theta[-1], prior.lower_bound[-1])
    optimum = maximise_posterior(likelihood, prior, likelihood.evaluate(theta), problem.penalties.tolerance, False)
    return _build_stage(problem, likelihood, design, optimum)


@jit_internal
def _rescale_prior(prior: GaussianPrior, scale: float) -> GaussianPrior:
    """Return `prior` with each standard deviation multiplied by `scale`."""
    precisions = prior.precision.copy()
    for k in range(len(precisions)):
        precisions[k] /= scale**2
    return replace_precisions(prior, precisions)


@jit_internal
def _select_link(logit_stage: GlmStage) -> GlmStage:
    """Return the probit fit of the same design if it converges and scores higher, and `logit_stage` otherwise."""
    tolerance = logit_stage.problem.penalties.tolerance
    logit_response, layout, observations = logit_stage.likelihood
    probit_response = GlmResponse(PROBIT, logit_response.class_count, logit_response.level_outcomes)
    likelihood = GlmLikelihood(probit_response, layout, observations)
    theta = logit_stage.optimum.point.theta.copy()
    for k in range(len(theta)):
        theta[k] *= PROBIT_TO_LOGIT_RATIO
    initial_point = likelihood.evaluate(theta)
    min_log_likelihood = logit_stage.optimum.log_likelihood - MAX_PROBIT_DEFICIT_IN_TOLERANCES * tolerance
    if not initial_point.log_likelihood > min_log_likelihood:
        return logit_stage
    prior = _rescale_prior(logit_stage.optimum.prior, PROBIT_TO_LOGIT_RATIO)
    optimum = maximise_posterior(likelihood, prior, initial_point, tolerance, False)
    probit_stage = _build_stage(logit_stage.problem, likelihood, logit_stage.design, optimum)
    if optimum.converged and probit_stage.log_marginal_likelihood > logit_stage.log_marginal_likelihood:
        return probit_stage
    return logit_stage


@jit_internal
def _estimate_non_parent_gains(
    table: AggregatedTable, design: DesignMatrix, row_scores: np.ndarray, non_parents: np.ndarray
) -> np.ndarray:
    """Return the estimated gain from adding each of the `non_parents`, combined over the multinomial's classes."""
    gains = np.zeros(len(non_parents))
    class_count = len(row_scores)
    degrees_of_freedom = max(class_count - 1, 1)
    for class_scores in row_scores:
        total_information = 0.0
        flat_scores = class_scores.ravel()
        for row_index, weight in enumerate(table.weights):
            total_information += flat_scores[row_index] ** 2 / weight
        mean_row_information = total_information / table.basis_cache.row_count
        class_gains = score_tests.estimate_gains_from_row_scores(
            table.basis_cache, design, mean_row_information, class_scores, non_parents
        )
        for index, gain in enumerate(class_gains):
            gains[index] += (gain * degrees_of_freedom - PENALTY_PER_CLASS * (degrees_of_freedom - 1)) / class_count
    return gains


@jit_entry
def fit_glm(
    table: AggregatedTable,
    node: int,
    parents: np.ndarray,
    response: GlmResponse,
    marginal_parameters: np.ndarray,
    penalties: Penalties,
) -> GlmFit:
    """Fit the additive model of `node`, then select its interactions and, for `LOGIT`, its link function.

    The fit starts from `marginal_parameters`, the parameters of the model without parents.
    """
    unique_rows = _group_identical_rows(table, node, parents)
    problem = GlmProblem(table, node, parents, unique_rows, response, marginal_parameters, penalties)
    stage = _fit_stage(problem, _build_initial_design(table, parents, response.family_id), marginal_parameters)
    if len(parents) > 1:
        gains = stage.estimate_interaction_gains(create_candidate_mask(parents))
        # A stage already deducts its interaction penalties, and there is no competing model.
        stage, _ = select_pairwise_interactions(
            stage, parents, gains, penalties.per_interaction, min_improvement=0.0, alternative_margin=-np.inf
        )
    if response.family_id == LOGIT and len(parents):
        stage = _select_link(stage)

    optimum = stage.optimum
    non_parents = score_tests.find_non_parents(table.basis_cache, node, parents)
    toggle_gains = score_tests.estimate_toggle_gains(
        table.basis_cache,
        stage.design,
        optimum.prior,
        optimum.point.theta,
        optimum.inverse_cholesky,
        parents,
        non_parents,
        _estimate_non_parent_gains(table, stage.design, stage.row_scores, non_parents),
        stage.likelihood.layout.stride,
    )
    interaction_gains = screen_discrete_response_interactions(table, parents, non_parents, stage.row_scores[0])
    local_fit = LocalFit(stage.log_marginal_likelihood, optimum.converged, toggle_gains, interaction_gains)
    return GlmFit(local_fit, stage.likelihood.response.family_id, stage.design, optimum.point.theta)

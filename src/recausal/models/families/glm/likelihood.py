"""The log-likelihood of one node's GLM, and its derivatives by the chain rule through the family's predictors.

The parameters are the design's coefficients, interleaved by class for the multinomial, followed by the family's
parameters: the cutpoints, or the log dispersion.
"""

from typing import NamedTuple

import numpy as np

from recausal.models.design.basis_cache import MAX_CHUNK_SIZE, BasisCache
from recausal.models.design.design_matrix import DesignMatrix
from recausal.models.families.glm import row_likelihoods
from recausal.models.families.glm.row_likelihoods import MULTINOMIAL, NEGATIVE_BINOMIAL, PROBIT, GlmChunk
from recausal.runtime.jit import jit_internal, jit_methods
from recausal.runtime.simd import SIMD_WIDTH, allocate_aligned_zeros
from recausal.stats.newton import Derivatives
from recausal.stats.weighted_products import add_weighted_products, compute_weighted_sums


class GlmResponse(NamedTuple):
    """The family of a node, and the encoding of its levels."""

    family_id: int
    class_count: int
    level_outcomes: np.ndarray  # each level's class index, or its count


class GlmParameterLayout(NamedTuple):
    """The terms and the parameters of each of the family's predictors.

    Predictor p is the sum over k of term `term_starts[p] + k` times `theta[parameter_offsets[p] + k * stride]`, for
    the terms before `term_ends[p]`.
    """

    term_starts: np.ndarray
    term_ends: np.ndarray
    parameter_offsets: np.ndarray
    stride: int  # the class count for the multinomial, and 1 otherwise
    parameter_count: int


@jit_internal
def build_parameter_layout(response: GlmResponse, regressor_count: int) -> GlmParameterLayout:
    """Return the layout for a design with `regressor_count` regressors.

    With a cumulative link, the regressors are followed by indicators of the upper cutpoint and of the lower one.
    """
    class_count = response.class_count
    if response.family_id == MULTINOMIAL:
        return GlmParameterLayout(
            term_starts=np.full(class_count, 0),
            term_ends=np.full(class_count, regressor_count),
            parameter_offsets=np.arange(class_count),
            stride=class_count,
            parameter_count=regressor_count * class_count,
        )
    if response.family_id == NEGATIVE_BINOMIAL:
        return GlmParameterLayout(
            term_starts=np.array((0, 0)),
            term_ends=np.array((regressor_count, 1)),
            parameter_offsets=np.array((0, regressor_count)),
            stride=1,
            parameter_count=regressor_count + 1,
        )
    cutpoint_count = class_count - 1
    upper_cutpoint_end = regressor_count + cutpoint_count
    return GlmParameterLayout(
        term_starts=np.array((0, regressor_count, upper_cutpoint_end)),
        term_ends=np.array((regressor_count, upper_cutpoint_end, upper_cutpoint_end + cutpoint_count)),
        parameter_offsets=np.array((0, regressor_count, regressor_count)),
        stride=1,
        parameter_count=regressor_count + cutpoint_count,
    )


class GlmObservations(NamedTuple):
    """Rows with frequency weights, in zero-padded chunks."""

    term_values: np.ndarray  # shape (chunks, terms, chunk size)
    outcomes: np.ndarray  # shape (chunks, chunk size)
    weights: np.ndarray  # shape (chunks, chunk size)


@jit_internal
def build_observations(
    basis_cache: BasisCache,
    design: DesignMatrix,
    response: GlmResponse,
    row_indices: np.ndarray,
    level_indices: np.ndarray,
    weights: np.ndarray,
) -> GlmObservations:
    """Return the rows of `basis_cache` at `row_indices`, each with its entry of `weights`.

    `level_indices` gives the node's level in every row of `basis_cache`.
    """
    regressor_count = len(design.first_basis_indices)
    layout = build_parameter_layout(response, regressor_count)
    term_count = max(layout.term_ends[-1], regressor_count)
    has_cutpoints = term_count > regressor_count
    chunk_count = -(-len(row_indices) // MAX_CHUNK_SIZE)
    chunk_size = -(-len(row_indices) // (chunk_count * SIMD_WIDTH)) * SIMD_WIDTH
    observations = GlmObservations(
        allocate_aligned_zeros(chunk_count * term_count, chunk_size).reshape(chunk_count, term_count, chunk_size),
        np.zeros((chunk_count, chunk_size), np.int32),
        allocate_aligned_zeros(chunk_count, chunk_size),
    )
    for observation_index, row_index in enumerate(row_indices):
        chunk_index, offset = divmod(observation_index, chunk_size)
        source_chunk_index, source_offset = divmod(row_index, basis_cache.chunks.shape[2])
        for k in range(regressor_count):
            first_value = basis_cache.chunks[source_chunk_index, design.first_basis_indices[k], source_offset]
            second_value = basis_cache.chunks[source_chunk_index, design.second_basis_indices[k], source_offset]
            observations.term_values[chunk_index, k, offset] = first_value * second_value
        outcome = response.level_outcomes[level_indices[row_index]]
        observations.outcomes[chunk_index, offset] = outcome
        observations.weights[chunk_index, offset] = weights[observation_index]
        if has_cutpoints and outcome < response.class_count - 1:
            observations.term_values[chunk_index, layout.term_starts[1] + outcome, offset] = 1.0
        if has_cutpoints and outcome > 0:
            observations.term_values[chunk_index, layout.term_starts[2] + outcome - 1, offset] = 1.0
    return observations


class GlmEvaluation(NamedTuple):
    """The log-likelihood and its derivatives at `theta`."""

    theta: np.ndarray
    log_likelihood: float
    derivatives: Derivatives
    observation_scores: np.ndarray  # shape (chunks, predictors, chunk size)


@jit_internal
def _fill_predictors(term_values: np.ndarray, layout: GlmParameterLayout, theta: np.ndarray, out: np.ndarray) -> None:
    """Write the predictors of one chunk to `out`, of shape (predictors, chunk size)."""
    out.fill(0)
    for p in range(len(out)):
        for k in range(layout.term_ends[p] - layout.term_starts[p]):
            coefficient = np.float32(theta[layout.parameter_offsets[p] + k * layout.stride])
            term = term_values[layout.term_starts[p] + k]
            for i in range(len(term)):
                out[p, i] += coefficient * term[i]


@jit_internal
def _has_same_terms(layout: GlmParameterLayout, p: int, q: int) -> bool:
    """Return whether the predictors `p` and `q` have the same terms, so that their information block is symmetric."""
    return layout.term_starts[p] == layout.term_starts[q] and layout.term_ends[p] == layout.term_ends[q]


@jit_internal
def _accumulate_derivatives(
    term_values: np.ndarray,
    layout: GlmParameterLayout,
    chunk: GlmChunk,
    gradient: np.ndarray,
    information_blocks: np.ndarray,
) -> None:
    """Add one chunk to `gradient`, and to the information block of each pair of predictors q <= p.

    Only the lower triangle of a symmetric block is updated.
    """
    for p in range(len(layout.term_starts)):
        left_terms = term_values[layout.term_starts[p] : layout.term_ends[p]]
        for k, chunk_score in enumerate(compute_weighted_sums(left_terms, chunk.scores[p])):
            gradient[layout.parameter_offsets[p] + k * layout.stride] += chunk_score
        for q in range(p + 1):
            pair_index = p * (p + 1) // 2 + q
            right_terms = term_values[layout.term_starts[q] : layout.term_ends[q]]
            is_symmetric = _has_same_terms(layout, p, q)
            add_weighted_products(
                left_terms, chunk.informations[pair_index], right_terms, information_blocks[pair_index], 0, is_symmetric
            )


@jit_internal
def _assemble_information_matrix(layout: GlmParameterLayout, information_blocks: np.ndarray) -> np.ndarray:
    """Return the full information matrix of the parameters, from one block per pair of predictors."""
    information = np.zeros((layout.parameter_count, layout.parameter_count))
    for p in range(len(layout.term_starts)):
        for q in range(p + 1):
            block = information_blocks[p * (p + 1) // 2 + q]
            is_symmetric = _has_same_terms(layout, p, q)
            for j in range(layout.term_ends[p] - layout.term_starts[p]):
                for k in range(layout.term_ends[q] - layout.term_starts[q]):
                    row_index = layout.parameter_offsets[p] + j * layout.stride
                    column_index = layout.parameter_offsets[q] + k * layout.stride
                    entry = block[k, j] if is_symmetric and k > j else block[j, k]
                    information[row_index, column_index] += entry
                    if p != q:
                        information[column_index, row_index] += entry
    return information


@jit_methods
class GlmLikelihood(NamedTuple):
    """The `DifferentiableLikelihood` of a GLM."""

    response: GlmResponse
    layout: GlmParameterLayout
    observations: GlmObservations

    def evaluate(self, theta: np.ndarray) -> GlmEvaluation:
        """Return the log-likelihood and its derivatives at `theta`, from one pass over the observations."""
        response, layout, observations = self
        chunk_count, _, chunk_size = observations.term_values.shape
        predictor_count = len(layout.term_starts)
        pair_count = predictor_count * (predictor_count + 1) // 2
        block_size = max(layout.term_ends[0], response.class_count)
        log_likelihood = 0.0
        gradient = np.zeros(len(theta))
        information_blocks = np.zeros((pair_count, block_size, block_size))
        predictors = allocate_aligned_zeros(predictor_count, chunk_size)
        informations = allocate_aligned_zeros(pair_count, chunk_size)
        observation_scores = np.zeros((chunk_count, predictor_count, chunk_size), np.float32)
        for chunk_index in range(chunk_count):
            term_values = observations.term_values[chunk_index]
            _fill_predictors(term_values, layout, theta, predictors)
            chunk = GlmChunk(
                observations.outcomes[chunk_index],
                observations.weights[chunk_index],
                predictors,
                observation_scores[chunk_index],
                informations,
            )
            if response.family_id == MULTINOMIAL:
                log_likelihood += row_likelihoods.evaluate_multinomial(chunk)
            elif response.family_id == NEGATIVE_BINOMIAL:
                log_likelihood += row_likelihoods.evaluate_negative_binomial(chunk)
            else:
                is_probit = response.family_id == PROBIT
                log_likelihood += row_likelihoods.evaluate_cumulative_link(chunk, response.class_count, is_probit)
            _accumulate_derivatives(term_values, layout, chunk, gradient, information_blocks)
        information = _assemble_information_matrix(layout, information_blocks)
        return GlmEvaluation(theta, log_likelihood, Derivatives(gradient, information, information), observation_scores)

    def compute_derivatives(self, point: GlmEvaluation) -> Derivatives:
        """Return the derivatives that `evaluate` stored in `point`."""
        return point.derivatives

"""The log-likelihood of one branching node. `theta` is each parent's alpha, the noise's log mean and its dispersion."""

from typing import NamedTuple

import numpy as np

from recausal.models.families.branching.convolution import evaluate_small_counts
from recausal.models.families.branching.fourier import compute_count_probabilities
from recausal.models.families.branching.noise import compute_noise_log_pmf
from recausal.runtime.jit import jit_internal, jit_methods
from recausal.runtime.simd import SIMD_WIDTH, allocate_aligned_zeros
from recausal.stats.frequency_table import aggregate_duplicate_rows
from recausal.stats.newton import Derivatives
from recausal.stats.weighted_products import add_weighted_products, compute_weighted_sums

MAX_SINGLE_PRECISION_ROW_COUNT = 200_000  # With more rows, rounding errors could sum to 0.1 nats.


class BranchingObservations(NamedTuple):
    """The unique rows of a node and its parents, in ascending order of the node's count."""

    unique_rows: np.ndarray
    padded_counts: np.ndarray  # their transpose in single precision, padded to whole blocks with the last row
    weights: np.ndarray  # frequencies, and 0 for padding
    weight_sum: float


@jit_internal
def build_observations(
    table: np.ndarray, table_weights: np.ndarray, column_indices: np.ndarray
) -> BranchingObservations:
    """Aggregate the duplicate rows of `table[:, column_indices]`, and counting-sort them by the first column."""
    unique_rows, frequencies = aggregate_duplicate_rows(table, table_weights, column_indices)
    row_count = len(unique_rows)
    column_count = len(column_indices)
    offsets = np.zeros(unique_rows[:, 0].max() + 2, np.int64)
    for row in range(row_count):
        offsets[unique_rows[row, 0] + 1] += 1
    for count in range(1, len(offsets)):
        offsets[count] += offsets[count - 1]
    padded_row_count = -(-row_count // SIMD_WIDTH) * SIMD_WIDTH
    sorted_rows = np.empty(unique_rows.shape, np.int32)
    padded_counts = allocate_aligned_zeros(column_count, padded_row_count)
    weights = allocate_aligned_zeros(1, padded_row_count)[0]
    for row in range(row_count):
        sorted_index = offsets[unique_rows[row, 0]]
        offsets[unique_rows[row, 0]] += 1
        weights[sorted_index] = frequencies[row]
        for column in range(column_count):
            value = unique_rows[row, column]
            sorted_rows[sorted_index, column] = value
            padded_counts[column, sorted_index] = value
    for column in range(column_count):
        padded_counts[column, row_count:].fill(sorted_rows[-1, column])
    return BranchingObservations(sorted_rows, padded_counts, weights, frequencies.sum())


class BranchingEvaluation(NamedTuple):
    """The log-likelihood at `theta`, with each row's gradient."""

    theta: np.ndarray
    log_likelihood: float
    row_scores: np.ndarray  # shape (parameter_count, padded_row_count)


@jit_methods
class BranchingNodeLikelihood(NamedTuple):
    """The objective of Newton's method, for one type of noise."""

    observations: BranchingObservations
    noise_type: int

    def evaluate(self, theta: np.ndarray) -> BranchingEvaluation:
        """Evaluate the rows with small counts by direct convolution, and the others by the Fourier sum."""
        unique_rows, padded_counts, weights, weight_sum = self.observations
        alpha = theta[:-2]
        noise_table = compute_noise_log_pmf(self.noise_type, theta[-2], theta[-1], unique_rows[-1, 0] + 1)
        for count in range(noise_table.shape[1]):  # Convert to the mass function and its derivatives.
            noise_table[0, count] = np.exp(noise_table[0, count])
            noise_table[1, count] *= noise_table[0, count]
            noise_table[2, count] *= noise_table[0, count]

        log_probabilities = np.empty(len(weights), np.float32)
        row_scores = allocate_aligned_zeros(len(theta), len(weights))
        convolved_row_count = 0
        if weight_sum <= MAX_SINGLE_PRECISION_ROW_COUNT:
            convolved_row_count = evaluate_small_counts(
                padded_counts, alpha, noise_table, log_probabilities, row_scores
            )
        log_likelihood = 0.0
        for row in range(convolved_row_count):
            log_likelihood += np.float64(weights[row]) * log_probabilities[row]
        if convolved_row_count < len(unique_rows):
            remaining_rows = unique_rows[convolved_row_count:]
            probabilities, derivatives = compute_count_probabilities(remaining_rows, alpha, noise_table)
            for row in range(len(probabilities)):
                log_likelihood += weights[convolved_row_count + row] * np.log(probabilities[row])
                for parameter in range(len(theta)):
                    row_scores[parameter, convolved_row_count + row] = derivatives[row, parameter] / probabilities[row]
        return BranchingEvaluation(theta, log_likelihood, row_scores)

    def compute_derivatives(self, evaluation: BranchingEvaluation) -> Derivatives:
        """Return the gradient and the outer-product information, which estimates the Hessian if the model is true."""
        row_scores = evaluation.row_scores
        weights = self.observations.weights
        information = np.zeros((len(evaluation.theta), len(evaluation.theta)))
        add_weighted_products(row_scores, weights, row_scores, information, 0, True)
        return Derivatives(compute_weighted_sums(row_scores, weights), information, information)

"""Complexity penalties: negative log priors, in nats, that make the scores of all families comparable."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from recausal.data.column import Column
from recausal.models.design.spline_basis import BASIS_GROWTH_ROW_LIMIT

MIN_PENALTY_PER_ROW = 5e-4  # With many rows, a smaller gain may only compensate for the splines' approximation error.
SMALL_SAMPLE_ROW_COUNT = 14.0  # With n rows, fitting splines and noise inflates a null gain by a fraction of this / n.
INTERACTION_PENALTY = 4.0  # Each interaction is one of many pairs that could have been tried.
SCALE_TERM_PENALTY = 3.0  # Per parent, since most parents do not change the noise scale.
NOISE_CORRECTION_PENALTY = 5.0  # Without it, a flexible predictor and correction jointly fit random residual clusters.
MEASUREMENT_ERROR_FRACTION = 0.025
BASE_FIT_TOLERANCE = 0.1  # It grows with the row count, so that long tables take no more iterations.


class Penalties(NamedTuple):
    """The penalties for one dataset, in nats."""

    per_parameter: float  # BIC's, for a parameter without a prior
    max_null_gain: float  # approximate maximum log-likelihood gain over all pairs of independent columns
    per_parent: float  # for the parent's linear term, and for its selection among all columns
    per_interaction: float
    per_scale_term: float
    noise_correction: float
    measurement_error_fraction: float  # of the dependence between two continuous columns, as a penalty on their edge
    tolerance: float  # the solver's, to which a penalised score is computed

    def compute_branching_parent_penalty(self, count_column_count: int) -> float:
        """Return the penalty of a parent in the branching model, which has one parameter and no spline error."""
        return max(self.per_parameter + math.log(count_column_count), self.max_null_gain)


def compute_penalties(row_count: int, column_count: int) -> Penalties:
    """Return the penalties for a table of `row_count` rows and `column_count` columns."""
    bic_penalty = math.log(row_count) / 2
    small_sample_factor = 1 + SMALL_SAMPLE_ROW_COUNT / row_count
    max_null_gain = (2 * math.log(column_count) + 1) * small_sample_factor
    min_penalty = MIN_PENALTY_PER_ROW * row_count
    return Penalties(
        per_parameter=bic_penalty,
        max_null_gain=max_null_gain,
        per_parent=max(bic_penalty + math.log(column_count) + 1, max_null_gain, min_penalty),
        per_interaction=max(INTERACTION_PENALTY, min_penalty),
        per_scale_term=max(SCALE_TERM_PENALTY, min_penalty),
        noise_correction=max(NOISE_CORRECTION_PENALTY, min_penalty),
        measurement_error_fraction=MEASUREMENT_ERROR_FRACTION,
        tolerance=BASE_FIT_TOLERANCE * max(row_count / BASIS_GROWTH_ROW_LIMIT, 1.0),
    )


def compute_branching_penalties(row_count: int, column_count: int) -> Penalties:
    """Return the penalties for the branching model alone, whose parent penalty is BIC's plus log(column_count)."""
    penalties = compute_penalties(row_count, column_count)._replace(max_null_gain=0.0)
    return penalties._replace(per_parent=penalties.compute_branching_parent_penalty(column_count))


def compute_frequency_penalty(column: Column) -> float:
    """Return the maximum log-likelihood of a column's level frequencies minus their log marginal likelihood.

    The prior is a symmetric Dirichlet. For a count it covers every integer in the range, observed or not.
    """
    level_counts = column.level_counts
    row_count = level_counts.sum()
    concentration = len(level_counts) / 2
    support_size = np.ptp(column.levels) + 1 if column.kind == "count" else len(level_counts)
    pseudo_count = concentration / support_size
    log_marginal_likelihood = special.gammaln(concentration) - special.gammaln(row_count + concentration)
    log_marginal_likelihood += np.sum(special.gammaln(level_counts + pseudo_count) - special.gammaln(pseudo_count))
    return float(level_counts @ np.log(level_counts / row_count) - log_marginal_likelihood)

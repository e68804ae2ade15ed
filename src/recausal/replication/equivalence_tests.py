"""Welch's test and the equivalence test (TOST) of a replicated mean against a published one, and their verdict."""

from typing import Protocol

import numpy as np
from scipy import stats

from recausal.replication.published import HIGHER_IS_BETTER_METRICS

SIGNIFICANCE_LEVEL = 0.05
MAX_ROUNDING_ERROR = 0.005  # The published means have two decimals.
RELATIVE_EQUIVALENCE_MARGIN = 0.2  # A fraction of the published error, which for F1 is 1 - F1.
MIN_EQUIVALENCE_MARGIN = 0.2  # In edges per graph. A relative margin would vanish for a mean near 0.


class ComparedEntry(Protocol):
    """A row of a summary joined with its published value. The attributes are columns of verdicts.csv."""

    exhibit: str  # The name of the published table.
    experiment: str
    setting: str
    method: str
    metric: str
    ours: float  # The replicated mean, followed by its standard deviation and sample size.
    sd: float
    problems: int
    paper: float  # The published mean, followed by its standard deviation and sample size.
    paper_sd: float
    paper_problems: int
    failures: int  # The number of failed fits.


def compute_equivalence_margin(entry: ComparedEntry) -> float:
    """Return the largest difference from the published mean that counts as equivalent, in the metric's units."""
    if entry.metric == "f1":
        return RELATIVE_EQUIVALENCE_MARGIN * (1 - entry.paper)
    return max(RELATIVE_EQUIVALENCE_MARGIN * entry.paper, MIN_EQUIVALENCE_MARGIN)


def _compute_critical_difference(entry: ComparedEntry, tail_probability: float) -> float:
    """Return the difference of means that is exceeded with `tail_probability`, by Welch's approximation.

    A single published run is assumed to have the standard deviation of the replicated runs.
    """
    is_single_run = entry.paper_problems == 1
    sample_sizes = np.array([entry.problems, entry.paper_problems])
    stds = np.nan_to_num([entry.sd, entry.sd if is_single_run else entry.paper_sd])
    mean_variances = stds**2 / sample_sizes
    if not mean_variances.any():
        return 0.0
    if is_single_run:
        degrees_of_freedom = entry.problems - 1
    else:
        degrees_of_freedom = mean_variances.sum() ** 2 / np.sum(mean_variances**2 / np.maximum(sample_sizes - 1, 1))
    return stats.t.isf(tail_probability, degrees_of_freedom) * np.sqrt(mean_variances.sum())


def is_significantly_different(entry: ComparedEntry, significance_level: float = SIGNIFICANCE_LEVEL) -> bool:
    """Return whether the two-sided Welch test rejects equal means, for any rounding of the published one."""
    min_difference = abs(entry.ours - entry.paper) - MAX_ROUNDING_ERROR
    return min_difference > _compute_critical_difference(entry, significance_level / 2)


def is_equivalent(entry: ComparedEntry) -> bool:
    """Return whether two one-sided tests both put the difference of means within the equivalence margin."""
    max_difference = abs(entry.ours - entry.paper) + MAX_ROUNDING_ERROR
    upper_bound = max_difference + _compute_critical_difference(entry, SIGNIFICANCE_LEVEL)
    return upper_bound <= compute_equivalence_margin(entry)


def is_worse(entry: ComparedEntry) -> bool:
    return (entry.ours > entry.paper) != (entry.metric in HIGHER_IS_BETTER_METRICS)


def compute_verdict(entry: ComparedEntry) -> str:
    """Return `replicates`, `better`, `worse` or `inconclusive`.

    A failed fit is scored as the empty graph, so a significant difference with failures is never favourable.
    """
    if is_significantly_different(entry) and entry.failures:
        return "worse" if is_worse(entry) else "inconclusive"
    if is_equivalent(entry):
        return "replicates"
    if is_significantly_different(entry):
        return "worse" if is_worse(entry) else "better"
    return "inconclusive"

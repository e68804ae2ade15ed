"""The cumulant method (Qiao et al. 2024): a skeleton by hill climbing, and directions from path cumulants."""

from dataclasses import dataclass
from math import comb
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import special

from recausal.data.table import Needs
from recausal.graph.equivalence import unorient_cycle_edges
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Estimator
from recausal.models.families.branching.fourier import compute_count_probabilities
from recausal.runtime.seeds import create_rng
from recausal.search.hill_climbing import run_hill_climbing
from recausal.search.local_score import FitCache, ParentSet
from recausal.stats.frequency_table import FrequencyTable
from recausal.stats.least_squares import SampleMoments

MAX_CUMULANT_ORDER = 4
RESAMPLE_COUNT = 50
RESAMPLE_FRACTION = 0.75


class BranchingBIC:
    """The local BIC score of a Poisson branching model: the exact likelihood at the least-squares estimates."""

    def __init__(self, frequency_table: FrequencyTable) -> None:
        self.frequency_table = frequency_table
        self.moments = SampleMoments(frequency_table)

    def __call__(self, node: int, parents: ParentSet) -> float:
        alpha, mu = self.moments.fit_regression(node, parents)
        if len(parents) == 1:  # A Poisson parent's variance is its mean.
            parent_mean = self.moments.means[parents[0]]
            alpha = self.moments.covariance[parents, node] / parent_mean
            mu = self.moments.means[node] - alpha[0] * parent_mean
        if mu <= 0 or np.any((alpha < 0) | (alpha > 1)):
            return -np.inf
        unique_rows, weights = self.frequency_table.compute_marginal((node, *parents))
        support = np.arange(unique_rows[:, 0].max() + 1)
        poisson_pmf = np.exp(support * np.log(mu) - mu - special.gammaln(support + 1))
        probabilities, _ = compute_count_probabilities(unique_rows, alpha, poisson_pmf[None])
        return weights @ np.log(probabilities) - len(parents) * np.log(self.moments.sample_size) / 2


def compute_path_cumulants(x: np.ndarray, y: np.ndarray, frequencies: np.ndarray, max_order: int) -> np.ndarray:
    """Return Lambda_k(X -> Y) at [k, sample], for k up to `max_order`.

    `frequencies` has shape (len(x), sample_count), and its column 0 is the original sample. The joint cumulants C_k
    of X and k copies of Y are the Taylor coefficients of E[X exp(tY)] / E[exp(tY)].
    """
    centred_x = x - x @ frequencies[:, 0]
    centred_y = y - y @ frequencies[:, 0]
    y_powers = centred_y ** np.arange(max_order + 1)[:, None]
    y_moments = y_powers @ frequencies
    cumulants = (y_powers * centred_x) @ frequencies
    lambdas = np.zeros_like(cumulants)
    for k in range(1, max_order + 1):
        cumulants[k] -= sum(comb(k, i) * cumulants[i] * y_moments[k - i] for i in range(k))
        lambdas[k] = cumulants[k] - special.stirling2(k, np.arange(k)) @ lambdas[:k]
    return lambdas


def find_highest_nonzero_order(lambdas: np.ndarray, tail_probability: float) -> int:
    """Return the last order of `lambdas` before the first whose bootstrap percentile interval contains zero."""
    for order in range(2, MAX_CUMULANT_ORDER + 1):
        lower_bound, upper_bound = np.quantile(lambdas[order, 1:], [tail_probability, 1 - tail_probability])
        if lower_bound <= 0 <= upper_bound:
            return order - 1
    return MAX_CUMULANT_ORDER


@dataclass(kw_only=True, eq=False)
class Cumulant(Estimator):
    """The cumulant method. Each edge gets the direction whose nonzero path cumulants have the higher order.

    `tail` is the probability in each tail of the bootstrap interval that tests a path cumulant against zero.
    """

    tail: float = 0.04

    needs: ClassVar[Needs] = Needs("counts", most_columns=100)

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        frequency_table = FrequencyTable.from_rows(values)
        dag = run_hill_climbing(FitCache(BranchingBIC(frequency_table)), constraints, self.jobs)
        graph = dag | dag.T
        orders = np.zeros(dag.shape, int)
        audit_records = []
        for i, j in np.argwhere(np.triu(graph)).tolist():
            pair_table = frequency_table.compute_marginal((i, j))
            rng = create_rng(self.seed, i, j)
            frequencies = pair_table.draw_bootstrap_frequencies(RESAMPLE_COUNT, RESAMPLE_FRACTION, rng)
            counts = dict(zip((i, j), pair_table.rows.T))
            direction_scores = []
            for cause, effect in ((i, j), (j, i)):
                lambdas = compute_path_cumulants(counts[cause], counts[effect], frequencies, MAX_CUMULANT_ORDER + 1)
                order = find_highest_nonzero_order(lambdas, self.tail)
                orders[cause, effect] = order
                tie_breaker = lambdas[order + 1, 0] if order > 1 else 0.0
                direction_scores.append((order, tie_breaker))
                edge = {"cause": self.names_[cause], "effect": self.names_[effect]}
                audit_records.append(edge | {"order": order, "lambdas": lambdas[1:, 0].tolist()})
            forward_score, reverse_score = direction_scores
            graph[i, j] = forward_score >= reverse_score
            graph[j, i] = reverse_score >= forward_score
        edge_statistics = {"order": orders, "reverse_order": orders.T}
        return Finding(unorient_cycle_edges(graph), edge_statistics, {"cumulants": pd.DataFrame(audit_records)})

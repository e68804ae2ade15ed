"""A conditional probability table: a discrete node has one distribution per configuration of its discrete parents.

Their prior is a Dirichlet centred on the node's level frequencies. Its concentration maximises the marginal likelihood.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from recausal.data.column import Column
from recausal.models.design.aggregated_table import AggregatedTable
from recausal.models.design.local_fit import EMPTY_INTERACTION_GAINS, LocalFit
from recausal.models.families.base import REJECTED_FIT, Family
from recausal.models.families.discrete_distribution import DiscreteDistribution
from recausal.models.penalties import compute_frequency_penalty
from recausal.runtime.jit import jit_entry, jit_internal
from recausal.search.local_score import ParentSet, toggle_parents
from recausal.stats.frequency_table import aggregate_duplicate_rows

CONCENTRATION_GRID = 2.0 ** np.arange(-3, 12)  # in rows
INITIAL_CONCENTRATION_INDEX = 6
MAX_SCORE_DEFICIT = 5.0  # nats. One change of parents would not make up a larger deficit against another family.


@jit_internal
def _compute_log_marginal_likelihood(
    unique_rows: np.ndarray,
    row_counts: np.ndarray,
    configuration_counts: np.ndarray,
    level_proportions: np.ndarray,
    concentration: float,
) -> float:
    """Return the Dirichlet-multinomial log probability of `unique_rows`, whose first column is the node's level."""
    log_probability = len(configuration_counts) * math.lgamma(concentration)
    for configuration_count in configuration_counts:
        log_probability -= math.lgamma(concentration + configuration_count)
    for row_index, row_count in enumerate(row_counts):
        pseudo_count = concentration * level_proportions[unique_rows[row_index, 0]]
        log_probability += math.lgamma(pseudo_count + row_count) - math.lgamma(pseudo_count)
    return log_probability


@jit_entry
def optimise_concentration(
    level_indices: np.ndarray, weights: np.ndarray, column_indices: np.ndarray, level_proportions: np.ndarray
) -> tuple[float, float]:
    """Return the best concentration on the grid, by hill climbing, and its log marginal likelihood.

    `level_indices` has shape (row_count, column_count). `column_indices` lists the node and then its parents.
    """
    unique_rows, row_counts = aggregate_duplicate_rows(level_indices, weights, column_indices)
    configuration_counts = aggregate_duplicate_rows(unique_rows, row_counts, np.arange(1, len(column_indices)))[1]
    best_index = INITIAL_CONCENTRATION_INDEX
    best_value = _compute_log_marginal_likelihood(
        unique_rows, row_counts, configuration_counts, level_proportions, CONCENTRATION_GRID[best_index]
    )
    for step in (1, -1):
        while 0 <= best_index + step < len(CONCENTRATION_GRID):
            value = _compute_log_marginal_likelihood(
                unique_rows, row_counts, configuration_counts, level_proportions, CONCENTRATION_GRID[best_index + step]
            )
            if value <= best_value:
                break
            best_index += step
            best_value = value
    return CONCENTRATION_GRID[best_index], best_value


class ProbabilityTableDistribution(DiscreteDistribution):
    """The posterior mean of the node's level probabilities for each configuration of its parents."""

    family = "full table"

    def __init__(self, column: Column, parent_columns: Sequence[Column], concentration: float, evidence: float) -> None:
        super().__init__(column, parent_columns, evidence, True)
        self.concentration = concentration
        parent_levels = pd.MultiIndex.from_arrays([parent.level_indices for parent in parent_columns])
        configuration_indices, self.parent_configurations = parent_levels.factorize()
        # The last row serves any configuration that was not observed.
        counts = np.zeros((len(self.parent_configurations) + 1, len(column.levels)))
        np.add.at(counts, (configuration_indices, column.level_indices), 1)
        counts += concentration * column.level_counts / len(column.level_indices)
        self.probability_table = counts / counts.sum(axis=1, keepdims=True)

    def compute_probabilities(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        level_indices = [
            parent.find_nearest_level_indices(values) for parent, values in zip(self.parent_columns, parent_values)
        ]
        return self.probability_table[self.parent_configurations.get_indexer(pd.MultiIndex.from_arrays(level_indices))]

    def describe_parameters(self) -> list[dict]:
        estimates = {
            "observed parent configurations": len(self.parent_configurations),
            "Dirichlet concentration": self.concentration,
        }
        return [{"parameter": name, "estimate": float(value)} for name, value in estimates.items()]


class ProbabilityTableFamily(Family):
    """The conditional probability table of the discrete `node`."""

    def __init__(self, table: AggregatedTable, columns: Sequence[Column], node: int) -> None:
        self.table = table
        self.columns = columns
        self.node = node
        self.level_proportions = columns[node].level_counts / table.basis_cache.row_count
        self.frequency_penalty = compute_frequency_penalty(columns[node])

    def _fit_concentration(self, parents: ParentSet) -> tuple[float, float]:
        """Return the best concentration given `parents`, and its log marginal likelihood."""
        column_indices = np.array((self.node, *parents))
        return optimise_concentration(
            self.table.level_indices, self.table.weights, column_indices, self.level_proportions
        )

    def supports(self, parents: ParentSet) -> bool:
        return bool(parents) and bool(self.table.discrete_mask[list(parents)].all())

    def fit(self, parents: ParentSet, incumbent: float = -math.inf) -> LocalFit:
        _, log_marginal_likelihood = self._fit_concentration(parents)
        if log_marginal_likelihood - self.frequency_penalty < incumbent - MAX_SCORE_DEFICIT:
            return REJECTED_FIT
        toggle_gains = np.full(len(self.columns), -np.inf)
        for column_index in np.flatnonzero(self.table.discrete_mask).tolist():
            if column_index != self.node:
                _, toggled_value = self._fit_concentration(toggle_parents(parents, column_index))
                toggle_gains[column_index] = toggled_value - log_marginal_likelihood
        return LocalFit(log_marginal_likelihood - self.frequency_penalty, True, toggle_gains, EMPTY_INTERACTION_GAINS)

    def build_distribution(self, parents: ParentSet) -> ProbabilityTableDistribution:
        parent_columns = [self.columns[parent] for parent in parents]
        return ProbabilityTableDistribution(self.columns[self.node], parent_columns, *self._fit_concentration(parents))

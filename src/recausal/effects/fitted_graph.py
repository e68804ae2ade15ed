"""A likelihood estimator's graph, nodes and rows, as the effect estimators need them."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pandas as pd

from recausal.effects.contrasts import OutcomeMeasure, VariableScale
from recausal.effects.regression_adjustment import AdjustmentRegression, RegressorBasis
from recausal.graph.mixed_graph import build_adjacency_from_parents
from recausal.methods.likelihood.estimator import LikelihoodEstimator
from recausal.models.families.discrete_distribution import DiscreteDistribution
from recausal.runtime.errors import InputError

MAX_ROW_COUNT = 50_000  # The rows are in random order. More would narrow an interval below the model's own error.
MIN_ROW_COUNT = 10


class FittedGraph:
    """The fitted DAG of `estimator`, whose input was `data`. A variable is an index into `names`."""

    def __init__(self, estimator: LikelihoodEstimator, data: pd.DataFrame) -> None:
        self.names = estimator.names_
        self.seed = estimator.seed
        self.observed_masks = estimator.dataset_.observed_masks
        self.row_clusters = estimator.row_clusters_
        self.nodes = [estimator.nodes_[name] for name in self.names]
        self.columns = [node.column for node in self.nodes]
        self.parents = [[self.names.index(name) for name in node.parents] for node in self.nodes]
        self.dag = build_adjacency_from_parents(self.parents)
        self.constraints = estimator.build_constraints(self.names)
        self.exogenous_mask = estimator.compute_exogenous_mask(self.names)
        self.get_scale: Callable[[int], VariableScale] = cache(
            lambda variable: VariableScale(self.columns[variable], data[self.names[variable]])
        )
        self.get_basis: Callable[[int], RegressorBasis] = cache(lambda variable: RegressorBasis(self.columns[variable]))
        self.fixed_effect_bases = list(map(RegressorBasis, self.row_clusters.fixed_effect_columns))

    def find_observed_rows(self, cause: int, effect: int) -> np.ndarray:
        """Return the indices of up to MAX_ROW_COUNT rows in which both variables were observed."""
        row_indices = np.flatnonzero(self.observed_masks[cause] & self.observed_masks[effect])
        if len(row_indices) < MIN_ROW_COUNT or not np.ptp(self.columns[cause].level_indices[row_indices]):
            raise InputError(f"Too few rows have both {self.names[cause]!r} and {self.names[effect]!r}.")
        return row_indices[:MAX_ROW_COUNT]

    def get_values(self, variable: int, row_indices: np.ndarray) -> np.ndarray:
        """Return the observed or imputed values of `variable` at `row_indices`."""
        column = self.columns[variable]
        return column.levels[column.level_indices[row_indices]]

    def build_regression(self, cause: int, covariates: Iterable[int], row_indices: np.ndarray) -> AdjustmentRegression:
        """Return the regression on `cause` and `covariates`.

        Groups are fixed effects if the cause varies within the median group, and otherwise clusters.
        """
        cause_levels = pd.Series(self.columns[cause].level_indices[row_indices])
        fixed_effect_bases = [
            basis
            for basis in self.fixed_effect_bases
            if cause_levels.groupby(basis.column.level_indices[row_indices]).nunique().median() > 1
        ]
        clusters = self.row_clusters
        cluster_indices = clusters.residual_cluster_indices if fixed_effect_bases else clusters.cluster_indices
        if cluster_indices is not None:
            cluster_indices = cluster_indices[row_indices]
        adjustment_bases = [*map(self.get_basis, covariates), *fixed_effect_bases]
        return AdjustmentRegression(self.get_basis(cause), adjustment_bases, row_indices, cluster_indices)

    def predict_outcome_means(
        self, effect: int, outcome: OutcomeMeasure, parent_values: list[np.ndarray], row_count: int
    ) -> np.ndarray:
        """Return the mean of `outcome` under the fitted node of `effect`, with shape (row_count,)."""
        node = self.nodes[effect]
        if isinstance(node, DiscreteDistribution):
            return node.compute_probabilities(parent_values, row_count) @ outcome.compute_values(node.column.levels)
        # Other families, such as the branching one, leave the probability of a single level to the regression.
        return node.compute_means(parent_values, row_count) if outcome.level is None else np.zeros(row_count)

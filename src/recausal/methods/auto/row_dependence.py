"""The subsets of rows on which an edge is validated when rows are autocorrelated or grouped.

Dependence inflates an edge's evidence only if both its ends have it. The rows are then thinned until the inflation is
small. Scaling the evidence would not suffice, since a flexible model can overfit a slow series or a few groups.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from recausal.data.column import Column
from recausal.data.column_validation import MAX_CATEGORY_COUNT
from recausal.data.dataset import Dataset
from recausal.methods.likelihood.result import RowClusters
from recausal.models.design.level_basis import build_basis
from recausal.search.local_score import ParentSet
from recausal.search.order_moves import NodePair
from recausal.stats.autocorrelation import MIN_MEAN_RUN_LENGTH, compute_autocorrelations, find_autocorrelated_columns
from recausal.stats.ranks import compute_standardised_ranks

MAX_EXCESS_VARIANCE_FRACTION = 0.5  # by which dependence may raise the variance of a null correlation
MAX_INTRACLASS_CORRELATION = 0.95  # Above it, a column is nearly constant within groups.
TIME_BLOCK_COUNT = 20


class ValidationSubset(NamedTuple):
    """The rows on which an edge is rescored, and the categorical columns that become parents of both its ends."""

    row_mask: np.ndarray
    fixed_effect_columns: tuple[Column, ...] = ()

    @property
    def variance_inflation(self) -> float:
        """The factor by which dependence may still inflate a likelihood gain after thinning."""
        return 1.0 if self.row_mask.all() else 1 + MAX_EXCESS_VARIANCE_FRACTION


def _compute_variance_inflation(first_autocorrelations: np.ndarray, second_autocorrelations: np.ndarray) -> float:
    """Return the variance of the correlation of two independent series, relative to white noise (Bartlett 1935)."""
    lag_count = min(len(first_autocorrelations), len(second_autocorrelations))
    return max(1 + 2 * first_autocorrelations[:lag_count] @ second_autocorrelations[:lag_count], 1.0)


def build_categorical_column(labels: np.ndarray) -> Column:
    """Return an unnamed categorical column, whose most frequent label is level 0."""
    return Column.from_labels(None, "category", pd.Series(labels))


def _compute_within_group_ranks(group_indices: np.ndarray) -> np.ndarray:
    """Return the number of earlier rows in each row's group."""
    return pd.Series(group_indices).groupby(group_indices).cumcount().to_numpy()


class SerialDependence:
    """The autocorrelations of a dataset's columns in the order of the user's table, within any groups."""

    def __init__(self, dataset: Dataset, group_column: Column | None) -> None:
        self.columns = dataset.columns
        self.group_indices = np.zeros(dataset.row_count, int) if group_column is None else group_column.level_indices
        self.time_order = np.lexsort((dataset.source_row_indices, self.group_indices))
        columns = self.columns if group_column is None else (*self.columns, group_column)
        ordered_columns = [column.select_rows(self.time_order) for column in columns]
        self.autocorrelations = {
            node: compute_autocorrelations(self._demean_in_time_order(compute_standardised_ranks(self.columns[node])))
            for node in find_autocorrelated_columns(ordered_columns)
            if node < dataset.column_count
        }

    @property
    def autocorrelated_names(self) -> set[Hashable]:
        return {self.columns[node].name for node in self.autocorrelations}

    def _demean_in_time_order(self, values: np.ndarray) -> np.ndarray:
        group_means = pd.Series(values).groupby(self.group_indices).transform("mean").to_numpy()
        return (values - group_means)[self.time_order]

    def _build_regressors(self, node: int) -> np.ndarray:
        """Return the linear term of a column, or the basis of a categorical one, with one row per time step."""
        column = self.columns[node]
        basis = build_basis(column)
        level_values = basis(column.levels)[:, : 1 if basis.has_linear_term else None]
        regressors = (np.append(values, np.nan)[column.level_indices] for values in level_values.T)
        return np.column_stack([self._demean_in_time_order(regressor) for regressor in regressors])

    def _compute_residual_variance_inflation(self, effect: int, cause: int, other_parents: ParentSet) -> float:
        """Return the variance inflation between `cause` and the residuals of a linear regression of `effect`."""
        response = self._build_regressors(effect)[:, 0]
        design = np.hstack([self._build_regressors(parent) for parent in (cause, *other_parents)])
        complete_mask = np.isfinite(response) & np.isfinite(design).all(axis=1)
        if not complete_mask.any():
            return np.inf
        residuals = response - design @ np.linalg.lstsq(design[complete_mask], response[complete_mask])[0]
        return _compute_variance_inflation(self.autocorrelations[cause], compute_autocorrelations(residuals))

    def compute_thinning_mask(self, edge: NodePair, cause_parents: ParentSet, effect_parents: ParentSet) -> np.ndarray:
        """Return a mask of rows that are far enough apart to validate `edge`, given its ends' other parents."""
        cause, effect = edge
        if cause not in self.autocorrelations or effect not in self.autocorrelations:
            return np.ones(len(self.time_order), bool)
        marginal_inflation = _compute_variance_inflation(self.autocorrelations[cause], self.autocorrelations[effect])
        # One end may only inherit its autocorrelation. A spurious fit also lowers the residuals', hence the square.
        residual_inflation = min(
            self._compute_residual_variance_inflation(effect, cause, effect_parents),
            self._compute_residual_variance_inflation(cause, effect, cause_parents),
        )
        block_length = 1 + (min(marginal_inflation, residual_inflation**2) - 1) / MAX_EXCESS_VARIANCE_FRACTION
        # Keep a random row of each block, since a fixed step could coincide with a period of the table.
        return _compute_within_group_ranks(np.argsort(self.time_order) // round(block_length)) == 0


def _compute_intraclass_correlation(column: Column, group_indices: np.ndarray) -> float:
    """Return the mean product of standardised ranks over the pairs of rows in one group, clipped to [0, 1]."""
    ranks = np.nan_to_num(compute_standardised_ranks(column))
    group_sums = np.bincount(group_indices, ranks)
    group_sizes = np.bincount(group_indices, column.observed_mask)
    pair_count = max(group_sizes @ (group_sizes - 1), 1)
    return float(np.clip((group_sums @ group_sums - ranks @ ranks) / pair_count, 0, 1))


class RowDependence:
    """The serial and within-group dependence of a dataset before imputation, whose rows are in random order."""

    def __init__(self, dataset: Dataset) -> None:
        self.row_count = dataset.row_count
        self.group_column = None if dataset.group_indices is None else build_categorical_column(dataset.group_indices)
        self.serial_dependence = SerialDependence(dataset, self.group_column)
        if self.group_column:
            group_indices = self.group_column.level_indices
            self.intraclass_correlations = [
                _compute_intraclass_correlation(column, group_indices) for column in dataset.columns
            ]
            self.within_group_ranks = _compute_within_group_ranks(group_indices)

    @property
    def has_dependent_rows(self) -> bool:
        return bool(self.group_column or self.serial_dependence.autocorrelations)

    def build_row_clusters(self, latent_cluster_indices: np.ndarray | None) -> RowClusters:
        """Return the clusters and fixed effects for confidence intervals. Long time blocks count as independent."""
        time_block_indices = None
        if self.serial_dependence.autocorrelations:
            time_block_indices = np.argsort(self.serial_dependence.time_order) * TIME_BLOCK_COUNT // self.row_count
        fixed_effects = () if latent_cluster_indices is None else (build_categorical_column(latent_cluster_indices),)
        if not self.group_column:
            return RowClusters(time_block_indices, fixed_effects, time_block_indices)
        group_indices = self.group_column.level_indices
        if len(self.group_column.levels) <= min(MAX_CATEGORY_COUNT, self.row_count / MIN_MEAN_RUN_LENGTH):
            return RowClusters(group_indices, (*fixed_effects, self.group_column), time_block_indices)
        return RowClusters(group_indices, fixed_effects, group_indices)

    def build_validation_subsets(
        self, edge: NodePair, cause_parents: ParentSet, effect_parents: ParentSet
    ) -> list[ValidationSubset]:
        """Return the subsets that can support `edge`: a few rows of each group, or large groups with fixed effects."""
        thinning_mask = self.serial_dependence.compute_thinning_mask(edge, cause_parents, effect_parents)
        if not self.group_column:
            return [ValidationSubset(thinning_mask)]
        correlations = [self.intraclass_correlations[node] for node in edge]
        between_group_mask = self.within_group_ranks * np.prod(correlations) <= MAX_EXCESS_VARIANCE_FRACTION
        if between_group_mask.all():
            return [ValidationSubset(thinning_mask)]
        large_group_mask = self.group_column.level_counts >= MIN_MEAN_RUN_LENGTH
        large_group_mask &= self.group_column.levels < MAX_CATEGORY_COUNT  # Levels are numbered by decreasing size.
        if not large_group_mask.any() or max(correlations) > MAX_INTRACLASS_CORRELATION:
            return [ValidationSubset(between_group_mask)]
        within_group_mask = thinning_mask & large_group_mask[self.group_column.level_indices]
        return [ValidationSubset(between_group_mask), ValidationSubset(within_group_mask, (self.group_column,))]

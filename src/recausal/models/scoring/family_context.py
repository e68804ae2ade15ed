"""The precomputed statistics that all families of one dataset share."""

import numpy as np

from recausal.data.dataset import Dataset
from recausal.models.design.aggregated_table import build_aggregated_table
from recausal.models.families.base import Family
from recausal.models.families.branching.family import (
    BranchingCountModel,
    BranchingFamily,
    EmbeddedBranchingFamily,
    is_branching_candidate,
)
from recausal.models.families.post_nonlinear.family import PostNonlinearModel
from recausal.models.penalties import Penalties
from recausal.models.scoring.measurement_error import compute_squared_correlations
from recausal.runtime.thread_pool import ParallelMap


class FamilyContext:
    """A complete dataset with its bases, Gram matrix and frequency tables. It fits no model.

    `branching_model` has the columns at `count_column_indices`, and is None if there are fewer than two of them.
    """

    def __init__(self, dataset: Dataset, penalties: Penalties, parallel_map: ParallelMap = map) -> None:
        self.dataset = dataset
        self.penalties = penalties
        self.post_nonlinear_model = PostNonlinearModel(dataset, penalties, parallel_map, use_extensions=True)
        self.covariates = self.post_nonlinear_model.table.covariates
        basis_cache = self.post_nonlinear_model.table.basis_cache
        self.aggregated_table = build_aggregated_table(dataset.columns, basis_cache)
        self.squared_correlations = compute_squared_correlations(basis_cache)
        self.chi_squares = dataset.row_count * self.squared_correlations.sum(axis=(1, 3))
        np.fill_diagonal(self.chi_squares, 0)
        self.count_column_indices = [
            index for index, column in enumerate(dataset.columns) if is_branching_candidate(column)
        ]
        self.branching_model = None
        if len(self.count_column_indices) >= 2:
            counts = dataset.select_columns(self.count_column_indices)
            self.branching_model = BranchingCountModel(counts, penalties, cache_fits=True)

    def rank_associated_columns(self, node: int) -> list[int]:
        """Return the other columns' indices, by decreasing chi-square of their association with `node`."""
        return [index for index in np.argsort(-self.chi_squares[node]).tolist() if index != node]

    def create_branching_family(self, family_type: type[BranchingFamily], node: int) -> Family:
        """Return the branching family of `node`, or its surrogate, with the dataset's indices."""
        assert self.branching_model is not None
        family = family_type(self.branching_model, self.count_column_indices.index(node))
        return EmbeddedBranchingFamily(family, self.count_column_indices, self.dataset.column_count)

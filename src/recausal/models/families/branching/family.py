"""The Poisson branching model as a family, and its least-squares surrogate."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from recausal.data.column import Column
from recausal.data.dataset import Dataset
from recausal.models.design.local_fit import EMPTY_INTERACTION_GAINS, LocalFit
from recausal.models.families.base import Family
from recausal.models.families.branching.distribution import BranchingDistribution
from recausal.models.families.branching.fit import BranchingFit, fit_branching_node
from recausal.models.families.branching.noise import POISSON
from recausal.models.families.fitted_node import FittedNode
from recausal.models.penalties import Penalties
from recausal.search.local_score import FitCache, ParentSet
from recausal.stats.frequency_table import FrequencyTable
from recausal.stats.least_squares import LeastSquaresFit, SampleMoments, fit_least_squares

MAX_DISPERSION_INDEX = 20.0  # variance / mean. Above it a count is nearly continuous, and its convolutions are slow.


def is_branching_candidate(column: Column) -> bool:
    """Return whether `column` is a count that is not too overdispersed for the branching model."""
    if column.kind != "count":
        return False
    mean = np.average(column.levels, weights=column.level_counts)
    variance = np.average((column.levels - mean) ** 2, weights=column.level_counts)
    return variance <= MAX_DISPERSION_INDEX * mean


class BranchingCountModel:
    """The statistics that all branching fits of a dataset of counts share.

    With `cache_fits`, each local fit is computed once, for a model that several scores use.
    """

    def __init__(self, dataset: Dataset, penalties: Penalties, cache_fits: bool = False) -> None:
        self.columns = dataset.columns
        counts = np.column_stack([column.levels.astype(np.int32)[column.level_indices] for column in self.columns])
        self.frequency_table = FrequencyTable.from_rows(counts)
        self.moments = SampleMoments(self.frequency_table)
        self.parameter_penalty = penalties.per_parameter
        self.get_local_fit: Callable[[int, ParentSet], LocalFit] = (
            FitCache(self._compute_local_fit) if cache_fits else self._compute_local_fit
        )

    def fit_least_squares(self, node: int, parents: ParentSet) -> LeastSquaresFit:
        """Return the linear regression of `node` on `parents`."""
        return fit_least_squares(self.moments.covariance, self.moments.sample_size, node, np.array(parents, np.int64))

    def fit_node(self, node: int, parents: ParentSet, regression: LeastSquaresFit) -> BranchingFit:
        """Return the maximum-likelihood fit, started from the slopes of `regression`."""
        column_indices = np.array((node, *parents))
        return fit_branching_node(*self.frequency_table, column_indices, regression.slopes, self.parameter_penalty)

    def _compute_local_fit(self, node: int, parents: ParentSet) -> LocalFit:
        """Return the fit, with additions screened by least squares and removals by Wald's test."""
        regression = self.fit_least_squares(node, parents)
        fit = self.fit_node(node, parents, regression)
        toggle_gains = regression.toggle_gains
        toggle_gains[list(parents)] = -(fit.theta[:-2] ** 2) / fit.variances[:-2] / 2
        dispersion_penalty = self.parameter_penalty * (fit.noise_type != POISSON)
        return LocalFit(fit.log_likelihood - dispersion_penalty, fit.converged, toggle_gains, EMPTY_INTERACTION_GAINS)


class BranchingFamily(Family):
    """A count that is the sum of its parents' thinned counts and noise. Its score omits the noise mean's penalty."""

    def __init__(self, model: BranchingCountModel, node: int) -> None:
        self.model = model
        self.node = node

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        return self.model.get_local_fit(self.node, parents)

    def build_distribution(self, parents: ParentSet) -> BranchingDistribution:
        fit = self.model.fit_node(self.node, parents, self.model.fit_least_squares(self.node, parents))
        parent_columns = [self.model.columns[parent] for parent in parents]
        return BranchingDistribution(self.model.columns[self.node], parent_columns, fit, fit.log_likelihood)


class LeastSquaresSurrogate(BranchingFamily):
    """A linear model with Gaussian noise, which has the branching model's conditional mean."""

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        regression = self.model.fit_least_squares(self.node, parents)
        return LocalFit(regression.log_likelihood, True, regression.toggle_gains, EMPTY_INTERACTION_GAINS)


class EmbeddedBranchingFamily(Family):
    """A branching family of the count columns of a mixed dataset, with that dataset's indices and constants.

    The family's model has the columns at `count_column_indices`, out of `column_count` in all.
    """

    def __init__(self, family: BranchingFamily, count_column_indices: Sequence[int], column_count: int) -> None:
        self.family = family
        self.count_column_indices = list(count_column_indices)
        self.model_index_by_column = {column: index for index, column in enumerate(count_column_indices)}
        self.column_count = column_count

    def _to_model_indices(self, parents: ParentSet) -> ParentSet:
        return tuple(self.model_index_by_column[parent] for parent in parents)

    def supports(self, parents: ParentSet) -> bool:
        return all(parent in self.model_index_by_column for parent in parents)

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        fit = self.family.fit(self._to_model_indices(parents))
        toggle_gains = np.full(self.column_count, -inf)
        toggle_gains[self.count_column_indices] = fit.toggle_gains
        noise_mean_penalty = self.family.model.parameter_penalty
        return LocalFit(
            fit.log_marginal_likelihood - noise_mean_penalty, fit.converged, toggle_gains, EMPTY_INTERACTION_GAINS
        )

    def build_distribution(self, parents: ParentSet) -> FittedNode:
        return self.family.build_distribution(self._to_model_indices(parents))

    def get_parent_penalty(self, penalties: Penalties) -> float:
        return penalties.compute_branching_parent_penalty(len(self.count_column_indices))

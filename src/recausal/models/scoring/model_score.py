"""The local score of every likelihood method: the best family's log marginal likelihood, minus the penalties."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from recausal.data.dataset import Dataset
from recausal.graph.knowledge import Constraints
from recausal.models.design.local_fit import LocalFit
from recausal.models.families.base import (
    Family,
    get_log_marginal_likelihood,
    merge_local_fits,
    offset_log_marginal_likelihood,
)
from recausal.models.families.fitted_node import FittedNode
from recausal.models.penalties import Penalties
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import FitCache, FitKey, ParentSet, ScoredParentSet, build_scored_parent_set
from recausal.search.order_search import SearchResult, SearchSettings, find_graph

type FamilyLookup = Callable[[int, ParentSet], Sequence[Family]]

# By how many nats screening may underestimate the gain of a change. A surrogate score only has to be approximate.
SCREENING_MARGIN = 3.5
BRANCHING_SCREENING_MARGIN = 3.0
SURROGATE_SCREENING_MARGIN = 0.0


def _subtract_parent_penalties(fit: LocalFit, parents: ParentSet, penalty_by_column: np.ndarray) -> LocalFit:
    """Return `fit` with an additional penalty for each parent. `penalty_by_column` has shape (column_count,)."""
    parent_indices = list(parents)
    gain_changes = -penalty_by_column
    gain_changes[parent_indices] *= -1
    log_marginal_likelihood = fit.log_marginal_likelihood - gain_changes[parent_indices].sum()
    return LocalFit(log_marginal_likelihood, fit.converged, fit.toggle_gains + gain_changes, fit.interaction_gains)


def fit_family(family: Family, parents: ParentSet, penalties: Penalties, incumbent: float = -inf) -> LocalFit:
    """Return the family's fit, adjusted so that `penalties.per_parent` is the remaining penalty of each parent."""
    fit = family.fit(parents, incumbent)
    excess_penalty = family.get_parent_penalty(penalties) - penalties.per_parent
    if not excess_penalty:
        return fit
    if not fit.toggle_gains.size:
        return offset_log_marginal_likelihood(fit, -excess_penalty * len(parents))
    return _subtract_parent_penalties(fit, parents, np.full(len(fit.toggle_gains), excess_penalty))


class LocalScore:
    """A cached, pure score of a node given its parents, in nats.

    Parameters
    ----------
    get_families : callable
        Returns the families that compete for a node and its parents. The first must support those parents.
    penalties : Penalties
        The dataset's penalties.
    screening_margin : float
        A change of parents is proposed if its screened gain exceeds minus this margin.
    edge_penalties : ndarray of shape (column_count, column_count), optional
        A symmetric additional penalty for each edge.
    """

    def __init__(
        self,
        get_families: FamilyLookup,
        penalties: Penalties,
        screening_margin: float,
        edge_penalties: np.ndarray | None = None,
    ) -> None:
        self.get_families = get_families
        self.penalties = penalties
        self.screening_margin = screening_margin
        penalty_rows = () if edge_penalties is None else edge_penalties
        self.edge_penalties_by_node = {node: row for node, row in enumerate(penalty_rows) if row.any()}
        self.best_families: dict[FitKey, Family] = {}  # only where several compete
        self.score_parents = FitCache(self._compute_score)

    def _fit_best_family(self, node: int, parents: ParentSet, families: Sequence[Family]) -> LocalFit:
        """Return the merged fit of the families that support `parents`, and record the best of them."""
        fits = []
        incumbent = -inf
        for family in families:
            if family.supports(parents):
                fits.append(fit := fit_family(family, parents, self.penalties, incumbent))
                if len(fits) == 1 or get_log_marginal_likelihood(fit) > incumbent:
                    incumbent = get_log_marginal_likelihood(fit)
                    self.best_families[node, parents] = family
        return merge_local_fits(fits)

    def _compute_score(self, node: int, parents: ParentSet) -> ScoredParentSet:
        """Return the penalised score, with the changes of parents that are worth fitting."""
        penalties = self.penalties
        families = self.get_families(node, parents)
        if len(families) == 1:
            fit = fit_family(families[0], parents, penalties)
        else:
            fit = self._fit_best_family(node, parents, families)
        if node in self.edge_penalties_by_node:
            fit = _subtract_parent_penalties(fit, parents, self.edge_penalties_by_node[node])
        interaction_moves = []
        for *pair, gain in fit.interaction_gains.tolist():
            new_parents = tuple(int(column_index) for column_index in pair if column_index not in parents)
            net_gain = gain - len(new_parents) * penalties.per_parent - penalties.per_interaction
            interaction_moves.append((net_gain, new_parents))
        score = fit.log_marginal_likelihood - penalties.per_parent * len(parents)
        return build_scored_parent_set(
            score,
            fit.converged,
            parents,
            fit.toggle_gains,
            penalties.per_parent,
            self.screening_margin,
            interaction_moves,
        )

    def build_distribution(self, node: int, parents: ParentSet) -> FittedNode:
        """Return the best family's fitted distribution, whose `evidence` is the score."""
        score = self.score_parents(node, parents).score
        family = self.best_families.get((node, parents)) or self.get_families(node, parents)[0]
        distribution = family.build_distribution(parents)
        distribution.evidence = score
        return distribution


class ScoringModel(NamedTuple):
    """The inputs of a graph search on one dataset."""

    dataset: Dataset
    score: LocalScore
    surrogate_score: LocalScore  # a fast approximation, which finds the initial order
    initial_graph: np.ndarray | None = None  # a good DAG, if the selection of families has produced one


def search_graph(
    model: ScoringModel, constraints: Constraints, settings: SearchSettings, parallel_map: ParallelMap
) -> SearchResult:
    """Return the best graph that the order search finds for the scores of `model`."""
    return find_graph(
        model.score.score_parents,
        model.surrogate_score.score_parents,
        constraints,
        settings,
        parallel_map,
        model.initial_graph,
    )

"""Stochastic imputation of missing values: chained equations first, then Gibbs sampling under a graph.

An imputed value is rounded to the nearest level of its column.
"""

from collections.abc import Sequence

import numpy as np

from recausal.data.column import Column
from recausal.data.dataset import Dataset
from recausal.graph.algorithms import compute_topological_order
from recausal.graph.knowledge import Constraints
from recausal.models.families.fitted_node import FittedNode
from recausal.models.penalties import Penalties
from recausal.models.scoring.family_selection import build_mixed_scores, build_subset_score
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet, get_parent_sets
from recausal.search.parent_selection import ParentSelector

CHAINED_EQUATION_PASS_COUNT = 2
MAX_PREDICTOR_COUNT = 6
PROPOSAL_COUNT = 10  # per missing value, including its current imputation
CHUNK_ROW_COUNT = 20_000


def impute_from_marginal(column: Column, rng: np.random.Generator) -> Column:
    """Return `column` with each missing value drawn from its observed values."""
    observed_mask = column.observed_mask
    level_indices = column.level_indices.copy()
    level_indices[~observed_mask] = rng.choice(level_indices[observed_mask], np.sum(~observed_mask))
    return column._replace(level_indices=level_indices)


def _select_predictors(dataset: Dataset, penalties: Penalties, parallel_map: ParallelMap) -> list[ParentSet]:
    """Return the best predictors of each column among all the others, by the surrogate score."""
    surrogate_score = build_mixed_scores(dataset, penalties, parallel_map).surrogate_score
    constraints = Constraints.create_unconstrained(dataset.column_count)
    select_parents = ParentSelector(surrogate_score.score_parents, constraints, MAX_PREDICTOR_COUNT)
    return list(parallel_map(lambda node: select_parents(node, (), lambda _: True), range(dataset.column_count)))


def _impute_from_predictors(dataset: Dataset, node: int, predictors: ParentSet, rng: np.random.Generator) -> Dataset:
    """Return `dataset` with the missing values of `node` drawn from a model that is fitted to its observed rows."""
    observed_mask = dataset.observed_masks[node]
    column_indices = dataset.find_non_constant_columns([node, *predictors], observed_mask)
    score = build_subset_score(dataset, column_indices, observed_mask)
    distribution = score.build_distribution(0, tuple(range(1, len(column_indices))))
    predictor_values = [dataset.columns[index].select_rows(~observed_mask).values for index in column_indices[1:]]
    draws = distribution.draw_values(predictor_values, int(np.sum(~observed_mask)), rng)
    columns = list(dataset.columns)
    level_indices = columns[node].level_indices.copy()
    level_indices[~observed_mask] = columns[node].find_nearest_level_indices(draws)
    columns[node] = columns[node]._replace(level_indices=level_indices)
    return dataset.replace_columns(columns)


def impute_by_chained_equations(
    dataset: Dataset, penalties: Penalties, rng: np.random.Generator, parallel_map: ParallelMap
) -> Dataset:
    """Return `dataset` with all missing values imputed, without a graph.

    Marginal draws alone would be a poor start: if most of a column is missing, a model would fit those draws.
    """
    dataset = dataset.replace_columns([impute_from_marginal(column, rng) for column in dataset.columns])
    for _ in range(CHAINED_EQUATION_PASS_COUNT):
        for node, predictors in enumerate(_select_predictors(dataset, penalties, parallel_map)):
            if predictors and not dataset.observed_masks[node].all():
                dataset = _impute_from_predictors(dataset, node, predictors, rng)
    return dataset


class GibbsSampler:
    """Gibbs sampling by importance resampling: a node's distribution proposes values, and its children weight them."""

    def __init__(self, distributions: Sequence[FittedNode], dag: np.ndarray, rng: np.random.Generator) -> None:
        self.distributions = distributions
        self.dag = dag
        self.parent_sets = get_parent_sets(dag)
        self.rng = rng

    def _resample_level_indices(self, columns: Sequence[Column], node: int, row_indices: np.ndarray) -> np.ndarray:
        """Return new level indices of `node` at `row_indices`, given its Markov blanket."""
        children = np.flatnonzero(self.dag[node]).tolist()
        proposal_row_indices = np.tile(row_indices, PROPOSAL_COUNT if children else 1)
        co_parents = (parent for child in children for parent in self.parent_sets[child])
        blanket = {*self.parent_sets[node], *children, *co_parents}
        values = {index: columns[index].select_rows(proposal_row_indices).values for index in blanket}
        parent_values = [values[parent] for parent in self.parent_sets[node]]
        draws = self.distributions[node].draw_values(parent_values, len(proposal_row_indices), self.rng)
        proposals = columns[node].find_nearest_level_indices(draws)
        if not children:
            return proposals
        proposals[: len(row_indices)] = columns[node].level_indices[row_indices]
        values[node] = columns[node].levels[proposals]
        log_weights = self.rng.gumbel(size=len(proposals))  # With Gumbel noise, the argmax is a weighted draw.
        for child in children:
            child_parent_values = [values[parent] for parent in self.parent_sets[child]]
            log_weights += self.distributions[child].compute_log_likelihoods(values[child], child_parent_values)
        selected_indices = log_weights.reshape(PROPOSAL_COUNT, -1).argmax(axis=0)
        return proposals.reshape(PROPOSAL_COUNT, -1)[selected_indices, np.arange(len(row_indices))]

    def run_gibbs_sweep(self, dataset: Dataset) -> Dataset:
        """Return the imputed `dataset` with every missing value drawn again, in topological order."""
        columns = [column._replace(level_indices=column.level_indices.copy()) for column in dataset.columns]
        for node in compute_topological_order(self.dag).tolist():
            missing_row_indices = np.flatnonzero(~dataset.observed_masks[node])
            for start in range(0, len(missing_row_indices), CHUNK_ROW_COUNT):
                row_indices = missing_row_indices[start : start + CHUNK_ROW_COUNT]
                columns[node].level_indices[row_indices] = self._resample_level_indices(columns, node, row_indices)
        return dataset.replace_columns(columns)

"""Edge validators, which rescore the edges of a search result, and the combination of their losses.

A validator may remove or reverse edges. It adds its losses under a unique name, and overwrites none.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from recausal.data.dataset import Dataset
from recausal.graph.algorithms import compute_transitive_closure
from recausal.graph.knowledge import Constraints
from recausal.methods.auto.row_dependence import ValidationSubset
from recausal.models.scoring.family_selection import build_subset_score
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet, get_parent_sets, toggle_parents
from recausal.search.order_moves import NodePair
from recausal.search.order_search import SearchResult

MIN_ROW_COUNT = 10  # With fewer joint observations, an edge has no evidence.
# Another parent's imputed rows are kept if dropping them would retain less than this fraction of the edge's rows.
MIN_RETAINED_ROW_FRACTION = 0.4
MIN_REVERSAL_GAIN = 2.0  # nats

# From an edge, the parents of its cause, and the other parents of its effect. Any of the subsets can support the edge.
type SubsetBuilder = Callable[[NodePair, ParentSet, ParentSet], Sequence[ValidationSubset]]


class EdgeLosses(NamedTuple):
    """The score lost by deleting, and by reversing, each edge of a DAG: matrices in nats, NaN where it has no edge."""

    deletion_loss: np.ndarray
    reversal_loss: np.ndarray


class ValidatedGraph(NamedTuple):
    """A search result, the DAG after the validators' corrections, and the losses from the search and each validator."""

    search_result: SearchResult
    dag: np.ndarray
    losses: Mapping[str, EdgeLosses]

    @classmethod
    def from_search_result(cls, result: SearchResult) -> Self:
        return cls(result, result.dag, {"search": EdgeLosses(result.deletion_loss, result.reversal_loss)})

    def add_losses(self, name: str, dag: np.ndarray, losses: EdgeLosses) -> Self:
        """Return a copy with the corrected `dag`, and with the `losses` of the validator `name`."""
        if name in self.losses:
            raise ValueError(f"The validator {name!r} has already added its losses.")
        return self._replace(dag=dag, losses={**self.losses, name: losses})


class EdgeValidator(Protocol):
    """A step that rescores the edges of a graph on a complete or imputed dataset."""

    def validate_edges(self, dataset: Dataset, graph: ValidatedGraph) -> ValidatedGraph: ...


def combine_edge_losses(graph: ValidatedGraph) -> SearchResult:
    """Return the corrected DAG, in which each edge has the minimum of its losses, and at least 0.

    An edge that a validator reversed has no evidence for its direction.
    """
    all_losses = graph.losses.values()
    deletion_losses = [np.fmin(losses.deletion_loss, losses.deletion_loss.T) for losses in all_losses]
    reversal_losses = [np.where(np.isnan(losses.reversal_loss), 0, losses.reversal_loss) for losses in all_losses]
    deletion_loss, reversal_loss = (
        np.where(graph.dag, np.maximum(np.min(matrices, axis=0), 0), np.nan)
        for matrices in (deletion_losses, reversal_losses)
    )
    search_absence_loss = graph.search_result.absence_loss
    absence_loss = np.minimum(deletion_loss, np.fmin(search_absence_loss, search_absence_loss.T))
    return graph.search_result._replace(
        dag=graph.dag, deletion_loss=deletion_loss, reversal_loss=reversal_loss, absence_loss=absence_loss
    )


class EdgeScores(NamedTuple):
    """The score lost by deleting, and by reversing, one edge, in nats."""

    deletion_loss: float
    reversal_loss: float


class EdgeCorrection(NamedTuple):
    """A removal or reversal of an edge, with its score gain in nats."""

    gain: float
    edge: NodePair
    is_reversal: bool


def _select_observed_rows(
    dataset: Dataset, edge: NodePair, other_parents: Sequence[int], row_mask: np.ndarray
) -> np.ndarray:
    """Return the rows of `row_mask` in which both ends of `edge` were observed.

    Each of `other_parents` must be observed too, unless that retains under MIN_RETAINED_ROW_FRACTION of those rows.
    """
    cause, effect = edge
    row_mask = row_mask & dataset.observed_masks[cause] & dataset.observed_masks[effect]
    min_row_count = MIN_RETAINED_ROW_FRACTION * row_mask.sum()
    for parent in other_parents:
        if (narrower_mask := row_mask & dataset.observed_masks[parent]).sum() >= min_row_count:
            row_mask = narrower_mask
    return row_mask


def _score_edge_on_subset(
    dataset: Dataset, subset: ValidationSubset, edge: NodePair, cause_parents: ParentSet, effect_parents: ParentSet
) -> EdgeScores:
    """Refit both ends of `edge` on the observed rows of `subset`. `effect_parents` excludes the cause."""
    column_indices = list(dict.fromkeys([*edge, *effect_parents, *cause_parents]))
    is_observed = all(dataset.observed_masks[index].all() for index in column_indices)
    if is_observed and subset.row_mask.all() and not subset.fixed_effect_columns:
        return EdgeScores(np.inf, np.inf)  # The search has already scored the edge on these rows.
    row_mask = _select_observed_rows(dataset, edge, column_indices[2:], subset.row_mask)
    extended_dataset = dataset.append_columns(subset.fixed_effect_columns)
    fixed_effect_indices = range(dataset.column_count, extended_dataset.column_count)
    column_indices = extended_dataset.find_non_constant_columns([*column_indices, *fixed_effect_indices], row_mask)
    if row_mask.sum() < MIN_ROW_COUNT or tuple(column_indices[:2]) != edge:
        return EdgeScores(-np.inf, 0.0)
    score = build_subset_score(extended_dataset, column_indices, row_mask)
    parent_penalty = score.penalties.per_parent

    def compute_addition_gain(node: int, parents: ParentSet) -> float:
        """Return the gain of the cause (node 0) or the effect (node 1) from the other as a further parent."""
        subset_parents = tuple(
            index for index, column in enumerate(column_indices) if column in parents or column in fixed_effect_indices
        )
        extended_score = score.score_parents(node, toggle_parents(subset_parents, 1 - node)).score
        likelihood_gain = extended_score - score.score_parents(node, subset_parents).score + parent_penalty
        return likelihood_gain / subset.variance_inflation - parent_penalty

    forward_gain = compute_addition_gain(1, effect_parents)
    return EdgeScores(forward_gain, forward_gain - compute_addition_gain(0, cause_parents))


class SubsetValidator:
    """Rescores each edge on independent rows in which its variables were observed.

    Values that were imputed from a graph agree with it, so they are no evidence for its edges or their directions.
    Scores are cached, and are reused after a new imputation.
    """

    def __init__(
        self,
        build_subsets: SubsetBuilder,
        constraints: Constraints,
        parallel_map: ParallelMap,
        name: str = "independent observed rows",
    ) -> None:
        self.build_subsets = build_subsets
        self.constraints = constraints
        self.parallel_map = parallel_map
        self.name = name
        self.score_cache: dict[tuple[NodePair, ParentSet, ParentSet], EdgeScores] = {}

    def _score_edges(self, dataset: Dataset, dag: np.ndarray) -> dict[NodePair, EdgeScores]:
        """Return each edge's scores. A reversal that would close a cycle or break a constraint has an infinite loss."""

        def score_edge(key: tuple[NodePair, ParentSet, ParentSet]) -> EdgeScores:
            return max(_score_edge_on_subset(dataset, subset, *key) for subset in self.build_subsets(*key))

        parent_sets = get_parent_sets(dag)
        keys = {
            (cause, effect): ((cause, effect), parent_sets[cause], toggle_parents(parent_sets[effect], cause))
            for cause, effect in np.argwhere(dag).tolist()
        }
        new_keys = [key for key in keys.values() if key not in self.score_cache]
        self.score_cache.update(zip(new_keys, self.parallel_map(score_edge, new_keys)))
        allowed, required, precedence = self.constraints
        ordered_pairs = dag | precedence
        has_longer_path = ordered_pairs.astype(float) @ compute_transitive_closure(ordered_pairs) > 0
        irreversible_mask = required | precedence | ~allowed.T | has_longer_path
        scores = {edge: self.score_cache[key] for edge, key in keys.items()}
        return {
            edge: edge_scores._replace(reversal_loss=np.inf) if irreversible_mask[edge] else edge_scores
            for edge, edge_scores in scores.items()
        }

    def _propose_corrections(
        self, scores: Mapping[NodePair, EdgeScores], reversed_edges: set[NodePair]
    ) -> list[EdgeCorrection]:
        """Return the corrections, by decreasing gain. An edge in `reversed_edges` is not reversed again."""
        corrections = []
        for edge, (deletion_loss, reversal_loss) in scores.items():
            if deletion_loss < 0 and not self.constraints.required[edge]:
                corrections.append(EdgeCorrection(-deletion_loss, edge, False))
            if -reversal_loss > MIN_REVERSAL_GAIN and edge not in reversed_edges:
                corrections.append(EdgeCorrection(-reversal_loss, edge, True))
        return sorted(corrections, reverse=True)

    def correct_graph(self, dataset: Dataset, dag: np.ndarray) -> tuple[np.ndarray, dict[NodePair, EdgeScores]]:
        """Remove and reverse edges until no correction gains, and return the DAG with its edges' scores."""
        reversed_edges = set[NodePair]()
        while True:
            scores = self._score_edges(dataset, dag)
            changed_nodes = set[int]()  # Their edges' scores are out of date until the next pass.
            for _, (cause, effect), is_reversal in self._propose_corrections(scores, reversed_edges):
                candidate_dag = dag.copy()
                candidate_dag[cause, effect] = False
                candidate_dag[effect, cause] = is_reversal
                if changed_nodes.isdisjoint((cause, effect)) and self.constraints.is_satisfied_by(candidate_dag):
                    dag = candidate_dag
                    changed_nodes.update((cause, effect) if is_reversal else (effect,))
                    reversed_edges.add((effect, cause))
            if not changed_nodes:
                return dag, scores

    def validate_edges(self, dataset: Dataset, graph: ValidatedGraph) -> ValidatedGraph:
        """Return `graph` after the corrections, with this validator's losses."""
        dag, scores = self.correct_graph(dataset, graph.dag)
        losses = EdgeLosses(*np.full((2, *dag.shape), np.nan))
        for edge, edge_scores in scores.items():
            losses.deletion_loss[edge] = edge_scores.deletion_loss
            losses.reversal_loss[edge] = edge_scores.reversal_loss
        return graph.add_losses(self.name, dag, losses)

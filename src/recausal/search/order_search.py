"""The complete order search: a surrogate score gives an initial order and parents, and the full score refines them."""

from typing import NamedTuple

import numpy as np

from recausal.graph.algorithms import compute_topological_order
from recausal.graph.knowledge import Constraints
from recausal.graph.mixed_graph import build_adjacency_from_parents
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.edge_alternatives import (
    MIN_INSERTION_DEGREE,
    EdgeAlternatives,
    add_exhaustive_alternatives,
    add_multi_reversal_alternatives,
    compare_edge_alternatives,
    prune_edges,
)
from recausal.search.exact_search import find_optimal_order
from recausal.search.initialisation import run_multistart_search
from recausal.search.local_score import (
    FitKey,
    ParentSetScorer,
    compute_deletion_losses,
    get_parent_sets,
    toggle_parents,
)
from recausal.search.local_search import MIN_SCORE_GAIN, run_insertion_search, run_local_search
from recausal.search.order_moves import NodePair, OrderedDag, OrderMoves
from recausal.search.parent_selection import ExhaustiveParentSelector, ParentSelector

MAX_EXACT_NODE_COUNT = 5  # The exact search of 5 nodes takes 80 fits.
MAX_COMPARISON_ROUND_COUNT = 3  # More rounds are needed only if very many graphs have similar scores.


class SearchSettings(NamedTuple):
    """The options of `find_graph`."""

    margin: float  # Reversals continue from every graph that scores within this of the best.
    max_parent_count: int
    seed: int
    use_insertion_moves: bool = False  # whether the full score reinserts nodes, and compares multi-edge reversals


class EdgeReversal(NamedTuple):
    """The best alternative graph that reverses an edge."""

    loss: float
    fit_key_pairs: list[tuple[FitKey, FitKey]]  # per changed node: its fit in the best graph, and in the alternative


class SearchResult(NamedTuple):
    """The best graph, and the score losses of its edges, as matrices with NaN where it has no edge."""

    dag: np.ndarray
    deletion_loss: np.ndarray  # of deleting only the edge
    reversal_loss: np.ndarray  # of the best alternative that reverses the edge
    absence_loss: np.ndarray  # of the best alternative without the edge, in which other edges may replace it
    reversals: dict[NodePair, EdgeReversal]
    capped_nodes: list[int]  # the nodes that would gain a parent without `max_parent_count`
    unconverged_fits: list[FitKey]  # among the fits that the graph and its reversal losses depend on


def _refine_until_converged(
    moves: OrderMoves, dag: OrderedDag, settings: SearchSettings, parallel_map: ParallelMap
) -> EdgeAlternatives:
    """Compare `dag` with its alternatives. If one scores higher, resume the search from it and compare again."""
    remaining_round_count = MAX_COMPARISON_ROUND_COUNT
    while True:
        with track_progress("Comparing edge directions", 0.7):
            dag = prune_edges(moves, dag, parallel_map)
            alternatives = compare_edge_alternatives(moves, dag, settings.margin, parallel_map)
            if settings.use_insertion_moves and len(dag.order) <= MAX_EXACT_NODE_COUNT:
                add_exhaustive_alternatives(moves, alternatives)
            elif settings.use_insertion_moves:
                add_multi_reversal_alternatives(moves, alternatives, parallel_map)
        incumbent = alternatives.incumbent
        remaining_round_count -= 1
        if incumbent.total_score <= dag.total_score + MIN_SCORE_GAIN or not remaining_round_count:
            return alternatives
        with track_progress("Searching", 0.3):
            dag = run_local_search(moves, incumbent, incumbent.find_changed_nodes(dag), parallel_map)


def _is_parent_limit_binding(moves: OrderMoves, dag: OrderedDag, node: int) -> bool:
    """Return whether `node` is at `max_parent_count`, and its best candidate parent would raise its score."""
    selector = moves.parent_selector
    parents = dag.parent_sets[node]
    if len(parents) < selector.max_parent_count:
        return False
    for candidate in moves.generate_candidate_parents(dag, node):
        if candidate in selector.allowed_parents[node] and dag.order_index[candidate] < dag.order_index[node]:
            return selector.compute_score(node, toggle_parents(parents, candidate)) > dag.local_scores[node]
    return False


def _build_search_result(moves: OrderMoves, alternatives: EdgeAlternatives) -> SearchResult:
    """Return the reference DAG of `alternatives`, with its losses clipped at 0."""
    dag = alternatives.reference_dag
    adjacency = build_adjacency_from_parents(dag.parent_sets)
    # Only a required edge can have a negative deletion loss.
    deletion_loss = np.maximum(compute_deletion_losses(moves.parent_selector.compute_score, adjacency), 0)
    reversal_loss = np.full(adjacency.shape, np.nan)
    absence_loss = np.full(adjacency.shape, np.nan)
    for edge in dag.list_edges():
        reversal_loss[edge] = max(alternatives.reversal_losses[edge], 0)
        absence_loss[edge] = np.clip(alternatives.absence_losses[edge], 0, deletion_loss[edge])
    reversals = {}
    for edge, alternative in alternatives.reversal_alternatives.items():
        fit_key_pairs = [
            ((node, dag.parent_sets[node]), (node, alternative.parent_sets[node]))
            for node in alternative.find_changed_nodes(dag)
        ]
        reversals[edge] = EdgeReversal(reversal_loss[edge], fit_key_pairs)
    capped_nodes = [node for node in range(len(adjacency)) if _is_parent_limit_binding(moves, dag, node)]
    unconverged_fits = sorted(moves.find_unconverged_fits(dag, dag.order) | alternatives.unconverged_fits)
    return SearchResult(
        adjacency, deletion_loss, reversal_loss, absence_loss, reversals, capped_nodes, unconverged_fits
    )


def _search_from_initial_graph(
    moves: OrderMoves, initial_graph: np.ndarray, constraints: Constraints, parallel_map: ParallelMap
) -> OrderedDag:
    order = compute_topological_order(initial_graph | constraints.precedence).tolist()
    with track_progress("Fitting the initial graph", 0.15):
        dag = moves.fit_order(order, get_parent_sets(initial_graph), parallel_map)
    with track_progress("Searching", 0.75):
        return run_local_search(moves, dag, order, parallel_map)


def _search_from_surrogate_optimum(
    moves: OrderMoves,
    surrogate_score: ParentSetScorer,
    constraints: Constraints,
    settings: SearchSettings,
    parallel_map: ParallelMap,
) -> OrderedDag:
    surrogate_moves = OrderMoves(ParentSelector(surrogate_score, constraints, settings.max_parent_count), constraints)
    with track_progress("Finding an initial order", 0.2):
        surrogate_dag = run_multistart_search(surrogate_moves, moves, constraints, settings.seed, parallel_map)
    with track_progress("Fitting the initial graph", 0.15):
        dag = moves.fit_order(surrogate_dag.order, surrogate_dag.parent_sets, parallel_map)
    with track_progress("Searching", 0.75):
        if settings.use_insertion_moves:
            return run_insertion_search(moves, dag, parallel_map, MIN_INSERTION_DEGREE)
        return run_local_search(moves, dag, surrogate_dag.order, parallel_map)


def find_graph(
    score: ParentSetScorer,
    surrogate_score: ParentSetScorer,
    constraints: Constraints,
    settings: SearchSettings,
    parallel_map: ParallelMap = map,
    initial_graph: np.ndarray | None = None,
) -> SearchResult:
    """Return the best graph under `score` that the search finds, with the score losses of each edge.

    The search is exact up to `MAX_EXACT_NODE_COUNT` nodes. Above that, it starts from the adjacency matrix
    `initial_graph` if that satisfies `constraints`, and otherwise from an optimum of `surrogate_score`.
    """
    node_count = len(constraints.allowed)
    if node_count <= MAX_EXACT_NODE_COUNT:
        selector = ExhaustiveParentSelector(score, constraints, settings.max_parent_count)
        moves = OrderMoves(selector, constraints)
        dag = moves.fit_order(find_optimal_order(selector, constraints, parallel_map), [()] * node_count)
    else:
        moves = OrderMoves(ParentSelector(score, constraints, settings.max_parent_count), constraints)
        if initial_graph is not None and constraints.is_satisfied_by(initial_graph):
            dag = _search_from_initial_graph(moves, initial_graph, constraints, parallel_map)
        else:
            dag = _search_from_surrogate_optimum(moves, surrogate_score, constraints, settings, parallel_map)
    return _build_search_result(moves, _refine_until_converged(moves, dag, settings, parallel_map))

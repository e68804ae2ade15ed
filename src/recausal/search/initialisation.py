"""Initial graphs for the order search: local optima of the surrogate score, from greedy and random starts."""

import heapq
from collections.abc import Callable
from functools import partial
from operator import call

import numpy as np

from recausal.graph.knowledge import Constraints
from recausal.runtime.progress import track_progress
from recausal.runtime.seeds import create_rng
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet
from recausal.search.local_search import run_insertion_search
from recausal.search.order_moves import OrderedDag, OrderMoves, create_predecessor_predicate

MIN_START_COUNT = 2
MAX_START_COUNT = 8
RESTART_EDGE_BUDGET = 500  # summed over all starts. In a larger graph, no two starts would reach the same optimum.
RESTART_SCORE_TOLERANCE = 3.0  # Optima this close differ by at most a weak edge, which the full score decides anyway.


def initialise_greedily(moves: OrderMoves, constraints: Constraints) -> OrderedDag:
    """Repeatedly add the edge with the highest gain that creates no cycle (CAM; Bühlmann et al. 2014)."""
    selector = moves.parent_selector
    reachability = constraints.precedence | np.eye(len(constraints.precedence), dtype=bool)
    parent_sets = [tuple(sorted(parents)) for parents in selector.required_parents]
    candidate_heap: list[tuple[float, int, ParentSet]] = []

    def push_best_candidate(node: int) -> None:
        parents = parent_sets[node]
        candidates = selector.generate_candidate_sets(
            node, parents, lambda other_node: not reachability[node, other_node], frozenset(parents)
        )
        candidate = next(candidates, parents)
        gain = selector.compute_score(node, candidate) - selector.compute_score(node, parents)
        if gain > 0:
            heapq.heappush(candidate_heap, (-gain, node, candidate))

    for node in range(len(parent_sets)):
        push_best_candidate(node)
    while candidate_heap:
        _, node, candidate = heapq.heappop(candidate_heap)
        if not reachability[node, list(candidate)].any():
            parent_sets[node] = candidate
            ancestor_mask = reachability[:, list(candidate)].any(axis=1)
            reachability[ancestor_mask] |= reachability[node]
        push_best_candidate(node)
    order = np.argsort(reachability.sum(axis=0), kind="stable")
    return moves.fit_order(order.tolist(), parent_sets)


def initialise_randomly(
    moves: OrderMoves, constraints: Constraints, initial_dag: OrderedDag, rng: np.random.Generator
) -> OrderedDag:
    """Fit a random order that satisfies `constraints`, starting from the parents in `initial_dag` that it allows."""
    precedence = constraints.precedence
    random_keys = rng.random(len(precedence))
    sort_keys = np.maximum(random_keys, (precedence * random_keys[:, None]).max(axis=0))  # >= those of predecessors
    order = np.lexsort((precedence.sum(axis=0), sort_keys))
    return moves.fit_order(order.tolist(), initial_dag.parent_sets)


def _run_with_prefetch(
    run_search: Callable[[], OrderedDag], full_moves: OrderMoves, incumbent: OrderedDag, parallel_map: ParallelMap
) -> OrderedDag:
    """Return `run_search()`, while other threads cache the full fits that a search from `incumbent` would need.

    Surrogate fits are too short to parallelise: the threads would mostly wait for the GIL.
    """
    selection_tasks = (
        partial(
            full_moves.parent_selector,
            node,
            incumbent.parent_sets[node],
            create_predecessor_predicate(node, incumbent.order_index),
        )
        for node in incumbent.order
    )
    reversal_tasks = (partial(full_moves.tuck_parent, incumbent, *edge) for edge in incumbent.list_edges())
    return next(iter(parallel_map(call, [run_search, *selection_tasks, *reversal_tasks])))


def run_multistart_search(
    surrogate_moves: OrderMoves, full_moves: OrderMoves, constraints: Constraints, seed: int, parallel_map: ParallelMap
) -> OrderedDag:
    """Return the best surrogate optimum from the greedy graph and random orders. Stop when one ties the incumbent."""
    with track_progress("Adding edges", 0.15):
        greedy_dag = initialise_greedily(surrogate_moves, constraints)

    def run_start(start_index: int) -> OrderedDag:
        with track_progress("Running restarts", 0.4):
            if start_index == 0:
                return run_insertion_search(surrogate_moves, greedy_dag)
            rng = create_rng(seed, "restart", start_index)
            random_dag = initialise_randomly(surrogate_moves, constraints, greedy_dag, rng)
            return run_insertion_search(surrogate_moves, random_dag)

    budgeted_start_count = RESTART_EDGE_BUDGET // (1 + len(greedy_dag.list_edges()))
    incumbent = greedy_dag
    for start_index in range(min(max(budgeted_start_count, MIN_START_COUNT), MAX_START_COUNT)):
        optimum = _run_with_prefetch(partial(run_start, start_index), full_moves, incumbent, parallel_map)
        if start_index == 0 or optimum.total_score > incumbent.total_score + RESTART_SCORE_TOLERANCE:
            incumbent = optimum
        elif optimum.total_score > incumbent.total_score - RESTART_SCORE_TOLERANCE:
            break
    return incumbent

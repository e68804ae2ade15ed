"""The optimal causal order of a few nodes, by dynamic programming over subsets (Silander and Myllymäki 2006)."""

from functools import cache

from recausal.graph.knowledge import Constraints
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.parent_selection import ExhaustiveParentSelector


def find_optimal_order(
    selector: ExhaustiveParentSelector, constraints: Constraints, parallel_map: ParallelMap
) -> tuple[int, ...]:
    """Return a causal order of the highest-scoring DAG that satisfies `constraints`."""

    @cache
    def solve_subset(subset: frozenset[int]) -> tuple[float, tuple[int, ...]]:
        if not subset:
            return 0.0, ()
        scored_orders = []
        for sink in sorted(subset):
            if not constraints.precedence[sink, list(subset)].any():
                prefix_score, prefix = solve_subset(subset - {sink})
                parents = selector(sink, (), subset.__contains__)
                scored_orders.append((prefix_score + selector.compute_score(sink, parents), (*prefix, sink)))
        return max(scored_orders)

    nodes = frozenset(range(len(constraints.precedence)))
    fit_keys = [
        (node, parents) for node in nodes for parents in selector.enumerate_parent_sets(node, nodes.__contains__)
    ]
    with track_progress("Fitting") as stage:  # Fill the cache in parallel.
        list(stage.track_results(parallel_map(lambda fit_key: selector.score_parents(*fit_key), fit_keys), fit_keys))
    _, order = solve_subset(nodes)
    return order

"""First-improvement local search over causal orders.

Moves are accepted sequentially. Other threads only evaluate later moves speculatively, which fills the cache, so the
result does not depend on the thread count.
"""

from collections import deque
from collections.abc import Collection
from functools import partial

from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.order_moves import NodePair, OrderedDag, OrderMoves

MIN_SCORE_GAIN = 0.5  # Two fits of the same model can differ by a fraction of this.
# If a latent confounder affects many columns, many graphs have similar scores and small gains persist. These limits
# keep the cost proportional to the graph's size. Sparse graphs and small dense graphs stay well within them.
MAX_EXTRA_TUCK_COUNT = 1000
MAX_SWEEP_COUNT = 3


def _find_candidate_tucks(moves: OrderMoves, dag: OrderedDag, changed_nodes: Collection[int]) -> set[NodePair]:
    """Return (node, new_parent) pairs at `changed_nodes`: edge reversals, and additions that create no cycle."""
    reversals = {edge for edge in dag.list_edges() if edge[0] in changed_nodes or edge[1] in changed_nodes}
    additions = {
        (node, candidate)
        for node in changed_nodes
        for candidate in moves.generate_candidate_parents(dag, node)
        if not dag.is_descendant(candidate, node)
    }
    return reversals | additions


def _sort_tucks_by_distance(dag: OrderedDag, tucks: set[NodePair]) -> list[NodePair]:
    """Return `tucks` by increasing distance in the order, since a short tuck needs fewer fits."""
    order_index = dag.order_index
    return sorted(tucks, key=lambda tuck: (order_index[tuck[1]] - order_index[tuck[0]], tuck))


def _apply_tuck(moves: OrderMoves, dag: OrderedDag, tuck: NodePair) -> OrderedDag | None:
    return moves.tuck_parent(dag, *tuck)


def run_local_search(
    moves: OrderMoves, dag: OrderedDag, changed_nodes: Collection[int], parallel_map: ParallelMap = map
) -> OrderedDag:
    """Improve `dag` by tucks, first at `changed_nodes` and then at the nodes that an accepted tuck changes."""
    pending_tucks = _find_candidate_tucks(moves, dag, set(changed_nodes))
    tuck_budget = len(pending_tucks) + MAX_EXTRA_TUCK_COUNT
    with track_progress() as stage:
        while pending_tucks and tuck_budget > 0:
            tucks = _sort_tucks_by_distance(dag, pending_tucks)
            for tuck, alternative in zip(tucks, parallel_map(partial(_apply_tuck, moves, dag), tucks)):
                pending_tucks.remove(tuck)
                tuck_budget -= 1
                stage.advance_position(1, max(min(2 * len(pending_tucks), tuck_budget), 1))
                if alternative and alternative.total_score > dag.total_score + MIN_SCORE_GAIN:
                    pending_tucks |= _find_candidate_tucks(moves, alternative, alternative.find_changed_nodes(dag))
                    dag = alternative
                    break
    return dag


def run_insertion_search(
    moves: OrderMoves, dag: OrderedDag, parallel_map: ParallelMap = map, min_degree: int = 0
) -> OrderedDag:
    """Improve `dag` by alternating tucks with reinsertions of the nodes that have at least `min_degree` edges."""
    changed_nodes: Collection[int] = dag.order
    for _ in range(MAX_SWEEP_COUNT):
        with track_progress(fraction=0.3):
            dag = tuck_optimum = run_local_search(moves, dag, changed_nodes, parallel_map)
        with track_progress(fraction=0.4) as stage:
            pending_nodes = deque(tuck_optimum.find_high_degree_nodes(min_degree))
            while pending_nodes:
                for alternative in parallel_map(partial(moves.reinsert_node, dag), list(pending_nodes)):
                    pending_nodes.popleft()
                    stage.advance_position(1, len(pending_nodes))
                    if alternative.total_score > dag.total_score + MIN_SCORE_GAIN:
                        dag = alternative
                        break
        changed_nodes = dag.find_changed_nodes(tuck_optimum)
        if not changed_nodes:
            break
    return dag

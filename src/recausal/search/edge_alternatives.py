"""Score differences between a DAG and the alternative DAGs that delete or reverse each of its edges."""

from collections import deque
from collections.abc import Set
from copy import copy
from functools import cache, partial
from itertools import permutations

import numpy as np

from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import FitKey, ParentSet, toggle_parents
from recausal.search.order_moves import NodePair, OrderedDag, OrderMoves

MAX_UNSHARED_PARENT_COUNT = 2  # of an edge's endpoints. Each is a weak edge that the reversal must add or delete.
MIN_INSERTION_DEGREE = 4  # For a node with fewer edges, tucks are as effective, and full fits are expensive.
MAX_EXTRA_REVERSALS_PER_EDGE = 1
MAX_ALTERNATIVE_LOSS_FRACTION = 0.7  # An edge is reversed only in alternatives within this fraction of its loss.
NEGLIGIBLE_REVERSAL_LOSS = 2.0  # Such a loss leaves the edge undirected, so it need not be reduced further.


class EdgeAlternatives:
    """For each edge of `reference_dag`, the smallest score loss among alternatives that reverse it or omit it."""

    def __init__(self, reference_dag: OrderedDag) -> None:
        self.reference_dag = reference_dag
        self.incumbent = reference_dag  # the highest-scoring DAG so far, alternatives included
        self.reversal_losses = dict.fromkeys(reference_dag.list_edges(), np.inf)
        self.absence_losses = dict.fromkeys(reference_dag.list_edges(), np.inf)
        self.reversal_alternatives: dict[NodePair, OrderedDag] = {}
        self.unconverged_fits: set[FitKey] = set()  # those that set a reversal loss to 0

    def compute_loss(self, alternative: OrderedDag) -> float:
        return self.reference_dag.total_score - alternative.total_score

    def add_alternative(self, alternative: OrderedDag, unconverged_fits: Set[FitKey] = frozenset()) -> list[float]:
        """Update the losses with `alternative`, and return the previous values of the reversal losses that it lowers.

        A comparison that depends on `unconverged_fits` is unreliable, so its reversal loss is 0.
        """
        reversal_loss = 0.0 if unconverged_fits else self.compute_loss(alternative)
        previous_losses = []
        for effect in alternative.find_changed_nodes(self.reference_dag):
            for cause in set(self.reference_dag.parent_sets[effect]).difference(alternative.parent_sets[effect]):
                edge = cause, effect
                if effect not in alternative.parent_sets[cause]:
                    self.absence_losses[edge] = min(self.absence_losses[edge], self.compute_loss(alternative))
                elif reversal_loss < self.reversal_losses[edge]:
                    previous_losses.append(self.reversal_losses[edge])
                    self.reversal_losses[edge] = reversal_loss
                    self.reversal_alternatives[edge] = alternative
        self.unconverged_fits |= unconverged_fits
        if alternative.total_score > self.incumbent.total_score:
            self.incumbent = alternative
        return previous_losses


def prune_edges(moves: OrderMoves, dag: OrderedDag, parallel_map: ParallelMap) -> OrderedDag:
    """Return `dag` after backward elimination of every optional edge whose deletion raises the score."""
    selector = moves.parent_selector

    def prune_node(node: int) -> ParentSet:
        parents = dag.parent_sets[node]
        required_parents = selector.required_parents[node]
        while True:
            subsets = [toggle_parents(parents, parent) for parent in parents if parent not in required_parents]
            best_parents = max([parents, *subsets], key=partial(selector.compute_score, node))
            if best_parents == parents:
                return parents
            parents = best_parents

    parent_sets = parallel_map(prune_node, range(len(dag.order)))
    return moves.replace_parent_sets(dag, dag.order, dict(enumerate(parent_sets)))


def _reverse_edge(moves: OrderMoves, dag: OrderedDag, edge: NodePair) -> tuple[OrderedDag | None, set[FitKey]]:
    """Return `dag` with `edge` reversed, or None if that is forbidden, and all unconverged fits that were read.

    These include rejected fits, which might have been selected if they had converged.
    """
    unconverged_fits: set[FitKey] = set()
    tracking_moves = copy(moves)
    tracking_moves.parent_selector = moves.parent_selector.track_unconverged_fits(unconverged_fits)
    alternative = tracking_moves.tuck_parent(dag, *edge, force=True)
    if alternative is None:  # The constraints can forbid moving an ancestor of the effect, yet allow the reversed edge.
        alternative = tracking_moves.move_parent_before_node(dag, *edge)
    return alternative, unconverged_fits


def _find_nearly_covered_edges(dag: OrderedDag, previous_dag: OrderedDag) -> list[NodePair]:
    """Return the nearly covered edges of `dag` that have an endpoint whose parents differ in `previous_dag`.

    An edge is covered if its endpoints have the same other parents. Its reversal gives a Markov equivalent DAG.
    """
    changed_nodes = set(dag.find_changed_nodes(previous_dag))
    parent_sets = dag.parent_sets
    return [
        (cause, effect)
        for cause, effect in dag.list_edges()
        if (cause in changed_nodes or effect in changed_nodes)
        and len({cause, *parent_sets[cause]}.symmetric_difference(parent_sets[effect])) <= MAX_UNSHARED_PARENT_COUNT
    ]


def compare_edge_alternatives(
    moves: OrderMoves, reference_dag: OrderedDag, margin: float, parallel_map: ParallelMap
) -> EdgeAlternatives:
    """Return the losses from reversing each edge of `reference_dag`.

    One reversal can make another edge covered, as along a Gaussian chain. So the search continues from each
    alternative that is the first to reverse some edge at a loss below `margin`.
    """
    alternatives = EdgeAlternatives(reference_dag)
    queue = deque([(reference_dag, reference_dag.list_edges())])
    with track_progress() as stage:
        while queue:
            dag, edges = queue.popleft()
            edges = [edge for edge in edges if alternatives.reversal_losses.get(edge, -np.inf) >= margin]
            reversals = parallel_map(partial(_reverse_edge, moves, dag), edges)
            for completed_count, (alternative, unconverged_fits) in enumerate(reversals, 1):
                stage.advance_position(1, len(edges) - completed_count + len(queue) + len(reference_dag.order))
                if alternative is None:
                    continue
                changed_nodes = alternative.find_changed_nodes(reference_dag)
                unconverged_fits |= moves.find_unconverged_fits(reference_dag, changed_nodes)
                unconverged_fits |= moves.find_unconverged_fits(alternative, changed_nodes)
                previous_losses = alternatives.add_alternative(alternative, unconverged_fits)
                if alternatives.compute_loss(alternative) < margin <= max(previous_losses, default=-np.inf):
                    queue.append((alternative, _find_nearly_covered_edges(alternative, dag)))
    return alternatives


def add_multi_reversal_alternatives(
    moves: OrderMoves, alternatives: EdgeAlternatives, parallel_map: ParallelMap
) -> None:
    """Add alternatives that reverse several edges at once, which can lose much less than each single reversal.

    High-degree nodes are swept through the order. Then reversals continue from the best alternatives, at any loss.
    """
    reference_dag = alternatives.reference_dag
    high_degree_nodes = reference_dag.find_high_degree_nodes(MIN_INSERTION_DEGREE)
    sweeps = [(node, direction) for node in high_degree_nodes for direction in (1, -1)]
    for swept_dags in parallel_map(lambda sweep: list(moves.sweep_node(reference_dag, *sweep)), sweeps):
        for alternative in swept_dags:
            alternatives.add_alternative(alternative)

    explored = {reference_dag.parent_sets}
    reversal_budget = MAX_EXTRA_REVERSALS_PER_EDGE * len(alternatives.reversal_losses)
    while reversal_budget > 0:
        unexplored = [dag for dag in alternatives.reversal_alternatives.values() if dag.parent_sets not in explored]
        if not unexplored:
            break
        base_dag = min(unexplored, key=alternatives.compute_loss)
        explored.add(base_dag.parent_sets)
        min_loss = max(alternatives.compute_loss(base_dag) / MAX_ALTERNATIVE_LOSS_FRACTION, NEGLIGIBLE_REVERSAL_LOSS)
        edges = [
            edge
            for edge in _find_nearly_covered_edges(base_dag, reference_dag)
            if alternatives.reversal_losses.get(edge, -np.inf) > min_loss
        ]
        reversal_budget -= len(edges)
        for alternative, _ in parallel_map(partial(_reverse_edge, moves, base_dag), edges):
            if alternative:
                alternatives.add_alternative(alternative)


def add_exhaustive_alternatives(moves: OrderMoves, alternatives: EdgeAlternatives) -> None:
    """Add the best DAG of every order, also with each reversed edge forced. `moves` needs an exhaustive selector."""
    selector = moves.parent_selector
    reference_dag = alternatives.reference_dag

    @cache
    def select_parents(node: int, predecessors: frozenset[int], forced_parents: ParentSet) -> ParentSet:
        return selector(node, (), predecessors.__contains__, forced_parents)

    for order in permutations(reference_dag.order):
        predecessors = {node: frozenset(order[:index]) for index, node in enumerate(order)}
        if any(not moves.required_predecessors[node] <= predecessors[node] for node in order):
            continue
        parent_sets = {node: select_parents(node, predecessors[node], ()) for node in order}
        dag = moves.replace_parent_sets(reference_dag, order, parent_sets)
        alternatives.add_alternative(dag)
        for cause, effect in reference_dag.list_edges():
            if effect in predecessors[cause] & selector.allowed_parents[cause]:
                parents = select_parents(cause, predecessors[cause], (effect,))
                alternatives.add_alternative(moves.replace_parent_sets(dag, order, {cause: parents}))

"""A DAG with a causal order, and the moves that change the order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import fsum

from recausal.graph.knowledge import Constraints
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import FitKey, ParentSet, get_parent_sets
from recausal.search.parent_selection import ParentSelector, PredecessorPredicate

NodePair = tuple[int, int]

MAX_RESCORED_SWAP_COUNT = 10  # per sweep. By then the node has lost the edges that determined its index.


@dataclass(frozen=True)
class OrderedDag:
    """A scored DAG with a topological order. `parent_sets` and `local_scores` are indexed by node."""

    order: tuple[int, ...]
    parent_sets: tuple[ParentSet, ...]
    local_scores: tuple[float, ...]

    @cached_property
    def total_score(self) -> float:
        return fsum(self.local_scores)

    @cached_property
    def order_index(self) -> dict[int, int]:
        return build_order_index(self.order)

    @cached_property
    def _ancestor_bitsets(self) -> list[int]:
        """One integer per node, in which bit i is set if node i is an ancestor."""
        bitsets = [0] * len(self.order)
        for node in self.order:
            for parent in self.parent_sets[node]:
                bitsets[node] |= bitsets[parent] | 1 << parent
        return bitsets

    def is_descendant(self, node: int, ancestor: int) -> bool:
        return bool(self._ancestor_bitsets[node] >> ancestor & 1)

    def list_edges(self) -> list[NodePair]:
        """Return the edges as (cause, effect) pairs."""
        return [(cause, effect) for effect, causes in enumerate(self.parent_sets) for cause in causes]

    def find_high_degree_nodes(self, min_degree: int) -> list[int]:
        """Return the nodes with at least `min_degree` edges, in causal order."""
        degrees = Counter(chain.from_iterable(self.list_edges()))
        return [node for node in self.order if degrees[node] >= min_degree]

    def find_changed_nodes(self, other: OrderedDag) -> list[int]:
        """Return the nodes whose parents differ in `other`."""
        return [node for node, parents in enumerate(self.parent_sets) if parents != other.parent_sets[node]]


def build_order_index(order: Sequence[int]) -> dict[int, int]:
    """Return each node's index in `order`."""
    return dict(zip(order, range(len(order))))


def create_predecessor_predicate(node: int, order_index: Mapping[int, int]) -> PredecessorPredicate:
    """Return a predicate that is true for the nodes before `node` in `order_index`."""
    return lambda other_node: order_index[other_node] < order_index[node]


class OrderMoves:
    """Moves on an `OrderedDag`. Each returns a new one, with parents reselected for the affected nodes."""

    def __init__(self, parent_selector: ParentSelector, constraints: Constraints) -> None:
        self.parent_selector = parent_selector
        self.required_predecessors = [frozenset(nodes) for nodes in get_parent_sets(constraints.precedence)]

    def fit_order(
        self, order: Sequence[int], initial_parent_sets: Sequence[ParentSet], parallel_map: ParallelMap = map
    ) -> OrderedDag:
        """Return the DAG of each node's selected parents under `order`, starting from `initial_parent_sets`."""
        order_index = build_order_index(order)
        nodes = range(len(order))

        def select_parents(node: int) -> ParentSet:
            is_predecessor = create_predecessor_predicate(node, order_index)
            return self.parent_selector(node, initial_parent_sets[node], is_predecessor)

        with track_progress() as stage:
            parent_sets = tuple(stage.track_results(parallel_map(select_parents, nodes), nodes))
        local_scores = tuple(map(self.parent_selector.compute_score, nodes, parent_sets))
        return OrderedDag(tuple(order), parent_sets, local_scores)

    def replace_parent_sets(
        self, dag: OrderedDag, order: Iterable[int], new_parent_sets: Mapping[int, ParentSet]
    ) -> OrderedDag:
        """Return `dag` with a new `order`, and with the nodes in `new_parent_sets` rescored."""
        parent_sets = list(dag.parent_sets)
        local_scores = list(dag.local_scores)
        for node, parents in new_parent_sets.items():
            parent_sets[node] = parents
            local_scores[node] = self.parent_selector.compute_score(node, parents)
        return OrderedDag(tuple(order), tuple(parent_sets), tuple(local_scores))

    def find_unconverged_fits(self, dag: OrderedDag, nodes: Iterable[int]) -> set[FitKey]:
        """Return the fits of `nodes` in `dag` that did not converge."""
        fit_keys = ((node, dag.parent_sets[node]) for node in nodes)
        return {fit_key for fit_key in fit_keys if not self.parent_selector.score_parents(*fit_key).converged}

    def generate_candidate_parents(self, dag: OrderedDag, node: int) -> Iterator[int]:
        """Yield the non-parents of `node` that pass screening, at any index in the order."""
        parents = dag.parent_sets[node]
        for toggle in self.parent_selector.score_parents(node, parents).candidate_toggles:
            if toggle[0] not in parents:
                yield toggle[0]

    def tuck_parent(self, dag: OrderedDag, node: int, new_parent: int, force: bool = False) -> OrderedDag | None:
        """Move `new_parent`, with its ancestors between the two, before `node` (Lam et al. 2022).

        If `new_parent` was a child of `node`, this reverses their edge. With `force`, the new edge is kept even if it
        lowers the score. Return None if the constraints forbid the move.
        """
        if new_parent not in self.parent_selector.allowed_parents[node]:
            return None
        order = dag.order
        parent_sets = dag.parent_sets
        node_index = dag.order_index[node]
        parent_index = dag.order_index[new_parent]
        moved_nodes: list[int] = []
        unmoved_nodes: list[int] = []
        ancestors = {new_parent}
        for other_node in order[parent_index:node_index:-1]:
            if other_node not in ancestors:
                unmoved_nodes.append(other_node)
            elif node in self.required_predecessors[other_node]:
                return None
            else:
                moved_nodes.append(other_node)
                ancestors.update(parent_sets[other_node], self.required_predecessors[other_node])
        if moved_nodes:
            segment = (*reversed(moved_nodes), node, *reversed(unmoved_nodes))
            order = order[:node_index] + segment + order[parent_index + 1 :]

        order_index = build_order_index(order)
        new_parent_sets = {
            child: self.parent_selector(child, parent_sets[child], create_predecessor_predicate(child, order_index))
            for child in moved_nodes
            if node in parent_sets[child]
        }
        forced_parents = (new_parent,) if force else ()
        new_parent_sets[node] = self.parent_selector(
            node, (*parent_sets[node], new_parent), create_predecessor_predicate(node, order_index), forced_parents
        )
        return self.replace_parent_sets(dag, order, new_parent_sets)

    def move_parent_before_node(self, dag: OrderedDag, node: int, new_parent: int) -> OrderedDag | None:
        """Move `new_parent`, with only its required predecessors, before `node`, and force their edge.

        Return None if the constraints forbid the edge.
        """
        if new_parent not in self.parent_selector.allowed_parents[node]:
            return None
        node_index = dag.order_index[node]
        segment = dag.order[node_index : dag.order_index[new_parent] + 1]
        required_predecessors = self.required_predecessors[new_parent]
        moved_nodes = [member for member in segment if member == new_parent or member in required_predecessors]
        unmoved_nodes = [member for member in segment if member not in moved_nodes]
        order = (*dag.order[:node_index], *moved_nodes, *unmoved_nodes, *dag.order[node_index + len(segment) :])
        order_index = build_order_index(order)
        new_parent_sets = {}
        for member in segment:
            moved_children = [child for child in moved_nodes if member in dag.parent_sets[child]]
            initial_parents = (*dag.parent_sets[member], *moved_children)
            forced_parents = (new_parent,) if member == node else ()
            is_predecessor = create_predecessor_predicate(member, order_index)
            new_parent_sets[member] = self.parent_selector(member, initial_parents, is_predecessor, forced_parents)
        return self.replace_parent_sets(dag, order, new_parent_sets)

    def reinsert_node(self, dag: OrderedDag, node: int) -> OrderedDag:
        """Return `dag` with `node` at its best index in the order (BOSS; Andrews et al. 2023)."""
        candidates = chain([dag], self.sweep_node(dag, node, 1), self.sweep_node(dag, node, -1))
        return max(candidates, key=lambda candidate: candidate.total_score)

    def sweep_node(self, dag: OrderedDag, node: int, direction: int) -> Iterator[OrderedDag]:
        """Swap `node` with successive nodes, forwards (`direction` 1) or backwards (-1), and yield each rescored DAG.

        A swap is rescored only if the two nodes have an edge or a candidate edge.
        """
        order = list(dag.order)
        order_index = dict(dag.order_index)
        rescored_count = 0
        while 0 <= (index := order_index[node] + direction) < len(order) and rescored_count < MAX_RESCORED_SWAP_COUNT:
            other_node = order[index]
            first, second = (other_node, node) if direction > 0 else (node, other_node)  # after the swap
            if second in self.required_predecessors[first]:
                break
            previous_index = index - direction
            order[previous_index] = other_node
            order[index] = node
            order_index[other_node] = previous_index
            order_index[node] = index
            if second in dag.parent_sets[first] or first in self.generate_candidate_parents(dag, second):
                new_parent_sets = {}
                for swapped_node in (first, second):
                    is_predecessor = create_predecessor_predicate(swapped_node, order_index)
                    initial_parents = dag.parent_sets[swapped_node]
                    new_parent_sets[swapped_node] = self.parent_selector(swapped_node, initial_parents, is_predecessor)
                dag = self.replace_parent_sets(dag, order, new_parent_sets)
                rescored_count += 1
                yield dag

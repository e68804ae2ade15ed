"""Selection of a node's parents among its predecessors in a causal order."""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import combinations, islice
from typing import Self

from recausal.graph.knowledge import Constraints
from recausal.search.local_score import (
    FitKey,
    ParentSet,
    ParentSetScorer,
    ScoredParentSet,
    get_parent_sets,
    toggle_parents,
)

MAX_CANDIDATE_COUNT = 3  # If this many top-ranked toggles do not raise the score, the others are not tried.

PredecessorPredicate = Callable[[int], bool]  # whether its argument may precede the node


class ParentSelector:
    """Greedy parent selection, which applies a fit's candidate toggles until none raises the score."""

    def __init__(self, score_parents: ParentSetScorer, constraints: Constraints, max_parent_count: int) -> None:
        self.score_parents = score_parents
        self.max_parent_count = max_parent_count
        self.allowed_parents = [frozenset(parents) for parents in get_parent_sets(constraints.allowed)]
        self.required_parents = [frozenset(parents) for parents in get_parent_sets(constraints.required)]

    def track_unconverged_fits(self, unconverged_fits: set[FitKey]) -> Self:
        """Return a copy that shares this cache, and adds each unconverged fit that it reads to `unconverged_fits`."""

        def score_and_track_parents(node: int, parents: ParentSet) -> ScoredParentSet:
            scored_parents = self.score_parents(node, parents)
            if not scored_parents.converged:
                unconverged_fits.add((node, parents))
            return scored_parents

        tracking_selector = copy(self)
        tracking_selector.score_parents = score_and_track_parents
        return tracking_selector

    def compute_score(self, node: int, parents: ParentSet) -> float:
        return self.score_parents(node, parents).score

    def __call__(
        self,
        node: int,
        initial_parents: ParentSet,
        is_predecessor: PredecessorPredicate,
        forced_parents: ParentSet = (),
    ) -> ParentSet:
        """Return locally optimal parents of `node`, starting from the predecessors among `initial_parents`.

        The result includes `forced_parents` and the required parents.
        """
        fixed_parents = self.required_parents[node].union(forced_parents)
        parents = tuple(sorted(fixed_parents.union(filter(is_predecessor, initial_parents))))
        parents = self.remove_excess_parents(node, parents, fixed_parents)
        while True:
            score = self.compute_score(node, parents)
            candidates = self.generate_candidate_sets(node, parents, is_predecessor, fixed_parents)
            for candidate in islice(candidates, MAX_CANDIDATE_COUNT):
                if self.compute_score(node, candidate) > score:
                    parents = candidate
                    break
            else:
                return parents

    def generate_candidate_sets(
        self, node: int, parents: ParentSet, is_predecessor: PredecessorPredicate, fixed_parents: frozenset[int]
    ) -> Iterator[ParentSet]:
        """Yield the parent set after each allowed candidate toggle of `parents`, by decreasing estimated gain."""
        for toggle in self.score_parents(node, parents).candidate_toggles:
            if (
                all(map(is_predecessor, toggle))
                and self.allowed_parents[node].issuperset(toggle)
                and fixed_parents.isdisjoint(toggle)
            ):
                yield self.remove_excess_parents(node, toggle_parents(parents, *toggle), fixed_parents)

    def remove_excess_parents(self, node: int, parents: ParentSet, fixed_parents: frozenset[int]) -> ParentSet:
        """Return `parents` reduced to `max_parent_count`, by removing the weakest that are not `fixed_parents`."""
        while len(parents) > max(self.max_parent_count, len(fixed_parents)):
            removal_order = self.score_parents(node, parents).removal_order
            weakest_parent = next(parent for parent in removal_order if parent not in fixed_parents)
            parents = toggle_parents(parents, weakest_parent)
        return parents


class ExhaustiveParentSelector(ParentSelector):
    """Exact parent selection, which scores every allowed subset of the predecessors."""

    def enumerate_parent_sets(
        self, node: int, is_predecessor: PredecessorPredicate, forced_parents: ParentSet = ()
    ) -> Iterator[ParentSet]:
        """Yield every allowed parent set of `node` that includes `forced_parents`, by increasing size."""
        fixed_parents = self.required_parents[node].union(forced_parents)
        optional_parents = sorted(filter(is_predecessor, self.allowed_parents[node] - fixed_parents))
        for subset_size in range(max(self.max_parent_count - len(fixed_parents), 0) + 1):
            for subset in combinations(optional_parents, subset_size):
                yield tuple(sorted(fixed_parents.union(subset)))

    def __call__(
        self,
        node: int,
        initial_parents: ParentSet,
        is_predecessor: PredecessorPredicate,
        forced_parents: ParentSet = (),
    ) -> ParentSet:
        """Return the optimal parents of `node`. `initial_parents` is ignored."""
        parent_sets = self.enumerate_parent_sets(node, is_predecessor, forced_parents)
        return max(parent_sets, key=lambda parents: self.compute_score(node, parents))

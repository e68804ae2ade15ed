"""Theorem 1 of Xiang et al.: the probability generating function of a Poisson branching model, and its terms."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from recausal.graph.algorithms import compute_topological_order


class PoissonBranchingModel(NamedTuple):
    """The parameters of a Poisson branching structural causal model."""

    alpha: np.ndarray  # the probability that an event of the row's node triggers one of the column's; 0 without an edge
    mu: np.ndarray  # the mean of each node's Poisson noise


class EventTree(NamedTuple):
    """An event at `vertex`, and the events that it triggers."""

    vertex: int
    children: tuple[EventTree, ...]

    def count_events(self) -> Counter[int]:
        """Return the number of events per vertex."""
        return sum((child.count_events() for child in self.children), Counter([self.vertex]))


class PgfTerm(NamedTuple):
    """A term of log G + sum(mu): `rate` times the product of z_i over the events in `event_tree`."""

    rate: float
    event_tree: EventTree


def evaluate_pgf(model: PoissonBranchingModel, z: np.ndarray) -> np.ndarray:
    """Return G(z) (equation 3). The last axis of `z` indexes the variables."""
    progeny_pgfs = np.array(z, float)  # Becomes the generating function of one event and all its descendants.
    for vertex in compute_topological_order(model.alpha > 0)[::-1]:
        alpha = model.alpha[vertex]
        progeny_pgfs[..., vertex] *= np.prod(1 - alpha + alpha * progeny_pgfs, axis=-1)
    return np.exp((progeny_pgfs - 1) @ model.mu)


def _enumerate_event_trees(
    model: PoissonBranchingModel, vertex: int, vertex_subset: Collection[int]
) -> Iterator[tuple[float, EventTree]]:
    """Yield (probability, tree) for each event tree that starts at `vertex` and stays within `vertex_subset`."""
    outcomes_per_child = []
    for child in np.flatnonzero(model.alpha[vertex]).tolist():
        alpha = model.alpha[vertex, child]
        subtrees = _enumerate_event_trees(model, child, vertex_subset) if child in vertex_subset else ()
        triggered_outcomes = [(alpha * probability, subtree) for probability, subtree in subtrees]
        outcomes_per_child.append([(1 - alpha, None), *triggered_outcomes])
    for outcomes in product(*outcomes_per_child):
        if joint_probability := math.prod(probability for probability, _ in outcomes):
            yield joint_probability, EventTree(vertex, tuple(subtree for _, subtree in outcomes if subtree))


def enumerate_pgf_terms(model: PoissonBranchingModel, vertex_subset: Collection[int] | None = None) -> list[PgfTerm]:
    """Return the terms of log G, or of its local limit as every z outside `vertex_subset` tends to 0.

    Their number grows faster than exponentially with the number of vertices.
    """
    vertex_subset = range(len(model.mu)) if vertex_subset is None else vertex_subset
    return [
        PgfTerm(model.mu[vertex] * probability, event_tree)
        for vertex in vertex_subset
        for probability, event_tree in _enumerate_event_trees(model, vertex, vertex_subset)
    ]


def is_adjacent(model: PoissonBranchingModel, i: int, j: int) -> bool:
    """Return whether the local limit of the pair has a term z_i z_j."""
    return any(term.event_tree.count_events() == {i: 1, j: 1} for term in enumerate_pgf_terms(model, (i, j)))


def is_triangle_sink(model: PoissonBranchingModel, i: int, j: int, k: int) -> bool:
    """Return whether the local limit of the triangle has a term in which z_k is squared."""
    return any(term.event_tree.count_events()[k] == 2 for term in enumerate_pgf_terms(model, (i, j, k)))


def is_collider(model: PoissonBranchingModel, i: int, j: int, k: int) -> bool:
    """Return whether the local limit of the unshielded triple i - j - k has no term with both z_i and z_k."""
    return not any({i, k} <= set(term.event_tree.count_events()) for term in enumerate_pgf_terms(model, (i, j, k)))


def compute_path_cumulant(model: PoissonBranchingModel, x: int, y: int, order: int) -> float:
    """Return the population Lambda(X -> Y): log G differentiated once in z_x and `order` times in z_y, at z = 1."""
    terms = [(term.rate, term.event_tree.count_events()) for term in enumerate_pgf_terms(model)]
    return sum(rate * event_counts[x] * math.perm(event_counts[y], order) for rate, event_counts in terms)

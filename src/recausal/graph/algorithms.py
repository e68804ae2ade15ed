"""Reachability, cycles and topological order of boolean adjacency matrices, in which the row is the cause."""

import numpy as np

from recausal.graph.mixed_graph import get_directed_edges


def compute_transitive_closure(adjacency: np.ndarray) -> np.ndarray:
    """Return the matrix whose entry (i, j) is set if a path of one or more edges leads from i to j (Warshall)."""
    closure = adjacency.astype(bool)
    for intermediate_node in range(len(closure)):
        closure |= closure[:, [intermediate_node]] & closure[intermediate_node]
    return closure


def find_cycle_edges(adjacency: np.ndarray) -> np.ndarray:
    """Return the mask of the edges that lie on a cycle of directed edges."""
    directed = get_directed_edges(adjacency)
    return directed & compute_transitive_closure(directed).T


def compute_topological_order(dag: np.ndarray) -> np.ndarray:
    """Return the node indices sorted by ancestor count, which puts every parent before its children."""
    ancestor_counts = compute_transitive_closure(dag).sum(axis=0)
    return np.argsort(ancestor_counts, kind="stable")

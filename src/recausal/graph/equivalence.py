"""Edges whose direction is contradictory or unidentifiable, and the extension of a partially directed graph."""

import numpy as np

from recausal.graph.algorithms import compute_transitive_closure, find_cycle_edges
from recausal.graph.mixed_graph import get_directed_edges


def unorient_cycle_edges(adjacency: np.ndarray) -> np.ndarray:
    """Return `adjacency` with every edge of a directed cycle undirected, since any of them may be the wrong one."""
    return adjacency | find_cycle_edges(adjacency).T


def find_unidentifiable_tree_edges(dag: np.ndarray) -> np.ndarray:
    """Return the mask of the edges in each tree of single-parent nodes below a source of `dag`.

    In a branching model with Poisson noise, such a tree has the same distribution whichever node is its root.
    """
    collider_mask = dag.sum(axis=0) > 1
    collider_descendant_mask = collider_mask @ compute_transitive_closure(dag)
    return dag & ~(collider_mask | collider_descendant_mask)


def extend_to_dag(adjacency: np.ndarray) -> np.ndarray:
    """Return a DAG with the directed edges of `adjacency` and, if possible, no new collider (Dor and Tarsi 1992)."""
    node_count = len(adjacency)
    directed = get_directed_edges(adjacency)
    closed_neighbourhoods = adjacency | adjacency.T | np.eye(node_count, dtype=bool)
    remaining_mask = np.ones(node_count, bool)

    def count_new_colliders(sink: np.integer) -> int:
        outgoing_mask = adjacency[sink] & remaining_mask
        neighbour_mask = closed_neighbourhoods[sink] & remaining_mask
        return np.sum(~closed_neighbourhoods[np.ix_(outgoing_mask, neighbour_mask)])

    dag = adjacency.copy()
    while remaining_mask.any():
        sink_mask = remaining_mask & ~(directed & remaining_mask).any(axis=1)
        # Only a directed cycle leaves no sink.
        candidates = np.flatnonzero(sink_mask if sink_mask.any() else remaining_mask)
        sink = min(candidates, key=count_new_colliders)
        dag[sink] &= ~remaining_mask
        remaining_mask[sink] = False
    return dag

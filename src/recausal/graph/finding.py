"""The return value of a method's `_fit`."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd


class Finding(NamedTuple):
    """An estimated graph, with its edge statistics, audit tables and notes.

    Attributes
    ----------
    adjacency : ndarray of bool, shape (node_count, node_count)
        The row is the cause, and an undirected edge sets both entries.
    evidence : mapping of ndarray, each of the same shape
        Statistics per edge. Each becomes a column of `edges_`.
    audit : mapping of DataFrame
        Tables that record the method's decisions.
    notes : sequence of str
        Caveats for the user.
    map_orientation : ndarray of bool, optional
        The same graph with each undirected edge in its more probable direction.
    orientation_keys : collection of str
        The keys of `evidence` that measure an edge's direction and not its presence.
    """

    adjacency: np.ndarray
    evidence: Mapping[str, np.ndarray] = {}
    audit: Mapping[str, pd.DataFrame] = {}
    notes: Sequence[str] = ()
    map_orientation: np.ndarray | None = None
    orientation_keys: Collection[str] = ()

    def build_unoriented_evidence(self, edge_mask: np.ndarray) -> dict[str, np.ndarray]:
        """Return `evidence` without any statement on the direction of the edges in the symmetric `edge_mask`."""
        evidence = {}
        for key, matrix in self.evidence.items():
            unoriented = np.nan if key in self.orientation_keys else np.fmax(matrix, matrix.T)
            evidence[key] = np.where(edge_mask, unoriented, matrix) if edge_mask.any() else matrix
        return evidence

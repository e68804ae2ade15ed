"""The graph type, and conversions of adjacency matrices. In every matrix the row is the cause."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class MixedGraph:
    """A graph with directed, undirected and bidirected edges, and at most one edge per pair of nodes.

    Attributes
    ----------
    names : tuple
        The nodes' names.
    directed, undirected, bidirected : ndarray of bool, shape (node_count, node_count)
        One matrix per edge type; the last two are symmetric. An undirected edge has an unknown direction. In a
        bidirected edge neither end causes the other, as between two exogenous variables.
    map_orientation : ndarray of bool, optional
        One entry per edge, in its most probable direction, if the method provides that.
    """

    names: tuple[Hashable, ...]
    directed: np.ndarray
    undirected: np.ndarray
    bidirected: np.ndarray
    map_orientation: np.ndarray | None = None

    @classmethod
    def from_adjacency(
        cls, adjacency: np.ndarray, names: Sequence[Hashable], map_orientation: np.ndarray | None = None
    ) -> Self:
        """Build the graph from a boolean matrix in which an undirected edge sets both entries."""
        undirected = adjacency & adjacency.T
        return cls(tuple(names), get_directed_edges(adjacency), undirected, np.zeros_like(adjacency), map_orientation)

    @property
    def skeleton(self) -> np.ndarray:
        """The symmetric mask of all adjacent pairs."""
        return self.directed | self.directed.T | self.undirected | self.bidirected

    @property
    def table_orientation(self) -> np.ndarray:
        """One entry per edge. An edge that is not directed follows `map_orientation`, or else the order of `names`."""
        return self.directed | np.triu(self.to_adjacency()) if self.map_orientation is None else self.map_orientation

    def mark_exogenous_edges(self, exogenous_mask: np.ndarray) -> Self:
        """Return a copy in which every edge into a node of `exogenous_mask` is bidirected."""
        edge_mask = self.to_adjacency() & exogenous_mask
        edge_mask |= edge_mask.T
        return replace(
            self,
            directed=self.directed & ~edge_mask,
            undirected=self.undirected & ~edge_mask,
            bidirected=self.bidirected | edge_mask,
        )

    def to_adjacency(self) -> np.ndarray:
        """Return one boolean matrix, in which an undirected or bidirected edge sets both entries."""
        return self.directed | self.undirected | self.bidirected

    def to_edge_table(self, edge_statistics: Mapping[str, np.ndarray] | None = None) -> pd.DataFrame:
        """Return one row per edge: `cause`, `effect`, `directed`, and its entry of each matrix in `edge_statistics`."""
        edge_indices = np.nonzero(self.table_orientation)
        cause_indices, effect_indices = edge_indices
        names = pd.Index(list(self.names))
        columns = {"cause": names[cause_indices], "effect": names[effect_indices]}
        columns["directed"] = self.directed[edge_indices]
        return pd.DataFrame(columns | {key: matrix[edge_indices] for key, matrix in (edge_statistics or {}).items()})


def get_directed_edges(adjacency: np.ndarray) -> np.ndarray:
    """Return the entries of a boolean matrix whose reverse is not set."""
    return adjacency & ~adjacency.T


def build_adjacency_from_parents(parent_sets: Sequence[Iterable[int]]) -> np.ndarray:
    """Return the boolean matrix of a graph, given the parent indices of each node."""
    adjacency = np.zeros((len(parent_sets), len(parent_sets)), bool)
    for node, parents in enumerate(parent_sets):
        adjacency[list(parents), node] = True
    return adjacency


def build_adjacency_from_edges(edges: Iterable[Sequence], names: Sequence[Hashable]) -> np.ndarray:
    """Return the boolean matrix of (cause, effect, is_directed) triples. An undirected edge sets both entries."""
    index_by_name = {name: index for index, name in enumerate(names)}
    adjacency = np.zeros((len(names), len(names)), bool)
    for cause, effect, is_directed in edges:
        adjacency[index_by_name[cause], index_by_name[effect]] = True
        adjacency[index_by_name[effect], index_by_name[cause]] |= not is_directed
    return adjacency


def build_edge_table(adjacency: np.ndarray, names: Sequence[Hashable]) -> pd.DataFrame:
    """Return the columns `cause`, `effect` and `directed` for a boolean matrix, with one row per edge."""
    return MixedGraph.from_adjacency(adjacency, names).to_edge_table()


def label_matrix(matrix: np.ndarray, names: Sequence[Hashable]) -> pd.DataFrame:
    """Return a square matrix as a DataFrame indexed by cause and effect. Booleans become 0 and 1."""
    values = matrix.astype(int) if matrix.dtype == bool else matrix
    return pd.DataFrame(values, pd.Index(names, name="cause"), pd.Index(names, name="effect"))

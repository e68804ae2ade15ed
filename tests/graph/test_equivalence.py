import networkx as nx
import numpy as np
from hypothesis import given

from recausal.graph.equivalence import unorient_cycle_edges
from recausal.graph.mixed_graph import get_directed_edges
from tests.graph.strategies import ADJACENCY_MATRICES


@given(ADJACENCY_MATRICES)
def test_unorienting_cycle_edges_removes_directed_cycles_and_preserves_skeleton(adjacency):
    result = unorient_cycle_edges(adjacency)

    assert nx.is_directed_acyclic_graph(nx.DiGraph(get_directed_edges(result)))
    np.testing.assert_array_equal(result | result.T, adjacency | adjacency.T)

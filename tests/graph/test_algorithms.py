import networkx as nx
import numpy as np
from hypothesis import given

from recausal.graph.algorithms import compute_topological_order, compute_transitive_closure
from recausal.graph.equivalence import unorient_cycle_edges
from recausal.graph.mixed_graph import get_directed_edges
from tests.graph.strategies import ADJACENCY_MATRICES


@given(ADJACENCY_MATRICES)
def test_transitive_closure_matches_networkx(adjacency):
    expected_closure = nx.to_numpy_array(nx.transitive_closure(nx.DiGraph(adjacency)), weight=None)

    np.testing.assert_array_equal(compute_transitive_closure(adjacency), expected_closure)


@given(ADJACENCY_MATRICES)
def test_topological_order_puts_parents_before_children(adjacency):
    dag = get_directed_edges(unorient_cycle_edges(adjacency))

    order = compute_topological_order(dag)

    assert not np.tril(dag[np.ix_(order, order)]).any()

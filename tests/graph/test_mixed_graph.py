import numpy as np
from hypothesis import given

from recausal.graph.mixed_graph import MixedGraph, build_adjacency_from_edges, build_edge_table
from recausal.replication.stages.scores import parse_graph, serialise_graph
from tests.graph.strategies import ADJACENCY_MATRICES, NODE_COUNT


@given(ADJACENCY_MATRICES)
def test_edge_table_has_one_row_per_edge_and_round_trips(adjacency):
    names = list("abcdef")

    edges = build_edge_table(adjacency, names)

    assert len(edges) == np.triu(adjacency | adjacency.T).sum()
    np.testing.assert_array_equal(build_adjacency_from_edges(edges.to_numpy(), names), adjacency)


@given(ADJACENCY_MATRICES)
def test_serialised_graph_round_trips(adjacency):
    np.testing.assert_array_equal(parse_graph(serialise_graph(adjacency), NODE_COUNT), adjacency)


@given(ADJACENCY_MATRICES)
def test_mixed_graph_has_one_type_per_edge_and_round_trips(adjacency):
    graph = MixedGraph.from_adjacency(adjacency, list("abcdef"))

    type_counts = np.sum([graph.directed, graph.directed.T, graph.undirected, graph.bidirected], axis=0)
    np.testing.assert_array_equal(type_counts, adjacency | adjacency.T)
    np.testing.assert_array_equal(graph.skeleton, adjacency | adjacency.T)
    np.testing.assert_array_equal(graph.to_adjacency(), adjacency)


def test_edges_into_exogenous_nodes_become_bidirected_and_others_are_unchanged():
    names = list("abcde")
    edges = [("a", "b", True), ("b", "c", False), ("c", "d", True), ("d", "e", False)]
    graph = MixedGraph.from_adjacency(build_adjacency_from_edges(edges, names), names)

    marked_graph = graph.mark_exogenous_edges(np.isin(names, ["a", "b", "c"]))

    assert np.argwhere(marked_graph.bidirected).tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert np.argwhere(marked_graph.directed).tolist() == [[2, 3]]
    assert np.argwhere(marked_graph.undirected).tolist() == [[3, 4], [4, 3]]
    assert marked_graph.to_edge_table()["directed"].tolist() == [False, False, True, False]
    assert not graph.bidirected.any()


def test_undirected_edge_is_listed_in_map_orientation_with_its_statistic():
    adjacency = ~np.eye(2, dtype=bool)
    graph = MixedGraph.from_adjacency(adjacency, ["a", "b"], map_orientation=np.tril(adjacency))

    edges = graph.to_edge_table({"statistic": np.array([[0, 1], [2, 0]])})

    assert edges.to_numpy().tolist() == [["b", "a", False, 2]]

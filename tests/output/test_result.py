"""The graph of a discovery result, and its conversions for networkx and dagitty."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from recausal import discover
from recausal.graph.equivalence import extend_to_dag
from recausal.graph.mixed_graph import build_adjacency_from_edges
from tests.output.helpers import run_discover_command

pytestmark = pytest.mark.xdist_group("effects")


@pytest.mark.parametrize("resample_count", [0, 2])
def test_graph_has_every_edge_type_and_matches_the_tables(table, resample_count):
    knowledge = {"exogenous": ["hub", "down"], "outcomes": ["-up, a<b"]}
    x, y_noise = np.random.default_rng(1).normal(size=(2, len(table)))
    table = table.drop(columns="weak").assign(x=x, y=x + y_noise)

    result = discover(table, knowledge=knowledge, bootstrap=resample_count, jobs=1)

    edge_pairs = map(frozenset, zip(result.edges["cause"], result.edges["effect"]))
    assert dict(zip(edge_pairs, result.edge_types)) == {
        frozenset({"hub", "-up, a<b"}): "directed",
        frozenset({"x", "y"}): "undirected",
        frozenset({"hub", "down"}): "bidirected",
    }
    np.testing.assert_array_equal(result.graph.to_adjacency(), result.adjacency)
    pd.testing.assert_frame_equal(result.graph.to_edge_table(), result.edges[["cause", "effect", "directed"]])
    assert [question.column for question in result.ordering_questions] in (["x"], ["y"])
    assert result.to_dagitty().count(" <-> ") == repr(result).count(" <-> ") == 1


def test_dagitty_file_with_an_undirected_edge_is_a_pdag():
    assert run_discover_command("--tiers", "hub < down,weak") == 0

    lines = Path("result/graph.dagitty").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("pdag {", "}")
    assert {'"hub" -> "down"', '"-up, a<b"'} < set(lines)
    assert {'"hub" -- "-up, a<b"', '"-up, a<b" -- "hub"'} & set(lines)


@pytest.mark.parametrize("method", ["auto", "pc"])
def test_acyclic_graph_has_each_edge_once_and_no_new_collider(method, table):
    result = discover(table, method)

    digraph = result.to_networkx(acyclic=True)

    assert nx.is_directed_acyclic_graph(digraph)
    assert digraph.number_of_edges() == len(result.edges) > 1
    assert max(degree for _, degree in digraph.in_degree) == 1
    if method == "auto":
        assert set(digraph.edges) == set(zip(result.edges["cause"], result.edges["effect"]))


def test_dag_extension_keeps_directed_edges():
    adjacency = build_adjacency_from_edges([("d", "c", True), ("c", "b", False), ("b", "a", False)], "abcd")

    expected_chain = np.eye(4, k=-1)
    np.testing.assert_array_equal(extend_to_dag(adjacency), expected_chain)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from recausal.graph import metrics
from recausal.replication.stages.scores import parse_graph
from tests.graph.strategies import ADJACENCY_MATRICES, NODE_COUNT

TRUE_CHAIN = parse_graph("1>2 2>3 3>4", 4)


@pytest.mark.parametrize(
    ("estimate", "expected_values"),
    [
        ("1>2 2>3 3>4", [0, 0, 0, 1, 1, 1]),
        ("2>1 2>3 3>4", [2, 1, 1, 2 / 3, 2 / 3, 2 / 3]),
        ("1-2 2>3 3>4", [1, 0, 1, 6 / 7, 3 / 4, 1]),
        ("1>2 1-4 3>2", [5, 1, 3, 2 / 7, 1 / 4, 1 / 3]),
        ("none", [3, 0, 3, 0, 0, 0]),
    ],
)
def test_metrics_of_small_graphs_have_expected_names_and_values(estimate, expected_values):
    scores = metrics.compute_all_metrics(parse_graph(estimate, 4), TRUE_CHAIN)

    assert list(scores) == ["edit_distance", "reversed_edges", "shd", "f1", "precision", "recall"]
    assert list(scores.values()) == pytest.approx(expected_values)


def test_undirected_true_edge_adds_half_to_weighted_shd_and_is_not_false_edge():
    # One undirected true edge, one reversed edge, one false edge and one missing edge.
    estimate = parse_graph("1-2 3>2 1-4", 4)

    assert metrics.compute_weighted_shd(estimate, TRUE_CHAIN) == 3.5
    assert metrics.count_false_edges(estimate, TRUE_CHAIN) == 1


@given(ADJACENCY_MATRICES, ADJACENCY_MATRICES)
def test_f1_matches_scikit_learn(estimate, truth):
    expected_f1 = f1_score(truth.ravel(), estimate.ravel(), zero_division=1)

    assert metrics.compute_f1(estimate, truth) == pytest.approx(expected_f1)


@given(ADJACENCY_MATRICES, ADJACENCY_MATRICES)
def test_shd_is_symmetric_and_bounds_edit_distance(estimate, truth):
    shd = metrics.compute_shd(estimate, truth)

    assert shd == metrics.compute_shd(truth, estimate)
    assert shd <= metrics.compute_edit_distance(estimate, truth) <= 2 * shd


@given(ADJACENCY_MATRICES, ADJACENCY_MATRICES, st.permutations(range(NODE_COUNT)))
def test_metrics_are_invariant_to_node_order(estimate, truth, order):
    permutation = np.ix_(order, order)

    scores = metrics.compute_all_metrics(estimate[permutation], truth[permutation])

    assert scores == metrics.compute_all_metrics(estimate, truth)

import numpy as np
import pytest

from recausal import make_estimator
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.graph.algorithms import find_cycle_edges
from recausal.methods.pgf.estimator import orient_edges
from recausal.runtime.errors import FitError, InputError
from tests.methods.case_studies import fit_case_study

NO_TRIPLES = np.zeros((0, 3), int)


def test_collider_and_its_descendant_are_oriented():
    assert fit_case_study("pgf", [[1, 3], [2, 3], [3, 4]]) == {"x1>x3", "x2>x3", "x3>x4"}


def test_triangle_is_oriented_towards_its_sink():
    assert "x1>x3" in fit_case_study("pgf", [[1, 2], [1, 3], [2, 3]])


def test_edge_with_conflicting_orientations_stays_undirected():
    colliders = np.array([[0, 2, 1], [1, 3, 2]])
    directed_edges = orient_edges(4, NO_TRIPLES, colliders, NO_TRIPLES)
    assert np.argwhere(directed_edges).tolist() == [[0, 1], [3, 2]]


def test_edges_that_would_form_a_cycle_stay_undirected():
    sink_triples = np.array([[0, 3, 1], [1, 4, 2], [2, 5, 0]])
    directed_edges = orient_edges(6, sink_triples, NO_TRIPLES, NO_TRIPLES)
    assert np.argwhere(directed_edges).tolist() == [[3, 1], [4, 2], [5, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_graph_is_acyclic_and_independent_of_column_order(seed):
    rng = np.random.default_rng(seed)
    table = generate_branching_problem(rng, rows=8000).data

    graph = make_estimator("pgf").fit(table).adjacency_
    permuted_graph = make_estimator("pgf").fit(table[rng.permutation(table.columns)]).adjacency_

    assert (graph > graph.T).any(axis=None)
    assert graph.equals(permuted_graph.loc[graph.index, graph.columns])
    assert not find_cycle_edges(graph.to_numpy(bool)).any()


def test_large_counts_raise_unless_effective_sample_size_check_is_disabled():
    table = generate_branching_problem(np.random.default_rng(0), rows=5000, noise_mean=2).data
    with pytest.raises(FitError, match=r"too large.*effective sample"):
        make_estimator("pgf").fit(table)
    estimator = make_estimator("pgf", fewest_effective_rows=0).fit(table)
    assert estimator.audit_["pairs"]["effective_rows"].min() < 10


@pytest.mark.parametrize(
    ("value", "expected_rule"),
    [(-1, "negative"), (0.5, "(whole|integer)"), (np.nan, "(no|missing) value"), (1e7, "at most")],
)
def test_invalid_count_error_names_column_and_row(value, expected_rule):
    table = generate_branching_problem(np.random.default_rng(0), 4, 500, 1).data.astype(float)
    table.loc[17, "x3"] = value
    with pytest.raises(InputError, match=rf"'x3' (?=.*row 17)(?=.*{expected_rule})"):
        make_estimator("pgf").fit(table)

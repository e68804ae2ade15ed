"""The theory of Poisson branching models: the PGF, the identifiable edges, and the simulated graphs."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from recausal.datasets.generators.branching import generate_branching_problem
from recausal.graph.algorithms import compute_transitive_closure
from recausal.graph.equivalence import find_unidentifiable_tree_edges
from recausal.graph.mixed_graph import build_adjacency_from_edges
from recausal.models.families.branching import theory
from tests.models.families.branching.helpers import EXAMPLE_MODEL, sample_example_counts


def is_acyclic(graph):
    return not compute_transitive_closure(graph).diagonal().any()


def enumerate_dags(node_count):
    edge_options = [([], [(i, j, True)], [(j, i, True)]) for i, j in combinations(range(node_count), 2)]
    for selection in product(*edge_options):
        graph = build_adjacency_from_edges([edge for option in selection for edge in option], range(node_count))
        if is_acyclic(graph):
            yield graph


def test_closed_form_pgf_matches_simulation():
    counts = sample_example_counts()
    for z in np.random.default_rng(1).uniform(0, 1, (5, 4)):
        monomials = np.prod(z**counts, axis=1)
        standard_error = monomials.std() / np.sqrt(len(monomials))
        assert theory.evaluate_pgf(EXAMPLE_MODEL, z) == pytest.approx(monomials.mean(), abs=4 * standard_error)


@pytest.mark.parametrize("vertex_subset", [(0, 1, 2, 3), (0, 1, 2), (1, 2), (3,)])
def test_terms_sum_to_closed_form_and_its_local_limits(vertex_subset):
    z = np.where(np.isin(range(4), vertex_subset), [0.9, 0.4, 0.7, 0.6], 0)

    terms = theory.enumerate_pgf_terms(EXAMPLE_MODEL, vertex_subset)

    term_sum = sum(term.rate * z[list(term.event_tree.count_events().elements())].prod() for term in terms)
    assert np.exp(term_sum - EXAMPLE_MODEL.mu.sum()) == pytest.approx(theory.evaluate_pgf(EXAMPLE_MODEL, z))


@pytest.mark.parametrize(("node_count", "expected_dag_count"), [(2, 3), (3, 25), (4, 543)])
def test_adjacency_sink_and_collider_rules_hold_on_every_dag(node_count, expected_dag_count):
    rng = np.random.default_rng(node_count)
    dags = list(enumerate_dags(node_count))
    assert len(dags) == expected_dag_count
    for dag in dags:
        alpha = dag * rng.uniform(0.1, 0.9, dag.shape)
        model = theory.PoissonBranchingModel(alpha, mu=rng.uniform(0.1, 1, node_count))
        skeleton = dag | dag.T
        for i, j in combinations(range(node_count), 2):
            assert theory.is_adjacent(model, i, j) == skeleton[i, j]
        for i, j, k in permutations(range(node_count), 3):
            if i < k and skeleton[i, j] and skeleton[k, j]:
                is_common_child = dag[i, j] and dag[k, j]
                if skeleton[i, k]:
                    assert theory.is_triangle_sink(model, i, k, j) == is_common_child
                else:
                    assert theory.is_collider(model, i, j, k) == is_common_child


def test_unidentifiable_tree_edges_end_at_first_node_with_two_parents():
    edges = [(0, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 5)]
    dag = build_adjacency_from_edges([(*edge, True) for edge in edges], range(6))
    assert np.argwhere(find_unidentifiable_tree_edges(dag)).tolist() == [[0, 1], [1, 2], [1, 3]]


def test_simulated_dag_has_requested_edge_count_and_permuted_labels():
    table, true_graph = generate_branching_problem(np.random.default_rng(0), rows=100, rate=2.5)
    assert table.shape == (100, 10)
    assert true_graph.sum() == 25
    assert np.tril(true_graph).any()
    assert is_acyclic(true_graph)

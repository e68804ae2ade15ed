"""The contract that every registered method satisfies."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import check_is_fitted

from recausal import InputError, Knowledge, discover, make_estimator
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.graph.algorithms import find_cycle_edges
from recausal.graph.mixed_graph import build_adjacency_from_edges
from recausal.methods.registry import METHODS

NAMES = ["größe", "b c", 7, "$x_1$", "e", "f"]
FUNCTION_METHOD = "pandas:DataFrame.corr"  # any function from a table to a square matrix


def is_count_method(method):
    return make_estimator(method).needs.kind == "counts"


def generate_table(method, seed=0, variable_count=4):
    """Return a table of the kind that `method` accepts, with unusual column names."""
    rng = np.random.default_rng(seed)
    if is_count_method(method):
        problem = generate_branching_problem(rng, variable_count, 4000, variable_count / 4 + 0.25)
    else:
        problem = generate_variant_problem(rng, variable_count, 300)
    return problem.data.set_axis(NAMES[:variable_count], axis=1)


def generate_identifiable_problem(method):
    """Return a table from the model that `method` assumes, its true edges, and those that `method` can orient."""
    rng = np.random.default_rng(0)
    if method == "ocd":
        a, b = rng.integers(4, size=(2, 5000))
        c = np.digitize(np.sin(2 * a) + np.cos(2 * b) + rng.normal(size=5000), [-1, 0, 0.5, 1.5])
        d = np.digitize(np.cos(2 * c) + rng.normal(size=5000), [-1, 0, 1])
    elif is_count_method(method):
        a, b, c, d = rng.poisson(0.15, (4, 200_000))
        c += rng.binomial(a, 0.4) + rng.binomial(b, 0.5)
        d += rng.binomial(c, 0.5)
    else:
        a, b, c, d = rng.uniform(-1, 1, (4, 2000))
        c += a - b
        d += c / 2
    true_edges = {"ac", "bc", "cd"}
    orientable_edges = true_edges
    if method == "cumulant":  # It orients a pair only if two paths join them.
        d += rng.binomial(a, 0.5)
        orientable_edges = {"ad"}
    return pd.DataFrame({"d": d, "b": b, "c": c, "a": a}), true_edges | orientable_edges, orientable_edges


def get_edge_labels(edges):
    return set(edges["cause"] + edges["effect"])


@pytest.mark.parametrize("method", METHODS)
def test_fit_gives_consistent_acyclic_reproducible_graph_and_keeps_input(method):
    table = generate_table(method)
    original_table = table.copy(deep=True)

    estimator = make_estimator(method, seed=3).fit(table)

    pd.testing.assert_frame_equal(table, original_table)
    graph = estimator.adjacency_.to_numpy(bool)
    assert list(estimator.adjacency_.index) == list(estimator.adjacency_.columns) == list(table.columns)
    assert list(estimator.edges_.columns[:3]) == ["cause", "effect", "directed"]
    np.testing.assert_array_equal(build_adjacency_from_edges(estimator.edges_.to_numpy()[:, :3], list(table)), graph)
    assert graph.any()
    assert not graph.diagonal().any()
    assert not find_cycle_edges(graph).any()
    assert pickle.loads(pickle.dumps(estimator)).edges_.equals(estimator.edges_)

    other_table = generate_table(method, seed=1, variable_count=3)
    refitted_estimator = clone(estimator).set_params(jobs=2).fit(other_table).fit(table)
    pd.testing.assert_frame_equal(refitted_estimator.edges_, estimator.edges_, check_exact=True)


@pytest.mark.parametrize("method", [*METHODS, FUNCTION_METHOD])
def test_check_is_fitted_passes_only_after_fit_and_clone_is_unfitted(method):
    estimator = make_estimator(method, seed=3)
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)

    estimator.fit(generate_table(method, variable_count=3))

    check_is_fitted(estimator)
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(estimator))


@pytest.mark.parametrize("method", [*METHODS, FUNCTION_METHOD])
def test_clone_keeps_class_and_settings(method):
    estimator = make_estimator(method, seed=3, jobs=2, knowledge=Knowledge(required=[["a", "b"]]))

    cloned_estimator = clone(estimator)

    assert cloned_estimator is not estimator
    assert type(cloned_estimator) is type(estimator)
    assert cloned_estimator.get_params() == estimator.get_params()
    assert cloned_estimator.seed == 3


def test_grid_search_selects_and_refits_best_scoring_setting():
    table, true_edges, _ = generate_identifiable_problem("pc")

    def score_edges(estimator, validation_table):
        return -len(get_edge_labels(estimator.edges_) ^ true_edges)

    search = GridSearchCV(make_estimator("pc"), {"level": [0.999, 1e-4]}, scoring=score_edges, error_score="raise")
    search.fit(table)

    assert search.best_params_ == {"level": 1e-4}
    assert search.best_score_ == 0
    assert get_edge_labels(search.best_estimator_.edges_) == true_edges


def test_abpnl_recovers_identifiable_graph_for_most_seeds():
    # Some initialisations select the wrong sink.
    table, true_edges, _ = generate_identifiable_problem("abpnl")
    estimators = [make_estimator("abpnl", seed=seed).fit(table) for seed in range(5)]
    assert sum(get_edge_labels(estimator.edges_) == true_edges for estimator in estimators) >= 3


@pytest.mark.parametrize("method", [method for method in METHODS if method != "abpnl"])
def test_identifiable_graph_is_recovered(method):
    table, true_edges, orientable_edges = generate_identifiable_problem(method)
    estimator = make_estimator(method)
    if method in ("pc", "pgf"):  # At their default significance levels, false positives are frequent.
        estimator.set_params(level=1e-4)

    edges = estimator.fit(table).edges_

    assert set(map(frozenset, get_edge_labels(edges))) == set(map(frozenset, true_edges))
    assert get_edge_labels(edges[edges["directed"]]) >= orientable_edges
    if "presence" in edges:
        assert (edges["presence"] > 20).all()


@pytest.mark.parametrize("method", METHODS)
def test_prior_knowledge_is_satisfied_or_rejected(method):
    table = generate_table(method)
    knowledge = Knowledge(
        tiers=[["$x_1$"], [7, "b c"]], forbidden=[["größe", 7], [7, "größe"]], required=[["b c", "größe"]]
    )
    estimator = make_estimator(method, knowledge=knowledge)
    if not estimator.capabilities.knowledge:
        with pytest.raises(InputError, match="`knowledge`"):
            estimator.fit(table)
        return

    graph = estimator.fit(table).adjacency_.to_numpy(bool)

    constraints = knowledge.constraints(list(table))
    assert not (graph & ~constraints.allowed).any()
    assert constraints.is_satisfied_by(graph & ~graph.T)


@pytest.mark.parametrize("method", ["pnl-likelihood", "pbscm-likelihood"])
def test_local_search_is_independent_of_column_order_and_jobs(method):
    table = generate_table(method, variable_count=6)

    result = discover(table, method, jobs=1)
    permuted_result = discover(table.iloc[:, [3, 5, 0, 2, 4, 1]], method, jobs=2)

    assert not result.edges.empty
    assert result.adjacency.equals(permuted_result.adjacency.loc[NAMES, NAMES])
    assert sorted(result.edges["presence"]) == sorted(permuted_result.edges["presence"])


@pytest.mark.parametrize("method", ["pnl-likelihood", "abpnl", "resit-gam"])
def test_graph_is_invariant_to_affine_change_of_units(method):
    table = generate_table(method)
    converted_table = table * [1e-9, 1e12, 2.54, 1.8] + [0, 5e12, -7, 32]
    expected = discover(table, method).adjacency
    assert expected.any(axis=None)
    assert discover(converted_table, method).adjacency.equals(expected)


def test_array_input_gets_numbered_names():
    assert list(discover(generate_table("pc").to_numpy(), "pc").adjacency) == ["x1", "x2", "x3", "x4"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"method": "lingam"}, "no method 'lingam'"),
        ({"epochs": 3}, "no setting epochs"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"bootstrap": 2.5}, "bootstrap"),
        ({"columns": ["b c", "grösse"]}, "[Dd]id you mean 'größe'"),
    ],
)
def test_invalid_argument_is_named_in_error(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        discover(generate_table("auto"), **arguments)

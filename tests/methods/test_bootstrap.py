import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import floats

from recausal import Knowledge, discover, make_estimator
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.graph.algorithms import find_cycle_edges
from recausal.graph.knowledge import Constraints
from recausal.graph.mixed_graph import build_adjacency_from_edges
from recausal.methods.bootstrap import (
    compute_consensus_graph,
    filter_stable_edges,
    run_bootstrap,
    run_bootstrap_with_replacement,
)
from recausal.methods.custom import FunctionEstimator
from recausal.runtime.errors import FitError
from tests.helpers import find_note

TABLE = generate_variant_problem(np.random.default_rng(0), 3, 200).data


def parse_graph(text):
    edges = [(cause, effect, mark == ">") for cause, mark, effect in text.split()]
    return build_adjacency_from_edges(edges, "abcdef")


def record_resamples(table, protocol=run_bootstrap, **options):
    """Return the first column of each resample."""
    resample_count = 5
    first_columns = []

    def record_first_column(frame):
        first_columns.append(frame.iloc[:, 0].to_numpy())
        return np.zeros((frame.shape[1],) * 2)

    estimator = FunctionEstimator(function=record_first_column).fit(table)
    first_columns.clear()
    protocol(estimator, table, resample_count, **options)
    assert len(first_columns) == resample_count
    return first_columns


@pytest.mark.parametrize("protocol", [run_bootstrap, run_bootstrap_with_replacement])
def test_resamples_vary_and_depend_on_seed_but_not_on_jobs(protocol):
    def run_protocol(seed, jobs):
        estimator = make_estimator("resit-linear", seed=seed, jobs=jobs).fit(TABLE)
        return protocol(estimator, TABLE, resample_count=8, target_row_count=80)

    result = run_protocol(seed=0, jobs=1)

    np.testing.assert_array_equal(result.graphs, run_protocol(seed=0, jobs=2).graphs)
    assert not np.array_equal(result.graphs, run_protocol(seed=1, jobs=1).graphs)
    assert result.graphs.std(axis=0).any()
    np.testing.assert_array_equal(result.frequencies, result.graphs.mean(axis=0))


def test_consensus_keeps_frequency_of_one_half_in_each_direction():
    frequencies = np.array([[0, 0.5, 0.4], [0.5, 0, 0.9], [0.4, 0.1, 0]])
    graph = compute_consensus_graph(frequencies, Constraints.create_unconstrained(3))
    assert graph.tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]


@given(arrays(float, (5, 5), elements=floats(0, 1)), arrays(bool, (5, 5)))
def test_consensus_has_no_cycle_and_no_forbidden_edge(frequencies, forbidden_mask):
    constraints = Knowledge(forbidden=np.argwhere(forbidden_mask).tolist()).constraints(range(5))
    graph = compute_consensus_graph(frequencies * constraints.allowed, constraints)
    assert not find_cycle_edges(graph).any()
    assert not (graph & ~constraints.allowed).any()


def test_every_resample_satisfies_prior_knowledge():
    knowledge = {"tiers": [["x3"], ["x1"]], "required": [["x2", "x1"]]}
    result = discover(TABLE, bootstrap=4, jobs=1, knowledge=knowledge)
    assert result.frequencies.loc["x2", "x1"] == 1
    assert result.frequencies.loc["x1"].sum() == 0
    assert {"frequency", "presence"} <= set(result.edges)


def test_failed_resamples_are_noted_and_a_majority_raises():
    table = pd.DataFrame({"count": np.random.default_rng(0).poisson(2, 100), "rare": np.arange(100) == 0})
    find_note(discover(table, "pc", bootstrap=10, jobs=1).notes, "could not be fitted")
    with pytest.raises(FitError, match="resamples could not be fitted"):
        run_bootstrap(make_estimator("pc").fit(table), table, resample_count=5, target_row_count=10)


@pytest.mark.parametrize(("method", "max_edge_count"), [("auto", 0), ("pnl-likelihood", 0), ("resit-gam", 2)])
def test_bootstrap_of_independent_columns_adds_no_edge(method, max_edge_count):
    noise = np.random.default_rng(0).normal(size=(300, 5))
    full_result = discover(noise, method, jobs=1)
    bootstrap_result = discover(noise, method, jobs=1, bootstrap=10)
    assert len(bootstrap_result.edges) <= len(full_result.edges) <= max_edge_count
    assert bootstrap_result.frequencies.mean(axis=None) < 0.03


def test_stability_filter_removes_and_unorients_edges_but_never_adds_or_orients():
    full_graph = parse_graph("a-b b>c c>d d>e e>f")
    resample_edges = ["a>b b>c d>c a>f e>f", "a>b b-c d>c a>f d>e", "a>b b>c c>d a>f f>e"]
    resample_graphs = np.array([parse_graph(text) for text in resample_edges])
    np.testing.assert_array_equal(filter_stable_edges(full_graph, resample_graphs), parse_graph("a-b b>c c-d e-f"))


def test_subsample_keeps_row_order_and_repeats_no_row():
    for values in record_resamples(TABLE.sort_values("x1")):
        assert len(values) == 126
        assert (np.diff(values) > 0).all()


def test_resample_with_replacement_has_full_size_and_repeats_rows():
    for values in record_resamples(TABLE, run_bootstrap_with_replacement):
        assert len(set(values)) < len(values) == 200


def test_groups_are_drawn_whole():
    group_by_value = pd.Series(np.arange(200) % 20, index=TABLE["x1"])
    for values in record_resamples(TABLE, groups=group_by_value.to_numpy()):
        assert group_by_value[values].value_counts().tolist() == [10] * 13


def test_duplicate_rows_are_drawn_together():
    duplicated_rows = TABLE[:100]
    for values in record_resamples(pd.concat([TABLE, duplicated_rows])):
        occurrence_counts = pd.Series(values).value_counts()
        assert set(occurrence_counts.reindex(duplicated_rows["x1"]).dropna()) == {2}


@pytest.mark.parametrize("column_order", [["a", "b"], ["b", "a"]])
def test_undirected_edge_keeps_its_statistics_and_more_probable_direction(column_order):
    cause, noise = np.random.default_rng(1).normal(size=(2, 500))
    table = pd.DataFrame({"a": cause, "b": cause + noise})[column_order]

    expected_edges = discover(table, jobs=1).edges
    edges = discover(table, jobs=1, bootstrap=3).edges

    assert expected_edges["directed"].tolist() == [False]
    pd.testing.assert_frame_equal(edges[expected_edges.columns], expected_edges)

"""`auto` on tables with missing values."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from recausal import InputError, discover
from recausal.datasets.generators.mixed import generate_mixed_problem, inject_missing_values
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.graph.metrics import compute_shd, count_false_edges
from tests.helpers import find_note, get_directed_edges, get_skeleton
from tests.methods.auto.tables import build_skeleton, generate_chain

pytestmark = pytest.mark.xdist_group("auto")


@pytest.mark.parametrize("depends_on_observed_values", [False, True])
@pytest.mark.parametrize("generate_problem", [generate_mixed_problem, generate_variant_problem])
def test_twenty_percent_missing_values_give_no_false_or_reversed_edge(generate_problem, depends_on_observed_values):
    rng = np.random.default_rng(3)
    table, truth = generate_problem(rng, 8, 1500)

    adjacency = discover(inject_missing_values(table, 0.2, depends_on_observed_values, rng)).adjacency.to_numpy(bool)

    assert compute_shd(adjacency | adjacency.T, truth | truth.T) <= 1
    assert count_false_edges(adjacency, truth) == 0
    assert not (adjacency & ~adjacency.T & truth.T).any()


def test_missingness_that_depends_on_collider_adds_no_edge_between_its_parents():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 3000))
    table = pd.DataFrame({"a": a, "b": b, "c": a + b + noise / 2})
    table["a"] = table["a"].mask(rng.random(3000) < special.expit(3 * table["c"] - 2))

    edges = discover(table).edges

    assert sorted(zip(edges["cause"], edges["effect"])) == [("a", "c"), ("b", "c")]
    assert len(discover(table, drop_incomplete=True).edges) == 3


def test_imputed_gaussian_chain_stays_undirected():
    result = discover(inject_missing_values(generate_chain(), 0.35, False, np.random.default_rng(0)))

    assert result.edges["directed"].tolist() == [False, False]


def test_columns_never_observed_together_are_adjacent_only_to_third_column():
    table = generate_chain()

    result = discover(table.assign(a=table["a"][:700], b=table["b"][700:]))

    assert get_skeleton(result) == build_skeleton("ac", "bc")


@pytest.fixture(scope="module")
def incomplete_table():
    table = generate_chain(400, "uniform")
    table.loc[:29, "a"] = np.nan
    table.loc[100:104, "c"] = np.nan
    return table


def test_result_counts_and_keeps_missing_values_whatever_the_row_order(incomplete_table):
    result = discover(incomplete_table, jobs=2)

    assert "30 in 'a', 5 in 'c'" in find_note(result.notes, "Missing values were imputed")
    assert result.record["missing"] == {"a": 30, "b": 0, "c": 5}
    assert result.data.equals(incomplete_table)
    assert len(result.edges) > 0
    pd.testing.assert_frame_equal(result.edges, discover(incomplete_table[::-1], jobs=1).edges)


def test_prior_knowledge_is_satisfied_with_missing_values(incomplete_table):
    result = discover(incomplete_table, knowledge={"tiers": [["c"], ["b"]], "required": [["c", "a"]]})

    assert {("c", "b"), ("c", "a")} <= get_directed_edges(result)


def test_other_method_rejects_missing_values_and_suggests_auto(incomplete_table):
    with pytest.raises(InputError, match=r"'a' has no value in row 0 .* `auto`"):
        discover(incomplete_table, "pnl-likelihood")
    assert len(discover(incomplete_table, "pnl-likelihood", drop_incomplete=True).data) == 365

"""`auto` on autocorrelated, sorted, duplicated and grouped rows."""

import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from recausal.datasets.generators.mixed import generate_mixed_problem
from tests.helpers import find_note, get_skeleton
from tests.methods.auto.tables import build_skeleton, generate_grouped_table, generate_time_series

pytestmark = pytest.mark.xdist_group("auto")


@pytest.mark.parametrize("autocorrelation", [0.95, 1])
@pytest.mark.parametrize("seed", range(4))
def test_independent_time_series_have_no_edge(seed, autocorrelation):
    result = discover(generate_time_series(seed, autocorrelation))

    assert get_skeleton(result) == set()
    assert "in 'a', 'b', 'c', as in a time series" in find_note(result.notes, "autocorrelated")


def test_independent_random_walks_with_missing_values_have_no_edge():
    missing_mask = np.random.default_rng(0).random((600, 3)) < 0.1

    assert get_skeleton(discover(generate_time_series(0, autocorrelation=1).mask(missing_mask))) == set()


def test_true_edge_between_time_series_is_kept_with_smaller_deletion_loss():
    table = generate_time_series(0, autocorrelation=0.8, row_count=1500).eval("b = a + b")

    result = discover(table)

    shuffled_result = discover(table.sample(frac=1, random_state=0))
    assert get_skeleton(result) == build_skeleton("ab")
    assert result.edges["presence"].item() < shuffled_result.edges["presence"].max() / 3


def test_effect_of_random_walk_with_white_noise_keeps_its_edge():
    table = generate_time_series(0, autocorrelation=1)
    table["b"] = table["a"] + generate_time_series(1, autocorrelation=0)["b"]

    assert get_skeleton(discover(table)) == build_skeleton("ab")


@pytest.mark.parametrize("sort_keys", [["x1"], ["x2", "x1"], ["x3", "x4", "x5"], ["x6", "x2"]])
@pytest.mark.parametrize("seed", range(2))
def test_sorted_table_gives_same_edges_and_no_autocorrelation_note(sort_keys, seed):
    table = generate_mixed_problem(np.random.default_rng(seed), 6, 600).data

    result = discover(table.sort_values(sort_keys, ascending=bool(seed)))

    assert len(result.edges) > 0
    pd.testing.assert_frame_equal(result.edges, discover(table).edges)
    assert not any("time series" in note for note in result.notes)


def test_table_sorted_by_excluded_column_gives_same_edges():
    table = generate_time_series(0, autocorrelation=0).eval("b = a + b").eval("c = a + b + c")

    result = discover(table.sort_values("c")[["a", "b"]])

    assert get_skeleton(result) == build_skeleton("ab")
    pd.testing.assert_frame_equal(result.edges, discover(table[["a", "b"]]).edges)


def test_independent_random_walks_within_sorted_panel_have_no_edge():
    panel = pd.concat(generate_time_series(seed, 1, row_count=150).assign(firm=f"firm {seed}") for seed in range(4))

    result = discover(panel)

    assert get_skeleton(result).isdisjoint(build_skeleton("ab", "ac", "bc"))
    assert find_note(result.notes, "autocorrelated")


@pytest.mark.parametrize("duplicate_count", [400, 150])
def test_duplicate_rows_are_counted_once(duplicate_count):
    table = generate_mixed_problem(np.random.default_rng(0), 6, 400).data

    result = discover(pd.concat([table, table[:duplicate_count]], ignore_index=True))

    assert len(result.edges) > 0
    pd.testing.assert_frame_equal(result.edges, discover(table).edges)
    assert f"first in row 400 (and {duplicate_count - 1} more)" in find_note(result.notes, "Duplicate rows")


@pytest.mark.parametrize(("group_count", "group_size"), [(5, 200), (25, 40), (120, 8)])
def test_groups_remove_edges_from_group_means_and_keep_true_edge(group_count, group_size):
    table = generate_grouped_table(0, group_count, group_size).eval("b = a + b")

    result = discover(table, groups="site")

    assert len(discover(table.drop(columns="site")).edges) > 1
    assert get_skeleton(result) == build_skeleton("ab")
    assert list(result.data) == list("abc")
    assert find_note(result.notes, f"come in {group_count} groups")


def test_effect_within_few_large_groups_is_recovered():
    table = generate_grouped_table(0, group_count=6, group_size=150).eval("b = 0.3 * a + b")

    assert get_skeleton(discover(table, groups="site")) == build_skeleton("ab")


def test_effect_between_many_groups_is_recovered():
    table = generate_grouped_table(0, group_count=60, group_size=15)
    table["a"] = table.groupby("site")["a"].transform("first")

    assert get_skeleton(discover(table.eval("b = 2 * a + b"), groups="site")) == build_skeleton("ab")


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"groups": "sight"}, "did you mean 'site'"),
        ({"groups": [1, 2]}, "for each of the 100 rows"),
        ({"groups": [1] * 100}, "Every row is in the group"),
        ({"groups": [1, None] * 50}, "missing in row 1 "),
        ({"groups": "site", "method": "pc"}, "Only the method `auto`, and the bootstrap"),
    ],
)
def test_invalid_groups_are_rejected(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        discover(generate_grouped_table(0, group_count=10, group_size=10), **options)

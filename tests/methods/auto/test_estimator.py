"""`auto` on tables of every column kind. An edge may be undirected, but never reversed."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from recausal import discover
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.datasets.generators.mixed import generate_mixed_problem
from recausal.graph.metrics import compute_weighted_shd
from tests.helpers import find_note, get_directed_edges, get_skeleton
from tests.methods.auto.tables import build_skeleton

pytestmark = pytest.mark.xdist_group("auto")


def draw_bernoulli(rng, probabilities):
    return rng.random(len(probabilities)) < probabilities


def generate_binary_chain(rng):
    vaccinated = draw_bernoulli(rng, np.full(2000, 0.5))
    ill = draw_bernoulli(rng, 0.4 - 0.3 * vaccinated)
    return {"v": vaccinated, "i": ill, "a": draw_bernoulli(rng, 0.1 + 0.6 * ill)}, ["vi", "ia"]


def generate_categorical_cause(rng):
    region_indices = rng.integers(8, size=800)
    income, rain = rng.normal(size=(2, 8))[:, region_indices] + rng.normal(0, 0.3, (2, 800))
    return {"r": np.array(list("ABCDEFGH"))[region_indices], "p": income, "w": rain}, ["rp", "rw"]


def generate_integer_coded_cause(rng):
    columns, edges = generate_categorical_cause(rng)
    return columns | {"r": 1 + pd.factorize(columns["r"])[0]}, edges


def generate_integer_coded_effect(rng):
    x = rng.normal(size=1500)
    utilities = np.outer(x, [2, -2, 0, 1, -1]) + rng.gumbel(size=(1500, 5))
    return {"x": x, "c": 1 + utilities.argmax(axis=1)}, ["xc"]


def generate_count_regression(rng):
    x = rng.poisson(3, 1500)
    return {"x": x, "y": rng.poisson(np.exp(0.2 + 0.25 * x))}, ["xy"]


def generate_count_regression_chain(rng, row_count=1500):
    columns = [rng.poisson(3, row_count)]
    for _ in range(4):
        columns.append(rng.poisson(np.exp(0.3 + 0.22 * np.minimum(columns[-1], 10))))
    return dict(zip("abcde", columns)), ["ab", "bc", "cd", "de"]


def generate_negative_count_effect(rng):
    x, z = rng.poisson(2, (2, 1500))
    return {"x": x, "z": z, "y": rng.poisson(np.exp(1.5 - 0.4 * x + 0.2 * z))}, ["xy", "zy"]


def generate_heteroscedastic_effect(rng):
    x, noise = rng.normal(size=(2, 1000))
    return {"x": x, "y": x + (0.3 + np.abs(x)) * noise}, ["xy"]


def generate_scale_only_effect(rng):
    x, noise, *independent_columns = rng.normal(size=(6, 1000))
    return {"x": x, "y": np.exp(0.4 * x) * noise} | dict(zip("abcd", independent_columns)), ["xy"]


def generate_point_mass_at_zero(rng):
    x, z, noise = rng.uniform(-2, 2, (3, 1500))
    return {"x": x, "z": z, "y": np.maximum(x + z + noise, 0)}, ["xy", "zy"]


def generate_rare_levels(rng):
    levels = np.minimum(rng.geometric(0.15, 1000), 40)
    y = np.sin(levels) + rng.normal(0, 0.5, 1000)
    return {"g": [f"g{level}" for level in levels], "y": y, "z": rng.random(1000)}, ["gy"]


def generate_noisy_exclusive_or(rng):
    a, b, *independent_columns = rng.random((7, 1000)) < 0.5
    y = a ^ b ^ draw_bernoulli(rng, np.full(1000, 0.1))
    return {"a": a, "b": b, "y": y} | dict(zip("cdefg", independent_columns))


def generate_deterministic_or(rng):
    a, b = rng.random((2, 1000)) < [[0.02], [0.05]]
    a &= ~b
    return {"a": a, "b": b, "y": a | b}


@pytest.mark.parametrize(
    ("generate_case", "is_identifiable"),
    [
        (generate_binary_chain, False),
        (generate_categorical_cause, True),
        (generate_integer_coded_cause, True),
        (generate_integer_coded_effect, False),
        (generate_count_regression, True),
        (generate_count_regression_chain, True),
        (generate_negative_count_effect, True),
        (generate_heteroscedastic_effect, True),
        (generate_scale_only_effect, False),
        (generate_point_mass_at_zero, True),
        (generate_rare_levels, False),
    ],
)
def test_mechanism_gives_true_skeleton_and_no_reversed_edge(generate_case, is_identifiable):
    columns, true_edges = generate_case(np.random.default_rng(0))

    result = discover(pd.DataFrame(columns))

    assert get_skeleton(result) == build_skeleton(*true_edges)
    assert get_directed_edges(result) <= set(map(tuple, true_edges))
    if is_identifiable:
        assert set(result.edges["cause"] + result.edges["effect"]) == set(true_edges)
        assert (result.edges["direction"] > 6).all()


@pytest.mark.parametrize("generate_columns", [generate_noisy_exclusive_or, generate_deterministic_or])
def test_three_jointly_dependent_binary_columns_are_connected(generate_columns):
    result = discover(pd.DataFrame(generate_columns(np.random.default_rng(0))))

    assert len(result.edges) == 2
    assert set().union(*get_skeleton(result)) == set("aby")


def test_mixed_tables_have_small_structural_hamming_distance():
    problems = [generate_mixed_problem(np.random.default_rng(seed)) for seed in range(4)]

    distances = [
        compute_weighted_shd(discover(table).estimator.graph_.map_orientation, truth) for table, truth in problems
    ]

    assert sum(distances) <= 5


@pytest.fixture(scope="module")
def mixed_result():
    """The result for a table that has a binary and a categorical column."""
    tables = (generate_mixed_problem(np.random.default_rng(seed), 8, 800).data for seed in range(99))
    result = discover(
        next(table for table in tables if (table.nunique() == 2).any() and (table.dtypes == "category").any())
    )
    assert len(get_directed_edges(result)) > 4
    return result


def test_edges_are_invariant_to_label_names_and_to_row_and_column_order(mixed_result):
    permuted_table = mixed_result.data.sample(frac=1, random_state=0).iloc[:, ::-1]
    for name, kind in mixed_result.kinds.items():
        if kind == "binary":
            permuted_table[name] = np.where(permuted_table[name] == 1, "no", "yes")
        elif kind == "category":
            permuted_table[name] = permuted_table[name].astype(str).map(dict(zip("ABCDEF", "qzaxbm")))

    result = discover(permuted_table, jobs=1)

    def sort_edges(edges):
        return edges.sort_values(["cause", "effect"], ignore_index=True).loc[:, :"direction"]

    pd.testing.assert_frame_equal(sort_edges(result.edges), sort_edges(mixed_result.edges))


def test_independent_binary_column_changes_no_other_edge(mixed_result):
    result = discover(mixed_result.data.assign(independent=np.random.default_rng(0).random(800) < 0.5))

    confident_edges = mixed_result.edges.query("p_direction > 0.95")[["cause", "effect"]]
    assert get_skeleton(result) == get_skeleton(mixed_result)
    assert len(confident_edges) > 0
    assert set(confident_edges.itertuples(index=False)) <= get_directed_edges(result)


@pytest.mark.parametrize("has_binary_column", [False, True])
def test_branching_counts_give_result_of_branching_estimator(has_binary_column):
    counts = generate_branching_problem(np.random.default_rng(0), 7, 20_000, 2).data
    expected = discover(counts, "pbscm-likelihood")

    result = discover(counts.assign(parity=np.arange(20_000) % 2) if has_binary_column else counts)

    assert get_skeleton(result) == get_skeleton(expected)
    assert len(get_directed_edges(result) ^ get_directed_edges(expected)) <= 1
    common_edges = result.edges.merge(expected.edges, on=["cause", "effect"]).dropna()
    assert len(common_edges) > 8
    np.testing.assert_allclose(common_edges["alpha_x"], common_edges["alpha_y"], atol=1e-3)


@pytest.mark.parametrize("outlier_count", [1, 6])
def test_outlier_rows_neither_add_nor_direct_an_edge(outlier_count):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("abcd"))
    table["d"] += table["c"]
    table.iloc[10 : 10 + outlier_count] = rng.uniform(20, 30, (outlier_count, 4)) * [1, 1, 0, 1]

    result = discover(table)

    assert get_skeleton(result) == build_skeleton("cd")
    assert get_directed_edges(result) == set()
    assert "first in row 10" in find_note(result.notes, "Outlier rows were excluded")


def test_count_outlier_is_excluded_and_edge_is_recovered():
    parent_counts = np.random.default_rng(0).poisson(2, 1000)
    table = pd.DataFrame({"x": parent_counts, "y": np.random.default_rng(1).binomial(parent_counts, 0.3)})
    table.loc[5, "x"] = 90_000

    result = discover(table)

    assert get_skeleton(result) == build_skeleton("xy")
    assert "Outlier rows were excluded, first in row 5." in result.notes


def test_light_tails_give_no_outlier_note():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=2000), "b": rng.exponential(size=2000), "c": rng.poisson(0.3, 2000)})

    assert discover(table).notes == ["Measurement: a, b. Count: c."]


@pytest.mark.parametrize("shape", [(20, 6), (30, 60)])
def test_small_sample_gives_strong_edge_and_low_power_note(shape):
    false_edge_count = 0
    for seed in range(5):
        values = np.random.default_rng(seed).normal(size=shape)
        values[:, 1] += 4 * values[:, 0]

        result = discover(values)

        assert frozenset(["x1", "x2"]) in get_skeleton(result)
        assert "only strong edges" in find_note(result.notes, "statistical power is low")
        false_edge_count += len(result.edges) - 1
    assert false_edge_count <= 1


def test_bootstrap_resamples_keep_column_kinds_of_full_table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = np.where(draw_bernoulli(rng, special.expit(3 * x)), "high", "low")

    result = discover(pd.DataFrame({"x": x, "y": y, "z": rng.poisson(1, 300)}), bootstrap=4, jobs=1)

    assert result.frequencies.loc["x", "y"] + result.frequencies.loc["y", "x"] >= 1
    assert result.estimator.clone_for_resampling(result.data).kinds == {"x": "measurement", "y": "binary", "z": "count"}


def test_small_measurement_error_in_mediator_adds_no_edge():
    a, b_noise, c_noise, measurement_error = np.random.default_rng(0).laplace(size=(4, 4000))
    b = a + 0.3 * b_noise

    result = discover(pd.DataFrame({"a": a, "b": b + 0.12 * measurement_error, "c": b + 0.2 * c_noise}))

    assert get_skeleton(result) == build_skeleton("ab", "bc")


def test_count_regressions_that_resemble_reverse_branching_keep_true_orientation():
    directed_edge_count = 0
    for seed in range(8):
        columns, true_edges = generate_count_regression_chain(np.random.default_rng([77, seed]), row_count=1000)

        result = discover(pd.DataFrame(columns))

        assert get_skeleton(result) == build_skeleton(*true_edges)
        assert get_directed_edges(result) <= set(map(tuple, true_edges))
        directed_edge_count += len(get_directed_edges(result))
    assert directed_edge_count >= 7


def test_latent_clusters_give_no_false_edge_and_no_directed_edge():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 6)) + rng.normal(0, 3, (5, 6))[rng.integers(5, size=600)]
    values[:, 1] += values[:, 0]

    result = discover(values)

    assert find_note(result.notes, "well-separated clusters")
    assert get_skeleton(result) == {frozenset(["x1", "x2"])}
    assert get_directed_edges(result) == set()

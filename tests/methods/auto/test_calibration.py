"""The edge probabilities of `auto`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recausal import discover
from recausal.datasets.generators.mixed import generate_mixed_problem
from recausal.datasets.generators.stress_cases import CHAIN_CASES, generate_stress_case
from recausal.graph.mixed_graph import get_directed_edges
from recausal.methods.auto.calibration import MIN_DIRECTION_PROBABILITY, Calibration
from tests.methods.auto.tables import BASELINE_EDGE_FEATURES

pytestmark = pytest.mark.xdist_group("effects")


def predict_direction_probability(**features):
    edges = pd.DataFrame([BASELINE_EDGE_FEATURES | features])
    return Calibration.from_file().predict_direction_probabilities(edges).item()


@given(
    st.fixed_dictionaries(
        {
            "ties": st.floats(0, 1),
            "rows": st.integers(20, 10**6),
            "neighbours": st.integers(0, 20),
            "discord": st.floats(-3, 6),
            "branching": st.booleans(),
        }
    )
)
def test_features_only_shrink_direction_probability_towards_one_half(features):
    assert 0.5 < predict_direction_probability(**features) <= predict_direction_probability()
    assert predict_direction_probability(**features, direction=0) == 0.5
    assert predict_direction_probability(**features, direction=np.inf) == 1


def test_reversal_loss_from_outlying_rows_is_discounted():
    probability = predict_direction_probability(direction=7, few_rows=0.9)

    assert probability == predict_direction_probability(direction=3)
    assert probability < predict_direction_probability(direction=7)


def test_edge_is_directed_exactly_if_direction_probability_reaches_threshold():
    result = discover(generate_mixed_problem(np.random.default_rng(0), rows=600).data)

    edges = result.edges
    assert 0 < edges["directed"].mean() < 1
    assert edges["directed"].equals(edges["p_direction"] >= MIN_DIRECTION_PROBABILITY)
    assert edges["p_direction"].between(0.5, 1).all()
    assert edges["p_edge"].between(0, 1).all()
    assert edges["p_edge"].corr(edges["presence"], method="spearman") > 0.5
    p_direction = result.estimator.evidence_["p_direction"]
    probability_sums = p_direction + p_direction.T
    undirected_count = np.sum(~edges["directed"])
    np.testing.assert_allclose(probability_sums[np.isfinite(probability_sums)], np.ones(2 * undirected_count))


def test_prior_knowledge_gives_probability_one_only_to_constrained_edges():
    a, b_noise, c_noise, d = np.random.default_rng(0).normal(size=(4, 500))
    table = pd.DataFrame({"a": a, "b": a + b_noise, "c": a + b_noise + c_noise, "d": d})

    result = discover(table, knowledge={"tiers": "a < b", "required": [["a", "d"]]})

    edges = result.edges.set_index(["cause", "effect"])
    assert edges.loc[("a", "b"), "p_direction"] == 1
    assert edges.loc[("a", "d"), "p_edge"] == 1
    assert edges.loc[("b", "c"), "p_direction"] < 1


@pytest.mark.parametrize("case_name", CHAIN_CASES)
def test_stress_case_gives_no_false_directed_edge(case_name):
    for seed in range(4):
        table, truth = generate_stress_case(np.random.default_rng(seed), case_name)

        adjacency = discover(table).adjacency.to_numpy(bool)

        assert adjacency.any()
        assert not (get_directed_edges(adjacency) & ~truth).any()

"""The signs and sizes of direct effects, against closed forms and statsmodels."""

import numpy as np
import pandas as pd
import pytest

from recausal import discover
from tests.effects.helpers import assert_interval_matches_ols, discover_in_order, draw_noise, get_edge

pytestmark = pytest.mark.xdist_group("effects")


def test_linear_edge_size_matches_ols_between_the_quartiles(linear_result):
    edge = get_edge(linear_result, "x", "y")

    expected_quartiles = linear_result.data["x"].quantile([0.25, 0.75])
    assert (edge["sign"], edge["unit"]) == ("falling", "y")
    assert (edge["from"], edge["to"]) == pytest.approx(expected_quartiles, abs=0.01)
    assert_interval_matches_ols(edge, "y ~ x + z + m", linear_result.data, edge["to"] - edge["from"])


def test_categorical_cause_compares_the_most_frequent_level_with_the_most_different_one(categorical_result):
    edge = get_edge(categorical_result, "region", "price")

    mean_prices = categorical_result.data.groupby("region")["price"].mean()
    assert (edge["sign"], edge["from"], edge["to"]) == ("neither", "north", "south")
    assert edge["size"] == pytest.approx(mean_prices["south"] - mean_prices["north"], abs=0.01)


def test_categorical_outcome_uses_the_level_whose_probability_varies_most(categorical_result):
    assert get_edge(categorical_result, "price", "choice")["unit"] == "the probability that choice is c"


def test_only_monotonic_curves_get_a_sign():
    x, *noise = draw_noise(5)
    outcomes = {
        "exponential": np.exp(x / 2 + noise[0] / 4),
        "hinge": noise[1] - 3 * np.maximum(x - 1, 0),
        "quadratic": x**2 + noise[2],
        "heteroscedastic": np.exp(x / 2) * noise[3],
    }

    edges = discover(pd.DataFrame({"x": x} | outcomes), exogenous="x", outcomes=list(outcomes)).edges

    expected_signs = {"exponential": "rising", "hinge": "falling", "quadratic": "neither", "heteroscedastic": "neither"}
    assert dict(zip(edges["effect"], edges["sign"])) == expected_signs


def test_rare_count_cause_gets_the_size_per_event():
    row_count = 20_000
    rng = np.random.default_rng(0)
    x = rng.poisson(0.2, row_count)
    y = rng.binomial(x, 0.4) + rng.poisson(0.3, row_count)

    edge = get_edge(discover_in_order(x=x, y=y), "x", "y")

    assert (edge["from"], edge["to"]) == (0, 1)
    assert edge["low"] < 0.4 < edge["high"] < edge["low"] + 0.05

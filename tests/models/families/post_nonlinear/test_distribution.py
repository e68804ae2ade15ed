"""The density, CDF and samples of a fitted post-nonlinear node."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from recausal import InputError
from tests.models.families.post_nonlinear.helpers import build_model, build_score

pytestmark = pytest.mark.xdist_group("post-nonlinear")


def test_ordinal_node_matches_statsmodels_on_ordered_probit_data():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    table = pd.DataFrame({"y": np.digitize(x + noise, [-1.5, -0.2, 0.3, 2]).astype(float), "x": x})
    reference = OrderedModel(table["y"], table[["x"]]).fit(method="bfgs", disp=False)

    log_likelihoods = build_score(build_model(table)).build_distribution(0, (1,)).logpdf(table)

    assert -0.5 < log_likelihoods.sum() - reference.llf < 7  # The post-nonlinear model has more parameters.
    expected_probabilities = np.exp(reference.model.loglikeobs(reference.params))
    assert np.abs(np.exp(log_likelihoods) - expected_probabilities).mean() < 0.015


@pytest.fixture(scope="module", params=["continuous", "ordinal"])
def fitted_case(request):
    """A fitted node, a grid of responses at fixed new parent values, and the true CDF on that grid."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, 5000))
    latent_values = np.sin(2 * a) + a * b + rng.laplace(0, 0.5, 5000)
    is_ordinal = request.param == "ordinal"
    if is_ordinal:
        y = np.round(latent_values)
        grid = np.unique(y)
        latent_grid = grid + 0.5
    else:
        y = 100 * np.exp(latent_values / 3)
        grid = np.linspace(1, 800, 4000)
        latent_grid = 3 * np.log(grid / 100)
    table = pd.DataFrame({"a": 0.7, "b": -1.0, "y": grid})
    return SimpleNamespace(
        node=build_score(build_model({"y": y, "a": a, "b": b})).build_distribution(0, (1, 2)),
        is_ordinal=is_ordinal,
        table=table,
        expected_cdf=stats.laplace(np.sin(2 * table["a"]) + table["a"] * table["b"], 0.5).cdf(latent_grid),
    )


def test_cdf_at_new_parent_values_matches_true_cdf(fitted_case):
    node = fitted_case.node

    assert node.name == "y"
    assert node.parents == ["a", "b"]
    assert node.converged
    np.testing.assert_allclose(node.cdf(fitted_case.table), fitted_case.expected_cdf, atol=0.05)


def test_integrated_density_matches_cdf(fitted_case):
    table = fitted_case.table
    densities = np.exp(fitted_case.node.logpdf(table))

    if fitted_case.is_ordinal:
        integrals = densities.cumsum()
    else:
        integrals = integrate.cumulative_trapezoid(densities, table["y"], initial=0)

    np.testing.assert_allclose(integrals, fitted_case.node.cdf(table), atol=2e-3)


def test_empirical_cdf_of_samples_matches_cdf(fitted_case):
    table = fitted_case.table

    samples = fitted_case.node.sample(table.iloc[np.zeros(20_000, int)], rng=0)

    np.testing.assert_allclose(stats.ecdf(samples).cdf.evaluate(table["y"]), fitted_case.node.cdf(table), atol=0.012)


def test_missing_parent_column_raises_error_that_names_it(fitted_case):
    with pytest.raises(InputError, match="has no column 'b'"):
        fitted_case.node.sample(pd.DataFrame({"a": [1.0]}))


@pytest.mark.parametrize("invalid_value", ["high", float("nan"), float("inf")])
def test_invalid_parent_value_raises_error_that_names_column_and_value(fitted_case, invalid_value):
    with pytest.raises(InputError, match=f"'a' must have a finite number.*got {invalid_value!r}"):
        fitted_case.node.sample(pd.DataFrame({"a": [1.0, invalid_value], "b": 1.0}))


def build_heteroscedastic_distribution(a, b, c):
    return stats.norm(a + b, np.exp(0.5 * a - 0.3 * b))


def build_three_way_interaction_distribution(a, b, c):
    return stats.norm(np.sin(2 * a * b * c) + np.cos(a + 2 * b - c), 0.3)


def build_proportional_noise_distribution(a, b, c):
    return stats.uniform(a + 2 * b + c, (a + 2 * b + c + 6) / 5)


@pytest.mark.parametrize(
    ("build_true_distribution", "has_skewed_parents"),
    [
        (build_heteroscedastic_distribution, False),
        (build_three_way_interaction_distribution, False),
        (build_proportional_noise_distribution, True),
    ],
)
def test_extensions_halve_held_out_kl_divergence_and_are_calibrated(build_true_distribution, has_skewed_parents):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1.5, 1.5, (4000, 3)), columns=list("abc"))
    if has_skewed_parents:
        table = (table + 1.5) ** 2 / 3 - 1.5
    true_distribution = build_true_distribution(**table)
    table.insert(0, "y", true_distribution.rvs(random_state=rng))
    training_row_count = 2000
    training_table = table[:training_row_count]
    held_out_table = table[training_row_count:]
    true_log_densities = true_distribution.logpdf(table["y"])[training_row_count:]

    base_node = build_score(build_model(training_table)).build_distribution(0, (1, 2, 3))
    extended_node = build_score(build_model(training_table, use_extensions=True)).build_distribution(0, (1, 2, 3))

    base_divergence = (true_log_densities - base_node.logpdf(held_out_table)).mean()
    extended_divergence = (true_log_densities - extended_node.logpdf(held_out_table)).mean()
    assert extended_divergence < min(0.2, base_divergence / 2)
    assert stats.kstest(extended_node.cdf(held_out_table), "uniform").pvalue > 0.001
    sampled_table = table.assign(y=extended_node.sample(table, rng))
    assert stats.kstest(extended_node.cdf(sampled_table), "uniform").pvalue > 0.001

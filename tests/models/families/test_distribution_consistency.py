"""The samples, means and distribution function of a fitted node agree, whatever its family."""

import numpy as np
import pandas as pd
import pytest

from tests.models.mixed_tables import fit_y_given_x, generate_excess_zeros, generate_linear_mixture

pytestmark = pytest.mark.xdist_group("families")


def generate_skewed_response(rng):
    x = rng.normal(size=2000)
    return pd.DataFrame({"x": x, "y": np.exp((x + np.exp(x / 4) * rng.normal(size=2000)) / 3)})


@pytest.mark.parametrize(
    "generate_table",
    [
        generate_linear_mixture,
        generate_excess_zeros,
        generate_skewed_response,
        pytest.param(lambda rng: generate_excess_zeros(rng, is_count=True), id="count_with_excess_zeros"),
        pytest.param(lambda rng: generate_skewed_response(rng).round(1), id="rounded_skewed_response"),
    ],
)
def test_means_and_cdf_match_samples(generate_table):
    rng = np.random.default_rng(0)
    table = generate_table(rng)
    node = fit_y_given_x(table)
    parent_values = np.array([-1.0, 0.2, 1.0])

    samples = node.sample(pd.DataFrame({"x": np.repeat(parent_values, 30_000)}), rng).reshape(3, -1)

    np.testing.assert_allclose(node.compute_means([parent_values], 3), samples.mean(axis=1), atol=0.04)
    for value in (0, *table["y"].quantile([0.6, 0.9], interpolation="nearest")):
        cdf = node.cdf(pd.DataFrame({"x": parent_values, "y": value}))
        np.testing.assert_allclose(cdf, np.mean(samples <= value, axis=1), atol=0.012)

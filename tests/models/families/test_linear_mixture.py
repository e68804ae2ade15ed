import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recausal import discover
from tests.models.mixed_tables import fit_y_given_x, generate_linear_mixture

pytestmark = pytest.mark.xdist_group("families")


@pytest.mark.parametrize("is_rounded", [False, True])
def test_density_and_cdf_match_true_mixture(is_rounded):
    table = generate_linear_mixture(np.random.default_rng(0))
    if is_rounded:
        table = table.round({"y": 1})
    mixture_weights = np.array([0.3, 0.7])
    components = stats.norm(np.outer([-1, 2], table["x"]), 0.5)

    node = fit_y_given_x(table)

    assert node.family == "two lines"
    assert np.abs(node.logpdf(table) - np.log(mixture_weights @ components.pdf(table["y"]))).mean() < 0.06
    np.testing.assert_allclose(node.cdf(table), mixture_weights @ components.cdf(table["y"]), atol=0.05)


def test_component_at_tied_integer_value_gives_no_probability_above_one():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 2000)
    y = np.where(rng.random(2000) < 0.5, 7, np.round(2 * x + rng.normal(0, 1.5, 2000)))

    result = discover(pd.DataFrame({"x": x, "y": y}), tiers="x < y", kinds={"y": "measurement"})

    assert result.estimator.nodes_["y"].logpdf(result.data).max() < 0

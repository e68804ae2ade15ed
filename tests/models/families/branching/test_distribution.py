import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recausal import InputError
from tests.models.families.branching.helpers import fit_node

pytestmark = pytest.mark.xdist_group("branching")


@pytest.fixture(scope="module")
def node():
    rng = np.random.default_rng(0)
    x = rng.poisson(3, 20_000)
    return fit_node(rng.binomial(x, 0.4) + rng.poisson(2, 20_000), x)


def test_pmf_cdf_and_samples_match_true_distribution_at_unseen_parent_value(node):
    parent_count = 20
    support = np.arange(40)
    table = pd.DataFrame({"x": parent_count, "y": support})

    pmf = np.exp(node.logpdf(table))
    cdf = node.cdf(table)
    samples = node.sample(pd.DataFrame({"x": np.full(20_000, parent_count)}), 0)

    expected_pmf = np.convolve(stats.binom.pmf(support, parent_count, 0.4), stats.poisson.pmf(support, 2))
    np.testing.assert_allclose(pmf, expected_pmf[: len(support)], atol=0.01)
    np.testing.assert_allclose(cdf, pmf.cumsum(), atol=1e-9)
    np.testing.assert_allclose(stats.ecdf(samples).cdf.evaluate(support), cdf, atol=0.012)


def test_non_integer_parent_value_raises(node):
    with pytest.raises(InputError, match=r"'x' (?=.*1\.5)(?=.*row 0)(?=.*(whole|integer))"):
        node.sample(pd.DataFrame({"x": [1.5]}))

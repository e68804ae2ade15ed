import numpy as np
import pytest
import statsmodels.api as sm

from tests.models.mixed_tables import fit_y_given_x, generate_excess_zeros

pytestmark = pytest.mark.xdist_group("families")


@pytest.mark.parametrize("is_count", [False, True])
def test_probability_of_zero_matches_statsmodels_logit(is_count):
    table = generate_excess_zeros(np.random.default_rng(0), is_count)
    reference = sm.Logit(table["y"] == 0, sm.add_constant(table["x"])).fit(disp=False)

    node = fit_y_given_x(table)

    assert node.family.startswith("hurdle")
    np.testing.assert_allclose(np.exp(node.logpdf(table.assign(y=0))), reference.predict(), atol=0.03)

import numpy as np
import pytest
import statsmodels.api as sm

from recausal.stats.least_squares import fit_least_squares


def test_slopes_likelihood_and_toggle_gains_match_statsmodels():
    row_count = 300
    rng = np.random.default_rng(0)
    regressors = rng.normal(size=(row_count, 4)) + rng.normal(size=(row_count, 1))
    response = regressors @ [1, 0.5, 0.3, -0.4] + rng.normal(size=row_count)
    covariance = np.cov(np.column_stack([regressors, response]).T, bias=True)

    def fit_reference(parents):
        return sm.OLS(response, sm.add_constant(regressors[:, parents])).fit()

    fit = fit_least_squares(covariance, row_count, 4, np.array([0, 1]))

    reference = fit_reference([0, 1])
    np.testing.assert_allclose(fit.slopes, reference.params[1:])
    assert fit.log_likelihood == pytest.approx(reference.llf + row_count / 2 * np.log(2 * np.pi * np.e))
    expected_gains = [fit_reference(parents).llf - reference.llf for parents in ([1], [0], [0, 1, 2])]
    np.testing.assert_allclose(fit.toggle_gains, [*expected_gains, -np.inf, -np.inf])

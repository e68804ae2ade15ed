import numpy as np
from sklearn.linear_model import LinearRegression

from recausal.stats.least_squares import LeastSquaresModel
from tests.stats.regression_data import CAUSES, EFFECT, simulate_regression


def test_residuals_match_scikit_learn():
    values, _ = simulate_regression(lambda a, b: a + b**2)
    x = values[:, CAUSES]
    y = values[:, EFFECT]

    residuals = LeastSquaresModel(values).compute_residuals(EFFECT, CAUSES)

    expected = y - LinearRegression().fit(x, y).predict(x)
    np.testing.assert_allclose(residuals, expected)

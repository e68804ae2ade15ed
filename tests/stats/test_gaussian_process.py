import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from recausal.stats.gaussian_process import GaussianProcess
from tests.stats.regression_data import CAUSES, EFFECT, simulate_regression


def test_residuals_are_close_to_those_of_an_exact_gaussian_process():
    values, noise = simulate_regression(lambda a, b: np.sin(a * b))
    x = values[:, CAUSES]
    y = values[:, EFFECT]

    residuals = GaussianProcess(values).compute_residuals(EFFECT, CAUSES)

    expected = y - GaussianProcessRegressor(1.0 * RBF() + WhiteKernel()).fit(x, y).predict(x)
    assert np.std(residuals - expected) < 0.05 * noise.std()

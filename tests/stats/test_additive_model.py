import numpy as np
import pytest

from recausal.stats.additive_model import AdditiveModel
from tests.stats.regression_data import CAUSES, EFFECT, simulate_regression


@pytest.mark.parametrize(
    ("mean_function", "max_relative_error"),
    [(lambda a, b: np.sin(2 * a) + b**2, 0.2), (lambda a, b: a - b, 0.11)],
    ids=["nonlinear", "linear"],
)
def test_smoothness_adapts_so_that_residuals_recover_the_noise(mean_function, max_relative_error):
    values, noise = simulate_regression(mean_function)

    residuals = AdditiveModel(values).compute_residuals(EFFECT, CAUSES)

    assert np.std(residuals - noise) < max_relative_error * noise.std()

import numpy as np
import pytest
from scipy import special

from recausal.datasets import portable_math


@pytest.mark.parametrize(
    ("function", "reference_function", "tolerance"),
    [
        (portable_math.exp, np.exp, {"rtol": 1e-15}),
        (portable_math.expit, special.expit, {"rtol": 1e-15}),
        (portable_math.tanh, np.tanh, {"atol": 1e-15}),
    ],
)
def test_portable_function_matches_reference_to_rounding_error(function, reference_function, tolerance):
    x = np.linspace(-200, 200, 10_001)

    np.testing.assert_allclose(function(x), reference_function(x), **tolerance)

import numpy as np
from statsmodels.tsa.stattools import acf

from recausal.stats.autocorrelation import compute_autocorrelations
from tests.methods.auto.tables import generate_time_series


def test_autocorrelations_match_statsmodels():
    values = generate_time_series(0, autocorrelation=0.9)["a"].to_numpy()

    autocorrelations = compute_autocorrelations(values - values.mean())

    assert 5 < len(autocorrelations) < 100
    np.testing.assert_allclose(autocorrelations, acf(values, nlags=len(autocorrelations))[1:])

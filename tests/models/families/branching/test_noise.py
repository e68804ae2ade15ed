import numpy as np
import pytest
from scipy import stats

from recausal.models.families.branching.noise import OVERDISPERSED, UNDERDISPERSED, compute_noise_log_pmf

pytestmark = pytest.mark.xdist_group("branching")


def test_overdispersed_noise_matches_scipy_negative_binomial():
    log_pmf = compute_noise_log_pmf(OVERDISPERSED, np.log(4), np.log(3), 60)[0]
    np.testing.assert_allclose(log_pmf, stats.nbinom.logpmf(np.arange(60), 2, 1 / 3))


@pytest.mark.parametrize("noise_type", [OVERDISPERSED, UNDERDISPERSED])
def test_zero_dispersion_gives_poisson(noise_type):
    log_pmf = compute_noise_log_pmf(noise_type, np.log(4), 0.0, 60)[0]
    np.testing.assert_allclose(log_pmf, stats.poisson.logpmf(np.arange(60), 4))


@pytest.mark.parametrize("noise_type", [OVERDISPERSED, UNDERDISPERSED])
def test_dispersed_noise_has_requested_mean(noise_type):
    pmf = np.exp(compute_noise_log_pmf(noise_type, np.log(2.9), 1.2, 200)[0])
    assert pmf @ np.arange(200) == pytest.approx(2.9)


@pytest.mark.parametrize("noise_type", [OVERDISPERSED, UNDERDISPERSED])
def test_derivatives_match_central_differences(noise_type):
    parameters = np.array([1.0, 0.7])
    step_size = 1e-4
    _, *derivatives = compute_noise_log_pmf(noise_type, *parameters, 20)
    for derivative, step in zip(derivatives, step_size * np.eye(2), strict=True):
        forward_log_pmf = compute_noise_log_pmf(noise_type, *(parameters + step), 20)[0]
        backward_log_pmf = compute_noise_log_pmf(noise_type, *(parameters - step), 20)[0]
        np.testing.assert_allclose(derivative, (forward_log_pmf - backward_log_pmf) / (2 * step_size), atol=1e-4)

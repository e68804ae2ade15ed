"""The normalisation and the CDF of the noise density."""

import numpy as np
import pytest
from scipy import integrate, stats

from recausal.models.families.post_nonlinear import censoring, noise
from recausal.runtime.simd import pad_to_blocks
from tests.models.families.post_nonlinear.helpers import CORRECTION_COEFFICIENTS

pytestmark = pytest.mark.xdist_group("post-nonlinear")


@pytest.mark.parametrize(("tail_weight", "left_mass"), [(0.5, 0.5), (1 / 32, 0.5), (1, 0.04), (2, 0.7)])
def test_corrected_density_integrates_to_one(tail_weight, left_mass):
    density = noise.build_noise_density(np.array([tail_weight, left_mass, *CORRECTION_COEFFICIENTS]))
    points = pad_to_blocks(np.sinh(np.linspace(-6, 6, 64_000)))
    negative_log_densities = np.empty_like(points)

    noise.fill_negative_log_densities(points, density.shape, negative_log_densities)

    densities = np.exp(-negative_log_densities - density.log_normaliser)
    assert integrate.trapezoid(densities, points) == pytest.approx(1, abs=1e-3)


def test_gaussian_shape_gives_standard_normal_cdf():
    points = pad_to_blocks(np.linspace(-4, 4, 64))
    density_table = censoring.build_density_table(noise.build_noise_density(noise.GAUSSIAN_SHAPE.copy()))

    np.testing.assert_allclose(censoring.compute_noise_cdf(density_table, points), stats.norm.cdf(points), atol=1e-4)

"""The spline basis of a continuous column."""

import numpy as np
import pytest

from recausal.models.design.spline_basis import SplineBasis

pytestmark = pytest.mark.parametrize(
    "transform", [np.positive, np.exp, lambda z: np.sinh(3 * z)], ids=["normal", "skewed", "heavy-tailed"]
)
SORTED_NORMAL_SAMPLE = np.sort(np.random.default_rng(0).normal(size=500))


def test_basis_is_orthogonal_over_the_sample_and_linear_term_has_unit_variance(transform):
    values = transform(SORTED_NORMAL_SAMPLE)

    covariance = np.cov(SplineBasis(values)(values).T, bias=True)

    assert covariance[0, 0] == pytest.approx(1)
    np.testing.assert_allclose(covariance, np.diag(covariance.diagonal()), atol=1e-9)


def test_slopes_match_finite_differences_inside_and_outside_the_sample_range(transform):
    basis = SplineBasis(transform(SORTED_NORMAL_SAMPLE))
    points = transform(np.linspace(-5, 5, 41))
    steps = 1e-6 * (1 + np.abs(points))

    expected_slopes = (basis(points + steps) - basis(points - steps)) / (2 * steps[:, None])

    np.testing.assert_allclose(basis.compute_slopes(points), expected_slopes, rtol=1e-4, atol=1e-6)

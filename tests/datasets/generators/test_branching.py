import numpy as np
import pytest

from recausal import InputError
from recausal.datasets.generators.branching import EDGE_SAMPLERS, generate_branching_problem


def test_edge_samplers_have_equal_mean_edge_count_and_different_degree_distributions():
    rng = np.random.default_rng(0)
    candidate_count = 45
    expected_edge_count = 30

    in_degrees = {
        name: np.array([generate_branching_problem(rng, rows=1, graphs=name).truth.sum(axis=0) for _ in range(200)])
        for name in EDGE_SAMPLERS
    }

    mean_edge_counts = [degrees.sum(axis=1).mean() for degrees in in_degrees.values()]
    assert mean_edge_counts == pytest.approx([expected_edge_count] * 3, abs=0.7)
    binomial_std = np.sqrt(expected_edge_count * (1 - expected_edge_count / candidate_count))
    assert in_degrees["independent"].sum(axis=1).std() == pytest.approx(binomial_std, rel=0.15)
    assert in_degrees["even"].max() == 4 < in_degrees["uniform"].max()


def test_regression_slope_equals_thinning_probability():
    alpha = 0.8

    data, truth = generate_branching_problem(
        np.random.default_rng(0), variables=2, rows=50_000, rate=0.5, alpha=[alpha, alpha]
    )

    cause, effect = data.to_numpy().T[np.argwhere(truth)[0]]
    slope, _ = np.polyfit(cause, effect, 1)
    assert slope == pytest.approx(alpha, abs=0.03)


def test_alpha_above_one_is_rejected():
    with pytest.raises(InputError, match="alpha"):
        generate_branching_problem(np.random.default_rng(0), alpha=[0.5, 2])

import numpy as np
import pytest

from recausal.datasets.generators.post_nonlinear import (
    generate_linear_problem,
    generate_nonlinear_problem,
    sample_connected_dag,
)

UNIFORM_EXCESS_KURTOSIS = -1.2


@pytest.mark.parametrize(("node_count", "expected_mean", "tolerance"), [(4, 4.3, 0.15), (15, 19.0, 0.5)])
def test_mean_edge_count_of_connected_dags_matches_paper(node_count, expected_mean, tolerance):
    rng = np.random.default_rng(0)

    edge_counts = [sample_connected_dag(node_count, rng).sum() for _ in range(400)]

    assert np.mean(edge_counts) == pytest.approx(expected_mean, abs=tolerance)


def test_linear_problem_has_uniform_noise_with_specified_variance():
    data, truth = generate_linear_problem(np.random.default_rng(0), variables=15, rows=5000)

    for name, parent_mask in zip(data, truth.T):
        design_matrix = np.column_stack([np.ones(len(data)), data.loc[:, parent_mask]])
        residuals = data[name] - design_matrix @ np.linalg.lstsq(design_matrix, data[name])[0]
        assert residuals.var() == pytest.approx(0.5 if parent_mask.any() else 1, rel=0.3)
        assert residuals.kurt() == pytest.approx(UNIFORM_EXCESS_KURTOSIS, abs=0.1)


def test_nonlinear_effects_have_specified_mean_and_standard_deviation():
    data, truth = generate_nonlinear_problem(np.random.default_rng(0), variables=15, rows=5000)

    effects = data.loc[:, truth.any(axis=0)]
    assert effects.mean().median() == pytest.approx(0.5, abs=0.015)
    assert effects.std().median() == pytest.approx(0.1, abs=0.015)

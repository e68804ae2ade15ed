"""The local scores of the post-nonlinear family, and its screening of parents."""

import numpy as np
import pytest
from scipy import stats

from recausal.datasets.generators.post_nonlinear import generate_nonlinear_problem
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.search.local_score import get_parent_sets, toggle_parents
from tests.models.families.post_nonlinear.helpers import build_model, build_score, build_surrogate_score

pytestmark = pytest.mark.xdist_group("post-nonlinear")


def compute_gaussian_log_likelihood(values):
    return stats.norm.logpdf(values, values.mean(), values.std()).sum()


def test_linear_gaussian_scores_match_least_squares_in_the_response_units():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    y = 3e7 * (x + noise)
    marginal_log_likelihood = compute_gaussian_log_likelihood(y)
    conditional_log_likelihood = compute_gaussian_log_likelihood(y - np.polyval(np.polyfit(x, y, 1), x))
    max_occam_penalty = 8  # nats, for fitting the transform and the noise shape

    model = build_model({"y": y, "x": x})

    expected_conditional_score = conditional_log_likelihood - model.penalties.per_parent
    assert 0 < marginal_log_likelihood - build_score(model).score_parents(0, ()).score < max_occam_penalty
    assert 0 < expected_conditional_score - build_score(model).score_parents(0, (1,)).score < max_occam_penalty
    surrogate_gain = (
        build_surrogate_score(model).score_parents(0, (1,)).score
        - build_surrogate_score(model).score_parents(0, ()).score
    )
    assert surrogate_gain == pytest.approx(expected_conditional_score - marginal_log_likelihood, abs=1.5)


@pytest.mark.parametrize("generate_problem", [generate_nonlinear_problem, generate_variant_problem])
def test_scores_are_independent_of_fit_order_and_row_order(generate_problem):
    table, true_graph = generate_problem(np.random.default_rng(0))
    assert true_graph.any()
    model = build_model(table)
    shuffled_model = build_model(table.sample(frac=1, random_state=0))
    requests = [
        (node, parents[:parent_count])
        for node, parents in enumerate(get_parent_sets(true_graph))
        for parent_count in range(len(parents) + 1)
    ]

    results = [build_score(model).score_parents(*request) for request in requests]
    reversed_results = [build_score(model).score_parents(*request) for request in reversed(requests)]
    shuffled_scores = [build_score(shuffled_model).score_parents(*request).score for request in requests]

    assert reversed_results == results[::-1]
    assert all(result.converged for result in results)
    np.testing.assert_allclose(shuffled_scores, [result.score for result in results], atol=0.5)


@pytest.mark.parametrize(
    ("parents", "toggled_parent"), [((1,), 2), ((1, 2), 2), ((1, 2), 3), ((1, 2, 3), 3), ((1, 2, 3), 4)]
)
def test_screening_gain_of_weak_parent_approximates_refit_gain(parents, toggled_parent):
    a, b, c, d, noise = np.random.default_rng(0).laplace(size=(5, 2000))
    model = build_model({"y": a + 0.1 * b + 0.2 * np.cos(c) + noise, "a": a, "b": b + a, "c": c, "d": d})

    fit = model.fit_node(0, parents).local_fit
    refit = model.fit_node(0, toggle_parents(parents, toggled_parent)).local_fit

    expected_gain = refit.log_marginal_likelihood - fit.log_marginal_likelihood
    assert fit.toggle_gains[toggled_parent] == pytest.approx(expected_gain, rel=0.3, abs=1.5)


def test_omitted_parent_is_first_candidate_when_fit_has_an_interaction():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 2000))

    model = build_model({"y": (1 + a) * (a + b) + c / 2 + noise, "a": a, "b": a + b, "c": c + a})

    assert model.fit_node(0, (1, 2)).design.second_basis_indices.any()
    assert build_score(model).score_parents(0, (1, 2)).candidate_toggles[0] == (3,)


@pytest.mark.parametrize("seed", range(4))
def test_flexible_predictor_with_gaussian_noise_gives_no_sharp_noise_boundary(seed):
    rng = np.random.default_rng(seed)
    parent_values = rng.normal(size=(6, 500))
    parent_values[3:] = np.sin(2 * parent_values[:3] + parent_values[[1, 2, 0]]) + 0.3 * parent_values[3:]
    fourier_features = np.cos(rng.normal(size=(50, 6)) @ parent_values * 0.7 + rng.uniform(0, 7, (50, 1)))
    y = fourier_features.sum(axis=0) / 5 + rng.normal(0, 0.2, 500)
    model = build_model({"y": y, **dict(zip("abcdef", parent_values))}, use_extensions=True)

    tail_weight, left_mass = build_score(model).build_distribution(0, (1, 2, 3, 4, 5, 6)).noise_density.shape[:2]

    assert min(tail_weight, left_mass, 1 - left_mass) > 0.25

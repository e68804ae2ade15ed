import numpy as np
import pytest

from recausal import make_estimator
from recausal.datasets.generators.post_nonlinear import generate_linear_problem, generate_nonlinear_problem
from recausal.datasets.generators.post_nonlinear_variants import NOISE_SAMPLERS, generate_variant_problem
from recausal.models.families.post_nonlinear.family import PostNonlinearFamily
from tests.helpers import find_note
from tests.methods.likelihood.helpers import fit_columns, format_edges

METHOD = "pnl-likelihood"


@pytest.mark.parametrize("noise", ["gaussian", "exponential", "student", "two-peaked", "uniform"])
def test_graph_is_recovered_under_each_noise_distribution(noise):
    table, truth = generate_variant_problem(np.random.default_rng(1), noise=noise)

    np.testing.assert_array_equal(make_estimator(METHOD).fit(table).adjacency_, truth)


def test_diagnostics_rarely_reject_correct_model():
    tables = (
        generate_variant_problem(np.random.default_rng(seed), 3, 1000, noise).data
        for seed, noise in enumerate(5 * list(NOISE_SAMPLERS))
    )

    rejection_count = sum(not fit_columns(METHOD, **table).audit_["checks"]["fits"].all() for table in tables)

    assert rejection_count <= 2


def test_diagnostics_reject_heteroscedastic_noise():
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 2000))

    estimator = fit_columns(METHOD, x=x, y=np.sin(6 * x) + noise * (1.1 + np.cos(9 * x)))

    assert not estimator.audit_["checks"]["fits"].all()


@pytest.mark.parametrize("independent_column_count", [0, 4])
def test_pure_interaction_is_recovered_by_exact_and_local_search(independent_column_count):
    a, b, noise, *independent_values = np.random.default_rng(0).laplace(size=(3 + independent_column_count, 1500))
    independent_columns = {f"z{index}": values for index, values in enumerate(independent_values)}

    estimator = fit_columns(METHOD, a=a, b=b, c=a * b + noise, **independent_columns)

    assert format_edges(estimator) == {"a>c", "b>c"}


def test_graph_is_recovered_despite_outliers_extreme_magnitudes_and_ties():
    rng = np.random.default_rng(0)
    a, b_noise, c_noise = rng.laplace(size=(3, 1500))
    b = 2 * np.sin(a) + b_noise / 2
    c = np.abs(b) + c_noise / 3
    contaminated_a = np.where(rng.random(1500) < 0.01, 1e4 * rng.normal(size=1500), a)

    estimator = fit_columns(METHOD, a=contaminated_a, b=10 ** (3 * b), c=np.maximum(np.round(3 * c), 1))

    assert format_edges(estimator) == {"a>b", "b>c"}


@pytest.mark.parametrize("resolution", [1e-9, 1.0])
def test_gaussian_pair_is_undirected_even_if_cause_is_rounded(resolution):
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))

    assert format_edges(fit_columns(METHOD, x=np.round(x / resolution), y=x + noise)) == {"x-y"}


def test_gaussian_chain_is_undirected_and_collider_is_in_best_graph():
    noise = np.random.default_rng(0).normal(size=(7, 2000))
    chain_columns = dict(zip("abcd", np.cumsum(noise[:4], axis=0)))

    estimator = fit_columns(METHOD, **chain_columns, x=noise[4], y=noise[5], z=noise[4:].sum(axis=0))

    assert len(estimator.edges_) == 5
    assert format_edges(estimator) > {"a-b", "b-c", "c-d"}
    # Reversing a collider edge adds one parent penalty, which is close to the margin, so it may be undirected.
    assert set(estimator.nodes_["z"].parents) == {"x", "y"}


@pytest.mark.parametrize("seed", range(12))
def test_uniform_noise_gives_no_false_edge(seed):
    """Bounded noise has local optima, and a redundant parent could gain by reaching a better one."""
    generate_problem = generate_nonlinear_problem if seed % 2 else generate_linear_problem
    table, truth = generate_problem(np.random.default_rng(seed))

    adjacency = make_estimator(METHOD).fit(table).adjacency_.to_numpy(bool)

    assert adjacency.any() == truth.any()
    assert not (adjacency & ~truth).any()


def test_unconverged_fit_is_recorded_and_leaves_edge_undirected(monkeypatch):
    x, noise = np.random.default_rng(0).uniform(size=(2, 1000))
    assert format_edges(fit_columns(METHOD, x=x, y=x + noise)) == {"x>y"}
    original_fit = PostNonlinearFamily.fit

    def fit_without_convergence_of_x(family, parents, incumbent):
        name = family.model.table.response_variables[family.node].column.name
        return original_fit(family, parents, incumbent)._replace(converged=not parents or name != "x")

    monkeypatch.setattr(PostNonlinearFamily, "fit", fit_without_convergence_of_x)

    estimator = fit_columns(METHOD, x=x, y=x + noise)

    assert format_edges(estimator) == {"x-y"}
    assert estimator.audit_["unconverged"].to_numpy().tolist() == [["x", ["y"]]]
    assert find_note(estimator.notes_, "A fit of 'x' did not converge")

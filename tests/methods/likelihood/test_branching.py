import numpy as np
import pandas as pd
import pytest

from recausal import Knowledge, make_estimator
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.graph.equivalence import find_unidentifiable_tree_edges
from tests.methods.likelihood.helpers import fit_columns, format_edges

METHOD = "pbscm-likelihood"


@pytest.mark.parametrize("mean_count", [0.2, 2000])
def test_standard_errors_match_sampling_variation(mean_count):
    rng = np.random.default_rng(0)
    estimator = make_estimator(METHOD, knowledge=Knowledge([["x"], ["y"]]))
    z_scores = []
    for _ in range(40):
        x = rng.negative_binomial(3, 3 / (3 + mean_count), 1500)
        table = pd.DataFrame({"x": x, "y": rng.binomial(x, 0.4) + rng.poisson(mean_count, 1500)})
        parameters = estimator.fit(table).audit_["parameters"]
        estimates = parameters[parameters["variable"] == "y"].set_index("parameter").loc[["alpha", "mu"]]
        z_scores.append((estimates["estimate"] - [0.4, mean_count]) / estimates["standard_error"])

    np.testing.assert_allclose(np.sqrt(np.mean(np.square(z_scores), axis=0)), 1, atol=0.3)


def test_score_selects_noise_distribution_of_each_node():
    rng = np.random.default_rng(0)
    a = rng.negative_binomial(2, 0.3, 5000)
    b = rng.binomial(a, 0.5) + rng.binomial(5, 0.7, 5000)

    estimator = fit_columns(METHOD, a=a, b=b, c=rng.binomial(b, 0.5) + rng.poisson(2, 5000))

    noise_names = {name: node.noise_name for name, node in estimator.nodes_.items()}
    assert format_edges(estimator) == {"a>b", "b>c"}
    assert noise_names == {"a": "negative binomial", "b": "Conway-Maxwell-Poisson", "c": "Poisson"}
    np.testing.assert_allclose(estimator.edges_["alpha"], 0.5, atol=0.03)


def test_exactly_the_unidentifiable_edges_are_undirected():
    table, truth = generate_branching_problem(np.random.default_rng(3), 7, 50_000, 1.3, 0.5)
    unidentifiable_mask = find_unidentifiable_tree_edges(truth)

    estimator = make_estimator(METHOD).fit(table)

    assert unidentifiable_mask.any()
    np.testing.assert_array_equal(estimator.adjacency_, truth | unidentifiable_mask.T)
    assert estimator.audit_["checks"]["fits"].all()


def test_diagnostics_reject_negatively_dependent_counts():
    rng = np.random.default_rng(0)
    x = rng.poisson(2, 2000)

    estimator = fit_columns(METHOD, x=x, y=rng.poisson(3 * 0.7**x))

    assert not estimator.audit_["checks"]["independent"].any()

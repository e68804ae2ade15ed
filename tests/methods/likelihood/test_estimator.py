"""The behaviour that all likelihood estimators share."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

from recausal import InputError, discover, make_estimator


def generate_latent_factor_table(method):
    """Return seven columns with one hidden common cause, whose best graph is dense."""
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(1000, 1))
    if method == "pbscm-likelihood":
        return pd.DataFrame(rng.poisson(np.exp(1 + factor / 2), (1000, 7)))
    return pd.DataFrame(factor + rng.normal(size=(1000, 7)))


def generate_gaussian_collider(seed):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, 1000))
    return pd.DataFrame({"a": a, "b": b, "c": a + b + noise})


@pytest.mark.parametrize("method", ["pnl-likelihood", "pbscm-likelihood"])
def test_dense_graph_is_independent_of_row_order_and_jobs(method):
    table = generate_latent_factor_table(method)
    expected = make_estimator(method).fit(table)

    estimator = make_estimator(method, jobs=3).fit(table.sample(frac=1, random_state=0))

    pd.testing.assert_frame_equal(estimator.edges_, expected.edges_, check_exact=True)
    np.testing.assert_equal(estimator.evidence_, expected.evidence_)
    for name, audit_table in expected.audit_.items():
        pd.testing.assert_frame_equal(estimator.audit_[name], audit_table, check_exact=True)
    assert len(estimator.edges_) > 15
    assert (estimator.edges_["presence"] >= 0).all()


@pytest.mark.parametrize("method", ["pnl-likelihood", "pbscm-likelihood", "auto"])
def test_parent_limit_is_validated_enforced_and_noted_only_if_it_binds(method):
    table = generate_latent_factor_table(method)

    result = discover(table, method, most_parents=2)

    assert max(len(node.parents) for node in result.estimator.nodes_.values()) == 2
    assert "The limit of 2 on a variable's parents" in str(result)
    assert "limit" not in str(discover(table, method))
    with pytest.raises(InputError, match=r"`most_parents` must be .* of at least 1"):
        discover(table, method, most_parents=0)


@pytest.mark.parametrize("method", ["pnl-likelihood", "auto"])
def test_grid_search_without_scorer_selects_setting_with_best_held_out_likelihood(method):
    search = GridSearchCV(make_estimator(method), {"most_parents": [1, 2]}, cv=2, error_score="raise")

    search.fit(generate_gaussian_collider(0))

    negative_entropy = -3 * np.log(2 * np.pi * np.e) / 2
    assert search.best_params_ == {"most_parents": 2}
    assert search.best_score_ == pytest.approx(negative_entropy, abs=0.1)


def test_score_skips_incomplete_rows_ignores_other_columns_and_accepts_arrays():
    estimator = make_estimator("pnl-likelihood").fit(generate_gaussian_collider(0))
    table = generate_gaussian_collider(1)
    expected = estimator.score(table[100:])

    assert estimator.score(table.assign(a=table["a"][100:])) == pytest.approx(expected)
    assert estimator.score(table[100:].assign(comment=np.nan)) == pytest.approx(expected)
    assert estimator.score(table[100:].to_numpy()) == pytest.approx(expected)

"""The regressions as families: their selection, fitted distributions and screening."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel

from recausal import InputError
from recausal.search.local_score import toggle_parents
from tests.models.mixed_tables import ROW_COUNT, build_score

pytestmark = pytest.mark.xdist_group("families")


def generate_regression(family_name):
    """Return a table, and the probability of each row's y under the fit of statsmodels."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROW_COUNT)
    group = pd.Categorical(rng.choice(list("abc"), ROW_COUNT))
    predictor = 1.5 * x + np.array([0, 1.5, -1])[group.codes]
    design = np.column_stack([x, np.eye(3)[group.codes][:, 1:]])
    if family_name == "negative binomial":
        y = rng.poisson(np.exp(1 - predictor / 3) * rng.gamma(3, 1 / 3, ROW_COUNT))
        reference = sm.NegativeBinomialP(y, sm.add_constant(design))
    elif family_name == "multinomial":
        utilities = np.outer(predictor, [0, 1, -1]) + rng.gumbel(size=(ROW_COUNT, 3))
        y = pd.Categorical.from_codes(utilities.argmax(axis=1), list("uvw"))
        reference = sm.MNLogit(y.codes, sm.add_constant(design))
    else:
        noise = rng.normal(0, 0.7, ROW_COUNT) if "probit" in family_name else rng.logistic(0, 0.6, ROW_COUNT)
        thresholds = [-2, -0.5, 0.5, 2] if "cumulative" in family_name else [0.5]
        y = 1 + np.digitize(predictor + noise, thresholds)
        reference = OrderedModel(y, design, distr=family_name.split()[-1])
    parameters = reference.fit(method="bfgs", maxiter=200, disp=False).params
    probabilities = np.exp(reference.loglikeobs(parameters).reshape(ROW_COUNT, -1).sum(axis=1))
    return pd.DataFrame({"y": y, "x": x, "group": group}), probabilities


@pytest.fixture(
    scope="module", params=["logit", "cumulative logit", "cumulative probit", "multinomial", "negative binomial"]
)
def regression(request):
    table, probabilities = generate_regression(request.param)
    node = build_score(**table).build_distribution(0, (1, 2))
    return SimpleNamespace(family_name=request.param, node=node, table=table, expected_probabilities=probabilities)


def test_true_family_is_selected_and_probabilities_match_statsmodels(regression):
    accepted_families = {"logit", "probit"} if regression.family_name == "logit" else {regression.family_name}

    probabilities = np.exp(regression.node.logpdf(regression.table))

    assert regression.node.family in accepted_families
    assert np.abs(probabilities - regression.expected_probabilities).mean() < 0.012


def test_probabilities_cdf_and_samples_are_consistent(regression):
    node = regression.node
    levels = list(node.column.labels) or (np.arange(200) if node.column.kind == "count" else node.column.levels)
    table = pd.DataFrame({"y": levels, "x": 0.3, "group": "b"})

    probabilities = np.exp(node.logpdf(table))
    samples = pd.Series(node.sample(table.iloc[np.zeros(20_000, int)], 0))

    frequencies = samples.value_counts(normalize=True).reindex(levels, fill_value=0)
    assert probabilities.sum() == pytest.approx(1)
    np.testing.assert_allclose(probabilities.cumsum(), node.cdf(table), atol=1e-6)
    np.testing.assert_allclose(frequencies, probabilities, atol=0.012)


def test_unknown_parent_level_is_named_in_error(regression):
    with pytest.raises(InputError, match=r"'group' has no level 'z'\. Its levels are"):
        regression.node.sample(pd.DataFrame({"x": [0.0], "group": ["z"]}))


@pytest.mark.parametrize("kind", ["binary", "category", "count"])
def test_screened_gain_approximates_refitted_gain_of_weak_parent(kind):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 3000))
    predictor = 0.6 * a + 0.25 * b
    response_by_kind = {
        "binary": predictor + rng.logistic(size=3000) > 0,
        "category": (np.outer(predictor, [0, 0.7, -0.7]) + rng.gumbel(size=(3000, 3))).argmax(axis=1),
        "count": rng.poisson(np.exp(predictor / 2)),
    }
    family = build_score({"y": kind}, y=response_by_kind[kind], a=a, b=b + a).get_families(0, (1,))[0]

    for parents in [(1,), (1, 2)]:
        fit = family.fit(parents)
        expected_gain = family.fit(toggle_parents(parents, 2)).log_marginal_likelihood - fit.log_marginal_likelihood
        assert fit.toggle_gains[2] == pytest.approx(expected_gain, rel=0.3)


@pytest.mark.parametrize("levels", [[0.0, 1.0], pd.Categorical(["low", "high"], ["low", "high"], ordered=True)])
def test_binary_cdf_follows_value_order_and_not_frequency_order(levels):
    rng = np.random.default_rng(0)
    y = pd.array(levels).take((rng.random(ROW_COUNT) < 0.8).astype(int))

    node = build_score(y=y, x=rng.normal(size=ROW_COUNT)).build_distribution(0, ())

    np.testing.assert_allclose(node.cdf(pd.DataFrame({"y": levels})), [0.2, 1], atol=0.03)

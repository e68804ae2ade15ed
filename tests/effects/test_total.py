"""Total effects, against closed forms and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from recausal import InputError, discover
from tests.effects.helpers import ROW_COUNT, assert_interval_matches_ols, discover_in_order, draw_noise, get_edge
from tests.helpers import find_note

pytestmark = pytest.mark.xdist_group("effects")


def test_total_effect_adjusts_for_the_confounder_but_not_the_mediator(linear_result):
    effect = linear_result.effect("x", "y", values=(0, 1))

    expected_effect = -0.5 + 0.8 * 1.5
    assert effect.low < expected_effect < effect.high
    assert_interval_matches_ols(effect, "y ~ x + z", linear_result.data)
    assert (effect.adjusted_for, effect.depends_on, effect.notes) == (["z"], [], [])
    assert "The estimate is adjusted for z." in repr(effect)
    assert effect == linear_result.effect("x", "y", values=(0, 1))


def test_effect_on_an_earlier_tier_is_zero(linear_result):
    effect = linear_result.effect("y", "x")

    assert (effect.estimate, effect.low, effect.high) == (0, 0, 0)
    assert "Prior knowledge excludes any causal path from 'y' to 'x'" in repr(effect)


def test_interval_covers_the_effect_through_a_nonlinear_mediator():
    x, m_noise, y_noise = draw_noise(3)
    m = x + m_noise

    effect = discover_in_order(x=x, m=m, y=m**2 + y_noise).effect("x", "y", values=(0, 1.5))

    assert effect.low < 1.5**2 < effect.high < effect.low + 1.2


def test_pure_interaction_is_averaged_over_the_other_cause():
    latent_z, x, y_noise = draw_noise(3)
    z = (latent_z > -0.5).astype(float)

    effect = discover_in_order(z=z, x=x, y=3 * x * z + y_noise).effect("x", "y", values=(0, 1))

    assert effect.low < 3 * z.mean() < effect.high < effect.low + 0.25


def test_undetected_weak_edge_gets_the_ols_interval():
    x, y_noise = draw_noise(2, seed=3)

    result = discover_in_order(x=x, y=0.05 * x + y_noise)

    assert result.edges.empty
    assert_interval_matches_ols(result.effect("x", "y", (0, 1)), "y ~ x", result.data, tolerance=0.02)


@pytest.mark.parametrize(("tiers", "can_be_mediator"), [("z < x < y", False), ("z,x < y", True)])
def test_confounder_with_an_undetected_edge_is_adjusted_for(tiers, can_be_mediator):
    z, x_noise, y_noise = draw_noise(3)
    x = x_noise - z * (x_noise @ z) / (z @ z) + 0.05 * z

    result = discover(pd.DataFrame({"z": z, "x": x, "y": 10 * z + x + y_noise}), tiers=tiers)
    effect = result.effect("x", "y", (0, 1))

    assert result.adjacency.loc["z", "x"] == result.adjacency.loc["x", "z"] == 0
    assert effect.estimate == pytest.approx(1, abs=0.06)
    # As a weak mediator, z would add 0.5 to the effect.
    assert (effect.high > 1.5) == can_be_mediator


def test_mediator_with_an_undetected_edge_is_not_adjusted_for():
    x, m_noise, y_noise = draw_noise(3)
    m = m_noise - x * (x @ m_noise) / (x @ x) + 0.05 * x

    effect = discover_in_order(x=x, m=m, y=10 * m + y_noise).effect("x", "y", (0, 1))

    assert effect.estimate == pytest.approx(0.5, abs=0.1)
    assert effect.adjusted_for == []


def test_binary_outcome_gives_a_risk_difference():
    row_count = 4000
    rng = np.random.default_rng(0)
    age = rng.normal(size=row_count)
    treated = rng.random(row_count) < special.expit(age)
    ill = np.where(rng.random(row_count) < special.expit(1.5 * age - treated), "yes", "no")

    result = discover_in_order(age=age, treated=treated, ill=ill)
    effect = result.effect("treated", "ill")
    doubly_reversed_effect = result.effect("treated", "ill", (True, "false"), level="no")

    expected_risk_difference = np.mean(special.expit(1.5 * age - 1) - special.expit(1.5 * age))
    assert (effect.values, effect.unit) == ((0, 1), "the probability that ill is yes")
    assert effect.low < expected_risk_difference < effect.high < effect.low + 0.07
    assert doubly_reversed_effect.estimate == pytest.approx(effect.estimate)
    assert get_edge(result, "treated", "ill")["sign"] == "falling"
    assert get_edge(result, "age", "ill")["sign"] == "rising"


def test_levels_given_by_label_give_the_difference_in_proportions(categorical_result):
    effect = categorical_result.effect("region", "choice", ("east", "south"), level="b")

    data = categorical_result.data
    proportions = data["choice"].eq("b").groupby(data["region"]).mean()
    assert effect.estimate == pytest.approx(proportions["south"] - proportions["east"], abs=0.01)


def test_value_outside_the_observed_range_gives_a_warning(categorical_result):
    effect = categorical_result.effect("price", "choice", (0, 50))

    assert find_note(effect.notes, "50 is outside the observed range of 'price'")


def test_rare_level_gives_a_warning(categorical_result):
    effect = categorical_result.effect("region", "price", ("north", "west"))

    assert find_note(effect.notes, "'region' has the level 'west' in only")


@pytest.mark.parametrize(
    ("query", "expected_message"),
    [
        (("regoin", "price"), "did you mean 'region'"),
        (("price", "price"), "two different columns"),
        (("region", "price", ("north", "up")), "no level 'up'. Its levels are 'east', 'north', 'south', 'west'"),
        (("price", "choice", (0, "high")), "'price' must be a finite number; got 'high'"),
        (("price", "choice", 3), "the two values"),
    ],
)
def test_invalid_query_raises_an_error_before_any_fit(categorical_result, query, expected_message, monkeypatch):
    with pytest.raises(InputError, match=expected_message):
        categorical_result.effect(*query)

    monkeypatch.setattr(type(categorical_result.estimator), "fit", None)
    with pytest.raises(InputError, match=expected_message):
        discover(categorical_result.data, effects=[query])


def test_method_without_node_models_raises_an_error_that_names_auto(linear_result):
    with pytest.raises(InputError, match="Use the method `auto`"):
        discover(linear_result.data, "pc").effect("x", "y")


def test_influential_undirected_edge_gives_a_range_and_is_named():
    z, x_noise, y_noise, w_noise = draw_noise(4)
    x = z + x_noise
    table = pd.DataFrame({"z": z, "x": x, "y": x + 2 * z + y_noise, "w": x + w_noise})

    effect = discover(table, outcomes=["y"]).effect("x", "y", (0, 1))

    assert np.isnan(effect.estimate)
    assert effect.range == pytest.approx((1, 2), abs=0.12)
    assert effect.low < 1
    assert effect.high > 2
    assert effect.depends_on == [("x", "z")]
    assert "depends on the direction of x -- z." in repr(effect)


def test_undirected_edge_between_cause_and_outcome_gives_a_range_from_zero():
    x, y_noise = draw_noise(2)

    result = discover(pd.DataFrame({"x": x, "y": x + y_noise}))

    assert result.effect("x", "y", (0, 1)).range == pytest.approx((0, 1), abs=0.06)
    assert result.effect("y", "x", (0, 1)).range == pytest.approx((0, 0.5), abs=0.06)


def test_imputed_outcomes_do_not_narrow_the_interval():
    x, y_noise = draw_noise(2)
    observed_mask = np.arange(ROW_COUNT) % 4 == 0

    result = discover_in_order(x=x, y=np.where(observed_mask, x + y_noise, np.nan))

    assert_interval_matches_ols(result.effect("x", "y", (0, 1)), "y ~ x", result.data.dropna(), tolerance=0.06)


def test_cause_assigned_by_group_gets_a_cluster_robust_interval():
    groups = np.random.default_rng(1).permutation(ROW_COUNT) % 50
    group_effects, y_noise = draw_noise(2)
    x = groups % 2
    table = pd.DataFrame({"x": x, "y": 2 * x + group_effects[groups] + y_noise})

    effect = discover(table, groups=groups, exogenous="x").effect("x", "y")

    assert_interval_matches_ols(effect, "y ~ x", table, cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)


def test_large_groups_are_adjusted_for_as_fixed_effects():
    groups = np.random.default_rng(1).permutation(ROW_COUNT) % 8
    group_effects, x_noise, y_noise = draw_noise(3)
    x = x_noise + 2 * group_effects[groups]
    table = pd.DataFrame({"x": x, "y": 0.5 * x + 3 * group_effects[groups] + y_noise})

    effect = discover(table, groups=groups, tiers="x < y").effect("x", "y", (0, 1))

    assert effect.low < 0.5 < effect.high < effect.low + 0.2


def test_intervals_for_a_skewed_outcome_have_about_nominal_coverage():
    replicate_count = 40
    expected_effect = np.exp(1 / 8) * 2 * np.sinh(1 / 4)
    covered_count = 0
    for seed in range(replicate_count):
        x, y_noise = draw_noise(2, seed, row_count=400)
        effect = discover_in_order(x=x, y=np.exp((x + y_noise) / 2)).effect("x", "y", (-0.5, 0.5))
        covered_count += effect.low < expected_effect < effect.high
        assert effect.high - effect.low < 1
    assert covered_count >= stats.binom.ppf(0.02, replicate_count, 0.93)

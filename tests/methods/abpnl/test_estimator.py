import numpy as np
import pandas as pd
import pytest
import torch

from recausal.datasets.generators.post_nonlinear import generate_linear_problem
from recausal.methods.abpnl.estimator import AbPNL, draw_validation_mask
from recausal.runtime.errors import FitError, InputError

torch.set_num_threads(1)


def test_duplicate_rows_stay_in_one_set_of_the_split():
    rng = np.random.default_rng(0)
    source_indices = rng.integers(500, size=600)
    values = rng.random((500, 3))[source_indices]

    validation_mask = draw_validation_mask(values, 0.5, rng)

    assert set(source_indices[validation_mask]).isdisjoint(source_indices[~validation_mask])
    assert 290 <= validation_mask.sum() <= 300


@pytest.mark.parametrize(("name", "value"), [("epochs", 0), ("trials", 0), ("batch_size", -1), ("balance", 1)])
def test_out_of_range_setting_is_named_with_its_value(name, value):
    table = generate_linear_problem(np.random.default_rng(0), 3, 300).data
    with pytest.raises(InputError, match=f"`{name}` must be .*; got {value}"):
        AbPNL(**{name: value}).fit(table)


def test_fit_fails_if_no_trial_reconstructs_its_effect():
    table = generate_linear_problem(np.random.default_rng(0), 3, 300).data
    with pytest.raises(FitError, match="reconstruct"):
        AbPNL(epochs=1, learning_rate=1e-6).fit(table)


def test_chain_is_recovered_with_audit_tables_and_network():
    a, b_noise, c_noise = np.random.default_rng(0).uniform(-1, 1, (3, 2000))
    table = pd.DataFrame({"c": np.tanh((a + b_noise + c_noise) / 3), "a": a, "b": a + b_noise})

    estimator = AbPNL().fit(table)

    assert set(zip(estimator.edges_["cause"], estimator.edges_["effect"])) == {("a", "b"), ("b", "c")}
    ordering = estimator.audit_["ordering"]
    assert ordering["independence_losses"].map(len).tolist() == [9] * 5
    assert list(ordering.loc[ordering["chosen"], "candidate"]) == ["c", "b"]
    pruning = estimator.audit_["pruning"]
    assert list(pruning["kept"]) == list(pruning["p_value"] <= 0.05)

    standardised = ((table - table.mean()) / table.std()).astype(np.float32)
    causes = torch.tensor(standardised[["b"]].to_numpy())
    effect = torch.tensor(standardised["c"].to_numpy())
    estimated_noise, _ = estimator.network("c")(causes, effect)
    assert abs(np.corrcoef(estimated_noise.detach(), c_noise)[0, 1]) > 0.9


def test_best_first_pruning_runs_every_trial():
    table = generate_linear_problem(np.random.default_rng(1), 4, 600).data
    pruning = AbPNL(epochs=30, trials=3, best_first=True).fit(table).audit_["pruning"]
    assert set(pruning["trial_p_values"].dropna().map(len)) == {3}
    assert not pruning["kept"].all()


def test_rows_that_differ_only_in_the_sign_of_zero_stay_together():
    rows = np.column_stack([np.arange(100.0), np.zeros(100)])
    values = np.vstack([rows, rows * [1, -1]])

    validation_mask = draw_validation_mask(values, 0.5, np.random.default_rng(0))

    assert validation_mask.sum() == 100
    np.testing.assert_array_equal(validation_mask[:100], validation_mask[100:])

import numpy as np
import pytest
import torch

from recausal import InputError
from recausal.datasets.generators.post_nonlinear import generate_linear_problem
from recausal.methods.abpnl import trainers
from recausal.methods.abpnl.estimator import AbPNL

torch.set_num_threads(1)


@pytest.fixture
def table():
    return generate_linear_problem(np.random.default_rng(0), 3, 300).data


@pytest.fixture
def missing_torch(monkeypatch):
    monkeypatch.setattr(trainers, "find_spec", lambda name: None)


def train_to_bytes(criterion, specifications):
    return [trial.weights.tobytes() for trial in criterion.train_trials(specifications)]


def test_custom_architecture_trains_in_pytorch():
    table = generate_linear_problem(np.random.default_rng(0), 3, 200).data.iloc[:, :2]
    estimator = AbPNL(hidden=(8,), batch_size=25, epochs=15, trials=1, learning_rate=0.02).fit(table)
    assert estimator.audit_["ordering"]["reconstruction_losses"].explode().max() < 0.2


def test_separate_batches_depend_only_on_trial_index(table):
    shared_criterion = AbPNL(epochs=3, shared_batches=True).build_criterion(table.to_numpy())
    separate_criterion = AbPNL(epochs=3, shared_batches=False).build_criterion(table.to_numpy())
    specification = shared_criterion.initialise_trials(0, [1])[0]
    specifications = [specification._replace(trial_index=trial_index) for trial_index in (0, 1, 0)]

    assert len(set(train_to_bytes(shared_criterion, specifications))) == 1
    first_weights, second_weights, third_weights = train_to_bytes(separate_criterion, specifications)
    assert first_weights == third_weights
    assert first_weights != second_weights
    assert train_to_bytes(separate_criterion, specifications[1:2]) == [second_weights]


@pytest.mark.usefixtures("missing_torch")
@pytest.mark.parametrize("shared_batches", [True, False])
@pytest.mark.parametrize(("name", "value"), [("hidden", (8,)), ("batch_size", 32), ("device", "cpu")])
def test_pytorch_setting_without_torch_raises_input_error(table, name, value, shared_batches):
    with pytest.raises(InputError, match=f"`{name}`.*PyTorch, which is not installed"):
        AbPNL(epochs=1, trials=1, shared_batches=shared_batches, **{name: value}).fit(table)


@pytest.mark.usefixtures("missing_torch")
def test_default_fit_without_torch_succeeds_and_network_raises_input_error(table):
    estimator = AbPNL().fit(table)
    effect = estimator.edges_["effect"].iloc[0]
    with pytest.raises(InputError, match=r"`network`.*PyTorch, which is not installed"):
        estimator.network(effect)

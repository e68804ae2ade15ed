import numpy as np
import pytest
import torch

from recausal.methods.abpnl.trainers import TorchTrainer
from tests.methods.abpnl.helpers import build_kernel_trainer, build_network, build_tensors


@pytest.mark.parametrize("cause_count", [1, 3, 7])
def test_loss_and_gradient_match_autograd(cause_count):
    trainer, specifications = build_kernel_trainer(cause_count, step_count=1)
    setup = trainer.setup
    batch_columns = setup.training_columns[:, setup.batch_indices[0, 0]]

    _, losses, gradients = trainer.run_training_kernel(specifications)

    for specification, loss, gradient in zip(specifications, losses, gradients, strict=True):
        network = build_network(specification.initial_weights, specification)
        expected_loss = network.compute_loss(*build_tensors(batch_columns, specification), setup.balance)
        layer_gradients = torch.autograd.grad(expected_loss, list(network.parameters()))
        expected_gradient = torch.cat([layer_gradient.ravel() for layer_gradient in layer_gradients])
        tolerance = 1e-4 * expected_gradient.abs().max().item()
        assert loss == pytest.approx(expected_loss.item(), rel=1e-5)
        np.testing.assert_allclose(gradient[: len(expected_gradient)], expected_gradient, rtol=1e-3, atol=tolerance)


@pytest.mark.parametrize("cause_count", [1, 3])
def test_first_adam_steps_match_pytorch(cause_count):
    trainer, specifications = build_kernel_trainer(cause_count, step_count=5)
    single_step_trainer, _ = build_kernel_trainer(cause_count, step_count=1)
    _, _, first_gradients = single_step_trainer.run_training_kernel(specifications)

    trials = trainer(specifications)

    expected_trials = TorchTrainer(trainer.setup, hidden_sizes=(5, 5), device="cpu")(specifications)
    for specification, trial, expected, gradient in zip(
        specifications, trials, expected_trials, first_gradients, strict=True
    ):
        # Adam amplifies rounding error where the true gradient is zero, as for f's output bias.
        nonzero_mask = np.abs(gradient[: len(specification.initial_weights)]) > 1e-5
        assert nonzero_mask.mean() > 0.4
        assert np.abs(trial.weights - specification.initial_weights)[nonzero_mask].mean() > 0.01
        np.testing.assert_allclose(trial.weights[nonzero_mask], expected.weights[nonzero_mask], atol=3e-4)

import numpy as np
import pytest
import torch

from recausal.methods.abpnl.kernel_validation import select_best_epoch
from recausal.runtime.simd import pad_to_blocks
from tests.methods.abpnl.helpers import build_kernel_trainer, build_network, build_tensors


@pytest.mark.parametrize("distribution", ["post-nonlinear", "heavy tails", "ties"])
def test_best_epoch_matches_selection_by_exact_hsic(distribution):
    rng = np.random.default_rng(1)
    values_by_distribution = {
        "post-nonlinear": None,
        "heavy tails": rng.standard_cauchy((700, 4)),
        "ties": rng.poisson(2, (700, 4)).astype(float),
    }
    trainer, specifications = build_kernel_trainer(3, epoch_count=25, values=values_by_distribution[distribution])
    specifications = specifications[:3]
    balance = trainer.setup.balance
    weight_histories, _, _ = trainer.run_training_kernel(specifications)

    for specification, weight_history in zip(specifications, weight_histories, strict=True):
        epoch, *losses, _ = select_best_epoch(
            weight_history, specification.effect, np.array(specification.causes), trainer.validation_set, balance
        )

        validation_data = build_tensors(trainer.setup.validation_columns, specification)
        networks = [build_network(weights, specification) for weights in weight_history]
        with torch.no_grad():
            exact_losses = np.array([network.compute_loss_terms(*validation_data) for network in networks])
        assert epoch == (exact_losses @ [1 - balance, balance]).argmin()
        np.testing.assert_allclose(losses, exact_losses[epoch], rtol=1e-3, atol=1e-7)


def test_diverged_trial_has_infinite_losses():
    trainer, specifications = build_kernel_trainer(cause_count=1)
    weight_history = pad_to_blocks(np.full((2, len(specifications[0].initial_weights)), np.nan))

    _, *losses, _ = select_best_epoch(weight_history, 0, np.array([1]), trainer.validation_set, 0.5)

    assert losses == [np.inf, np.inf]

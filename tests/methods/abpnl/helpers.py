"""Inputs for comparing AbPNL's kernel with its PyTorch definition."""

import numpy as np
import torch

from recausal.datasets.generators.post_nonlinear import generate_nonlinear_problem
from recausal.methods.abpnl.estimator import AbPNL
from recausal.methods.abpnl.networks import PostNonlinearNetwork
from recausal.methods.abpnl.trainers import KernelTrainer

torch.set_num_threads(1)


def build_kernel_trainer(cause_count, step_count=None, epoch_count=1, values=None):
    """Return a trainer, and the trials that regress variable 0 on the next `cause_count` variables."""
    if values is None:
        values = generate_nonlinear_problem(np.random.default_rng(cause_count), 8, 700).data.to_numpy()
    criterion = AbPNL(epochs=epoch_count, balance=0.3).build_criterion(values)
    setup = criterion.trainer.setup
    setup = setup._replace(batch_indices=np.ascontiguousarray(setup.batch_indices[:, :step_count]))
    return KernelTrainer(setup, criterion.kernel_features), criterion.initialise_trials(0, range(1, cause_count + 1))


def build_tensors(columns, specification):
    values = torch.tensor(columns, dtype=torch.float64)
    return values[list(specification.causes)].T, values[specification.effect]


def build_network(padded_weights, specification):
    weights = padded_weights[: len(specification.initial_weights)]
    return PostNonlinearNetwork.from_weights(weights, len(specification.causes)).double()

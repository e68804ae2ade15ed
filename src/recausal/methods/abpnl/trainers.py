"""Trainers for AbPNL's trials. The compiled kernel and PyTorch train the same models on the same minibatches."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
lazy import torch

from recausal.methods.abpnl.kernel_training import train_networks
from recausal.methods.abpnl.kernel_validation import PaddedValidationSet, select_best_epoch
from recausal.runtime.errors import InputError
from recausal.runtime.simd import pad_to_blocks
lazy from recausal.methods.abpnl import networks


class TrialSpecification(NamedTuple):
    """An untrained model: one regression with one random initialisation."""

    effect: int
    causes: tuple[int, ...]
    initial_weights: np.ndarray
    trial_index: int


class TrialResult(NamedTuple):
    """A model at its best epoch, with its losses and noise on the validation rows."""

    weights: np.ndarray
    independence_loss: float
    reconstruction_loss: float
    noise: np.ndarray


Trainer = Callable[[Sequence[TrialSpecification]], list[TrialResult]]


class TrainingSetup(NamedTuple):
    """The data and optimiser settings that all trials of one fit share."""

    training_columns: np.ndarray  # shape (variable_count, training_row_count)
    validation_columns: np.ndarray  # shape (variable_count, validation_row_count)
    batch_indices: np.ndarray  # shape (epoch_count, step_count, batch_size)
    learning_rate: float
    balance: float


class KernelTrainer:
    """The trainer for the published architecture and batches of 64. One call's trials need equally many causes."""

    def __init__(self, setup: TrainingSetup, kernel_features: Sequence[np.ndarray]) -> None:
        row_count = setup.validation_columns.shape[1]
        self.setup = setup
        self.validation_set = PaddedValidationSet(
            columns=pad_to_blocks(setup.validation_columns),
            row_mask=pad_to_blocks(np.ones(row_count)),
            row_count=row_count,
            features=pad_to_blocks(np.vstack(kernel_features)),
            feature_offsets=np.cumsum([0, *map(len, kernel_features)]),
        )

    def run_training_kernel(
        self, specifications: Sequence[TrialSpecification]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each trial's weights after every epoch, and its loss and gradient on the last batch."""
        effects, causes, initial_weights, _ = map(np.array, zip(*specifications))
        return train_networks(
            self.setup.training_columns,
            effects,
            causes,
            np.unique(causes),
            np.union1d(causes, effects),
            pad_to_blocks(initial_weights),
            self.setup.batch_indices,
            self.setup.learning_rate,
            self.setup.balance,
        )

    def __call__(self, specifications: Sequence[TrialSpecification]) -> list[TrialResult]:
        weight_histories, _, _ = self.run_training_kernel(specifications)
        trials = []
        for (effect, causes, initial_weights, _), weight_history in zip(specifications, weight_histories):
            epoch, independence_loss, reconstruction_loss, noise = select_best_epoch(
                weight_history, effect, np.array(causes), self.validation_set, self.setup.balance
            )
            weights = weight_history[epoch, : len(initial_weights)].copy()
            trials.append(TrialResult(weights, independence_loss, reconstruction_loss, noise))
        return trials


def require_torch() -> None:
    """Raise an InputError if the optional PyTorch is not installed."""
    if find_spec("torch") is None:
        raise InputError(
            "AbPNL's `hidden`, `batch_size`, `device` and `network` need PyTorch, which is not installed. "
            "In a clone, run `make torch` or `pip install '.[torch]'`."
        )


class TorchTrainer:
    """The trainer for any architecture, batch size and device. It trains one model at a time, with exact HSIC."""

    def __init__(self, setup: TrainingSetup, hidden_sizes: tuple[int, ...], device: str) -> None:
        require_torch()
        self.setup = setup
        self.hidden_sizes = hidden_sizes
        self.device = device

    def __call__(self, specifications: Sequence[TrialSpecification]) -> list[TrialResult]:
        return [self.train_trial(effect, causes, weights) for effect, causes, weights, _ in specifications]

    def train_trial(self, effect: int, causes: tuple[int, ...], initial_weights: np.ndarray) -> TrialResult:
        """Train one model of `effect` given `causes`, and evaluate it on the validation rows."""

        def build_tensors(columns: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
            values = torch.tensor(columns[[effect, *causes]], device=self.device)
            return values[1:].T, values[0]

        setup = self.setup
        network = networks.PostNonlinearNetwork.from_weights(initial_weights, len(causes), self.hidden_sizes)
        network.to(self.device)
        training_data = build_tensors(setup.training_columns)
        validation_data = build_tensors(setup.validation_columns)
        batch_indices = torch.tensor(setup.batch_indices, device=self.device)
        networks.train_network(
            network, training_data, validation_data, batch_indices, setup.learning_rate, setup.balance
        )
        with torch.no_grad():
            independence_loss, reconstruction_loss = network.compute_loss_terms(*validation_data)
            noise = network(*validation_data)[0].cpu().numpy()
        return TrialResult(network.get_weights(), independence_loss.item(), reconstruction_loss.item(), noise)


class PerTrialTrainer:
    """A trainer with separate minibatches per trial index. Regressions still share the batches of equal indices."""

    def __init__(self, build_trainer: Callable[[int], Trainer]) -> None:
        self.get_trainer = cache(build_trainer)

    def __call__(self, specifications: Sequence[TrialSpecification]) -> list[TrialResult]:
        result_iterators = {}
        for trial_index in {specification.trial_index for specification in specifications}:
            subset = [specification for specification in specifications if specification.trial_index == trial_index]
            result_iterators[trial_index] = iter(self.get_trainer(trial_index)(subset))
        return [next(result_iterators[specification.trial_index]) for specification in specifications]

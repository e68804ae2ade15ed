"""The AbPNL estimator: its settings, the validation split and the minibatches."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from recausal.data.row_hashing import hash_rows
from recausal.data.table import Needs
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.abpnl.architecture import DEFAULT_HIDDEN_SIZES
from recausal.methods.abpnl.criterion import AutoencoderCriterion
from recausal.methods.abpnl.trainers import (
    KernelTrainer,
    PerTrialTrainer,
    TorchTrainer,
    Trainer,
    TrainingSetup,
    require_torch,
)
from recausal.methods.estimator import Capabilities, Estimator
from recausal.runtime.errors import FitError, InputError
from recausal.runtime.formatting import format_number
from recausal.runtime.seeds import create_rng
from recausal.runtime.simd import SIMD_WIDTH
from recausal.runtime.thread_pool import create_parallel_map
from recausal.search.order_prune import run_order_prune_search
from recausal.stats.hsic import compute_kernel_features
from recausal.stats.scaling import standardise_columns
lazy from recausal.methods.abpnl.networks import PostNonlinearNetwork

MIN_VALIDATION_ROW_COUNT = 20


def draw_validation_mask(values: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Return a mask of a random `fraction` of the rows. Duplicate rows, as in a bootstrap resample, stay together."""
    column_bits = np.ascontiguousarray(values.T + 0.0, float).view(np.int64)  # Adding 0.0 turns -0.0 into 0.0.
    cluster_indices, _ = pd.factorize(hash_rows(list(column_bits)))
    shuffled_clusters = rng.permutation(cluster_indices.max() + 1)
    cumulative_row_counts = np.cumsum(np.bincount(cluster_indices)[shuffled_clusters])
    validation_clusters = shuffled_clusters[cumulative_row_counts <= round(fraction * len(values))]
    return np.isin(cluster_indices, validation_clusters)


def draw_batch_indices(row_count: int, epoch_count: int, batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Return shuffled row indices of shape (epoch_count, step_count, batch_size), without any incomplete batch."""
    permutations = rng.permuted(np.tile(np.arange(row_count, dtype=np.int32), (epoch_count, 1)), axis=1)
    used_row_count = row_count - row_count % batch_size
    return np.ascontiguousarray(permutations[:, :used_row_count]).reshape(epoch_count, -1, batch_size)


@dataclass(kw_only=True, eq=False)
class AbPNL(Estimator):
    """Multivariate post-nonlinear discovery with autoencoders (Uemura et al. 2022).

    Parameters
    ----------
    epochs, learning_rate : int, float
        The settings of Adam.
    standardise : bool
        Whether to standardise the columns before training.
    trials : int
        The number of random initialisations per regression.
    balance : float
        The weight of the reconstruction loss. The independence loss has weight 1 - balance.
    level : float
        The significance level for pruning.
    held_out_share : float
        The fraction of the rows that is used for validation and for the independence tests.
    shared_batches : bool
        Whether all trials use the same minibatches. In the authors' code they do not.
    best_first : bool
        Whether pruning removes the cause with the largest p-value first, as the authors' code does.
    hidden, batch_size, device : tuple of int, int, str
        The hidden layer sizes, the minibatch size and the PyTorch device. The defaults are trained by a compiled
        kernel. Any other value needs PyTorch, which is far slower.
    """

    epochs: int = 200
    learning_rate: float = 5e-3
    standardise: bool = True
    trials: int = 9
    balance: float = 0.5
    level: float = 0.05
    held_out_share: float = 0.5
    shared_batches: bool = True
    best_first: bool = False
    hidden: tuple[int, ...] = DEFAULT_HIDDEN_SIZES
    batch_size: int = SIMD_WIDTH
    device: str | None = None

    needs: ClassVar[Needs] = Needs("measurements", fewest_rows=150, most_rows=1_000_000)
    capabilities: ClassVar[Capabilities] = Capabilities(knowledge=True)

    def validate_settings(self) -> None:
        """Raise an InputError if a training setting is out of range."""
        for name in ("epochs", "trials", "batch_size"):
            if (value := getattr(self, name)) < 1:
                raise InputError(f"AbPNL's `{name}` must be at least 1; got {value}.")
        if not 0 < self.balance < 1:
            raise InputError(f"AbPNL's `balance` must be in (0, 1); got {self.balance}.")

    def build_training_setup(self, values: np.ndarray) -> TrainingSetup:
        """Split `values` into training and validation rows, and draw the minibatches."""
        self.validate_settings()
        validation_mask = draw_validation_mask(values, self.held_out_share, create_rng(self.seed, "split"))
        validation_row_count = int(validation_mask.sum())
        training_row_count = len(values) - validation_row_count
        if training_row_count < self.batch_size or validation_row_count < MIN_VALIDATION_ROW_COUNT:
            raise FitError(
                f"AbPNL needs at least {format_number(self.batch_size)} training rows and {MIN_VALIDATION_ROW_COUNT} "
                f"validation rows; got {format_number(training_row_count)} and {format_number(validation_row_count)}. "
                "Duplicate rows stay in the same set. Add rows, or change `held_out_share`."
            )
        columns = (standardise_columns(values) if self.standardise else values).astype(np.float32).T
        rng = create_rng(self.seed, "batches")
        return TrainingSetup(
            training_columns=np.ascontiguousarray(columns[:, ~validation_mask]),
            validation_columns=np.ascontiguousarray(columns[:, validation_mask]),
            batch_indices=draw_batch_indices(training_row_count, self.epochs, self.batch_size, rng),
            learning_rate=float(self.learning_rate),
            balance=float(self.balance),
        )

    def build_trainer(self, setup: TrainingSetup, kernel_features: list[np.ndarray]) -> Trainer:
        """Return the compiled trainer if it supports the settings, and the PyTorch trainer otherwise."""
        if tuple(self.hidden) == DEFAULT_HIDDEN_SIZES and self.batch_size == SIMD_WIDTH and self.device is None:
            return KernelTrainer(setup, kernel_features)
        return TorchTrainer(setup, tuple(self.hidden), self.device or "cpu")

    def build_criterion(self, values: np.ndarray) -> AutoencoderCriterion:
        """Return the single-threaded independence criterion for `values`, of shape (row_count, variable_count)."""
        setup = self.build_training_setup(values)
        kernel_features = [compute_kernel_features(column) for column in setup.validation_columns]

        def build_trial_trainer(trial_index: int) -> Trainer:
            rng = create_rng(self.seed, "batches", trial_index)
            batch_indices = draw_batch_indices(setup.training_columns.shape[1], self.epochs, self.batch_size, rng)
            return self.build_trainer(setup._replace(batch_indices=batch_indices), kernel_features)

        trainer = (
            self.build_trainer(setup, kernel_features) if self.shared_batches else PerTrialTrainer(build_trial_trainer)
        )
        return AutoencoderCriterion(
            trainer=trainer,
            kernel_features=kernel_features,
            variances=setup.validation_columns.var(axis=1),
            hidden_sizes=tuple(self.hidden),
            trial_count=self.trials,
            # Best-first pruning compares p-values between causes, so each must be the maximum over all trials.
            early_stopping_p_value=1.0 if self.best_first else self.level,
            seed=self.seed,
        )

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        self._criterion = self.build_criterion(values)
        with create_parallel_map(self.jobs) as parallel_map:
            criterion = replace(self._criterion, job_count=self.jobs, parallel_map=parallel_map)
            return run_order_prune_search(criterion, self.names_, self.level, constraints, self.jobs, self.best_first)

    def network(self, effect: Hashable) -> PostNonlinearNetwork:
        """Return the best trial's model of `effect` given its estimated parents, as a torch module.

        The module takes the parents in column order. All its values are standardised unless `standardise` is False.
        """
        require_torch()
        causes = np.flatnonzero(self.adjacency_[effect]).tolist()
        if not causes:
            raise InputError(f"{effect!r} has no parents in the estimated graph, so it has no network.")
        specifications = self._criterion.initialise_trials(self.names_.index(effect), causes)
        best_trial = min(
            self._criterion.train_trials(specifications),
            key=lambda trial: (1 - self.balance) * trial.independence_loss + self.balance * trial.reconstruction_loss,
        )
        return PostNonlinearNetwork.from_weights(best_trial.weights, len(causes), tuple(self.hidden))

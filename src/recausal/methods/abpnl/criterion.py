"""AbPNL's criteria for selecting a sink (section 3.2) and for pruning an edge (section 3.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import ceil

import numpy as np

from recausal.methods.abpnl.architecture import draw_initial_weights
from recausal.methods.abpnl.trainers import Trainer, TrialResult, TrialSpecification
from recausal.runtime.seeds import create_rng
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.order_prune import CriterionResult
from recausal.stats.hsic import compute_kernel_features, run_low_rank_hsic_test

MAX_MODELS_PER_CALL = 144  # Larger calls use more memory and gain little from sharing the Gram matrices.


@dataclass
class AutoencoderCriterion:
    """The independence criterion that trains `trial_count` randomly initialised autoencoders per regression."""

    trainer: Trainer
    kernel_features: Sequence[np.ndarray]  # per variable, on the validation rows
    variances: np.ndarray  # per variable, on the validation rows
    hidden_sizes: tuple[int, ...]
    trial_count: int
    early_stopping_p_value: float  # Pruning skips the other trials if the first trial's p-value exceeds this.
    seed: int
    job_count: int = 1
    parallel_map: ParallelMap = map

    def initialise_trials(self, effect: int, causes: Sequence[int]) -> list[TrialSpecification]:
        """Return the trials of one regression. Their initial weights depend only on `seed`, `effect` and `causes`."""
        causes = tuple(sorted(causes))
        rng = create_rng(self.seed, effect, *causes)
        initial_weights = draw_initial_weights(len(causes), self.hidden_sizes, self.trial_count, rng)
        return [TrialSpecification(effect, causes, weights, index) for index, weights in enumerate(initial_weights)]

    def train_trials(self, specifications: list[TrialSpecification]) -> list[TrialResult]:
        """Train `specifications` in parallel, with equally many calls per job, and return the results in order."""
        call_count = self.job_count * ceil(len(specifications) / (self.job_count * MAX_MODELS_PER_CALL))
        boundaries = np.unique(np.arange(call_count + 1) * len(specifications) // call_count)
        chunks = [specifications[start:stop] for start, stop in pairwise(boundaries)]
        return list(chain.from_iterable(self.parallel_map(self.trainer, chunks)))

    def has_valid_reconstruction(self, trial: TrialResult, effect: int) -> bool:
        """Return whether `trial` reconstructs `effect`. A failed trial has a constant h, and predicts only the mean."""
        return trial.reconstruction_loss < self.variances[effect] / 2

    def aggregate_dependence_loss(self, trials: list[TrialResult], effect: int) -> CriterionResult:
        """Return the median independence loss of the valid `trials`, or infinity if there are none."""
        losses = [trial.independence_loss for trial in trials if self.has_valid_reconstruction(trial, effect)]
        return CriterionResult(float(np.median(losses)) if losses else np.inf, _collect_trial_losses(trials))

    def compute_dependence_losses(self, sinks: list[int], remaining_nodes: list[int]) -> list[CriterionResult]:
        """Return the dependence loss of each of `sinks` as the effect of the other `remaining_nodes`."""
        specifications = []
        for sink in sinks:
            specifications += self.initialise_trials(sink, [node for node in remaining_nodes if node != sink])
        trials = self.train_trials(specifications)
        return [
            self.aggregate_dependence_loss(trials[start : start + self.trial_count], sink)
            for start, sink in zip(range(0, len(trials), self.trial_count), sinks)
        ]

    def compute_removal_p_value(
        self, effect: int, kept_causes: list[int], removed_cause: int, predecessors: list[int]
    ) -> CriterionResult:
        """Return the largest p-value, over the valid trials, for independence of the noise and `removed_cause`."""
        if not kept_causes:
            result = run_low_rank_hsic_test(self.kernel_features[effect], self.kernel_features[removed_cause])
            return CriterionResult(result.p_value, {})
        specifications = self.initialise_trials(effect, kept_causes)
        # One large p-value removes the edge, so the first trial can make the others unnecessary.
        chunks = [specifications[:1], specifications[1:]] if self.early_stopping_p_value < 1 else [specifications]
        trials: list[TrialResult] = []
        p_values: list[float] = []
        for chunk in chunks:
            new_trials = self.train_trials(chunk)
            trials += new_trials
            p_values += self.parallel_map(
                lambda trial: self.compute_trial_p_value(trial, effect, removed_cause), new_trials
            )
            if any(p_value > self.early_stopping_p_value for p_value in p_values):
                break
        max_p_value = max((p_value for p_value in p_values if not np.isnan(p_value)), default=0.0)
        return CriterionResult(max_p_value, _collect_trial_losses(trials) | {"trial_p_values": p_values})

    def compute_trial_p_value(self, trial: TrialResult, effect: int, cause: int) -> float:
        """Return the HSIC p-value of the trial's noise against `cause`, or NaN if `effect` is not reconstructed."""
        if not self.has_valid_reconstruction(trial, effect):
            return np.nan
        return run_low_rank_hsic_test(compute_kernel_features(trial.noise), self.kernel_features[cause]).p_value


def _collect_trial_losses(trials: list[TrialResult]) -> dict[str, list[float]]:
    return {
        "independence_losses": [trial.independence_loss for trial in trials],
        "reconstruction_losses": [trial.reconstruction_loss for trial in trials],
    }

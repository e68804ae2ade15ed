"""Residual diagnostics for the fitted nodes of a graph.

Under a correct model, the probability integral transform of each node is uniform, and independent both of the node's
parents and of every other node's transform.
"""

from collections.abc import Hashable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from recausal.models.scoring.model_score import ScoringModel
from recausal.runtime.seeds import create_rng
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import FitCache, ParentSet
from recausal.stats.hsic import compute_gram_moments, compute_kernel_features, compute_pairwise_hsic, run_gamma_test
from recausal.stats.ranks import compute_scaled_midranks

MAX_DIAGNOSTIC_ROW_COUNT = 4000  # More rows would flag departures that are too small to matter.
SIGNIFICANCE_LEVEL = 0.01  # family-wise, over all nodes
KERNEL_FEATURE_COUNT = 6  # For a uniform variable, further features add under 1% to the null variance of HSIC.
FEATURE_BIN_COUNT = 1024
NODES_PER_TASK = 8


class FittedNodeCache:
    """Fitted distributions, and their transforms and log-likelihoods at the first rows, each computed once."""

    def __init__(self, model: ScoringModel, seed: int) -> None:
        self.dataset = model.dataset
        self.seed = seed
        diagnostic_rows = slice(MAX_DIAGNOSTIC_ROW_COUNT)
        self.column_values = [column.select_rows(diagnostic_rows).values for column in self.dataset.columns]
        self.get_distribution = FitCache(model.score.build_distribution)
        self.get_integral_transform = FitCache(self._compute_integral_transform)
        self.get_log_likelihoods = FitCache(self._compute_log_likelihoods)

    def _get_parent_values(self, parents: ParentSet) -> list[np.ndarray]:
        return [self.column_values[parent] for parent in parents]

    def _compute_integral_transform(self, node: int, parents: ParentSet) -> np.ndarray:
        values = self.column_values[node]
        uniform_draws = create_rng(self.seed, "checks", node).random(len(values))
        distribution = self.get_distribution(node, parents)
        return distribution.compute_integral_transform(values, self._get_parent_values(parents), uniform_draws)

    def _compute_log_likelihoods(self, node: int, parents: ParentSet) -> np.ndarray:
        distribution = self.get_distribution(node, parents)
        return distribution.compute_log_likelihoods(self.column_values[node], self._get_parent_values(parents))


@cache
def _build_feature_table() -> np.ndarray:
    """Return the Gaussian kernel's features on a uniform grid, with shape (KERNEL_FEATURE_COUNT, FEATURE_BIN_COUNT)."""
    return compute_kernel_features(np.arange(FEATURE_BIN_COUNT))[:KERNEL_FEATURE_COUNT].astype(np.float32)


def _compute_centred_features(uniform_values: np.ndarray) -> np.ndarray:
    """Return the centred kernel features of values in [0, 1], with shape (KERNEL_FEATURE_COUNT, row_count)."""
    features = _build_feature_table().take((uniform_values * FEATURE_BIN_COUNT).astype(int), axis=1, mode="clip")
    return features - features.mean(axis=1, keepdims=True)


def _compute_uniformity_p_value(transform: np.ndarray) -> float:
    """Return the asymptotic Kolmogorov-Smirnov p-value of `transform` against the uniform distribution."""
    row_count = len(transform)
    distance = np.abs(np.sort(transform) - (np.arange(row_count) + 0.5) / row_count).max() + 0.5 / row_count
    return special.kolmogorov(np.sqrt(row_count) * distance)


def compute_fit_diagnostics(
    transforms: Sequence[np.ndarray],
    column_values: Sequence[np.ndarray],
    dag: np.ndarray,
    names: Sequence[Hashable],
    parallel_map: ParallelMap,
) -> pd.DataFrame:
    """Return one row of test results per node. Its independence p-value has a Bonferroni correction for its tests."""
    node_count = len(names)
    row_count = len(column_values[0])
    # Feature index i < node_count is the transform of node i, and node_count + i is the ranks of its values.
    uniform_series = [*transforms, *parallel_map(compute_scaled_midranks, column_values)]
    features = np.array(list(parallel_map(_compute_centred_features, uniform_series)))
    batches = np.array_split(features[:node_count], -(-node_count // NODES_PER_TASK))
    statistics = np.vstack(list(parallel_map(lambda batch: compute_pairwise_hsic(batch, features), batches))).tolist()
    moments = list(map(compute_gram_moments, features))

    def diagnose_node(node: int) -> tuple[Hashable, float, Hashable, float]:
        tested_indices = [index for index in range(node_count) if index != node]
        tested_indices += (node_count + np.flatnonzero(dag[:, node])).tolist()
        results = {
            index: run_gamma_test(statistics[node][index], row_count, moments[node], moments[index])
            for index in tested_indices
        }
        most_dependent_index = min(tested_indices, key=lambda index: results[index].log_p_value)
        independence_p_value = min(1.0, results[most_dependent_index].p_value * len(results))
        noise_p_value = _compute_uniformity_p_value(transforms[node])
        return names[node], independence_p_value, names[most_dependent_index % node_count], noise_p_value

    column_names = ["variable", "independence_p_value", "most_dependent_on", "noise_p_value"]
    diagnostics = pd.DataFrame(map(diagnose_node, range(node_count)), columns=column_names)
    diagnostics["independent"] = diagnostics["independence_p_value"] > SIGNIFICANCE_LEVEL / node_count
    diagnostics["noise_fits"] = diagnostics["noise_p_value"] > SIGNIFICANCE_LEVEL / node_count
    return diagnostics.assign(fits=diagnostics["independent"] & diagnostics["noise_fits"])

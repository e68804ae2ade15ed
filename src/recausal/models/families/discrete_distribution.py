"""The base class of fitted nodes that assign a probability to each level of their column."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from recausal.models.families.fitted_node import FittedNode


class DiscreteDistribution(FittedNode):
    """A conditional distribution over the column's levels. Any other value is mapped to the nearest level."""

    def compute_probabilities(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        """Return the conditional probabilities, with shape (row_count, level_count)."""
        raise NotImplementedError

    def compute_log_likelihoods(self, values: np.ndarray, parent_values: Sequence[np.ndarray]) -> np.ndarray:
        probabilities = self.compute_probabilities(parent_values, len(values))
        likelihoods = probabilities[np.arange(len(values)), self.column.find_nearest_level_indices(values)]
        return np.log(np.maximum(likelihoods, np.finfo(float).tiny))

    def compute_cdf_interval(
        self, values: np.ndarray, parent_values: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        probabilities = self.compute_probabilities(parent_values, len(values))
        labels = self.column.labels
        # Levels may be indexed by frequency, so numeric labels define the order where they exist.
        has_numeric_labels = labels and all(isinstance(label, Real) for label in labels)
        sort_keys = np.array(labels if has_numeric_labels else self.column.levels)
        cumulative_probabilities = probabilities @ np.less_equal.outer(sort_keys, sort_keys)
        observed_indices = (np.arange(len(values)), self.column.find_nearest_level_indices(values))
        upper_cdf = cumulative_probabilities[observed_indices]
        return upper_cdf - probabilities[observed_indices], upper_cdf

    def draw_values(self, parent_values: Sequence[np.ndarray], row_count: int, rng: np.random.Generator) -> np.ndarray:
        thresholds = self.compute_probabilities(parent_values, row_count).cumsum(axis=1)[:, :-1]
        level_indices = (thresholds < rng.random((row_count, 1))).sum(axis=1)
        return self.column.levels[level_indices]

    def compute_means(self, parent_values: Sequence[np.ndarray], row_count: int) -> np.ndarray:
        return self.compute_probabilities(parent_values, row_count) @ self.column.levels

"""Random structural causal models that can be sampled under an intervention, so that true effects are known."""

import numpy as np
import pandas as pd
from scipy import special, stats

KIND_PROBABILITIES = {"continuous": 0.4, "binary": 0.2, "ordinal": 0.15, "categorical": 0.125, "count": 0.125}
# In both lists the identity comes first, for linear models, and is repeated to double its probability.
EDGE_FUNCTIONS = [
    lambda x: x,
    lambda x: x,
    lambda x: 1.5 * np.tanh(x),
    lambda x: 1.3 * np.sin(1.5 * x),
    lambda x: np.abs(x) / 0.6,
]
OUTPUT_TRANSFORMS = [lambda z: z, lambda z: z, lambda z: np.exp(z / 3), lambda z: np.tanh(z / 3)]
CATEGORY_LEVELS = np.array(list("ABCD"))
ORDINAL_THRESHOLDS = [-1.3, -0.4, 0.4, 1.3]
WEAK_EDGE_PROBABILITY = 0.25  # A weak edge is too weak for most searches to detect.
PILOT_ROW_COUNT = 5000


class StructuralModel:
    """A random model whose variables are in causal order: linear Gaussian if `is_linear`, and else of mixed kinds."""

    def __init__(self, rng, node_count=10, is_linear=False):
        shape = (node_count, node_count)
        self.is_linear = is_linear
        self.names = [f"v{node}" for node in range(node_count)]
        self.dag = np.triu(rng.random(shape) < 3 / (node_count - 1), 1)
        if is_linear:
            self.kinds = ["continuous"] * node_count
        else:
            self.kinds = rng.choice(list(KIND_PROBABILITIES), node_count, p=list(KIND_PROBABILITIES.values()))
        weak_edge_mask = rng.random(shape) < WEAK_EDGE_PROBABILITY
        magnitudes = np.where(weak_edge_mask, rng.uniform(0.02, 0.1, shape), rng.uniform(0.4, 0.9, shape))
        self.weights = self.dag * magnitudes * rng.choice([-1, 1], shape)
        self.edge_function_indices = rng.integers(1 if is_linear else len(EDGE_FUNCTIONS), size=shape)
        self.output_transform_indices = rng.integers(1 if is_linear else len(OUTPUT_TRANSFORMS), size=node_count)
        self.level_effects = rng.normal(size=(*shape, len(CATEGORY_LEVELS)))
        self.loadings = rng.normal(size=(node_count, len(CATEGORY_LEVELS)))
        self.laplace_noise_mask = rng.random(node_count) < (0 if is_linear else 0.5)
        # An observational pilot sample fixes these statistics, so that an intervention does not change them.
        self._pilot_moments = {}
        self._pilot_signal_means = {}
        self.sample_table(PILOT_ROW_COUNT, rng)

    def _compute_parent_term(self, parent, node, parent_values):
        """Return the contribution of `parent` to the signal of `node`."""
        weight = self.weights[parent, node]
        if self.kinds[parent] == "categorical":
            return weight * self.level_effects[parent, node][parent_values.astype(int)]
        mean, std = self._pilot_moments.setdefault(parent, (parent_values.mean(), parent_values.std() + 1e-9))
        standardised_values = (parent_values - mean) / std
        if not self.is_linear:
            standardised_values = np.clip(standardised_values, -3, 3)
        return weight * EDGE_FUNCTIONS[self.edge_function_indices[parent, node]](standardised_values)

    def _sample_node(self, node, signal, rng):
        """Return the values of `node` given its centred `signal`. A categorical node has level indices."""
        row_count = len(signal)
        noise = rng.laplace(0, 0.7, row_count) if self.laplace_noise_mask[node] else rng.normal(size=row_count)
        match self.kinds[node]:
            case "binary":
                return rng.random(row_count) < special.expit(1.5 * signal + self.loadings[node, 0] / 2)
            case "ordinal":
                return 1 + np.digitize(signal + noise, ORDINAL_THRESHOLDS)
            case "categorical":
                utilities = np.outer(signal, self.loadings[node]) + rng.gumbel(size=(row_count, len(CATEGORY_LEVELS)))
                return np.argmax(utilities, axis=1)
            case "count":
                # Inverse transform sampling uses exactly one random number per row, whatever the mean.
                return stats.poisson.ppf(rng.random(row_count), np.exp(1 + np.clip(signal / 2, -2, 2)))
            case _:
                return OUTPUT_TRANSFORMS[self.output_transform_indices[node]](signal + noise)

    def sample_table(self, row_count, rng, interventions=None):
        """Return a sample in which each variable named in the mapping `interventions` is set to its value there."""
        columns = []
        for node, name in enumerate(self.names):
            parents = np.flatnonzero(self.dag[:, node])
            terms = (self._compute_parent_term(parent, node, columns[parent]) for parent in parents)
            signal = sum(terms, np.zeros(row_count))
            signal -= self._pilot_signal_means.setdefault(node, signal.mean())
            # An intervened node is sampled too, so that later nodes get the same random numbers.
            values = self._sample_node(node, signal, rng).astype(float)
            if interventions and name in interventions:
                value = interventions[name]
                values[:] = CATEGORY_LEVELS.tolist().index(value) if isinstance(value, str) else value
            columns.append(values)
        data = {
            name: CATEGORY_LEVELS[values.astype(int)] if kind == "categorical" else values
            for name, kind, values in zip(self.names, self.kinds, columns)
        }
        return pd.DataFrame(data)

    def compute_true_effect(self, cause, effect, cause_values, row_count=100_000):
        """Return the change in the mean of `effect` when `cause` is set to the second of `cause_values`, not the first.

        Both samples use common random numbers, so an absent effect is exactly zero.
        """
        control_mean, treated_mean = (
            self.sample_table(row_count, np.random.default_rng(0), {cause: value})[effect].mean()
            for value in cause_values
        )
        return treated_mean - control_mean

"""The linear and nonlinear problems of Uemura et al., section 4.1."""

from collections.abc import Callable

import numpy as np

from recausal.datasets.portable_math import compute_weighted_sum, exp, expit
from recausal.datasets.problem import Problem, build_shuffled_problem
from recausal.graph.algorithms import compute_transitive_closure

PILOT_ROW_COUNT = 100  # Extra leading rows that determine each variable's scale and are then discarded.
BASIS_SIZE = 5

# Maps parent values of shape (row_count, parent_count) and noise of shape (row_count,) to a variable's values.
type Mechanism = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def sample_connected_dag(node_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return an upper triangular matrix with edge probability 2 / (node_count - 1), redrawn until it is connected."""
    while True:
        dag = np.triu(rng.random((node_count, node_count)) < 2 / (node_count - 1), 1)
        if compute_transitive_closure(dag | dag.T).all():
            return dag


def _sample_uniform_noise(row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return uniform noise with mean 0 and variance 1."""
    # `rng.uniform` is not portable: some compilers fuse its multiplication and addition.
    return 2 * np.sqrt(3) * rng.random(row_count) - np.sqrt(3)


def _sample_normalised_weights(shape: int | tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Return positive weights that sum to 1 over the last axis."""
    weights = rng.random(shape)
    return weights / weights.sum(axis=-1, keepdims=True)


def _rescale_by_pilot_rows(values: np.ndarray, mean: float, variance: float) -> np.ndarray:
    """Return the affine transform of `values` whose pilot rows have the given `mean` and `variance`."""
    pilot_values = values[:PILOT_ROW_COUNT]
    return mean + (values - pilot_values.mean()) * np.sqrt(variance) / pilot_values.std()


def _apply_linear_mechanism(parent_values: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a random linear combination of the parents plus noise of equal variance."""
    signal = compute_weighted_sum(parent_values, rng.uniform(-1, 1, parent_values.shape[1:]))
    return _rescale_by_pilot_rows(signal, 0, 0.5) + _rescale_by_pilot_rows(noise, 0, 0.5)


def _apply_nonlinear_mechanism(parent_values: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return g(f(parents) + noise), for random sums f of Gaussian radial basis functions and g of sigmoids."""
    parent_count = parent_values.shape[1]
    centres = rng.uniform(-0.5, 1.5, (parent_count, BASIS_SIZE))
    rbf_basis = exp(-(((parent_values[:, :, None] - centres) / 0.3) ** 2))
    parent_terms = compute_weighted_sum(rbf_basis, _sample_normalised_weights((parent_count, BASIS_SIZE), rng))
    signal = compute_weighted_sum(parent_terms, _sample_normalised_weights(parent_count, rng))
    latent_values = _rescale_by_pilot_rows(signal, 0.5, 0.005) + _rescale_by_pilot_rows(noise, 0, 0.005)
    sigmoid_basis = expit(10 * (latent_values[:, None] - rng.random(BASIS_SIZE)))
    values = compute_weighted_sum(sigmoid_basis, _sample_normalised_weights(BASIS_SIZE, rng))
    return _rescale_by_pilot_rows(values, 0.5, 0.01)


def _generate_problem(mechanism: Mechanism, node_count: int, row_count: int, rng: np.random.Generator) -> Problem:
    """Return a problem on a connected graph, in which a source is pure noise and other nodes follow `mechanism`."""
    dag = sample_connected_dag(node_count, rng)
    values = np.empty((PILOT_ROW_COUNT + row_count, node_count))
    for node, parent_mask in enumerate(dag.T):
        noise = _sample_uniform_noise(len(values), rng)
        values[:, node] = mechanism(values[:, parent_mask], noise, rng) if parent_mask.any() else noise
    return build_shuffled_problem(values[PILOT_ROW_COUNT:], dag, rng)


def generate_linear_problem(rng: np.random.Generator, variables: int = 4, rows: int = 2000) -> Problem:
    """Return a linear problem with uniform noise."""
    return _generate_problem(_apply_linear_mechanism, variables, rows, rng)


def generate_nonlinear_problem(rng: np.random.Generator, variables: int = 4, rows: int = 2000) -> Problem:
    """Return a post-nonlinear problem with uniform noise."""
    return _generate_problem(_apply_nonlinear_mechanism, variables, rows, rng)

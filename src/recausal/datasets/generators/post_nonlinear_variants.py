"""Post-nonlinear problems with other functions and noise than those of Uemura et al., to test generalisation."""

from collections.abc import Callable

import numpy as np

from recausal.datasets.generators.post_nonlinear import sample_connected_dag
from recausal.datasets.portable_math import compute_weighted_sum, exp, tanh
from recausal.datasets.problem import Problem, build_shuffled_problem
from recausal.runtime.errors import InputError

FOURIER_FEATURE_COUNT = 12
NOISE_SAMPLERS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "gaussian": lambda rng, row_count: rng.normal(size=row_count),
    "laplace": lambda rng, row_count: rng.laplace(size=row_count),
    "exponential": lambda rng, row_count: rng.exponential(size=row_count),
    "student": lambda rng, row_count: rng.standard_t(5, row_count),
    "two-peaked": lambda rng, row_count: rng.choice([-1.0, 1.0], row_count) + rng.normal(0, 0.4, row_count),
    "uniform": lambda rng, row_count: rng.random(row_count),
}
# Strictly increasing transforms of a standardised variable.
DISTORTIONS: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda z: exp(z / 2),
    lambda z: tanh(z / 2),
    lambda z: z + z * z * z / 3,
]


def _apply_random_fourier_function(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Evaluate at `x` an approximate draw from a Gaussian process with unit length scale."""
    frequencies = rng.normal(size=FOURIER_FEATURE_COUNT)
    phases = rng.uniform(0, 2 * np.pi, FOURIER_FEATURE_COUNT)
    features = np.cos(np.outer(x, frequencies) + phases)
    return compute_weighted_sum(features, rng.normal(size=FOURIER_FEATURE_COUNT))


def _apply_random_polynomial(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.polyval(rng.normal(size=4) * [0.2, 0.5, 1, 0], x)


def _apply_random_piecewise_linear(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    knots = rng.uniform(-1, 1, 3)
    return compute_weighted_sum(np.abs(x[:, None] - knots), rng.normal(size=len(knots)))


def _apply_random_sign(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.choice([-1, 1]) * x


# The keys are the values of the option `curves`.
RANDOM_FUNCTIONS = {
    "waves": _apply_random_fourier_function,
    "polynomials": _apply_random_polynomial,
    "kinks": _apply_random_piecewise_linear,
    "lines": _apply_random_sign,
}


def standardise_values(values: np.ndarray) -> np.ndarray:
    """Return `values` with mean 0 and variance 1 over all entries."""
    return (values - values.mean()) / values.std()


def apply_random_distortion(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return `values` transformed by a random one of `DISTORTIONS`."""
    return DISTORTIONS[rng.integers(len(DISTORTIONS))](values)


def generate_variant_problem(
    rng: np.random.Generator,
    variables: int = 4,
    rows: int = 2000,
    noise: str = "laplace",
    curves: str = "waves",
    distorted: bool = True,
    product: bool = False,
    edges: bool = True,
    hidden: int = 0,
    rounding: float = 0.0,
) -> Problem:
    """Return a problem in which each variable is g(f(parents) + noise), with equal variances of f and the noise.

    f is a sum of one function from `RANDOM_FUNCTIONS[curves]` per parent, plus an interaction of two parents if
    `product` is set. g is a random distortion if `distorted` is set. Without `edges`, no observed variable causes
    another. `hidden` is the number of latent confounders, each with two observed children. `rounding` is the step, in
    standard deviations, to which values are rounded.
    """
    if noise not in NOISE_SAMPLERS:
        raise InputError(f"`noise` must be one of {', '.join(NOISE_SAMPLERS)}; got {noise!r}.")
    if curves not in RANDOM_FUNCTIONS:
        raise InputError(f"`curves` must be one of {', '.join(RANDOM_FUNCTIONS)}; got {curves!r}.")
    node_count = hidden + variables
    dag = np.zeros((node_count, node_count), bool)
    dag[hidden:, hidden:] = sample_connected_dag(variables, rng) & edges
    for confounder in range(hidden):
        dag[confounder, hidden + rng.choice(variables, 2, replace=False)] = True
    values = np.empty((rows, node_count))
    for node, parent_mask in enumerate(dag.T):
        values[:, node] = standardise_values(NOISE_SAMPLERS[noise](rng, rows))
        if not parent_mask.any():
            continue
        parent_columns = values.T[parent_mask]
        terms = [standardise_values(RANDOM_FUNCTIONS[curves](column, rng)) for column in parent_columns]
        if product and len(parent_columns) > 1:
            interaction = rng.choice(parent_columns, 2, replace=False).prod(axis=0)
            terms.append(standardise_values(interaction))
        values[:, node] += standardise_values(np.sum(terms, axis=0))
        node_values = apply_random_distortion(values[:, node], rng) if distorted else values[:, node]
        values[:, node] = standardise_values(node_values)
    if rounding:
        values = np.round(values / rounding) * rounding
    return build_shuffled_problem(values[:, hidden:], dag[hidden:, hidden:], rng)

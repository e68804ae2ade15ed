"""Small problems that each test one failure mode, in which a method reverses an edge or reports a false one."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import special

from recausal.datasets.problem import Problem, build_shuffled_problem
from recausal.graph.mixed_graph import build_adjacency_from_edges
from recausal.runtime.errors import InputError

type ColumnArrays = list[np.ndarray]
type StressCaseSampler = Callable[[int, np.random.Generator], ColumnArrays]

OUTLIER_COUNT = 5


def _sample_non_gaussian_noise(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Return Laplace or uniform noise, with equal probability."""
    return rng.laplace(size=shape) if rng.random() < 0.5 else rng.uniform(-2, 2, shape)


def _sample_count_regression(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a Poisson or Gaussian cause, and a Poisson effect with a log link."""
    cause = rng.poisson(rng.uniform(2, 5), row_count) if rng.random() < 0.5 else rng.normal(3, 1.7, row_count)
    intercept = rng.uniform(0, 1)
    slope = rng.choice([-1, 1]) * rng.uniform(0.1, 0.3)
    return [cause, rng.poisson(np.exp(intercept + slope * (cause - 3)))]


def _sample_heteroscedastic_pair(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a Gaussian cause, and a linear effect whose noise scale depends on it."""
    cause, noise = rng.normal(size=(2, row_count))
    noise_scale = 0.3 + np.abs(cause) if rng.random() < 0.5 else np.exp(cause / 2)
    return [cause, rng.uniform(0.5, 1.5) * cause + noise_scale * noise]


def _sample_linear_mixture(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a Gaussian cause, and a linear effect with one of two slopes in each row."""
    cause, noise = rng.normal(size=(2, row_count))
    slopes = rng.choice([rng.uniform(-0.5, 0.5), rng.uniform(1, 2)], row_count)
    return [cause, slopes * cause + rng.uniform(0.4, 1) * noise]


def _sample_zero_inflated_pair(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a cause, and a Poisson or log-normal effect of which 20% to 50% is set to 0."""
    if rng.random() < 0.5:
        cause, effect = _sample_count_regression(row_count, rng)
    else:
        cause = rng.normal(size=row_count)
        effect = np.exp(0.5 * cause + rng.normal(0, 0.5, row_count))
    retained_mask = rng.random(row_count) > rng.uniform(0.2, 0.5)
    return [cause, effect * retained_mask]


def _sample_binary_outcome(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a Gaussian or log-normal cause, and a binary effect with a logit link."""
    cause = rng.normal(size=row_count)
    probabilities = special.expit(rng.normal(0, 0.7) + rng.uniform(0.5, 2.5) * cause)
    observed_cause = np.exp(cause / 2) if rng.random() < 0.5 else cause
    return [observed_cause, rng.random(row_count) < probabilities]


def _sample_gaussian_chain(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a linear Gaussian chain of three variables."""
    chain = [rng.normal(size=row_count)]
    for _ in range(2):
        chain.append(rng.uniform(0.5, 1) * chain[-1] + rng.normal(size=row_count))
    return chain


def _sample_chain_with_outliers(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a linear Gaussian chain in which `OUTLIER_COUNT` values are shifted by 4 to 12."""
    chain = np.array(_sample_gaussian_chain(row_count, rng))
    column_indices = rng.integers(len(chain), size=OUTLIER_COUNT)
    row_indices = rng.integers(row_count, size=OUTLIER_COUNT)
    chain[column_indices, row_indices] += rng.choice([-1, 1], OUTLIER_COUNT) * rng.uniform(4, 12, OUTLIER_COUNT)
    return list(chain)


def _sample_measurement_error_pair(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return a linear non-Gaussian pair with Gaussian measurement error in both variables."""
    cause, noise = _sample_non_gaussian_noise((2, row_count), rng)
    true_columns = [cause, cause + noise]
    return [column + rng.normal(0, rng.uniform(0.2, 0.7) * column.std(), row_count) for column in true_columns]


def _sample_confounded_pair(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return two linear effects of a non-Gaussian latent confounder."""
    confounder, *noise_columns = _sample_non_gaussian_noise((3, row_count), rng)
    return [confounder + rng.uniform(0.3, 1.2) * noise for noise in noise_columns]


def _sample_random_walks(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    return list(rng.normal(size=(3, row_count)).cumsum(axis=1))


def _sample_independent_noise(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    return list(rng.normal(size=(5, row_count)))


def _sample_duplicated_rows(row_count: int, rng: np.random.Generator) -> ColumnArrays:
    """Return independent noise in which each row occurs twice, in random order."""
    row_indices = rng.permutation(row_count) // 2
    return [column[row_indices] for column in _sample_independent_noise(row_count, rng)]


CHAIN_CASES: dict[str, StressCaseSampler] = {  # Each column is the cause of the next.
    "count-regression": _sample_count_regression,
    "changing-spread": _sample_heteroscedastic_pair,
    "two-slopes": _sample_linear_mixture,
    "excess-zeros": _sample_zero_inflated_pair,
    "yes-no-outcome": _sample_binary_outcome,
    "outliers": _sample_chain_with_outliers,
    "measurement-error": _sample_measurement_error_pair,
}
EMPTY_GRAPH_CASES: dict[str, StressCaseSampler] = {
    "hidden-cause": _sample_confounded_pair,
    "random-walks": _sample_random_walks,
    "entered-twice": _sample_duplicated_rows,
    "noise": _sample_independent_noise,
}


def generate_stress_case(rng: np.random.Generator, name: str, rows: int = 1000) -> Problem:
    """Return the problem `name`, a key of `CHAIN_CASES` or `EMPTY_GRAPH_CASES`."""
    samplers = CHAIN_CASES | EMPTY_GRAPH_CASES
    if name not in samplers:
        raise InputError(f"`name` must be one of the stress cases {', '.join(samplers)}; got {name!r}.")
    values = np.column_stack(samplers[name](rows, rng)).astype(float)
    nodes = range(values.shape[1])
    edges = [(*pair, True) for pair in pairwise(nodes)] if name in CHAIN_CASES else []
    return build_shuffled_problem(values, build_adjacency_from_edges(edges, nodes), rng)

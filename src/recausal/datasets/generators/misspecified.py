"""Problems of random size that violate a random subset of the models' assumptions, as real data do."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from recausal.datasets.generators import branching, mixed
from recausal.datasets.generators.post_nonlinear_variants import (
    NOISE_SAMPLERS,
    RANDOM_FUNCTIONS,
    apply_random_distortion,
    standardise_values,
)
from recausal.datasets.problem import Problem, shuffle_and_renumber_columns

VARIABLE_COUNT_CHOICES = (2, 2, 2, 3, 3, 4, 5, 6, 8, 10, 12, 15)
MIN_ROW_COUNT = 150
MAX_ROW_COUNT = 3000
BRANCHING_PROBABILITY = 0.12
BRANCHING_ROW_FACTOR = 10  # Branching counts are rare events, so they need more rows.
VIOLATION_PROBABILITY = 0.25


class AssumptionViolations(NamedTuple):
    """Flags for the violations that one problem has."""

    latent_confounders: bool
    latent_clusters: bool  # Intercepts and slopes vary between unobserved clusters of rows.
    input_noise: bool  # Noise is added to a parent before the nonlinear function.
    measurement_error: bool
    rounding: bool
    outliers: bool
    excess_zeros: bool
    selection_bias: bool


class ClusterEffects(NamedTuple):
    """Each row's cluster, and the standard deviations of the random intercepts and slopes."""

    cluster_indices: np.ndarray
    intercept_std: float
    slope_std: float


def _sample_log_uniform(lower_bound: float, upper_bound: float, rng: np.random.Generator) -> float:
    return np.exp(rng.uniform(np.log(lower_bound), np.log(upper_bound)))


def _sample_parent_effect(parent: pd.Series, violations: AssumptionViolations, rng: np.random.Generator) -> np.ndarray:
    """Return a standardised random function of `parent`. Only a continuous parent gets input noise."""
    if parent.dtype != float:
        return mixed.sample_parent_effect(parent, rng)
    input_noise = rng.normal(0, rng.uniform(0, 0.5), len(parent))
    values = standardise_values(parent.to_numpy()) + violations.input_noise * input_noise
    function_name = str(rng.choice(["lines", "lines", "waves", "waves", "kinks", "polynomials"]))
    return standardise_values(RANDOM_FUNCTIONS[function_name](np.clip(values, -4, 4), rng))


def _sample_signal(
    parents: list[pd.Series],
    signal_scale: float,
    clusters: ClusterEffects,
    violations: AssumptionViolations,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a sum of one random function per parent, with cluster effects and possibly an interaction."""

    def sample_random_effects(std: float) -> np.ndarray:
        cluster_count = clusters.cluster_indices.max() + 1
        return rng.normal(0, violations.latent_clusters * std, cluster_count)[clusters.cluster_indices]

    terms = []
    for parent in parents:
        slopes = rng.uniform(0.4, 1) * (1 + sample_random_effects(clusters.slope_std))
        terms.append(slopes * _sample_parent_effect(parent, violations, rng))
    if len(terms) > 1 and rng.random() < 0.3:
        terms.append(standardise_values(terms[0] * terms[1]) / 2)
    return signal_scale * sum(terms) + sample_random_effects(clusters.intercept_std)


def _sample_continuous_column(
    sample_signal: mixed.SignalSampler, row_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return signal plus noise, heteroscedastic with probability 0.3 and distorted with probability 0.4."""
    noise_name = str(rng.choice(["gaussian", "gaussian", *NOISE_SAMPLERS]))
    noise = standardise_values(NOISE_SAMPLERS[noise_name](rng, row_count))
    if rng.random() < 0.3:
        noise *= np.exp(rng.uniform(0.2, 0.8) * np.tanh(sample_signal()))
    values = standardise_values(sample_signal() + noise)
    return apply_random_distortion(values, rng) if rng.random() < 0.4 else values


def _sample_regression_columns(
    dag: np.ndarray, row_count: int, violations: AssumptionViolations, rng: np.random.Generator
) -> list[pd.Series]:
    """Return one column per node of the upper triangular `dag`: all continuous, or of random kinds."""
    mechanisms = [
        _sample_continuous_column,
        mixed.sample_binary_column,
        mixed.sample_ordinal_column,
        mixed.sample_categorical_column,
        mixed.sample_count_column,
    ]
    is_all_continuous = rng.random() < 0.55
    probabilities = [1, 0, 0, 0, 0] if is_all_continuous else list(mixed.MECHANISM_PROBABILITIES.values())
    signal_scale = _sample_log_uniform(0.3, 4 if is_all_continuous else 1.5, rng)
    cluster_count = rng.choice([2, 2, 3, 5, 10])
    clusters = ClusterEffects(
        cluster_indices=rng.integers(cluster_count, size=row_count),
        intercept_std=3 * rng.random() ** 2,
        slope_std=rng.random(),
    )
    columns: list[pd.Series] = []
    for parent_mask in dag.T:
        parents = [columns[parent] for parent in np.flatnonzero(parent_mask)]
        sample_signal = partial(_sample_signal, parents, signal_scale, clusters, violations, rng)
        mechanism = mechanisms[rng.choice(len(mechanisms), p=probabilities)]
        columns.append(pd.Series(mechanism(sample_signal, row_count, rng)))
    return columns


def _sample_branching_columns(
    dag: np.ndarray, row_count: int, violations: AssumptionViolations, rng: np.random.Generator
) -> list[pd.Series]:
    """Return branching counts. Latent clusters appear as overdispersion, and measurement error as undercounting."""
    noise_mean = _sample_log_uniform(0.05, 2, rng)
    model = branching.sample_branching_model(dag, noise_mean, rng)
    dispersion = rng.uniform(1, 2) if violations.latent_clusters else 1.0
    columns = []
    for counts in branching.sample_branching_counts(model, row_count, rng, dispersion).T:
        detection_probability = 1 - violations.measurement_error * rng.uniform(0, 0.2)
        columns.append(pd.Series(rng.binomial(counts, detection_probability)))
    return columns


def _corrupt_continuous_column(
    column: pd.Series, violations: AssumptionViolations, rng: np.random.Generator
) -> pd.Series:
    """Return a continuous `column` standardised and with the violations applied, and any other column unchanged."""
    if column.dtype != float:
        return column
    values = standardise_values(column.to_numpy())
    row_count = len(column)
    if violations.measurement_error:
        values += rng.normal(0, rng.uniform(0, 0.5), row_count)
    if violations.outliers:
        outlier_mask = rng.random(row_count) < rng.uniform(0, 0.02)
        values += outlier_mask * rng.normal(0, 5, row_count)
    if violations.excess_zeros and rng.random() < 0.3:
        retained_mask = rng.random(row_count) > rng.uniform(0.05, 0.4)
        values = (values - values.min()) * retained_mask
    if violations.rounding:
        step = _sample_log_uniform(0.02, 0.7, rng)
        values = step * np.round(values / step)
    return pd.Series(values)


def _apply_selection_bias(data: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return a subset of the rows, selected with a probability that increases with two random columns."""
    column_indices = rng.choice(data.shape[1], 2)
    ranks = data.iloc[:, column_indices].apply(lambda column: pd.Categorical(column).codes).rank()
    uniform_draws = rng.random(len(data))
    slope = rng.uniform(0, 1)
    probabilities = special.expit(1 + slope * standardise_values(ranks.to_numpy()).sum(axis=1))
    return data[uniform_draws < probabilities]


def _sample_confounded_dag(observed_count: int, latent_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return an upper triangular matrix whose first `latent_count` nodes each confound at least two observed ones."""
    node_count = latent_count + observed_count
    dag = np.zeros((node_count, node_count), bool)
    edge_probability = min(2 * rng.uniform(0.5, 2.5) / (observed_count - 1), 0.9)
    dag[latent_count:, latent_count:] = np.triu(rng.random((observed_count, observed_count)) < edge_probability, 1)
    max_child_count = min(observed_count // 2 + 2, observed_count)
    for confounder in range(latent_count):
        child_count = rng.integers(2, max_child_count + 1)
        dag[confounder, latent_count + rng.choice(observed_count, child_count, replace=False)] = True
    return dag


def generate_misspecified_problem(rng: np.random.Generator) -> Problem:
    """Return a problem with a random size, column kinds and violations. Its true graph omits the latent variables."""
    violation_flags = rng.random(len(AssumptionViolations._fields)) < VIOLATION_PROBABILITY
    violations = AssumptionViolations(*violation_flags.tolist())
    observed_count = int(rng.choice(VARIABLE_COUNT_CHOICES))
    row_count = int(_sample_log_uniform(MIN_ROW_COUNT, MAX_ROW_COUNT, rng))
    latent_count = 1 + observed_count // 5 if violations.latent_confounders else 0
    dag = _sample_confounded_dag(observed_count, latent_count, rng)
    if rng.random() < BRANCHING_PROBABILITY:
        columns = _sample_branching_columns(dag, BRANCHING_ROW_FACTOR * row_count, violations, rng)
    else:
        columns = _sample_regression_columns(dag, row_count, violations, rng)
    data = pd.concat([_corrupt_continuous_column(column, violations, rng) for column in columns[latent_count:]], axis=1)
    if violations.selection_bias:
        data = _apply_selection_bias(data, rng)
    return shuffle_and_renumber_columns(data, dag[latent_count:, latent_count:], rng)

"""Problems with continuous, binary, ordinal, categorical and count variables, optionally with missing values."""

from collections.abc import Callable
from functools import partial
from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy import special

from recausal.datasets.generators.post_nonlinear_variants import (
    NOISE_SAMPLERS,
    RANDOM_FUNCTIONS,
    apply_random_distortion,
    standardise_values,
)
from recausal.datasets.problem import Problem, shuffle_and_renumber_columns
from recausal.runtime.errors import InputError

MAX_MISSING_FRACTION = 0.4

# Each call draws a new random function of the parents and returns its value in each row.
type SignalSampler = Callable[[], np.ndarray]


def sample_parent_effect(parent: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Return a standardised random function of `parent`. For a numeric parent it is linear with probability 1/2."""
    if isinstance(parent.dtype, pd.CategoricalDtype):
        level_effects = rng.normal(size=len(parent.cat.categories))
        return standardise_values(level_effects[parent.cat.codes])
    function_name = "lines" if rng.random() < 0.5 else str(rng.choice(["waves", "kinks"]))
    clipped_values = np.clip(standardise_values(parent.to_numpy(float)), -3, 3)
    return standardise_values(RANDOM_FUNCTIONS[function_name](clipped_values, rng))


def _sample_signal(parents: list[pd.Series], row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a weighted sum of one random function per parent."""
    terms = (rng.uniform(0.4, 0.9) * sample_parent_effect(parent, rng) for parent in parents)
    return sum(terms, np.zeros(row_count))


def sample_continuous_column(sample_signal: SignalSampler, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return signal plus noise, heteroscedastic with probability 0.2 and distorted with probability 0.4."""
    noise_name = str(rng.choice(["gaussian", "laplace", "exponential", "student", "uniform"]))
    noise = standardise_values(NOISE_SAMPLERS[noise_name](rng, row_count))
    if rng.random() < 0.2:
        noise *= np.exp(0.4 * np.tanh(sample_signal()))
    values = standardise_values(sample_signal() + noise)
    return apply_random_distortion(values, rng) if rng.random() < 0.4 else values


def _sample_thresholded_levels(
    sample_signal: SignalSampler, row_count: int, rng: np.random.Generator, level_proportions: np.ndarray
) -> np.ndarray:
    """Return zero-based levels with `level_proportions`, by thresholding signal plus Gaussian or logistic noise."""
    signal = sample_signal()
    noise = rng.normal(size=row_count) if rng.random() < 0.5 else standardise_values(rng.logistic(size=row_count))
    latent_values = signal + noise
    thresholds = np.quantile(latent_values, level_proportions.cumsum()[:-1])
    return np.searchsorted(thresholds, latent_values)


def sample_binary_column(sample_signal: SignalSampler, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return values of 0 and 1 from a probit or logit model."""
    return _sample_thresholded_levels(sample_signal, row_count, rng, rng.dirichlet([4, 4]))


def sample_ordinal_column(sample_signal: SignalSampler, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return 3 to 7 levels, numbered from 1, from a cumulative probit or logit model."""
    level_count = rng.integers(3, 8)
    level_proportions = rng.dirichlet(np.full(level_count, 5))
    return 1 + _sample_thresholded_levels(sample_signal, row_count, rng, level_proportions)


def sample_categorical_column(sample_signal: SignalSampler, row_count: int, rng: np.random.Generator) -> pd.Categorical:
    """Return 3 to 6 levels, named by letters, from a multinomial logit model."""
    level_count = rng.integers(3, 7)
    utilities = [rng.normal(0, 0.4) + sample_signal() + rng.gumbel(size=row_count) for _ in range(level_count)]
    return pd.Categorical(np.array(list(ascii_uppercase))[np.argmax(utilities, axis=0)])


def sample_count_column(sample_signal: SignalSampler, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return Poisson or negative binomial counts with a log link."""
    means = np.exp(rng.uniform(0, 2) + np.clip(sample_signal() / 2, -2, 2))
    if rng.random() < 0.5:
        means *= rng.gamma(4, 1 / 4, row_count)
    return rng.poisson(means)


MECHANISM_PROBABILITIES = {
    sample_continuous_column: 0.4,
    sample_binary_column: 0.2,
    sample_ordinal_column: 0.15,
    sample_categorical_column: 0.125,
    sample_count_column: 0.125,
}


def inject_missing_values(
    data: pd.DataFrame, missing_fraction: float, at_random: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """Return `data` with an expected `missing_fraction` of its values missing completely at random (MCAR).

    With `at_random` they are missing at random (MAR): the probability increases with one column, which stays complete.
    """
    probabilities = np.full(data.shape, missing_fraction)
    if at_random:
        column_count = data.shape[1]
        predictor_index = rng.integers(column_count)
        ranks = pd.Series(pd.Categorical(data.iloc[:, predictor_index]).codes).rank().to_numpy()
        weights = special.expit(2 * standardise_values(ranks))
        probabilities *= (weights / weights.mean())[:, None] * column_count / (column_count - 1)
        probabilities[:, predictor_index] = 0
    return data.mask(rng.random(data.shape) < probabilities)


def generate_mixed_problem(
    rng: np.random.Generator,
    variables: int = 10,
    rows: int = 2000,
    rate: float = 1.5,
    gaps: float = 0.0,
    gaps_depend: bool = False,
    drop_incomplete: bool = False,
) -> Problem:
    """Return a problem with variables of random kinds and about `rate` edges per variable.

    `gaps` is the fraction of missing values, which are MAR with `gaps_depend` and MCAR without. `drop_incomplete`
    removes the rows that have any.
    """
    if not 0 <= gaps <= MAX_MISSING_FRACTION:
        raise InputError(f"`gaps` must be a fraction from 0 to {MAX_MISSING_FRACTION}; got {gaps}.")
    edge_probability = min(2 * rate / (variables - 1), 0.7)
    dag = np.triu(rng.random((variables, variables)) < edge_probability, 1)
    mechanisms = list(MECHANISM_PROBABILITIES)
    columns: list[pd.Series] = []
    for parent_mask in dag.T:
        parents = [columns[parent] for parent in np.flatnonzero(parent_mask)]
        sample_signal = partial(_sample_signal, parents, rows, rng)
        mechanism = mechanisms[rng.choice(len(mechanisms), p=list(MECHANISM_PROBABILITIES.values()))]
        columns.append(pd.Series(mechanism(sample_signal, rows, rng)))
    data, truth = shuffle_and_renumber_columns(pd.concat(columns, axis=1), dag, rng)
    if gaps:
        data = inject_missing_values(data, gaps, gaps_depend, rng)
    return Problem(data.dropna() if drop_incomplete else data, truth)

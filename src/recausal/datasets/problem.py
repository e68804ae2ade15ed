"""A table with its true graph, and column shuffling so that the column order does not reveal the causal order."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Problem(NamedTuple):
    """A table, and the boolean adjacency matrix of its true graph in column order, or None if that is unknown."""

    data: pd.DataFrame
    truth: np.ndarray | None


def _build_numbered_names(column_count: int) -> list[str]:
    return [f"x{index + 1}" for index in range(column_count)]


def build_numbered_frame(values: np.ndarray) -> pd.DataFrame:
    """Return the matrix `values` as a DataFrame with the columns x1, x2, and so on."""
    return pd.DataFrame(values, columns=_build_numbered_names(values.shape[1]))


def shuffle_named_columns(data: pd.DataFrame, dag: np.ndarray, rng: np.random.Generator) -> Problem:
    """Return the problem with its variables in random order. Each column keeps its name."""
    order = rng.permutation(len(dag))
    return Problem(data.iloc[:, order], dag[np.ix_(order, order)])


def shuffle_and_renumber_columns(data: pd.DataFrame, dag: np.ndarray, rng: np.random.Generator) -> Problem:
    """Return the problem with its variables in random order, renamed x1, x2, and so on."""
    shuffled_data, truth = shuffle_named_columns(data, dag, rng)
    return Problem(shuffled_data.set_axis(_build_numbered_names(len(dag)), axis=1), truth)


def build_shuffled_problem(values: np.ndarray, dag: np.ndarray, rng: np.random.Generator) -> Problem:
    """Return the problem whose columns x1, x2, and so on are those of the matrix `values` in random order."""
    order = rng.permutation(len(dag))
    return Problem(build_numbered_frame(values[:, order]), dag[np.ix_(order, order)])

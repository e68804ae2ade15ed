"""Tables and edge features that the tests of `auto` share."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from recausal.data.column_kinds import encode_column
from recausal.data.dataset import Dataset

# An edge for which no feature lowers the direction probability.
BASELINE_EDGE_FEATURES = {
    "direction": 20.0,
    "lead": 20.0,
    "rows": 300,
    "ties": 0.0,
    "neighbours": 0,
    "discord": 0.0,
    "few_rows": 0.0,
    "branching": True,
}


def build_skeleton(*pairs):
    """Return the skeleton of pairs of one-letter names, such as "ab"."""
    return set(map(frozenset, pairs))


def generate_chain(row_count=1500, distribution="normal"):
    """Return a table of the linear chain a -> b -> c."""
    noise = getattr(np.random.default_rng(0), distribution)(size=(row_count, 3))
    return pd.DataFrame(noise.cumsum(axis=1), columns=list("abc"))


def generate_time_series(seed, autocorrelation, row_count=600):
    """Return three independent AR(1) series."""
    innovations = np.random.default_rng(seed).normal(size=(row_count, 3))
    return pd.DataFrame(lfilter([1], [1, -autocorrelation], innovations, axis=0), columns=list("abc"))


def generate_grouped_table(seed, group_count, group_size, intraclass_correlation=0.8):
    """Return three independent columns with random group means, and each row's group as `site`."""
    rng = np.random.default_rng(seed)
    group_indices = rng.permutation(group_count * group_size) % group_count
    group_means = intraclass_correlation**0.5 * rng.normal(size=(group_count, 3))
    noise = (1 - intraclass_correlation) ** 0.5 * rng.normal(size=(len(group_indices), 3))
    table = pd.DataFrame(group_means[group_indices] + noise, columns=list("abc"))
    return table.assign(site=[f"site {index}" for index in group_indices])


def encode_continuous_dataset(table):
    return Dataset.from_columns(encode_column(series, "measurement") for _, series in table.items())

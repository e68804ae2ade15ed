"""Datasets, scores and tables for the tests of the families of `auto`."""

import numpy as np
import pandas as pd
from scipy import special

from recausal import discover
from recausal.data.column_kinds import encode_column, infer_column_kinds
from recausal.data.dataset import Dataset
from recausal.models.penalties import compute_penalties
from recausal.models.scoring.family_context import FamilyContext
from recausal.models.scoring.family_selection import build_mixed_scores

ROW_COUNT = 1500


def build_dataset(kinds, columns):
    """Return the dataset of `columns`, by name, and its penalties."""
    table = pd.DataFrame(columns)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="category"), float))
    encoded_columns = [encode_column(table[name], kind) for name, kind in infer_column_kinds(table, kinds).items()]
    return Dataset.from_columns(encoded_columns), compute_penalties(*table.shape)


def build_context(kinds=None, **columns):
    return FamilyContext(*build_dataset(kinds, columns))


def build_score(kinds=None, **columns):
    return build_mixed_scores(*build_dataset(kinds, columns)).score


def fit_y_given_x(table):
    return discover(table, tiers="x < y").estimator.nodes_["y"]


def generate_linear_mixture(rng):
    x = rng.normal(size=2000)
    slopes = np.where(rng.random(2000) < 0.3, -1, 2)
    return pd.DataFrame({"x": x, "y": slopes * x + rng.normal(0, 0.5, 2000)})


def generate_excess_zeros(rng, is_count=False):
    x = rng.normal(size=2000)
    positive_values = 1 + rng.poisson(np.exp(1.3 + x / 3)) if is_count else np.exp(x / 2 + rng.normal(0, 0.4, 2000))
    return pd.DataFrame({"x": x, "y": positive_values * (rng.random(2000) < special.expit(0.5 - x))})

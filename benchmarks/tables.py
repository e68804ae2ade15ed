"""The benchmarks' inputs. Each public function returns a list, so that a benchmark can average over it."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from recausal.datasets.loaders.external_benchmarks import LIGHT_TUNNEL_VARIABLES, load_grandag
from recausal.runtime.seeds import create_rng

DATA_DIRECTORY = Path(os.environ.get("RECAUSAL_DATA", "data/raw"))
SACHS_PROTEIN_COUNT = 11


def _create_rngs(count):
    return [create_rng(0, "benchmark", index) for index in range(count)]


def generate_problems(generator, problem_count=1, **options):
    """Return `problem_count` problems from `generator`, with fixed seeds."""
    return [generator(rng, **options) for rng in _create_rngs(problem_count)]


def generate_tables(generator, table_count=1, **options):
    return [problem.data for problem in generate_problems(generator, table_count, **options)]


def generate_latent_factor_tables(table_count=1, column_count=10, row_count=2000, as_counts=False):
    """Return Gaussian or Poisson tables whose columns all depend on one latent Gaussian factor."""
    shape = (row_count, column_count)
    tables = []
    for rng in _create_rngs(table_count):
        factor = rng.normal(size=(row_count, 1))
        values = rng.poisson(np.exp(1.5 + factor / 2), shape) if as_counts else rng.normal(factor, 1, shape)
        tables.append(pd.DataFrame(values).add_prefix("x"))
    return tables


def generate_block_tables(generator, block_count, **options):
    """Return one table with the columns of `block_count` independent problems.

    Rejection sampling of a single connected graph is too slow for hundreds of variables.
    """
    blocks = generate_tables(generator, block_count, **options)
    return [pd.concat(blocks, axis=1, ignore_index=True).add_prefix("x")]


def load_dense_grandag_tables(table_count):
    """Return tables of Lachapelle et al. (2020) with ten variables and about 40 edges."""
    path = str(DATA_DIRECTORY / "grandag/data_p10_e40_n1000_GP.zip")
    return [load_grandag(rng, path, replicate).data for replicate, rng in enumerate(_create_rngs(table_count))]


def load_light_tunnel_tables():
    """Return the first 2,000 rows from the light tunnel of Gamella, Peters and Bühlmann's Causal Chambers."""
    return [pd.read_csv(DATA_DIRECTORY / "light-tunnel/uniform_reference.csv", nrows=2000)[LIGHT_TUNNEL_VARIABLES]]


def load_pooled_sachs_tables(column_count=SACHS_PROTEIN_COUNT):
    """Return the first `column_count` columns of all 7,466 rows of Sachs et al. (2005): 11 proteins, 9 treatments."""
    path = DATA_DIRECTORY / "sachs/sachs.2005.continuous.discrete.experimental.mixed.maximum.2.txt"
    return [pd.read_csv(path, sep="\t").iloc[:, :column_count]]

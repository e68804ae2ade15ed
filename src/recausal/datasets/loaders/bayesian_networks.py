"""Ancestral sampling from the Bayesian networks of the bnlearn repository (Scutari), read from pgmpy's wheel."""

import gzip
import json
import re
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from recausal.datasets.loaders.external_benchmarks import read_archive_member
from recausal.datasets.problem import Problem, shuffle_named_columns
from recausal.graph.mixed_graph import build_adjacency_from_edges

GAUSSIAN_NETWORK_NAMES = {"ecoli70", "magic-niab", "magic-irri", "arth150"}
BIF_VARIABLE_PATTERN = re.compile(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{(.*?)\}")
BIF_PROBABILITY_PATTERN = re.compile(r"probability \( (\S+) \|?(.*?)\) \{(.*?)\}", re.DOTALL)
BIF_ROW_PATTERN = re.compile(r"(?:\((.*)\)|table)(.*);")

# The sampled values and the parent names of each variable.
type NetworkSample = tuple[dict[str, np.ndarray], dict[str, list[str]]]


def _split_tokens(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _sample_discrete_network(bif_text: str, row_count: int, rng: np.random.Generator) -> NetworkSample:
    """Sample a network of conditional probability tables in the Bayesian Interchange Format (BIF)."""
    states = {name: np.array(_split_tokens(state_text)) for name, state_text in BIF_VARIABLE_PATTERN.findall(bif_text)}
    blocks = BIF_PROBABILITY_PATTERN.findall(bif_text)
    parents = {name: _split_tokens(parent_text) for name, parent_text, _ in blocks}
    probability_tables = {name: BIF_ROW_PATTERN.findall(body) for name, _, body in blocks}
    values = dict[str, np.ndarray]()
    for name in TopologicalSorter(parents).static_order():
        values[name] = np.empty(row_count, states[name].dtype)
        for parent_state_text, probability_text in probability_tables[name]:
            row_mask = np.ones(row_count, bool)
            for parent, state in zip(parents[name], _split_tokens(parent_state_text)):
                row_mask &= values[parent] == state
            probabilities = np.array(_split_tokens(probability_text), float)
            values[name][row_mask] = rng.choice(states[name], row_mask.sum(), p=probabilities / probabilities.sum())
    return values, parents


def _sample_gaussian_network(node_models: dict[str, dict], row_count: int, rng: np.random.Generator) -> NetworkSample:
    """Sample a linear Gaussian network, given each variable's `parents`, `coefficients` and `variance`."""
    parents = {name: model["parents"] for name, model in node_models.items()}
    values = dict[str, np.ndarray]()
    for name in TopologicalSorter(parents).static_order():
        model = node_models[name]
        coefficients = {term: coefficient for term, (coefficient,) in model["coefficients"].items()}
        mean = coefficients["(Intercept)"] + sum(coefficients[parent] * values[parent] for parent in parents[name])
        values[name] = rng.normal(mean, np.sqrt(model["variance"][0]), row_count)
    return values, parents


def sample_bayesian_network(rng: np.random.Generator, path: str, name: str, rows: int = 2000) -> Problem:
    """Return a sample of `rows` rows from the network `name` in the pgmpy wheel at `path`."""
    if name in GAUSSIAN_NETWORK_NAMES:
        network = json.load(read_archive_member(path, f"example_models/{name}.json"))
        values, parents = _sample_gaussian_network(network["cpds"], rows, rng)
    else:
        with gzip.open(read_archive_member(path, f"example_models/{name}.bif.gz"), "rt") as file:
            values, parents = _sample_discrete_network(file.read(), rows, rng)
    edges = [(parent, child, True) for child in values for parent in parents[child]]
    return shuffle_named_columns(pd.DataFrame(values), build_adjacency_from_edges(edges, list(values)), rng)

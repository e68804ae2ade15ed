"""Poisson branching problems (Xiang et al. 2024). The slides do not state the defaults; they are inferred."""

from collections.abc import Sequence

import numpy as np

from recausal.datasets.problem import Problem, build_numbered_frame, build_shuffled_problem, shuffle_named_columns
from recausal.graph.algorithms import compute_topological_order
from recausal.graph.mixed_graph import build_adjacency_from_edges
from recausal.models.families.branching.theory import PoissonBranchingModel
from recausal.runtime.errors import InputError
from recausal.runtime.formatting import format_number

DEFAULT_ALPHA_RANGE = (0.1, 0.5)
DEFAULT_NOISE_MEAN = 0.1


def _sample_count_noise(mean: float, dispersion: float, row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return negative binomial, binomial or Poisson counts with a variance of about `dispersion * mean`."""
    if dispersion > 1:
        return rng.negative_binomial(mean / (dispersion - 1), 1 / dispersion, row_count)
    if dispersion < 1:
        trial_count = int(np.ceil(mean / (1 - dispersion)))
        return rng.binomial(trial_count, mean / trial_count, row_count)
    return rng.poisson(mean, row_count)


def sample_branching_counts(
    model: PoissonBranchingModel, row_count: int, rng: np.random.Generator, dispersion: float = 1.0
) -> np.ndarray:
    """Return counts of shape (row_count, node_count), each the sum of its binomially thinned parents and noise.

    `dispersion` is the noise's ratio of variance to mean.
    """
    counts = np.zeros((row_count, len(model.mu)), np.int64)
    for node in compute_topological_order(model.alpha > 0):
        counts[:, node] = _sample_count_noise(model.mu[node], dispersion, row_count, rng)
        for parent in np.flatnonzero(model.alpha[:, node]):
            counts[:, node] += rng.binomial(counts[:, parent], model.alpha[parent, node])
    return counts


def sample_branching_model(
    dag: np.ndarray, noise_mean: float, rng: np.random.Generator, alpha_range: Sequence[float] = DEFAULT_ALPHA_RANGE
) -> PoissonBranchingModel:
    """Return a model of `dag` with thinning probabilities in `alpha_range` and means within 50% of `noise_mean`."""
    min_alpha, max_alpha = alpha_range
    thinning_probabilities = dag * rng.uniform(min_alpha, max_alpha, dag.shape)
    noise_means = noise_mean * rng.uniform(0.5, 1.5, len(dag))
    return PoissonBranchingModel(thinning_probabilities, noise_means)


def _sample_uniform_edges(candidate_edges: np.ndarray, edge_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return exactly `edge_count` of the (cause, effect) rows of `candidate_edges`, drawn uniformly."""
    return rng.choice(candidate_edges, edge_count, replace=False)


def _sample_independent_edges(candidate_edges: np.ndarray, edge_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return each row of `candidate_edges` independently, so that `edge_count` is the expected number."""
    return candidate_edges[rng.random(len(candidate_edges)) < edge_count / len(candidate_edges)]


def _sample_balanced_in_degree_edges(
    candidate_edges: np.ndarray, edge_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return `edge_count` rows of `candidate_edges`, assigning random parents to the nodes in round-robin order."""
    shuffled_edges = rng.permutation(candidate_edges)
    effects = shuffled_edges[:, 1]
    round_indices = [np.sum(effects[:edge_index] == effect) for edge_index, effect in enumerate(effects)]
    return shuffled_edges[np.argsort(round_indices, kind="stable")[:edge_count]]


EDGE_SAMPLERS = {
    "uniform": _sample_uniform_edges,
    "independent": _sample_independent_edges,
    "even": _sample_balanced_in_degree_edges,
}


def generate_branching_problem(
    rng: np.random.Generator,
    variables: int = 10,
    rows: int = 30_000,
    rate: float = 3.0,
    noise_mean: float = DEFAULT_NOISE_MEAN,
    dispersion: float = 1.0,
    hidden: int = 0,
    alpha: Sequence[float] = DEFAULT_ALPHA_RANGE,
    graphs: str = "uniform",
) -> Problem:
    """Return branching counts on a random graph with `rate` edges per variable, drawn by `EDGE_SAMPLERS[graphs]`.

    `alpha` is the range of the thinning probabilities, `dispersion` the noise's ratio of variance to mean, and `hidden`
    the number of latent confounders, each with two observed children.
    """
    if graphs not in EDGE_SAMPLERS:
        raise InputError(f"`graphs` must be one of {', '.join(EDGE_SAMPLERS)}; got {graphs!r}.")
    if np.shape(alpha) != (2,) or not 0 < alpha[0] <= alpha[1] <= 1:
        raise InputError(f"`alpha` must be a range within (0, 1], such as [0.1, 0.5]; got {alpha!r}.")
    candidate_edges = np.transpose(np.triu_indices(variables, 1))
    edge_count = round(rate * variables)
    if edge_count > len(candidate_edges):
        max_rate = format_number(len(candidate_edges) / variables)
        raise InputError(f"`rate` must be at most {max_rate} for {variables} variables; got {format_number(rate)}.")
    node_count = variables + hidden
    dag = np.zeros((node_count, node_count), bool)
    causes, effects = EDGE_SAMPLERS[graphs](candidate_edges, edge_count, rng).T
    dag[causes, effects] = True
    for confounder in range(variables, node_count):
        dag[confounder, rng.choice(variables, 2, replace=False)] = True
    model = sample_branching_model(dag, noise_mean, rng, alpha)
    counts = sample_branching_counts(model, rows, rng, dispersion)
    return build_shuffled_problem(counts[:, :variables], dag[:variables, :variables], rng)


def generate_case_study_problem(
    rng: np.random.Generator, edges: Sequence[Sequence[int]], rows: int = 30_000
) -> Problem:
    """Return branching counts on the graph of `edges`, which are one-based [cause, effect] pairs.

    The columns are shuffled, and keep their numbers in their names.
    """
    dag = build_adjacency_from_edges([(*edge, True) for edge in edges], range(1, np.max(edges) + 1))
    model = sample_branching_model(dag, DEFAULT_NOISE_MEAN, rng)
    counts = sample_branching_counts(model, rows, rng)
    return shuffle_named_columns(build_numbered_frame(counts), dag, rng)

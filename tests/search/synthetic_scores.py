"""Synthetic scores and constraints for the tests of the searches."""

import numpy as np
from hypothesis import strategies as st

from recausal.graph.knowledge import Constraints, Knowledge
from recausal.runtime.thread_pool import create_parallel_map
from recausal.search.local_score import FitCache, build_scored_parent_set, compute_toggle_gain, get_parent_sets
from recausal.search.order_search import SearchSettings, find_graph

SEEDS = st.integers(0, 10_000)


def create_random_score(seed):
    def compute_score(node, parents):
        parent_bitset = sum(2**parent for parent in parents)
        return 30 * np.random.default_rng([seed, node, parent_bitset]).random() - 3 * len(parents)

    return FitCache(compute_score)


def create_lookup_score(local_scores):
    """Return a score that looks up (node, parents) in `local_scores`, with a default of -1000 per parent."""
    return lambda node, parents: local_scores.get((node, parents), -1000 * len(parents))


def create_gaussian_bic_score(node_count, seed):
    """Return the BIC of data from a random linear Gaussian model, which has realistic local optima."""
    rng = np.random.default_rng(seed)
    shape = (node_count, node_count)
    slopes = np.triu(rng.uniform(0.5, 1, shape) * (rng.random(shape) < 0.5), 1)
    values = rng.normal(size=(1000, node_count)) @ np.linalg.inv(np.eye(node_count) - slopes)
    covariance = np.cov(rng.permutation(values.T))

    def compute_score(node, parents):
        indices = [node, *parents]
        residual_precision = np.linalg.inv(covariance[np.ix_(indices, indices)])[0, 0]
        return 500 * np.log(residual_precision) - 5 * len(parents)

    return FitCache(compute_score)


def create_scorer(score, node_count, unconverged_fits=()):
    """Return a `ParentSetScorer` for `score` whose toggle gains are exact."""

    def score_parents(node, parents):
        gains = [
            -np.inf if other_node == node else compute_toggle_gain(score, node, parents, other_node)
            for other_node in range(node_count)
        ]
        converged = (node, parents) not in unconverged_fits
        return build_scored_parent_set(
            score(node, parents), converged, parents, np.array(gains), parent_penalty=0, screening_margin=0
        )

    return FitCache(score_parents)


def create_random_constraints(node_count, seed):
    a, b, c, d, *other_nodes = np.random.default_rng(seed).permutation(node_count).tolist()
    knowledge = Knowledge(tiers=[[a, *other_nodes[:1]], [d]], forbidden=[[b, c], [a, d]], required=[[c, b], [d, c]])
    return knowledge.constraints(range(node_count))


def compute_total_score(score, dag):
    return sum(score(node, parents) for node, parents in enumerate(get_parent_sets(dag)))


def run_search(
    score,
    node_count,
    constraints=None,
    *,
    margin=0,
    max_parent_count=12,
    use_insertion_moves=False,
    surrogate_score=None,
    unconverged_fits=(),
    jobs=1,
):
    constraints = constraints or Constraints.create_unconstrained(node_count)
    settings = SearchSettings(margin, max_parent_count, seed=0, use_insertion_moves=use_insertion_moves)
    scorer = create_scorer(score, node_count, unconverged_fits)
    surrogate_scorer = create_scorer(surrogate_score or score, node_count)
    with create_parallel_map(jobs) as parallel_map:
        return find_graph(scorer, surrogate_scorer, constraints, settings, parallel_map)


def compute_search_score(score, node_count):
    """Return the total score of the graph that the order search finds."""
    return compute_total_score(score, run_search(score, node_count).dag)

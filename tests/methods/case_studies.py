"""Fits of the count methods to small graphs with a large sample."""

import numpy as np

from recausal import make_estimator
from recausal.datasets.generators.branching import generate_case_study_problem


def fit_case_study(method, true_edges):
    """Return the estimated edges, as "x1>x2" if directed and as "x1-x2" otherwise."""
    table = generate_case_study_problem(np.random.default_rng(0), true_edges, 200_000).data
    return {
        f"{edge.cause}>{edge.effect}" if edge.directed else "-".join(sorted((edge.cause, edge.effect)))
        for edge in make_estimator(method).fit(table).edges_.itertuples()
    }

import numpy as np

from recausal.datasets.generators.misspecified import generate_misspecified_problem
from recausal.graph.algorithms import find_cycle_edges


def test_misspecified_problems_vary_in_size_and_are_complete_and_acyclic():
    problems = [generate_misspecified_problem(np.random.default_rng(seed)) for seed in range(60)]

    assert {2, 15} <= {len(truth) for _, truth in problems}
    for table, truth in problems:
        assert table.shape[1] == len(truth)
        assert table.notna().all(axis=None)
        assert not find_cycle_edges(truth).any()

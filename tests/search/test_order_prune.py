from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recausal.graph.knowledge import Constraints
from recausal.search.order_prune import CriterionResult, prune_parents, prune_parents_best_first, run_order_prune_search
from tests.search.synthetic_scores import SEEDS, create_random_constraints


class RandomCriterion:
    def __init__(self, seed):
        self.seed = seed

    def compute_dependence_losses(self, sinks, remaining_nodes):
        return [CriterionResult(np.random.default_rng([self.seed, sink]).random(), {}) for sink in sinks]

    def compute_removal_p_value(self, effect, kept_causes, removed_cause, predecessors):
        return CriterionResult(np.random.default_rng([self.seed, effect, removed_cause]).random(), {})


@given(seed=SEEDS, node_count=st.sampled_from([4, 7]))
def test_result_satisfies_constraints(seed, node_count):
    constraints = create_random_constraints(node_count, seed)

    result = run_order_prune_search(
        RandomCriterion(seed), range(node_count), significance_level=0.5, constraints=constraints, jobs=1
    )

    assert constraints.is_satisfied_by(result.adjacency)


@pytest.mark.parametrize(("prune_causes", "expected_causes"), [(prune_parents, [1]), (prune_parents_best_first, [0])])
def test_one_pass_keeps_the_later_redundant_cause_and_best_first_keeps_the_stronger(prune_causes, expected_causes):
    p_values = {0: 0.2, 1: 0.9}

    def compute_removal_p_value(effect, kept_causes, removed_cause, predecessors):
        return CriterionResult(p_values[removed_cause] if kept_causes else 0.0, {})

    criterion = SimpleNamespace(compute_removal_p_value=compute_removal_p_value)
    constraints = Constraints.create_unconstrained(3)

    causes, _ = prune_causes(criterion, effect=2, predecessors=[0, 1], significance_level=0.05, constraints=constraints)

    assert causes == expected_causes

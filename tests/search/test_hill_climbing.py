from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from recausal.graph.algorithms import compute_transitive_closure
from recausal.graph.knowledge import Constraints
from recausal.search.hill_climbing import run_hill_climbing
from tests.search.synthetic_scores import SEEDS, compute_total_score, create_random_constraints, create_random_score


@given(seed=SEEDS, node_count=st.sampled_from([4, 7]))
def test_result_satisfies_constraints(seed, node_count):
    constraints = create_random_constraints(node_count, seed)

    dag = run_hill_climbing(create_random_score(seed), constraints, jobs=1)

    assert constraints.is_satisfied_by(dag)


@given(seed=SEEDS)
def test_no_single_edge_change_improves_the_result(seed):
    node_count = 5
    score = create_random_score(seed)

    dag = run_hill_climbing(score, Constraints.create_unconstrained(node_count), jobs=1)

    for cause, effect in permutations(range(node_count), 2):
        alternative = dag.copy()
        alternative[cause, effect] = not dag[cause, effect]
        alternative[effect, cause] = False
        is_cyclic = compute_transitive_closure(alternative).diagonal().any()
        assert is_cyclic or compute_total_score(score, alternative) <= compute_total_score(score, dag) + 1e-6

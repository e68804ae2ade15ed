import numpy as np

from recausal.graph.knowledge import Constraints
from recausal.search import initialisation, order_search
from recausal.search.initialisation import run_multistart_search
from recausal.search.order_moves import OrderMoves
from recausal.search.parent_selection import ParentSelector
from tests.search.synthetic_scores import compute_search_score, create_gaussian_bic_score, create_scorer


def test_multistart_search_is_usually_close_to_the_exact_optimum(monkeypatch):
    node_count = 8
    monkeypatch.setattr(order_search, "MAX_EXACT_NODE_COUNT", node_count)
    constraints = Constraints.create_unconstrained(node_count)
    losses = []
    for seed in range(20):
        score = create_gaussian_bic_score(node_count, seed)
        selector = ParentSelector(create_scorer(score, node_count), constraints, max_parent_count=12)
        moves = OrderMoves(selector, constraints)
        dag = run_multistart_search(moves, moves, constraints, seed=0, parallel_map=map)
        losses.append(compute_search_score(score, node_count) - dag.total_score)

    assert np.mean(np.array(losses) < 3) >= 0.7


def test_restarts_score_higher_than_a_single_start(monkeypatch):
    node_count = 12
    scores = [create_gaussian_bic_score(node_count, seed) for seed in range(10)]

    multistart_total = sum(compute_search_score(score, node_count) for score in scores)
    monkeypatch.setattr(initialisation, "MAX_START_COUNT", 1)
    single_start_total = sum(compute_search_score(score, node_count) for score in scores)

    assert multistart_total > single_start_total + 10

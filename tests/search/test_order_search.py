from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recausal.graph.knowledge import Constraints
from recausal.search import order_search
from recausal.search.local_score import ScoredParentSet, compute_toggle_gain, get_parent_sets, toggle_parents
from recausal.search.order_search import SearchSettings, find_graph
from tests.search.synthetic_scores import (
    SEEDS,
    compute_search_score,
    compute_total_score,
    create_gaussian_bic_score,
    create_lookup_score,
    create_random_constraints,
    create_random_score,
    create_scorer,
    run_search,
)

# The best graph, 0 -> 1 -> 2, scores 80. Reversing its first edge gives 28 + 50, and reversing both gives 28 + 35.
CHAIN_SCORE = create_lookup_score({(1, (0,)): 30, (0, (1,)): 28, (2, (1,)): 50, (1, (2,)): 35})


@pytest.fixture(params=["exact", "local"])
def search_algorithm(request, monkeypatch):
    monkeypatch.setattr(order_search, "MAX_EXACT_NODE_COUNT", 9 if request.param == "exact" else 0)


def get_edges(dag):
    return set(map(tuple, np.argwhere(dag).tolist()))


@given(seed=SEEDS)
def test_exact_search_matches_brute_force(seed):
    node_count = 4
    score = create_random_score(seed)

    def compute_best_local_score(node, predecessors):
        subsets = [()]
        for predecessor in predecessors:
            subsets += [toggle_parents(subset, predecessor) for subset in subsets]
        return max(score(node, subset) for subset in subsets)

    result = run_search(score, node_count, margin=3)

    expected_score = max(
        sum(compute_best_local_score(node, order[:index]) for index, node in enumerate(order))
        for order in permutations(range(node_count))
    )
    assert compute_total_score(score, result.dag) == pytest.approx(expected_score)


def test_local_search_usually_reaches_the_exact_optimum(monkeypatch):
    node_count = 8
    scores = [create_gaussian_bic_score(node_count, seed) for seed in range(20)]

    monkeypatch.setattr(order_search, "MAX_EXACT_NODE_COUNT", node_count)
    exact_totals = [compute_search_score(score, node_count) for score in scores]
    monkeypatch.setattr(order_search, "MAX_EXACT_NODE_COUNT", 0)
    local_totals = [compute_search_score(score, node_count) for score in scores]

    losses = np.subtract(exact_totals, local_totals)
    assert losses.min() > -1e-6
    assert np.mean(losses < 0.5) >= 0.75
    assert np.mean(losses < 3) >= 0.85


def test_full_score_corrects_a_surrogate_that_reverses_every_edge():
    node_count = 12
    edges = set(pairwise(range(node_count)))
    forward_scores = {(effect, (cause,)): 50 for cause, effect in edges}
    reverse_scores = {(cause, (effect,)): 40 for cause, effect in edges}
    local_scores = forward_scores | reverse_scores
    surrogate_score = create_lookup_score({fit_key: 90 - score for fit_key, score in local_scores.items()})

    result = run_search(create_lookup_score(local_scores), node_count, surrogate_score=surrogate_score)

    assert get_edges(result.dag) == edges


def test_full_score_finds_parents_that_the_surrogate_missed_and_ordered_later():
    node_count = 12
    edges = set(pairwise(np.random.default_rng(0).permutation(node_count).tolist()))
    score = create_lookup_score({(effect, (cause,)): 50 for cause, effect in edges})

    result = run_search(score, node_count, surrogate_score=create_lookup_score({}))

    assert get_edges(result.dag) == edges


@pytest.mark.parametrize(("edge_gain", "expected_edges"), [(-2, set()), (2, {(0, 1)})])
def test_edge_without_candidate_toggle_is_pruned_only_if_it_lowers_the_score(edge_gain, expected_edges):
    node_count = 6
    score = create_lookup_score({(1, (0,)): edge_gain})
    surrogate_scorer = create_scorer(create_lookup_score({(1, (0,)): 50}), node_count)
    settings = SearchSettings(margin=0, max_parent_count=12, seed=0)

    def score_without_toggles(node, parents):
        return ScoredParentSet(score(node, parents), converged=True, candidate_toggles=(), removal_order=parents)

    result = find_graph(score_without_toggles, surrogate_scorer, Constraints.create_unconstrained(node_count), settings)

    assert get_edges(result.dag) == expected_edges


@pytest.mark.usefixtures("search_algorithm")
def test_losses_of_a_chain_match_the_analytic_values():
    result = run_search(CHAIN_SCORE, node_count=3, margin=5)

    assert get_edges(result.dag) == {(0, 1), (1, 2)}
    assert result.deletion_loss[result.dag].tolist() == [30, 50]
    assert result.reversal_loss[result.dag].tolist() == [2, 17]
    assert not result.unconverged_fits


@pytest.mark.usefixtures("search_algorithm")
@pytest.mark.parametrize("fit_key", [(1, (2,)), (2, (1,))])
def test_unconverged_fit_sets_the_reversal_loss_to_zero(fit_key):
    result = run_search(CHAIN_SCORE, node_count=3, margin=1, unconverged_fits=[fit_key])

    assert result.reversal_loss[1, 2] == 0
    assert result.unconverged_fits == [fit_key]


@pytest.mark.usefixtures("search_algorithm")
def test_fit_with_non_finite_score_is_never_selected():
    score = create_lookup_score({(1, (0,)): 30, (0, (1,)): np.nan, (2, (0,)): np.inf})

    result = run_search(score, node_count=3, margin=1)

    assert get_edges(result.dag) == {(0, 1)}
    assert result.reversal_loss[0, 1] == 0
    assert result.unconverged_fits == [(0, (1,))]


@pytest.mark.usefixtures("search_algorithm")
def test_parent_limit_keeps_the_best_parents_and_reports_capped_nodes():
    def compute_score(node, parents):
        if node == 0:
            return 10 * sum(parents) - len(parents)
        return 7 * (node == 1 and parents == (2,)) - len(parents)

    capped_result = run_search(compute_score, node_count=5, max_parent_count=2)
    uncapped_result = run_search(compute_score, node_count=5, max_parent_count=4)

    assert get_parent_sets(capped_result.dag)[0] == (3, 4)
    assert capped_result.capped_nodes == [0]
    assert uncapped_result.capped_nodes == []


@given(seed=SEEDS, node_count=st.sampled_from([4, 7]), max_parent_count=st.sampled_from([1, 3, 12]))
def test_result_satisfies_constraints_and_no_optional_edge_lowers_the_score(seed, node_count, max_parent_count):
    constraints = create_random_constraints(node_count, seed)
    score = create_random_score(seed)
    surrogate_score = create_random_score(seed + 1)

    result = run_search(
        score, node_count, constraints, margin=10, max_parent_count=max_parent_count, surrogate_score=surrogate_score
    )

    irreversible_mask = ~constraints.allowed.T
    assert constraints.is_satisfied_by(result.dag)
    np.testing.assert_array_equal(np.isinf(result.reversal_loss[result.dag]), irreversible_mask[result.dag])
    assert (result.deletion_loss[result.dag] >= 0).all()
    parent_sets = get_parent_sets(result.dag)
    for cause, effect in get_edges(result.dag & ~constraints.required):
        assert result.deletion_loss[cause, effect] == -compute_toggle_gain(score, effect, parent_sets[effect], cause)


@pytest.mark.parametrize("seed", range(3))
def test_result_does_not_depend_on_thread_count(seed):
    node_count = 10

    def run_search_in_threads(jobs):
        score = create_gaussian_bic_score(node_count, seed)
        return run_search(score, node_count, margin=3, surrogate_score=create_random_score(0), jobs=jobs)

    expected = run_search_in_threads(jobs=1)

    assert expected.dag.any()
    np.testing.assert_equal(run_search_in_threads(jobs=4), expected)


def test_insertion_moves_find_an_alternative_that_reverses_two_edges():
    # In 0 -> 1 -> 2, reversing only the last edge needs a third edge, and loses 85. Reversing both loses 10 + 5.
    score = create_lookup_score({(1, (0,)): 100, (0, (1,)): 90, (2, (1,)): 100, (1, (2,)): 95, (1, (0, 2)): 115})

    tuck_result = run_search(score, node_count=6, margin=3)
    insertion_result = run_search(score, node_count=6, margin=3, use_insertion_moves=True)

    assert get_edges(insertion_result.dag) == {(0, 1), (1, 2)}
    assert tuck_result.reversal_loss[1, 2] == 85
    assert insertion_result.reversal_loss[1, 2] == 15
    alternative_fits = [fit_key for _, fit_key in insertion_result.reversals[1, 2].fit_key_pairs]
    assert alternative_fits == [(0, (1,)), (1, (2,)), (2, ())]


def test_absence_loss_is_small_if_another_edge_can_replace_the_edge():
    score = create_lookup_score({(2, (0,)): 50, (1, (2,)): 50, (0, (1,)): 48, (0, (2,)): 1, (2, (1,)): 1})

    result = run_search(score, node_count=3, margin=3, use_insertion_moves=True)

    assert result.deletion_loss[0, 2] == 50
    assert result.absence_loss[0, 2] == 2


def generate_valid_dags(constraints):
    off_diagonal_mask = ~np.eye(len(constraints.allowed), dtype=bool)
    entry_count = off_diagonal_mask.sum()
    for edge_bitset in range(2**entry_count):
        dag = np.zeros_like(off_diagonal_mask)
        dag[off_diagonal_mask] = edge_bitset >> np.arange(entry_count) & 1
        if constraints.is_satisfied_by(dag):
            yield dag


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("is_constrained", [False, True])
def test_reversal_losses_of_few_nodes_with_insertion_moves_match_brute_force(seed, is_constrained):
    node_count = 4
    score = create_random_score(seed)
    if is_constrained:
        constraints = create_random_constraints(node_count, seed)
    else:
        constraints = Constraints.create_unconstrained(node_count)

    result = run_search(score, node_count, constraints, use_insertion_moves=True)

    dags = list(generate_valid_dags(constraints))
    assert result.dag.any()
    for cause, effect in get_edges(result.dag):
        reversal_scores = [compute_total_score(score, dag) for dag in dags if dag[effect, cause]]
        expected_loss = compute_total_score(score, result.dag) - max(reversal_scores, default=-np.inf)
        assert result.reversal_loss[cause, effect] == pytest.approx(expected_loss)

"""Greedy search over DAGs: apply the best single edge addition, deletion or reversal until none raises the score."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from recausal.graph.algorithms import compute_transitive_closure
from recausal.graph.knowledge import Constraints
from recausal.runtime.progress import track_progress
from recausal.runtime.thread_pool import ParallelMap, create_parallel_map
from recausal.search.local_score import ScoreFunction, compute_toggle_gain, get_parent_sets

MIN_SCORE_GAIN = 1e-6

EdgeMove = list[list[int]]  # the [cause, effect] entries of the adjacency matrix to toggle


def _generate_legal_moves(dag: np.ndarray, constraints: Constraints) -> Iterator[EdgeMove]:
    """Yield each move that keeps `dag` acyclic and satisfies `constraints`."""
    precedence = dag | constraints.precedence
    reachability = compute_transitive_closure(precedence)
    deletable_mask = dag & ~constraints.required
    addable_mask = ~dag & constraints.allowed & ~reachability.T
    reversible_mask = deletable_mask & constraints.allowed.T & ~(precedence @ reachability)
    for edge in np.argwhere(deletable_mask | addable_mask).tolist():
        yield [edge]
    for cause, effect in np.argwhere(reversible_mask).tolist():
        yield [[cause, effect], [effect, cause]]


def _find_best_move(
    score: ScoreFunction, dag: np.ndarray, constraints: Constraints, parallel_map: ParallelMap
) -> EdgeMove:
    """Return the legal move with the highest gain, or an empty move if none gains more than `MIN_SCORE_GAIN`."""
    parent_sets = get_parent_sets(dag)
    moves = list(_generate_legal_moves(dag, constraints))

    def compute_move_gain(move: EdgeMove) -> float:
        return sum(compute_toggle_gain(score, effect, parent_sets[effect], cause) for cause, effect in move)

    gains = list(parallel_map(compute_move_gain, moves))
    return moves[np.argmax(gains)] if max(gains, default=0) > MIN_SCORE_GAIN else []


def run_hill_climbing(
    score: ScoreFunction, constraints: Constraints, jobs: int, max_move_count: int | None = None
) -> np.ndarray:
    """Return the adjacency matrix after at most `max_move_count` moves, starting from the required edges."""
    dag = constraints.required.copy()
    with create_parallel_map(jobs) as parallel_map, track_progress("Hill climbing") as stage:
        for _ in islice(count(), max_move_count):
            move = _find_best_move(score, dag, constraints, parallel_map)
            if not move:
                break
            dag[tuple(np.transpose(move))] ^= True
            stage.advance_position(1, len(dag))  # The remaining move count is unknown.
    return dag

"""Decomposable scores: sums of one local score per node. They are in nats, and higher is better."""

from collections.abc import Callable, Iterable
from math import isfinite
from threading import Lock
from typing import NamedTuple

import numpy as np

ParentSet = tuple[int, ...]  # in increasing order
FitKey = tuple[int, ParentSet]  # a node and its parents
ScoreFunction = Callable[[int, ParentSet], float]

FAILED_FIT_SCORE = -1e12  # lower than any valid score, and finite so that differences are defined


def toggle_parents(parents: ParentSet, *nodes: int) -> ParentSet:
    """Return the symmetric difference of `parents` and `nodes`."""
    return tuple(sorted(set(parents).symmetric_difference(nodes)))


def get_parent_sets(dag: np.ndarray) -> list[ParentSet]:
    """Return each node's parents in the adjacency matrix `dag`."""
    return [tuple(np.flatnonzero(column).tolist()) for column in dag.T]


class FitCache[Result]:
    """A thread-safe cache of a pure function of a node and its parents. Each result is computed only once."""

    def __init__(self, compute_result: Callable[[int, ParentSet], Result]) -> None:
        self.compute_result = compute_result
        self.results: dict[FitKey, Result] = {}
        self.pending_locks: dict[FitKey, Lock] = {}

    def __call__(self, node: int, parents: ParentSet) -> Result:
        key = node, parents
        if key not in self.results:
            with self.pending_locks.setdefault(key, Lock()):
                if key not in self.results:
                    self.results[key] = self.compute_result(node, parents)
            self.pending_locks.pop(key, None)
        return self.results[key]


def compute_toggle_gain(score: ScoreFunction, node: int, parents: ParentSet, toggled_node: int) -> float:
    """Return the score gain from adding `toggled_node` to `parents`, or from removing it if it is a parent."""
    return score(node, toggle_parents(parents, toggled_node)) - score(node, parents)


def compute_deletion_losses(score: ScoreFunction, dag: np.ndarray) -> np.ndarray:
    """Return the score lost by deleting each edge of `dag`, as a matrix with NaN where there is no edge."""
    losses = np.full(dag.shape, np.nan)
    parent_sets = get_parent_sets(dag)
    for cause, effect in np.argwhere(dag).tolist():
        losses[cause, effect] = -compute_toggle_gain(score, effect, parent_sets[effect], cause)
    return losses


class ScoredParentSet(NamedTuple):
    """The part of a fit that a search retains: its penalised score, and the changes of parents to try next."""

    score: float
    converged: bool
    candidate_toggles: tuple[ParentSet, ...]  # sets of nodes to toggle, by decreasing estimated gain
    removal_order: ParentSet  # the parents, by decreasing estimated gain from their removal


# The search asks for the same parent set many times, so a scorer must cache its results, as a FitCache does.
ParentSetScorer = Callable[[int, ParentSet], ScoredParentSet]


def build_scored_parent_set(
    score: float,
    converged: bool,
    parents: ParentSet,
    toggle_gains: np.ndarray,
    parent_penalty: float,
    screening_margin: float,
    extra_additions: Iterable[tuple[float, ParentSet]] = (),
) -> ScoredParentSet:
    """Return `score` with the toggles whose estimated gain, after penalties, exceeds `-screening_margin`.

    `toggle_gains` estimates the log-likelihood gain from toggling each node, before `parent_penalty`.
    `extra_additions` holds further pairs of a gain, after all penalties, and the nodes to add.
    """
    if not isfinite(score):
        score = FAILED_FIT_SCORE
        converged = False
    gains = toggle_gains.tolist()
    min_gain = parent_penalty - screening_margin
    removals = sorted([(gains[parent] + parent_penalty, (parent,)) for parent in parents], reverse=True)
    additions = [
        (gain - parent_penalty, (node,)) for node, gain in enumerate(gains) if gain > min_gain and node not in parents
    ]
    ranked_toggles = sorted([*removals, *additions, *extra_additions], reverse=True)
    candidate_toggles = dict.fromkeys([toggle for gain, toggle in ranked_toggles if gain > -screening_margin])
    removal_order = [parent for _, (parent,) in removals]
    return ScoredParentSet(score, converged, tuple(candidate_toggles), tuple(removal_order))

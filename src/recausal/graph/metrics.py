"""Accuracy of an estimated graph against the true one. In both matrices, an undirected edge sets two entries."""

import numpy as np

from recausal.graph.mixed_graph import get_directed_edges


def compute_edit_distance(estimate: np.ndarray, truth: np.ndarray) -> int:
    """Return the number of differing entries (Uemura et al., equation 9).

    A reversed edge counts 2, and a true edge that is estimated as undirected counts 1.
    """
    return int(np.sum(estimate != truth))


def count_reversed_edges(estimate: np.ndarray, truth: np.ndarray) -> int:
    """Return the number of reversed edges (Uemura et al., equation 10). An undirected edge is never reversed."""
    return int(np.sum(get_directed_edges(estimate) & get_directed_edges(truth).T))


def find_mismatched_pairs(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return the upper triangular mask of the node pairs whose edge differs in presence or direction."""
    mismatch_mask = estimate != truth
    return np.triu(mismatch_mask | mismatch_mask.T)


def compute_shd(estimate: np.ndarray, truth: np.ndarray) -> int:
    """Return the structural Hamming distance (SHD): the number of mismatched node pairs."""
    return int(find_mismatched_pairs(estimate, truth).sum())


def compute_weighted_shd(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the structural Hamming distance, counting 1/2 for a true directed edge that is estimated as undirected."""
    unoriented_count = int(np.sum(estimate & estimate.T & get_directed_edges(truth)))
    return compute_shd(estimate, truth) - unoriented_count / 2


def count_false_edges(estimate: np.ndarray, truth: np.ndarray) -> int:
    """Return the number of node pairs that are adjacent in `estimate` and not in `truth`."""
    return int(np.triu((estimate | estimate.T) & ~(truth | truth.T)).sum())


def _compute_edge_ratio(numerator: float, denominator: float, estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the ratio. If `denominator` is 0, return 1 for two empty graphs and 0 otherwise."""
    return float(numerator / denominator) if denominator else float(not estimate.any() and not truth.any())


def compute_precision(estimate: np.ndarray, truth: np.ndarray) -> float:
    return _compute_edge_ratio(np.sum(estimate & truth), estimate.sum(), estimate, truth)


def compute_recall(estimate: np.ndarray, truth: np.ndarray) -> float:
    return _compute_edge_ratio(np.sum(estimate & truth), truth.sum(), estimate, truth)


def compute_f1(estimate: np.ndarray, truth: np.ndarray) -> float:
    return _compute_edge_ratio(2 * np.sum(estimate & truth), estimate.sum() + truth.sum(), estimate, truth)


# The keys are stored as columns of the scores.
METRICS = {
    "edit_distance": compute_edit_distance,
    "reversed_edges": count_reversed_edges,
    "shd": compute_shd,
    "f1": compute_f1,
    "precision": compute_precision,
    "recall": compute_recall,
}


def compute_all_metrics(estimate: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Return the value of each metric in `METRICS`, by its key."""
    return {column: compute_metric(estimate, truth) for column, compute_metric in METRICS.items()}

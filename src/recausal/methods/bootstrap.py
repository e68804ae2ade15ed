"""Edge frequencies over resamples of the rows, for any method."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller

import joblib
import numpy as np
import pandas as pd

from recausal.data.duplicate_rows import find_first_occurrence_indices
from recausal.data.table import compute_min_row_count
from recausal.graph.algorithms import find_cycle_edges
from recausal.graph.knowledge import Constraints
from recausal.graph.mixed_graph import MixedGraph, label_matrix
from recausal.methods.estimator import Estimator
from recausal.runtime.errors import FitError, InputError, OutOfMemoryError
from recausal.runtime.formatting import format_number
from recausal.runtime.progress import display_progress_bar, track_progress
from recausal.runtime.seeds import create_rng, derive_seed
from recausal.runtime.signals import start_parent_watchdog
from recausal.stats.ranks import compute_level_midranks

SUBSAMPLE_FRACTION = 0.632  # 1 - 1/e: the expected fraction of distinct rows in a sample with replacement

RowSampler = Callable[[np.random.Generator], np.ndarray]  # Returns the row indices of one resample.


@dataclass(frozen=True)
class BootstrapResult:
    """The graph of each resample, the edge frequencies, and the graph that they select."""

    graphs: np.ndarray  # shape (fitted_resample_count, node_count, node_count)
    failure_messages: list[str]  # one per resample that could not be fitted
    frequencies: pd.DataFrame  # An undirected edge counts for both directions.
    adjacency: pd.DataFrame
    edges: pd.DataFrame


def compute_consensus_graph(frequencies: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Return the adjacency matrix of the entries whose frequency is at least 0.5.

    The edges of a directed cycle become undirected. If `constraints` forbid that, the least frequent one is deleted.
    """
    graph = frequencies >= 0.5
    graph |= (find_cycle_edges(graph) & ~constraints.required).T & constraints.allowed
    while (cycle_mask := find_cycle_edges(graph) & ~constraints.required).any():
        flat_index = np.where(cycle_mask, frequencies, np.inf).argmin()
        graph[np.unravel_index(flat_index, graph.shape)] = False
    return graph


def filter_stable_edges(full_graph: np.ndarray, resample_graphs: np.ndarray) -> np.ndarray:
    """Return the edges of `full_graph` that at least half of `resample_graphs` have in either direction.

    A directed edge becomes undirected if at least half of the resamples that have it also have the reverse entry.
    """
    skeleton_frequencies = np.mean(resample_graphs | resample_graphs.transpose(0, 2, 1), axis=0)
    reverse_frequencies = resample_graphs.mean(axis=0).T
    stable_edges = full_graph & (skeleton_frequencies >= 0.5)
    undirected_mask = stable_edges & (skeleton_frequencies / 2 <= reverse_frequencies)
    return stable_edges | undirected_mask.T


def _draw_subsample_indices(cluster_indices: np.ndarray, target_row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the sorted indices of about `target_row_count` rows, in whole clusters. Each row has a cluster index."""
    shuffled_clusters = rng.permutation(cluster_indices.max() + 1)
    cluster_sizes = np.bincount(cluster_indices)[shuffled_clusters]
    # The last cluster is included if at least half of it is within the target.
    selected_clusters = shuffled_clusters[compute_level_midranks(cluster_sizes) <= target_row_count]
    return np.flatnonzero(np.isin(cluster_indices, selected_clusters))


def _fit_resample(
    estimator: Estimator, frame: pd.DataFrame, groups: np.ndarray | None, sampler: RowSampler, resample_index: int
) -> np.ndarray | str:
    """Return the adjacency matrix of one resample, or the error message if it cannot be fitted."""
    row_indices = sampler(create_rng(estimator.seed, "resample", resample_index))
    estimator = replace(estimator, seed=derive_seed(estimator.seed, "fit", resample_index), jobs=1)
    try:
        with display_progress_bar(False):
            estimator.fit(frame.iloc[row_indices], groups=None if groups is None else groups[row_indices])
    except OutOfMemoryError:  # It is a property of the machine and not of the resample.
        raise
    except InputError as error:
        return str(error)
    return estimator.adjacency_.to_numpy(bool)


def _fit_resamples(
    estimator: Estimator, frame: pd.DataFrame, groups: np.ndarray | None, sampler: RowSampler, resample_count: int
) -> tuple[np.ndarray, list[str]]:
    """Return the graphs of the fitted resamples and the error messages of the others, which may be at most half."""
    unfitted_estimator = estimator.clone_for_resampling(frame)
    resample_indices = range(resample_count)
    tasks = (
        joblib.delayed(_fit_resample)(unfitted_estimator, frame, groups, sampler, resample_index)
        for resample_index in resample_indices
    )
    worker_count = min(estimator.jobs, resample_count)
    with track_progress("Bootstrap") as stage:
        run_tasks = joblib.Parallel(
            worker_count, return_as="generator", initializer=start_parent_watchdog, initargs=(os.getpid(),)
        )
        results = list(stage.track_results(run_tasks(tasks), resample_indices))
    failure_messages = [result for result in results if isinstance(result, str)]
    if 2 * len(failure_messages) > resample_count:
        raise FitError(
            f"{format_number(len(failure_messages))} of {format_number(resample_count)} resamples could not be fitted; "
            f"at most half may fail. The first error: {failure_messages[0]}"
        )
    return np.array([result for result in results if not isinstance(result, str)]), failure_messages


def _summarise_resamples(
    resample_graphs: np.ndarray,
    failure_messages: list[str],
    selected_graph: np.ndarray,
    names: Sequence[Hashable],
    fitted_estimator: Estimator | None = None,
) -> BootstrapResult:
    """Build the result. Its edges keep the statistics and the more probable directions of any `fitted_estimator`."""
    frequencies = resample_graphs.mean(axis=0)
    edge_statistics = {"frequency": frequencies, "reverse_frequency": frequencies.T}
    map_orientation = None
    if fitted_estimator is not None:
        edge_statistics |= fitted_estimator.evidence_
        map_orientation = selected_graph & fitted_estimator.graph_.table_orientation
    return BootstrapResult(
        graphs=resample_graphs,
        failure_messages=failure_messages,
        frequencies=label_matrix(frequencies, names),
        adjacency=label_matrix(selected_graph, names),
        edges=MixedGraph.from_adjacency(selected_graph, names, map_orientation).to_edge_table(edge_statistics),
    )


def run_bootstrap(
    fitted_estimator: Estimator,
    table: pd.DataFrame,
    resample_count: int,
    target_row_count: int | None = None,
    groups: np.ndarray | None = None,
) -> BootstrapResult:
    """Keep the edges of `fitted_estimator` that are stable over subsamples of about `target_row_count` rows.

    Rows are drawn without replacement, since duplicates would look like dependence. Each group, or without `groups`
    each set of duplicate rows, is drawn whole. The seed and the number of jobs are those of the estimator.
    """
    frame = fitted_estimator.validate_table(table)
    cluster_labels = find_first_occurrence_indices(frame) if groups is None else groups
    _, cluster_indices = np.unique(cluster_labels, return_inverse=True)
    if not target_row_count:
        min_row_count = compute_min_row_count(frame.shape[1], fitted_estimator.needs)
        target_row_count = max(round(SUBSAMPLE_FRACTION * len(frame)), min_row_count)
    sampler = partial(_draw_subsample_indices, cluster_indices, target_row_count)
    graphs, failure_messages = _fit_resamples(fitted_estimator, frame, groups, sampler, resample_count)
    stable_graph = filter_stable_edges(fitted_estimator.adjacency_.to_numpy(bool), graphs)
    return _summarise_resamples(graphs, failure_messages, stable_graph, list(frame), fitted_estimator)


def run_bootstrap_with_replacement(
    estimator: Estimator, table: pd.DataFrame, resample_count: int, target_row_count: int | None = None
) -> BootstrapResult:
    """Run the protocol of Uemura et al.: the consensus of resamples of `target_row_count` rows, with replacement."""
    frame = estimator.validate_table(table)
    constraints = estimator.build_constraints(list(frame))
    sampler = methodcaller("integers", len(frame), size=target_row_count or len(frame))
    graphs, failure_messages = _fit_resamples(estimator, frame, None, sampler, resample_count)
    consensus_graph = compute_consensus_graph(graphs.mean(axis=0), constraints)
    return _summarise_resamples(graphs, failure_messages, consensus_graph, list(frame))

"""From a search result to the nodes, tables and notes that a likelihood method reports, in the user's column order."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from recausal.data.column import Column
from recausal.graph.finding import Finding
from recausal.graph.mixed_graph import get_directed_edges
from recausal.models.families.fitted_node import FittedNode
from recausal.models.scoring.goodness_of_fit import FittedNodeCache, compute_fit_diagnostics
from recausal.runtime.formatting import format_names
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import get_parent_sets
from recausal.search.order_search import SearchResult


class RowClusters(NamedTuple):
    """The dependence between rows that a confidence interval must allow for. Each array has shape (row_count,)."""

    cluster_indices: np.ndarray | None = None  # Rows with the same index may be dependent.
    fixed_effect_columns: tuple[Column, ...] = ()  # groups or latent clusters that a regression can adjust for
    residual_cluster_indices: np.ndarray | None = None  # the clusters that remain after that adjustment


class EdgeAssessment(NamedTuple):
    """Which edges of a search result are undirected, and why. Matrices are indexed by node."""

    undirected_mask: np.ndarray
    probabilities: Mapping[str, np.ndarray] = {}  # `p_edge` and `p_direction`, if the method is calibrated
    audit_tables: Mapping[str, pd.DataFrame] = {}


class NodeDescriptions(NamedTuple):
    """The fitted nodes of a graph, with their probability integral transforms and audit tables."""

    nodes: dict[Hashable, FittedNode]
    transforms: pd.DataFrame
    audit_tables: dict[str, pd.DataFrame]


def describe_nodes(
    node_cache: FittedNodeCache, result: SearchResult, node_by_table_column: np.ndarray, parallel_map: ParallelMap
) -> NodeDescriptions:
    """Fit each node of the result's DAG, and test its residuals."""
    names = node_cache.dataset.names
    parent_sets = get_parent_sets(result.dag)

    def describe_node(node: int) -> tuple[FittedNode, np.ndarray, list[dict]]:
        distribution = node_cache.get_distribution(node, parent_sets[node])
        labels = {"variable": distribution.name, "family": distribution.family}
        parameter_records = [labels | record for record in distribution.describe_parameters()]
        for record in parameter_records:
            record.pop("is_term_std", None)  # The report reads this flag from the node. It is not a stored column.
        return distribution, node_cache.get_integral_transform(node, parent_sets[node]), parameter_records

    distributions, transforms, records_by_node = zip(*parallel_map(describe_node, range(len(names))))
    diagnostics = compute_fit_diagnostics(transforms, node_cache.column_values, result.dag, names, parallel_map)
    parameter_records = [record for node in node_by_table_column for record in records_by_node[node]]
    unconverged_fits = [
        (names[node], [names[parent] for parent in parents]) for node, parents in result.unconverged_fits
    ]
    audit_tables = {
        "checks": diagnostics.iloc[node_by_table_column].reset_index(drop=True),
        "parameters": pd.DataFrame(parameter_records or {"variable": [], "family": []}),
        "unconverged": pd.DataFrame(unconverged_fits, columns=["variable", "parents"]),
    }
    nodes = {names[node]: distributions[node] for node in node_by_table_column}
    transform_table = pd.DataFrame(np.transpose(transforms)[:, node_by_table_column], columns=list(nodes))
    return NodeDescriptions(nodes, transform_table, audit_tables)


def _collect_alpha_estimates(descriptions: NodeDescriptions, adjacency: np.ndarray) -> dict[str, np.ndarray]:
    """Return the thinning probabilities of the directed edges. That of an undirected one depends on its direction."""
    index_by_name = {name: index for index, name in enumerate(descriptions.nodes)}
    parameters = descriptions.audit_tables["parameters"]
    estimates = np.full((2, *adjacency.shape), np.nan)
    for record in parameters[parameters["parameter"] == "alpha"].itertuples():
        estimates[:, index_by_name[record.cause], index_by_name[record.variable]] = (
            record.estimate,
            record.standard_error,
        )
    return dict(zip(("alpha", "alpha_standard_error"), np.where(get_directed_edges(adjacency), estimates, np.nan)))


def build_finding(
    result: SearchResult,
    assessment: EdgeAssessment,
    descriptions: NodeDescriptions,
    node_by_table_column: np.ndarray,
    include_alphas: bool,
) -> Finding:
    """Return the graph and its edge statistics. Both entries of an undirected edge get a value."""
    table_order = np.ix_(node_by_table_column, node_by_table_column)
    reverse_mask = assessment.undirected_mask.T
    adjacency = (result.dag | reverse_mask)[table_order]
    statistics = {**assessment.probabilities, "presence": result.deletion_loss, "direction": result.reversal_loss}
    reverse_statistics = {key: matrix.T for key, matrix in statistics.items()}
    if "p_direction" in statistics:
        reverse_statistics["p_direction"] = 1 - reverse_statistics["p_direction"]
    evidence = {
        key: np.where(reverse_mask, reverse_statistics[key], statistics[key])[table_order] for key in statistics
    }
    if include_alphas:
        evidence |= _collect_alpha_estimates(descriptions, adjacency)
    return Finding(
        adjacency,
        evidence,
        {**descriptions.audit_tables, **assessment.audit_tables},
        map_orientation=result.dag[table_order],
        orientation_keys=("direction", "p_direction"),
    )


def format_search_notes(
    capped_names: Sequence[Hashable], unconverged_names: Sequence[Hashable], max_parent_count: int
) -> list[str]:
    """Return notes on the variables whose parents reached `max_parent_count`, and on those whose fits failed."""
    notes = []
    if capped_names:
        notes.append(
            f"The limit of {max_parent_count} on a variable's parents keeps edges into {format_names(capped_names)} "
            "out of the graph. Raise it with `--most-parents`, or `most_parents` in Python."
        )
    if unconverged_names:
        notes.append(
            f"A fit of {format_names(unconverged_names)} did not converge. Edges whose direction depends on such a "
            "fit are undirected."
        )
    return notes

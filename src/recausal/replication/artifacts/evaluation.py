"""The tables of `make evaluate`. Each has one row per problem set and one column per method."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recausal.graph.mixed_graph import get_directed_edges
from recausal.replication.artifacts.context import METRIC_LABELS, ArtifactContext, get_method_label
from recausal.replication.artifacts.tables import TableArtifact, format_failure_count, select_metrics
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD

EXCLUDE_EMPTY_GRAPH_QUERY = f"method != {EMPTY_GRAPH_METHOD!r}"


def _load_entries(context: ArtifactContext, metrics: Sequence[str]) -> pd.DataFrame:
    """Read the summary rows for `metrics` from all of the artifact's experiments."""
    return select_metrics(pd.concat(map(context.load_summary, context.spec.experiments)), metrics)


def _pivot_by_setting(entries: pd.DataFrame, decimal_count: int) -> TableArtifact:
    """Pivot the means in `entries` to one row per setting and one column per method and metric."""
    has_multiple_metrics = entries["metric"].nunique() > 1
    rows: dict[str, dict[str, str]] = {}
    for entry in entries.itertuples():
        heading = get_method_label(entry.method)
        if has_multiple_metrics:
            heading += f": {METRIC_LABELS[entry.metric].lower()}"
        row = rows.setdefault(entry.setting, {})
        row[heading] = f"{entry.ours:.{decimal_count}f}{format_failure_count(entry.failures)}"
    display_table = pd.DataFrame.from_dict(rows, orient="index").fillna("")
    return TableArtifact(entries, display_table.rename_axis("Set").reset_index())


def build_known_graphs_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate every method's wrong pairs, and the runtime of `auto`, on problems with a known graph."""
    entries = _load_entries(context, ["wrong_pairs", "seconds"]).query("metric != 'seconds' or method == 'auto'")
    return _pivot_by_setting(entries, decimal_count=1)


def build_pairs_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the percentage of correctly oriented cause-effect pairs per suite, and its mean over the suites."""
    entries = _load_entries(context, ["wrong_pairs"]).query(EXCLUDE_EMPTY_GRAPH_QUERY)
    entries = entries.assign(metric="right", ours=100 * (1 - entries["ours"]))
    entries = entries[["setting", "method", "metric", "ours", "problems", "failures"]]
    aggregations = {"metric": "first", "ours": "mean", "problems": "first", "failures": "sum"}
    means = entries.groupby("method", sort=False, as_index=False).agg(aggregations).assign(setting="mean")
    return _pivot_by_setting(pd.concat([entries, means]), decimal_count=1)


def build_missing_values_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate wrong pairs, false edges and runtime on tables with missing values."""
    entries = _load_entries(context, ["wrong_pairs", "false_edges", "seconds"]).query(EXCLUDE_EMPTY_GRAPH_QUERY)
    return _pivot_by_setting(entries, decimal_count=2)


def build_paper_generators_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate wrong pairs and runtime on the papers' generators."""
    entries = _load_entries(context, ["wrong_pairs", "seconds"]).query(EXCLUDE_EMPTY_GRAPH_QUERY)
    return _pivot_by_setting(entries, decimal_count=2)


def _count_edges_between_tiers(adjacency: np.ndarray, precedence: np.ndarray) -> dict[str, int]:
    """Count the edges between tiers by orientation. `precedence[i, j]` is true if i is in an earlier tier than j."""
    directed_edges = get_directed_edges(adjacency)
    edge_masks = {
        "forwards": directed_edges & precedence,
        "backwards": directed_edges & precedence.T,
        "undirected": adjacency & adjacency.T & precedence,
    }
    return {orientation: int(mask.sum()) for orientation, mask in edge_masks.items()}


def build_known_order_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the forward, backward and undirected edges between tiers, per real table and in total."""
    scores = context.scores[context.scores["method"] != EMPTY_GRAPH_METHOD]
    edge_counts = pd.DataFrame(list(map(_count_edges_between_tiers, scores["graph"], scores["truth"])), scores.index)
    entries = scores[["setting", "method", "seconds"]].join(edge_counts)
    entries["failures"] = scores["failure"].notna().astype(int)
    totals = entries.groupby("method", sort=False, as_index=False).sum().assign(setting="all")
    entries = pd.concat([entries, totals]).assign(problems=1)
    rows: dict[str, dict[str, str]] = {}
    for entry in entries.itertuples():
        row = rows.setdefault(entry.setting, {})
        counts_text = f"{entry.forwards} / {entry.backwards} / {entry.undirected}"
        row[get_method_label(entry.method)] = counts_text + format_failure_count(entry.failures)
        if entry.method == "auto":
            row["Its seconds"] = f"{entry.seconds:.1f}"
    display_table = pd.DataFrame.from_dict(rows, orient="index")
    return TableArtifact(entries, display_table.rename_axis("Table").reset_index())

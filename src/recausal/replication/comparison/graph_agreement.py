"""The edges on which each published graph and its replication agree and differ."""

import numpy as np
import pandas as pd

from recausal.graph.metrics import find_mismatched_pairs
from recausal.graph.mixed_graph import build_edge_table
from recausal.replication.published import FMRI_GRAPHS, FOOTBALL_GRAPH, GSS_GRAPH
from recausal.replication.run import Run
from recausal.replication.stages.scores import parse_graph

PUBLISHED_GRAPHS = [  # Artifact name, experiment, setting, method and serialised graph.
    *(("pnl-figure-3", "fmri", setting, "abpnl", graph) for setting, graph in FMRI_GRAPHS.items()),
    ("pnl-figure-4", "gss", "gss", "abpnl", GSS_GRAPH),
    ("pbscm-figure-4", "football", "football", "pgf", FOOTBALL_GRAPH),
]
GRAPH_AGREEMENT_COLUMNS = [
    "exhibit",
    "setting",
    "method",
    "agree",
    "published_with_other_direction",
    "only_published",
    "only_ours",
    "verdict",
]


def _format_edges(adjacency: np.ndarray, names: list[str]) -> str:
    edges = build_edge_table(adjacency, names).itertuples(index=False)
    return "; ".join(f"{cause} {'→' if directed else '–'} {effect}" for cause, effect, directed in edges)


def _partition_edges(estimated: np.ndarray, published: np.ndarray) -> dict[str, np.ndarray]:
    """Return the matching, reoriented, missing and extra edges of two adjacency matrices, by column name."""
    equal_mask = estimated == published
    matching_pair_mask = equal_mask & equal_mask.T
    estimated_skeleton = estimated | estimated.T
    published_skeleton = published | published.T
    return {
        "agree": published & matching_pair_mask,
        "published_with_other_direction": published & ~matching_pair_mask & estimated_skeleton,
        "only_published": published & ~estimated_skeleton,
        "only_ours": estimated & ~published_skeleton,
    }


def compute_graph_verdict(estimated: np.ndarray, published: np.ndarray) -> str:
    """Return the verdict on two adjacency matrices. A partial replication has at least half of the published edges."""
    if np.array_equal(estimated, published):
        return "replicates"
    matching_mask = ~find_mismatched_pairs(estimated, published)[np.triu(published | published.T)]
    return "replicates in part" if matching_mask.mean() >= 0.5 else "does not replicate"


def compare_published_graphs(run: Run) -> pd.DataFrame:
    """Return a row of `GRAPH_AGREEMENT_COLUMNS` per published graph, compared with the first replicate in `run`."""
    records = []
    for artifact_name, experiment, setting, method, published_edges in PUBLISHED_GRAPHS:
        if experiment in run.experiments and len(scores := run.cell(experiment, setting, method)):
            estimated, names = scores.iloc[0][["graph", "variables"]]
            published = parse_graph(published_edges, len(names))
            verdict = compute_graph_verdict(estimated, published) if run.scale == "paper" else "not comparable"
            record = {"exhibit": artifact_name, "setting": setting, "method": method, "verdict": verdict}
            for column, adjacency in _partition_edges(estimated, published).items():
                record[column] = _format_edges(adjacency, names)
            records.append(record)
    return pd.DataFrame(records, columns=GRAPH_AGREEMENT_COLUMNS)

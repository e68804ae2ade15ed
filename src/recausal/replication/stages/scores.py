"""Stage 3: score each estimate against its true graph. Scores include both graphs, so artifacts need no estimates."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recausal.graph.equivalence import find_unidentifiable_tree_edges
from recausal.graph.metrics import compute_all_metrics, compute_weighted_shd, count_false_edges, find_mismatched_pairs
from recausal.graph.mixed_graph import build_adjacency_from_edges, build_edge_table
from recausal.replication.stages.problems import read_truth

EMPTY_GRAPH_METHOD = "empty"  # The trivial baseline: the graph without edges.


def serialise_graph(adjacency: np.ndarray) -> str:
    """Return the edges by one-based column index: `1>2 3-4` is x1 -> x2 and an undirected x3 - x4."""
    edges = build_edge_table(adjacency, range(1, len(adjacency) + 1)).itertuples(index=False)
    return " ".join(f"{cause}{'>' if directed else '-'}{effect}" for cause, effect, directed in edges) or "none"


def parse_graph(text: str, node_count: int) -> np.ndarray:
    """Return the `(node_count, node_count)` adjacency matrix of `text`, in the format of `serialise_graph`."""
    edges = [(int(cause), int(effect), mark == ">") for cause, mark, effect in re.findall(r"(\d+)([>-])(\d+)", text)]
    return build_adjacency_from_edges(edges, range(1, node_count + 1))


def read_estimates(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the record of each problem in a file that `write_estimates` wrote."""
    with path.open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def build_estimated_adjacency(estimate: dict[str, Any], orient_all: bool = False) -> np.ndarray:
    """Return the adjacency matrix of `estimate`. With `orient_all`, undirected edges point from `cause` to `effect`."""
    edges = [(edge["cause"], edge["effect"], orient_all or edge["directed"]) for edge in estimate["edges"]]
    return build_adjacency_from_edges(edges, estimate["variables"])


def _compare_with_truth(estimate: dict[str, Any], adjacency: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Return the metrics of `estimate`, whose adjacency matrix is `adjacency`, against the true graph."""
    # `leans` says that each undirected edge is listed in its more probable orientation.
    map_adjacency = build_estimated_adjacency(estimate, orient_all=estimate.get("leans", False))
    unorientable_mask = find_unidentifiable_tree_edges(truth) & (adjacency | adjacency.T)
    unorientable_mask = unorientable_mask | unorientable_mask.T
    return compute_all_metrics(adjacency, truth) | {
        "wrong_pairs": compute_weighted_shd(map_adjacency, truth),
        "false_edges": count_false_edges(adjacency, truth),
        "undirected_edges": np.triu(adjacency & adjacency.T).sum(),
        "orientable_shd": np.sum(find_mismatched_pairs(adjacency, truth) & ~unorientable_mask),
    }


def score_estimate(estimate: dict[str, Any], method: str, batch_directory: Path) -> dict[str, Any]:
    """Return the row of the score table for `estimate`. It has metrics only if `batch_directory` has the true graph."""
    adjacency = build_estimated_adjacency(estimate)
    record = {
        "setting": estimate["setting"],
        "replicate": estimate["replicate"],
        "method": method,
        "variables": json.dumps(estimate["variables"]),
        "graph": serialise_graph(adjacency),
        "seconds": estimate.get("seconds"),
        "failure": estimate.get("failure"),
    }
    if "frequencies" in estimate:
        record["frequencies"] = json.dumps(estimate["frequencies"])
        record["failed_resamples"] = len(estimate["failed_resamples"])
    truth = read_truth(batch_directory, estimate["setting"], estimate["replicate"])
    if truth is not None:
        record["truth"] = serialise_graph(truth.to_numpy())
        record |= _compare_with_truth(estimate, adjacency, truth.to_numpy())
    if pairs := estimate.get("audit", {}).get("pairs"):
        record["effective_rows"] = min(pair["effective_rows"] for pair in pairs)
    return record


def write_scores(estimates_paths: list[Path], batch_directories: list[Path], output_path: Path) -> None:
    """Write the scores of all estimates, and of the empty graph on each problem with a true graph, as CSV.

    Each of `estimates_paths` ends in `<method>/<batch>.jsonl`, and each of `batch_directories` in `<batch>`.
    """
    directories_by_batch = {directory.name: directory for directory in batch_directories}
    methods = list(dict.fromkeys(path.parent.name for path in estimates_paths))
    records = []
    for path in estimates_paths:
        method = path.parent.name
        batch_directory = directories_by_batch[path.stem]
        for estimate in read_estimates(path):
            record = score_estimate(estimate, method, batch_directory)
            records.append(record)
            if method == methods[0] and "truth" in record:  # Score the empty graph once per problem.
                problem = {key: estimate[key] for key in ("setting", "replicate", "variables")}
                records.append(score_estimate(problem | {"edges": []}, EMPTY_GRAPH_METHOD, batch_directory))
    method_order = [*methods, EMPTY_GRAPH_METHOD]
    records.sort(key=lambda record: (record["setting"], method_order.index(record["method"]), record["replicate"]))
    pd.DataFrame(records).to_csv(output_path, index=False, float_format="%.6g")


def read_scores(path: Path) -> pd.DataFrame:
    """Return a score table with `variables` as lists, and `graph`, `truth` and `frequencies` as matrices."""
    scores = pd.read_csv(path, dtype={"setting": str, "failure": str}, converters={"variables": json.loads})
    for column in {"graph", "truth"} & set(scores):
        scores[column] = [
            parse_graph(text, len(names)) if pd.notna(text) else None
            for text, names in zip(scores[column], scores["variables"])
        ]
    if "frequencies" in scores:
        scores["frequencies"] = scores["frequencies"].map(lambda text: np.array(json.loads(text)), na_action="ignore")
    return scores

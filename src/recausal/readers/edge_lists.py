"""Graphs as CSV edge lists or adjacency matrices. An apostrophe escapes names that a spreadsheet would evaluate."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from recausal.graph.knowledge import format_unknown_column_error
from recausal.graph.mixed_graph import build_adjacency_from_edges, build_edge_table
from recausal.readers.delimited_text import parse_delimited_text, read_text_file
from recausal.runtime.errors import InputError

FORMULA_PREFIX_PATTERN = re.compile(r"'*[=+\-@\t\r]")
BOOLEAN_BY_TOKEN = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
ENDPOINT_COLUMN_NAMES = (("cause", "effect"), ("from", "to"), ("source", "target"), ("parent", "child"))

type EdgeList = list[tuple[str, str, bool]]  # (cause, effect, is_directed)


def _escape_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA_PREFIX_PATTERN.match(value) else value


def _unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA_PREFIX_PATTERN.match(text) else text


def to_escaped_csv(frame: pd.DataFrame, index: bool = False) -> str:
    """Return `frame` as CSV, with its `index` if requested, and with every formula-like string escaped."""
    escaped_frame = frame.map(_escape_formula).rename(index=_escape_formula, columns=_escape_formula)
    return escaped_frame.to_csv(index=index, lineterminator="\n")


def _parse_adjacency_matrix(raw_table: pd.DataFrame, has_row_labels: bool) -> EdgeList | None:
    """Return the edges of `raw_table`, or None unless it is a square matrix with a header and a zero diagonal.

    The row is the cause. With `has_row_labels`, the first column names the rows, in any order.
    """
    names = [_unescape_formula(text) for text in raw_table.iloc[0]]
    row_names = names
    entries = raw_table.iloc[1:]
    if has_row_labels:
        names = names[1:] if names[-1] else names[:-1]  # R omits the header field above the row labels.
        row_names = [_unescape_formula(text) for text in entries.iloc[:, 0]]
        entries = entries.iloc[:, 1:]
    entries = entries.map(lambda text: BOOLEAN_BY_TOKEN.get(text.lower(), text or 0))
    weights = entries.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    node_count = len(set(names))
    if weights.shape != (node_count, node_count) or sorted(row_names) != sorted(names) or np.isnan(weights).any():
        return None
    adjacency = weights[[row_names.index(name) for name in names]] != 0
    if adjacency.diagonal().any():
        return None
    return list(build_edge_table(adjacency, names).itertuples(index=False, name=None))


def _parse_edge_list(raw_table: pd.DataFrame, cause_column: str, effect_column: str, path: Path) -> EdgeList | None:
    """Return the edges below the first line that names both `cause_column` and `effect_column`, or None."""
    lowercase_table = raw_table.map(str.lower)
    header_mask = lowercase_table.eq(cause_column).any(axis=1) & lowercase_table.eq(effect_column).any(axis=1)
    if not header_mask.any():
        return None
    header_index = header_mask.argmax()
    records = raw_table.iloc[header_index + 1 :].set_axis(lowercase_table.iloc[header_index], axis=1)
    edges = []
    for line_index, record in records.iterrows():
        cause = _unescape_formula(record[cause_column])
        effect = _unescape_formula(record[effect_column])
        directed_token = record.get("directed", "1").lower()
        if not cause or not effect or cause == effect or directed_token not in BOOLEAN_BY_TOKEN:
            raise InputError(
                f"Line {line_index + 1} of {path} must have two distinct names, and True or False under `directed`; "
                f"got {record.tolist()}."
            )
        edges.append((cause, effect, BOOLEAN_BY_TOKEN[directed_token]))
    return edges


def _parse_graph_formats(raw_table: pd.DataFrame, path: Path) -> Iterator[EdgeList | None]:
    """Yield the result of each parser in order of precedence. A matrix may have nodes named "cause" and "effect"."""
    yield _parse_adjacency_matrix(raw_table, has_row_labels=True)
    for cause_column, effect_column in ENDPOINT_COLUMN_NAMES:
        yield _parse_edge_list(raw_table, cause_column, effect_column, path)
    yield _parse_adjacency_matrix(raw_table, has_row_labels=False)


def read_edges(path: Path) -> EdgeList:
    """Return the edges of the edge list or adjacency matrix at `path`. The column `directed` defaults to True."""
    try:
        text, _ = read_text_file(path)
        raw_table, _ = parse_delimited_text(text)
    except (OSError, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    raw_table = raw_table.dropna(how="all").dropna(how="all", axis=1).fillna("").map(str.strip)
    if not raw_table.empty:
        for edges in _parse_graph_formats(raw_table, path):
            if edges is not None:
                return edges
    raise InputError(
        f"{path} must be an edge list with the columns `cause` and `effect` (or `from` and `to`), or a square "
        "adjacency matrix with names and a zero diagonal."
    )


def collect_node_names(edges: EdgeList) -> list[str]:
    """Return the distinct names in `edges`, in order of first occurrence."""
    return list(dict.fromkeys(name for edge in edges for name in edge[:2]))


def read_graph(path: Path, names: Sequence[str]) -> np.ndarray:
    """Return the graph at `path` as an adjacency matrix over `names`. The row is the cause."""
    edges = read_edges(path)
    for name in collect_node_names(edges):
        if name not in names:
            raise InputError(f"{path}: {format_unknown_column_error(name, names)}")
    return build_adjacency_from_edges(edges, names)

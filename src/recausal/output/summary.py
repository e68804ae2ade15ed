"""The text summary of a discovery result."""

import pandas as pd

from recausal.output.result import EDGE_MARKS, DiscoveryResult
from recausal.output.suggestions import describe_direction_reliability, format_rerun_command
from recausal.runtime.formatting import format_number

EDGE_TYPE_DEFINITIONS = {
    "undirected": "an undirected edge",
    "bidirected": "an association between exogenous variables",
}
SIGN_DEFINITIONS = {
    "rising": "the effect's mean increases with the cause",
    "falling": "the effect's mean decreases with the cause",
    "neither": "no significant monotonic trend",
}
PROBABILITY_DEFINITIONS = {
    "p_edge": "the probability that the edge exists",
    "p_direction": "the probability that it points as written",
}


def format_probability(probability: float) -> str:
    """Return a whole percentage, and ">99%" in place of 100%, which would claim certainty."""
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def format_headline(result: DiscoveryResult) -> str:
    """Return the method's name and the numbers of edges, variables and rows, without final punctuation."""
    row_count, variable_count = map(format_number, result.data.shape)
    edge_count = len(result.edges)
    edge_text = "1 edge" if edge_count == 1 else f"{format_number(edge_count)} edges"
    return f"{result.method} found {edge_text} among {variable_count} variables in {row_count} rows"


def _format_edge_lines(edges: pd.DataFrame) -> list[str]:
    """Return one line per edge, with its sign and probabilities in aligned columns."""
    records = edges.to_dict("records")
    labels = [f"  {edge['cause']} {EDGE_MARKS[edge['edge_type']]} {edge['effect']}" for edge in records]
    label_width = max(map(len, labels), default=0)
    lines = []
    for label, edge in zip(labels, records):
        probabilities = [
            f"{name} {format_probability(edge[name]):>4}"
            for name in PROBABILITY_DEFINITIONS
            if pd.notna(edge.get(name))
        ]
        lines.append("  ".join([label.ljust(label_width), edge.get("sign", "").ljust(7), *probabilities]).rstrip())
    return lines


def _format_legend_lines(edges: pd.DataFrame) -> list[str]:
    """Return the definitions of the symbols and terms that occur in the edge lines."""
    edge_types = set(edges["edge_type"])
    signs = set(edges.get("sign", ()))
    definition_groups = [
        {EDGE_MARKS[name]: definition for name, definition in EDGE_TYPE_DEFINITIONS.items() if name in edge_types},
        {sign: definition for sign, definition in SIGN_DEFINITIONS.items() if sign in signs},
        {name: definition for name, definition in PROBABILITY_DEFINITIONS.items() if name in edges and len(edges)},
    ]
    return [
        "; ".join(f"{term}: {definition}" for term, definition in definitions.items()) + "."
        for definitions in definition_groups
        if definitions
    ]


def format_summary(result: DiscoveryResult, command: str | None = None) -> str:
    """Return the notes, edges, warnings and effects of `result`, and the questions that would orient more edges.

    `command` is the command line that was run, if any. The suggested next command extends it.
    """
    edges = result.edges.assign(edge_type=result.edge_types)
    capabilities = result.estimator.capabilities
    headline = format_headline(result) + (":" if len(edges) else ".")
    lines = [*result.notes, headline, *_format_edge_lines(edges), *_format_legend_lines(edges)]
    if not capabilities.calibrated and result.graph.directed.any():
        lines.append(describe_direction_reliability(result.method, capabilities))
    if result.checks is not None and not result.checks["fits"].all():
        failed_names = ", ".join(map(str, result.checks["variable"][~result.checks["fits"]]))
        lines.append(f"Residual diagnostics fail for {failed_names}. Edges at these variables are unreliable.")
    lines += map(repr, result.effects)
    if questions := result.ordering_questions:
        lines += [
            "To orient more edges:",
            *(f"  {question}" for question in questions),
            "Put the names in their true order, earliest first. The order below is only an estimate from the data.",
            f"  {format_rerun_command(questions, command)}",
        ]
    return "\n".join(lines)

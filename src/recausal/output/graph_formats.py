"""Export of the graph as Graphviz DOT and as GraphML."""

import re
from collections.abc import Hashable
from xml.etree import ElementTree

import networkx as nx
import pandas as pd

from recausal.output.fonts import escape_control_characters
from recausal.output.result import DiscoveryResult

GRAPHML_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
MIXED_TYPE_ATTRIBUTES = ("from", "to", "unit")  # These can be labels or numbers, but a GraphML key has one type.


def _quote_dot_name(name: Hashable) -> str:
    escaped_name = re.sub(r'(["\\])', r"\\\1", escape_control_characters(name))
    escaped_name = escaped_name.replace("&", "&amp;").replace("\n", r"\n")
    return f'"{escaped_name}"'


def format_dot(result: DiscoveryResult) -> str:
    """Return the graph in the DOT language. Only directed edges have an arrowhead."""
    lines = ["digraph {", "  node [shape=box, style=rounded];"]
    for name in result.graph.names:
        # Graphviz treats a name that starts with % as an internal identifier, and would show a number.
        attributes = f" [label={_quote_dot_name(name)}]" if str(name).startswith("%") else ""
        lines.append(f"  {_quote_dot_name(name)}{attributes};")
    for edge in result.edges.itertuples():
        attributes = "" if edge.directed else " [dir=none]"
        lines.append(f"  {_quote_dot_name(edge.cause)} -> {_quote_dot_name(edge.effect)}{attributes};")
    return "\n".join([*lines, "}\n"])


def format_graphml(result: DiscoveryResult) -> bytes:
    """Return the graph as a GraphML document, with the edge statistics that are not missing as attributes."""
    digraph = nx.relabel_nodes(result.to_networkx(), escape_control_characters)
    for *_, attributes in digraph.edges(data=True):
        for key, value in list(attributes.items()):
            if pd.isna(value):
                del attributes[key]
            elif key in MIXED_TYPE_ATTRIBUTES:
                attributes[key] = escape_control_characters(value)
    root = ElementTree.fromstring("".join(line + "\n" for line in nx.generate_graphml(digraph)))
    type_by_key = {key.get("id"): key.get("attr.type") for key in root.iter(f"{{{GRAPHML_NAMESPACE}}}key")}
    # networkx writes `True` and `inf`, where the schema requires `true` and `INF`.
    for element in root.iter(f"{{{GRAPHML_NAMESPACE}}}data"):
        if type_by_key[element.get("key")] != "string":
            element.text = str(element.text).lower().replace("inf", "INF")
    ElementTree.register_namespace("", GRAPHML_NAMESPACE)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)

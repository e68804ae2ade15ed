"""The result of a discovery run, as the writers of files and reports receive it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy import networkx as nx

from recausal.data.column import ColumnKind
from recausal.effects.direct import EFFECT_SIZE_COLUMNS
from recausal.effects.result import Effect
from recausal.graph.equivalence import extend_to_dag
from recausal.graph.mixed_graph import MixedGraph
from recausal.methods.estimator import Estimator
from recausal.output.suggestions import OrderingQuestion, select_ordering_questions

EDGE_MARKS = {"directed": "->", "undirected": "--", "bidirected": "<->"}  # as in dagitty


def _reverse_edge_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes of the reverse of an undirected edge. The effect size holds for one direction only."""
    swapped_keys = {"frequency": "reverse_frequency", "reverse_frequency": "frequency"}
    reversed_attributes = {
        swapped_keys.get(key, key): value for key, value in attributes.items() if key not in EFFECT_SIZE_COLUMNS
    }
    if "p_direction" in attributes:
        reversed_attributes["p_direction"] = 1 - attributes["p_direction"]
    return reversed_attributes


def _quote_dagitty_name(name: Hashable) -> str:
    single_line = " ".join(str(name).splitlines())
    escaped_name = single_line.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped_name}"'


@dataclass(frozen=True, repr=False, eq=False)
class DiscoveryResult:
    """An estimated graph, with its data and estimator. The subclass `recausal.Discovery` documents the fields."""

    graph: MixedGraph
    edges: pd.DataFrame
    adjacency: pd.DataFrame
    frequencies: pd.DataFrame | None
    method: str
    kinds: dict[Hashable, ColumnKind]
    notes: list[str]
    estimator: Estimator
    data: pd.DataFrame
    record: dict[str, Any]
    effects: list[Effect]

    @property
    def checks(self) -> pd.DataFrame | None:
        """The residual diagnostics of each variable, or None if the method fits no node models."""
        return self.estimator.audit_.get("checks")

    @property
    def edge_types(self) -> np.ndarray:
        """The type in `graph` of each row of `edges`: "directed", "undirected" or "bidirected"."""
        graph = self.graph
        type_matrix = np.select([graph.directed, graph.bidirected], ["directed", "bidirected"], "undirected")
        index_by_name = {name: index for index, name in enumerate(graph.names)}
        cause_indices = [index_by_name[name] for name in self.edges["cause"]]
        effect_indices = [index_by_name[name] for name in self.edges["effect"]]
        return type_matrix[cause_indices, effect_indices]

    @property
    def ordering_questions(self) -> list[OrderingQuestion]:
        """The questions whose answers would orient the most edges, if the method accepts prior knowledge."""
        if not self.estimator.capabilities.knowledge:
            return []
        return select_ordering_questions(self.edges[self.edge_types == "undirected"])

    def to_networkx(self, acyclic: bool = False) -> nx.DiGraph:
        """Return the graph, with the edge statistics as attributes of its arcs.

        Parameters
        ----------
        acyclic : bool
            Give each undirected edge one arc, in its more probable direction, as DoWhy and pgmpy need. If the method
            has no such probabilities, the direction is one that creates no new collider. By default an undirected
            edge becomes two arcs.

        Returns
        -------
        networkx.DiGraph
            The arcs of an undirected edge have `directed=False`.
        """
        names = self.graph.names
        use_map_orientation = acyclic and self.estimator.capabilities.map_orientation
        digraph = nx.DiGraph()
        digraph.add_nodes_from(names)
        for attributes in self.edges.to_dict("records"):
            cause = attributes.pop("cause")
            effect = attributes.pop("effect")
            digraph.add_edge(cause, effect, **attributes)
            if not attributes["directed"] and not use_map_orientation:
                digraph.add_edge(effect, cause, **_reverse_edge_attributes(attributes))
        if acyclic and not use_map_orientation:
            adjacency = self.graph.to_adjacency()
            removed_arcs = np.argwhere(adjacency & ~extend_to_dag(adjacency))
            digraph.remove_edges_from((names[cause], names[effect]) for cause, effect in removed_arcs)
        return digraph

    def to_dagitty(self) -> str:
        """Return the graph in dagitty's format.

        Returns
        -------
        str
            A `dag` or, with undirected edges, a `pdag`. An edge between exogenous variables is bidirected, `<->`.
        """
        graph_type = "pdag" if self.graph.undirected.any() else "dag"
        node_lines = map(_quote_dagitty_name, self.graph.names)
        edge_lines = [
            f"{_quote_dagitty_name(cause)} {EDGE_MARKS[edge_type]} {_quote_dagitty_name(effect)}"
            for cause, effect, edge_type in zip(self.edges["cause"], self.edges["effect"], self.edge_types)
        ]
        return "\n".join([f"{graph_type} {{", *node_lines, *edge_lines, "}\n"])

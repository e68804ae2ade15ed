"""Layered graph layout, with causes above their effects and edges routed around nodes (Sugiyama et al. 1981).

An edge that spans several layers passes through one dummy node in each layer between its ends. Lengths are in inches.
"""

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path
from scipy.optimize import isotonic_regression

from recausal.graph.algorithms import compute_topological_order
from recausal.graph.mixed_graph import get_directed_edges
from recausal.output.fonts import escape_control_characters, estimate_text_width

CHARACTER_WIDTH = 0.078
LINE_HEIGHT = 0.15
MIN_NODE_WIDTH = 0.45
NODE_PADDING = 0.16
NODE_SPACING = 0.2
EDGE_SPACING = 0.11
LAYER_SPACING = 0.55
ARROWHEAD_CLEARANCE = 0.1
PORT_WIDTH_FRACTION = 0.85  # Edges attach to this central fraction of a node's width.
ISOLATED_NODES_PER_LAYER = 6
SWEEP_COUNT = 24
ONE_SIDED_SWEEP_COUNT = 9  # These first sweeps use only the neighbours in the preceding layer.


class GraphLayout(NamedTuple):
    """The geometry of a graph. In `sizes` and `centres`, the dummy nodes follow the graph's nodes."""

    labels: list[str]
    sizes: np.ndarray  # width and height, shape (total_node_count, 2)
    centres: np.ndarray  # x and y, shape (total_node_count, 2)
    edge_routes: list[list[int]]  # the node indices along each edge, from top to bottom


def wrap_label(name: object, width: int = 18) -> str:
    """Return `name` as at most six lines of `width` characters."""
    return textwrap.fill(escape_control_characters(name), width, max_lines=6, placeholder="…")


def _assign_layers(adjacency: np.ndarray) -> tuple[list[int], list[list[int]]]:
    """Return the layer of each node and dummy node, and the route of each edge."""
    skeleton = adjacency | adjacency.T
    order = compute_topological_order(get_directed_edges(adjacency))
    ranks = np.argsort(order)
    downward_edges = skeleton & (ranks[:, None] < ranks)
    layers = np.zeros(len(adjacency), int)
    for node in order:
        layers[node] = layers[downward_edges[:, node]].max(initial=-1) + 1
    for node in order[::-1]:
        # Moving such a node down shortens more edges than it lengthens.
        if downward_edges[node].sum() > downward_edges[:, node].sum():
            layers[node] = layers[downward_edges[node]].min() - 1
    isolated_mask = ~skeleton.any(axis=0)
    first_isolated_layer = layers[~isolated_mask].max(initial=-1) + 1
    layers[isolated_mask] = first_isolated_layer + np.arange(isolated_mask.sum()) // ISOLATED_NODES_PER_LAYER
    all_layers = layers.tolist()
    routes = []
    for upper_node, lower_node in np.argwhere(downward_edges).tolist():
        crossed_layers = range(layers[upper_node] + 1, layers[lower_node])
        dummy_nodes = range(len(all_layers), len(all_layers) + len(crossed_layers))
        routes.append([upper_node, *dummy_nodes, lower_node])
        all_layers += crossed_layers
    return all_layers, routes


def _compute_node_size(label: str) -> tuple[float, float]:
    lines = label.split("\n")
    width = max(map(estimate_text_width, lines)) * CHARACTER_WIDTH + NODE_PADDING
    return max(width, MIN_NODE_WIDTH), len(lines) * LINE_HEIGHT + NODE_PADDING


def _compute_x_positions(nodes_by_layer: list[np.ndarray], routes: list[list[int]], widths: np.ndarray) -> np.ndarray:
    """Return the x position of each node, from alternating downward and upward sweeps of the barycentre heuristic."""
    padded_widths = np.where(widths > 0, widths + NODE_SPACING, EDGE_SPACING)
    upper_neighbours: list[list[int]] = [[] for _ in widths]
    lower_neighbours: list[list[int]] = [[] for _ in widths]
    for route in routes:
        for upper_node, lower_node in pairwise(route):
            upper_neighbours[lower_node].append(upper_node)
            lower_neighbours[upper_node].append(lower_node)
    all_neighbours = [upper + lower for upper, lower in zip(upper_neighbours, lower_neighbours)]
    x = np.zeros(len(widths))
    for sweep_index in range(SWEEP_COUNT):
        is_upward = sweep_index % 2 == 1
        neighbours = all_neighbours
        if sweep_index < ONE_SIDED_SWEEP_COUNT:
            neighbours = lower_neighbours if is_upward else upper_neighbours
        for nodes in reversed(nodes_by_layer) if is_upward else nodes_by_layer:
            if not len(nodes):
                continue
            barycentres = np.array([x[neighbours[node]].mean() if neighbours[node] else x[node] for node in nodes])
            order = np.argsort(barycentres, kind="stable")
            sorted_nodes = nodes[order]
            offsets = np.cumsum(padded_widths[sorted_nodes]) - padded_widths[sorted_nodes] / 2
            # These are the positions nearest to the barycentres that keep their order and do not overlap.
            x[sorted_nodes] = isotonic_regression(barycentres[order] - offsets).x + offsets
    return x


def compute_layout(adjacency: np.ndarray, names: Sequence[object]) -> GraphLayout:
    """Return the layout of the boolean matrix `adjacency`, with its nodes labelled by `names`."""
    labels = list(map(wrap_label, names))
    node_count = len(labels)
    layers, routes = _assign_layers(adjacency)
    nodes_by_layer = [np.flatnonzero(np.equal(layers, layer)) for layer in range(max(layers) + 1)]
    sizes = np.zeros((len(layers), 2))
    sizes[:node_count] = list(map(_compute_node_size, labels))
    x = _compute_x_positions(nodes_by_layer, routes, sizes[:, 0])
    layer_heights = np.array([sizes[nodes, 1].max(initial=0) for nodes in nodes_by_layer])
    layer_y = layer_heights / 2 - np.cumsum(layer_heights + LAYER_SPACING)
    sizes[node_count:, 1] = layer_heights[layers[node_count:]]
    return GraphLayout(labels, sizes, np.column_stack([x, layer_y[layers]]), routes)


def _compute_port_position(layout: GraphLayout, route: list[int], end_index: int, adjacent_index: int) -> float:
    """Return the x position at which `route` attaches to the node `route[end_index]`.

    The edges at one side of a node are evenly spaced, in the order of the x positions of `route[adjacent_index]`.
    """
    node = route[end_index]
    incident_routes = [other for other in layout.edge_routes if other[end_index] == node]
    incident_routes.sort(key=lambda other: (layout.centres[other[adjacent_index], 0], other))
    relative_offset = (incident_routes.index(route) + 0.5) / len(incident_routes) - 0.5
    return layout.centres[node, 0] + relative_offset * PORT_WIDTH_FRACTION * layout.sizes[node, 0]


def build_edge_path(layout: GraphLayout, route: list[int]) -> Path:
    """Return the path along `route`: vertical within each layer, and a cubic Bézier curve between layers."""
    x = layout.centres[route, 0]
    x[0] = _compute_port_position(layout, route, 0, 1)
    x[-1] = _compute_port_position(layout, route, -1, -2)
    y = layout.centres[route, 1]
    node_heights = layout.sizes[route, 1]
    layer_heights = [layout.sizes[layout.centres[:, 1] == layer_y, 1].max() for layer_y in y]
    vertices = []
    codes = []
    for upper, lower in pairwise(range(len(route))):
        curve_start_y = y[upper] - layer_heights[upper] / 2
        curve_end_y = y[lower] + layer_heights[lower] / 2
        if lower == len(route) - 1:
            curve_end_y += ARROWHEAD_CLEARANCE
        control_y = (curve_start_y + curve_end_y) / 2
        vertices += [
            (x[upper], y[upper] - node_heights[upper] / 2),
            (x[upper], curve_start_y),
            (x[upper], control_y),
            (x[lower], control_y),
            (x[lower], curve_end_y),
            (x[lower], y[lower] + node_heights[lower] / 2),
        ]
        codes += [Path.LINETO if upper else Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO]
    return Path(vertices, codes)

"""Draw graphs at given node positions, using only matplotlib."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from recausal.graph.mixed_graph import get_directed_edges
from recausal.output.fonts import resolve_label_fonts
from recausal.output.style import DARK_GREY

DEFAULT_EDGE_STYLE: dict[str, Any] = {
    "mutation_scale": 11,
    "linewidth": 1.2,
    "color": DARK_GREY,
    "zorder": 3,
    "shrinkA": 1,
    "shrinkB": 1,
}


def circle_layout(node_count: int) -> np.ndarray:
    """Return evenly spaced positions on the unit circle, clockwise from the top, with shape (`node_count`, 2)."""
    angles = 2 * np.pi * np.arange(node_count) / node_count
    return np.column_stack([np.sin(angles), np.cos(angles)])


def configure_frameless_axes(axes: Axes, x_range: tuple[float, float], y_range: tuple[float, float]) -> Axes:
    """Set the limits of `axes`, remove its ticks and frame, and return it."""
    axes.set(xlim=x_range, ylim=y_range, xticks=[], yticks=[], frame_on=False)
    return axes


def draw_node(
    axes: Axes, label: str, position: Sequence[float], box_style: dict[str, Any] | None = None, **text_style: Any
) -> Text:
    """Draw `label` in a box centred on `position`, and return its artist.

    `box_style` and `text_style` override the default matplotlib properties of the box and of the text.
    """
    shape = "circle,pad=0.35" if len(label) <= 3 else "round,pad=0.4"
    default_box_style = {"boxstyle": shape, "facecolor": "#f4f4f4", "edgecolor": DARK_GREY, "linewidth": 0.8}
    box_style = default_box_style | (box_style or {})
    # Nodes have a lower zorder than edges, so their outlines are known when the edges are clipped to them.
    text_style = {"parse_math": False, "zorder": 2} | text_style
    return axes.text(position[0], position[1], label, ha="center", va="center", bbox=box_style, **text_style)


def draw_edge(
    axes: Axes, source: Text, target: Text, directed: bool = True, curvature: float = 0.0, **style: Any
) -> None:
    """Draw an edge between the outlines of the nodes `source` and `target`. `style` overrides `DEFAULT_EDGE_STYLE`."""
    patch = FancyArrowPatch(
        source.get_position(),
        target.get_position(),
        patchA=source.get_bbox_patch(),
        patchB=target.get_bbox_patch(),
        arrowstyle="-|>" if directed else "-",
        connectionstyle=f"arc3,rad={curvature}",
        **DEFAULT_EDGE_STYLE | style,
    )
    axes.add_artist(patch).set(in_layout=False, clip_on=False)


def draw_nodes(axes: Axes, names: Sequence[Hashable], positions: np.ndarray, margin: float = 0.3) -> list[Text]:
    """Draw one node per name, set the limits of `axes` to `margin` around `positions`, and return the artists."""
    x_range, y_range = zip(positions.min(axis=0) - margin, positions.max(axis=0) + margin)
    configure_frameless_axes(axes, x_range, y_range)
    labels, font_families, placeholder_legend = resolve_label_fonts(names)
    if placeholder_legend:  # Names that no installed font can render were replaced by column numbers.
        axes.set_xlabel("#n is the table's nth column")
    return [draw_node(axes, label, position, fontfamily=font_families) for label, position in zip(labels, positions)]


def draw_edges(axes: Axes, nodes: list[Text], adjacency: np.ndarray, **style: Any) -> None:
    """Draw the edges of `adjacency` between `nodes`, each undirected edge only once."""
    for cause, effect in np.argwhere(get_directed_edges(adjacency) | np.triu(adjacency)):
        draw_edge(axes, nodes[cause], nodes[effect], directed=not adjacency[effect, cause], **style)


def draw_graph(
    axes: Axes, names: Sequence[Hashable], adjacency: np.ndarray, positions: np.ndarray, margin: float = 0.3
) -> Axes:
    """Draw a graph on `axes`, and return `axes`.

    `adjacency` is a boolean matrix whose row is the cause; a pair with both entries set is an undirected edge.
    `positions` has shape (len(names), 2). `margin` is the padding around the nodes, in data coordinates.
    """
    nodes = draw_nodes(axes, names, positions, margin)
    draw_edges(axes, nodes, adjacency)
    return axes

"""The figure of a graph. Line width shows edge probability, colour shows sign, and undirected edges are dashed."""

import io
import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from recausal.output.fonts import resolve_label_fonts
from recausal.output.graph_layout import NODE_SPACING, GraphLayout, build_edge_path, compute_layout, wrap_label
from recausal.output.result import DiscoveryResult
from recausal.output.style import BLUE, DARK_GREY, GREY, RED, use_project_style

SIGN_COLOURS = {"rising": BLUE, "falling": RED, "neither": GREY}
SIGN_LABELS = {"rising": "rising (positive)", "falling": "falling (negative)", "neither": "neither (no trend)"}
NODE_COLOUR = "#eef3f7"
MIN_LINE_WIDTH_POINTS = 0.4
MAX_LINE_WIDTH_POINTS = 2.4
DEFAULT_LINE_WIDTH_POINTS = 1.0
LEGEND_COLUMN_COUNT = 3
LEGEND_WIDTH_INCHES = 4.3
LEGEND_LINE_HEIGHT_INCHES = 0.2
LEGEND_PROBABILITIES = (0.6, 0.99)
DEFAULT_DPI = 150
MAX_IMAGE_SIZE_PIXELS = 6000
UNDATED_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def _compute_line_width(edge_probability: float) -> float:
    """Return the width in points. Most edges have a high probability, so the fourth power resolves that range."""
    return MIN_LINE_WIDTH_POINTS + (MAX_LINE_WIDTH_POINTS - MIN_LINE_WIDTH_POINTS) * edge_probability**4


def _build_edge_style(edge: dict[str, Any], scale: float) -> dict[str, Any]:
    """Return the options of FancyArrowPatch for a row of the edge table."""
    line_width = _compute_line_width(edge["p_edge"]) if "p_edge" in edge else DEFAULT_LINE_WIDTH_POINTS
    return {
        "color": SIGN_COLOURS.get(edge.get("sign", ""), DARK_GREY),
        "linewidth": scale * line_width,
        "linestyle": "-" if edge["directed"] else (0, (5 / line_width, 3 / line_width)),
        "arrowstyle": "-|>" if edge["directed"] else "-",
        "mutation_scale": 10 * scale,
    }


def _build_legend_handles(edges: pd.DataFrame) -> list[Line2D]:
    """Return a legend entry for each line style that occurs in `edges`."""
    signs = set(edges.get("sign", ()))
    handles = [
        Line2D([], [], label=SIGN_LABELS[sign], color=colour, linewidth=2)
        for sign, colour in SIGN_COLOURS.items()
        if sign in signs
    ]
    if "p_edge" in edges and len(edges):
        for probability in LEGEND_PROBABILITIES:
            label = f"edge probability {probability:.0%}"
            handles.append(Line2D([], [], label=label, color=DARK_GREY, linewidth=_compute_line_width(probability)))
    if not edges["directed"].all():
        handles.append(
            Line2D([], [], label="undirected", color=DARK_GREY, linewidth=DEFAULT_LINE_WIDTH_POINTS, dashes=(5, 3))
        )
    return handles


def _compute_bounding_box(layout: GraphLayout, legend_line_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower left and upper right corners, in inches, of the graph with a legend below it."""
    lower_left = (layout.centres - layout.sizes / 2).min(axis=0) - NODE_SPACING
    upper_right = (layout.centres + layout.sizes / 2).max(axis=0) + NODE_SPACING
    legend_width = LEGEND_WIDTH_INCHES if legend_line_count else 0
    legend_height = LEGEND_LINE_HEIGHT_INCHES * legend_line_count
    side_margin = max(legend_width - (upper_right - lower_left)[0], 0) / 2
    return lower_left - (side_margin, legend_height), upper_right + np.array([side_margin, 0])


def _draw_nodes(axes: Axes, layout: GraphLayout, font_families: list[str], scale: float) -> None:
    for label, size, centre in zip(layout.labels, layout.sizes, layout.centres):
        box = FancyBboxPatch(centre - size / 2, size[0], size[1], boxstyle="round,pad=0,rounding_size=0.07")
        axes.add_artist(box).set(facecolor=NODE_COLOUR, edgecolor=DARK_GREY, linewidth=0.8 * scale)
        text = axes.text(centre[0], centre[1], label, ha="center", va="center", fontsize=9 * scale, parse_math=False)
        text.set_fontfamily(font_families)


def _draw_edges(axes: Axes, layout: GraphLayout, result: DiscoveryResult, scale: float) -> None:
    names = result.graph.names
    edge_by_pair = {frozenset((edge["cause"], edge["effect"])): edge for edge in result.edges.to_dict("records")}
    for route in layout.edge_routes:
        edge = edge_by_pair[frozenset((names[route[0]], names[route[-1]]))]
        axes.add_artist(FancyArrowPatch(path=build_edge_path(layout, route), **_build_edge_style(edge, scale)))


def draw_result_graph(result: DiscoveryResult, target: Figure | Axes, use_installed_fonts: bool = True) -> Axes:
    """Draw the graph and return its axes. A Figure `target` is resized to the graph; in Axes, the graph is scaled."""
    labels, font_families, legend_note = resolve_label_fonts(result.graph.names, use_installed_fonts)
    layout = compute_layout(result.graph.to_adjacency(), labels)
    legend_handles = _build_legend_handles(result.edges)
    legend_line_count = math.ceil(len(legend_handles) / LEGEND_COLUMN_COUNT) + (2 if legend_note else 0)
    lower_left, upper_right = _compute_bounding_box(layout, legend_line_count)
    graph_size = upper_right - lower_left
    if isinstance(target, Figure):
        target.set_size_inches(*graph_size)
        axes = target.add_axes((0, 0, 1, 1))
    else:
        axes = target
    scale = min(np.array(axes.bbox.size) / axes.figure.dpi / graph_size)
    axes.set(xlim=(lower_left[0], upper_right[0]), ylim=(lower_left[1], upper_right[1]), aspect="equal")
    axes.set_axis_off()
    _draw_nodes(axes, layout, font_families, scale)
    _draw_edges(axes, layout, result, scale)
    if legend_line_count:
        axes.legend(
            handles=legend_handles,
            title=wrap_label(legend_note, 55),
            loc="lower center",
            ncols=LEGEND_COLUMN_COUNT,
            fontsize=7 * scale,
            title_fontsize=7 * scale,
            frameon=False,
            columnspacing=1,
        )
    return axes


def render_figure(figure: Figure, image_format: str, dpi: float = DEFAULT_DPI) -> bytes:
    """Return `figure` as the content of an image file, without a timestamp."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # Glyphs can be missing only in an SVG, whose viewer renders the text with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=image_format, dpi=dpi, metadata=UNDATED_METADATA.get(image_format))
    return buffer.getvalue()


def render_graph_image(result: DiscoveryResult, image_format: str) -> bytes:
    """Return the figure of the graph in `image_format`, which is "png", "svg" or "pdf"."""
    with use_project_style(fixed_layout=True):
        figure = Figure()
        draw_result_graph(result, figure, use_installed_fonts=image_format != "svg")
        dpi = min(DEFAULT_DPI, MAX_IMAGE_SIZE_PIXELS / max(figure.get_size_inches()))
        return render_figure(figure, image_format, dpi)

"""Panel grids and edge-error drawings, shared by the figures of both papers."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from recausal.graph.mixed_graph import get_directed_edges
from recausal.output.style import BLUE, DARK_GREY, RED
from recausal.plotting.graphs import draw_edges, draw_nodes
from recausal.replication.artifacts.context import get_method_label

# Keyed by legend label, in drawing order.
EDGE_STYLES: dict[str, dict[str, Any]] = {
    "extra": {"color": BLUE, "linewidth": 0.6, "alpha": 0.6},
    "missed": {"color": DARK_GREY, "linewidth": 1.2, "linestyle": ":"},
    "right": {"color": DARK_GREY, "linewidth": 1.5},
    "reversed or undirected": {"color": RED, "linewidth": 2.2},
}


def create_panel_grid(
    panel_count: int, column_count: int, panel_size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `panel_count` axes in row-major order. `panel_size` is (width, height) in inches."""
    row_count = math.ceil(panel_count / column_count)
    panel_width, panel_height = panel_size
    figure = Figure((panel_width * column_count, panel_height * row_count + 0.8))
    return figure, [figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count)]


def format_panel_title(score_row: pd.Series) -> str:
    """Return the label of the method in `score_row`, noting a failed fit or the number of failed resamples."""
    label = get_method_label(score_row["method"])
    if isinstance(score_row["failure"], str):
        return f"{label}: failed"
    failed_resample_count = score_row.get("failed_resamples", 0)
    return f"{label}, {failed_resample_count:.0f} resamples failed" if failed_resample_count > 0 else label


def draw_edge_errors(
    axes: Axes, names: list[str], estimate: np.ndarray, truth: np.ndarray, positions: np.ndarray
) -> None:
    """Draw the adjacency matrix `estimate`, with each edge styled by its agreement with `truth`."""
    nodes = draw_nodes(axes, names, positions, margin=0.2)
    true_skeleton = truth | truth.T
    correct_edges = get_directed_edges(estimate) & truth
    edges_by_label = {
        "extra": estimate & ~true_skeleton,
        "missed": truth & ~(estimate | estimate.T),
        "right": correct_edges,
        "reversed or undirected": estimate & true_skeleton & ~correct_edges,
    }
    for label, style in EDGE_STYLES.items():
        draw_edges(axes, nodes, edges_by_label[label], **style)


def add_edge_error_legend(figure: Figure) -> Figure:
    """Add the legend of `draw_edge_errors` to `figure`, and return `figure`."""
    handles = [Line2D([], [], label=label, **style) for label, style in EDGE_STYLES.items()]
    figure.legend(handles=handles, loc="outside upper right", ncols=2)
    return figure

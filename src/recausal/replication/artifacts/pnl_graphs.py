"""Figures 3 and 4 of Uemura et al."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recausal.graph.metrics import compute_edit_distance
from recausal.plotting.graphs import circle_layout, draw_graph
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.panels import (
    add_edge_error_legend,
    create_panel_grid,
    draw_edge_errors,
    format_panel_title,
)
from recausal.replication.published import FMRI_GRAPHS, GSS_GRAPH, GSS_REFERENCE_GRAPH
from recausal.replication.stages.scores import parse_graph

FMRI_METHODS = ("abpnl", "resit-gam", "direct-lingam", "pnl-likelihood")  # the paper's three methods, and ours
# In a circular layout no edge crosses a node, and this order keeps most true edges short.
FMRI_NODE_ORDER = [4, 5, 1, 2, 3, 8, 7, 6, 10, 9]
GSS_NODE_POSITIONS = np.array([(-1, 0.9), (0, -1.1), (1, 0.9), (-1, -0.35), (1, -0.35), (0, 1.5)])


def _draw_fmri_graph(
    axes: Axes, score_row: pd.Series, estimate: np.ndarray, title: str, label_suffix: str = ""
) -> None:
    """Draw the errors of `estimate` against the true graph in `score_row`, labelled with the edit distance."""
    names = score_row["variables"]
    truth = score_row["truth"]
    positions = circle_layout(len(names))[np.argsort(FMRI_NODE_ORDER[: len(names)])]
    draw_edge_errors(axes, names, estimate, truth, positions)
    label = f"{score_row['setting']}: {compute_edit_distance(estimate, truth)}{label_suffix}"
    axes.set(title=title, xlabel=label, aspect="equal")


def plot_fmri_graphs(context: ArtifactContext) -> Figure:
    """Plot Figure 3: the published graph and each method's estimate for the first subsample of each simulation."""
    methods = [method for method in context.methods if method in FMRI_METHODS]
    settings = list(context.settings)
    edit_distances = context.summary.query("metric == 'edit_distance'").set_index(["setting", "method"])
    figure = Figure((3.2 * (len(methods) + 1), 3.6 * len(settings) + 0.8))
    axes_grid = figure.subplots(len(settings), len(methods) + 1, squeeze=False)
    for (published_axes, *method_axes), setting in zip(axes_grid, settings):
        if setting in FMRI_GRAPHS:
            score_row = context.get_first_replicate(setting, context.methods[0])
            published_graph = parse_graph(FMRI_GRAPHS[setting], len(score_row["variables"]))
            _draw_fmri_graph(published_axes, score_row, published_graph, "The paper's AbPNL")
        for axes, method in zip(method_axes, methods):
            score_row = context.get_first_replicate(setting, method)
            min_distance, max_distance = edit_distances.loc[(setting, method), ["least", "most"]]
            range_suffix = f" ({min_distance:.0f} to {max_distance:.0f})"
            _draw_fmri_graph(axes, score_row, score_row["graph"], format_panel_title(score_row), range_suffix)
    return add_edge_error_legend(figure)


def plot_gss_graphs(context: ArtifactContext) -> Figure:
    """Plot Figure 4: the published graph, each method's estimate and the reference graph of the survey."""
    node_count = len(GSS_NODE_POSITIONS)
    graphs_by_title = {
        "The paper's AbPNL": parse_graph(GSS_GRAPH, node_count),
        **{format_panel_title(score_row): score_row["graph"] for _, score_row in context.scores.iterrows()},
        "Sociologists (Duncan et al. 1972)": parse_graph(GSS_REFERENCE_GRAPH, node_count),
    }
    names = context.scores["variables"].iloc[0]
    labels = [f"x{number}: " + name.replace(" ", "\n") for number, name in enumerate(names, start=1)]
    figure, panels = create_panel_grid(len(graphs_by_title), column_count=4, panel_size=(3.3, 3.5))
    for axes, (title, adjacency) in zip(panels, graphs_by_title.items()):
        draw_graph(axes, labels, adjacency, GSS_NODE_POSITIONS, margin=0.55).set_title(title)
    return figure

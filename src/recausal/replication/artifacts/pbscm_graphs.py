"""Table 3 and Figure 4 of Xiang et al."""

import numpy as np
from matplotlib.figure import Figure

from recausal.plotting.graphs import circle_layout, draw_graph
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.frequencies import draw_frequency_heatmap
from recausal.replication.artifacts.panels import add_edge_error_legend, draw_edge_errors, format_panel_title
from recausal.replication.published import FOOTBALL_GRAPH
from recausal.replication.stages.scores import parse_graph

FOOTBALL_NODE_COUNT = 5


def plot_case_studies(context: ArtifactContext) -> Figure:
    """Plot Table 3: the true graph and each method's estimate for the first replicate of each case study."""
    methods = context.methods
    figure = Figure((2.1 * (len(methods) + 1), 2.3 * len(context.settings) + 0.8))
    axes_grid = figure.subplots(len(context.settings), len(methods) + 1, squeeze=False)
    for (truth_axes, *method_axes), setting in zip(axes_grid, context.settings):
        names, truth = context.get_first_replicate(setting, methods[0])[["variables", "truth"]]
        name_ranks = np.argsort(np.argsort(names))
        positions = circle_layout(len(names))[name_ranks]
        draw_graph(truth_axes, names, truth, positions, margin=0.2).set_title("True graph")
        for axes, method in zip(method_axes, methods):
            score_row = context.get_first_replicate(setting, method)
            draw_edge_errors(axes, names, score_row["graph"], truth, positions)
            axes.set_title(format_panel_title(score_row))
    return add_edge_error_legend(figure)


def plot_football_graphs(context: ArtifactContext) -> Figure:
    """Plot Figure 4: the published graph and each method's estimate, above its bootstrap edge frequencies."""
    methods = context.methods
    names = context.scores["variables"].iloc[0]
    positions = circle_layout(FOOTBALL_NODE_COUNT)
    published_graph = parse_graph(FOOTBALL_GRAPH, FOOTBALL_NODE_COUNT)
    bootstrap_scores = context.load_scores("football-bootstrap").set_index("method", drop=False)
    figure = Figure((2.3 * (len(methods) + 1), 5.6))
    graph_panels, heatmap_panels = figure.subplots(2, len(methods) + 1)
    draw_graph(graph_panels[0], names, published_graph, positions).set_title("The slides' PGF")
    heatmap_panels[0].set_axis_off()
    for graph_axes, heatmap_axes, method in zip(graph_panels[1:], heatmap_panels[1:], methods):
        score_row = context.get_first_replicate("football", method)
        draw_graph(graph_axes, names, score_row["graph"], positions).set_title(format_panel_title(score_row))
        if method not in bootstrap_scores.index:
            continue
        bootstrap_row = bootstrap_scores.loc[method]
        draw_frequency_heatmap(heatmap_axes, bootstrap_row, published_graph)
        if failure_count := bootstrap_row.get("failed_resamples"):  # NaN if the whole bootstrap failed
            label = f"{failure_count:.0f} resamples failed" if failure_count > 0 else "The bootstrap failed"
            heatmap_axes.set_xlabel(label)
    return figure

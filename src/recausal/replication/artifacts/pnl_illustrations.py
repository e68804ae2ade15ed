"""Figures 1 and 2 of Uemura et al."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure, SubFigure

from recausal.output.style import BLUE, GREY
from recausal.plotting.graphs import circle_layout, configure_frameless_axes, draw_edge, draw_graph, draw_node
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.stages.problems import generate_replicate_problem


def plot_network_architecture(context: ArtifactContext) -> Figure:
    """Plot Figure 1: the variables, networks and losses of the bivariate AbPNL model."""
    figure = Figure((7.5, 3.6))
    axes = configure_frameless_axes(figure.subplots(), (-0.4, 5.5), (-0.9, 2.3))
    variable_box = {"boxstyle": "circle,pad=0.5"}
    network_box = {"boxstyle": "square,pad=0.6", "facecolor": "#dcebf5"}
    loss_box = {"boxstyle": "square,pad=0.6", "linestyle": ":", "facecolor": "white"}
    node_specs = {
        "x": ("$x$", (0, 1.2), variable_box),
        "f": (r"$\hat f$", (1.2, 1.2), network_box),
        "e": ("$e$", (2.6, 1.2), variable_box),
        "y": ("$y$", (0, 0.2), variable_box),
        "h": (r"$\hat h$", (1.2, 0.2), network_box),
        "g": (r"$\hat g$", (3.6, 0.2), network_box),
        "r": (r"$\tilde y$", (5, 0.2), variable_box),
        "L1": (r"$\mathcal{L}_1 = \mathrm{HSIC}(x, e)$", (1.3, 2.05), loss_box),
        "L2": (r"$\mathcal{L}_2 = \mathrm{mean}\,|y - \tilde y|^2$", (2.5, -0.65), loss_box),
    }
    nodes = {
        key: draw_node(axes, label, position, box_style, fontsize=12, parse_math=True)
        for key, (label, position, box_style) in node_specs.items()
    }
    for source, target in [("x", "f"), ("f", "e"), ("y", "h"), ("h", "e"), ("h", "g"), ("g", "r")]:
        draw_edge(axes, nodes[source], nodes[target])
    for source, target in [("x", "L1"), ("e", "L1"), ("y", "L2"), ("r", "L2")]:
        draw_edge(axes, nodes[source], nodes[target], directed=False, linestyle=":", color=GREY)
    axes.text(2.2, 1.27, "−", fontsize=14)
    axes.text(2.3, 0.8, "+", fontsize=14)
    return figure


def _draw_scatter_matrix(subfigure: SubFigure, data: pd.DataFrame) -> None:
    """Draw a scatter plot of each pair of columns of `data`, with kernel density estimates on the diagonal."""
    names = list(data.columns)
    axes_grid = subfigure.subplots(len(names), len(names), sharex="col")
    for axes_row, y_name in zip(axes_grid, names):
        for axes, x_name in zip(axes_row, names):
            if x_name == y_name:
                sns.kdeplot(x=data[x_name], ax=axes, color=BLUE, fill=True)
            else:
                axes.plot(data[x_name], data[y_name], ".", ms=1.5, alpha=0.35, color=BLUE, rasterized=True)
            x_label = x_name if y_name == names[-1] else ""
            y_label = y_name if x_name == names[0] else ""
            axes.set(xlabel=x_label, ylabel=y_label, yticks=[])


def plot_example_problems(context: ArtifactContext) -> Figure:
    """Plot Figure 2: the true graph and the scatter matrix of the first replicate of each setting."""
    figure = Figure((8.5, 5.2 * len(context.settings)))
    subfigure_grid = figure.subfigures(len(context.settings), 2, width_ratios=(1, 2), squeeze=False)
    for (graph_subfigure, data_subfigure), (setting, options) in zip(subfigure_grid, context.settings.items()):
        data, truth = generate_replicate_problem(context.seed, context.experiment, setting, 0, options)
        assert truth is not None
        names = list(data.columns)
        graph_axes = draw_graph(graph_subfigure.subplots(), names, truth, circle_layout(len(names)))
        graph_axes.set(title=setting.capitalize(), aspect=1)
        _draw_scatter_matrix(data_subfigure, data)
    return figure

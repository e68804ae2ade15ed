"""The table and the figure of a user-defined experiment."""

from matplotlib.figure import Figure

from recausal.output.graph_layout import wrap_label
from recausal.plotting.graphs import circle_layout, draw_graph
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.panels import create_panel_grid, format_panel_title
from recausal.replication.artifacts.tables import TableArtifact, join_published_values, pivot_entries


def build_comparison_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the accuracy and runtime of each method, with one column per setting."""
    entries = join_published_values(context, ["edit_distance", "shd", "f1", "seconds"])
    return pivot_entries(entries, {setting: setting for setting in context.settings})


def plot_estimated_graphs(context: ArtifactContext) -> Figure:
    """Plot the true graph, if known, and each method's estimate for the first replicate of each setting."""
    graphs = []  # (title, variable names, adjacency matrix)
    for setting in context.settings:
        score_rows = [context.get_first_replicate(setting, method) for method in context.methods]
        if (truth := score_rows[0].get("truth")) is not None:
            graphs.append((f"{setting}: true graph", score_rows[0]["variables"], truth))
        graphs += [(f"{setting}: {format_panel_title(row)}", row["variables"], row["graph"]) for row in score_rows]
    max_node_count = max(len(names) for _, names, _ in graphs)
    panel_width = max(3.5, 0.5 * max_node_count)
    figure, panels = create_panel_grid(len(graphs), min(3, len(graphs)), (panel_width, panel_width))
    for axes, (title, names, adjacency) in zip(panels, graphs):
        labels = [wrap_label(name, 12) for name in names]
        draw_graph(axes, labels, adjacency, circle_layout(len(names)), margin=0.4).set_title(title)
    return figure

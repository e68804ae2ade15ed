"""Heat maps of bootstrap edge frequencies."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from recausal.output.style import DARK_GREY, RED, SKY_BLUE
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.panels import create_panel_grid, format_panel_title

FREQUENCY_COLORMAP = sns.light_palette(SKY_BLUE, as_cmap=True)


def draw_frequency_heatmap(axes: Axes, score_row: pd.Series, reference_adjacency: np.ndarray | None) -> None:
    """Draw the edge frequencies in `score_row` as percentages, and circle the edges of `reference_adjacency`."""
    names = score_row["variables"]
    frequencies = score_row.get("frequencies")
    if not isinstance(frequencies, np.ndarray):  # The bootstrap failed.
        frequencies = np.zeros(score_row["graph"].shape)
    percentages = pd.DataFrame(100 * frequencies, names, names)
    sns.heatmap(
        percentages,
        annot=percentages.map(lambda percentage: f"{percentage:.0f}" if percentage else ""),
        annot_kws={"size": 8, "color": DARK_GREY},
        fmt="",
        mask=np.eye(len(names)),
        cmap=FREQUENCY_COLORMAP,
        vmin=0,
        vmax=100,
        cbar=False,
        square=True,
        xticklabels=1,
        yticklabels=1,
        ax=axes,
    )
    axes.tick_params(length=0, labelsize=8, axis="both")
    axes.tick_params(axis="y", rotation=0)
    if reference_adjacency is not None:
        for cause, effect in np.argwhere(reference_adjacency):
            axes.add_patch(Circle((effect + 0.5, cause + 0.5), 0.45, fill=False, edgecolor=RED, linewidth=1.2))


def plot_edge_frequencies(context: ArtifactContext) -> Figure:
    """Plot one heat map of edge frequencies per setting and method."""
    scores = context.scores[context.scores["method"].isin(context.methods)]
    has_multiple_settings = len(context.settings) > 1
    panel_size = (4.0, 4.0) if has_multiple_settings else (3.9, 3.7)
    figure, panels = create_panel_grid(len(scores), column_count=3, panel_size=panel_size)
    for axes, (_, score_row) in zip(panels, scores.iterrows()):
        draw_frequency_heatmap(axes, score_row, score_row.get("truth"))
        title_prefix = f"{score_row['setting']}: " if has_multiple_settings else ""
        axes.set_title(title_prefix + format_panel_title(score_row))
    return figure

"""Robustness of all methods, and accuracy of the likelihood estimators, on generators other than the papers'."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from recausal.output.style import DARK_GREY, ORANGE
from recausal.replication.artifacts.context import METRIC_LABELS, ArtifactContext, get_method_label
from recausal.replication.artifacts.tables import (
    TableArtifact,
    format_entry,
    format_setting_name,
    join_published_values,
)


def plot_edit_distances(context: ArtifactContext) -> Figure:
    """Plot a heat map of the mean edit distance by setting and method."""
    entries = context.summary.query("metric == 'edit_distance'")

    def pivot_column(column: str) -> pd.DataFrame:
        table = entries.pivot(index="setting", columns="method", values=column)
        table = table.loc[list(context.settings), entries["method"].unique()]
        return table.rename(index=format_setting_name, columns=get_method_label)

    means = pivot_column("ours")
    failure_markers = pivot_column("failures").map(lambda failure_count: "*" if failure_count else "")
    figure = Figure((9.5, 0.36 * len(means) + 1.6))
    axes = sns.heatmap(
        means,
        annot=means.map("{:.2f}".format) + failure_markers,
        annot_kws={"color": DARK_GREY},
        fmt="",
        cmap=sns.light_palette(ORANGE, as_cmap=True),
        vmin=0,
        cbar=False,
        linewidths=1,
        ax=figure.subplots(),
    )
    axes.set_xticklabels([label.replace(" (", "\n(") for label in means.columns], rotation=0)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, rotation=0)
    axes.set(xlabel="", ylabel="")
    return figure


def _build_accuracy_table(context: ArtifactContext, metrics: list[str]) -> TableArtifact:
    """Tabulate the experiment's first method, with one row per setting and one column per metric in `metrics`."""
    entries = join_published_values(context, metrics).query(f"method == {context.methods[0]!r}")
    formatted_entries = entries.assign(text=[format_entry(entry) for entry in entries.itertuples()])
    display_table = formatted_entries.pivot(index="setting", columns="metric", values="text")
    display_table = display_table.loc[list(context.settings), metrics]
    display_table = display_table.rename(index=format_setting_name, columns=METRIC_LABELS)
    return TableArtifact(entries, display_table.rename_axis(index="Setting", columns=None).reset_index())


def build_continuous_accuracy_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the accuracy of the post-nonlinear likelihood estimator."""
    return _build_accuracy_table(context, ["edit_distance", "reversed_edges", "undirected_edges"])


def build_count_accuracy_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the accuracy of the branching likelihood estimator."""
    return _build_accuracy_table(context, ["f1", "shd", "orientable_shd", "undirected_edges"])

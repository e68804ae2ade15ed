"""The headline figure: published and replicated errors, compared with those of the project's estimators."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from recausal.output.style import BLUE, GREY, ORANGE
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.published import read_published_values
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD


class HeadlinePanel(NamedTuple):
    """The source of the values in one panel of the headline figure."""

    published_table: str
    experiment: str
    setting: str
    metric: str
    paper_method: str
    project_method: str


PNL_METRIC_AND_METHODS = ("edit_distance", "abpnl", "pnl-likelihood")
PBSCM_METRIC_AND_METHODS = ("shd", "pgf", "pbscm-likelihood")
HEADLINE_PANELS = {
    "Linear, 4 variables": HeadlinePanel("pnl-table-1", "pnl-4", "linear", *PNL_METRIC_AND_METHODS),
    "Nonlinear, 4 variables": HeadlinePanel("pnl-table-1", "pnl-4", "nonlinear", *PNL_METRIC_AND_METHODS),
    "Linear, 15 variables": HeadlinePanel("pnl-table-3", "pnl-15", "linear", *PNL_METRIC_AND_METHODS),
    "Nonlinear, 15 variables": HeadlinePanel("pnl-table-3", "pnl-15", "nonlinear", *PNL_METRIC_AND_METHODS),
    "Counts, 10 variables": HeadlinePanel("pbscm-table-1", "pbscm", "default", *PBSCM_METRIC_AND_METHODS),
}
KEY_COLUMNS = ["setting", "method", "metric"]


def _load_panel_values(context: ArtifactContext, panel: HeadlinePanel) -> pd.DataFrame:
    """Return one row per bar of `panel`: its label, mean and 95% confidence limits (NaN if the method was not run)."""
    published_values = read_published_values(panel.published_table).set_index(KEY_COLUMNS)
    published = published_values.loc[panel.setting, panel.paper_method, panel.metric]
    half_width = 1.96 * published["paper_sd"] / np.sqrt(published["paper_problems"])
    rows = [("Published", published["paper"], published["paper"] - half_width, published["paper"] + half_width)]
    summary = context.load_summary(panel.experiment).set_index(KEY_COLUMNS)[["ours", "low", "high"]]
    methods_by_label = {
        "Replicated": panel.paper_method,
        "Empty graph": EMPTY_GRAPH_METHOD,
        "Our estimator": panel.project_method,
    }
    for label, method in methods_by_label.items():
        mean, low, high = summary.reindex([(panel.setting, method, panel.metric)]).iloc[0]
        rows.append((label, mean, low, high))
    return pd.DataFrame(rows, columns=["label", "mean", "low", "high"])


def plot_mean_errors(context: ArtifactContext) -> Figure:
    """Plot a bar chart of mean errors with 95% confidence intervals for each of `HEADLINE_PANELS`."""
    figure = Figure((12, 2.7))
    for axes, (title, panel) in zip(figure.subplots(1, len(HEADLINE_PANELS), sharey=True), HEADLINE_PANELS.items()):
        values = _load_panel_values(context, panel)
        error_bars = np.abs(values[["low", "high"]].to_numpy().T - values["mean"].to_numpy())
        bars = axes.barh(values["label"], values["mean"], xerr=error_bars, color=[GREY, ORANGE, "#dddddd", BLUE])
        axes.bar_label(bars, fmt="%.2f", padding=3)
        axes.set(title=title, xlim=(0, 1.3 * values["high"].max()), ylim=(len(values) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)
    return figure

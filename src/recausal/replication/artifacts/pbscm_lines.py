"""Line plots of the count methods' scores against one generator option."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recausal.replication.artifacts.context import METRIC_LABELS, ArtifactContext, get_method_label
from recausal.replication.artifacts.pbscm_tables import SWEEP_OPTION_LABELS, get_sweep_values
from recausal.replication.published import read_published_values

MARKERS = "osD^vP*X"


def _draw_metric_lines(
    axes: Axes, context: ArtifactContext, metric: str, x_by_setting: dict[str, float], published: pd.DataFrame | None
) -> None:
    """Draw each method's mean `metric` with its 95% confidence band, and any `published` means as dotted lines."""
    settings = list(x_by_setting)
    x_values = list(x_by_setting.values())
    for method_index, method in enumerate(context.methods):
        query = f"method == {method!r} and metric == {metric!r}"
        summary = context.summary.query(query).set_index("setting").reindex(settings)
        color = f"C{method_index}"
        marker = MARKERS[method_index % len(MARKERS)]
        axes.plot(x_values, summary["ours"], color=color, marker=marker, markersize=4, label=get_method_label(method))
        axes.fill_between(x_values, summary["low"], summary["high"], color=color, alpha=0.15, linewidth=0)
        if published is not None:
            published_means = published.query(query).set_index("setting").reindex(settings)["paper"]
            axes.plot(x_values, published_means, ":", color=color, marker=marker, markersize=4, markerfacecolor="white")
    axes.set_ylabel(METRIC_LABELS[metric])


def _add_legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def plot_rate_and_sample_size_sweeps(context: ArtifactContext) -> Figure:
    """Plot F1 and SHD against the average in-degree (Table 1 of Xiang et al.) and the sample size (Table 2)."""
    figure = Figure((10.5, 7))
    for axes_row, metric in zip(figure.subplots(2, 2, sharey="row"), ("f1", "shd")):
        for axes, option, table_name in zip(axes_row, SWEEP_OPTION_LABELS, ("pbscm-table-1", "pbscm-table-2")):
            x_by_setting = get_sweep_values(context, option)
            _draw_metric_lines(axes, context, metric, x_by_setting, read_published_values(table_name))
            axes.set(xlabel=SWEEP_OPTION_LABELS[option], xticks=list(x_by_setting.values()))
    return _add_legend(figure)


def plot_noise_sweep(context: ArtifactContext) -> Figure:
    """Plot F1, SHD and the PGF method's smallest effective sample size against the noise mean."""
    figure = Figure((12.5, 4))
    noise_mean_by_setting = {setting: options["noise_mean"] for setting, options in context.settings.items()}
    noise_means = list(noise_mean_by_setting.values())
    panels = figure.subplots(1, 3)
    for axes, metric in zip(panels, ("f1", "shd", "effective_rows")):
        _draw_metric_lines(axes, context, metric, noise_mean_by_setting, published=None)
        axes.set(xlabel="Noise mean", xscale="log")
        axes.set_xticks(noise_means, [f"{noise_mean:g}" for noise_mean in noise_means])
    sample_size_axes = panels[-1]
    sample_size_axes.set(yscale="log", ylabel="PGF's smallest effective sample")
    sample_size_axes.yaxis.set(major_formatter="{x:,.0f}", minor_formatter="")
    return _add_legend(figure)

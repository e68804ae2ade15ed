"""Compare the variants of `make sensitivity` with the published tables.

A variant is one choice of the settings that a paper does not state. An entry is one published value, paired with one
variant's result.
"""

from inspect import signature

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from recausal.datasets.generators.branching import generate_branching_problem
from recausal.methods.abpnl.estimator import AbPNL
from recausal.output.style import BLUE, DARK_GREY, GREY, ORANGE, SKY_BLUE
from recausal.replication.artifacts.context import METRIC_LABELS, ArtifactContext, get_method_label
from recausal.replication.artifacts.tables import TableArtifact, TableEntry
from recausal.replication.equivalence_tests import (
    SIGNIFICANCE_LEVEL,
    compute_equivalence_margin,
    is_significantly_different,
    is_worse,
)
from recausal.replication.published import read_unique_published_values
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD

PNL_TABLE_BY_EXPERIMENT = {
    "screen-4": "pnl-table-1",
    "screen-sim1": "pnl-table-2",
    "finals-15": "pnl-table-3",
    "finals-sim2": "pnl-table-2",
}
DIFFERENCE_COLORS = [SKY_BLUE, "white", ORANGE]
DIFFERENCE_COLORMAP = LinearSegmentedColormap.from_list("difference", DIFFERENCE_COLORS).with_extremes(bad="#eeeeee")
MAX_COLORMAP_STD = 3  # The colormap saturates at this many standard deviations.


def _describe_abpnl_variant(options: dict) -> str:
    """Return the label of the variant with the AbPNL settings `options`."""
    estimator = AbPNL(**options)
    label_parts = [
        "scaled" if estimator.standardise else "raw",
        f"rate {estimator.learning_rate:g}",
        f"{estimator.epochs} epochs",
    ]
    if not estimator.shared_batches:
        label_parts.append("separate batches")
    if estimator.best_first:
        label_parts.append("best first")
    return ", ".join(label_parts)


def _describe_generator_variant(options: dict) -> str:
    """Return the label of the variant that passes `options` to `generate_branching_problem`."""
    parameters = signature(generate_branching_problem).parameters
    options = {name: parameter.default for name, parameter in parameters.items()} | options
    min_alpha, max_alpha = options["alpha"]
    noise_mean = options["noise_mean"]
    noise_range = f"{noise_mean / 2:g}–{1.5 * noise_mean:g}"
    return f"alpha {min_alpha:g}–{max_alpha:g}, noise {noise_range}, {options['graphs']} graphs"


def _is_reproduced(entry: TableEntry) -> bool:
    """Return whether our mean is within the equivalence margin or, for a single published run, our range covers it."""
    if entry.paper_problems == 1:
        return entry.least <= entry.paper <= entry.most
    return abs(entry.ours - entry.paper) <= compute_equivalence_margin(entry)


def add_standardised_differences(entries: pd.DataFrame) -> pd.DataFrame:
    """Return `entries` with three more stored columns.

    - `gap`: the standardised difference from the published mean, positive if ours is worse. The unit is the published
      standard deviation or, for a single published run, the mean of our standard deviations over the variants.
    - `differs`: whether Welch's test rejects, with Bonferroni's correction over the variant's entries.
    - `given`: whether the variant reproduces the published value.
    """
    stds = entries["paper_sd"].fillna(entries.groupby(["method", "column"])["sd"].transform("mean"))
    signs = [1 if is_worse(entry) else -1 for entry in entries.itertuples()]
    significance_levels = SIGNIFICANCE_LEVEL / entries.groupby("variant")["ours"].transform("size")
    return entries.assign(
        gap=signs * (entries["ours"] - entries["paper"]).abs() / stds,
        differs=list(map(is_significantly_different, entries.itertuples(), significance_levels)),
        given=list(map(_is_reproduced, entries.itertuples())),
    )


def _load_pnl_entries(context: ArtifactContext) -> pd.DataFrame:
    """Return the entries of the AbPNL variants. `column` is the label of an entry's heat map column."""
    published = read_unique_published_values().query("method == 'abpnl'")
    experiment_entries = []
    for experiment in context.spec.experiments:
        summary = context.load_summary(experiment).query(f"method != {EMPTY_GRAPH_METHOD!r}")
        variants = [_describe_abpnl_variant(context.options_by_method[method]) for method in summary["method"]]
        published_table = published[published["exhibit"] == PNL_TABLE_BY_EXPERIMENT[experiment]]
        entries = published_table.merge(summary.assign(variant=variants, method="abpnl"))
        size_label = "" if "sim" in experiment else f"\n{experiment.rpartition('-')[2]} variables"
        metric_labels = entries["metric"].str.partition("_")[0]
        experiment_entries.append(entries.assign(column=entries["setting"] + size_label + "\n" + metric_labels))
    return add_standardised_differences(pd.concat(experiment_entries, ignore_index=True))


def _load_pbscm_entries(context: ArtifactContext) -> pd.DataFrame:
    """Return the entries of the generator variants. `column` is the label of an entry's heat map column."""
    published = read_unique_published_values().query("metric in ['f1', 'shd']").sort_values("metric", kind="stable")
    experiment_entries = []
    for experiment in context.spec.experiments:
        variant = _describe_generator_variant(context.settings_by_experiment[experiment]["default"])
        experiment_entries.append(published.merge(context.load_summary(experiment)).assign(variant=variant))
    entries = pd.concat(experiment_entries, ignore_index=True)
    setting_labels = entries["setting"].str.replace(r"rate-|rows-", "", regex=True).str.replace("000$", "k", regex=True)
    setting_labels = setting_labels.replace("default", "3.0")  # the default in-degree
    column_labels = setting_labels + "\n" + entries["metric"].map(METRIC_LABELS)
    return add_standardised_differences(entries.assign(column=column_labels))


def rank_variants(entries: pd.DataFrame) -> pd.DataFrame:
    """Return one row per variant, in increasing order of `common`.

    `common` is the mean absolute standardised difference over the published values for which every variant was run.
    `overall` is the same mean over all published values, or NaN if the variant was not run for all of them.
    The first row of `entries` must belong to the variant that the replication reports.
    """
    entries = entries.assign(absolute_difference=entries["gap"].abs())
    variant_counts = entries.groupby(["method", "column"])["variant"].transform("size")
    common_entries = entries[variant_counts == entries["variant"].nunique()]
    ranking = entries.groupby("variant").agg(
        entry_count=("gap", "size"),
        reproduced_count=("given", "sum"),
        differing_count=("differs", "sum"),
        overall=("absolute_difference", "mean"),
    )
    ranking["common"] = common_entries.groupby("variant")["absolute_difference"].mean()
    ranking["overall"] = ranking["overall"].where(ranking["entry_count"] == ranking["entry_count"].max())
    ranking["is_reported"] = ranking.index == entries["variant"].iloc[0]
    return ranking.sort_values("common")


def summarise_ranking(ranking: pd.DataFrame) -> str:
    """Return a summary of which variants in `ranking` reproduce every published value, and which is the closest."""
    complete_variants = ranking.dropna(subset="overall")
    if reproducing_variants := list(complete_variants.query("reproduced_count == entry_count").index):
        lines = [f"These reproduce all the tables: {'; '.join(reproducing_variants)}."]
    else:
        max_reproduced_count = complete_variants["reproduced_count"].max()
        lines = [f"No setting reproduces all the tables: the best reproduces {max_reproduced_count} of their entries."]
        if unrejected_variants := list(complete_variants.query("differing_count == 0").index):
            lines.append(f"Not rejected at this sample size: {'; '.join(unrejected_variants)}.")
    return "\n".join([*lines, f"Closest overall: {complete_variants['overall'].idxmin()}."])


def _format_variant_labels(ranking: pd.DataFrame) -> list[str]:
    return [f"{row.Index} (reported)" if row.is_reported else row.Index for row in ranking.itertuples()]


def _draw_difference_heatmap(axes: Axes, entries: pd.DataFrame, ranking: pd.DataFrame) -> None:
    """Draw the published values in row 0, and below them each variant's means, coloured by standardised difference."""
    column_labels = list(entries["column"].unique())
    differences = entries.pivot(index="variant", columns="column", values="gap").loc[ranking.index, column_labels]
    color_values = np.vstack([np.full(len(column_labels), np.nan), differences])
    axes.imshow(color_values, cmap=DIFFERENCE_COLORMAP, vmin=-MAX_COLORMAP_STD, vmax=MAX_COLORMAP_STD, aspect="auto")

    def draw_value(entry: TableEntry, value: float, row_index: int, column_label: str, suffix: str = "") -> None:
        decimal_count = 1 if entry.paper >= 3 or entry.paper_problems == 1 else 2
        text = f"{value:.{decimal_count}f}{suffix}"
        weight = "bold" if row_index == 0 else "normal"
        column_index = column_labels.index(column_label)
        axes.text(column_index, row_index, text, ha="center", va="center", color=DARK_GREY, size=8, weight=weight)

    for entry in entries.drop_duplicates("column").itertuples():
        draw_value(entry, entry.paper, 0, entry.column)
    for entry in entries.itertuples():
        row_index = 1 + ranking.index.get_loc(entry.variant)
        draw_value(entry, entry.ours, row_index, entry.column, suffix="*" if entry.differs else "")
    axes.set_yticks(range(len(color_values)), ["Published", *_format_variant_labels(ranking)])
    axes.set_xticks(range(len(column_labels)), column_labels, size=8)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_mean_differences(axes: Axes, ranking: pd.DataFrame) -> None:
    """Draw each variant's mean absolute standardised difference as a bar, aligned with its heat map row."""
    colors = np.where(ranking["is_reported"], BLUE, GREY)
    bars = axes.barh(1 + np.arange(len(ranking)), ranking["common"], color=colors)
    labels = []
    for row in ranking.itertuples():
        overall_suffix = f", overall {row.overall:.2f}" if abs(row.overall - row.common) > 1e-9 else ""
        labels.append(f"{row.common:.2f}{overall_suffix}; reproduces {row.reproduced_count} of {row.entry_count}")
    axes.bar_label(bars, labels, padding=3, size=8)
    axes.set(title="Mean absolute standardised difference", xlim=(0, 2.4 * ranking["common"].max()))
    axes.tick_params(axis="y", length=0)


def plot_pnl_sensitivity(context: ArtifactContext) -> Figure:
    """Plot the differences of the AbPNL variants from the published values, and their means."""
    entries = _load_pnl_entries(context)
    ranking = rank_variants(entries)
    figure = Figure((16, 0.3 * len(ranking) + 2.6))
    heatmap_axes, bar_axes = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    _draw_mean_differences(bar_axes, ranking)
    _draw_difference_heatmap(heatmap_axes, entries, ranking)
    heatmap_axes.set_title(summarise_ranking(ranking), weight="normal")
    return figure


def plot_pbscm_sensitivity(context: ArtifactContext) -> Figure:
    """Plot the differences of the generator variants from the published values per method, and their means."""
    entries = _load_pbscm_entries(context)
    ranking = rank_variants(entries)
    figure = Figure((16, 0.72 * len(ranking) + 5))
    bar_axes, *panels = figure.subplots(3, 2, sharey=True).flat
    _draw_mean_differences(bar_axes, ranking)
    bar_axes.set_title(f"{summarise_ranking(ranking)}\n\n{bar_axes.get_title()}", weight="normal")
    for axes, (method, method_entries) in zip(panels, entries.groupby("method", sort=False)):
        _draw_difference_heatmap(axes, method_entries, ranking)
        axes.set_title(get_method_label(method))
    return figure


def _build_ranking_table(entries: pd.DataFrame) -> TableArtifact:
    """Tabulate the ranking of the variants in `entries`."""
    ranking = rank_variants(entries)
    formatted_columns = {
        "Setting": _format_variant_labels(ranking),
        "Mean absolute difference in common entries": ranking["common"].map("{:.2f}".format),
        "In all entries": ranking["overall"].map("{:.2f}".format, na_action="ignore").fillna(""),
        "Cells": ranking["entry_count"].map(str),
        "Reproduced": ranking["reproduced_count"].map(str),
        "Differing": ranking["differing_count"].map(str),
    }
    return TableArtifact(entries.drop(columns="column"), pd.DataFrame(formatted_columns))


def build_pnl_sensitivity_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the AbPNL variants by their distance from the published values."""
    return _build_ranking_table(_load_pnl_entries(context))


def build_pbscm_sensitivity_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate the generator variants by their distance from the published values."""
    return _build_ranking_table(_load_pbscm_entries(context))

"""Format tables of replicated and published values, and write them as CSV, Markdown and LaTeX."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple, Protocol

import pandas as pd

from recausal.replication.artifacts.context import METRIC_LABELS, ArtifactContext, get_method_label
from recausal.replication.equivalence_tests import ComparedEntry
from recausal.replication.published import read_published_values

LATEX_REPLACEMENTS = {"±": r"$\pm$", "α": r"$\alpha$", "–": "--"}


class TableArtifact(NamedTuple):
    """A table in numeric and in formatted form."""

    entries: pd.DataFrame  # long format, written to CSV
    display_table: pd.DataFrame  # formatted strings, written to Markdown and LaTeX


class TableEntry(ComparedEntry, Protocol):
    """A row of `join_published_values`, as `itertuples` yields it. A published value may be NaN."""

    least: float  # minimum over our problems
    most: float  # maximum over our problems


def join_published_values(
    context: ArtifactContext, metrics: Sequence[str], settings: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return the summary rows for `metrics` and `settings` (default: all), left-joined with the published values."""
    summary = context.summary
    summary = summary[summary["setting"].isin(settings or context.settings)]
    entries = select_metrics(summary, metrics)
    return entries.merge(read_published_values(context.name), how="left", on=["setting", "method", "metric"])


def select_metrics(summary: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """Return the rows of `summary` for `metrics`, in the order of `metrics`."""
    return pd.concat(summary[summary["metric"] == metric] for metric in metrics)


def format_setting_name(setting: str) -> str:
    """Return the display label of `setting`."""
    return setting.replace("-", " ")


def format_mean_and_std(mean: float, std: float) -> str:
    """Return "mean ± std", or only the mean if `std` is NaN."""
    decimal_count = 0 if mean >= 1000 else 2
    std_suffix = f" ± {std:.{decimal_count}f}" if pd.notna(std) else ""
    return f"{mean:.{decimal_count}f}{std_suffix}"


def format_failure_count(failure_count: int) -> str:
    """Return the suffix " (n failed)", or an empty string if `failure_count` is 0."""
    return f" ({failure_count} failed)" if failure_count else ""


def format_entry(entry: TableEntry) -> str:
    """Return our mean and standard deviation, followed by any published ones in brackets and any failure count."""
    published_suffix = f" [{format_mean_and_std(entry.paper, entry.paper_sd)}]" if pd.notna(entry.paper) else ""
    return format_mean_and_std(entry.ours, entry.sd) + published_suffix + format_failure_count(entry.failures)


def pivot_entries(
    entries: pd.DataFrame, headings: dict[str, str], formatter: Callable[[TableEntry], str] = format_entry
) -> TableArtifact:
    """Pivot `entries` to one row per metric and method and one column per setting.

    `headings` maps the settings to display to their column headings, in column order.
    """
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for _, metric_entries in entries.groupby("metric", sort=False):
        for entry in metric_entries.itertuples():
            row = rows.setdefault((METRIC_LABELS[entry.metric], get_method_label(entry.method)), {})
            row[entry.setting] = formatter(entry)
    display_table = pd.DataFrame.from_dict(rows, orient="index")
    settings = [setting for setting in headings if setting in display_table]
    display_table = display_table[settings].rename(columns=headings).fillna("")
    return TableArtifact(entries, display_table.rename_axis(["Metric", "Method"]).reset_index())


def build_table(context: ArtifactContext) -> tuple[TableArtifact, str]:
    """Return the table that `context` names, and its caption with the problem counts and any scale warning."""
    builder = resolve_name(context.spec.qualified_builder_name)
    table = builder(context)
    problem_counts = " or ".join(map(str, sorted(set(table.entries["problems"]))))
    caption = f"{context.spec.caption} Problems per entry: {problem_counts}. {context.scale_warning}"
    return table, caption.strip()


def write_table(context: ArtifactContext, csv_path: Path, markdown_path: Path, latex_path: Path) -> None:
    """Build the table that `context` names, and write it in the three formats."""
    table, caption = build_table(context)
    title = context.spec.title
    table.entries.assign(scale=context.scale).to_csv(csv_path, index=False, float_format="%.6g")

    markdown = table.display_table.to_markdown(index=False, disable_numparse=True)
    markdown_path.write_text(f"**{title}**\n\n{markdown}\n\n{caption}\n", encoding="utf-8")

    styler = table.display_table.style.hide().format(escape="latex").format_index(escape="latex", axis=1)
    latex_caption = f"{title}. {caption}".replace("%", r"\%")
    latex = styler.to_latex(caption=latex_caption, label=f"tab:{context.name}", hrules=True)
    latex_path.write_text(latex.translate(str.maketrans(LATEX_REPLACEMENTS)), encoding="utf-8")

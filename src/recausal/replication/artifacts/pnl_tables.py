"""Tables 1 to 3 of Uemura et al."""

from collections.abc import Callable

import pandas as pd

from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.tables import (
    TableArtifact,
    TableEntry,
    format_failure_count,
    join_published_values,
    pivot_entries,
)

METRICS = ("edit_distance", "reversed_edges")
FMRI_COLUMN_FORMATTERS: dict[str, Callable[[TableEntry], str]] = {
    "paper": lambda entry: f"{entry.paper:.0f}" if pd.notna(entry.paper) else "",
    "our mean": lambda entry: f"{entry.ours:.1f}{format_failure_count(entry.failures)}",
    "our range": lambda entry: f"{entry.least:.0f} to {entry.most:.0f}",
}


def build_synthetic_table(context: ArtifactContext) -> TableArtifact:
    """Build Table 1 or 3: edit distance and reversed edges on the synthetic problems."""
    headings = {
        setting: f"{setting.capitalize()}, {options['variables']} variables"
        for setting, options in context.settings.items()
    }
    return pivot_entries(join_published_values(context, METRICS), headings)


def build_fmri_table(context: ArtifactContext) -> TableArtifact:
    """Build Table 2: the published value, our mean and our range for each fMRI simulation.

    The stored column `first` holds the score of the first subsample, which Figure 3 shows.
    """
    entries = join_published_values(context, METRICS)
    display_columns = []
    for setting in context.settings:
        for statistic, formatter in FMRI_COLUMN_FORMATTERS.items():
            table = pivot_entries(entries, {setting: f"{setting}, {statistic}"}, formatter)
            display_columns.append(table.display_table.set_index(["Metric", "Method"]))
    first_scores = [
        context.get_first_replicate(entry.setting, entry.method)[entry.metric] for entry in entries.itertuples()
    ]
    return TableArtifact(entries.assign(first=first_scores), pd.concat(display_columns, axis=1).reset_index())

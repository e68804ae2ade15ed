"""Tables 1, 2, 3 and 5 of Xiang et al."""

from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.tables import (
    TableArtifact,
    format_setting_name,
    join_published_values,
    pivot_entries,
)
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD

SWEEP_OPTION_LABELS = {"rate": "In-degree", "rows": "Rows"}


def get_sweep_values(context: ArtifactContext, option: str) -> dict[str, float]:
    """Return the value of `option` in the default setting and in each setting that varies it, in increasing order."""
    value_by_setting = {
        setting: options[option]
        for setting, options in context.settings.items()
        if setting == "default" or option in setting
    }
    return dict(sorted(value_by_setting.items(), key=lambda item: item[1]))


def _build_metric_table(context: ArtifactContext, metrics: list[str], headings: dict[str, str]) -> TableArtifact:
    """Tabulate `metrics` for the settings in `headings`, excluding the empty-graph baseline."""
    entries = join_published_values(context, metrics, list(headings)).query(f"method != {EMPTY_GRAPH_METHOD!r}")
    return pivot_entries(entries, headings)


def _build_sweep_table(context: ArtifactContext, option: str) -> TableArtifact:
    """Tabulate accuracy with one column per value of the generator option `option`."""
    option_label = SWEEP_OPTION_LABELS[option]
    headings = {setting: f"{option_label} {value:,}" for setting, value in get_sweep_values(context, option).items()}
    return _build_metric_table(context, ["f1", "shd", "effective_rows"], headings)


def build_rate_table(context: ArtifactContext) -> TableArtifact:
    """Build Table 1: accuracy by average in-degree."""
    return _build_sweep_table(context, "rate")


def build_sample_size_table(context: ArtifactContext) -> TableArtifact:
    """Build Table 2: accuracy by sample size."""
    return _build_sweep_table(context, "rows")


def build_settings_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate accuracy with one column for each setting of the experiment."""
    headings = {setting: format_setting_name(setting) for setting in context.settings}
    return _build_metric_table(context, ["f1", "shd", "orientable_shd", "effective_rows"], headings)


def build_runtime_table(context: ArtifactContext) -> TableArtifact:
    """Build Table 5: runtime in seconds at the default setting."""
    return _build_metric_table(context, ["seconds"], {"default": "Default setting"})

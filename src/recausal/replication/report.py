"""The replication report as one HTML page, and its conclusions as Markdown for the README."""

import io
from pathlib import Path

import pandas as pd
from PIL import Image

from recausal.output.report.html import render_template
from recausal.replication.artifacts.context import METRIC_LABELS, ArtifactContext, get_method_label
from recausal.replication.artifacts.tables import build_table
from recausal.replication.comparison.baseline_table import build_baseline_table
from recausal.replication.comparison.conclusions import (
    ENTRY_VERDICT_LABELS,
    PUBLICATIONS,
    build_conclusions,
    read_comparison_table,
)
from recausal.replication.comparison.reanalyses import UNKNOWN_REASON
from recausal.replication.published import NOT_COMPARABLE_REASONS
from recausal.replication.run import Run
from recausal.runtime.formatting import format_number

VERDICT_ORDER = [*ENTRY_VERDICT_LABELS, "not comparable"]
DISPLAYED_COLUMNS = [
    "setting",
    "method",
    "metric",
    "paper",
    "ours",
    "95% CI",
    "margin",
    "failures",
    "verdict",
    "calibrated",
]
CLAIM_COLUMN_LABELS = {"closest": "least favourable comparison", "lead": "mean difference"}


def count_verdicts(verdicts: pd.DataFrame, artifact_titles: dict[str, str]) -> pd.DataFrame:
    """Return the number of each verdict per published table, for its proposed method and for its baselines."""
    baseline_mask = ~verdicts["method"].isin([publication.proposed_method for publication in PUBLICATIONS])
    method_labels = verdicts["method"].map(get_method_label).mask(baseline_mask, "Baselines")
    # `baseline_mask` is a key only to sort the proposed method first.
    groups = verdicts.groupby([verdicts["exhibit"].map(artifact_titles), baseline_mask, method_labels])
    counts = groups["verdict"].value_counts().unstack(fill_value=0).droplevel(1)
    counts = counts.reindex(columns=VERDICT_ORDER, fill_value=0)
    return counts.rename_axis(index=["table", "method"], columns=None).reset_index()


def _format_verdicts(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Return the displayed columns of `verdicts`, with labels for the methods and metrics."""
    display_table = verdicts.assign(
        method=verdicts["method"].map(get_method_label),
        metric=verdicts["metric"].map(METRIC_LABELS),
    )
    display_table["95% CI"] = [
        f"{format_number(entry.low)} to {format_number(entry.high)}" for entry in verdicts.itertuples()
    ]
    return display_table[DISPLAYED_COLUMNS]


def _compress_image(image_path: Path) -> bytes:
    """Return the image as a PNG with a palette, which reduces the page to a third of its size."""
    buffer = io.BytesIO()
    with Image.open(image_path) as image:
        image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(buffer, "png")
    return buffer.getvalue()


def _build_artifact_sections(
    contexts: dict[str, ArtifactContext], verdicts: pd.DataFrame, figures_directory: Path
) -> list[dict]:
    """Return the template variables of each table, and of each figure that exists in `figures_directory`."""
    sections = []
    for name, context in contexts.items():
        image_path = figures_directory / f"{name}.png"
        section = {
            "name": name,
            "title": context.spec.title,
            "verdicts": _format_verdicts(verdicts[verdicts["exhibit"] == name]),
        }
        if context.spec.kind == "table":
            table, caption = build_table(context)
            sections.append(section | {"image": None, "table": table.display_table, "caption": caption})
        elif image_path.exists():
            sections.append(section | {"image": _compress_image(image_path), "caption": context.spec.caption})
    return sections


def _group_discrepancies(verdicts: pd.DataFrame, artifact_titles: dict[str, str]) -> list[tuple[str, pd.DataFrame]]:
    """Return the entries that are `better` or `worse`, grouped by reason, with the unexplained ones last."""
    discrepancies = verdicts[verdicts["verdict"].isin(["better", "worse"])]
    display_table = _format_verdicts(discrepancies).drop(columns=["margin", "failures", "calibrated"])
    display_table.insert(0, "table", discrepancies["exhibit"].map(artifact_titles))
    display_table.insert(display_table.columns.get_loc("ours") + 1, "reanalysed", discrepancies["reanalysed"])
    groups = [
        (reason, entries.dropna(axis=1, how="all"))
        for reason, entries in display_table.groupby(discrepancies["reason"])
    ]
    return sorted(groups, key=lambda group: group[0] == UNKNOWN_REASON)


def write_report(run: Run, output_directory: Path, figures_directory: Path) -> None:
    """Write report.html to `output_directory`, which must contain the files of `write_verdicts`."""
    verdicts = read_comparison_table(output_directory, "verdicts")
    claims = read_comparison_table(output_directory, "claims")
    graph_agreement = read_comparison_table(output_directory, "figure-edges")
    contexts = run.build_contexts()
    artifact_titles = {name: context.spec.title.partition(":")[0] for name, context in contexts.items()}
    html = render_template(
        "replication.html",
        scale=run.scale,
        conclusions_by_source=build_conclusions(run, output_directory),
        verdict_counts=count_verdicts(verdicts, artifact_titles),
        discrepancies=_group_discrepancies(verdicts, artifact_titles),
        not_comparable_reasons=NOT_COMPARABLE_REASONS.values(),
        claims=claims.rename(columns=CLAIM_COLUMN_LABELS),
        graph_agreement=graph_agreement.replace({"exhibit": artifact_titles}).rename(columns={"exhibit": "figure"}),
        baseline_table=build_baseline_table(run),
        artifacts=_build_artifact_sections(contexts, verdicts, figures_directory),
        auxiliary_artifacts={
            scale: _build_artifact_sections(auxiliary_run.build_contexts(), verdicts, figures_directory)
            for scale, auxiliary_run in run.load_auxiliary_runs().items()
        },
    )
    (output_directory / "report.html").write_text(html, encoding="utf-8")


def render_readme_sections(run: Run) -> dict[str, str]:
    """Return the generated Markdown of the README, by the name in the HTML comments that delimit each section."""
    publication_sections = [
        f"### {source}\n\n" + "".join(f"- **{heading}** {text}\n" for heading, text in conclusions)
        for source, conclusions in build_conclusions(run, run.results).items()
    ]
    baseline_table = build_baseline_table(run).to_markdown(index=False, disable_numparse=True)
    return {"headline": "\n".join(publication_sections), "project-estimators": baseline_table + "\n"}

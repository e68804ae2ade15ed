"""The conclusions on each publication, generated from a run's verdicts: method, real data, claims and baselines."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from recausal.replication.artifacts.context import get_method_label
from recausal.replication.comparison.claims import Claim, find_least_favourable_comparison
from recausal.replication.published import UEMURA_CITATION, XIANG_CITATION
from recausal.replication.run import Run
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD
from recausal.runtime.formatting import format_number

ENTRY_VERDICT_LABELS = {
    "replicates": "replicating",
    "better": "better",
    "worse": "worse",
    "inconclusive": "inconclusive",
}
CLAIM_VERDICT_LABELS = {"holds": "holding", "does not hold": "not holding", "undecided": "undecided"}
SETTING_LABEL_TEMPLATES = {  # Keyed by experiment.
    "pnl-4": "at 4 {} variables",
    "pnl-15": "at 15 {} variables",
    "fmri": "on {}",
    "pbscm": "at {}",
}


class Publication(NamedTuple):
    """A replicated publication. `source` is its citation, and its artifacts' names start with `artifact_prefix`."""

    source: str
    artifact_prefix: str
    proposed_method: str
    error_metric: str
    real_data_setting: str
    real_graph_label: str


PUBLICATIONS = [
    Publication(UEMURA_CITATION, "pnl-", "abpnl", "edit_distance", "gss", "survey graph"),
    Publication(XIANG_CITATION, "pbscm-", "pgf", "shd", "football", "football graph"),
]


class Conclusion(NamedTuple):
    """A list item of the report and the README."""

    heading: str
    text: str


def read_comparison_table(directory: Path, name: str) -> pd.DataFrame:
    """Return the table `verdicts`, `claims` or `figure-edges` that `write_verdicts` wrote to `directory`."""
    return pd.read_csv(directory / f"{name}.csv", dtype={"setting": str, "exhibit": str, "reason": str})


def _format_verdict_counts(verdicts: pd.Series, labels: dict[str, str]) -> str:
    return ", ".join(f"{(verdicts == verdict).sum()} {label}" for verdict, label in labels.items())


def compute_method_verdict(verdicts: pd.Series) -> str:
    """Return the verdict on a method, as the predicate of a sentence, from the `verdicts` on its entries."""
    favourable_count = verdicts.isin(["replicates", "better"]).sum()
    worse_count = (verdicts == "worse").sum()
    if worse_count:
        return "replicates in part" if favourable_count >= worse_count else "does not replicate"
    return "replicates" if favourable_count > len(verdicts) / 2 else "is inconclusive"


def _list_settings_without_improvement(run: Run, publication: Publication, entries: pd.DataFrame) -> list[str]:
    """Return a description of each of `entries` whose error is not significantly below that of the empty graph."""
    descriptions = []
    for entry in entries[entries["metric"] == publication.error_metric].itertuples():
        claim = Claim("", entry.experiment, entry.setting, entry.metric, (entry.method,), (EMPTY_GRAPH_METHOD,))
        if find_least_favourable_comparison(run, claim)["verdict"] != "holds":
            empty_graph_error = run.cell(entry.experiment, entry.setting, EMPTY_GRAPH_METHOD)[entry.metric].mean()
            setting_label = SETTING_LABEL_TEMPLATES[entry.experiment].format(entry.setting)
            descriptions.append(
                f"{setting_label} ({format_number(entry.ours)} errors against {format_number(empty_graph_error)}; "
                f"published {format_number(entry.paper)})"
            )
    return descriptions


def _summarise_proposed_method(run: Run, publication: Publication, entries: pd.DataFrame) -> Conclusion:
    """Return the conclusion on the proposed method, from its rows of verdicts.csv."""
    text = f"Its {len(entries)} table entries: {_format_verdict_counts(entries['verdict'], ENTRY_VERDICT_LABELS)}."
    text += f" Calibrated to the published results: {entries['calibrated'].iloc[0]}."
    if descriptions := _list_settings_without_improvement(run, publication, entries):
        text += f" It is not significantly better than the empty graph {', or '.join(descriptions)}."
    heading = f"{get_method_label(publication.proposed_method)} {compute_method_verdict(entries['verdict'])}."
    return Conclusion(heading, text)


def _count_listed_edges(edge_list: str | float) -> int:
    """Return the number of edges in a field of figure-edges.csv, which is NaN if there are none."""
    return len(edge_list.split(";")) if isinstance(edge_list, str) else 0


def _summarise_real_data_graph(publication: Publication, agreement: pd.Series) -> Conclusion:
    """Return the conclusion on the real-data graph, from its row of figure-edges.csv."""
    matching_count = _count_listed_edges(agreement["agree"])
    reoriented_count = _count_listed_edges(agreement["published_with_other_direction"])
    missing_count = _count_listed_edges(agreement["only_published"])
    extra_count = _count_listed_edges(agreement["only_ours"])
    return Conclusion(
        f"The {publication.real_graph_label} {agreement['verdict']}.",
        f"Of its {matching_count + reoriented_count + missing_count} edges, we find {matching_count} as published "
        f"and {reoriented_count} with another orientation, miss {missing_count}, and add {extra_count}.",
    )


def _summarise_claims(verdicts: pd.Series) -> Conclusion:
    counts = _format_verdict_counts(verdicts, CLAIM_VERDICT_LABELS)
    return Conclusion("Claims.", f"The {len(verdicts)} that can be tested: {counts}.")


def _summarise_baselines(publication: Publication, entries: pd.DataFrame) -> Conclusion:
    """Return the conclusion on the baselines, from their rows of verdicts.csv."""
    text = f"Their {len(entries)} table entries: {_format_verdict_counts(entries['verdict'], ENTRY_VERDICT_LABELS)}."
    if (entries["verdict"] == "better").any():
        method_label = get_method_label(publication.proposed_method)
        text += f" A baseline that performs better than published weakens the evidence for {method_label}."
    return Conclusion("Baselines.", text)


def build_conclusions(run: Run, verdicts_directory: Path) -> dict[str, list[Conclusion]]:
    """Return the conclusions by citation, for each publication whose proposed method has a comparable entry."""
    verdicts = read_comparison_table(verdicts_directory, "verdicts").query("verdict != 'not comparable'")
    claims = read_comparison_table(verdicts_directory, "claims").query("verdict != 'not comparable'")
    graph_agreement = read_comparison_table(verdicts_directory, "figure-edges")
    conclusions_by_source = {}
    for publication in PUBLICATIONS:
        entries = verdicts[verdicts["exhibit"].str.startswith(publication.artifact_prefix)]
        proposed_mask = entries["method"] == publication.proposed_method
        if not proposed_mask.any():
            continue
        real_data_agreement = graph_agreement[graph_agreement["setting"] == publication.real_data_setting]
        conclusions_by_source[publication.source] = [
            _summarise_proposed_method(run, publication, entries[proposed_mask]),
            *(_summarise_real_data_graph(publication, agreement) for _, agreement in real_data_agreement.iterrows()),
            _summarise_claims(claims.loc[claims["source"] == publication.source, "verdict"]),
            _summarise_baselines(publication, entries[~proposed_mask]),
        ]
    return conclusions_by_source

"""A verdict on each distinct entry in the tables of the two publications."""

from pathlib import Path

import pandas as pd

from recausal.replication.comparison.claims import evaluate_claims
from recausal.replication.comparison.graph_agreement import compare_published_graphs
from recausal.replication.comparison.reanalyses import describe_calibrated_settings, explain_discrepancy
from recausal.replication.equivalence_tests import ComparedEntry, compute_equivalence_margin, compute_verdict
from recausal.replication.published import NOT_COMPARABLE_REASONS, read_unique_published_values
from recausal.replication.run import Run

VERDICT_COLUMNS = [
    *("exhibit", "setting", "method", "metric", "paper", "ours", "problems", "verdict", "low", "high", "sd", "least"),
    *("most", "failures", "paper_sd", "paper_problems", "calibrated", "reason", "experiment", "margin", "reanalysed"),
]


def _compare_entry(run: Run, entry: ComparedEntry) -> dict[str, str | float]:
    """Return the `verdict` on `entry`, with its `margin`, `reason` and `reanalysed` mean where they apply."""
    if entry.experiment in NOT_COMPARABLE_REASONS:
        return {"verdict": "not comparable", "reason": NOT_COMPARABLE_REASONS[entry.experiment]}
    if run.scale != "paper":
        return {"verdict": "not comparable", "reason": f"The {run.scale} scale has fewer and smaller problems."}
    verdict = compute_verdict(entry)
    explanation = explain_discrepancy(run, entry) if verdict in ("better", "worse") else {}
    return {"verdict": verdict, "margin": compute_equivalence_margin(entry), **explanation}


def compare_results(run: Run) -> pd.DataFrame:
    """Return a row of `VERDICT_COLUMNS` for each published value that `run` has a summary of."""
    contexts = run.build_contexts()
    records = []
    for artifact_name, published_values in read_unique_published_values().groupby("exhibit"):
        if context := contexts.get(artifact_name):
            entries = published_values.merge(context.summary).assign(experiment=context.experiment)
            records += [
                entry._asdict() | _compare_entry(run, entry) | {"calibrated": describe_calibrated_settings(entry)}
                for entry in entries.itertuples()
            ]
    return pd.DataFrame(records, columns=VERDICT_COLUMNS)


def write_verdicts(run: Run, output_directory: Path) -> None:
    """Write the verdicts on the published values, claims and graphs to three CSV files in `output_directory`."""
    tables = {
        "verdicts": compare_results(run),
        "claims": evaluate_claims(run),
        "figure-edges": compare_published_graphs(run),
    }
    for name, table in tables.items():
        table.to_csv(output_directory / f"{name}.csv", index=False, float_format="%.4g")

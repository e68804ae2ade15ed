"""The errors of this project's estimators and of the best baseline, on generated and on external benchmarks."""

import pandas as pd

from recausal.replication.artifacts.context import get_method_label
from recausal.replication.run import Run
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD

# Their graphs can differ between versions and, at near ties, between processors.
PROJECT_METHODS = ("pnl-likelihood", "pbscm-likelihood", "auto")
PAPER_GENERATORS_LABEL = "The papers' generators"
EXTERNAL_BENCHMARKS_LABEL = "External benchmarks"
DATASET_LABELS = {  # The group label and the data set label, by experiment and setting.
    ("pnl-4", "linear"): (PAPER_GENERATORS_LABEL, "Linear, 4 variables"),
    ("pnl-4", "nonlinear"): (PAPER_GENERATORS_LABEL, "Nonlinear, 4 variables"),
    ("pnl-15", "linear"): (PAPER_GENERATORS_LABEL, "Linear, 15 variables"),
    ("pnl-15", "nonlinear"): (PAPER_GENERATORS_LABEL, "Nonlinear, 15 variables"),
    ("pbscm", "default"): (PAPER_GENERATORS_LABEL, "Counts, 10 variables"),
    ("fmri", "sim1"): (EXTERNAL_BENCHMARKS_LABEL, "Simulated fMRI, sim1"),
    ("fmri", "sim2"): (EXTERNAL_BENCHMARKS_LABEL, "Simulated fMRI, sim2"),
    ("graphs", "gp-10"): (EXTERNAL_BENCHMARKS_LABEL, "GraN-DAG GP, 10 edges"),
    ("graphs", "gp-40"): (EXTERNAL_BENCHMARKS_LABEL, "GraN-DAG GP, 40 edges"),
    ("graphs", "pnl-gp"): (EXTERNAL_BENCHMARKS_LABEL, "GraN-DAG PNL-GP"),
    ("graphs", "pnl-mult"): (EXTERNAL_BENCHMARKS_LABEL, "GraN-DAG PNL-MULT"),
    ("graphs", "syntren"): (EXTERNAL_BENCHMARKS_LABEL, "SynTReN"),
    ("graphs", "asia"): (EXTERNAL_BENCHMARKS_LABEL, "asia"),
    ("graphs", "child"): (EXTERNAL_BENCHMARKS_LABEL, "child"),
    ("graphs", "ecoli70"): (EXTERNAL_BENCHMARKS_LABEL, "ecoli70"),
    ("single-tables", "sachs"): (EXTERNAL_BENCHMARKS_LABEL, "Sachs et al.'s proteins (real)"),
    ("single-tables", "tunnel-2000"): (EXTERNAL_BENCHMARKS_LABEL, "Light tunnel, 2,000 rows (real)"),
    ("single-tables", "tunnel-10000"): (EXTERNAL_BENCHMARKS_LABEL, "Light tunnel, 10,000 rows (real)"),
}
BASELINE_TABLE_COLUMNS = ["Data", "Set", "Estimator", "Wrong pairs", "Best baseline", "Its wrong pairs", "Empty graph"]


def build_baseline_table(run: Run) -> pd.DataFrame:
    """Return the mean `wrong_pairs` of each project estimator, the best baseline and the empty graph per data set."""
    runs_by_experiment = {
        experiment: source_run
        for source_run in (run, *run.load_auxiliary_runs().values())
        for experiment in source_run.experiments
    }
    records = []
    for (experiment, setting), dataset_labels in DATASET_LABELS.items():
        if experiment not in runs_by_experiment:
            continue
        scores = runs_by_experiment[experiment].load_scores(experiment)
        if "wrong_pairs" not in scores:
            continue
        mean_errors = scores[scores["setting"] == setting].groupby("method", sort=False)["wrong_pairs"].mean()
        baseline_errors = mean_errors.drop([*PROJECT_METHODS, EMPTY_GRAPH_METHOD], errors="ignore")
        if baseline_errors.empty:
            continue
        best_baseline = baseline_errors.idxmin()
        error_texts = mean_errors.map("{:.2f}".format)
        reference_values = get_method_label(best_baseline), error_texts[best_baseline], error_texts[EMPTY_GRAPH_METHOD]
        for method in mean_errors.index.intersection(PROJECT_METHODS):
            records.append((*dataset_labels, method, error_texts[method], *reference_values))
    return pd.DataFrame(records, columns=BASELINE_TABLE_COLUMNS)

"""Tables and a reliability diagram of the edge and direction probabilities of `auto`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from recausal.methods.auto.calibration import MIN_DIRECTION_PROBABILITY
from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.tables import TableArtifact
from recausal.replication.calibration_fit import REAL_DATA_EXPERIMENT, SIMULATED_EXPERIMENT

POOLED_EXPERIMENT_LABELS = {
    SIMULATED_EXPERIMENT: "flawed simulations (fitted to)",
    REAL_DATA_EXPERIMENT: "real tables (each left out)",
    "pairs": "nine suites of pairs",
}
GRANDAG_SETTINGS = ["gp-10", "gp-40", "pnl-gp", "pnl-mult"]
DIRECTION_PROBABILITY_BINS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1]
REAL_DATA_DIRECTION_PROBABILITY_BINS = [0.5, 0.6, 0.7, 0.8, 0.9, 1]
EDGE_PROBABILITY_BINS = [0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1]
MIN_BIN_EDGE_COUNT = 5

# Stored column name -> (heading, format string).
ORIENTATION_COLUMNS = {
    "set": ("Set", "{}"),
    "problems": ("Problems", "{}"),
    "edges": ("Edges", "{}"),
    "arrows": ("Directed", "{:.0%}"),
    "right_arrows": ("Correctly directed", "{}"),
    "reversed_arrows": ("Reversed", "{}"),
    "mean_probability": ("Mean probability", "{:.2f}"),
    "leaning_the_right_way": ("Accuracy of the more probable direction", "{:.2f}"),
}
STRESS_CASE_COLUMNS = {
    "trap": ("Stress case", "{}"),
    "problems": ("Problems", "{}"),
    "runs_with_a_false_edge": ("Runs with a false edge", "{}"),
    "runs_with_a_wrong_arrow": ("Runs with a wrong directed edge", "{}"),
}


def _read_calibrated_edges(context: ArtifactContext) -> pd.DataFrame:
    """Read the edges of the artifact's experiments, and add the boolean columns `is_directed` and `is_true_edge`.

    The stored columns `forwards` and `backwards` say whether the truth has the more probable direction or its reverse.
    """
    edges = pd.read_csv(Path(context.results_directory, "arrows.csv"), dtype={"setting": str})
    edges = edges[edges["experiment"].isin(context.spec.experiments)]
    return edges.assign(
        is_directed=edges["p_direction"] >= MIN_DIRECTION_PROBABILITY,
        is_true_edge=edges["forwards"] | edges["backwards"],
    )


def _format_table(entries: pd.DataFrame, columns: dict[str, tuple[str, str]]) -> TableArtifact:
    """Format `entries` with the heading and format string that `columns` gives for each column."""
    formatted_columns = {heading: entries[name].map(template.format) for name, (heading, template) in columns.items()}
    return TableArtifact(entries.assign(method="auto", failures=0), pd.DataFrame(formatted_columns))


def build_orientation_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate, per problem set, how many of the recovered true edges are directed correctly or reversed."""
    edges = _read_calibrated_edges(context).query("is_true_edge")
    edges = edges.assign(
        is_correct=edges["is_directed"] & edges["forwards"],
        is_reversed=edges["is_directed"] & edges["backwards"],
        problem_index=edges.groupby(["setting", "replicate"]).ngroup(),
    )
    set_labels = edges["experiment"].map(POOLED_EXPERIMENT_LABELS).fillna(edges["setting"]).rename("set")
    entries = edges.groupby(set_labels, sort=False).agg(
        problems=("problem_index", "nunique"),
        edges=("is_directed", "size"),
        arrows=("is_directed", "mean"),
        right_arrows=("is_correct", "sum"),
        reversed_arrows=("is_reversed", "sum"),
        mean_probability=("p_direction", "mean"),
        leaning_the_right_way=("forwards", "mean"),
    )
    return _format_table(entries.reset_index(), ORIENTATION_COLUMNS)


def build_stress_case_table(context: ArtifactContext) -> TableArtifact:
    """Tabulate, per stress case, the number of replicates with a false edge and with a wrong directed edge."""
    scores = pd.concat(map(context.load_scores, context.spec.experiments)).query("method == 'auto'")
    entries = scores.groupby("setting", sort=False).agg(
        problems=("replicate", "size"), runs_with_a_false_edge=("false_edges", np.count_nonzero)
    )
    wrong_directed_edges = _read_calibrated_edges(context).query("is_directed and not forwards")
    replicate_counts = wrong_directed_edges.groupby("setting")["replicate"].nunique()
    entries["runs_with_a_wrong_arrow"] = replicate_counts.reindex(entries.index, fill_value=0)
    return _format_table(entries.rename_axis("trap").reset_index(), STRESS_CASE_COLUMNS)


def _draw_reliability_curve(
    axes: Axes, probabilities: pd.Series, is_correct: pd.Series, bin_boundaries: list[float], label: str
) -> None:
    """Plot the mean of `is_correct` against the mean of `probabilities` per bin, with 95% Jeffreys intervals."""
    predictions = pd.DataFrame({"probability": probabilities, "is_correct": is_correct})
    bin_labels = pd.cut(probabilities, bin_boundaries, include_lowest=True)
    bins = predictions.groupby(bin_labels, observed=True).agg(
        mean_probability=("probability", "mean"),
        correct_count=("is_correct", "sum"),
        edge_count=("is_correct", "size"),
    )
    bins = bins[bins["edge_count"] >= MIN_BIN_EDGE_COUNT]
    accuracies = bins["correct_count"] / bins["edge_count"]
    error_counts = bins["edge_count"] - bins["correct_count"]
    lower_limits, upper_limits = stats.beta.interval(0.95, bins["correct_count"] + 0.5, error_counts + 0.5)
    error_bars = np.maximum([accuracies - lower_limits, upper_limits - accuracies], 0)
    legend_label = f"{label}: {len(is_correct):,} edges"
    axes.errorbar(
        bins["mean_probability"], accuracies, error_bars, fmt="o-", markersize=4, linewidth=1, label=legend_label
    )


def plot_reliability_diagram(context: ArtifactContext) -> Figure:
    """Plot observed accuracy against `p_direction` (simulated and real data) and `p_edge` (simulated data)."""
    edges = _read_calibrated_edges(context)
    held_out_edges = pd.concat([edges[edges["experiment"] == "pairs"], edges[edges["setting"].isin(GRANDAG_SETTINGS)]])
    simulated_edges_by_label = {
        POOLED_EXPERIMENT_LABELS[SIMULATED_EXPERIMENT]: edges[edges["experiment"] == SIMULATED_EXPERIMENT],
        "pairs and GraN-DAG (not fitted to)": held_out_edges,
    }
    figure = Figure((12, 4.8))
    simulated_axes, real_axes, edge_axes = figure.subplots(1, 3, sharey=True)
    for label, simulated_edges in simulated_edges_by_label.items():
        true_edges = simulated_edges.query("is_true_edge")
        _draw_reliability_curve(
            simulated_axes, true_edges["p_direction"], true_edges["forwards"], DIRECTION_PROBABILITY_BINS, label
        )
        _draw_reliability_curve(
            edge_axes, simulated_edges["p_edge"], simulated_edges["is_true_edge"], EDGE_PROBABILITY_BINS, label
        )
    edges_between_tiers = edges[(edges["experiment"] == REAL_DATA_EXPERIMENT) & edges["is_true_edge"]]
    _draw_reliability_curve(
        real_axes,
        edges_between_tiers["p_direction"],
        edges_between_tiers["forwards"],
        REAL_DATA_DIRECTION_PROBABILITY_BINS,
        POOLED_EXPERIMENT_LABELS[REAL_DATA_EXPERIMENT],
    )
    simulated_axes.set(title="Directions, simulated", xlabel="p_direction", ylabel="Proportion correct", ylim=(0, 1.03))
    real_axes.set(title="Directions, real", xlabel="p_direction")
    edge_axes.set(title="Edges, simulated", xlabel="p_edge")
    for axes, min_probability in zip(figure.axes, (0.5, 0.5, 0)):
        axes.plot([min_probability, 1], [min_probability, 1], ":", color="grey", zorder=0)
        axes.legend(loc="lower right", fontsize="small")
    return figure

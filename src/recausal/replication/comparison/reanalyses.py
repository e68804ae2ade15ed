"""Reanalyses that may explain a discrepancy from a published value, and the settings calibrated to those values."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from recausal.graph.metrics import compute_all_metrics
from recausal.replication.equivalence_tests import ComparedEntry
from recausal.replication.published import read_published_values
from recausal.replication.run import Run

UNKNOWN_REASON = "The cause is unknown."


class Reanalysis(NamedTuple):
    """An alternative analysis of an entry's problems. `mean_function` returns NaN where it does not apply."""

    explanation: str
    mean_function: Callable[[Run, ComparedEntry], float]


def _reanalyse_with_plain_lasso(run: Run, entry: ComparedEntry) -> float:
    return run.cell(entry.experiment, entry.setting, "direct-lingam-lasso")[entry.metric].mean()


def _reanalyse_with_reversed_edges(run: Run, entry: ComparedEntry) -> float:
    scores = run.cell(entry.experiment, entry.setting, entry.method)
    return fmean(
        compute_all_metrics(adjacency.T, truth)[entry.metric]
        for adjacency, truth in zip(scores["graph"], scores["truth"])
    )


def _reanalyse_with_edit_distance(run: Run, entry: ComparedEntry) -> float:
    scores = run.cell(entry.experiment, entry.setting, entry.method)
    return scores["edit_distance"].mean() if entry.metric == "shd" else np.nan


def _reanalyse_at_published_reversal_count(run: Run, entry: ComparedEntry) -> float:
    """Return the edit distance that a linear regression on reversed edges predicts at their published mean."""
    scores = run.cell(entry.experiment, entry.setting, entry.method)
    if entry.metric != "edit_distance" or scores["reversed_edges"].nunique() < 2:
        return np.nan
    published_means = read_published_values(entry.exhibit).set_index(["setting", "method", "metric"])["paper"]
    coefficients = np.polyfit(scores["reversed_edges"], scores["edit_distance"], 1)
    return float(np.polyval(coefficients, published_means[entry.setting, entry.method, "reversed_edges"]))


REANALYSES = {  # Keyed by method.
    "abpnl": Reanalysis(
        "The difference is associated with reversed edges. A linear regression over our problems predicts the "
        "reanalysed value at the paper's number of reversed edges. Why the causal orders differ is unknown.",
        _reanalyse_at_published_reversal_count,
    ),
    "direct-lingam": Reanalysis(
        "The pruning can explain this difference. causal-learn prunes by an adaptive lasso, and the same orders under "
        "a plain lasso give the reanalysed value. The paper does not state which it used.",
        _reanalyse_with_plain_lasso,
    ),
    "ocd": Reanalysis(
        "Our graphs with every edge reversed give the reanalysed value. Why that is closer to the slides is unknown.",
        _reanalyse_with_reversed_edges,
    ),
    "cumulant": Reanalysis(
        "Counting a reversed edge twice gives the reanalysed value. The slides do not define their SHD.",
        _reanalyse_with_edit_distance,
    ),
}


def explain_discrepancy(run: Run, entry: ComparedEntry) -> dict[str, str | float]:
    """Return the `reason` for a discrepancy, with the `reanalysed` mean if that removes over half of the difference."""
    if reanalysis := REANALYSES.get(entry.method):
        reanalysed_mean = reanalysis.mean_function(run, entry)
        if abs(reanalysed_mean - entry.paper) < abs(entry.ours - entry.paper) / 2:
            return {"reason": reanalysis.explanation, "reanalysed": reanalysed_mean}
    return {"reason": UNKNOWN_REASON}


def describe_calibrated_settings(entry: ComparedEntry) -> str:
    """Return the unpublished settings of `entry` that were tuned to match published results, or "" if it has none."""
    if entry.experiment == "pbscm":
        return "the generator's noise means"
    if entry.method == "abpnl":
        return "learning rate, epochs and input scaling"
    return "input scaling" if entry.method.startswith("resit") else ""

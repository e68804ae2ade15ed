"""Diagnostics of sink selection, from a run's audit records: python -m recausal.replication.diagnoses results/paper"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

from recausal.replication.audit import AuditCase, open_case
from recausal.replication.run import Run


def compute_sink_margins(case: AuditCase) -> dict[str, float]:
    """Return AbPNL's median loss difference between the two best sinks, over the median std of the trial losses."""
    ordering = case.decisions["ordering"]
    margins = ordering.groupby("remaining")["misfit"].apply(lambda losses: np.diff(np.sort(losses))[0])
    trial_stds = ordering["independence_losses"].map(np.std)
    return {"sink margin / std of trial losses": margins.median() / trial_stds.median()}


def compute_sink_rejection_rate(case: AuditCase) -> dict[str, float]:
    """Return the fraction of RESIT's selected sinks that fail the independence test, and the number of edges."""
    negative_log_p_values = case.decisions["ordering"].query("chosen")["misfit"]
    rejection_rate = np.mean(negative_log_p_values > -np.log(0.05))
    return {"fraction of sinks rejected at 5%": rejection_rate, "edges": len(case.edges)}


# Each diagnostic, with the method and the experiments that it applies to.
DIAGNOSTICS: list[tuple[Callable[[AuditCase], dict[str, float]], str, list[str]]] = [
    (compute_sink_margins, "abpnl", ["pnl-4", "fmri", "pnl-15"]),
    (compute_sink_rejection_rate, "resit-gam", ["fmri"]),
]


def main(results_directory: str) -> None:
    """Print the mean of each diagnostic per experiment and setting of the run in `results_directory`."""
    run = Run(results_directory)
    for compute_diagnostic, method, experiments in DIAGNOSTICS:
        statistics = {
            (experiment, setting, replicate): compute_diagnostic(open_case(run, experiment, setting, method, replicate))
            for experiment in experiments
            for setting in run.plan.get_settings(experiment)
            for replicate in run.cell(experiment, setting, method).index
        }
        means = pd.DataFrame(statistics).T.groupby(level=[0, 1]).mean()
        print(f"\n{method}: {compute_diagnostic.__name__}", means.round(2), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])

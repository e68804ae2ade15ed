"""Access to the data, the graphs and the audit record of a single fit of a run."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from recausal.datasets.download import fetch_file
from recausal.datasets.loaders.paper_data import write_gss_extract
from recausal.graph.mixed_graph import label_matrix
from recausal.replication.plan import (
    GSS_CRITERIA_PATH,
    GSS_EXTRACT_PATH,
    PROBLEMS_DIRECTORY,
    RAW_DATA_DIRECTORY,
    ExperimentPlan,
)
from recausal.replication.provenance import describe_numpy_change
from recausal.replication.run import SNAPSHOT_DIRECTORY, Run, has_finished_run
from recausal.replication.stages.estimates import write_estimates
from recausal.replication.stages.problems import get_data_path, read_truth, write_problems
from recausal.replication.stages.scores import build_estimated_adjacency, read_estimates, serialise_graph


class AuditCase(NamedTuple):
    """One problem and one method's fit to it. `truth` and `estimate` are labelled adjacency matrices."""

    data: pd.DataFrame
    truth: pd.DataFrame | None
    estimate: pd.DataFrame
    edges: pd.DataFrame
    decisions: dict[str, pd.DataFrame]  # The estimator's `audit_`.
    failure: str | None
    as_published: bool | None = None  # Whether `estimate` equals the snapshot's graph; None if it has no such fit.


def _read_case(batch_directory: Path, estimates_path: Path, setting: str, replicate: int) -> AuditCase:
    """Return the case of `setting` and `replicate` from a batch's stored problems and estimates."""
    estimate = next(
        record
        for record in read_estimates(estimates_path)
        if record["setting"] == setting and record["replicate"] == replicate
    )
    return AuditCase(
        data=pd.read_parquet(get_data_path(batch_directory, setting, replicate)),
        truth=read_truth(batch_directory, setting, replicate),
        estimate=label_matrix(build_estimated_adjacency(estimate), estimate["variables"]),
        edges=pd.DataFrame(estimate["edges"]),
        decisions={name: pd.DataFrame(records) for name, records in estimate.get("audit", {}).items()},
        failure=estimate.get("failure"),
    )


def _fetch_data(plan: ExperimentPlan, experiment: str) -> None:
    """Download or extract the data files of `experiment` that do not exist."""
    for data_file in plan.get_data_files(experiment):
        if Path(data_file).exists():
            continue
        for name in plan.get_required_downloads(data_file):
            if not (RAW_DATA_DIRECTORY / name).exists():
                fetch_file(name, RAW_DATA_DIRECTORY / name, plan.config["mirror"])
        if data_file == GSS_EXTRACT_PATH:
            write_gss_extract(plan.get_gss_files(), Path(GSS_EXTRACT_PATH), Path(GSS_CRITERIA_PATH))


def recompute_case(run: Run, experiment: str, setting: str, method: str, replicate: int) -> AuditCase:
    """Regenerate one problem of `run` from its seed, and refit `method` to it."""
    plan = run.plan
    _fetch_data(plan, experiment)
    settings = {setting: plan.get_settings(experiment)[setting]}
    fit_arguments = plan.build_fit_arguments(experiment, method)
    with TemporaryDirectory() as temporary_directory:
        batch_directory = Path(temporary_directory, f"{replicate}-{replicate}")
        estimates_path = Path(temporary_directory, "estimates.jsonl")
        write_problems(batch_directory, plan.config["seed"], experiment, settings)
        write_estimates(batch_directory, estimates_path, experiment=experiment, **fit_arguments)
        return _read_case(batch_directory, estimates_path, setting, replicate)


def _read_or_recompute_case(run: Run, experiment: str, setting: str, method: str, replicate: int) -> AuditCase:
    """Return the stored case if `run` has both its estimate and its problem, and otherwise recompute it."""
    for batch in run.plan.compute_replicate_batches(experiment):
        estimates_path = run.results / "estimates" / experiment / method / f"{batch}.jsonl"
        batch_directory = PROBLEMS_DIRECTORY / run.scale / experiment / batch
        if estimates_path.exists() and get_data_path(batch_directory, setting, replicate).exists():
            return _read_case(batch_directory, estimates_path, setting, replicate)
    return recompute_case(run, experiment, setting, method, replicate)


def _get_fit_config(run: Run, experiment: str, setting: str, method: str) -> tuple | None:
    """Return the source options and fit arguments that determine a fit, or None if `run` lacks `experiment`."""
    if experiment not in run.experiments:
        return None
    return run.plan.get_settings(experiment).get(setting), run.plan.build_fit_arguments(experiment, method)


def _compare_with_stored_graph(
    case: AuditCase, run: Run, experiment: str, setting: str, method: str, replicate: int
) -> bool | None:
    """Return whether `case` has the graph that `run` scored, and warn if not. Return None if `run` has no such fit."""
    stored_graph = run.cell(experiment, setting, method)["graph"].get(replicate)
    if stored_graph is None:
        return None
    case_edges = serialise_graph(case.estimate.to_numpy(bool))
    stored_edges = serialise_graph(stored_graph)
    if case_edges != stored_edges:
        message = f"This fit has the edges {case_edges}, but {run.results} has {stored_edges}."
        warnings.warn(message + describe_numpy_change(run.results), stacklevel=3)
    return case_edges == stored_edges


def open_case(run: Run, experiment: str, setting: str, method: str, replicate: int) -> AuditCase:
    """Return one fit of `run`, from its files or else recomputed. Warn if `run` or the snapshot has another graph."""
    entry_key = (experiment, setting, method)
    case = _read_or_recompute_case(run, *entry_key, replicate)
    matches_run = _compare_with_stored_graph(case, run, *entry_key, replicate)
    if run.results.resolve() == SNAPSHOT_DIRECTORY.resolve():
        return case._replace(as_published=matches_run)
    if has_finished_run(SNAPSHOT_DIRECTORY):
        snapshot = Run(SNAPSHOT_DIRECTORY)
        if _get_fit_config(snapshot, *entry_key) == _get_fit_config(run, *entry_key):
            return case._replace(as_published=_compare_with_stored_graph(case, snapshot, *entry_key, replicate))
    return case

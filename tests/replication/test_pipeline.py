"""Every stage, artifact and notebook at the tiny scale, in one process and without Snakemake."""

import json
import os
import shutil
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config

from recausal import InputError
from recausal.datasets.download import fetch_file, find_local_copy
from recausal.datasets.loaders.paper_data import write_gss_extract
from recausal.datasets.manifest import REPLICATION_CHECKSUMS
from recausal.replication import diagnoses, snapshot
from recausal.replication.artifacts.registry import REPLICATION_ARTIFACTS
from recausal.replication.audit import open_case, recompute_case
from recausal.replication.comparison.baseline_table import PROJECT_METHODS
from recausal.replication.plan import GSS_CRITERIA_PATH, GSS_EXTRACT_PATH, RAW_DATA_DIRECTORY, ExperimentPlan
from recausal.replication.provenance import collect_provenance
from recausal.replication.run import SNAPSHOT_DIRECTORY, Run
from recausal.replication.stages.estimates import write_estimates
from recausal.replication.stages.problems import write_problems
from recausal.replication.stages.scores import write_scores
from recausal.replication.stages.summaries import write_summary
from tests.helpers import ROOT, find_note

pytestmark = pytest.mark.xdist_group("replication")
RESULTS_DIRECTORY = Path("results/tiny")
REDRAWN_DIRECTORY = Path("results/redrawn")
LOG_DIRECTORY = Path("logs")
VERIFICATION_PATH = Path("verified.csv")
LINGAM_FIT_KEY = ("pnl-4", "linear", "direct-lingam", 0)


def prepare_output_path(path):
    """Create the parent directory of `path`, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def run_experiment(plan, experiment):
    (batch,) = plan.compute_replicate_batches(experiment)
    batch_directory = Path("data/problems/tiny", experiment, batch)
    write_problems(batch_directory, plan.config["seed"], experiment, plan.get_settings(experiment))
    estimates_paths = []
    for method in plan.get_methods(experiment):
        path = prepare_output_path(RESULTS_DIRECTORY / "estimates" / experiment / method / f"{batch}.jsonl")
        write_estimates(batch_directory, path, experiment=experiment, **plan.build_fit_arguments(experiment, method))
        estimates_paths.append(path)
    scores_path = prepare_output_path(RESULTS_DIRECTORY / "scores" / f"{experiment}.csv")
    write_scores(estimates_paths, [batch_directory], scores_path)
    write_summary(scores_path, prepare_output_path(RESULTS_DIRECTORY / "summaries" / f"{experiment}.csv"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The tiny run, in a temporary working directory that also has it as its snapshot."""
    config = {}
    for name in ("config/config.yaml", "config/quick.yaml", "tests/tiny.yaml"):
        update_config(config, yaml.safe_load((ROOT / name).read_text()))
    plan = ExperimentPlan(config)
    plan.validate_config(ROOT / "config/schema.yaml")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("RECAUSAL_DATA", str(Path(os.environ.get("RECAUSAL_DATA", RAW_DATA_DIRECTORY)).resolve()))
        monkeypatch.setenv("GIT_DIR", str(ROOT / ".git"))
        monkeypatch.chdir(tmp_path_factory.mktemp("replication"))
        for name in filter(find_local_copy, REPLICATION_CHECKSUMS):
            fetch_file(name, RAW_DATA_DIRECTORY / name, config["mirror"])
        experiments = plan.get_runnable_experiments()
        if "gss" in experiments:
            write_gss_extract(plan.get_gss_files(), Path(GSS_EXTRACT_PATH), Path(GSS_CRITERIA_PATH))
        for experiment in experiments:
            run_experiment(plan, experiment)
        (RESULTS_DIRECTORY / "config.json").write_text(json.dumps(config | {"only": experiments}))
        (RESULTS_DIRECTORY / "provenance.json").write_text(json.dumps(collect_provenance()))
        prepare_output_path(LOG_DIRECTORY / "job.tsv").write_text("s\tcpu_time\tmax_rss\n1\t1\t1\n")
        snapshot.write_snapshot(RESULTS_DIRECTORY, LOG_DIRECTORY)
        snapshot.redraw_snapshot(REDRAWN_DIRECTORY, Path("figures/redrawn"))
        yield Run(RESULTS_DIRECTORY)


@pytest.fixture
def restored_snapshot(run):
    """Restores the snapshot after a test that modifies it."""
    yield
    snapshot.write_snapshot(RESULTS_DIRECTORY, LOG_DIRECTORY)


def overwrite_snapshot_graphs(edges, methods=None):
    """Replace the graphs of `methods`, by default of all methods, in the snapshot's scores."""
    for path in SNAPSHOT_DIRECTORY.glob("scores/*.csv"):
        scores = pd.read_csv(path)
        scores.loc[scores["method"].isin(methods or scores["method"]), "graph"] = edges
        scores.to_csv(path, index=False)


def test_failures_are_rare_and_are_only_fit_or_table_errors(run):
    scores = pd.concat(run.load_scores(experiment) for experiment in run.experiments)
    failure_rates = scores["failure"].notna().groupby(scores["method"]).mean()

    assert scores["failure"].dropna().str.startswith(("FitError", "TableError")).all()
    assert failure_rates.drop("abpnl-released").max() < 0.25
    assert failure_rates["abpnl-released"] < 1


def test_every_artifact_is_rendered_from_the_snapshot_and_tables_name_the_scale(run):
    contexts = run.build_contexts()
    report = (REDRAWN_DIRECTORY / "report.html").read_text()

    assert not (SNAPSHOT_DIRECTORY / "estimates").exists()
    assert set(contexts) >= {name for name, spec in REPLICATION_ARTIFACTS.items() if "pnl-4" in spec.experiments}
    for name, context in contexts.items():
        assert f'id="{name}"' in report
        if context.spec.kind == "table":
            for suffix in ("csv", "md", "tex"):
                assert "tiny" in (REDRAWN_DIRECTORY / f"tables/{name}.{suffix}").read_text().lower()
        else:
            assert Path(f"figures/redrawn/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_table_entry_has_the_mean_of_its_problems_and_the_published_mean(run):
    distances = run.cell("pnl-4", "nonlinear", "resit-gam")["edit_distance"]
    lines = (REDRAWN_DIRECTORY / "tables/pnl-table-1.md").read_text().splitlines()

    assert "(GAM)" in find_note(lines, f"{distances.mean():.2f} ± {distances.std():.2f} [3.21 ± 1.90]")


def test_tiny_scale_is_not_comparable_and_cannot_be_published(run):
    verdicts = pd.read_csv(REDRAWN_DIRECTORY / "verdicts.csv")

    assert len(verdicts.query("exhibit == 'pnl-table-1'")) == 20
    assert set(verdicts["verdict"]) == {"not comparable"}
    with pytest.raises(InputError, match=r"`scale` must be 'paper'.*'tiny'"):
        snapshot.publish_run(RESULTS_DIRECTORY, LOG_DIRECTORY)


def test_incomplete_run_cannot_be_published_and_its_missing_artifacts_are_named(run, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(run.plan.config | {"scale": "paper", "only": ["pnl-4"]}))

    with pytest.raises(InputError, match="pnl-table-3"):
        snapshot.publish_run(tmp_path, LOG_DIRECTORY)


def test_stored_case_equals_its_recomputation(run):
    entry_key = ("pnl-4", "linear", "abpnl")

    stored_case = open_case(run, *entry_key, replicate=1)
    recomputed_case = recompute_case(run, *entry_key, replicate=1)

    pd.testing.assert_frame_equal(stored_case.data, recomputed_case.data)
    pd.testing.assert_frame_equal(stored_case.decisions["ordering"], recomputed_case.decisions["ordering"])
    np.testing.assert_array_equal(stored_case.estimate, run.cell(*entry_key).loc[1, "graph"])


@pytest.mark.parametrize("results_directory", [RESULTS_DIRECTORY, SNAPSHOT_DIRECTORY], ids=str)
def test_case_is_as_published_until_the_snapshot_has_another_graph(restored_snapshot, results_directory):
    assert open_case(Run(results_directory), *LINGAM_FIT_KEY).as_published is True

    overwrite_snapshot_graphs("1-2")

    with pytest.warns(UserWarning, match="results/published has 1-2"):
        assert open_case(Run(results_directory), *LINGAM_FIT_KEY).as_published is False


def test_case_with_another_seed_is_not_compared_with_the_snapshot(run):
    reseeded_run = Run(RESULTS_DIRECTORY)
    reseeded_run.plan.config["seed"] = 1

    assert open_case(reseeded_run, *LINGAM_FIT_KEY).as_published is None


@pytest.mark.parametrize(("experiment", "setting"), [("gss", "gss"), ("fmri", "sim1")])
def test_case_fetches_missing_real_data(run, experiment, setting):
    if experiment not in run.experiments:
        pytest.skip(f"The data of {experiment} have no local copy.")
    backup_directory = Path("data").rename("data-backup")
    try:
        assert open_case(Run(SNAPSHOT_DIRECTORY), experiment, setting, "direct-lingam", replicate=0).as_published
    finally:
        shutil.rmtree("data", ignore_errors=True)
        backup_directory.rename("data")


def test_plain_lasso_keeps_the_order_of_direct_lingam_and_recovers_the_graph(run):
    adaptive_case = open_case(run, "pnl-4", "linear", "direct-lingam", replicate=0)
    plain_case = open_case(run, "pnl-4", "linear", "direct-lingam-lasso", replicate=0)

    pd.testing.assert_frame_equal(adaptive_case.decisions["order"], plain_case.decisions["order"])
    assert len(plain_case.edges)
    np.testing.assert_array_equal(plain_case.estimate, plain_case.truth)


def test_sink_rejection_rate_is_zero_on_a_linear_problem(run):
    case = open_case(run, "pnl-4", "linear", "resit-gam", replicate=0)

    expected = {"fraction of sinks rejected at 5%": 0, "edges": len(case.edges)}
    assert diagnoses.compute_sink_rejection_rate(case) == expected


def test_verification_of_an_unmodified_snapshot_matches_every_fit(run):
    summary = snapshot.verify_snapshot(VERIFICATION_PATH, sample=6, seed=0)

    assert summary.startswith("6 of 6 problems and 6 of their graphs")


def test_verification_reports_but_accepts_changed_graphs_of_project_methods(restored_snapshot):
    overwrite_snapshot_graphs("2>1", PROJECT_METHODS)

    summary = snapshot.verify_snapshot(VERIFICATION_PATH, sample=20, seed=0)

    assert summary.startswith("20 of 20 problems and ")
    assert not summary.startswith("20 of 20 problems and 20")


def test_verification_rejects_changed_graphs_of_paper_methods(restored_snapshot):
    overwrite_snapshot_graphs("2>1")

    with pytest.raises(InputError, match=r"the same platform.*lists them\.$"):
        snapshot.verify_snapshot(VERIFICATION_PATH, sample=6, seed=0)


def test_changed_graph_under_another_numpy_names_both_versions(restored_snapshot):
    overwrite_snapshot_graphs("2>1")
    (SNAPSHOT_DIRECTORY / "provenance.json").write_text('{"platform": {"versions": {"numpy": "1.0"}}}')

    with pytest.raises(InputError, match=r"another platform.* made with NumPy 1\.0, and this is NumPy"):
        snapshot.verify_snapshot(VERIFICATION_PATH, sample=6, seed=0)
    with pytest.warns(UserWarning, match=r"made with NumPy 1\.0"):
        open_case(Run(SNAPSHOT_DIRECTORY), *LINGAM_FIT_KEY)


@pytest.mark.parametrize(
    ("notebook_path", "expected_text"),
    [
        ("workflow/notebooks/post-nonlinear.ipynb", "trial_p_values"),
        ("workflow/notebooks/poisson-branching.ipynb", "effective_rows"),
        ("docs/tutorial.ipynb", "adjusted for age, region, school."),
    ],
)
def test_notebook_runs_and_outputs_its_results_and_an_image(run, notebook_path, expected_text, monkeypatch):
    monkeypatch.setenv("RECAUSAL_RESULTS", str(RESULTS_DIRECTORY))

    notebook = nbclient.execute(nbformat.read(ROOT / notebook_path, as_version=4))

    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert expected_text in outputs
    assert "image/png" in outputs

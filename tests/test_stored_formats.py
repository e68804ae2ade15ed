"""Files that users wrote or stored for earlier commits must keep working. Each format-N/README.md describes its own."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recausal import cli
from recausal.replication.artifacts.tables import build_table
from recausal.replication.audit import open_case, recompute_case
from recausal.replication.comparison.verdicts import write_verdicts
from recausal.replication.plan import ExperimentPlan
from recausal.replication.report import write_report
from recausal.replication.run import Run
from tests.helpers import ROOT, find_note, get_directed_edges

RESULTS_DIRECTORY = Path("results/mine")
TRUE_EDGES = {("rain", "growth"), ("sun", "growth"), ("growth", "price")}
all_formats = pytest.mark.parametrize("format_name", ["format-1", "format-2"])
since_format_2 = pytest.mark.parametrize("format_name", ["format-2"])


@pytest.fixture(autouse=True)
def user_directory(format_name, tmp_path, monkeypatch):
    """A copy of the stored files, as the working directory."""
    shutil.copytree(ROOT / "tests" / format_name, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@all_formats
def test_script_runs_with_its_knowledge_file_and_recovers_the_graph():
    namespace = runpy.run_path("script.py")

    assert set(namespace["graph"].edges) == TRUE_EDGES
    assert Path("found/report.html").exists()


@all_formats
def test_results_directory_opens_and_yields_a_table_and_a_report():
    run = Run(RESULTS_DIRECTORY)
    expected_mean = run.cell("mine", "lines", "my-method")["edit_distance"].mean()

    table, _ = build_table(run.build_contexts()["mine-compared"])
    write_verdicts(run, output_directory=Path())
    write_report(run, output_directory=Path(), figures_directory=Path())

    entries = table.display_table.set_index(["Metric", "Method"])["lines"]
    assert entries["Edit distance", "my-method"].startswith(f"{expected_mean:.2f}")
    assert "my-method" in Path("report.html").read_text("utf-8")


# The bootstrap of `resampled` samples with replacement in format 1, and without it in format 2.
@all_formats
@pytest.mark.parametrize("experiment", ["mine", "resampled"])
def test_recomputed_fit_equals_the_stored_fit(experiment):
    fit_key = (experiment, "lines", "direct-lingam", 0)

    stored_case = open_case(Run(RESULTS_DIRECTORY), *fit_key)
    recomputed_case = recompute_case(Run(RESULTS_DIRECTORY), *fit_key)

    assert len(stored_case.edges)
    np.testing.assert_allclose(recomputed_case.data, stored_case.data, atol=1e-13)
    pd.testing.assert_frame_equal(recomputed_case.edges[stored_case.edges.columns], stored_case.edges)


@all_formats
def test_config_is_valid_and_the_workflow_reproduces_the_scores():
    stored_config = json.loads((RESULTS_DIRECTORY / "config.json").read_text())
    scores_path = RESULTS_DIRECTORY / "scores/mine.csv"
    expected_scores = pd.read_csv(scores_path).drop(columns="seconds")
    for name in ("workflow", "config", "Snakefile"):
        Path(name).symlink_to(ROOT / name)
    arguments = [scores_path, "--forceall", "--cores", "1", "--configfile", "mine.yaml"]
    environment = os.environ | {"PYTHONPATH": f"{ROOT / 'src'}{os.pathsep}."}

    ExperimentPlan(stored_config).validate_config(ROOT / "config/schema.yaml")
    subprocess.run([sys.executable, "-m", "snakemake", *arguments], check=True, env=environment)

    pd.testing.assert_frame_equal(pd.read_csv(scores_path)[expected_scores.columns], expected_scores)


@since_format_2
def test_recomputed_auto_fit_has_the_stored_graph_and_audit_columns():
    fit_key = ("harvest", "harvest", "auto", 0)

    stored_case = open_case(Run(RESULTS_DIRECTORY), *fit_key)
    recomputed_case = recompute_case(Run(RESULTS_DIRECTORY), *fit_key)

    assert get_directed_edges(stored_case) == get_directed_edges(recomputed_case) == TRUE_EDGES
    assert set(stored_case.edges) <= set(recomputed_case.edges)
    assert {"checks", "parameters", "calibration"} <= set(stored_case.decisions)
    for name, stored_table in stored_case.decisions.items():
        assert set(stored_table) <= set(recomputed_case.decisions[name]), name


@since_format_2
def test_output_directory_is_scored_against_its_true_graph(capsys):
    assert cli.main(["score", "discovered", "harvest-edges.csv"]) == 0

    assert find_note(capsys.readouterr().out.splitlines(), "f1").split() == ["f1", "1"]


@since_format_2
def test_rerun_into_the_output_directory_keeps_every_column_and_key():
    directory = Path("discovered")
    stored_columns = {path: set(pd.read_csv(path)) for path in directory.glob("*.csv")}
    stored_keys = {path: set(json.loads(path.read_bytes())) for path in directory.glob("*.json")}
    stored_filenames = json.loads((directory / "run.json").read_bytes())["files"]
    options = "--knowledge knowledge.yaml --bootstrap 5 --effect growth price --jobs 1"

    assert cli.main(["discover", "harvest.csv", "--out", str(directory), *options.split()]) == 0

    assert {path.name for path in directory.iterdir()} >= set(stored_filenames)
    for path, columns in stored_columns.items():
        assert set(pd.read_csv(path)) >= columns, path
    for path, keys in stored_keys.items():
        assert set(json.loads(path.read_bytes())) >= keys, path


@since_format_2
def test_rerun_without_bootstrap_or_effects_removes_their_stored_files():
    optional_paths = [Path("discovered/frequencies.csv"), Path("discovered/effects.csv")]
    assert all(path.exists() for path in optional_paths)

    assert cli.main(["discover", "harvest.csv", "--out", "discovered", "--jobs", "1"]) == 0

    assert not any(path.exists() for path in optional_paths)

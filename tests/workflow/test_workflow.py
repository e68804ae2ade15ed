"""Snakemake at the tiny scale, in a copy of the project whose sources the tests may edit."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.helpers import ROOT

pytestmark = pytest.mark.xdist_group("workflow")
SNAKEMAKE_COMMAND = [sys.executable, "-m", "snakemake"]
FAILING_ROW_COUNT = 77
# While the file `block` exists, the method creates the file `blocked` and sleeps.
CUSTOM_METHOD_SOURCE = f"""
import os, time
from my_helpers import compute_absolute_correlations

def threshold_correlations(frame, threshold):
    if os.path.exists("block"):
        open("blocked", "w").close()
        time.sleep(100)
    if len(frame) == {FAILING_ROW_COUNT}:
        raise RuntimeError("simulated failure")
    return compute_absolute_correlations(frame) > threshold
"""
CUSTOM_HELPER_SOURCE = "def compute_absolute_correlations(frame):\n    return frame.corr().abs()\n"
USER_TABLE_OPTIONS = {"source": "table", "path": "user.csv", "truth": "user-truth.csv"}
USER_CONFIG = {
    "only": ["mine"],
    "methods": {"my-method": {"estimator": "my_methods:threshold_correlations", "options": {"threshold": 0.3}}},
    "experiments": {
        "mine": {
            "problems": 2,
            "batch": 5,
            "methods": ["resit-linear", "my-method"],
            "settings": {
                "file": USER_TABLE_OPTIONS,
                "failing": {"source": "linear", "rows": FAILING_ROW_COUNT},
            },
        }
    },
}
# It replaces `auto`, whose kernels would be compiled again for each copy of the project.
STUB_ESTIMATOR_SOURCE = """
import numpy as np, pandas as pd
from recausal.graph.finding import Finding
from recausal.methods.estimator import Estimator

FEATURES = dict(direction=20.0, lead=20.0, rows=99, ties=0.0, neighbours=0, discord=0.0, few_rows=0.0, branching=False)

class StubAuto(Estimator):
    def _fit(self, values, constraints):
        cause, effect = self.names_
        edge_features = pd.DataFrame([{"cause": cause, "effect": effect} | FEATURES])
        return Finding(np.array([[False, True], [False, False]]), {}, {"calibration": edge_features})
"""
STUB_EVALUATION_CONFIG = {
    "scale": "evaluation",
    "only": ["flawed"],
    "methods": {"auto": {"estimator": "stub_auto:StubAuto"}},
    "experiments": {"flawed": {"problems": 1, "methods": ["auto"], "settings": {"file": USER_TABLE_OPTIONS}}},
}


class Project:
    """A copy of the project in `directory`. Keyword arguments of its methods override keys of the configuration."""

    def __init__(self, directory):
        self.directory = directory
        self.environment = {key: value for key, value in os.environ.items() if key != "RECAUSAL_DATA"}
        self.environment |= {"PYTHONPATH": f"{directory}/src:{directory}", "no_proxy": "127.0.0.1"}

    def build_command(self, *arguments, **config):
        (self.directory / "overrides.yaml").write_text(yaml.safe_dump(config))
        config_files = ["config/quick.yaml", "tiny.yaml", "user.yaml", "overrides.yaml"]
        return [*SNAKEMAKE_COMMAND, *arguments, "--cores", "2", "--configfile", *config_files]

    def run_command(self, command, expect_success=True):
        """Return the combined standard output and standard error of `command`."""
        process = subprocess.run(
            command,
            cwd=self.directory,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (process.returncode == 0) == expect_success, process.stdout
        return process.stdout

    def run_workflow(self, *arguments, expect_success=True, **config):
        return self.run_command(self.build_command(*arguments, **config), expect_success)

    def list_planned_outputs(self, **config):
        """Return the first output of each job of a dry run."""
        return set(re.findall(r"^    output: ([^,\n]+)", self.run_workflow("--dry-run", **config), re.MULTILINE))

    def read_text(self, relative_path):
        return (self.directory / relative_path).read_text("utf-8")

    def read_scores(self, scale="tiny"):
        return pd.read_csv(self.directory / f"results/{scale}/scores/mine.csv").drop(columns="seconds")


def filter_estimate_files(paths):
    return {path.removeprefix("results/tiny/estimates/") for path in paths if "/estimates/" in path}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A project in which the experiment of `USER_CONFIG` has finished."""
    directory = tmp_path_factory.mktemp("project")
    for name in ("src", "workflow", "config", "profiles"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("Snakefile", "Makefile", ".python-version", "environment.yml", "tests/tiny.yaml"):
        shutil.copy(ROOT / name, directory)
    (directory / "my_methods.py").write_text(CUSTOM_METHOD_SOURCE)
    (directory / "my_helpers.py").write_text(CUSTOM_HELPER_SOURCE)
    (directory / "user.yaml").write_text(yaml.safe_dump(USER_CONFIG))
    # A title line, semicolons, decimal commas, and names with special characters.
    data_lines = "".join(f"{i * 7 % 31},5;{i * 7 % 31 + i % 5},25\n" for i in range(99))
    (directory / "user.csv").write_text("Titel\nä;b $1\n" + data_lines)
    (directory / "user-truth.csv").write_text("cause,effect\nä,b $1\n")
    project = Project(directory)
    project.run_workflow()
    return project


@pytest.fixture
def back_up_file(project):
    """A function that returns a project file's path, and restores its contents and times after the test."""
    backups = {}

    def back_up_file(relative_path):
        path = project.directory / relative_path
        backups[path] = path.read_bytes(), path.stat()
        return path

    yield back_up_file
    for path, (content, status) in backups.items():
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_user_table_and_method_from_the_config_are_scored_and_reported(project):
    scores = project.read_scores().query("setting == 'file' and replicate == 0").set_index("method")

    assert scores.loc["my-method", ["graph", "truth", "edit_distance"]].tolist() == ["1-2", "1>2", 1]
    assert "RESIT (linear)" in project.read_text("results/tiny/report.html")
    assert (project.directory / "figures/tiny/mine-graphs.png").exists()


def test_failed_fit_is_scored_as_the_empty_graph_and_counted_in_the_table(project):
    scores = project.read_scores().query("setting == 'failing'").set_index("method")

    assert scores.loc["my-method", "failure"].tolist() == ["FitError: RuntimeError: simulated failure"] * 2
    assert scores.loc["my-method", "edit_distance"].tolist() == scores.loc["empty", "edit_distance"].tolist()
    assert "(2 failed)" in project.read_text("results/tiny/tables/mine-compared.md")


def test_second_run_has_no_jobs(project):
    assert "Nothing to be done" in project.run_workflow()


@pytest.mark.parametrize(
    ("source_file", "expected_methods"),
    [
        ("src/recausal/stats/additive_model.py", ["resit-linear"]),
        ("my_methods.py", ["my-method"]),
        ("my_helpers.py", ["my-method"]),
        ("src/recausal/data/table.py", ["resit-linear", "my-method"]),
        ("src/recausal/methods/custom.py", ["resit-linear", "my-method"]),
        ("src/recausal/plotting/graphs.py", []),
    ],
)
def test_source_edit_reruns_only_dependent_fits(project, back_up_file, source_file, expected_methods):
    with back_up_file(source_file).open("a") as file:
        file.write("# edited\n")

    planned_outputs = project.list_planned_outputs()

    assert filter_estimate_files(planned_outputs) == {f"mine/{method}/0-1.jsonl" for method in expected_methods}
    assert "figures/tiny/mine-graphs.png" in planned_outputs


def test_raising_the_problem_count_plans_only_the_new_replicates(project):
    planned_outputs = project.list_planned_outputs(experiments={"mine": {"problems": 4}})

    assert filter_estimate_files(planned_outputs) == {"mine/resit-linear/2-3.jsonl", "mine/my-method/2-3.jsonl"}


def test_killed_run_with_another_batch_size_resumes_to_the_same_scores(project):
    config = {"scale": "killed", "experiments": {"mine": {"batch": 1}}}
    target = "results/killed/scores/mine.csv"
    (project.directory / "block").touch()
    with subprocess.Popen(
        project.build_command(target, **config),
        cwd=project.directory,
        env=project.environment,
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    ) as process:
        while not (project.directory / "blocked").exists():
            assert process.poll() is None
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)
    (project.directory / "block").unlink()

    project.run_workflow("--unlock", **config)
    project.run_workflow(target, **config)

    pd.testing.assert_frame_equal(project.read_scores("killed"), project.read_scores())


@pytest.mark.parametrize(
    ("config", "expected_pattern"),
    [
        ({"experiments": {"mine": {"problem": 3}}}, "experiments: mine: .*'problem' was unexpected"),
        ({"experiments": {"pnl-4": {"common": {"row": 3}}}}, "pnl-4: linear: .*'row'"),
        ({"methods": {"abpnl": {"options": {"epoch": 3}}}}, r"methods: abpnl: .*\bepoch\b"),
        ({"experiments": {"mine": {"methods": ["pfg"]}}}, "experiments: mine: .*'pfg'"),
        ({"only": ["pnl-5"]}, "only: .*'pnl-5'"),
    ],
)
def test_config_typo_is_named_without_a_traceback(project, config, expected_pattern):
    output = project.run_workflow("--dry-run", expect_success=False, **config)

    assert re.search(expected_pattern, output)
    assert "Traceback" not in output


def test_failed_download_does_not_stop_other_jobs_and_ends_with_instructions(project):
    output = project.run_workflow(
        expect_success=False,
        scale="offline",
        download=True,
        only=["football", "accuracy-counts"],
        experiments={"accuracy-counts": {"methods": ["pc"]}},
    )

    assert (project.directory / "results/offline/tables/accuracy-counts.md").exists()
    assert re.search(r"file:///dev/null/.*foot_ball_event_table.csv .* data/raw/football/", output[-900:])


def test_artifacts_of_missing_real_data_are_listed_as_skipped_without_downloads(project):
    output = project.run_workflow(scale="skipped", only=["gss"])

    assert "real data are missing: gss-frequencies, pnl-figure-4. `make data`" in output


def test_snapshot_does_not_replace_any_job_of_a_new_run(project):
    shutil.copytree(project.directory / "results/tiny", project.directory / "results/published", dirs_exist_ok=True)

    planned_outputs = project.list_planned_outputs(scale="paper", only=[], download=True)

    assert "results/paper/estimates/pnl-4/abpnl/0-1.jsonl" in planned_outputs
    assert not [path for path in planned_outputs if "published" in path]


def test_figure_target_redraws_only_that_figure_and_an_unknown_name_is_rejected(project):
    shutil.copytree(project.directory / "results/tiny", project.directory / "results/published", dirs_exist_ok=True)

    project.run_workflow("figures/redrawn/mine-graphs.png")
    error_output = project.run_workflow("figures/redrawn/figure-3.png", expect_success=False)

    redrawn_filenames = {path.name for path in project.directory.glob("*/redrawn/**/*.p*")}
    assert redrawn_filenames == {"mine-graphs.png", "mine-graphs.pdf"}
    assert "no table or figure 'figure-3'" in error_output


def test_sensitivity_target_plans_both_figures_with_another_seed(project):
    command = [*SNAKEMAKE_COMMAND, "sensitivity", "--dry-run", "--configfile", "config/sensitivity.yaml"]

    output = project.run_command(command)

    assert all(f"figures/sensitivity/sensitivity-{model}.png" in output for model in ("pnl", "pbscm"))
    paper_config = yaml.safe_load(project.read_text("config/config.yaml"))
    sensitivity_config = yaml.safe_load(project.read_text("config/sensitivity.yaml"))
    assert sensitivity_config["seed"] != paper_config["seed"]


def test_evaluate_target_plans_the_calibration_as_a_declared_output(project):
    output = project.run_command([*SNAKEMAKE_COMMAND, "evaluate", "--dry-run", "--configfile", "config/evaluate.yaml"])

    assert "output: results/evaluation/arrows.csv, results/evaluation/calibration.json" in output


def test_packaged_calibration_changes_only_through_make_calibrate(project, back_up_file):
    (project.directory / "stub_auto.py").write_text(STUB_ESTIMATOR_SOURCE)
    back_up_file("config/evaluate.yaml").write_text(yaml.safe_dump(STUB_EVALUATION_CONFIG))
    packaged_path = back_up_file("src/recausal/methods/auto/calibration.json")
    original_calibration = packaged_path.read_text()
    target = "results/evaluation/calibration.json"
    make_command = ["make", "--old-file", "setup", "calibrate", f"BIN={Path(sys.executable).parent}"]

    project.run_command([*SNAKEMAKE_COMMAND, target, "--cores", "1", "--configfile", "config/evaluate.yaml"])

    assert packaged_path.read_text() == original_calibration != project.read_text(target)

    project.run_command(make_command)

    assert packaged_path.read_text() == project.read_text(target)
    modification_time = packaged_path.stat().st_mtime_ns

    project.run_command(make_command)

    assert packaged_path.stat().st_mtime_ns == modification_time


def test_numbers_nested_in_the_config_option_are_parsed(project):
    overrides = ["verify={sample: 100, seed: 1}", "experiments={mine: {problems: 3}}"]

    output = project.run_command([*project.build_command("--dry-run"), "--config", *overrides])

    assert "estimates/mine/my-method/2-2.jsonl" in output


@pytest.mark.parametrize(("options", "is_limited"), [([], False), (["--max-jobs-per-timespan", "5/1s"], True)])
def test_job_rate_limiter_is_active_only_if_the_user_sets_a_limit(project, options, is_limited):
    (project.directory / "instrumented.smk").write_text(
        'include: "Snakefile"\nonsuccess:\n    print("limited:", workflow.scheduler.job_rate_limiter is not None)\n'
    )
    scale = f"limited-{is_limited:d}"

    output = project.run_workflow(
        f"results/{scale}/config.json", "--snakefile", "instrumented.smk", *options, scale=scale
    )

    assert f"limited: {is_limited}" in output

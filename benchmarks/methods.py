"""Speed and accuracy of the two papers' methods against baselines, and the latency of both user interfaces."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats
lazy import torch

from benchmarks.tables import generate_problems, generate_tables
from benchmarks.timing import (
    measure_fit_in_subprocess,
    measure_fit_seconds,
    measure_seconds,
    restrict_to_one_core,
    run_baseline,
)
from recausal import discover, make_estimator
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.datasets.generators.post_nonlinear import generate_nonlinear_problem
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.graph.metrics import METRICS
from recausal.methods.registry import METHODS

CONTINUOUS_METHODS = ("abpnl", "resit-linear", "resit-gam", "resit-gp", "direct-lingam", "pnl-likelihood")
COUNT_METHODS = ("pgf", "cumulant", "pc", "ges", "ocd", "pbscm-likelihood")

# Algorithms 1 and 2 of Uemura et al. train these numbers of models on 4 variables, each in ABPNL_TRIAL_COUNT trials.
ABPNL_MODEL_COUNTS_BY_CAUSE_COUNT = {1: 5, 2: 5, 3: 4}
ABPNL_TRIAL_COUNT = 9


def _train_one_trial(criterion, cause_count):
    criterion.trainer(criterion.initialise_trials(0, range(1, cause_count + 1))[:1])


def measure_abpnl_speed():
    """Compare AbPNL's kernel with plain PyTorch, whose time is extrapolated from one trial per model size."""
    torch.set_num_threads(1)
    tables = generate_tables(generate_nonlinear_problem, 5)
    values = tables[0].to_numpy()
    with restrict_to_one_core():
        warm_up_criterion = make_estimator("abpnl", device="cpu", epochs=1).build_criterion(values)
        _train_one_trial(warm_up_criterion, cause_count=1)
        criterion = make_estimator("abpnl", device="cpu").build_criterion(values)
        torch_seconds = ABPNL_TRIAL_COUNT * sum(
            model_count * measure_seconds(_train_one_trial, criterion, cause_count)
            for cause_count, model_count in ABPNL_MODEL_COUNTS_BY_CAUSE_COUNT.items()
        )
        kernel_seconds = measure_fit_seconds("abpnl", tables)
    yield "126 fits in plain PyTorch (s)", torch_seconds, ""
    yield "AbPNL, 4 variables (s)", kernel_seconds, ""
    yield "AbPNL, speedup over plain PyTorch", torch_seconds / kernel_seconds, "at least 1,500"


def measure_abpnl_parallel_speedup():
    """Compare AbPNL on two cores with AbPNL on one."""
    for variable_count, table_count in ((4, 5), (15, 1)):
        tables = generate_tables(generate_nonlinear_problem, table_count, variables=variable_count)
        serial_seconds = measure_fit_seconds("abpnl", tables, jobs=1)
        parallel_seconds = measure_fit_seconds("abpnl", tables, jobs=2)
        label = f"AbPNL, {variable_count} variables"
        yield f"{label}, one core (s)", serial_seconds, ""
        yield f"{label}, speedup on two cores", serial_seconds / parallel_seconds, "at least 1.8"


def measure_resit_speed():
    """Time RESIT and `pnl-likelihood`, and compare them with the RESIT of the lingam package."""
    small_tables = generate_tables(generate_nonlinear_problem, 5)
    large_tables = generate_tables(generate_nonlinear_problem, variables=15)
    with restrict_to_one_core():
        baseline_seconds = np.mean([run_baseline("lingam", table).seconds for table in small_tables[:2]])
        yield "lingam.RESIT, 4 variables (s)", baseline_seconds, ""
        for method in ("resit-linear", "pnl-likelihood"):
            seconds = measure_fit_seconds(method, small_tables)
            yield f"{method}, 4 variables (s)", seconds, ""
            yield f"{method}, speedup over lingam.RESIT", baseline_seconds / seconds, "at least 5"
        for method in ("resit-linear", "resit-gam", "resit-gp", "pnl-likelihood"):
            target = "8" if method == "pnl-likelihood" else "6"
            yield f"{method}, 15 variables (s)", measure_fit_seconds(method, large_tables), target


def measure_count_method_speed():
    """Time the methods for counts, and compare them with the PGF of cdmir, the authors' toolbox."""
    tables = generate_tables(generate_branching_problem, 5)
    with restrict_to_one_core():
        baseline_seconds = run_baseline("cdmir", tables[0]).seconds
        yield "cdmir's PGF (s)", baseline_seconds, ""
        for method, target in (("pgf", "at least 200"), ("pbscm-likelihood", "at least 30")):
            seconds = measure_fit_seconds(method, tables)
            yield f"{method} (s)", seconds, ""
            yield f"{method}, speedup over cdmir", baseline_seconds / seconds, target
        yield "cumulant (s)", measure_fit_seconds("cumulant", tables), "1"
        yield "ocd (s)", measure_fit_seconds("ocd", tables), "5"


def compare_pgf_accuracy(**generator_options):
    """Compare the accuracy of `pgf` with that of cdmir on the same ten problems."""
    problems = generate_problems(generate_branching_problem, 10, **generator_options)
    with restrict_to_one_core():
        graphs = [make_estimator("pgf").fit(problem.data).adjacency_.to_numpy(bool) for problem in problems]
        baseline_graphs = [run_baseline("cdmir", problem.data).adjacency for problem in problems]
    true_graphs = [problem.truth for problem in problems]
    for metric, alternative in (("f1", "less"), ("shd", "greater")):
        scores = list(map(METRICS[metric], graphs, true_graphs))
        baseline_scores = list(map(METRICS[metric], baseline_graphs, true_graphs))
        p_value = stats.ttest_rel(scores, baseline_scores, alternative=alternative).pvalue
        yield f"{metric} of pgf", np.mean(scores), ""
        yield f"{metric} of cdmir", np.mean(baseline_scores), ""
        yield "p-value of the paired t-test that pgf is worse", p_value, "above 0.05"


def measure_scaling():
    """Measure time and peak memory on tables with many rows or many variables."""
    cases = [
        ("abpnl", generate_nonlinear_problem, "rows", 10_000),
        ("abpnl", generate_nonlinear_problem, "rows", 100_000),
        ("pnl-likelihood", generate_variant_problem, "rows", 2000),
        ("pnl-likelihood", generate_variant_problem, "rows", 20_000),
        ("pgf", generate_branching_problem, "variables", 50),
        ("pgf", generate_branching_problem, "rows", 10**6),
        ("pbscm-likelihood", generate_branching_problem, "variables", 50),
        ("pbscm-likelihood", generate_branching_problem, "rows", 10**6),
    ]
    for method, generator, dimension, size in cases:
        with restrict_to_one_core():
            usage = measure_fit_in_subprocess(method, generate_tables(generator, **{dimension: size}))
        label = f"{method}, {size:,} {dimension}"
        yield f"{label} (s)", usage.seconds, ""
        yield f"{label} (MB)", usage.peak_megabytes, "under 1,000"


def _measure_command_seconds(*arguments):
    return measure_seconds(subprocess.check_output, [sys.executable, "-m", "recausal", *arguments])


def measure_interface_speed():
    """Time the command from a file to a report, and `discover` from a DataFrame to a graph, on all cores."""
    yield "recausal --help (s)", _measure_command_seconds("--help"), "0.3"
    for method in METHODS:
        for row_count in (2000, 20_000):
            if method in COUNT_METHODS:
                column_kind = "count"
                (table,) = generate_tables(generate_branching_problem, variables=6, rows=row_count, rate=1.5)
            else:
                column_kind = "continuous"
                (table,) = generate_tables(generate_variant_problem, variables=6, rows=row_count)
            discover(table.iloc[:1000], method)  # Compiles and loads the kernels.
            with TemporaryDirectory() as directory:
                table_path = Path(directory, "table.csv")
                table.to_csv(table_path, index=False)
                options = ["--out", Path(directory, "output"), "--method", method, "--quiet"]
                command_seconds = _measure_command_seconds("discover", table_path, *options)
            label = f"{method}, 6 {column_kind} columns x {row_count:,}"
            yield f"{label}, command (s)", command_seconds, "5" if (method, row_count) == ("auto", 2000) else ""
            yield f"{label}, Python (s)", measure_seconds(discover, table, method), ""

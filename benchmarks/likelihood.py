"""Speed, memory and accuracy of the likelihood estimators: against an earlier commit, in parallel, and at scale."""

from functools import partial
from pathlib import Path

import numpy as np
import yaml

from benchmarks.tables import (
    generate_block_tables,
    generate_latent_factor_tables,
    generate_tables,
    load_dense_grandag_tables,
    load_light_tunnel_tables,
    load_pooled_sachs_tables,
)
from benchmarks.timing import export_sources, measure_fit_in_subprocess, measure_fit_seconds, restrict_to_one_core
from recausal import make_estimator
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.datasets.generators.mixed import generate_mixed_problem
from recausal.datasets.generators.post_nonlinear import generate_nonlinear_problem
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.graph.metrics import METRICS
from recausal.replication.plan import ExperimentPlan
from recausal.replication.stages.problems import generate_replicate_problem
from recausal.runtime.seeds import derive_seed

PNL_METHOD = "pnl-likelihood"
COUNT_METHOD = "pbscm-likelihood"
BASELINE_COMMIT = "afd170e"

# Experiment, setting, method, metric and target.
ACCURACY_CASES = [
    ("pnl-4", "linear", PNL_METHOD, "edit_distance", "at most 0.12"),
    ("pnl-4", "nonlinear", PNL_METHOD, "edit_distance", "at most 0.25"),
    ("pnl-15", "linear", PNL_METHOD, "edit_distance", "at most 0.3"),
    ("pnl-15", "nonlinear", PNL_METHOD, "edit_distance", "at most 1.2"),
    ("pbscm", "default", COUNT_METHOD, "f1", "at least 0.97"),
]

generate_variant_tables = partial(generate_tables, generate_variant_problem)
generate_branching_tables = partial(generate_tables, generate_branching_problem)
generate_mixed_tables = partial(generate_tables, generate_mixed_problem)

# Each case maps a label to a method and a function that returns a list of tables.
DENSE_CASES = {
    "10 continuous, one latent factor": (PNL_METHOD, partial(generate_latent_factor_tables, 2)),
    "10 counts, one latent factor": (COUNT_METHOD, partial(generate_latent_factor_tables, 5, as_counts=True)),
    "GraN-DAG, 40 edges": (PNL_METHOD, partial(load_dense_grandag_tables, 3)),
    "light tunnel": (PNL_METHOD, load_light_tunnel_tables),
}
SPARSE_CASES = {
    "15 continuous, nonlinear": (PNL_METHOD, partial(generate_tables, generate_nonlinear_problem, 5, variables=15)),
    "15 continuous, varied": (PNL_METHOD, partial(generate_variant_tables, 5, variables=15)),
    "50 continuous x 5,000": (PNL_METHOD, partial(generate_variant_tables, variables=50, rows=5000)),
    "15 counts x 30,000": (COUNT_METHOD, partial(generate_branching_tables, 5, variables=15, rate=2)),
    "50 counts x 30,000": (COUNT_METHOD, partial(generate_branching_tables, variables=50)),
}
PARALLEL_CASES = SPARSE_CASES | {
    "15 continuous x 20,000": (PNL_METHOD, partial(generate_variant_tables, 2, variables=15, rows=20_000)),
}
LARGE_CASES = {
    "20 continuous, one latent factor": (PNL_METHOD, partial(generate_latent_factor_tables, column_count=20)),
    "100 continuous x 5,000": (PNL_METHOD, partial(generate_variant_tables, variables=100, rows=5000)),
    "pooled Sachs": (PNL_METHOD, load_pooled_sachs_tables),
}
MIXED_CASES = {
    "10 mixed columns": ("auto", partial(generate_mixed_tables, 5)),
    "10 mixed columns, 20% missing": ("auto", partial(generate_mixed_tables, 3, gaps=0.2)),
    "10 mixed columns x 50,000": ("auto", partial(generate_mixed_tables, rows=50_000)),
    "100 mixed columns": ("auto", partial(generate_mixed_tables, variables=100)),
    "300 mixed columns x 100": ("auto", partial(generate_mixed_tables, variables=300, rows=100, rate=0.5)),
    "10 continuous, one latent factor": ("auto", generate_latent_factor_tables),
}
SIZE_LIMIT_CASES = {
    "300 sparse continuous x 2,000": (
        PNL_METHOD,
        partial(generate_block_tables, generate_variant_problem, 10, variables=30),
    ),
    "300 sparse continuous x 33,000": (
        PNL_METHOD,
        partial(generate_block_tables, generate_variant_problem, 10, variables=30, rows=33_000),
    ),
    "10 sparse continuous x 1,000,000": (PNL_METHOD, partial(generate_variant_tables, variables=10, rows=10**6)),
    "100 sparse continuous x 200,000": (
        PNL_METHOD,
        partial(generate_block_tables, generate_variant_problem, 5, variables=20, rows=200_000),
    ),
    "10 correlated continuous x 1,000,000": (PNL_METHOD, partial(generate_latent_factor_tables, row_count=10**6)),
    "300 correlated continuous x 2,000": (PNL_METHOD, partial(generate_latent_factor_tables, column_count=300)),
    "300 sparse counts x 160,000": (
        COUNT_METHOD,
        partial(generate_block_tables, generate_branching_problem, 10, variables=30, rows=160_000, rate=1.5),
    ),
    "10 sparse counts x 5,000,000": (COUNT_METHOD, partial(generate_branching_tables, rows=5 * 10**6, rate=1.5)),
    "300 correlated counts x 2,000": (
        COUNT_METHOD,
        partial(generate_latent_factor_tables, column_count=300, as_counts=True),
    ),
}


def _load_available_cases(cases):
    """Yield the label, method and tables of each case, skipping those whose data file is absent."""
    for label, (method, create_tables) in cases.items():
        try:
            yield label, method, create_tables()
        except FileNotFoundError as error:
            print(f"  {label}: skipped, because {error.filename} does not exist")


def compare_with_baseline_commit():
    """Compare the fit time on one core with that at `BASELINE_COMMIT`."""
    with restrict_to_one_core(), export_sources(BASELINE_COMMIT) as baseline_directory:
        for cases, target in ((DENSE_CASES, "at least 10"), (SPARSE_CASES, "at least 3")):
            for label, method, tables in _load_available_cases(cases):
                baseline_usage = measure_fit_in_subprocess(method, tables, source_directory=baseline_directory)
                usage = measure_fit_in_subprocess(method, tables)
                yield f"{label}, at {BASELINE_COMMIT} (s)", baseline_usage.seconds, ""
                yield f"{label} (s)", usage.seconds, ""
                yield f"{label}, speedup", baseline_usage.seconds / usage.seconds, target


def measure_accuracy():
    """Measure the mean accuracy on the workflow's problems, with the workflow's seeds."""
    plan = ExperimentPlan(yaml.safe_load(Path("config/config.yaml").read_text()))
    for experiment, setting, method, metric, target in ACCURACY_CASES:
        options = plan.get_settings(experiment)[setting]
        scores = []
        for replicate in range(plan.get_experiment_config(experiment)["problems"]):
            data, truth = generate_replicate_problem(0, experiment, setting, replicate, options)
            estimator = make_estimator(method, seed=derive_seed(0, experiment, setting, replicate, "fit"), jobs=2)
            scores.append(METRICS[metric](estimator.fit(data).adjacency_.to_numpy(bool), truth))
        yield f"{experiment}, {setting} ({metric})", np.mean(scores), target


def measure_parallel_speedup():
    """Compare two cores with one, by the fastest of three runs."""
    for label, method, tables in _load_available_cases(PARALLEL_CASES):
        serial_seconds = min(measure_fit_seconds(method, tables, jobs=1) for _ in range(3))
        parallel_seconds = min(measure_fit_seconds(method, tables, jobs=2) for _ in range(3))
        yield f"{label}, speedup on two cores", serial_seconds / parallel_seconds, "at least 1.7"


def _measure_resource_usage(cases, job_count, memory_target=""):
    for label, method, tables in _load_available_cases(cases):
        usage = measure_fit_in_subprocess(method, tables, job_count)
        yield f"{label} (s)", usage.seconds, ""
        yield f"{label} (MB)", usage.peak_megabytes, memory_target


def measure_large_tables():
    with restrict_to_one_core():
        yield from _measure_resource_usage(LARGE_CASES, job_count=1, memory_target="under 600")


def measure_mixed_tables():
    with restrict_to_one_core():
        yield from _measure_resource_usage(MIXED_CASES, job_count=1)


def measure_size_limits():
    yield from _measure_resource_usage(SIZE_LIMIT_CASES, job_count=2)

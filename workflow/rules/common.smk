import json
import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.utils import update_config

from recausal.datasets.download import format_download_instructions
from recausal.datasets.manifest import CHECKSUMS, REPLICATION_CHECKSUMS
from recausal.replication.artifacts.registry import (
    AUXILIARY_ARTIFACTS_BY_SCALE,
    EDGE_CALIBRATION_EXPERIMENTS,
    get_artifact_spec,
)
from recausal.replication.conda_environment import write_locked_environment
from recausal.replication.plan import (
    GSS_CRITERIA_PATH,
    GSS_EXTRACT_PATH,
    RAW_DATA_DIRECTORY,
    ExperimentPlan,
    apply_bootstrap_repeats_default,
    find_code_dependencies,
    parse_config_scalars,
)
from recausal.replication.published import PUBLISHED_VALUES_PATH
from recausal.runtime.errors import InputError
from recausal.runtime.source_dependencies import PACKAGE_DIRECTORY

if " " in sys.executable:  # Snakemake starts each script without quoting this path.
    sys.executable = os.path.relpath(sys.executable)
update_config(config, parse_config_scalars(workflow.config_settings.config))
plan = ExperimentPlan(config)
try:
    if workflow.is_main_process:  # Cluster jobs also parse this file, and validation imports every method.
        plan.validate_config(Path(workflow.basedir, "config/schema.yaml"))
except InputError as error:
    sys.exit(str(error))

CONDA_ENVIRONMENT = "../envs/jobs.yaml"
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    CONDA_ENVIRONMENT = write_locked_environment(Path(workflow.basedir), Path(".snakemake/environments"))
EXPERIMENT_BY_NOTEBOOK = {"post-nonlinear": "pnl-4", "poisson-branching": "pbscm"}
SCALE = config["scale"]
PROBLEMS_DIRECTORY = f"data/problems/{SCALE}"
RESULTS_DIRECTORY = f"results/{SCALE}"
FIGURES_DIRECTORY = f"figures/{SCALE}"
LOG_DIRECTORY = f"logs/{SCALE}"


wildcard_constraints:
    experiment=r"[\w-]+",
    method=r"[\w-]+",
    artifact=r"[\w-]+",
    batch=r"\d+-\d+",


def find_package_files(pattern):
    return sorted(PACKAGE_DIRECTORY.glob(pattern))


def find_replication_sources(module_name):
    """Return the source files of `recausal.replication.<module_name>` and of its imports."""
    return find_code_dependencies(f"recausal.replication.{module_name}")


def find_problem_sources(wildcards):
    return plan.find_data_source_dependencies(wildcards.experiment) + find_replication_sources("stages.problems")


def find_estimate_sources(wildcards):
    return plan.find_method_dependencies(wildcards.method) + find_replication_sources("stages.estimates")


def serialise_config():
    """Return the configuration as JSON, with explicit `repeats`, and with the experiments that run under `only`."""
    explicit_config = apply_bootstrap_repeats_default(config, default=False)
    return json.dumps(explicit_config | {"only": plan.get_runnable_experiments()}, indent=1)


def create_fit_argument_getter(name):
    """Return a function from a job's wildcards to the argument `name` of `write_estimates`."""
    return lambda wildcards: plan.build_fit_arguments(wildcards.experiment, wildcards.method)[name]


def get_batch_directories(wildcards):
    batches = plan.compute_replicate_batches(wildcards.experiment)
    return collect(rules.make_problems.output, **wildcards, batch=batches)


def get_estimate_files(wildcards):
    methods = plan.get_methods(wildcards.experiment)
    batches = plan.compute_replicate_batches(wildcards.experiment)
    return collect(rules.estimate.output, **wildcards, method=methods, batch=batches)


def get_score_and_summary_files(experiments):
    return collect([*rules.score_estimates.output, *rules.summarise_scores.output], experiment=experiments)


def get_calibration_inputs(pattern, **wildcards):
    """Return `pattern` expanded over the batches of the runnable experiments whose edges are calibrated."""
    return [
        path
        for experiment in plan.get_runnable_experiments()
        if experiment in EDGE_CALIBRATION_EXPERIMENTS
        for path in collect(pattern, experiment=experiment, batch=plan.compute_replicate_batches(experiment), **wildcards)
    ]


def find_artifact_sources(wildcards):
    """Return the files of the package that determine the table or figure `wildcards.artifact`."""
    spec = get_artifact_spec(wildcards.artifact)
    return [
        *find_code_dependencies(spec.qualified_builder_name),
        *find_replication_sources(f"artifacts.{spec.kind}s"),
        PUBLISHED_VALUES_PATH,
        *find_package_files("output/*.mplstyle"),
    ]


def get_artifact_inputs(wildcards):
    spec = get_artifact_spec(wildcards.artifact)
    inputs = [*get_score_and_summary_files(spec.experiments), *find_artifact_sources(wildcards)]
    if spec.builder_name.startswith("edge_calibration:"):
        inputs.append(rules.fit_calibration.output.edges)
    return inputs


def get_snapshot_artifact_inputs(wildcards):
    return [*Path("results/published").glob("**/config.json"), *find_artifact_sources(wildcards)]


def get_artifact_files(specs):
    patterns_by_kind = {"table": rules.write_table.output, "figure": rules.write_figure.output}
    return [collect(patterns_by_kind[spec.kind], artifact=name) for name, spec in specs.items()]


def get_replication_artifact_files():
    return get_artifact_files(plan.get_artifacts(plan.get_runnable_experiments()))


def get_auxiliary_run_files(scale):
    """Return the targets of the run at `scale`, which is `evaluation` or `sensitivity`."""
    specs = plan.filter_buildable_artifacts(AUXILIARY_ARTIFACTS_BY_SCALE[scale], plan.get_runnable_experiments())
    return [*get_artifact_files(specs), *rules.record_provenance.output]


def get_notebook_files():
    experiments = plan.get_runnable_experiments()
    names = [name for name, experiment in EXPERIMENT_BY_NOTEBOOK.items() if experiment in experiments]
    return collect(rules.execute_notebook.output, notebook=names)


onstart:
    # With a rate limiter, each finished job starts a timer that rereads the inputs of all waiting jobs every second.
    rate_limiter = workflow.scheduler.job_rate_limiter
    if rate_limiter and (rate_limiter.max_jobs, rate_limiter.timespan) == (100, 1):  # The default, never reached.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    if skipped_artifacts := plan.get_skipped_artifacts():
        names = ", ".join(skipped_artifacts)
        print(f"Skipped because their real data are missing: {names}. `make data` downloads them.", file=sys.stderr)


onerror:
    missing_downloads = dict.fromkeys(
        name for experiment in plan.get_runnable_experiments() for name in plan.find_missing_downloads(experiment)
    )
    for name in missing_downloads:
        instructions = format_download_instructions(name, config["mirror"], RAW_DATA_DIRECTORY / name)
        print(f"{name} is missing. {instructions}", file=sys.stderr)

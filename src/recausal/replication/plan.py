"""The problems, fits and artifacts that a workflow configuration defines, and the files that they depend on."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from recausal.datasets.download import find_local_copy
from recausal.datasets.manifest import CHECKSUMS
from recausal.datasets.registry import SOURCE_REGISTRY, validate_source_options
from recausal.methods.registry import METHODS, make_estimator
from recausal.replication.artifacts.registry import (
    REPLICATION_ARTIFACTS,
    ArtifactSpec,
    build_user_artifact_specs,
    get_artifact_spec,
)
from recausal.runtime.errors import InputError
from recausal.runtime.source_dependencies import find_source_files

RAW_DATA_DIRECTORY = Path("data/raw")
PROBLEMS_DIRECTORY = Path("data/problems")
GSS_EXTRACT_PATH = "data/extracts/gss.csv"
GSS_CRITERIA_PATH = "data/extracts/gss-criteria.csv"
YAML_SCALAR_PATTERN = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|[Tt]rue|[Ff]alse|null")


def find_code_dependencies(*import_paths: str) -> list[str]:
    """Return the source files that `import_paths` (`module` or `module:name`) import, directly or not.

    Rules list them as inputs, because Snakemake does not detect changes to imported code.
    """
    module_names = (import_path.partition(":")[0] for import_path in import_paths)
    return [str(path) for path in find_source_files(*module_names)]


def parse_config_scalars(config: object) -> object:
    """Return `config` with its numbers, booleans and nulls parsed.

    Snakemake leaves them as strings inside the lists and mappings of `--config`.
    """
    if isinstance(config, Mapping):
        return {key: parse_config_scalars(value) for key, value in config.items()}
    if isinstance(config, list):
        return [parse_config_scalars(value) for value in config]
    if isinstance(config, str) and YAML_SCALAR_PATTERN.fullmatch(config):
        return yaml.safe_load(config)
    return config


def apply_bootstrap_repeats_default(config: dict[str, Any], default: bool) -> dict[str, Any]:
    """Return a copy of `config` in which every `bootstrap` without a `repeats` key has `repeats: default`."""
    config = deepcopy(config)
    for experiment_config in config["experiments"].values():
        experiment_config.get("bootstrap", {}).setdefault("repeats", default)
    return config


@contextmanager
def _add_error_location(location: str) -> Iterator[None]:
    """Prefix the message of an `InputError` with its `location` in the configuration."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Invalid configuration at {location}: {error}") from None


@dataclass
class ExperimentPlan:
    """Queries on a workflow configuration, whose keys config/schema.yaml describes."""

    config: dict[str, Any]

    def validate_config(self, schema_path: Path) -> None:
        """Raise `InputError` if the configuration violates the schema or names an unknown method, source or option."""
        validator = Draft202012Validator(yaml.safe_load(schema_path.read_bytes()))
        for error in validator.iter_errors(self.config):
            with _add_error_location(": ".join(map(str, error.path)) or "the top level"):
                raise InputError(f"{error.message}.")
        for method in self.config["methods"]:
            with _add_error_location(f"methods: {method}"):
                make_estimator(self.get_estimator_name(method), **self.get_method_options(method))
        for experiment in self.config["experiments"]:
            self._validate_experiment(experiment)
        references = {"only": self.config["only"]}
        for method, method_config in self.config["methods"].items():
            references[f"methods: {method}: joins"] = method_config.get("joins", ())
        for location, experiments in references.items():
            for experiment in experiments:
                if experiment not in self.config["experiments"]:
                    with _add_error_location(location):
                        raise InputError(f"There is no experiment {experiment!r}.")

    def _validate_experiment(self, experiment: str) -> None:
        """Raise `InputError` if `experiment` names an unknown source, method or option."""
        for setting, options in self.get_settings(experiment).items():
            with _add_error_location(f"experiments: {experiment}: {setting}"):
                source_options: dict[str, Any] = {"source": None} | options
                validate_source_options(**source_options)
        experiment_config = self.get_experiment_config(experiment)
        has_common_options = "common_options" in experiment_config
        methods_with_options = (
            self.get_methods(experiment) if has_common_options else experiment_config.get("options", {})
        )
        with _add_error_location(f"experiments: {experiment}"):
            for method in experiment_config["methods"]:
                if method not in METHODS and method not in self.config["methods"]:
                    make_estimator(method)
            for method in methods_with_options:
                make_estimator(self.get_estimator_name(method), **self.get_method_options(method, experiment))

    def get_experiment_config(self, experiment: str) -> dict[str, Any]:
        return self.config["experiments"][experiment]

    def get_settings(self, experiment: str) -> dict[str, dict[str, Any]]:
        """Return the source options of each setting of `experiment`. A scale removes a setting by making it null."""
        experiment_config = self.get_experiment_config(experiment)
        common_options = experiment_config.get("common", {})
        return {
            setting: common_options | options
            for setting, options in experiment_config["settings"].items()
            if options is not None
        }

    def get_estimator_name(self, method: str) -> str:
        """Return the registered name or `module:name` path of the estimator that `method` configures."""
        return self.config["methods"].get(method, {}).get("estimator", method)

    def get_method_options(self, method: str, experiment: str | None = None) -> dict[str, Any]:
        """Return the estimator settings of `method`, overridden by those that `experiment` defines."""
        experiment_config = self.get_experiment_config(experiment) if experiment else {}
        return (
            self.config["methods"].get(method, {}).get("options", {})
            | experiment_config.get("common_options", {})
            | experiment_config.get("options", {}).get(method, {})
        )

    def get_methods(self, experiment: str) -> list[str]:
        """Return the methods that `experiment` lists, followed by those whose `joins` name it."""
        joining_methods = [
            method
            for method, method_config in self.config["methods"].items()
            if experiment in method_config.get("joins", ())
        ]
        return list(dict.fromkeys([*self.get_experiment_config(experiment)["methods"], *joining_methods]))

    def find_method_dependencies(self, method: str) -> list[str]:
        """Return the source files of `method`, and any JSON file of coefficients that has the stem of one."""
        estimator_name = self.get_estimator_name(method)
        import_path = METHODS[estimator_name].import_path if estimator_name in METHODS else estimator_name
        source_files = find_code_dependencies(import_path)
        coefficient_paths = (Path(source_file).with_suffix(".json") for source_file in source_files)
        return source_files + [str(path) for path in coefficient_paths if path.exists()]

    def find_data_source_dependencies(self, experiment: str) -> list[str]:
        """Return the source files of the generators and loaders that `experiment` uses."""
        import_paths = (SOURCE_REGISTRY[options["source"]] for options in self.get_settings(experiment).values())
        return find_code_dependencies(*import_paths)

    def get_data_files(self, experiment: str) -> list[str]:
        """Return the tables and true graphs that the settings of `experiment` read from disk."""
        settings = self.get_settings(experiment).values()
        return sorted({options[key] for options in settings for key in ("path", "truth") if key in options})

    def get_required_downloads(self, data_file: str) -> list[str]:
        """Return the manifest names of the downloads that `data_file` is, or is extracted from."""
        if data_file == GSS_EXTRACT_PATH:
            return [] if self.config["gss_files"] else [name for name in CHECKSUMS if name.startswith("gss/")]
        return [name for name in CHECKSUMS if RAW_DATA_DIRECTORY / name == Path(data_file)]

    def get_gss_files(self) -> list[str]:
        """Return the Stata files of the General Social Survey: `gss_files`, or by default those of the manifest."""
        return self.config["gss_files"] or [
            str(RAW_DATA_DIRECTORY / name) for name in self.get_required_downloads(GSS_EXTRACT_PATH)
        ]

    def find_missing_downloads(self, experiment: str) -> list[str]:
        """Return the manifest names of the downloads that `experiment` requires and that have no local copy."""
        return [
            name
            for data_file in self.get_data_files(experiment)
            for name in self.get_required_downloads(data_file)
            if not (RAW_DATA_DIRECTORY / name).is_file() and not find_local_copy(name)
        ]

    def get_selected_experiments(self) -> list[str]:
        return self.config["only"] or list(self.config["experiments"])

    def get_runnable_experiments(self) -> list[str]:
        """Return the selected experiments, except those that have missing downloads if `download` is false."""
        return [
            experiment
            for experiment in self.get_selected_experiments()
            if self.config["download"] or not self.find_missing_downloads(experiment)
        ]

    @staticmethod
    def filter_buildable_artifacts(specs: dict[str, ArtifactSpec], experiments: list[str]) -> dict[str, ArtifactSpec]:
        """Return the `specs` that require no experiment outside `experiments`."""
        return {name: spec for name, spec in specs.items() if set(spec.experiments) <= set(experiments)}

    def get_artifacts(self, experiments: list[str]) -> dict[str, ArtifactSpec]:
        """Return the tables and figures of `experiments`. Illustrations, which require none, are omitted by `only`."""
        specs = self.filter_buildable_artifacts(REPLICATION_ARTIFACTS, experiments)
        built_in_experiments = {name for spec in REPLICATION_ARTIFACTS.values() for name in spec.experiments}
        for experiment in experiments:
            if experiment not in built_in_experiments:
                specs |= build_user_artifact_specs(experiment)
        return {name: spec for name, spec in specs.items() if spec.experiments or not self.config["only"]}

    def get_skipped_artifacts(self) -> list[str]:
        """Return the names of the selected artifacts that cannot be built because of missing downloads."""
        selected_artifacts = self.get_artifacts(self.get_selected_experiments())
        buildable_artifacts = self.get_artifacts(self.get_runnable_experiments())
        return sorted(selected_artifacts.keys() - buildable_artifacts.keys())

    def build_context_arguments(self, artifact_name: str, results_directory: str) -> dict[str, Any]:
        """Return the keyword arguments of the `ArtifactContext` of `artifact_name`."""
        experiments = get_artifact_spec(artifact_name).experiments
        methods = [method for experiment in experiments for method in self.get_methods(experiment)]
        return {
            "name": artifact_name,
            "results_directory": results_directory,
            "scale": self.config["scale"],
            "seed": self.config["seed"],
            "settings_by_experiment": {experiment: self.get_settings(experiment) for experiment in experiments},
            "options_by_method": {method: self.get_method_options(method) for method in methods},
        }

    def build_fit_arguments(self, experiment: str, method: str) -> dict[str, Any]:
        """Return the keyword arguments of `write_estimates` that the configuration determines."""
        experiment_config = self.get_experiment_config(experiment)
        return {
            "seed": self.config["seed"],
            "method": self.get_estimator_name(method),
            "options": self.get_method_options(method, experiment),
            "resampling": experiment_config.get("bootstrap"),
            "timed": experiment_config.get("timed", False),
        }

    def compute_replicate_batches(self, experiment: str) -> list[str]:
        """Return the inclusive ranges of replicates, as `first-last`, that the jobs of `experiment` process.

        Ranges that exist on disk are reused, so that raising `problems` only adds jobs.
        """
        experiment_config = self.get_experiment_config(experiment)
        replicate_count = experiment_config["problems"]
        batch_size = experiment_config.get("batch", 1)
        existing_ranges = sorted(
            tuple(map(int, path.name.split("-")))
            for path in (PROBLEMS_DIRECTORY / self.config["scale"] / experiment).glob("*")
            if re.fullmatch(r"\d+-\d+", path.name)
        )
        last_by_first = {first: last for first, last in existing_ranges if last < replicate_count}
        batches = []
        first = 0
        while first < replicate_count:
            later_starts = (start for start in last_by_first if start > first)
            stop = min(replicate_count, first + batch_size, *later_starts)
            last = last_by_first.get(first, stop - 1)
            batches.append(f"{first}-{last}")
            first = last + 1
        return batches

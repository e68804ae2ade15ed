"""The results of a workflow run, or of the published snapshot, with the configuration that produced them."""

import json
from pathlib import Path

import pandas as pd

from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.registry import AUXILIARY_ARTIFACTS_BY_SCALE
from recausal.replication.plan import ExperimentPlan, apply_bootstrap_repeats_default
from recausal.replication.stages.scores import read_scores
from recausal.runtime.errors import InputError

SNAPSHOT_DIRECTORY = Path("results/published")


def has_finished_run(results_directory: Path) -> bool:
    return (results_directory / "config.json").is_file()


class Run:
    """The finished run in the directory `results`, such as results/paper or results/published."""

    def __init__(self, results: str | Path) -> None:
        self.results = Path(results)
        if not has_finished_run(self.results):
            raise InputError(f"`results` must be the directory of a finished run; {results} has no config.json.")
        config = json.loads((self.results / "config.json").read_bytes())
        # Only format 1 omits `repeats`, and its bootstraps all sampled with replacement.
        self.plan = ExperimentPlan(apply_bootstrap_repeats_default(config, default=True))
        self.experiments: list[str] = config["only"]
        self.scale: str = config["scale"]
        self._scores_by_experiment: dict[str, pd.DataFrame] = {}

    def load_scores(self, experiment: str) -> pd.DataFrame:
        """Return the scores of `experiment`, with a row per problem and method. The table is cached."""
        if experiment not in self._scores_by_experiment:
            self._scores_by_experiment[experiment] = read_scores(self.results / "scores" / f"{experiment}.csv")
        return self._scores_by_experiment[experiment]

    def cell(self, experiment: str, setting: str, method: str) -> pd.DataFrame:
        """Return the scores of `method` on the problems of one `setting` of `experiment`, indexed by replicate."""
        scores = self.load_scores(experiment)
        return scores[(scores["setting"] == setting) & (scores["method"] == method)].set_index("replicate")

    def build_contexts(self) -> dict[str, ArtifactContext]:
        """Return the context of each table and figure that can be built from this run, by name."""
        if self.scale in AUXILIARY_ARTIFACTS_BY_SCALE:
            specs = self.plan.filter_buildable_artifacts(AUXILIARY_ARTIFACTS_BY_SCALE[self.scale], self.experiments)
        else:
            # A stored `only` is never empty, and would exclude the illustrations.
            specs = ExperimentPlan(self.plan.config | {"only": []}).get_artifacts(self.experiments)
        return {name: ArtifactContext(**self.plan.build_context_arguments(name, str(self.results))) for name in specs}

    def load_auxiliary_runs(self) -> dict[str, Run]:
        """Return the runs of `make evaluate` and `make sensitivity` that a snapshot has as subdirectories, by scale."""
        return {
            scale: Run(self.results / scale)
            for scale in AUXILIARY_ARTIFACTS_BY_SCALE
            if has_finished_run(self.results / scale)
        }

    def build_all_contexts(self) -> dict[str, ArtifactContext]:
        """Return the artifact contexts of this run and of its auxiliary runs, by name."""
        runs = [self, *self.load_auxiliary_runs().values()]
        return {name: context for run in runs for name, context in run.build_contexts().items()}

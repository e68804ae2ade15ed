"""The inputs of a table or figure builder, and the display labels of methods and metrics."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from recausal.methods.registry import METHODS
from recausal.replication.artifacts.registry import REPLICATION_ARTIFACTS, ArtifactSpec, get_artifact_spec
from recausal.replication.stages.scores import EMPTY_GRAPH_METHOD, read_scores

EXTRA_METHOD_LABELS = {
    EMPTY_GRAPH_METHOD: "Empty graph",
    "abpnl-released": "AbPNL (released settings)",
    "direct-lingam-lasso": "DirectLiNGAM (plain lasso)",
    "flop": "FLOP",
    "boss": "BOSS",
    "boss-degenerate": "BOSS (degenerate Gaussian)",
    "hill-climbing": "Hill climbing (pgmpy)",
    "lingam": "DirectLiNGAM (lingam)",
}
METRIC_LABELS = {
    "edit_distance": "Edit distance",
    "reversed_edges": "Reversed edges",
    "f1": "F1",
    "shd": "SHD",
    "wrong_pairs": "Wrong pairs",
    "false_edges": "False edges",
    "right": "Percent correct",
    "orientable_shd": "Orientable SHD",
    "undirected_edges": "Undirected edges",
    "effective_rows": "Effective rows",
    "seconds": "Seconds",
}


def get_method_label(method: str) -> str:
    """Return the display label of `method`, or `method` itself if it has no label."""
    return METHODS[method].label if method in METHODS else EXTRA_METHOD_LABELS.get(method, method)


@dataclass
class ArtifactContext:
    """The configuration and stored results from which the table or figure `name` is built."""

    name: str
    results_directory: str
    scale: str
    seed: int
    settings_by_experiment: dict[str, dict[str, dict[str, Any]]]  # experiment -> setting -> source options
    options_by_method: dict[str, dict[str, Any]]  # method -> estimator options

    @property
    def spec(self) -> ArtifactSpec:
        return get_artifact_spec(self.name)

    @property
    def experiment(self) -> str:
        """The artifact's first experiment, to which `settings`, `scores`, `summary` and `methods` refer."""
        return self.spec.experiments[0]

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        return self.settings_by_experiment[self.experiment]

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.load_scores(self.experiment)

    def load_scores(self, experiment: str) -> pd.DataFrame:
        """Read the scores of `experiment`: one row per setting, method and replicate."""
        return read_scores(Path(self.results_directory, "scores", f"{experiment}.csv"))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.load_summary(self.experiment)

    def load_summary(self, experiment: str) -> pd.DataFrame:
        """Read the summary of `experiment`: one row per setting, method and metric."""
        return pd.read_csv(Path(self.results_directory, "summaries", f"{experiment}.csv"), dtype={"setting": str})

    @property
    def methods(self) -> list[str]:
        """The names of the scored methods, excluding the empty-graph baseline."""
        return [method for method in self.scores["method"].unique() if method != EMPTY_GRAPH_METHOD]

    def get_first_replicate(self, setting: str, method: str) -> pd.Series:
        """Return the first row of `scores` for `setting` and `method`."""
        row_mask = (self.scores["setting"] == setting) & (self.scores["method"] == method)
        return self.scores[row_mask].iloc[0]

    @property
    def scale_warning(self) -> str:
        """A warning if a replication artifact was not computed at the papers' scale; otherwise an empty string."""
        if self.scale == "paper" or self.name not in REPLICATION_ARTIFACTS:
            return ""
        return f"{self.scale.capitalize()} scale: fewer and smaller problems, not comparable with the published ones."

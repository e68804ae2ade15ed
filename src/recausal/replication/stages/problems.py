"""Stage 1: generate a batch of problems, and store each as a Parquet table and a true adjacency matrix."""

from pathlib import Path
from typing import Any

import pandas as pd

from recausal.datasets.problem import Problem
from recausal.datasets.registry import create_problem
from recausal.graph.mixed_graph import label_matrix
from recausal.runtime.seeds import create_rng


def generate_replicate_problem(
    seed: int, experiment: str, setting: str, replicate: int, options: dict[str, Any]
) -> Problem:
    """Return the problem of the source `options`, from a random stream keyed by the other four arguments."""
    return create_problem(create_rng(seed, experiment, setting, replicate), replicate=replicate, **options)


def get_data_path(batch_directory: Path, setting: str, replicate: int) -> Path:
    return batch_directory / f"{setting}.{replicate}.parquet"


def get_truth_path(batch_directory: Path, setting: str, replicate: int) -> Path:
    return batch_directory / f"{setting}.{replicate}.truth.csv"


def list_problems(batch_directory: Path) -> list[tuple[str, int]]:
    """Return the sorted `(setting, replicate)` pairs of the problems in `batch_directory`."""
    stem_parts = (path.stem.rpartition(".") for path in batch_directory.glob("*.parquet"))
    return sorted((setting, int(replicate)) for setting, _, replicate in stem_parts)


def read_truth(batch_directory: Path, setting: str, replicate: int) -> pd.DataFrame | None:
    """Return a problem's true adjacency matrix, or None if its graph is unknown."""
    path = get_truth_path(batch_directory, setting, replicate)
    return pd.read_csv(path, index_col=0).astype(bool) if path.exists() else None


def write_problems(batch_directory: Path, seed: int, experiment: str, settings: dict[str, dict[str, Any]]) -> None:
    """Write the problems of all `settings` to `batch_directory`, whose name `first-last` is the range of replicates."""
    first_replicate, last_replicate = map(int, batch_directory.name.split("-"))
    batch_directory.mkdir(parents=True, exist_ok=True)
    for setting, options in settings.items():
        for replicate in range(first_replicate, last_replicate + 1):
            table, truth = generate_replicate_problem(seed, experiment, setting, replicate, options)
            table.to_parquet(get_data_path(batch_directory, setting, replicate), compression="zstd", index=False)
            if truth is not None:
                label_matrix(truth, list(table.columns)).to_csv(get_truth_path(batch_directory, setting, replicate))

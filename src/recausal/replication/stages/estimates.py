"""Stage 2: fit one method to a batch of problems. This stage never reads the true graphs."""

import json
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recausal.methods.bootstrap import BootstrapResult, run_bootstrap, run_bootstrap_with_replacement
from recausal.methods.estimator import Estimator
from recausal.methods.registry import make_estimator
from recausal.replication.stages.problems import get_data_path, list_problems
from recausal.runtime.errors import InputError, OutOfMemoryError
from recausal.runtime.seeds import derive_seed


def _convert_to_records(table: pd.DataFrame) -> list[dict]:
    """Return the rows of `table` as JSON-compatible dicts, with None for NaN and infinity."""
    return json.loads(table.to_json(orient="records", double_precision=15))


def _bootstrap_estimator(estimator: Estimator, table: pd.DataFrame, resampling: dict[str, Any]) -> BootstrapResult:
    """Run the bootstrap that `resampling`, an experiment's `bootstrap` configuration, defines."""
    resample_count = resampling["runs"]
    row_count = resampling.get("rows")
    if resampling.get("repeats"):
        return run_bootstrap_with_replacement(estimator, table, resample_count, row_count)
    return run_bootstrap(estimator.fit(table), table, resample_count, row_count)


def _estimate_graph(estimator: Estimator, table: pd.DataFrame, resampling: dict[str, Any] | None) -> dict[str, Any]:
    """Return the time and the edges of one fit, with its audit record or, under `resampling`, its edge frequencies."""
    start_time = time.perf_counter()
    if resampling:
        result = _bootstrap_estimator(estimator, table, resampling)
        return {
            "seconds": time.perf_counter() - start_time,
            "edges": _convert_to_records(result.edges),
            "frequencies": result.frequencies.to_numpy().tolist(),
            "failed_resamples": result.failure_messages,
        }
    estimator.fit(table)
    return {
        "seconds": time.perf_counter() - start_time,
        "edges": _convert_to_records(estimator.edges_),
        "leans": estimator.capabilities.map_orientation,
        "audit": {name: _convert_to_records(audit_table) for name, audit_table in estimator.audit_.items()},
    }


def write_estimates(
    batch_directory: Path,
    output_path: Path,
    seed: int,
    experiment: str,
    method: str,
    options: dict[str, Any],
    resampling: dict[str, Any] | None,
    timed: bool,
) -> None:
    """Fit `method` with `options` to each problem in `batch_directory`, and write a JSON line per problem.

    If the method rejects a table or fails to fit it, the line has no edges, and the error under `failure`.
    If `timed`, a warm-up fit excludes the loading of compiled kernels from the first problem's time.
    """
    base_estimator = make_estimator(method, **options)
    with output_path.open("w", encoding="utf-8") as output_file:
        for problem_index, (setting, replicate) in enumerate(list_problems(batch_directory)):
            table = pd.read_parquet(get_data_path(batch_directory, setting, replicate))
            estimator = replace(base_estimator, seed=derive_seed(seed, experiment, setting, replicate, "fit"))
            record = {"setting": setting, "replicate": replicate, "variables": list(table)}
            try:
                if timed and problem_index == 0:
                    estimator.fit(table)
                record |= _estimate_graph(estimator, table, resampling)
            except OutOfMemoryError:  # An `InputError` of the environment, which must not count against the method.
                raise
            except (InputError, np.linalg.LinAlgError) as error:
                traceback.print_exc()
                record |= {"edges": [], "failure": f"{type(error).__name__}: {error}"}
            print(json.dumps(record), file=output_file)

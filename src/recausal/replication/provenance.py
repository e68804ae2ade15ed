"""The commit, the platform and the resource usage of a run."""

import json
import os
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

lazy from recausal.runtime.numba_internals import get_target_processor

RECORDED_PACKAGES = ("numpy", "scipy", "pandas", "numba", "llvmlite", "causal-learn", "scikit-learn", "snakemake")


def get_platform_info() -> dict[str, Any]:
    """Return the processor, the system and the package versions, which determine floating-point rounding."""
    return {
        "processor": f"{platform.machine()} {get_target_processor()[0]}",
        "system": platform.system(),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in RECORDED_PACKAGES},
    }


def collect_provenance() -> dict[str, Any]:
    """Return the contents of provenance.json. `commit` is empty outside a Git repository."""
    commit = subprocess.getoutput(f"git describe --always --dirty --abbrev=40 2>{os.devnull}")
    return {"commit": commit, "cores": os.cpu_count(), "platform": get_platform_info()}


def describe_numpy_change(results_directory: Path) -> str:
    """Return sentences that name NumPy as a cause of differences, or "" unless the run had another version of it."""
    path = results_directory / "provenance.json"
    if not path.exists():
        return ""
    record = json.loads(path.read_bytes())
    # `recomputed` names the settings that were run again because a later NumPy changed their problems.
    recorded_version = record.get("recomputed", record)["platform"]["versions"]["numpy"]
    if recorded_version == version("numpy"):
        return ""
    return (
        f" {results_directory} was made with NumPy {recorded_version}, and this is NumPy {version('numpy')}. "
        "Its random streams can change between versions, and the generated problems with them."
    )


def read_job_costs(log_directory: Path) -> pd.DataFrame:
    """Return each job's wall time and peak memory, from Snakemake's benchmark files in `log_directory`.

    CPU times are omitted, because Snakemake's sampling misses up to 30 s of each job.
    """
    benchmarks_by_job = {
        path.relative_to(log_directory).with_suffix("").as_posix(): pd.read_csv(path, sep="\t")
        for path in log_directory.rglob("*.tsv")
    }
    benchmarks = pd.concat(benchmarks_by_job, names=["job"]).droplevel(1)
    column_names = {"s": "seconds", "max_rss": "peak_megabytes"}
    costs = benchmarks[list(column_names)].rename(columns=column_names)
    return costs.sort_index().round(1).reset_index()

"""Measurement of time and memory: in this process, in a subprocess, and in the baselines' environment."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from recausal import make_estimator

BASELINE_PYTHON = ".venv-peers/bin/python"

# This also runs on the sources of earlier commits, so it uses only the public API.
FIT_SCRIPT = """
import re, sys, time, pandas, recausal
method, job_count, *paths = sys.argv[1:]
tables = [pandas.read_parquet(path) for path in paths]
estimator = recausal.make_estimator(method, jobs=int(job_count))
if method == "pgf":  # With 50 variables, the effective row count is below the default minimum.
    estimator.set_params(fewest_effective_rows=0)
estimator.fit(tables[0].iloc[:1000, :6])
start_time = time.perf_counter()
for table in tables:
    estimator.fit(table)
peak_megabytes = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print((time.perf_counter() - start_time) / len(tables), peak_megabytes)
"""


class ResourceUsage(NamedTuple):
    """The mean fit time per table, and the peak resident memory of the whole process as Linux reports it."""

    seconds: float
    peak_megabytes: float


class BaselineResult(NamedTuple):
    """A baseline's estimated graph, and its fit time without imports."""

    adjacency: np.ndarray
    seconds: float


@contextmanager
def restrict_to_one_core():
    """Set the CPU affinity of this process and its children to one core. This has an effect only on Linux."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    original_affinity = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(original_affinity)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, original_affinity)


def measure_seconds(function, *arguments):
    """Return the wall-clock time of `function(*arguments)`."""
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def measure_fit_seconds(method, tables, **settings):
    """Return the mean fit time over `tables`, after a small warm-up fit has loaded the kernels."""
    estimator = make_estimator(method, **settings)
    estimator.fit(tables[0].iloc[:1000, :6])
    return np.mean([measure_seconds(estimator.fit, table) for table in tables])


def run_baseline(name, table):
    """Return the `BaselineResult` of the package `name`, "cdmir" or "lingam", on `table`."""
    script_path = Path(__file__).with_name("peer.py")
    with TemporaryDirectory() as directory:
        table_path = Path(directory, "table.npy")
        result_path = Path(directory, "result.npz")
        np.save(table_path, table.to_numpy())
        subprocess.run([BASELINE_PYTHON, script_path, name, table_path, result_path], check=True, capture_output=True)
        with np.load(result_path) as arrays:
            return BaselineResult(arrays["adjacency"], float(arrays["seconds"]))


@contextmanager
def export_sources(commit):
    """Yield a temporary directory with the contents of `src` at `commit`."""
    with TemporaryDirectory() as directory:
        archive = subprocess.check_output(["git", "archive", commit, "src"])
        subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
        yield Path(directory, "src")


def _run_fit_script(method, tables, job_count, environment):
    with TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}.parquet") for index in range(len(tables))]
        for table, path in zip(tables, paths):
            table.to_parquet(path)
        command = [sys.executable, "-c", FIT_SCRIPT, method, str(job_count), *paths]
        return ResourceUsage(*map(float, subprocess.check_output(command, env=environment).split()))


def measure_fit_in_subprocess(method, tables, job_count=1, source_directory=None):
    """Return the `ResourceUsage` of fitting `tables` in a new process, importing from `source_directory` if set."""
    environment = os.environ | ({"PYTHONPATH": str(source_directory)} if source_directory else {})
    # A separate process fills the kernel cache, so that compilation does not count towards the peak memory.
    _run_fit_script(method, [tables[0].iloc[:1000, :6]], job_count, environment)
    return _run_fit_script(method, tables, job_count, environment)

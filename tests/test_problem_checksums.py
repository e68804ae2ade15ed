"""The first problem of every generated setting of the snapshot is pinned, since NumPy's random streams may change.

After a change, recompute the affected settings in the snapshot, then run this file to write new checksums.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from recausal.replication.run import Run
from recausal.replication.stages.problems import generate_replicate_problem

CHECKSUMS_PATH = Path(__file__).with_name("problem_checksums.json")
SNAPSHOT_DIRECTORY = Path(__file__).parents[1] / "results/published"


def compute_checksum(problem):
    """Return a hash of `problem` with 16-bit mantissas, since some generators' last digits depend on the processor."""
    digest = hashlib.sha256(problem.truth.tobytes())
    for _, column in problem.data.items():
        values = column.to_numpy(float) if pd.api.types.is_numeric_dtype(column) else pd.factorize(column)[0]
        mantissas, exponents = np.frexp(np.nan_to_num(values, nan=np.pi))
        digest.update(np.ldexp(np.round(mantissas * 2**16) + 0.0, exponents).tobytes())
    return digest.hexdigest()[:12]


def compute_checksums():
    snapshot = Run(SNAPSHOT_DIRECTORY)
    checksums = {}
    for run in (snapshot, *snapshot.load_auxiliary_runs().values()):
        for experiment in run.experiments:
            for setting, options in run.plan.get_settings(experiment).items():
                if "path" not in options:
                    problem = generate_replicate_problem(run.plan.config["seed"], experiment, setting, 0, options)
                    checksums[f"{experiment}/{setting}"] = compute_checksum(problem)
    return checksums


def test_every_generated_setting_matches_its_pinned_checksum():
    expected = json.loads(CHECKSUMS_PATH.read_text())

    assert compute_checksums() == expected, f"NumPy {np.__version__} or a generator has changed these problems."


if __name__ == "__main__":
    CHECKSUMS_PATH.write_text(json.dumps(compute_checksums(), indent=1) + "\n")

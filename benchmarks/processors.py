"""Reproducibility of the generated tables and the estimated graphs under an older x86 instruction set."""

import hashlib
import json
import os
import subprocess
import sys

from benchmarks.methods import CONTINUOUS_METHODS, COUNT_METHODS
from benchmarks.tables import generate_tables
from recausal import make_estimator
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.datasets.generators.post_nonlinear import generate_linear_problem, generate_nonlinear_problem
from recausal.datasets.generators.post_nonlinear_variants import generate_variant_problem
from recausal.replication.stages.scores import serialise_graph

# 256-bit vectors in the kernels, BLAS without fused multiply-add, and NumPy without AVX.
RESTRICTED_CPU_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Sandybridge",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
}


def compute_fingerprints():
    """Return lists of table checksums and of serialised graphs, by label, for the current instruction set."""
    continuous_tables = [
        *generate_tables(generate_linear_problem, 5),
        *generate_tables(generate_variant_problem, 5),
        *generate_tables(generate_nonlinear_problem, 10, variables=6),
    ]
    cases = {
        "continuous tables": (continuous_tables, CONTINUOUS_METHODS),
        "count tables": (generate_tables(generate_branching_problem, 20), COUNT_METHODS),
    }
    fingerprints = {}
    for label, (tables, methods) in cases.items():
        fingerprints[label] = [hashlib.sha256(table.to_numpy().tobytes()).hexdigest() for table in tables]
        for method in methods:
            graphs = (make_estimator(method).fit(table).adjacency_.to_numpy(bool) for table in tables)
            fingerprints[f"graphs of {method}"] = list(map(serialise_graph, graphs))
    return fingerprints


def compare_instruction_sets():
    """Count the tables and graphs that are identical under the native and the restricted instruction set."""
    command = [sys.executable, "-m", "benchmarks.processors"]
    with subprocess.Popen(command, env=os.environ | RESTRICTED_CPU_ENVIRONMENT, stdout=subprocess.PIPE) as process:
        native_fingerprints = compute_fingerprints()
        restricted_fingerprints = json.loads(process.communicate()[0])
    for label, fingerprints in native_fingerprints.items():
        pairs = zip(fingerprints, restricted_fingerprints[label], strict=True)
        identical_count = sum(native == restricted for native, restricted in pairs)
        yield f"identical {label}, of {len(fingerprints)}", identical_count, "" if "likelihood" in label else "all"


if __name__ == "__main__":
    print(json.dumps(compute_fingerprints()))

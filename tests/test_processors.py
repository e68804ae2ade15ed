"""The generated problems and AbPNL's trained weights are bit-identical on every processor."""

import hashlib
import json
import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from recausal.datasets.registry import create_problem
from recausal.methods.abpnl.estimator import AbPNL

# If a change to the kernels or the generators alters these, the published snapshot must be recomputed.
EXPECTED_CHECKSUMS = {
    "linear": "b7fc6e070e396c43",
    "nonlinear": "73b569d0fde07004",
    "branching": "797c2f66bc81ec09",
    "weights": "3381ae0233441050",
}
RESTRICTED_CPU_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Sandybridge",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
}


def compute_checksums():
    arrays = {
        source: create_problem(np.random.default_rng(0), source, variables=8).data.to_numpy()
        for source in ("linear", "nonlinear", "branching")
    }
    criterion = AbPNL().build_criterion(arrays["nonlinear"])
    trained_weights = []
    for cause_count in (1, 7):
        trials = criterion.initialise_trials(0, range(1, cause_count + 1))
        trained_weights.append(criterion.trainer.run_training_kernel(trials)[0])
    arrays["weights"] = np.hstack(trained_weights)
    return {name: hashlib.sha256(array.tobytes()).hexdigest()[:16] for name, array in arrays.items()}


def test_native_instruction_set_gives_expected_checksums():
    assert compute_checksums() == EXPECTED_CHECKSUMS


@pytest.mark.skipif(platform.machine() != "x86_64", reason="requires an x86-64 processor")
def test_restricted_instruction_set_gives_expected_checksums():
    output = subprocess.check_output([sys.executable, __file__], env=os.environ | RESTRICTED_CPU_ENVIRONMENT)

    assert json.loads(output) == EXPECTED_CHECKSUMS


if __name__ == "__main__":
    print(json.dumps(compute_checksums()))

"""Third-party baselines as estimators. They run in a separate environment, through `baseline_worker.py`."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from recausal.data.column_kinds import infer_column_kinds
from recausal.data.table import Needs
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Estimator
from recausal.runtime.errors import FitError

WORKER_SCRIPT_PATH = Path(__file__).with_name("baseline_worker.py")


@cache
def _get_worker_process(interpreter: str) -> subprocess.Popen:
    """Return the worker that runs under `interpreter`, and exits when its standard input closes.

    All fits of a job share it, because the libraries take seconds to import.
    """
    command = [interpreter, "-P", str(WORKER_SCRIPT_PATH)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@dataclass(kw_only=True, eq=False)
class Rival(Estimator):
    """The third-party baseline `name`, run by the interpreter `python`.

    It receives the complete rows, with binary, categorical and ordinal columns flagged and encoded as level indices.
    """

    name: str = "flop"
    python: str = ".venv-peers/bin/python"

    needs: ClassVar[Needs] = Needs("mixed")

    def _fit_frame(self, frame: pd.DataFrame, constraints: Constraints, group_indices: np.ndarray | None) -> Finding:
        categorical_mask = [kind in ("binary", "category", "ordinal") for kind in infer_column_kinds(frame).values()]
        columns = [
            pd.factorize(column, sort=True)[0] if is_categorical else column
            for is_categorical, (_, column) in zip(categorical_mask, frame.dropna().items())
        ]
        request = {"name": self.name, "rows": np.column_stack(columns).tolist(), "categorical": categorical_mask}
        worker = _get_worker_process(self.python)
        assert worker.stdout
        print(json.dumps(request), file=worker.stdin, flush=True)
        response = json.loads(worker.stdout.readline())
        if "failure" in response:
            raise FitError(response["failure"])
        return Finding(np.array(response["graph"], bool))

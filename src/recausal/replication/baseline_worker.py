"""A worker process that runs third-party baselines with default settings. Requests and responses are JSON lines.

It runs as a script in `.venv-peers`, on Python 3.14, and therefore imports nothing from this package.
"""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial

import numpy as np
import pandas as pd


def run_flop(table: pd.DataFrame, categorical_columns: list[str]) -> np.ndarray:
    """Return the adjacency matrix that FLOP estimates from the standardised `table`."""
    import flopsearch

    standardised_table = (table - table.mean()) / table.std()
    return flopsearch.flop(standardised_table.to_numpy(), 2.0, restarts=50) != 0


def run_boss(table: pd.DataFrame, categorical_columns: list[str], score_name: str | None = None) -> np.ndarray:
    """Return the adjacency matrix that BOSS estimates with the local score `score_name`, or with its default."""
    import andrey

    result = andrey.boss(table, score_func=score_name, categorical=categorical_columns)
    adjacency = pd.DataFrame(False, table.columns, table.columns)
    for cause, effect, edge_type in result.structure.oriented_edges():
        adjacency.loc[cause, effect] = True
        adjacency.loc[effect, cause] = edge_type != "directed"
    return adjacency.to_numpy()


def run_hill_climbing(table: pd.DataFrame, categorical_columns: list[str]) -> np.ndarray:
    """Return the adjacency matrix that pgmpy's hill climbing estimates."""
    from pgmpy.causal_discovery import HillClimbSearch

    table = table.astype(dict.fromkeys(categorical_columns, int))
    table = table.astype(dict.fromkeys(categorical_columns, "category"))
    search = HillClimbSearch(show_progress=False).fit(table)
    return search.adjacency_matrix_.loc[table.columns, table.columns] != 0


def run_direct_lingam(table: pd.DataFrame, categorical_columns: list[str]) -> np.ndarray:
    """Return the adjacency matrix of the `lingam` package's DirectLiNGAM, transposed so that the row is the cause."""
    import lingam

    return lingam.DirectLiNGAM().fit(table).adjacency_matrix_.T != 0


BASELINE_FUNCTIONS: dict[str, Callable[[pd.DataFrame, list[str]], np.ndarray]] = {
    "flop": run_flop,
    "boss": run_boss,
    "boss-degenerate": partial(run_boss, score_name="local_score_degen_gauss"),
    "hill-climbing": run_hill_climbing,
    "lingam": run_direct_lingam,
}


def handle_request(request: dict) -> dict:
    """Return the `graph` or the `failure` of baseline `name` on `rows`, whose columns have the mask `categorical`."""
    table = pd.DataFrame(request["rows"], dtype=float).add_prefix("x")
    categorical_columns = list(table.columns[request["categorical"]])
    try:
        with redirect_stdout(sys.stderr):  # Standard output is reserved for responses.
            adjacency = BASELINE_FUNCTIONS[request["name"]](table, categorical_columns)
    except OSError, MemoryError, ImportError:  # An error of the environment must fail the job.
        raise
    except Exception as error:  # Each library raises different exception types for unsupported tables.
        return {"failure": f"{type(error).__name__}: {error}"}
    return {"graph": np.asarray(adjacency).tolist()}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(handle_request(json.loads(line))), flush=True)

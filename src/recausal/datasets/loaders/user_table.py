"""A user's table as a problem of the workflow."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from recausal.data.preprocessing import preprocess_table
from recausal.data.sentinel_values import SentinelSpec
from recausal.data.table import Needs, validate_table
from recausal.datasets.problem import Problem
from recausal.readers.edge_lists import read_graph
from recausal.readers.file_formats import TableReader

INPUT_REQUIREMENTS = Needs("mixed", fewest_rows=20)  # Each method applies its own, stricter ones when it is fitted.


def load_user_table(
    rng: np.random.Generator,
    path: str,
    truth: str | None = None,
    columns: Sequence[str] | None = None,
    drop_incomplete: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    missing: SentinelSpec = None,
    not_missing: SentinelSpec = None,
    encoding: str | None = None,
) -> Problem:
    """Return the table at `path` as a problem, and print notes on how it was read.

    `truth` is the path of the true graph's edge list, if known. `rng` is unused. The other options are `discover`'s.
    """
    reader = TableReader(columns, sheet, decimal, encoding=encoding)
    table = reader.read_table(Path(path))
    validate_variables = partial(validate_table, needs=INPUT_REQUIREMENTS, drop_incomplete=drop_incomplete)
    data, _, notes = preprocess_table(table, validate_variables, missing, not_missing)
    print(*reader.notes, *notes, f"{path}: {len(data):,} of {len(table):,} rows are used.", sep="\n")
    true_graph = read_graph(Path(truth), list(data.columns)) if truth else None
    return Problem(data, true_graph)

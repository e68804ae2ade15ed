"""From a validated table to the dataset that a likelihood method searches."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from recausal.data.canonical_order import compute_canonical_order
from recausal.data.column import ColumnKind
from recausal.data.column_kinds import encode_column
from recausal.data.dataset import Dataset
from recausal.graph.knowledge import Constraints
from recausal.runtime.seeds import create_rng
from recausal.runtime.thread_pool import ParallelMap


class SearchProblem(NamedTuple):
    """A dataset and its constraints, with the columns in canonical order and the rows in random order."""

    dataset: Dataset
    constraints: Constraints
    node_by_table_column: np.ndarray  # the node index of each column of the user's table


def encode_dataset(
    frame: pd.DataFrame,
    kinds: Mapping[Hashable, ColumnKind],
    group_indices: np.ndarray | None,
    parallel_map: ParallelMap,
) -> Dataset:
    """Return the columns of `frame`, encoded as `kinds`, with the rows and columns in the order of `frame`."""
    columns = parallel_map(lambda name: encode_column(frame[name], kinds[name]), frame.columns)
    return Dataset.from_columns(columns, group_indices)


def build_search_problem(dataset: Dataset, constraints: Constraints, seed: int) -> SearchProblem:
    """Reorder `dataset` so that the result depends on its values and on `seed`, but not on its order or names."""
    row_order, column_order = compute_canonical_order(dataset.columns)
    shuffled_row_indices = create_rng(seed, "rows").permutation(row_order)
    dataset = dataset.select_columns(column_order.tolist()).select_rows(shuffled_row_indices)
    return SearchProblem(dataset, constraints.reorder_variables(column_order), np.argsort(column_order))

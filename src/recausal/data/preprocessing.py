"""The preprocessing of a user's table, shared by `discover` and the workflow."""

from collections.abc import Callable, Hashable
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recausal.data.groups import encode_groups
from recausal.data.sentinel_values import SentinelSpec, mask_sentinel_values, validate_no_sentinel_values
from recausal.data.summary_rows import validate_no_summary_statistics
from recausal.graph.knowledge import format_unknown_column_error
from recausal.runtime.errors import InputError

type GroupSpec = Hashable | ArrayLike | None  # A column name, or one label per row.


class PreprocessedTable(NamedTuple):
    """The rows and columns to fit."""

    data: pd.DataFrame
    group_indices: np.ndarray | None  # One per row of `data`.
    notes: list[str]  # One per declared sentinel value.


def _split_groups(table: pd.DataFrame, groups: GroupSpec) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Return `table` without any column named by `groups`, and the group index of each row."""
    if groups is None:
        return table, None
    row_labels = cast(ArrayLike, groups)
    if np.ndim(row_labels):
        return table, encode_groups(row_labels, table)
    column_name = cast(Hashable, groups)
    if column_name not in table.columns:
        raise InputError(f"`groups`: {format_unknown_column_error(column_name, list(table.columns))}")
    return table.drop(columns=column_name), encode_groups(table[column_name], table)


def preprocess_table(
    table: pd.DataFrame,
    validate_variables: Callable[[pd.DataFrame], pd.DataFrame],
    missing: SentinelSpec = None,
    not_missing: SentinelSpec = None,
    groups: GroupSpec = None,
) -> PreprocessedTable:
    """Mask the sentinel values in `missing`, split off `groups`, and validate the remaining columns of `table`.

    `validate_variables` converts those columns, and may drop rows. Summary rows, and suspected sentinels that are
    not in `not_missing`, raise an InputError.
    """
    table, notes = mask_sentinel_values(table, missing)
    validate_no_summary_statistics(table)
    variables, group_indices = _split_groups(table, groups)
    if group_indices is not None and not variables.index.is_unique:  # The index must identify the retained rows.
        variables = variables.reset_index(drop=True)
    data = validate_variables(variables)
    validate_no_sentinel_values(data, not_missing, list(table.columns))
    if group_indices is not None and len(data) < len(table):
        group_indices = group_indices[variables.index.get_indexer(data.index)]
    return PreprocessedTable(data, group_indices, notes)

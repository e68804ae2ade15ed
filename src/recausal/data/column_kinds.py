"""Inference of a column's kind from its values and dtype, and encoding of a column of a given kind."""

from collections.abc import Hashable, Mapping
from typing import get_args

import numpy as np
import pandas as pd

from recausal.data.column import MAX_DISCRETE_LEVEL_COUNT, Column, ColumnKind
from recausal.graph.knowledge import format_unknown_column_error
from recausal.runtime.errors import InputError

COLUMN_KINDS: tuple[ColumnKind, ...] = get_args(ColumnKind)
MAX_COUNT_VALUE = 100_000
MIN_ROWS_PER_LEVEL = 3  # Below this, a column may have few levels only because it has few rows.
MAX_TOP_LEVEL_FRACTION = 0.05  # The maximum of a count is rare; that of an ordinal scale seldom is.
POISSON_DISPERSION_RANGE = (0.8, 1.8)  # Bounds on variance / mean.
MAX_MEDIAN_COUNT_VALUE = 100  # An overdispersed column with a greater median, such as wages, is continuous.


def validate_declared_kinds(
    kinds: Mapping[Hashable, ColumnKind] | None, column_names: list[Hashable]
) -> dict[Hashable, ColumnKind]:
    """Return `kinds` as a dict, or raise an InputError if it has an unknown column name or kind."""
    if kinds is None:
        return {}
    if not isinstance(kinds, Mapping):
        raise InputError(f"`kinds` must map column names to kinds; got {kinds!r}.")
    for name, kind in kinds.items():
        if name not in column_names:
            raise InputError(f"`kinds`: {format_unknown_column_error(name, column_names)}")
        if kind not in COLUMN_KINDS:
            raise InputError(f"`kinds[{name!r}]` must be one of {', '.join(COLUMN_KINDS)}; got {kind!r}.")
    return dict(kinds)


def _is_count_like(levels: np.ndarray, level_counts: np.ndarray) -> bool:
    """Return whether the sorted `levels`, with frequencies `level_counts`, are distributed like counts."""
    if levels[0] < 0 or levels[-1] > MAX_COUNT_VALUE or (levels % 1).any():
        return False
    row_count = level_counts.sum()
    if len(levels) <= MAX_DISCRETE_LEVEL_COUNT and np.ptp(levels) < 2 * MAX_DISCRETE_LEVEL_COUNT:
        return levels[0] == 0 and level_counts[-1] <= max(MAX_TOP_LEVEL_FRACTION * row_count, 2)
    mean = np.average(levels, weights=level_counts)
    variance = np.average((levels - mean) ** 2, weights=level_counts)
    third_moment = np.average((levels - mean) ** 3, weights=level_counts)
    median = levels[np.searchsorted(level_counts.cumsum(), row_count / 2)]
    is_skewed_from_zero = levels[0] <= mean / 4 and third_moment > 0 and median <= MAX_MEDIAN_COUNT_VALUE
    min_dispersion, max_dispersion = POISSON_DISPERSION_RANGE
    return is_skewed_from_zero or min_dispersion <= variance / mean <= max_dispersion


def infer_column_kind(column: pd.Series) -> ColumnKind:
    """Return the kind of a `column` that has passed `validate_table`."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.nunique() == 2:
            return "binary"
        return "ordinal" if column.cat.ordered else "category"
    levels, level_counts = np.unique(column.dropna(), return_counts=True)
    if len(levels) == 2:
        return "binary"
    if _is_count_like(levels, level_counts):
        return "count"
    max_ordinal_level_count = min(MAX_DISCRETE_LEVEL_COUNT, level_counts.sum() / MIN_ROWS_PER_LEVEL)
    return "ordinal" if len(levels) <= max_ordinal_level_count else "measurement"


def infer_column_kinds(
    frame: pd.DataFrame, declared_kinds: Mapping[Hashable, ColumnKind] | None = None
) -> dict[Hashable, ColumnKind]:
    """Return the kind of each column of `frame`: its entry in `declared_kinds`, or else the inferred kind."""
    declared_kinds = declared_kinds or {}
    return {name: declared_kinds.get(name) or infer_column_kind(column) for name, column in frame.items()}


def encode_column(column: pd.Series, kind: ColumnKind) -> Column:
    """Return the validated `column` as a Column of `kind`. An ordered binary column keeps its level order."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if is_categorical or kind in ("binary", "category"):
        is_ordered = kind == "ordinal" or (kind == "binary" and is_categorical and column.cat.ordered)
        return Column.from_labels(column.name, "ordinal" if is_ordered else kind, column)._replace(kind=kind)
    return Column.from_values(column.name, kind, column.to_numpy())

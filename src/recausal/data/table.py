"""Validation of a table before any fit. No value is imputed, and no row is dropped unless the caller asks."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import ArrayLike
from pyarrow.interchange import from_dataframe

from recausal.data.column import ColumnKind
from recausal.data.column_kinds import validate_declared_kinds
from recausal.data.column_validation import (
    ColumnValidationError,
    describe_invalid_counts,
    format_first_location,
    format_value,
    validate_column_values,
)
from recausal.data.redundant_columns import MIN_ROWS_PER_COLUMN, find_redundant_columns
from recausal.graph.knowledge import format_unknown_column_error
from recausal.runtime.errors import InputError, TableError

MAX_ROW_COUNT = 5_000_000
MAX_COLUMN_COUNT = 200
MIN_OBSERVED_VALUE_COUNT = 10  # Per column.

type TableLike = pd.DataFrame | ArrayLike  # Also any data frame that converts to pandas or Arrow.


class Needs(NamedTuple):
    """A method's input requirements: the kind of columns that it accepts, and its size limits.

    `kind` is `measurements` (continuous), `counts`, `numbers` (either) or `mixed`. `mixed` also accepts categorical
    columns, missing values and any ratio of rows to columns. `most_cells` limits row count times column count.
    """

    kind: str
    fewest_rows: int = 50
    most_rows: int = MAX_ROW_COUNT
    most_columns: int = MAX_COLUMN_COUNT
    most_cells: int = MAX_ROW_COUNT * MAX_COLUMN_COUNT

    @property
    def is_mixed(self) -> bool:
        return self.kind == "mixed"


def _convert_foreign_frame(table: TableLike) -> TableLike:
    """Return another library's data frame as a pandas one, with its column names, and any other `table` unchanged."""
    if isinstance(table, pd.DataFrame | pd.Series):
        return table
    if hasattr(table, "__arrow_c_stream__"):
        return pyarrow.table(table).to_pandas()
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    return from_dataframe(table).to_pandas() if hasattr(table, "__dataframe__") else table


def generate_column_names(column_count: int) -> list[str]:
    """Return the default column names x1, x2 and so on."""
    return [f"x{i + 1}" for i in range(column_count)]


def to_dataframe(table: TableLike, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
    """Return `table`, or only its `columns`, as a DataFrame. An array gets the default column names."""
    frame = _convert_foreign_frame(table)
    if not isinstance(frame, pd.DataFrame):
        shape = np.shape(frame)
        if len(shape) != 2:
            raise InputError(f"The table must be a DataFrame or a two-dimensional array; got shape {shape}.")
        frame = pd.DataFrame(frame, columns=generate_column_names(shape[1]))
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError("The column names must not be a MultiIndex. Give each column one name.")
    if columns is None:
        return frame
    for name in columns:
        if name not in frame.columns:
            raise InputError(f"`columns`: {format_unknown_column_error(name, list(frame.columns))}")
    return frame[list(columns)]


def _validate_column_kind(column: pd.Series, kind: str | None, remedy: str) -> None:
    """Raise a ColumnValidationError that suggests `remedy` if `column` cannot be of `kind`."""
    if kind == "count" and (error_message := describe_invalid_counts(column)):
        raise ColumnValidationError(f"{error_message}: correct it, or {remedy}")
    if kind == "binary" and (level_count := column.nunique()) != 2:
        raise ColumnValidationError(
            f"has {level_count:,} distinct values, so it is not binary. Correct it, or {remedy}"
        )
    if kind == "measurement":
        values = column.to_numpy()
        min_value = np.nanmin(values)
        max_value = np.nanmax(values)
        if not ((min_value < values) & (values < max_value)).any():
            raise ColumnValidationError(
                f"has only two values, {format_value(min_value)} and {format_value(max_value)}, so it is not "
                f"continuous. Exclude it, or {remedy}"
            )


def _validate_column(column: pd.Series, needs: Needs, declared_kind: ColumnKind | None) -> pd.Series:
    """Return `column` as floats or a categorical that satisfies both `needs` and `declared_kind`."""
    column = validate_column_values(column, needs.is_mixed, declared_kind)
    if not needs.is_mixed:
        _validate_column_kind(column, needs.kind.removesuffix("s"), "use the method `auto`")
    elif (observed_count := column.count()) < MIN_OBSERVED_VALUE_COUNT:
        raise ColumnValidationError(
            f"has only {observed_count} observed values; the minimum is {MIN_OBSERVED_VALUE_COUNT}. Exclude it"
        )
    _validate_column_kind(column, declared_kind, "declare another kind")
    return column


def validate_size_limits(row_count: int, column_count: int, needs: Needs) -> None:
    """Raise an InputError if a table of this size exceeds an upper limit in `needs`."""
    if column_count > needs.most_columns:
        raise InputError(
            f"The table has {column_count:,} columns; this method accepts at most {needs.most_columns}. "
            "Select fewer with `columns`."
        )
    if row_count > needs.most_rows:
        raise InputError(
            f"The table has {row_count:,} rows; this method accepts at most {needs.most_rows:,}. Use a random sample."
        )
    if row_count * column_count > needs.most_cells:
        raise InputError(
            f"The table has {row_count:,} rows of {column_count} columns; this method accepts at most "
            f"{needs.most_cells:,} values. Use a random sample of {needs.most_cells // column_count:,} rows, or fewer "
            "columns."
        )


def compute_min_row_count(column_count: int, needs: Needs) -> int:
    """Return the minimum row count of a table with `column_count` columns under `needs`."""
    return needs.fewest_rows if needs.is_mixed else max(needs.fewest_rows, MIN_ROWS_PER_COLUMN * column_count + 1)


def _validate_shape(frame: pd.DataFrame, needs: Needs) -> None:
    """Raise an InputError if `frame` is too small or too large for `needs`."""
    row_count, column_count = frame.shape
    if column_count < 2:
        raise InputError(f"The table must have at least 2 columns; got {column_count}.")
    validate_size_limits(row_count, column_count, needs)
    min_row_count = compute_min_row_count(column_count, needs)
    if row_count < min_row_count:
        alternative = "" if needs.is_mixed else ", or use the method `auto`, which needs fewer"
        raise InputError(
            f"The table has {row_count} rows; this method needs at least {min_row_count}. Add more rows{alternative}."
        )


def _partition_valid_columns(
    frame: pd.DataFrame, needs: Needs, declared_kinds: Mapping[Hashable, ColumnKind]
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """Return the valid columns of `frame`, converted, and an error message for each other column."""
    valid_columns = {}
    error_messages: dict[Hashable, str] = {}
    text_names = frame.columns.map(str)
    for text_name, (name, column) in zip(text_names, frame.items()):
        column_numbers = np.flatnonzero(text_names == text_name) + 1
        if len(column_numbers) > 1:
            error_messages[name] = f"is the name of columns {' and '.join(map(str, column_numbers))}. Rename them"
            continue
        try:
            valid_columns[name] = _validate_column(column, needs, declared_kinds.get(name)).array
        except ColumnValidationError as error:
            error_messages[name] = str(error)
    return pd.DataFrame(valid_columns, frame.index), error_messages


def _describe_missing_values(missing_mask: pd.Series) -> str:
    location = format_first_location(missing_mask, missing_mask)
    return f"has no value {location}. Drop the incomplete rows, or use the method `auto`, which accepts missing values"


def validate_table(
    table: TableLike,
    needs: Needs,
    drop_incomplete: bool = False,
    kinds: Mapping[Hashable, ColumnKind] | None = None,
) -> pd.DataFrame:
    """Return a copy of `table` with float and categorical columns that satisfy `needs` and the declared `kinds`.

    `drop_incomplete` drops the rows with a missing value. Invalid columns raise one TableError that lists them all.
    """
    frame = to_dataframe(table)
    _validate_shape(frame, needs)
    column_count = frame.shape[1]
    declared_kinds = validate_declared_kinds(kinds, list(frame.columns))
    converted_frame, error_messages = _partition_valid_columns(frame, needs, declared_kinds)
    error_messages |= find_redundant_columns(converted_frame)
    valid_names = [name for name in converted_frame if name not in error_messages]

    missing_mask = converted_frame.isna()
    complete_row_mask = ~missing_mask.any(axis=1).to_numpy()
    complete_row_count = complete_row_mask.sum()
    min_row_count = compute_min_row_count(column_count, needs)
    requires_complete_rows = drop_incomplete or not needs.is_mixed
    incomplete_names = [name for name in valid_names if requires_complete_rows and missing_mask[name].any()]
    if not drop_incomplete:
        error_messages |= {name: _describe_missing_values(missing_mask[name]) for name in incomplete_names}

    if error_messages:
        lines = [f"  - {name!r} {error_message}." for name, error_message in error_messages.items()]
        message = "\n".join([f"{len(error_messages)} of the table's {column_count} columns cannot be used:", *lines])
        if complete_row_count < min_row_count:  # Suggest dropping the incomplete columns instead of the rows.
            valid_names = [name for name in valid_names if name not in incomplete_names]
            incomplete_names = []
        if len(valid_names) < 2:
            raise TableError(message)
        raise TableError(message, valid_names if len(valid_names) < column_count else None, bool(incomplete_names))
    if not incomplete_names:
        return converted_frame
    if complete_row_count < min_row_count:
        raise InputError(
            f"Only {complete_row_count} rows are complete; this method needs at least {min_row_count}. "
            f"Exclude the columns with the most missing values, starting with {missing_mask.sum().idxmax()!r}."
        )
    return validate_table(converted_frame[complete_row_mask], needs, kinds=kinds)

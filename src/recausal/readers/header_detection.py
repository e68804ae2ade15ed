"""Locating the header and data in a raw table, which may have a title, footnotes, blank rows or an index column."""

import re

import numpy as np
import pandas as pd

from recausal.data.number_parsing import is_numeric_text, normalise_text
from recausal.data.summary_rows import validate_no_summary_labels
from recausal.data.table import generate_column_names
from recausal.runtime.errors import InputError

SAMPLE_LINE_COUNT = 200
FOOTNOTE_SCAN_ROW_COUNT = 20
FRACTIONAL_NUMBER_PATTERN = r"-?\d*[.,]\d*[1-9]\d*"


def _compute_value_type_masks(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks of the numbers and of the other text in `table`. A missing value is in neither."""
    text = normalise_text(pd.Series(table.to_numpy(object).ravel()))
    number_mask = is_numeric_text(text).to_numpy().reshape(table.shape)
    observed_mask = text.notna().to_numpy().reshape(table.shape)
    return number_mask, observed_mask & ~number_mask


def _is_consecutive_sequence(row: pd.Series) -> bool:
    """Return whether `row` looks like numeric column names, such as 0, 1, 2, 3 or 2019, 2020, 2021, 2022."""
    numbers = pd.to_numeric(row.dropna(), errors="coerce")
    min_length = 2 if pd.isna(row.iloc[0]) else 4  # An unnamed index column is further evidence of a header.
    return len(numbers) >= min_length and bool((np.diff(numbers) == 1).all())


def _find_header_index(sample: pd.DataFrame) -> int:
    """Return the position of the header row in `sample`, the top of a raw table, or raise an InputError."""
    number_mask, text_mask = _compute_value_type_masks(sample)
    field_counts = sample.notna().to_numpy().sum(axis=1)
    numeric_column_mask = number_mask.sum(axis=0) > text_mask.sum(axis=0)
    if not numeric_column_mask.any():
        return int(field_counts.argmax())

    # Per row, over the numeric columns only.
    number_counts = number_mask[:, numeric_column_mask].sum(axis=1)
    text_counts = text_mask[:, numeric_column_mask].sum(axis=1)
    data_row_mask = (
        (number_counts >= max(np.median(number_counts) / 2, 1))
        & (field_counts >= np.median(field_counts) / 2)
        & (text_counts <= number_counts)
    )
    first_data_index = int(data_row_mask.argmax())
    candidate_indices = np.flatnonzero(((field_counts >= 2) & text_mask.any(axis=1))[:first_data_index])
    if not len(candidate_indices):
        if text_counts[first_data_index] or _is_consecutive_sequence(sample.iloc[first_data_index]):
            return first_data_index
        raise InputError(
            f"Line {sample.index[first_data_index]} has numbers instead of column names. "
            "Add a header, or use --no-header."
        )

    # A data row whose numbers are all missing has text too, but nothing in the numeric columns.
    preferred_mask = (number_counts + text_counts)[candidate_indices] > 0
    if preferred_mask.any():
        candidate_indices = candidate_indices[preferred_mask]
    # A header fills more columns than a title. The first is not counted, since an index column may have no name.
    name_counts = sample.iloc[candidate_indices, 1:].notna().sum(axis=1).to_numpy()
    candidate_indices = candidate_indices[name_counts == name_counts.max()]
    if len(candidate_indices) > 1 and sample.shape[1] > 2:
        line_numbers = " and ".join(map(str, sample.index[candidate_indices]))
        raise InputError(f"Lines {line_numbers} all look like column names. Keep one of them, and delete the others.")
    header_index = int(candidate_indices[-1])
    next_index = header_index + 1
    if next_index < first_data_index and text_counts[next_index] and not number_mask[next_index].any():
        raise InputError(f"Line {sample.index[next_index]} looks like units, or a second header line. Delete it.")
    return header_index


def _is_row_label_column(column: pd.Series) -> bool:
    """Return whether the values of `column` are unique, and none near the top is a fractional number."""
    sample = normalise_text(column.iloc[:SAMPLE_LINE_COUNT])
    return column.is_unique and not sample.str.fullmatch(FRACTIONAL_NUMBER_PATTERN).any()


def _align_column_names(names: list[str], body: pd.DataFrame) -> list[str]:
    """Return `names` aligned with the columns of `body`.

    NumPy's `savetxt` writes a # before the header, and R's `write.table` has no header field for its row labels.
    """
    if body.empty or len(names) < 2:
        return names
    first_column = body.iloc[:, 0]
    last_column = body.iloc[:, -1]
    if names[0] == "#" and last_column.isna().all():
        return [*names[1:], ""]
    if re.match("# (?!of )", names[0]):
        _, text_mask = _compute_value_type_masks(body.iloc[:SAMPLE_LINE_COUNT])
        if not text_mask.any():
            return [names[0].removeprefix("# "), *names[1:]]
    is_header_short = all(names[:-1]) and not names[-1] and last_column.notna().mean() > 1 / 2
    if is_header_short and _is_row_label_column(first_column):
        numbers = pd.to_numeric(first_column, errors="coerce")
        # Unsorted integers may instead be the integer parts of numbers that were split at a decimal comma.
        if numbers.isna().all() or numbers.is_monotonic_increasing:
            return ["", *names[:-1]]
    return names


def _drop_index_column(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return `body` without an unnamed first column of row labels, as pandas and R write it. Append to `notes`."""
    first_column = body.iloc[:, 0]
    if body.columns[0] in ("", "Unnamed: 0") and _is_row_label_column(first_column):
        validate_no_summary_labels(first_column)
        notes.append("The unnamed first column holds row labels, and was excluded.")
        return body.iloc[:, 1:]
    return body


def _drop_footnote_rows(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return `body` without trailing rows that have only text in the first column. Append to `notes`."""
    number_mask, text_mask = _compute_value_type_masks(body.iloc[-FOOTNOTE_SCAN_ROW_COUNT:])
    footnote_mask = text_mask[:, 0] & ~(number_mask | text_mask)[:, 1:].any(axis=1)
    footnote_count = int(np.cumprod(footnote_mask[::-1]).sum())
    if 0 < footnote_count < len(footnote_mask) and body.shape[1] > 1:
        notes.append(f"The text below the table, from line {body.index[-footnote_count]} on, was skipped.")
        return body.iloc[:-footnote_count]
    return body


def _drop_unnamed_columns(body: pd.DataFrame, header_line_number: int) -> pd.DataFrame:
    """Return `body` without unnamed columns after the first. Raise an InputError if the leftmost one has a value."""
    names = list(body.columns)
    if not len(body) or "" not in names[1:]:
        return body
    column_index = names.index("", 1)
    line_number = body.iloc[:, column_index].first_valid_index()
    if line_number is not None:
        raise InputError(
            f"Line {line_number} has a value in column {column_index + 1}, which has no name in line "
            f"{header_line_number}. Name every column, including row labels, and check for an extra delimiter or an "
            "unquoted decimal comma."
        )
    return body.loc[:, [True, *map(bool, names[1:])]]


def extract_data_table(raw_table: pd.DataFrame, has_header: bool, notes: list[str]) -> pd.DataFrame:
    """Return the data rows of `raw_table` under their column names, and append what was skipped to `notes`.

    `raw_table` is indexed by line number, and its empty cells are missing values.
    """
    raw_table = raw_table.dropna(how="all").dropna(how="all", axis=1)
    if raw_table.empty:
        raise InputError("The file is empty.")
    if not has_header:
        return raw_table.set_axis(generate_column_names(raw_table.shape[1]), axis=1)
    header_index = _find_header_index(raw_table.iloc[:SAMPLE_LINE_COUNT])
    header_line_number = raw_table.index[header_index]
    if header_index:
        notes.append(f"The column names were read from line {header_line_number}, and the text above it was skipped.")
    raw_table = raw_table.iloc[header_index:].dropna(how="all", axis=1)
    names = ["" if pd.isna(name) else " ".join(str(name).split()) for name in raw_table.iloc[0]]
    body = _drop_footnote_rows(raw_table.iloc[1:], notes)
    body = body.set_axis(_align_column_names(names, body), axis=1)
    body = _drop_unnamed_columns(body, header_line_number)
    return _drop_index_column(body, notes).rename(columns={"": "column 1"})

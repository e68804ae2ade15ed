"""Validation of one column, and its conversion to floats or to a pandas categorical."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype

from recausal.data.column import MAX_DISCRETE_LEVEL_COUNT, ColumnKind
from recausal.data.column_kinds import MAX_COUNT_VALUE
from recausal.data.number_parsing import is_numeric_text, normalise_text
from recausal.runtime.formatting import format_number

MAX_CATEGORY_COUNT = 100
IDENTIFIER_NAME_PATTERN = re.compile(r"(?i:(^|[\W_])(id|uuid)$|^id[\W_])|[a-z](Id|ID)$")
MIN_IDENTIFIER_ROW_COUNT = 20  # In fewer rows, ordinary integers are often all distinct.
DATE_PATTERN = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d)([ T:].*)?")
DATETIME_DTYPE_NAMES = {"date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64"}
MAX_NUMERIC_LABEL_COUNT = 2  # Distinct numbers among labels, as in "0", "1", "2 or 3", "4 or more".
MIN_CASE_INSENSITIVE_LENGTH = 3  # In a shorter label, case can matter, as in the genotypes AA, Aa and aa.
MAX_QUOTED_TEXT_LENGTH = 40
QUOTED_SIGNIFICANT_DIGITS = 10


class ColumnValidationError(Exception):
    """An invalid column. The message gives the cause and the remedy, and follows the column's name in a sentence."""


def format_first_location(column: pd.Series, row_mask: ArrayLike) -> str:
    """Return the location of the first row in `row_mask`, such as "in row 5 (and 2 more)".

    The number is from the index of `column`, which holds line numbers if it is named "line".
    """
    row_indices = np.flatnonzero(row_mask)
    unit = "line" if column.index.name == "line" else "row"
    suffix = f" (and {len(row_indices) - 1:,} more)" if len(row_indices) > 1 else ""
    return f"in {unit} {column.index[row_indices[0]]}{suffix}"


def format_value(value: float) -> str:
    """Return a table entry with enough digits for the user to find it."""
    return format_number(value, QUOTED_SIGNIFICANT_DIGITS)


def _quote_text(value: object) -> str:
    return repr(str(value)[:MAX_QUOTED_TEXT_LENGTH])


def describe_invalid_counts(column: pd.Series) -> str | None:
    """Return the first rule for counts that the numeric `column` violates, with the value and its row, or None."""
    values = column.to_numpy()
    violation_masks = {
        "Counts cannot be negative": values < 0,
        "Counts must be whole numbers": np.abs(values - np.round(values)) > 0,
        f"Counts can be at most {MAX_COUNT_VALUE:,}": values > MAX_COUNT_VALUE,
    }
    for rule, violation_mask in violation_masks.items():
        if violation_mask.any():
            location = format_first_location(column, violation_mask)
            return f"has {format_value(values[violation_mask][0])} {location}. {rule}"
    return None


def _is_identifier(name: Hashable, values: np.ndarray) -> bool:
    """Return whether `values` are integers named like an identifier, or distinct and dense or evenly spaced."""
    if not np.array_equal(values, np.round(values)):
        return False
    if IDENTIFIER_NAME_PATTERN.search(str(name)):
        return True
    value_range = np.ptp(values)
    # Too narrow a range implies ties, which saves the test of uniqueness.
    if len(values) < MIN_IDENTIFIER_ROW_COUNT or value_range < len(values) - 1:
        return False
    steps = np.diff(values[:1000])
    is_dense_or_regular = value_range < 2 * len(values) or np.all(steps == steps[0])
    return bool(is_dense_or_regular and pd.Index(values).is_unique)


def _build_constant_error(formatted_value: str) -> ColumnValidationError:
    return ColumnValidationError(f"is constant: {formatted_value} in every row. Exclude it")


def _build_non_numeric_error(column: pd.Series, text_mask: pd.Series, alternative: str = "") -> ColumnValidationError:
    """Return the error for the first value in `text_mask`. `alternative` is a further remedy, if any."""
    text = str(column[text_mask].iloc[0])
    value_type = "date or time" if DATE_PATTERN.fullmatch(text) else "text"
    location = format_first_location(column, text_mask)
    remedies = ", ".join(filter(None, ["Replace it with a number", alternative, "or exclude the column"]))
    return ColumnValidationError(f"has the {value_type} {_quote_text(text)} {location}. {remedies}")


def _validate_numeric_column(column: pd.Series, declared_kind: ColumnKind | None) -> None:
    """Raise an error if the float `column` has an infinite value, or is empty, constant or an identifier."""
    values = column.to_numpy()
    infinite_mask = np.isinf(values)
    if infinite_mask.any():
        location = format_first_location(column, infinite_mask)
        raise ColumnValidationError(f"is infinite {location}. Correct the value, or exclude the column")
    observed_values = values[~np.isnan(values)]
    if not len(observed_values):
        raise ColumnValidationError("is empty. Exclude it")
    if observed_values.min() == observed_values.max():
        raise _build_constant_error(format_value(observed_values[0]))
    if not declared_kind and _is_identifier(column.name, observed_values):
        raise ColumnValidationError("looks like row numbers or identifiers. Exclude it")


def _normalise_labels(labels: pd.Series, declared_kind: ColumnKind | None) -> pd.Series:
    """Return `labels` as a categorical, with variants in whitespace or case replaced by the most frequent spelling."""
    replacements = {}
    spelling_by_lowercase: dict[str, str] = {}
    label_counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    for label in label_counts.index:
        spelling = " ".join(label.split())
        is_case_insensitive = len(spelling) >= MIN_CASE_INSENSITIVE_LENGTH or spelling.lower() == "no"
        modal_spelling = spelling_by_lowercase.setdefault(spelling.lower(), spelling)
        if modal_spelling != spelling and not is_case_insensitive and not declared_kind:
            location = format_first_location(labels, labels == label)
            raise ColumnValidationError(
                f"has both {modal_spelling!r} and, {location}, {spelling!r}. "
                "Use one spelling, or declare the column's kind if they are distinct labels"
            )
        replacements[label] = modal_spelling if is_case_insensitive or declared_kind == "binary" else spelling
    return labels.map(replacements).astype("category")


def _convert_text_to_categorical(column: pd.Series, declared_kind: ColumnKind | None) -> pd.Series:
    """Return the object `column` as a categorical, or raise an error if its values are mostly dates or numbers."""
    labels = column.map(lambda value: f"{value:.10g}" if isinstance(value, float) else str(value), na_action="ignore")
    labels = labels.astype("string[pyarrow]").replace(r"^\s*$", None, regex=True)
    observed_count = labels.count()
    if not observed_count:
        raise ColumnValidationError("is empty. Exclude it")
    date_mask = labels.str.fullmatch(DATE_PATTERN.pattern).fillna(False)
    if not declared_kind and 2 * date_mask.sum() > observed_count:
        raise _build_non_numeric_error(column, date_mask)
    numeric_mask = is_numeric_text(normalise_text(labels))
    is_numeric = 2 * numeric_mask.sum() >= observed_count or labels[numeric_mask].nunique() > MAX_NUMERIC_LABEL_COUNT
    label_count = labels.nunique()
    if is_numeric and declared_kind in (None, "ordinal"):
        text_mask = labels.notna() & ~numeric_mask
        if not text_mask.any():  # Every value is a number in some convention, such as with a decimal comma.
            text_mask = column.notna() & pd.to_numeric(column, errors="coerce").isna()
        alternative = "declare the kind `category`" if label_count <= MAX_DISCRETE_LEVEL_COUNT else ""
        raise _build_non_numeric_error(column, text_mask, alternative)
    if declared_kind == "ordinal":
        raise ColumnValidationError(
            "has labels in no known order. Encode them as numbers, or as an ordered pandas categorical"
        )
    if label_count > 2 * MAX_CATEGORY_COUNT:  # Normalisation is slow, and unlikely to get below the limit.
        return labels.astype("category")
    return _normalise_labels(labels, declared_kind)


def _validate_categorical_column(column: pd.Series, declared_kind: ColumnKind | None) -> pd.Series:
    """Return `column` without unused categories, or raise an error if it is constant or has too many labels."""
    column = column.cat.remove_unused_categories()
    labels = column.cat.categories
    if len(labels) < 2:
        raise _build_constant_error(repr(labels[0]))
    example = _quote_text(labels[0])
    if not declared_kind and (2 * len(labels) > column.count() or IDENTIFIER_NAME_PATTERN.search(str(column.name))):
        raise ColumnValidationError(f"looks like identifiers or free text, such as {example}. Exclude it")
    is_ordered = column.cat.ordered or declared_kind == "ordinal"
    if len(labels) > MAX_CATEGORY_COUNT and not is_ordered:
        raise ColumnValidationError(
            f"has {len(labels):,} distinct labels, such as {example}; the limit is {MAX_CATEGORY_COUNT}. "
            "Merge the rare labels, or exclude the column if it holds free text or identifiers"
        )
    return column


def validate_column_values(column: pd.Series, allow_labels: bool, declared_kind: ColumnKind | None = None) -> pd.Series:
    """Return `column` as floats or, if `allow_labels`, as a categorical. Raise a ColumnValidationError otherwise."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    allow_labels &= declared_kind not in ("measurement", "count") and column.notna().any()
    if is_complex_dtype(column):
        raise ColumnValidationError("holds complex numbers. Use their real parts, or exclude it")
    if infer_dtype(column.cat.categories if is_categorical else column) in DATETIME_DTYPE_NAMES:
        location = format_first_location(column, column.notna())
        raise ColumnValidationError(f"holds dates or times, first {location}. Convert them to numbers, or exclude it")
    if is_categorical and allow_labels:
        return _validate_categorical_column(column, declared_kind)
    numbers = column if is_numeric_dtype(column) else pd.to_numeric(column.astype(object), errors="coerce")
    text_mask = numbers.isna() & column.notna()
    if not text_mask.any():
        float_column = pd.Series(numbers.to_numpy(float, na_value=np.nan), column.index, name=column.name)
        _validate_numeric_column(float_column, declared_kind)
        if declared_kind == "category":
            return _validate_categorical_column(float_column.astype("category"), declared_kind)
        return float_column
    if not allow_labels:
        raise _build_non_numeric_error(column, text_mask, "" if declared_kind else "use the method `auto` for labels")
    categorical_column = _convert_text_to_categorical(column.astype(object), declared_kind)
    return _validate_categorical_column(categorical_column, declared_kind)

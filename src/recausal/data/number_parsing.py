"""Parsing of numeric text with either decimal separator, thousands separators, and a percent or currency symbol."""

import pandas as pd

from recausal.runtime.errors import InputError

MISSING_VALUE_TOKENS = ["", ".", "-", "--", "?", "*", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"]
BOOLEAN_TOKEN_VALUES = {"true": 1.0, "false": 0.0}
BOOLEAN_SAMPLE_ROW_COUNT = 50
_SPACE_CHARACTERS = " \u00a0\u202f"
_UNIT_SYMBOLS = "%$€£¥"
_UNIT_PATTERN = f"^([+-]?)[{_UNIT_SYMBOLS}][{_SPACE_CHARACTERS}]?|[{_SPACE_CHARACTERS}]?[{_UNIT_SYMBOLS}]$"
# Both mappings of patterns are keyed by the decimal separator.
_THOUSANDS_SEPARATOR_PATTERNS = {".": f"[,'{_SPACE_CHARACTERS}]", ",": f"[.'{_SPACE_CHARACTERS}]"}


def _build_number_pattern(decimal: str) -> str:
    """Return a regular expression for a number with the decimal separator `decimal`."""
    grouped_digits = rf"[1-9]\d{{0,2}}(?:{_THOUSANDS_SEPARATOR_PATTERNS[decimal]}\d{{3}})+"
    mantissa = rf"(?:{grouped_digits}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[+-]?(?:(?:{mantissa})(?:[eE][+-]?\d+)?|(?i:inf|infinity))"


NUMBER_PATTERNS = {decimal: _build_number_pattern(decimal) for decimal in ".,"}


def normalise_text(values: pd.Series) -> pd.Series:
    """Return `values` as stripped strings, with any of MISSING_VALUE_TOKENS as a missing value."""
    text = values.astype("string[pyarrow]").str.strip()
    return text.mask(text.str.lower().isin(MISSING_VALUE_TOKENS))


def _strip_unit_symbols(text: pd.Series) -> pd.Series:
    """Return `text` without a leading or trailing unit symbol, and with ASCII minus signs."""
    return text.str.replace("−", "-").str.replace(_UNIT_PATTERN, r"\1", regex=True)


def _strip_common_unit(text: pd.Series) -> pd.Series:
    """Return `text` without its unit symbol if all values have the same one, and otherwise unchanged.

    12% and 0.12, or $5 and €5, are on different scales, and so must not parse as numbers.
    """
    if not text.str.contains(f"[{_UNIT_SYMBOLS}−]").any():
        return text
    unit_symbols = text.str.replace(f"[^{_UNIT_SYMBOLS}]", "", regex=True)
    return _strip_unit_symbols(text) if unit_symbols.nunique() == 1 else text


def _to_mask(matches: pd.Series) -> pd.Series:
    return matches.fillna(False).astype(bool)


def is_numeric_text(text: pd.Series) -> pd.Series:
    """Return whether each of the normalised strings in `text` is a number, with either decimal separator."""
    pattern = "|".join(f"(?:{pattern})" for pattern in NUMBER_PATTERNS.values())
    return _to_mask(_strip_unit_symbols(text).str.fullmatch(pattern))


class UnparsedText:
    """Text that is not a number in its column's convention. Unlike a str, `pd.to_numeric` never converts it."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class NumericColumnParser:
    """The parser of one column of text, which records the values that each decimal separator can parse."""

    def __init__(self, raw_values: pd.Series) -> None:
        self.raw_values = raw_values
        self.normalised_text = normalise_text(raw_values)
        self.unitless_text = _strip_common_unit(self.normalised_text)
        self.parsable_masks = {
            decimal: _to_mask(self.unitless_text.str.fullmatch(pattern)) for decimal, pattern in NUMBER_PATTERNS.items()
        }
        point_mask = self.parsable_masks["."]
        comma_mask = self.parsable_masks[","]
        self.exclusive_match_counts = {
            ".": int((point_mask & ~comma_mask).sum()),
            ",": int((comma_mask & ~point_mask).sum()),
        }
        self.ambiguous_mask = point_mask & comma_mask & _to_mask(self.unitless_text.str.contains("[.,]"))

    @property
    def is_numeric(self) -> bool:
        """Whether every observed value parses with one of the decimal separators."""
        return (self.parsable_masks["."] | self.parsable_masks[","]).sum() == self.normalised_text.count()

    def infer_decimal_separator(self, table_decimals: set[str], default_decimal: str | None) -> str:
        """Return the decimal separator, or raise an InputError if it is ambiguous.

        The column's values decide first, then `table_decimals` (the separators that other columns require), and
        then `default_decimal`.
        """
        if any(self.exclusive_match_counts.values()) or not self.ambiguous_mask.any():
            return max(self.exclusive_match_counts, key=self.exclusive_match_counts.__getitem__)
        if len(table_decimals) == 1:
            return next(iter(table_decimals))
        line_number, text = next(iter(self.normalised_text[self.ambiguous_mask].items()))
        if default_decimal and default_decimal in text and not table_decimals:
            return default_decimal
        raise InputError(
            f"{text!r} in line {line_number} of column {self.normalised_text.name!r} could have a decimal or a "
            "thousands separator. Specify the decimal separator with --decimal . or --decimal ,"
        )

    def parse_values(self, decimal: str) -> pd.Series:
        """Return the column as floats or, if any value is not a number, as a mix of floats and UnparsedText."""
        text = self.normalised_text
        if text.iloc[:BOOLEAN_SAMPLE_ROW_COUNT].dropna().str.lower().isin(BOOLEAN_TOKEN_VALUES).all():
            boolean_values = text.str.lower().astype(object).map(BOOLEAN_TOKEN_VALUES).astype(float)
            if boolean_values.count() == text.count():
                return boolean_values
        parsable_mask = self.parsable_masks[decimal]
        number_text = self.unitless_text.where(parsable_mask)
        number_text = number_text.str.replace(_THOUSANDS_SEPARATOR_PATTERNS[decimal], "", regex=True)
        numbers = number_text.str.replace(decimal, ".").astype("float64[pyarrow]").astype(float)
        unparsed_mask = text.notna() & ~parsable_mask
        if not unparsed_mask.any():
            return numbers
        if 2 * unparsed_mask.sum() > text.count():  # In a categorical column, "none" is a label.
            none_mask = _to_mask(self.raw_values.astype("string[pyarrow]").str.strip().str.lower().eq("none"))
            text = text.mask(none_mask, self.raw_values)
            unparsed_mask = unparsed_mask | none_mask
        return numbers.astype(object).mask(unparsed_mask, text[unparsed_mask].map(UnparsedText))


def parse_numeric_columns(text_table: pd.DataFrame, decimal: str | None, default_decimal: str | None) -> pd.DataFrame:
    """Return `text_table` with its numbers parsed.

    If `decimal` is None, the decimal separator is inferred per column, with `default_decimal` as the fallback.
    """
    parsers = [NumericColumnParser(column) for _, column in text_table.items()]
    table_decimals = {
        separator
        for parser in parsers
        if parser.is_numeric
        for separator, match_count in parser.exclusive_match_counts.items()
        if match_count
    }
    columns = [
        parser.parse_values(decimal or parser.infer_decimal_separator(table_decimals, default_decimal))
        for parser in parsers
    ]
    return pd.concat(columns, axis=1)

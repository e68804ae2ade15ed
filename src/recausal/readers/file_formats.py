"""Reading a table from delimited text, a workbook, or a Parquet, Feather, Stata or SPSS file."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from pandas.api.types import is_float_dtype
lazy import pyreadstat
lazy from pyarrow import parquet

from recausal.data.number_parsing import parse_numeric_columns
from recausal.data.summary_rows import validate_not_triangular_matrix
from recausal.data.table import MAX_ROW_COUNT, to_dataframe
from recausal.readers.delimited_text import MAX_FILE_BYTES, parse_delimited_text, read_text_file, validate_field_counts
from recausal.readers.excel import read_worksheet
from recausal.readers.header_detection import SAMPLE_LINE_COUNT, extract_data_table
from recausal.runtime.errors import InputError
from recausal.runtime.formatting import format_number

MAX_READ_COLUMN_COUNT = 300  # No method accepts more.


@dataclass
class TableReader:
    """The options for reading a table, as in `discover`. `notes` collects what was skipped or assumed."""

    columns: Sequence[Hashable] | None = None
    sheet: str | None = None
    decimal: str | None = None
    header: bool = True
    use_value_labels: bool = False  # Whether labelled Stata and SPSS columns are read as labels, not as numbers.
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)

    def read_table(self, path: Path) -> pd.DataFrame:
        """Return the table at `path`, indexed by line or row number. The suffix selects the format."""
        read_method = READ_METHOD_BY_SUFFIX.get(path.suffix.lower(), TableReader.read_delimited_text)
        try:
            byte_count = path.stat().st_size
            if byte_count > MAX_FILE_BYTES:
                raise InputError(
                    f"{path} has {format_number(byte_count / 1e9)} GB; the limit is 1 GB. "
                    "Use a random sample of its rows."
                )
            return read_method(self, path)
        except InputError, MemoryError:
            raise
        except Exception as error:  # Each library has different exception types for a corrupt file.
            raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}".strip()) from error

    def read_delimited_text(self, path: Path) -> pd.DataFrame:
        """Return the table in a text file, with its delimiter, header and decimal separator detected."""
        text, assumed_encoding = read_text_file(path, self.encoding)
        if assumed_encoding:
            self.notes.append(
                f"The file is not Unicode, and was read as {assumed_encoding}. If names or labels look garbled, "
                "specify its encoding with `--encoding`, such as cp1251 or shift_jis."
            )
        line_count = text.count("\n")
        if line_count > MAX_ROW_COUNT + SAMPLE_LINE_COUNT:
            raise InputError(f"{path} has more than the limit of {MAX_ROW_COUNT:,} rows. Use a random sample.")
        if line_count < 2 * MAX_READ_COLUMN_COUNT:
            validate_not_triangular_matrix(text)
        raw_table, delimiter = parse_delimited_text(text)
        text_table = self._extract_table(raw_table)
        if delimiter == " ":
            validate_field_counts(text_table)
        default_decimal = None if delimiter == ";" else "."
        return parse_numeric_columns(self._select_columns(text_table), self.decimal, default_decimal)

    def read_excel(self, path: Path) -> pd.DataFrame:
        """Return the table in a workbook, with numbers that are stored as text parsed."""
        table = self._select_columns(self._extract_table(read_worksheet(path, self.sheet)))
        columns = [column for _, column in table.items()]
        text_columns = [column.where([isinstance(value, str) for value in column]) for column in columns]
        if any(text_column.notna().any() for text_column in text_columns):
            parsed_table = parse_numeric_columns(pd.concat(text_columns, axis=1), self.decimal, default_decimal=".")
            columns = [
                column.mask(text_column.notna(), parsed_column)
                for column, text_column, (_, parsed_column) in zip(columns, text_columns, parsed_table.items())
            ]
        return pd.concat(columns, axis=1).infer_objects()

    def read_parquet(self, path: Path) -> pd.DataFrame:
        """Return the table in a Parquet file, whose row count is checked before it is loaded."""
        row_count = parquet.read_metadata(path).num_rows
        if row_count > MAX_ROW_COUNT:
            raise InputError(f"{path} has {row_count:,} rows; the limit is {MAX_ROW_COUNT:,}. Use a random sample.")
        return self._convert_index_to_columns(pd.read_parquet(path))

    def read_feather(self, path: Path) -> pd.DataFrame:
        """Return the table in a Feather file."""
        return self._convert_index_to_columns(pd.read_feather(path))

    def read_stata(self, path: Path) -> pd.DataFrame:
        """Return the table in a Stata file."""
        with pd.read_stata(path, convert_categoricals=False, iterator=True) as file:
            frame = file.read()
            label_sets = file.value_labels()
            # pandas has no public mapping from a column to the name of its label set.
            label_set_names = zip(file.variable_labels(), file._lbllist)
            value_labels = {name: label_sets.get(set_name, {}) for name, set_name in label_set_names}
        return self._apply_value_labels(frame, value_labels)

    def read_spss(self, path: Path) -> pd.DataFrame:
        """Return the table in an SPSS file, with its user-defined missing values as NaN."""
        frame, metadata = pyreadstat.read_sav(str(path), encoding=self.encoding)
        return self._apply_value_labels(frame, metadata.variable_value_labels)

    def _select_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the requested columns of `frame`, or raise an InputError if there are too many."""
        frame = to_dataframe(frame, self.columns)
        column_count = frame.shape[1]
        if column_count > MAX_READ_COLUMN_COUNT:
            raise InputError(
                f"The table has {column_count:,} columns; the limit is {MAX_READ_COLUMN_COUNT}. "
                "Select fewer with `columns`."
            )
        return frame

    def _extract_table(self, raw_table: pd.DataFrame) -> pd.DataFrame:
        """Return the data in `raw_table` under its column names, indexed by line number."""
        line_numbers = pd.RangeIndex(1, len(raw_table) + 1, name="line")
        return extract_data_table(raw_table.set_axis(line_numbers), self.header, self.notes)

    def _renumber_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the requested columns of `frame`, with rows numbered from 1."""
        return self._select_columns(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))

    def _convert_index_to_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return `frame` with each named index level as a column, except row labels that were not requested."""
        for name in filter(None, frame.index.names):
            values = frame.index.get_level_values(name)
            is_row_label = values.is_unique and not is_float_dtype(values) and name not in (self.columns or ())
            if is_row_label or name in frame.columns:
                self.notes.append(f"The index {name!r} holds row labels, and was excluded.")
            else:
                frame.insert(0, name, values)
        return self._renumber_rows(frame.rename(columns=str))

    def _apply_value_labels(self, frame: pd.DataFrame, value_labels: Mapping[str, Mapping]) -> pd.DataFrame:
        """Return `frame` with each fully labelled column as a categorical, if `use_value_labels` is set.

        `value_labels` maps a column name to the label of each value.
        """
        frame = self._renumber_rows(frame)
        if not self.use_value_labels:
            return frame
        for name in frame:
            label_by_value = value_labels.get(name, {})
            if frame[name].dropna().isin(label_by_value).all():  # A partly labelled column is numeric.
                categories = list(dict.fromkeys(label for _, label in sorted(label_by_value.items())))
                frame[name] = pd.Categorical(frame[name].map(label_by_value), categories)
        return frame


READ_METHOD_BY_SUFFIX: dict[str, Callable[[TableReader, Path], pd.DataFrame]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], TableReader.read_excel),
    **dict.fromkeys([".parquet", ".pq"], TableReader.read_parquet),
    **dict.fromkeys([".feather", ".arrow"], TableReader.read_feather),
    **dict.fromkeys([".sav", ".zsav"], TableReader.read_spss),
    ".dta": TableReader.read_stata,
}

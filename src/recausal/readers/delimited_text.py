"""Decompression, decoding and delimiter detection for CSV and other delimited text."""

import csv
import io
from collections import Counter
from compression import zstd
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from recausal.data.number_parsing import is_numeric_text, normalise_text
from recausal.readers.header_detection import SAMPLE_LINE_COUNT
from recausal.runtime.errors import InputError

MAX_FILE_BYTES = 10**9
MAX_SAMPLE_CHARACTER_COUNT = 2_000_000
CANDIDATE_DELIMITERS = "\t;,| "  # Of delimiters with equal scores, the first is used.


def _read_bytes(path: Path, max_byte_count: int) -> bytes:
    """Return the start of a file, decompressed if its suffix names a compression format."""
    if path.suffix.lower() == ".zst":  # pandas would need a third-party package for this one.
        with zstd.open(path) as zstd_file:
            return zstd_file.read(max_byte_count)
    with get_handle(path, "rb", compression="infer", is_text=False) as file:
        return file.handle.read(max_byte_count)


def read_text_file(path: Path, encoding: str | None = None) -> tuple[str, str | None]:
    """Return the decompressed text at `path`, and the name of the encoding if a non-Unicode one was assumed."""
    content = _read_bytes(path, MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} decompresses to more than the limit of 1 GB. Use a random sample of its rows.")
    if encoding:
        return content.decode(encoding).removeprefix("\ufeff"), None
    match = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path} is not text in Unicode or Windows-1252. Specify its encoding with --encoding, such as shift_jis, "
            "or give it the file extension of its format, such as .xlsx, .parquet or .csv.gz."
        )
    assumed_encoding = "Windows-1252" if match.encoding == "cp1252" and not content.isascii() else None
    return text, assumed_encoding


def _split_fields(text: str, delimiter: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True))


def _score_delimiter(records: list[list[str]], delimiter: str) -> list[float]:
    """Return three fractions, to be compared lexicographically, for the `records` that `delimiter` produces.

    They are the fractions of fields that are numbers or free of other delimiters, of fields that are numbers, and of
    records with the most common field count.
    """
    field_count_frequencies = Counter(len(record) for record in records if any(record))
    fields = normalise_text(pd.Series([field for record in records for field in record], dtype=object)).dropna()
    if fields.empty:
        return [0.0, 0.0, 0.0]
    modal_field_count, modal_record_count = field_count_frequencies.most_common(1)[0]
    if modal_field_count < 2:
        return [0.0, 0.0, 0.0]
    numeric_mask = is_numeric_text(fields)
    other_delimiters = CANDIDATE_DELIMITERS.replace(delimiter, "").strip(" ")
    fully_split_mask = numeric_mask | ~fields.str.contains(f"[{other_delimiters}]")
    fractions = [fully_split_mask.mean(), numeric_mask.mean(), modal_record_count / field_count_frequencies.total()]
    return np.round(fractions, 2).tolist()


def parse_delimited_text(text: str) -> tuple[pd.DataFrame, str]:
    """Return the fields of `text` as a table of strings with no header, and the detected delimiter."""
    sample_text = "".join(islice(io.StringIO(text[:MAX_SAMPLE_CHARACTER_COUNT], newline=None), SAMPLE_LINE_COUNT))
    records_by_delimiter = {}
    for candidate in CANDIDATE_DELIMITERS:
        with suppress(csv.Error):
            records_by_delimiter[candidate] = _split_fields(sample_text, candidate)
    scores = {candidate: _score_delimiter(records, candidate) for candidate, records in records_by_delimiter.items()}
    delimiter = max(scores, key=scores.__getitem__, default=",")
    max_field_count = max(map(len, records_by_delimiter.get(delimiter, [])), default=0)
    raw_table = pd.read_csv(
        io.StringIO(text),
        sep=delimiter,
        names=range(max_field_count + 1),  # The spare column receives a surplus field below the sample.
        skipinitialspace=True,
        dtype="string[pyarrow]",
        na_values=[""],
        keep_default_na=False,
        skip_blank_lines=False,
    )
    return raw_table, delimiter


def validate_field_counts(table: pd.DataFrame) -> None:
    """Raise an InputError if a line of the space-delimited `table` is short, since any of its fields may be absent."""
    short_line_mask = table.isna().any(axis=1)
    if short_line_mask.any():
        line_number = short_line_mask.idxmax()
        raise InputError(
            f"Line {line_number} has {table.loc[line_number].count()} values for {table.shape[1]} columns, and "
            "spaces cannot show which is missing. Write NA for each missing value, or delimit with commas or tabs."
        )

"""A sample table, and functions that write and read it."""

import io

import numpy as np
import pandas as pd

from recausal.data.table import Needs, validate_table
from recausal.readers.file_formats import TableReader

TABLE = pd.DataFrame(
    (np.random.default_rng(0).normal(size=(60, 3)) * [1, 40, 30000]).round(3), columns=["âge moyen", "b value", "c"]
)
ASCII_TABLE = TABLE.set_axis(list("abc"), axis=1)
CSV_TEXT = TABLE.to_csv(index=False)
DECIMAL_COMMA_TEXT = TABLE.to_csv(index=False, sep=";", decimal=",")


def read_continuous_table(path, **options):
    return validate_table(TableReader(**options).read_table(path), Needs("measurements"))


def write_text_file(directory, content):
    path = directory / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def format_with_savetxt(**options):
    buffer = io.StringIO()
    np.savetxt(buffer, TABLE, "%.3f", **options)
    return buffer.getvalue()


def assert_table_equal(frame, expected=TABLE):
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), expected, check_exact=True)

import csv

import numpy as np
import pytest

from recausal import InputError
from recausal.readers.file_formats import TableReader
from tests.helpers import find_note
from tests.readers.samples import (
    ASCII_TABLE,
    CSV_TEXT,
    DECIMAL_COMMA_TEXT,
    TABLE,
    assert_table_equal,
    format_with_savetxt,
    read_continuous_table,
    write_text_file,
)

HEADER, BODY = CSV_TEXT.split("\n", 1)
LAYOUTS = {
    "blank rows": "\n" + CSV_TEXT.replace("\n", "\n\n,,\n", 5) + ",,\n\n",
    "title": "Survey, wave 2\n\n" + CSV_TEXT,
    "padded title": "sep=;\nSurvey 2024;;\nExported;2024-01-05;\n" + DECIMAL_COMMA_TEXT,
    "footnote": CSV_TEXT + "\nSource: a survey\n",
    "index column": TABLE.to_csv(),
    "index column saved twice": TABLE.rename_axis("Unnamed: 0").to_csv(),
}
MISALIGNED_HEADER_TEXTS = {
    "savetxt": format_with_savetxt(header="a b c"),
    "savetxt with commas": format_with_savetxt(header="a,b,c", delimiter=","),
    "write.table": ASCII_TABLE.rename(index=str).to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "write.table with row names": ASCII_TABLE.rename(index="car {}".format).to_csv(sep="\t", index_label=False),
}
INVALID_LAYOUTS = {
    "two headers": (f"{HEADER}\nyears,m,kg\n{BODY}", "Lines 1 and 2"),
    "units": (f"{HEADER}\n,,kg\n{BODY}", "Line 2 looks like units"),
    "surplus field": (CSV_TEXT + "1,2,3,4\n", "Line 62 has a value in column 4"),
    "unsorted row labels": (TABLE[::-1].to_csv()[1:], "row labels"),
    "missing value below blank lines": (f"\n\n{HEADER}\n\n{BODY}1,NA,3\n", "'b value' has no value in line 65"),
    "duplicate names": (f"a,a,c\n{BODY}", "'a' is the name of columns 1 and 2"),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_table(text, tmp_path):
    assert_table_equal(read_continuous_table(write_text_file(tmp_path, text)))


@pytest.mark.parametrize("text", MISALIGNED_HEADER_TEXTS.values(), ids=MISALIGNED_HEADER_TEXTS)
def test_misaligned_header_is_aligned_with_its_columns(text, tmp_path):
    assert_table_equal(read_continuous_table(write_text_file(tmp_path, text)), ASCII_TABLE)


@pytest.mark.parametrize(("text", "expected_message"), INVALID_LAYOUTS.values(), ids=INVALID_LAYOUTS)
def test_invalid_layout_raises_error_with_location(text, expected_message, tmp_path):
    with pytest.raises(InputError, match=expected_message):
        read_continuous_table(write_text_file(tmp_path, text))


def test_title_index_column_and_footnote_each_give_a_note(tmp_path):
    reader = TableReader()

    reader.read_table(write_text_file(tmp_path, f"Title\n{TABLE.to_csv()}Source: a survey\n"))

    assert len(reader.notes) == 3
    assert "line 2" in find_note(reader.notes, "column names")
    assert "line 63" in find_note(reader.notes, "below the table")
    assert "first column" in find_note(reader.notes, "row labels")


def test_file_without_header_requires_header_option(tmp_path):
    path = write_text_file(tmp_path, BODY)

    with pytest.raises(InputError, match=r"Line 1 has numbers.*--no-header"):
        read_continuous_table(path)
    np.testing.assert_array_equal(read_continuous_table(path, header=False), TABLE)

from compression import zstd

import numpy as np
import pandas as pd
import pytest

from recausal import InputError, discover
from recausal.readers.file_formats import TableReader
from tests.helpers import find_note
from tests.readers.samples import (
    CSV_TEXT,
    DECIMAL_COMMA_TEXT,
    TABLE,
    assert_table_equal,
    format_with_savetxt,
    read_continuous_table,
    write_text_file,
)

THOUSANDS_TABLE = TABLE.map("{:,.3f}".format)
FILE_CONTENTS = {
    "commas": CSV_TEXT,
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "semicolons and decimal commas": DECIMAL_COMMA_TEXT,
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "thousands commas": THOUSANDS_TABLE.to_csv(index=False),
    "thousands points": THOUSANDS_TABLE.to_csv(index=False, sep=";").translate(str.maketrans(",.", ".,")),
    "currency": TABLE.assign(c=TABLE["c"].astype(str) + " €").to_csv(index=False),
    "byte-order mark": CSV_TEXT.encode("utf-8-sig"),
    "Windows-1252": DECIMAL_COMMA_TEXT.encode("cp1252"),
    "UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "CRLF": CSV_TEXT.replace("\n", "\r\n"),
    "padding and trailing commas": CSV_TEXT.replace(",", " , ").replace("\n", ",\n"),
}


@pytest.mark.parametrize("content", FILE_CONTENTS.values(), ids=FILE_CONTENTS)
def test_each_dialect_gives_the_same_table(content, tmp_path):
    assert_table_equal(read_continuous_table(write_text_file(tmp_path, content)))


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        pytest.param("", "empty", id="empty"),
        pytest.param(b"PK\x03\x04\x00\x00\x00\x08", "not text", id="binary"),
        pytest.param(DECIMAL_COMMA_TEXT + "1.5;2;3\n", "'1.5' in line 62", id="mixed decimal separators"),
    ],
)
def test_invalid_content_raises_error_with_cause(content, expected_message, tmp_path):
    with pytest.raises(InputError, match=expected_message):
        read_continuous_table(write_text_file(tmp_path, content))


def test_ambiguous_decimal_separator_requires_decimal_option(tmp_path):
    integers = np.random.default_rng(0).integers(1000, 99_999, size=(60, 2))
    table = pd.DataFrame(integers / 1000, columns=["a", "b"])
    path = write_text_file(tmp_path, table.to_csv(index=False, sep=";", float_format="%.3f"))

    with pytest.raises(InputError, match=r"line 2 of column 'a'.*--decimal"):
        read_continuous_table(path)
    np.testing.assert_array_equal(read_continuous_table(path, decimal=","), integers)
    np.testing.assert_array_equal(read_continuous_table(path, decimal="."), integers / 1000)


def test_booleans_are_read_as_numbers_and_asterisks_as_missing(tmp_path):
    path = write_text_file(tmp_path, "a,b\nTRUE,1.5\nFALSE,*\n*,2\ntrue,3\n")

    np.testing.assert_array_equal(TableReader().read_table(path), [[1, 1.5], [0, np.nan], [np.nan, 2], [1, 3]])


@pytest.mark.parametrize("short_line", ["1.5  3", " 2 3", "1.5 2"])
def test_short_space_delimited_line_raises_error_even_if_columns_are_selected(short_line, tmp_path):
    path = write_text_file(tmp_path, format_with_savetxt(header="a b c", comments="") + short_line)

    with pytest.raises(InputError, match="Line 62 has 2 values for 3 columns"):
        read_continuous_table(path, columns=["a", "b"])


def test_numbers_within_labels_do_not_make_space_the_delimiter(tmp_path):
    rng = np.random.default_rng(0)
    age_bands = ["from 18 to 24 years", "from 25 to 64 years", "from 65 to 99 years"]
    table = pd.DataFrame({"smokes": rng.choice(["yes", "no"], 300), "band": rng.choice(age_bands, 300)})

    frame = TableReader().read_table(write_text_file(tmp_path, table.to_csv(index=False)))

    assert_table_equal(frame.map(str), table)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_file_is_read_like_the_plain_file(suffix, tmp_path):
    path = tmp_path / f"table.csv.{suffix}"
    TABLE.to_csv(path, index=False)

    assert_table_equal(read_continuous_table(path))


def test_zstandard_file_is_read_like_the_plain_file(tmp_path):
    path = tmp_path / "table.csv.zst"
    path.write_bytes(zstd.compress(CSV_TEXT.encode()))

    assert_table_equal(read_continuous_table(path))


def test_decompressed_size_above_limit_raises_error(tmp_path, monkeypatch):
    monkeypatch.setattr("recausal.readers.delimited_text.MAX_FILE_BYTES", len(CSV_TEXT) - 10)
    path = tmp_path / "table.csv.gz"
    TABLE.to_csv(path, index=False)

    with pytest.raises(InputError, match="decompresses to more"):
        read_continuous_table(path)


@pytest.mark.parametrize(
    ("encoding", "names"), [("cp1251", ["дождь", "почва", "урожай"]), ("shift_jis", ["雨量", "土壌", "収穫"])]
)
def test_legacy_encoding_is_read_with_option_and_reported_without(encoding, names, tmp_path):
    path = write_text_file(tmp_path, TABLE.to_csv(index=False, header=names).encode(encoding))

    assert list(discover(path, "pc", encoding=encoding).data) == names
    try:
        message = find_note(discover(path, "pc").notes, "--encoding")
    except InputError as error:  # Not every byte sequence is valid Windows-1252.
        message = str(error)
    assert "Windows-1252" in message
    assert "--encoding" in message


def test_utf8_file_gives_no_encoding_note(tmp_path):
    assert discover(write_text_file(tmp_path, CSV_TEXT), "pc").notes == []


def test_unknown_encoding_raises_error(tmp_path):
    with pytest.raises(InputError, match="unknown encoding"):
        read_continuous_table(write_text_file(tmp_path, CSV_TEXT), encoding="klingon")

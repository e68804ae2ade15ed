import numpy as np
import pandas as pd
import pyarrow.feather
import pyreadstat
import pytest

from recausal import InputError, discover
from recausal.readers.file_formats import TableReader
from tests.data.samples import MIXED_TABLE, validate_for_auto
from tests.readers.samples import ASCII_TABLE, CSV_TEXT, TABLE, assert_table_equal, read_continuous_table


def test_parquet_file_gives_the_table(tmp_path):
    path = tmp_path / "table.parquet"
    TABLE.to_parquet(path)

    assert_table_equal(read_continuous_table(path))


def test_stata_file_gives_the_table(tmp_path):
    path = tmp_path / "table.dta"
    ASCII_TABLE.to_stata(path, write_index=False)

    assert_table_equal(read_continuous_table(path), ASCII_TABLE)


@pytest.mark.parametrize("filename", ["absent.csv", "corrupt.xlsx", "corrupt.parquet", "corrupt.dta"])
def test_unreadable_file_raises_error_with_filename(filename, tmp_path):
    if filename.startswith("corrupt"):
        (tmp_path / filename).write_text(CSV_TEXT)

    with pytest.raises(InputError, match=f"Cannot read .*{filename}"):
        read_continuous_table(tmp_path / filename)


@pytest.mark.parametrize(
    ("suffix", "write_table"), [("parquet", pd.DataFrame.to_parquet), ("feather", pyarrow.feather.write_feather)]
)
def test_named_index_becomes_a_column_unless_it_holds_row_labels(suffix, write_table, tmp_path):
    path = tmp_path / f"table.{suffix}"
    write_table(TABLE.set_index("âge moyen"), path)
    assert_table_equal(read_continuous_table(path))

    write_table(TABLE.set_axis(pd.Index(np.arange(len(TABLE)) ** 2, name="person")), path)
    reader = TableReader()
    assert_table_equal(reader.read_table(path))
    assert reader.notes == ["The index 'person' holds row labels, and was excluded."]
    assert list(TableReader(columns=["person", "c"]).read_table(path)) == ["person", "c"]


def test_spss_value_labels_and_missing_ranges_are_applied(tmp_path):
    path = tmp_path / "table.sav"
    table = pd.DataFrame({"sex": [1.0, 2, 2, 1], "age": [30.0, 99, 41, 52]})
    value_labels = {"sex": {1: "m", 2: "f"}, "age": {99: "refused"}}
    pyreadstat.write_sav(table, str(path), variable_value_labels=value_labels, missing_ranges={"age": [99]})

    frame = TableReader(use_value_labels=True).read_table(path)

    assert frame["sex"].tolist() == ["m", "f", "f", "m"]
    np.testing.assert_array_equal(frame["age"], [30, np.nan, 41, 52])


def test_stata_column_is_categorical_only_if_every_value_is_labelled(tmp_path):
    path = tmp_path / "survey.dta"
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"mood": rng.integers(1, 4, 300), "age": rng.integers(18, 90, 300)})
    value_labels = {"mood": {1: "sad", 2: "fine", 3: "glad"}, "age": {89: "89 or older"}}
    table.to_stata(path, write_index=False, value_labels=value_labels)

    assert discover(path).kinds == {"mood": "category", "age": "measurement"}
    assert discover(path, kinds={"mood": "ordinal"}).estimator.nodes_["mood"].column.labels == ("sad", "fine", "glad")
    assert discover(path, "pc").data["mood"].tolist() == table["mood"].tolist()


def perturb_case_and_whitespace(table):
    perturbed_table = table.copy()
    perturbed_table.loc[:9, "smokes"] = table["smokes"][:10].str.title() + " "
    perturbed_table.loc[5:14, "pain"] = table["pain"][5:15].str.upper().str.replace(" ", "  ")
    return perturbed_table


def write_labelled_stata_file(table, path):
    table.astype({"pain": "category", "smokes": "category"}).to_stata(path, write_index=False)


WRITERS = {
    "plain.csv": lambda table, path: table.to_csv(path, index=False),
    "perturbed.csv": lambda table, path: perturb_case_and_whitespace(table).to_csv(path, index=False),
    "semicolons_with_index.csv": lambda table, path: table.to_csv(path, sep=";", decimal=","),
    "semicolons.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", index=False),
    "explicit_missing.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False, na_rep="NA"),
    "perturbed.xlsx": lambda table, path: perturb_case_and_whitespace(table).to_excel(path, index=False),
    "plain.parquet": pd.DataFrame.to_parquet,
    "labelled.dta": write_labelled_stata_file,
}


@pytest.mark.parametrize("columns", [["pain", "smokes", "x"], ["pain", "smokes"]], ids=["mixed", "labels only"])
@pytest.mark.parametrize("filename", WRITERS)
def test_each_format_preserves_labels_and_missing_values(filename, columns, tmp_path):
    path = tmp_path / filename
    table = MIXED_TABLE.copy()
    table.loc[0, "x"] = np.nan
    table.loc[20, "pain"] = np.nan
    WRITERS[filename](table[columns], path)

    frame = validate_for_auto(TableReader(use_value_labels=True).read_table(path))

    assert_table_equal(frame.astype(object), validate_for_auto(table[columns]).astype(object))

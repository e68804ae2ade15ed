from datetime import timedelta

import pandas as pd
import pytest

from recausal import InputError, discover
from tests.readers.samples import TABLE, assert_table_equal, read_continuous_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.xlsx"


@pytest.mark.parametrize("options", [{"index": False}, {"startrow": 3, "startcol": 2}], ids=["plain", "with title"])
def test_worksheet_with_numbers_stored_as_text_gives_the_table(options, path):
    with pd.ExcelWriter(path) as workbook:
        TABLE.assign(c=TABLE["c"].astype(str)).to_excel(workbook, **options)
        if "startrow" in options:
            workbook.sheets["Sheet1"]["A1"] = "A title"

    assert_table_equal(read_continuous_table(path))


def test_workbook_with_two_tables_requires_sheet_option(path):
    with pd.ExcelWriter(path) as workbook:
        (TABLE * 2).to_excel(workbook, sheet_name="old", index=False)
        TABLE.to_excel(workbook, sheet_name="new", index=False)

    with pytest.raises(InputError, match=r"'old', 'new'.*--sheet"):
        read_continuous_table(path)
    assert_table_equal(read_continuous_table(path, sheet="new"))


def test_hidden_sheet_is_skipped_and_duration_column_raises_error(path):
    with pd.ExcelWriter(path, engine="openpyxl") as workbook:
        TABLE.assign(lap=0).to_excel(workbook, sheet_name="laps", index=False)
        (TABLE * 2).to_excel(workbook, sheet_name="lookup", index=False)
        workbook.sheets["lookup"].sheet_state = "hidden"
        for row_index in range(len(TABLE)):
            workbook.sheets["laps"].cell(row=row_index + 2, column=4, value=timedelta(hours=row_index, minutes=3))

    assert_table_equal(read_continuous_table(path, columns=list(TABLE)))
    with pytest.raises(InputError, match="'lap' holds dates or times"):
        discover(path)


def test_formula_without_cached_result_raises_error_with_cell_address(path):
    formulas = [f"=A{row_index + 2}*2" for row_index in range(len(TABLE))]
    TABLE.assign(d=formulas).to_excel(path, index=False, engine="openpyxl")

    with pytest.raises(InputError, match=r"Cell D2 .* formula whose result was never stored"):
        read_continuous_table(path)

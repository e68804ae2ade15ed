"""Selecting and reading one worksheet of an Excel or OpenDocument workbook."""

import re
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
from python_calamine import SheetVisibleEnum

from recausal.runtime.errors import InputError

# The groups are a formula cell's column letters, row number and cached result.
FORMULA_XML_PATTERN = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>)?')


def _parse_column_letters(letters: str) -> int:
    """Return the zero-based index of a spreadsheet column: 0 for A, and 26 for AA."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _validate_formula_results(path: Path, raw_table: pd.DataFrame) -> None:
    """Raise an InputError if the formulas of `raw_table`, a worksheet of the file at `path`, were never evaluated.

    Libraries that write formulas cache no result, or 0, and leave the evaluation to a spreadsheet application.
    """
    with ZipFile(path) as archive:
        sheet_names = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        for sheet_xml in map(archive.read, sheet_names):
            formulas = FORMULA_XML_PATTERN.findall(sheet_xml) if b"<f" in sheet_xml else []
            if len(formulas) < 2 or any(cached_result not in (b"", b"0") for *_, cached_result in formulas):
                continue
            column_letters, row_number, cached_result = (group.decode() for group in formulas[0])
            column_index = _parse_column_letters(column_letters)
            # The formula may be on another worksheet, so the value that was read must agree with it.
            value = raw_table.reindex(index=[int(row_number) - 1], columns=[column_index]).iloc[0, 0]
            if column_index < raw_table.shape[1] and (value == 0 if cached_result else pd.isna(value)):
                raise InputError(
                    f"Cell {column_letters}{row_number} of {path} has a formula whose result was never stored. Open "
                    "the file in a spreadsheet application, recalculate it, and save it."
                )


def read_worksheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """Return the cells of `sheet`, with no header. The default is the only visible worksheet with a table."""
    with pd.ExcelFile(path, engine="calamine") as workbook:
        visible_names = [
            metadata.name
            for metadata in workbook.book.sheets_metadata
            if metadata.visible == SheetVisibleEnum.Visible and metadata.name in workbook.sheet_names
        ]
        sheet_names = [sheet] if sheet else visible_names
        worksheets = pd.read_excel(
            workbook, sheet_names, header=None, dtype=object, keep_default_na=False, na_values=[""]
        )
    tables = {name: worksheet for name, worksheet in worksheets.items() if sheet or min(worksheet.shape) > 1}
    if len(tables) > 1:
        raise InputError(f"{path} has tables on the sheets {', '.join(map(repr, tables))}. Select one with --sheet.")
    raw_table = next(iter((tables or worksheets).values()), pd.DataFrame())
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        _validate_formula_results(path, raw_table)
    return raw_table

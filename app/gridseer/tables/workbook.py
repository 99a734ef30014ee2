"""Workbooks: xlsx and xls."""

import zipfile
from datetime import date, datetime, time, timedelta
from typing import IO, Any

import pandas as pd
from openpyxl.utils import get_column_letter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gridseer.columns.cells import column_key, shown
from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.grid import CellGrid, MergedCells, damaged_file, empty_file
from gridseer.tables.xlsx import check_workbook_size, uncalculated_cells

_HALF_SECOND = timedelta(seconds=0.5)


def open_workbook(source: IO[bytes], options: ReadOptions, archive: zipfile.ZipFile | None) -> CellGrid:
    """`archive` holds the parts of an xlsx file; an xls file has none."""
    try:
        if archive:
            check_workbook_size(archive)
        source.seek(0)
        sheet, findings = _choose_sheet(CalamineWorkbook.from_filelike(source), options.sheet)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        for row in rows:
            row[:] = [cell if isinstance(cell, float | str | int) else _time_text(cell) for cell in row]
        if archive:
            findings += _empty_uncalculated(rows, uncalculated_cells(archive, sheet.name))
    except (CalamineError, ValueError, OverflowError):
        raise damaged_file("a workbook") from None
    merged = [
        MergedCells(left, top + 1, bottom + 1)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []
        if bottom > top
    ]
    cells = pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), dtype=object)
    return CellGrid(iter([cells]), findings, merged=merged)


def _empty_uncalculated(rows: list[list[Any]], places: list[tuple[int, int]]) -> list[Finding]:
    if not places:
        return []
    for row, column in places:
        if row <= len(rows) and column <= len(rows[row - 1]):
            rows[row - 1][column - 1] = ""
    row, column = places[0]
    message = (
        f"Formulas with no stored value were read as empty: {len(places):,}, the first in cell "
        f"{get_column_letter(column)}{row}. Open the workbook in a spreadsheet program, and save it."
    )
    return [Finding(code="formulas_without_value", message=message)]


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, list[Finding]]:
    """The sheet asked for, or else the one that is clearly the largest."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    listed = ", ".join(shown(sheet.name) for sheet in sheets[:20])
    if wanted is not None:
        for sheet in sheets:
            if column_key(sheet.name) == column_key(wanted):
                return book.get_sheet_by_name(sheet.name), []
        raise InvalidInput(
            f"The workbook has no `sheet` {shown(wanted)}. Its sheets are {listed}.", "unknown_sheet", fields=["sheet"]
        )
    visible = (book.get_sheet_by_name(sheet.name) for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
    filled = sorted((sheet for sheet in visible if sheet.height), key=_area, reverse=True)
    if not filled:
        raise empty_file()
    if len(filled) == 1:
        return filled[0], []
    if 3 * _area(filled[1]) > _area(filled[0]) and filled[1].width > 1:
        raise InvalidInput(
            f"The workbook has several tables. Set `sheet` to one of {listed}.", "ambiguous_sheet", fields=["sheet"]
        )
    message = f"Only the largest sheet, {shown(filled[0].name)}, was read. Set `sheet` for another of {listed}."
    return filled[0], [Finding(code="sheet_chosen", message=message, fields=["sheet"])]


def _area(sheet: CalamineSheet) -> int:
    return sheet.height * sheet.width


def _time_text(cell: date | time | timedelta) -> str:
    # Times made by adding a fraction of a day to the cell above drift by milliseconds.
    if isinstance(cell, datetime):
        return (cell + _HALF_SECOND).isoformat(" ", "seconds")
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell) - datetime.min
    if isinstance(cell, timedelta):  # how a sheet holds 24:00
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.isoformat()

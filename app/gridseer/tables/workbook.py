"""Workbooks: xlsx and xls."""

import re
import zipfile
from datetime import date, datetime, time, timedelta
from typing import IO

import pandas as pd
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gridseer.columns.cells import column_key, shown
from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.grid import MAX_UNPACKED_BYTES, CellGrid, check_bytes, check_cells, damaged_file, empty_file

# The address of a cell that holds something; those that only have a style close themselves.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def check_workbook_size(archive: zipfile.ZipFile) -> None:
    """The reader allots the whole rectangle around a sheet's cells, so one stray cell can cost gigabytes."""
    check_bytes(sum(member.file_size for member in archive.infolist()), MAX_UNPACKED_BYTES)
    for name in archive.namelist():
        if "worksheets/" not in name:
            continue
        rows = columns = 0
        with archive.open(name) as sheet:
            while block := sheet.read(2**20):
                if addresses := _FILLED_CELL.findall(block):
                    rows = max(rows, int(addresses[-1][1]))
                    letters = {letters for letters, _ in addresses}
                    columns = max(columns, *(column_index_from_string(each.decode()) for each in letters))
                    check_cells(rows * columns)


def open_workbook(source: IO[bytes], options: ReadOptions) -> CellGrid:
    source.seek(0)
    try:
        sheet, findings = _choose_sheet(CalamineWorkbook.from_filelike(source), options.sheet)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, ValueError, OverflowError):
        raise damaged_file("a workbook") from None
    for row in rows:
        row[:] = [cell if isinstance(cell, float | str | int) else _time_text(cell) for cell in row]
    return CellGrid(iter([pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), dtype=object)]), findings)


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
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    if isinstance(cell, timedelta):  # how a sheet holds 24:00
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.isoformat()

"""Find the row that names the columns, below any titles."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from gridseer.columns.cells import is_missing, number_readings, tidy
from gridseer.columns.options import ReadOptions
from gridseer.columns.stamps import is_stamp, split_period
from gridseer.columns.typed import unique_names
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.delimited import too_many_cells
from gridseer.tables.grid import CellGrid, empty_file

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 160, 120
_NARROW_TABLE_COLUMNS = 2
_MOST_TITLE_ROWS = 12
_FEW_ROWS = 3
_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:[.,]\d{1,20})?", re.ASCII)
_UNIT = re.compile(
    r"[(\[].*[)\]]|units?|[-%$€£¥]|[kmg]?(?:wh?|va|varh?|v|m)|m[23]|[万亿]?元|[ymd/.-]{5,}|hh:mm(?::ss)?"
)


class Content(Enum):
    EMPTY = auto()
    NUMBER = auto()
    STAMP = auto()
    TEXT = auto()


@dataclass
class Header:
    """Lists have one item for each column of the grid."""

    row: int  # of the names
    last_row: int  # the records follow it
    names: list[str]  # unique
    written: list[str]  # as they stand in the file; empty where a column has no name
    notes: list[str]  # what a second header row says of the column: its group or its unit
    titles: list[list[str]] = field(default_factory=list)  # the filled cells of each row above
    findings: list[Finding] = field(default_factory=list)


def content_of(cell: object) -> Content:
    if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell):
        return Content.NUMBER
    if is_missing(cell):
        return Content.EMPTY
    if not isinstance(cell, str):
        return Content.NUMBER
    text = tidy(cell)
    if number_readings(text)[:2] != (None, None):
        return Content.NUMBER
    return Content.STAMP if is_stamp(split_period(text.lower())[0]) else Content.TEXT


def text_of(cell: object) -> str:
    """A cell as a name or an identifier; a sheet holds meter 1234 as 1234.0."""
    text = " ".join(str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).split())
    if text.startswith("'") and text[1:].isdigit():  # how portals keep a spreadsheet from rounding an identifier
        return text[1:]
    return tidy(text) if text.startswith('="') else text.lstrip("\ufeff")


def find_header(cells: pd.DataFrame, grid: CellGrid, options: ReadOptions) -> Header:
    """Find the header in the first batch of a grid, or in the whole of it."""
    rows = _first_rows(cells)
    if grid.has_schema or options.header_row is not None:
        row = 0 if grid.has_schema else options.header_row or 0
        if row and row not in rows:
            raise InvalidInput(
                f"`header_row` is {row}, but that row of the file is empty.", "bad_header_row", fields=["header_row"]
            )
        last_row = row + 1 if row and row + 1 in rows and _is_units(rows[row + 1]) else row
    else:
        row, last_row = _Sample(rows).header_rows()
    texts = {number: [text_of(cell) for cell in values] for number, values in rows.items() if number <= last_row}
    written = texts.get(row, [""] * cells.shape[1])
    notes = texts[last_row] if last_row > row else _groups(texts.get(row - 1), written)
    counts = Counter(written)
    names = [
        name if name and counts[name] == 1 else f"{note} {name}" for name, note in zip(written, notes, strict=True)
    ]
    titles = [list(filter(None, values)) for number, values in texts.items() if number < row]
    header = Header(row, last_row, unique_names(names), written, notes, titles)
    if options.header_row is None and not grid.has_schema and (titles or last_row != row or not row):
        found = f"Row {row} was taken as the header, and the records from row {last_row + 1} on."
        message = f"{found if row else 'The file seems to have no header.'} Set `header_row` if that is wrong."
        header.findings.append(Finding(code="header_found", message=message, fields=["header_row"]))
    return header


def records_of(cells: pd.DataFrame, header: Header, grid: CellGrid, merged_numbers: bool = False) -> pd.DataFrame:
    """The rows below the header. One that is longer than it has slipped, and its cells are in the wrong columns.

    A merged cell counts for each of its rows. A number does so only on `merged_numbers`, as it may be their total.
    """
    records = cells.loc[header.last_row + 1 :]
    has_count = 0 < header.row <= len(grid.field_counts)
    surplus = records.to_numpy()[:, grid.field_counts[header.row - 1] if has_count else len(header.written) :]
    for at in np.flatnonzero((surplus != "").any(axis=1)).tolist():
        has_figures = any(content_of(cell) != Content.TEXT for cell in records.iloc[at] if cell)
        if "".join(surplus[at]).strip() and has_figures and not _is_title(records, at, header):
            raise too_many_cells(records.index[at])
    records = records.iloc[:, : len(header.written)]
    return _with_merged_cells(records, grid, merged_numbers) if grid.merged else records


def _is_title(records: pd.DataFrame, at: int, header: Header) -> bool:
    """Whether the row stands above a further header, with nothing between that could be a record."""
    named = sum(map(bool, header.written))
    for row in records.iloc[at + 1 : at + 1 + _MOST_TITLE_ROWS].to_numpy().tolist():
        contents = [content_of(cell) for cell in row if cell != ""]
        if len(contents) == named and set(contents) == {Content.TEXT}:
            return True
        if named - 1 <= len(contents) <= named and Content.NUMBER in contents:
            return False
    return False


def _with_merged_cells(records: pd.DataFrame, grid: CellGrid, numbers_too: bool) -> pd.DataFrame:
    if records.empty:
        return records
    cells, top = records.to_numpy(copy=True), records.index[0]
    for column, first_row, last_row in grid.merged:
        if top <= first_row < top + len(cells) and column < cells.shape[1]:
            value = cells[first_row - top, column]
            if numbers_too or content_of(value) != Content.NUMBER:
                cells[first_row - top : last_row - top + 1, column] = value
    return pd.DataFrame(cells, index=records.index, dtype=object)


def _first_rows(cells: pd.DataFrame) -> dict[int, list[Any]]:
    head = cells.iloc[:600]
    rows = {
        int(number): values
        for number, values in zip(head.index, head.to_numpy().tolist(), strict=True)
        if any(str(cell).strip() for cell in values)
    }
    if not rows:
        raise empty_file()
    return rows


def _is_units(cells: Sequence[object]) -> bool:
    texts = [text for cell in cells if (text := tidy(str(cell)).lower())]
    # Dashes alone stand for "no unit" only where the cell of the date or name is left empty.
    in_words = any(content_of(text) == Content.TEXT for text in texts) or 1 < len(texts) < len(cells)
    return in_words and all(_UNIT.fullmatch(text) and content_of(text) != Content.NUMBER for text in texts)


def _groups(above: list[str] | None, names: list[str]) -> list[str]:
    """The row above the names, spread to the right as merged cells are, if it groups columns and is no title."""
    first = next((at for at, name in enumerate(names) if name), 0)
    if not above or not any(above[first + 1 :]) or any(content_of(c) in (Content.NUMBER, Content.STAMP) for c in above):
        return [""] * len(names)
    group = ""
    return [(group := cell or group) if name or cell else "" for cell, name in zip(above, names, strict=True)]


class _Sample:
    """The first rows of a file. A header is a wide row with words where the rows below have numbers or dates."""

    def __init__(self, rows: dict[int, list[Any]]) -> None:
        self.rows = {number: rows[number][:_SAMPLE_COLUMNS] for number in list(rows)[:_SAMPLE_ROWS]}
        self.contents = {number: list(map(content_of, cells)) for number, cells in self.rows.items()}
        self.filled = {number: sum(bool(str(c).strip()) for c in cells) for number, cells in self.rows.items()}
        several = [number for number, count in self.filled.items() if count > 1] or list(self.rows)
        lower = several[len(several) // 2 :]
        self.width = float(np.median([self.filled[number] for number in lower]))
        fewest = 1 if len(lower) <= _FEW_ROWS else 2  # one date or number may belong to a title
        self.typed: dict[int, Content] = {}
        for at, column in enumerate(zip(*(self.contents[number] for number in lower), strict=True)):
            count = Counter(column)
            commonest = max((Content.NUMBER, Content.STAMP), key=count.__getitem__)
            if count[commonest] >= max(count[Content.TEXT], fewest):
                self.typed[at] = commonest

    def header_rows(self) -> tuple[int, int]:
        """The row of names and the last row of the header; both 0 if there is none."""
        numbers = list(self.rows)
        wide = [number for number in numbers if self.filled[number] > self.width / 2]
        candidates = [number for number in wide if self._is_wordy(number) or self._has_numbers_as_names(number)]

        def records_below(row: int) -> int:
            below = takewhile(lambda number: number not in candidates, numbers[numbers.index(row) + 1 :])
            return min(sum(self._is_record(number) for number in below), 4)

        if Content.STAMP in self.typed.values() and all(self._is_record(number) for number in wide[:4]):
            return 0, 0
        row = max(candidates, key=records_below, default=wide[0])
        # A further block repeats the names, and may be the longer one.
        row = next((number for number in candidates if self._names(number) == self._names(row)), row)
        if (
            row - 1 in candidates
            and self._names_every_column(row - 1)
            and (self.width > _NARROW_TABLE_COLUMNS or _is_units(self.rows[row]))
        ):
            # Words in just one column of numbers are a bad cell in the first record, and no second header.
            return row - 1, row if _is_units(self.rows[row]) or len(self._wordy_columns(row)) > 1 else row - 1
        return row, row + 1 if row + 1 in self.rows and _is_units(self.rows[row + 1]) else row

    def _names(self, row: int) -> set[str]:
        return {text_of(cell).casefold() for cell in self.rows[row]} - {""}

    def _wordy_columns(self, row: int) -> list[int]:
        return [at for at in self.typed if self.contents[row][at] == Content.TEXT]

    def _is_wordy(self, row: int) -> bool:
        return 2 * len(self._wordy_columns(row)) > sum(self.contents[row][at] != Content.EMPTY for at in self.typed)

    def _has_numbers_as_names(self, row: int) -> bool:
        """As in "Date,1,2,...,24", or a column for each meter's number."""
        stamps = [at for at, content in self.typed.items() if content == Content.STAMP]
        follows_header = row - 1 in self.rows and self._is_wordy(row - 1) and self._names_every_column(row - 1)
        named = all(self.contents[row][at] == Content.TEXT or not self.rows[row][at] for at in stamps)
        return (
            bool(stamps)
            and named
            and self.filled[row] >= self.width - 1
            and not follows_header
            and not any(self._is_record(number) for number in (row - 1, row - 2) if number in self.rows)
        )

    def _names_every_column(self, row: int) -> bool:
        names = {
            cell for cell, content in zip(self.rows[row], self.contents[row], strict=True) if content == Content.TEXT
        }
        return len(names) == self.filled[row] and len(names) >= max(self.width, self.filled.get(row + 1, 0))

    def _is_record(self, row: int) -> bool:
        matching = {content for at, content in self.typed.items() if self.contents[row][at] == content}
        return (
            bool(matching)
            and (Content.STAMP in matching or Content.STAMP not in self.typed.values())
            and not self._is_wordy(row)
        )

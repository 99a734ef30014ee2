"""Read an uploaded file as a typed table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import tidy
from gridseer.columns.numbers import read_numbers
from gridseer.columns.options import DEFAULT_READ_OPTIONS, ReadOptions
from gridseer.columns.table import Table
from gridseer.columns.totals import FEWEST_PARTS, is_total_label, mentions_total, total_rows, totals_left_out
from gridseer.columns.typed import AMBIGUOUS, check_size, table_from_columns
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.formats import open_grid
from gridseer.tables.grid import empty_file
from gridseer.tables.header import Content, Header, content_of, find_header, records_of, text_of

_AVERAGE_LABEL = re.compile(r"(?:average|mean|平均值?) ?:?", re.IGNORECASE)
_MAX_COLUMNS_SUMMED = 15
_MOST_ROWS_LISTED = 8
_WIDE_TABLE_COLUMNS = 3  # in a narrower table, a row with one cell may well be a record
_NOTE = re.compile(r"# |\*|[-=_`]{3}|(?:notes?|sources?|注|备注|说明) ?:", re.IGNORECASE)


def read_table(source: IO[bytes], options: ReadOptions = DEFAULT_READ_OPTIONS) -> Table:
    """Read CSV, TSV, xlsx, xls or Parquet, plain or packed. The format is told from the content."""
    with open_grid(source, options) as grid:
        cells = grid.whole()
    header = find_header(cells, grid, options)
    records = records_of(cells, header, grid)
    check_size(*records.shape)
    rows = dict(zip(records.index.tolist(), records.to_numpy().tolist(), strict=True))
    skipped = _drop_other_rows(rows, header)
    if not options.keep_totals:
        skipped += _drop_totals(rows)
    if not rows:
        raise empty_file()
    written = {
        name: list(column)
        for name, named, column in zip(header.names, header.written, zip(*rows.values(), strict=True), strict=True)
        if named or any(map(text_of, column))
    }
    table = table_from_columns(written, options, semicolons=grid.separator == ";")
    for finding in table.findings:
        if finding["code"] in AMBIGUOUS:
            raise InvalidInput(finding["message"], finding["code"], [AMBIGUOUS[finding["code"]]])
    signed = {finding["column"] for finding in table.findings if finding["code"] == "sign_dropped"}
    kept = {name: cells for name, cells in written.items() if name in signed or table.frame[name].dtype == "str"}
    return replace(table, findings=grid.findings + header.findings + skipped + table.findings, written=kept)


def _drop_other_rows(rows: dict[int, list[object]], header: Header) -> list[Finding]:
    """Remove the empty rows, the notes and the repeats of the header, and say which they were."""
    dropped: dict[str, list[int]] = {}
    last_record = next((number for number, cells in reversed(rows.items()) if len(cells) - cells.count("") > 1), 0)
    is_wide, last_empty = sum(map(bool, header.written)) >= _WIDE_TABLE_COLUMNS, 0
    for number, cells in list(rows.items()):
        filled = _filled(cells)
        if not filled:
            last_empty = number
        elif what := _other_row(cells, filled, header, below_table=is_wide and last_empty > last_record > 0):
            dropped.setdefault(what, []).append(number)
        else:
            continue
        del rows[number]
    return [skipped_rows(numbers, what) for what, numbers in dropped.items()]


def skipped_rows(numbers: Sequence[int], what: str) -> Finding:
    listed = ", ".join(map(str, numbers[:_MOST_ROWS_LISTED]))
    if len(numbers) > _MOST_ROWS_LISTED:
        listed += f" and {len(numbers) - _MOST_ROWS_LISTED:,} more"
    noun = "rows" if len(numbers) > 1 else "row"
    return Finding(code="rows_skipped", message=f"Left out as {what}: {noun} {listed} of the file.")


def _filled(cells: list[object]) -> list[object]:
    return [cell for cell in cells if not isinstance(cell, str) or cell.strip(" \t\xa0\x1a")]


def _other_row(cells: list[object], filled: list[object], header: Header, below_table: bool) -> str:
    first = filled[0]
    if isinstance(first, str) and len(filled) == 1 and (below_table or _NOTE.match(tidy(first))):
        return "a note"
    if first in header.written and list(map(text_of, cells)) == header.written:
        return "a repeat of the header"
    return ""


def _drop_totals(rows: dict[int, list[object]]) -> list[Finding]:
    numbers, records = list(rows), list(rows.values())
    if not records:
        return []
    totals = total_rows(_amounts(records), lambda at: any(map(mentions_total, records[at])))
    totals |= np.array([_is_labelled_total(cells) for cells in records])
    totals[-1] |= _ends_with_average(records)
    dropped = [numbers[at] for at in np.flatnonzero(totals)]
    for number in dropped:
        del rows[number]
    return [totals_left_out("rows_skipped", skipped_rows(dropped, "a total")["message"])] if dropped else []


def _amounts(records: list[list[object]]) -> FloatArray:
    """The first columns of numbers, as the first, middle and last rows show them."""
    samples = (records[0], records[len(records) // 2], records[-1])
    places = sorted({at for cells in samples for at, cell in enumerate(cells) if content_of(cell) == Content.NUMBER})
    columns = (read_numbers([cells[at] for cells in records]) for at in places[:_MAX_COLUMNS_SUMMED])
    return np.array([column.values(column.mark or ".") for column in columns]).reshape(-1, len(records)).T


def _is_labelled_total(cells: list[object]) -> bool:
    """Whether the row has nothing but such a label and figures, which needn't be sums of what the file shows."""
    filled = _filled(cells)
    # A spreadsheet's subtotal reads "North Total", and leaves empty the columns that it doesn't sum.
    half_empty = 2 * len(filled) <= len(cells) + 1
    labelled = any(isinstance(cell, str) and is_total_label(cell, after_a_name=half_empty) for cell in filled[:2])
    # A record may well have "Total" as its scope, but it has other words or a date beside that.
    return labelled and sum(content_of(cell) in (Content.TEXT, Content.STAMP) for cell in filled) == 1


def _ends_with_average(records: list[list[object]]) -> bool:
    *above, last = records
    is_labelled = _AVERAGE_LABEL.fullmatch(text_of(last[0])) is not None
    return is_labelled and len(above) > FEWEST_PARTS and all(cells[0] != last[0] for cells in above)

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
from gridseer.columns.typed import AMBIGUOUS, check_size, table_from_columns
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.formats import open_grid
from gridseer.tables.grid import empty_file
from gridseer.tables.header import Content, Header, content_of, find_header, records_of, text_of

TOTAL_LABEL = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|totaux|sum|summe|somme|soma|suma|gesamt(?:summe)?"
    r"|合 ?计|总 ?计|小 ?计|汇总)(?: ?\(.*\))? ?:?",
    re.IGNORECASE,
)
_GROUP_TOTAL_LABEL = re.compile(rf".{{1,100}} {TOTAL_LABEL.pattern}", re.IGNORECASE)
_AVERAGE_LABEL = re.compile(r"(?:average|mean|平均值?) ?:?", re.IGNORECASE)
_MAX_COLUMNS_SUMMED = 15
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
    """Remove the rows that are no records, and say which they were."""
    dropped: dict[str, list[int]] = {}
    last = next((number for number, cells in reversed(rows.items()) if len(cells) - cells.count("") > 1), 0)
    width, empty = sum(map(bool, header.written)), 0
    for number, cells in list(rows.items()):
        filled = [cell for cell in cells if not isinstance(cell, str) or cell.strip(" \t\xa0\x1a")]
        if not filled:
            empty = number
        elif what := _other_row(cells, filled, header, below_table=width > 2 and empty > last > 0):
            dropped.setdefault(what, []).append(number)
        else:
            continue
        del rows[number]
    if _ends_with_summary(list(rows.values())):
        dropped.setdefault("a total", []).append(rows.popitem()[0])
    return [skipped_rows(numbers, what) for what, numbers in dropped.items()]


def skipped_rows(numbers: Sequence[int], what: str) -> Finding:
    listed = ", ".join(map(str, numbers[:8])) + (f" and {len(numbers) - 8:,} more" if len(numbers) > 8 else "")
    message = f"Left out as {what}: row{'s' * (len(numbers) > 1)} {listed} of the file."
    return Finding(code="rows_skipped", message=message)


def _other_row(cells: list[object], filled: list[object], header: Header, below_table: bool) -> str:
    first = filled[0]
    if isinstance(first, str) and len(filled) == 1 and (below_table or _NOTE.match(tidy(first))):
        return "a note"
    if first in header.written and list(map(text_of, cells)) == header.written:
        return "a repeat of the header"
    # A spreadsheet's subtotal reads "North Total", and leaves empty the columns that it doesn't sum.
    labels = [TOTAL_LABEL, _GROUP_TOTAL_LABEL] if 2 * len(filled) <= len(cells) + 1 else [TOTAL_LABEL]
    labelled = any(isinstance(cell, str) and label.fullmatch(cell.strip()) for cell in filled[:2] for label in labels)
    # A record may well have "Total" as its scope, but it has other words or a date beside that.
    if labelled and sum(content_of(cell) in (Content.TEXT, Content.STAMP) for cell in filled) == 1:
        return "a total"
    return ""


def _ends_with_summary(rows: list[list[object]]) -> bool:
    """Whether the last row is the only one labelled as an average, or holds the sums of the rows above."""
    if len(rows) < 5:
        return False
    if _AVERAGE_LABEL.fullmatch(text_of(rows[-1][0])) and all(row[0] != rows[-1][0] for row in rows[:-1]):
        return True
    places = [at for at, cell in enumerate(rows[-1]) if content_of(cell) == Content.NUMBER][:_MAX_COLUMNS_SUMMED]
    columns = (read_numbers([row[at] for row in rows]) for at in places)
    sums = [_is_sum(column.values(column.mark or ".")) for column in columns]
    # Rates and years are not summed, and two exact sums are no accident.
    return sum(sums) >= 2 or 2 * sum(sums) > len(sums)


def _is_sum(values: FloatArray) -> bool:
    above = np.nan_to_num(values[:-1])
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(
            np.count_nonzero(above) > 3
            and np.abs(above).max() < abs(values[-1])
            and np.isclose(above.sum(), values[-1], rtol=1e-4, atol=0)
        )

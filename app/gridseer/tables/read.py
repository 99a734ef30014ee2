"""Read an uploaded file as a typed table."""

from dataclasses import replace
from itertools import pairwise
from typing import IO

from gridseer.columns.cells import shown
from gridseer.columns.options import DEFAULT_READ_OPTIONS, ReadOptions
from gridseer.columns.table import Table
from gridseer.columns.typed import AMBIGUOUS, MAX_ROWS, check_size, table_from_columns
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.delimited import MAX_EMPTY_ROWS
from gridseer.tables.formats import open_grid
from gridseer.tables.grid import empty_file
from gridseer.tables.header import Content, content_of, find_header, records_of, text_of
from gridseer.tables.other_rows import drop_totals, records_alone

# What the first and the second column may name a group by. Any other sparse column holds remarks or rare events.
_GROUP_CONTENTS = ({Content.TEXT, Content.STAMP}, {Content.TEXT})
_LEAST_BLANK_SHARE = 0.5


def read_table(source: IO[bytes], options: ReadOptions = DEFAULT_READ_OPTIONS) -> Table:
    """Read CSV, TSV, xlsx, xls or Parquet, plain or packed. The format is told from the content."""
    with open_grid(source, options) as grid:
        cells = grid.whole(max_rows=MAX_EMPTY_ROWS + MAX_ROWS)
    header = find_header(cells, grid, options)
    records = records_of(cells, header, grid, merged_numbers=True)
    check_size(*records.shape)
    rows, skipped = records_alone(dict(zip(records.index.tolist(), records.to_numpy().tolist(), strict=True)), header)
    findings = grid.findings + header.findings + skipped
    if any(merged.first_row > header.last_row for merged in grid.merged):
        findings.append(Finding(code="cells_filled_down", message="Each merged cell was read as part of all its rows."))
    if not options.keep_totals:
        findings += drop_totals(rows)
    if not rows:
        raise empty_file()
    written = {
        name: list(column)
        for name, named, column in zip(header.names, header.written, zip(*rows.values(), strict=True), strict=True)
        if named or any(map(text_of, column))
    }
    if not grid.has_schema:
        findings += _fill_down_names(written, options)
    table = table_from_columns(written, options, semicolons=grid.separator == ";")
    for finding in table.findings:
        if finding["code"] in AMBIGUOUS:
            raise InvalidInput(finding["message"], finding["code"], [AMBIGUOUS[finding["code"]]])
    signed = {finding["column"] for finding in table.findings if finding["code"] == "sign_dropped"}
    kept = {name: cells for name, cells in written.items() if name in signed or table.frame[name].dtype == "str"}
    return replace(table, findings=findings + table.findings, written=kept)


def _fill_down_names(columns: dict[str, list[object]], options: ReadOptions) -> list[Finding]:
    """Repeat a name or date that only the first row of its group has, as in a pivot table."""
    findings: list[Finding] = []
    if options.keep_blanks or len(columns) <= len(_GROUP_CONTENTS):
        return []
    for (name, cells), contents in zip(columns.items(), _GROUP_CONTENTS, strict=False):
        if _names_groups(cells, contents):
            for row in range(1, len(cells)):
                cells[row] = cells[row] if cells[row] != "" else cells[row - 1]
            message = f"Column {shown(name)} names each group in its first row alone, so its blanks repeat that name."
            message += " Set `keep_blanks` if that is wrong."
            findings.append(Finding(code="cells_filled_down", message=message, column=name, fields=["keep_blanks"]))
    return findings


def _names_groups(cells: list[object], contents: set[Content]) -> bool:
    if cells[0] == "" or cells.count("") < _LEAST_BLANK_SHARE * len(cells):
        return False
    names = [cell for cell in cells if cell != ""]
    are_names = all(content_of(cell) in contents for cell in set(names))
    return are_names and all(one != following for one, following in pairwise(names))

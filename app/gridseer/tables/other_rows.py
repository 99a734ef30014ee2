"""Leave out the rows of a table that are no records: notes, further titles and headers, and totals."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, tidy
from gridseer.columns.numbers import read_numbers
from gridseer.columns.totals import FEWEST_PARTS, is_total_label, mentions_total, total_rows, totals_left_out
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.header import Content, Header, content_of, text_of

FileRows = dict[int, list[object]]  # by their number in the file

_AVERAGE_LABEL = re.compile(r"(?:average|mean|平均值?) ?:?", re.IGNORECASE)
_NOTE = re.compile(r"# |\*|[-=_`]{3}|(?:notes?|sources?|注|备注|说明) ?:", re.IGNORECASE)
_MAX_COLUMNS_SUMMED = 15
_MOST_ROWS_LISTED = 8
_MOST_TITLE_ROWS = 4
_WIDE_TABLE_COLUMNS = 3  # in a narrower table, a row with one cell may well be a record


def records_alone(rows: FileRows, header: Header) -> tuple[FileRows, list[Finding]]:
    """A further block may have a title, and its columns in another order."""
    records: FileRows = {}
    dropped: defaultdict[str, list[int]] = defaultdict(list)
    keys = [column_key(name) for name in header.written]
    names = sorted(filter(None, keys))
    is_wide, order = len(names) >= _WIDE_TABLE_COLUMNS, None
    last_record = next((number for number, cells in reversed(rows.items()) if len(cells) - cells.count("") > 1), 0)
    last_empty = 0
    for number, cells in rows.items():
        filled = _filled(cells)
        stands_apart = last_empty == number - 1 or last_empty > last_record > 0
        if not filled:
            last_empty = number
        elif len(filled) == 1 and _is_note(filled[0], is_wide and stands_apart and bool(records)):
            dropped["a note"].append(number)
        elif _repeats_header(filled, names):
            dropped["a title"] += _take_titles(records, number, len(names))
            dropped["a repeat of the header"].append(number)
            order = _column_order(cells, keys)
        elif 0 < number - last_empty <= _MOST_TITLE_ROWS and last_empty and _heads_another_table(number, rows, records):
            _refuse_if_as_wide(number, filled, names)
            dropped["another table"] += _take_titles(records, number, len(names))
            dropped["another table"] += [later for later in rows if later >= number and _filled(rows[later])]
            break
        else:
            records[number] = [cells[at] for at in order] if order else cells
    return records, [skipped_rows(numbers, what) for what, numbers in dropped.items() if numbers]


def skipped_rows(numbers: Sequence[int], what: str) -> Finding:
    listed = ", ".join(map(str, numbers[:_MOST_ROWS_LISTED]))
    if len(numbers) > _MOST_ROWS_LISTED:
        listed += f" and {len(numbers) - _MOST_ROWS_LISTED:,} more"
    noun = "rows" if len(numbers) > 1 else "row"
    return Finding(code="rows_skipped", message=f"Left out as {what}: {noun} {listed} of the file.")


def _filled(cells: list[object]) -> list[object]:
    return [cell for cell in cells if not isinstance(cell, str) or cell.strip(" \t\xa0\x1a")]


def _is_note(cell: object, stands_apart: bool) -> bool:
    return isinstance(cell, str) and (stands_apart or _NOTE.match(tidy(cell)) is not None)


def _repeats_header(filled: list[object], names: list[str]) -> bool:
    if len(filled) != len(names) or not isinstance(filled[0], str) or column_key(filled[0]) not in names:
        return False
    return sorted(column_key(text_of(cell)) for cell in filled) == names


def _column_order(cells: list[object], keys: list[str]) -> list[int] | None:
    """Where each of the header's columns stands in this repeat of it; None if they stand as before."""
    own = [column_key(text_of(cell)) for cell in cells]
    if own == keys:
        return None
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, key in enumerate(own):
        places[key].append(at)
    return [places[key].pop(0) for key in keys]


def _take_titles(records: FileRows, header_row: int, width: int) -> list[int]:
    """Remove the rows right above a header that hold a few words and no figures."""
    titles: list[int] = []
    while records and header_row - (number := next(reversed(records))) <= _MOST_TITLE_ROWS:
        contents = [content_of(cell) for cell in _filled(records[number])]
        if len(contents) == width or contents[0] != Content.TEXT or Content.NUMBER in contents:
            break
        titles.insert(0, records.popitem()[0])
    return titles


def _heads_another_table(number: int, rows: FileRows, records: FileRows) -> bool:
    """Whether the row has nothing but words, some of them between numbers above and numbers below."""
    if not records or number + 1 not in rows:
        return False
    contents = [content_of(cell) for cell in _filled(rows[number])]
    if len(contents) == 1 or set(contents) != {Content.TEXT}:
        return False
    first, below = next(iter(records.values())), rows[number + 1]
    over_numbers = (own for own, cell in zip(rows[number], below, strict=True) if content_of(cell) == Content.NUMBER)
    return Content.NUMBER in map(content_of, first) and Content.TEXT in map(content_of, over_numbers)


def _refuse_if_as_wide(number: int, filled: list[object], names: list[str]) -> None:
    """It may then go on with the first table, in other words or units."""
    if len(filled) >= len(names) - 1 and len(filled) >= min(len(names), _WIDE_TABLE_COLUMNS):
        raise InvalidInput(
            f"Row {number} of the file starts a second table with other names. Give it the names of the first, or "
            "send each table on its own.",
            "several_tables",
        )


def drop_totals(rows: FileRows) -> list[Finding]:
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

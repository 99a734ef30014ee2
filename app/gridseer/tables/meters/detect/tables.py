"""Find tables that stand side by side, each with its own column of times."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from gridseer.tables.header import Content
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.roles import holds_readings
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.detect.timing import has_day

MOST_TABLES = 200


def side_by_side(columns: list[Column]) -> list[list[Column]]:
    """Split the columns into tables, each of which starts with its times, or else ends with them."""
    tables = _split(columns)
    if len(tables) == 1:
        tables = [table[::-1] for table in _split(columns[::-1])[::-1]]
    if len(tables) == 1:
        return [columns]
    has_titles = len({next(filter(_is_dated, table)).note for table in tables}) > 1
    return [_with_own_names(table, has_titles) for table in tables]


def _split(columns: list[Column]) -> list[list[Column]]:
    """Names that stand before the first column of times belong to all tables."""
    dated = [at for at, column in enumerate(columns) if _is_dated(column)]
    if not 1 < len(dated) <= MOST_TABLES:
        return [columns]
    numeric = [at for at, column in enumerate(columns) if column.content == Content.NUMBER and holds_readings(column)]
    firsts = dated[:1]
    for at in dated[1:]:
        between_readings = any(firsts[-1] < other < at for other in numeric) and numeric[-1] > at
        if between_readings and _has_own_times(columns[at], columns[firsts[0]]):
            firsts.append(at)
    shared = [column for column in columns[: firsts[0]] if column.content == Content.TEXT]
    return [shared + columns[first:stop] for first, stop in pairwise([*firsts, len(columns)])]


def _is_dated(column: Column) -> bool:
    return column.content == Content.STAMP and not words.BOOKKEEPING_TIME.within(column.name) and has_day(column)


def _has_own_times(column: Column, first: Column) -> bool:
    """Unlike an end, or the time of each day's peak, they are named like the first table's or fill other rows."""
    if column.written == first.written:
        return not column.cells.equals(first.cells)
    counts = sorted(int((one.cells != "").sum()) for one in (column, first))
    fills_top = (column.cells.iloc[: counts[0]] != "").all() and (first.cells.iloc[: counts[0]] != "").all()
    return bool(fills_top and 2 * counts[0] <= counts[1] and not words.END.within(column.name))


def _with_own_names(table: list[Column], has_titles: bool) -> list[Column]:
    """A name need only be unique in its own table."""
    counts = Counter(column.written for column in table)
    return [
        replace(column, name=f"{column.note} {column.written}".strip() if has_titles else column.written)
        if column.written and counts[column.written] == 1
        else column
        for column in table
    ]

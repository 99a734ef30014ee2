"""Find tables that stand side by side, each with its own column of times."""

from collections import Counter
from dataclasses import replace

from gridseer.tables.header import Content
from gridseer.tables.meters.detect import words
from gridseer.tables.meters.detect.roles import holds_readings
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.detect.timing import has_day

MOST_TABLES = 200


def side_by_side(columns: list[Column]) -> list[list[Column]]:
    """Split the columns into tables. Those before the first column of times belong to all of them."""
    dated = [c for c in columns if c.content == Content.STAMP and not words.BOOKKEEPING_TIME.within(c.name)]
    dated = [column for column in dated if has_day(column)]
    if not 1 < len(dated) <= MOST_TABLES:
        return [columns]
    numeric = [column.at for column in columns if column.content == Content.NUMBER and holds_readings(column)]
    firsts = dated[:1]
    for column in dated[1:]:
        between_readings = any(firsts[-1].at < at < column.at for at in numeric) and max(numeric) > column.at
        if between_readings and _has_own_times(column, firsts[0]):
            firsts.append(column)
    if len(firsts) == 1:
        return [columns]
    shared = [column for column in columns if column.at < firsts[0].at and column.content == Content.TEXT]
    stops = [column.at for column in firsts[1:]] + [columns[-1].at + 1]
    tables = [[c for c in columns if first.at <= c.at < stop] for first, stop in zip(firsts, stops, strict=True)]
    has_titles = len({first.note for first in firsts}) > 1
    return [shared + _with_own_names(table, has_titles) for table in tables]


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

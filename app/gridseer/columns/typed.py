"""Give each column of a table its type. Files and JSON rows both come through here."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from gridseer.columns.cells import (
    column_key,
    shown,
)
from gridseer.columns.numbers import marks_shown, read_numbers
from gridseer.columns.options import DEFAULT_READ_OPTIONS, CellOptions
from gridseer.columns.rows import RawRows, column_names, near_names
from gridseer.columns.table import Table
from gridseer.columns.typist import Typist, short_numbers
from gridseer.errors import InvalidInput, TooLarge

MAX_ROWS = 500_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000
# For each kind of ambiguity, the field that settles it.
AMBIGUOUS = {"ambiguous_number": "decimal", "ambiguous_date": "day_first"}


def table_from_rows(rows: RawRows, options: CellOptions = DEFAULT_READ_OPTIONS) -> Table:
    """Type the columns of JSON rows."""
    names = column_names(rows)
    check_size(len(rows), len(names))
    columns: dict[str, list[object]] = {}
    spelling: dict[str, str] = {}
    for name in names:
        cells = [row.get(name) for row in rows]
        first = spelling.setdefault(column_key(name), name)
        if first != name and all(
            one is None or other is None for one, other in zip(columns[first], cells, strict=True)
        ):
            columns[first] = [other if one is None else one for one, other in zip(columns[first], cells, strict=True)]
        else:
            columns[name] = cells
    return table_from_columns(dict(zip(unique_names(list(columns)), columns.values(), strict=True)), options)


def table_from_columns(
    columns: Mapping[str, Sequence[object]], options: CellOptions, semicolons: bool = False
) -> Table:
    """Type columns of raw cells. `semicolons` says that they come from a file where 1.234 may well be a thousand."""
    if not any(len(cells) for cells in columns.values()):
        raise InvalidInput("The table has no rows. Send at least one row with a value.", "empty_table")
    as_text = _text_keys(options, list(columns))
    candidates = {name: cells for name, cells in columns.items() if column_key(name) not in as_text}
    plain = {name: numbers for name, cells in candidates.items() if (numbers := short_numbers(cells)) is not None}
    written = {name: read_numbers(cells) for name, cells in candidates.items() if name not in plain}
    typist = Typist(options, marks_shown(written.values()), semicolons)
    typed = {}
    for name, cells in columns.items():
        if name in plain:
            typed[name] = typist.numbers_or_dates(name, plain[name])
        else:
            values = typist.written(name, written[name]) if name in written else None
            typed[name] = typist.categories(name, cells, column_key(name) in as_text) if values is None else values
    return Table(pd.DataFrame(typed), typist.findings + typist.mark_findings(), typist.unreadable)


def check_size(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TooLarge(f"The table has more than {limit:,} {what}. Send a part of it.", f"too_many_{what}")


def unique_names(names: Sequence[str]) -> list[str]:
    """Names without stray spaces; an empty one is named after its place, and a repeat gets a number."""
    unique: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, written in enumerate(names, 1):
        name = base = " ".join(written.replace("\0", "").encode(errors="replace").decode().split()) or f"column_{place}"
        while name in unique:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        unique[name] = None
    return list(unique)


def _text_keys(options: CellOptions, names: list[str]) -> set[str]:
    keys = set(map(column_key, names))
    for name in options.text_columns:
        if column_key(name) not in keys:
            hint = near_names(name, names)
            raise InvalidInput(
                f"`text_columns` names {shown(name)}, which is no column.{hint}",
                "unknown_column",
                fields=["text_columns"],
            )
    return set(map(column_key, options.text_columns))

"""Read what is known about meters from a table with a row for each fact."""

from collections import defaultdict
from datetime import datetime, timedelta, timezone
from typing import IO, Any

import numpy as np
from pydantic import ValidationError

from gridseer.columns.cells import column_key, shown
from gridseer.columns.dates import read_dates
from gridseer.columns.numbers import marks_shown, read_numbers
from gridseer.columns.options import DEFAULT_READ_OPTIONS
from gridseer.errors import GridseerError, InvalidInput, TooLarge
from gridseer.gaps.facts import MAX_ENTRIES, ChannelFacts
from gridseer.tables.formats import open_grid
from gridseer.tables.header import find_header, records_of, text_of

MAX_FACTS = 200_000
COLUMNS = ("meter_id", "channel", "fact", "start", "end", "value", "opening")
# Each fact's field in MeterFacts, and the names that its cells have there.
FACTS: dict[str, tuple[str, dict[str, str]]] = {
    "multiplier": ("multipliers", {"start": "start", "value": "value"}),
    "dial_digits": ("dial_digits", {"value": ""}),
    "max_power": ("max_power", {"value": ""}),
    "exchange": ("exchanges", {"start": "at", "value": "closing", "opening": "opening"}),
    "power_cut": ("power_cuts", {"start": "start", "end": "end"}),
    "vacancy": ("vacancies", {"start": "start", "end": "end"}),
    "accepted": ("accepted", {"start": "start", "end": "end"}),
}


def read_facts(source: IO[bytes]) -> list[ChannelFacts]:
    """Return one entry for each meter and channel that the file names."""
    meters: defaultdict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    try:
        for number, row in _rows(source).items():
            fact, field = _fact(number, row)
            stated, value = meters[fact.meter_id, fact.channel], getattr(fact, field)
            if isinstance(value, list):
                stated.setdefault(field, []).extend(value)
                if len(stated[field]) > MAX_ENTRIES:
                    raise TooLarge(f"Row {number}: a meter may have {MAX_ENTRIES:,} {field}. Remove the oldest.")
            elif stated.setdefault(field, value) != value:
                raise InvalidInput(f"Row {number}: this meter already has another {field}. Keep one.", "bad_fact")
    except GridseerError as error:
        raise type(error)(f"The facts file: {error.detail}", error.code, ["facts"]) from error
    return [ChannelFacts(meter_id=meter, channel=channel, **stated) for (meter, channel), stated in meters.items()]


def _fact(number: int, row: dict[str, Any]) -> tuple[ChannelFacts, str]:
    name = _key(row.pop("fact", ""))
    if name not in FACTS:
        raise InvalidInput(f"Row {number}: the fact {shown(name)} must be one of {', '.join(FACTS)}.", "bad_fact")
    owner = {column: row.pop(column) for column in ("meter_id", "channel") if column in row}
    field, names = FACTS[name]
    if unused := [column for column in row if column not in names]:
        raise InvalidInput(f"Row {number}: {name} takes only {', '.join(names)}. Empty its {unused[0]}.", "bad_fact")
    entry = {names[column]: cell for column, cell in row.items()}
    try:
        return ChannelFacts(**owner, **{field: entry.get("", [entry])}), field
    except ValidationError as error:
        first = error.errors()[0]
        column = {own: column for column, own in names.items()}.get(str(first["loc"][-1]), first["loc"][-1])
        about = column if column in COLUMNS else name
        raise InvalidInput(
            f"Row {number}, {about}: {first['msg'].removeprefix('Value error, ')}", "bad_fact"
        ) from error


def _key(name: str) -> str:
    return column_key(name).replace(" ", "_")


def _rows(source: IO[bytes]) -> dict[int, dict[str, Any]]:
    """Return the filled cells of each row, typed, by the row's number in the file."""
    with open_grid(source, DEFAULT_READ_OPTIONS) as grid:
        cells = grid.whole()
    header = find_header(cells, grid, DEFAULT_READ_OPTIONS)
    records = records_of(cells, header, grid)
    if len(records) > MAX_FACTS:
        raise TooLarge(f"It has more than {MAX_FACTS:,} rows. Send the facts of these meters alone.")
    numbers = records.index.tolist()
    written = {_key(name): records.iloc[:, at].tolist() for at, name in enumerate(header.names)}
    if not {"meter_id", "fact"} <= set(written):
        raise InvalidInput(
            f"It needs the columns meter_id and fact, and may have {', '.join(COLUMNS[3:])} and channel.", "bad_fact"
        )
    blank = [""] * len(numbers)
    typed: dict[str, list[Any]] = {
        name: [text_of(cell) or None for cell in written.get(name, blank)] for name in COLUMNS[:3]
    }
    moments = _moments(written.get("start", blank) + written.get("end", blank), numbers * 2)
    amounts = _amounts(written.get("value", blank) + written.get("opening", blank), numbers * 2, grid.separator == ";")
    typed["start"], typed["end"] = moments[: len(numbers)], moments[len(numbers) :]
    typed["value"], typed["opening"] = amounts[: len(numbers)], amounts[len(numbers) :]
    rows = {
        number: {name: column[at] for name, column in typed.items() if column[at] is not None}
        for at, number in enumerate(numbers)
    }
    return {number: row for number, row in rows.items() if row}


def _moments(cells: list[object], numbers: list[int]) -> list[datetime | None]:
    dates = read_dates(cells)
    if doubts := [*dates.stray, *(dates.ambiguity or ())[:1]]:
        at = int(doubts[0])
        message = (
            f"Row {numbers[at]}: {shown(cells[at])} is not a clear date. Write it as 2026-03-31 or 2026-03-31 14:00."
        )
        raise InvalidInput(message, "bad_fact")
    zones = [None if np.isnan(offset) else timezone(timedelta(seconds=offset)) for offset in dates.utc_offset_seconds]
    return [time and time.replace(tzinfo=zone) for time, zone in zip(dates.times.tolist(), zones, strict=True)]


def _amounts(cells: list[object], numbers: list[int], semicolons: bool) -> list[float | None]:
    column = read_numbers(cells)
    mark = column.choose_mark(marks_shown([column]), semicolons)
    if column.stray:
        at, reason = column.stray[0], f"{shown(cells[column.stray[0]])} is not a number. Correct it."
    else:
        at, reason = column.ambiguity() if mark is None else column.fault(mark) or (0, "")
    if mark is None or reason:
        raise InvalidInput(f"Row {numbers[at]}: {reason}", "bad_fact")
    return [None if np.isnan(amount) else amount for amount in column.values(mark).tolist()]

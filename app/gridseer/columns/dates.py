"""Read a column of dates or times, with one order of day and month for the whole column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache

import numpy as np

from gridseer.arrays import FloatArray, TimeArray
from gridseer.columns.cells import column_key, is_missing, shown, tidy
from gridseer.columns.stamps import Day, TimeOfDay, read_day, split_stamp
from gridseer.timeline.units import DAY_SECONDS, FIRST_YEAR, LAST_YEAR, day_number

FEWEST_TIMES_OF_DAY = 3  # fewer may be one daily reading, before and after a clock change
_SPREADSHEET_EPOCH_DAYS = 25_569
_FIRST_SPREADSHEET_DAY, _LAST_SPREADSHEET_DAY = 20_000, 70_000  # 1954 to 2091
_CENTURY_YEARS = 100
_FIRST_SHORT_YEAR_OF_1900S = 69  # as POSIX has it
_LONGEST_MONTH_DAYS = 31
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.ASCII)
_DATE_NAME = re.compile(
    r"(?:day|time|ts|dag|tag|data|giorno|jour|dia|ymd|epoch|.*(?<!to_)(?<![a-z])date|.*(?:datum|fecha|日期|时间)"
    r"|.*(?:timestamp|datetime|date_time))"
)


@dataclass
class DateColumn:
    """Times on the clock as written. Positions count from 0."""

    times: TimeArray  # NaT where there is none
    utc_offset_seconds: FloatArray  # NaN where none is stated
    filled: int
    stray: list[int] = field(default_factory=list)
    day_first: bool | None = None  # where the order mattered
    guess: str = ""  # what was assumed, for a finding
    ambiguity: tuple[int, str] | None = None


def is_date_name(name: str) -> bool:
    return _DATE_NAME.fullmatch(column_key(name)) is not None


def read_dates(cells: Sequence[object], day_first: bool | None = None, has_clock: bool = False) -> DateColumn:
    """Read dates that are written as text. `has_clock` says that times of day go with them, in another column."""
    if (plain := _read_iso(cells)) is not None:
        return plain
    day_of = cache(read_day)
    stamps: dict[int, tuple[Day | None, TimeOfDay | None]] = {}
    for at, cell in enumerate(cells):
        if not is_missing(cell):
            day_text, clock = split_stamp(tidy(str(cell)).lower())
            stamps[at] = day_of(day_text), clock
    column = DateColumn(np.full(len(cells), "NaT", "datetime64[s]"), np.full(len(cells), np.nan), len(stamps))
    open_days = {day: at for at, (day, _) in reversed(stamps.items()) if day and day.order != "known"}
    if open_days:
        column.day_first = day_first
        if day_first is None:
            _decide_order(
                column,
                cells,
                open_days,
                has_clock or len({clock for _, clock in stamps.values()}) >= FEWEST_TIMES_OF_DAY,
            )
    number_of = cache(lambda day: day and _day_number(day, bool(column.day_first)))
    seconds = column.times.view(np.int64)
    for at, (day, clock) in stamps.items():
        if (number := number_of(day)) is None:
            column.stray.append(at)
            continue
        seconds[at] = number * DAY_SECONDS + (clock.seconds if clock else 0)
        if clock and clock.utc_offset_seconds is not None:
            column.utc_offset_seconds[at] = clock.utc_offset_seconds
    return column


def dates_from_numbers(numbers: FloatArray) -> DateColumn | None:
    """Read numbers that stand for dates: 20250403, a spreadsheet's day count, or Unix time."""
    known = ~np.isnan(numbers)
    if not known.any():
        return None
    low, high = numbers[known].min(), numbers[known].max()
    if any(low >= 19e6 * scale and high < 21e6 * scale for scale in (1, 1e4, 1e6)):
        compact = read_dates([f"{number:.0f}" for number in numbers])
        if not compact.stray:
            return compact
    if low >= _FIRST_SPREADSHEET_DAY and high < _LAST_SPREADSHEET_DAY:
        seconds, offset, guess = (numbers - _SPREADSHEET_EPOCH_DAYS) * DAY_SECONDS, np.nan, "a spreadsheet's dates"
    elif scale := next((scale for scale in (1, 1e3) if low >= 6e8 * scale and high < 4e9 * scale), None):
        seconds, offset, guess = numbers / scale, 0, "Unix time, in UTC"
    else:
        return None
    times = np.round(seconds).astype("datetime64[s]")
    return DateColumn(times, np.where(known, offset, np.nan), int(known.sum()), guess=f"Numbers were read as {guess}.")


def date_fault(cell: object) -> str:
    return f"{shown(cell)} is not a date from {FIRST_YEAR} to {LAST_YEAR}. Write it like 2025-04-03, or empty the cell."


def _read_iso(cells: Sequence[object]) -> DateColumn | None:
    if not all(isinstance(cell, str) and _ISO.fullmatch(cell) for cell in cells):
        return None
    try:
        return DateColumn(np.array(cells, "datetime64[s]"), np.full(len(cells), np.nan), len(cells))
    except ValueError:  # 24:00, or a day that the calendar lacks
        return None


def _day_number(day: Day, day_first: bool) -> int | None:
    year = day.year
    if year < _CENTURY_YEARS:
        year += 2000 if year < _FIRST_SHORT_YEAR_OF_1900S else 1900
    month, day_of_month = (day.day, day.month) if day_first and day.order != "known" else (day.month, day.day)
    try:
        return day_number(date(year, month, day_of_month)) if FIRST_YEAR <= year <= LAST_YEAR else None
    except ValueError:
        return None


def _decide_order(column: DateColumn, cells: Sequence[object], days: dict[Day, int], has_clock: bool) -> None:
    """Set the column's order from its distinct days, each given with the position where it first stands."""
    valid = {first: [n for day in days if (n := _day_number(day, first)) is not None] for first in (True, False)}
    consecutive = [first for first, numbers in valid.items() if numbers and np.ptp(numbers) == len(numbers) - 1]
    at = min((at for day, at in days.items() if day.day != day.month), default=None)
    years_could_be_days = all(day.year <= _LONGEST_MONTH_DAYS for day in days)
    if years_could_be_days and len({day.year for day in days}) > 3 * len({day.month for day in days}):
        first_at = min(days.values())
        column.ambiguity = (
            first_at,
            (
                f"{shown(cells[first_at])} may start with its year. Write years with four digits, or set `day_first` "
                "if the year comes last."
            ),
        )
    if at is None:
        return
    if len(valid[True]) != len(valid[False]):
        column.day_first, reason = len(valid[True]) > len(valid[False]), "the other order gives impossible dates"
    elif all(day.order == "dotted" for day in days):
        column.day_first, reason = True, "they are written with dots"
    elif has_clock and len(consecutive) == 1:
        column.day_first, reason = consecutive[0], "the other order puts a month between each day's readings"
    else:
        column.ambiguity = (
            at,
            (
                f"{shown(cells[at])} could have its day or its month first, and no date in the column tells which. "
                "Set `day_first` to true or false, or write dates like 2025-04-03."
            ),
        )
        return
    column.guess = f"Dates were read with the {'day' if column.day_first else 'month'} first, since {reason}."

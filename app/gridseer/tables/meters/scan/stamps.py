"""Turn the time cells of a batch of rows into a day and a time of day."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.columns.cells import is_missing, shown, tidy, to_number
from gridseer.columns.dates import dates_from_numbers
from gridseer.columns.stamps import TimeOfDay, read_day, split_period, split_stamp
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.tables.header import text_of
from gridseer.tables.meters.detect.durations import duration_seconds
from gridseer.tables.meters.detect.sample import Column
from gridseer.tables.meters.detect.slots import SHEET_MIDNIGHTS, loose_clock
from gridseer.tables.meters.detect.timing import COMPACT_MONTH, MOST_NUMBERED, Timing
from gridseer.tables.meters.records import ABSENT, Codebook, Records
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

# The columns of a matrix of stamps. Each is ABSENT where the cells don't give it.
DAY, CLOCK, END_DAY, END_CLOCK, OFFSET = range(5)
NOT_A_STAMP = -2

_LONGEST_PERIOD_TEXT = 200
_MAX_KNOWN_STAMPS = 110_000  # meters share their stamps: a year of five-minute steps is read once
# Starts with a digit and has no word in it, unlike "2025 total".
_MEANT_AS_STAMP = re.compile(r"\d(?!.*(?:[^\W\d]{4}|[计均]))")
_Parts = tuple[str, TimeOfDay | None]


def distinct_rows(batch: pd.DataFrame, columns: Sequence[Column]) -> tuple[IntArray, list[tuple[str, ...]], IntArray]:
    """Each row's code, each code's texts in these columns, and the position where each code first stands."""
    codes = np.zeros(len(batch), np.int64)
    for number, column in enumerate(columns):
        own, distinct = pd.factorize(batch[column.at].to_numpy())
        codes = pd.factorize(codes * len(distinct) + own)[0] if number else own
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    cells = [map(text_of, batch[column.at].to_numpy()[firsts]) for column in columns]
    return codes, list(zip(*cells, strict=True)) if columns else [()], firsts


class Stamper:
    def __init__(self, timing: Timing, book: Codebook, has_day_totals: bool = False) -> None:
        self._timing, self._book = timing, book
        self._has_day_totals = has_day_totals and not timing.numbered_step_seconds and not timing.slots
        self._last_day = ABSENT
        self._known: dict[tuple[bool, tuple[str, ...]], list[int]] = {}
        self._slots_have_days = any(read_day(split_stamp(text.lower())[0]) for text in timing.slots.values())
        self._slots = self._of_slots()
        # The dates of updates must not sway the order of day and month.
        self._updates = timing.updated and Stamper(Timing([timing.updated]), Codebook(days=book.update_days))

    def of_rows(self, batch: pd.DataFrame, strict: bool = True) -> IntArray:
        """One stamp for each row, with the day NOT_A_STAMP in titles, totals and empty rows."""
        timing = self._timing
        stamps = self._read(batch, timing.start, strict)
        if len(timing.start) > max(timing.date_parts, 1):  # a sheet may give the date on a day's first row alone
            dated = np.flatnonzero(stamps[:, DAY] >= 0)
            days = np.r_[self._last_day, stamps[dated, DAY]]
            undated = np.flatnonzero((stamps[:, DAY] == ABSENT) & (stamps[:, CLOCK] != ABSENT))
            stamps[undated, DAY], self._last_day = days[np.searchsorted(dated, undated)], days[-1]
        if not self._slots_have_days:
            stamps[stamps[:, DAY] == ABSENT, DAY] = NOT_A_STAMP
        if timing.end:
            ends = self._read(batch, timing.end, strict=False)
            stated = (ends[:, DAY] >= 0) | (ends[:, CLOCK] != ABSENT)
            has_offsets = (stamps[:, OFFSET] != ABSENT) & (ends[:, OFFSET] != ABSENT)
            ends[has_offsets, CLOCK] += (stamps - ends)[has_offsets, OFFSET] * MINUTE_SECONDS  # on the start's clock
            ends[ends[:, DAY] == NOT_A_STAMP, DAY] = ABSENT
            stamps[stated, END_DAY], stamps[stated, END_CLOCK] = ends[stated, DAY], ends[stated, CLOCK]
        if timing.in_utc:
            stamps[stamps[:, OFFSET] == ABSENT, OFFSET] = 0
        return stamps

    def fill(self, records: Records, rows: pd.DataFrame, stamps: IntArray) -> None:
        """Set the times of `records`, which has a row for each of these rows and a column for each reading."""
        stamps = np.where(self._slots == ABSENT, stamps[:, None, :], self._slots)
        records["day"], records["clock"] = stamps[..., DAY], np.maximum(stamps[..., CLOCK], 0)
        records["end_day"], records["end_clock"] = stamps[..., END_DAY], stamps[..., END_CLOCK]
        records["offset_minutes"], records["updated_day"] = stamps[..., OFFSET], ABSENT
        if self._timing.duration:
            codes, distinct, _ = distinct_rows(rows, [self._timing.duration])
            records["span"] = np.array([duration_seconds(text) for (text,) in distinct])[codes, None]
        if self._updates:
            updates = self._updates.of_rows(rows, strict=False)[:, None, :]
            offsets = np.where(updates[..., OFFSET] == ABSENT, 0, updates[..., OFFSET]) * MINUTE_SECONDS
            records["updated_day"], records["updated_clock"] = updates[..., DAY], updates[..., CLOCK].clip(0) - offsets
            self._book.updates_are_utc |= bool((updates[..., OFFSET] != ABSENT).any())

    def _of_slots(self) -> IntArray:
        """One stamp for each column of readings, from its name; a single empty one if names hold no times."""
        slots = self._timing.slots.items()
        stamps = [self._encode(self._as_text([text]), f"Column {shown(column.name)}") for column, text in slots]
        self._book.has_hour_24 |= any(stamp[CLOCK] == DAY_SECONDS for stamp in stamps)
        return np.array(stamps or [[ABSENT] * 5])

    def _read(self, batch: pd.DataFrame, columns: list[Column], strict: bool = True) -> IntArray:
        codes, distinct, firsts = distinct_rows(batch, columns)
        if len(self._known) > _MAX_KNOWN_STAMPS:
            self._known.clear()
        for cells, row in zip(distinct, batch.index[firsts].tolist(), strict=True):
            if (strict, cells) not in self._known:
                place = f"Column {shown(columns[0].name) if columns else ''}, row {row}"
                self._known[strict, cells] = self._stamp(cells, place, strict)
        return np.array([self._known[strict, cells] for cells in distinct], np.int64).reshape(-1, OFFSET + 1)[codes]

    def _stamp(self, cells: Sequence[str], place: str, strict: bool) -> list[int]:
        text = self._as_text(cells, self._timing.date_parts if strict else 0, strict and self._has_day_totals)
        stamp = self._encode(text, place)
        # 23:59:59.999 is a midnight that has drifted.
        self._book.has_hour_24 |= strict and stamp[CLOCK] == DAY_SECONDS and ":59" not in text
        if strict and stamp[DAY] == NOT_A_STAMP and _MEANT_AS_STAMP.match(text):
            raise InvalidInput(
                f"{place}: {shown(text)} is not a date or time. Write it like 2025-04-03 14:30, or name another "
                "column in `timestamp_column`.",
                "bad_timestamp",
                fields=["timestamp_column"],
            )
        return stamp

    def _as_text(self, cells: Sequence[str], date_parts: int = 0, has_day_totals: bool = False) -> str:
        """Join a date and a time of day, each of which may be written as numbers, and in several cells."""
        if date_parts:
            cells = [_joined_date(*cells[:date_parts]), *cells[date_parts:]]
        if len(cells) <= 1:
            return self._from_number(cells[0]) if cells else ""
        date, hour, *minute = cells
        day = split_stamp(tidy(self._from_number(date)).lower())[0]
        if is_missing(hour):
            return f"{day} 00:00 to 24:00" if has_day_totals and read_day(day) else ""
        written = f"{hour}:{minute[0]:0>2}" if minute else hour
        clock = SHEET_MIDNIGHTS.get(written[:10]) or (self._timing.has_loose_clock and loose_clock(written))
        clock = clock or self._from_number(written, is_clock=True)
        return f"{day} {' to '.join(filter(None, split_period(tidy(clock).lower())))}".strip()

    def _from_number(self, text: str, is_clock: bool = False) -> str:
        if not re.fullmatch(r"\d{1,14}(?:[.,]\d+)?", text, re.ASCII):
            return text
        number, step = to_number(text.replace(",", ".")), self._timing.numbered_step_seconds
        if step and number <= MOST_NUMBERED:
            return f"#{int(number + 1 - self._timing.first_number) * step}"
        if is_clock and number < 1:  # a sheet's fraction of a day
            return "{}:{:02}".format(*divmod(round(number * DAY_SECONDS / 60), 60))
        if is_clock:
            return f"{text[:-2] or 0}:{text[-2:]:0>2}"
        if month := COMPACT_MONTH.fullmatch(text):
            return f"{month[1]}-{month[2]}"
        dates = dates_from_numbers(np.array([number]))
        if dates is None:
            return text
        finding = Finding(code="date_format", message=dates.guess)
        if dates.guess and finding not in self._book.findings:
            self._book.findings.append(finding)
        return f"{dates.times[0]}{'Z' if dates.utc_offset_seconds[0] == 0 else ''}"

    def _encode(self, text: str, place: str) -> list[int]:
        parts = _read_period(text) if len(text) < _LONGEST_PERIOD_TEXT else None
        if parts is None:
            return [NOT_A_STAMP, *[ABSENT] * 4]
        stamp: list[int] = []
        for day, clock in parts:
            code = self._book.days(day) if day else ABSENT
            self._book.day_places.setdefault(code, place)
            stamp += [code, clock.seconds if clock else ABSENT]
        offset, end_offset = (clock and clock.utc_offset_seconds for _, clock in parts)
        if offset is not None and end_offset is not None:
            stamp[END_CLOCK] += offset - end_offset
        return [*stamp, ABSENT if offset is None else offset // MINUTE_SECONDS]


def _joined_date(year: str, month: str, day: str = "1") -> str:
    if not (year and month and day):
        return ""
    month = month.removesuffix("月")
    return f"{year.removesuffix('年')}-{month}-{day}" if month.isdigit() else f"{day} {month} {year}"


def _read_period(text: str) -> tuple[_Parts, _Parts] | None:
    """The day and clock of a start and of an end, or None if the text is something else."""
    text = tidy(text).lower()
    if numbered := re.fullmatch(r"(.*?) ?#(\d{1,6})", text, re.ASCII):  # seconds into the day, which can pass 24:00
        start, end = (numbered[1], TimeOfDay(int(numbered[2]))), ("", None)
        return (start, end) if not start[0] or read_day(start[0]) else None
    first, second = split_period(text)
    parts = split_stamp(first), split_stamp(second)
    return parts if not parts[0][0] or read_day(parts[0][0]) else None

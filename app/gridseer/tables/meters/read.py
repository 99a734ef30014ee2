"""Read a meter file of any layout as readings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.columns.cells import shown
from gridseer.columns.dates import date_fault, read_dates
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.readings import Kind, Readings
from gridseer.tables.formats import open_grid
from gridseer.tables.grid import MAX_UNPACKED_BYTES, empty_file
from gridseer.tables.meters.decode.series import Decoder
from gridseer.tables.meters.decode.units import of_kind, without_power
from gridseer.tables.meters.formats.standards import document_stretches, row_stretches
from gridseer.tables.meters.options import DEFAULT_METER_OPTIONS, MeterFileOptions
from gridseer.tables.meters.records import NO_END, NO_OFFSET, Codebook, Records, RecordStore
from gridseer.tables.meters.scan.rows import scan_rows
from gridseer.tables.meters.scan.stretches import scan_stretches
from gridseer.timeline.clock_changes import check_skipped_hour
from gridseer.timeline.starts import with_late_midnights
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS

_RECORD_BYTES_IN_MEMORY = 16 * 2**20


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = MAX_UNPACKED_BYTES
    readings: int = 5_000_000
    remedy: str = "Send it to /v1/impute/jobs, or split it."

    def check_readings(self, count: int) -> None:
        if count > self.readings:
            raise TooLarge(f"The file has more than {self.readings:,} readings. {self.remedy}", "too_many_readings")


@dataclass(frozen=True)
class MeterFile:
    """Each meter's channels follow one another, and meters come in the order of the file."""

    readings: list[Readings]
    findings: list[Finding]  # about how the file was read


def read_meters(
    source: IO[bytes],
    options: MeterFileOptions = DEFAULT_METER_OPTIONS,
    kind: Kind | None = None,
    timezone: str | None = None,
) -> MeterFile:
    """Read a whole file. With a `kind`, columns of other kinds are left out, and a file with none of it is refused."""
    with stream_meters(source, options, kind, timezone, Limits()) as (meters, findings):
        return MeterFile(list(chain.from_iterable(meters)), findings)


@contextmanager
def stream_meters(
    source: IO[bytes],
    options: MeterFileOptions,
    kind: Kind | None,
    timezone: str | None,
    limits: Limits,
    folder: Path | None = None,
    on_batch: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Iterator[list[Readings]], list[Finding]]]:
    """Give one meter's channels at a time, by way of a temporary file in `folder`."""
    with SpooledTemporaryFile(_RECORD_BYTES_IN_MEMORY, dir=str(folder) if folder else None) as spill:
        book, store, seen = Codebook(), RecordStore(spill), _Seen()
        for records in _scan(source, options, kind, book, limits):
            store.add(records)
            seen.add(records)
            limits.check_readings(store.total)
            on_batch()
        if not store.total:
            raise InvalidInput(
                "No row of the file has a time. Name the column in `timestamp_column`, or set `header_row`.",
                "no_time_column",
                fields=["timestamp_column", "header_row"],
            )
        wanted = _wanted_channels(book, kind, bool(options.value_columns))
        decoder = _settle(book, seen, options, kind, timezone)
        meters = (records[wanted[records["channel"]]] for records in store.by_meter())
        yield _counted((decoder.readings(records) for records in meters if len(records)), limits), book.findings


def _counted(meters: Iterator[list[Readings]], limits: Limits) -> Iterator[list[Readings]]:
    """A row that is spread over its steps becomes many readings."""
    count = 0
    for channels in meters:
        count += sum(len(channel.values) for channel in channels)
        limits.check_readings(count)
        yield channels


def _scan(
    source: IO[bytes], options: MeterFileOptions, kind: Kind | None, book: Codebook, limits: Limits
) -> Iterator[Records]:
    if (stretches := document_stretches(source, limits.unpacked_bytes, book.findings)) is not None:
        yield from scan_stretches(stretches, kind, book)
        return
    with open_grid(source, options, limits.unpacked_bytes) as grid:
        book.findings += grid.findings
        first = next(grid.batches, None)
        if first is None or first.empty:
            raise empty_file()
        if (stretches := row_stretches(first, grid.batches, book.findings)) is not None:
            yield from scan_stretches(stretches, kind, book)
        else:
            yield from scan_rows(first, grid, options, kind, book)


class _Seen:
    """The times of a whole file, to the minute, as a day's code times 2**12 plus the minute."""

    def __init__(self) -> None:
        self.any_row = self.with_value = np.zeros(0, np.int64)
        self.has_offsets = self.has_ends = self.has_late_midnight = False

    def add(self, records: Records) -> None:
        keys = records["day"].astype(np.int64) << 12 | np.minimum(records["clock"] // 60, 2**12 - 1)
        has_value = ~(np.isnan(records["with_point"]) & np.isnan(records["with_comma"]))
        self.any_row = np.union1d(self.any_row, pd.unique(keys))
        self.with_value = np.union1d(self.with_value, pd.unique(keys[has_value]))
        self.has_offsets |= bool((records["offset_minutes"] != NO_OFFSET).any())
        self.has_ends |= bool((records["end_clock"] != NO_END).any())
        days, clocks = records["day"][:2000].astype(np.int64), records["clock"][:2000].astype(np.int64)
        self.has_late_midnight |= bool((with_late_midnights(days, clocks) != days * DAY_SECONDS + clocks).any())
        self.has_late_midnight |= bool((records["clock"] == DAY_SECONDS).any())


def _seconds(keys: IntArray, day_numbers: IntArray) -> IntArray:
    return np.unique(day_numbers[keys >> 12] * DAY_SECONDS + keys % 2**12 * 60)


def _wanted_channels(book: Codebook, kind: Kind | None, are_chosen: bool) -> np.ndarray:
    """Units that stand in rows or titles are known only now."""
    channels = [(channel.name, channel.unit) for channel in book.channels.keys]
    if book.is_standard:
        wanted = [kind in (None, channel.kind) for channel in book.channels.keys]
    else:
        wanted = of_kind(channels, kind, by_name=all(channel.from_rows for channel in book.channels.keys))
    if kind == "interval" and not are_chosen and not book.is_standard:
        wanted = without_power(channels, wanted)
    if left_out := list(
        dict.fromkeys(name or unit for (name, unit), fits in zip(channels, wanted, strict=True) if not fits)
    ):
        message = f"Not taken as {kind} readings: {', '.join(map(shown, left_out[:8]))}. They need another `kind`."
        book.findings.append(Finding(code="channels_left_out", message=message, fields=["kind"]))
    return np.array(wanted)


def _settle(book: Codebook, seen: _Seen, options: MeterFileOptions, kind: Kind | None, timezone: str | None) -> Decoder:
    """Decide what only the whole file can tell: the order of day and month, and which end of an interval is stamped."""
    has_clock = len(np.unique(seen.any_row % 2**12)) > 2
    dates = read_dates(book.days.keys, options.day_first, has_clock)
    if dates.ambiguity:
        raise InvalidInput(
            f"{book.day_places[dates.ambiguity[0]]}: {dates.ambiguity[1]}", "ambiguous_date", ["day_first"]
        )
    for at in np.flatnonzero(np.isnat(dates.times))[:1].tolist():
        raise InvalidInput(f"{book.day_places[at]}: {date_fault(book.days.keys[at])}", "bad_timestamp")
    if dates.guess:
        book.findings.append(Finding(code="date_format", message=dates.guess))
    day_numbers = dates.times.astype("datetime64[D]").astype(np.int64)
    seconds = _seconds(seen.any_row, day_numbers)
    step = infer_step_seconds(seconds)
    if kind in ("interval", "power") and not timezone and not seen.has_offsets:
        book.findings += check_skipped_hour(_seconds(seen.with_value, day_numbers), bool(book.numbered_step_seconds))
    reason = "" if seen.has_ends else _why_stamps_end(book, seen, seconds, step)
    if reason and options.stamps is None and kind != "register":
        message = f"Times were taken as the ends of their intervals, since {reason}, and moved to the starts."
        book.findings.append(
            Finding(code="stamps_end_interval", message=f"{message} Set `stamps` if that is wrong.", fields=["stamps"])
        )
    stamps_end = options.stamps == "end" if options.stamps else bool(reason)
    return Decoder(book, day_numbers, stamps_end, step, kind, timezone)


def _why_stamps_end(book: Codebook, seen: _Seen, seconds: IntArray, step: int) -> str:
    if book.stamps_end is not None:
        return "the header says so" if book.stamps_end else ""
    if seen.has_late_midnight:
        return "days close with 24:00"
    if 0 < step < DAY_SECONDS and seconds[0] % DAY_SECONDS == step and seconds[-1] % DAY_SECONDS == 0:
        return "they run from one step past midnight to midnight"
    return ""

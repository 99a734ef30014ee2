"""Decide what only the whole file can tell: the order of day and month, which channels count, and what stamps mean."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.columns.cells import shown
from gridseer.columns.dates import FEWEST_TIMES_OF_DAY, DateColumn, date_fault, read_dates
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind
from gridseer.tables.meters.decode.dials import dials_say_ends
from gridseer.tables.meters.decode.periods import lengths_say_ends
from gridseer.tables.meters.decode.series import Decoder
from gridseer.tables.meters.decode.units import (
    dials_among,
    of_kind,
    unit_allows,
    without_other_quantities,
    without_power,
)
from gridseer.tables.meters.decode.written import Transcriber
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.records import ABSENT, Codebook, Records
from gridseer.timeline.clock_changes import check_skipped_hour
from gridseer.timeline.starts import run_like_ends, with_late_midnights
from gridseer.timeline.steps import Step, infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

_MINUTES = 2**12  # more than a day has
_FIRST_RECORDS, _METERS_COMPARED, _MOST_LISTED = 2000, 5, 8


class Seen:
    """The times of a whole file, to the minute, as a day's code times _MINUTES plus the minute."""

    def __init__(self) -> None:
        self.any_row = self.with_value = np.zeros(0, np.int64)
        self.has_offsets = self.has_ends = self.has_lengths = self.has_late_midnight = False

    def add(self, records: Records) -> None:
        is_day_total = (records["clock"] == 0) & (records["end_clock"] == DAY_SECONDS)
        records = records if is_day_total.all() or not is_day_total.any() else records[~is_day_total]
        minutes = np.minimum((records["clock"] + MINUTE_SECONDS // 2) // MINUTE_SECONDS, _MINUTES - 1)
        keys = records["day"].astype(np.int64) * _MINUTES + minutes
        has_value = ~(np.isnan(records["with_point"]) & np.isnan(records["with_comma"]))
        self.any_row = np.union1d(self.any_row, pd.unique(keys))
        self.with_value = np.union1d(self.with_value, pd.unique(keys[has_value]))
        self.has_offsets |= bool((records["offset_minutes"] != ABSENT).any())
        self.has_ends |= bool((records["end_clock"] != ABSENT).any())
        self.has_lengths |= bool(records["span"].any())
        # One series alone, since a meter's last reading of a day may be followed by the next meter's first.
        first = records[:_FIRST_RECORDS]
        first = first[(first["meter"] == first["meter"][0]) & (first["channel"] == first["channel"][0])]
        days, clocks = first["day"].astype(np.int64), first["clock"].astype(np.int64)
        self.has_late_midnight |= bool((with_late_midnights(days, clocks) != days * DAY_SECONDS + clocks).any())


def choose_channels(book: Codebook, kind: Kind | None, are_chosen: bool) -> tuple[BoolArray, BoolArray]:
    """Which channels are of this kind, and which are dials beside them. Units in rows or titles are known only now."""
    keys = book.channels.keys
    channels, dials = [(key.name, key.unit) for key in keys], [key.kind == "register" for key in keys]
    if book.is_standard:
        wanted = [kind in (None, key.kind) for key in keys]
    else:
        if not any(dials) and all(key.from_rows for key in keys):
            dials = dials_among([key.name for key in keys])
        wanted = of_kind(channels, kind, dials if any(dials) else None)
        wanted = wanted if are_chosen else without_other_quantities(channels, wanted)
        wanted = without_power(channels, wanted) if kind == "interval" and not are_chosen else wanted
    beside = [
        kind == "interval" and dial and unit_allows(key.unit, kind) for key, dial in zip(keys, dials, strict=True)
    ]
    # A dial's column has been named already, and a standard may give one channel in two kinds.
    taken = {key.name for key, fits in zip(keys, wanted, strict=True) if fits or (key.kind and not book.is_standard)}
    left_out = [
        key.name or key.unit
        for key, fits in zip(keys, wanted, strict=True)
        if not fits and not (key.kind and key.name in taken)
    ]
    if left_out:
        names = ", ".join(map(shown, list(dict.fromkeys(left_out))[:_MOST_LISTED]))
        message = f"Not taken as {kind} readings: {names}. Another `kind` may take them."
        book.findings.append(Finding(code="channels_left_out", message=message, fields=["kind"]))
    return np.array(wanted), np.array(beside)


def settle(
    book: Codebook,
    seen: Seen,
    meters: Iterable[Records],
    are_dials: BoolArray,
    options: MeterFileOptions,
    kind: Kind | None,
    timezone: str | None,
) -> Decoder:
    """`meters` gives each meter's records, of which the first few may be compared."""
    dates = _read_days(book, seen, options)
    day_numbers = dates.times.astype("datetime64[D]").astype(np.int64)
    update_days = read_dates(
        book.update_days.keys, dates.day_first if dates.day_first is not None else options.day_first
    )
    asked = Step.parse(options.step).seconds if options.step else None
    update_times = np.full_like(update_days.times, "NaT") if update_days.ambiguity else update_days.times
    transcriber = Transcriber(book, day_numbers, update_times, are_dials, kind, timezone, asked)
    if kind in ("interval", "power") and not timezone and not seen.has_offsets:
        book.findings += check_skipped_hour(_seconds(seen.with_value, day_numbers), bool(book.numbered_step_seconds))
    seconds = _seconds(seen.any_row, day_numbers)
    decoder = Decoder(transcriber, infer_step_seconds(seconds))
    if options.stamps or kind == "register":
        return replace(decoder, stamps_end=options.stamps == "end")
    if seen.has_ends or book.stamps_end is False:
        return replace(decoder, stamps_end=False)
    compared = islice(meters, _METERS_COMPARED if are_dials.any() or seen.has_lengths else 0)
    stamps_end, reason = _whether_stamps_end(book, seen, seconds, transcriber, compared)
    if stamps_end:
        message = f"Times were taken as the ends of their intervals, since {reason}, and moved to the starts."
        book.findings.append(
            Finding(code="stamps_end_interval", message=f"{message} Set `stamps` if that is wrong.", fields=["stamps"])
        )
    return replace(decoder, stamps_end=stamps_end)


def _read_days(book: Codebook, seen: Seen, options: MeterFileOptions) -> DateColumn:
    has_clock = len(np.unique(seen.any_row % _MINUTES)) >= FEWEST_TIMES_OF_DAY
    dates = read_dates(book.days.keys, options.day_first, has_clock)
    if dates.ambiguity:
        at, reason = dates.ambiguity
        raise InvalidInput(f"{book.day_places[at]}: {reason}", "ambiguous_date", ["day_first"])
    if np.isnat(dates.times).any():
        at = int(np.isnat(dates.times).argmax())
        raise InvalidInput(f"{book.day_places[at]}: {date_fault(book.days.keys[at])}", "bad_timestamp")
    if dates.guess:
        book.findings.append(Finding(code="date_format", message=dates.guess))
    return dates


def _seconds(keys: IntArray, day_numbers: IntArray) -> IntArray:
    days, minutes = np.divmod(keys, _MINUTES)
    return np.unique(day_numbers[days] * DAY_SECONDS + minutes * MINUTE_SECONDS)


def _whether_stamps_end(
    book: Codebook, seen: Seen, seconds: IntArray, transcriber: Transcriber, meters: Iterable[Records]
) -> tuple[bool | None, str]:
    """The header's word counts most, then the file's own arithmetic, then where its days start and stop."""
    if book.stamps_end:
        return True, "the header says so"
    for records in meters:
        usages, dials = transcriber.channels(records, "")
        if dials and (by_dials := dials_say_ends(usages, dials)) is not None:
            return by_dials, "each row's usage is its dial less the dial before"
        if by_lengths := sum(map(lengths_say_ends, usages)):
            return by_lengths > 0, "each row's length reaches back to the row before"
    if seen.has_late_midnight or book.has_hour_24:
        return True, "days close with 24:00"
    if run_like_ends(seconds):
        return True, "they start one step past midnight and don't stop one step before it"
    return None, ""

"""When each reading starts and how long it lasts, from the ends and lengths that a file states."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.readings import Readings
from gridseer.tables.meters.records import ABSENT, Records
from gridseer.timeline.clock import Clock
from gridseer.timeline.spans import infer_spans
from gridseer.timeline.starts import bill_periods, elapsed_periods, starts_from_ends, whole_ends
from gridseer.timeline.steps import DRIFT_SHARE, STEADY_SPACINGS, infer_step_seconds, shortest_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS

LENGTH_UNITS = (1, MINUTE_SECONDS, HOUR_SECONDS, DAY_SECONDS)
OVERLAP_RATIO = 1.9  # periods that are this many spacings long are not the readings' own
FEWEST_AT_LONGER_STEP, FEWEST_ALONE_AT_LONGER_STEP = 3, 12
_LONGEST_SPAN_SECONDS = 100 * 366 * DAY_SECONDS


def stated_periods(
    records: Records, seconds: IntArray, day_numbers: IntArray, clock: Clock
) -> tuple[IntArray, IntArray | None]:
    """The stamps, and the lengths that a column of ends or of lengths gives them."""
    has_day, has_clock = records["end_day"] != ABSENT, records["end_clock"] != ABSENT
    if not (has_day | has_clock).any():
        return seconds, _from_lengths(seconds, records["span"]) if records["span"].any() else None
    ends = day_numbers[np.where(has_day, records["end_day"], records["day"])] * DAY_SECONDS
    ends += np.where(has_clock, records["end_clock"], 0)
    if not has_clock.any() and np.ptp(seconds % DAY_SECONDS):  # a date says nothing of when a quarter-hour ends
        return seconds, None
    if not (ends % DAY_SECONDS).any() and not (seconds % DAY_SECONDS).any():
        names_last_day = np.isin(ends + DAY_SECONDS, seconds).sum() > np.isin(ends, seconds).sum()
        ends += DAY_SECONDS if names_last_day or (ends == seconds).all() else 0
    starts, spans = elapsed_periods(seconds, ends, clock)
    spans[~has_day & ~has_clock] = 0
    return (starts, spans) if spans.any() and _are_own_periods(starts, spans) else (seconds, None)


def _are_own_periods(starts: IntArray, spans: IntArray) -> bool:
    """An end may be that of the whole export, or the start of the last quarter of each hour."""
    spacings = np.diff(np.unique(starts))
    if not spacings.size or not spans.all() or spans.min() == spans.max() == spacings.min():
        return True
    never_meet = len(spacings) >= STEADY_SPACINGS and spans.max() < spacings.min() and not np.ptp(spans)
    return not never_meet and bool(np.median(spans) <= OVERLAP_RATIO * np.median(spacings))


def lengths_say_ends(readings: Readings) -> int:
    """Where the length changes, it is that up to an end's stamp, but that from a start's. Positive for ends."""
    if readings.span_seconds is None:
        return 0
    before, after = _spacings(readings.moments())
    return int((readings.span_seconds == before).sum() - (readings.span_seconds == after).sum())


def from_ends(readings: Readings, is_energy: bool, file_step: int, clock: Clock) -> Readings:
    """Move stamps that end their intervals to the starts."""
    ends, energies = readings.timestamps.astype(np.int64), readings.values if is_energy else None
    step = shortest_step_seconds(readings.moments()) or file_step
    if not step:
        return readings
    stated = np.zeros_like(ends) if readings.span_seconds is None else readings.span_seconds
    findings = list(readings.findings)
    if step > DAY_SECONDS:
        starts, spans = bill_periods(ends, energies, stated, step)
        if not stated.all():
            message = (
                "Each date ends a period that starts at the date before, and the first was given the usual length. "
                "Set `stamps` if that is wrong."
            )
            findings.append(Finding(code="stamps_end_interval", message=message, fields=["stamps"]))
    else:
        is_dated_day = (
            (stated == DAY_SECONDS) & (ends % DAY_SECONDS == 0) & ~stated.all()
        )  # a total with no time of day
        ends, spans = whole_ends(ends, step), stated.copy()
        if not stated.all():
            at = stated == 0
            spans[at] = infer_spans(-readings.moments()[at], None if energies is None else energies[at], step)
        starts = np.where(is_dated_day, ends, starts_from_ends(ends, spans, clock))
        spans = None if readings.span_seconds is None and (spans == step).all() else spans
    moved = replace(readings, timestamps=starts.astype("datetime64[s]"), span_seconds=spans, findings=findings)
    if readings.utc_offset_seconds is None:
        return moved
    # A day starts on the clock on which the day before ended.
    order = np.argsort(ends)
    before = order[np.searchsorted(ends[order], starts).clip(max=len(ends) - 1)]
    follows = (ends[before] == starts) & (ends - starts >= DAY_SECONDS)
    return replace(
        moved, utc_offset_seconds=readings.utc_offset_seconds[np.where(follows, before, np.arange(len(ends)))]
    )


def without_blanks_between(readings: Readings, has_siblings: bool) -> Readings:
    """An hourly sum in a table of quarter-hours has a step of its own."""
    known = ~np.isnan(readings.values)
    fewest = FEWEST_AT_LONGER_STEP if has_siblings else FEWEST_ALONE_AT_LONGER_STEP
    if not fewest <= known.sum() <= len(known) / 2 + 1:
        return readings
    seconds = readings.timestamps.astype(np.int64)
    step = infer_step_seconds(seconds[known])
    if not infer_step_seconds(seconds) < step <= DAY_SECONDS or np.ptp(seconds[known] % step):
        return readings
    message = "This channel has a longer step than the rows of the file, so its blanks between are no gaps."
    findings = [*readings.findings, Finding(code="longer_step", message=message)]
    return replace(readings.take(known), span_seconds=None, findings=findings)


def without_grand_total(readings: Readings) -> Readings:
    """A row that spans all the others only adds up what the file has, so it says nothing of the gaps."""
    spans = readings.span_seconds
    if spans is None or spans.max() <= DAY_SECONDS + HOUR_SECONDS:
        return readings
    starts = readings.moments()
    is_total = (starts == starts.min()) & (starts + spans >= starts.max()) & (spans > 2 * np.median(spans))
    if not is_total.any():
        return readings
    finding = Finding(code="rows_skipped", message="A row that spans the whole series was left out as a total.")
    return replace(readings.take(~is_total), findings=[*readings.findings, finding])


def _from_lengths(seconds: IntArray, lengths: FloatArray) -> IntArray | None:
    """A length may be in any unit, and is believed if most then reach from one stamp to another."""
    before, after = _spacings(seconds)
    for unit in LENGTH_UNITS:
        spans: IntArray = np.rint(lengths.astype(float) * unit).clip(max=_LONGEST_SPAN_SECONDS).astype(np.int64)
        reaches = np.minimum(np.abs(spans - before), np.abs(spans - after)) < DRIFT_SHARE * spans
        if 2 * reaches.sum() > np.count_nonzero(spans):
            return spans
    return None


def _spacings(times: IntArray) -> tuple[IntArray, IntArray]:
    """From the stamp before each, and to the one after; 0 at either end."""
    distinct, which = np.unique(times, return_inverse=True)
    return np.diff(distinct, prepend=distinct[0])[which], np.diff(distinct, append=distinct[-1])[which]

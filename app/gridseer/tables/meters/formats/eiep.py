"""New Zealand's Electricity Information Exchange Protocols. An HDR row is followed by a DET row for each reading.

EIEP3 has numbered half-hours, and passes between participants. EIEP13A has any periods, and is what consumers get.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gridseer.columns.cells import shown
from gridseer.columns.dates import read_dates
from gridseer.findings import Finding
from gridseer.readings import Quality, Readings
from gridseer.tables.meters.formats.fields import Row, incomplete, listing, not_valid, quantity, read_as
from gridseer.tables.meters.formats.gather import Entry, EntryChannel, gathered
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.clock import Clock, resolve_stamps
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS

ZONE = "Pacific/Auckland"
STANDARD_OFFSET_SECONDS = 12 * HOUR_SECONDS
TRADING_PERIOD_SECONDS = 30 * MINUTE_SECONDS

_CLOCK = Clock(ZONE)
_DAY_AND_TIME = re.compile(r"(\S+)(?: (\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\.?)?)?", re.IGNORECASE)
_QUALITIES = dict.fromkeys(["F", "RD"], Quality.MEASURED) | dict.fromkeys(["E", "ES"], Quality.ESTIMATED)
_FLOWS = ("X", "I")  # extraction from the network, and injection into it
_MOST_REGISTERS_JOINED = 12

Detail = Callable[[Row], list[tuple[EntryChannel, Entry]]]


def starts_eiep3(row: Row) -> bool:
    return (row.record_type, row[1].upper()) == ("HDR", "ICPHH")


def starts_eiep13a(row: Row) -> bool:
    is_detail = row.record_type == "DET" and row[6] in _FLOWS and row[11] in ("RD", "ES")
    return (row.record_type, row[1].upper()) == ("HDR", "ICPCONS") or is_detail


def read_eiep3(rows: Iterable[Row], findings: list[Finding]) -> Iterator[Stretch]:
    return _read("EIEP3", rows, _half_hour, 9, findings)


def read_eiep13a(rows: Iterable[Row], findings: list[Finding]) -> Iterator[Stretch]:
    return _read("EIEP13A", rows, _read_period, 8, findings)


def _read(name: str, rows: Iterable[Row], detail: Detail, count_at: int, findings: list[Finding]) -> Iterator[Stretch]:
    findings.append(read_as(name, "in New Zealand time"))
    joined: dict[tuple[str, str], str] = {}
    for batch in gathered(_entries(name, rows, detail, count_at, findings)):
        stretches = [_on_local_clock(stretch) if stretch.utc_offset_seconds is None else stretch for stretch in batch]
        _join_registers(stretches, joined)
        yield from (replace(stretch, channel=joined[stretch.meter, stretch.channel]) for stretch in stretches)
    shared = (f"{meter} {channel}" for (meter, own), channel in joined.items() if channel != own)
    findings += listing("tariffs_joined", "Registers that take turns were read as one channel", shared)


def _entries(
    name: str, rows: Iterable[Row], detail: Detail, count_at: int, findings: list[Finding]
) -> Iterator[tuple[EntryChannel, Entry]]:
    announced = found = 0
    rejected: list[str] = []
    for row in rows:
        try:
            if row.record_type == "HDR":
                announced += int(row[count_at]) if row[count_at].isdecimal() else 0
            elif row.record_type == "DET":
                found += 1
                entries = detail(row)
                yield from entries
                if not entries:
                    rejected.append(f"{row[2]} (response {row[3]})")
            elif row.record_type != "DES":  # the names of the fields
                raise ValueError(f"{shown(row[0])} can't start a row")
        except ValueError as error:
            raise not_valid(name, f"Row {row.number}", error) from None
    if announced and announced != found:
        findings.append(incomplete(f"its header announces {announced:,} DET rows, and it has {found:,}"))
    findings += listing("rows_skipped", "The retailer sent no readings for", rejected)


def _half_hour(row: Row) -> list[tuple[EntryChannel, Entry]]:
    """Trading periods count the time since midnight, so a day has 46, 48 or 50."""
    icp, stream, status, day, period, active, reactive, apparent, flow, stream_type = (row[at] for at in range(1, 11))
    periods = _trading_periods(_midnight(day))
    if not (period.isdecimal() and 1 <= int(period) <= len(periods)):
        raise ValueError(f"{shown(period)} is not one of the {len(periods)} trading periods of {day}")
    start, offset = periods[int(period) - 1]
    entry = Entry(start, TRADING_PERIOD_SECONDS, 0, offset, _quality(status))
    source = EntryChannel(icp, _channel(flow, stream, stream_type), "kWh", "interval")
    return _quantities(source, entry, active, {"kvarh": reactive, "kVAh": apparent})


def _read_period(row: Row) -> list[tuple[EntryChannel, Entry]]:
    icp, response, clock, serial, flow, register, hours, start, end, status, active, reactive = (
        row[at] for at in range(2, 14)
    )
    if response.strip("0") and not start:
        return []
    first = _moment(start)
    span = _moment(end) - first
    entry = Entry(first, span, 0, STANDARD_OFFSET_SECONDS, _quality(status))
    is_standard_time = clock.upper() == "NZST"
    if span <= (0 if is_standard_time else -HOUR_SECONDS):
        raise ValueError(f"its period ends at {end}, which is not after its start")
    source = EntryChannel(
        icp, _channel(flow, serial, register + hours), "kWh", "interval", has_offsets=is_standard_time
    )
    return _quantities(source, entry, active, {"kvarh": reactive})


def _quantities(
    source: EntryChannel, entry: Entry, active: str, others: dict[str, str]
) -> list[tuple[EntryChannel, Entry]]:
    entries = [(source, entry._replace(value=quantity(active)))]
    for unit, text in others.items():
        if text:
            own = source._replace(channel=f"{source.channel} {unit}", unit=unit)
            entries.append((own, entry._replace(value=quantity(text))))
    return entries


def _channel(flow: str, *names: str) -> str:
    if flow.upper() not in _FLOWS:
        raise ValueError(f"{shown(flow)} stands where the flow direction, X or I, should")
    return " ".join(filter(None, (flow.upper(), *names)))


def _quality(status: str) -> Quality:
    if status.upper() not in _QUALITIES:
        raise ValueError(f"{shown(status)} is no read status")
    return _QUALITIES[status.upper()]


@lru_cache(maxsize=4096)
def _midnight(day: str) -> int:
    (time,) = read_dates([day], True).times
    if np.isnat(time):
        raise ValueError(f"{shown(day)} is no date written DD/MM/YYYY")
    return int(time.astype("datetime64[D]").astype(np.int64)) * DAY_SECONDS


def _moment(text: str) -> int:
    """To the nearest minute: periods start one second after the last one ended, or end one second early."""
    found = _DAY_AND_TIME.fullmatch(text)
    if not found:
        raise ValueError(f"{shown(text)} is no date and time")
    hours, minutes, seconds = (int(part or 0) for part in found.groups()[1:4])
    if found[5]:
        hours = hours % 12 + (12 if found[5].lower() == "p" else 0)
    return _midnight(found[1]) + hours * HOUR_SECONDS + (minutes + round(seconds / MINUTE_SECONDS)) * MINUTE_SECONDS


@lru_cache(maxsize=512)
def _trading_periods(midnight: int) -> list[tuple[int, int]]:
    """Each period's start on the clock, and its UTC offset."""
    first, end = _CLOCK.passes(np.array([midnight, midnight + DAY_SECONDS]))[0]
    instants = np.arange(first, end, TRADING_PERIOD_SECONDS)
    offsets = _CLOCK.offsets(instants)
    return list(zip((instants + offsets).tolist(), offsets.tolist(), strict=True))


def _on_local_clock(stretch: Stretch) -> Stretch:
    """The hour that comes twice in April is told by the order of the rows, or by a lone period's end."""
    stamps = resolve_stamps(Readings(stretch.meter, stretch.starts, stretch.values), ZONE)
    wall, on_the_clock = stretch.starts.astype(np.int64), np.asarray(stretch.span_seconds)
    first_end, last_end, _ = _CLOCK.passes(wall + on_the_clock)
    # A period that ends as the clocks go back may be written as ending at 03:00 or at 02:00.
    is_short = (on_the_clock > 0) & (on_the_clock <= HOUR_SECONDS)
    first_start, last_start, _ = _CLOCK.passes(wall)
    is_second_pass = is_short & (first_start != last_start) & (first_end == last_end)
    instants = np.where(is_second_pass & ~np.isin(last_start, stamps.instants), last_start, stamps.instants)
    spans = np.where(is_short, on_the_clock, np.where(first_end > instants, first_end, last_end) - instants)
    if (spans <= 0).any():
        raise not_valid("EIEP13A", f"The period from {stretch.starts[spans.argmin()]}", "it ends before it starts")
    offsets = stamps.clock.offsets(instants)
    starts = (instants + offsets).astype("datetime64[s]")
    return replace(stretch, starts=starts, span_seconds=spans, utc_offset_seconds=offsets, findings=stamps.findings)


def _join_registers(stretches: list[Stretch], joined: dict[tuple[str, str], str]) -> None:
    """Give each new channel its name: that of the ones that it takes turns with, if there are any.

    A night register has no rows by day, nor an old meter after its exchange. Filling those would count energy twice.
    """
    families: dict[tuple[str, str, str], list[list[Stretch]]] = {}
    for stretch in stretches:
        if (stretch.meter, stretch.channel) in joined:
            continue
        groups = families.setdefault((stretch.meter, stretch.channel[0], stretch.unit), [])
        open_groups = (group for group in groups[:_MOST_REGISTERS_JOINED] if len(group) < _MOST_REGISTERS_JOINED)
        group = next((group for group in open_groups if not any(_overlap(stretch, other) for other in group)), None)
        if group is None:
            groups.append([stretch])
        else:
            group.append(stretch)
    for group in (group for groups in families.values() for group in groups):
        name = " + ".join(dict.fromkeys(stretch.channel for stretch in group))
        joined.update({(stretch.meter, stretch.channel): name for stretch in group})


def _overlap(one: Stretch, other: Stretch) -> bool:
    order = np.argsort(other.starts)
    other_starts = other.starts[order].astype(np.int64) - np.asarray(other.utc_offset_seconds)[order]
    other_ends = np.sort(other_starts + np.asarray(other.span_seconds)[order])
    starts = one.starts.astype(np.int64) - np.asarray(one.utc_offset_seconds)
    begun = np.searchsorted(np.sort(other_starts), starts + one.span_seconds)
    return bool((begun > np.searchsorted(other_ends, starts, "right")).any())

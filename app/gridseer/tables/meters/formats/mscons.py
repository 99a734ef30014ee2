"""MSCONS, the EDIFACT message for metered consumption, as the German, Austrian, Swiss and Nordic markets use it.

LOC names a metering point, LIN or PIA a channel, and each QTY is a reading, which the DTM segments after it date.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality
from gridseer.tables.meters.formats.edifact import Segment, segments_of
from gridseer.tables.meters.formats.fields import (
    check_filler,
    compact_time,
    incomplete,
    kind_in,
    listing,
    not_valid,
    quantity,
    read_as,
)
from gridseer.tables.meters.formats.gather import Entry, EntryChannel, stretches_of, without_clock_jumps
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.units import HOUR_SECONDS, MINUTE_SECONDS

# Qualifiers of QTY.
_TRUE = ("220", "136", "46", "79", "86", "87", "88", "194")
_SUBSTITUTE, _UNUSABLE, _YEARLY_FORECAST = "67", "20", "31"
_ESTIMATES = (_SUBSTITUTE, "99", "187", "201", "Z18")
# Qualifiers of DTM.
_START, _END, _PERIOD, _STEP, _UTC_OFFSET = "163", "164", "324", "672", "ZZZ"
_READ_AT, _WRITTEN = ("7", "9", "367", "368"), ("137", "293")

_METERING_POINTS = ("172", "90", "237", "17E")
_CANCELLATION = "1"
_UNITS = {"KWH": "kWh", "MWH": "MWh", "WHR": "Wh", "KWT": "kW", "MAW": "MW", "K3": "kvarh", "KVR": "kvar", "MTQ": "m3"}
# An electricity code, 1-b:c.d.e. c is the quantity; d is 8 for a dial, and 4 to 6 for a mean or highest power.
_OBIS = re.compile(r"1-\d+:(\d+)\.(\d+)\.\d+")
_OBIS_ACTIVE, _OBIS_REACTIVE, _OBIS_POWER, _OBIS_DIAL = ("1", "2"), tuple("345678"), tuple("456"), "8"
_TIME = re.compile(r"(\d{8,14})([+-]\d\d?)?")


class _Time(NamedTuple):
    wall: int
    offset: int | None

    @property
    def instant(self) -> int:
        return self.wall - (self.offset or 0)


@dataclass
class _Message:
    """What holds for the readings that follow."""

    is_cancelled: bool = False
    offset: int | None = None
    updated: int = 0
    meter: str = ""
    channel: str = ""
    unit: str = ""
    times: dict[str, _Time] = field(default_factory=dict)  # of the whole metering point
    step_seconds: int = 0
    position: int = 0  # of the next reading in its channel


@dataclass
class _MsconsNotes:
    left_out: dict[str, None] = field(default_factory=dict)
    qualifiers: dict[str, None] = field(default_factory=dict)
    open_messages: int = 0


def is_start(text: str) -> bool:
    return text.startswith(("UNA", "UNB", "UNH")) and re.search(r"UNH.{1,40}\WMSCONS\W", text, re.DOTALL) is not None


def read_mscons(blocks: Iterator[str], findings: list[Finding]) -> Iterator[Stretch]:
    findings.append(read_as("MSCONS", "with its times as written"))
    noticed = _MsconsNotes()
    yield from map(without_clock_jumps, stretches_of(_entries(segments_of(blocks), noticed)))
    if noticed.open_messages:
        findings.append(incomplete("a message has no UNT segment"))
    findings += listing("rows_skipped", "Cancellations and yearly forecasts were left out", noticed.left_out)
    findings += listing("unknown_status", "Readings with these QTY qualifiers are suspect", noticed.qualifiers)


def _entries(segments: Iterator[Segment], noticed: _MsconsNotes) -> Iterator[tuple[EntryChannel, Entry]]:
    message, count = _Message(), 0
    reading: Segment | None = None
    times: dict[str, _Time] = {}
    for segment in segments:
        check_filler(segment.number, count, "segments")
        try:
            if reading and segment.tag == "DTM":
                times |= _times(segment, message)
                continue
            if reading and segment.tag != "STS":
                yield from _reading(reading, times, message, noticed)
                reading, count = None, count + 1
            if segment.tag == "QTY":
                reading, times = segment, {}
            elif segment.tag == "UNH":
                message = _Message()
                noticed.open_messages += 1
            elif segment.tag == "UNT":
                noticed.open_messages -= 1
            else:
                _follow(segment, message)
        except ValueError as error:
            raise not_valid("MSCONS", f"Segment {(reading or segment).number}", error) from None
    if reading and _END in times:  # the file was cut short, but after the whole of this reading
        yield from _reading(reading, times, message, noticed)


def _follow(segment: Segment, message: _Message) -> None:
    match segment.tag, segment.text(1):
        case "BGM", _:
            message.is_cancelled = segment.text(3) == _CANCELLATION
        case "LOC", qualifier if qualifier in _METERING_POINTS:
            message.meter = segment.text(2) or segment.text(2, 3)
            message.times, message.channel, message.position = {}, "", 0
        case "LIN", _:
            message.channel, message.unit, message.position = segment.text(3) or segment.text(1), "", 0
        case "PIA", "5":
            message.channel = segment.text(2)
            if re.fullmatch(r"\d+-\d+", message.channel):  # the colon of the OBIS code was not released
                message.channel += f":{segment.text(2, 1)}"
            message.unit = next((part for part in segment.elements[-1][-1:] if part in _UNITS), message.unit)
        case "MEA", "AAZ":
            message.unit = segment.text(3)
        case "DTM", qualifier if qualifier == _UTC_OFFSET:
            message.offset = int(segment.text(1, 1)) * HOUR_SECONDS
        case "DTM", qualifier if qualifier == _STEP:
            unit_seconds = HOUR_SECONDS if segment.text(1, 2) == "805" else MINUTE_SECONDS
            message.step_seconds = int(segment.text(1, 1)) * unit_seconds
        case "DTM", qualifier if qualifier in _WRITTEN:
            message.updated = _time(segment.text(1, 1), message).instant
        case "DTM", _:
            message.times |= _times(segment, message)


def _times(segment: Segment, message: _Message) -> dict[str, _Time]:
    qualifier, text = segment.text(1), segment.text(1, 1)
    if qualifier == _PERIOD:
        start, end = text.split("-") if text.count("-") == 1 else (text[: len(text) // 2], text[len(text) // 2 :])
        return {_START: _time(start, message), _END: _time(end, message)}
    return {qualifier: _time(text, message)} if qualifier in (_START, _END, *_READ_AT) else {}


def _time(text: str, message: _Message) -> _Time:
    found = _TIME.fullmatch(text)
    if not found:
        raise ValueError(f"{shown(text)} is no date or time")
    return _Time(compact_time(found[1]), int(found[2]) * HOUR_SECONDS if found[2] else message.offset)


def _reading(
    segment: Segment, times: dict[str, _Time], message: _Message, noticed: _MsconsNotes
) -> Iterator[tuple[EntryChannel, Entry]]:
    qualifier, position = segment.text(1), message.position
    message.position += 1
    if message.is_cancelled or qualifier == _YEARLY_FORECAST:
        noticed.left_out[f"{message.meter} {message.channel}"] = None
        return
    unit, kind = _unit_and_kind(segment.text(1, 2) or message.unit, message.channel)
    if kind == "register":
        start, span = _moment_of_read(times or message.times), 0
    else:
        start, span = _period(times, message, position)
    quality = Quality.ESTIMATED if qualifier in _ESTIMATES else Quality.MEASURED
    if qualifier not in (*_TRUE, *_ESTIMATES, _UNUSABLE):
        quality, noticed.qualifiers[qualifier] = Quality.SUSPECT, None
    value = math.nan if qualifier == _UNUSABLE else quantity(segment.text(1, 1).replace(",", "."))
    source = EntryChannel(message.meter or "meter", message.channel, unit, kind, has_offsets=start.offset is not None)
    yield source, Entry(start.wall, span, value, start.offset or 0, quality, qualifier == _SUBSTITUTE, message.updated)


def _unit_and_kind(code: str, channel: str) -> tuple[str, Kind]:
    """Where no unit is stated, the OBIS code implies it."""
    obis = _OBIS.match(channel)
    measured, processing = obis.groups() if obis else ("", "")
    implied = "kW" if measured in _OBIS_ACTIVE else "kvar" if measured in _OBIS_REACTIVE else ""
    if implied and processing not in _OBIS_POWER:
        implied += "h"
    unit = _UNITS.get(code, code) or implied
    return unit, "register" if processing == _OBIS_DIAL else kind_in(unit)


def _moment_of_read(times: dict[str, _Time]) -> _Time:
    for qualifier in (*_READ_AT, _END, _START):
        if qualifier in times:
            return times[qualifier]
    raise ValueError("its reading has no time")


def _period(times: dict[str, _Time], message: _Message, position: int) -> tuple[_Time, int]:
    """A reading's own times, or else its place in a series with a stated step, or else its metering point's period."""
    if _START not in times and _START in message.times and message.step_seconds:
        first = message.times[_START]
        return first._replace(wall=first.wall + position * message.step_seconds), message.step_seconds
    if not times and position == 0:
        times = message.times
    if _START not in times or (_END not in times and not message.step_seconds):
        raise ValueError("its reading has no start and end")
    span = times[_END].instant - times[_START].instant if _END in times else message.step_seconds
    if span <= 0 and times[_START].offset is None:  # local time, as the clocks go back
        span += HOUR_SECONDS
    return times[_START], span

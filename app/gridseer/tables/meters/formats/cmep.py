"""CMEP, the California Metering Exchange Protocol. A MEPMD01 row has a time, a flag and a value for each reading."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

import pandas as pd

from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.readings import Quality
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.formats.fields import (
    Row,
    compact_time,
    kind_in,
    listing,
    not_valid,
    quantity,
    read_as,
    update_time,
)
from gridseer.tables.meters.formats.gather import Entry, EntryChannel, stretches_of
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.clock import wall_seconds
from gridseer.timeline.units import DAY_SECONDS, EPOCH, HOUR_SECONDS, MINUTE_SECONDS

_SENDERS_CUSTOMER, _RECEIVERS_CUSTOMER, _WRITTEN, _METER, _PURPOSE = 3, 5, 6, 7, 8
_UNITS, _CONSTANT, _INTERVAL, _COUNT, _READINGS = 10, 11, 12, 13, 14
_RECORD_TYPE = re.compile(r"MEP[A-Z]{2}\d\d|MLA\d\d")
_COMMODITIES = ("E", "G", "W", "S")
_VOLUMES = {"CF": "cf", "CCF": "ccf", "MCF": "mcf", "GAL": "gal", "KGAL": "kgal", "THERM": "therm", "PULSE": "pulses"}
# R is raw, N no value, E an estimate and A an adjustment. Status bits may follow, which are 0 if all is well.
_QUALITIES = dict.fromkeys(["", "R", "N"], Quality.MEASURED) | dict.fromkeys("EA", Quality.ESTIMATED)
_PURPOSES_WITHOUT_READINGS = ("SUMMARY", "TEMPLATE")


@dataclass
class _CmepNotes:
    left_out: dict[str, None] = field(default_factory=dict)
    flags: dict[str, None] = field(default_factory=dict)
    constants: dict[str, None] = field(default_factory=dict)


def is_start(row: Row) -> bool:
    return bool(_RECORD_TYPE.fullmatch(row.record_type)) and row[1].isdigit()


def read_cmep(rows: Iterable[Row], findings: list[Finding]) -> Iterator[Stretch]:
    findings.append(read_as("CMEP", "whose times are in UTC and end their intervals"))
    noticed = _CmepNotes()
    yield from stretches_of(_entries(rows, noticed))
    findings += listing("rows_skipped", "Records that hold no readings of their own were left out", noticed.left_out)
    findings += listing("unknown_status", "Readings with these flags are suspect", noticed.flags)
    findings += listing("constant_applied", "Values were multiplied by their calculation constant", noticed.constants)


def _entries(rows: Iterable[Row], noticed: _CmepNotes) -> Iterator[tuple[EntryChannel, Entry]]:
    for row in rows:
        try:
            if not _RECORD_TYPE.fullmatch(row.record_type):
                raise ValueError(f"{shown(row[0])} is no record type")
            if row.record_type != "MEPMD01":
                noticed.left_out[row.record_type] = None
                continue
            if row[_PURPOSE] in _COMMODITIES:  # the first version of the record has no meter id
                row.cells.insert(_METER, "")
            source = _source(row)
            if source is None or row[_PURPOSE].upper() in _PURPOSES_WITHOUT_READINGS:
                noticed.left_out[f"{row[_PURPOSE]} {row[_UNITS]}"] = None
            else:
                yield from ((source, entry) for entry in _readings(row, source, noticed))
        except (ValueError, OverflowError) as error:
            raise not_valid("CMEP", f"Row {row.number}", error) from None


def _source(row: Row) -> EntryChannel | None:
    """Units name the channel too: GKWH is generated energy, and KWHREG the dial of KWH."""
    units = row[_UNITS].upper()
    channel = units.replace("REG", "")
    energy = re.search(r"[KM]?(?:VAR|VA|W)H|[KM](?:VAR|VA|W)", channel)
    unit = unit_in(energy[0]) if energy else _VOLUMES.get(channel)
    if not unit:
        return None
    meter = row[_METER] or row[_SENDERS_CUSTOMER] or row[_RECEIVERS_CUSTOMER] or "meter"
    is_dial = "REG" in units and kind_in(unit) == "interval"
    return EntryChannel(meter, channel, unit, "register" if is_dial else kind_in(unit))


def _readings(row: Row, source: EntryChannel, noticed: _CmepNotes) -> Iterator[Entry]:
    constant, updated = quantity(row[_CONSTANT] or "1"), update_time(row[_WRITTEN])
    if not constant > 0:
        raise ValueError(f"{shown(row[_CONSTANT])} is no calculation constant")
    if constant != 1:
        noticed.constants[f"{source.meter} {row[_UNITS]} x {constant:g}"] = None
    months, seconds = _interval(row[_INTERVAL])
    if source.kind != "register" and not (months or seconds):
        raise ValueError("it states no interval length")
    end = 0
    for at in _places(row):
        if not (row[at] or end):
            raise ValueError("its first reading has no time")
        end = compact_time(row[at]) if row[at] else _moved(end, months, seconds)
        start = end if source.kind == "register" else _moved(end, -months, -seconds)
        flag = row[at + 1].upper()
        is_known = flag[:1] in _QUALITIES and (flag[:1] != "R" or not flag[1:].strip("0 "))
        if not is_known:
            noticed.flags[flag] = None
        value = math.nan if flag.startswith("N") else quantity(row[at + 2]) * constant
        yield Entry(start, end - start, value, 0, _QUALITIES[flag[:1]] if is_known else Quality.SUSPECT, False, updated)


def _places(row: Row) -> range:
    """Where each reading's three fields begin. A checksum, such as H1A2B, may follow the last."""
    if not row[_COUNT].isdecimal():
        raise ValueError(f"{shown(row[_COUNT])} is no count of readings")
    places = range(_READINGS, _READINGS + 3 * int(row[_COUNT]), 3)
    has_fewer = bool(places) and not any(row[places[-1] + offset] for offset in range(3))
    has_more = bool(row[places.stop + 1] or row[places.stop + 2])
    if has_fewer or has_more:
        raise ValueError(f"it doesn't hold the {row[_COUNT]} readings that it announces")
    return places


def _interval(text: str) -> tuple[int, int]:
    """Months and further seconds, from MMDDHHMM. A spreadsheet drops its leading zeros."""
    found = re.fullmatch(r"(\d\d)(\d\d)(\d\d)(\d\d)", text.zfill(8))
    if not found:
        raise ValueError(f"{shown(text)} is no interval length")
    months, days, hours, minutes = map(int, found.groups())
    return months, days * DAY_SECONDS + hours * HOUR_SECONDS + minutes * MINUTE_SECONDS


def _moved(moment: int, months: int, seconds: int) -> int:
    if months:
        moment = wall_seconds(EPOCH + timedelta(seconds=moment) + pd.DateOffset(months=months))
    return moment + seconds

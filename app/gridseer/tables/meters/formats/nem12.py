"""NEM12, Australia's interval format (AEMO's Meter Data File Format).

A 200 row opens a stream, a 300 row holds one of its days, and 400 rows mark the parts of that day.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.readings import Quality
from gridseer.tables.meters.decode.units import unit_in
from gridseer.tables.meters.formats.fields import (
    Row,
    compact_time,
    incomplete,
    listing,
    not_valid,
    quantity,
    read_as,
    update_time,
)
from gridseer.tables.meters.formats.nem12_streams import MARKET_OFFSET_SECONDS, Stream, StreamDay, Streams
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

INTERVAL_MINUTES = (1, 5, 10, 15, 30, 60)
POWER_OUTAGE = "79"  # a reason code
# Actual, null, forward estimate, substitute and final substitute.
QUALITIES = {"A": Quality.MEASURED, "N": Quality.MEASURED} | dict.fromkeys("ESF", Quality.ESTIMATED)

OTHER_QUANTITIES = ("V", "KV", "A", "KA", "PF")

_OTHER_SUFFIXES = tuple("GHMVWYZ")  # power factor, volts and the like
_RECORD_TYPES = ("100", "200", "300", "400", "500", "900")
_MOST_FIELDS = 1500
_METHOD = re.compile(r"[AEFNSV](?:\d\d)?", re.IGNORECASE)


def is_start(row: Row) -> bool:
    """Portals leave out the 100 row."""
    has_stream_fields = re.fullmatch(r"[A-Za-z]\w", row[4]) and row[7].isalpha() and row[8].isdigit()
    return (row[0], row[1].upper()) == ("100", "NEM12") or (row[0] == "200" and bool(has_stream_fields))


def read_nem12(rows: Iterable[Row], findings: list[Finding]) -> Iterator[Stretch]:
    findings.append(read_as("NEM12", "in market time (UTC+10)"))
    streams = Streams()
    unmarked: list[str] = []
    left_out: dict[str, None] = {}
    for day in _days(rows, findings):
        name = f"{day.stream.nmi} {day.stream.suffix}"
        if (day.quality == Quality.SUSPECT).any():
            unmarked.append(f"{name} {np.datetime64(day.start, 's').astype('datetime64[D]')}")
        if _is_energy_or_power(day.stream):
            yield from streams.add(day)
        else:
            left_out[f"{name} ({day.stream.unit})"] = None
    yield from streams.finish(findings)
    findings += listing("quality_unstated", "Intervals flagged V that no 400 row marks are suspect, on", unmarked)
    findings += listing("channels_left_out", "Streams of neither energy nor power were left out", left_out)


def _is_energy_or_power(stream: Stream) -> bool:
    if not stream.unit:
        return not stream.suffix.startswith(_OTHER_SUFFIXES)
    return stream.unit.upper() not in OTHER_QUANTITIES


def _days(rows: Iterable[Row], findings: list[Finding]) -> Iterator[StreamDay]:
    stream: Stream | None = None
    day: StreamDay | None = None
    written, record_type = 0, ""
    for row in _unwrapped(rows):
        record_type = row.record_type
        if day and record_type != "400":
            yield day
            day = None
        try:
            match record_type:
                case "100":
                    written = update_time(row[2], MARKET_OFFSET_SECONDS)
                case "200":
                    stream = _stream(row)
                case "300" if stream:
                    day = _day(row, stream, written)
                case "400" if day:
                    _mark(day, _intervals(row, len(day.values)), row[3], row[4])
                case "500" | "900":
                    pass
                case _:
                    raise ValueError(f"{shown(row[0])} can't start a row here")
        except ValueError as error:
            raise not_valid("NEM12", f"Row {row.number}", error) from None
    if day:
        yield day
    if record_type != "900":
        findings.append(incomplete("it doesn't end with a 900 row"))


def _unwrapped(rows: Iterable[Row]) -> Iterator[Row]:
    """Join a 300 row that an editor has broken after a comma, as in one of AEMO's own examples."""
    broken: Row | None = None
    for row in rows:
        if broken and row.record_type in _RECORD_TYPES:
            yield broken
        elif broken:
            row = Row(broken.number, [*broken.cells[: broken.length], *row.cells])
        is_unfinished = row.record_type == "300" and len(row.cells) < _MOST_FIELDS
        broken = row if is_unfinished and not any(map(_METHOD.fullmatch, map(str, reversed(row.cells)))) else None
        if not broken:
            yield row
    if broken:
        yield broken


def _stream(row: Row) -> Stream:
    if not row[1] or not row[4]:
        raise ValueError("it names no NMI or no suffix")
    if quantity(row[8]) not in INTERVAL_MINUTES:
        raise ValueError(f"{shown(row[8])} is no interval length in minutes")
    return Stream(
        nmi=row[1],
        configuration=frozenset(re.findall("..", row[2].upper())),
        suffix=row[4].upper(),
        serial=row[6],
        unit=stated_unit(row[7]),
        step_seconds=int(quantity(row[8])) * MINUTE_SECONDS,
    )


def stated_unit(text: str) -> str:
    if text and not unit_in(text) and text.upper() not in OTHER_QUANTITIES:
        raise ValueError(f"{shown(text)} is no unit of measure")
    return unit_in(text) or text


def _day(row: Row, stream: Stream, written: int) -> StreamDay:
    count = DAY_SECONDS // stream.step_seconds
    flag_at = 2 + count
    if not _METHOD.fullmatch(row[flag_at]):
        raise ValueError(f"a quality flag should follow {count} readings, as its 200 row has it")
    day = StreamDay(
        stream=stream,
        start=compact_time(row[1]) // DAY_SECONDS * DAY_SECONDS,
        values=np.array([quantity(str(cell)) for cell in row.cells[2:flag_at]]),
        quality=np.full(count, Quality.SUSPECT, np.uint8),  # until a flag says otherwise
        final=np.zeros(count, bool),
        power_cut=np.zeros(count, bool),
        updated=update_time(row[flag_at + 3], MARKET_OFFSET_SECONDS) or written,
    )
    if row[flag_at].upper() != "V":
        _mark(day, slice(None), row[flag_at], row[flag_at + 1])
    return day


def _intervals(row: Row, count: int) -> slice:
    if not (row[1].isdecimal() and row[2].isdecimal() and 1 <= int(row[1]) <= int(row[2]) <= count):
        raise ValueError(f"intervals {row[1]} to {row[2]} are not among its day's {count}")
    return slice(int(row[1]) - 1, int(row[2]))


def _mark(day: StreamDay, intervals: slice, method: str, reason: str) -> None:
    flag = method[:1].upper()
    if flag not in QUALITIES:
        raise ValueError(f"{shown(method)} stands where a quality flag should")
    day.quality[intervals] = QUALITIES[flag]
    day.final[intervals] = flag == "F"
    day.power_cut[intervals] = reason.lstrip("0") == POWER_OUTAGE
    if flag == "N":  # null data is written as zeros
        day.values[intervals] = np.nan

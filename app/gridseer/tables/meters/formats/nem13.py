"""NEM13, Australia's format for meters that are read now and then (AEMO's Meter Data File Format).

A 250 row has a register's last two reads and the energy between them, so a file gives registers and intervals.
"""

from collections.abc import Iterable, Iterator

from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.readings import Quality
from gridseer.tables.meters.formats.fields import (
    Row,
    compact_time,
    incomplete,
    kind_in,
    listing,
    not_valid,
    quantity,
    read_as,
    update_time,
)
from gridseer.tables.meters.formats.gather import Entry, EntryChannel, stretches_of
from gridseer.tables.meters.formats.nem12 import OTHER_QUANTITIES, QUALITIES, stated_unit
from gridseer.tables.meters.formats.nem12_streams import MARKET_OFFSET_SECONDS
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.units import DAY_SECONDS

_NMI, _SUFFIX, _DIRECTION, _PREVIOUS, _CURRENT, _QUANTITY, _UNIT, _UPDATED = 1, 4, 7, 8, 13, 18, 19, 21
_MULTIPLIER_TOLERANCE = 1e-3


def is_start(row: Row) -> bool:
    has_read_fields = row[_DIRECTION] in ("E", "I") and row[_PREVIOUS + 1].isdigit() and row[_UNIT].isalpha()
    return (row[0], row[1].upper()) == ("100", "NEM13") or (row[0] == "250" and has_read_fields)


def read_nem13(rows: Iterable[Row], findings: list[Finding]) -> Iterator[Stretch]:
    findings.append(read_as("NEM13", "in market time (UTC+10)"))
    return stretches_of(_entries(rows, findings))


def _entries(rows: Iterable[Row], findings: list[Finding]) -> Iterator[tuple[EntryChannel, Entry]]:
    left_out: dict[str, None] = {}
    last_reads: dict[EntryChannel, Entry] = {}
    record_type = ""
    for row in rows:
        record_type = row.record_type
        try:
            if record_type == "250" and row[_UNIT].upper() not in OTHER_QUANTITIES:
                yield from _period(row, last_reads)
            elif record_type == "250":
                left_out[f"{row[_NMI]} {row[_SUFFIX]} ({row[_UNIT]})"] = None
            elif record_type not in ("100", "550", "900"):
                raise ValueError(f"{shown(row[0])} can't start a row")
        except ValueError as error:
            raise not_valid("NEM13", f"Row {row.number}", error) from None
    if record_type != "900":
        findings.append(incomplete("it doesn't end with a 900 row"))
    findings += listing("channels_left_out", "Registers of neither energy nor power were left out", left_out)


def _period(row: Row, last_reads: dict[EntryChannel, Entry]) -> Iterator[tuple[EntryChannel, Entry]]:
    previous, current = _read(row, _PREVIOUS), _read(row, _CURRENT)
    if current.start < previous.start:
        raise ValueError("its current read is before its previous one")
    unit, energy = stated_unit(row[_UNIT]), quantity(row[_QUANTITY])
    source = EntryChannel(row[_NMI], row[_SUFFIX], unit, kind_in(unit))
    if source.kind == "interval":
        dial = source._replace(kind="register", multiplier=_multiplier(current.value - previous.value, energy))
        yield dial, previous
        yield dial, current
    last, last_reads[source] = last_reads.get(source), current
    if last and last.value == previous.value and 0 < previous.start - last.start <= DAY_SECONDS:
        previous = previous._replace(start=last.start)  # the same read, dated again for the first day of the next bill
    # Bills run from day to day, whatever the hour at which the reader called.
    start, end = (read.start - read.start % DAY_SECONDS for read in (previous, current))
    if start == end:
        start, end = previous.start, current.start
    if start < end:
        # Energy that is counted from an estimated read is an estimate too.
        quality = max(previous.quality, current.quality)
        final = quality == Quality.ESTIMATED and all(read.final or not read.quality for read in (previous, current))
        yield (
            source,
            current._replace(start=start, span_seconds=end - start, value=energy, quality=quality, final=final),
        )


def _read(row: Row, at: int) -> Entry:
    flag = row[at + 2][:1].upper()
    if flag not in QUALITIES:
        raise ValueError(f"{shown(row[at + 2])} stands where a quality flag should")
    return Entry(
        start=compact_time(row[at + 1]),
        span_seconds=0,
        value=quantity("" if flag == "N" else row[at]),
        utc_offset_seconds=MARKET_OFFSET_SECONDS,
        quality=QUALITIES[flag],
        final=flag == "F",
        updated=update_time(row[_UPDATED], MARKET_OFFSET_SECONDS),
    )


def _multiplier(advance: float, energy: float) -> float | None:
    """The quantity includes the meter's multiplier, and the reads don't."""
    if not (advance > 0 and abs(energy) > advance):
        return None
    ratio = abs(energy) / advance
    is_whole = abs(ratio - round(ratio)) <= _MULTIPLIER_TOLERANCE * ratio
    return float(round(ratio)) if is_whole and round(ratio) > 1 else None

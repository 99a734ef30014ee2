"""Gather the readings of a standard that gives them one at a time into stretches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

_BATCH_READINGS = 300_000
_LARGEST_JUMP_SECONDS = 2 * HOUR_SECONDS


class EntryChannel(NamedTuple):
    """The channel that a reading belongs to."""

    meter: str
    channel: str
    unit: str
    kind: Kind
    has_offsets: bool = True
    multiplier: float | None = None


class Entry(NamedTuple):
    """One reading, with the fields of a stretch. Times are seconds since 1970."""

    start: int
    span_seconds: int
    value: float
    utc_offset_seconds: int = 0
    quality: Quality = Quality.MEASURED
    final: bool = False
    updated: int = 0
    power_cut: bool = False


def gathered(entries: Iterable[tuple[EntryChannel, Entry]]) -> Iterator[list[Stretch]]:
    """Batches with a stretch for each channel, in the order of the file."""
    batch: defaultdict[EntryChannel, list[Entry]] = defaultdict(list)
    for count, (source, entry) in enumerate(entries, 1):
        batch[source].append(entry)
        if count % _BATCH_READINGS == 0:
            yield [_stretch(*channel) for channel in batch.items()]
            batch.clear()
    yield [_stretch(*channel) for channel in batch.items()]


def stretches_of(entries: Iterable[tuple[EntryChannel, Entry]]) -> Iterator[Stretch]:
    for batch in gathered(entries):
        yield from batch


def without_clock_jumps(stretch: Stretch) -> Stretch:
    """Put back in step the readings between a meter's clock being set wrong and set right again.

    They follow on from one another, and there are as many as fit, but one is too long and a later one too short.
    """
    if stretch.kind == "register":
        return stretch
    spans, starts = np.array(stretch.span_seconds), stretch.starts.copy()
    step, moved = int(np.median(spans)), 0
    instants = starts.astype(np.int64) - (0 if stretch.utc_offset_seconds is None else stretch.utc_offset_seconds)
    end = 0
    for first in np.flatnonzero(spans != step).tolist() if 0 < step <= HOUR_SECONDS else ():
        if first < end:
            continue
        day = slice(first, first + DAY_SECONDS // step)
        ahead = np.cumsum(spans[day] - step)
        count = int(np.argmax(ahead == 0)) + 1
        end = first + count
        follow_on = (np.diff(instants[first:end]) == spans[first : end - 1]).all()
        if count > 1 and follow_on and (np.abs(ahead[:count]) <= _LARGEST_JUMP_SECONDS).all():
            starts[first + 1 : end] -= ahead[: count - 1].astype("timedelta64[s]")
            spans[first:end], moved = step, moved + count - 1
        else:
            end = first + 1
    if (spans <= 0).any():
        detail = f"Meter {shown(stretch.meter)}: the reading at {starts[spans.argmin()]} ends before it starts."
        raise InvalidInput(f"{detail} Correct or remove it.", "bad_timestamp")
    message = f"The meter's clock was set wrong and then right again, so {moved:,} readings were put back in step."
    findings = [Finding(code="stamps_snapped", message=message)] if moved else []
    return replace(stretch, starts=starts, span_seconds=spans, findings=stretch.findings + findings)


def _stretch(source: EntryChannel, entries: list[Entry]) -> Stretch:
    starts, spans, values, offsets, quality, final, updated, power_cut = map(np.array, zip(*entries, strict=True))
    return Stretch(
        meter=source.meter,
        channel=source.channel,
        unit=source.unit,
        kind=source.kind,
        starts=starts.astype("datetime64[s]"),
        span_seconds=spans,
        values=values.astype(float),
        utc_offset_seconds=offsets if source.has_offsets else None,
        quality=quality.astype(np.uint8),
        updated=updated.astype("datetime64[s]"),
        final=final,
        power_cut=power_cut,
        multiplier=source.multiplier,
    )

"""Gather the readings of a standard that gives them one at a time into stretches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gridseer.readings import Kind, Quality
from gridseer.tables.meters.formats.stretch import Stretch

_BATCH_READINGS = 300_000


class Source(NamedTuple):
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


def gathered(entries: Iterable[tuple[Source, Entry]]) -> Iterator[list[Stretch]]:
    """Batches with a stretch for each channel, in the order of the file."""
    batch: defaultdict[Source, list[Entry]] = defaultdict(list)
    for count, (source, entry) in enumerate(entries, 1):
        batch[source].append(entry)
        if count % _BATCH_READINGS == 0:
            yield [_stretch(*channel) for channel in batch.items()]
            batch.clear()
    yield [_stretch(*channel) for channel in batch.items()]


def stretches_of(entries: Iterable[tuple[Source, Entry]]) -> Iterator[Stretch]:
    for batch in gathered(entries):
        yield from batch


def _stretch(source: Source, entries: list[Entry]) -> Stretch:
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

"""Turn the stretches of a market standard into records, one batch at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from gridseer.errors import InvalidInput
from gridseer.readings import Kind
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.tables.meters.records import NO_END, NO_OFFSET, RECORD, Channel, Codebook, Records
from gridseer.timeline.axis import check_years
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

_BATCH_READINGS = 200_000
_LAST_UPDATE_SECONDS = np.iinfo(RECORD["updated"]).max


def scan_stretches(stretches: Iterable[Stretch], kind: Kind | None, book: Codebook) -> Iterator[Records]:
    book.is_standard, book.stamps_end = True, False
    batch: list[Stretch] = []
    count = 0
    for stretch in stretches:
        batch.append(stretch)
        count += len(stretch.values)
        if count >= _BATCH_READINGS:
            yield _records(batch, book)
            batch, count = [], 0
    if batch:
        yield _records(batch, book)
    kinds = [channel.kind for channel in book.channels.keys]
    if not book.days.keys:
        raise InvalidInput("`file` holds no readings. Export it again, for a period that has some.", "empty_table")
    if kind and kind not in kinds:
        raise InvalidInput(
            f"`kind` is `{kind}`, but the file holds {kinds[0]} readings. Set `kind` to `{kinds[0]}`.",
            "kind_contradicts_header",
            fields=["kind"],
        )


def _records(batch: list[Stretch], book: Codebook) -> Records:
    seconds = np.concatenate([stretch.starts for stretch in batch]).astype("datetime64[s]").astype(np.int64)
    check_years(seconds)
    records = np.zeros(len(seconds), RECORD)
    days, day_of_record = np.unique(seconds // DAY_SECONDS, return_inverse=True)
    records["day"] = np.array([book.days(str(day)) for day in days.astype("datetime64[D]")], np.int64)[day_of_record]
    records["clock"] = seconds % DAY_SECONDS
    records["end_day"] = records["end_clock"] = NO_END
    first = 0
    for stretch in batch:
        _describe(records[first : first + len(stretch.values)], stretch, book)
        first += len(stretch.values)
    return records


def _describe(records: Records, stretch: Stretch, book: Codebook) -> None:
    key = book.meters(stretch.meter), book.channels(Channel(stretch.channel, stretch.unit, kind=stretch.kind))
    records["meter"], records["channel"] = key
    records["with_point"], records["span_seconds"] = stretch.values, stretch.span_seconds
    records["quality"], records["final"], records["power_cut"] = stretch.quality, stretch.final, stretch.power_cut
    offsets = stretch.utc_offset_seconds
    records["offset_minutes"] = NO_OFFSET if offsets is None else offsets // MINUTE_SECONDS
    if stretch.updated is not None:
        records["updated"] = np.asarray(stretch.updated, "datetime64[s]").astype(np.int64).clip(0, _LAST_UPDATE_SECONDS)
    if stretch.multiplier is not None:
        book.multipliers[key] = stretch.multiplier
    if stretch.findings:
        book.channel_findings.setdefault(key, []).extend(stretch.findings)

"""Turn the stretches of a market standard into records, one batch at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from gridseer.arrays import IntArray
from gridseer.errors import InvalidInput
from gridseer.readings import Kind
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.tables.meters.records import ABSENT, RECORD, Channel, Codebook, Codes, Records
from gridseer.timeline.axis import check_years
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS

_BATCH_READINGS = 200_000


def scan_stretches(stretches: Iterable[Stretch], kind: Kind | None, book: Codebook) -> Iterator[Records]:
    book.is_standard, book.stamps_end, book.updates_are_utc = True, False, True
    batch: list[Stretch] = []
    count = 0
    for stretch in stretches:
        if not len(stretch.values):
            owner = f"Meter {stretch.meter}, {stretch.channel}"
            book.findings += [{**finding, "message": f"{owner}: {finding['message']}"} for finding in stretch.findings]
            continue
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
    records["day"], records["clock"] = _day_codes(seconds, book.days), seconds % DAY_SECONDS
    records["end_day"] = records["end_clock"] = records["updated_day"] = ABSENT
    updated, first = np.full(len(records), "NaT", "datetime64[s]"), 0
    for stretch in batch:
        own = slice(first, first + len(stretch.values))
        first = own.stop
        _describe(records[own], stretch, book)
        if stretch.updated is not None:
            updated[own] = stretch.updated
    known = ~np.isnat(updated)
    records["updated_day"][known] = _day_codes(updated[known].astype(np.int64), book.update_days)
    records["updated_clock"][known] = updated[known].astype(np.int64) % DAY_SECONDS
    return records


def _day_codes(seconds: IntArray, codes: Codes[str]) -> IntArray:
    which, days = pd.factorize(seconds // DAY_SECONDS)
    return np.array([codes(str(day)) for day in days.astype("datetime64[D]")], np.int64)[which]


def _describe(records: Records, stretch: Stretch, book: Codebook) -> None:
    meter, records["spelling"] = book.meters(stretch.meter)
    key = meter, book.channel(Channel(stretch.channel, stretch.unit, kind=stretch.kind))
    records["meter"], records["channel"] = key
    records["with_point"], records["span"] = stretch.values, stretch.span_seconds
    records["quality"], records["final"], records["power_cut"] = stretch.quality, stretch.final, stretch.power_cut
    offsets = stretch.utc_offset_seconds
    records["offset_minutes"] = ABSENT if offsets is None else offsets // MINUTE_SECONDS
    if stretch.multiplier is not None:
        book.multipliers[key] = stretch.multiplier
    if stretch.findings:
        book.channel_findings.setdefault(key, []).extend(stretch.findings)

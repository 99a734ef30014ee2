"""Read a meter file of any layout as readings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.readings import Kind, Readings
from gridseer.tables.formats import open_grid
from gridseer.tables.grid import MAX_UNPACKED_BYTES, empty_file
from gridseer.tables.meters.decode.whole_file import Seen, choose_channels, settle
from gridseer.tables.meters.formats.standards import document_stretches, row_stretches
from gridseer.tables.meters.options import DEFAULT_METER_OPTIONS, MeterFileOptions
from gridseer.tables.meters.records import Codebook, Records, RecordStore
from gridseer.tables.meters.scan.rows import scan_rows
from gridseer.tables.meters.scan.stretches import scan_stretches

_RECORD_BYTES_IN_MEMORY = 16 * 2**20


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = MAX_UNPACKED_BYTES
    readings: int = 5_000_000
    remedy: str = "Send it to /v1/impute/jobs, or split it."

    def check_readings(self, count: int) -> None:
        if count > self.readings:
            raise TooLarge(f"The file has more than {self.readings:,} readings. {self.remedy}", "too_many_readings")


@dataclass(frozen=True)
class MeterFile:
    """Each meter's channels follow one another, and meters come in the order of the file."""

    readings: list[Readings]
    findings: list[Finding]  # about how the file was read


def read_meters(
    source: IO[bytes],
    options: MeterFileOptions = DEFAULT_METER_OPTIONS,
    kind: Kind | None = None,
    timezone: str | None = None,
) -> MeterFile:
    """Read a whole file. With a `kind`, columns of other kinds are left out, and a file with none of it is refused."""
    with stream_meters(source, options, kind, timezone, Limits()) as (meters, findings):
        return MeterFile(list(chain.from_iterable(meters)), findings)


@contextmanager
def stream_meters(
    source: IO[bytes],
    options: MeterFileOptions,
    kind: Kind | None,
    timezone: str | None,
    limits: Limits,
    folder: Path | None = None,
    on_batch: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Iterator[list[Readings]], list[Finding]]]:
    """Give one meter's channels at a time, by way of a temporary file in `folder`."""
    with SpooledTemporaryFile(_RECORD_BYTES_IN_MEMORY, dir=str(folder) if folder else None) as spill:
        book, store, seen = Codebook(), RecordStore(spill), Seen()
        for records in filter(len, _scan(source, options, kind, book, limits)):
            store.add(records)
            seen.add(records)
            limits.check_readings(store.total)
            on_batch()
        if not store.total:
            raise InvalidInput(
                "No row of the file has a time. Name the column in `timestamp_column`, or set `header_row`.",
                "no_time_column",
                fields=["timestamp_column", "header_row"],
            )
        wanted, are_dials = choose_channels(book, kind, bool(options.value_columns))
        kept = wanted | are_dials
        keeps_all = kept.all()

        def meters() -> Iterator[Records]:
            chosen = (records if keeps_all else records[kept[records["channel"]]] for records in store.by_meter())
            return filter(len, chosen)

        decoder = settle(book, seen, meters(), are_dials, options, kind, timezone)
        yield filter(None, chain.from_iterable(map(decoder.meters, meters()))), book.findings


def _scan(
    source: IO[bytes], options: MeterFileOptions, kind: Kind | None, book: Codebook, limits: Limits
) -> Iterator[Records]:
    if (stretches := document_stretches(source, limits.unpacked_bytes, book.findings)) is not None:
        yield from scan_stretches(stretches, kind, book)
        return
    with open_grid(source, options, limits.unpacked_bytes) as grid:
        book.findings += grid.findings
        first = next(grid.batches, None)
        if first is None or first.empty:
            raise empty_file()
        if (stretches := row_stretches(first, grid.batches, book.findings)) is not None:
            yield from scan_stretches(stretches, kind, book)
        else:
            yield from scan_rows(first, grid, options, kind, book)

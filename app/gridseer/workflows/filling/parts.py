"""Fill a fleet in parts: split the upload, fill each part anywhere, join the results. Each step can be run again."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa

from gridseer.findings import Finding
from gridseer.gaps.batch import STEPS_PER_SERIES, BatchMeter, end_of_batch, fill_each, last_read, place, silent_meters
from gridseer.gaps.grid import likely_steps
from gridseer.gaps.result import FilledSeries
from gridseer.readings import Readings
from gridseer.tables.meters.formats.nem12_writer import Nem12Series, nem12_file, write_streams
from gridseer.tables.meters.read import Limits, stream_meters
from gridseer.training import Progress
from gridseer.workflows.filling.files import (
    check_effort,
    check_references,
    placed,
    unused_facts,
    write_result,
)
from gridseer.workflows.filling.options import FileFillOptions
from gridseer.workflows.filling.summary import FillSummary, add_summaries, summary_of

FLEET_LIMITS = Limits(unpacked_bytes=8 * 2**30, readings=100_000_000, remedy="Split it.")
MAX_FLEET_STEPS = 150_000_000
PART_STEPS = 750_000  # 250 meter-months of quarter-hours
_LATEST_READINGS = 50  # enough to tell where a series ends

_SCHEMA = pa.schema(
    {
        "role": pa.string(),
        "meter_id": pa.string(),
        "channel": pa.string(),
        "unit": pa.string(),
        "findings": pa.binary(),
        "step_seconds": pa.int64(),
        "timestamps": pa.list_(pa.int64()),
        "values": pa.list_(pa.float64()),
        "utc_offset_seconds": pa.list_(pa.int64()),
        "quality": pa.list_(pa.uint8()),
        "span_seconds": pa.list_(pa.int64()),
        "updated": pa.list_(pa.timestamp("s")),
        "final": pa.list_(pa.bool_()),
        "power_cut": pa.list_(pa.bool_()),
        "multiplier": pa.float64(),
        "group": pa.string(),
    }
)


@dataclass
class _Part:
    """All that one step of the job needs."""

    fill: list[Readings] = field(default_factory=list)
    reference: list[Readings] = field(default_factory=list)
    batch_end: int | None = None  # given where one of its meters may end early


def split_fleet(
    source: Path, folder: Path, options: FileFillOptions, progress: Progress
) -> tuple[list[Path], list[Finding]]:
    """Write self-contained parts into `folder`, in the result's order, and say how the file was read.

    While it runs, `folder` also holds a temporary file of about 55 bytes a reading.
    """
    folder.mkdir(parents=True, exist_ok=True)
    paths: list[Path] = []
    channels: set[tuple[str, str]] = set()
    ends: list[list[int]] = []
    references: list[Readings] = []
    size, total_steps = max(source.stat().st_size, 1), 0
    with source.open("rb") as file:

        def report() -> None:
            progress("reading", 0.9 * file.tell() / size)

        with stream_meters(file, options, options.kind, options.timezone, FLEET_LIMITS, folder, report) as opened:
            meters, findings = opened
            for readings, steps in _grouped(meters, options):
                total_steps += steps
                check_effort(total_steps, MAX_FLEET_STEPS, "steps")
                channels.update((one.meter_id, one.channel) for one in readings)
                ends.append(_last_reads(readings, options))
                references += (one for one in readings if one.meter_id in options.reference_meters)
                paths.append(folder / f"part-{len(paths):05}.arrow")
                _write_part(paths[-1], _Part(readings))
                progress("splitting", 0.9)
    present, batch_end = {meter for meter, _ in channels}, end_of_batch(list(chain(*ends)))
    check_references(present, options)
    silent = [Readings(one.meter_id, np.zeros(0, "M8[s]"), np.zeros(0)) for one in silent_meters(present, options)]
    for path, part_ends in zip(paths, ends, strict=True):
        added = silent if path == paths[-1] else []
        may_end_early = batch_end is not None and min(part_ends, default=0) < batch_end
        if references or added or may_end_early:
            _write_part(path, _Part(_read_part(path).fill + added, references, batch_end))
    progress("splitting", 1.0)
    return paths, findings + unused_facts(channels, options)


def fill_part(part: Path, output: Path, options: FileFillOptions, progress: Progress) -> FillSummary:
    """Write one part's result as CSV. `add_summaries` totals the parts' summaries."""
    held = _read_part(part)
    summaries: list[FillSummary] = []

    def filled() -> Iterator[FilledSeries]:
        meters, references = placed(held.fill, options), placed(held.reference, options)
        for series in fill_each(meters, options, references, held.batch_end):
            summaries.append(summary_of(series))
            progress("filling", len(summaries) / len(meters))
            yield series

    with output.open("wb") as target:
        if options.format == "nem12":
            write_streams(map(Nem12Series.of, filled()), target)
        else:
            write_result(filled(), options, target)
    return add_summaries(summaries)


def join_parts(outputs: Iterable[IO[bytes]], target: IO[bytes], options: FileFillOptions) -> None:
    """Write the parts' results, given in order, as one file."""
    is_nem12 = options.format == "nem12"
    with nem12_file(target) if is_nem12 else nullcontext():
        for number, output in enumerate(outputs):
            if number and not is_nem12:
                output.readline()  # the header
            shutil.copyfileobj(output, target, 2**20)


def _last_reads(series: list[Readings], options: FileFillOptions) -> list[int]:
    """Most series end with the same stamps, so one of each such kind is put on its grid."""
    ends, known = [], dict[tuple[bytes | None, ...], int | None]()
    for readings in series:
        read = np.flatnonzero(~np.isnan(readings.values))
        latest = readings.take(np.sort(read[np.argsort(readings.timestamps[read], kind="stable")[-_LATEST_READINGS:]]))
        timing = latest.timestamps, latest.utc_offset_seconds, latest.span_seconds
        kind = tuple(None if array is None else array.tobytes() for array in timing)
        if kind not in known:
            meter = place(latest, options.model_copy(update={"period": None}))
            known[kind] = last_read(meter.grid, options.kind) if isinstance(meter, BatchMeter) else None
        ends.append(known[kind])
    return [end for end in ends if end is not None]


def _grouped(meters: Iterable[Sequence[Readings]], options: FileFillOptions) -> Iterator[tuple[list[Readings], int]]:
    readings: list[Readings] = []
    steps = 0
    for channels in meters:
        readings += channels
        steps += sum(max(likely_steps(one, options, options.period), STEPS_PER_SERIES) for one in channels)
        if steps >= PART_STEPS:
            yield readings, steps
            readings, steps = [], 0
    if readings:
        yield readings, steps


def _write_part(path: Path, part: _Part) -> None:
    rows = [row for role in ("fill", "reference") for one in getattr(part, role) for row in _rows(one, role)]
    settings = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    schema = _SCHEMA.with_metadata({"batch_end": orjson.dumps(part.batch_end)})
    with pa.ipc.new_file(str(path), schema, options=settings) as writer:
        writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))


def _rows(readings: Readings, role: str) -> Iterator[dict[str, Any]]:
    """A series' register goes in the row before it."""
    if readings.register is not None:
        yield from _rows(readings.register, "register")
    seconds = readings.timestamps.view(np.int64)
    yield vars(readings) | {"role": role, "findings": orjson.dumps(readings.findings), "timestamps": seconds}


def _read_part(path: Path) -> _Part:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
    batch_end = orjson.loads((table.schema.metadata or {}).get(b"batch_end", b"null"))
    part, register = _Part(batch_end=batch_end), None
    for cells in zip(*table.columns, strict=True):
        row = dict(zip(table.column_names, map(_unpacked, cells), strict=True))
        row.update(findings=orjson.loads(row["findings"]), timestamps=row["timestamps"].view("M8[s]"))
        role = row.pop("role")
        readings = Readings(**row, register=register)
        register = readings if role == "register" else None
        if register is None:
            getattr(part, role).append(readings)
    return part


def _unpacked(cell: pa.Scalar) -> Any:
    return np.array(cell.values) if isinstance(cell, pa.ListScalar) and cell.is_valid else cell.as_py()

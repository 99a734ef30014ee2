"""Fill the gaps of a meter file. Needs no server and no database."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

import pandas as pd

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.gaps.batch import Batch, fill_batch, place
from gridseer.gaps.facts import FactsByMeter
from gridseer.gaps.grid import likely_steps
from gridseer.gaps.options import ALL_OTHERS
from gridseer.gaps.result import FilledSeries
from gridseer.readings import Readings
from gridseer.tables.meters.formats.nem12_writer import Nem12Series, write_nem12
from gridseer.tables.meters.read import read_meters
from gridseer.tables.write import FileFormat, write_csv, write_table
from gridseer.workflows.filling.options import FileFillOptions
from gridseer.workflows.filling.summary import FillSummary, add_summaries, findings_summary, summary_of, totals_table
from gridseer.workflows.filling.table import result_table, result_tables

__all__ = ["FileFillOptions", "FilledFile", "fill_file"]

MAX_FILE_STEPS = 6_000_000
MAX_FILE_SERIES = 20_000


@dataclass(frozen=True)
class FilledFile:
    series: list[FilledSeries]
    summary: FillSummary  # its findings start with how the file was read
    options: FileFillOptions

    def table(self) -> pd.DataFrame:
        return result_table(self.series, self.options.kind)

    def to_bytes(self, file_format: FileFormat = "csv") -> bytes:
        if file_format == "xlsx":
            return write_table(
                self.table(), "xlsx", self.summary["findings"], {"totals": totals_table(self.summary["meters"])}
            )
        target = io.BytesIO()
        if self.options.format == "nem12":
            write_nem12(map(Nem12Series.of, self.series), target)
        else:
            write_result(self.series, self.options, target)
        return target.getvalue()


def fill_file(source: IO[bytes], options: FileFillOptions) -> FilledFile:
    """Read a meter export of any layout and fill each of its series."""
    file = read_meters(source, options, options.kind, options.timezone)
    check_effort(sum(likely_steps(one, options, options.period) for one in file.readings), MAX_FILE_STEPS, "steps")
    check_effort(len(file.readings), MAX_FILE_SERIES, "series")
    check_references({one.meter_id for one in file.readings}, options)
    series = fill_batch(placed(file.readings, options), options)
    unused = unused_facts({(one.meter_id, one.channel) for one in file.readings}, options)
    summary = add_summaries([findings_summary(file.findings + unused), *map(summary_of, series)])
    return FilledFile(series, summary, options)


def filled_bytes(source: IO[bytes], options: FileFillOptions, file_format: FileFormat) -> tuple[bytes, list[Finding]]:
    filled = fill_file(source, options)
    return filled.to_bytes(file_format), filled.summary["findings"]


def fill_summary(source: IO[bytes], options: FileFillOptions) -> FillSummary:
    return fill_file(source, options).summary


def write_result(series: Iterable[FilledSeries], options: FileFillOptions, target: IO[bytes]) -> None:
    for number, table in enumerate(result_tables(series, options.kind)):
        write_csv(table, target, header=number == 0)


def placed(readings: Iterable[Readings], options: FileFillOptions) -> Batch:
    facts = FactsByMeter(options.known_facts)
    return [place(one, options, facts.of(one.meter_id, one.channel)) for one in readings]


def unused_facts(channels: set[tuple[str, str]], options: FileFillOptions) -> list[Finding]:
    """Facts may well cover more meters than one file, but a mistyped name must not pass in silence."""
    present = channels | {(meter, "") for meter, _ in channels}
    unused = [facts for facts in options.known_facts if (facts.meter_id, facts.channel) not in present]
    if not unused:
        return []
    first = shown(f"{unused[0].meter_id} {unused[0].channel}".strip())
    message = f"The facts name meters or channels that are not in the file: {len(unused):,}, such as {first}."
    return [Finding(code="facts_unused", message=message, fields=["facts"])]


def check_references(present: set[str], options: FileFillOptions) -> None:
    for meter in options.reference_meters:
        if meter not in present and meter != ALL_OTHERS:
            raise InvalidInput(
                f"`reference_meters` names {shown(meter)}, which is not in the file. Correct or remove it.",
                "unknown_meter",
                fields=["reference_meters"],
            )


def check_effort(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLarge(
            f"The result would have more than {limit:,} {what}. Look for a mistyped date, split the file, or send it "
            "to /v1/impute/jobs if you haven't.",
            f"too_many_{what}",
        )

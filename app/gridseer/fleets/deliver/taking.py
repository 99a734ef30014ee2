"""Read a delivery and write it as files, without holding it in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.fleets.deliver.placing import Placer
from gridseer.fleets.layers.layout import ALL_SLOTS, Layer, Slots, parts_for
from gridseer.fleets.layers.writing import Writer, layer_table, months_of
from gridseer.fleets.options import FleetOptions
from gridseer.readings import Readings

MOST_DAYS_AHEAD, MOST_DAYS_BACK = 2, 1_100
BATCH_READINGS = 1_000_000
FEWEST_ROWS_TO_SPLIT = 20_000  # every part can afford to read a smaller delivery whole


@dataclass
class _Spill:
    """One layer's rows in local files, each in order of slot."""

    layer: Layer
    folder: Path
    paths: list[Path] = field(default_factory=list)
    rows: int = 0
    extremes: list[int] = field(default_factory=list)

    def add(self, number: int, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        table = layer_table(self.layer, number, rows)
        self.paths.append(self.folder / f"{self.layer}-{len(self.paths)}.arrow")
        with pa.ipc.new_file(str(self.paths[-1]), table.schema) as file:
            file.write_table(table.take(np.argsort(table["slot"].to_numpy(), kind="stable")))
        self.rows += len(rows)
        self.extremes += [int(rows["instant"].min()), int(rows["instant"].max())]

    def write(self, writer: Writer, parts: list[Slots]) -> None:
        if not self.rows:
            return
        for slots in parts if self.rows >= FEWEST_ROWS_TO_SPLIT else [ALL_SLOTS]:
            for month in months_of(np.array(self.extremes)):
                writer.write(self.layer, slots, pa.concat_tables(_cut(path, slots, month) for path in self.paths))


def _cut(path: Path, slots: Slots, month: tuple[int, int]) -> pa.Table:
    with pa.memory_map(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
        first, end = np.searchsorted(table["slot"].to_numpy(), slots)
        instants = table["instant"][first:end].to_numpy()
        return table.take(first + np.flatnonzero((month[0] <= instants) & (instants < month[1])))


class Intake:
    """One delivery. `are_dials` means that it holds register reads for a fleet of intervals."""

    def __init__(self, options: FleetOptions, number: int, are_dials: bool, scratch: Path) -> None:
        self._options, self._number, self._are_dials = options, number, are_dials
        self._placer = Placer(options)
        self._steps, self._dials = _Spill("received", scratch), _Spill("dials", scratch)
        self.groups: dict[str, str] = {}  # each meter, with its district if the file names one
        self.channels: set[str] = set()

    def take(self, meters: Iterable[list[Readings]]) -> None:
        for batch in _batches(meters):
            self.groups |= {one.meter_id: one.group for one in batch}
            self.channels |= {one.channel for one in batch}
            dials = batch if self._are_dials else [_dial_of(one, one.register) for one in batch if one.register]
            if dials:
                self._dials.add(self._number, self._placer.dials(dials))
            if not self._are_dials:
                self._steps.add(self._number, self._placer.steps(batch))
        if not self.readings:
            empty = InvalidInput("The file has no value, so there is nothing to deliver.", "no_readings")
            raise next(iter(self._placer.refusals), empty)

    def write(self, writer: Writer, fleet_meters: int) -> None:
        parts = parts_for(max(fleet_meters, len(self.groups)), self._options.steps_a_day)
        self._steps.write(writer, parts)
        self._dials.write(writer, parts)

    @property
    def readings(self) -> int:
        return self._steps.rows + self._dials.rows

    @property
    def span(self) -> tuple[int, int]:
        extremes = self._steps.extremes + self._dials.extremes
        return min(extremes), max(extremes)

    def findings(self, known_channels: Sequence[str]) -> list[Finding]:
        placer = self._placer
        left_out = [Finding(code=error.code, message=f"{error.detail} It was left out.") for error in placer.refusals]
        converted = [
            Finding(
                code="unit_converted", message=f"Values in {unit} were converted, since a fleet counts in kilo-units."
            )
            for unit in sorted(placer.converted)
        ]
        new_channels = [
            Finding(
                code="new_channel",
                message=f"The channel {shown(name)} is new to the fleet, and is totalled apart from the others. If it "
                "is one of them by another name, withdraw this delivery and send it again with `channel`.",
                fields=["channel"],
            )
            for name in sorted(self.channels.difference(known_channels))
        ]
        return [*left_out, *(new_channels if known_channels else []), *converted, *placer.findings]


def check_days(first: date, last: date, delivered: tuple[date, date] | None, today: date) -> None:
    """A mistyped year would have every day up to it published, as a gap."""
    if last > today + timedelta(days=MOST_DAYS_AHEAD):
        message = f"The file has a reading for {last}, and today is {today}. Correct its date, or set `day_first`."
        raise InvalidInput(message, "timestamp_out_of_range", ["day_first"])
    reference = delivered[0] if delivered else last
    if first < reference - timedelta(days=MOST_DAYS_BACK):
        raise InvalidInput(
            f"The file has a reading for {first}, over {MOST_DAYS_BACK:,} days before {reference}. Correct its date, "
            "or deliver the history in pieces, newest first.",
            "timestamp_out_of_range",
        )


def _dial_of(intervals: Readings, dial: Readings) -> Readings:
    return replace(dial, meter_id=intervals.meter_id, channel=intervals.channel, unit=intervals.unit)


def _batches(meters: Iterable[list[Readings]]) -> Iterator[list[Readings]]:
    batch: list[Readings] = []
    count = 0
    for channels in meters:
        batch += channels
        count += sum(len(one.values) for one in channels)
        if count >= BATCH_READINGS:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch

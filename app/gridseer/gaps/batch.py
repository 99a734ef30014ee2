"""Fill a batch of meters. JSON requests, files, jobs and stored fleets all come through here.

A series that can't be filled comes back empty with a finding. A batch is refused only if that is true of all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gridseer.errors import GridseerError
from gridseer.findings import Finding
from gridseer.gaps.fill import fill_grid
from gridseer.gaps.grid import MeterGrid, grid_from_stamps, no_readings
from gridseer.gaps.options import FillOptions
from gridseer.gaps.result import FilledSeries
from gridseer.readings import Readings


@dataclass(frozen=True)
class BatchMeter:
    grid: MeterGrid
    reference_meters: list[str] | None = None  # in place of the batch's

    @property
    def meter_id(self) -> str:
        return self.grid.meter_id


@dataclass(frozen=True)
class Ungridded:
    """A series whose stamps make no grid, or a meter that sent nothing."""

    meter_id: str
    error: GridseerError
    channel: str = ""
    unit: str = ""
    findings: list[Finding] = field(default_factory=list)

    @property
    def reasons(self) -> list[Finding]:
        reason = Finding(code=self.error.code, message=self.error.detail)
        if self.error.fields:
            reason["fields"] = self.error.fields
        return [*self.findings, reason]


Batch = Sequence[BatchMeter | Ungridded]


def place(readings: Readings, options: FillOptions) -> BatchMeter | Ungridded:
    """Put one series on its grid."""
    try:
        return BatchMeter(grid_from_stamps(readings, options, options.period))
    except GridseerError as error:
        return Ungridded(readings.meter_id, error, readings.channel, readings.unit, readings.findings)


def silent_meters(present: set[str], options: FillOptions) -> list[Ungridded]:
    """Return the expected meters that sent nothing."""
    return [Ungridded(name, no_readings(name)) for name in dict.fromkeys(options.meters) if name not in present]


def fill_batch(batch: Batch, options: FillOptions, explain: bool = False) -> list[FilledSeries]:
    """Fill a whole batch, and then answer for the expected meters that are not in it."""
    refuse_if_all_failed(batch)
    silent = silent_meters({meter.meter_id for meter in batch}, options)
    return list(fill_each([*batch, *silent], options, explain=explain))


def fill_each(
    part: Batch, options: FillOptions, references: Batch = (), explain: bool = False
) -> Iterator[FilledSeries]:
    """Fill part of a batch, one series at a time. `references` are meters from its other parts to lean on."""
    named = NamedMeters([*part, *references])
    for meter in part:
        if isinstance(meter, Ungridded):
            yield FilledSeries.empty(meter.meter_id, meter.channel, meter.unit, meter.reasons)
        else:
            names = reference_names(meter, options.reference_meters)
            own = options.model_copy(update={"reference_meters": names})
            yield fill_grid(meter.grid, own, named.grids(names, meter), explain)


def refuse_if_all_failed(outcomes: Sequence[object]) -> None:
    """With no other meter to answer for, a refusal says more than empty series. Silence alone is no refusal."""
    failed = [one for one in outcomes if isinstance(one, Ungridded) and one.error.code != "no_readings"]
    if failed and len(failed) == len(outcomes):
        raise failed[0].error.about(f"Series 1 (meter {failed[0].meter_id!r})")


def reference_names(meter: BatchMeter, batch_names: list[str]) -> list[str]:
    return list(dict.fromkeys(batch_names if meter.reference_meters is None else meter.reference_meters))


class NamedMeters:
    def __init__(self, batch: Batch) -> None:
        self._channels: dict[str, dict[str, MeterGrid]] = {}
        for meter in batch:
            if isinstance(meter, BatchMeter):
                self._channels.setdefault(meter.meter_id, {}).setdefault(meter.grid.channel, meter.grid)

    def grids(self, names: list[str], meter: BatchMeter) -> list[MeterGrid]:
        """Return the other meters of these names: their channels like this meter's, or else all of them."""
        others = [grid for name in names if name != meter.meter_id for grid in self._channels.get(name, {}).values()]
        return [grid for grid in others if grid.channel == meter.grid.channel] or others

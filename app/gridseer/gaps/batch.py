"""Fill a batch of meters. JSON requests, files, jobs and stored fleets all come through here.

A series that can't be filled comes back empty with a finding. A batch is refused only if that is true of all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gridseer.errors import GridseerError
from gridseer.findings import Finding
from gridseer.gaps.facts import NO_FACTS, MeterFacts
from gridseer.gaps.fill import Screened, days_of, fill_screened, reference_load, screen_for_fill
from gridseer.gaps.grid import MeterGrid, grid_from_stamps, no_readings
from gridseer.gaps.ledger import NO_STEPS
from gridseer.gaps.methods.references import MOST_POOLED_METERS, ReferenceLoad, deviation_of, pooled
from gridseer.gaps.options import ALL_OTHERS, FillOptions, MeterOptions
from gridseer.gaps.result import FilledSeries
from gridseer.readings import Kind, Readings

BATCH_END_SHARE = 0.9  # a batch ends where the last tenth of its series do
STEPS_PER_SERIES = 300  # what a series costs however short it is
GROUP_STEPS = 15_000  # filled together; more would only take memory


@dataclass(frozen=True)
class BatchMeter:
    grid: MeterGrid
    facts: MeterFacts = NO_FACTS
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


def place(readings: Readings, options: FillOptions, facts: MeterFacts = NO_FACTS) -> BatchMeter | Ungridded:
    """Put one series on its grid."""
    try:
        return BatchMeter(grid_from_stamps(readings, options, options.period), facts.checked_for(options.kind))
    except GridseerError as error:
        return Ungridded(readings.meter_id, error, readings.channel, readings.unit, readings.findings)


def silent_meters(present: set[str], options: FillOptions) -> list[Ungridded]:
    """Return the expected meters that sent nothing."""
    return [Ungridded(name, no_readings(name)) for name in dict.fromkeys(options.meters) if name not in present]


def fill_batch(batch: Batch, options: FillOptions) -> list[FilledSeries]:
    """Fill a whole batch. The series keep their totals but not their ledgers, which would double its memory."""
    meters, batch_end = completed(batch, options)
    return [replace(series, ledger=NO_STEPS) for series in fill_each(meters, options, batch_end=batch_end)]


def completed(batch: Batch, options: FillOptions) -> tuple[Batch, int | None]:
    """Return a whole batch followed by the expected meters that it lacks, and the instant at which it ends."""
    refuse_if_all_failed(batch)
    ends = [last_read(meter.grid, options.kind) for meter in batch if isinstance(meter, BatchMeter)]
    return [*batch, *silent_meters({meter.meter_id for meter in batch}, options)], end_of_batch(ends)


def fill_each(
    part: Batch, options: FillOptions, references: Batch = (), batch_end: int | None = None, explain: bool = False
) -> Iterator[FilledSeries]:
    """Fill part of a batch, a few series at a time. `references` are named meters from its other parts."""
    others = OtherMeters(part, references, options)

    def screened(meter: BatchMeter) -> Screened:
        names = reference_names(meter, options.reference_meters)
        own = options.model_copy(update={"reference_meters": names})
        loads = others.loads(names, meter) if options.method == "auto" else []
        return screen_for_fill(meter.grid, own, loads, meter.facts, batch_end)

    for group in _groups(part):
        filled = iter(fill_screened([screened(meter) for meter in group if isinstance(meter, BatchMeter)], explain))
        for meter in group:
            if isinstance(meter, Ungridded):
                yield FilledSeries.empty(meter.meter_id, meter.channel, meter.unit, meter.reasons)
            else:
                yield next(filled)


def cost_in_steps(meter: BatchMeter | Ungridded) -> int:
    return max(len(meter.grid.values), STEPS_PER_SERIES) if isinstance(meter, BatchMeter) else 0


def _groups(part: Batch) -> Iterator[Batch]:
    first, steps = 0, 0
    for end, meter in enumerate(part, start=1):
        steps += cost_in_steps(meter)
        if steps >= GROUP_STEPS or end == len(part):
            yield part[first:end]
            first, steps = end, 0


def last_read(grid: MeterGrid, kind: Kind) -> int | None:
    """Return the instant up to which a series was read. The last stamp alone may be mistyped, so two must say so."""
    read = np.flatnonzero(~np.isnan(grid.values))
    if len(read) <= 1:
        return None
    return int(grid.axis.edges[read[-2] + 1 + (kind != "register")])


def end_of_batch(ends: Sequence[int | None]) -> int | None:
    known = [end for end in ends if end is not None]
    return int(np.quantile(known, BATCH_END_SHARE, method="higher")) if len(known) > 1 else None


def refuse_if_all_failed(outcomes: Sequence[object]) -> None:
    """With no other meter to answer for, a refusal says more than empty series. Silence alone is no refusal."""
    failed = [one for one in outcomes if isinstance(one, Ungridded) and one.error.code != "no_readings"]
    if failed and len(failed) == len(outcomes):
        raise failed[0].error.about(f"Series 1 (meter {failed[0].meter_id!r})")


def reference_names(meter: BatchMeter, batch_names: list[str]) -> list[str]:
    return list(dict.fromkeys(batch_names if meter.reference_meters is None else meter.reference_meters))


class OtherMeters:
    """The loads that a batch's meters lend each other. Each meter is screened for that once, when first asked for."""

    def __init__(self, part: Batch, references: Batch, options: MeterOptions) -> None:
        self._options = options
        self._channels: dict[str, dict[str, BatchMeter]] = {}
        self._pools: dict[tuple[str, int], list[BatchMeter]] = {}
        self._loads: dict[tuple[int, bool], ReferenceLoad] = {}
        for number, meter in enumerate([*part, *references]):
            if isinstance(meter, BatchMeter):
                self._channels.setdefault(meter.meter_id, {}).setdefault(meter.grid.channel, meter)
                if number < len(part):
                    self._pools.setdefault((meter.grid.channel, meter.grid.axis.step.seconds), []).append(meter)

    def loads(self, names: list[str], meter: BatchMeter) -> list[ReferenceLoad]:
        """Return the other meters of these names: their channels like this meter's, or else all of them."""
        grid = meter.grid
        named = [one for name in names if name != meter.meter_id for one in self._channels.get(name, {}).values()]
        loads = [self._load(one, False) for one in [one for one in named if one.grid.channel == grid.channel] or named]
        if ALL_OTHERS not in names:
            return loads
        pool = self._pools[grid.channel, grid.axis.step.seconds][: MOST_POOLED_METERS + 1]
        others = [self._load(one, True) for one in pool if one.meter_id != meter.meter_id]
        return pooled(self._load(meter, True), others) + loads

    def _load(self, meter: BatchMeter, as_deviation: bool) -> ReferenceLoad:
        key = id(meter), as_deviation
        if key not in self._loads:
            load = reference_load(meter.grid, self._options, meter.facts)
            self._loads[key] = deviation_of(load, days_of(load.axis, self._options)) if as_deviation else load
        return self._loads[key]

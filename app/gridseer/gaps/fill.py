"""Fill one meter's gaps: grid, screen, estimate, and say what was done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, partial

import numpy as np

from gridseer.findings import Finding
from gridseer.gaps.assembly import assemble
from gridseer.gaps.facts import NO_FACTS, MeterFacts, Multiplier
from gridseer.gaps.grid import MeterGrid, grid_from_stamps
from gridseer.gaps.ledger import UNCERTAINTY, HoldArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.references import ReferenceLoad, aligned_references
from gridseer.gaps.options import FillOptions, MeterOptions
from gridseer.gaps.repair.base import Repair
from gridseer.gaps.repair.intervals import fill_intervals
from gridseer.gaps.repair.registers import fill_register
from gridseer.gaps.result import FINDING_NAMES, FilledSeries, Flag, hold_bit
from gridseer.gaps.screen.declared import Declared
from gridseer.gaps.screen.dials import screen_register
from gridseer.gaps.screen.kinds import check_kind
from gridseer.gaps.screen.suspects import Screening, screen_intervals
from gridseer.readings import Readings
from gridseer.timeline.axis import Axis
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS

# How long before the rest of its batch a meter may fall silent: where its answer ends there, and where it is filled.
LONGEST_SILENT_END_SECONDS, LONGEST_FILLED_END_SECONDS = DAY_SECONDS, 2 * DAY_SECONDS
# Findings of the grid which say that energy was left out or made up.
ENERGY_IN_DOUBT = (Flag.STAMPS_OFF_GRID, Flag.TOTALS_DISAGREE, Flag.STEPS_COMPLETED)


@dataclass(frozen=True)
class Screened:
    """A series whose faults are known, and whose gaps are yet to be estimated."""

    grid: MeterGrid
    options: FillOptions
    declared: Declared
    holds: HoldArray  # from the file or the batch
    findings: list[Finding]
    repair: Callable[[bool], Repair]  # told whether to explain its search


def fill_readings(
    readings: Readings, options: FillOptions, references: Sequence[Readings] = (), facts: MeterFacts = NO_FACTS
) -> FilledSeries:
    """Faults in the data become findings. Only stamps that make no grid raise InvalidInput or TooLarge."""
    grid, *others = (grid_from_stamps(one, options, options.period) for one in (readings, *references))
    return fill_grid(grid, options, [reference_load(other, options) for other in others], facts)


def fill_grid(
    grid: MeterGrid, options: FillOptions, references: Sequence[ReferenceLoad] = (), facts: MeterFacts = NO_FACTS
) -> FilledSeries:
    """Fill a gridded series. Nothing is fitted unless `period` has a step to estimate."""
    return fill_screened([screen_for_fill(grid, options, references, facts)])[0]


def screen_for_fill(
    grid: MeterGrid,
    options: FillOptions,
    references: Sequence[ReferenceLoad],
    facts: MeterFacts,
    batch_end: int | None = None,
) -> Screened:
    """`batch_end` is the instant up to which the rest of the series' batch was read."""
    holds, findings = _series_holds(grid, options, facts, batch_end)
    if grid.multiplier and options.multiplier_applied is False and not facts.multipliers:
        facts = facts.model_copy(update={"multipliers": [Multiplier(value=grid.multiplier)]})
    declared = Declared.of(grid, facts, options)
    if wrong_kind := check_kind(grid, options):
        return Screened(grid, options, declared, holds, findings, lambda _: _no_repair(grid, wrong_kind, options))
    days, (loads, unused) = days_of(grid.axis, options), aligned_references(grid, references, options)
    if options.kind == "register":
        repair = partial(fill_register, grid, *screen_register(grid, days, declared), days, loads, declared, options)
    else:
        screening = screen_intervals(grid, days, declared, options.kind)
        repair = partial(fill_intervals, grid, screening, days, loads, declared, options)
    return Screened(grid, options, declared, holds, findings + unused, repair)


def fill_screened(group: Sequence[Screened], explain: bool = False) -> list[FilledSeries]:
    """Each stage takes the whole group before the next begins, so that its code stays in the processor's cache."""
    repairs = [series.repair(explain) for series in group]
    return [_assembled(series, repair) for series, repair in zip(group, repairs, strict=True)]


def _assembled(series: Screened, repair: Repair) -> FilledSeries:
    holds, accepted = series.holds | repair.holds, series.declared.accepted
    for flag in repair.screening.lasting:
        holds |= hold_bit(flag)
    holds[np.roll(accepted, 1) if series.options.kind == "register" else accepted] = 0
    return assemble(series.grid, replace(repair, holds=holds), series.options, series.findings)


def days_of(axis: Axis, options: MeterOptions) -> Days:
    return _days(axis, options.country, tuple(options.holidays))


@lru_cache(maxsize=1)
def _days(axis: Axis, country: str | None, holidays: tuple[date, ...]) -> Days:
    return Days.of(axis.wall.astype("datetime64[s]"), axis.step.seconds, country, holidays)


def screen(grid: MeterGrid, options: MeterOptions, facts: MeterFacts = NO_FACTS) -> Screening:
    """Say what is wrong with each step's consumption or power, and what can be learned from, with no fitting."""
    days, declared = days_of(grid.axis, options), Declared.of(grid, facts, options)
    if options.kind == "register":
        return screen_register(grid, days, declared)[1]
    return screen_intervals(grid, days, declared, options.kind)


def reference_load(grid: MeterGrid, options: MeterOptions, facts: MeterFacts = NO_FACTS) -> ReferenceLoad:
    load = np.full(len(grid.values), np.nan) if check_kind(grid, options) else screen(grid, options, facts).load
    return ReferenceLoad(grid.meter_id, grid.axis, load)


def _series_holds(
    grid: MeterGrid, options: FillOptions, facts: MeterFacts, batch_end: int | None
) -> tuple[HoldArray, list[Finding]]:
    """Return the holds that come from the file or the batch, and their findings."""
    holds, findings, axis = np.zeros(len(grid.values), np.uint64), [], grid.axis
    for flag in ENERGY_IN_DOUBT:
        if options.kind == "interval" and any(found["code"] == FINDING_NAMES[flag] for found in grid.findings):
            holds |= hold_bit(flag)
    if grid.multiplier not in (None, 1) and options.multiplier_applied is None and not facts.multipliers:
        holds |= hold_bit(Flag.MULTIPLIER_UNCONFIRMED)
        message = (
            f"The file states a multiplier of {grid.multiplier:.10g}, but not whether the values include it. They "
            "were taken as they are, and the bill is held until you set `multiplier_applied`."
        )
        findings.append(Finding(code="multiplier_unconfirmed", message=message, fields=["multiplier_applied"]))
    if batch_end is not None and (last := _early_end(grid, options, facts, batch_end)) is not None:
        holds[last:] |= hold_bit(Flag.ENDS_EARLY)
        message = (
            f"The readings stop here, while the rest of the batch goes on to {axis.clock.iso(batch_end)}, so the bill "
            "is held. If the meter was removed, declare a power cut from then on in its `facts`. If not, fetch the "
            "readings, or give a `period` to estimate them."
        )
        findings.append(Finding(code="ends_early", message=message, at=axis.iso(last), fields=["period", "facts"]))
    return holds, findings


def _early_end(grid: MeterGrid, options: FillOptions, facts: MeterFacts, batch_end: int) -> int | None:
    """Return the last reading's position, if the meter falls silent before the rest and no fact says why."""
    read, axis = np.flatnonzero(~np.isnan(grid.values)), grid.axis
    if not read.size:
        return None
    end = min(batch_end, axis.clock.instant(options.period.end)) if options.period else batch_end
    silence = end - axis.edges[read[-1] + (options.kind != "register")]
    longest = LONGEST_FILLED_END_SECONDS if axis.edges[-1] >= end else LONGEST_SILENT_END_SECONDS
    if silence < max(longest, axis.step.seconds):
        return None
    for span in (*facts.power_cuts, *facts.vacancies, *facts.accepted):
        starts_in_time = axis.clock.instant(span.start) < axis.edges[read[-1] + 1] + longest
        if starts_in_time and (span.end is None or axis.clock.instant(span.end) >= end):
            return None
    return int(read[-1])


def _no_repair(grid: MeterGrid, reason: Finding, options: FillOptions) -> Repair:
    size = len(grid.values)
    empty, nothing, no_runs = np.full(size, np.nan), np.zeros(size, bool), Runs.of(np.zeros(0, bool))
    flags = np.full(size, Flag.WRONG_KIND, np.uint8)
    return Repair(
        values=grid.values,
        fills=empty,
        bounds=np.stack([empty, empty]),
        methods=np.zeros(size, np.uint8),
        flags=flags,
        trusted=nothing,
        provisional=nothing,
        screening=Screening(flags, empty, empty, no_runs, no_runs, []),
        uncertainty=np.zeros(size, UNCERTAINTY),
        holds=np.zeros(size, np.uint64),
        consumption=empty if options.kind == "register" else None,
        findings=[reason],
    )

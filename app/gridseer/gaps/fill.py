"""Fill one meter's gaps: grid, screen, estimate, and say what was done."""

from collections.abc import Sequence

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.gaps.assembly import assemble
from gridseer.gaps.grid import MeterGrid, grid_from_stamps
from gridseer.gaps.methods.days import Days
from gridseer.gaps.options import MAX_REFERENCES, FillOptions, MeterOptions
from gridseer.gaps.repair.base import Repair
from gridseer.gaps.repair.dial_totals import DialTotals
from gridseer.gaps.repair.intervals import fill_intervals, screen_intervals
from gridseer.gaps.repair.registers import fill_register, screen_register
from gridseer.gaps.result import FilledSeries, Flag
from gridseer.gaps.screen.register_faults import resets_daily, runs_both_ways
from gridseer.gaps.screen.suspects import looks_like_register
from gridseer.readings import Quality, Readings
from gridseer.timeline.axis import Axis

FEWEST_SHARED_STEPS = 48


def fill_readings(readings: Readings, options: FillOptions, references: Sequence[Readings] = ()) -> FilledSeries:
    """Faults in the data become findings. Only stamps that make no grid raise InvalidInput or TooLarge."""
    grid, *others = (grid_from_stamps(one, options, options.period) for one in (readings, *references))
    return fill_grid(grid, options, others)


def fill_grid(
    grid: MeterGrid, options: FillOptions, references: Sequence[MeterGrid] = (), explain: bool = False
) -> FilledSeries:
    """Fill a gridded series."""
    if wrong_kind := check_kind(grid, options):
        return assemble(grid, _no_repair(grid, wrong_kind, options), options, [])
    days = days_of(grid.axis, options)
    loads, findings = reference_loads(grid, references, options)
    if options.kind == "register":
        repair = fill_register(grid, days, loads, options, explain)
    else:
        repair = fill_intervals(grid, days, loads, DialTotals.of(grid.register, grid.axis), options, explain)
    return assemble(grid, repair, options, findings)


def check_kind(grid: MeterGrid, options: MeterOptions) -> Finding | None:
    is_measured = ~np.isnan(grid.values) & (grid.quality == Quality.MEASURED)
    measured = grid.values[is_measured]
    if options.kind == "register" and runs_both_ways(measured):
        message = (
            "The values fall too often for a cumulative register, so nothing was filled. If they are the energy of "
            "each step, set `kind` to `interval`; send a net meter's import and export registers separately."
        )
        return Finding(code="wrong_kind", message=message, fields=["kind"])
    if options.kind == "register" and resets_daily(grid.axis.instants[is_measured], measured):
        message = (
            "The values start again every day, which a cumulative register doesn't, so nothing was filled. Send the "
            "lifetime count, or each step's energy with `kind` set to `interval`."
        )
        return Finding(code="wrong_kind", message=message, fields=["kind"])
    if options.kind != "register" and looks_like_register(measured):
        message = (
            f"The values only ever rise, like a cumulative register's, but `kind` is `{options.kind}`, so nothing "
            "was filled. Set `kind` to `register`."
        )
        return Finding(code="wrong_kind", message=message, fields=["kind"])
    return None


def days_of(axis: Axis, options: MeterOptions) -> Days:
    wall = axis.instants + axis.clock.offsets(axis.instants)
    return Days.of(wall.astype("datetime64[s]"), axis.step.seconds, options)


def trusted_load(grid: MeterGrid, options: MeterOptions) -> FloatArray:
    """Return each step's consumption or power, with NaN wherever it is not measured and trusted."""
    screen = screen_register if options.kind == "register" else screen_intervals
    return screen(grid, days_of(grid.axis, options))[1]


def reference_loads(
    grid: MeterGrid, references: Sequence[MeterGrid], options: FillOptions
) -> tuple[FloatArray, list[Finding]]:
    """Return the named references' loads on this meter's grid, and a finding for each that can't be used."""
    loads, used = [], {grid.meter_id}
    for reference in references[:MAX_REFERENCES] if options.method == "auto" else ():
        if reference.axis.step == grid.axis.step and not check_kind(reference, options):
            index, on_grid = reference.axis.locate(grid.axis.instants)
            load = np.where(on_grid, np.append(trusted_load(reference, options), np.nan)[index], np.nan)
            if (~np.isnan(load) & ~np.isnan(grid.values)).sum() >= FEWEST_SHARED_STEPS:
                loads.append(load / (np.nanmax(np.abs(load)) or 1.0))
                used.add(reference.meter_id)
    findings = [
        Finding(
            code="reference_unused",
            message=f"Reference meter {name!r} was not used. It must be in the same batch with the same step, share "
            f"{FEWEST_SHARED_STEPS} or more trusted readings with this meter, and `method` must be `auto`.",
            fields=["method"],
        )
        for name in options.reference_meters
        if name not in used
    ]
    return np.array(loads).reshape(len(loads), len(grid.values)), findings


def _no_repair(grid: MeterGrid, reason: Finding, options: FillOptions) -> Repair:
    size = len(grid.values)
    empty, nothing = np.full(size, np.nan), np.zeros(size, bool)
    flags, methods = np.full(size, Flag.WRONG_KIND, np.uint8), np.zeros(size, np.uint8)
    consumption = empty if options.kind == "register" else None
    return Repair(empty, np.stack([empty, empty]), methods, flags, nothing, nothing, consumption, [reason])

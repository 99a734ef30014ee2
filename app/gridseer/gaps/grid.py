"""Put readings on their regular grid, whatever order and state their stamps are in."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.result import CodeArray, Flag
from gridseer.readings import Quality, Readings
from gridseer.timeline.axis import Axis, axis_from, axis_through, check_years
from gridseer.timeline.clock import Clock, Stamps, resolve_stamps, wall_seconds
from gridseer.timeline.periods import Period
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import Step, infer_step_seconds
from gridseer.timeline.units import HOUR_SECONDS

STEADY_SPACINGS = 12  # this many equal spacings in a row are no accident


@dataclass(frozen=True)
class MeterGrid:
    meter_id: str
    axis: Axis
    values: FloatArray
    quality: CodeArray
    flags: CodeArray  # steps that are empty for a reason, and are no ordinary gap
    findings: list[Finding] = field(default_factory=list)
    channel: str = ""
    unit: str = ""
    power_cut: BoolArray | None = None  # steps in which the source reports one
    multiplier: float | None = None  # stated by the file, and not applied to the values
    register: Readings | None = None  # reads of the same channel's dial


def grid_from_start(
    meter_id: str,
    start: datetime,
    step: Step,
    values: FloatArray,
    quality: CodeArray | None,
    options: MeterOptions,
    period: Period | None = None,
) -> MeterGrid:
    check_years(np.array([wall_seconds(start)]))
    start = start.replace(microsecond=0)
    offset = start.utcoffset()
    clock = Clock(options.timezone) if options.timezone or offset is None else Clock.fixed(int(offset.total_seconds()))
    axis = axis_from(start, step, len(values), clock, period, closed=options.kind == "register")
    first, size = int(np.searchsorted(axis.edges, clock.instant(start))), len(axis)
    if first + len(values) > size:
        raise InvalidInput(f"{clock.zone} skips a day of this series. Send `timestamps` instead of `start`.")
    grid = MeterGrid(meter_id, axis, np.full(size, np.nan), np.zeros(size, np.uint8), np.zeros(size, np.uint8))
    grid.values[first : first + len(values)] = values
    grid.quality[first : first + len(values)] = Quality.MEASURED if quality is None else quality
    if not clock.is_plain and offset is None and axis.iso(first)[:19] != start.isoformat()[:19]:
        message = f"{clock.zone} skips {start.isoformat()}, so the series starts at {axis.iso(first)}."
        grid.findings.append(Finding(code="stamps_do_not_fit_zone", message=message, at=axis.iso(first)))
    return grid


def grid_from_stamps(readings: Readings, options: MeterOptions, period: Period | None = None) -> MeterGrid:
    if not len(readings.timestamps):
        raise no_readings(readings.meter_id)
    check_years(readings.timestamps.astype("datetime64[s]").astype(np.int64))
    stamps = resolve_stamps(readings, options.timezone)
    instants, values = stamps.instants[stamps.usable], readings.values[stamps.usable]
    quality = np.zeros(len(values), np.uint8) if readings.quality is None else readings.quality[stamps.usable]
    step_seconds = readings.step_seconds or infer_step_seconds(instants)
    if not step_seconds:
        raise InvalidInput(
            "All readings have the same timestamp, so their step is unknown. Send more of them, or give `step`.",
            "unknown_step",
            fields=["step"],
        )
    axis = axis_through(instants, Step(step_seconds), stamps.clock, period, closed=options.kind == "register")
    index, on_grid = axis.locate(instants)
    on_grid &= index < len(axis)
    findings = [*readings.findings, *stamps.findings, *_stamp_findings(axis, instants, values, index, on_grid)]
    size = len(axis)
    placed, marks, flags = np.full(size, np.nan), np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    power_cut = None
    if readings.power_cut is not None:
        power_cut = np.isin(np.arange(size), index[on_grid & readings.power_cut[stamps.usable]])
    stated = readings.channel, readings.unit, power_cut, readings.multiplier, readings.register
    grid = MeterGrid(readings.meter_id, axis, placed, marks, flags, findings, *stated)
    has_value = on_grid & ~np.isnan(values)
    _place(grid, index[has_value], values[has_value], quality[has_value], instants[has_value], options.kind)
    if options.kind != "register":
        _flag_unreported_hours(grid, stamps)
    if options.kind == "interval":
        _flag_step_changes(grid, np.unique(index[on_grid]), bool(readings.step_seconds))
    return grid


def no_readings(meter_id: str) -> InvalidInput:
    return InvalidInput(f"Meter {meter_id!r} sent no readings. Check its link, or send its history.", "no_readings")


def _stamp_findings(
    axis: Axis, instants: IntArray, values: FloatArray, index: IntArray, on_grid: BoolArray
) -> list[Finding]:
    findings, shifts = [], np.abs(axis.edges[index] - instants) * on_grid
    if shifts.any():
        message = f"{np.count_nonzero(shifts)} stamps were moved onto the grid, by at most {shifts.max()} seconds."
        findings.append(Finding(code="stamps_snapped", message=message, at=axis.iso(index[shifts.argmax()])))
    if not on_grid.all():
        message = (
            f"{(~on_grid).sum()} readings lie between the steps of {axis.step.iso} and were left out (the first is "
            f"{values[~on_grid][0]:.10g}). Correct their timestamps, or give a shorter `step`."
        )
        findings.append(
            Finding(code="stamps_off_grid", message=message, at=axis.clock.iso(instants[~on_grid][0]), fields=["step"])
        )
    if (np.diff(index) < 0).any():
        findings.append(Finding(code="stamps_unsorted", message="The readings were put in order of time."))
    return findings


def _place(
    grid: MeterGrid, index: IntArray, values: FloatArray, quality: CodeArray, instants: IntArray, kind: str
) -> None:
    """Write each step's reading. Of several, a measured one beats the source's estimate; equals must agree."""
    off_by = np.abs(grid.axis.edges[index] - instants)
    # A dial read twice within one step has simply moved on, and the nearer reading stands.
    rank = quality.astype(np.int64) * 2**32 + (off_by if kind == "register" else 0)
    order = np.lexsort((rank, index))
    index, values, quality, rank = index[order], values[order], quality[order], rank[order]
    is_first = np.diff(index, prepend=-1) > 0
    grid.values[index[is_first]], grid.quality[index[is_first]] = values[is_first], quality[is_first]
    if is_first.all():
        return
    first = np.flatnonzero(is_first)[np.cumsum(is_first) - 1]
    conflicts = np.flatnonzero((values != values[first]) & (rank == rank[first]))
    if repeats := int((~is_first).sum()) - len(conflicts):
        message = f"{repeats} readings repeated an earlier stamp. Each step counts once, with its best reading."
        grid.findings.append(Finding(code="stamps_repeated", message=message, at=grid.axis.iso(index[~is_first][0])))
    if conflicts.size:
        grid.values[index[conflicts]], grid.flags[index[conflicts]] = np.nan, Flag.CONFLICTING_DUPLICATES
        example, steps = conflicts[0], np.unique(index[conflicts])
        is_an_hour = grid.axis.clock.is_plain and len(steps) * grid.axis.step.seconds <= HOUR_SECONDS
        message = (
            f"{len(steps)} timestamps have conflicting duplicates, such as {values[first[example]]:.10g} and "
            f"{values[example]:.10g} at {grid.axis.iso(steps[0])}, and neither value was used. "
        ) + (
            "If this is the repeated hour of a clock change, set `timezone`; otherwise remove the wrong rows."
            if is_an_hour
            else "Remove the wrong rows, or send each channel as its own series."
        )
        grid.findings.append(
            Finding(code="conflicting_duplicates", message=message, at=grid.axis.iso(steps[0]), fields=["timezone"])
        )


def _flag_unreported_hours(grid: MeterGrid, stamps: Stamps) -> None:
    index, on_grid = grid.axis.locate(stamps.unreported)
    index = index[on_grid & (index < len(grid.values))]
    grid.flags[index[np.isnan(grid.values[index])]] = Flag.REPEATED_HOUR_MISSING


def _flag_step_changes(grid: MeterGrid, stamped: IntArray, is_step_stated: bool) -> None:
    """Where a meter kept a longer step for a while, its readings already hold the energy of the steps between."""
    spacing, sizes = np.diff(stamped), np.abs(np.nan_to_num(grid.values[stamped])).clip(max=1e300 / len(grid.values))
    sparse = Runs.of(spacing > 1)
    sparse = sparse.where(sparse.lengths >= STEADY_SPACINGS)
    usual = sizes[:-1][spacing == 1].mean() if (spacing == 1).any() else np.inf
    for first, end in zip(sparse.starts, sparse.ends, strict=True):
        longer = np.median(spacing[first:end])
        # Where the caller stated the step, only larger values show that it was wrong for this stretch.
        is_borne_out = not is_step_stated or sizes[first:end].mean() > usual * np.sqrt(longer)
        if is_borne_out and (spacing[first:end] == longer).mean() >= 0.75:
            between = np.arange(stamped[first], stamped[end])
            grid.flags[between[np.isnan(grid.values[between])]] = Flag.STEP_CHANGE

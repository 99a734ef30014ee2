"""Put readings on their regular grid, whatever order and state their stamps are in."""

from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.errors import GridseerError, InvalidInput
from gridseer.findings import Finding
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.placing.dial_log import dial_at
from gridseer.gaps.placing.plan import GridPlan, plan_dial, plan_intervals
from gridseer.gaps.placing.spread import Spans, spread_finding, spread_over
from gridseer.gaps.result import CodeArray, Flag
from gridseer.readings import Kind, Quality, Readings
from gridseer.timeline.axis import MAX_STEPS, Axis, axis_from, check_years
from gridseer.timeline.clock import Clock, Stamps, resolve_stamps, wall_seconds
from gridseer.timeline.periods import Period
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import Step, shortest_step_seconds, stated_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS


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
    spread: BoolArray | None = None  # steps that were worked out from readings at other times, such as a day's total
    spread_seconds: int = 0  # the usual length of those readings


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
    """Lay the grid of `readings.step_seconds`, or else of the shortest step that the readings keep to."""
    if not len(readings.timestamps):
        raise no_readings(readings.meter_id)
    check_years(readings.timestamps.astype("datetime64[s]").astype(np.int64))
    stamps = resolve_stamps(readings, options.timezone)
    readings, instants = readings.take(stamps.usable), stamps.instants[stamps.usable]
    if options.kind == "register":
        plan = plan_dial(instants, readings.step_seconds, stamps.clock, period)
    else:
        energies = readings.values if options.kind == "interval" else None
        plan = plan_intervals(instants, energies, readings.span_seconds, readings.step_seconds, stamps.clock, period)
    size = len(plan.axis)
    placed, marks, flags = np.full(size, np.nan), np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    findings = [*readings.findings, *stamps.findings, *_stamp_findings(plan, instants)]
    stated = readings.channel, readings.unit, _power_cuts(plan, readings), readings.multiplier, readings.register
    grid = MeterGrid(readings.meter_id, plan.axis, placed, marks, flags, findings, *stated)

    quality = np.zeros(len(instants), np.uint8) if readings.quality is None else readings.quality
    given = Spans(plan.starts, plan.starts if plan.ends is None else plan.ends, readings.values, quality)
    has_value = ~np.isnan(given.values)
    fitting, others = plan.fits & has_value, ~plan.fits & has_value
    _place(grid, plan.index[fitting], given.take(fitting), options.kind)
    if plan.is_log:
        grid = _with_log(grid, plan.index[others], given.take(others))
    elif options.kind == "register" and others.any():
        grid.findings.append(spread_finding("stamps_off_grid", int(others.sum()), instants[others][0], plan.axis))
    elif others.any():
        grid = _with_spread(grid, given.take(others), options.kind)
    if options.kind != "register":
        _flag_unreported_hours(grid, stamps)
    return grid


def likely_steps(readings: Readings, options: MeterOptions, period: Period | None) -> int:
    """About how long a series' grid will be, told cheaply. A grid past the limit for one meter is never made."""
    moments, spans = readings.moments(), readings.span_seconds
    step = readings.step_seconds or shortest_step_seconds(moments)
    if spans is not None and spans.all() and not readings.step_seconds:
        step = stated_step_seconds(spans)
    if not MINUTE_SECONDS <= step <= DAY_SECONDS and len(moments):  # they may be spread over days, or be a log
        try:
            return len(grid_from_stamps(readings, options, period).axis)
        except GridseerError:
            return len(moments)
    ends = [wall_seconds(period.start), wall_seconds(period.end)] if period else []
    reach = np.r_[moments, moments if spans is None else moments + spans, ends]
    steps = int(np.ptp(reach) // step) if step and reach.size else 0
    return max(len(moments), steps if steps <= MAX_STEPS else 0)


def no_readings(meter_id: str) -> InvalidInput:
    return InvalidInput(f"Meter {meter_id!r} sent no readings. Check its link, or send its history.", "no_readings")


def _stamp_findings(plan: GridPlan, instants: IntArray) -> list[Finding]:
    axis, findings = plan.axis, []
    shifts = np.where(plan.fits, np.abs(axis.edges[plan.index] - instants), 0)
    if shifts.any():
        message = f"{np.count_nonzero(shifts)} stamps were moved onto the grid, by at most {shifts.max()} seconds."
        findings.append(Finding(code="stamps_snapped", message=message, at=axis.iso(plan.index[shifts.argmax()])))
    if (np.diff(plan.index[plan.fits] if plan.fits.any() else plan.index) < 0).any():
        findings.append(Finding(code="stamps_unsorted", message="The readings were put in order of time."))
    return findings


def _power_cuts(plan: GridPlan, readings: Readings) -> BoolArray | None:
    if readings.power_cut is None:
        return None
    cut = np.isin(np.arange(len(plan.axis)), plan.index[readings.power_cut & plan.fits])
    if plan.ends is not None:
        at = readings.power_cut & ~plan.fits
        first = np.searchsorted(plan.axis.edges, plan.starts[at], "right") - 1
        cut |= Runs(first, np.searchsorted(plan.axis.edges, plan.ends[at]) - first).mask(len(cut))
    return cut


def _place(grid: MeterGrid, index: IntArray, readings: Spans, kind: Kind) -> None:
    """Write each step's reading."""
    # A dial read twice within one step has simply moved on, and the nearer reading stands.
    off_by = np.abs(grid.axis.edges[index] - readings.starts) if kind == "register" else 0
    best, conflicts = _best_of_each(grid, index, readings, off_by)
    grid.values[index[best]], grid.quality[index[best]] = readings.values[best], readings.quality[best]
    grid.flags[index[conflicts]] = Flag.CONFLICTING_DUPLICATES


def _with_spread(grid: MeterGrid, readings: Spans, kind: Kind) -> MeterGrid:
    periods = np.unique(np.c_[readings.starts, readings.ends], axis=0, return_inverse=True)[1].ravel()
    best, conflicts = _best_of_each(grid, periods, readings)
    spread, findings = spread_over(grid.axis, grid.values, grid.quality, readings.take(best), kind == "power")
    grid.flags[~np.isnan(grid.values)] = Flag.NONE
    for start, end in zip(readings.starts[conflicts], readings.ends[conflicts], strict=True):
        steps = slice(*np.searchsorted(grid.axis.instants, [start, end]).tolist())
        grid.flags[steps][np.isnan(grid.values[steps])] = Flag.CONFLICTING_DUPLICATES
    usual_seconds = int(np.median(readings.lengths))
    return replace(grid, spread=spread, spread_seconds=usual_seconds, findings=[*grid.findings, *findings])


def _with_log(grid: MeterGrid, index: IntArray, readings: Spans) -> MeterGrid:
    is_measured = readings.quality == Quality.MEASURED
    grid.values[:], spread = dial_at(grid.axis, readings.starts[is_measured], readings.values[is_measured])
    marked = ~is_measured & np.isnan(grid.values[index])
    grid.values[index[marked]], grid.quality[index[marked]] = readings.values[marked], readings.quality[marked]
    message = (
        f"The dial was read at odd times, so it was worked out for each step of {grid.axis.step.iso} from the "
        "readings on either side. Give `step` for another grid."
    )
    finding = Finding(code="dial_interpolated", message=message, fields=["step"])
    return replace(grid, spread=spread, findings=[*grid.findings, finding])


def _best_of_each(
    grid: MeterGrid, keys: IntArray, readings: Spans, off_by: IntArray | int = 0
) -> tuple[IntArray, IntArray]:
    """Of readings with one key, a measured one beats the source's estimate, and equals must agree.

    Return the positions of those that count, and of one reading for each key whose readings conflict.
    """
    rank = readings.quality.astype(np.int64) * 2**32 + off_by
    order = np.lexsort((rank, keys))
    is_first = np.diff(keys[order], prepend=-1) > 0
    if is_first.all():
        return order, order[:0]
    first = order[is_first][np.cumsum(is_first) - 1]
    is_rival = (readings.values[order] != readings.values[first]) & (rank[order] == rank[first])
    conflicts, clock = np.unique(first[is_rival]), grid.axis.clock
    if (repeats := order[~is_first & ~is_rival]).size:
        message = f"{len(repeats)} readings repeated an earlier stamp. Each step counts once, with its best reading."
        grid.findings.append(
            Finding(code="stamps_repeated", message=message, at=clock.iso(readings.starts[repeats[0]]))
        )
    if conflicts.size:
        one, other = first[is_rival][0], order[is_rival][0]
        at = clock.iso(readings.starts[one])
        is_an_hour = clock.is_plain and len(conflicts) * grid.axis.step.seconds <= HOUR_SECONDS
        message = (
            f"{len(conflicts)} timestamps have conflicting duplicates, such as {readings.values[one]:.10g} and "
            f"{readings.values[other]:.10g} at {at}, and neither value was used. "
        ) + (
            "If this is the repeated hour of a clock change, set `timezone`; otherwise remove the wrong rows."
            if is_an_hour
            else "Remove the wrong rows, or send each channel as its own series."
        )
        grid.findings.append(Finding(code="conflicting_duplicates", message=message, at=at, fields=["timezone"]))
    return np.setdiff1d(order[is_first], conflicts), conflicts


def _flag_unreported_hours(grid: MeterGrid, stamps: Stamps) -> None:
    index, on_grid = grid.axis.locate(stamps.unreported)
    index = index[on_grid & (index < len(grid.values))]
    grid.flags[index[np.isnan(grid.values[index])]] = Flag.REPEATED_HOUR_MISSING

"""Fill a series of interval energy or power."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.findings import Finding
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.methods.bounds import Target
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.estimate import Estimates, Gaps, estimate, explain_lowess
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import Repair, after_last, enclose, refusals
from gridseer.gaps.repair.dial_totals import DialTotals
from gridseer.gaps.result import CodeArray, Flag, Method
from gridseer.gaps.screen.suspects import FEWEST_FOR_SPIKES, find_suspects
from gridseer.readings import Quality
from gridseer.timeline.runs import Runs

CATCH_UP_LEAP = 1.5
NEVER_FILLED = [Flag.REPEATED_HOUR_MISSING, Flag.STEP_CHANGE]
NO_REAL_ENERGY = [Flag.SPIKE, Flag.NEGATIVE_VALUE, Flag.CONFLICTING_DUPLICATES]


def screen_intervals(grid: MeterGrid, days: Days) -> tuple[CodeArray, FloatArray]:
    """Return each step's flag, and the load with NaN wherever it is not measured and trusted."""
    measured = np.where(grid.quality == Quality.MEASURED, grid.values, np.nan)
    flags = np.maximum(grid.flags, find_suspects(measured, days))
    flags[(grid.quality == Quality.SUSPECT) & ~np.isnan(grid.values)] = Flag.SOURCE_SUSPECT
    return flags, np.where(flags == Flag.NONE, measured, np.nan)


def fill_intervals(
    grid: MeterGrid, days: Days, references: FloatArray, totals: DialTotals, options: FillOptions, explain: bool
) -> Repair:
    flags, load = screen_intervals(grid, days)
    trusted, step = ~np.isnan(load), grid.axis.step
    wanted = np.isnan(grid.values) & (flags == Flag.NONE)
    if options.replace_suspect:
        wanted |= (flags != Flag.NONE) & ~np.isin(flags, NEVER_FILLED)
    # Whatever is not known takes its share of a dial's total, even where it is then left as it came.
    sharing = (wanted | np.isin(flags, NO_REAL_ENERGY)) & totals.covered
    refused = refusals(wanted, totals.covered, int(trusted.sum()), step, options)
    wanted &= refused == Flag.NONE

    follows_length = options.kind == "interval" and options.method == "auto"
    durations = np.diff(grid.axis.edges) / step.seconds if follows_length else np.ones(len(load))
    meter = Meter(load, days, references, durations)
    estimates = _estimate(meter, wanted | sharing, options)
    fills, bounds = estimates.values, estimates.values + estimates.errors
    vacant = _inside_zero_runs(wanted, flags) & (not options.replace_suspect) & ~totals.covered
    fills[vacant], bounds[0, vacant], estimates.methods[vacant] = 0, 0, Method.LINEAR

    exports = bool((load < 0).any())
    if options.decimals is not None:
        fills[~sharing] = fills[~sharing].round(options.decimals)
    findings = totals.reconcile(fills, bounds, sharing, grid, exports, options.decimals)
    fills[~wanted] = np.nan
    caught_up = _caught_up(grid, fills, wanted & ~totals.covered & (options.kind == "interval"), flags, load)
    findings += [_catch_up_finding(grid, end, flags[end] == Flag.SPIKE) for end in caught_up.ends]
    doubled = caught_up.mask(len(wanted))
    fills[doubled], bounds[0, doubled], estimates.methods[doubled] = 0, 0, Method.LINEAR
    is_last_spike = after_last(trusted) & (flags == Flag.SPIKE)
    repair = Repair(
        fills=fills + 0.0,
        bounds=enclose(fills, bounds if exports else np.maximum(bounds, 0), options.decimals),
        methods=estimates.methods,
        flags=np.where(flags == Flag.NONE, refused, flags),
        trusted=trusted,
        provisional=(wanted & after_last(trusted) & ~totals.covered) | is_last_spike,
        findings=findings,
        blends=estimates.blends,
    )
    if explain and trusted.any():
        shown = grid.axis.within(options.period, closed=False)
        return replace(repair, searches=explain_lowess(meter, shown.start + np.flatnonzero(wanted[shown])))
    return repair


def _estimate(meter: Meter, needed: BoolArray, options: FillOptions) -> Estimates:
    unknown = Runs.of(np.isnan(meter.load))
    if needed.any() and np.isnan(meter.load).all():
        # Only a dial's total can be needed here, and with no shape to follow it is spread evenly.
        flat, methods = np.where(needed, 1.0, np.nan), np.full(len(needed), Method.LINEAR, np.uint8)
        return Estimates(flat, np.outer([-np.inf, np.inf], flat), methods)
    needs_before = np.r_[0, np.cumsum(needed)]
    runs = unknown.where(needs_before[unknown.ends] > needs_before[unknown.starts])
    count = len(runs.starts)
    return estimate(meter, Gaps(runs, np.full(count, Target.STEP), np.full(count, np.nan)), options)


def _inside_zero_runs(wanted: BoolArray, flags: CodeArray) -> BoolArray:
    """While a run of zeros stands as read, a gap inside or closing it gets no energy: the premises may be empty."""
    gaps, beside = Runs.of(wanted), np.r_[False, flags == Flag.ZERO_RUN, True]
    return gaps.where(beside[gaps.starts] & beside[gaps.ends + 1]).mask(len(wanted))


def _caught_up(grid: MeterGrid, fills: FloatArray, wanted: BoolArray, flags: CodeArray, load: FloatArray) -> Runs:
    """Return the gaps whose closing reading stays as read, is out of line, and is about as large as their energy."""
    gaps = Runs.of(wanted & np.isnan(grid.values))
    gaps = gaps.where(~np.r_[wanted | np.isnan(grid.values), True][gaps.ends])
    others = np.delete(load, gaps.ends)
    others = others[~np.isnan(others)]
    is_spike, closing = flags[gaps.ends] == Flag.SPIKE, grid.values[gaps.ends]
    stands_out = closing > CATCH_UP_LEAP * (others.max() if len(others) >= FEWEST_FOR_SPIKES else np.inf)
    gaps = gaps.where(is_spike | (stands_out & (gaps.lengths > 1)))
    matches = np.zeros(len(gaps.starts), bool)
    for at, (start, end) in enumerate(zip(gaps.starts, gaps.ends, strict=True)):
        # A reading that was trusted has lifted the fills before it, so the meter's mean is the other yardstick.
        energies = fills[start:end].sum(), others.mean() * (end - start + 1) if others.size else 0
        matches[at] = any(energy / 2 < grid.values[end] < energy * 2 for energy in energies)
    return gaps.where(matches)


def _catch_up_finding(grid: MeterGrid, index: int, is_spike: bool) -> Finding:
    remedy = "set" if is_spike else "mark it `suspect` in `quality` and set"
    message = (
        f"The reading of {grid.values[index]:.10g} is about the energy of the gap before it, so the gap was filled "
        f"with zeros and that energy counts once. To estimate the gap and the reading, {remedy} `replace_suspect`."
    )
    return Finding(code="possible_catch_up", message=message, at=grid.axis.iso(index), fields=["replace_suspect"])

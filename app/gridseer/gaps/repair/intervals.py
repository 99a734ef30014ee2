"""Fill a series of interval energy or power."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.ledger import HoldArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.estimate import Estimates, Gaps, estimate, explain_lowess
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import Repair, after_last, enclose, refusals, to_replace
from gridseer.gaps.repair.dial_totals import DialTotals
from gridseer.gaps.repair.known_totals import share_totals
from gridseer.gaps.repair.levels import SETS_LEVEL, inside_doubts, set_levels
from gridseer.gaps.result import Flag, Method, flag_set, hold_bit
from gridseer.gaps.screen.declared import Declared
from gridseer.gaps.screen.suspects import CANNOT_BE_TRUE, Screening
from gridseer.timeline.runs import Runs

# These take their share of a register's total even where they are left as sent.
NO_REAL_ENERGY = CANNOT_BE_TRUE | flag_set(Flag.SPIKE, Flag.CONFLICTING_DUPLICATES)


def fill_intervals(
    grid: MeterGrid,
    screening: Screening,
    days: Days,
    references: FloatArray,
    declared: Declared,
    options: FillOptions,
    explain: bool,
) -> Repair:
    axis, flags = grid.axis, screening.flags
    values, load = declared.multiplied(grid.values), _learned(screening, declared)
    totals = DialTotals.of(grid.register if options.kind == "interval" else None, axis, declared)
    trusted, shown = ~np.isnan(load), axis.within(options.period, closed=False)
    evidence = int((trusted | SETS_LEVEL[flags]).sum())
    catching_up = screening.catch_ups.mask(len(flags))
    wanted = (np.isnan(values) & (flags == Flag.NONE)) | to_replace(flags, options)
    unknown = (wanted | NO_REAL_ENERGY[flags]) & totals.covered
    is_known = catching_up | declared.no_power
    refused = refusals(wanted, is_known | totals.covered, evidence, axis.step, options, grid.spread_seconds)
    needed = (wanted & (refused == Flag.NONE)) | unknown
    if not (needed[shown].any() or unknown.any()):
        wanted = needed = np.zeros(len(flags), bool)  # nothing in the period rests on an estimate

    follows_length = options.kind == "interval" and options.method == "auto"
    durations = axis.seconds / axis.step.seconds if follows_length else np.ones(len(load))
    meter = Meter(load, days, references, durations, declared.power_cut)
    enclosed = inside_doubts(screening, needed, declared, meter, options)
    estimates, exports = _estimate(meter, needed & ~enclosed, options), bool((load < 0).any())
    levels = set_levels(estimates, meter, screening.measured, needed & ~catching_up, screening, declared, options)
    if options.decimals is not None:
        rounded = estimates.values.round(options.decimals)
        estimates.errors[:] += estimates.values - rounded
        estimates.values[:] = rounded
    holds = _spread_catch_ups(estimates, screening, needed, options)

    dial = totals.check(values, unknown, estimates, axis, exports)
    anchored = dial.span >= 0
    sharing = np.flatnonzero(unknown & anchored)
    share_totals(estimates, sharing, dial.span[sharing], dial.left, exports, options.decimals)
    if dial.mismatched.any():
        holds[dial.mismatched] |= hold_bit(Flag.REGISTER_MISMATCH)
        refused = refusals(wanted, is_known | anchored, evidence, axis.step, options, grid.spread_seconds)
    wanted = wanted & (refused == Flag.NONE)
    levels[anchored | ~wanted] = Flag.NONE
    holds[levels == Flag.DOUBTFUL_LEVEL] |= hold_bit(Flag.DOUBTFUL_LEVEL)

    fills = np.where(wanted, estimates.values, np.nan)
    bounds = fills + estimates.errors
    if options.replace_suspect is False:  # the catch-up reading stays, so its energy must not be filled in again
        doubled = catching_up & np.isnan(values)
        fills[doubled], bounds[:, doubled], estimates.methods[doubled] = 0, 0, Method.LINEAR
    estimates.uncertainty[~wanted & needed] = 0
    is_open = after_last(trusted)
    repair = Repair(
        values=values,
        fills=fills + 0.0,
        bounds=enclose(fills, bounds if exports else np.maximum(bounds, 0), options.decimals),
        methods=estimates.methods,
        flags=np.where(flags == Flag.NONE, np.maximum(refused, levels), flags),
        trusted=trusted,
        provisional=is_open
        & ((wanted & ~anchored & ~is_known & after_last(~np.isnan(values) & ~wanted)) | (flags == Flag.SPIKE)),
        screening=screening,
        uncertainty=estimates.uncertainty,
        holds=holds,
        findings=dial.findings,
        blends=estimates.blends,
    )
    if explain and trusted.any():
        return replace(repair, searches=explain_lowess(meter, shown.start + np.flatnonzero(wanted[shown])))
    return repair


def _learned(screening: Screening, declared: Declared) -> FloatArray:
    """A meter that was vacant or in doubt throughout has only those readings to learn from."""
    if not np.isnan(screening.load).all():
        return screening.load
    could_be_real = (screening.flags == Flag.NONE) | SETS_LEVEL[screening.flags]
    return np.where(could_be_real & ~declared.power_cut, screening.measured, np.nan)


def _estimate(meter: Meter, needed: BoolArray, options: FillOptions) -> Estimates:
    if not needed.any():
        return Estimates.empty(len(needed))
    if np.isnan(meter.load).all():
        # Only a known total can be needed here, and with no shape to follow it is spread evenly.
        flat = Estimates.empty(len(needed))
        flat.values[needed], flat.errors[:, needed], flat.methods[needed] = 1, [[-np.inf], [np.inf]], Method.LINEAR
        return flat
    unknown, needs_before = Runs.of(np.isnan(meter.load)), np.concatenate([[0], np.cumsum(needed)])
    return estimate(
        meter, Gaps.of_steps(unknown.where(needs_before[unknown.ends] > needs_before[unknown.starts])), options
    )


def _spread_catch_ups(estimates: Estimates, screening: Screening, needed: BoolArray, options: FillOptions) -> HoldArray:
    """Shape each catch-up reading's energy over its span, and return the holds of those that remain in doubt."""
    spans, holds = screening.catch_ups, np.zeros(len(needed), np.uint64)
    if spans.starts.size:
        doubted = spans if options.replace_suspect is False else screening.loose_catch_ups
        holds[doubted.members] = hold_bit(Flag.POSSIBLE_CATCH_UP)
        spans = spans.where(needed[spans.starts])
        numbers, energy = np.repeat(np.arange(len(spans.starts)), spans.lengths), screening.measured[spans.ends - 1]
        share_totals(estimates, spans.members, numbers, energy, False, options.decimals)
    return holds

"""Fill a cumulative register: share each gap's known total in the shape of the meter's usual load."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.ledger import AMOUNTS
from gridseer.gaps.methods.bounds import Target
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.estimate import Estimates, Gaps, estimate, explain_lowess, scale_to_totals
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import Repair, after_last, enclose, refusals, to_replace
from gridseer.gaps.repair.dial_paths import consumption_of, dial_paths, wrapped
from gridseer.gaps.repair.levels import set_levels
from gridseer.gaps.result import CodeArray, Flag, Method, hold_bit
from gridseer.gaps.screen.declared import Declared, without_float_noise
from gridseer.gaps.screen.dials import MARKS_READING, Dial
from gridseer.gaps.screen.suspects import Screening
from gridseer.timeline.runs import Runs


def fill_register(
    grid: MeterGrid,
    read: Dial,
    screening: Screening,
    days: Days,
    references: FloatArray,
    declared: Declared,
    options: FillOptions,
    explain: bool,
) -> Repair:
    replaced, multipliers = to_replace(read.flags, options), declared.multipliers
    dial = read.without(_replaceable_anchors(read, replaced))
    trusted = np.zeros(len(multipliers), bool)
    trusted[dial.anchors] = True
    wanted = ~trusted & (np.isnan(grid.values) | replaced)
    refused = _refusals(grid, dial, trusted, wanted, options)
    wanted &= refused == Flag.NONE

    # The meter is learned as a rate in true units, and its estimates come back in the dial's.
    durations = grid.axis.seconds / grid.axis.step.seconds / multipliers
    meter = Meter(screening.load / multipliers, days, references, durations, declared.power_cut)
    shown = grid.axis.within(options.period, closed=True)
    gaps = _gaps(dial, wanted)
    if not ((gaps.runs.ends >= shown.start) & (gaps.runs.starts < shown.stop)).any():
        gaps, wanted = Gaps.of_steps(Runs.of(np.zeros(0, bool))), np.zeros(len(wanted), bool)
    estimates = _estimate(meter, gaps, dial, options)
    is_open = gaps.runs.where(gaps.targets != Target.BRIDGE).mask(len(wanted))
    levels = set_levels(estimates, meter, screening.measured / multipliers, is_open, screening, declared, options)
    _keep_out_of_power_cuts(estimates, gaps, declared)
    path, bounds, methods = dial_paths(dial, gaps, estimates, options.decimals)
    # Outside the anchors, only what is filled says anything about consumption.
    path[(refused != Flag.NONE) | (~trusted & ~wanted & np.isnan(dial.used[dial.stretch]))] = np.nan
    fills, bounds = wrapped(np.where(wanted, path, np.nan), bounds, dial, declared.capacity, options.decimals)
    exchanged = trusted & np.isnan(grid.values)  # the caller's opening read stands in for a missing reading
    fills[exchanged] = bounds[:, exchanged] = without_float_noise(path - dial.offsets, dial.magnitude)[exchanged]
    methods[exchanged] = Method.LINEAR

    levels *= np.roll(wanted & (dial.flags == Flag.NONE), -1)
    holds = np.where(levels == Flag.DOUBTFUL_LEVEL, hold_bit(Flag.DOUBTFUL_LEVEL), np.uint64(0))
    doubted = screening.catch_ups if options.replace_suspect is False else screening.loose_catch_ups
    holds[doubted.members] |= hold_bit(Flag.POSSIBLE_CATCH_UP)
    for name in AMOUNTS:
        estimates.uncertainty[name] *= multipliers
    # A row of the result stands for the step that ends at its reading.
    repair = Repair(
        values=grid.values,
        fills=fills,
        bounds=enclose(fills, bounds, None),
        methods=methods,
        flags=np.where(dial.flags == Flag.NONE, np.maximum(refused, np.roll(levels, 1)), dial.flags),
        trusted=trusted,
        provisional=after_last(trusted) & (wanted | (dial.flags != Flag.NONE)),
        screening=screening,
        uncertainty=np.roll(estimates.uncertainty, 1),
        holds=np.roll(holds, 1),
        consumption=np.roll(declared.multiplied(np.roll(consumption_of(path, dial), -1)), 1),
        blends=estimates.blends,
    )
    if explain and not np.isnan(meter.load).all():
        steps = gaps.runs.members
        searches = explain_lowess(meter, steps[(steps >= shown.start) & (steps + 1 < shown.stop)])
        return replace(repair, searches=[{**search, "index": search["index"] + 1} for search in searches])
    return repair


def _replaceable_anchors(dial: Dial, replaced: BoolArray) -> BoolArray:
    """A dial keeps what it counted, so a wrong rate between two sound readings can't be replaced, only held."""
    is_sound = np.zeros(len(replaced), bool)
    is_sound[dial.anchors] = ~(MARKS_READING[dial.flags] & replaced)[dial.anchors]
    is_sound[dial.anchors[:1]] &= is_sound[dial.anchors[1:2]].all()  # the first has no step of its own to be judged by
    at_an_end = after_last(is_sound) | after_last(is_sound[::-1])[::-1]
    is_frozen: BoolArray = dial.flags == Flag.POSSIBLE_CATCH_UP
    return replaced & (at_an_end | is_frozen)


def _keep_out_of_power_cuts(estimates: Estimates, gaps: Gaps, declared: Declared) -> None:
    """Move a known total's energy out of the steps that had no power, unless that is true of them all."""
    if not declared.no_power.any():
        return
    is_bridge = gaps.targets == Target.BRIDGE
    runs = gaps.runs.where(is_bridge)
    if runs.starts.size:
        shape = np.where(declared.no_power, 0, estimates.values + 1e-300)[runs.members]
        estimates.values[runs.members] = scale_to_totals(shape, runs, np.repeat(gaps.totals[is_bridge], runs.lengths))


def _refusals(grid: MeterGrid, dial: Dial, trusted: BoolArray, wanted: BoolArray, options: FillOptions) -> CodeArray:
    has_total = ~np.isnan(dial.used[dial.stretch])
    refused = refusals(wanted, has_total, int(has_total.sum()), grid.axis.step, options)
    across_change = wanted & ~has_total & (dial.stretch > 0) & ~after_last(trusted)
    refused[across_change] = Flag.GAP_AT_EXCHANGE
    return refused


def _gaps(dial: Dial, wanted: BoolArray) -> Gaps:
    """Return the stretches whose steps must be estimated. Step i runs from reading i to reading i + 1."""
    edges = np.r_[0, dial.anchors, len(wanted) - 1]
    lengths, targets = np.diff(edges), np.full(len(edges) - 1, Target.BRIDGE)
    targets[0], targets[-1] = Target.BACKWARD, Target.FORWARD
    has_wanted = np.bincount(dial.stretch, wanted, len(lengths)) > 0
    chosen = np.where(targets == Target.BRIDGE, (lengths > 1) & ~np.isnan(dial.used[: len(lengths)]), has_wanted)
    return Gaps(Runs(edges[:-1], lengths).where(chosen), targets[chosen], dial.used[: len(lengths)][chosen])


def _estimate(meter: Meter, gaps: Gaps, dial: Dial, options: FillOptions) -> Estimates:
    if not gaps.targets.size or not np.isnan(meter.load).all():
        return estimate(meter, gaps, options)
    # No two trusted readings are neighbours, so all that is known is the mean rate.
    steps = np.diff(dial.anchors)[~np.isnan(dial.used[1:-1])].sum()
    load = np.full(len(meter.load), np.nan)
    load[-1] = np.nansum(dial.used) / steps
    return estimate(replace(meter, load=load), gaps, options.model_copy(update={"method": "linear"}))

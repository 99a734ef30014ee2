"""Fill a cumulative register: share each gap's known total in the shape of the meter's usual load."""

from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.methods.bounds import Target
from gridseer.gaps.methods.days import Days
from gridseer.gaps.methods.estimate import Estimates, Gaps, estimate, explain_lowess
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import Repair, after_last, enclose, refusals, without_float_noise
from gridseer.gaps.result import CodeArray, Flag, Method
from gridseer.gaps.screen.register_faults import audit_register
from gridseer.gaps.screen.suspects import find_suspects
from gridseer.readings import Quality
from gridseer.timeline.runs import Runs


@dataclass(frozen=True)
class Dial:
    """A register's trusted readings, and for each step the stretch between two of them that it lies in."""

    flags: CodeArray
    anchors: IntArray
    used: FloatArray  # for each stretch; the first and last lie outside the anchors and have none
    wraps_at: FloatArray
    stretch: IntArray  # the readings from one anchor up to the next

    @property
    def load(self) -> FloatArray:
        """The consumption from each reading to the next, where both are trusted."""
        load, is_single = np.full(len(self.flags), np.nan), np.diff(self.anchors) == 1
        load[self.anchors[:-1][is_single]] = self.used[1:-1][is_single]
        return load


def screen_register(grid: MeterGrid, days: Days) -> tuple[Dial, FloatArray]:
    """Return the audited dial, and the load that can be learned from."""
    at = np.flatnonzero(~np.isnan(grid.values) & (grid.quality == Quality.MEASURED))
    audit, flags = audit_register(at, grid.values[at], grid.axis.step.seconds), grid.flags.copy()
    flags[at] = audit.flags
    flags[(grid.quality == Quality.SUSPECT) & ~np.isnan(grid.values)] = Flag.SOURCE_SUSPECT
    anchors = at[audit.trusted]
    used = without_float_noise(audit.used, float(np.abs(grid.values[anchors]).max(initial=0)))
    stretch = np.searchsorted(anchors, np.arange(len(flags)), "right")
    dial = Dial(flags, anchors, np.r_[np.nan, used, np.nan], np.r_[np.inf, audit.wraps_at, np.inf], stretch)
    # A frozen logger's catch-up is real consumption, but says nothing of the usual shape.
    return dial, np.where(find_suspects(dial.load, days) == Flag.SPIKE, np.nan, dial.load)


def fill_register(grid: MeterGrid, days: Days, references: FloatArray, options: FillOptions, explain: bool) -> Repair:
    dial, load = screen_register(grid, days)
    trusted = np.zeros(len(load), bool)
    trusted[dial.anchors] = True
    wanted = ~trusted & (np.isnan(grid.values) | (options.replace_suspect & (dial.flags != Flag.NONE)))
    refused = _refusals(grid, dial, trusted, wanted, options)
    wanted &= refused == Flag.NONE

    meter = Meter(load, days, references, np.diff(grid.axis.edges) / grid.axis.step.seconds)
    gaps = _gaps(dial, wanted)
    estimates = _estimate(meter, gaps, dial, options)
    path, bounds, methods = _paths(grid.values, dial, gaps, estimates, options.decimals)
    # Outside the anchors, only what is filled says anything about consumption.
    path[(refused != Flag.NONE) | (~trusted & ~wanted & np.isnan(dial.used[dial.stretch]))] = np.nan
    consumption = _consumption(path, dial)

    capacity = np.where(trusted, np.inf, dial.wraps_at[dial.stretch])
    wrapped = np.where(path >= capacity, capacity, 0)
    fills = np.where(wanted, path - wrapped, np.nan)
    fills = fills if options.decimals is None else np.where(wrapped > 0, fills.round(options.decimals), fills)
    bounds = np.where(np.isinf(capacity), bounds, (bounds - wrapped).clip(0, capacity))
    provisional = after_last(trusted) & (wanted | (dial.flags != Flag.NONE))
    flags = np.where(dial.flags == Flag.NONE, refused, dial.flags)
    bounds = enclose(fills, bounds, None)
    repair = Repair(fills, bounds, methods, flags, trusted, provisional, consumption, blends=estimates.blends)
    if explain and not np.isnan(load).all():
        shown = grid.axis.within(options.period, closed=True)
        steps = gaps.runs.members
        searches = explain_lowess(meter, steps[(steps >= shown.start) & (steps + 1 < shown.stop)])
        return replace(repair, searches=[{**search, "index": search["index"] + 1} for search in searches])
    return repair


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


def _paths(
    readings: FloatArray, dial: Dial, gaps: Gaps, estimates: Estimates, decimals: int | None
) -> tuple[FloatArray, FloatArray, CodeArray]:
    """Return the dial at every reading, counting on past a rollover within its gap, with bounds and methods."""
    path, bounds = np.full(len(readings), np.nan), np.full((2, len(readings)), np.nan)
    methods, runs = np.full(len(readings), Method.NONE, np.uint8), gaps.runs
    if runs.lengths.size:
        steps, backward = runs.members, np.repeat(gaps.targets == Target.BACKWARD, runs.lengths)
        lowest, highest = _limits(readings, dial, gaps)
        amounts = estimates.values[steps].clip(0)
        running = runs.running_sums(amounts)
        # A gap's steps give the readings at their ends. Before the first anchor they count back, to their starts.
        at, still_to_come = steps + ~backward, runs.sums(amounts) - np.r_[0, running[:-1]]
        centre = np.where(backward, highest - still_to_come, lowest + running)
        errors = np.where(backward, -estimates.errors[::-1, steps], estimates.errors[:, steps])
        path[at] = _round_between(centre.clip(lowest, highest), lowest, highest, decimals)
        bounds[:, at] = enclose(path[at], centre + errors, decimals).clip(lowest, highest)
        methods[at] = estimates.methods[steps]
    path[dial.anchors] = readings[dial.anchors]
    return path, bounds, methods


def _limits(readings: FloatArray, dial: Dial, gaps: Gaps) -> tuple[FloatArray, FloatArray]:
    """Return the least and the most that the dial can read at each step of the gaps."""
    opening, closing = readings[gaps.runs.starts], readings[gaps.runs.ends]
    capacity = dial.wraps_at[dial.stretch[gaps.runs.starts]]
    lowest = np.where(gaps.targets == Target.BACKWARD, np.minimum(closing, 0), opening)
    highest = np.where(gaps.targets == Target.FORWARD, np.inf, closing + np.where(np.isinf(capacity), 0, capacity))
    return np.repeat(lowest, gaps.runs.lengths), np.repeat(highest, gaps.runs.lengths)


def _round_between(path: FloatArray, lowest: FloatArray, highest: FloatArray, decimals: int | None) -> FloatArray:
    """Round to places that lie between the anchors. Where none does, the opening reading stands."""
    if decimals is None:
        return without_float_noise(path, float(np.abs(path).max())).clip(lowest, highest)
    unit, rounded = 10.0**-decimals, path.round(decimals)
    rounded = (rounded + unit * (rounded < lowest) - unit * (rounded > highest)).round(decimals)
    return np.where((rounded < lowest) | (rounded > highest), lowest, rounded)


def _consumption(path: FloatArray, dial: Dial) -> FloatArray:
    """The energy since the step before. It is unknown across a change of meter."""
    consumption, closing = np.diff(path, prepend=np.nan), dial.anchors[1:]
    capacity = dial.wraps_at[1:-1]
    consumption[closing] += np.where(np.isinf(capacity), 0, capacity)
    consumption[closing[np.isnan(dial.used[1:-1])]] = np.nan
    return without_float_noise(consumption.clip(0), float(np.nanmax(np.abs(np.append(path, 0)))))

"""Turn the estimated steps of a register into its readings, and its readings into consumption."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.gaps.methods.bounds import Target
from gridseer.gaps.methods.estimate import Estimates, Gaps
from gridseer.gaps.repair.base import enclose
from gridseer.gaps.result import CodeArray, Method
from gridseer.gaps.screen.declared import without_float_noise
from gridseer.gaps.screen.dials import Dial


def dial_paths(
    dial: Dial, gaps: Gaps, estimates: Estimates, decimals: int | None
) -> tuple[FloatArray, FloatArray, CodeArray]:
    """Return the dial at every reading, counting on past a rollover within its gap, with bounds and methods."""
    readings = dial.readings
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


def consumption_of(path: FloatArray, dial: Dial) -> FloatArray:
    """The energy since the step before. It is unknown across a change of meter."""
    consumption, closing = np.diff(path, prepend=np.nan), dial.anchors[1:]
    capacity = dial.wraps_at[1:-1]
    consumption[closing] += np.where(np.isinf(capacity), 0, capacity)
    consumption[closing[np.isnan(dial.used[1:-1])]] = np.nan
    return without_float_noise(consumption.clip(0), float(np.nanmax(np.abs(np.append(path, 0)))))


def wrapped(
    path: FloatArray, bounds: FloatArray, dial: Dial, stated_capacity: float | None, decimals: int | None
) -> tuple[FloatArray, FloatArray]:
    """Return what the dial in place would show. Past its last reading it wraps where it is known to."""
    capacities = dial.wraps_at.copy()
    seen = capacities[np.isfinite(capacities)]
    last_reading = (dial.readings - dial.offsets)[dial.anchors[-1:]].max(initial=0)
    capacities[-1] = stated_capacity or (seen[-1] if seen.size and last_reading < seen[-1] else np.inf)
    capacity, path = capacities[dial.stretch], path - dial.offsets
    wraps = np.isfinite(capacity)
    turns = np.zeros(len(path))
    turns[wraps] = np.maximum(np.floor(path[wraps] / capacity[wraps]), 0) * capacity[wraps]
    fills, bounds = path - turns, bounds - dial.offsets - turns
    is_moved = (turns > 0) | (dial.offsets != 0)
    if is_moved.any():
        tidied = without_float_noise(fills, dial.magnitude) if decimals is None else fills.round(decimals)
        fills = np.where(is_moved, np.maximum(tidied, 0), fills)
    return fills, np.where(wraps, bounds.clip(0, capacity), bounds)

"""Estimate gaps at the right level: none in a power cut, a vacancy's in it, and a long doubtful run's beside it."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.gaps.methods.estimate import Estimates, Gaps, estimate
from gridseer.gaps.methods.meter import Meter
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import after_last
from gridseer.gaps.result import CodeArray, Flag, Method, flag_set
from gridseer.gaps.screen.day_levels import BASE_SHARE
from gridseer.gaps.screen.declared import Declared
from gridseer.gaps.screen.dials import flag_runs
from gridseer.gaps.screen.suspects import Screening
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS

SETS_LEVEL = flag_set(Flag.ZERO_RUN, Flag.STANDBY_RUN, Flag.LEVEL_SHIFT, Flag.REGISTER_STANDSTILL)
SHORTEST_SETTING_SECONDS = 3 * DAY_SECONDS
FEWEST_OWN_READINGS = 12


def set_levels(
    estimates: Estimates,
    meter: Meter,
    measured: FloatArray,
    free: BoolArray,
    screening: Screening,
    declared: Declared,
    options: FillOptions,
) -> CodeArray:
    """Change the estimates of the `free` steps in place where that is called for, and flag them.

    `measured` is the load as read, in the meter's unit.
    """
    flags = np.zeros(len(free), np.uint8)
    for run, beside in _doubts(screening, free, declared, meter, options):
        usual = estimates.values.copy()
        _estimate_from(estimates, replace(meter, load=np.where(run, measured, np.nan)), beside, options)
        _allow_for(estimates, usual, beside & ~_between(run))
        flags[beside] = Flag.DOUBTFUL_LEVEL
    vacant = free & declared.vacant
    if vacant.any():
        is_sound = declared.vacant & ~declared.power_cut & (screening.flags == Flag.NONE)
        own = np.where(is_sound, measured, np.nan)
        if np.count_nonzero(~np.isnan(own)) >= FEWEST_OWN_READINGS:
            _estimate_from(estimates, replace(meter, load=own), vacant, options)
        elif not np.isnan(measured).all():
            standby = np.nanquantile(np.abs(measured) / meter.durations, BASE_SHARE)
            _set(estimates, vacant, standby * meter.durations[vacant])
        flags[vacant] = Flag.VACANCY
    no_power = free & declared.no_power
    if no_power.any():
        _set(estimates, no_power, np.zeros(no_power.sum()))
        flags[no_power] = Flag.POWER_CUT
    return flags


def inside_doubts(
    screening: Screening, free: BoolArray, declared: Declared, meter: Meter, options: FillOptions
) -> BoolArray:
    """Mark the gaps that `set_levels` will estimate from the doubtful readings on both their sides alone."""
    inside = np.zeros(len(free), bool)
    for run, beside in _doubts(screening, free, declared, meter, options):
        inside |= beside & _between(run)
    return inside


def _between(marked: BoolArray) -> BoolArray:
    return ~after_last(marked) & np.logical_or.accumulate(marked)


def _doubts(
    screening: Screening, free: BoolArray, declared: Declared, meter: Meter, options: FillOptions
) -> list[tuple[BoolArray, BoolArray]]:
    """Return the readings of each doubtful run that stays, with the gaps whose level it sets."""
    is_doubt, found = SETS_LEVEL.take(screening.flags), []
    if options.replace_suspect or not (is_doubt.any() and free.any()):
        return []
    gaps, step_seconds = Runs.of(free & ~declared.quiet & (screening.flags == Flag.NONE)), meter.days.step_seconds
    for flag in np.unique(screening.flags[is_doubt]):
        runs = flag_runs(screening.flags == flag, screening.measured)
        for start, end in zip(runs.starts, runs.ends, strict=True):
            readings = np.zeros(len(free), bool)
            readings[start:end] = screening.flags[start:end] == flag
            if readings.sum() * step_seconds >= SHORTEST_SETTING_SECONDS:
                beside = gaps.where((gaps.ends >= start) & (gaps.starts <= end))
            else:  # too short to speak for a gap beside it, but a shifted load goes on through its own gaps
                is_shift = flag == Flag.LEVEL_SHIFT and readings.sum() >= FEWEST_OWN_READINGS
                beside = gaps.where((gaps.starts > start) & (gaps.ends < end) & is_shift)
            if beside.starts.size:
                found.append((readings, beside.mask(len(free))))
    return found


def _estimate_from(estimates: Estimates, meter: Meter, steps: BoolArray, options: FillOptions) -> None:
    """Estimate these steps from this meter's readings alone, over just the stretch that holds both."""
    at = np.flatnonzero(steps | ~np.isnan(meter.load))
    stretch = slice(at[0], at[-1] + 1)
    runs, meter = Runs.of(steps[stretch]), replace(meter, references=meter.references[:0])
    own = estimate(meter.part(stretch), Gaps.of_steps(runs), options)
    errors, uncertainty = own.errors[:, runs.members], own.uncertainty[runs.members]
    if options.kind == "register":  # its errors are those of the running sum
        errors = np.stack([-runs.running_sums(uncertainty["below"]), runs.running_sums(uncertainty["above"])])
    uncertainty["gap"] += stretch.start
    estimates.values[steps], estimates.errors[:, steps] = own.values[runs.members], errors
    estimates.methods[steps], estimates.uncertainty[steps] = own.methods[runs.members], uncertainty


def _allow_for(estimates: Estimates, usual: FloatArray, steps: BoolArray) -> None:
    """The run may have ended as the gap began, so the bounds reach the usual level too."""
    away, uncertainty, runs = (usual - estimates.values)[steps], estimates.uncertainty, Runs.of(steps)
    estimates.errors[:, steps] += [np.minimum(away, 0), np.maximum(away, 0)]
    uncertainty["below"][steps] += np.maximum(-away, 0)
    uncertainty["above"][steps] += np.maximum(away, 0)
    uncertainty["gap_share"][steps] = 1 / np.repeat(runs.lengths, runs.lengths)


def _set(estimates: Estimates, steps: BoolArray, values: FloatArray) -> None:
    """Give the steps these values, which may be wrong by their own size."""
    estimates.values[steps], estimates.errors[:, steps] = values, [-values, values]
    estimates.methods[steps], runs = Method.LINEAR, Runs.of(steps)
    uncertainty = np.zeros_like(estimates.uncertainty[steps])
    uncertainty["gap"], uncertainty["below"], uncertainty["above"] = (
        np.repeat(runs.starts, runs.lengths),
        values,
        values,
    )
    uncertainty["gap_share"] = (values > 0) / np.repeat(runs.lengths, runs.lengths)
    estimates.uncertainty[steps] = uncertainty

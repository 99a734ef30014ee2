"""Screen a meter's load: which readings can't be true, which are doubtful, and which can be learned from."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.error_codes import ABSURD, error_codes, stray_negatives
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.methods.days import Days
from gridseer.gaps.result import CodeArray, Flag, flag_set
from gridseer.gaps.screen.declared import Declared
from gridseer.gaps.screen.levels import level_faults
from gridseer.gaps.screen.repeats import repeats
from gridseer.gaps.screen.signs import sign_changes
from gridseer.gaps.screen.spikes import catch_ups, spikes
from gridseer.readings import Kind, Quality
from gridseer.timeline.runs import Runs

# Replaced by default. Every other flag on a reading is a doubt: the reading stays, and holds the bill.
CANNOT_BE_TRUE = flag_set(
    Flag.ERROR_CODE,
    Flag.NEGATIVE_VALUE,
    Flag.SCALE_CHANGE,
    Flag.SIGN_CHANGE,
    Flag.STUCK_VALUE,
    Flag.OVER_MAXIMUM,
    Flag.POSSIBLE_CATCH_UP,
    Flag.REGISTER_SPIKE,
    Flag.REGISTER_ZERO,
    Flag.REGISTER_BACKWARD_STEP,
)
FEWEST_READINGS = 5
RARE_ZERO_SHARE = 0.1


@dataclass(frozen=True)
class Screening:
    """Arrays over the steps."""

    flags: CodeArray
    measured: FloatArray  # the load as read, times its multiplier; NaN unless the source measured it
    load: FloatArray  # the same where it can be learned from
    catch_ups: Runs  # each ends with the reading that holds its energy
    loose_catch_ups: Runs  # those whose energy is far from the usual
    lasting: list[Flag]  # changes of scale or sign that were not undone


def screen_intervals(grid: MeterGrid, days: Days, declared: Declared, kind: Kind) -> Screening:
    sent = np.where(grid.quality == Quality.MEASURED, grid.values, np.nan)
    flags = grid.flags.copy()
    flags[error_codes(sent) & (~declared.accepted | (np.abs(sent) >= ABSURD))] = Flag.ERROR_CODE
    flags[(grid.quality == Quality.SUSPECT) & ~np.isnan(grid.values) & ~declared.accepted] = Flag.SOURCE_SUSPECT
    is_gap = np.isnan(grid.values) & (flags == Flag.NONE)
    return screen_load(declared.multiplied(sent), flags, is_gap, days, declared, kind)


def screen_load(
    measured: FloatArray, flags: CodeArray, is_gap: BoolArray, days: Days, declared: Declared, kind: Kind
) -> Screening:
    """Add to `flags`. Each check sees only the readings that the earlier ones left."""
    load, quiet = np.where((flags == Flag.NONE) & ~declared.accepted, measured, np.nan), declared.quiet
    spans, is_close, lasting = Runs.of(np.zeros(0, bool)), np.zeros(0, bool), []

    def mark(found: BoolArray, flag: Flag | CodeArray) -> None:
        if found.any():
            flags[found], load[found] = np.broadcast_to(flag, len(flags))[found], np.nan

    known = ~np.isnan(load)
    if known.sum() >= FEWEST_READINGS:
        reversals = sign_changes(load, days)
        mark(reversals.mask(len(load)) & known, Flag.SIGN_CHANGE)
        if _reaches_an_end(reversals, np.abs(measured) > 0):
            lasting.append(Flag.SIGN_CHANGE)
        known = ~np.isnan(load)
        stray = np.zeros(len(load), bool)
        stray[known] = stray_negatives(load[known])
        mark(stray, Flag.NEGATIVE_VALUE)

        runs = repeats(np.where(quiet | (declared.spread & (load != 0)), np.nan, load), days)
        if kind == "register":  # a steady rise is no stuck reading
            runs[runs != Flag.ZERO_RUN] = Flag.NONE
        mark(runs != Flag.NONE, runs)
        levels = level_faults(_without_excused(load, quiet), days)
        mark(levels.flags == Flag.SCALE_CHANGE, Flag.SCALE_CHANGE)
        if levels.is_lasting and Flag.SCALE_CHANGE in flags:
            lasting.append(Flag.SCALE_CHANGE)

        is_spike = spikes(np.abs(load))
        if kind != "power":
            silent = _silent(load, flags, is_gap) & ~quiet & ~declared.accepted
            spans, is_close = catch_ups(load, silent, is_spike, days)
            mark(spans.mask(len(load)), Flag.POSSIBLE_CATCH_UP)
        is_doubted = (flags == Flag.NONE) & ~quiet & ~declared.spread
        mark(is_doubted & is_spike, Flag.SPIKE)
        mark(is_doubted & (levels.flags != Flag.NONE), levels.flags)
    mark((np.abs(measured) > declared.most) & ~CANNOT_BE_TRUE[flags] & ~declared.accepted, Flag.OVER_MAXIMUM)
    learned = np.where((flags == Flag.NONE) & ~quiet, measured, np.nan)
    return Screening(flags, measured, learned, spans, spans.where(~is_close), lasting)


def _reaches_an_end(runs: Runs, is_read: BoolArray) -> bool:
    return any(
        not is_read[:start].any() or not is_read[end:].any() for start, end in zip(runs.starts, runs.ends, strict=True)
    )


def _without_excused(load: FloatArray, quiet: BoolArray) -> FloatArray:
    """A power cut or vacancy explains low readings, but not those above all that the meter reads at other times."""
    if not quiet.any():
        return load
    highest = np.abs(load[~quiet & ~np.isnan(load)]).max(initial=0)
    return np.where(quiet & (np.abs(load) <= highest), np.nan, load)


def _silent(load: FloatArray, flags: CodeArray, is_gap: BoolArray) -> BoolArray:
    """Mark the steps for which a logger may have held energy back: gaps, and zeros where those are no habit."""
    is_zero = load == 0
    zeros_are_rare = is_zero.sum() < RARE_ZERO_SHARE * (~np.isnan(load)).sum()
    silent: BoolArray = is_gap | (flags == Flag.ZERO_RUN) | (is_zero & zeros_are_rare)
    return silent

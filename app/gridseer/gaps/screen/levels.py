"""Tell a change of unit or multiplier from a real change of load.

A wrong scale moves a day's base and top by one factor. A holiday lowers only the top, and a new appliance or an
opened holiday home mostly raises it.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from gridseer.arrays import BoolArray, FloatArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.result import CodeArray, Flag
from gridseer.gaps.screen.day_levels import (
    FEWEST_USUAL_DAYS,
    DayLevels,
    Episode,
    common_shift,
    episodes,
    median,
    steps_of,
    usual_day,
)
from gridseer.gaps.screen.signs import FIRST_SIDE_SHARE
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

# Changes of scale, as logarithms of factors.
UNIT_SHIFT = log(300)  # no real load moves its base and top this far
THOUSAND, THOUSAND_TOLERANCE = log(1000), log(2)
SCALE_COMMON, SCALE_SHIFT = log(4), log(6.5)  # the least for base and top each, and for their mean
NEW_LEVEL_SHIFT = log(2.5)  # a rise must stay this far above the meter's high days
SHAPE_TOLERANCE = log(4)  # between the shifts of base and top
DEEP_FALL = log(16)  # a smaller fall may be an empty house, unless the daily pattern is kept
FLAT_SPREAD = log(2)  # from base to top; below it, a shutdown has the same shape as a change of scale
KEPT_SPREAD_SHARE = 0.5
KEPT_PATTERN = 0.6  # correlation with the usual day
FEWEST_DAYS_FOR_FACTORS = 10  # with fewer, or with daily readings, only a thousandfold change is certain
FEWEST_STEPS_A_DAY = 8  # to have a base and a top
INTERMITTENT_SHARE = 0.3  # of zeros, as on solar panels, whose dark days look like a change of scale
BRIEF_RATIO, SHORTEST_BRIEF_STEPS = 10, 3  # a change of unit within a day stands this far above the usual top
FEWEST_BRIEF_VALUES = 20  # different ones elsewhere; with fewer, the house may just have stood empty

# Shifts that could be real. They hold a bill when base and top both move by SHIFT_COMMON, or on a steady meter
# by less, or when their mean moves by LARGE_SHIFT.
SHIFT_COMMON, STEADY_SHIFT_COMMON, STEADY_SCATTERS = log(2.7), log(1.7), 10
LARGE_SHIFT = log(4)
RISE_MARGIN = log(1.2)  # above the meter's high days; less is a return to a level that it has had
SHORTEST_SHIFT_DAYS = 3
LONGEST_MARKED_DAYS = 35  # then a shift is the meter's new level
DAYS_PER_EPISODE, MOST_EPISODES = 28, 2  # more, in one direction, are a habit

# A burst of a day or less: this far above the top of the third highest day, for this long.
BURST_SHIFT, BURST_DAYS, SHORTEST_BURST_SECONDS = log(2.5), 2, 6 * HOUR_SECONDS

# On standby, a day's top is near the usual base and far below the usual top.
STANDBY_ABOVE_BASE, STANDBY_BELOW_TOP, SHORTEST_STANDBY_DAYS = log(3), log(3), 10


@dataclass(frozen=True)
class LevelFaults:
    flags: CodeArray
    is_lasting: bool  # the scale changed for good, so either side may be the wrong one


def level_faults(load: FloatArray, days: Days) -> LevelFaults:
    levels, flags, is_lasting = DayLevels.of(load, days), np.zeros(len(load), np.uint8), False
    if len(levels.rows) <= 1:
        return LevelFaults(flags, is_lasting)
    flags[_brief_changes_of_unit(load, levels)] = Flag.SCALE_CHANGE
    if may_be_shift(levels.shifts).any():
        has_shape = days.per_day >= FEWEST_STEPS_A_DAY
        changes = list(episodes(levels, _may_be_scale, lambda one: _is_scale(one, levels, has_shape)))
        for change in changes:
            if abs(change.shift) >= UNIT_SHIFT or not _is_habit(change, changes, len(levels.rows)):
                flags[_wrong_side(change, levels, days)] = Flag.SCALE_CHANGE
                is_lasting |= change.is_lasting
        if flags.any():
            levels = levels.keeping(~np.isin(levels.rows, days.cell[flags != Flag.NONE] // days.per_day))
        shifts = list(episodes(levels, may_be_shift, lambda one: _is_shift(one, has_shape, days)))
        for shift in shifts:
            if not _is_habit(shift, shifts, len(levels.rows)):
                marked = flags[steps_of(shift, levels, days)][
                    : max(LONGEST_MARKED_DAYS * DAY_SECONDS // days.step_seconds, 1)
                ]
                marked[marked == Flag.NONE] = Flag.LEVEL_SHIFT
    if days.per_day >= FEWEST_STEPS_A_DAY and len(levels.rows) > SHORTEST_STANDBY_DAYS:
        flags[_burst_steps(levels, days) & (flags == Flag.NONE)] = Flag.LEVEL_SHIFT
        flags[_standby_steps(levels, days) & (flags != Flag.SCALE_CHANGE)] = Flag.STANDBY_RUN
    flags[np.isnan(load)] = Flag.NONE
    return LevelFaults(flags, is_lasting)


def may_be_shift(shifts: FloatArray) -> BoolArray:
    is_large: BoolArray = np.abs(shifts.mean(axis=0)) >= LARGE_SHIFT
    return is_large | (common_shift(shifts) >= STEADY_SHIFT_COMMON)


def _may_be_scale(shifts: FloatArray) -> BoolArray:
    return common_shift(shifts) >= SHIFT_COMMON


def _is_scale(episode: Episode, levels: DayLevels, has_shape: bool) -> bool:
    size, rose = abs(episode.shift), episode.shift > 0
    if episode.common < SCALE_COMMON or size < SCALE_SHIFT:
        return False
    if rose and (episode.above_earlier < 0 or episode.above_throughout < NEW_LEVEL_SHIFT):
        return False  # a return to a level that the meter has had
    is_thousandfold = abs(size - THOUSAND * max(round(size / THOUSAND), 1)) <= THOUSAND_TOLERANCE
    if episode.zero_share > INTERMITTENT_SHARE:
        is_far_above = episode.above_earlier >= SCALE_SHIFT and episode.days_before >= FEWEST_USUAL_DAYS
        return has_shape and (is_thousandfold or is_far_above) and _keeps_pattern(episode, levels)
    if not has_shape or len(levels.rows) < FEWEST_DAYS_FOR_FACTORS:
        return is_thousandfold and (rose or len(episode.rows) > 1)
    if _keeps_pattern(episode, levels):
        return True
    if rose:
        return episode.common >= UNIT_SHIFT or abs(episode.top - episode.base) <= SHAPE_TOLERANCE
    keeps_spread = episode.usual_spread + episode.top - episode.base >= KEPT_SPREAD_SHARE * episode.usual_spread
    return keeps_spread and episode.common >= (DEEP_FALL if episode.usual_spread >= FLAT_SPREAD else UNIT_SHIFT)


def _keeps_pattern(episode: Episode, levels: DayLevels) -> bool:
    patterns = np.stack([usual_day(levels.table[rows]) for rows in (episode.rows, episode.usual_rows)])
    own, usual = patterns.std(axis=1)
    is_as_marked = min(own, usual) > KEPT_SPREAD_SHARE * max(own, usual)
    return bool(is_as_marked and np.corrcoef(*patterns).min() >= KEPT_PATTERN)


def _is_shift(episode: Episode, has_shape: bool, days: Days) -> bool:
    has_base = has_shape and episode.zero_share <= INTERMITTENT_SHARE
    if len(episode.usual_rows) < FEWEST_USUAL_DAYS:
        return has_base and episode.common >= SCALE_COMMON and abs(episode.shift) >= SCALE_SHIFT
    if episode.shift > 0 and (episode.above_earlier < 0 or episode.above_throughout < RISE_MARGIN):
        return False
    if len(episode.rows) * max(days.step_seconds, DAY_SECONDS) < SHORTEST_SHIFT_DAYS * DAY_SECONDS:
        return has_shape and episode.common >= SCALE_COMMON and episode.above_earlier >= BURST_SHIFT
    own_threshold = max(STEADY_SCATTERS * episode.usual_scatter, STEADY_SHIFT_COMMON)
    if not has_base:
        is_far_above = has_shape and episode.above_earlier >= BURST_SHIFT
        return is_far_above or abs(episode.shift) >= max(LARGE_SHIFT, min(own_threshold, DEEP_FALL))
    return episode.common >= min(own_threshold, SHIFT_COMMON) or abs(episode.shift) >= LARGE_SHIFT


def _is_habit(episode: Episode, found: list[Episode], day_count: int) -> bool:
    alike = [one for one in found if abs(one.shift - episode.shift) < SHIFT_COMMON and one.shift * episode.shift > 0]
    return len(alike) > max(MOST_EPISODES, day_count // DAYS_PER_EPISODE)


def _wrong_side(change: Episode, levels: DayLevels, days: Days) -> slice:
    """Of a lasting change, the side with far fewer days is taken to be the wrong one, and else the later."""
    steps = steps_of(change, levels, days)
    if change.is_lasting and change.days_before < FIRST_SIDE_SHARE * len(change.rows):
        return slice(0, steps.start)
    return steps


def _brief_changes_of_unit(load: FloatArray, levels: DayLevels) -> BoolArray:
    """Mark readings of under a day in all that are hundreds of times the usual, and far above all others."""
    (base, top), found = np.exp(median(levels.levels)), np.zeros(len(load), bool)
    at = np.flatnonzero(np.abs(load) > 0)
    sizes = np.abs(load[at])
    high = Runs.of(sizes > BRIEF_RATIO * top)
    high = high.where(high.lengths >= SHORTEST_BRIEF_STEPS)
    if (
        0 < high.lengths.sum() <= levels.table.shape[1]
        and len(np.unique(sizes)) >= FEWEST_BRIEF_VALUES + high.lengths.sum()
    ):
        highest = np.delete(sizes, high.members).max(initial=0)
        for start, end in zip(high.starts, high.ends, strict=True):
            run = sizes[start:end]
            found[at[start:end]] = log(median(run)) - log(base) >= UNIT_SHIFT and run.max() > BRIEF_RATIO * highest
    return found


def _burst_steps(levels: DayLevels, days: Days) -> BoolArray:
    """Mark hours far above all other days, which may straddle midnight and so move no day's base."""
    found, tops = np.zeros(len(days.cell), bool), levels.levels[1]
    usual_top = np.sort(tops)[-BURST_DAYS - 1]
    for row in levels.rows[tops >= usual_top + BURST_SHIFT]:
        steps = days.unfold(levels.table)
        high = np.flatnonzero((np.abs(days.cell // days.per_day - row) <= 1) & (steps > usual_top))
        high = high[np.abs(high - median(high)) < days.per_day] if high.size else high
        if len(high) * days.step_seconds >= SHORTEST_BURST_SECONDS:
            burst = slice(high[0], high[-1] + 1)
            found[burst] |= np.nanmedian(steps[burst]) >= np.nanmedian(steps) + BURST_SHIFT
    return found


def _standby_steps(levels: DayLevels, days: Days) -> BoolArray:
    """Mark long stretches of days on which little more than a fridge runs."""
    (base, top), tops = median(levels.levels), levels.levels[1]
    runs = Runs.of(tops < min(base + STANDBY_ABOVE_BASE, top - STANDBY_BELOW_TOP))
    rows = np.zeros(len(levels.table), bool)
    rows[levels.rows[runs.where(runs.lengths >= SHORTEST_STANDBY_DAYS).members]] = True
    return rows[days.cell // days.per_day]

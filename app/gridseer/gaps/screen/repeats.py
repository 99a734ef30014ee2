"""Find runs of one value that are unusual for a meter: zeros, its standby level, or a stuck reading."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.result import CodeArray, Flag
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

SHORTEST_STUCK_SECONDS, SHORTEST_STUCK_STEPS = 3 * HOUR_SECONDS, 6
SHORTEST_ZEROS_SECONDS, SHORTEST_ZEROS_STEPS = 6 * HOUR_SECONDS, 3
SHORTEST_STANDBY_SECONDS = DAY_SECONDS
STANDBY_RATIO = 1.5  # times the 10th percentile of the meter's other non-zero readings
VARYING_SHARE = 0.1  # of the other readings differ from the one before, or the load is simply constant
LONGEST_CLIPPING_SECONDS, CLIPPING_SHARE = 16 * HOUR_SECONDS, 0.95  # of the meter's highest reading
# A meter's few longest runs are unusual if they are this many times as long as the next, and else a habit.
LENGTH_RATIO, DAILY_LENGTH_RATIO = 2, 3
FEWEST_LONGEST, MOST_LONGEST = 5, 50
SEASON_DAYS = 28
NEARLY_ALWAYS = 0.8
# The steps of a run that must surprise, as a share of the shortest run. More with under three days to compare.
SURPRISING_SHARE, THIN_SURPRISING_SHARE, FEWEST_DAYS = 0.6, 1.5, 3
FEWEST_SURPRISING_STEPS = 3  # for a meter's usual value: one dull weekend is no fault on a daily export register


def repeats(load: FloatArray, days: Days) -> CodeArray:
    """Flag the readings of such runs. A gap doesn't interrupt one."""
    flags, at = np.zeros(len(load), np.uint8), np.flatnonzero(~np.isnan(load))
    known = load[at]
    runs = Runs.of(known[1:] == known[:-1])
    runs = Runs(runs.starts, runs.lengths + 1)
    shortest_zeros = max(SHORTEST_ZEROS_STEPS, SHORTEST_ZEROS_SECONDS // days.step_seconds)
    shortest_stuck = max(SHORTEST_STUCK_STEPS, SHORTEST_STUCK_SECONDS // days.step_seconds)
    if runs.lengths.max(initial=0) < min(shortest_zeros, shortest_stuck):
        return flags
    is_zero, cells = known[runs.starts] == 0, days.cell[at]
    flags[at[_unusual_runs(known, runs.where(is_zero), cells, days, shortest_zeros).members]] = Flag.ZERO_RUN
    constant = _unusual_runs(known, runs.where(~is_zero), cells, days, shortest_stuck)
    for start, end in zip(constant.starts, constant.ends, strict=True):
        others = np.abs(np.delete(known, slice(start, end)))
        flags[at[start:end]] = _kind_of_run(abs(known[start]), (end - start) * days.step_seconds, others[others > 0])
    return flags


def _kind_of_run(size: float, seconds: int, others: FloatArray) -> Flag:
    if not others.size:
        return Flag.NONE
    base, low, median, highest = np.quantile(others, [0.1, 0.25, 0.5, 1])
    if size <= max(low, min(STANDBY_RATIO * base, median)):
        return Flag.STANDBY_RUN if seconds >= SHORTEST_STANDBY_SECONDS else Flag.NONE
    is_clipping = size >= CLIPPING_SHARE * highest and seconds <= LONGEST_CLIPPING_SECONDS
    varies = np.count_nonzero(np.diff(others)) >= VARYING_SHARE * len(others)
    return Flag.NONE if is_clipping or not varies else Flag.STUCK_VALUE


def _unusual_runs(known: FloatArray, runs: Runs, cells: IntArray, days: Days, shortest: int) -> Runs:
    """Keep the runs that are long for this meter, and fall where its other days read otherwise."""
    weeks = len(known) * days.step_seconds // (7 * DAY_SECONDS)
    top = np.sort(np.append(runs.lengths, 1))[-min(max(FEWEST_LONGEST, weeks), MOST_LONGEST) - 1 :]
    ratio = LENGTH_RATIO if days.per_day > 1 else DAILY_LENGTH_RATIO
    stands_out = (top[1:] >= ratio * top[:-1]) & (top[1:] >= shortest)
    unusual = runs.lengths >= top[1:][stands_out].min(initial=len(known) + 1)
    for run in np.flatnonzero(unusual):
        # Only the weeks around it count, since an export meter's winter is not like its summer.
        first = max(runs.starts[run] - SEASON_DAYS * days.per_day, 0)
        near = slice(first, runs.ends[run] + SEASON_DAYS * days.per_day)
        inside = slice(runs.starts[run] - first, runs.ends[run] - first)
        is_little_evidence = len(known[near]) - runs.lengths[run] < FEWEST_DAYS * days.per_day
        needed = shortest * (THIN_SURPRISING_SHARE if is_little_evidence else SURPRISING_SHARE)
        if (known[near] == known[runs.starts[run]]).sum() > len(known[near]) / 2:
            needed = max(needed, FEWEST_SURPRISING_STEPS)
        unusual[run] = _surprising_steps(known[near], inside, cells[near], days) >= needed
    return runs.where(unusual)


def _surprising_steps(known: FloatArray, run: slice, cells: IntArray, days: Days) -> int:
    """Count a run's steps at whose time the meter's like days nearly always read something else."""
    differs, outside = known != known[run.start], np.ones(len(known), bool)
    outside[run] = False
    if not differs.any():
        return 0
    row, time_of_day = np.divmod(cells, days.per_day)
    shares = []
    for group in (days.like - days.like.min(), days.working):
        times = group[row] * days.per_day + time_of_day
        counts = np.bincount(times, outside)
        shares.append((np.bincount(times, differs) / np.where(counts > 0, counts, np.nan))[times[run]])
    # With no like day to compare, a value is surprising only if it is rare on this meter.
    share = np.nan_to_num(np.fmin(*shares), nan=differs.sum() / outside.sum())
    return int((share >= NEARLY_ALWAYS).sum())

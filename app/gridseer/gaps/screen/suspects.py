"""Find interval and power readings that look wrong, judged by the meter's own habits."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.days import Days
from gridseer.gaps.result import CodeArray, Flag
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

ABSURD = 1e18  # beyond any meter in any unit: an error code such as the largest float
SPIKE_LEAP, GROSS_LEAP = 2.5, 25
LONGEST_SPIKE_STEPS = 2
FEWEST_FOR_SPIKES = 20
SHORTEST_STUCK_SECONDS, SHORTEST_STUCK_STEPS = 3 * HOUR_SECONDS, 6
SHORTEST_ZEROS_SECONDS, SHORTEST_ZEROS_STEPS = 6 * HOUR_SECONDS, 3
RARE_NEGATIVE_SHARE = 0.002
NEARLY_ALWAYS = 0.8
MAX_RUN_FAULTS = 50
SEASON_DAYS = 28
FEWEST_SURPRISING_STEPS = 3  # for a meter's usual value: one dull weekend is no fault on a daily export register
# What loggers write for "no value": all nines, or the end of an integer's range.
ERROR_CODES = np.array(
    [round(10.0**digits - 10.0**-places, places) for digits in range(2, 11) for places in range(4)]
    + [2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)]
)
ERROR_CODE_LEAP = 10


def find_suspects(values: FloatArray, days: Days) -> CodeArray:
    flags = np.where(_error_codes(np.abs(values)), Flag.SPIKE, Flag.NONE).astype(np.uint8)
    at = np.flatnonzero((flags == Flag.NONE) & ~np.isnan(values))
    if len(at) < 5:
        return flags
    known = values[at]
    flags[at[_spikes(np.abs(known))]] = Flag.SPIKE
    flags[at[_stray_negatives(known)]] = Flag.NEGATIVE_VALUE
    repeats = Runs.of(known[1:] == known[:-1])
    repeats = Runs(repeats.starts, repeats.lengths + 1)
    is_zero = known[repeats.starts] == 0
    for flag, runs, seconds, steps in (
        (Flag.ZERO_RUN, repeats.where(is_zero), SHORTEST_ZEROS_SECONDS, SHORTEST_ZEROS_STEPS),
        (Flag.STUCK_VALUE, repeats.where(~is_zero), SHORTEST_STUCK_SECONDS, SHORTEST_STUCK_STEPS),
    ):
        shortest = max(steps, seconds // days.step_seconds)
        flags[at[_unusual_runs(known, runs, days.cell[at], days, shortest).members]] = flag
    return flags


def looks_like_register(values: FloatArray) -> bool:
    """Whether supposed interval values climb like a dial. A smooth ramp from near zero may be real, and passes."""
    known = values[np.abs(values) < ABSURD]
    rises = np.diff(known)
    moving = rises[rises != 0]
    if len(moving) < 6 or (moving < 0).mean() > 0.02:
        return False
    typical = np.median(moving)
    bends = np.diff(moving)
    turns = np.diff(np.sign(bends[np.abs(bends) > 0.01 * typical])) != 0
    return bool(known[0] > 200 * typical or (len(moving) >= 23 and turns.sum() >= max(4, len(moving) / 100)))


def _error_codes(sizes: FloatArray) -> BoolArray:
    """Codes far above every real reading. They can come so often that they would pass for a habit."""
    codes: BoolArray = sizes >= ABSURD
    large = np.flatnonzero(sizes >= ERROR_CODES[0])
    listed = large[np.isin(sizes[large], ERROR_CODES)]
    if listed.size:
        others = np.delete(sizes, listed)
        others = others[(others > 0) & (others < ABSURD)]
        codes[listed] = sizes[listed] > ERROR_CODE_LEAP * (np.quantile(others, 0.99) if len(others) > 4 else np.inf)
    return codes


def _spikes(sizes: FloatArray) -> BoolArray:
    """A peaky household's largest readings form a ladder with no rung missing. A fault stands far above the top."""
    ordered = np.sort(sizes[sizes > 0])
    if len(ordered) < 4:
        return np.zeros(len(sizes), bool)
    rungs = min(max(3, len(ordered) // 100), len(ordered) // 4)
    top, median = ordered[-rungs - 1 :], ordered[len(ordered) // 2]
    leaps = np.diff(top) / np.maximum(1.25 * top[:-1] - median, 1e-200)
    spikes: BoolArray = sizes >= top[1:][leaps > GROSS_LEAP].min(initial=np.inf)
    if len(ordered) >= FEWEST_FOR_SPIKES:
        # A load that stays high for a while, such as a car charging, is real.
        high = Runs.of(sizes >= top[1:][leaps > SPIKE_LEAP].min(initial=np.inf))
        spikes[high.where(high.lengths <= LONGEST_SPIKE_STEPS).members] = True
    return spikes


def _stray_negatives(known: FloatArray) -> BoolArray:
    """A meter that exports passes through small values on the way, and does so often."""
    negative = known < 0
    below = known[negative]
    if len(below) > 1 and (below == np.round(below[0])).all() and 2 * (known % 1 > 0).sum() > (known > 0).sum():
        return negative  # always the same whole number, such as −1, on a meter that reads fractions
    if negative.mean() > RARE_NEGATIVE_SHARE or negative.sum() > 3:
        return np.zeros(len(known), bool)
    beside = np.r_[np.inf, known, np.inf]
    stray: BoolArray = negative & (np.minimum(beside[:-2], beside[2:]) > np.median(known) / 4)
    return stray


def _unusual_runs(known: FloatArray, runs: Runs, cells: IntArray, days: Days, shortest: int) -> Runs:
    """Keep the runs of one value that are long for this meter, and fall where its other days read otherwise."""
    # As with spikes: the few longest are faults if they leap above the rest, and else a habit.
    few = min(max(5, len(known) * days.step_seconds // (7 * DAY_SECONDS)), MAX_RUN_FAULTS)
    top = np.sort(np.append(runs.lengths, 1))[-few - 1 :]
    leaps = (top[1:] >= (2 if days.per_day > 1 else 3) * top[:-1]) & (top[1:] >= shortest)
    unusual = runs.lengths >= top[1:][leaps].min(initial=len(known) + 1)
    for run in np.flatnonzero(unusual):
        # Only the weeks around it count, since an export meter's winter is not like its summer.
        first = max(runs.starts[run] - SEASON_DAYS * days.per_day, 0)
        near = slice(first, runs.ends[run] + SEASON_DAYS * days.per_day)
        inside = slice(runs.starts[run] - first, runs.ends[run] - first)
        is_little_evidence = len(known[near]) - runs.lengths[run] < 3 * days.per_day
        is_usual_value = np.mean(known[near] == known[runs.starts[run]]) > 0.5
        needed = max(shortest * (1.5 if is_little_evidence else 0.6), FEWEST_SURPRISING_STEPS * is_usual_value)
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

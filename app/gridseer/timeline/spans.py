"""How long each reading lasts, where the source doesn't say: changes of step, daily totals and uneven periods."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import DRIFT_SHARE, STEADY_SPACINGS, TOLERANCE_PARTS, USUAL_STEPS
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MONTH_SECONDS

# Sizes can't disprove a longer step that was kept this long, unless it is this many times the shorter one.
SETTLED_SECONDS, TELLING_RATIO = 2 * DAY_SECONDS, 12
# Readings at a step n times as long are n times as large. Below n to this power, the stretch has gaps instead.
LEAST_GROWTH = 0.25
# A stretch too short to be steady needs readings this far above nearly all others, and of about the right size.
FEWEST_LARGE, LARGE_RATIO, LARGE_QUANTILE, SIZE_SLACK = 4, 1.5, 0.99, 4
TOTAL_TOLERANCE = 0.02
# An uneven period this many times longer than most may hide a lost reading.
LONG_PERIOD_RATIO = 1.6
LARGEST_SIZE = 1e100  # keeps sums finite


def infer_spans(times: IntArray, energies: FloatArray | None, step: int) -> IntArray:
    """Return each reading's length: `step`, or a longer one where the meter kept that for a while.

    `times` start the readings. For stamps that end them, pass their negatives.
    """
    spans = _infer_spans(times, energies, step, trusts_spacing=True)
    if energies is not None and 0 < np.isnan(energies).sum() < len(times):
        # A longer reading may be followed by blank rows for its other steps, but then only its size shows that.
        known = ~np.isnan(energies)
        spans[known] = np.maximum(spans[known], _infer_spans(times[known], energies[known], step, trusts_spacing=False))
    return spans


def _infer_spans(times: IntArray, energies: FloatArray | None, step: int, trusts_spacing: bool) -> IntArray:
    distinct, firsts, which = np.unique(times, return_index=True, return_inverse=True)
    spans, spacings = np.full(len(distinct), step), np.diff(distinct)
    if len(distinct) == len(times) and _has_only_lone_gaps(spacings, step):
        return spans
    sizes = None if energies is None else np.abs(energies).clip(max=LARGEST_SIZE)
    series = _Series(distinct, spacings, None if sizes is None else sizes[firsts], step, trusts_spacing)
    shortest, longest = step * (1 + DRIFT_SHARE), spacings.max(initial=0) * (1 + DRIFT_SHARE)
    for longer in [usual for usual in USUAL_STEPS[::-1].tolist() if shortest < usual < longest]:
        for stretch in series.stretches_at(longer, spans == step):
            spans[stretch] = longer
    spans = spans[which]
    if sizes is not None and step < DAY_SECONDS and len(distinct) < len(times):
        spans[_day_totals(times, sizes, np.bincount(which)[which] > 1, step)] = DAY_SECONDS
    return spans


def _has_only_lone_gaps(spacings: IntArray, step: int) -> bool:
    """A longer step shows as several long spacings in a row, or as one of a day or more."""
    is_long = spacings > step + _slack(step, step)
    is_within_a_day = spacings[is_long].max(initial=0) * (1 + DRIFT_SHARE) <= DAY_SECONDS
    return bool(is_within_a_day and not (is_long[1:] & is_long[:-1]).any())


def spans_until_next(times: IntArray, energies: FloatArray | None) -> IntArray:
    """Return the lengths of readings that keep to no step. The last, and one before a loss, get the usual one."""
    distinct, firsts, which = np.unique(times, return_index=True, return_inverse=True)
    spacings = np.diff(distinct)
    usual = int(np.sort(spacings)[(len(spacings) - 1) // 2])
    hides_loss = spacings > LONG_PERIOD_RATIO * np.quantile(spacings, 0.75, method="lower")
    if energies is not None and not np.isnan(energies).all():
        sizes = np.abs(energies[firsts[:-1]])
        hides_loss &= sizes < np.nanmedian(np.abs(energies)) * np.sqrt(spacings / usual)
    return np.append(np.where(hides_loss, usual, spacings), usual)[which]


@dataclass(frozen=True)
class _Series:
    times: IntArray  # sorted and distinct
    spacings: IntArray
    sizes: FloatArray | None  # None for power, which doesn't grow with the step
    step: int
    trusts_spacing: bool

    def stretches_at(self, longer: int, undecided: BoolArray) -> list[slice]:
        """Return the stretches of readings that were taken at this longer step."""
        counts = np.rint(self.spacings / longer)
        is_multiple = (counts > 0) & (np.abs(self.spacings - counts * longer) <= _slack(self.step, longer))
        is_exact = is_multiple & (counts == 1)
        runs = Runs.of(is_multiple & undecided[:-1])
        exact_before = np.r_[0, np.cumsum(is_exact)]
        exact_counts = exact_before[runs.ends] - exact_before[runs.starts]
        # One reading can be a day's total among shorter ones. One large day or month before a gap is just that.
        may_stand_alone = self.step < DAY_SECONDS <= longer
        is_possible = exact_counts >= (0 if may_stand_alone else FEWEST_LARGE)
        if not is_possible.any():
            return []
        short = self._short_readings()
        large = LARGE_RATIO * np.quantile(short[1], LARGE_QUANTILE) if short[1].size >= FEWEST_LARGE else np.inf
        stretches = []
        for first, last, exact_count in np.c_[runs.starts, runs.ends, exact_counts][is_possible].tolist():
            usual = self._usual_size(short, first)
            if exact_count >= STEADY_SPACINGS and 2 * exact_count >= last - first:
                is_kept = not self._is_disproved(first, last, longer, usual)
            else:
                is_kept = self._stands_out(first, last, longer, usual, large)
            if is_kept:
                opens = first == 0 or is_exact[first] or self._is_long(first, longer, usual)
                closes = undecided[last] and self._closes(last, longer, usual)
                stretches.append(slice(first if opens else first + 1, last + 1 if closes else last))
        return stretches

    def _short_readings(self) -> tuple[IntArray, FloatArray]:
        """The times and sizes of the readings that have another one step after them."""
        if self.sizes is None:
            return self.times[:0], np.empty(0)
        is_short = (self.spacings <= self.step + _slack(self.step, self.step)) & ~np.isnan(self.sizes[:-1])
        return self.times[:-1][is_short], self.sizes[:-1][is_short]

    def _usual_size(self, short: tuple[IntArray, FloatArray], first: int) -> float:
        """The mean of the short readings around a stretch, or NaN if there are none."""
        at, count = (
            int(np.searchsorted(short[0], self.times[first])),
            max(SETTLED_SECONDS // self.step, STEADY_SPACINGS),
        )
        around = short[1][max(at - count, 0) : at + count]
        return float(around.mean()) if around.size else np.nan

    def _known_sizes(self, first: int, last: int) -> FloatArray:
        sizes = np.empty(0) if self.sizes is None else self.sizes[first:last]
        return sizes[~np.isnan(sizes)]

    def _is_disproved(self, first: int, last: int, longer: int, usual: float) -> bool:
        ratio, sizes = longer / self.step, self._known_sizes(first, last)
        if not self.trusts_spacing:
            return not sizes.mean() > usual * np.sqrt(ratio)
        is_settled = self.times[last] - self.times[first] >= SETTLED_SECONDS and ratio < TELLING_RATIO
        return bool(not is_settled and sizes.any() and sizes.mean() < usual * ratio**LEAST_GROWTH)

    def _stands_out(self, first: int, last: int, longer: int, usual: float, large: float) -> bool:
        sizes, expected = self._known_sizes(first, last), usual * longer / self.step
        fitting = (sizes > large) & (sizes > expected / SIZE_SLACK) & (sizes < expected * SIZE_SLACK)
        return bool(fitting.any() and 2 * fitting.sum() >= len(sizes))

    def _closes(self, last: int, longer: int, usual: float) -> bool:
        """Whether the reading after a stretch's last spacing still belongs to it."""
        if last == len(self.spacings):
            return longer / self.step < TELLING_RATIO or not self._is_short(last, longer, usual)
        has_room = bool(self.spacings[last] >= longer - _slack(self.step, longer))
        return has_room and self._is_long(last, longer, usual)

    def _is_long(self, at: int, longer: int, usual: float) -> bool:
        return self.sizes is not None and not self.sizes[at] < usual * np.sqrt(longer / self.step)

    def _is_short(self, at: int, longer: int, usual: float) -> bool:
        return self.sizes is not None and bool(0 < self.sizes[at] < usual * (longer / self.step) ** LEAST_GROWTH)


def _slack(step: int, longer: int) -> int:
    """How far a spacing may be from a whole number of longer steps: months differ in length, and so do days."""
    if longer >= MONTH_SECONDS:
        return 3 * DAY_SECONDS
    drift = min(step // TOLERANCE_PARTS, HOUR_SECONDS)
    return drift + HOUR_SECONDS if longer >= DAY_SECONDS else drift


def _day_totals(times: IntArray, sizes: FloatArray, shares_stamp: BoolArray, step: int) -> BoolArray:
    """Find the totals that share a stamp with their day's first reading."""
    sizes = np.nan_to_num(sizes)
    if shares_stamp.all():
        return ~shares_stamp
    order = np.argsort(times, kind="stable")
    sums = np.r_[0, np.cumsum(np.where(shares_stamp, 0, sizes)[order])]
    # An hour is left off, as a day may have 23.
    first, stop = np.searchsorted(times[order], [times, times + DAY_SECONDS - HOUR_SECONDS])
    parts, expected = sums[stop] - sums[first], sizes[~shares_stamp].mean() * DAY_SECONDS / step
    holds_parts = (parts > 0) & (sizes >= parts * (1 - TOTAL_TOLERANCE))
    is_large = sizes > np.quantile(sizes[~shares_stamp], 0.5) * np.sqrt(DAY_SECONDS / step)
    return np.asarray(shares_stamp & holds_parts & is_large & (sizes < SIZE_SLACK * np.maximum(expected, parts)))

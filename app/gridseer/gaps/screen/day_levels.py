"""Each day's base and top load, and the stretches of days in which they move away from the weeks before.

Levels are natural logarithms, so a change of unit adds the same amount to all of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.days import Days

BASE_SHARE, TOP_SHARE = 0.1, 0.9  # percentiles of a day's non-zero readings
FEWEST_READINGS = 4  # in a day, where it has that many steps
USUAL_DAYS, FEWEST_USUAL_DAYS = 28, 7
FEWEST_WEEKEND_EDGES = 4
RETURNED_SHARE = 0.2  # a day with less than this share of a stretch's shift is back to usual
JUDGED_DAYS = 7
MOST_EXAMINED = 300  # bounds the work on a meter that never settles


@dataclass(frozen=True)
class DayLevels:
    rows: IntArray  # of Days, for those with enough readings
    levels: FloatArray  # a row of bases and one of tops, with days off raised to the level of working days
    table: FloatArray  # every row of Days by time of day; NaN for zeros and gaps
    counts: IntArray  # for every row of Days, a row of its zeros and one of its other readings

    @classmethod
    def of(cls, load: FloatArray, days: Days) -> Self:
        cells, sizes = np.full(len(days.weekday) * days.per_day, np.nan), np.abs(load)
        cells[days.cell] = np.log(np.where(sizes > 0, sizes, np.nan))
        table = cells.reshape(-1, days.per_day)
        levels, counts = base_and_top(table)
        rows = np.flatnonzero(counts >= min(FEWEST_READINGS, (days.per_day + 1) // 2))
        levels, working = levels[:, rows], days.working[rows]
        # Neighbouring days give the usual step down to a day off, whatever the scale was at the time.
        edges = np.flatnonzero(working[1:] != working[:-1])
        if len(edges) >= FEWEST_WEEKEND_EDGES:
            steps = (levels[:, edges] - levels[:, edges + 1]) * np.where(working[edges], 1, -1)
            levels = levels + np.outer(median(steps), ~working)
        zeros = np.bincount(days.cell[load == 0] // days.per_day, minlength=len(table))
        return cls(rows, levels, table, np.stack([zeros, counts]))

    def keeping(self, kept: BoolArray) -> "DayLevels":
        return replace(self, rows=self.rows[kept], levels=self.levels[:, kept])

    def zero_share(self, rows: IntArray) -> float:
        """The share of zeros among the readings from the first of these days to the last."""
        zeros, others = self.counts[:, rows.min() : rows.max() + 1].sum(axis=1)
        return float(zeros / (zeros + others))

    @cached_property
    def shifts(self) -> FloatArray:
        """How far each day's base and top are from their medians over the four weeks before it."""
        count = len(self.rows)
        padded = np.concatenate([np.full((2, USUAL_DAYS), np.inf), self.levels[:, :-1]], axis=1)
        before = np.sort(sliding_window_view(padded, USUAL_DAYS, axis=1), axis=2)
        usual = before[:, np.arange(count), np.minimum(np.arange(count), USUAL_DAYS) // 2]
        usual[:, 0] = self.levels[:, 0]
        shifts: FloatArray = self.levels - usual
        return shifts


@dataclass(frozen=True)
class Episode:
    """Days at another level, and the usual days to compare them with. Both are rows of Days."""

    rows: IntArray
    usual_rows: IntArray
    base: float  # the median shifts in its first week, so that a change of season is no change of scale
    top: float
    above_earlier: float  # of its top, over nearly all earlier days' tops
    above_throughout: float  # the same for the mean of base and top, over its whole length
    zero_share: float  # in it or in the usual days, whichever has more
    usual_spread: float  # from base to top
    usual_scatter: float  # of the usual days' levels
    days_before: int
    is_lasting: bool

    @property
    def shift(self) -> float:
        return (self.base + self.top) / 2

    @property
    def common(self) -> float:
        return float(common_shift(np.array([self.base, self.top])))


def base_and_top(table: FloatArray) -> tuple[FloatArray, IntArray]:
    """Return the two percentiles along the last axis, leaving out NaN, and the number of readings."""
    ordered, counts = np.sort(table), (~np.isnan(table)).sum(axis=-1)
    ranks = np.rint(np.multiply.outer(np.maximum(counts - 1, 0), [BASE_SHARE, TOP_SHARE])).astype(np.int64)
    return np.moveaxis(np.take_along_axis(ordered, ranks, axis=-1), -1, 0), counts


def common_shift(shifts: FloatArray) -> FloatArray:
    """Return how far base and top both moved the same way."""
    common: FloatArray = np.maximum(np.maximum(shifts.min(axis=0), -shifts.max(axis=0)), 0)
    return common


def median(amounts: NDArray[Any]) -> FloatArray:
    """The upper median along the last axis. On a few numbers it is many times quicker than NumPy's."""
    return np.sort(amounts)[..., amounts.shape[-1] // 2]


def episodes(
    days: DayLevels, may_start: Callable[[FloatArray], BoolArray], is_found: Callable[[Episode], bool]
) -> Iterator[Episode]:
    """Yield the episodes that `is_found` accepts, in order. Later days are then compared with the others alone."""
    next_day, examined = 1, 0
    while next_day < len(days.rows) and examined < MOST_EXAMINED:
        for first in next_day + np.flatnonzero(may_start(days.shifts)[next_day:])[: MOST_EXAMINED - examined]:
            episode, examined = _episode(days, first), examined + 1
            if is_found(episode):
                break
        else:
            return
        yield episode
        if episode.is_lasting:
            days, next_day = days.keeping(days.rows >= episode.rows[0]), 1
        else:
            days, next_day = days.keeping(~np.isin(days.rows, episode.rows)), first


def _episode(days: DayLevels, first: int) -> Episode:
    count = len(days.rows)
    usual = np.arange(max(first - USUAL_DAYS, 0), first)
    later = (days.levels[:, first:] - median(days.levels[:, usual])[:, None]).mean(axis=0)
    later *= np.sign(later[0])
    # The first day may be partly usual, so the length is found again from the days found with it.
    length = _length(later, later[0])
    end = first + _length(later, float(median(later[:length])))
    if len(usual) < FEWEST_USUAL_DAYS:
        usual = np.append(usual, np.arange(end, min(end + FEWEST_USUAL_DAYS, count)))
    usual_base, usual_top = usual_levels = median(days.levels[:, usual])
    shifts = days.levels[:, first : min(end, first + JUDGED_DAYS)] - usual_levels[:, None]
    common = common_shift(shifts)
    is_whole_day = common >= common.max() / 2
    is_whole_day[1:-1] = True
    base, top = median(shifts[:, is_whole_day])
    earlier = np.sort(days.levels[:, : max(first - 1, 1)])  # the day before may be partly in the episode
    high_base, high_top = earlier[:, int(TOP_SHARE * earlier.shape[1])]
    return Episode(
        rows=days.rows[first:end],
        usual_rows=days.rows[usual],
        base=base,
        top=top,
        above_earlier=usual_top + top - high_top,
        above_throughout=float(median(days.levels[:, first:end].mean(axis=0))) - (high_base + high_top) / 2,
        zero_share=max(days.zero_share(days.rows[first:end]), days.zero_share(days.rows[usual[usual < first]])),
        usual_spread=usual_top - usual_base,
        usual_scatter=float(median(np.abs(days.levels[:, usual].mean(axis=0) - usual_levels.mean()))),
        days_before=first,
        is_lasting=end == count,
    )


def _length(shifts: FloatArray, size: float) -> int:
    """Count the days from the first that are, taken together, nearer to this shift than to none."""
    returned = np.flatnonzero(shifts[1:] < RETURNED_SHARE * size)
    within = shifts[: returned[0] + 1] if returned.size else shifts
    return int(np.cumsum(within - size / 2).argmax()) + 1


def steps_of(episode: Episode, levels: DayLevels, days: Days) -> slice:
    """Find the step at which an episode starts, and the one at which it ends, within a day of its own days."""
    usual, is_working = episode.usual_rows, days.working[episode.usual_rows]
    working, off = (usual_day(levels.table[usual[kind] if kind.any() else usual]) for kind in (is_working, ~is_working))
    deviation = days.unfold(levels.table - np.where(days.working[:, None], working, off))
    gain = np.nan_to_num(np.abs(deviation) - np.abs(deviation - episode.shift))
    gained = np.concatenate([[0], np.cumsum(gain)])
    rows = days.cell // days.per_day
    earliest, latest = np.searchsorted(rows, episode.rows[0] + [-1, 1])
    start = latest - int(gained[earliest : latest + 1][::-1].argmin())
    earliest, latest = np.searchsorted(rows, episode.rows[-1] + [0, 2]).clip(start)
    return slice(start, earliest + int(gained[earliest : latest + 1].argmax()))


def usual_day(table: FloatArray) -> FloatArray:
    """Return the median of each time of day, or of all times where one has no reading."""
    counts = (~np.isnan(table)).sum(axis=0)
    medians = np.sort(table, axis=0)[counts // 2, np.arange(table.shape[1])]
    return np.where(counts > 0, medians, median(table[~np.isnan(table)]))

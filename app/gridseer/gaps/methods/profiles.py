"""What a step's load is on other days: local regression along the calendar, always leaving the day itself out."""

from calendar import SUNDAY
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import correlate1d, uniform_filter1d

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.methods.days import Days
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS

REACH_DAYS = 60
BLOCK_DAYS = 128  # weights are built a block at a time, so that memory grows with the days and not their square
LIKE_DAYS = 3
RECENT_DAYS = 14
OTHER_KIND = 1e-4
IDLE_WINDOW_DAYS, IDLE_EVIDENCE = 29, 4


class Neighbours(NamedTuple):
    """The days that a profile averages: those of a kind, weighted by nearness."""

    kind: str  # "any", "type" (working or not) or "like" (the same weekday)
    half_width_days: float


USUAL, SAME_WEEKDAY = Neighbours("type", 30), Neighbours("like", 30)
NEIGHBOURS = (
    USUAL,
    Neighbours("any", 1.5),
    Neighbours("any", 20),
    Neighbours("type", 2),
    Neighbours("type", 7),
    SAME_WEEKDAY,
)


def profiles(load: FloatArray, days: Days, neighbours: tuple[Neighbours, ...] = (USUAL,)) -> FloatArray:
    """Return one row for each choice of neighbours, with a value for every step."""
    sums, counts = days.fold(load)
    overall = _overall(sums, counts)
    tables = np.full((len(neighbours), *sums.shape), overall)
    for rows, near in _blocks(counts):
        weights = _weights(days, rows, near, neighbours)
        tables[:, rows] = _mean(weights, sums[near], counts[near], overall)
    return days.unfold(tables)


def profile_basis(load: FloatArray, days: Days) -> FloatArray:
    """Return every profile sharp and smoothed, and the meter's mean. The first row is the usual day."""
    return mixed_profiles(load, days, np.eye(len(NEIGHBOURS) + 1 if days.per_day == 1 else 2 * len(NEIGHBOURS) + 2))


def mixed_profiles(load: FloatArray, days: Days, mixes: FloatArray) -> FloatArray:
    """Return `mixes @ profile_basis`. Smoothing is the slow part, so it is done after mixing."""
    sharp, count = profiles(load, days, NEIGHBOURS), len(NEIGHBOURS)
    mixed: FloatArray = mixes[:, :count] @ sharp
    mixed += mixes[:, -1:] * _known_mean(load)
    if days.per_day > 1:
        of_smoothed, of_nearby_level = mixes[:, count : 2 * count], mixes[:, -2]
        if (rows := of_smoothed.any(axis=1)).any():
            mixed[rows] += smooth(of_smoothed[rows] @ sharp, days)
        if (rows := of_nearby_level > 0).any():
            at_nearby_level = sharp[0] + uniform_filter1d(sharp[1] - sharp[0], days.per_day)
            mixed[rows] += of_nearby_level[rows, None] * at_nearby_level
    return mixed


def at_recent_level(load: FloatArray, days: Days) -> FloatArray:
    """Return the same weekday's profile, scaled to the median of the last days read. NaN if too few were."""
    profile = profiles(load, days, (SAME_WEEKDAY,))[0]
    (read, counts), usual = days.fold(load), days.fold(np.where(np.isnan(load), np.nan, profile))[0].sum(axis=1)
    rows = np.flatnonzero((counts.sum(axis=1) > days.per_day / 2) & (usual > 0))[-RECENT_DAYS:]
    level = np.median(read[rows].sum(axis=1) / usual[rows]) if len(rows) == RECENT_DAYS else np.nan
    scaled: FloatArray = profile * level
    return scaled


def smooth(series: FloatArray, days: Days) -> FloatArray:
    """Smooth over about half an hour either way."""
    if days.per_day == 1:
        return series
    smoothed: FloatArray = correlate1d(series, _bell(days.per_day))
    return smoothed


@cache
def _bell(per_day: int) -> FloatArray:
    width = max(0.8, per_day / 40)
    reach = int(2.5 * width + 0.5)
    bell: FloatArray = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return bell / float(bell.sum())


def spread(deviation: FloatArray, days: Days) -> FloatArray:
    """Return the typical size of a deviation at each step's time of day."""
    squares = deviation**2
    typical: FloatArray = np.sqrt(smooth(profiles(squares, days)[0], days) + 0.1 * _known_mean(squares) + 1e-24)
    return typical


def similar_days(load: FloatArray, days: Days) -> FloatArray:
    """Average the days whose readings most resemble what is known of each day, such as other days away from home."""
    sums, counts = days.fold(load)
    seen, overall = np.minimum(counts, 1), _overall(sums, counts)
    shape = signed_root(sums / np.maximum(counts, 1))
    table = np.full(sums.shape, overall)
    for rows, near in _blocks(counts):
        shared = seen[rows] @ seen[near].T
        squares = shape[rows] ** 2 @ seen[near].T + seen[rows] @ shape[near].T ** 2 - 2 * shape[rows] @ shape[near].T
        squares = np.maximum(squares, 0)
        # Days with few readings in common count as averagely alike.
        prior = 0.1 * days.per_day
        distance = (squares + prior * (squares.sum() / max(shared.sum(), 1) + 1e-24)) / (shared + prior)
        nearness = _weights(days, rows, near, (USUAL,))[0]
        closest = np.where(nearness > 0, distance, distance.max()).min(axis=1, keepdims=True)
        weights = np.minimum(closest / distance, 1) ** 4 * np.sqrt(nearness)
        table[rows] = _mean(weights, sums[near], counts[near], overall)
    return days.unfold(table)


def like_days(load: FloatArray, days: Days, skipped_rows: BoolArray | None = None) -> FloatArray:
    """Fill with the mean of the three nearest like days; lacking any, days of the same type, then any days.

    With `skipped_rows` it follows California's rule: those days are left out, and Sundays top up holidays.
    """
    sums, counts = days.fold(load)
    if skipped_rows is not None:
        counts[skipped_rows] = 0
    known = np.flatnonzero(counts)
    means, filled = sums.ravel()[known] / counts.ravel()[known], load.copy()
    if not known.size:
        return filled

    def nearest(wanted: IntArray, own: IntArray, group: IntArray, count: IntArray) -> tuple[FloatArray, IntArray]:
        keys = _keys(known, group, days)
        order = np.argsort(keys)
        return _nearest_sums(keys[order], means[order], _keys(days.cell[wanted], own, days), count, len(sums))

    for group in (days.like, days.working.astype(np.int64), np.zeros_like(days.weekday)):
        wanted = np.flatnonzero(np.isnan(filled))
        total, found = nearest(wanted, group, group, np.full(len(wanted), LIKE_DAYS))
        if skipped_rows is not None and days.holiday.any():
            lacking = np.where(days.holiday[days.cell[wanted] // days.per_day], LIKE_DAYS - found, 0)
            more, more_found = nearest(wanted, np.full_like(group, SUNDAY), days.like, lacking)
            total, found = total + more, found + more_found
        filled[wanted] = total / np.where(found > 0, found, np.nan)
    return filled


def idle_steps(load: FloatArray, days: Days) -> BoolArray:
    """Mark the unknown steps at times when the meter always reads zero: solar nights, another tariff's hours."""
    idle = np.zeros(len(load), bool)
    if days.step_seconds > DAY_SECONDS or np.count_nonzero(load == 0) < IDLE_EVIDENCE:
        return idle
    active, counts = days.fold(np.abs(np.sign(load)))
    for rows in (days.working, ~days.working, np.ones_like(days.working)):
        tables = np.stack([active, counts]) * rows[:, None]
        moved, seen = np.rint(uniform_filter1d(tables, IDLE_WINDOW_DAYS, axis=1, mode="constant") * IDLE_WINDOW_DAYS)
        # Deep in a long outage there is no day nearby, so the whole history speaks.
        moved, seen = np.where(seen >= IDLE_EVIDENCE, [moved, seen], tables.sum(axis=1, keepdims=True))
        idle |= days.unfold(((moved == 0) & (seen >= IDLE_EVIDENCE) & rows[:, None]).astype(float)) > 0
    gaps = Runs.of(np.isnan(load))
    # A short gap between two active readings is no night, whatever other days did.
    beside = np.nan_to_num(np.r_[0, load, 0])
    busy = (beside[gaps.starts] != 0) & (beside[gaps.ends + 1] != 0) & (gaps.lengths <= days.per_day // 12)
    return idle & gaps.where(~busy).mask(len(load))


def signed_root(values: FloatArray) -> FloatArray:
    root: FloatArray = np.sign(values) * np.sqrt(np.abs(values))
    return root


def _known_mean(values: FloatArray) -> float:
    """Several times quicker than `np.nanmean`."""
    known = values[~np.isnan(values)]
    return float(known.sum() / len(known))


def _blocks(counts: FloatArray) -> Iterator[tuple[slice, slice]]:
    """Yield blocks of days and the days within their reach, where those have any reading."""
    for first in range(0, len(counts), BLOCK_DAYS):
        end = min(first + BLOCK_DAYS, len(counts))
        near = slice(max(first - REACH_DAYS, 0), min(end + REACH_DAYS, len(counts)))
        if counts[near].any():
            yield slice(first, end), near


def _weights(days: Days, rows: slice, near: slice, neighbours: tuple[Neighbours, ...]) -> FloatArray:
    return _block_weights(days.calendar[near], rows.start - near.start, rows.stop - near.start, neighbours)


@lru_cache(maxsize=16)  # a meter's trials, and most meters of a batch, have the same calendar
def _block_weights(
    calendar: tuple[tuple[bool, int], ...], first: int, end: int, neighbours: tuple[Neighbours, ...]
) -> FloatArray:
    (working, like), rows = np.array(calendar).T, slice(first, end)
    lag = np.abs(np.arange(first, end)[:, None] - np.arange(len(calendar)))
    lags = np.arange(lag.max() + 1)
    # Days of another kind keep a little weight, and take over where no day of the right kind has a reading.
    same_type = (working[rows, None] == working) + OTHER_KIND
    kinds = {"any": 1.0, "type": same_type, "like": (like[rows, None] == like) + 0.01 * same_type}
    in_reach = (lags > 0) & (lags <= REACH_DAYS)
    return np.stack([(in_reach / (1 + (lags / width) ** 2) ** 1.5)[lag] * kinds[kind] for kind, width in neighbours])


def _overall(sums: FloatArray, counts: FloatArray) -> FloatArray:
    sums, counts = sums.sum(axis=0), counts.sum(axis=0)
    overall: FloatArray = (sums + sums.sum() / counts.sum()) / (counts + 1)
    return overall


def _mean(weights: FloatArray, sums: FloatArray, counts: FloatArray, fallback: FloatArray) -> FloatArray:
    flat = weights.reshape(-1, len(sums))
    means, weight = flat @ sums, flat @ counts
    means += 1e-12 * fallback
    weight += 1e-12
    means /= weight
    return means.reshape(*weights.shape[:-1], -1)


def _keys(cells: IntArray, group: IntArray, days: Days) -> IntArray:
    """Number cells so that those of one group and time of day are consecutive, and far from all others."""
    row, time_of_day = np.divmod(cells, days.per_day)
    keys: IntArray = (group[row] * days.per_day + time_of_day) * 2 * len(group) + row
    return keys


def _nearest_sums(
    keys: IntArray, values: FloatArray, wanted: IntArray, count: IntArray, limit: int
) -> tuple[FloatArray, IntArray]:
    """Add up the values of at most `count` keys nearest to each wanted one, and say how many there were."""
    around = np.searchsorted(keys, wanted)[:, None] + np.arange(-LIKE_DAYS, LIKE_DAYS)
    distance = np.abs(keys.take(around, mode="clip") - wanted[:, None])
    distance[(around < 0) | (around >= len(keys))] = limit
    rank = distance.argsort(axis=1, kind="stable").argsort(axis=1)
    chosen = (rank < count[:, None]) & (distance < limit)
    return (values.take(around, mode="clip") * chosen).sum(axis=1), chosen.sum(axis=1)

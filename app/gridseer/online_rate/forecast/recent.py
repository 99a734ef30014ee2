"""What a forecast knows of a series on its origin day. Training and serving both get it from here."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.online_rate.daily.panel import BORROWING_DAYS, Panel, gather, known_median
from gridseer.online_rate.forecast.shifts import Shifts, find_shifts

WINDOW_DAYS = 112
HALF_LIVES_DAYS = (1, 2, 5, 20)
# Outages pull only downwards, so an upper quantile often tells the level that a fleet returns to.
QUANTILES = (0.5, 0.7)
INGREDIENTS = ["last_value", "week_median", *(f"q{q * 100:.0f}_{d}d" for d in HALF_LIVES_DAYS for q in QUANTILES)]
NAIVE_METHODS = ["last_value", "week_median", "same_weekday"]
VOLATILITY_HALF_LIFE_DAYS = 10
PATTERN_NOISES = 5.0  # two standard errors of a median, in median absolute deviations of one day
BLOCK_ORIGINS = 4_096
USUAL_DAYS = 28
LEAST_EFFECT_T = 4.0
MOST_OF_A_WEEK_DAYS = 5
FEWEST_PATTERN_WEEKS = 3
# Rates move in whole meters if rate × size is this near a whole number on all but this share of days.
WHOLE_METER_TOLERANCE, MOST_MISFIT_SHARE = 0.1, 0.05

_LAGS = np.arange(WINDOW_DAYS)


@dataclass(frozen=True)
class Recent:
    """One row for each origin. Lags count back from it, so lag 0 is the origin itself."""

    days: IntArray
    series: IntArray
    ingredients: FloatArray  # origins × INGREDIENTS
    latest: FloatArray  # origins × the last value and the week's median, as they were
    week: FloatArray  # origins × lags 0 to 6
    weekday_pattern: FloatArray  # origins × lags 0 to 6: how that weekday usually differs from its week
    peer_shift: FloatArray  # the peers' last rate less their week's median; 0 for the whole fleet
    movement: FloatArray  # the weighted sum of the rate's recent changes
    movement_weight: FloatArray
    whole_meters: FloatArray  # the fleet's size where rates move in whole meters, else NaN
    shift: FloatArray  # the live shift, or 0
    shift_age: IntArray
    shift_clarity: FloatArray
    deepest_before: FloatArray  # the furthest that the rate fell below its median before the live shift
    taken_out: FloatArray  # the part of the shift that the rates above are without

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def naive(self, horizon_days: int) -> FloatArray:
        """Return origins × horizons × NAIVE_METHODS."""
        same_weekday = self.week[:, -np.arange(1, horizon_days + 1) % 7]
        return np.stack(np.broadcast_arrays(self.latest[:, :1], self.latest[:, 1:], same_weekday), axis=-1)


def look_back(panel: Panel, days: IntArray, series: IntArray) -> Recent:
    """Sum up the window that ends on each origin. Each window must hold a rate."""
    starts = range(0, len(days), BLOCK_ORIGINS)
    blocks = [_look_back(panel, days[at : at + BLOCK_ORIGINS], series[at : at + BLOCK_ORIGINS]) for at in starts]
    return Recent(*(np.concatenate([getattr(block, field.name) for block in blocks]) for field in fields(Recent)))


def without_shifts(panel: Panel, recent: Recent, shares: FloatArray) -> Recent:
    """Sum up the windows as they would have been without this share of each live shift."""
    rows = np.flatnonzero(recent.shift * shares)
    if not len(rows):
        return recent
    shifts = Shifts(recent.shift[rows], recent.shift_age[rows], recent.shift_clarity[rows])
    changed = _look_back(panel, recent.days[rows], recent.series[rows], shifts, shares[rows])
    merged = recent[np.arange(len(shares))]
    for field in fields(Recent):
        getattr(merged, field.name)[rows] = getattr(changed, field.name)
    return merged


def _look_back(
    panel: Panel, days: IntArray, series: IntArray, shifts: Shifts | None = None, shares: FloatArray | float = 0.0
) -> Recent:
    window_days = days[:, None] - _LAGS
    own = gather(panel.rates, window_days, series)
    peers = gather(panel.peer_rates[:, None], window_days, np.zeros_like(series))
    window = _borrowed(own, peers)
    pattern = _weekday_pattern(window)
    # Levels are read with the weekdays evened out, or a forecast made on a slow Sunday would be low all week.
    swing = np.tile(pattern, WINDOW_DAYS // 7)
    swing += _effects_known_ahead(panel, window_days, series, own - swing)
    shifts = shifts or find_shifts(own - swing)
    shifted = (shares * shifts.sizes)[:, None] * (shifts.ages[:, None] > _LAGS)
    window = window - shifted
    last, week_median = _latest(window)
    evened = window - swing
    movement, movement_weight = _movement(own - shifted - swing)
    return Recent(
        days=days,
        series=series,
        ingredients=_within_last_week(np.column_stack([*_latest(evened), *_fading_quantiles(evened)]), evened),
        latest=np.column_stack([last, week_median]),
        week=np.where(np.isnan(window[:, :7]), week_median[:, None], window[:, :7]),
        weekday_pattern=pattern,
        peer_shift=np.nan_to_num(peers[:, 0] - known_median(peers[:, :7])) * (len(panel.names) > 1),
        movement=movement,
        movement_weight=movement_weight,
        whole_meters=_whole_meters(own, gather(panel.known_sizes, window_days, series)),
        shift=shifts.sizes,
        shift_age=shifts.ages,
        shift_clarity=shifts.clarities,
        deepest_before=_deepest_dip(np.where(shifts.ages[:, None] > _LAGS, np.nan, own - swing)),
        taken_out=shares * shifts.sizes,
    )


def _latest(window: FloatArray) -> tuple[FloatArray, FloatArray]:
    last = window[np.arange(len(window)), (~np.isnan(window)).argmax(axis=1)]
    week_median = known_median(window[:, :7])
    return last, np.where(np.isnan(week_median), last, week_median)


def _deepest_dip(window: FloatArray) -> FloatArray:
    return np.asarray(known_median(window) - np.fmin.reduce(window, axis=1))


def _within_last_week(levels: FloatArray, window: FloatArray) -> FloatArray:
    """A level that the whole of last week stayed clear of has been left behind, however long it held before."""
    week = window[:, :7]
    mostly_known = (~np.isnan(week)).sum(axis=1, keepdims=True) >= MOST_OF_A_WEEK_DAYS
    low, high = np.fmin.reduce(week, axis=1, keepdims=True), np.fmax.reduce(week, axis=1, keepdims=True)
    return np.where(mostly_known, levels.clip(low, high), levels)


def _weekday_pattern(window: FloatArray) -> FloatArray:
    """Each weekday's median distance from its week, faded out where noise could explain it."""
    weeks = window.reshape(len(window), -1, 7)
    distances = weeks - known_median(weeks.transpose(0, 2, 1))[..., None]
    pattern = known_median(distances)
    noise = known_median(np.abs(distances - pattern[:, None]).reshape(len(window), -1))[:, None]
    count = (~np.isnan(weeks)).sum(axis=1)
    chance = (PATTERN_NOISES * noise) ** 2 / np.maximum(count, 1)
    return np.where(count >= FEWEST_PATTERN_WEEKS, pattern * np.maximum(1 - chance / (pattern**2 + 1e-18), 0), 0.0)


def _effects_known_ahead(panel: Panel, window_days: IntArray, series: IntArray, rates: FloatArray) -> FloatArray:
    """What the causes known ahead clearly did to each day, so that a planned outage isn't taken for the level."""
    effects = np.zeros_like(rates)
    for place in np.flatnonzero([cause.known_ahead for cause in panel.causes]):
        values = gather(panel.shares[..., place], window_days, series)
        known = ~np.isnan(values + rates)
        count = np.maximum(known.sum(axis=1, keepdims=True), 1)
        cause, rest = (np.where(known, part, 0) for part in (values, rates - effects))
        cause, rest = (known * (part - part.sum(axis=1, keepdims=True) / count) for part in (cause, rest))
        squares = np.vecdot(cause, cause) + 1e-18
        slopes = np.vecdot(cause, rest) / squares
        noise = np.sqrt(((rest - slopes[:, None] * cause) ** 2).sum(axis=1) / count[:, 0])
        slopes *= np.abs(slopes) * np.sqrt(squares) > LEAST_EFFECT_T * noise
        effects += slopes[:, None] * np.nan_to_num(values - known_median(values[:, :USUAL_DAYS])[:, None])
    return effects


def _borrowed(own: FloatArray, peers: FloatArray) -> FloatArray:
    """Give a young district its peers' earlier days, shifted by as much of its own gap as stands out from noise."""
    known = ~np.isnan(own)
    count = known.sum(axis=1)
    gaps = own - peers
    gap = np.nan_to_num(known_median(gaps))
    noise = np.nan_to_num(known_median(np.abs(peers[:, 1:] - peers[:, :-1])))
    shift = gap**3 / (gap**2 + 4 * noise**2 / count + 1e-18)
    before_first = known.cumsum(axis=1) == count[:, None]
    borrows = before_first & ~known & (count < BORROWING_DAYS)[:, None]
    return np.where(borrows, (peers + shift[:, None]).clip(0, 1), own)


def _fading_quantiles(window: FloatArray) -> list[FloatArray]:
    lags = np.argsort(window, axis=1)
    ordered = np.take_along_axis(window, lags, axis=1)
    rows, known = np.arange(len(window)), ~np.isnan(ordered)
    quantiles = []
    for half_life in HALF_LIVES_DAYS:
        mass = ((0.5 ** (_LAGS / half_life))[lags] * known).cumsum(axis=1)
        quantiles += [ordered[rows, (mass < quantile * mass[:, -1:]).sum(axis=1)] for quantile in QUANTILES]
    return quantiles


def _movement(window: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Changes over a day and over a week, the largest capped so that one outage doesn't widen a month of bounds."""
    changes = np.abs(np.hstack([window[:, :-7] - window[:, 1:-6], window[:, :-7] - window[:, 7:]]))
    known = ~np.isnan(changes)
    cap_place = (0.95 * known.sum(axis=1, keepdims=True)).astype(int)
    cap = np.take_along_axis(np.sort(changes, axis=1), cap_place, axis=1)
    weights = np.tile(0.5 ** (_LAGS[:-7] / VOLATILITY_HALF_LIFE_DAYS), 2) * known / 2
    return (np.nan_to_num(np.minimum(changes, cap)) * weights).sum(axis=1), weights.sum(axis=1)


def _whole_meters(window: FloatArray, sizes: FloatArray) -> FloatArray:
    online = window * sizes
    misfits = np.abs(online - online.round()) > WHOLE_METER_TOLERANCE
    return np.where((misfits.mean(axis=1) < MOST_MISFIT_SHARE) & (sizes[:, 0] >= 1), sizes[:, 0], np.nan)

"""Notice that a rate has lately dropped or recovered to a new level, and since when."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.daily.panel import carried_forward, known_median

OLDEST_DAYS = 14  # after which the new level is simply the series' level
BEFORE_DAYS, FEWEST_BEFORE_DAYS = 7, 3
LEVEL_DAYS = 3
BRIDGED_DAYS = 2  # a weekend that the table skips, or a late row, does not end a shift
# A shift is large enough to plan crews on and stands this many standard errors out.
LEAST_SIZE = 0.01
LEAST_CLARITY = 4.0
# Noise passes that now and then. Only a shift as clear as this is reported, or teaches how shifts go on.
SURE_CLARITY = 6.0
LEAST_SHARE_OF_DAYS = 0.8  # that lie nearer to the new level than to the old
LEAST_SHARE_OF_LARGEST = 1 / 3  # or a wobble within an outage would hide the outage
NOISE_QUANTILE, NOISES_AT_QUANTILE = 0.75, 1.63  # of the difference between two days with normal noise


class Shifts(NamedTuple):
    """One entry for each origin, all 0 where there is no shift."""

    sizes: FloatArray  # the new level less the old
    ages: IntArray  # days at the new level, the origin included
    clarities: FloatArray


def find_shifts(window: FloatArray) -> Shifts:
    """`window` is origins × lags. Where several shifts fit, the latest sure one is taken."""
    ages = np.arange(1, OLDEST_DAYS + 1)
    days_before = sliding_window_view(window[:, 1 : OLDEST_DAYS + BEFORE_DAYS], BEFORE_DAYS, axis=1)
    old = known_median(days_before.transpose(0, 2, 1))
    latest = np.column_stack([known_median(window[:, :days]) for days in range(1, BEFORE_DAYS + 1)])
    sizes = latest[:, np.minimum(ages, LEVEL_DAYS) - 1] - old
    days = np.minimum(ages, BEFORE_DAYS)
    clarities = np.abs(latest[:, days - 1] - old) / (_noise(window)[:, None] * np.sqrt(1 / days + 1 / BEFORE_DAYS))

    # origins × ages × lags: on which side of the middle between the two levels each day lies
    bridged = carried_forward(window[:, OLDEST_DAYS + BRIDGED_DAYS :: -1].T, BRIDGED_DAYS)[::-1].T
    sides = (bridged[:, None, : OLDEST_DAYS + 1] - (old + sizes / 2)[..., None]) * sizes[..., None]
    since = np.arange(OLDEST_DAYS + 1) < ages[:, None]
    at_new, at_old = ((sides > 0) & since).sum(axis=2), ((sides <= 0) & since).sum(axis=2)
    begins_there = (sides[:, ages - 1, ages - 1] > 0) & ~(sides[:, ages - 1, ages] > 0)
    holds = (sides[..., 0] > 0) & (at_new >= LEAST_SHARE_OF_DAYS * (at_new + at_old))
    is_large = np.abs(sizes) >= LEAST_SIZE
    has_past = (~np.isnan(days_before)).sum(axis=2) >= FEWEST_BEFORE_DAYS
    fits = begins_there & holds & is_large & has_past & (clarities >= LEAST_CLARITY)
    fits &= np.abs(sizes) >= LEAST_SHARE_OF_LARGEST * np.where(fits, np.abs(sizes), 0).max(axis=1, keepdims=True)

    sure = fits & (clarities >= SURE_CLARITY)
    fits = np.where(sure.any(axis=1, keepdims=True), sure, fits)
    found, at = fits.any(axis=1), (np.arange(len(window)), fits.argmax(axis=1))
    return Shifts(np.where(found, sizes[at], 0), np.where(found, ages[at[1]], 0), np.where(found, clarities[at], 0))


def _noise(window: FloatArray) -> FloatArray:
    """One day's standard deviation, from changes over one day and three, of which a shift touches few."""
    changes = np.sort(np.abs(np.hstack([window[:, 1:] - window[:, :-1], window[:, 3:] - window[:, :-3]])), axis=1)
    places = (NOISE_QUANTILE * (~np.isnan(changes)).sum(axis=1)).astype(int)
    return np.asarray(np.fmax(changes[np.arange(len(window)), places] / NOISES_AT_QUANTILE, 1e-6))

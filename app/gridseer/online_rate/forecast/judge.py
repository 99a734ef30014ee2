"""Decide from past forecasts, horizon by horizon, how much weight the learned part has earned."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.forecast.forecaster import NO_FALLBACK, Verdicts
from gridseer.online_rate.forecast.recent import Recent

WEIGHTS = np.array([0.25, 0.5, 0.75, 1.0])
FEWEST_WEEKS = 3
# A gain counts when it is this many standard errors above zero.
CLEAR = 2.0


def judge(recent: Recent, anchor: FloatArray, corrections: FloatArray, actual: FloatArray) -> Verdicts:
    """The learned part must clearly beat the anchor, and beat every naive method too."""
    horizon_days = actual.shape[1]
    weights, fallbacks = np.zeros(horizon_days), np.full(horizon_days, NO_FALLBACK)
    naive = recent.naive(horizon_days)
    for horizon in range(horizon_days):
        rows = ~np.isnan(actual[:, horizon])
        if not rows.any():
            continue
        days, misses = recent.days[rows], (anchor - actual)[rows, horizon, None]
        # Later forecasts came from fits on more days, and say more about the fit that is being judged.
        maturity = (days[:, None] + 1) / (days.mean() + 1)
        naive_gains = maturity * (np.abs(misses) - np.abs(naive[rows, horizon] - actual[rows, horizon, None]))
        learned_gains = maturity * (np.abs(misses) - np.abs(misses + corrections[rows, horizon, None] * WEIGHTS))
        best_naive, best = naive_gains.mean(axis=0).argmax(), learned_gains.mean(axis=0).argmax()
        beats_naive = learned_gains[:, best].mean() > naive_gains[:, best_naive].mean()
        if beats_naive and any(_clearly_positive(gains, days) for gains in learned_gains.T):
            weights[horizon] = WEIGHTS[best]
        elif _clearly_positive(naive_gains[:, best_naive], days):
            fallbacks[horizon] = best_naive
    return Verdicts(weights, fallbacks)


def standard_error(values: FloatArray, days: IntArray) -> float:
    """Of the mean, taking each week as one observation: neighbouring days and districts err together."""
    week = np.unique(days // 7, return_inverse=True)[1]
    sums = np.bincount(week, values - values.mean())
    return float(np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 1, 1)) / len(values))


def _clearly_positive(gains: FloatArray, days: IntArray) -> bool:
    return len(np.unique(days // 7)) >= FEWEST_WEEKS and gains.mean() > CLEAR * standard_error(gains, days) + 1e-9

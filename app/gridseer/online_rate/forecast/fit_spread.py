"""Gather the runs of past errors from which bounds and breach probabilities are read."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.cleaning import interpolate
from gridseer.online_rate.forecast.fit import recency
from gridseer.online_rate.forecast.judge import CLEAR, standard_error
from gridseer.online_rate.forecast.recent import Recent
from gridseer.online_rate.forecast.shift_habits import ShiftHabits
from gridseer.online_rate.forecast.spread import ForecastSpread, volatility

MOST_RUNS = 2_000
RUNS_PER_CLASS = 300
OTHER_CLASS_WEIGHT = 0.02
LEAST_VOLATILITY = 1e-5
# A few weeks of errors understate the large ones to come, so tails are stretched by this ÷ the weeks seen.
UNSEEN_WEEKS, FEWEST_WEEKS = 6.0, 20


def typical_volatility(recent: Recent) -> float:
    weights = recency(recent.days)
    return max(float(weights @ recent.movement / (weights @ recent.movement_weight + 1e-12)), LEAST_VOLATILITY)


def fit_spread(recent: Recent, errors: FloatArray, typical: float, habits: ShiftHabits) -> ForecastSpread:
    """`errors` is origins × horizons, with NaN where the outcome is unknown."""
    known = (~np.isnan(errors)).sum(axis=1)
    # The newest origins have seen only their first days, which would make the later ones look too certain.
    rows = np.flatnonzero(known >= 0.7 * np.quantile(known, 0.75))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_RUNS])
    days, volatilities = recent.days[rows], volatility(recent, typical)[rows]
    runs = np.nan_to_num(interpolate((errors[rows] / volatilities[:, None]).T).T)
    runs -= [_chance_lean(column, days) for column in runs.T]
    tails = runs - runs.clip(*np.quantile(runs, [0.25, 0.75], axis=0))
    runs += tails * UNSEEN_WEEKS / max(len(np.unique(days // 7)), FEWEST_WEEKS)
    classes = min(len(np.unique(recent.series)), 1 + len(rows) // RUNS_PER_CLASS)
    edges = np.quantile(volatilities, np.arange(1, classes) / classes)
    in_class = np.searchsorted(edges, volatilities) == np.arange(classes)[:, None]
    weights = recency(days) * np.where(in_class, 1, OTHER_CLASS_WEIGHT)
    return ForecastSpread(runs, weights / weights.sum(axis=1, keepdims=True), edges, typical, habits)


def _chance_lean(errors: FloatArray, days: IntArray) -> float:
    """The part of the errors' median that chance can explain. Left in, it would be forecast as a drift."""
    signs = np.sign(errors)
    chance = min(CLEAR * standard_error(signs, days) / max(abs(signs.mean()), 1e-9), 1.0) ** 2
    return chance * float(np.quantile(errors, 0.5, weights=recency(days), method="inverted_cdf"))

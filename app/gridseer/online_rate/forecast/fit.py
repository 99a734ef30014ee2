"""Fit the parts of a forecaster on past origins: the anchor's blend, and the SVR of its errors."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linprog

from gridseer.arrays import FloatArray, IntArray
from gridseer.flow.learn import Learned, Plan, learn
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.forecast.features import CALENDAR, RATES, cause_feature_names, feature_names, features
from gridseer.online_rate.forecast.forecaster import Correction
from gridseer.online_rate.forecast.recent import INGREDIENTS, Recent
from gridseer.online_rate.same_day.trend import fit_trend

MEMORY_HALF_LIFE_DAYS = 240
FITTED_HORIZONS = np.array([1, 2, 3, 4, 5, 6, 7, 10, 14, 21, 28])
HORIZON_SMOOTHING = 0.4  # in the logarithm of the horizon
MOST_BLEND_ROWS = 1_500
FEWEST_ROWS = 10
MOST_OFFERED_CAUSE_FEATURES = 30
LEAST_T = 3.5
TUNING_FOLDS = 3
LEAST_ERROR_RANGE, LEAST_INPUT_RANGE = 1e-9, 1e-12  # anything narrower is rounding


def recency(days: IntArray) -> FloatArray:
    """Weights that let a fleet's present habits outweigh those of its rollout."""
    return np.asarray(0.5 ** ((days.max() - days) / MEMORY_HALF_LIFE_DAYS))


def fit_blend(recent: Recent, actual: FloatArray, volatility: FloatArray) -> FloatArray:
    """Return each horizon's convex weights of least absolute error, smoothed over neighbouring horizons."""
    weights = recency(recent.days) / np.sqrt(volatility)
    horizons = np.arange(1, actual.shape[1] + 1)
    fitted = {}
    for horizon in np.intersect1d(FITTED_HORIZONS, horizons):
        rows = np.flatnonzero(~np.isnan(actual[:, horizon - 1]))
        rows = rows[-4 * MOST_BLEND_ROWS :]
        rows = rows[:: -(-len(rows) // MOST_BLEND_ROWS) or 1]
        if len(rows) >= FEWEST_ROWS:
            misses = recent.ingredients[rows] - actual[rows, horizon - 1, None]
            fitted[horizon] = _least_absolute_blend(misses * weights[rows, None])
    if not fitted:
        return np.full((len(horizons), len(INGREDIENTS)), 1 / len(INGREDIENTS))
    nearness = np.exp(-0.5 * (np.log(horizons[:, None] / list(fitted)) / HORIZON_SMOOTHING) ** 2)
    return np.asarray(nearness @ list(fitted.values()) / nearness.sum(axis=1, keepdims=True))


def _least_absolute_blend(misses: FloatArray) -> FloatArray:
    """Minimise Σ|misses · blend| through the dual programme, which has one constraint for each ingredient."""
    rows, ingredients = misses.shape
    result = linprog(
        np.append(np.zeros(rows), -1),
        A_ub=np.column_stack([-misses.T / (np.abs(misses).mean() or 1.0), np.ones(ingredients)]),
        b_ub=np.zeros(ingredients),
        bounds=np.vstack([np.tile([-1.0, 1.0], (rows, 1)), [-np.inf, np.inf]]),
        options={"presolve": False},
    )
    blend = np.maximum(-result.ineqlin.marginals, 0)
    return np.asarray(blend / blend.sum())


def fit_correction(
    panel: Panel, recent: Recent, anchor: FloatArray, actual: FloatArray, plan: Plan, country: str | None, rows: int
) -> tuple[Correction, Learned, list[str]] | None:
    """Select and tune on a sample of `rows` past errors. Also return what was learned, and its inputs' names."""
    origins, horizons = _sample(recent, actual, rows, plan.seed)
    errors = (actual - anchor)[origins, horizons]
    if len(np.unique(recent.days[origins])) < FEWEST_ROWS or np.ptp(errors) < LEAST_ERROR_RANGE:
        return None
    inputs = np.concatenate(
        [
            features(panel, recent[origins[part]], anchor[origins[part]], country)[np.arange(len(part)), horizons[part]]
            for part in np.array_split(np.arange(len(origins)), 4)
        ]
    )
    low, high = np.quantile(inputs, [0.002, 0.998], axis=0)
    inputs = inputs.clip(low, high)
    target_days = recent.days[origins] + horizons
    offered = _worth_offering(inputs, _tamed(errors), target_days)
    # A rare day that an input explains, such as a holiday, is no outage and keeps its size.
    everything = np.ones(len(offered), dtype=bool)
    explained = fit_trend(inputs[:, offered], errors, everything, ~everything, ~everything).predict(inputs[:, offered])
    errors = explained + _tamed(errors - explained)
    names = np.array(feature_names(panel.causes))[offered].tolist()
    learned = learn(inputs[:, offered], errors, plan, _folds_by_week(target_days))
    chosen = [names[column] for column in learned.selected]
    causes = [cause for cause in panel.causes if set(cause_feature_names(cause)) & set(chosen)]
    served = feature_names(causes)
    kept = np.flatnonzero(np.isin(feature_names(panel.causes), served))
    kernel_sum = replace(learned.kernel_sum, columns=np.array([served.index(name) for name in chosen]))
    return Correction(kernel_sum, causes, country, low[kept], high[kept]), learned, names


def _tamed(errors: FloatArray) -> FloatArray:
    """Selection is by least squares, which a few outages would decide alone."""
    low, high = np.quantile(errors, [0.04, 0.96])
    reach = (high - low) or errors.std()
    return errors.clip(low - reach, high + reach)


def _sample(recent: Recent, actual: FloatArray, rows: int, seed: int) -> tuple[IntArray, IntArray]:
    """Draw known outcomes without replacement, the recent ones likelier."""
    origins, horizons = np.nonzero(~np.isnan(actual))
    keys = np.random.default_rng(seed).exponential(size=len(origins)) / np.sqrt(recency(recent.days))[origins]
    drawn = np.sort(np.argsort(keys)[:rows])
    return origins[drawn], horizons[drawn]


def _worth_offering(inputs: FloatArray, errors: FloatArray, target_days: IntArray) -> IntArray:
    """Every varying calendar and rate input, and the lagged causes that clearly explain what those leave.

    Among hundreds of lags some always fit by chance, and a selector would then make callers send their columns.
    """
    varying = np.flatnonzero(np.ptp(inputs, axis=0) > LEAST_INPUT_RANGE)
    own, lagged = np.split(varying, [np.searchsorted(varying, len(CALENDAR) + len(RATES))])
    design = np.column_stack([np.ones(len(errors)), inputs[:, own]])
    both = np.column_stack([errors, inputs[:, lagged]])
    left = both - design @ np.linalg.lstsq(design, both)[0]
    # Rows that forecast the same day share its error, so their evidence counts once.
    by_day = np.zeros((target_days.max() + 1, len(lagged)))
    np.add.at(by_day, target_days, left[:, 1:])
    t_values = np.abs(left[:, 0] @ left[:, 1:]) / (left[:, 0].std() * np.linalg.norm(by_day, axis=0) + 1e-12)
    clearest = np.argsort(-t_values, kind="stable")[:MOST_OFFERED_CAUSE_FEATURES]
    return np.concatenate([own, lagged[np.sort(clearest[t_values[clearest] > LEAST_T])]])


def _folds_by_week(target_days: IntArray) -> list[tuple[IntArray, IntArray]]:
    """A day is forecast from several origins, so all its rows must fall on the same side."""
    fold = np.unique(target_days, return_inverse=True)[1] // 7 % TUNING_FOLDS
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]

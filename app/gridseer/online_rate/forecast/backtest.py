"""Walk through a panel's days, refitting as they pass, so that every forecast is made from its own past alone.

Each refit takes the learned part's weight and the bounds from the forecasts before it. The served forecaster is
the last refit, so the backtest measures the very procedure that is served.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.flow.learn import Learned, Plan
from gridseer.online_rate.daily.causes import forecast_causes
from gridseer.online_rate.daily.panel import Panel, gather
from gridseer.online_rate.forecast.fit import fit_blend, fit_correction
from gridseer.online_rate.forecast.fit_shifts import fit_habits
from gridseer.online_rate.forecast.fit_spread import fit_spread, typical_volatility
from gridseer.online_rate.forecast.forecaster import Correction, Forecaster
from gridseer.online_rate.forecast.judge import judge
from gridseer.online_rate.forecast.recent import Recent, look_back, without_shifts
from gridseer.online_rate.forecast.spread import volatility
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.recipes import recipe_for

# Counted from the first day, so that adding or changing later days moves no earlier refit.
# The first refit is a rehearsal: it gives the second something to judge by, and is not scored.
REFITS_AFTER_DAYS = (28, 49, 84, 140, 231, 371, 728, 1456, 2912, 5824)
WARM_UP_DAYS = 7
DISTRICTS_PER_DAY = 12
REMEMBERED_DAYS = 730
FEWEST_RUN_DAYS = 40
LEVELS = (0.5, 0.8, 0.9, 0.95)
SHARES = [0.5, *((1 - level) / 2 for level in LEVELS), *((1 + level) / 2 for level in LEVELS)]
REFIT_ROWS, FINAL_ROWS = 800, 1_500


@dataclass
class Walk:
    """The forecasts so far. Arrays are origins × horizons, and origins are in the order of their days."""

    panel: Panel
    whole: Panel  # the fleet that it is, or is part of
    recent: Recent
    unshifted: Recent
    actual: FloatArray
    anchor: FloatArray
    corrections: FloatArray
    quantiles: FloatArray  # SHARES × origins × horizons; NaN before the first refit
    refits: list[int]


@dataclass(frozen=True)
class Fitted:
    forecaster: Forecaster
    correction: Correction | None  # also where it has no weight
    learned: Learned | None
    names: list[str]


def walk_forward(
    panel: Panel, whole: Panel, options: RateOptions, progress: Callable[[float], None]
) -> tuple[Walk, Fitted]:
    recent = look_back(panel, *_origins(panel))
    actual = gather(panel.rates, recent.days[:, None] + np.arange(1, options.horizon_days + 1), recent.series)
    refits = [int(panel.rated_days[count - 1]) for count in REFITS_AFTER_DAYS if count < len(panel.rated_days)]
    quantiles = np.full((len(SHARES), *actual.shape), np.nan)
    unshifted = without_shifts(panel, recent, np.ones(len(actual)))
    walk = Walk(
        panel, whole, recent, unshifted, actual, np.zeros_like(actual), np.zeros_like(actual), quantiles, refits
    )
    last_day = len(panel.rates) - 1
    for step, (day, until) in enumerate(zip(refits, [*refits[1:], last_day + 1], strict=True)):
        progress(step / (len(refits) + 2))
        fitted = _refit(walk, day, options, final=False)
        _forecast(walk, fitted, slice(*np.searchsorted(recent.days, [day, until])))
    progress(len(refits) / (len(refits) + 2))
    return walk, _refit(walk, last_day, options, final=True)


def _origins(panel: Panel) -> tuple[IntArray, IntArray]:
    """Every day with a rate. Many districts take turns, which bounds the work and still visits each."""
    rated = ~np.isnan(panel.rates)
    rated[: panel.rated_days[WARM_UP_DAYS - 1]] = False
    turn = rated.cumsum(axis=1) + DISTRICTS_PER_DAY * np.arange(len(rated))[:, None]
    days, series = np.nonzero(rated & (turn % np.maximum(rated.sum(axis=1, keepdims=True), 1) < DISTRICTS_PER_DAY))
    return days, series


def _refit(walk: Walk, today: int, options: RateOptions, final: bool) -> Fitted:
    past = slice(int(np.searchsorted(walk.recent.days, today)))
    recent = walk.recent[past]
    known = recent.days[:, None] + np.arange(1, options.horizon_days + 1) <= today
    actual = np.where(known, walk.actual[past], np.nan)
    typical = typical_volatility(recent)
    blend = fit_blend(recent, actual, volatility(recent, typical))
    anchor = recent.ingredients @ blend.T
    if today == walk.refits[0]:
        walk.anchor[past] = anchor
    panel = forecast_causes(walk.panel, walk.whole, today + 1)
    rows = FINAL_ROWS if final else REFIT_ROWS
    fit = fit_correction(panel, recent, anchor, actual, _plan(options, final), options.country, rows)
    correction, learned, names = fit or (None, None, [])
    remembered = recent.days >= recent.days[-1] - REMEMBERED_DAYS
    tested = np.flatnonzero(remembered & (recent.days >= walk.refits[0]))
    corrections = walk.corrections[past] * (correction is not None)
    verdicts = judge(recent[tested], walk.anchor[tested], corrections[tested], actual[tested])
    # Until the backtest is long enough, the bounds also draw on the days that the first blend was fitted on.
    runs = tested if len(np.unique(recent.days[tested])) >= FEWEST_RUN_DAYS else np.arange(len(actual))
    errors = actual[runs] - verdicts.combine(recent[runs], walk.anchor[runs], corrections[runs])
    shifted = np.flatnonzero(recent.shift)
    habits = fit_habits(recent[shifted], walk.unshifted[shifted], blend, actual[shifted])
    spread = fit_spread(recent[runs], errors, typical, habits)
    served = correction if verdicts.learned_weights.any() else None
    return Fitted(Forecaster(blend, served, verdicts, spread), correction, learned, names)


def _plan(options: RateOptions, final: bool) -> Plan:
    recipe = recipe_for(options)
    plan = Plan(
        recipe.svr.selector,
        recipe.svr.tuner,
        options.seed,
        rfe_features=recipe.forecast_inputs,
        rfe_repeats=options.rfe_repeats,
        c_range=(0.03, 10.0),
        gamma_range=(0.02, 2.0),
        epsilon=0.1,
        linear=0.5,
    )
    return plan if final else replace(plan, rfe_repeats=min(options.rfe_repeats, 20), evaluations=6)


def _forecast(walk: Walk, fitted: Fitted, rows: slice) -> None:
    recent, forecaster = walk.recent[rows], fitted.forecaster
    walk.anchor[rows] = recent.ingredients @ forecaster.blend.T
    if fitted.correction:
        walk.corrections[rows] = fitted.correction.predict(walk.panel, recent, walk.anchor[rows])
    points = forecaster.verdicts.combine(recent, walk.anchor[rows], walk.corrections[rows])
    walk.quantiles[:, rows] = forecaster.spread.quantiles(points, recent, SHARES)
    if len(shifted := np.flatnonzero(recent.shift)):
        quantiles = forecaster.spread.quantiles(*forecaster.course(walk.panel, recent[shifted]), SHARES)
        walk.quantiles[:, rows.start + shifted] = quantiles

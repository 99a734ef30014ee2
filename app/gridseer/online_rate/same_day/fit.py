"""Fit the same-day trends, and select and tune the SVR, on one stretch of days."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.cleaning import iqr_fences
from gridseer.flow.learn import Learned, Plan, learn
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.same_day.estimator import SameDay, Term, Trend
from gridseer.online_rate.same_day.rows import DayRows, training_rows
from gridseer.online_rate.same_day.trend import fit_trend
from gridseer.selection.rfe import StableRFE

Form = Literal["linear", "shares", "learned_size", "none"]

MOST_SVR_ROWS = 1_200
MOST_SIZE_TERMS = 70
ROWS_PER_TREND_TERM = 5


@dataclass(frozen=True)
class Choice:
    learned_size: bool = False
    svr_weight: float = 0.0


@dataclass(frozen=True)
class SameDayFit:
    """Everything fitted on one stretch of days, before a choice is made among it."""

    terms: list[Term]
    rows: DayRows
    trends: dict[Form, Trend]
    learned: Learned
    svr_terms: IntArray
    low: FloatArray
    high: FloatArray

    def form(self, choice: Choice) -> Form:
        return (
            "learned_size" if choice.learned_size and "learned_size" in self.trends else next(iter(self.trends), "none")
        )

    def model(self, choice: Choice) -> SameDay:
        """It can predict, but has no bounds yet."""
        kernel_sum = replace(self.learned.kernel_sum, columns=self.svr_terms[self.learned.selected])
        model = SameDay(
            terms=self.terms,
            trend=self.trends.get(self.form(choice)),
            kernel_sum=kernel_sum if choice.svr_weight else None,
            svr_weight=choice.svr_weight,
            usual=np.median(self.rows.inputs, axis=0),
            low=self.low,
            high=self.high,
            missing_spread=np.zeros(len(self.terms)),
            error_quantiles=np.empty(0),
        )
        return replace(
            model, low=np.where(used(model), self.low, -np.inf), high=np.where(used(model), self.high, np.inf)
        )


def fit_days(panel: Panel, terms: list[Term], options: RateOptions, quick: bool) -> SameDayFit:
    classic = options.recipe == "classic"
    rows = training_rows(panel, terms, classic)
    low, high = rows.inputs.min(axis=0), rows.inputs.max(axis=0)
    if classic:
        fences = iqr_fences(rows.inputs)
        low, high = np.maximum(low, fences.low), np.minimum(high, fences.high)
    twins = np.array([not term.per_size and Term(term.cause, True) in terms for term in terms])
    is_size = np.array([term.cause.kind == "size" and not classic for term in terms])
    is_district = np.array([term.cause not in panel.causes for term in terms])
    trends = {} if classic else _fit_trends(rows, terms, twins, is_size, is_district)
    svr_terms = np.flatnonzero(~twins & ~is_size & ~is_district)
    sample = np.sort(np.random.default_rng(options.seed).permutation(len(rows.rates))[:MOST_SVR_ROWS])
    blocks = np.array_split(np.arange(len(sample)), 5)  # of consecutive days, as neighbours give each other away
    folds = [(np.delete(np.arange(len(sample)), block), block) for block in blocks]
    inputs = rows.inputs[sample].clip(low, high)[:, svr_terms]
    learned = learn(inputs, rows.rates[sample], _plan(options, quick), folds)
    return SameDayFit(terms, rows, trends, learned, svr_terms, low, high)


def _plan(options: RateOptions, quick: bool) -> Plan:
    plan = Plan(options.selector or "rfe", options.tuner or "bayes", options.seed, rfe_repeats=options.rfe_repeats)
    if options.recipe == "classic":
        # The paper searches a kernel scale s from 1e-5 to 1e5, and gamma is 1 / s².
        return replace(
            plan, c_range=(1e-5, 1e5), gamma_range=(1e-10, 1e10), epsilon=0.016, loss="squared", eliminate=True
        )
    return replace(plan, linear=1.0, evaluations=10 if quick else None)


def _fit_trends(
    rows: DayRows, terms: list[Term], twins: BoolArray, is_size: BoolArray, is_district: BoolArray
) -> dict[Form, Trend]:
    """The plain form comes first. The other learns the fleet's size from counts, for tables that don't state it."""
    nothing = np.zeros(len(terms), dtype=bool)
    offered = _shortlist(rows, terms, twins) | is_size
    form: Form = "shares" if twins.any() else "linear"
    trends = {form: fit_trend(rows.inputs, rows.rates, offered & ~is_size, nothing, twins)}
    raw = offered & [not term.per_size for term in terms]
    sizing = raw & np.array([term.cause.kind != "category" for term in terms]) | offered & is_district
    if 0 < sizing.sum() <= MOST_SIZE_TERMS and raw.sum() + sizing.sum() < len(rows.rates) / 2:
        trends["learned_size"] = fit_trend(rows.inputs, rows.rates, raw, sizing, nothing)
    return trends


def _shortlist(rows: DayRows, terms: list[Term], twins: BoolArray) -> BoolArray:
    """With few rows for each term, a trend would fit noise exactly and no t-value could show it."""
    distinct, room = np.flatnonzero(~twins), len(rows.rates) // ROWS_PER_TREND_TERM
    if len(distinct) <= room:
        return np.ones(len(terms), dtype=bool)
    kept = {
        terms[term].cause for term in distinct[StableRFE(room, 20).fit(rows.inputs[:, distinct], rows.rates).support_]
    }
    return np.array([term.cause in kept for term in terms])


def used(model: SameDay) -> BoolArray:
    in_use = np.zeros(len(model.terms), dtype=bool)
    if model.trend:
        in_use |= (model.trend.numerator[1:] != 0) | (model.trend.denominator[1:] != 0)
    if model.kernel_sum:
        in_use[model.kernel_sum.columns] = True
    return in_use

"""The forms that the same-day trend can take, and which terms each is offered."""

from typing import Literal

import numpy as np

from gridseer.arrays import BoolArray
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.same_day.estimator import Term, Trend
from gridseer.online_rate.same_day.rare_counts import with_rare_counts
from gridseer.online_rate.same_day.rows import DayRows
from gridseer.online_rate.same_day.trend import fit_trend
from gridseer.selection.rfe import StableRFE

TrendForm = Literal["linear", "shares", "learned_size", "none"]

MOST_SIZE_TERMS = 70
ROWS_PER_TREND_TERM = 5
SLIGHT_SLOPE_SHARE = 0.25  # of the steepest count's
STEADY_SHARE = 0.8  # of the days, on which a count that barely varied has one value
AS_GOOD, ROUNDING_ERROR = 1.05, 1e-6


def has_share_twin(terms: list[Term]) -> BoolArray:
    """Mark the counts that are also on offer as shares of the fleet."""
    return np.array([not term.per_size and Term(term.cause, per_size=True) in terms for term in terms])


def fit_trends(rows: DayRows, terms: list[Term], panel: Panel) -> dict[TrendForm, Trend]:
    """The plain form comes first. The other learns the fleet's size from counts, for tables that don't state it."""
    twins, nothing = has_share_twin(terms), np.zeros(len(terms), dtype=bool)
    is_size = np.array([term.cause.kind == "size" for term in terms])
    is_district = np.array([term.cause not in panel.causes for term in terms])
    offered = _shortlist(rows, terms, twins) | is_size
    form: TrendForm = "shares" if twins.any() else "linear"
    plain = fit_trend(rows.inputs, rows.rates, offered & ~is_size, nothing, twins)
    trends = {form: with_rare_counts(plain, rows, terms, offered)}
    raw = offered & [not term.per_size for term in terms]
    sizing = raw & np.array([term.cause.kind != "category" for term in terms]) | offered & is_district
    if 0 < sizing.sum() <= MOST_SIZE_TERMS and raw.sum() + sizing.sum() < len(rows.rates) / 2:
        sized = _fit_learned_size(rows, terms, raw, sizing)
        trends["learned_size"] = with_rare_counts(sized, rows, terms, raw)
    return trends


def _fit_learned_size(rows: DayRows, terms: list[Term], raw: BoolArray, sizing: BoolArray) -> Trend:
    """A count that barely varied fits as well among the meters offline as in the size. A slight slope tells which."""
    nothing = np.zeros(len(terms), dtype=bool)
    trend = fit_trend(rows.inputs, rows.rates, raw, sizing, nothing)
    slopes = np.abs(trend.numerator[1:])
    steepest = (slopes * [term.cause.kind == "count" for term in terms]).max()
    steady = (rows.inputs == np.median(rows.inputs, axis=0)).mean(axis=0) >= STEADY_SHARE
    slight = steady & sizing & (slopes > 0) & (slopes < SLIGHT_SLOPE_SHARE * steepest)
    if not slight.any():
        return trend
    other = fit_trend(rows.inputs, rows.rates, raw & ~slight, sizing, nothing)
    error, other_error = (np.abs(one.predict(rows.inputs) - rows.rates).mean() for one in (trend, other))
    return other if other_error <= AS_GOOD * error + ROUNDING_ERROR else trend


def _shortlist(rows: DayRows, terms: list[Term], twins: BoolArray) -> BoolArray:
    """With few rows for each term, a trend would fit noise exactly and no t-value could show it."""
    distinct, room = np.flatnonzero(~twins), len(rows.rates) // ROWS_PER_TREND_TERM
    if len(distinct) <= room:
        return np.ones(len(terms), dtype=bool)
    kept = {
        terms[term].cause for term in distinct[StableRFE(room, 20).fit(rows.inputs[:, distinct], rows.rates).support_]
    }
    return np.array([term.cause in kept for term in terms])

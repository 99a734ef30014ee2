"""The rows that the same-day estimate learns from and is scored on, cleaned without sight of later days."""

from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.cleaning import interpolate, moving_average
from gridseer.online_rate.daily.causes import usable_causes
from gridseer.online_rate.daily.layout import Cause
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.same_day.estimator import Term, term_values

MOST_ROWS = 4_000
MOST_NAMED_DISTRICTS = 60
SMOOTHING_DAYS = 3


@dataclass(frozen=True)
class DayRows:
    """In the order of their days."""

    days: IntArray
    inputs: FloatArray
    rates: FloatArray


def offered_terms(panel: Panel, group: str | None, classic: bool) -> list[Term]:
    """The usable causes; by default also each count as a share of the fleet, and which district a row is for."""
    causes = usable_causes(panel)[0]
    if all(cause.kind == "size" for cause in causes):
        return []
    terms = [Term(cause, per_size=False) for cause in causes]
    if classic:
        return terms
    size_on_offer = any(cause.kind == "size" for cause in panel.causes)
    if size_on_offer and np.isnan(panel.sizes[~np.isnan(panel.rates)]).mean() < 0.5:
        terms += [Term(cause, per_size=True) for cause in causes if cause.kind == "count"]
    if group and 1 < len(panel.names) <= MOST_NAMED_DISTRICTS:
        terms += [Term(Cause(group, "category", name), per_size=False) for name in panel.names]
    return terms


def rows_as_sent(panel: Panel, terms: list[Term], first_day: int = 0) -> DayRows:
    """The days from `first_day` on, uncleaned, as a caller would send them."""
    days, series = np.nonzero(~np.isnan(panel.rates[first_day:]))
    rows = np.sort(np.random.default_rng(0).permutation(len(days))[:MOST_ROWS])
    days, series = days[rows] + first_day, series[rows]
    districts = [term.cause for term in terms if term.cause not in panel.causes]
    is_district = series[:, None] == np.array([panel.names.index(cause.level) for cause in districts], dtype=int)
    values = np.column_stack([panel.values[days, series], is_district])
    inputs = term_values(terms, panel.causes + districts, values, panel.sizes[days, series])
    return DayRows(days, inputs, panel.rates[days, series])


def training_rows(panel: Panel, terms: list[Term], classic: bool) -> DayRows:
    """The classic recipe interpolates and smooths. The default one interpolates only if complete rows are scarce."""
    rows = rows_as_sent(panel, terms)
    complete = ~np.isnan(rows.inputs).any(axis=1)
    if not classic and complete.sum() >= min(0.7 * len(rows.days), max(20, 3 * len(terms))):
        return DayRows(rows.days[complete], rows.inputs[complete], rows.rates[complete])
    values = interpolate(panel.values.reshape(len(panel.values), -1)).reshape(panel.values.shape)
    filled = replace(panel, values=values, sizes=interpolate(panel.sizes))
    if classic:
        rates = np.where(np.isnan(panel.rates), np.nan, moving_average(interpolate(panel.rates), SMOOTHING_DAYS))
        filled = replace(filled, values=moving_average(values, SMOOTHING_DAYS), rates=rates)
    rows = rows_as_sent(filled, terms)
    known = ~np.isnan(rows.inputs)
    means = np.nansum(rows.inputs, axis=0) / np.maximum(known.sum(axis=0), 1)
    return replace(rows, inputs=np.where(known, rows.inputs, means))

"""The rows that the same-day estimate learns from and is scored on, cleaned without sight of later days."""

from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.cleaning import interpolate, iqr_fences, moving_average
from gridseer.online_rate.daily.causes import usable_causes
from gridseer.online_rate.daily.layout import Cause
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.same_day.estimator import Term, term_values

MOST_ROWS = 4_000
MOST_NAMED_DISTRICTS = 60
SMOOTHING_DAYS = 3
MOST_UNSIZED_SHARE = 0.5


@dataclass(frozen=True)
class DayRows:
    """In the order of their days."""

    days: IntArray
    inputs: FloatArray
    rates: FloatArray


def causes_as_they_stand(panel: Panel, _group: str | None) -> list[Term]:
    causes = usable_causes(panel)[0]
    if all(cause.kind == "size" for cause in causes):
        return []
    return [Term(cause, per_size=False) for cause in causes]


def causes_with_shares(panel: Panel, group: str | None) -> list[Term]:
    """The usable causes, each count also as a share of the fleet, and which district a row is for."""
    if not (terms := causes_as_they_stand(panel, group)):
        return []
    size_on_offer = any(cause.kind == "size" for cause in panel.causes)
    if size_on_offer and np.isnan(panel.sizes[~np.isnan(panel.rates)]).mean() < MOST_UNSIZED_SHARE:
        terms += [Term(term.cause, per_size=True) for term in terms if term.cause.kind == "count"]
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


def complete_rows(panel: Panel, terms: list[Term]) -> DayRows:
    """The rows that have every input. Only where those are scarce are the others interpolated."""
    rows = rows_as_sent(panel, terms)
    complete = ~np.isnan(rows.inputs).any(axis=1)
    if complete.sum() >= min(0.7 * len(rows.days), max(20, 3 * len(terms))):
        return DayRows(rows.days[complete], rows.inputs[complete], rows.rates[complete])
    return _without_holes(rows_as_sent(_interpolated(panel), terms))


def smoothed_rows(panel: Panel, terms: list[Term]) -> DayRows:
    """Interpolate, then average each day with those just before it."""
    filled = _interpolated(panel)
    rates = np.where(np.isnan(panel.rates), np.nan, moving_average(interpolate(panel.rates), SMOOTHING_DAYS))
    smoothed = replace(filled, values=moving_average(filled.values, SMOOTHING_DAYS), rates=rates)
    return _without_holes(rows_as_sent(smoothed, terms))


def whole_range(inputs: FloatArray) -> tuple[FloatArray, FloatArray]:
    return inputs.min(axis=0), inputs.max(axis=0)


def fenced_range(inputs: FloatArray) -> tuple[FloatArray, FloatArray]:
    fences = iqr_fences(inputs)
    return np.maximum(inputs.min(axis=0), fences.low), np.minimum(inputs.max(axis=0), fences.high)


def _interpolated(panel: Panel) -> Panel:
    values = interpolate(panel.values.reshape(len(panel.values), -1)).reshape(panel.values.shape)
    return replace(panel, values=values, sizes=interpolate(panel.sizes))


def _without_holes(rows: DayRows) -> DayRows:
    """A district that never has a cause leaves nothing to interpolate from, and takes the others' mean."""
    known = ~np.isnan(rows.inputs)
    means = np.nansum(rows.inputs, axis=0) / np.maximum(known.sum(axis=0), 1)
    return replace(rows, inputs=np.where(known, rows.inputs, means))

"""Train the same-day estimate on the first half of the days, then on 70 %, then on all.

Each fit takes its choices and its bounds from how the one before it did on the days that followed. The 70 % fit is
scored on the last 30 %, of which it has seen nothing, and the last fit is served.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.cleaning import iqr_fences
from gridseer.flow.learn import Learned, Plan, learn
from gridseer.intervals import ErrorCurve
from gridseer.online_rate.day_rows import DayRows, offered_terms, rows_as_sent, training_rows
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.panel import Panel
from gridseer.online_rate.same_day import SameDay, Term, Trend
from gridseer.online_rate.trend import fit_trend

Form = Literal["linear", "shares", "learned_size", "none"]

TRAINING_SHARES = (0.5, 0.7)
SVR_WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)
MOST_SVR_ROWS = 1_200
MOST_SIZE_TERMS = 70
# The more flexible choice must cut the held-out error to this share of the plainer one's.
CLEARLY_BETTER = 0.9
NEARLY_EXACT = 0.2
ROUNDING_ERROR = 1e-6


@dataclass(frozen=True)
class Choice:
    learned_size: bool = False
    svr_weight: float = 0.0


@dataclass(frozen=True)
class Fit:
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

    def model(self, choice: Choice, errors: FloatArray) -> SameDay:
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
            error_quantiles=ErrorCurve.fit(errors).quantiles,
        )
        return replace(
            model, low=np.where(used(model), self.low, -np.inf), high=np.where(used(model), self.high, np.inf)
        )


@dataclass(frozen=True)
class TrainedSameDay:
    model: SameDay  # cut down to the terms it uses, the most telling first
    final: Fit
    form: Form
    tested: Fit
    tested_model: SameDay
    test_rows: DayRows


def train_same_day(
    panel: Panel, group: str | None, options: RateOptions, progress: Callable[[float], None]
) -> TrainedSameDay | None:
    """Return None if the table has no cause to estimate from, or had none in the first half of its days."""
    half, most = (int(panel.rated_days[int(share * len(panel.rated_days))]) for share in TRAINING_SHARES)
    fits = []
    for step, stop in enumerate((half, most, len(panel.rates))):
        progress(step / 3)
        fits.append(_fit(panel.between(0, stop), group, options, quick=step == 0))
    early, tested, final = fits
    if not (early and tested and final):
        return None
    early_rows, test_rows = (
        rows_as_sent(panel.between(0, most), early.terms, half),
        rows_as_sent(panel, tested.terms, most),
    )
    choice = _choose(early, early_rows, tested)
    tested_model = tested.model(choice, _errors(early, choice, early_rows))
    choice = _choose(tested, test_rows, final)
    model = _trimmed(final.model(choice, _errors(tested, choice, test_rows)), final.rows)
    tested_model = replace(tested_model, missing_spread=_missing_spread(tested_model, tested.rows))
    return TrainedSameDay(model, final, final.form(choice), tested, tested_model, test_rows)


def _fit(panel: Panel, group: str | None, options: RateOptions, quick: bool) -> Fit | None:
    classic = options.recipe == "classic"
    if not (terms := offered_terms(panel, group, classic)):
        return None
    rows = training_rows(panel, terms, classic)
    low, high = rows.inputs.min(axis=0), rows.inputs.max(axis=0)
    if classic:
        fences = iqr_fences(rows.inputs)
        low, high = np.maximum(low, fences.low), np.minimum(high, fences.high)
    twins = np.array([not term.per_size and Term(term.cause, True) in terms for term in terms])
    is_size = np.array([term.cause.kind == "size" and not classic for term in terms])
    is_district = np.array([term.cause.column == group for term in terms])
    trends = {} if classic else _fit_trends(rows, terms, twins, is_size, is_district)
    svr_terms = np.flatnonzero(~twins & ~is_size & ~is_district)
    sample = np.sort(np.random.default_rng(options.seed).permutation(len(rows.rates))[:MOST_SVR_ROWS])
    blocks = np.array_split(np.arange(len(sample)), 5)  # of consecutive days, as neighbours give each other away
    folds = [(np.delete(np.arange(len(sample)), block), block) for block in blocks]
    inputs = rows.inputs[sample].clip(low, high)[:, svr_terms]
    learned = learn(inputs, rows.rates[sample], _plan(options, quick), folds)
    return Fit(terms, rows, trends, learned, svr_terms, low, high)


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
    form: Form = "shares" if twins.any() else "linear"
    trends = {form: fit_trend(rows.inputs, rows.rates, ~is_size, nothing, twins)}
    raw = np.array([not term.per_size for term in terms])
    sizing = raw & np.array([term.cause.kind != "category" for term in terms]) | is_district
    if 0 < sizing.sum() <= MOST_SIZE_TERMS and raw.sum() + sizing.sum() < len(rows.rates) / 2:
        trends["learned_size"] = fit_trend(rows.inputs, rows.rates, raw, sizing, nothing)
    return trends


def _choose(fit: Fit, rows: DayRows, successor: Fit) -> Choice:
    """Choose for `successor` by how `fit` does on `rows`."""
    if not fit.trends:
        return Choice(svr_weight=1.0)

    def best(plain: Choice, others: list[Choice]) -> Choice:
        errors = {choice: np.abs(_errors(fit, choice, rows)).mean() for choice in (plain, *others)}
        other = min(others, key=errors.__getitem__)
        return other if errors[other] < CLEARLY_BETTER * errors[plain] - ROUNDING_ERROR else plain

    # The size may have stood still on the held-out days, and then only the fit itself can show that it matters.
    plain, sized = (np.abs(_errors(successor, Choice(flag), successor.rows)).mean() for flag in (False, True))
    exact = sized < NEARLY_EXACT * plain - ROUNDING_ERROR
    choice = Choice(learned_size=True) if exact else best(Choice(), [Choice(learned_size=True)])
    return best(choice, [replace(choice, svr_weight=weight) for weight in SVR_WEIGHTS[1:]])


def _errors(fit: Fit, choice: Choice, rows: DayRows) -> FloatArray:
    """On complete rows if there are enough: a missing input widens the bounds of its own row alone."""
    model = fit.model(choice, np.zeros(1))
    complete = ~np.isnan(rows.inputs[:, used(model)]).any(axis=1)
    errors = rows.rates - model.predict(rows.inputs)
    return errors[complete] if complete.mean() >= 0.5 else errors


def used(model: SameDay) -> BoolArray:
    in_use = np.zeros(len(model.terms), dtype=bool)
    if model.trend:
        in_use |= (model.trend.numerator[1:] != 0) | (model.trend.denominator[1:] != 0)
    if model.kernel_sum:
        in_use[model.kernel_sum.columns] = True
    return in_use


def _missing_spread(model: SameDay, rows: DayRows) -> FloatArray:
    inputs = rows.inputs[-500:]
    spread, rates = np.zeros(len(model.terms)), model.predict(inputs)
    for term in np.flatnonzero(used(model)):
        without = np.where(np.arange(len(spread)) == term, np.nan, inputs)
        spread[term] = np.sqrt(np.mean((model.predict(without) - rates) ** 2))
    return spread


def _trimmed(model: SameDay, rows: DayRows) -> SameDay:
    spread = _missing_spread(model, rows)
    kept = np.array(sorted(np.flatnonzero(used(model)), key=lambda term: -spread[term]), dtype=int)
    with_intercept, places = np.append(0, kept + 1), kept.tolist()
    trend, kernel_sum = model.trend, model.kernel_sum
    return replace(
        model,
        terms=[model.terms[term] for term in kept],
        trend=trend
        and Trend(trend.numerator[with_intercept], trend.denominator[with_intercept], trend.least_denominator),
        kernel_sum=kernel_sum and replace(kernel_sum, columns=np.array([places.index(c) for c in kernel_sum.columns])),
        usual=model.usual[kept],
        low=model.low[kept],
        high=model.high[kept],
        missing_spread=spread[kept],
    )

"""Train the same-day estimate on the first half of the days, then on 70 %, then on all.

Each fit takes its choices and its bounds from how the one before it did on the days that followed. The 70 % fit is
scored on the last 30 %, of which it has seen nothing, and the last fit is served.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.intervals import ErrorCurve
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.recipes import RateRecipe
from gridseer.online_rate.same_day.estimator import SameDay
from gridseer.online_rate.same_day.fit import Choice, SameDayFit, fit_days, used
from gridseer.online_rate.same_day.forms import ROUNDING_ERROR, TrendForm
from gridseer.online_rate.same_day.rows import DayRows, complete_rows, rows_as_sent
from gridseer.online_rate.same_day.trend import fit_trend

TRAINING_SHARES = (0.5, 0.7)
SVR_WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)
# The more flexible choice must cut the held-out error to this share of the plainer one's.
CLEARLY_BETTER = 0.9
NEARLY_EXACT = 0.2
LEAST_COMPLETE_SHARE = 0.5


@dataclass(frozen=True)
class TrainedSameDay:
    model: SameDay  # cut down to the terms it uses, the most telling first
    final: SameDayFit
    form: TrendForm
    tested: SameDayFit
    tested_model: SameDay
    test_rows: DayRows


def train_same_day(
    panel: Panel, group: str | None, recipe: RateRecipe, progress: Callable[[float], None]
) -> TrainedSameDay | None:
    """Return None if the table has no cause to estimate from."""
    if not (all_terms := recipe.offer_terms(panel, group)):
        return None
    half, most = (int(panel.rated_days[int(share * len(panel.rated_days))]) for share in TRAINING_SHARES)
    fits = []
    for step, days in enumerate(panel.between(0, stop) for stop in (half, most, len(panel.rates))):
        progress(step / 3)
        fits.append(fit_days(days, recipe.offer_terms(days, group) or all_terms, recipe, rehearsal=step == 0))
    early, tested, final = fits
    early_rows, test_rows = (
        rows_as_sent(panel.between(0, most), early.terms, half),
        rows_as_sent(panel, tested.terms, most),
    )
    choice = _choose(early, early_rows, tested)
    tested_model = _calibrated(tested, choice, _errors(early, choice, early_rows), panel.between(half, most))
    choice = _choose(tested, test_rows, final)
    model = _trimmed(
        _calibrated(final, choice, _errors(tested, choice, test_rows), panel.between(most, len(panel.rates)))
    )
    return TrainedSameDay(model, final, final.form(choice), tested, tested_model, test_rows)


def _choose(fit: SameDayFit, rows: DayRows, successor: SameDayFit) -> Choice:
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


def _errors(fit: SameDayFit, choice: Choice, rows: DayRows) -> FloatArray:
    """On complete rows if there are enough: a missing input widens the bounds of its own row alone."""
    model = fit.model(choice)
    complete = ~np.isnan(rows.inputs[:, used(model)]).any(axis=1)
    errors = rows.rates - model.predict(rows.inputs)
    return errors[complete] if complete.mean() >= LEAST_COMPLETE_SHARE else errors


def _calibrated(fit: SameDayFit, choice: Choice, errors: FloatArray, latest_days: Panel) -> SameDay:
    """Add bounds from the held-out `errors` of the fit before."""
    model, inputs = fit.model(choice), fit.rows.inputs[-500:]
    spread, rates = np.zeros(len(model.terms)), model.predict(inputs)
    for term in np.flatnonzero(used(model)):
        without = np.where(np.arange(len(spread)) == term, np.nan, inputs)
        spread[term] = np.sqrt(np.mean((model.predict(without) - rates) ** 2))
    if not model.trend:
        # Smoothing and clipping give each classic fit a bias of its own on raw days, which its bounds must span.
        own = _errors(fit, choice, rows_as_sent(latest_days, fit.terms))
        larger = np.maximum(*(np.quantile(np.abs(each), np.linspace(0, 1, len(errors))) for each in (errors, own)))
        errors = np.concatenate([-larger, larger])
        raw, nothing = complete_rows(fit.days, fit.terms), np.zeros(len(spread), dtype=bool)
        model = replace(model, guide=fit_trend(raw.inputs, raw.rates, used(model), nothing, nothing))
    return replace(model, missing_spread=spread, error_quantiles=ErrorCurve.fit(errors).quantiles)


def _trimmed(model: SameDay) -> SameDay:
    spread = model.missing_spread
    kept = np.array(sorted(np.flatnonzero(used(model)), key=lambda term: -spread[term]), dtype=int)
    places = kept.tolist()
    trend, kernel_sum = model.trend, model.kernel_sum
    return replace(
        model,
        terms=[model.terms[term] for term in kept],
        trend=trend and trend.of_terms(kept),
        guide=model.guide and model.guide.of_terms(kept),
        kernel_sum=kernel_sum and replace(kernel_sum, columns=np.array([places.index(c) for c in kernel_sum.columns])),
        usual=model.usual[kept],
        low=model.low[kept],
        high=model.high[kept],
        missing_spread=spread[kept],
    )

"""Score the same-day estimate beside the paper's baselines, and gather the data of the paper's figures."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.cleaning import box_plots
from gridseer.diagnostics import correlations, linear_residuals, plot_values, thinned
from gridseer.flow.baselines import Baseline, baseline_predictions
from gridseer.flow.records import flow_record
from gridseer.intervals import LevelCoverage
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.forecast.backtest import LEVELS
from gridseer.online_rate.recipes import RateRecipe
from gridseer.online_rate.records import Curves, HeldOutDays, RateInput, RateScore, SameDayRecord
from gridseer.online_rate.same_day.estimator import Term
from gridseer.online_rate.same_day.fit import SameDayFit
from gridseer.online_rate.same_day.rows import fenced_range, rows_as_sent
from gridseer.online_rate.same_day.train import TrainedSameDay

BASELINES: list[Baseline] = ["random_forest", "gradient_boosting", "untuned_svr", "knn", "ridge"]
MOST_BOX_PLOTS = 40
MOST_CURVES = 6
EXAMPLE_ROWS = 9


def same_day_record(trained: TrainedSameDay, panel: Panel, layout: DailyLayout, recipe: RateRecipe) -> SameDayRecord:
    final, test = trained.final, trained.test_rows
    causes = [place for place, term in enumerate(final.terms) if not term.per_size and term.cause in panel.causes]
    names = [final.terms[place].name for place in causes]
    inputs, percent = final.rows.inputs[:, causes], 100 * final.rows.rates
    raw = rows_as_sent(panel, [final.terms[place] for place in causes])
    clipped = recipe.input_range is fenced_range
    value, lower, upper = trained.tested_model.estimate(test.inputs, 0.8)
    baselines = _baselines(trained, recipe.svr.seed)
    shown = thinned(len(test.days))
    return SameDayRecord(
        **flow_record(final.learned, [final.terms[term].name for term in final.svr_terms]),
        inputs=_inputs(trained, panel, layout),
        box_plots=box_plots(inputs if clipped else raw.inputs, names, clipped=clipped)[:MOST_BOX_PLOTS]
        + box_plots(100 * raw.rates[:, None], [layout.target]),
        correlations=correlations(np.column_stack([inputs, percent]), [*names, layout.target]),
        residuals=linear_residuals(inputs, percent),
        curves=_curves(final, panel),
        trend=trained.form,
        trend_columns=[term.name for term in trained.model.terms] if trained.model.trend else [],
        svr_weight=trained.model.svr_weight,
        training_rows=len(trained.tested.rows.days),
        test_rows=len(test.days),
        scores=[_score(method, guess, test.rates) for method, guess in {"gridseer": value, **baselines}.items()],
        held_out=HeldOutDays(
            dates=panel.iso_dates(test.days[shown]),
            actual=plot_values(100 * test.rates[shown]),
            predicted=plot_values(100 * value[shown]),
            lower=plot_values(100 * lower[shown]),
            upper=plot_values(100 * upper[shown]),
            baselines={method: plot_values(100 * guess[shown]) for method, guess in baselines.items()},
        ),
        coverage=[_coverage(trained, level) for level in LEVELS],
    )


def _inputs(trained: TrainedSameDay, panel: Panel, layout: DailyLayout) -> list[RateInput]:
    """Examples come from one real day, so that they add up: the median of the last rows with every input."""
    terms = trained.model.terms
    needed = {term.cause.column for term in terms} | {layout.size for term in terms if term.per_size}
    districts = [term.cause for term in trained.final.terms if term.cause not in panel.causes]
    causes = [cause for cause in panel.causes + districts if cause.column in needed]
    rows = rows_as_sent(panel, [Term(cause, per_size=False) for cause in causes])
    latest = np.argsort(~np.isnan(rows.inputs).any(axis=1), kind="stable")[-EXAMPLE_ROWS:]
    example = np.nan_to_num(rows.inputs[latest[np.argsort(rows.rates[latest])[len(latest) // 2]]])
    inputs: dict[str, RateInput] = {}
    for cause, value in zip(causes, example.tolist(), strict=True):
        if cause.kind == "category":
            blank = RateInput(name=cause.column, kind="category", low=None, high=None, levels=[], example=cause.level)
            inputs.setdefault(cause.column, blank)["levels"].append(cause.level)
            if value:
                inputs[cause.column]["example"] = cause.level
        else:
            column = panel.values[..., panel.causes.index(cause)][~np.isnan(panel.rates)]
            low, high = float(np.nanmin(column)), float(np.nanmax(column))
            inputs[cause.column] = RateInput(
                name=cause.column, kind="number", low=low, high=high, levels=[], example=value
            )
    return list(inputs.values())


def _baselines(trained: TrainedSameDay, seed: int) -> dict[str, FloatArray]:
    """The baselines get the rows and the usable columns that our model had, without the shares that it derives."""
    fit, model, test = trained.tested, trained.tested_model, trained.test_rows
    plain = [not term.per_size for term in fit.terms]
    unseen = np.where(np.isnan(test.inputs), model.usual, test.inputs)
    guesses = baseline_predictions(BASELINES, fit.rows.inputs[:, plain], fit.rows.rates, unseen[:, plain], seed)
    tuned = fit.learned.kernel_sum.predict(unseen.clip(fit.low, fit.high)[:, fit.svr_terms])
    return {str(name): guess for name, guess in guesses.items()} | ({"tuned_svr": tuned} if fit.trends else {})


def _score(method: str, guess: FloatArray, actual: FloatArray) -> RateScore:
    errors = 100 * np.abs(guess - actual)
    return RateScore(
        method=method,
        mae=float(errors.mean()),
        weighted_mae=float(errors.sum() / max(actual.sum(), 1e-9)),
        mse=float((errors**2).mean()),
        max_error=float(errors.max()),
    )


def _coverage(trained: TrainedSameDay, level: float) -> LevelCoverage:
    test = trained.test_rows
    _, lower, upper = trained.tested_model.estimate(test.inputs, level)
    return LevelCoverage(
        level=level, covered=float(((lower - 1e-6 <= test.rates) & (test.rates <= upper + 1e-6)).mean())
    )


def _curves(fit: SameDayFit, panel: Panel) -> Curves:
    """With districts, each day shows the mean of its rows."""
    days, day_of_row = np.unique(fit.rows.days, return_inverse=True)
    shown = thinned(len(days))

    def curve(values: FloatArray) -> list[float]:
        daily = (np.bincount(day_of_row, values) / np.bincount(day_of_row))[shown]
        return list(((daily - daily.min()) / (np.ptp(daily) or 1.0)).round(4).tolist())

    chosen = fit.svr_terms[fit.learned.selected][:MOST_CURVES]
    features = {fit.terms[term].name: curve(fit.rows.inputs[:, term]) for term in chosen}
    return Curves(dates=panel.iso_dates(days[shown]), rate=curve(fit.rows.rates), features=features)

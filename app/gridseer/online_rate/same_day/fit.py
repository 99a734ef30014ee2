"""Fit the same-day trends, and select and tune the SVR, on one stretch of days."""

from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.flow.learn import Learned, learn
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.recipes import RateRecipe
from gridseer.online_rate.same_day.estimator import SameDay, Term, Trend
from gridseer.online_rate.same_day.forms import TrendForm, has_share_twin
from gridseer.online_rate.same_day.rows import DayRows

MOST_SVR_ROWS = 1_200


@dataclass(frozen=True)
class Choice:
    learned_size: bool = False
    svr_weight: float = 0.0


@dataclass(frozen=True)
class SameDayFit:
    """Everything fitted on one stretch of days, before a choice is made among it."""

    days: Panel
    terms: list[Term]
    rows: DayRows
    trends: dict[TrendForm, Trend]
    learned: Learned
    svr_terms: IntArray
    low: FloatArray
    high: FloatArray

    def form(self, choice: Choice) -> TrendForm:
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


def fit_days(panel: Panel, terms: list[Term], recipe: RateRecipe, rehearsal: bool) -> SameDayFit:
    rows = recipe.clean(panel, terms)
    low, high = recipe.input_range(rows.inputs)
    trends = recipe.fit_trends(rows, terms, panel) if recipe.fit_trends else {}
    # The fleet's size and the districts are left to the trend, where there is one.
    for_trend = np.array([term.cause.kind == "size" or term.cause not in panel.causes for term in terms])
    svr_terms = np.flatnonzero(~has_share_twin(terms) & ~for_trend) if trends else np.arange(len(terms))
    plan = replace(recipe.svr, evaluations=recipe.rehearsal_evaluations) if rehearsal else recipe.svr
    sample = np.sort(np.random.default_rng(plan.seed).permutation(len(rows.rates))[:MOST_SVR_ROWS])
    blocks = np.array_split(np.arange(len(sample)), 5)  # of consecutive days, as neighbours give each other away
    folds = [(np.delete(np.arange(len(sample)), block), block) for block in blocks]
    inputs = rows.inputs[sample].clip(low, high)[:, svr_terms]
    return SameDayFit(panel, terms, rows, trends, learn(inputs, rows.rates[sample], plan, folds), svr_terms, low, high)


def used(model: SameDay) -> BoolArray:
    in_use = np.zeros(len(model.terms), dtype=bool)
    if model.trend:
        in_use |= (model.trend.numerator[1:] != 0) | (model.trend.denominator[1:] != 0)
    if model.kernel_sum:
        in_use[model.kernel_sum.columns] = True
    return in_use

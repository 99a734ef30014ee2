"""The published steps and the default ones, each in the order in which training takes them.

The paper describes the same-day estimate. The forecast is ours, and takes only its number of inputs from a recipe.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gridseer.arrays import FloatArray
from gridseer.flow.learn import Plan
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.options import RateOptions
from gridseer.online_rate.same_day import forms, rows
from gridseer.online_rate.same_day.estimator import Term, Trend


@dataclass(frozen=True)
class RateRecipe:
    offer_terms: Callable[[Panel, str | None], list[Term]]
    clean: Callable[[Panel, list[Term]], rows.DayRows]
    input_range: Callable[[FloatArray], tuple[FloatArray, FloatArray]]
    fit_trends: Callable[[rows.DayRows, list[Term], Panel], dict[forms.TrendForm, Trend]] | None
    svr: Plan
    rehearsal_evaluations: int | None  # of the search on the first half of the days; None is the full search
    forecast_inputs: int


CLASSIC = RateRecipe(
    # 1. Drop the columns that are sums of others.
    offer_terms=rows.causes_as_they_stand,
    # 2. Interpolate missing values, then smooth with a moving average.
    clean=rows.smoothed_rows,
    # 3. Clip the inputs at 1.5 × IQR.
    input_range=rows.fenced_range,
    # 4. The SVR stands alone.
    fit_trends=None,
    svr=Plan(
        # 5. Eliminate inputs down to five, again and again, and keep those chosen most often.
        selector="rfe",
        rfe_features=5,
        eliminate=True,
        # 6. Tune C and the kernel scale s from 1e-5 to 1e5 by Bayesian optimisation. Gamma is 1 / s².
        tuner="bayes",
        c_range=(1e-5, 1e5),
        gamma_range=(1e-10, 1e10),
        epsilon=0.016,
        loss="squared",
    ),
    rehearsal_evaluations=None,
    forecast_inputs=5,
)

DEFAULT = RateRecipe(
    # 1. Drop the sums, and add each count as a share of the fleet, and each district.
    offer_terms=rows.causes_with_shares,
    # 2. Keep the complete rows as they are.
    clean=rows.complete_rows,
    # 3. Clip nothing that training saw.
    input_range=rows.whole_range,
    # 4. Fit a trend, which holds as the fleet grows. The SVR gets the weight that it earns beside it.
    fit_trends=forms.fit_trends,
    # 5 and 6. Select and tune as published, over narrower ranges and with a linear kernel beside the Gaussian one.
    svr=Plan(selector="rfe", rfe_features=5, tuner="bayes", linear=1.0),
    rehearsal_evaluations=10,
    forecast_inputs=6,
)


def recipe_for(options: RateOptions) -> RateRecipe:
    """Return the recipe that the caller named, with the caller's own selector, tuner and seed."""
    recipe = {"classic": CLASSIC, "default": DEFAULT}[options.recipe]
    svr = replace(
        recipe.svr,
        selector=options.selector or recipe.svr.selector,
        tuner=options.tuner or recipe.svr.tuner,
        seed=options.seed,
        rfe_repeats=options.rfe_repeats,
    )
    return replace(recipe, svr=svr)

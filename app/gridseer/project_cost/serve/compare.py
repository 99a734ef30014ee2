"""Options side by side. Like options are misjudged alike, so their difference is surer than either estimate."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.fit.totals import MOST_LOG_ERROR
from gridseer.project_cost.serve.total import normal_draws
from gridseer.training import Estimate


def simulate_options(costs: FloatArray, spreads: FloatArray, correlations: FloatArray, curve: ErrorCurve) -> FloatArray:
    """Return draws of the options' costs, one row a draw."""
    strengths, directions = np.linalg.eigh(correlations)
    root = (directions * np.sqrt(strengths.clip(0))) @ directions.T
    # The options take their columns in the order of their costs, so that the order of the rows changes nothing.
    draws = normal_draws(len(costs))[:, costs.argsort(kind="stable").argsort()]
    scores = np.vstack([draws, -draws]) @ root
    return costs * np.exp(np.clip(spreads * curve.at_scores(scores), -MOST_LOG_ERROR, MOST_LOG_ERROR))


def chances_of_being_cheapest(draws: FloatArray) -> FloatArray:
    return np.bincount(draws.argmin(axis=1), minlength=draws.shape[1]) / len(draws)


def differences(costs: FloatArray, draws: FloatArray, baseline: int, level: float) -> list[Estimate]:
    """Return each estimate less the baseline's, with the bounds of the difference in their actual costs."""
    values = costs - costs[baseline]
    lowers, uppers = np.quantile(draws - draws[:, [baseline]], [(1 - level) / 2, (1 + level) / 2], axis=0)
    return [
        Estimate(value=value, lower=min(lower, value), upper=max(upper, value))
        for value, lower, upper in zip(values.tolist(), lowers.tolist(), uppers.tolist(), strict=True)
    ]

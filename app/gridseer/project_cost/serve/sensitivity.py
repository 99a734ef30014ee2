"""How an estimate moves when one input does, and the others stay."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.project_cost.answers import Sensitivity
from gridseer.project_cost.serve.explain import MOST_DRIVERS, Explainer

USUAL_RANGE = (0.1, 0.9)
MOST_TRIED_LEVELS = 12
SMALL_STEP = 1.05


def sensitivities(
    explainer: Explainer, raw: FloatArray, log_levels: FloatArray | float, year_column: str | None
) -> list[list[Sensitivity]]:
    """Return, for each row, the strongest inputs with the widest swing first."""
    schema, encoder = explainer.schema, explainer.predictor.encoder
    found: list[list[Sensitivity]] = [[] for _ in raw]
    for column, name in enumerate(schema.names[:MOST_DRIVERS]):
        tried = _usual_values(explainer, column)
        costs = np.exp([_log_costs(explainer, raw, column, value) + log_levels for value in tried])
        elasticities = np.full(len(raw), np.nan)
        if schema.kinds[column] == "number" and name != year_column and column in encoder.numbers[encoder.logged]:
            own = np.where(raw[:, column] > 0, raw[:, column].clip(max=1e300), np.nan)
            less, more = (_log_costs(explainer, raw, column, own * step) for step in (1 / SMALL_STEP, SMALL_STEP))
            elasticities = np.where(np.isnan(own), np.nan, (more - less) / (2 * np.log(SMALL_STEP)))
        for row, elasticity in enumerate(elasticities.tolist()):
            low, high = 0, -1
            if schema.kinds[column] == "category":
                low, high = int(costs[:, row].argmin()), int(costs[:, row].argmax())
            sensitivity = Sensitivity(
                column=name,
                value=schema.cell(column, raw[row, column]),
                low=schema.cell(column, tried[low]),
                high=schema.cell(column, tried[high]),
                low_cost=float(costs[low, row]),
                high_cost=float(costs[high, row]),
                elasticity=None if np.isnan(elasticity) else elasticity,
            )
            found[row].append(sensitivity)
    return [sorted(own, key=lambda one: -abs(one["high_cost"] - one["low_cost"])) for own in found]


def _usual_values(explainer: Explainer, column: int) -> FloatArray:
    """A category's commonest levels, or the P10 and P90 of past projects' numbers: their ends, if those agree."""
    predictor = explainer.predictor
    if explainer.schema.kinds[column] == "category":
        return np.arange(min(predictor.highs[column] + 1, MOST_TRIED_LEVELS))
    usual = np.nanquantile(explainer.history.raw[:, column], USUAL_RANGE, method="nearest")
    return usual if usual[0] < usual[1] else np.array([predictor.lows[column], predictor.highs[column]])


def _log_costs(explainer: Explainer, raw: FloatArray, column: int, values: FloatArray | float) -> FloatArray:
    changed = raw.copy()
    changed[:, column] = values
    return explainer.predictor.evaluate(explainer.predictor.points(changed))[0]

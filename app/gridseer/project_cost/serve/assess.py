"""Judge quoted or actual costs by their estimates."""

from typing import cast

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.columns.rows import RawRows, number_matrix
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.project_cost.answers import CostAssessment, CostAssessments, Driver
from gridseer.project_cost.data.schema import check_costs
from gridseer.project_cost.options import CostAssessOptions
from gridseer.project_cost.serve.estimator import CostBatch, CostEstimator
from gridseer.project_cost.serve.explain import MOST_EXPLAINED_ROWS, Explainer
from gridseer.project_cost.serve.history import NOT_FOUND, History
from gridseer.project_cost.serve.shift import LEAST_BATCH, check_batch

HELD_OUT = "(own cost left out)"
SAME_LOG_COST = 1e-4


def assess(
    estimator: CostEstimator, explainer: Explainer, target: str, rows: RawRows, options: CostAssessOptions
) -> CostAssessments:
    batch, history = estimator.read(rows, MOST_EXPLAINED_ROWS), explainer.history
    costs = _quoted_costs(rows, target)
    prices = estimator.pricing.of_rows(rows, options.price_year)
    log_quotes = np.log(costs) - prices.log_levels
    if options.in_training is None:
        places = history.with_name(batch.raw, rows, [*estimator.schema.names, target])
        batch.cautions.findings += _unnamed_past_projects(history, batch, log_quotes, places)
    else:
        places = history.with_inputs(batch.raw, log_quotes) if options.in_training else np.full(len(rows), NOT_FOUND)
    # The fitted model has all but memorised its own projects, so their overruns would pass as typical.
    known = places != NOT_FOUND
    log_costs = np.where(known, history.held_out_log_costs[places], batch.log_costs)
    batch.spreads = np.where(known, history.held_out_spreads[places], batch.spreads)
    batch.drifts = None if batch.drifts is None else np.where(known, 1.0, batch.drifts)
    estimates = estimator.estimates(batch, log_costs, prices, options.level)
    explainer.add_drivers(estimates, batch.raw, batch.log_costs, prices.log_levels)
    if options.explain:
        explainer.add_similar(estimates, batch.raw, prices.log_levels, places)
    errors = log_quotes - log_costs
    percentiles = 100 * estimator.curve.share_below(errors / batch.spreads)
    assessments = cast(list[CostAssessment], estimates)
    for row, (assessment, cost) in enumerate(zip(assessments, costs.tolist(), strict=True)):
        assessment["cost"] = cost
        assessment["deviation"] = cost / assessment["value"] - 1
        assessment["percentile"] = float(percentiles[row])
        above = cost > assessment["upper"]
        assessment["verdict"] = "high" if above else "low" if cost < assessment["lower"] else "typical"
        assessment["in_training"] = bool(known[row])
        if known[row]:
            factor = float(np.exp(log_costs[row] - batch.log_costs[row]))
            assessment["drivers"].append(Driver(column=HELD_OUT, value=None, factor=factor))
    answer = CostAssessments(assessments=assessments, findings=batch.cautions.findings)
    if len(rows) >= LEAST_BATCH:
        answer["batch"], findings = check_batch(
            errors, batch.spreads, estimator.curve, options.level, len(history.rows)
        )
        answer["findings"][:0] = findings
    return answer


def _quoted_costs(rows: RawRows, target: str) -> FloatArray:
    costs = number_matrix(rows, [target])[:, 0]
    if np.isnan(costs).any():
        row = np.isnan(costs).argmax() + 1
        detail = f"Column {shown(target)}, row {row}: there is no cost to assess. Add it or remove the row."
        raise InvalidInput(detail, "missing_cost")
    check_costs(costs, target)
    return costs


def _unnamed_past_projects(
    history: History, batch: CostBatch, log_quotes: FloatArray, named: IntArray
) -> list[Finding]:
    """Tell the caller who seems to be judging the training table itself. One row alone may be a guess at a cost."""
    places = history.with_inputs(batch.raw, log_quotes)
    same = (places != NOT_FOUND) & (np.abs(history.log_costs[places] - log_quotes) < SAME_LOG_COST)
    count = np.count_nonzero(same & (named == NOT_FOUND))
    if len(places) < LEAST_BATCH or count <= len(places) / 2:
        return []
    message = (
        f"{count:,} rows have the inputs and the cost of a past project, but no name that says so. If the model "
        "learned from them, set `in_training`: their overruns may otherwise pass as typical."
    )
    return [Finding(code="like_training_table", message=message, fields=["in_training"])]

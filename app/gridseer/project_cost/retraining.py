"""Training again under a name in use: keep to the inputs that callers send, and compare on the same projects."""

from dataclasses import dataclass, replace

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, shown
from gridseer.columns.table import Table
from gridseer.diagnostics import thinned
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.project_cost.data.projects import Projects
from gridseer.project_cost.fit.quick import QuickErrors, quick_errors
from gridseer.project_cost.fit.scores import standard_error
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.recipes import CostRecipe
from gridseer.project_cost.serve.history import NOT_FOUND
from gridseer.training import Comparison

MOST_COMPARED_PROJECTS = 5_000
# Other columns help if they cut the error by this share, and by this many standard errors.
LEAST_GAIN, GAIN_STANDARD_ERRORS = 0.05, 2.0
NAMED_INFLUENCE_SHARE, MOST_NAMED_COLUMNS = 0.25, 3


@dataclass(frozen=True)
class EarlierVersion:
    number: int
    model: CostModel | None
    inputs: list[str] | None  # those to keep to, if any


def kept_to(inputs: list[str], projects: Projects, recipe: CostRecipe) -> Projects:
    """Leave out the other columns, unless the table has none of these, or the caller states which way they act."""
    names, wanted = projects.schema.names, set(map(column_key, inputs))
    shared = {name for name in names if column_key(name) in wanted}
    if not shared:
        return projects
    kept = shared | set(projects.directions.stated)
    # Were weak inputs dropped at each retraining, with none ever added, the model would wear away.
    if not recipe.plan.eliminate and recipe.plan.selector != "rfe":
        projects = replace(projects, directions=replace(projects.directions, required=frozenset(kept)))
    return projects.without([column for column, name in enumerate(names) if name not in kept], [])


def columns_that_would_help(offered: Projects, with_all: QuickErrors, kept: Projects) -> list[Finding]:
    others = [column for column, name in enumerate(offered.schema.names) if name not in kept.schema.names]
    if not others:
        return []
    errors, better = np.abs(quick_errors(kept, np.ones(len(kept.rows), bool)).errors), np.abs(with_all.errors)
    gains = errors - better
    if gains.mean() <= max(LEAST_GAIN * errors.mean(), GAIN_STANDARD_ERRORS * standard_error(gains)):
        return []
    others.sort(key=lambda column: -with_all.influence[column])
    strong = [at for at in others if with_all.influence[at] >= NAMED_INFLUENCE_SHARE * with_all.influence[others[0]]]
    names = [offered.schema.names[column] for column in strong[:MOST_NAMED_COLUMNS]]
    cut = 100 * gains.mean() / errors.mean()
    message = (
        f"Reading {', '.join(map(shown, names))} too would cut the error by about {cut:.0f} %. "
        "Callers would have to send it, so it was left out. To use it, list the inputs in `features`."
    )
    return [Finding(code="new_column_helps", message=message, column=names[0], fields=["features", "inherit"])]


def compare(
    earlier: EarlierVersion, table: Table, projects: Projects, errors: FloatArray, unit: str | None
) -> Comparison | None:
    """`errors` are the new version's, held out. Return nothing where the earlier one can't read this table."""
    places = thinned(len(errors), MOST_COMPARED_PROJECTS)
    model, prices = earlier.model, projects.prices
    if model is None:
        return None
    earlier_prices = model.estimator.pricing.prices
    rows = Table(table.frame.iloc[projects.rows[places] - 1]).to_rows()
    try:
        batch = model.estimator.read(rows)
        if prices and prices.adjusts and earlier_prices and earlier_prices.adjusts:
            log_costs = projects.log_costs[places] + prices.log_levels(np.array([earlier_prices.base_year]), "")
        else:
            log_costs = np.log(projects.costs[places]) - model.estimator.pricing.of_rows(rows, None).log_levels
    except InvalidInput:
        return None
    known = model.history.with_inputs(batch.raw, log_costs)
    earlier_errors = log_costs - np.where(known == NOT_FOUND, batch.log_costs, model.history.held_out_log_costs[known])
    # A model that can reach any year's money can answer whatever the earlier one was asked.
    same_money = (prices and prices.adjusts) or (prices and prices.base_year) == (
        earlier_prices and earlier_prices.base_year
    )
    return Comparison(
        version=earlier.number,
        rows=len(places),
        error=float(np.abs(errors[places]).mean()),
        earlier_error=float(np.abs(earlier_errors).mean()),
        margin=standard_error(np.abs(errors[places]) - np.abs(earlier_errors)),
        scale_ratio=float(np.exp(np.median(earlier_errors))),
        same_unit=bool(same_money) and model.unit in (None, unit),
    )

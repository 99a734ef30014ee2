"""A cost version's record: its scores, and the data behind each figure of its report."""

from typing import Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray
from gridseer.cleaning import BoxPlot, box_plots
from gridseer.diagnostics import Correlations, Residuals, correlations, linear_residuals, plot_values, thinned
from gridseer.flow.records import FlowRecord, flow_record
from gridseer.project_cost.answers import PriceYear
from gridseer.project_cost.data.projects import Projects
from gridseer.project_cost.data.schema import Kind
from gridseer.project_cost.fit.fitting import CostFit
from gridseer.project_cost.fit.scores import CostScores
from gridseer.project_cost.fit.validation import Validation
from gridseer.project_cost.recipes import CostRecipe

MOST_BOX_PLOTS = 30
MOST_CHOSEN_FEATURES = 6
MOST_LISTED_LEVELS = 50


class CostInput(TypedDict):
    """A column that the model reads. `effect_percent` is how far it typically moves an estimate."""

    name: str
    kind: Kind
    effect_percent: float
    low: float | str | None  # the training range of a number or date
    high: float | str | None
    levels: list[str]  # a category's commonest levels
    example: float | str | None  # a usual value
    empty_share: float
    direction: NotRequired[Literal["increasing", "decreasing"]]  # which way cost is made to go with it


class ChosenFeature(TypedDict):
    """A strong input's values for the projects of `held_out`, in the same order."""

    name: str
    kind: Kind
    values: list[float | str | None]


class HeldOutRecord(TypedDict):
    """Up to 500 projects in the table's order, each estimated by models that never saw it, with P10 and P90."""

    rows: list[int]
    actual: list[float]
    predicted: list[float]
    lower: list[float]
    upper: list[float]
    baselines: dict[str, list[float]]


class CostRecord(FlowRecord):
    """Costs are in `unit` and `price_year`. Correlations and residuals are of the cost's natural log."""

    recipe: str
    target: str
    unit: str | None
    price_year: PriceYear
    inputs: list[CostInput]  # strongest first
    scores: CostScores
    held_out: HeldOutRecord
    chosen_features: list[ChosenFeature]
    box_plots: list[BoxPlot]
    correlations: Correlations
    residuals: Residuals


def cost_record(
    projects: Projects,
    recipe: CostRecipe,
    fitted: CostFit,
    validation: Validation,
    scores: CostScores,
    unit: str | None,
) -> CostRecord:
    schema, names = projects.schema, fitted.encoder.names(projects.schema)
    features, selected = fitted.encoder.transform(projects.raw), fitted.learned.selected
    shown = thinned(len(features))
    # With nearly as many features as projects, a linear fit would leave no residuals to look at.
    strongest = selected[: len(features) // 4]
    flow = flow_record(fitted.learned, names)
    for vector in flow["support_vectors"]["vectors"]:
        vector["row"] = int(projects.rows[vector["row"] - 1])
    return CostRecord(
        **flow,
        recipe=recipe.name,
        target=projects.target,
        unit=unit,
        price_year=projects.prices.base_year if projects.prices else "unadjusted",
        inputs=[
            _input(projects, *own)
            for own in zip(fitted.columns, fitted.predictor.effects, fitted.predictor.directions(), strict=True)
        ],
        scores=scores,
        held_out=_held_out(projects, validation),
        chosen_features=[
            ChosenFeature(
                name=schema.names[column],
                kind=schema.kinds[column],
                values=[schema.cell(column, value) for value in projects.raw[shown, column]],
            )
            for column in fitted.columns[:MOST_CHOSEN_FEATURES]
        ],
        box_plots=_box_plots(projects, fitted, recipe.clip_to_fences),
        correlations=correlations(
            np.column_stack([features[:, selected], projects.log_costs]),
            [*(names[at] for at in selected), projects.target],
        ),
        residuals=linear_residuals(features[:, strongest], projects.log_costs),
    )


def _input(projects: Projects, column: int, effect: float, sign: float) -> CostInput:
    schema, values = projects.schema, projects.raw[:, column]
    known = np.sort(values[~np.isnan(values)])
    is_category = schema.kinds[column] == "category"
    described = CostInput(
        name=schema.names[column],
        kind=schema.kinds[column],
        effect_percent=round(100 * float(np.expm1(min(effect, 20))), 2),
        low=None if is_category else schema.cell(column, known[0]),
        high=None if is_category else schema.cell(column, known[-1]),
        levels=schema.levels[column][:MOST_LISTED_LEVELS],
        example=schema.cell(column, known[0 if is_category else len(known) // 2]),
        empty_share=float(np.isnan(values).mean()),
    )
    if sign:
        described["direction"] = "increasing" if sign > 0 else "decreasing"
    return described


def _held_out(projects: Projects, validation: Validation) -> HeldOutRecord:
    shown = thinned(len(projects.rows))

    def costs(logs: FloatArray) -> list[float]:
        return plot_values(np.exp(logs[shown].clip(-300, 300)))

    guess = validation.held_out.guess
    lower, upper = guess.log_cost + validation.curve.bounds(0.8)[:, None] * validation.spread.of(guess)
    return HeldOutRecord(
        rows=projects.rows[shown].tolist(),
        actual=costs(projects.log_costs),
        predicted=costs(guess.log_cost),
        lower=costs(lower),
        upper=costs(upper),
        baselines={name: costs(logs) for name, logs in validation.held_out.baselines.items()},
    )


def _box_plots(projects: Projects, fitted: CostFit, clipped: bool) -> list[BoxPlot]:
    """The cost, then the numbers that the model reads, then the others."""
    schema = projects.schema
    ordered = dict.fromkeys([*fitted.columns, *range(len(schema.names))])
    numbers = [column for column in ordered if schema.kinds[column] == "number"][: MOST_BOX_PLOTS - 1]
    inputs = box_plots(projects.raw[:, numbers], [schema.names[column] for column in numbers], clipped)
    return box_plots(np.exp(projects.log_costs)[:, None], [projects.target]) + inputs

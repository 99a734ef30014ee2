"""What a cost model answers."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from gridseer.findings import Finding
from gridseer.training import Estimate

PriceYear = int | Literal["unadjusted"]
Verdict = Literal["low", "typical", "high"]


class Driver(TypedDict):
    """What one input multiplies the estimate by. A `column` in brackets stands for something other than an input."""

    column: str
    value: float | str | None
    factor: float


class SimilarProject(TypedDict):
    """A past project, by its row in the training table (from 1). Its cost is in the estimate's own money."""

    row: int
    name: str | None
    cost: float
    similarity: float  # 1 for the same inputs, and near 0 for nothing in common
    inputs: dict[str, float | str | None]  # the model's strongest inputs


class Money(Estimate):
    """A cost with its bounds, and the year whose money it is in."""

    price_year: PriceYear
    unit: NotRequired[str]


class Sensitivity(TypedDict):
    """The estimate with one input at the P10 and P90 of past projects, or at its cheapest and dearest category.

    `elasticity` is the per cent that the cost rises for one per cent more of a size.
    """

    column: str
    value: float | str | None
    low: float | str | None
    high: float | str | None
    low_cost: float
    high_cost: float
    elasticity: float | None


class UnitCost(Estimate):
    """An estimate and its bounds, divided by the row's value in `column`."""

    column: str


class CostEstimate(Money):
    """One project's median cost. `base`, the cost with middling inputs, times the drivers' factors gives `value`.

    `flags` has the codes of the findings that apply to this row, even where the list of findings is cut short.
    `risk_share` is its share of the total's variance. `per_unit` is null for a row without a positive size.
    """

    flags: NotRequired[list[str]]
    base: NotRequired[float]
    drivers: NotRequired[list[Driver]]
    similar: NotRequired[list[SimilarProject]]
    sensitivity: NotRequired[list[Sensitivity]]
    per_unit: NotRequired[UnitCost | None]
    risk_share: NotRequired[float]


class CostQuantile(TypedDict):
    """A total with this `probability` of being enough. `contingency` is its excess over the summed estimates."""

    probability: float
    value: float
    contingency: float


class CostTotal(Money):
    """The cost of all the projects together. `value` is its median, and `mean` its expected value.

    `contingency` is what P80 adds to `sum_of_estimates`.
    """

    mean: float
    projects: int
    sum_of_estimates: float
    contingency: float
    quantiles: list[CostQuantile]


class GroupTotal(CostTotal):
    """The total of the rows that have one value in `group_by`."""

    group: str | None


class ProgrammeTotal(CostTotal):
    """The total of all rows. Its groups' means add up to its own, and their quantiles don't."""

    groups: NotRequired[list[GroupTotal]]


class CostPredictions(TypedDict):
    """Estimates in the order of the rows."""

    predictions: list[CostEstimate]
    total: NotRequired[ProgrammeTotal]
    findings: list[Finding]


class CostAssessment(CostEstimate):
    """A quoted or actual cost beside its estimate.

    `deviation` is cost ÷ value − 1, and `percentile` (0 to 100) the share of like projects that would cost less.
    `in_training` says that the model learned from this project, so the estimate is one that was made without it.
    """

    cost: float
    deviation: float
    percentile: float
    verdict: Verdict
    in_training: bool


class BatchCheck(TypedDict):
    """Five or more costs together. `bias` is how far they typically lie above their estimates, as a fraction.

    Its bounds hold 98 %. `coverage` is the share of costs inside their own bounds. `holds` is false where either is
    off beyond chance.
    """

    projects: int
    bias: float
    bias_lower: float
    bias_upper: float
    coverage: float
    holds: bool


class CostAssessments(TypedDict):
    """Assessments in the order of the rows."""

    assessments: list[CostAssessment]
    batch: NotRequired[BatchCheck]
    findings: list[Finding]


class ComparedOption(CostEstimate):
    """An option's estimate, its cost less the baseline's, and the chance that it turns out the cheapest of all."""

    difference: Estimate
    chance_cheapest: float


class ComparedOptions(TypedDict):
    """Options in the order of the rows, all in one year's money. `baseline` is a row, from 1."""

    options: list[ComparedOption]
    baseline: int
    findings: list[Finding]

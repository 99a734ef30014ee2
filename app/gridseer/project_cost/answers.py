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


class CostEstimate(Money):
    """One project's median cost. `base`, an average project's cost, times the drivers' factors gives `value`.

    `flags` has the codes of the findings that apply to this row, even where the list of findings is cut short.
    """

    flags: NotRequired[list[str]]
    base: NotRequired[float]
    drivers: NotRequired[list[Driver]]
    similar: NotRequired[list[SimilarProject]]


class CostTotal(Money):
    """The cost of all the projects together. `value` is its median, and `mean` its expected value."""

    mean: float


class CostPredictions(TypedDict):
    """Estimates in the order of the rows."""

    predictions: list[CostEstimate]
    total: NotRequired[CostTotal]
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


class CostAssessments(TypedDict):
    """Assessments in the order of the rows."""

    assessments: list[CostAssessment]
    findings: list[Finding]

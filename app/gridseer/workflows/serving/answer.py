"""Answer a request from the version that it names."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, NamedTuple, TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from gridseer.access.keys import Caller, Scope
from gridseer.columns.table import Rows
from gridseer.errors import Conflict, InvalidInput
from gridseer.online_rate.answers import Forecast, RatePredictions
from gridseer.online_rate.model import RateModel
from gridseer.online_rate.options import ForecastOptions, RatePredictOptions
from gridseer.project_cost.answers import ComparedOptions, CostAssessments, CostPredictions
from gridseer.project_cost.model import CostModel
from gridseer.project_cost.options import CostAssessOptions, CostCompareOptions, CostPredictOptions
from gridseer.registry.cache import Reference
from gridseer.registry.names import PRODUCTION, Alias, Name, VersionNumber
from gridseer.training import Options
from gridseer.workflows.services import Services
from gridseer.workflows.serving.privacy import withhold_similar
from gridseer.workflows.sources import JsonRows, TableSource

Kind = TypeVar("Kind", CostModel, RateModel)


class ModelChoice(Options):
    model: Name = Field(description="The model's name.")
    version: VersionNumber | Alias = Field(default=PRODUCTION, description="A version's number, or an alias.")

    @property
    def reference(self) -> Reference:
        return self.model, self.version


class CostPrediction(CostPredictOptions, TableSource, ModelChoice):
    """Projects to estimate. Columns that the model doesn't use are ignored."""


class CostReview(CostAssessOptions, TableSource, ModelChoice):
    """Projects with their quoted or actual cost in the model's target column."""


class CostComparison(CostCompareOptions, TableSource, ModelChoice):
    """Options for meeting one need, one a row."""


class RatePrediction(RatePredictOptions, TableSource, ModelChoice):
    """Days to estimate, each from its own figures."""


class RateForecast(ForecastOptions, ModelChoice):
    """The days to look ahead from. Without any, the forecast continues from the training table."""

    history: JsonRows | None = Field(
        default=None, description="The latest days, with the training table's columns. 120 days are always enough."
    )
    dataset: Name | None = Field(default=None, description="Instead of `history`: the id of an uploaded dataset.")


class Source(TypedDict):
    model: str
    version: int


class CostPredictionAnswer(Source, CostPredictions):
    """An estimate for each project, in the order of the rows."""


class CostAssessmentAnswer(Source, CostAssessments):
    """A verdict on each project's cost, in the order of the rows."""


class CostComparisonAnswer(Source, ComparedOptions):
    """Each option's estimate, its difference from the baseline, and its chance of being the cheapest."""


class RatePredictionAnswer(Source, RatePredictions):
    """An estimate for each day, in the order of the rows."""


class RateForecastAnswer(Source, Forecast):
    """The days ahead."""


def chosen_model(services: Services, choice: ModelChoice, kind: type[Kind]) -> tuple[Kind, Source]:
    loaded = services.models.get(choice.reference)
    if not isinstance(loaded.model, kind):
        task = "project-cost" if isinstance(loaded.model, CostModel) else "online-rate"
        raise Conflict(f"Field 'model': '{loaded.name}' is a {task} model. Call /v1/{task}/ with it.", "wrong_task")
    return loaded.model, Source(model=loaded.name, version=loaded.version)


def _rows(services: Services, table: TableSource, caller: Caller) -> Rows:
    if table.dataset:
        caller.require(Scope.TRAIN)  # answers and findings repeat a table's cells
    return table.as_rows(services.store)


def estimate_costs(services: Services, request: CostPrediction, caller: Caller) -> CostPredictionAnswer:
    rows = _rows(services, request, caller)
    model, source = chosen_model(services, request, CostModel)
    answer = model.predict(rows, request)
    if request.explain:
        answer["findings"] += withhold_similar(answer["predictions"], caller)
    return {**source, **answer}


def judge_costs(services: Services, request: CostReview, caller: Caller) -> CostAssessmentAnswer:
    rows = _rows(services, request, caller)
    model, source = chosen_model(services, request, CostModel)
    answer = model.assess(rows, request)
    if request.explain:
        answer["findings"] += withhold_similar(answer["assessments"], caller)
    return {**source, **answer}


def compare_costs(services: Services, request: CostComparison, caller: Caller) -> CostComparisonAnswer:
    rows = _rows(services, request, caller)
    model, source = chosen_model(services, request, CostModel)
    return {**source, **model.compare(rows, request)}


def estimate_rates(services: Services, request: RatePrediction, caller: Caller) -> RatePredictionAnswer:
    rows = _rows(services, request, caller)
    model, source = chosen_model(services, request, RateModel)
    return {**source, **model.predict(rows, request)}


def forecast_rates(services: Services, request: RateForecast, caller: Caller) -> RateForecastAnswer:
    if request.dataset and request.history:
        raise InvalidInput("Send the days in field 'history' or field 'dataset', not both.")
    history = _rows(services, TableSource(dataset=request.dataset), caller) if request.dataset else request.history
    model, source = chosen_model(services, request, RateModel)
    return {**source, **model.forecast(history, request, date.today())}


class RowJob(NamedTuple):
    """A job that gives one answer for each row of a table."""

    path: str
    request: type[CostPrediction | CostReview | RatePrediction]
    answer: Callable[..., Mapping[str, Any]]
    listed_in: str  # the answer's field that has an item for each row


ESTIMATE_COSTS = RowJob("/v1/project-cost/predict", CostPrediction, estimate_costs, "predictions")
JUDGE_COSTS = RowJob("/v1/project-cost/assess", CostReview, judge_costs, "assessments")
ESTIMATE_RATES = RowJob("/v1/online-rate/predict", RatePrediction, estimate_rates, "predictions")

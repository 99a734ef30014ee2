"""Routes for project cost."""

from typing import Annotated

from fastapi import Body, File, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from gridseer.access.keys import Scope
from gridseer.api.answering import RowsUpload, model_answer, model_file_answer
from gridseer.api.routes.impute_file import FILE_ANSWER
from gridseer.api.routes.jobs import accepted
from gridseer.api.routes.reports import page_answer
from gridseer.api.routing import AnyCaller, ServicesDep, SubmissionDep, example, heavy, make_router, needs
from gridseer.jobs.records import Job
from gridseer.project_cost.options import CostAssessOptions, CostPredictOptions
from gridseer.registry.names import Name
from gridseer.workflows.serving import answer
from gridseer.workflows.serving.answer import (
    CostAssessmentAnswer,
    CostComparison,
    CostComparisonAnswer,
    CostPrediction,
    CostPredictionAnswer,
    CostReview,
)
from gridseer.workflows.serving.basis import CostBasis, basis_of_estimate
from gridseer.workflows.training.submit import CostTraining, submit_training

PROJECT = {"year": 2025, "voltage_kv": 220, "length_km": 48, "circuits": 2, "terrain": "hilly"}
TRAINING = example({"model": "my-lines", "dataset": "demo-projects", "target": "cost"})
PREDICTION = example({"model": "demo-cost", "rows": [PROJECT], "explain": True})
ASSESSMENT = example({"model": "demo-cost", "rows": [PROJECT | {"cost": 58}]})
COMPARISON = example({"model": "demo-cost", "rows": [PROJECT, PROJECT | {"length_km": 41, "terrain": "mountain"}]})
BASIS = example({"model": "demo-cost", "rows": [PROJECT], "title": "North line"})

router = make_router("Project cost")


class _CostUpload(RowsUpload):
    model: Name = Field(description="The model's name.", examples=["demo-cost"])


class CostPredictionUpload(CostPredictOptions, _CostUpload):
    """A file of projects to estimate."""


class CostAssessmentUpload(CostAssessOptions, _CostUpload):
    """A file of projects with their quoted or actual costs."""


@router.post("/v1/project-cost/train", status_code=202, dependencies=[needs(Scope.TRAIN)])
def train_cost(
    training: Annotated[CostTraining, Body(openapi_examples=TRAINING)],
    submission: SubmissionDep,
    services: ServicesDep,
    response: Response,
) -> Job:
    """Start training a new version of a cost model. Twenty past projects are enough."""
    return accepted(submit_training(services, training, submission), response)


@router.post("/v1/project-cost/predict", response_model=CostPredictionAnswer)
def predict_cost(
    body: Annotated[CostPrediction, Body(openapi_examples=PREDICTION)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Estimate each project's median cost, with bounds, and on request the total of them all."""
    return model_answer(answer.estimate_costs(services, body, caller))


@router.post("/v1/project-cost/assess", response_model=CostAssessmentAnswer)
def assess_cost(
    body: Annotated[CostReview, Body(openapi_examples=ASSESSMENT)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Judge each project's quoted or actual cost as low, typical or high."""
    return model_answer(answer.judge_costs(services, body, caller))


@router.post("/v1/project-cost/compare", response_model=CostComparisonAnswer)
def compare_options(
    body: Annotated[CostComparison, Body(openapi_examples=COMPARISON)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Compare options: each one's difference from the baseline, with bounds, and its chance of being the cheapest."""
    return model_answer(answer.compare_costs(services, body, caller))


@router.post("/v1/project-cost/basis", response_class=HTMLResponse)
@heavy
def write_basis(
    body: Annotated[CostBasis, Body(openapi_examples=BASIS)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Get one project's basis of estimate: a self-contained page, to read, send or print."""
    return page_answer(basis_of_estimate(services, body, caller))


@router.post("/v1/project-cost/predict/file", response_class=Response, responses={200: FILE_ANSWER})
def predict_cost_file(upload: Annotated[CostPredictionUpload, File()], request: Request) -> Response:
    """Return a file of projects with their estimates added. Try examples/projects.csv."""
    return model_file_answer(answer.ESTIMATE_COSTS, upload, request)


@router.post("/v1/project-cost/assess/file", response_class=Response, responses={200: FILE_ANSWER})
def assess_cost_file(upload: Annotated[CostAssessmentUpload, File()], request: Request) -> Response:
    """Return a file of projects with the verdicts on their costs added. Try examples/projects.csv."""
    return model_file_answer(answer.JUDGE_COSTS, upload, request)

"""Routes for project cost."""

from typing import Annotated

from fastapi import Body, File, Request, Response
from pydantic import Field

from gridseer.access.keys import Scope
from gridseer.api.answering import RowsUpload, model_answer, model_file_answer
from gridseer.api.routes.impute_file import FILE_ANSWER
from gridseer.api.routes.jobs import accepted
from gridseer.api.routing import AnyCaller, ServicesDep, SubmissionDep, example, make_router, needs
from gridseer.jobs.records import Job
from gridseer.project_cost.options import CostAssessOptions, CostPredictOptions
from gridseer.registry.names import Name
from gridseer.workflows.serving import answer
from gridseer.workflows.serving.answer import CostAssessmentAnswer, CostPrediction, CostPredictionAnswer, CostReview
from gridseer.workflows.training.submit import CostTraining, submit_training

PROJECT = {"year": 2025, "voltage_kv": 220, "length_km": 48, "circuits": 2, "terrain": "hilly"}
TRAINING = example({"model": "my-lines", "dataset": "demo-projects", "target": "cost"})
PREDICTION = example({"model": "demo-cost", "rows": [PROJECT], "explain": True})
ASSESSMENT = example({"model": "demo-cost", "rows": [PROJECT | {"cost": 58}]})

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
    """Estimate each project's median cost, with bounds."""
    return model_answer(answer.estimate_costs(services, body, caller))


@router.post("/v1/project-cost/assess", response_model=CostAssessmentAnswer)
def assess_cost(
    body: Annotated[CostReview, Body(openapi_examples=ASSESSMENT)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Judge each project's quoted or actual cost as low, typical or high."""
    return model_answer(answer.judge_costs(services, body, caller))


@router.post("/v1/project-cost/predict/file", response_class=Response, responses={200: FILE_ANSWER})
def predict_cost_file(upload: Annotated[CostPredictionUpload, File()], request: Request) -> Response:
    """Return a file of projects with their estimates added. Try examples/projects.csv."""
    return model_file_answer(answer.ESTIMATE_COSTS, upload, request)


@router.post("/v1/project-cost/assess/file", response_class=Response, responses={200: FILE_ANSWER})
def assess_cost_file(upload: Annotated[CostAssessmentUpload, File()], request: Request) -> Response:
    """Return a file of projects with the verdicts on their costs added. Try examples/projects.csv."""
    return model_file_answer(answer.JUDGE_COSTS, upload, request)

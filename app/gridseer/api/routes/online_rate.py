"""Routes for the online rate."""

from typing import Annotated

from fastapi import Body, File, Request, Response
from pydantic import Field

from gridseer.access.keys import Scope
from gridseer.api.answering import RowsUpload, model_answer, model_file_answer
from gridseer.api.routes.impute_file import FILE_ANSWER
from gridseer.api.routes.jobs import accepted
from gridseer.api.routing import AnyCaller, ServicesDep, SubmissionDep, example, make_router, needs
from gridseer.jobs.records import Job
from gridseer.online_rate.options import RatePredictOptions
from gridseer.registry.names import Name
from gridseer.workflows.serving import answer
from gridseer.workflows.serving.answer import RateForecast, RateForecastAnswer, RatePrediction, RatePredictionAnswer
from gridseer.workflows.training.submit import RateTraining, submit_training

DAY = {"expected_online": 3569, "no_signal": 25, "weak_signal": 8, "under_repair": 7, "storm_warning": 0}
TRAINING = example({"model": "my-fleet", "dataset": "demo-fleet", "horizon_days": 7})
PREDICTION = example({"model": "demo-rate", "rows": [DAY]})
FORECAST = example({"model": "demo-rate", "dataset": "demo-fleet", "threshold": 0.98})

router = make_router("Online rate")


class RatePredictionUpload(RatePredictOptions, RowsUpload):
    """A file of days to estimate."""

    model: Name = Field(description="The model's name.", examples=["demo-rate"])


@router.post("/v1/online-rate/train", status_code=202, dependencies=[needs(Scope.TRAIN)])
def train_rate(
    training: Annotated[RateTraining, Body(openapi_examples=TRAINING)],
    submission: SubmissionDep,
    services: ServicesDep,
    response: Response,
) -> Job:
    """Start training a new version of an online-rate model, which forecasts and estimates. 120 days are enough."""
    return accepted(submit_training(services, training, submission), response)


@router.post("/v1/online-rate/forecast", response_model=RateForecastAnswer)
def forecast_rate(
    body: Annotated[RateForecast, Body(openapi_examples=FORECAST)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Forecast the days after the history, and rank districts by their chance of falling below `threshold`."""
    return model_answer(answer.forecast_rates(services, body, caller))


@router.post("/v1/online-rate/predict", response_model=RatePredictionAnswer)
def predict_rate(
    body: Annotated[RatePrediction, Body(openapi_examples=PREDICTION)], caller: AnyCaller, services: ServicesDep
) -> Response:
    """Estimate each day's rate from that day's own figures."""
    return model_answer(answer.estimate_rates(services, body, caller))


@router.post("/v1/online-rate/predict/file", response_class=Response, responses={200: FILE_ANSWER})
def predict_rate_file(upload: Annotated[RatePredictionUpload, File()], request: Request) -> Response:
    """Return a file of days with their estimates added. Try examples/fleet.csv."""
    return model_file_answer(answer.ESTIMATE_RATES, upload, request)

"""Gap fill for readings sent as JSON."""

from typing import Annotated, Any

from fastapi import Body, Request, Response

from gridseer.api.bodies.impute_answer import EvaluateAnswer, FillAnswer
from gridseer.api.bodies.impute_request import EvaluateRequest, FillRequest
from gridseer.api.bodies.impute_work import answer_evaluation, answer_fill
from gridseer.api.routing import example, heavy, json_answer, make_router
from gridseer.gaps.examples import example_readings
from gridseer.gaps.result import nullable

router = make_router("Gap fill")


def _example_body(steps: slice) -> dict[str, Any]:
    home = example_readings().query("meter_id == 'home'")[steps]
    start, values = home["timestamp"].iloc[0].isoformat(), nullable(home["value"].to_numpy())
    return example(
        {"kind": "interval", "series": [{"meter_id": "home", "start": start, "step": "PT30M", "values": values}]}
    )


@router.post("/v1/impute", response_model=FillAnswer)
@heavy
def impute(
    request: Annotated[FillRequest, Body(openapi_examples=_example_body(slice(336, 432)))], http: Request
) -> Response:
    """Fill the gaps in meter readings, with bounds. It needs no training, and measured values come back as sent."""
    return json_answer(answer_fill(request, http.app.state.siblings))


@router.post("/v1/impute/evaluate", response_model=EvaluateAnswer)
@heavy
def evaluate_impute(request: Annotated[EvaluateRequest, Body(openapi_examples=_example_body(slice(144)))]) -> Response:
    """Hide 10 % to 50 % of your own readings, fill them by each method, and compare the errors."""
    return json_answer(answer_evaluation(request))

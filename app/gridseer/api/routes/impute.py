"""Gap fill for readings sent as JSON."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Body, Response

from gridseer.api.bodies.impute_answer import EvaluateAnswer, FillAnswer, SeriesAnswer, series_answer
from gridseer.api.bodies.impute_request import EvaluateRequest, FillRequest, Series, SeriesToFill
from gridseer.api.routing import example, json_answer, make_router
from gridseer.errors import GridseerError, TooLarge
from gridseer.findings import Finding
from gridseer.gaps.evaluate import Evaluation, evaluate_grid
from gridseer.gaps.examples import example_readings
from gridseer.gaps.fill import fill_grid, silent_meter
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.result import ENGINE_VERSION, nullable
from gridseer.timeline.periods import Period

MAX_REQUEST_STEPS = 5_000_000

router = make_router("Gap fill")

SeriesT = TypeVar("SeriesT", bound=Series)
AnswerT = TypeVar("AnswerT")


def _example_body(steps: slice) -> dict[str, Any]:
    home = example_readings().query("meter_id == 'home'")[steps]
    start, values = home["timestamp"].iloc[0].isoformat(), nullable(home["value"].to_numpy())
    return example(
        {"kind": "interval", "series": [{"meter_id": "home", "start": start, "step": "PT30M", "values": values}]}
    )


@router.post("/v1/impute", response_model=FillAnswer)
def impute(request: Annotated[FillRequest, Body(openapi_examples=_example_body(slice(336, 432)))]) -> Response:
    """Fill the gaps in meter readings, with bounds. It needs no training, and measured values come back as sent."""

    def fill(series: SeriesToFill, grid: MeterGrid, names: list[str], references: list[MeterGrid]) -> SeriesAnswer:
        options = request.model_copy(update={"reference_meters": names})
        filled = fill_grid(grid, options, references, series.dial(), request.explain)
        return series_answer(filled, series.timestamps is not None, request.explain)

    def failed(meter_id: str, error: GridseerError) -> SeriesAnswer:
        return series_answer(silent_meter(meter_id, error))

    answers = _each_series(request.series, request, request.period, request.reference_meters, fill, failed)
    sent = {series.meter_id for series in request.series}
    answers += [series_answer(silent_meter(name)) for name in dict.fromkeys(request.meters) if name not in sent]
    options = request.model_dump(mode="json", exclude={"series"})
    return json_answer(FillAnswer(engine_version=ENGINE_VERSION, options=options, series=answers))


@router.post("/v1/impute/evaluate", response_model=EvaluateAnswer)
def evaluate_impute(request: Annotated[EvaluateRequest, Body(openapi_examples=_example_body(slice(144)))]) -> Response:
    """Hide 10 % to 50 % of your own readings, fill them by each method, and compare the errors."""

    def evaluate(_series: Series, grid: MeterGrid, names: list[str], references: list[MeterGrid]) -> Evaluation:
        return evaluate_grid(grid, request.model_copy(update={"reference_meters": names}), references)

    def failed(meter_id: str, error: GridseerError) -> Evaluation:
        reason = Finding(code=error.code, message=error.detail)
        return Evaluation(meter_id=meter_id, best_method=None, scores=[], cumulative=[], findings=[reason])

    answers = _each_series(request.series, request, None, request.reference_meters, evaluate, failed)
    options = request.model_dump(mode="json", exclude={"series"})
    return json_answer(EvaluateAnswer(engine_version=ENGINE_VERSION, options=options, series=answers))


def _each_series(
    batch: Sequence[SeriesT],
    options: MeterOptions,
    period: Period | None,
    reference_meters: list[str],
    work: Callable[[SeriesT, MeterGrid, list[str], list[MeterGrid]], AnswerT],
    failed: Callable[[str, GridseerError], AnswerT],
) -> list[AnswerT]:
    """One bad series doesn't fail the others. Only when all are bad is the request refused."""
    grids, errors = _grids(batch, options, period)
    by_name = {grid.meter_id: grid for grid in reversed(grids.values())}
    answers = {}
    for number, grid in grids.items():
        own = batch[number].reference_meters
        names = list(dict.fromkeys(reference_meters if own is None else own))
        references = [by_name[name] for name in names if name in by_name and name != grid.meter_id]
        try:
            answers[number] = work(batch[number], grid, names, references)
        except GridseerError as error:
            errors[number] = error
    if errors and not answers and all(error.code != "no_readings" for error in errors.values()):
        raise errors[0].about(f"Series 1 (meter {batch[0].meter_id!r})")
    return [answers[n] if n in answers else failed(series.meter_id, errors[n]) for n, series in enumerate(batch)]


def _grids(
    batch: Sequence[Series], options: MeterOptions, period: Period | None
) -> tuple[dict[int, MeterGrid], dict[int, GridseerError]]:
    grids, errors, steps = {}, {}, 0
    for number, series in enumerate(batch):
        try:
            grids[number] = series.grid(options, period)
        except GridseerError as error:
            errors[number] = error
            continue
        steps += len(grids[number].values)
        if steps > MAX_REQUEST_STEPS:
            raise TooLarge(
                f"The first {number + 1:,} series already span more than {MAX_REQUEST_STEPS:,} steps, the limit for "
                "one request. Split the batch, or send a file to /v1/impute/jobs.",
                "too_many_steps",
            )
    return grids, errors

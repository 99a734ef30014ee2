"""From a gap-fill request to its answer. Both are plain data, so the work can run in another process."""

from collections.abc import Sequence

from gridseer.api.bodies.impute_answer import EvaluateAnswer, FillAnswer, series_answer
from gridseer.api.bodies.impute_request import EvaluateRequest, FillRequest, Series
from gridseer.errors import GridseerError, TooLarge
from gridseer.gaps.batch import BatchMeter, Ungridded, fill_batch
from gridseer.gaps.evaluate import evaluate_batch
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.result import ENGINE_VERSION
from gridseer.timeline.periods import Period

MAX_REQUEST_STEPS = 5_000_000


def answer_fill(request: FillRequest) -> FillAnswer:
    filled = fill_batch(_batch(request.series, request, request.period), request, request.explain)
    stamped = {number for number, series in enumerate(request.series) if series.timestamps is not None}
    answers = [series_answer(one, number in stamped, request.explain) for number, one in enumerate(filled)]
    options = request.model_dump(mode="json", exclude={"series"})
    return FillAnswer(engine_version=ENGINE_VERSION, options=options, series=answers)


def answer_evaluation(request: EvaluateRequest) -> EvaluateAnswer:
    answers = evaluate_batch(_batch(request.series, request, None), request)
    options = request.model_dump(mode="json", exclude={"series"})
    return EvaluateAnswer(engine_version=ENGINE_VERSION, options=options, series=answers)


def _batch(sent: Sequence[Series], options: MeterOptions, period: Period | None) -> list[BatchMeter | Ungridded]:
    batch: list[BatchMeter | Ungridded] = []
    steps = 0
    for series in sent:
        try:
            meter = series.meter(options, period)
        except GridseerError as error:
            batch.append(Ungridded(series.meter_id, error))
            continue
        batch.append(meter)
        steps += len(meter.grid.values)
        if steps > MAX_REQUEST_STEPS:
            raise TooLarge(
                f"The first {len(batch):,} series already span more than {MAX_REQUEST_STEPS:,} steps, the limit for "
                "one request. Split the batch, or send a file to /v1/impute/jobs.",
                "too_many_steps",
            )
    return batch

"""From a gap-fill request to its answer."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import cast

import orjson

from gridseer.api.bodies.impute_answer import EvaluateAnswer, FillAnswer, SeriesAnswer, series_answer
from gridseer.api.bodies.impute_request import EvaluateRequest, FillRequest, Series
from gridseer.api.pool.errands import Siblings
from gridseer.api.routing import json_bytes
from gridseer.errors import GridseerError, TooLarge
from gridseer.gaps.batch import Batch, BatchMeter, Ungridded, completed, cost_in_steps, fill_each, reference_names
from gridseer.gaps.evaluate import evaluate_batch
from gridseer.gaps.options import MeterOptions
from gridseer.gaps.result import ENGINE_VERSION
from gridseer.timeline.periods import Period

MAX_REQUEST_STEPS = 5_000_000
# A part takes far longer than handing it over, and yet no more than about a second.
FEWEST_PART_STEPS, MOST_PART_STEPS = 10_000, 200_000


def answer_fill(request: FillRequest, siblings: Siblings) -> FillAnswer:
    meters, batch_end = completed(_batch(request.series, request, request.period), request)
    are_stamped = [series.timestamps is not None for series in request.series]
    are_stamped += [False] * (len(meters) - len(are_stamped))
    options = request.model_copy(update={"series": []})
    calls = [
        partial(_written_series, meters[part], are_stamped[part], options, batch_end)
        for part in _parts(meters, options, 1 + siblings.count)
    ]
    series = [cast(SeriesAnswer, orjson.Fragment(text)) for texts in siblings.results(calls) for text in texts]
    return FillAnswer(
        engine_version=ENGINE_VERSION, options=options.model_dump(mode="json", exclude={"series"}), series=series
    )


def _parts(meters: Batch, options: FillRequest, processes: int) -> list[slice]:
    """Split a batch evenly among the processes, unless its meters lean on each other or one is too long to share."""
    gridded = [meter for meter in meters if isinstance(meter, BatchMeter)]
    steps = [cost_in_steps(meter) for meter in gridded]
    has_references = any(reference_names(meter, options.reference_meters) for meter in gridded)
    if has_references or max(steps, default=0) > MOST_PART_STEPS or sum(steps) < 2 * FEWEST_PART_STEPS:
        return [slice(None)]
    rounds = math.ceil(sum(steps) / (processes * MOST_PART_STEPS))
    count = min(rounds * processes, sum(steps) // FEWEST_PART_STEPS, len(meters))
    return [slice(*ends) for ends in pairwise(len(meters) * part // count for part in range(count + 1))]


def _written_series(part: Batch, are_stamped: list[bool], options: FillRequest, batch_end: int | None) -> list[bytes]:
    """Each series becomes JSON as soon as it is filled, so that its many small objects don't pile up."""
    filled = fill_each(part, options, batch_end=batch_end, explain=options.explain)
    return [
        json_bytes(series_answer(one, is_stamped, options.explain))
        for one, is_stamped in zip(filled, are_stamped, strict=True)
    ]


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

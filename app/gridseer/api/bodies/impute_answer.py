"""The answers of the gap-fill routes."""

from typing import Any, NotRequired, cast

import numpy as np
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.gaps.evaluate import Evaluation
from gridseer.gaps.ledger import Total
from gridseer.gaps.result import Blend, Fill, FilledSeries, Mark, PointSearch, Shares


class SeriesAnswer(TypedDict):
    """One meter on its regular grid, with every measured value as sent and `null` where a gap stays empty.

    `timestamps` comes when the request had them or there are UTC offsets. A register's `consumption` is the energy
    since the step before. `provisional` says that some of the series will change when a later reading arrives.
    A meter that gave nothing to work with has no values, and a finding that says why.
    """

    meter_id: str
    start: str | None
    step: str | None
    timestamps: NotRequired[list[str]]
    values: list[float | None]
    consumption: NotRequired[list[float | None]]
    fills: list[Fill]
    marks: list[Mark]
    shares: Shares
    total: Total
    provisional: bool
    blends: list[Blend]
    explanation: NotRequired[list[PointSearch]]
    findings: list[Finding]


class FillAnswer(TypedDict):
    """The same readings with these `options` give the same fills for as long as `engine_version` is the same."""

    engine_version: str
    options: dict[str, Any]
    series: list[SeriesAnswer]


class EvaluateAnswer(TypedDict):
    """Each meter's comparison of the methods."""

    engine_version: str
    options: dict[str, Any]
    series: list[Evaluation]


def series_answer(filled: FilledSeries, with_timestamps: bool = False, explain: bool = False) -> SeriesAnswer:
    answer = SeriesAnswer(
        meter_id=filled.meter_id,
        start=next(iter(filled.iso_timestamps(slice(1))), None),
        step=filled.step,
        values=_as_json(filled.values),
        fills=filled.fills,
        marks=filled.marks,
        shares=filled.shares,
        total=filled.total,
        provisional=bool(filled.provisional.any()),
        blends=filled.blends,
        findings=filled.findings,
    )
    if with_timestamps or filled.utc_offset_seconds is not None:
        answer["timestamps"] = filled.iso_timestamps()
    if filled.consumption is not None:
        answer["consumption"] = _as_json(filled.consumption)
    if explain:
        answer["explanation"] = filled.searches
    return answer


def _as_json(values: FloatArray) -> list[float | None]:
    # orjson writes an array as a list, and NaN as null.
    return cast(list[float | None], np.ascontiguousarray(values))

"""Prometheus metrics. Labels hold route patterns and model names, never a caller's own text."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from prometheus_client import (
    Counter,
    Gauge,
    Histogram,
)

from gridseer.findings import OUTSIDE_TRAINING_RANGE

RECENT_REQUESTS = 200

_requests = Counter("gridseer_http_requests", "Requests answered.", ["method", "route", "status"])
_seconds = Histogram(
    "gridseer_http_request_seconds",
    "Time to answer.",
    ["route"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60),
)
_answers = Counter("gridseer_model_requests", "Requests that a model answered.", ["model", "outside_range"])
_outside_share = Gauge(
    "gridseer_model_outside_range_ratio",
    f"Share of a model's last {RECENT_REQUESTS} requests with a row outside its training range.",
    ["model"],
    multiprocess_mode="livemostrecent",
)
_recent: defaultdict[str, bytearray] = defaultdict(bytearray)


class ModelAnswer(NamedTuple):
    model: str
    outside_range: bool


# A child of the pool hands these to the HTTP process, which alone keeps counts.
_uncounted: list[ModelAnswer] = []


@cache
def _series(metric: Any, *labels: object) -> Any:
    """Return a labelled series; looking it up each time costs as much as counting."""
    return metric.labels(*labels)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _series(_requests, method, route, status).inc()
    _series(_seconds, route).observe(seconds)


def note_answer(answer: Mapping[str, Any]) -> None:
    outside = any(finding["code"] == OUTSIDE_TRAINING_RANGE for finding in answer["findings"])
    _uncounted.append(ModelAnswer(answer["model"], outside))


def take_model_answers() -> list[ModelAnswer]:
    return [_uncounted.pop(0) for _ in range(len(_uncounted))]


def count_model_answers(answers: list[ModelAnswer]) -> None:
    for model, outside in answers:
        recent = _recent[model]
        recent.append(outside)
        del recent[:-RECENT_REQUESTS]
        _series(_answers, model, "true" if outside else "false").inc()
        _series(_outside_share, model).set(recent.count(True) / len(recent))

"""Prometheus metrics. Labels hold route patterns and model names, never a caller's own text."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from fastapi import Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from gridseer.api.routing import ServicesDep, make_router
from gridseer.findings import OUTSIDE_TRAINING_RANGE
from gridseer.jobs.records import JOB_STATUSES, count_jobs
from gridseer.jobs.workers import living_workers
from gridseer.storage.store import Store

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
_recent: defaultdict[str, deque[bool]] = defaultdict(lambda: deque(maxlen=RECENT_REQUESTS))

router = make_router("Operations")


@cache
def _series(metric: Any, *labels: object) -> Any:
    """Return a labelled series; looking it up each time costs as much as counting."""
    return metric.labels(*labels)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _series(_requests, method, route, status).inc()
    _series(_seconds, route).observe(seconds)


def count_answer(answer: Mapping[str, Any]) -> None:
    model = answer["model"]
    outside = any(finding["code"] == OUTSIDE_TRAINING_RANGE for finding in answer["findings"])
    recent = _recent[model]
    recent.append(outside)
    _series(_answers, model, "true" if outside else "false").inc()
    _series(_outside_share, model).set(recent.count(True) / len(recent))


class _StoreCollector(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        reachable = False
        with suppress(SQLAlchemyError):
            counts = count_jobs(self._store.db)
            jobs = GaugeMetricFamily("gridseer_jobs", "Jobs on record.", labels=["status"])
            for status in JOB_STATUSES:
                jobs.add_metric([status], counts.get(status, 0))
            yield jobs
            yield GaugeMetricFamily("gridseer_workers", "Workers that are alive.", len(living_workers(self._store)))
            reachable = True
        yield GaugeMetricFamily("gridseer_database_up", "Whether the database answers.", reachable)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def read_metrics(services: ServicesDep) -> Response:
    """Metrics in Prometheus's text format."""
    registry = CollectorRegistry()
    registry.register(_StoreCollector(services.store))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

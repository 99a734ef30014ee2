"""The route that Prometheus reads."""

import asyncio
import os
from contextlib import suppress

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gridseer.api.routing import ServicesDep, make_router
from gridseer.api.waiting import quick_query
from gridseer.errors import Unavailable
from gridseer.fleets.records.runs import latest_scorecards
from gridseer.fleets.scorecard.answers import PARTS
from gridseer.jobs.records import JOB_STATUSES, count_jobs
from gridseer.jobs.workers import living_workers
from gridseer.storage.failures import STORE_FAILURES
from gridseer.storage.store import Store

router = make_router("Operations")


class _Gauges(Collector):
    def __init__(self, gauges: list[GaugeMetricFamily]) -> None:
        self._gauges = gauges

    def collect(self) -> list[GaugeMetricFamily]:
        return self._gauges


def _store_gauges(store: Store) -> list[GaugeMetricFamily]:
    counts = count_jobs(store.db)
    jobs = GaugeMetricFamily("gridseer_jobs", "Jobs on record.", labels=["status"])
    for status in JOB_STATUSES:
        jobs.add_metric([status], counts.get(status, 0))
    off = GaugeMetricFamily(
        "gridseer_scorecard_off", "Whether a part of a fleet's latest scorecard is off.", labels=["fleet", "part"]
    )
    for fleet, scorecard in latest_scorecards(store.db).items():
        for part in PARTS:
            score = scorecard[part]
            off.add_metric([fleet, part], bool(score and score["off"]))
    return [jobs, off, GaugeMetricFamily("gridseer_workers", "Workers that are alive.", len(living_workers(store)))]


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(services: ServicesDep) -> Response:
    """Metrics in Prometheus's text format."""
    gauges: list[GaugeMetricFamily] = []
    with suppress(Unavailable, *STORE_FAILURES):
        gauges = await quick_query("metrics", lambda: _store_gauges(services.store))
    reachable = GaugeMetricFamily("gridseer_database_up", "Whether the database answers.", bool(gauges))
    registry = CollectorRegistry()
    registry.register(_Gauges([*gauges, reachable]))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    return Response(await asyncio.to_thread(generate_latest, registry), media_type=CONTENT_TYPE_LATEST)

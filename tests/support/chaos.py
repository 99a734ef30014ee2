"""Seeded faults at random moments of every kind of job. Each round must end as a round without faults does."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
from sqlalchemy import select

from gridseer.access.keys import ENVIRONMENT_KEY
from gridseer.db import schema
from gridseer.jobs import leftovers
from gridseer.jobs.records import OPEN
from gridseer.workflows.clearing import clear_up_again
from tests.fleets.local import day, export, loads
from tests.support.calls import ok, predict, small_projects
from tests.support.cluster import KEY, WORKER_TIMEOUT_SECONDS
from tests.support.jobs import fit_processes, fleet_file
from tests.support.processes import frozen, wait_until

FAULTS = {
    "server": ("kill", "freeze"),
    "worker a": ("kill", "terminate", "freeze"),
    "worker b": ("kill", "terminate", "freeze"),
    "step": ("kill", "freeze"),
    "database": ("kill", "freeze"),
    "files": ("kill", "freeze"),
}
FAULTS_A_ROUND = 5
LONGEST_FAULT_SECONDS = 2 * WORKER_TIMEOUT_SECONDS
STRANDED_SECONDS = 600
DAYS = Path(__file__).parents[2] / "examples/fleet.csv"


class Caller:
    """A program that tries again, as the manual tells it to, when it gets no answer or is told to wait."""

    def __init__(self, cluster):
        self.client = cluster.server.client_with(KEY)
        self.accepted = []

    def request(self, method, path, **content):
        def attempt():
            with suppress(httpx.TransportError):
                if (answer := self.client.request(method, path, **content)).status_code not in (429, 503):
                    return answer
            time.sleep(0.5)
            return None

        return wait_until(attempt, STRANDED_SECONDS, f"an answer from {path}")

    def get(self, path, **content):
        return self.request("GET", path, **content)

    def post(self, path, **content):
        return self.request("POST", path, **content)

    def start_job(self, path, key, method="POST", **content):
        job = ok(self.request(method, path, headers={"Idempotency-Key": key}, **content))
        self.accepted.append(job["id"])
        return job

    def result_of(self, job):
        def ended():
            found = ok(self.get(f"/v1/jobs/{job['id']}", params={"wait": 30}))
            return found["status"] not in OPEN and found

        job = wait_until(ended, STRANDED_SECONDS, f"a {job['kind']} job to end")
        assert job["status"] == "succeeded", job
        return job["result"]


def train_cost(caller, name):
    caller.result_of(caller.start_job("/v1/project-cost/train", name, json={"model": name, "rows": small_projects()}))
    return ok(caller.get(f"/v1/models/{name}"))["versions"], ok(predict(caller, name))["predictions"]


def train_rate(caller, name):
    dataset = ok(caller.post("/v1/datasets", files={"file": "".join(DAYS.read_text().splitlines(True)[:151])}))
    training = {"model": name, "dataset": dataset["id"], "tuner": "de", "rfe_repeats": 2, "horizon_days": 1}
    caller.result_of(caller.start_job("/v1/online-rate/train", name, json=training))
    forecast = ok(caller.post("/v1/online-rate/forecast", json={"model": name}))
    return ok(caller.get(f"/v1/models/{name}"))["versions"], forecast["forecasts"]


@cache
def _two_parts():
    return fleet_file(meters=26, days=310)


def fill_fleet(caller, name):
    fields = {"kind": "interval", "method": "linear", "period_start": "2026-01-01", "period_end": "2026-11-07"}
    result = caller.result_of(caller.start_job("/v1/impute/jobs", name, data=fields, files={"file": _two_parts()}))
    return result["statuses"], hash(caller.get(result["download"]).content)


def keep_fleet(caller, name):
    """Deliver and run on two nights, then compact the files and erase a meter."""
    path, readings = f"/v1/fleets/{name}", loads(days=12)
    readings.iloc[30::50] = None
    ok(caller.request("PUT", path, json={"kind": "interval", "step": "PT1H"}))
    jobs = []
    for first_day, as_of in ((0, 10), (10, 12)):
        file = export(readings.iloc[24 * first_day : 24 * as_of])
        jobs.append(caller.start_job(f"{path}/deliveries", f"{name} delivery {as_of}", files={"file": file}))
        jobs.append(caller.start_job(f"{path}/runs", f"{name} run {as_of}", json={"as_of": day(as_of)}))
    jobs.append(caller.start_job(f"{path}/compactions", f"{name} compaction"))
    for job in jobs:
        caller.result_of(job)
    caller.result_of(caller.start_job(f"{path}/meters", f"{name} erasure", "DELETE", params={"meter_id": "C"}))
    counts = [len(ok(caller.get(f"{path}/{listed}"))["items"]) for listed in ("deliveries", "runs")]
    return counts, caller.get(f"{path}/readings", params={"start": day(0), "end": day(12)}).raise_for_status().content


WORKLOADS = (train_cost, train_rate, fill_fleet, keep_fleet)


def _start_again(service):
    """As a supervisor would: a process that starts while the database is away ends at once."""

    def started():
        if hasattr(service, "log_path"):
            service.log_path = service.log_path.with_name(f"{service.data_dir.name}-{time.time_ns()}.log")
        with suppress(AssertionError):
            service.start()
            return True
        return False

    wait_until(started, STRANDED_SECONDS, "a process to start again")


def _harm_a_step(cluster, fault, seconds):
    with suppress(TimeoutError, psutil.NoSuchProcess):
        step = wait_until(lambda: [*fit_processes(cluster.workers[0]), *fit_processes(cluster.workers[1])], 60)[0]
        if fault == "kill":
            step.kill()
        else:
            with frozen([step]):
                time.sleep(seconds)
        return True
    return False


def _harm(cluster, target, fault, after_seconds, seconds):
    """Return whether there was something to harm."""
    time.sleep(after_seconds)
    if target == "step":
        return _harm_a_step(cluster, fault, seconds)
    workers = dict(zip(("worker a", "worker b"), cluster.workers, strict=True))
    service = {"server": cluster.server, "database": cluster.postgres, "files": cluster.s3, **workers}[target]
    if fault == "freeze":
        with frozen(service.family()):
            time.sleep(seconds)
        return True
    if fault == "terminate":
        service.process.terminate()
        service.process.wait(STRANDED_SECONDS)
    elif target in ("database", "files"):
        service.stop()
    else:
        service.kill_all()
    time.sleep(seconds)
    _start_again(service)
    return True


class Chaos:
    def __init__(self, cluster, seed):
        self.cluster, self.random, self.caller = cluster, random.Random(seed), Caller(cluster)
        self.faults = Counter()
        self._rounds, self._began = 0, schema.now()
        start = time.monotonic()
        self._expected = self._round([])
        self._calm_seconds = time.monotonic() - start

    def _round(self, plan):
        self._rounds += 1
        with ThreadPoolExecutor(len(WORKLOADS) + len(plan)) as pool:
            outcomes = [pool.submit(work, self.caller, f"{work.__name__}-{self._rounds}") for work in WORKLOADS]
            harms = [pool.submit(_harm, self.cluster, *fault) for fault in plan]
        self.faults.update(fault[:2] for fault, harm in zip(plan, harms, strict=True) if harm.result())
        return [outcome.result() for outcome in outcomes]

    def round(self, count=FAULTS_A_ROUND):
        """Faults overlap, and begin within the time that the jobs take without any."""
        plan = [
            (
                target,
                self.random.choice(FAULTS[target]),
                self.random.random() * self._calm_seconds,
                self.random.random() * LONGEST_FAULT_SECONDS,
            )
            for target in self.random.sample(list(FAULTS), count)
        ]
        assert self._round(plan) == self._expected, plan

    def check_nothing_is_doubled_or_left(self):
        store, jobs = self.cluster.store, schema.jobs
        sent = select(jobs.c.id).where(jobs.c.created_at >= self._began, jobs.c.submitted_by == ENVIRONMENT_KEY.name)
        # Each accepted job was seen to succeed, though an erasure may since have deleted its record.
        assert {job["id"] for job in store.db.all(sent)} <= set(self.caller.accepted)
        wait_until(lambda: not store.db.first(select(jobs.c.id).where(jobs.c.status.in_(OPEN))), what="upkeep to end")
        with patch.object(leftovers, "now", lambda: schema.now() + timedelta(days=1)):
            clear_up_again(store)  # as a worker does within two hours
        assert [path for path in store.files.under("jobs") if not path.endswith("/result.csv")] == []
        artifacts = {version["path"] for version in store.db.all(select(schema.versions.c.path))}
        assert set(store.files.under("artifacts")) == artifacts
        listed = {
            row["path"] for table in (schema.fleet_files, schema.fleet_runs) for row in store.db.all(select(table))
        }
        stored = set(store.files.under("fleets"))
        assert stored == listed, {"unlisted": stored - listed, "missing": listed - stored}
        wait_until(lambda: not any(self.cluster.temporary.glob("gridseer-*/*")), what="scratch files to be removed")

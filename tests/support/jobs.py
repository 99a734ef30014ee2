"""Jobs that last long enough to be interrupted, and ways to find the processes that run them."""

from contextlib import suppress

import numpy as np
import pandas as pd
import psutil

from gridseer.api.pool import child as request_child
from gridseer.jobs import child
from tests.support.calls import ok, small_projects, submit
from tests.support.processes import wait_until

LOWEST_PRIORITY = 19


def submit_slow(client, model, **fields):
    return submit(client, model, rows=small_projects(500, noise=0.3), **fields)


def fleet_file(meters, days=31):
    """Return a CSV of generated quarter-hours, with two readings a day missing."""
    stamps = pd.date_range("2026-01-01", periods=96 * days, freq="15min").strftime("%Y-%m-%dT%H:%M")
    shape = np.tile(1.5 + np.sin(np.arange(len(stamps)) * np.pi / 48), meters)
    values = (shape * np.random.default_rng(0).gamma(20, 0.05, len(shape))).round(3)
    values[25::48] = np.nan
    ids = np.repeat([f"M{meter:04}" for meter in range(meters)], len(stamps))
    return pd.DataFrame({"meter_id": ids, "timestamp": np.tile(stamps, meters), "value": values}).to_csv(index=False)


def submit_fleet(client, file, **fields):
    return ok(client.post("/v1/impute/jobs", data={"kind": "interval", **fields}, files={"file": file}))


def state(client, job):
    return ok(client.get(f"/v1/jobs/{job['id']}"))


def _children_with(service, niceness):
    found, lowered = [], min(service.process.nice() + niceness, LOWEST_PRIORITY)
    for process in service.family():
        with suppress(psutil.NoSuchProcess):
            if process.nice() == lowered and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def fit_processes(service):
    """Return the children that run a job's step, known by their priority."""
    return _children_with(service, child.NICENESS)


def request_processes(server):
    return _children_with(server, request_child.NICENESS)


def frozen_fit(service):
    """Wait for a step to start, and hold it there."""
    [process] = wait_until(lambda: fit_processes(service), what="a step to start")
    process.suspend()
    return process


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def artifacts(data_dir, model):
    return [path for path in (data_dir / "artifacts" / model).rglob("*") if path.is_file()]

"""Every kind of overload at once on a server with default settings, while it trains and answers small requests.

python -m benchmarks.overload [SECONDS]

Memory is given twice: with each shared page counted once (PSS), and as the sum of what `top` shows (RSS).
"""

import gzip
import io
import json
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import httpx
import numpy as np
import openpyxl
import pandas as pd
import psutil

from tests.support.calls import ok, predict, train
from tests.support.jobs import request_processes, submit_slow
from tests.support.overload import million_step_fill, send_only, small_fill, unknown_fields
from tests.support.processes import Server

MEGABYTE = 2**20
LONG_TEXT = "x" * 32_000


def _json(path, body):
    return path, {"content": json.dumps(body).encode(), "headers": {"Content-Type": "application/json"}}


def _dataset(content):
    return "/v1/datasets", {"files": {"file": content}}


def _repeating_workbook():
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["name", "cost"])
    for row in range(3000):
        sheet.append([LONG_TEXT, row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def heavy_requests():
    """Return how many callers send each request, over and over."""
    repeating = pd.DataFrame({"name": pd.Categorical.from_codes([0] * 30_000, [LONG_TEXT]), "cost": 1.0})
    large = pd.DataFrame(np.random.default_rng(0).random((200_000, 20)).round(6)).add_prefix("c")
    long_id = million_step_fill()
    long_id["series"][0]["meter_id"] = "m" * 5000
    return {
        "million-step fill": (10, _json("/v1/impute", million_step_fill())),
        "long meter id": (1, _json("/v1/impute", long_id)),
        "large dataset": (8, _dataset(large.to_csv(index=False).encode())),
        "repeating workbook": (1, _dataset(_repeating_workbook())),
        "repeating Parquet": (1, _dataset(repeating.to_parquet(compression="zstd"))),
        "250 MB cell": (1, _dataset(gzip.compress(b"a,b\n1," + b"x" * 250_000_000, 1))),
        "blank lines": (1, _dataset(gzip.compress(b"a,b\n" + b"\n" * 250_000_000, 1))),
        "6 MB of fields": (1, _json("/v1/project-cost/predict", unknown_fields(330_000))),
        "38 MB of fields": (1, _json("/v1/project-cost/predict", unknown_fields(2_000_000))),
    }


class Watch:
    def __init__(self, server):
        self.server, self.stop = server, threading.Event()
        self.seconds = defaultdict(list)
        self.peak_pss = self.peak_rss = 0

    def keep_sending(self, name, send):
        with self.server.client_with(None) as client:
            while not self.stop.wait(1):
                start = time.perf_counter()
                status = str(send(client).status_code)
                self.seconds[name, status].append(time.perf_counter() - start)

    def keep_leaving(self, job):
        """Send large fills and long polls without waiting for them, and uploads that stall."""
        while not self.stop.wait(3):
            lines = [send_only(self.server, "/v1/impute", million_step_fill()) for _ in range(45)]
            lines += [send_only(self.server, "/v1/impute", {}, declared_bytes=10**7) for _ in range(20)]
            lines += [send_only(self.server, f"/v1/jobs/{job['id']}?wait=600") for _ in range(500)]
            self.stop.wait(5)
            for line in lines:
                line.close()

    def keep_weighing(self):
        while not self.stop.wait(0.2):
            sizes = []
            for process in self.server.family():
                with suppress(psutil.Error):
                    sizes.append(process.memory_full_info())
            self.peak_pss = max(self.peak_pss, sum(size.pss for size in sizes))
            self.peak_rss = max(self.peak_rss, sum(size.rss for size in sizes))


def probe(url, seconds):
    """Time small requests, from a process of their own, so that the other callers' threads don't delay them."""
    times, end = defaultdict(list), time.monotonic() + seconds
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        probes = {
            "live": lambda: client.get("/health/live"),
            "ready": lambda: client.get("/health/ready"),
            "one-row prediction": lambda: predict(client, "lines"),
        }
        while time.monotonic() < end:
            for name, send in probes.items():
                time.sleep(0.02)
                start = time.perf_counter()
                status = str(send().status_code)
                times[name, status].append(time.perf_counter() - start)
    return times


def overload(server, seconds):
    watch, requests = Watch(server), heavy_requests()
    last_job = [submit_slow(server.client, "meanwhile", seed=seed) for seed in range(90)][-1]
    with ThreadPoolExecutor(100) as pool, ProcessPoolExecutor(1, get_context("spawn")) as apart:
        apart.submit(probe, server.url, 0).result()
        probed = apart.submit(probe, server.url, seconds)
        running = [pool.submit(watch.keep_weighing), pool.submit(watch.keep_leaving, last_job)]
        for name, (callers, (path, content)) in requests.items():

            def send(client, path=path, content=content):
                return client.post(path, **content)

            running += [pool.submit(watch.keep_sending, name, send) for _ in range(callers)]
        try:
            watch.seconds.update(probed.result())
        finally:
            watch.stop.set()
    for task in running:
        task.result()
    for (name, status), times in sorted(watch.seconds.items()):
        print(f"{name:20} {status} × {len(times):5}   median {np.median(times):7.3f} s   worst {max(times):7.3f} s")
    print(f"All processes: {watch.peak_pss / MEGABYTE:.0f} MB (PSS), {watch.peak_rss / MEGABYTE:.0f} MB (RSS)")


def seconds_until_abandoned_work_stops(server):
    lines = [send_only(server, "/v1/impute", million_step_fill(4)) for _ in range(45)]
    time.sleep(1)
    working = request_processes(server)
    start = time.perf_counter()
    for line in lines:
        line.close()
    psutil.wait_procs(working, 60)
    ok(server.client.post("/v1/impute", json=small_fill()))
    return time.perf_counter() - start


def main(seconds=60):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data"), log_level="WARNING") as server:
        train(server.client, "lines")
        ok(predict(server.client, "lines"))
        ok(server.client.post("/v1/impute", json=small_fill()))
        print(f"45 abandoned fills had stopped after {seconds_until_abandoned_work_stops(server):.2f} s", flush=True)
        overload(server, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

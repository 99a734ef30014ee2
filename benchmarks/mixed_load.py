"""Minutes of mixed load, first alone and then with trainings and promotions going on.

python -m benchmarks.mixed_load [SECONDS]
"""

import itertools
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.loading import INPUTS, KEY, PREDICT, generated_projects, load
from tests.support.calls import ok, records, train
from tests.support.processes import Server

PROJECTS = generated_projects(400)
ONE_ROW = {"model": "lines", "rows": records(PROJECTS[INPUTS][:1])}
SPELL_SECONDS = 30


def other_callers(client, stop):
    """Send a list of projects, a forecast and a week's gap fill in turn, two requests a second."""
    week = [None if step % 29 == 5 else 1 + step % 48 / 48 + step % 7 / 50 for step in range(7 * 48)]
    series = {"meter_id": "A", "start": "2026-01-05T00:00:00", "step": "PT30M", "values": week}
    calls = {
        PREDICT: {"model": "lines", "rows": records(PROJECTS[INPUTS])},
        "/v1/online-rate/forecast": {"model": "demo-rate", "threshold": 0.98},
        "/v1/impute": {"kind": "interval", "series": [series]},
    }
    for count, (path, body) in enumerate(itertools.cycle(calls.items())):
        if stop.wait(0.5):
            return count
        ok(client.post(path, json=body))
    return None


def trainer(client, stop):
    count = 0
    while not stop.is_set():
        count += 1
        train(client, "lines", rows=records(PROJECTS), seed=count, promote="always")
        ok(client.put("/v1/models/lines/aliases/production", json={"version": count}))
    return count


def measure(server, label, seconds, *background):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(work, server.client_with(KEY), stop) for work in background]
        try:
            for _ in range(max(1, seconds // SPELL_SECONDS)):
                spell = load(server.url + PREDICT, ONE_ROW, SPELL_SECONDS)
                megabytes = server.process.memory_info().rss / 2**20
                print(
                    f"{label:14} {spell['per_second']:6.0f} requests/s   p99 {spell['p99_ms']:5.1f} ms   "
                    f"{spell['failed']} failed   server {megabytes:4.0f} MB",
                    flush=True,
                )
        finally:
            stop.set()
        print({work.__name__: job.result() for work, job in zip(background, running, strict=True)})


def main(seconds):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data"), "--demo", api_key=KEY) as server:
        train(server.client, "lines", rows=records(PROJECTS))
        measure(server, "no training", 60, other_callers)
        measure(server, "with training", seconds, other_callers, trainer)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)

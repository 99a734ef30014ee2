"""Time and peak memory of a fleet job on a real server, for 1,000 and 10,000 generated meter-months.

python -m benchmarks.fleet_growth
"""

import argparse
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv

from tests.support.processes import Server

STEPS = 30 * 96
METERS_AT_ONCE = 100
MAX_TIME_RATIO = 12
MAX_PEAK_MB = 1000


def write_fleet(path: Path, meters: int) -> None:
    """Quarter-hours of households, with 2 % of readings absent singly and one gap of up to 12 hours each."""
    rng = np.random.default_rng(0)
    stamps = pa.array(np.datetime_as_string(np.datetime64("2026-01-01T00:00") + 15 * np.arange(STEPS)))
    daily = 0.1 + 0.3 * np.exp(-(((np.arange(STEPS) % 96 / 4 - 19) / 3) ** 2))
    schema = pa.schema({"meter_id": pa.string(), "timestamp": pa.string(), "value": pa.float64()})
    with pyarrow.csv.CSVWriter(path, schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none")) as writer:
        for first in range(0, meters, METERS_AT_ONCE):
            count = min(METERS_AT_ONCE, meters - first)
            values = daily * rng.uniform(0.5, 3, (count, 1)) * rng.lognormal(0, 0.3, (count, STEPS))
            since_gap = np.arange(STEPS) - rng.integers(1, STEPS - 50, (count, 1))
            absent = (since_gap >= 0) & (since_gap < rng.integers(4, 49, (count, 1)))
            absent |= rng.random((count, STEPS)) < 0.02
            names = pa.array([f"M{number:06}" for number in range(first, first + count)])
            columns = [
                names.take(np.repeat(np.arange(count), STEPS)),
                stamps.take(np.tile(np.arange(STEPS), count)),
                pa.array(values.round(3).ravel(), mask=absent.ravel()),
            ]
            writer.write_batch(pa.record_batch(columns, schema))


class PeakMemory(threading.Thread):
    """The highest total of a server's processes, with pages that they share counted once where the system can tell."""

    def __init__(self, server: Server) -> None:
        super().__init__(daemon=True)
        self.server, self.stop, self.megabytes = server, threading.Event(), 0.0

    def run(self) -> None:
        while not self.stop.wait(0.2):
            total = 0
            for process in self.server.family():
                with suppress(psutil.NoSuchProcess):
                    memory = process.memory_full_info()
                    total += getattr(memory, "pss", memory.rss)
            self.megabytes = max(self.megabytes, total / 1e6)


def cpu_seconds(server: Server) -> float:
    """Of the server's processes and of their children that have ended."""
    total = 0.0
    for process in server.family():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def run_job(server: Server, fleet: Path, method: str) -> int:
    """Upload, wait and download. Return the number of rows that came back."""
    with fleet.open("rb") as file:
        job = server.client.post("/v1/impute/jobs", files={"file": file}, data={"kind": "interval", "method": method})
    url = job.raise_for_status().headers["Location"]
    while (state := server.client.get(url, params={"wait": 30}).json())["status"] in ("queued", "running"):
        pass
    if state["status"] != "succeeded":
        raise SystemExit(f"The job ended as {state}")
    with server.client.stream("GET", f"{url}/result") as result:
        return sum(block.count(b"\n") for block in result.raise_for_status().iter_bytes()) - 1


def measure(meters: int, method: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_fleet(folder / "fleet.csv", meters)
        with Server(folder / "data") as server:
            memory = PeakMemory(server)
            memory.start()
            started, cpu_before = time.perf_counter(), cpu_seconds(server)
            rows = run_job(server, folder / "fleet.csv", method)
            seconds = time.perf_counter() - started
            cpu = cpu_seconds(server) - cpu_before
            memory.stop.set()
    if rows != meters * STEPS:
        raise SystemExit(f"{rows:,} rows came back, not {meters * STEPS:,}.")
    print(f"{meters:>6,} meter-months  {seconds:6.1f} s  {cpu:6.1f} CPU-s  peak {memory.megabytes:4.0f} MB", flush=True)
    return seconds, memory.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meters", type=int, default=1000, help="the small fleet; the large one is ten times that")
    parser.add_argument("--method", default="auto", help="`linear` shows what reading and writing alone cost")
    given = parser.parse_args()
    (small, _), (large, peak) = measure(given.meters, given.method), measure(10 * given.meters, given.method)
    print(f"Ten times the meters took {large / small:.1f} times as long.")
    if large / small > MAX_TIME_RATIO or peak > MAX_PEAK_MB:
        raise SystemExit(f"The targets are {MAX_TIME_RATIO} times and {MAX_PEAK_MB} MB.")


if __name__ == "__main__":
    main()

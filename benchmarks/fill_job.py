"""What a fleet's job adds to the engine's own time, from upload to result, on generated months of quarter-hours.

python -m benchmarks.fill_job [METERS]
"""

import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gridseer.gaps.batch import fill_each, place
from gridseer.tables.meters.read import read_meters
from gridseer.workflows.filling.options import FileFillOptions
from tests.support.calls import ended
from tests.support.jobs import fleet_file, submit_fleet
from tests.support.processes import Server

ROUNDS = 5


def engine_seconds(file):
    options = FileFillOptions(kind="interval")
    readings = read_meters(io.BytesIO(file.encode()), options, options.kind).readings
    with threadpool_limits(1):
        start = time.process_time()
        for _ in fill_each([place(one, options) for one in readings], options):
            pass
        return time.process_time() - start


def job_seconds(client, file):
    start = time.perf_counter()
    job = ended(client, submit_fleet(client, file))
    assert job["status"] == "succeeded", job
    return time.perf_counter() - start


def processor_seconds(server):
    """Of the server's processes, and of their children that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in server.family())


def one_round(server, fleet):
    before = processor_seconds(server)
    job = job_seconds(server.client, fleet)
    processor = processor_seconds(server) - before
    return engine_seconds(fleet), job, processor


def main(meters=1000):
    two, fleet = fleet_file(2), fleet_file(meters)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")) as server:
        print(f"Two meters: {statistics.median(job_seconds(server.client, two) for _ in range(7)):.2f} s")
        # They take turns, since a shared machine's speed drifts.
        rounds = np.array([one_round(server, fleet) for _ in range(ROUNDS)])
    for name, seconds in zip(("Engine, on one core", "Job", "Job's processor time"), rounds.T, strict=True):
        low, middle, high = np.quantile(seconds / rounds[:, 0], [0, 0.5, 1])
        milliseconds = 1000 * np.median(seconds) / meters
        print(f"{name:22} {milliseconds:5.1f} ms a meter-month   {middle:.2f} times the engine ({low:.2f}–{high:.2f})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

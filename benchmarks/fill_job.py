"""What a fleet's job adds to the engine's own time, from upload to result, on generated months of quarter-hours.

python -m benchmarks.fill_job [METERS]
"""

import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from gridseer.gaps.batch import fill_each, place
from gridseer.tables.meters.read import read_meters
from gridseer.workflows.filling.options import FileFillOptions
from tests.support.calls import ended
from tests.support.jobs import fleet_file, submit_fleet
from tests.support.processes import Server


def engine_seconds(file):
    options = FileFillOptions(kind="interval")
    readings = read_meters(io.BytesIO(file.encode()), options, options.kind).readings
    with threadpool_limits(1):
        start = time.perf_counter()
        for _ in fill_each([place(one, options) for one in readings], options):
            pass
        return time.perf_counter() - start


def job_seconds(client, file):
    start = time.perf_counter()
    job = ended(client, submit_fleet(client, file))
    assert job["status"] == "succeeded", job
    return time.perf_counter() - start


def main(meters=1000):
    two, fleet = fleet_file(2), fleet_file(meters)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")) as server:
        print(f"Two meters: {statistics.median(job_seconds(server.client, two) for _ in range(7)):.2f} s")
        job = job_seconds(server.client, fleet)
    engine = engine_seconds(fleet)
    print(f"A meter-month: job {1000 * job / meters:.1f} ms, engine {1000 * engine / meters:.1f} ms")
    print(f"The job takes {job / engine:.2f} times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""CPU time and peak memory of the work list, from the bytes of a request to those of its answer.

    python -m benchmarks.worklist_growth [METERS ...]

Each fleet has a generated year of log, with about 1.3 % of its meters offline on a day.
"""

import sys
import time
import tracemalloc

import orjson
from threadpoolctl import threadpool_limits

from gridseer.api.routes.worklist import WorklistRequest, rank_offline_meters
from gridseer.online_rate.examples import example_outages

FLEETS = (2_500, 10_000, 100_000)


def request_of(meters: int) -> bytes:
    roster, missed = (table.to_dict("records") for table in example_outages(meters, days=365))
    return orjson.dumps({"as_of": "2026-01-06", "since": "2025-01-06", "roster": roster, "missed": missed})


def answer(request: bytes) -> bytes:
    return bytes(rank_offline_meters(WorklistRequest.model_validate(orjson.loads(request))).body)


def measure(meters: int) -> None:
    request, start = request_of(meters), time.process_time()
    listed = orjson.loads(answer(request))["meters_offline"]
    seconds = time.process_time() - start
    tracemalloc.start()
    answer(request)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{meters:,} meters, {len(request) / 1e6:.1f} MB sent, {listed:,} offline: "
        f"{seconds:.2f} s, {peak_bytes / 1e6:.0f} MB at the peak"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for fleet in map(int, sys.argv[1:] or FLEETS):
            measure(fleet)

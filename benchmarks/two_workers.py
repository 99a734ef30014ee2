"""A batch of trainings on PostgreSQL: one worker held to one core, then two on a core each, then one of two killed.

python -m benchmarks.two_workers
"""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.loading import generated_projects
from tests.support.backends import Postgres
from tests.support.calls import ended, records, submit
from tests.support.jobs import frozen_fit
from tests.support.processes import Process, Server

BATCH = 20
ROWS = records(generated_projects(500))


def run_batch(client, name, meanwhile=lambda: None):
    start = time.perf_counter()
    jobs = [submit(client, name, rows=ROWS, seed=seed) for seed in range(BATCH)]
    meanwhile()
    succeeded = sum(ended(client, job)["status"] == "succeeded" for job in jobs)
    seconds = time.perf_counter() - start
    print(f"{name:12} {seconds:6.1f} s   {succeeded} of {BATCH} succeeded", flush=True)
    return seconds


def main():
    with ExitStack() as stack:
        data_dir = Path(stack.enter_context(tempfile.TemporaryDirectory()), "data")
        url = stack.enter_context(Postgres()).new_database()
        client = stack.enter_context(Server(data_dir, "--no-worker", database_url=url)).client

        def start_worker(core):
            return stack.enter_context(Process(data_dir, "worker", prefix=["taskset", "-c", core], database_url=url))

        start_worker("0")
        one = run_batch(client, "one-worker")
        second = start_worker("1")
        print(f"{one / run_batch(client, 'two-workers'):.2f} times faster")
        run_batch(client, "one-killed", lambda: (frozen_fit(second), second.kill_all()))


if __name__ == "__main__":
    main()

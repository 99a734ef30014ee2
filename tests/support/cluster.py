"""Several machines' worth of processes, each with its own folder, sharing only PostgreSQL and S3."""

import os
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from gridseer.settings import Settings
from gridseer.storage.store import open_store
from tests.support.backends import PgBouncer, Postgres, S3Server
from tests.support.jobs import fit_processes
from tests.support.processes import Process, Server, wait_until

KEY = "cluster-key"
WORKER_TIMEOUT_SECONDS = 6


class Cluster:
    """The server and one worker reach the database through PgBouncer, and the other worker directly."""

    def __init__(self, folder, stack, http_processes):
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.s3 = S3Server(folder / "s3")
        stack.enter_context(patch.dict(os.environ, self.s3.environment))
        stack.enter_context(self.s3)
        self.postgres = stack.enter_context(Postgres())
        self.settings = {
            "database_url": self.postgres.new_database(),
            "files_url": "s3://gridseer/store",
            "worker_timeout_seconds": WORKER_TIMEOUT_SECONDS,
            "parts_per_worker": 1,
        }
        pooled_url = stack.enter_context(PgBouncer(self.postgres)).in_front_of(self.settings["database_url"])
        pooled = self.settings | {"database_url": pooled_url}
        with patch.dict(os.environ, TMPDIR=str(self.temporary)):
            self.server = Server(folder / "server", "--no-worker", "--workers", http_processes, api_key=KEY, **pooled)
            self.workers = [Process(folder / "a", "worker", **self.settings), Process(folder / "b", "worker", **pooled)]
        stack.enter_context(self.server)
        self.was_ready_without_workers = self.server.client.get("/health/ready").is_success
        for worker in self.workers:
            stack.enter_context(worker)
        self.store = open_store(Settings(data_dir=folder / "observer", **self.settings))

    def busy_worker(self):
        return wait_until(lambda: next(filter(fit_processes, self.workers), None), what="a worker to start a step")

    def restart(self, worker):
        worker.kill_all()
        worker.log_path.unlink()
        worker.start()


@contextmanager
def running_cluster(folder, http_processes=1):
    with ExitStack() as stack:
        yield Cluster(folder, stack, http_processes)

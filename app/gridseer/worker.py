"""The process that runs jobs."""

import logging
import os
import signal
import threading

from dbos import DBOS

from gridseer.jobs.child import exit_with_parent, preload
from gridseer.jobs.queue import (
    APPLICATION,
    APPLICATION_VERSION,
    ERRAND_QUEUE,
    FLEET_QUEUE,
    PART_QUEUE,
    STORED_FLEET_QUEUE,
    TRAINING_QUEUE,
    JobQueue,
    connect_client,
)
from gridseer.jobs.rescue import Rescuer
from gridseer.jobs.workers import beat, claim_worker_id, forget_worker
from gridseer.logs import configure_logging, fields
from gridseer.settings import Settings
from gridseer.storage.store import Store, open_store
from gridseer.workflows.catalogue import CHORES, TASK_MODULES
from gridseer.workflows.durable import JobRunner
from gridseer.workflows.job_flow import Chore

# Someone usually waits for a training; a fleet takes minutes anyway.
POLLING_SECONDS = {TRAINING_QUEUE: 0.1, FLEET_QUEUE: 0.5, STORED_FLEET_QUEUE: 0.1, PART_QUEUE: 0.25}
BEATS_PER_TIMEOUT = 10
ERRANDS_PER_WORKER = 32

logger = logging.getLogger(__name__)


def _launch(store: Store, worker_id: str) -> None:
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": worker_id,
            "system_database_url": store.db.url,
            "db_engine_kwargs": {"hide_parameters": True},
            "use_listen_notify": False,
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    for queue, seconds in POLLING_SECONDS.items():
        DBOS.register_queue(
            queue,
            worker_concurrency=store.settings.jobs_per_worker,
            partition_concurrency=1 if queue == STORED_FLEET_QUEUE else None,
            polling_interval_sec=seconds,
        )
    # Errands mostly wait, as between attempts, so they don't count as jobs.
    DBOS.register_queue(ERRAND_QUEUE, worker_concurrency=ERRANDS_PER_WORKER, polling_interval_sec=0.5)


def _keep_doing(chore: Chore, store: Store, queue: JobQueue, stop: threading.Event) -> None:
    while not stop.wait(chore.every_seconds):
        try:
            chore.work(store, queue)
        except Exception:
            logger.exception("A chore failed, and will be tried again")


def run_worker(settings: Settings) -> None:
    """Run jobs until SIGTERM or SIGINT, then hand back those that are unfinished."""
    configure_logging(settings.log_level)
    exit_with_parent()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    store = open_store(settings)
    worker_id = claim_worker_id(store)
    queue = JobQueue(store)
    runner, rescuer = JobRunner(store, queue), Rescuer(store, connect_client(store), worker_id)
    preload(TASK_MODULES)
    beat(store.db, worker_id)
    _launch(store, worker_id)
    for chore in CHORES:
        threading.Thread(target=_keep_doing, args=(chore, store, queue, stop), daemon=True).start()
    logger.info("Worker started", extra=fields(worker=worker_id))

    while not stop.wait(settings.worker_timeout_seconds / BEATS_PER_TIMEOUT):
        try:
            beat(store.db, worker_id)
            rescuer.recover_from_dead_workers()
            rescuer.requeue_dropped(runner.running)
            rescuer.settle_open_jobs(runner.give_up)
        except Exception:
            logger.exception("Can't reach the database")

    try:
        runner.stop()
        DBOS.destroy()
        rescuer.hand_back()
        forget_worker(store.db, worker_id)
    finally:
        # The threads of unfinished jobs never return; their children end with this process.
        os._exit(0)

"""The process that runs jobs."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from functools import partial

from dbos import DBOS

from gridseer.db.postgres import postgres_engine
from gridseer.jobs.child import exit_with_parent, preload
from gridseer.jobs.queue import (
    APPLICATION,
    APPLICATION_VERSION,
    FLEET_QUEUE,
    PART_QUEUE,
    STORED_FLEET_QUEUE,
    TRAINING_QUEUE,
    JobQueue,
    connect_client,
)
from gridseer.jobs.rescue import Rescuer
from gridseer.jobs.scratch import remove_deserted_scratch
from gridseer.jobs.workers import claim_worker_id, forget_worker
from gridseer.logs import configure_logging, fields
from gridseer.settings import Settings
from gridseer.storage.store import Store, open_store
from gridseer.workflows.catalogue import CHORES, TASK_MODULES
from gridseer.workflows.clearing import clear_up_again
from gridseer.workflows.durable import JobRunner

# A job wakes its own worker for its parts, so only the other workers wait for that poll.
POLLING_SECONDS = {TRAINING_QUEUE: 0.1, FLEET_QUEUE: 0.2, STORED_FLEET_QUEUE: 0.1, PART_QUEUE: 0.25}
BEATS_PER_TIMEOUT = 10
LEFTOVER_SECONDS = 3600
STOP_SECONDS = 10
DBOS_CONNECTIONS = 20

logger = logging.getLogger(__name__)


def _launch(store: Store, worker_id: str) -> None:
    engine = None if store.db.is_sqlite else postgres_engine(store.db.url, pool_size=DBOS_CONNECTIONS)
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": worker_id,
            "system_database_url": store.db.url,
            "system_database_engine": engine,
            "db_engine_kwargs": {"hide_parameters": True},
            "use_listen_notify": False,
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    parts_at_once = max(store.settings.parts_per_worker, store.settings.jobs_per_worker)
    for queue, seconds in POLLING_SECONDS.items():
        DBOS.register_queue(
            queue,
            worker_concurrency=parts_at_once if queue == PART_QUEUE else store.settings.jobs_per_worker,
            partition_concurrency=1 if queue == STORED_FLEET_QUEUE else None,
            polling_interval_sec=seconds,
        )


def _keep_doing(work: Callable[[], None], every_seconds: float, stop: threading.Event) -> threading.Thread:
    """Do it now and then time and again, on a thread of its own, so that what hangs holds up nothing else."""

    def repeat() -> None:
        while not stop.is_set():
            try:
                work()
            except Exception:
                logger.exception("A chore failed, and will be tried again")
            stop.wait(every_seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    return thread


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
    beat_seconds = settings.worker_timeout_seconds / BEATS_PER_TIMEOUT
    beating = _keep_doing(rescuer.beat, beat_seconds, stop)
    _launch(store, worker_id)

    def rescue() -> None:
        remove_deserted_scratch()
        rescuer.recover_from_dead_workers()
        rescuer.requeue_dropped(runner.running)
        rescuer.settle_open_jobs(runner.give_up)

    _keep_doing(rescue, beat_seconds, stop)
    _keep_doing(partial(clear_up_again, store), LEFTOVER_SECONDS, stop)
    for chore in CHORES:
        _keep_doing(partial(chore.work, store, queue), chore.every_seconds, stop)
    logger.info("Worker started", extra=fields(worker=worker_id))
    stop.wait()

    # If the database hangs, its jobs go to the others as those of a dead worker do.
    threading.Timer(STOP_SECONDS, os._exit, (0,)).start()
    try:
        runner.stop()
        DBOS.destroy()
        rescuer.hand_back()
        beating.join()
        forget_worker(store.db, worker_id)
    finally:
        # The threads of unfinished jobs never return; their children end with this process.
        os._exit(0)

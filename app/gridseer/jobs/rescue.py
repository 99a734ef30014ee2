"""Find jobs that nobody is working on, and get them going again or ended."""

import logging
import time
from collections.abc import Callable

from dbos import DBOS, DBOSClient
from sqlalchemy import select

from gridseer.db.schema import jobs
from gridseer.jobs.queue import enqueue_options
from gridseer.jobs.records import OPEN
from gridseer.jobs.workers import beat, living_workers
from gridseer.logs import fields
from gridseer.storage.store import Store

logger = logging.getLogger(__name__)


class Rescuer:
    def __init__(self, store: Store, client: DBOSClient, worker_id: str) -> None:
        self._store = store
        self._client = client
        self._worker_id = worker_id
        self._idle_last_time: set[str] = set()
        self._last_beat = self._in_touch_since = time.monotonic()

    def beat(self) -> None:
        beat(self._store.db, self._worker_id)
        if self._is_out_of_touch():
            self._in_touch_since = time.monotonic()
        self._last_beat = time.monotonic()

    def _is_out_of_touch(self) -> bool:
        return time.monotonic() - self._last_beat > self._store.settings.worker_timeout_seconds / 2

    def recover_from_dead_workers(self) -> None:
        """After an outage every worker looks silent, so the others first get a whole timeout to be heard again."""
        pending = self._client.list_workflows(status="PENDING", load_input=False, load_output=False)
        dead = {str(workflow.executor_id) for workflow in pending} - living_workers(self._store) - {self._worker_id}
        in_touch_seconds = 0 if self._is_out_of_touch() else time.monotonic() - self._in_touch_since
        if dead and in_touch_seconds > self._store.settings.worker_timeout_seconds:
            logger.warning("Taking over the jobs of silent workers", extra=fields(workers=sorted(dead)))
            DBOS.recover_workflows(sorted(dead))

    def requeue_dropped(self, running: set[str]) -> None:
        """Queue again what this worker holds but isn't running, as when a full disk broke a checkpoint."""
        idle = {held: queue for held, queue in self._held().items() if held not in running}
        # A workflow is held a moment before it starts, so only a second sighting counts.
        for workflow_id in idle.keys() & self._idle_last_time:
            self._client.resume_workflow(workflow_id, queue_name=idle[workflow_id])
        self._idle_last_time = set(idle)

    def hand_back(self) -> None:
        """Queue all of this worker's jobs for others, without counting it as a crash."""
        for workflow_id, queue in self._held().items():
            self._client.resume_workflow(workflow_id, queue_name=queue)

    def _held(self) -> dict[str, str | None]:
        """Return the queue of each workflow that this worker has taken."""
        held = self._client.list_workflows(status="PENDING", executor_id=self._worker_id, load_input=False)
        return {workflow.workflow_id: workflow.queue_name for workflow in held}

    def settle_open_jobs(self, give_up: Callable[[str], None]) -> None:
        """Fail open jobs that DBOS gave up on, and queue those it doesn't know, as after a restore."""
        query = select(*jobs.c["id", "kind", "request"]).where(jobs.c.status.in_(OPEN)).order_by(jobs.c.created_at)
        open_jobs = {row["id"]: row for row in self._store.db.all(query)}
        known = self._client.list_workflows(workflow_ids=list(open_jobs), load_input=False) if open_jobs else []
        statuses = {workflow.workflow_id: workflow.status for workflow in known}
        for turn, (job_id, job) in enumerate(open_jobs.items(), 1):
            if job_id not in statuses:
                self._client.enqueue(enqueue_options(job_id, job["kind"], job["request"], turn), job_id)
            elif statuses[job_id] in ("MAX_RECOVERY_ATTEMPTS_EXCEEDED", "ERROR"):
                give_up(job_id)

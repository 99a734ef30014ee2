"""Jobs as DBOS workflows. After a crash a workflow runs again and skips its finished steps."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from dbos import DBOS

from gridseer.errors import GridseerError
from gridseer.jobs.child import Abandoned
from gridseer.jobs.queue import JOB_WORKFLOW, JobQueue
from gridseer.jobs.records import OPEN, JobError, end_job, job_row
from gridseer.logs import fields
from gridseer.storage.failures import as_refusal
from gridseer.storage.store import Store
from gridseer.workflows.catalogue import JOB_FLOWS, TASKS
from gridseer.workflows.clearing import clear_up_if_ended
from gridseer.workflows.job_flow import Part, RunningJob, Workshop, given_up
from gridseer.workflows.outages import outlasting_outages

# A job that kills its worker each time must not take the whole service down with it.
MAX_RECOVERIES = 3

logger = logging.getLogger(__name__)


class JobRunner:
    def __init__(self, store: Store, queue: JobQueue) -> None:
        self._store = store
        self._workshop = Workshop(store, queue)
        self.running: set[str] = set()
        self._register(JOB_WORKFLOW, self._run_job)
        for task in TASKS:
            if isinstance(task, Part):
                self._register(task.workflow, partial(self._run_part, task))

    def stop(self) -> None:
        self._workshop.stopping.set()

    def _register(self, name: str, body: Callable[..., Any]) -> None:
        def workflow(*arguments: Any) -> Any:
            workflow_id = str(DBOS.workflow_id)
            self.running.add(workflow_id)
            try:
                return body(*arguments)
            finally:
                self.running.discard(workflow_id)

        self._workshop.workflows[name] = DBOS.workflow(name=name, max_recovery_attempts=MAX_RECOVERIES)(workflow)

    def _run_job(self, job_id: str) -> None:
        job = outlasting_outages(self._store, job_row, self._store.db, job_id)
        try:
            if job and job["status"] in OPEN:
                logger.info("Job started", extra=fields(job=job_id, kind=job["kind"]))
                JOB_FLOWS[job["kind"]].run(RunningJob(self._workshop, job))
        except Abandoned:
            pass
        except Exception as error:
            self._workshop.halt_if_stopping()
            outlasting_outages(self._store, self._fail, job_id, as_refusal(error))
        finally:
            outlasting_outages(self._store, clear_up_if_ended, self._store, job_id, job)
        logger.info("Job ended", extra=fields(job=job_id))

    def _run_part(self, part: Part, job_id: str, *arguments_then_span: Any) -> Any:
        *arguments, span = arguments_then_span
        job = outlasting_outages(self._store, job_row, self._store.db, job_id)
        try:
            return self._workshop.run_task(job_id, part, tuple(arguments), span)
        finally:
            # A part may write after its job has failed or been cancelled, and cleared up.
            outlasting_outages(self._store, clear_up_if_ended, self._store, job_id, job)

    def give_up(self, job_id: str) -> None:
        self._fail(job_id, given_up())
        clear_up_if_ended(self._store, job_id)

    def _fail(self, job_id: str, error: GridseerError) -> None:
        logger.warning("Job failed", extra=fields(job=job_id, code=error.code))
        with self._store.db.changing() as connection:
            end_job(connection, job_id, "failed", error=JobError(code=error.code, detail=error.detail))

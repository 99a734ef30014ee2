"""Jobs as DBOS workflows. After a crash a workflow runs again and skips its finished steps."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from dbos import DBOS
from sqlalchemy import RowMapping
from sqlalchemy.exc import OperationalError

from gridseer.errors import GridseerError
from gridseer.jobs.child import Abandoned, run_in_child
from gridseer.jobs.queue import JOB_WORKFLOW, PART_QUEUE
from gridseer.jobs.records import OPEN, JobError, JobStatus, end_job, job_row, report_progress
from gridseer.logs import fields
from gridseer.storage.failures import as_refusal
from gridseer.storage.store import Store
from gridseer.workflows.publishing import clear_up, publish_version

# Running jobs have their steps stored by these names, so the names stay when the code moves.
STEP_TASKS = {
    "fitting:fit_version": "gridseer.workflows.training.fitting:fit_version",
    "fleet_steps:split": "gridseer.workflows.filling.steps:split",
    "fleet_steps:fill": "gridseer.workflows.filling.steps:fill",
    "fleet_steps:join": "gridseer.workflows.filling.steps:join",
}
CHILD_MODULES = sorted({task.partition(":")[0] for task in STEP_TASKS.values()})
# A job that kills its worker each time must not take the whole service down with it.
MAX_RECOVERIES = 3

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def outlasting_outages(work: Callable[..., Result], *arguments: Any) -> Result:
    """Repeat work that is safe to repeat until the database is back, or has room again."""
    while True:
        try:
            return work(*arguments)
        except OperationalError:
            logger.warning("Waiting for the database")
            time.sleep(1)


class JobRunner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._stopping = False
        self.running: set[str] = set()
        self._register(JOB_WORKFLOW, self._run_job)
        self._fill_part_workflow = self._register("fill_part", self._fill_part)

    def stop(self) -> None:
        """Record nothing more: from here on, a child that dies is no fault of its job."""
        self._stopping = True

    def _register(self, name: str, body: Callable[..., Any]) -> Callable[..., Any]:
        def workflow(*arguments: Any) -> Any:
            workflow_id = str(DBOS.workflow_id)
            self.running.add(workflow_id)
            try:
                return body(*arguments)
            finally:
                self.running.discard(workflow_id)

        return DBOS.workflow(name=name, max_recovery_attempts=MAX_RECOVERIES)(workflow)

    def _run_job(self, job_id: str) -> None:
        job = outlasting_outages(job_row, self._store.db, job_id)
        try:
            if job and job["status"] in OPEN:
                logger.info("Job started", extra=fields(job=job_id, kind=job["kind"]))
                (self._fill_fleet if job["kind"] == "impute" else self._train)(job)
        except Abandoned:
            pass
        except Exception as error:
            self._fail(job_id, as_refusal(error))
        outlasting_outages(clear_up, self._store, job_id)
        logger.info("Job ended", extra=fields(job=job_id))

    def give_up(self, job_id: str) -> None:
        self._fail(job_id, GridseerError("The job's worker died each time it ran, so it was given up.", "crashed"))
        clear_up(self._store, job_id)

    def _fail(self, job_id: str, error: GridseerError) -> None:
        logger.warning("Job failed", extra=fields(job=job_id, code=error.code))
        self._end(job_id, "failed", error=JobError(code=error.code, detail=error.detail))

    def _end(self, job_id: str, status: JobStatus, **outcome: Any) -> None:
        def record() -> None:
            with self._store.db.changing() as connection:
                end_job(connection, job_id, status, **outcome)

        outlasting_outages(record)

    def _train(self, job: RowMapping) -> None:
        new = self._step("fitting:fit_version", job["id"], (job["kind"], job["request"]), (0.0, 0.99))
        outlasting_outages(publish_version, self._store, job, new)

    def _fill_fleet(self, job: RowMapping) -> None:
        job_id, options = job["id"], job["request"]["options"]
        parts, findings = self._step("fleet_steps:split", job_id, (options,), (0.0, 0.1))
        shares = [0.1 + 0.85 * index / len(parts) for index in range(len(parts) + 1)]
        fills = [
            DBOS.enqueue_workflow(PART_QUEUE, self._fill_part_workflow, job_id, part, options, shares[at : at + 2])
            for at, part in enumerate(parts)
        ]
        summaries = [fill.get_result(polling_interval_sec=0.2) for fill in fills]
        result = self._step("fleet_steps:join", job_id, (parts, summaries, findings), (0.95, 1.0))
        self._end(job_id, "succeeded", result=result)

    def _fill_part(self, job_id: str, part: str, options: dict[str, Any], span: list[float]) -> Any:
        return self._step("fleet_steps:fill", job_id, (part, options), (span[0], span[1]))

    def _step(self, task: str, job_id: str, arguments: tuple[Any, ...], span: tuple[float, float]) -> Any:
        """Run one of `STEP_TASKS` in a child process, its progress covering `span` of the job's."""

        def watch(stage: str, done: float) -> bool:
            with suppress(OperationalError):
                return report_progress(self._store.db, job_id, stage, span[0] + done * (span[1] - span[0]))
            return True

        def run() -> Any:
            try:
                return run_in_child(self._store, job_id, STEP_TASKS[task], arguments, watch)
            finally:
                if self._stopping:
                    threading.Event().wait()

        return DBOS.run_step({"name": task}, run)

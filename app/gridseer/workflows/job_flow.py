"""What a kind of job is written with. `catalogue.py` lists the kinds, and `durable.py` runs them.

The worker imports every flow, so a flow's module leaves pandas and scikit-learn to its tasks.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dbos import DBOS, WorkflowHandle
from dbos import error as dbos_errors
from sqlalchemy import Connection, RowMapping, select

from gridseer.db.schema import jobs
from gridseer.errors import GridseerError
from gridseer.jobs.child import Abandoned, run_in_child
from gridseer.jobs.queue import PART_QUEUE, JobQueue
from gridseer.jobs.records import end_job, has_ended, is_open, report_progress
from gridseer.storage.failures import DATABASE_FAILURES
from gridseer.storage.store import Store
from gridseer.workflows.outages import outlasting_outages

Result = TypeVar("Result")
# Where a step's progress starts and ends, as shares of the whole job.
Span = Sequence[float]

SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS, POLL_SHARE_OF_WAIT = 0.02, 0.25, 0.02


def given_up() -> GridseerError:
    return GridseerError("The job's worker died each time it ran, so it was given up.", "crashed")


@dataclass(frozen=True)
class Task:
    """Work for a child process: `function(TaskContext, *arguments)`, named as "module:function".

    It may run twice, and takes and returns plain data. Running jobs store its `name`, which so never changes.
    """

    name: str
    function: str


@dataclass(frozen=True)
class Part(Task):
    """A task of which a job has many, for any worker to take. `workflow` is a stored name too."""

    workflow: str


@dataclass(frozen=True)
class Workshop:
    """What the jobs on one worker share."""

    store: Store
    queue: JobQueue
    stopping: threading.Event = field(default_factory=threading.Event)
    workflows: dict[str, Callable[..., Any]] = field(default_factory=dict)

    def halt_if_stopping(self) -> None:
        """What fails while the worker stops is no fault of its job, so nothing more is recorded."""
        if self.stopping.is_set():
            threading.Event().wait()

    def run_task(self, job_id: str, task: Task, arguments: tuple[Any, ...], span: Span) -> Any:
        def watch(stage: str, done: float) -> bool:
            with suppress(*DATABASE_FAILURES):
                return report_progress(self.store.db, job_id, stage, span[0] + done * (span[1] - span[0]))
            return True

        def run() -> Any:
            try:
                return outlasting_outages(self.store, run_in_child, self.store, job_id, task.function, arguments, watch)
            finally:
                self.halt_if_stopping()

        return DBOS.run_step({"name": task.name}, run)


class RunningJob:
    """After a crash a flow runs again, and each call that had finished returns what it did the first time.

    So a flow makes the same calls in the same order, and reads what can change through `recorded`.
    """

    def __init__(self, workshop: Workshop, row: RowMapping) -> None:
        self._workshop = workshop
        self.store = workshop.store
        self.queue = workshop.queue
        self.id: str = row["id"]
        self.kind: str = row["kind"]
        self.request: dict[str, Any] = row["request"]
        self.submitted_by: str = row["submitted_by"]

    def recorded(self, name: str, work: Callable[..., Result], *arguments: Any) -> Result:
        """Return `work(store, *arguments)`: something light and safe to repeat, such as a query."""
        return DBOS.run_step({"name": name}, lambda: outlasting_outages(self.store, work, self.store, *arguments))

    def step(self, task: Task, *arguments: Any, span: Span) -> Any:
        return self._workshop.run_task(self.id, task, arguments, span)

    def parts(self, part: Part, arguments: Sequence[tuple[Any, ...]], span: Span) -> list[Any]:
        """Run `part` once for each tuple of arguments, side by side, and return the results in order."""
        workflow = self._workshop.workflows[part.workflow]
        shares = [span[0] + (span[1] - span[0]) * done / max(len(arguments), 1) for done in range(len(arguments) + 1)]
        handles = [
            DBOS.enqueue_workflow(PART_QUEUE, workflow, self.id, *own, shares[at : at + 2])
            for at, own in enumerate(arguments)
        ]
        return [self._result_of(handle) for handle in handles]

    def _result_of(self, part: WorkflowHandle[Any]) -> Any:
        """Wait only while the job is open: one that has ended may be deleted, with its parts."""
        DBOS.wake_queue(PART_QUEUE)
        start = time.monotonic()
        while not outlasting_outages(self.store, self.queue.workflow_has_ended, part.workflow_id):
            if outlasting_outages(self.store, has_ended, self.store.db, self.id):
                raise Abandoned
            time.sleep(
                min(SHORTEST_POLL_SECONDS + POLL_SHARE_OF_WAIT * (time.monotonic() - start), LONGEST_POLL_SECONDS)
            )
        try:
            return part.get_result()
        except dbos_errors.DBOSAwaitedWorkflowMaxRecoveryAttemptsExceeded:
            raise given_up() from None

    def publish(self, write: Callable[[Connection], Any]) -> None:
        """End the job with the result of `write`, in its transaction. If the job has ended, nothing is written."""

        def attempt() -> None:
            with self.store.db.changing() as connection:
                if connection.scalar(select(jobs.c.id).where(is_open(self.id))):
                    end_job(connection, self.id, "succeeded", result=write(connection))

        outlasting_outages(self.store, attempt)


@dataclass(frozen=True)
class JobFlow:
    """`run` ends with `publish`, or raises. `clear_up` removes what an ended job left outside its own folder."""

    run: Callable[[RunningJob], None]
    tasks: tuple[Task, ...]
    clear_up: Callable[[Store, RowMapping], None] | None = None


@dataclass(frozen=True)
class Chore:
    """Something that every worker does time and again, on a thread of its own, such as starting what is due."""

    work: Callable[[Store, JobQueue], None]
    every_seconds: float

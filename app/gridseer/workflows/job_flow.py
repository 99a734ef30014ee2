"""What a kind of job is written with. `catalogue.py` lists the kinds, and `durable.py` runs them.

The worker imports every flow, so a flow's module leaves pandas and scikit-learn to its tasks.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dbos import DBOS
from sqlalchemy import Connection, RowMapping, select
from sqlalchemy.exc import OperationalError

from gridseer.db.schema import jobs
from gridseer.jobs.child import run_in_child
from gridseer.jobs.queue import PART_QUEUE, JobQueue
from gridseer.jobs.records import end_job, is_open, report_progress
from gridseer.storage.store import Store

Result = TypeVar("Result")
# Where a step's progress starts and ends, as shares of the whole job.
Span = Sequence[float]

logger = logging.getLogger(__name__)


def outlasting_outages(work: Callable[..., Result], *arguments: Any) -> Result:
    """Repeat work that is safe to repeat until the database is back, or has room again."""
    while True:
        try:
            return work(*arguments)
        except OperationalError:
            logger.warning("Waiting for the database")
            time.sleep(1)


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

    def run_task(self, job_id: str, task: Task, arguments: tuple[Any, ...], span: Span) -> Any:
        def watch(stage: str, done: float) -> bool:
            with suppress(OperationalError):
                return report_progress(self.store.db, job_id, stage, span[0] + done * (span[1] - span[0]))
            return True

        def run() -> Any:
            try:
                return run_in_child(self.store, job_id, task.function, arguments, watch)
            finally:
                if self.stopping.is_set():
                    threading.Event().wait()  # a child that dies now is no fault of its job, so nothing is recorded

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
        return DBOS.run_step({"name": name}, lambda: outlasting_outages(work, self.store, *arguments))

    def step(self, task: Task, *arguments: Any, span: Span) -> Any:
        return self._workshop.run_task(self.id, task, arguments, span)

    def parts(self, part: Part, arguments: Sequence[tuple[Any, ...]], span: Span) -> list[Any]:
        """Run `part` once for each tuple of arguments, side by side, and return the results in order."""
        workflow, share = self._workshop.workflows[part.workflow], (span[1] - span[0]) / max(len(arguments), 1)
        handles = [
            DBOS.enqueue_workflow(
                PART_QUEUE, workflow, self.id, *own, [span[0] + at * share, span[0] + (at + 1) * share]
            )
            for at, own in enumerate(arguments)
        ]
        return [handle.get_result(polling_interval_sec=0.2) for handle in handles]

    def publish(self, write: Callable[[Connection], Any]) -> None:
        """End the job with the result of `write`, in its transaction. If the job has ended, nothing is written."""

        def attempt() -> None:
            with self.store.db.changing() as connection:
                if connection.scalar(select(jobs.c.id).where(is_open(self.id))):
                    end_job(connection, self.id, "succeeded", result=write(connection))

        outlasting_outages(attempt)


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

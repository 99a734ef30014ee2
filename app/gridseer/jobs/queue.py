"""Accepting, cancelling and deleting jobs, from processes that don't run them."""

import hashlib
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any

import orjson
from dbos import DBOSClient, EnqueueOptions
from sqlalchemy import ColumnElement, Connection, func, select

from gridseer.access.keys import Caller
from gridseer.db.schema import jobs, revision
from gridseer.errors import Conflict, TooMany
from gridseer.jobs.paths import input_path, job_folder, work_folder
from gridseer.jobs.records import OPEN, TRAINING_KINDS, Job, JobKind, as_job, end_job, get_job
from gridseer.storage.failures import STORE_FAILURES
from gridseer.storage.store import Store

APPLICATION = "gridseer"
# DBOS resumes only workflows of its own version, so this must not follow releases.
APPLICATION_VERSION = "1"
JOB_WORKFLOW = "job"
# Separate queues keep a fleet's hours of filling from holding up a training, or a stored fleet's day.
TRAINING_QUEUE, FLEET_QUEUE, PART_QUEUE = "trainings", "fleets", "fleet-parts"
STORED_FLEET_QUEUE = "stored-fleets"
RESTORED_TURNS = 1_000_000  # the turns up to this are for the jobs that a backup brought, which so go first


def _queue_for(kind: JobKind) -> str:
    if kind in TRAINING_KINDS:
        return TRAINING_QUEUE
    return FLEET_QUEUE if kind == "impute" else STORED_FLEET_QUEUE


def enqueue_options(job_id: str, kind: JobKind, request: dict[str, Any], turn: int) -> EnqueueOptions:
    """`turn` rises from job to job. DBOS would order by its own clock, which on SQLite may count whole seconds."""
    options: EnqueueOptions = {
        "workflow_name": JOB_WORKFLOW,
        "workflow_id": job_id,
        "queue_name": _queue_for(kind),
        "app_version": APPLICATION_VERSION,
    }
    if options["queue_name"] == STORED_FLEET_QUEUE:
        # One fleet's jobs run one at a time and in order, so a run sees the deliveries that were sent before it.
        options["queue_partition_key"], options["priority"] = request["fleet"], turn
    return options


def connect_client(store: Store) -> DBOSClient:
    return DBOSClient(
        system_database_engine=store.db.engine, application_name=APPLICATION, retry_connection_errors=False
    )


@dataclass(frozen=True)
class Submission:
    caller: Caller
    idempotency_key: str | None = None
    job_id: str = field(default_factory=lambda: uuid.uuid4().hex)


class JobQueue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._client = connect_client(store)

    def submit(
        self,
        kind: JobKind,
        request: dict[str, Any],
        source: IO[bytes] | None,
        submission: Submission,
        settled: dict[str, Any] | None = None,
    ) -> Job:
        """Store the job's input, then record and queue it in one transaction, so that an accepted job runs.

        `request` must identify the input too, since a retry is recognised by it. `settled` is added to it: what
        was looked up for the job, and may have changed by the time of a retry.
        """
        job_id, caller = submission.job_id, submission.caller
        row = {
            "id": job_id,
            "kind": kind,
            "submitted_by": caller.name,
            "request": request | (settled or {}),
            "request_sha256": hashlib.sha256(orjson.dumps([kind, request], option=orjson.OPT_SORT_KEYS)).hexdigest(),
            "idempotency_key": submission.idempotency_key and f"{caller.name} {submission.idempotency_key}",
        }
        if source:
            self._store.files.put(input_path(job_id), source)
        queued = False
        try:
            with self._store.db.changing() as connection:
                if earlier := _earlier_job(connection, row):
                    return earlier
                self._check_room(connection)
                insertion = jobs.insert().values(status="queued", stage="queued", fraction=0, **row)
                job = as_job(connection.execute(insertion.returning(jobs)).mappings().one())
                turn = RESTORED_TURNS + connection.execute(select(revision.c.number)).scalar_one()
                self._client.enqueue_in_transaction(connection, enqueue_options(job_id, kind, request, turn), job_id)
                queued = True
                return job
        finally:
            if source and not queued:
                with suppress(*STORE_FAILURES):
                    self._store.files.remove(job_folder(job_id))

    def workflow_has_ended(self, workflow_id: str) -> bool:
        """One that is gone has not: DBOS would wait for its result for ever."""
        found = self._client.list_workflows(workflow_ids=[workflow_id], load_input=False, load_output=False)
        return bool(found) and found[0].status not in ("ENQUEUED", "PENDING")

    def _check_room(self, connection: Connection) -> None:
        limit = self._store.settings.max_queued_jobs
        if connection.execute(select(func.count()).where(jobs.c.status.in_(OPEN))).scalar_one() >= limit:
            raise TooMany(f"{limit} jobs are queued or running, which is the limit. Retry later.", "queue_full")

    def cancel(self, job_id: str, caller: Caller) -> Job:
        """Mark the job; the worker sees the mark and ends the process that is on it."""
        get_job(self._store.db, job_id, caller)
        with self._store.db.changing() as connection:
            end_job(connection, job_id, "cancelled")
        with suppress(*STORE_FAILURES):  # a worker tries again later
            self._store.files.remove(work_folder(job_id))
        return get_job(self._store.db, job_id, caller)

    def delete(self, job_id: str, caller: Caller) -> None:
        if get_job(self._store.db, job_id, caller)["status"] in OPEN:
            raise Conflict(f"Job '{job_id}' has not ended. Cancel it first.", "job_not_ended")
        self.delete_where(jobs.c.id == job_id)

    def delete_ended_before(self, moment: datetime) -> int:
        return self.delete_where(jobs.c.finished_at < moment)

    def delete_where(self, condition: ColumnElement[bool]) -> int:
        """Delete the jobs that meet a condition, which only ended ones may."""
        ended = self._store.db.all(select(jobs.c.id).where(condition))
        for job in ended:
            self._store.files.remove(job_folder(job["id"]))
            self._client.delete_workflow(job["id"], delete_children=True)
            self._store.db.write(jobs.delete().where(jobs.c.id == job["id"]))
        return len(ended)


def _earlier_job(connection: Connection, row: dict[str, Any]) -> Job | None:
    if not row["idempotency_key"]:
        return None
    query = select(jobs).where(jobs.c.idempotency_key == row["idempotency_key"])
    earlier = connection.execute(query).mappings().first()
    if earlier and earlier["request_sha256"] != row["request_sha256"]:
        raise Conflict(
            f"Header 'Idempotency-Key' was used for a different request (job '{earlier['id']}'). Send a new key.",
            "idempotency_key_reused",
        )
    return as_job(earlier) if earlier else None

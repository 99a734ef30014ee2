"""A job's row, which is the truth about it: whoever ends it first, success, failure or cancel, wins."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NotRequired, cast, get_args

from sqlalchemy import ColumnElement, Connection, RowMapping, case, func, or_, select, true
from typing_extensions import TypedDict

from gridseer.access.keys import Caller, Scope
from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import jobs, now
from gridseer.errors import NotFound
from gridseer.events.feed import record_event
from gridseer.findings import Finding
from gridseer.jobs.fleet_results import DeliveryResult, RewriteResult, RunResult

JobKind = Literal[
    "project-cost", "online-rate", "impute", "fleet-delivery", "fleet-run", "fleet-upkeep", "fleet-erasure"
]
TRAINING_KINDS = ("project-cost", "online-rate")
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JOB_STATUSES: tuple[JobStatus, ...] = get_args(JobStatus)
OPEN = ("queued", "running")


class JobProgress(TypedDict):
    stage: str
    fraction: float


class JobError(TypedDict):
    code: str
    detail: str


class TrainingResult(TypedDict):
    """The version that a training added. `promotion` says why it did or didn't take `production`."""

    model: str
    version: int
    promoted: bool
    promotion: str
    verdict: str
    features: list[str]
    metrics: dict[str, Any]
    findings: list[Finding]


class FillResult(TypedDict):
    """A filled fleet: where to download it, and how many of its steps have each status, and the 500 worst totals."""

    download: str
    series: int
    rows: int
    statuses: dict[str, int]
    finding_counts: dict[str, int]
    findings: list[Finding]
    held: NotRequired[int]
    meters: NotRequired[list[Mapping[str, Any]]]


class Job(TypedDict):
    """Work that was accepted, and that outlives restarts."""

    id: str
    kind: JobKind
    status: JobStatus
    progress: JobProgress
    result: TrainingResult | FillResult | DeliveryResult | RunResult | RewriteResult | None
    error: JobError | None
    submitted_by: str
    created_at: datetime
    finished_at: datetime | None


def as_job(row: RowMapping) -> Job:
    progress = JobProgress(stage=row["stage"], fraction=row["fraction"])
    return cast(Job, {name: progress if name == "progress" else row[name] for name in Job.__annotations__})


def _visible_to(caller: Caller) -> ColumnElement[bool]:
    """Any job but a training holds customers' readings, so only its sender and administrators see it."""
    if caller.may(Scope.ADMIN):
        return true()
    own = jobs.c.submitted_by == caller.name
    return or_(own, jobs.c.kind.in_(TRAINING_KINDS)) if caller.may(Scope.TRAIN) else own


def job_row(db: Database, job_id: str) -> RowMapping | None:
    return db.first(select(jobs).where(jobs.c.id == job_id))


def get_job(db: Database, job_id: str, caller: Caller) -> Job:
    row = db.first(select(jobs).where(jobs.c.id == job_id, _visible_to(caller)))
    if row is None:
        raise NotFound(f"There is no job '{job_id}' for this key. Check its id in the list of jobs.", "unknown_job")
    return as_job(row)


def list_jobs(db: Database, caller: Caller, paging: Paging = FIRST_PAGE) -> Page[Job]:
    query = select(jobs).where(_visible_to(caller)).order_by(jobs.c.created_at.desc(), jobs.c.id)
    return read_page(db, query, paging, as_job)


def count_jobs(db: Database) -> dict[str, int]:
    rows = db.all(select(jobs.c.status, func.count().label("jobs")).group_by(jobs.c.status))
    return {row["status"]: row["jobs"] for row in rows}


def is_open(job_id: str) -> ColumnElement[bool]:
    return (jobs.c.id == job_id) & jobs.c.status.in_(OPEN)


def has_ended(db: Database, job_id: str) -> bool:
    return db.first(select(jobs.c.id).where(is_open(job_id))) is None


def report_progress(db: Database, job_id: str, stage: str, fraction: float) -> bool:
    """Return whether the job is still wanted."""
    # Parts of a fleet run side by side and steps may run again, but a progress bar shouldn't run backwards.
    furthest = case((jobs.c.fraction > fraction, jobs.c.fraction), else_=round(fraction, 4))
    return bool(db.write(jobs.update().where(is_open(job_id)).values(status="running", stage=stage, fraction=furthest)))


def end_job(connection: Connection, job_id: str, status: JobStatus, **outcome: Any) -> bool:
    """Return whether the job was still open."""
    done = {"stage": "done", "fraction": 1.0} if status == "succeeded" else {}
    ending = jobs.update().where(is_open(job_id)).values(status=status, finished_at=now(), **done, **outcome)
    job = connection.execute(ending.returning(jobs.c.kind, jobs.c.submitted_by)).first()
    if job:
        scope = Scope.TRAIN if job.kind in TRAINING_KINDS else Scope.ADMIN
        data = {"job": job_id, "kind": job.kind, "status": status}
        record_event(connection, "job.ended", data, scope=scope, caused_by=job.submitted_by)
    return job is not None

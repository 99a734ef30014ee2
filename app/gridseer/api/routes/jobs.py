"""Routes for following, cancelling and deleting jobs."""

from datetime import timedelta
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from gridseer.api.routing import Admin, AnyCaller, PagingDep, ServicesDep, example, in_path, make_router
from gridseer.api.waiting import long_poll, shared_query
from gridseer.db.paging import Page
from gridseer.db.schema import now
from gridseer.jobs import records
from gridseer.jobs.records import OPEN, Job
from gridseer.registry.names import Name

JobId = Annotated[Name, in_path("The job's id.", "demo-cost-training")]

router = make_router("Jobs")


class Deleted(TypedDict):
    deleted: int


def accepted(job: Job, response: Response) -> Job:
    response.headers["Location"] = f"/v1/jobs/{job['id']}"
    return job


@router.get("/v1/jobs")
def list_jobs(paging: PagingDep, caller: AnyCaller, services: ServicesDep) -> Page[Job]:
    """List jobs, newest first. A gap fill shows only to its sender and to admin keys."""
    return records.list_jobs(services.db, caller, paging)


@router.get("/v1/jobs/{id}")
async def get_job(
    id: JobId,
    request: Request,
    caller: AnyCaller,
    services: ServicesDep,
    wait: Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the job to end.")] = 0,
) -> Job:
    """Get a job's state, when it ends or after `wait` seconds."""
    read_job = partial(records.get_job, services.db, id, caller)
    if wait and (await shared_query((id, caller), read_job))["status"] in OPEN:
        await long_poll(request, ("job", id), partial(records.has_ended, services.db, id), wait)
    job = await run_in_threadpool(read_job)
    if job["status"] not in OPEN:
        # Whoever has seen a training succeed expects its version at once.
        await run_in_threadpool(services.refresh)
    return job


@router.post("/v1/jobs/{id}/cancel")
def cancel_job(id: JobId, caller: AnyCaller, services: ServicesDep) -> Job:
    """Stop a job. One that has already ended stays as it is."""
    return services.queue.cancel(id, caller)


@router.delete("/v1/jobs/{id}", status_code=204)
def delete_job(
    id: Annotated[Name, in_path("The job's id.", "demo-classic-training")], caller: Admin, services: ServicesDep
) -> None:
    """Delete a job that has ended, with its result file. A version that it made stays."""
    services.queue.delete(id, caller)


@router.delete("/v1/jobs")
def delete_old_jobs(
    older_than_days: Annotated[
        float, Query(ge=0, le=36500, description="Days since the job ended.", openapi_examples=example(30))
    ],
    _caller: Admin,
    services: ServicesDep,
) -> Deleted:
    """Delete every job that ended long enough ago."""
    return Deleted(deleted=services.queue.delete_ended_before(now() - timedelta(days=older_than_days)))

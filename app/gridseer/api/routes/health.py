"""Health checks, which need no key."""

from typing import Literal

from fastapi import APIRouter
from typing_extensions import TypedDict

from gridseer.api.routing import ServicesDep
from gridseer.api.waiting import quick_query
from gridseer.errors import Unavailable
from gridseer.jobs.workers import living_workers

router = APIRouter(prefix="/health", tags=["Operations"])


class Health(TypedDict):
    status: Literal["ok"]


@router.get("/live")
async def check_live() -> Health:
    """The process answers. Loaded models go on predicting as long as this does."""
    return Health(status="ok")


@router.get("/ready")
async def check_ready(services: ServicesDep) -> Health:
    """A job submitted now will run: the database answers and a worker is alive."""
    if not await quick_query("workers", lambda: living_workers(services.store)):
        raise Unavailable("No worker is alive yet. Wait for it to start, or run `gridseer worker`.", "no_worker")
    return Health(status="ok")

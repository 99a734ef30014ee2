"""The first page: start something, or carry on."""

from fastapi import Request, Response

from gridseer.access.keys import Scope
from gridseer.api.routing import AnyCaller, PagingDep, ServicesDep
from gridseer.console.addresses import Held, go_to
from gridseer.console.rendering import page, page_router
from gridseer.db.paging import Paging
from gridseer.fleets.records.fleets import list_fleets
from gridseer.jobs.records import list_jobs
from gridseer.registry.versions import list_models

RECENT = Paging(limit=5)

router = page_router()


@router.get("/")
def home(request: Request, paging: PagingDep, caller: AnyCaller, services: ServicesDep) -> Response:
    jobs = list_jobs(services.db, caller, RECENT)["items"]
    fleets = list_fleets(services.db, RECENT) if caller.may(Scope.READ) else None
    return page(request, "start/home.html", fleets=fleets, models=list_models(services.db, paging), jobs=jobs)


@router.post("/forget")
def forget_files(request: Request, held: Held) -> Response:
    held.drop_all()
    return go_to(request, "/")

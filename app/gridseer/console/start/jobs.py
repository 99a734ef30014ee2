"""Follow a job, or cancel it."""

from contextlib import suppress
from typing import Any

from fastapi import Request, Response

from gridseer.api.routing import AnyCaller, ServicesDep
from gridseer.console.addresses import go_to
from gridseer.console.rendering import page, page_router
from gridseer.console.training.forms import TRAININGS, form_entries
from gridseer.errors import NotFound
from gridseer.jobs.records import OPEN, get_job, job_row
from gridseer.presentation.verdicts import verdict_on
from gridseer.registry.names import Name
from gridseer.registry.versions import get_version

router = page_router()


@router.get("/jobs/{id}")
def show_job(request: Request, id: Name, caller: AnyCaller, services: ServicesDep) -> Response:
    job, row = get_job(services.db, id, caller), job_row(services.db, id)
    sent = row["request"] if row else {}
    again = None
    if job["kind"] in TRAININGS and sent.get("dataset"):
        entries = form_entries({"model": sent["model"], "promote": sent["promote"], **sent["options"]}, job["kind"])
        again = {"task": job["kind"], "after": id, **entries}
    if job["status"] == "succeeded":
        services.refresh()  # whoever has seen a training succeed expects its version at once
    result: Any = job["result"]
    version = None
    if result and job["kind"] in TRAININGS:
        with suppress(NotFound):  # it may have been deleted since
            version = get_version(services.db, result["model"], result["version"])
    verdict = version and verdict_on(version["task"], version["record"])
    shown = {"job": job, "sent": sent, "again": again, "version": version, "verdict": verdict}
    return page(request, "start/job.html", is_open=job["status"] in OPEN, **shown)


@router.post("/jobs/{id}/cancel")
def cancel_job(request: Request, id: Name, caller: AnyCaller, services: ServicesDep) -> Response:
    services.queue.cancel(id, caller)
    return go_to(request, f"/jobs/{id}")

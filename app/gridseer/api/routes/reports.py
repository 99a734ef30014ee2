"""The route for a version's report."""

from fastapi import Response
from fastapi.responses import HTMLResponse

from gridseer.api.routes.models import ModelName, Version
from gridseer.api.routing import AnyCaller, ServicesDep, heavy, make_router
from gridseer.registry import versions
from gridseer.workflows.serving.privacy import as_seen_by

router = make_router("Models")


@router.get("/v1/models/{name}/versions/{version}/report", response_class=HTMLResponse)
@heavy
def get_report(name: ModelName, version: Version, caller: AnyCaller, services: ServicesDep) -> Response:
    """Get a version's report: one self-contained page with a plain verdict and every plot, to read, send or print."""
    found = as_seen_by(caller, versions.get_version(services.db, name, version))
    # Imported here, so that only a process that draws a report pays for matplotlib.
    from gridseer.reports.page import render_report

    return page_answer(render_report(found))


def page_answer(page: str) -> Response:
    from gridseer.reports.page import CONTENT_POLICY

    headers = {"Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'self'"}
    return HTMLResponse(page, headers=headers)

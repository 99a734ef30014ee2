"""Add the console to the application."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from gridseer import reports
from gridseer.api.middleware.prefix import own_path
from gridseer.console.cost import options
from gridseer.console.fleets import billing, meters, morning, nights, periods, settings
from gridseer.console.gaps import filling
from gridseer.console.models import estimating, files, versions
from gridseer.console.rate import forecasting, worklist
from gridseer.console.rendering import error_page
from gridseer.console.start import home, jobs, sign_in
from gridseer.console.training import datasets
from gridseer.errors import NotFound

MODULES = (
    home,
    sign_in,
    datasets,
    jobs,
    versions,
    estimating,
    files,
    options,
    forecasting,
    worklist,
    filling,
    morning,
    settings,
    nights,
    billing,
    periods,
    meters,
)
BASE_STYLES = Path(reports.__file__).parent / "templates" / "base.css"


def add_console(app: FastAPI) -> None:
    for module in MODULES:
        app.include_router(module.router, include_in_schema=False)
    app.add_route("/static/base.css", lambda _request: FileResponse(BASE_STYLES), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    as_problem = app.exception_handlers[HTTPException]

    async def no_such_page(request: Request, error: Exception) -> Response:
        if "text/html" in request.headers.get("accept", "") and not own_path(request.scope).startswith("/v1/"):
            return error_page(request, NotFound("There is no page at this address."))
        response: Response = await as_problem(request, error)  # type: ignore[misc]
        return response

    for status in (404, 405):
        app.add_exception_handler(status, no_such_page)

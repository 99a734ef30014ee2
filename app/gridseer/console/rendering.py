"""How every console route answers: with a page, even when it fails."""

import math
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from starlette.exceptions import HTTPException

from gridseer import __version__
from gridseer.access.keys import Scope
from gridseer.api.middleware.prefix import own_path
from gridseer.api.problems import refusal_for, status_of
from gridseer.api.routing import Route, needs
from gridseer.console.addresses import ROWS_A_PAGE, address, root_of
from gridseer.console.forms import Form
from gridseer.console.zoom import around
from gridseer.errors import GridseerError, InvalidInput, TooLarge
from gridseer.presentation import figures
from gridseer.presentation.labels import choice_name, hold_names, in_plain_words, of_one_row, spelt_out

HEADERS = {
    # The plots' colours are style attributes. Neither style sheets nor scripts may be inline.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # customers' data mustn't outlast signing out
}
TASK_NAMES = {"project-cost": "Project cost", "online-rate": "Online rate", "impute": "Gap fill"}
FORMATS = (
    "chance",
    "counted",
    "day",
    "day_and_time",
    "days_until",
    "energy",
    "figure",
    "for_typing",
    "reading",
    "number",
    "percent",
    "points",
    "rate",
    "share",
    "weekday",
)
ERROR_TITLES = {401: "Sign in first", 403: "Your key can't do that", 404: "Not found", 429: "The server is busy"}


@pass_context
def _url(context: Context, path: str, /, **query: Any) -> str:
    return root_of(context["request"]) + address(path, **query)


@pass_context
def _here(context: Context, path: str = "", /, **changes: Any) -> str:
    """Return this page's address with some of its state changed, or another page's with this page's state."""
    request = context["request"]
    return root_of(request) + address(path or own_path(request.scope), request.query_params.multi_items(), **changes)


_templates = Environment(
    loader=PackageLoader("gridseer.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "prose": in_plain_words,
    "of_one_row": of_one_row,
    "spelt_out": spelt_out,
    "choice_name": choice_name,
    "hold_names": hold_names,
    "log": math.log,
    "count": "{:,}".format,
    "moment": lambda moment: f"{figures.day(moment.isoformat())}, {moment:%H:%M} UTC",
    "task_name": lambda kind: TASK_NAMES.get(kind) or spelt_out(kind.replace("-", " ")),
    "cell": figures.as_typed,
    **{name: getattr(figures, name) for name in FORMATS},
}
_templates.globals |= {
    "release": __version__,
    "Scope": Scope,
    "page_size": ROWS_A_PAGE,
    "held_out_error": figures.held_out_error,
    "energy_unit": figures.energy_unit,
    "around": around,
    "url": _url,
    "here": _here,
}


def page(request: Request, template: str, form: Form | None = None, status: int = 200, /, **values: Any) -> Response:
    """`form` is the one that was sent; where it was posted, its refusal gives the status."""
    services = request.app.state.services
    html = _templates.get_template(template).render(
        request=request,
        path=own_path(request.scope),
        caller=getattr(request.state, "caller", None),
        keys_required=services.keys.required,
        max_bytes=services.store.settings.max_body_bytes,
        form=form,
        **values,
    )
    if form and form.refusal and request.method == "POST":
        status = status_of(form.refusal)
    return HTMLResponse(html, status, HEADERS)


def error_page(request: Request, error: GridseerError) -> Response:
    status = status_of(error)
    return page(request, "error.html", None, status, title=ERROR_TITLES.get(status, "That didn't work"), error=error)


class PageRoute(Route):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_pages(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError:
                return error_page(request, InvalidInput("This address is not one of the console's. Check the link."))
            except HTTPException as error:
                too_large = error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
                return error_page(request, (TooLarge if too_large else InvalidInput)(error.detail))
            except Exception as error:
                return error_page(request, refusal_for(error))

        return handle_with_pages


def page_router(scope: Scope = Scope.PREDICT) -> APIRouter:
    return APIRouter(route_class=PageRoute, dependencies=[needs(scope)])

"""How every console route answers: with a page, even when it fails."""

import math
import re
from collections.abc import Callable, Coroutine
from datetime import date
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.exceptions import HTTPException

from gridseer import __version__
from gridseer.access.keys import Scope
from gridseer.api.problems import refusal_for, status_of
from gridseer.api.routing import Route, needs
from gridseer.console.forms import Form
from gridseer.errors import GridseerError, InvalidInput, TooLarge
from gridseer.online_rate.rates import FULL, Scale
from gridseer.presentation.figures import chance, figure, held_out_error, number, percent, share

HEADERS = {
    # The plots' colours are style attributes. Neither style sheets nor scripts may be inline.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # customers' data mustn't outlast signing out
}
TASK_NAMES = {"project-cost": "Project cost", "online-rate": "Online rate", "impute": "Gap fill"}


def _prose(message: str) -> Markup:
    """Set a message's `field names` as code, and keep each per-cent sign with its number."""
    text = str(escape(message)).replace(" %", "\N{NO-BREAK SPACE}%")
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", text))


def _cell(value: object) -> str:
    """Show a user's own value in full, without the separators that would make a year look odd."""
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _rate(value: float, scale: Scale) -> str:
    return f"{100 * value / FULL[scale]:.2f}\N{NO-BREAK SPACE}%"


def _weekday(day: str) -> str:
    moment = date.fromisoformat(day)
    return f"{moment:%a} {moment.day} {moment:%b}"


_templates = Environment(
    loader=PackageLoader("gridseer.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "prose": _prose,
    "cell": _cell,
    "rate": _rate,
    "log": math.log,
    "weekday": _weekday,
    "count": "{:,}".format,
    "moment": "{:%Y-%m-%d %H:%M} UTC".format,
    "task_name": TASK_NAMES.get,
    **{function.__name__: function for function in (chance, figure, number, percent, share)},
}
_templates.globals |= {"release": __version__, "Scope": Scope, "held_out_error": held_out_error}


def page(request: Request, template: str, form: Form | None = None, status: int = 200, **values: Any) -> Response:
    """`form` is the one that was sent; its refusal gives the status."""
    services = request.app.state.services
    html = _templates.get_template(template).render(
        path=request.scope["path"],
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
    return page(request, "error.html", status=status, title=HTTPStatus(status).phrase, error=error)


def go_to(path: str) -> Response:
    return RedirectResponse(path, HTTPStatus.SEE_OTHER)


class PageRoute(Route):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_pages(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as error:
                too_large = error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
                return error_page(request, (TooLarge if too_large else InvalidInput)(error.detail))
            except Exception as error:
                return error_page(request, refusal_for(error))

        return handle_with_pages


def page_router(scope: Scope = Scope.PREDICT) -> APIRouter:
    return APIRouter(route_class=PageRoute, dependencies=[needs(scope)])

"""Signing in puts an API key in a cookie, which the guard accepts from this site's own pages."""

from fastapi import APIRouter, Request, Response

from gridseer.api.middleware.guard import KEY_COOKIE, LOGIN_PATH
from gridseer.api.routing import ServicesDep
from gridseer.console.forms import Entries, Form
from gridseer.console.rendering import PageRoute, go_to, page
from gridseer.errors import Unauthorized

router = APIRouter(route_class=PageRoute)


@router.get(LOGIN_PATH)
def ask_for_key(request: Request, services: ServicesDep) -> Response:
    return page(request, "start/sign_in.html") if services.keys.required else go_to("/")


@router.post(LOGIN_PATH)
def sign_in(request: Request, entries: Entries, services: ServicesDep) -> Response:
    form = Form(entries)
    secret = form.text("key").strip()
    services.refresh()  # the key may be a moment old
    if not services.keys.caller(secret):
        form.refusal = Unauthorized("That key is not valid. Check that all of it was copied, or ask for a new one.")
        return page(request, "start/sign_in.html", form)
    # Behind a proxy that ends TLS, only the browser's Origin may tell of https.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https://")
    response = go_to("/")
    response.set_cookie(KEY_COOKIE, secret, httponly=True, samesite="strict", secure=secure)
    return response


@router.post("/logout")
def sign_out() -> Response:
    response = go_to(LOGIN_PATH)
    response.delete_cookie(KEY_COOKIE, httponly=True, samesite="strict")
    return response

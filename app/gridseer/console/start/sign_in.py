"""Signing in puts an API key in a cookie, which the guard accepts from this site's own pages."""

import re
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response

from gridseer.api.middleware.guard import KEY_COOKIE, LOGIN_PATH
from gridseer.api.routing import ServicesDep
from gridseer.console.addresses import Entries, Held, go_to, root_of
from gridseer.console.forms import Form
from gridseer.console.rendering import PageRoute, page
from gridseer.errors import Unauthorized

# A browser takes "//host" and "/\host" for another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter(route_class=PageRoute)


def _wanted(request: Request) -> str:
    """Return the page to go on to: the one that was asked for, or the one whose form was being sent."""
    referrer = urlsplit(request.headers.get("referer", ""))
    sent_from = f"{referrer.path.removeprefix(root_of(request))}?{referrer.query}".rstrip("?")
    is_own = request.headers.get("sec-fetch-site") == "same-origin"
    wanted = request.query_params.get("next", sent_from if is_own else "/")
    return wanted if _OWN_PATH.fullmatch(wanted) and not wanted.startswith(LOGIN_PATH) else "/"


@router.get(LOGIN_PATH)
def ask_for_key(request: Request, services: ServicesDep) -> Response:
    return (
        page(request, "start/sign_in.html", wanted=_wanted(request)) if services.keys.required else go_to(request, "/")
    )


@router.post(LOGIN_PATH)
def sign_in(request: Request, entries: Entries, services: ServicesDep) -> Response:
    form = Form(entries)
    secret = form.text("key").strip()
    services.refresh()  # the key may be a moment old
    if not services.keys.caller(secret):
        form.refusal = Unauthorized("That key is not valid. Check that all of it was copied, or ask for a new one.")
        return page(request, "start/sign_in.html", form, wanted=_wanted(request))
    # Behind a proxy that ends TLS, only the browser's Origin may tell of https.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https://")
    response = go_to(request, _wanted(request))
    response.set_cookie(
        KEY_COOKIE, secret, path=f"{root_of(request)}/", httponly=True, samesite="strict", secure=secure
    )
    return response


@router.post("/logout")
def sign_out(request: Request, held: Held) -> Response:
    held.drop_all()
    response = go_to(request, f"{LOGIN_PATH}?next=/")
    response.delete_cookie(KEY_COOKIE, path=f"{root_of(request)}/", httponly=True, samesite="strict")
    return response

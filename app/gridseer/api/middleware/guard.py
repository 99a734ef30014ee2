"""Refuse a request before its body is read: a missing key, another site's page, or too many bytes."""

import asyncio
import re
import time
from contextlib import suppress
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridseer.access.keys import LOCAL_USER, Caller
from gridseer.api.middleware.prefix import own_path
from gridseer.api.problems import problem_response
from gridseer.api.waiting import quick_query
from gridseer.errors import Forbidden, GridseerError, TooLarge, Unauthorized, Unavailable
from gridseer.settings import MEGABYTE
from gridseer.storage.failures import STORE_FAILURES
from gridseer.workflows.services import Services

KEY_COOKIE = "gridseer_key"
LOGIN_PATH = "/login"
FLEET_UPLOAD_PATH = "/v1/impute/jobs"
FLEET_UPLOADS = re.compile(rf"{FLEET_UPLOAD_PATH}|(/v1)?/fleets/[^/]+/deliveries")
SLOWEST_BYTES_PER_SECOND = 1000
# Everything else needs a key, so a new route is closed until someone opens it.
PUBLIC = re.compile(rf"/health/|/static/|/static-offline-docs/|(/docs|/openapi\.json|{LOGIN_PATH})$")
PUBLIC_BODY_BYTES = 4096
LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)

Headers = dict[bytes, bytes]


def _header(headers: Headers, name: bytes) -> str:
    return headers.get(name, b"").decode("latin-1")


def _check_origin(headers: Headers) -> None:
    origin = _header(headers, b"origin")
    # The browser's own word also holds behind a proxy that rewrites Host.
    own_page = headers.get(b"sec-fetch-site") == b"same-origin"
    if origin and not own_page and origin.partition("://")[2] != _header(headers, b"host"):
        raise Forbidden("Header 'Origin' is another site. Call from a program, or send an API key.", "foreign_origin")


def _too_large(limit_bytes: int) -> str:
    return (
        f"The body is over the limit of {limit_bytes / MEGABYTE:.4g} MB. Send it in parts, compress the file, "
        f"or for a fleet's readings use POST {FLEET_UPLOAD_PATH}."
    )


def _limited(receive: Receive, limit_bytes: int, stall_seconds: float) -> Receive:
    """Refuse a body that passes the limit, stops arriving or only trickles.

    It raises `HTTPException`, since FastAPI turns any other exception from reading a body into a 400.
    """
    received, is_whole, patience_seconds = 0, False, stall_seconds

    async def receive_within_limits() -> Message:
        nonlocal received, is_whole, patience_seconds
        if is_whole:
            return await receive()
        start = time.monotonic()
        try:
            async with asyncio.timeout(patience_seconds):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The body stopped arriving. Send it again.", {"Connection": "close"}) from None
        size, is_whole = len(message.get("body", b"")), not message.get("more_body")
        earned_seconds = size / SLOWEST_BYTES_PER_SECOND - (time.monotonic() - start)
        patience_seconds = min(patience_seconds + earned_seconds, stall_seconds)
        received += size
        if received > limit_bytes:
            raise HTTPException(413, _too_large(limit_bytes))
        return message

    return receive_within_limits


def _sign_in_address(scope: Scope) -> str:
    address = f"{scope['root_path']}{LOGIN_PATH}"
    if scope["method"] != "GET":
        return address
    query = scope["query_string"].decode("latin-1")
    wanted = quote(own_path(scope)) + (f"?{query}" if query else "")
    return address if wanted == "/" else f"{address}?next={quote(wanted)}"


class Guard:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path, settings = dict(scope["headers"]), own_path(scope), self._services.store.settings
        try:
            if PUBLIC.match(path):
                limit_bytes = PUBLIC_BODY_BYTES
                self._check_site(headers)
            else:
                limit_bytes = (
                    settings.max_fleet_upload_bytes if FLEET_UPLOADS.fullmatch(path) else settings.max_body_bytes
                )
                scope["state"]["caller"] = await self._identify(headers)
            if int(headers.get(b"content-length", 0)) > limit_bytes:
                raise TooLarge(_too_large(limit_bytes))
        except GridseerError as error:
            from_browser = isinstance(error, Unauthorized) and b"text/html" in headers.get(b"accept", b"")
            sign_in = from_browser and not path.startswith("/v1/")
            response = RedirectResponse(_sign_in_address(scope), 303) if sign_in else problem_response(error)
            return await response(scope, receive, send)
        return await self._app(scope, _limited(receive, limit_bytes, settings.upload_stall_seconds), send)

    def _check_site(self, headers: Headers) -> None:
        """Stop a web page from driving the service, directly or by pointing its own name at this machine."""
        if not self._services.keys.required and not LOOPBACK_HOST.fullmatch(_header(headers, b"host")):
            raise Forbidden("Header 'Host' is not this machine. Call 127.0.0.1, or set up API keys.", "foreign_host")
        _check_origin(headers)

    async def _identify(self, headers: Headers) -> Caller:
        keys = self._services.keys
        if not keys.required:
            self._check_site(headers)
            return LOCAL_USER
        scheme, _, secret = _header(headers, b"authorization").partition(" ")
        if scheme.lower() != "bearer":
            secret = cookie_parser(_header(headers, b"cookie")).get(KEY_COOKIE, "")
            if secret:
                _check_origin(headers)
        secret = secret.strip()
        if secret and not keys.caller(secret):
            with suppress(Unavailable, *STORE_FAILURES):
                await quick_query("refresh", self._services.refresh)  # the key may be a moment old
        if caller := keys.caller(secret):
            return caller
        raise Unauthorized("Send a valid API key in the header 'Authorization: Bearer KEY'.")

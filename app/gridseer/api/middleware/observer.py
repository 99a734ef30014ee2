"""Give each request an id, a log line and a count, and turn an unforeseen failure into a problem."""

import asyncio
import logging
import random
import re
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridseer.api.metrics import count_model_answers, count_request, take_model_answers
from gridseer.api.problems import problem_response
from gridseer.errors import GridseerError, Unavailable
from gridseer.logs import BatchedLog, fields

CALLERS_ID = re.compile(rb"[\w.-]{1,64}")
METHODS = frozenset(HTTPMethod.__members__)

logger = logging.getLogger("gridseer.requests")
_requests = BatchedLog(logger)


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and CALLERS_ID.fullmatch(value):
            return bytes(value)
    return random.randbytes(8).hex().encode()


def log_failure(scope: Scope) -> None:
    logger.exception("Unexpected failure", extra=fields(request_id=scope["state"]["request_id"]))


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, request_id, status = time.perf_counter(), _request_id(scope), 0
        scope["state"]["request_id"] = request_id.decode()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if status:
                raise
            stopped = Unavailable("The server stopped before it could answer. Send the request again.", "stopping")
            await problem_response(stopped)(scope, receive, send_with_id)
        except Exception:
            log_failure(scope)
            if status:
                raise  # too late for a problem: break the connection, so that half an answer can't pass as whole
            detail = f"The service failed unexpectedly. Its log has the place, under {request_id.decode()}."
            await problem_response(GridseerError(detail, "internal_error"))(scope, receive, send_with_id)
        finally:
            _record(scope, request_id.decode(), status, time.perf_counter() - start)
        return None


def _record(scope: Scope, request_id: str, status: int, seconds: float) -> None:
    # The route's pattern, since a path or a query may hold a customer's names.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in METHODS else "other"
    count_request(method, route, status, seconds)
    count_model_answers(take_model_answers())
    caller = scope["state"].get("caller")
    _requests.add(
        logging.DEBUG if route.startswith("/health/") else logging.INFO,
        "Request",
        request_id=request_id,
        method=method,
        route=route,
        status=status,
        ms=round(1000 * seconds, 2),
        key=caller and caller.name,
    )

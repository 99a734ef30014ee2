"""Answer small predictions ahead of FastAPI, whose routing and thread hop cost more than the model does."""

from collections.abc import Mapping
from typing import Any

import orjson
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridseer.access.keys import Caller
from gridseer.api.answering import model_answer
from gridseer.api.middleware.prefix import own_path
from gridseer.api.problems import http_problem
from gridseer.api.routing import has_many_rows
from gridseer.errors import GridseerError
from gridseer.workflows.services import Services
from gridseer.workflows.serving.answer import ESTIMATE_COSTS, ESTIMATE_RATES, JUDGE_COSTS, RowJob

# Anything larger could hold up the event loop, so it takes the usual way to a thread.
SMALL_BODY_BYTES = 8192

ROUTES = {job.path: job for job in (ESTIMATE_COSTS, JUDGE_COSTS, ESTIMATE_RATES)}


def _replaying(first: Message, receive: Receive) -> Receive:
    unread = [first]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


class Shortcut:
    """It only ever succeeds: a refusal, a dataset or a model not yet loaded is left to the ordinary route.

    It sits inside the guard, and every key has the scope that these routes need.
    """

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = ROUTES.get(own_path(scope)) if scope.get("method") == "POST" else None
        headers = dict(scope["headers"]) if route else {}
        content_type = headers.get(b"content-type", b"").partition(b";")[0]
        if content_type == b"multipart/form-data":
            scope["path"] += "/file"  # a file sent to a JSON route is answered by that route's file form
        # A body of undeclared length may pass its limit as it is read, which only the route can refuse.
        is_small = b"content-length" in headers and int(headers[b"content-length"]) <= SMALL_BODY_BYTES
        if not route or content_type != b"application/json" or not is_small:
            return await self._app(scope, receive, send)
        try:
            message = await receive()
        except HTTPException as stalled:
            return await http_problem(stalled)(scope, receive, send)
        body = message.get("body", b"")
        is_light = not message.get("more_body") and not has_many_rows(body)
        answer = self._answer(route, body, scope["state"]["caller"]) if is_light else None
        if not answer:
            return await self._app(scope, _replaying(message, receive), send)
        scope["route"] = route
        return await model_answer(answer)(scope, receive, send)

    def _answer(self, route: RowJob, body: bytes, caller: Caller) -> Mapping[str, Any] | None:
        try:
            request = route.request.model_validate(orjson.loads(body))
            in_memory = request.dataset is None and self._services.models.peek(request.reference)
            return route.answer(self._services, request, caller) if in_memory else None
        except (orjson.JSONDecodeError, ValidationError, GridseerError):
            return None

"""What all routes share: how JSON is read and written, and how a route names the scope that it needs."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import orjson
from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response, params
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect

from gridseer.access.keys import Caller, Scope
from gridseer.api.pool.forwarding import Forwarder
from gridseer.db.paging import Paging
from gridseer.jobs.queue import Submission
from gridseer.workflows.services import Services

LIGHT_BODY_BYTES = 16 * 1024
LIGHT_ROWS = 250
CLIENT_LEFT = 499  # for the log and the metrics, as in nginx

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_heavy_endpoints: set[Callable[..., Any]] = set()
_bearer = HTTPBearer(
    scheme_name="key", auto_error=False, description="An API key. A server on loopback that has none needs none."
)


class _StrictJsonRequest(Request):
    async def json(self) -> Any:
        # Unlike the standard parser, it refuses NaN, broken Unicode and nesting past 1,024 levels.
        return orjson.loads(await self.body())


def heavy(endpoint: Endpoint) -> Endpoint:
    """Mark a route that can take much time or memory even for a small request. Put it under the `@router` line."""
    _heavy_endpoints.add(endpoint)
    return endpoint


def has_many_rows(body: bytes) -> bool:
    """A row may be as short as `{}`, so the length of a body says too little."""
    return body.count(b"{") > LIGHT_ROWS


async def _brings_heavy_input(request: Request) -> bool:
    """Return whether the request has a file, a long body, many rows or the id of a dataset."""
    headers = request.headers
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LIGHT_BODY_BYTES:
        return True
    if headers.get("content-type", "").lower().startswith("multipart/"):
        return True
    return has_many_rows(await request.body()) or (await _json_object(request)).get("dataset") is not None


async def _json_object(request: Request) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(body := await request.json(), dict):
            return body
    return {}


class Route(APIRoute):
    """A heavy request goes to a child process whole: parsing, dependencies and endpoint. So no route keeps state."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_here_or_in_child(plain: Request) -> Response:
            request = _StrictJsonRequest(plain.scope, plain.receive)
            forwarder: Forwarder | None = request.app.state.forwarder  # a child has none
            try:
                if forwarder and await self._needs_a_child(request):
                    return await forwarder.answer(request)
                return await handle(request)
            except ClientDisconnect:
                return Response(status_code=CLIENT_LEFT)

        return handle_here_or_in_child

    async def _needs_a_child(self, request: Request) -> bool:
        if await _brings_heavy_input(request):
            return True
        return self.endpoint in _heavy_endpoints and not await self._has_invalid_json(request)

    async def _has_invalid_json(self, request: Request) -> bool:
        """A short body that is sure to be refused need not wait its turn for that."""
        body, expected = await _json_object(request), self.body_field
        if not body or not expected or isinstance(expected.field_info, params.Form):
            return False
        _, faults = expected.validate(body)
        return bool(faults)


def needs(scope: Scope) -> Any:
    """Return a dependency that gives the caller, whom the guard has identified, or refuses a weaker key."""

    async def caller_with_scope(request: Request, _documented: Annotated[object, Depends(_bearer)]) -> Caller:
        caller: Caller = request.state.caller
        caller.require(scope)
        return caller

    return Depends(caller_with_scope)


AnyCaller = Annotated[Caller, needs(Scope.PREDICT)]
Admin = Annotated[Caller, needs(Scope.ADMIN)]
PagingDep = Annotated[Paging, Query()]


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _submission(
    caller: AnyCaller,
    idempotency_key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            pattern=r"^[ -~]{1,200}$",
            description="Any text of your own. A retry with the same key gets the first job, not a second one.",
        ),
    ] = None,
) -> Submission:
    return Submission(caller, idempotency_key)


ServicesDep = Annotated[Services, Depends(_services)]
SubmissionDep = Annotated[Submission, Depends(_submission)]


def example(value: Any) -> dict[str, Any]:
    """Return an example in the form that Swagger UI fills in for "Try it out"."""
    return {"demo": {"summary": "Works with `gridseer serve --demo`", "value": value}}


def in_path(description: str, demo_value: Any) -> Any:
    return Path(description=description, openapi_examples=example(demo_value))


def make_router(tag: str, scope: Scope = Scope.PREDICT) -> APIRouter:
    return APIRouter(tags=[tag], route_class=Route, dependencies=[needs(scope)])


def json_bytes(content: Any) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def json_answer(content: Any) -> Response:
    """Write an answer that our own code made, without checking it against its model again."""
    return Response(json_bytes(content), media_type="application/json")

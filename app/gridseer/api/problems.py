"""Errors as RFC 9457 problem details."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import NotRequired

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from gridseer import errors
from gridseer.errors import GridseerError
from gridseer.presentation.refusals import invalid_fields
from gridseer.storage.failures import STORE_FAILURES, as_refusal

PROBLEM_JSON = "application/problem+json"
STATUSES = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.TooMany: 429,
    errors.Unavailable: 503,
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "10"}}


class Problem(TypedDict):
    """Why a request was refused. `code` is stable; `detail` names the field, row and remedy; `fields` lists them."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    fields: NotRequired[list[str]]


def status_of(error: GridseerError) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)


def _problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None, fields: Sequence[str] = ()
) -> Response:
    body = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    if fields:
        body["fields"] = list(fields)
    return Response(orjson.dumps(body), status, headers, PROBLEM_JSON)


def problem_response(error: GridseerError) -> Response:
    status = status_of(error)
    return _problem(status, error.code, error.detail, HEADERS.get(status), error.fields)


def refusal_for(error: Exception) -> GridseerError:
    if isinstance(error, RequestValidationError):
        return invalid_fields(error.errors(), skipped=1)
    return as_refusal(error)


def http_problem(error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    code = "too_large" if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE else status.name.lower()
    return _problem(error.status_code, code, error.detail, error.headers)


async def _handle(_request: Request, error: Exception) -> Response:
    return http_problem(error) if isinstance(error, HTTPException) else problem_response(refusal_for(error))


async def _pass_on(_request: Request, error: Exception) -> Response:
    """Leave an unforeseen failure to the observer, which knows the request's id, instead of a plain-text 500."""
    raise error


def handle_problems(app: FastAPI) -> None:
    for kind in (GridseerError, RequestValidationError, HTTPException, *STORE_FAILURES):
        app.add_exception_handler(kind, _handle)
    app.add_exception_handler(Exception, _pass_on)

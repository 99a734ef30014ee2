"""Errors as RFC 9457 problem details."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NotRequired

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from gridseer import errors
from gridseer.errors import GridseerError, InvalidInput
from gridseer.registry.names import PATTERN_RULES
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
MAX_FAULTS_SHOWN = 5
REMEDIES = {
    "missing": "it is required. Add it",
    "is_instance_of": "it must be a JSON object",
    "extra_forbidden": "there is no such field. Remove it, or see /docs for the spelling",
}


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


def _place(location: Sequence[int | str]) -> str:
    """Return a place such as "rows, row 3", leaving out the names that pydantic gives a union's branches."""
    parts: list[str] = []
    for step in location:
        if isinstance(step, int):
            noun = "row" if parts in (["'rows'"], ["'history'"]) else "item"
            parts.append(f"{noun} {step + 1}")
        elif not any(mark in step for mark in ("[", "constrained-")) and step not in ("int", "float", "str", "bool"):
            parts.append(repr(step[:100]))
    return f"Field {', '.join(parts)}" if parts else "The body"


def _describe(fault: Mapping[str, Any], location: Sequence[int | str]) -> str:
    if fault["type"] == "json_invalid":
        return (
            f"The body is not valid JSON near character {location[0]}: {fault['ctx']['error']}. "
            "Correct it; a missing value is null, not NaN."
        )
    if not location and (fault["type"] == "missing" or isinstance(fault.get("input"), bytes)):
        return "The body must be a JSON object, sent with the header 'Content-Type: application/json'."
    message = REMEDIES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    if fault["type"] == "string_pattern_mismatch":
        message = PATTERN_RULES.get(fault["ctx"]["pattern"], message)
    return f"{_place(location)}: {message.rstrip('.')}."


def invalid_fields(error: RequestValidationError | ValidationError) -> InvalidInput:
    faults = error.errors()
    # A field of several types gets a fault for each; that it isn't of the other types says nothing.
    telling = {_place(fault["loc"]) for fault in faults if not fault["type"].endswith("_type")}
    faults = [fault for fault in faults if not fault["type"].endswith("_type") or _place(fault["loc"]) not in telling]
    skipped = 1 if isinstance(error, RequestValidationError) else 0  # its locations begin with "body" or "query"
    sentences = [_describe(fault, fault["loc"][skipped:]) for fault in faults[:MAX_FAULTS_SHOWN]]
    more = f" There are {len(faults) - MAX_FAULTS_SHOWN} more faults." if len(faults) > MAX_FAULTS_SHOWN else ""
    named = [str(fault["loc"][skipped])[:100] for fault in faults[:MAX_FAULTS_SHOWN] if _names_a_field(fault, skipped)]
    return InvalidInput(" ".join(sentences) + more, "invalid_request", list(dict.fromkeys(named)))


def _names_a_field(fault: Mapping[str, Any], skipped: int) -> bool:
    return len(fault["loc"]) > skipped and isinstance(fault["loc"][skipped], str)


def refusal_for(error: Exception) -> GridseerError:
    return invalid_fields(error) if isinstance(error, RequestValidationError) else as_refusal(error)


async def _handle(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code = (
            "too_large"
            if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            else HTTPStatus(error.status_code).name.lower()
        )
        return _problem(error.status_code, code, error.detail, error.headers)
    return problem_response(refusal_for(error))


async def _pass_on(_request: Request, error: Exception) -> Response:
    """Leave an unforeseen failure to the observer, which knows the request's id, instead of a plain-text 500."""
    raise error


def handle_problems(app: FastAPI) -> None:
    for kind in (GridseerError, RequestValidationError, HTTPException, *STORE_FAILURES):
        app.add_exception_handler(kind, _handle)
    app.add_exception_handler(Exception, _pass_on)

"""Every error that gridseer raises on purpose. The API maps them to HTTP in one place."""

from collections.abc import Sequence
from typing import Self


class GridseerError(Exception):
    """`detail` names the field, row and remedy; `code` is stable, for programs to branch on.

    `fields` are the request fields that the caller should look at, so that a form can open them.
    """

    code = "error"

    def __init__(self, detail: str, code: str | None = None, fields: Sequence[str] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.fields = list(fields)

    def about(self, subject: str) -> Self:
        """Return the same error, saying first which meter, series or file it concerns."""
        return type(self)(f"{subject}: {self.detail}", self.code, self.fields)


class InvalidInput(GridseerError):
    code = "invalid_input"


class TooLarge(GridseerError):
    """Input past a stated limit of size."""

    code = "too_large"


class TooMany(GridseerError):
    """Work past a stated limit of rate; the same request can succeed later."""

    code = "too_many"


class NotFound(GridseerError):
    code = "not_found"


class Conflict(GridseerError):
    """The request clashes with what is stored."""

    code = "conflict"


class Unauthorized(GridseerError):
    code = "unauthorized"


class Forbidden(GridseerError):
    code = "forbidden"


class Unavailable(GridseerError):
    """The service's own fault, such as a damaged file or a database that is down."""

    code = "unavailable"
